"""Learns from the synonyms of two vocabularies which words may stand for each other.

If "Gastric wall" and "Stomach wall" name one concept, "Gastric gland" may be "Stomach gland".
If "Left lung" and "Right lung" name two, then "Left eye" is not "Right eye".
"""

import numpy as np
import polars as pl

from skosalign.core.arrays import Floats

#: A phrase says nothing about the words that fill its gap, if there are more than so many.
_MAX_FILLERS = 12
_MAX_WORDS = 6
_WORDS = "word", "other"


class Swaps:
    """Counts the names within a vocabulary that differ in one word, or by one word more."""

    def __init__(self, left: pl.DataFrame, right: pl.DataFrame) -> None:
        gaps = pl.concat(_gaps(names, seed) for seed, names in enumerate((left, right)))
        same, every = _counted(gaps, "gap", "concept"), _counted(gaps, "gap")
        self._counts = every.join(same, on=_WORDS, how="full", coalesce=True, suffix="_same")

    def shares(self, words: pl.Series, others: pl.Series) -> tuple[Floats, Floats]:
        """How often each stem replaces the other within one concept, and how often between two.

        Either stem may be "". Both shares are near 0 if the vocabularies have few such names.
        """
        asked = pl.DataFrame({"word": words, "other": others})
        found = asked.join(self._counts, on=_WORDS, how="left", maintain_order="left").fill_null(0)
        same = found["len_same"].to_numpy()
        every = np.maximum(found["len"].to_numpy(), same)
        return same / (every + 1), (every - same) / (every + 1)


def _gaps(names: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each `word` of each name, and "", with a number for the `gap` that its other words leave."""
    short = names.filter(~pl.col("cut"), pl.col("stems").list.len() <= _MAX_WORDS)
    words = short.select("name", "concept", "language", word=pl.concat_list("stems", pl.lit("")))
    code = pl.col("word").hash(seed) // 16 * (pl.col("word") != "")
    gap = code.sum().over("name") - code + pl.col("language").hash(seed) // 16
    return words.explode("word").select("concept", "word", gap=gap)


def _counted(gaps: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For each `word` and `other`, in how many groups of the keys both occur."""
    rows = (
        gaps.select(*keys, "word").unique().filter(pl.len().over(keys).is_between(2, _MAX_FILLERS))
    )
    both = rows.join(rows.rename({"word": "other"}), on=keys)
    return both.filter(pl.col("word") != pl.col("other")).group_by(_WORDS).len()
