"""Array types, and annotations as sparse matrices."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool]
Matrix: TypeAlias = "csr_array[np.int32, tuple[int, int]]"
Weights: TypeAlias = "csr_array[np.float64, tuple[int, int]]"


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    """A matrix with a 1 at each of the given places."""
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)


def as_matrix(annotations: pl.DataFrame, height: int) -> tuple[pl.Series, Matrix]:
    """The sorted concepts, and which record (row) has which of them (column)."""
    concepts = annotations["concept"].unique().sort()
    columns = annotations["concept"].cast(pl.Enum(concepts)).to_physical().to_numpy()
    return concepts, incidence(annotations["record"].to_numpy(), columns, (height, len(concepts)))


def spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every position in the given ranges, and the number of the range that it is in."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner], owner


def lookup(matrix: Matrix, rows: Ints, columns: Ints) -> Ints:
    """The values at the given places."""
    return np.asarray(matrix[rows, columns], np.int64) if len(rows) else np.zeros(0, np.int64)
