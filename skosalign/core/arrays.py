"""Array types, and annotations as sparse matrices."""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool]
Matrix: TypeAlias = "csr_array[np.int32, tuple[int, int]]"
Weights: TypeAlias = "csr_array[Any, tuple[int, int]]"


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """A matrix with a 1 at each of the given places."""
    from scipy.sparse import csr_array  # slow to import, and translating needs none

    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def as_matrix(
    annotations: pl.DataFrame, height: int, others: Sequence[str] = ()
) -> tuple[pl.Series, Matrix]:
    """The concepts with the `others`, sorted, and which record (row) has which (column)."""
    used = annotations["concept"].unique()
    concepts = (
        used.append(pl.Series(others, dtype=used.dtype)).unique().sort() if others else used.sort()
    )
    columns = annotations["concept"].cast(pl.Enum(concepts)).to_physical().to_numpy()
    return concepts, incidence(annotations["record"].to_numpy(), columns, (height, len(concepts)))


def having(rows: pl.DataFrame, records: int) -> pl.Series:
    """Marks those of so many records that occur in the column `record` of the table."""
    marks = np.zeros(records, bool)
    marks[rows["record"].to_numpy()] = True
    return pl.Series(marks)


def checksums(texts: pl.Series) -> Ints:
    """The CRC-32 of each text. Unlike the hashes of polars, it is the same in every release."""
    return np.fromiter(map(zlib.crc32, texts.cast(pl.Binary).to_list()), np.uint32, len(texts))


def spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every position in the given ranges, and the number of the range that it is in."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner], owner


def lookup(matrix: Weights, rows: Ints, columns: Ints) -> NDArray[Any]:
    """The values at the given places."""
    return np.asarray(matrix[rows, columns] if len(rows) else [], matrix.dtype)


def look_up_rows(matrix: Weights, rows: Ints, asked: Weights) -> NDArray[Any]:
    """Like `lookup`, for each stored place of `asked`, whose row `n` asks for row `rows[n]`.

    The `rows` must rise. Each is spread out in full, where finding a value takes no search.
    """
    found, spread = np.empty(asked.nnz, matrix.dtype), np.zeros(matrix.shape[1], matrix.dtype)
    firsts = np.flatnonzero(np.diff(rows, prepend=-1))
    ends = asked.indptr[np.append(firsts, len(rows))].tolist()
    lows, highs = (matrix.indptr[rows[firsts] + step].tolist() for step in (0, 1))
    columns, values, wanted = matrix.indices, matrix.data, asked.indices
    for low, high, start, end in zip(lows, highs, ends, ends[1:], strict=False):
        spread.put(own := columns[low:high], values[low:high])
        spread.take(wanted[start:end], out=found[start:end], mode="clip")
        spread.put(own, 0)
    return found


def among(values: NDArray[Any], others: Ints) -> Flags:
    """Marks the values that are among the sorted others."""
    if not len(others):
        return np.zeros(len(values), bool)
    return np.asarray(others.take(others.searchsorted(values), mode="clip") == values)


def distinct(*arrays: Ints) -> Ints:
    """All their values, none negative, sorted and each once. Quick if each array is sorted."""
    values = np.sort(np.concatenate(arrays), kind="stable")
    return np.asarray(values[np.diff(values, prepend=-1) > 0])


def unit_weights(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Weights:
    """Like `incidence`, in 32-bit floats."""
    matrix: Weights = incidence(rows, columns, shape)
    matrix.data = matrix.data.astype(np.float32)
    return matrix


def empty(shape: tuple[int, int]) -> Weights:
    """A matrix with nothing in it."""
    return unit_weights(np.zeros(0, np.int32), np.zeros(0, np.int32), shape)


def expit(odds: ArrayLike) -> Floats:
    """The chances for the log-odds. Scipy has it too, but is slow to import."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(np.negative(odds))))


def logit(chances: ArrayLike) -> Floats:
    """The inverse of `expit`."""
    return np.asarray(np.log(np.divide(chances, np.subtract(1, chances))))
