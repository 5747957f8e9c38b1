"""One row of the paper's Table 1."""

from fractions import Fraction

import numpy as np

from skosalign.core.arrays import Ints
from skosalign.core.problems import SkosalignError
from skosalign.matching.sirbu.pairs import Pairs
from skosalign.matching.sirbu.training import FOLDS, train

#: Whether stop words are kept, and whether words are stemmed.
PREPROCESSINGS = {
    "all words": (True, False),
    "all words, stemmed": (True, True),
    "no stop words": (False, False),
    "no stop words, stemmed": (False, True),
}
CONDITIONS = {"mono": "definition", "multi": "parent"}
MIN_LINKS = FOLDS * 3 // 2


def trial(pairs: Pairs, links: Ints, kernel: str, classifier: str) -> dict[str, str | int | float]:
    """Train on two thirds of all pairs, and test on the rest.

    A pair that is no candidate counts as rejected, as it would be in a match.
    """
    if len(links) < MIN_LINKS:
        problem = f"Table 1 needs {MIN_LINKS} links, to train on two thirds, and has {len(links)}"
        raise SkosalignError(f"{problem}; give more reference links by --reference")
    test_links, train_links = _thirds(links)
    test_others, train_others = _thirds(np.setdiff1d(pairs.candidates, links))
    matcher = train(pairs, train_links, train_others, kernel, classifier)
    right, wrong = (
        int((matcher.decisions(pairs, tested) >= matcher.cutoff).sum())
        for tested in (np.intersect1d(test_links, pairs.candidates), test_others)
    )
    expected = len(test_links)
    tested = expected + (pairs.total - len(links)) // 3
    return {
        "links": len(links),
        "gamma": str(Fraction(matcher.gamma).limit_denominator(1_000)) if matcher.gamma else "",
        "c": f"{matcher.c:g}",
        "accuracy": 1 - (wrong + expected - right) / tested,
        "rejecting_all": 1 - expected / tested,
        "precision": right / max(right + wrong, 1),
        "recall": right / expected,
        "f1": 2 * right / (right + wrong + expected),
    }


def _thirds(pairs: Ints) -> tuple[Ints, Ints]:
    shuffled = np.random.default_rng(1).permutation(pairs)
    return np.sort(shuffled[: len(pairs) // 3]), np.sort(shuffled[len(pairs) // 3 :])
