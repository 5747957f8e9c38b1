"""The nearest neighbours of each concept, by the records that it shares with others.

Both measures take a concept-by-record matrix. Neither holds a concept-by-concept matrix whole.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skosalign.core.arrays import Floats, Ints, Matrix
from skosalign.core.errors import SkosalignError

LSA_SHARE = 0.8
#: LSA needs all singular values, which takes the cube of this in time and its square in memory.
LSA_MAX_SIDE = 8_000
LSA_MAX_CELLS = 250_000_000
#: So many similarities are computed at a time.
_BLOCK = 4_000_000


class Neighbours(NamedTuple):
    """`other[i]` is near `concept[i]`. Sorted by concept, then nearest first, then by number."""

    concept: Ints
    other: Ints
    similarity: NDArray[np.float64]

    @classmethod
    def of(cls, concept: Ints, other: Ints, similarity: NDArray[np.float64]) -> Self:
        """The pairs of two different concepts that are similar at all."""
        kept = np.flatnonzero((concept != other) & (similarity > 0))
        order = kept[np.lexsort((other[kept], -similarity[kept], concept[kept]))]
        return cls(
            concept[order].astype(np.int64), other[order].astype(np.int64), similarity[order]
        )

    def top(self, count: int) -> Self:
        """Only the nearest `count` of each concept."""
        rank = np.arange(len(self.concept)) - np.searchsorted(self.concept, self.concept)
        kept = rank < count
        return type(self)(self.concept[kept], self.other[kept], self.similarity[kept])


def jaccard(occurs: Matrix, count: int) -> Neighbours:
    """The records that have both concepts, over those that have either."""
    frequency, by_record = np.diff(occurs.indptr), occurs.T.tocsr()
    work = np.cumsum(occurs @ np.diff(by_record.indptr))

    def blocks() -> Iterator[Neighbours]:
        for block in np.unique(work // _BLOCK):
            rows = np.flatnonzero(work // _BLOCK == block)
            both = (occurs[rows] @ by_record).tocoo()
            concept = rows[both.row]
            either = frequency[concept] + frequency[both.col] - both.data
            yield Neighbours.of(concept, both.col, both.data / either).top(count)

    return _joined(blocks())


def lsa(occurs: Matrix, count: int) -> Neighbours:
    """D = (CS)(CS)ᵀ, where CSBᵀ is the singular value decomposition, cut to its main part."""
    vectors = lsa_vectors(occurs)
    step = max(_BLOCK // len(vectors), 1)

    def blocks() -> Iterator[Neighbours]:
        for start in range(0, len(vectors), step):
            # Rounding makes ties of what differs only by the order of floating-point sums.
            block = (vectors[start : start + step] @ vectors.T).round(7)
            enough = min(count + 1, len(vectors))  # one more, as a concept is near itself
            least = np.partition(block, -enough, axis=1)[:, -enough]
            row, other = np.nonzero((block >= least[:, None]) & (block > 0))
            yield Neighbours.of(row + start, other, block[row, other]).top(count)

    return _joined(blocks())


def lsa_vectors(occurs: Matrix) -> Floats:
    """CS, with the largest singular values that make up `LSA_SHARE` of the sum of all."""
    check_lsa(occurs)
    concepts, records = occurs.shape
    short = (occurs if concepts <= records else occurs.T.tocsr()).astype(np.float64)
    gram = (short @ short.T).toarray(order="F")
    from scipy.linalg import eigh  # slow to import

    squares, bases = eigh(gram, overwrite_a=True, check_finite=False, driver="evd")
    values = np.sqrt(np.where(squares > 1e-9 * squares[-1], squares, 0))
    falling = values[::-1]
    last = falling[np.searchsorted(np.cumsum(falling), LSA_SHARE * values.sum() * (1 - 1e-12))]
    # Among equal singular values none is the larger, so a tie at the cut is kept whole.
    kept = values >= last * (1 - 1e-7)
    if concepts <= records:
        return np.asarray(bases[:, kept] * values[kept])
    return np.asarray(occurs @ np.ascontiguousarray(bases[:, kept]))


def check_lsa(occurs: Matrix) -> None:
    """Refuse what would take hours, or all memory."""
    concepts, records = occurs.shape
    side = min(concepts, records)
    if side > LSA_MAX_SIDE or side * concepts > LSA_MAX_CELLS:
        fitting = min(LSA_MAX_SIDE, LSA_MAX_CELLS // concepts, 5_300)
        raise SkosalignError(
            f"LSA cannot decompose {records:,} records by {concepts:,} concepts. "
            f"Train on fewer, as with --sample {fitting}"
        )


def _joined(blocks: Iterable[Neighbours]) -> Neighbours:
    return Neighbours._make(map(np.concatenate, zip(*blocks, strict=True)))


SIMILARITIES: dict[str, Callable[[Matrix, int], Neighbours]] = {"jaccard": jaccard, "lsa": lsa}
