"""The baseline: each source concept leads to the one target that is most similar by Jaccard."""

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.learning import rating


def learn(records: Records, source: Vocabulary | None, target: Vocabulary | None) -> Alignment:
    """Labels play no part."""
    return rating.learn(sides, records, records, "contains", "one-to-one")


def sides(records: Records) -> pl.DataFrame:
    """`left` and `right` of each rule. Of equally similar targets, the first IRI wins."""
    left, right = (
        annotations.rename({"concept": side}).with_columns(pl.len().over(side).alias(f"{side}s"))
        for side, annotations in (("left", records.source), ("right", records.target))
    )
    both = left.join(right, on="record").group_by("left", "right", "lefts", "rights").len()
    jaccard = pl.col("len") / (pl.col("lefts") + pl.col("rights") - pl.col("len"))
    return both.sort(-jaccard, "right").unique("left", keep="first").select("left", "right")
