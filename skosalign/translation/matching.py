"""Finds the left sides that fire on each record."""

from collections.abc import Iterator

import polars as pl

from skosalign.core.alignment import LOOKING_WITHIN
from skosalign.core.program import Program

#: So many pairs of a record and a branch are tried at a time.
_BATCH = 500_000


def matches(program: Program, annotations: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each `record` with each `left` side that fires on it, a batch of records at a time."""
    concepts = pl.Enum(program.terms["concept"].unique())
    terms = program.terms.cast({"concept": concepts})
    uses = terms.group_by("concept").agg(uses=pl.len(), starts=pl.sum("anchor"))
    held = (
        annotations.cast({"concept": concepts}, strict=False)
        .join(uses, on="concept", how="left")
        .with_columns(pl.col("uses", "starts").fill_null(0).cast(pl.Int64))
        .sort("record")
    )
    work = pl.col("starts") + pl.min("uses").over("record") * (program.firing in LOOKING_WITHIN)
    held = held.with_columns(batch=(work + 1).cum_sum() // _BATCH)
    for part in held.with_columns(pl.min("batch").over("record")).partition_by("batch"):
        yield _fired(program, terms, part.select("record", "concept", "uses"))


def _fired(program: Program, terms: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    match program.firing:
        case "equal":
            found = _equal(terms, held, _contains(terms, held))
        case "within":
            found = _within(terms, held)
        case "all":
            found = pl.concat([_contains(terms, held), _within(terms, held)])
        case "cascade":
            contains = _contains(terms, held)
            tiers = _equal(terms, held, contains), contains, _within(terms, held)
            found = pl.concat(tier.with_columns(tier=n) for n, tier in enumerate(tiers))
            assigns = pl.col("left").is_in(program.weights["left"].implode())
            best = pl.col("tier").filter(assigns).min().over("record").fill_null(len(tiers))
            found = found.filter(pl.col("tier") <= best)
        case _:
            found = _contains(terms, held)
    return found.select("record", "left").unique()


def _contains(terms: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """The record has all that the branch needs, and nothing that it excludes."""
    started = held.join(terms.filter("anchor"), on="concept").select("record", "branch", "left")
    failed = (
        started.join(terms.filter(~pl.col("anchor")), on="branch")
        .join(held, on=["record", "concept"], how="left")
        .filter(pl.col("uses").is_not_null() == pl.col("negated"))
    )
    return started.join(failed, on=["record", "branch"], how="anti")


def _equal(terms: pl.DataFrame, held: pl.DataFrame, contains: pl.DataFrame) -> pl.DataFrame:
    """The record has nothing else."""
    needed = terms.filter(~pl.col("negated")).group_by("branch").len()
    sized = contains.join(held.group_by("record").len(), on="record")
    return sized.join(needed, on=["branch", "len"]).select(contains.columns)


def _within(terms: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """The branch needs all that the record has. Matching starts at the record's rarest concept."""
    allowed = terms.join(terms.filter("negated"), on=["branch", "concept"], how="anti")
    rarest = held.sort("uses").unique("record", keep="first")
    started = rarest.join(allowed, on="concept").select("record", "branch", "left")
    failed = started.join(held, on="record").join(allowed, on=["branch", "concept"], how="anti")
    return started.join(failed, on=["record", "branch"], how="anti")
