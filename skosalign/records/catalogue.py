"""Reads the records to learn from, of any number. Workers do it if there are many.

First each bundle of parts is read, and its records are dealt into lots by their ids. So all that
is said of one id comes together, wherever it stands. Then the records of each few lots are put
together. Only the distinct subjects, some totals and a sample come back from the workers.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from math import ceil
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from skosalign.core.arrays import Ints
from skosalign.core.errors import Notice, NoticeCounter
from skosalign.core.messages import counted
from skosalign.core.progress import heartbeat, with_progress
from skosalign.core.records import Records, chances, share_sampled
from skosalign.io.workplace import Kept, Shelf, Workplace
from skosalign.records.batch import RecordFile
from skosalign.records.indexing import Indexing, Matrices, selection
from skosalign.records.parts import Part, parts_of
from skosalign.records.resolving.gather import Key, assembled
from skosalign.records.resolving.resolver import Resolver
from skosalign.records.resolving.stated import Stated, Tally, name_of

#: From so many parts on, workers are worth starting. A part has 8 to 16 MB.
MANY_PARTS = 12
#: So many parts make a bundle, and about so many records are put together at a time.
BUNDLE, AT_A_TIME = 4, 400_000
LOTS = 128
MACHINE_MADE = "Records whose target concepts another program or skosalign assigned, not used"


class Totals(NamedTuple):
    """Numbers of records."""

    records: int
    with_source: int
    with_target: int
    machine_made: int
    dually_indexed: int
    waiting: int

    @classmethod
    def of(cls, records: Records) -> Self:
        having = map(records.having, (records.source, records.target))
        marks = *having, records.machine_made, records.is_dually_indexed, records.is_waiting
        return cls(len(records), *(int(marked.sum()) for marked in marks))


class Catalogue(NamedTuple):
    """Samples of the `dually_indexed` and the `waiting` records, sorted by id.

    Unless there are very many, the samples are all of them. `indexing` has all of the first kind.
    `used` has the sorted concepts of each side that any record has.
    """

    dually_indexed: Records
    waiting: Records
    indexing: Indexing
    totals: Totals
    used: tuple[pl.Series, pl.Series]


class _Bundle(NamedTuple):
    lots: list[Kept[Stated]]
    records: int
    subjects: pl.DataFrame
    notices: tuple[Notice, ...]


class _Assembled(NamedTuple):
    records: Kept[Records]
    matrices: Kept[Matrices]
    used: list[Ints]
    totals: Totals
    notices: tuple[Notice, ...]


class Reading:
    """Reads the files at once. `meanings` is then what the resolver makes of their subjects.

    Without a `workplace`, all records are held in memory.
    """

    def __init__(
        self,
        files: Iterable[RecordFile],
        resolver: Resolver,
        machine_made: bool,
        workplace: Workplace | None,
    ) -> None:
        self._is_whole, place = workplace is None, workplace or Workplace()
        self._place, self._names, self._count = place, list[str](), 0
        self._bundles: list[list[Kept[Stated]]] = []
        parts, tally = parts_of(self._noting(files)), Tally()
        with heartbeat(lambda: f"{counted(self._count, 'record')} read"):
            first = list(islice(parts, MANY_PARTS))
            if is_large := bool(workplace and (place.cluster or len(first) == MANY_PARTS)):
                place.widen()
            parts, first = chain(iter(first), parts), []
            bundles = iter(lambda: list(islice(parts, BUNDLE if is_large else 1)), [])
            for bundle in place.workers.map(_read, bundles, (place.shelf, machine_made)):
                self._bundles.append(bundle.lots)
                self._count += bundle.records
                tally.add(bundle.subjects)
                resolver.notices.add(bundle.notices)
        with heartbeat(lambda: "still looking up their subjects"):
            self.meanings = tally.resolved(resolver, self._names)

    def _noting(self, files: Iterable[RecordFile]) -> Iterator[RecordFile]:
        for file in files:
            self._names.append(file.name)
            yield file

    def catalogue(self, meanings: pl.DataFrame) -> Catalogue:
        """The records, given the `meanings` of their subjects.

        The notices of the dually indexed records are about all records.
        """
        key, place, notices = Key.of(meanings), self._place, NoticeCounter()
        widths = list(map(len, key.concepts))
        shares = ceil(max(self._count, 1) / AT_A_TIME) if place.shelf.folder else 1
        done = place.map(_assemble, self._shares(shares), (place.shelf, key.table, widths))
        parts, used = [], [np.zeros(width, bool) for width in widths]
        for part in with_progress(done, shares):
            for marks, numbers in zip(used, part.used, strict=True):
                marks[numbers] = True
            parts.append(part._replace(used=[]))
            notices.add(part.notices)
        self._bundles.clear()
        totals = Totals._make(map(sum, zip(*(part.totals for part in parts), strict=True)))
        kept = [
            1 if self._is_whole else share_sampled(n)
            for n in (totals.dually_indexed, totals.waiting)
        ]
        samples = place.map(_samples, (part.records for part in parts), kept)
        both, waiting = (Records.joined(some).by_id() for some in zip(*samples, strict=True))
        both = replace(both, name=name_of(self._names), notices=notices.notices())
        columns = Matrices._make(selection(np.flatnonzero(marks), len(marks)) for marks in used)
        sources, targets = map(pl.Series.filter, key.concepts, used)
        indexing = Indexing(
            (sources, targets),
            totals.dually_indexed,
            [part.matrices for part in parts],
            columns,
            Matrices.of(both, widths).times(columns),
            place,
        )
        return Catalogue(key.named(both), key.named(waiting), indexing, totals, key.concepts)

    def _shares(self, count: int) -> Iterator[tuple[list[Kept[Stated]], float, float]]:
        """So many ranges of `chances`, each with the lots that have its records."""
        lots = len(self._bundles[0])
        if count <= lots:
            for low, high in pairwise(np.linspace(0, lots, count + 1).astype(int)):
                yield [lot for bundle in self._bundles for lot in bundle[low:high]], 0, 1
            return
        for lot in range(lots):
            for low, high in pairwise(np.linspace(lot, lot + 1, ceil(count / lots) + 1) / lots):
                yield [bundle[lot] for bundle in self._bundles], low, high


def _read(shared: tuple[Shelf, bool], parts: Sequence[Part]) -> _Bundle:
    shelf, machine_made = shared
    read, tally, notices = [], Tally(), NoticeCounter()
    for part in parts:
        batch = part.read()
        stated, distinct = Stated.of(batch, part.number, part.rows_join, machine_made)
        read.append(stated)
        tally.add(distinct)
        notices.add(batch.notices)
    whole = Stated.joined(read)
    lots = [whole]
    if shelf.folder:
        lots = whole.parted((chances(whole.records["id"]) * LOTS).astype(int), LOTS)
    return _Bundle(shelf.put(lots), len(whole.records), tally.total(), notices.notices())


def _assemble(
    shared: tuple[Shelf, pl.DataFrame, list[int]], share: tuple[list[Kept[Stated]], float, float]
) -> _Assembled:
    (shelf, key, widths), (lots, low, high) = shared, share

    def within(stated: Stated) -> Stated:
        if high - low == 1:
            return stated
        drawn = chances(stated.records["id"])
        return stated.parted((drawn < low) | (drawn >= high), 1)[0]

    records = assembled(Stated.joined(within(lot()) for lot in lots), key)
    matrices = Matrices.of(records, widths)
    is_kept = records.is_dually_indexed.to_numpy()
    matrices = Matrices._make(side[is_kept] for side in matrices)
    return _Assembled(
        shelf.put([records])[0],
        shelf.put([matrices])[0],
        [np.flatnonzero(np.bincount(side.indices)).astype(np.int32) for side in matrices],
        Totals.of(records),
        records.notices + Notice.of(MACHINE_MADE, records.ids.filter(records.machine_made)),
    )


def _samples(shares: list[float], part: Kept[Records]) -> list[Records]:
    records = part()
    return list(map(records.drawn, (records.is_dually_indexed, records.is_waiting), shares))
