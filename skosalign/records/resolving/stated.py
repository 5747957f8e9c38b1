"""Records as their files state them. Each distinct subject has a mark, so it is resolved once."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from skosalign.core.arrays import Flags, Ints
from skosalign.records import description
from skosalign.records.batch import Batch, Origin, State, compacted
from skosalign.records.resolving.resolver import Resolver

IS_PEOPLES = pl.col("origin") == int(Origin.PEOPLE)
_SETTLES = (pl.col("origin") == int(Origin.FIXED)) | (pl.col("state") == int(State.EDITED))
#: A 64-bit hash of a subject, which is the same in every worker.
MARK = (pl.col("key").hash() ^ pl.col("side").cast(pl.UInt64)).alias("mark")


class Tally:
    """Each distinct subject: its `mark`, where it first stands, and how often it is used."""

    def __init__(self) -> None:
        self._parts: list[pl.DataFrame] = []

    @staticmethod
    def of(subjects: pl.DataFrame, file: int) -> pl.DataFrame:
        """For subjects with their marks, from the file with that number."""
        found = subjects.group_by("mark").agg(
            pl.first("side", "key", "place"), uses=pl.len(), peoples=IS_PEOPLES.sum()
        )
        return found.with_columns(compacted(found["key"]), file=pl.lit(file, pl.UInt32))

    def add(self, part: pl.DataFrame) -> None:
        self._parts.append(part)
        if sum(map(len, self._parts)) > 2 * len(self._parts[0]) + 100_000:
            self._parts = [self.total()]

    def total(self) -> pl.DataFrame:
        if len(self._parts) == 1:
            return self._parts[0]
        firsts, sums = pl.first("side", "key", "place"), pl.sum("uses", "peoples")
        found = pl.concat(self._parts).group_by("mark").agg(firsts, sums, pl.first("file"))
        return found.with_columns(compacted(found["key"]))

    def resolved(self, resolver: Resolver, files: Sequence[str]) -> pl.DataFrame:
        """The resolver's `MEANINGS`, with the `mark` of each."""
        distinct = self.total().sort("side", "key").with_row_index("number")

        @cache
        def places() -> list[tuple[int, int]]:
            return distinct["file", "place"].rows()

        def where(number: int) -> str:
            file, line = places()[number]
            return f"{files[file]}, line {line}"

        found = resolver(distinct, name_of(files), where)
        return found.with_columns(distinct["mark"].gather(found["number"]))


def name_of(files: Sequence[str]) -> str:
    """The first few of them."""
    more = len(files) - 3
    return ", ".join(files[:3]) + f" and {more:,} more" * (more > 0)


class Stated(NamedTuple):
    """The ids and descriptions of some `records`, and the marks of their `subjects`.

    Records that have the same number in `apart` are one only if both id and title agree.
    """

    records: pl.DataFrame
    subjects: pl.DataFrame

    @classmethod
    def of(
        cls, batch: Batch, file: int, rows_join: bool, machine_made: bool
    ) -> tuple[Self, pl.DataFrame]:
        """With its part of the `Tally`. `machine_made` lets all subjects pass for people's."""
        subjects = batch.subjects.with_columns(MARK)
        subjects = subjects.with_columns(origin=0) if machine_made else subjects
        records = description.tidied(batch.records).drop("damage")
        records = records.with_columns(
            *(compacted(column) for column in records if column.dtype == pl.String),
            agency=pl.lit(batch.agencies, pl.String).replace("", None),
            apart=pl.lit(None if rows_join else file, pl.UInt32),
        )
        marks = subjects.select("record", "mark", is_peoples=IS_PEOPLES, settles=_SETTLES)
        return cls(records, marks), Tally.of(subjects, file)

    @classmethod
    def joined(cls, parts: Iterable["Stated"]) -> Self:
        """One after the other."""
        records, subjects, count = [], [], 0
        for part in parts:
            records.append(part.records)
            subjects.append(part.subjects.with_columns(pl.col("record") + count))
            count += len(part.records)
        return cls(pl.concat(records), pl.concat(subjects))

    def parted(self, lot: Ints | Flags, count: int) -> list["Stated"]:
        """The records of each of the first `count` lots, given the `lot` of each record."""
        lot = lot.astype(np.uint8)
        order = np.argsort(lot, kind="stable")
        starts = np.searchsorted(lot[order], np.arange(count + 1))
        place = np.empty(len(lot), np.uint32)
        place[order] = np.arange(len(lot)) - starts[lot[order]]
        owner = self.subjects["record"].to_numpy()
        rows = np.argsort(lot[owner], kind="stable")
        begins = np.searchsorted(lot[owner][rows], np.arange(count + 1))
        records, subjects = (
            self.records[order],
            self.subjects.with_columns(record=place[owner])[rows],
        )
        return [
            Stated(records[starts[n] : starts[n + 1]], subjects[begins[n] : begins[n + 1]])
            for n in range(count)
        ]
