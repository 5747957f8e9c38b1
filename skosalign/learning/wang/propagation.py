"""Affinity propagation (Frey and Dueck, 2007), with messages along the given pairs only."""

from typing import NamedTuple

import numpy as np

from skosalign.core.arrays import Ints, Weights

DAMPING = 0.9
MAX_ITERATIONS = 1_000
#: It has converged when the exemplars have stayed the same for so many iterations.
STABLE_ITERATIONS = 50
#: Relative noise on the similarities. Concepts that always occur together are exactly tied, and
#: without it they would take turns as the exemplar for ever.
_NOISE = 1e-3


class Clustering(NamedTuple):
    """The exemplar of each concept's cluster."""

    exemplar: Ints
    converged: bool


def propagate(similarity: Weights, preference: float) -> Clustering:
    """A pair that the sparse matrix lacks can never be a concept and its exemplar.

    `preference` is each concept's similarity to itself: the higher, the more clusters.
    """
    size = similarity.shape[0]
    everyone = np.arange(size)
    pairs = similarity.tocoo()
    row, column = (np.append(ends, everyone).astype(np.int64) for ends in pairs.coords)
    order = np.lexsort((column, row))
    row, column = row[order], column[order]
    exact = np.append(pairs.data, np.full(size, preference))[order]
    given = exact * (1 + _NOISE * np.random.default_rng(0).uniform(-1, 1, len(exact)))
    starts, own = np.searchsorted(row, everyone), np.flatnonzero(row == column)
    lengths = np.diff(starts, append=len(row))

    responsibility, availability = np.zeros(len(row)), np.zeros(len(row))
    chosen, stable = np.zeros(size, bool), 0
    for _ in range(MAX_ITERATIONS):
        # How much better a candidate suits the concept than its best other candidate does.
        appeal = availability + given
        rival = np.repeat(np.maximum.reduceat(appeal, starts), lengths)
        best = np.flatnonzero(appeal == rival)
        best = best[np.searchsorted(row[best], everyone)]
        appeal[best] = -1e30
        rival[best] = np.maximum.reduceat(appeal, starts)
        responsibility += (1 - DAMPING) * (given - rival - responsibility)

        # How much support a candidate has from the other concepts.
        support = np.maximum(responsibility, 0)
        support[own] = responsibility[own]
        offered = np.bincount(column, support)[column] - support
        to_itself = offered[own]
        np.minimum(offered, 0, out=offered)
        offered[own] = to_itself
        availability += (1 - DAMPING) * (offered - availability)

        previous, chosen = chosen, availability[own] + responsibility[own] > 0
        stable = stable + 1 if chosen.any() and np.array_equal(chosen, previous) else 0
        if stable >= STABLE_ITERATIONS:
            break

    def assign(exemplars: Ints) -> Ints:
        """Each concept goes to its most similar exemplar, or stays alone if none is near."""
        eligible = np.flatnonzero(np.isin(column, exemplars))
        eligible = eligible[np.lexsort((-given[eligible], row[eligible]))]
        concepts, first = np.unique(row[eligible], return_index=True)
        result = everyone.copy()
        result[concepts], result[exemplars] = column[eligible[first]], exemplars
        return result

    # As in the authors' own program, each cluster's most central member then becomes its exemplar.
    cluster = assign(np.flatnonzero(chosen))
    centrality = np.bincount(column, given * (cluster[row] == cluster[column]))
    central = np.lexsort((-centrality, cluster))
    exemplars = central[np.unique(cluster[central], return_index=True)[1]]
    return Clustering(assign(exemplars), stable >= STABLE_ITERATIONS)
