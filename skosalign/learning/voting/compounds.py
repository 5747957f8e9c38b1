"""Finds target labels that two source labels spell out: Gases and Mechanics, for gas mechanics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.core.arrays import Ints
from skosalign.matching.words import stemmer

#: The share of the target's words that the two must have.
MIN_COVERED = 0.6
#: Of the source labels within a target's, the longest so many are paired.
_MAX_PARTS = 8
#: Labels with more words than this are sentences rather than headings.
_MAX_WORDS = 12


class Compounds(NamedTuple):
    """The numbers of two source concepts, the lower one first, and of their target. Sorted."""

    first: Ints
    second: Ints
    target: Ints


def spelled_out(sources: Sequence[str], targets: Sequence[str], language: str) -> Compounds:
    """By the stems of the labels, in any order."""
    source, target = _stems(sources, "source", language), _stems(targets, "target", language)
    target = target.with_columns(bit=2 ** pl.int_range(pl.len()).over("target"))
    uses = target.group_by("stem").agg(uses=pl.len())
    source = source.join(uses, on="stem", how="left")
    source = source.filter(pl.col("uses").is_not_null().all().over("source"))
    # Starting at each source's rarest word keeps "of" from joining everything with everything.
    rarest = source.sort("uses", "stem").unique("source", keep="first").select("source", "stem")
    parts = (
        rarest.join(target, on="stem")
        .select("source", "target")
        .join(source, on="source")
        .join(target, on=["target", "stem"])
        .group_by("source", "target", "size", "size_right")
        .agg(pl.sum("bit"), found=pl.len())
        .filter(pl.col("found") == pl.col("size"), pl.col("size") < pl.col("size_right"))
        .sort(-pl.col("size"), "source")
        .filter(pl.int_range(pl.len()).over("target") < _MAX_PARTS)
        .select("source", "target", "bit", "size", whole="size_right")
    )
    pairs = parts.join(parts, on="target").filter(
        pl.col("source") < pl.col("source_right"),
        (pl.col("bit") & pl.col("bit_right")) == 0,
        pl.col("size") + pl.col("size_right") >= MIN_COVERED * pl.col("whole"),
    )
    found = pairs.select("source", "source_right", "target").sort(pl.all())
    return Compounds._make(column.to_numpy().astype(np.int64) for column in found)


def _stems(labels: Sequence[str], side: str, language: str) -> pl.DataFrame:
    """A row for each stem of each label, with the label's number in `side`, and its `size`."""
    words = (
        pl.DataFrame({"stem": labels}, schema={"stem": pl.String})
        .with_row_index(side)
        .with_columns(pl.col("stem").str.to_lowercase().str.extract_all(r"\w+"))
        .explode("stem")
        .drop_nulls()
    )
    distinct = words["stem"].unique()
    stems = pl.Series(list(map(stemmer(language or "en"), distinct.to_list())), dtype=pl.String)
    words = words.with_columns(pl.col("stem").replace(distinct, stems)).unique(maintain_order=True)
    return words.with_columns(size=pl.len().over(side).cast(pl.Int64)).filter(
        pl.col("size") <= _MAX_WORDS
    )
