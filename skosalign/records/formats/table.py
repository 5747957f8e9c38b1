"""Records as a table: one row for each record, or for each of its subjects."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import chain, islice, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skosalign.core.errors import InputError
from skosalign.io import encodings, headers, tables
from skosalign.io.detect import WORKBOOKS
from skosalign.io.files import Source
from skosalign.io.tables import Table
from skosalign.io.workers import Workers
from skosalign.records.batch import (
    SUBJECTS,
    TARGET,
    Batch,
    Cutting,
    Origin,
    Reader,
    RecordFile,
    compacted,
)
from skosalign.records.formats import table_reader, table_writer
from skosalign.records.formats.table_reader import Rows
from skosalign.records.options import RecordOptions
from skosalign.records.output import TABLE_SUFFIXES, Dialect

log = logging.getLogger(__name__)

_BUCKET_BITS = 6
#: Reads some rows, here or in a worker.
_Piece: TypeAlias = Callable[[], Rows]


def open(source: Source, options: RecordOptions) -> RecordFile | None:
    """The file, if it has the header of a table of records."""
    if source.head.startswith(WORKBOOKS):
        return _open_workbook(source, options)
    named, head = options.text_encoding(source), source.start
    if not (found := table_reader.find_header(headers.candidates(head), options, source.name)):
        return None
    line_end = next(iter(re.findall("\r\n?|\n", head[: 2**16])), "\n")
    # ASCII shows no encoding, but the user may know which one the table is to have.
    is_ascii = named != "utf-8" and all(map(encodings.is_plain, source.blocks()))
    dialect = Dialect(found[1], line_end, named if is_ascii else source.encoding)

    def unread(last_run: Callable[[Table], int]) -> Iterator[Callable[[], Table]]:
        texts, path = source.texts(), source.shared_path
        cut = tables.stretches(texts, source.name, *found, "records", last_run, path)
        return (stretch.table for stretch in cut)

    return _record_file(source.name, unread, options, partial(table_writer.to_rows, dialect))


def _open_workbook(source: Source, options: RecordOptions) -> RecordFile | None:
    from skosalign.io import workbook

    content, found = source.content(), {}
    for title, rows in workbook.sheets(content, source.name).items():
        lines = ((n, "\t", row) for n, row in enumerate(rows[: headers.MAX_LINES_ABOVE]))
        if header := table_reader.find_header(lines, options, source.name):
            found[title] = rows, header[0]
    if not found:
        return None
    rows, position = found[title := workbook.only(list(found), source.name)]
    width = max(n + 1 for row in rows[position:] for n, cell in enumerate(row) if cell)
    if width > tables.MAX_COLUMNS:
        raise InputError(source.name, f"the table has more than {tables.MAX_COLUMNS:,} columns")
    titles, *body = ((row + [""] * width)[:width] for row in rows[position:])
    cells = pl.DataFrame(body, dict.fromkeys(map(str, range(width)), pl.String), orient="row")
    cells = tables.without_filling(cells.with_row_index("line", position + 2), titles)
    above = ("".join(tables.line(row or [""], ",")).removesuffix("\n") for row in rows[:position])
    empty = (line for line, row in enumerate(body, position + 2) if not "".join(row).strip())
    others = [*enumerate(above, 1), *((line, "") for line in empty)]
    filling = pl.DataFrame(others, tables.FILLING, orient="row")
    table = Table(source.name, "records", ",", [], titles, cells, (), position + 1, filling)
    save = partial(table_writer.to_workbook, content, title)
    return _record_file(source.name, lambda _: iter([lambda: table]), options, save)._replace(
        cut=None
    )


def _record_file(
    name: str,
    unread: Callable[[Callable[[Table], int]], Iterator[Callable[[], Table]]],
    options: RecordOptions,
    save: table_writer.Save,
) -> RecordFile:
    """`unread` cuts the table, and keeps together the last rows that it is told to."""
    # A file that has one vocabulary may be named after it.
    stem = Path(name).name.partition(".")[0]
    scheme = stem if stem in (options.source_scheme, options.target_scheme) else ""

    def rows_in(read: Callable[[], Table]) -> Rows:
        if not (found := table_reader.find_columns((table := read()).header, options, name)):
            raise InputError(name, f"the columns must be: {headers.expected('records')}")
        return Rows(table, found, options, scheme)

    def pieces() -> Iterator[_Piece]:
        """Neighbouring rows with one id stay together."""
        cut = unread(lambda table: rows_in(lambda: table).last_run())
        return (partial(rows_in, read) for read in cut)

    def origins(workers: Workers) -> set[Origin]:
        return set(map(Origin, chain.from_iterable(workers.map(_origins, pieces(), None))))

    def readers(cutting: Cutting, origins: Callable[[], set[Origin]]) -> Iterator[Reader]:
        each = _united(pieces, cutting.workers) if cutting.whole else zip(pieces(), repeat(None))
        return (partial(_batch, piece, scattered, save, origins) for piece, scattered in each)

    def batches(whole: bool) -> Iterator[Batch]:
        return (read() for read in readers(Cutting(whole), cache(partial(origins, Workers()))))

    def cut(cutting: Cutting) -> Iterator[Reader]:
        return readers(cutting, partial(set, origins(cutting.workers) if cutting.undo else ()))

    return RecordFile(name, "table", TABLE_SUFFIXES, batches, cut=cut)


class _Scattered(NamedTuple):
    """The `records` of a piece that others have too, and all their `subjects`, both by `id`."""

    records: pl.DataFrame
    subjects: pl.DataFrame


def _batch(
    piece: _Piece,
    scattered: _Scattered | None,
    save: table_writer.Save,
    origins: Callable[[], set[Origin]],
) -> Batch:
    rows = piece()
    subjects, repeated = rows.subjects, None
    if scattered:
        records = rows.records.select("id").with_row_index("record")
        here = records.join(scattered.records, "id")
        own = subjects.join(here, "record", "anti", maintain_order="left")
        gathered = scattered.subjects.join(here, "id", maintain_order="left")
        subjects = pl.concat([own, gathered.select(SUBJECTS.names())])
        repeated = records["record"].is_in(here.filter("is_repeated")["record"].implode())
    write = partial(table_writer.write, rows, save, origins)
    return Batch(rows.records, subjects, rows.held, rows.notices(), write, repeated)


def _origins(_: None, piece: _Piece) -> list[int]:
    return piece().subjects.filter(side=TARGET)["origin"].unique().to_list()


def _united(
    pieces: Callable[[], Iterator[_Piece]], workers: Workers
) -> Iterator[tuple[_Piece, _Scattered | None]]:
    """Each piece, with what the others have of its records.

    Only the subjects of scattered records are held in memory.
    """
    remaining = pieces()
    if len(first := list(islice(remaining, 2))) < 2:
        yield from zip(first, repeat(None))
        return
    log.info("Looking for records that have several rows")
    hashes = _repeated(workers.map(_hashes, chain(first, remaining), None))
    first.clear()
    if hashes.is_empty():
        yield from zip(pieces(), repeat(None))
        return
    found = list(workers.map(_scattered, pieces(), hashes))
    subjects = pl.concat(one.subjects for one in found)
    starts = pl.concat(one.records.with_columns(start=n) for n, one in enumerate(found))
    starts = starts.group_by("id").agg(pl.min("start"))
    for number, (piece, own) in enumerate(zip(pieces(), found, strict=False)):
        records = own.records.join(starts, "id").select("id", is_repeated=pl.col("start") < number)
        yield (
            piece,
            _Scattered(records, subjects.join(records, "id", "semi", maintain_order="left")),
        )


def _hashes(_: None, piece: _Piece) -> NDArray[np.uint64]:
    return np.sort(piece().records["id"].hash().to_numpy())


def _scattered(hashes: pl.Series, piece: _Piece) -> _Scattered:
    rows = piece()
    records = rows.records.select("id").with_row_index("record")
    records = records.filter(pl.col("id").hash().is_in(hashes.implode()))
    subjects = rows.subjects.join(records, "record", maintain_order="left")
    return _Scattered(_copied(records.drop("record")), _copied(subjects.drop("record")))


def _repeated(pieces: Iterator[NDArray[np.uint64]]) -> pl.Series:
    """The hashes of the ids that several pieces have. They are sorted out on disk, in buckets."""
    with ExitStack() as stack:
        buckets = [stack.enter_context(TemporaryFile()) for _ in range(2**_BUCKET_BITS)]
        for hashes in pieces:
            bounds = np.searchsorted(hashes >> (64 - _BUCKET_BITS), np.arange(1, len(buckets)))
            for bucket, part in zip(buckets, np.split(hashes, bounds), strict=True):
                bucket.write(part.tobytes())
        found = []
        for bucket in buckets:
            bucket.seek(0)
            hashes = np.sort(np.frombuffer(bucket.read(), np.uint64))
            found.append(hashes[1:][hashes[1:] == hashes[:-1]])
    return pl.Series(np.concatenate(found)).unique()


def _copied(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(compacted(column) for column in table if column.dtype == pl.String)
