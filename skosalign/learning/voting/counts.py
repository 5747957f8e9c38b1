"""Counts each single source concept, and each pair seen together, against the targets.

The source concepts are cut into ranges. The records that have a concept of one range are a
*shard*, which is all that it takes to count those concepts and the pairs that begin with them.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import isqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from skosalign.core.arrays import (
    Flags,
    Floats,
    Ints,
    Matrix,
    Weights,
    among,
    distinct,
    empty,
    incidence,
    spans,
)
from skosalign.core.memory import give_back
from skosalign.core.progress import with_progress
from skosalign.io.workplace import Kept, Shelf
from skosalign.learning.voting.hints import MAX_SUPPORT, Compounds
from skosalign.records.indexing import Indexing, Matrices

#: Records with more source concepts than this count for single concepts only, as the number of
#: pairs grows with the square of the length, while each of them says less.
MAX_PAIRED = 50
MIN_SHARE = 0.03
#: A target seen just once with a left side makes a rule only if the left side is this rare.
MAX_SUPPORT_FOR_ONE_HIT = 9
#: A pair needs the focus of one record with six concepts. Longer records bring most of the
#: pairs, and those that nothing else bears out change next to no result.
MIN_PAIR_FOCUS = 0.16
#: From so many records on, a pair needs two of them; from four times as many, three; and so on.
#: Rarer pairs would fill the memory, and then lose to other rules anyway.
MANY_RECORDS = 2_000_000
#: A shard has at most about so many concepts and pairs in records. Fewer records make fewer
#: shards, but not under the second number, unless those would be tiny.
SHARD, _FEW_SHARDS, _TINY_SHARD = 1_500_000, 8, 30_000


class CooccurrenceCounts(NamedTuple):
    """Sums over the records that match each left side, and over those that also have a target.

    The first five columns have a row for each left side, whose `key` is `first * concepts +
    second`, and the others `width` rows for each. A record's *focus* is one over its number of
    source concepts: one with a single concept shows what that means better than one with ten.
    """

    key: Ints
    support: Ints
    focus: Floats
    breadth: Floats  # the number of targets
    width: Ints
    target: Ints
    hits: Ints
    focused_hits: Floats
    spelled: Flags  # by the labels of the left side

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = list(zip(*parts, strict=True))
        whole = []
        while columns:
            whole.append(np.concatenate(columns.pop(0)))
            give_back()
        return cls._make(whole)

    @property
    def left(self) -> Ints:
        """The left side of each target."""
        return np.repeat(np.arange(len(self.key), dtype=np.int32), self.width)

    def only(self, kept: Flags) -> "CooccurrenceCounts":
        """With only these targets."""
        width = np.bincount(self.left[kept], minlength=len(self.key)).astype(np.int32)
        return CooccurrenceCounts._make([*self[:4], width, *(column[kept] for column in self[5:])])


class Wanted(NamedTuple):
    """Pairs that are `spelled` out are counted even if they are rare, and so are the `links`,
    which are `concept * targets + target`. The `unpaired` concepts are in no pair."""

    spelled: Compounds
    links: Ints
    unpaired: Flags


class Shards:
    """`uses` says how many records have each concept of either side."""

    def __init__(self, indexing: Indexing) -> None:
        self._indexing, self._ranges = indexing, _ranges(indexing)
        self._parts: list[list[Kept[Matrices]]] = []
        self.uses = [np.zeros(len(concepts), np.int64) for concepts in indexing.concepts]
        dealt = indexing.each_part(_dealt, (indexing.workplace.shelf, self._ranges))
        for shards, uses in with_progress(dealt, len(indexing.parts)):
            self._parts.append(shards)
            for total, (concepts, often) in zip(self.uses, uses, strict=True):
                total[concepts] += often

    def count(self, wanted: Wanted) -> tuple[CooccurrenceCounts, CooccurrenceCounts]:
        """The single concepts and the pairs.

        They have the targets that make a rule, or would with any one record left out. Single
        concepts also have those that any rule may need to know of.
        """
        shards = zip(self._ranges, zip(*self._parts, strict=True), strict=True)
        shared = wanted, least_pair_support(self._indexing.records)
        counted = with_progress(
            self._indexing.workplace.map(_count, shards, shared), len(self._ranges)
        )
        sides = [list(side) for side in zip(*counted, strict=True)]
        singles, pairs = (CooccurrenceCounts.joined(_emptying(side)) for side in sides)
        return singles, pairs


def least_pair_support(records: int) -> int:
    return 1 + isqrt(records // MANY_RECORDS)


def is_counted(hits: Ints, support: Ints) -> Flags:
    """Whether so many hits make a rule."""
    repeated = (hits > 1) | ((hits == 1) & (support <= MAX_SUPPORT_FOR_ONE_HIT))
    return np.asarray(repeated & (hits >= MIN_SHARE * support))


def focus_of(source: Matrix) -> Floats:
    """That of each record. It is rounded, so that its sums do not depend on their order."""
    return np.asarray(np.round(2**24 / np.diff(source.indptr)) / 2**24)


def pairs_in(source: Matrix, low: int, high: int) -> tuple[Ints, Ints]:
    """Each record with the key of each of its pairs whose first concept is in the range."""
    record, later = _later(source)
    first = np.flatnonzero((source.indices >= low) & (source.indices < high))
    second, owner = spans(first + 1, later[first])
    keys = source.indices[first].astype(np.int64) * source.shape[1]
    return record[first][owner], keys[owner] + source.indices[second]


def _later(source: Matrix) -> tuple[Ints, Ints]:
    """For each annotation its record, and the number of those after it that it is paired with."""
    lengths = np.diff(source.indptr)
    record = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    later = source.indptr[1:][record] - np.arange(1, source.nnz + 1, dtype=source.indptr.dtype)
    return record, np.asarray(later * (lengths <= MAX_PAIRED)[record])


def _emptying(parts: list[CooccurrenceCounts]) -> Iterator[CooccurrenceCounts]:
    """Each part, which the list then no longer keeps in memory."""
    while parts:
        yield parts.pop(0)


def _ranges(indexing: Indexing) -> list[tuple[int, int]]:
    """Ranges of source concepts with about as much work each, to judge by the sample."""
    source = indexing.sample.source
    work = np.bincount(source.indices, _later(source)[1] + 1, source.shape[1]).cumsum()
    total = int(work[-1]) * indexing.records // source.shape[0]
    count = max(total // SHARD, min(total // _TINY_SHARD, _FEW_SHARDS), 1)
    cuts = np.searchsorted(work, np.linspace(0, work[-1], count + 1)[1:-1])
    return list(pairwise(np.unique([0, *cuts, source.shape[1]]).tolist()))


def _dealt(
    shared: tuple[Shelf, list[tuple[int, int]]], part: Matrices
) -> tuple[list[Kept[Matrices]], list[Ints]]:
    """The part's share of each shard, and for each side its concepts and their uses."""
    (shelf, ranges), source = shared, part.source
    shard = np.searchsorted([high for _, high in ranges], source.indices, "right")
    members = incidence(shard, _later(source)[0], (len(ranges), source.shape[0]))
    each = (members.indices[start:stop] for start, stop in pairwise(members.indptr))
    uses: list[Ints] = [np.array(np.unique_counts(side.indices), np.int32) for side in part]
    return shelf.put(Matrices._make(side[records] for side in part) for records in each), uses


