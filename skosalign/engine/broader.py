"""Finds a broader class for a record on which no class is sure enough.

Three classes under 628.5 may each be too doubtful, while it is likely that one of them is right.
"""

from collections.abc import Mapping
from functools import cache

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.curve import FLOOR, Aim
from skosalign.core.errors import SkosalignError
from skosalign.engine.classes import ranked
from skosalign.vocabularies.hierarchy import Hierarchy

#: Classes with at least this confidence count towards those above them.
MIN_COUNTED = 0.01
#: The classes on a record tend to exclude each other. With 1 they would be independent.
_EXCLUSION = 1.5
#: Broader classes are on average wrong this share as often as the least sure of them.
_MEAN_DOUBT = 0.4
#: A class is sure enough to be preferred to a broader one if it has this share of that doubt.
_SURE_DOUBT = 0.6
#: So many narrower classes are named as the reason.
_NAMED = 3
#: `below` has the narrower concepts that count most, and `shares` has their confidences.
BROADER = pl.Schema(
    {
        "record": pl.UInt32(),
        "concept": pl.String(),
        "confidence": pl.Float64(),
        "below": pl.List(pl.String()),
        "shares": pl.List(pl.Float64()),
    }
)
_LINKS = {"concept": pl.String, "above": pl.String, "level": pl.UInt32}


def check_possible(alignment: Alignment) -> None:
    """Refuse to look for broader classes where there can be none."""
    if alignment.curve is None:
        raise SkosalignError(
            "--broader adds up the weak rules of a working alignment, as `learn` writes it. "
            "A published or matched alignment has none"
        )
    if not alignment.classes.target:
        raise SkosalignError(
            "--broader needs a hierarchy of the targets. Give --target with skos:broader, or name "
            "the classification, as in --target-scheme ddc"
        )


def least_for(alignment: Alignment, aim: Aim, unlike: bool = False) -> float | None:
    """The lowest confidence of a broader class, or None if none can be relied on.

    It is halfway to certainty for records `unlike` the measured ones. So it is if no cut-off gives
    the precision, as few broader classes are then much surer than the least sure.
    """
    if alignment.curve is None or not alignment.classes.target:
        return None
    if not aim.is_precision:
        return FLOOR if aim.cutoff is None else aim.cutoff
    if alignment.calibration.collapse is not None and aim.floor >= FLOOR:
        return None
    least = max(aim.floor, 1 - (1 - aim.precision) / _MEAN_DOUBT)
    is_strict = unlike or alignment.cutoff(aim) is None
    return round((1 + least) / 2 if is_strict else least, 3)


class Broader:
    """Gives each record the most specific broader class that is sure, or else the likeliest."""

    def __init__(self, alignment: Alignment, least: float) -> None:
        self._least, self._sure = least, 1 - _SURE_DOUBT * (1 - least)
        self._hierarchy = Hierarchy(alignment.classes.target)
        self._links = cache(self._links_of)

    def __call__(self, scores: pl.DataFrame) -> pl.DataFrame:
        """A row of `BROADER` for each record of the scores that has such a class."""
        confidence = pl.col("confidence")
        scores = scores.filter(confidence >= MIN_COUNTED)
        scores = ranked(scores.filter(confidence.sum().over("record") >= self._least))
        rows = [link for concept in scores["concept"].unique() for link in self._links(concept)]
        links = pl.DataFrame(rows, _LINKS, orient="row")
        under = scores.join(links, "concept", maintain_order="left")
        # Whole thousandths add up alike in any order.
        total = (confidence * 1000).round().sum() / 1000
        any_right = 1 - ((1 - confidence).log().sum() * _EXCLUSION).exp()
        is_narrower = pl.col("concept") != pl.col("above")
        best = (
            under.group_by("record", "above", "level")
            .agg(
                chance=pl.min_horizontal(total, any_right).round(3), has_narrower=is_narrower.any()
            )
            .filter("has_narrower", pl.col("chance") >= self._least)
            .sort(
                pl.col("chance").clip(upper_bound=self._sure),
                *("level", "chance", "above"),
                descending=[True, True, True, False],
            )
            .unique("record", keep="first")
        )
        return (
            under.join(best, ["record", "above"], maintain_order="left")
            .group_by("record", "above", "chance", maintain_order=True)
            .agg(below=pl.col("concept").head(_NAMED), shares=confidence.head(_NAMED))
            .select("record", "above", pl.col("chance").clip(upper_bound=0.999), "below", "shares")
            .rename({"above": "concept", "chance": "confidence"})
            .cast(BROADER)
        )

    def _links_of(self, concept: str) -> list[tuple[str, str, int]]:
        """The concept and each one above it, unless that is a top concept."""
        hierarchy = self._hierarchy
        return [
            (concept, one, len(hierarchy.ancestors(one)))
            for one in (concept, *hierarchy.ancestors(concept))
            if hierarchy.above(one)
        ]


def reasons(broader: pl.DataFrame, labels: Mapping[str, str]) -> list[str]:
    """For example "broader class of 628.53 (0.41) and 628.54 (0.30)"."""
    return [
        "broader class of "
        + " and ".join(
            f"{labels.get(concept, concept)} ({share:.2f})"
            for concept, share in zip(below, shares, strict=True)
        )
        for below, shares in broader["below", "shares"].rows()
    ]
