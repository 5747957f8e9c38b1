"""Says why two concepts matched."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from skosalign.matching.default.evidence import Evidence
from skosalign.matching.default.names import VARIANT

_SHARED_WORDS = 5
_WORTH_SAYING = 0.4


def reasons(evidence: Evidence, pairs: pl.DataFrame) -> pl.Series:
    """One line for each row of `Evidence.pairs`."""
    x, y = (
        _described(names).gather(pairs[end])
        for names, end in zip(evidence.names, "xy", strict=True)
    )
    name, meaning = pl.col("name"), pl.max_horizontal("meaning", "gist")
    whole = [
        (names["trust"] > VARIANT).gather(pairs[end])
        for names, end in zip(evidence.names, "xy", strict=True)
    ]
    alike = (
        pl.when(pl.col("likeness") == 1, pl.lit(whole[0] & whole[1]))
        .then(pl.lit("="))
        .otherwise(pl.lit("resembles"))
    )
    labels = pl.format("{} {} {}", pl.lit(x), alike, pl.lit(y))
    shared = pl.Series(_shared_words(evidence, pairs), dtype=pl.String)
    clauses = (
        pl.when(name >= _WORTH_SAYING).then(labels),
        pl.when(pl.col("languages") > 1).then(
            pl.format("labels agree in {} languages", "languages")
        ),
        pl.when(pl.col("defined") | (name < _WORTH_SAYING)).then(
            "descriptions share " + pl.lit(shared).replace("", None)
        ),
        pl.when(pl.col("structure") > 0).then(pl.lit("their neighbours in the hierarchy match")),
        pl.when(meaning >= _WORTH_SAYING).then(
            pl.format("close in meaning ({})", meaning.round(2))
        ),
    )
    reason = pl.concat_str(clauses, separator="; ", ignore_nulls=True).replace("", "faintly alike")
    return pairs.select(reason.alias("reason")).to_series()


def _described(names: pl.DataFrame) -> pl.Series:
    kind = pl.when("preferred").then(pl.lit("preferred")).otherwise(pl.lit("synonym"))
    language = (", " + pl.col("language")).replace(", ", "")
    return names.select(pl.format("“{}” ({}{})", "text", kind, language)).to_series()


def _shared_words(evidence: Evidence, pairs: pl.DataFrame) -> Iterator[str]:
    """The words that weigh most in each pair's `text`."""
    left, right = evidence.descriptions.vectors
    for part in pairs.iter_slices(100_000):
        shared = left[part["a"].to_numpy()].multiply(right[part["b"].to_numpy()]).tocoo()
        order = np.lexsort((shared.col, -shared.data.round(9), shared.row))
        words = evidence.descriptions.words.gather(shared.col[order]).to_list()
        starts = np.searchsorted(shared.row[order], np.arange(len(part) + 1)).tolist()
        for start, end in pairwise(starts):
            yield ", ".join(words[start : min(end, start + _SHARED_WORDS)])
