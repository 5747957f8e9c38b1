"""Which rules are reliable alone."""

from dataclasses import replace

import polars as pl

from skosalign.core.alignment import ACCEPTED, COMPOUND, Alignment
from skosalign.core.curve import Aim, Cutoff
from skosalign.core.rule import SUGGESTING, TRANSLATING

_NEVER = Cutoff(float("inf"))


def cutoff_alone(alignment: Alignment, aim: Aim) -> Cutoff | None:
    """The least confidence of a published rule, or None if the aim's precision cannot be had."""
    if alignment.curve_alone is None:
        return Cutoff(alignment.threshold if aim.cutoff is None else aim.cutoff)
    # Whatever the average, a rule that is mostly wrong is not published as true.
    return alignment.curve_alone.cutoff(aim, floor=min(aim.precision, 0.5))


def reaches(cutoff: Cutoff) -> pl.Expr:
    """Marks the rules that are confident enough, or accepted."""
    return (pl.col("confidence") >= cutoff.confidence) | ACCEPTED


def stands_alone(alignment: Alignment) -> pl.Series:
    """Marks the rules that would be published by default."""
    return alignment.table.select(reaches(cutoff_alone(alignment, Aim()) or _NEVER)).to_series()


def chosen(alignment: Alignment) -> Alignment:
    """The alignment as it would be published by default."""
    return published(alignment, cutoff_alone(alignment, Aim()) or _NEVER)


def published(alignment: Alignment, cutoff: Cutoff) -> Alignment:
    """The rules that reach the cut-off, without what only a vote needs."""
    # Counts under another firing would not be those of the left side read as plain logic.
    counts = () if alignment.firing in ("vote", "logic", "contains") else ("support", "hits")
    rules = alignment.table.filter(
        reaches(cutoff),
        pl.col("relation").is_in([*TRANSLATING, *SUGGESTING]),
    ).with_columns(
        pl.lit(None, pl.Int64).alias(name) for name in ("weight", "strength", "vote", *counts)
    )
    return replace(
        alignment.with_table(rules), firing="logic", curve=None, curve_alone=None, threshold=0.0
    )


def one_to_one(alignment: Alignment) -> Alignment:
    """The rules with a single concept on each side."""
    return alignment.with_table(alignment.table.filter(~COMPOUND))
