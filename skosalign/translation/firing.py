"""The in-process engine."""

import polars as pl

from skosalign.core.program import Program
from skosalign.core.vote import DOUBT, confidence_of
from skosalign.translation.matching import matches

SCORES = pl.Schema({"record": pl.UInt32(), "concept": pl.String(), "confidence": pl.Float64()})


class Engine:
    """Gives the `SCORES` of the concepts that reach the confidence `least`."""

    def __init__(self, program: Program, least: float) -> None:
        self._program, self._least = program, least
        concepts = pl.Enum(program.assigning["concept"].unique())
        self._rules = program.assigning.cast({"concept": concepts})

    def __call__(self, annotations: pl.DataFrame) -> pl.DataFrame:
        program, least, rules = self._program, self._least, self._rules
        parts = [SCORES.to_frame()]
        for matched in matches(program, annotations):
            groups = fire(program, rules, matched).group_by("record", "concept")
            if program.firing == "vote":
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
