"""Dually indexed records, as cases for and against a rule."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from skosalign.core.arrays import Flags, Ints, among, as_matrix, spans
from skosalign.core.expression import Branch, Expression
from skosalign.core.records import Records

_NONE = np.zeros(0, np.int32)


class Cases:
    """Answers with the sorted positions of records."""

    def __init__(self, records: Records) -> None:
        self.count = len(records)
        self._sources, self._source = as_matrix(records.source, self.count)
        self._having: list[dict[str, Ints]] = [
            dict(zip(concepts, np.split(by_concept.indices, by_concept.indptr[1:-1]), strict=True))
            for concepts, matrix in (
                (self._sources, self._source),
                as_matrix(records.target, self.count),
            )
            for by_concept in [matrix.T.tocsr()]
        ]

    def matching(self, left: Expression) -> Ints:
        """The records for whose source concepts the expression holds."""
        return self._holding(left.branches, self._having[0])

    def carrying(self, right: Expression) -> Ints:
        """The same for the target concepts."""
        return self._holding(right.branches, self._having[1])

    def companions(self, records: Ints, right: Flags) -> Iterable[tuple[str, int, int]]:
        """Each source concept that several of the records have: how many, and how many `right`."""
        starts = self._source.indptr[records]
        places, owner = spans(starts, self._source.indptr[records + 1] - starts)
        concepts, which = np.unique(self._source.indices[places], return_inverse=True)
        uses, hits = np.bincount(which), np.bincount(which, right[owner]).astype(int)
        several = uses > 1
        names = self._sources.gather(concepts[several])
        return zip(names, uses[several].tolist(), hits[several].tolist(), strict=True)

    def _holding(self, branches: Iterable[Branch], having: dict[str, Ints]) -> Ints:
        found = []
        for needs, excludes in branches:
            records, *others = sorted((having.get(concept, _NONE) for concept in needs), key=len)
            for other in others:
                records = records[among(records, other)]
            for concept in excludes:
                records = records[~among(records, having.get(concept, _NONE))]
            found.append(records)
        return reduce(np.union1d, found)
