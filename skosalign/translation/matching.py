"""Finds the left sides that fire on each record."""

from collections.abc import Iterator

import polars as pl

from skosalign.core.program import Program

#: So many pairs of a record and a branch are tried at a time.
_BATCH = 500_000


def matches(program: Program, annotations: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each `record` with each `left` side that fires on it, a batch of records at a time."""
    if program.firing in ("vote", "logic", "contains"):
        found = program.index.contained(annotations)
    else:
        found = _by_wang(program, annotations)
    return (part.select("record", "left").unique() for part in found)


def _by_wang(program: Program, annotations: pl.DataFrame) -> Iterator[pl.DataFrame]:
    concepts = pl.Enum(program.terms["concept"].unique())
    terms = program.terms.drop("code").cast({"concept": concepts})
    held = (
        annotations.with_columns(name="concept")
        .cast({"concept": concepts}, strict=False)
        .join(terms.group_by("concept").agg(uses=pl.len()), on="concept", how="left")
        .with_columns(pl.col("uses").fill_null(0).cast(pl.Int64))
        .sort("record")
    )
    held = held.with_columns(batch=(pl.min("uses").over("record") + 1).cum_sum() // _BATCH)
    for part in held.with_columns(pl.min("batch").over("record")).partition_by("batch"):
        yield _fired(program, terms, part.drop("batch"))


def _fired(program: Program, terms: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    if program.firing == "within":
        return _within(terms, held)
    none = pl.DataFrame(schema=dict.fromkeys(("record", "branch", "left"), pl.UInt32))
    contains = pl.concat([none, *program.index.contained(held.select("record", concept="name"))])
    if program.firing == "equal":
        return _equal(terms, held, contains)
    if program.firing == "all":
        return pl.concat([contains, _within(terms, held)])
    tiers = _equal(terms, held, contains), contains, _within(terms, held)
    found = pl.concat(tier.with_columns(tier=n) for n, tier in enumerate(tiers))
    assigns = pl.col("left").is_in(program.weights["left"].implode())
    best = pl.col("tier").filter(assigns).min().over("record").fill_null(len(tiers))
    return found.filter(pl.col("tier") <= best)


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
