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
    tables = [
        pl.DataFrame({"feature": side})
        .with_row_index("row")
        .explode("feature")
        .drop_nulls()
        .group_by("row", "feature")
        .len()
        for side in (left, right)
    ]
    features = pl.Enum(pl.concat(table["feature"] for table in tables).unique().sort())
    width = max(len(features.categories), 1)
    columns = [table["feature"].cast(features).to_physical().to_numpy() for table in tables]
    shares = [
        np.bincount(column, minlength=width) / (len(side) + _SMOOTHING)
        for column, side in zip(columns, (left, right), strict=True)
    ]
    rarity = -np.log(np.maximum(np.maximum(*shares), 1e-9))

    def matrix(table: pl.DataFrame, column: np.typing.NDArray[np.uint32], height: int) -> Weights:
        weights = (1 + np.log(table["len"].to_numpy())) * rarity[column]
        rows = csr_array((weights, (table["row"].to_numpy(), column)), shape=(height, width))
        rows.sort_indices()
        lengths = np.sqrt((rows * rows).sum(axis=1))
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
        return rows

    return (
        matrix(tables[0], columns[0], len(left)),
        matrix(tables[1], columns[1], len(right)),
        features.categories,
    )
