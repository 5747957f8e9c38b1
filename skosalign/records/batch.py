"""What all record formats have in common: they give batches, which they write back with changes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import polars as pl

from skosalign.core.errors import Notice
from skosalign.io.archives import Member
from skosalign.io.fields import Field
from skosalign.io.workers import Workers
from skosalign.records.output import Output
from skosalign.vocabularies.headings import Term

SIDES = ("source", "target")
#: Values of the column `side`.
SOURCE, TARGET, UNSAID = range(3)
#: Added subjects name `MAKER` as their maker, or `FINAL` if the source subjects were dropped.
MAKER, FINAL = "skosalign", "skosalign final"
#: In the key of a subject that was resolved before, this precedes each concept's IRI and field.
#: It also ends the key, if a part of the subject was not found.
KNOWN = "\x1d"

REPEATED = "Record ids that occur more than once, each read as one record"
DELETED = "Records marked as deleted, which are not read and never changed"
NOT_BIBLIOGRAPHIC = "Authority and other records that describe no work, not read and never changed"

#: Finds the year in "c1987.", "[1987]", "1987-05-01" and "19870501", but not in "19uu" or "9999".
YEAR = re.compile(r"(?:^|[^0-9])(1[0-9]{3}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?:[^0-9]|$)")

RECORDS = pl.Schema(
    {
        "id": pl.String(),
        "title": pl.String(),
        "year": pl.Int16(),
        "creator": pl.String(),
        "language": pl.String(),
        "damage": pl.String(),
    }
)
SUBJECTS = pl.Schema(
    {
        "record": pl.UInt32(),
        "side": pl.UInt8(),
        "key": pl.String(),
        "place": pl.UInt32(),
        "origin": pl.UInt8(),
        "confidence": pl.Float64(),
        "state": pl.UInt8(),
    }
)


class Origin(IntEnum):
    """Who made a subject. Only people's are learned from, and only ours are ever replaced.

    A subject of ours is `FIXED` if it could not be made again: a person has edited its cell, or
    the subjects that it came from were dropped.
    """

    PEOPLE = 0
    FIXED = 1
    OURS = 2
    MACHINE = 3

    @property
    def is_ours(self) -> bool:
        return self in (Origin.OURS, Origin.FIXED)

    @classmethod
    def of_maker(cls, maker: str) -> "Origin":
        return {MAKER: cls.OURS, FINAL: cls.FIXED}.get(maker, cls.MACHINE)


class State(IntEnum):
    """What the check value of an addition tells.

    `EDITED` says that a person has changed or deleted the subject, or one that was added with it.
    """

    INTACT = 0
    UNCHECKED = 1
    EDITED = 2


class RecordRow(NamedTuple):
    """One row of `RECORDS`. `damage` says why the record cannot be read."""

    id: str
    title: str = ""
    year: int | None = None
    creator: str = ""
    language: str = ""
    damage: str = ""


class Subject(NamedTuple):
    """One row of `SUBJECTS`, without its record and side."""

    key: str
    place: int
    origin: Origin = Origin.PEOPLE
    confidence: float = 0.0
    state: State = State.INTACT


class PassedOver(Exception):
    """A record is skipped and copied unchanged. The message names its kind."""


class Stamp(NamedTuple):
    """What a changed MARC record is to say of the change: its `time` in 005, an `agency` in 040.

    `at` is when the run began, as in "20240131235959". Workers may have other clocks.
    """

    time: bool = False
    agency: str = ""
    at: str = ""

    @property
    def day(self) -> str:
        return self.at[:8]

    def now(self) -> "Stamp":
        return self._replace(at=f"{datetime.now():%Y%m%d%H%M%S}")


@dataclass(frozen=True, eq=False)
class Changes:
    """What is to happen to the records of a batch, which the column `record` numbers.

    `removed` has the `place` and `key` of subjects, their `side`, and as `column` the side that
    the batch gave them. `added` has `concept` and `confidence`, and so has `suggested`, which is
    for all records that `pending` marks. `final` lists the records that lose source subjects, and
    `sources` has the `place` of all of those subjects. To `undo` is to leave no trace.
    """

    removed: pl.DataFrame
    added: pl.DataFrame
    suggested: pl.DataFrame
    pending: pl.Series
    final: pl.Series
    sources: pl.DataFrame
    term: Callable[[str], Term]
    undo: bool = False
    stamp: Stamp = Stamp()  # noqa: RUF009 (immutable)


@dataclass(frozen=True, eq=False)
class Batch:
    """Some records with the columns `RECORDS`, and their subjects with the columns `SUBJECTS`.

    A subject's `key` is its text (see `keys`), and its `place` tells the format where it stands.
    `write` returns why records could not be changed. `held` counts the records, usable or not.
    `repeated` marks records that an earlier batch had too. `agencies` says who gave each record its
    id, as MARC's 003 does.
    """

    records: pl.DataFrame
    subjects: pl.DataFrame
    held: int
    notices: tuple[Notice, ...] = ()
    write: Callable[[Changes, Output], dict[int, str]] | None = None
    repeated: pl.Series | None = None
    agencies: pl.Series | None = None


#: Reads one batch, here or in a worker.
Reader: TypeAlias = Callable[[], Batch]


class Cutting(NamedTuple):
    """What the batches are needed for: for `whole` records, and perhaps to `undo` a translation.

    For those, a table is first looked through by the `workers`.
    """

    whole: bool = False
    undo: bool = False
    workers: Workers = Workers()


class RecordFile(NamedTuple):
    """A file of records, which may be written to a file with one of the `suffixes`.

    `batches(True)` gives each record with all its subjects, even if its rows are far apart.
    Where `rows_join`, two rows with one id are one record whatever their titles.
    `field_for` gives the field for a new subject, in a format that has fields.
    An archive has `members`, which gives each of its files, and its records if it has any.
    `cut` gives a reader for each batch, in a format whose batches can be read apart.
    """

    name: str
    format: str
    suffixes: tuple[str, ...]
    batches: Callable[[bool], Iterator[Batch]]
    rows_join: bool = True
    field_for: Callable[[Term], Field] | None = None
    members: Callable[[], Iterator[tuple[Member, "RecordFile | None"]]] | None = None
    cut: Callable[[Cutting], Iterator[Reader]] | None = None

    def giving(self, batches: Callable[[bool], Iterator[Batch]]) -> "RecordFile":
        """A file with the same name and format, but with other batches."""
        return self._replace(batches=batches, members=None, cut=None)


def year_in(date: str) -> int | None:
    """The first year that the text names."""
    return int(found[1]) if (found := YEAR.search(date)) else None


def compacted(texts: pl.Series) -> pl.Series:
    """A copy of the texts. Slices cut from a block of the file would keep all of it in memory."""
    return (texts + " ").str.strip_suffix(" ")
