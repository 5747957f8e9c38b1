"""From scored pairs to links: which are kept, in what relation, and why."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from skosalign.core.arrays import Flags, Floats, Ints
from skosalign.matching.links import LINKS, THRESHOLD
from skosalign.matching.sirbu.bags import Bag
from skosalign.matching.sirbu.measures import measures, opposites, reached
from skosalign.matching.sirbu.pairs import Pairs

RUNNERS_UP = 3
_WORDS_SHOWN = 5


def links(pairs: Pairs, confidences: Floats, scores: Floats | None = None) -> pl.DataFrame:
    """The accepted candidates and each source's runners-up. `scores` go into the reasons."""
    a, b = pairs.ends(pairs.candidates)
    accepted = confidences >= THRESHOLD
    rank = pl.col("confidence").rank("ordinal", descending=True).over("a", "accepted")
    table = pl.DataFrame({"a": a, "accepted": accepted, "confidence": confidences})
    kept = accepted | (table.select(rank).to_series().to_numpy() <= RUNNERS_UP)
    reasons = [_reason(pairs.treatment.parts, bags) for bags in pairs.bags(pairs.candidates[kept])]
    if scores is not None:
        shown = _floor(scores[kept], 3)
        reasons = [f"score {s:.3f}; {reason}" for s, reason in zip(shown, reasons, strict=True)]
    columns = {
        "left": [pairs.source.concepts[i].iri for i in a[kept]],
        "relation": relations(a[kept], b[kept], accepted[kept], pairs.alone),
        "right": [pairs.target.concepts[i].iri for i in b[kept]],
        "confidence": _floor(confidences[kept], 4),
        "reason": reasons,
    }
    return pl.DataFrame(columns, LINKS).sort(
        "left", "confidence", "right", descending=[False, True, False]
    )


def relations(a: Ints, b: Ints, accepted: Flags, alone: bool) -> list[str]:
    """The concept with more links is the broader: the others are each a sort of it.

    Two with equally many overlap, unless they have no other links or are duplicates within one
    vocabulary. A runner-up has the relation that it would get if it were accepted.
    """
    size = max(a.max(initial=0), b.max(initial=0)) + 1
    left, right = (np.bincount(end[accepted], minlength=size) for end in (a, b))
    if alone:
        left = right = left + right
    equivalent = alone | (left[a] == accepted)
    cases = [left[a] < right[b], left[a] > right[b], equivalent]
    return list(map(str, np.select(cases, ["<", ">", "="], "~")))


def _floor(values: Floats, digits: int) -> Floats:
    """Rounds down, so that nothing is lifted over a threshold."""
    return np.asarray(np.floor(values * 10.0**digits) / 10.0**digits)


def _reason(parts: tuple[str, ...], bags: Iterable[tuple[Bag, Bag]]) -> str:
    clauses = []
    for part, (a, b) in zip(parts, bags, strict=True):
        found = measures(a, b)
        if found.matching:
            shared = a.words.keys() & b.words.keys()
            words = [f"shares {_some(a, shared)}"] if shared else []
            if found.matching > len(shared):
                here, there = _some(a, reached(a, b) - shared), _some(b, reached(b, a) - shared)
                words.append(f"relates {here} to {there}")
            numbers = f"Dice {found.dice:.2f}, Overlap {found.overlap:.2f}"
            clauses.append(f"{part} {' and '.join(words)} ({numbers})")
        if found.antonyms:
            here, there = (
                _some(x, {word for entry in opposites(x, y) for word in x.entries[entry]})
                for x, y in ((a, b), (b, a))
            )
            clauses.append(f"{part} opposes {here} to {there}")
    return "; ".join(clauses) or "shares words between different parts"


def _some(bag: Bag, elements: set[str]) -> str:
    """The longest words, which tend to say most."""
    words = sorted({bag.words[e] for e in elements}, key=lambda word: (-len(word), word))
    return ", ".join(words[:_WORDS_SHOWN] + ["..."] * (len(words) > _WORDS_SHOWN))
