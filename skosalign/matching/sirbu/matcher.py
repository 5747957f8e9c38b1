"""A trained classifier, as plain numbers."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from skosalign.core.arrays import Floats, Ints
from skosalign.matching.sirbu.pairs import Pairs
from skosalign.matching.sirbu.treatment import Treatment

_BATCH = 5_000


@dataclass(frozen=True, eq=False)
class Matcher:
    """A decision is the sum of the intercept and three terms, of which some are empty.

    They are the RBF kernel (`vectors`, `duals`), the string kernel, whose support vectors add up
    to one weight for each of the `grams`, and the `weights` of logistic regression.
    """

    treatment: Treatment
    kernel: str
    classifier: str
    gamma: float
    c: float
    mean: Floats
    scale: Floats
    vectors: Floats
    duals: Floats
    grams: Mapping[str, float]
    weights: Floats
    intercept: float
    #: The decision from which a pair is accepted, and how far decisions usually lie apart.
    cutoff: float = 0.0
    spread: float = 1.0

    def decisions(self, pairs: Pairs, chosen: Ints) -> Floats:
        grams = np.array([self.grams.get(gram, 0) for gram in pairs.grams] if self.grams else [])
        result = np.full(len(chosen), self.intercept, np.float64)
        for start in range(0, len(chosen), _BATCH):
            part = slice(start, start + _BATCH)
            rows = (pairs.features(chosen[part]) - self.mean) / self.scale
            result[part] += rows @ self.weights + rbf(rows, self.vectors, self.gamma) @ self.duals
            if self.grams:
                result[part] += pairs.spectrum(chosen[part]) @ grams
        return result

    def confidences(self, pairs: Pairs, chosen: Ints) -> Floats:
        """One half at the cut-off. They rank the pairs, and are not probabilities."""
        return np.asarray(expit((self.decisions(pairs, chosen) - self.cutoff) / self.spread))


def rbf(rows: Floats, others: Floats, gamma: float) -> Floats:
    return np.exp(-gamma * cdist(rows, others, "sqeuclidean"))
