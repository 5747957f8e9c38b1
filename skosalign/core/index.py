"""Finds the branches that a record contains, in time that does not grow with the rules."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from skosalign.core.arrays import Ints, among, spans
from skosalign.core.expression import coded

#: About so many pairs of concepts are looked up at a time.
BATCH = 100_000


class BranchIndex:
    """Each branch is filed under a *key*: its anchor, and the next concept that it needs.

    A branch that needs one concept has that twice. `terms` are those of a `Program`.
    """

    def __init__(self, terms: pl.DataFrame) -> None:
        self._concepts = terms.select("code", "concept").unique("code").sort("code")["concept"]
        self._size = size = np.int64(len(self._concepts))
        concept = terms["code"].to_numpy()
        branch, negated, anchor = (terms[c].to_numpy() for c in ("branch", "negated", "anchor"))
        branches = int(branch.max(initial=0)) + 1 if len(branch) else 0

        first = np.zeros(branches, np.int64)
        first[branch[anchor]] = concept[anchor]
        second, others = first.copy(), ~anchor & ~negated
        second[branch[others]] = concept[others]
        keys = first * size + second
        self._branch = np.argsort(keys, kind="stable")
        self._key = keys[self._branch]
        self._copies = np.searchsorted(self._key, self._key, "right") - np.arange(branches)
        self._anchored = np.searchsorted(self._key, np.arange(size + 1) * size)
        self._left = np.zeros(branches, np.uint32)
        self._left[branch] = terms["left"].to_numpy()

        rest = negated | (others & (concept != second[branch]))
        self._rest, self._negated = concept[rest], negated[rest]
        self._rest_starts = np.searchsorted(branch[rest], np.arange(branches + 1))

    def contained(self, annotations: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Each `record` with each `branch` that holds for it and its `left`, in whole records."""
        if not (len(held := self._held(annotations))):
            return
        record, concept = np.divmod(held, self._size)
        lengths = np.bincount(record)[record]
        work = np.minimum(lengths, np.diff(self._anchored)[concept]).cumsum()
        cuts = np.searchsorted(work, np.arange(BATCH, work[-1], BATCH))
        for part in np.split(held, np.unique(np.searchsorted(record, record[cuts]))):
            if len(part):
                yield self._contained(part)

    def _held(self, annotations: pl.DataFrame) -> Ints:
        """The known concepts of each record, as `record * concepts + concept`, sorted."""
        if not self._size:
            return np.zeros(0, np.int64)
        distinct, codes = coded(annotations["concept"])
        place = self._concepts.search_sorted(distinct).clip(upper_bound=len(self._concepts) - 1)
        known = (self._concepts.gather(place) == distinct).gather(codes).to_numpy()
        held = annotations["record"].to_numpy() * self._size + place.gather(codes).to_numpy()
        return np.sort(held[known])

    def _contained(self, held: Ints) -> pl.DataFrame:
        record, concept = np.divmod(held, self._size)
        begins, ends = (np.searchsorted(record, record, side) for side in ("left", "right"))
        starts, stops = self._anchored[concept], self._anchored[concept + 1]

        # From each concept, go by the record's concepts or by the anchor's keys: the fewer.
        by_record = ends - begins <= stops - starts
        partner, own = spans(begins, (ends - begins) * by_record)
        key = concept[own] * self._size + concept[partner]
        order = np.argsort(key)  # which makes the search several times quicker
        key, own = key[order], own[order]
        low = np.searchsorted(self._key, key)
        filed = self._key.take(low, mode="clip") == key
        found, pair = spans(low, filed * self._copies.take(low, mode="clip"))
        tried, other = spans(starts, (stops - starts) * ~by_record)
        has = among(record[other] * self._size + self._key[tried] % self._size, held)
        branch = self._branch[np.append(found, tried[has])]
        record = record[np.append(own[pair], other[has])]

        starts = self._rest_starts[branch]
        term, owner = spans(starts, self._rest_starts[branch + 1] - starts)
        failed = among(record[owner] * self._size + self._rest[term], held) == self._negated[term]
        holds = np.bincount(owner[failed], minlength=len(branch)) == 0
        columns = {"record": record, "branch": branch, "left": self._left[branch]}
        return pl.DataFrame(columns).cast(pl.UInt32).filter(holds)
