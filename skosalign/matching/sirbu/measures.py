"""The numbers that describe a pair of bags."""

from math import sqrt
from typing import NamedTuple

from skosalign.matching.sirbu.bags import Bag


class Measures(NamedTuple):
    """Jaccard and Cosine follow the usual formulas, and not the paper's wording."""

    matching: int
    dice: float
    jaccard: float
    overlap: float
    cosine: float
    left_length: int
    right_length: int
    antonyms: int


def measures(a: Bag, b: Bag) -> Measures:
    shared = a.words.keys() & b.words.keys()
    common, m, n = len(shared), len(a.words), len(b.words)
    antonyms = 0
    if a.entries and b.entries:
        # The smaller count, so that one word does not stand for several.
        common += min(len(reached(a, b) - shared), len(reached(b, a) - shared))
        antonyms = min(len(opposites(a, b)), len(opposites(b, a)))
    if not common:
        return Measures(0, 0, 0, 0, 0, m, n, antonyms)
    dice, jaccard = 2 * common / (m + n), common / (m + n - common)
    return Measures(common, dice, jaccard, common / min(m, n), common / sqrt(m * n), m, n, antonyms)


def reached(bag: Bag, other: Bag) -> set[str]:
    """The elements of the bag that the lexicon relates to something in the other."""
    return {
        word for entry in other.related.intersection(bag.entries) for word in bag.entries[entry]
    }


def opposites(bag: Bag, other: Bag) -> frozenset[str]:
    """The entries that only the bag has, and of which the other has an antonym."""
    return other.opposed.intersection(bag.entries).difference(other.entries)
