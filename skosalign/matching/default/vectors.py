"""TF-IDF vectors in one space for both vocabularies."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from skosalign.core.arrays import Weights

#: Imagined rows, so that a word is not called common for being in three rows out of ten.
_SMOOTHING = 100


def tfidf(left: pl.Series, right: pl.Series) -> tuple[Weights, Weights, pl.Series]:
    """A row of length 1 for each list of features, and the feature of each column.

    A feature weighs by its rarity in the vocabulary where it is commoner, so that one side's
    stock phrases count for little even if the other never uses them.
    """
    features = pl.concat([left, right]).explode().drop_nulls().unique().sort()
    matrices = [_counts(side, features) for side in (left, right)]
    shares = (
        np.bincount(rows.indices, minlength=rows.shape[1]) / (rows.shape[0] + _SMOOTHING)
        for rows in matrices
    )
    rarity = -np.log(np.max([*shares], axis=0).clip(1e-9))
    for rows in matrices:
        rows.data = (1 + np.log(rows.data)) * rarity[rows.indices]
        rows.data /= np.repeat(np.sqrt((rows * rows).sum(axis=1)), np.diff(rows.indptr))
    return matrices[0], matrices[1], features


def _counts(lists: pl.Series, features: pl.Series) -> Weights:
    column = lists.explode().drop_nulls().cast(pl.Enum(features)).to_physical().to_numpy()
    row = np.repeat(np.arange(len(lists)), lists.list.len().to_numpy())
    return csr_array((np.ones(len(row)), (row, column)), shape=(len(lists), max(len(features), 1)))
