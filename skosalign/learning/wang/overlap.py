"""Overlapping groups, by a non-negative factorisation of the similarities.

It fits S ≈ θθᵀ under the Kullback-Leibler divergence, by expectation-maximisation. θ[i, z] is the
part that concept i takes in group z, so two concepts are similar as far as they share groups.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array

from skosalign.core.arrays import Ints, Matrix, Weights, incidence
from skosalign.learning.wang.similarity import Neighbours

ITERATIONS = 30
#: A concept can join so many groups, those nearest to it at the start. That keeps θ sparse.
MAX_GROUPS = 4
#: It is a member of each group that explains this share of its similarities.
MIN_SHARE = 0.2


def overlapping(similarity: Weights, cluster: Ints) -> Matrix:
    """Which group (row) has which concept (column), starting from a partition."""
    size = len(cluster)
    pull = (
        (similarity + eye_array(size)) @ incidence(np.arange(size), cluster, (size, size))
    ).tocoo()
    # Group numbers are shifted, so that none is taken for the concept itself.
    concept, group, start = Neighbours.of(pull.row, pull.col + size, pull.data).top(MAX_GROUPS)
    theta = factorise(similarity, csr_array((start, (concept, group - size)), shape=(size, size)))
    parts = (theta * theta.sum(axis=0)).tocoo()
    member = (parts.data > 0) & (parts.data >= MIN_SHARE * parts.sum(axis=1)[parts.row])
    return incidence(parts.col[member], parts.row[member], (size, size))


def factorise(similarity: Weights, theta: Weights) -> Weights:
    """Improves θ. What is 0 in it stays 0."""
    pairs = similarity.tocoo()
    for _ in range(ITERATIONS):
        fitted = theta[pairs.row].multiply(theta[pairs.col]).sum(axis=1)
        ratio = np.divide(pairs.data, fitted, out=np.zeros(len(fitted)), where=fitted > 1e-100)
        explained = theta.multiply(
            csr_array((ratio, (pairs.row, pairs.col)), shape=pairs.shape) @ theta
        )
        totals = np.sqrt(np.maximum(explained.sum(axis=0), 1e-200))
        theta = csr_array(explained.multiply(1 / totals))
    return theta
