"""Counts each single source concept, and each pair seen together, against the targets."""

import numpy as np
from scipy.sparse import csr_array

from skosalign.core.arrays import Flags, Floats, Ints, Matrix, incidence

#: Records with more source concepts than this count for single concepts only, as the number of
#: pairs grows with the square of the length, while each of them says less.
MAX_PAIRED = 50
MIN_SHARE = 0.03
#: A target seen just once with a left side makes a rule only if the left side is this rare.
MAX_SUPPORT_FOR_ONE_HIT = 9
#: A pair needs the focus of one record with six concepts. Longer records bring most of the
#: pairs, and those that nothing else bears out change next to no result.
MIN_PAIR_FOCUS = 0.16


class Counts:
    """What the training records say of every left side, and of every candidate rule.

    Left side `i` is the concepts `first[i]` and `second[i]`, which are equal for a single one.
    Candidate `j` is `left[j]` → `target[j]`; those of one left side are adjacent. The candidates
    include all that would be rules with any one record left out.

    The "focused" counts weigh each record by its `focus`, one over its number of source concepts:
    a record with one concept shows what that concept means better than a record with ten.
    """

    def __init__(self, source: Matrix, target: Matrix) -> None:
        concepts = source.shape[1]
        self.records = source.shape[0]
        self.carried = target
        self.focus = 1 / np.diff(source.indptr)
        self.breadth = np.diff(target.indptr)
        self.frequency: Ints = target.sum(axis=0)

        record, key = _left_sides(source)
        keys, left = np.unique(key, return_inverse=True)
        self.first, self.second = np.divmod(keys, concepts)
        self.single = np.flatnonzero(self.first == self.second)
        self.matched = incidence(record, left, (self.records, len(keys)))

        by_left = self.matched.T.tocsr()
        self.support: Ints = by_left.sum(axis=1)
        self.focused_support = np.asarray(by_left @ self.focus)
        self.total_breadth = by_left @ self.breadth

        hits = by_left @ target
        focused = csr_array(by_left.multiply(self.focus) @ target)
        hits.sort_indices()
        focused.sort_indices()
        self.single_hits = hits[self.single]

        left = np.repeat(np.arange(len(keys)), np.diff(hits.indptr))
        kept = self.is_rule(left, hits.data, gone=1)
        self.left, self.target = left[kept], hits.indices[kept].astype(np.int64)
        self.hits, self.focused_hits = hits.data[kept].astype(np.int64), focused.data[kept]
        self.starts = np.searchsorted(self.left, np.arange(len(keys) + 1))

    def is_rule(self, left: Ints, hits: Ints, gone: int = 0, focus: Floats | int = 0) -> Flags:
        """Whether so many hits make a rule, once `gone` records of that `focus` are left out."""
        support = self.support[left] - gone
        repeated = (hits > 1) | ((hits == 1) & (support <= MAX_SUPPORT_FOR_ONE_HIT))
        single = self.first[left] == self.second[left]
        focused = single | (self.focused_support[left] - focus >= MIN_PAIR_FOCUS)
        return np.asarray(repeated & focused & (hits >= MIN_SHARE * support))


def _left_sides(source: Matrix) -> tuple[Ints, Ints]:
    """Each record with each left side that it matches, as `first * concepts + second`."""
    lengths = np.diff(source.indptr)
    records, keys = [], []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        held = source.indices[source.indptr[rows, None] + np.arange(length)].astype(np.int64)
        first, second = np.triu_indices(length) if length <= MAX_PAIRED else np.diag_indices(length)
        keys.append((held[:, first] * source.shape[1] + held[:, second]).ravel())
        records.append(np.repeat(rows, len(first)))
    return np.concatenate(records), np.concatenate(keys)
