"""Which of the dually indexed records has which concepts, as matrices that may lie on disk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from skosalign.core.arrays import Ints, Matrix, as_matrix, incidence
from skosalign.core.records import Records
from skosalign.io.workers import Result, Shared
from skosalign.io.workplace import Kept, Shelf, Workplace


class Matrices(NamedTuple):
    """A row for each record, and a column for each concept of that side."""

    source: Matrix
    target: Matrix

    @classmethod
    def of(cls, records: Records, widths: Sequence[int]) -> Self:
        """For records whose concepts are numbers."""
        return cls._make(
            incidence(side["record"].to_numpy(), side["concept"].to_numpy(), (len(records), width))
            for side, width in zip((records.source, records.target), widths, strict=True)
        )

    def times(self, others: "Matrices") -> "Matrices":
        """With the columns that the others give for each of these columns."""
        found = [csr_array(one @ other) for one, other in zip(self, others, strict=True)]
        for matrix in found:
            matrix.data[:] = 1
            matrix.sort_indices()
        return Matrices._make(found)


@dataclass(frozen=True, eq=False)
class Indexing:
    """All of so many `records` in `parts`, and a `sample` of them, which is at hand.

    `concepts` names the columns of each side, and is sorted. The parts keep the columns that they
    were made with, and `columns` turns those into the present ones.
    """

    concepts: tuple[pl.Series, pl.Series]
    records: int
    parts: list[Kept[Matrices]]
    columns: Matrices
    sample: Matrices
    workplace: Workplace

    @classmethod
    def of(cls, records: Records) -> Self:
        """Records that are all at hand."""
        (sources, source), (targets, target) = (
            as_matrix(side, len(records)) for side in (records.source, records.target)
        )
        whole = Matrices(source, target)
        same = Matrices._make(selection(np.arange(m.shape[1]), m.shape[1]) for m in whole)
        return cls((sources, targets), len(records), Shelf().put([whole]), same, whole, Workplace())

    def with_concepts(
        self, more: tuple[Sequence[str], Sequence[str]], brought: Iterable[tuple[str, str]] = ()
    ) -> Self:
        """With `more` concepts on each side, and with the source concepts that others bring."""
        links = pl.DataFrame(list(brought), dict.fromkeys(("old", "new"), pl.String), orient="row")
        concepts, steps = [], []
        for old, others, pairs in zip(self.concepts, more, (links, links.clear()), strict=True):
            added = pl.Series(others, dtype=pl.String).append(pairs["new"])
            new = pl.concat([old, added]).unique().sort() if len(added) else old
            rows = np.arange(len(old))
            places = new.search_sorted(old).to_numpy() if len(new) > len(old) else rows
            rows = np.append(rows, old.search_sorted(pairs["old"]))
            places = np.append(places, new.search_sorted(pairs["new"]))
            concepts.append(new)
            steps.append(incidence(rows, places, (len(old), len(new))))
        step = Matrices._make(steps)
        return replace(
            self,
            concepts=(concepts[0], concepts[1]),
            columns=self.columns.times(step),
            sample=self.sample.times(step),
        )

    def each_part(
        self, function: Callable[[Shared, Matrices], Result], shared: Shared
    ) -> Iterator[Result]:
        """`function(shared, part)` for each part, wherever the work is done."""
        return self.workplace.map(partial(_applied, function, self.columns), self.parts, shared)


def selection(kept: Ints, width: int) -> Matrix:
    """The matrix that picks these of so many columns."""
    return incidence(kept, np.arange(len(kept)), (width, len(kept)))


def _applied(
    function: Callable[[Shared, Matrices], Result],
    columns: Matrices,
    shared: Shared,
    part: Kept[Matrices],
) -> Result:
    return function(shared, part().times(columns))
