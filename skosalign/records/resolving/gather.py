"""Makes `Records` from what files state, and from the concepts that their subjects name."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from skosalign.core.arrays import having
from skosalign.core.errors import Notice
from skosalign.core.expression import coded
from skosalign.core.messages import counted
from skosalign.core.progress import heartbeat
from skosalign.core.records import HEADINGS, Records
from skosalign.engine.subdivisions import headings_in
from skosalign.records import description
from skosalign.records.batch import REPEATED, SOURCE, TARGET, Batch, RecordFile
from skosalign.records.resolving.resolver import Resolver
from skosalign.records.resolving.stated import MARK, Stated, Tally, name_of


def meanings(batch: Batch, resolver: Resolver, name: str) -> pl.DataFrame:
    """The batch's subjects with `concept` and `is_whole`, one row for each concept or for none.

    `side` is as resolved, and `column` as the format states it.
    """
    subjects, tally = batch.subjects.with_columns(MARK), Tally()
    tally.add(Tally.of(subjects, 0))
    resolved = tally.resolved(resolver, [name])
    found = subjects.rename({"side": "column"}).join(resolved, "mark", maintain_order="left_right")
    return found.drop("mark")


def gather(files: Iterable[RecordFile], resolver: Resolver, machine_made: bool) -> Records:
    """One set of records. Statements about the same id are put together.

    Subjects that machines made are left out, unless `machine_made` lets them pass for people's.
    """
    tally, names, parts, count = Tally(), list[str](), list[Stated](), 0
    with heartbeat(lambda: f"{counted(count, 'record')} read"):
        for number, file in enumerate(files):
            names.append(file.name)
            for batch in file.batches(False):
                stated, distinct = Stated.of(batch, number, file.rows_join, machine_made)
                parts.append(stated)
                tally.add(distinct)
                resolver.notices.add(batch.notices)
                count += len(batch.records)
    with heartbeat(lambda: f"still looking up the subjects of {counted(count, 'record')}"):
        key = Key.of(tally.resolved(resolver, names))
        records = key.named(assembled(Stated.joined(parts), key.table))
    resolver.notices.add(records.notices)
    return replace(records, name=name_of(names), notices=resolver.notices.notices())


class Key(NamedTuple):
    """The sorted `concepts` of each side, and a `table` of meanings that has their numbers."""

    concepts: tuple[pl.Series, pl.Series]
    table: pl.DataFrame

    @classmethod
    def of(cls, resolved: pl.DataFrame) -> Self:
        """From what `Tally.resolved` gives."""
        concepts, parts = [], []
        for side in (SOURCE, TARGET):
            own = resolved.filter(side=side)
            distinct, numbers = coded(own["concept"].drop_nulls())
            concepts.append(distinct)
            parts.append(own.drop_nulls("concept").with_columns(concept=numbers.cast(pl.UInt32)))
            parts.append(own.filter(pl.col("concept").is_null()).cast({"concept": pl.UInt32}))
        return cls((concepts[SOURCE], concepts[TARGET]), pl.concat(parts))

    def named(self, records: Records) -> Records:
        """The records with IRIs for the numbers of their concepts."""

        def of(table: pl.DataFrame, side: int) -> pl.DataFrame:
            return table.with_columns(concept=self.concepts[side].gather(table["concept"]))

        return replace(
            records,
            source=of(records.source, SOURCE),
            target=of(records.target, TARGET),
            headings=of(records.headings, SOURCE),
        )


def assembled(stated: Stated, key: pl.DataFrame) -> Records:
    """The records, with the numbers that the table of a `Key` has for their concepts."""
    records, subjects, notices = _merged(stated)
    found = subjects.join(key, "mark")
    people, is_target = pl.col("is_peoples"), pl.col("side") == TARGET

    marking = partial(having, records=len(records))
    indexed = marking(found.filter(is_target))
    machine_made = indexed & ~marking(found.filter(is_target, people))
    # A record with no other targets keeps those of a machine, as `Records` has it.
    is_used = people | (is_target & pl.lit(machine_made).gather("record"))
    found = found.drop_nulls("concept").with_columns(is_used=is_used)
    unused = records["id"].filter(marking(found.filter(~pl.col("is_used"))))
    notices += Notice.of(
        "Records with some subjects that a machine made, which are not used", unused
    )
    source, target = (found.filter("is_used", side=side) for side in (SOURCE, TARGET))
    return Records(
        records["id"],
        _annotations(source),
        _annotations(target),
        indexed,
        machine_made,
        records["title"],
        "",
        notices,
        years=records["year"],
        creators=records["creator"],
        languages=records["language"],
        settled=marking(subjects.filter("settles")),
        headings=_headings(source, key.filter(side=SOURCE).drop_nulls("concept")),
    )


def _annotations(found: pl.DataFrame) -> pl.DataFrame:
    """Sorted, and each once."""
    pairs = found["record"].to_numpy().astype(np.uint64) << 32 | found["concept"].to_numpy()
    pairs.sort()
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
    return pl.DataFrame({"record": pairs >> 32, "concept": pairs & 2**32 - 1}).cast(pl.UInt32)


def _headings(source: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    if known["is_whole"].all() and known["number"].n_unique() == len(known):
        return HEADINGS.to_frame().cast({"concept": pl.UInt32})
    return headings_in(source)


def _merged(stated: Stated) -> tuple[pl.DataFrame, pl.DataFrame, tuple[Notice, ...]]:
    """Each id once, the subjects with the new places of their records, and a notice of that."""
    records, subjects = stated
    hashes = records["id"].hash().sort()
    hashes = hashes.filter(hashes == hashes.shift())
    if hashes.is_empty():
        return records, subjects, ()
    twins = records.with_row_index("old").filter(pl.col("id").hash().is_in(hashes.implode()))
    twins = _by_agency(_kept_apart(twins)).with_columns(
        pl.max(*description.COLUMNS).over("id"), first=pl.min("old").over("id")
    )
    later = twins.filter(pl.col("old") != pl.col("first"))
    stays = pl.repeat(True, len(records), eager=True).scatter(later["old"], False)
    moves = stays.cum_sum() - 1
    moves = moves.scatter(later["old"], moves.gather(later["first"]))
    known = (
        records[name].clone().scatter(twins["old"], twins[name])
        for name in ("id", *description.COLUMNS)
    )
    return (
        records.with_columns(known).filter(stays),
        subjects.with_columns(record=moves.gather(subjects["record"])),
        Notice.of(REPEATED, later["id"].unique(maintain_order=True)),
    )


def _kept_apart(records: pl.DataFrame) -> pl.DataFrame:
    """Give records that share an id, but not a title, different ids."""
    id, title = pl.col("id"), pl.col("title")
    is_same = pl.col("apart").is_null() | (title == title.first().over(id, "agency", "apart"))
    other = pl.format("{} ({})", id, title)
    return records.with_columns(id=pl.when(is_same).then(id).otherwise(other))


def _by_agency(records: pl.DataFrame) -> pl.DataFrame:
    """An id that several agencies have given is written with its agency, as in "(DLC)123"."""
    id, agency = pl.col("id"), pl.col("agency")
    is_shared = agency.is_not_null() & (agency.drop_nulls().n_unique().over(id) > 1)
    full = pl.format("({}){}", agency, id)
    return records.with_columns(id=pl.when(is_shared).then(full).otherwise(id))
