"""The in-process engine."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.core.arrays import Ints, spans
from skosalign.core.expression import coded
from skosalign.core.program import Program
from skosalign.core.vote import DOUBT, confidence_of
from skosalign.translation.matching import matches

SCORES = pl.Schema({"record": pl.UInt32(), "concept": pl.String(), "confidence": pl.Float64()})


class Firings(NamedTuple):
    """Each rule on each record that it matches: its `row` in `Program.assigning`, the `weight`
    of its left side, and the `total` weight on the record."""

    record: Ints
    row: Ints
    weight: Ints
    total: Ints


class Engine:
    """Gives the `SCORES` of the concepts that reach the confidence `least`."""

    def __init__(self, program: Program, least: float) -> None:
        self._program, self._least = program, least
        rules = program.assigning
        self._concepts, codes = coded(rules["concept"])
        self._concept = codes.to_numpy()
        self._confidence, self._strength, self._vote = (
            rules[column].to_numpy() for column in ("confidence", "strength", "vote")
        )

    def __call__(self, annotations: pl.DataFrame) -> pl.DataFrame:
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            parts = pool.map(self._scores, matches(self._program, annotations))
            return pl.concat([SCORES.to_frame(), *parts])

    def _scores(self, matched: pl.DataFrame) -> pl.DataFrame:
        fired = fire(self._program, matched)
        key = fired.record * np.int64(len(self._concepts)) + self._concept[fired.row]
        order = np.argsort(key)
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        row, first = fired.row[order], order[starts]
        if self._program.firing == "vote":
            best = np.maximum.reduceat(self._strength[row], starts)
            votes = np.add.reduceat(fired.weight[order] * self._vote[row], starts)
            confidence = confidence_of(np.asarray(best + votes // fired.total[first]))
        else:
            confidence = np.maximum.reduceat(self._confidence[row], starts)
        kept = confidence >= self._least
        concept = self._concepts.gather(self._concept[fired.row[first[kept]]])
        columns = fired.record[first[kept]], concept, confidence[kept]
        return pl.DataFrame(dict(zip(SCORES, columns, strict=True))).cast(SCORES)


def fire(program: Program, matched: pl.DataFrame) -> Firings:
    """The assigning rules of the matched left sides."""
    record, left = matched["record"].to_numpy(), matched["left"].to_numpy()
    starts, weights = program.by_left
    row, ballot = spans(starts[left], starts[left + 1] - starts[left])
    total = np.bincount(record, weights[left]).astype(np.int64) + DOUBT
    return Firings(record[ballot], row, weights[left][ballot], total[record][ballot])
