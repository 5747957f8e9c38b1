"""Finds similar rows of two sparse matrices, without scoring every pair."""

import os

import numpy as np
import polars as pl
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from skosalign.core.arrays import Floats, Ints, Weights

#: A feature that would bring up more pairs than this for each row is left out of the search,
#: though not of the score. So the work grows with the vocabularies, and not with their product.
MAX_PAIRS_PER_ROW = 10
_SMALL = 20_000
_BATCH = 200_000


def nearest(left: Weights, right: Weights, count: int) -> pl.DataFrame:
    """The row numbers `a` and `b`: each row's best `count` of the other side, by dot product."""
    pairs = (left > 0).sum(axis=0).astype(np.int64) * (right > 0).sum(axis=0)
    limit = MAX_PAIRS_PER_ROW * max(left.shape[0] + right.shape[0], _SMALL)
    useful = np.flatnonzero((pairs > 0) & (pairs <= limit))
    left, right = csr_array(left[:, useful]), csr_array(right[:, useful])
    a, b = _best(left, right, count)
    back_b, back_a = _best(right, left, count)
    columns = {"a": np.append(a, back_a), "b": np.append(b, back_b)}
    return pl.DataFrame(columns).cast(pl.UInt32).unique().sort("a", "b")


def _best(rows: Weights, others: Weights, count: int) -> tuple[Ints, Ints]:
    if not (rows.nnz and others.nnz):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    factors = csr_matrix(rows.astype(np.float32)), csr_matrix(others.T.astype(np.float32))
    found = sp_matmul_topn(*factors, count, n_threads=os.cpu_count()).tocoo()
    return found.row, found.col


def dots(left: Weights, right: Weights, a: Ints, b: Ints) -> Floats:
    """The dot product of each pair of rows."""
    parts = (slice(start, start + _BATCH) for start in range(0, len(a), _BATCH))
    return np.concatenate(
        [np.zeros(0), *(left[a[p]].multiply(right[b[p]]).sum(axis=1) for p in parts)]
    )
