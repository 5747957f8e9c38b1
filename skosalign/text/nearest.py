"""Finds similar rows of two sparse matrices, without scoring every pair."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy.sparse import csr_array, csr_matrix, vstack

from skosalign.core.arrays import Floats, Ints, Weights, empty

#: A feature that would bring up more pairs than this for each row is not used to find pairs.
#: It still counts in their scores. So the work grows with the number of rows, not of pairs.
MAX_PAIRS_PER_ROW = 10
_MAX_PAIRS_FOR_CLOSEST = 3
_SMALL = 20_000
#: With fewer entries, starting and stopping threads takes longer than they save.
_WORTH_THREADS = 50_000
_BATCH = 20_000
_PRODUCTS_AT_ONCE = 4_000_000


def nearest(
    left: Weights, right: Weights, count: int, pairs_per_row: int = MAX_PAIRS_PER_ROW
) -> pl.DataFrame:
    """The row numbers `a` and `b`: each row's best `count` of the other side, by dot product."""
    left, right = _searchable(left, right, pairs_per_row)
    a, b = top_products(left, right, count).tocoo().coords
    back_b, back_a = top_products(right, left, count).tocoo().coords
    columns = {"a": np.append(a, back_a), "b": np.append(b, back_b)}
    return pl.DataFrame(columns).cast(pl.UInt32).unique().sort("a", "b")


def closest(left: Weights, right: Weights, count: int, least: float) -> Weights:
    """Each left row's best `count` products over `least`. Very common features add nothing."""
    found = top_products(*_searchable(left, right, _MAX_PAIRS_FOR_CLOSEST), count, least)
    found.sort_indices()
    return found


def _searchable(left: Weights, right: Weights, pairs_per_row: int) -> tuple[Weights, Weights]:
    left_uses, right_uses = (
        np.bincount(rows.indices[rows.data > 0], minlength=rows.shape[1]) for rows in (left, right)
    )
    pairs = left_uses * right_uses
    limit = pairs_per_row * max(left.shape[0] + right.shape[0], _SMALL)
    useful = np.flatnonzero((pairs > 0) & (pairs <= limit))
    return csr_array(left[:, useful]), csr_array(right[:, useful])


def top_products(left: Weights, right: Weights, count: int, least: float = 0.0) -> Weights:
    """For each left row, its `count` highest dot products with right rows, if over `least`.

    The result has a row for each left row and a column for each right row. Where several products
    tie for the last place, which of them is kept may differ between kinds of processor.
    """
    if not (left.nnz and right.nnz):
        return empty((left.shape[0], right.shape[0]))
    rows, columns = csr_array(left.astype(np.float32)), csr_array(right.T.astype(np.float32))
    try:
        from sparse_dot_topn import sp_matmul_topn
    except ImportError:  # it has no wheel for Linux or Windows on ARM, so it is not installed there
        return _top_products_by_scipy(rows, columns, count, least)
    factors = csr_matrix(rows), csr_matrix(columns)
    is_large = rows.nnz + columns.nnz > _WORTH_THREADS
    threads = pl.thread_pool_size() if is_large else 1  # That size is 1 in a worker.
    return csr_array(sp_matmul_topn(*factors, count, threshold=least, n_threads=threads))


def _top_products_by_scipy(rows: Weights, columns: Weights, count: int, least: float) -> Weights:
    """Multiplies a few rows at a time, so that the whole product is never in memory."""
    work = np.append(0, np.cumsum(np.diff(columns.indptr)[rows.indices]))[rows.indptr[:-1]]
    starts = np.flatnonzero(np.diff(work // _PRODUCTS_AT_ONCE, prepend=-1))
    parts = []
    for start, end in pairwise([*starts, rows.shape[0]]):
        products = csr_array(rows[start:end] @ columns)
        products.data[products.data <= np.float32(least)] = 0
        products.eliminate_zeros()
        for row in np.flatnonzero(np.diff(products.indptr) > count):
            values = products.data[products.indptr[row] : products.indptr[row + 1]]
            values[np.argpartition(values, -count)[:-count]] = 0
        products.eliminate_zeros()
        parts.append(products.copy())  # a copy frees the room of what was dropped
    return csr_array(vstack(parts))


def dots(left: Weights, right: Weights, a: Ints, b: Ints) -> Floats:
    """The dot product of each pair of rows."""
    parts = (slice(start, start + _BATCH) for start in range(0, len(a), _BATCH))
    return np.concatenate(
        [np.zeros(0), *(left[a[p]].multiply(right[b[p]]).sum(axis=1) for p in parts)]
    )
