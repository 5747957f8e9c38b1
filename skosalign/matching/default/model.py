"""The model that turns evidence into probabilities: logistic regressions, as plain numbers.

`benchmarks/fit_matcher.py` fits them, and writes weights.json.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.core.arrays import Floats
from skosalign.matching.default import features
from skosalign.matching.default.doubts import HOMONYM, LOOK_ALIKE, doubted
from skosalign.matching.default.features import MEANING, OVERLAP, PAIR, RIVALS, Features

Weights = Mapping[str, float]
#: Verdicts change the weights once there are so many of each kind, and the rarer has this share.
#: A reviewer who marks only the mistakes would otherwise make every link look wrong.
_MIN_VERDICTS, _MIN_SHARE = 3, 0.1
#: How firmly the shipped weights hold against verdicts: one over the variance of each.
_FIRMNESS = 4.0
_STEPS = 50


class Model(NamedTuple):
    """The weights of the `features`, and how often each way to read a label proved right.

    `pair` scores a pair alone. `equivalence` adds how it compares with its rivals by that score.
    A model that uses embeddings also consults the one that goes `by_words` alone.
    """

    pair: Weights
    equivalence: Weights
    overlap: Weights
    readings: Mapping[str, float]
    by_words: "Model | None" = None


@cache
def shipped(embedded: bool) -> Model:
    stored = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    words = Model(**stored["words"], readings=stored["readings"])
    return words._replace(**stored["embeddings"], by_words=words) if embedded else words


def ranked(pairs: pl.DataFrame, sizes: tuple[int, int], weights: Weights) -> pl.DataFrame:
    """The pairs with each one's `score` by the weights, and all columns that features need."""
    pairs = features.with_closeness(features.bootstrapped(pairs, sizes), sizes)
    return features.with_rivals(pairs.with_columns(score=_score(PAIR | MEANING, weights)), sizes)


def rated(
    pairs: pl.DataFrame, sizes: tuple[int, int], model: Model, alone: bool = False
) -> pl.DataFrame:
    """Adds to the pairs the probabilities of being the `same`, and of being `linked` at all.

    Within a vocabulary `alone`, duplicates are no rivals. Where there are verdicts on the pairs,
    in the columns `is_same` and `is_linked`, they refine the weights.
    """
    pairs = ranked(pairs, sizes, model.pair)
    every, weights = (PAIR | MEANING | RIVALS), model.pair if alone else model.equivalence
    same = _chance(every, _refined(weights, every, pairs, "is_same"))
    if model.by_words is not None:
        # Verdicts on links that only embeddings find would teach it to link anything.
        unjudged = pairs.drop("is_same", "is_linked", strict=False)
        same = _joined(same, pl.lit(rated(unjudged, sizes, model.by_words, alone)["same"]))
    overlap = _refined(model.overlap, OVERLAP, pairs.filter("defined"), "is_linked")
    linked = _chance(OVERLAP, overlap) * pl.col("defined")
    return pairs.with_columns(
        same=doubted(same, LOOK_ALIKE | HOMONYM), linked=doubted(linked, HOMONYM)
    )


def _joined(by_meaning: pl.Expr, by_words: pl.Expr) -> pl.Expr:
    """Embeddings know little of rare terms, so words keep a say where the labels differ.

    Between two bare labels in one language, embeddings also mistake related terms for equal ones.
    But words can say nothing against synonyms such as "Cars" and "Automobiles".
    """
    return (
        pl.when("stems")
        .then(by_meaning)
        .when(pl.col("translated") | pl.col("defined") | features.SYNONYMS)
        .then(pl.max_horizontal(by_meaning, by_words))
        .otherwise(((by_meaning + by_words) / 2).round(3))
    )


def _score(known: Features, weights: Weights) -> pl.Expr:
    return pl.sum_horizontal(known[name] * weight for name, weight in weights.items()).round(6)


def _chance(known: Features, weights: Weights) -> pl.Expr:
    return (1 / (1 + (-_score(known, weights)).exp())).clip(0, 0.999).round(3)


def matrix(pairs: pl.DataFrame, chosen: Features) -> Floats:
    """A row for each pair, and a column for each feature."""
    return pairs.with_columns(**chosen).select(list(chosen)).cast(pl.Float64).to_numpy()


def _refined(weights: Weights, known: Features, pairs: pl.DataFrame, verdict: str) -> Weights:
    """The most probable weights, given the verdicts and that they lie near the shipped ones."""
    if verdict not in pairs:
        return weights
    judged = pairs[verdict].is_not_null().to_numpy()
    right = pairs[verdict].drop_nulls().to_numpy()
    if min(right.sum(), (~right).sum()) < max(_MIN_VERDICTS, _MIN_SHARE * len(right)):
        return weights
    rows = matrix(pairs, {name: known[name] for name in weights})[judged]
    prior = current = np.array(list(weights.values()))
    # No probability curves more than 1/2 does, so steps that assume it can never overshoot.
    step = np.linalg.inv(rows.T @ rows / 4 + _FIRMNESS * np.eye(len(prior)))
    for _ in range(_STEPS):
        errors = right - 1 / (1 + np.exp(-rows @ current))
        current = current + step @ (rows.T @ errors - _FIRMNESS * (current - prior))
    return dict(zip(weights, current.tolist(), strict=True))
