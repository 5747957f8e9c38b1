"""Formats that come record by record. Whatever is not changed is copied byte for byte."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import ClassVar, NamedTuple

import polars as pl

from skosalign.core.errors import Notice
from skosalign.io import files
from skosalign.io.fields import Field
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit
from skosalign.io.spans import Span
from skosalign.records.batch import (
    DELETED,
    RECORDS,
    SUBJECTS,
    UNSAID,
    Batch,
    Changes,
    Cutting,
    PassedOver,
    Reader,
    RecordFile,
    RecordRow,
    Stamp,
    Subject,
)
from skosalign.records.output import TABLE_SUFFIXES, Output
from skosalign.vocabularies.headings import Term

BATCH_RECORDS, BATCH_BYTES = 5_000, 2**24
DAMAGED = "Damaged records, which are not read and never changed"
_TAG = attrgetter("tag")


class Edit(NamedTuple):
    """The places of the subjects that go, and the new ones with their confidences.

    In a format that has fields, `fields` has that of each new subject.
    """

    removed: set[int]
    added: list[tuple[Term, float]]
    final: bool
    stamp: Stamp
    fields: list[Field]


class Record(ABC):
    """A record that was read whole. `data` is what to write if nothing changes.

    In a format that has fields, `field_for` gives that of a new subject.
    """

    data: bytes
    id = ""
    agency = ""
    title = ""
    year: int | None = None
    creator = ""
    language = ""
    subjects: list[Subject]
    field_for: ClassVar[Callable[[Term], Field] | None] = None

    @abstractmethod
    def edited(self, edit: Edit) -> bytes:
        """The record with the changes; raises `Unfit` if it cannot take them."""


def confidence_in(text: str) -> float:
    """0 for anything but a number from 0 to 1, with a point or a comma."""
    return float(text.replace(",", ".")) if re.fullmatch(r"[01]([.,][0-9]+)?", text) else 0.0


def by_place(fields: Iterable[Field], tags: list[str]) -> dict[int, list[Field]]:
    """Where new fields go in a record with the `tags`: after all whose tags are not higher."""
    new: dict[int, list[Field]] = {}
    for own, same in groupby(sorted(fields, key=_TAG), _TAG):
        ends = (end for end in range(len(tags), 0, -1) if "" < tags[end - 1] <= own)
        new.setdefault(next(ends, 0), []).extend(same)
    return new


def record_file(
    source: Source,
    format: str,
    suffixes: tuple[str, ...],
    pieces: Callable[[Source], Iterator[Piece]],
    parse: Callable[[bytes], Record],
    field_for: Callable[[Term], Field] | None = None,
) -> RecordFile:
    """A file that `pieces` cuts into records, each of which `parse` reads."""

    def cut(_cutting: Cutting) -> Iterator[Reader]:
        number = offset = 0
        for some in _batched(pieces(source)):
            span = Span(b"".join(piece.data for piece in some), source.shared_path, offset)
            layout = [(len(data), is_record, is_deleted) for data, is_record, is_deleted in some]
            yield partial(_read, source.name, parse, span, layout, number, offset)
            number += sum(piece.is_record for piece in some)
            offset += len(span.data)

    def batches(whole: bool) -> Iterator[Batch]:
        return (read() for read in cut(Cutting(whole)))

    if (own := files.suffix(source.name)) not in (*suffixes, *TABLE_SUFFIXES):
        suffixes += (own,) * bool(own)
    return RecordFile(source.name, format, suffixes, batches, False, field_for, cut=cut)


def _batched(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    some, size, records = list[Piece](), 0, 0
    for piece in pieces:
        if size >= BATCH_BYTES or records >= BATCH_RECORDS:
            yield some
            some, size, records = [], 0, 0
        some.append(piece)
        size += len(piece.data)
        records += piece.is_record
    yield some


def _read(
    name: str,
    parse: Callable[[bytes], Record],
    span: Span,
    layout: list[tuple[int, bool, bool]],
    number: int,
    offset: int,
) -> Batch:
    """`layout` has the length and kind of each piece. The last two count what came before."""
    batch, start = _Builder(), 0
    for length, is_record, is_deleted in layout:
        data = span.data[start : start + length]
        if is_record:
            number += 1
            where = f"{name}, record {number}"
            batch.add(data, _deleted if is_deleted else parse, where, offset + start)
        else:
            batch.pieces.append(data)
        start += length
    return batch.built()


def _deleted(_data: bytes) -> Record:
    raise PassedOver(DELETED)


class _Builder:
    """Collects the records of one batch."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.records: list[RecordRow] = []
        self._subjects: list[tuple[int, int, str, int, int, float, int]] = []
        self._passed: dict[str, list[str]] = {}
        self._readable: dict[int, tuple[int, Record]] = {}

    def add(self, data: bytes, parse: Callable[[bytes], Record], where: str, offset: int) -> None:
        position = len(self.records)
        try:
            record = parse(data)
        except PassedOver as kind:
            self._passed.setdefault(str(kind), []).append(where)
        except (Unfit, UnicodeError) as error:
            self.records.append(RecordRow(where, damage=f"at byte {offset}, {_reason(error)}"))
        else:
            data, self._readable[position] = record.data, (len(self.pieces), record)
            about = record.title, record.year, record.creator, record.language
            self.records.append(RecordRow(record.id or where, *about))
            self._subjects += [(position, UNSAID, *subject) for subject in record.subjects]
        self.pieces.append(data)

    def built(self) -> Batch:
        damaged = [f"{row.id} {row.damage}" for row in self.records if row.damage]
        agencies = {position: record.agency for position, (_, record) in self._readable.items()}
        cases = {DAMAGED: damaged} | self._passed
        return Batch(
            pl.DataFrame(self.records, RECORDS, orient="row"),
            pl.DataFrame(self._subjects, SUBJECTS, orient="row"),
            len(self.records) + sum(map(len, self._passed.values())),
            # `Notice.of` would shorten the examples, and cut off the reason.
            tuple(Notice(what, len(some), tuple(some[:3])) for what, some in cases.items() if some),
            partial(_write, self.pieces, self._readable),
            agencies=pl.Series(list(map(agencies.get, range(len(self.records)))), dtype=pl.String),
        )


def _reason(error: Exception) -> str:
    if isinstance(error, UnicodeEncodeError):
        return f"{error.encoding.upper()} cannot hold a new subject"
    if isinstance(error, UnicodeDecodeError):
        return f"it is not {error.encoding.upper()} text; name the right one with --encoding"
    return str(error)


def _write(
    pieces: list[bytes],
    readable: dict[int, tuple[int, Record]],
    changes: Changes,
    output: Output,
) -> dict[int, str]:
    final, pieces, refused = set(changes.final), list(pieces), {}
    changed = {*changes.removed["record"], *changes.added["record"]}
    edits = {
        position: Edit(set(), [], position in final, changes.stamp, [])
        for position in sorted(changed)
    }
    for position, place in changes.removed["record", "place"].iter_rows():
        edits[position].removed.add(place)
    terms = {c: changes.term(c) for c in changes.added["concept"].unique(maintain_order=True)}
    field_of = cache(lambda field_for, concept: field_for(terms[concept]))
    for position, concept, confidence in changes.added.rows():
        edits[position].added.append((terms[concept], confidence))
        if field_for := type(readable[position][1]).field_for:
            edits[position].fields.append(field_of(field_for, concept))
    for position, edit in edits.items():
        place, record = readable[position]
        try:
            pieces[place] = record.edited(edit)
        except (Unfit, UnicodeError) as error:
            refused[position] = _reason(error)
    output.write(b"".join(pieces))
    return refused
