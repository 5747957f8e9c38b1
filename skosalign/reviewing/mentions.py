"""Finds the rules that name a concept, without reading their text again."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from skosalign.core.arrays import Flags, Ints, incidence
from skosalign.core.expression import terms


class Mentions:
    """An index of one side of some rules."""

    def __init__(self, sides: pl.Series) -> None:
        distinct = sides.unique()
        mentions = terms(distinct).drop_nulls()
        concepts = mentions["concept"].unique()
        shape = len(distinct), len(concepts)
        by_side = incidence(
            mentions["side"].to_numpy(), codes(mentions["concept"], concepts), shape
        )
        self._rules = by_side[codes(sides, distinct)].T.tocsr()
        self._place = {concept: place for place, concept in enumerate(concepts.to_list())}

    def of(self, concepts: Iterable[str]) -> Flags:
        """Marks the rules that name any of the concepts."""
        marks = np.zeros(self._rules.shape[1], bool)
        if places := [self._place[concept] for concept in concepts if concept in self._place]:
            marks[self._rules[np.array(places)].indices] = True
        return marks


def codes(texts: pl.Series, distinct: pl.Series) -> Ints:
    """The position of each text among the distinct ones."""
    return texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int32)