def _count(
    shared: tuple[Wanted, int], shard: tuple[tuple[int, int], Iterable[Kept[Matrices]]]
) -> tuple[CooccurrenceCounts, CooccurrenceCounts]:
    (wanted, least_support), ((low, high), parts) = shared, shard
    records = Matrices._make(map(vstack, zip(*(part() for part in parts), strict=True)))
    return _singles(records, low, high, wanted), _pairs(records, low, high, wanted, least_support)


def _singles(records: Matrices, low: int, high: int, wanted: Wanted) -> CooccurrenceCounts:
    """A common concept that was seen with a target only once is not linked to it."""
    (source, target), concepts = records, np.arange(low, high)
    matched, none = csr_array(source[:, low:high].T), empty((high - low, target.shape[1]))
    counts = _counts(concepts * (source.shape[1] + 1), matched, records, none)
    left = counts.left
    is_wanted = among(concepts[left] * target.shape[1] + counts.target, wanted.links)
    return counts.only((counts.hits > 1) | (counts.support <= MAX_SUPPORT)[left] | is_wanted)


def _pairs(
    records: Matrices, low: int, high: int, wanted: Wanted, least_support: int
) -> CooccurrenceCounts:
    (source, target), unpaired = records, wanted.unpaired
    own = slice(*np.searchsorted(wanted.spelled.first, [low, high]))
    spelled = Compounds._make(column[own] for column in wanted.spelled)
    record, key = pairs_in(source, low, high)
    if unpaired.any():
        kept = ~(unpaired[key // source.shape[1]] | unpaired[key % source.shape[1]])
        record, key = record[kept], key[kept]
    order = np.argsort(key)
    record, key = record[order], key[order]
    starts = np.flatnonzero(np.diff(key, prepend=-1))
    focus = np.add.reduceat(focus_of(source)[record], starts)
    frequent = np.diff(starts, append=len(key)) >= least_support
    named = spelled.first * source.shape[1] + spelled.second
    keys = distinct(key[starts][(focus >= MIN_PAIR_FOCUS) & frequent], named)

    starts, stops = (np.searchsorted(key, keys, side) for side in ("left", "right"))
    place, left = spans(starts, stops - starts)
    matched = incidence(left, record[place], (len(keys), source.shape[0]))
    marks = incidence(np.searchsorted(keys, named), spelled.target, (len(keys), target.shape[1]))
    counts = _counts(keys, matched, records, marks)
    return counts.only(is_counted(counts.hits, counts.support[counts.left] - 1) | counts.spelled)


def _counts(key: Ints, matched: Matrix, records: Matrices, spelled: Matrix) -> CooccurrenceCounts:
    focus, target = focus_of(records.source), records.target
    # One matrix does for three. Its real part counts records, with a half for what is spelled
    # out, and its imaginary part adds up their focus.
    data = 1 + 1j * focus[matched.indices]
    sums: Weights = csr_array((data, matched.indices, matched.indptr), shape=matched.shape) @ target
    sums.sort_indices()
    sums = csr_array(sums + spelled / 2) if spelled.nnz else sums
    hits = sums.data.real.astype(np.int32)
    return CooccurrenceCounts(
        key,
        np.diff(matched.indptr).astype(np.int32),
        np.asarray(matched @ focus, np.float32),
        np.asarray(matched @ np.diff(target.indptr), np.float32),
        np.diff(sums.indptr).astype(np.int32),
        sums.indices.astype(np.int32),
        hits,
        sums.data.imag.astype(np.float32),
        sums.data.real > hits,
    )
