"""The in-process engine."""

from collections.abc import Iterator

import polars as pl

from skosalign.core.program import Program
from skosalign.core.vote import DOUBT, confidence_of

SCORES = pl.Schema({"record": pl.UInt32(), "concept": pl.String(), "confidence": pl.Float64()})
_BATCH = 50_000


def score(program: Program, annotations: pl.DataFrame, least: float) -> pl.DataFrame:
    """The `SCORES` of the concepts that reach the confidence `least`."""
    concepts = pl.Enum(program.assigning["concept"].unique())
    rules = program.assigning.cast({"concept": concepts})
    parts = [SCORES.to_frame()]
    for matched in matches(program, annotations):
        groups = fire(program, rules, matched).group_by("record", "concept")
        if program.votes:
            votes = (pl.col("weight") * pl.col("vote")).sum()
            scores = groups.agg(points=pl.max("strength") + votes // pl.first("total"))
            scores = scores.with_columns(confidence=confidence_of(scores["points"].to_numpy()))
        else:
            scores = groups.agg(pl.max("confidence"))
        parts.append(
            scores.filter(pl.col("confidence") >= least).select(SCORES.names()).cast(SCORES)
        )
    return pl.concat(parts)


def fire(program: Program, rules: pl.DataFrame, matched: pl.DataFrame) -> pl.DataFrame:
    """Each rule on each record that it matches, with its `weight` and the record's `total`."""
    ballots = matched.join(program.weights, on="left")
    return ballots.with_columns(total=pl.sum("weight").over("record") + DOUBT).join(
        rules, on="left"
    )


def matches(program: Program, annotations: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each `record` with each `left` side that holds for it, a batch of records at a time."""
    concepts = pl.Enum(program.terms["concept"].unique())
    terms = program.terms.cast({"concept": concepts})
    anchors = terms.filter("anchor").select("concept", "branch", "left")
    demands = terms.filter(~pl.col("anchor")).select("branch", "concept", "negated")
    known = annotations.cast({"concept": concepts}, strict=False).drop_nulls().sort("record")
    batch = (pl.int_range(pl.len()).min().over("record") // _BATCH).alias("batch")
    for held in known.with_columns(batch).partition_by("batch", include_key=False):
        started = held.join(anchors, on="concept").drop("concept")
        failed = (
            started.join(demands, on="branch")
            .join(held.with_columns(has=True), on=["record", "concept"], how="left")
            .filter(pl.col("has").is_not_null() == pl.col("negated"))
        )
        holding = started.join(failed, on=["record", "branch"], how="anti")
        yield holding.select("record", "left").unique()
