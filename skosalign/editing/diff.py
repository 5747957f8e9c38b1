"""How two alignments differ: in their rules, and in what they assign to the same records."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from skosalign.core.alignment import ACCEPTED, IDENTITY, NUMBERS, Alignment
from skosalign.core.expression import coded, renamed
from skosalign.engine.apply import Translation

CAME, WENT, CHANGED = "came", "went", "changed"
GAINED, LOST = "gained", "lost"
_SIDES = ["left", "right"]


@dataclass(frozen=True, eq=False)
class RecordChanges:
    """Of the `compared` records, so many would be `changed`, by concepts `gained` and `lost`.

    `table` has a row for each such concept.
    """

    compared: int
    changed: int
    gained: int
    lost: int
    old_cutoff: float
    new_cutoff: float
    table: pl.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False)
class Difference:
    """So many rules `came`, `went`, `changed` and stayed the `same`.

    `table` has a row for each of the first three kinds, the weightiest of each kind first.
    """

    came: int
    went: int
    changed: int
    same: int
    table: pl.DataFrame = field(repr=False)
    records: RecordChanges | None = None


def of_rules(old: Alignment, new: Alignment) -> Difference:
    """A rule that joins the same sides by another relation counts as changed."""
    # Sides are joined and sorted as their places among all sides, which is quicker than as texts.
    both, texts = pl.concat([old.table, new.table]), {}
    for side in _SIDES:
        texts[side], places = coded(both[side])
        both = both.with_columns(places.alias(side))
    pairs = _paired(both[: len(old)], both[len(old) :])

    def differs(*names: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"old_{name}")) for name in names)

    parts = {name: differs(name) for name in ("relation", "accepted", "confidence")}
    parts |= {"counts": differs("support", "hits"), "vote": differs("weight", "strength", "vote")}
    what = (pl.when(part).then(pl.lit(name)) for name, part in parts.items())
    is_new, is_gone = pl.col("old_relation").is_null(), pl.col("relation").is_null()
    change = pl.when(is_new).then(pl.lit(CAME)).when(is_gone).then(pl.lit(WENT))
    rows = pairs.filter(pl.any_horizontal(parts.values())).with_columns(
        change=change.otherwise(pl.lit(CHANGED)),
        what=pl.when(~is_new & ~is_gone).then(
            pl.concat_str(what, separator=", ", ignore_nulls=True)
        ),
    )
    moved = (pl.col("confidence").fill_null(0) - pl.col("old_confidence").fill_null(0)).abs()
    weight = moved * (pl.max_horizontal("support", "old_support", 0) + 1)
    by_hand = (parts["relation"] & ~is_new & ~is_gone) | (
        pl.col("accepted") ^ pl.col("old_accepted")
    ).fill_null(False)
    order = pl.col("change").cast(pl.Enum([CAME, WENT, CHANGED])), ~by_hand, -weight
    rows = rows.sort(*order, *IDENTITY, "old_relation")
    labels = {**old.labels, **new.labels}
    table = rows.select(
        "change",
        renamed(texts["left"], labels).gather(rows["left"]).alias("left_words"),
        pl.coalesce("relation", "old_relation"),
        renamed(texts["right"], labels).gather(rows["right"]).alias("right_words"),
        "what",
        "old_confidence",
        pl.col("confidence").alias("new_confidence"),
        pl.when(differs("relation") & ~is_gone).then("old_relation"),
        *(
            pl.when(name).then(pl.lit("yes")).alias(title)
            for name, title in (("old_accepted", "old_accepted"), ("accepted", "new_accepted"))
        ),
        "old_hits",
        "old_support",
        pl.col("hits", "support").name.prefix("new_"),
        pl.coalesce("reason", "old_reason"),
        *(texts[side].gather(rows[side]).alias(f"{side}_iris") for side in _SIDES),
    )
    came, went, changed = (int((table["change"] == kind).sum()) for kind in (CAME, WENT, CHANGED))
    return Difference(came, went, changed, len(pairs) - len(table), table)


def _paired(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """A row for each rule, with the columns of the old one under the prefix "old_"."""

    def keyed(own: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
        """The key is the relation if the other has the rule too, and else a serial number."""
        known = other.select(*IDENTITY, key="relation")
        own = own.with_columns(ACCEPTED).join(known, IDENTITY, "left")
        rest = own.filter(pl.col("key").is_null()).sort(*_SIDES, "relation")
        row, pair = pl.int_range(pl.len()), pl.struct(_SIDES).rle_id()
        turn = row - pl.when(pair.ne_missing(pair.shift())).then(row).forward_fill()
        return pl.concat([own.drop_nulls("key"), rest.with_columns(key=turn.cast(pl.String))])

    described = ("relation", "confidence", *NUMBERS, "reason", "accepted")
    before = keyed(old, new).rename({name: f"old_{name}" for name in described})
    return keyed(new, old).join(before, [*_SIDES, "key"], "full", coalesce=True)


def of_records(old: Sequence[Translation], new: Sequence[Translation]) -> RecordChanges:
    """From the translations of the same files by each alignment."""
    pairs = list(zip(old, new, strict=True))
    tables = [_changes(*pair) for pair in pairs]
    table = pl.concat(tables).drop("position")
    return RecordChanges(
        sum(int((before.pending | after.pending).sum()) for before, after in pairs),
        sum(part["position"].n_unique() for part in tables),
        int((table["change"] == GAINED).sum()),
        int((table["change"] == LOST).sum()),
        max(translation.cutoff.confidence for translation in old),
        max(translation.cutoff.confidence for translation in new),
        table,
    )


def _changes(old: Translation, new: Translation) -> pl.DataFrame:
    key = ["record", "concept"]
    rows = pl.concat(
        own.assigned.join(other.assigned, key, "anti").select(*key, change=pl.lit(change))
        for own, other, change in ((new, old, GAINED), (old, new, LOST))
    )
    for name, side in (("old_confidence", old), ("new_confidence", new)):
        known = pl.concat(
            part.select(*key, "confidence") for part in (side.assigned, side.suggested)
        )
        rows = rows.join(known.rename({"confidence": name}), key, "left")
    rows = rows.sort("record", "change", "concept")
    labels = {**old.alignment.labels, **new.alignment.labels}
    return rows.select(
        new.records.ids.gather(rows["record"]).alias("record"),
        new.records.titles.gather(rows["record"]).alias("title"),
        "change",
        pl.col("concept").replace(labels).alias("label"),
        pl.col("old_confidence", "new_confidence").round(3),
        "concept",
        position="record",
    )
