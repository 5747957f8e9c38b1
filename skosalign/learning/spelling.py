"""How much the labels on the two sides of a rule have in common."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from skosalign.core.arrays import Floats, Matrix, as_matrix
from skosalign.learning.counts import Counts

_BATCH = 100_000


def overlaps(counts: Counts, source: Sequence[str], target: Sequence[str]) -> Floats:
    """Three shares of letter trigrams for each candidate rule.

    They are the share of the target's that the left side has, and the lower and the higher share
    of a left concept's that the target has. A concept with an empty label shares nothing.
    """
    trigrams = _trigrams([*source, *target])
    sizes = np.maximum(np.diff(trigrams.indptr), 1)
    result = np.zeros((len(counts.left), 3), np.float32)
    for start in range(0, len(result), _BATCH):
        part = slice(start, start + _BATCH)
        a, b = counts.first[counts.left[part]], counts.second[counts.left[part]]
        goal = counts.target[part] + len(source)
        wanted = trigrams[goal]
        in_a, in_b = trigrams[a].multiply(wanted), trigrams[b].multiply(wanted)
        of_a, of_b = in_a.sum(axis=1) / sizes[a], in_b.sum(axis=1) / sizes[b]
        covered = np.diff((in_a + in_b).indptr) / sizes[goal]
        result[part] = np.column_stack([covered, np.minimum(of_a, of_b), np.maximum(of_a, of_b)])
    return result


def _trigrams(labels: Sequence[str]) -> Matrix:
    words = pl.col("word").str.to_lowercase().str.extract_all(r"\w+")
    table = (
        pl.DataFrame({"word": labels}, schema={"word": pl.String})
        .with_row_index("record")
        .with_columns(words)
        .explode("word")
        .drop_nulls()
        .with_columns(start=pl.int_ranges(pl.col("word").str.len_chars()))
        .explode("start")
        .select("record", concept=(" " + pl.col("word") + " ").str.slice("start", 3))
        .unique()
    )
    return as_matrix(table, len(labels))[1]
