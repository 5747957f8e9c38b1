"""Finds the rules that name a concept, without reading their text again."""

from collections.abc import Collection

import numpy as np
import polars as pl

from skosalign.core.arrays import Flags
from skosalign.core.expression import terms


class Mentions:
    """An index of one side of some rules."""

    def __init__(self, sides: pl.Series) -> None:
        distinct = sides.unique(maintain_order=True)
        mentions = terms(distinct).drop_nulls()
        self.concepts = mentions["concept"].unique()
        self._sides = len(distinct)
        self._side_of_rule = sides.cast(pl.Enum(distinct)).to_physical().to_numpy()
        self._side = mentions["side"].to_numpy()
        self._concept = mentions["concept"].cast(pl.Enum(self.concepts)).to_physical().to_numpy()

    def of(self, concepts: Collection[str] | pl.Series) -> Flags:
        """Marks the rules that name any of the concepts."""
        wanted = (
            concepts
            if isinstance(concepts, pl.Series)
            else pl.Series(list(concepts), dtype=pl.String)
        )
        named = self.concepts.is_in(wanted.implode()).to_numpy()
        sides = np.zeros(self._sides, bool)
        sides[self._side[named[self._concept]]] = True
        return sides[self._side_of_rule]
