"""An alignment in the form in which engines run it."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from skosalign.core.alignment import ACCEPTED, Alignment, Firing
from skosalign.core.expression import terms
from skosalign.core.rule import SUGGESTING, TRANSLATING
from skosalign.core.vote import CERTAIN, points_for


@dataclass(frozen=True, eq=False)
class Program:
    """Four tables, in which `left` numbers the left sides and `rule` is a row of the alignment.

    - `terms`: `left`, `branch`, `concept`, `negated`, `anchor`. The anchor is the rarest concept
      that a branch needs. Matching starts there, so that "Fiction" is not tried with every pair.
    - `assigning`: `rule`, `left`, `concept`, `confidence`, `strength`, `vote`.
    - `offering`: the same, for concepts that a rule only leaves to a person to choose.
    - `weights`: `left`, `weight`, for the left sides that assign anything.
    """

    firing: Firing
    terms: pl.DataFrame
    assigning: pl.DataFrame
    offering: pl.DataFrame
    weights: pl.DataFrame

    @classmethod
    def of(cls, alignment: Alignment) -> Self:
        """A rule without voting numbers, as a person would add it, stands on its confidence."""
        table = alignment.table
        lefts, rights = (table[side].unique(maintain_order=True) for side in ("left", "right"))
        rules = (
            table.with_row_index("rule")
            .with_columns(
                pl.col("left").rle_id(),
                pl.col("weight", "vote").fill_null(0),
                pl.col("strength").fill_null(pl.Series(points_for(table["confidence"].to_numpy()))),
            )
            .with_columns(
                strength=pl.when(ACCEPTED).then(CERTAIN).otherwise("strength"),
                confidence=pl.when(ACCEPTED).then(1.0).otherwise("confidence"),
            )
            .filter(pl.col("relation").is_in([*TRANSLATING, *SUGGESTING]))
            .join(_targets(rights), on="right", maintain_order="left_right")
        )
        assigns = pl.col("certain") & pl.col("relation").is_in(TRANSLATING)
        columns = "rule", "left", "concept", "confidence", "strength", "vote"
        return cls(
            firing=alignment.firing,
            terms=_anchored(terms(lefts).rename({"side": "left"})),
            assigning=rules.filter(assigns).select(columns),
            offering=rules.filter(~assigns).select(columns),
            weights=rules.filter(assigns)
            .group_by("left", maintain_order=True)
            .agg(pl.max("weight")),
        )


def _targets(rights: pl.Series) -> pl.DataFrame:
    """The concepts of each right side. One is `certain` if it is in all alternatives."""
    return (
        terms(rights)
        .with_columns(branches=pl.col("branch").n_unique().over("side"))
        .group_by("side", "concept", maintain_order=True)
        .agg(certain=pl.len() == pl.first("branches"))
        .select("concept", "certain", right=pl.lit(rights).gather("side"))
    )


def _anchored(table: pl.DataFrame) -> pl.DataFrame:
    table = table.with_row_index("term").with_columns(uses=pl.len().over("concept"))
    anchors = table.filter(~pl.col("negated")).sort("uses", "term").unique("branch", keep="first")
    anchor = pl.col("term").is_in(anchors["term"].implode())
    return table.select("left", "branch", "concept", "negated", anchor=anchor)
