"""Brings together the subjects of records whose rows are far apart in a long table."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from tempfile import TemporaryFile

import numpy as np
import polars as pl

from skosalign.formats.catalogues.batch import SUBJECTS, compacted
from skosalign.formats.catalogues.rows import Rows

log = logging.getLogger(__name__)

_BUCKET_BITS = 6


def united(
    pieces: Callable[[], Iterator[Rows]],
) -> Iterator[tuple[Rows, pl.DataFrame, pl.Series | None]]:
    """Each piece, all subjects of its records, and which of those an earlier piece had.

    Only the subjects of scattered records are held in memory.
    """
    remaining = pieces()
    if len(first := list(islice(remaining, 2))) < 2:
        yield from ((rows, rows.subjects, None) for rows in first)
        return
    log.info("Looking for records that have several rows")
    hashes = _repeated(chain(first, remaining))
    first.clear()
    if hashes.is_empty():
        yield from ((rows, rows.subjects, None) for rows in pieces())
        return
    is_scattered = pl.col("id").hash().is_in(hashes.implode())
    held, starts = [], []
    for number, rows in enumerate(pieces()):
        records = rows.records.select("id").with_row_index("record").filter(is_scattered)
        starts.append(_copied(records.select("id", start=number)))
        held.append(_copied(rows.subjects.join(records, "record", maintain_order="left")))
    subjects = pl.concat(held).drop("record")
    start = pl.concat(starts).group_by("id").agg(pl.min("start"))
    for number, rows in enumerate(pieces()):
        records = rows.records.select("id").with_row_index("record")
        here = records.join(start, "id")
        own = rows.subjects.join(here, "record", "anti", maintain_order="left")
        gathered = subjects.join(here, "id", maintain_order="left").select(SUBJECTS.names())
        earlier = here.filter(pl.col("start") < number)["record"]
        yield rows, pl.concat([own, gathered]), records["record"].is_in(earlier.implode())


def _repeated(pieces: Iterator[Rows]) -> pl.Series:
    """The hashes of the ids that several pieces have. They are sorted out on disk, in buckets."""
    with ExitStack() as stack:
        buckets = [stack.enter_context(TemporaryFile()) for _ in range(2**_BUCKET_BITS)]
        for rows in pieces:
            hashes = np.sort(rows.records["id"].hash().to_numpy())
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
