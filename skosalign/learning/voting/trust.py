"""Measures on the training records how far each relation in each concordance can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from skosalign.alignments.concordance import Concordance
from skosalign.core.records import Records

#: Links must close this share of the gap between chance and certainty.
MIN_GAIN = 0.03
#: A relation starts from the trust in its whole file, which counts as so many links.
_FILE_PRIOR = 2
#: Beyond chance means by so many standard deviations.
_Z = 3
#: Links that have applied less often than this may be good, but cannot show it.
_FEW = 10
_VERDICTS = {
    0.8: "trusted, as they are mostly right",
    0.5: "good evidence, as they are more often right than wrong",
    0.2: "fair evidence, which seldom assigns a concept alone",
    0.0: "weak evidence, which only backs up other evidence",
}
_LINK = ["first", "second", "target"]
_KIND = ["file", "relation", "inherited"]


class Trust(NamedTuple):
    """How the `links` of one relation in a concordance fared on the training records.

    They `applied` so many times to a record, which `confirmed` them if it had the target. Links
    to the same targets from any concepts would have been confirmed `by_chance` times. `inherited`
    links are those of a broader concept. `rate` is what to expect of a link that no record has
    tried. It is 0 if the links are not used. A file in which no link fits has no `relation`.
    """

    file: str
    relation: str
    inherited: bool
    links: int
    applied: int
    confirmed: int
    by_chance: float
    rate: float

    @property
    def verdict(self) -> str:
        """How far the links are trusted, in a few words."""
        if self.rate:
            return next(words for least, words in _VERDICTS.items() if self.rate >= least)
        if self.applied < _FEW:
            return "not used, as too few records try them"
        if self.links < _FEW and self.confirmed > 2 * self.by_chance + 1:
            return "not used, as so few links say little about the others"
        return "not used, as they do hardly better than chance"


def weigh(
    concordances: Sequence[Concordance], records: Records
) -> tuple[list[Trust], pl.DataFrame | None]:
    """The trust in each relation, and the links to use, if any, each with its `file` and `rate`."""
    parts = [one.links.with_columns(file=pl.lit(one.name)) for one in concordances]
    if not parts:
        return [], None
    links = _counted(pl.concat(parts), records)
    # A link that applies a thousand times says no more about the others than two that apply once.
    damped = (
        (pl.col(name) / (pl.col("applied") + 1)).sum().alias(short)
        for name, short in (("applied", "tried"), ("confirmed", "right"), ("by_chance", "luck"))
    )
    kinds = links.group_by(_KIND, maintain_order=True).agg(
        pl.len().alias("links"), pl.sum("applied", "confirmed", "by_chance"), *damped
    )
    own = pl.col("tried"), pl.col("right"), pl.col("luck")
    whole = [column.sum().over("file", "inherited") for column in own]
    usual, usual_luck = (part / (whole[0] + _FILE_PRIOR) for part in whole[1:])
    rate = (own[1] + _FILE_PRIOR * usual) / (own[0] + _FILE_PRIOR)
    luck = (own[2] + _FILE_PRIOR * usual_luck) / (own[0] + _FILE_PRIOR)
    is_used = (_beyond_chance(*own[1:]) | _beyond_chance(*whole[1:])) & (
        rate - luck >= MIN_GAIN * (1 - luck)
    )
    kinds = kinds.with_columns(pl.col("by_chance").round(1), rate=(rate * is_used).round(3))
    used = links.join(kinds.filter(pl.col("rate") > 0), _KIND, maintain_order="left")
    kinds = kinds.sort("inherited", -pl.col("rate"), "relation").select(Trust._fields)
    trust = [
        Trust(*row)
        for one in concordances
        for row in kinds.filter(file=one.name).rows() or [(one.name, "", False, 0, 0, 0, 0, 0)]
    ]
    return trust, used.select(*_LINK, *_KIND, "confidence", "rate") if len(used) else None


def _beyond_chance(right: pl.Expr, luck: pl.Expr) -> pl.Expr:
    return right - luck > _Z * luck.sqrt() + 0.5


def _counted(links: pl.DataFrame, records: Records) -> pl.DataFrame:
    """The links with the columns `applied`, `confirmed` and `by_chance`."""
    sides = links.select("first", "second").unique()
    matched = sides.join(records.source, left_on="first", right_on="concept").join(
        records.source, left_on=["record", "second"], right_on=["record", "concept"], how="semi"
    )
    carried = records.target.rename({"concept": "target"})
    counts = (
        (matched, ["first", "second"], "applied"),
        (matched.join(carried, "record"), _LINK, "confirmed"),
        (carried, ["target"], "by_chance"),
    )
    for table, keys, name in counts:
        links = links.join(table.group_by(keys).len(name), keys, "left", maintain_order="left")
    links = links.with_columns(
        pl.col("applied", "confirmed", "by_chance").fill_null(0).cast(pl.Int64)
    )
    return links.with_columns(pl.col("by_chance") * pl.col("applied") / len(records))
