"""Turns the evidence for candidates into points, and says which clue gave how many.

Each measure gives points by its own `Line`, and they are added up. The sum is then corrected for
the record's other candidates, as most records need only one of several likely concepts.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skosalign.core.arrays import Floats, Ints, expit, spans
from skosalign.core.clues import Kind, Line, Scale
from skosalign.engine.clues.evidence import NO_VOTE, ClueIndex, Evidence, best_of, share_of
from skosalign.engine.reasons import RIVALS, RULES, START
from skosalign.engine.vote import UNIT

#: The name of the line that keeps the sum, beside those for the rivals.
OWN = "own"
#: Only so likely candidates are compared by their labels.
_LIKELY = 0.03
_IN_TITLE = "its label is in the title, wholly or in part"
_IN_SUBJECTS = "its label is in the subjects, wholly or in part"


def total(lines: Mapping[str, Line], measures: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(line.at(measures[name]) for name, line in lines.items()))


def among_rivals(own: Floats, record: Ints, signature: NDArray[np.uint64]) -> dict[str, Floats]:
    """How each candidate stands among those of its record, given its `own` points.

    The `signature` of its label tells "Water" from "Water--Pollution", which contains it.
    """
    chance = expit(own / UNIT)
    order = np.lexsort((-own, record))
    first = np.searchsorted(record[order], record)
    leader, second = order[first], order[np.minimum(first + 1, len(own) - 1)]
    runner_up = chance[second] * (record[second] == record) * (second != leader)

    likely = order[chance[order] >= _LIKELY]
    low, high = (np.searchsorted(record[likely], record[likely], s) for s in ("left", "right"))
    other, one = (likely[places] for places in spans(low, high - low))
    mine, theirs = signature[one], signature[other]
    within = (mine & theirs == mine) & (mine != theirs) & (mine > 0)
    one, other = one[within], other[within]
    return {
        OWN: own,
        "best rival": np.where(leader == np.arange(len(own)), runner_up, chance[leader]),
        "all rivals": np.sqrt(np.maximum(np.bincount(record, chance)[record] - chance, 0)),
        "behind": own - own[leader],
        "longer label": np.sqrt(np.bincount(one, chance[other], len(own))),
        "shorter label": np.sqrt(np.bincount(other, chance[one], len(own))),
    }


def points_of(index: ClueIndex, scale: Scale, evidence: Evidence) -> Floats:
    """The points of each candidate."""
    own = total(scale.lines, evidence.measures)
    rivals = among_rivals(own, evidence.record, index.labels.signatures[evidence.target])
    return total(scale.rivals, rivals) / (1 + scale.discount) - UNIT * scale.discount


def parts_of(
    index: ClueIndex, scale: Scale, evidence: Evidence, chosen: Ints, whole: Floats
) -> pl.DataFrame:
    """The `whole` points of the `chosen` candidates, in parts that add up to them.

    `candidate` is a place among those. A part belongs to a `link`, or else has a `reason`.
    """
    measures = {name: values[chosen] for name, values in evidence.measures.items()}
    without: dict[str, Floats] = {name: np.zeros(len(chosen)) for name in measures}
    without |= {name: measures[name] for name in ("frequency", "record subjects", "record clues")}
    without["vote"] += NO_VOTE
    without["weights"] += index.target_weight[evidence.target[chosen]]
    gains = {
        name: (line.at(measures[name]) - line.at(without[name])) / (1 + scale.discount)
        for name, line in scale.lines.items()
    }
    reasons = {START: total(scale.lines, without) / (1 + scale.discount) - UNIT * scale.discount}
    reasons[RIVALS] = whole - reasons[START] - sum(gains.values())
    reasons[RULES] = gains["vote"] + gains.pop("title label and vote")  # where the two overlap
    title, subjects, anywhere = (
        np.sum([gains[name] for name in gains if name.startswith(place)], axis=0)
        for place in ("title", "subjects", "anywhere")
    )
    by_title = measures["title letters"] > measures["subjects letters"]
    reasons[_IN_TITLE] = title + anywhere * by_title
    reasons[_IN_SUBJECTS] = subjects + anywhere * ~by_title

    every = np.arange(len(chosen))
    parts = [
        pl.DataFrame({"candidate": every, "points": points}).with_columns(reason=pl.lit(reason))
        for reason, points in reasons.items()
    ]
    return pl.concat([*parts, _by_link(index, evidence, chosen, gains)], how="diagonal")


def _by_link(
    index: ClueIndex, evidence: Evidence, chosen: Ints, gains: Mapping[str, Floats]
) -> pl.DataFrame:
    """A measure's points go to the links as they have contributed to it."""
    firings = evidence.firings[chosen]
    link, part = firings.indices, firings.data.astype(float)
    candidate = np.repeat(np.arange(len(chosen)), np.diff(firings.indptr))
    kind, share = index.kind[index.clue[link]], part * index.share[link]
    amounts = {
        "weights": part * index.weight[link],
        "typical": part * index.typical[link],
        "share": share,
    }
    for one in Kind:
        mutual, best = index.mutual[link] * (kind == one), np.zeros(len(chosen), np.float32)
        np.maximum.at(best, candidate, mutual)
        amounts[share_of(one)] = share * (kind == one)
        amounts[best_of(one)] = mutual * (mutual == best[candidate])
    points = np.zeros(len(link))
    for name, amount in amounts.items():
        whole = np.bincount(candidate, amount)[candidate]
        points += gains[name][candidate] * amount / np.where(whole == 0, 1, whole)
    return pl.DataFrame({"candidate": candidate, "points": points, "link": link})
