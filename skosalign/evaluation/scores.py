"""Scores a translation against the target concepts that people gave the same records.

The figures are micro-averages, and those of Wang et al., "Multi-Concept Alignment and Evaluation".
"""

import logging
from dataclasses import dataclass, field, replace
from math import fsum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim, Cutoff, Quality
from skosalign.core.errors import Notice, report
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.engine.apply import Translation, Translator
from skosalign.engine.broader import least_for
from skosalign.engine.classes import with_links
from skosalign.engine.cutoffs import choose_for, without_doubtful
from skosalign.evaluation.audit import Audit
from skosalign.records.training import dually_indexed
from skosalign.vocabularies.hierarchy import Hierarchy

log = logging.getLogger(__name__)

TOP = 10
#: What a concept earns for being directly broader or narrower than the one that was wanted.
NEIGHBOUR_CREDIT = 0.5
_ANNOTATION = ["record", "concept"]


@dataclass(frozen=True)
class BroaderScores:
    """Of the `assigned` broader classes, so many are `right`: a true class, or above one.

    With them, the share `classed` of the records has a class, and `precision` is the share of all
    assigned classes that are right in that sense.
    """

    assigned: int
    right: int
    classed: float
    precision: float


@dataclass(frozen=True)
class Scores:
    """How a translation compares with the real target concepts of the same records.

    A record is *fired* if it got a concept, and *matched* if it got a right one. `Pb` and `Rb`
    are the matched records over the fired ones, and over all. `Pa` is the mean precision of the
    fired records, `Ra` the mean recall of all. `Cr` is the share of the rules that led to an
    assigned concept. `recall_at_10` counts a record's ten best concepts, whatever the cut-off.
    `near_f1` gives neighbours their credit, and is None without a hierarchy of the targets.
    `audit` is there if `evaluate` was asked for one.
    Only `broader` counts broader classes, and it is None unless they are asked for.
    """

    records: int
    cutoff: float
    right: int
    assigned: int
    expected: int
    precision: float
    recall: float
    f1: float
    Pb: float
    Rb: float
    Pa: float
    Ra: float
    Cr: float
    recall_at_10: float
    near_f1: float | None
    audit: Audit | None = field(default=None, compare=False)
    broader: BroaderScores | None = None


def score_for(
    aim: Aim,
    alignment: Alignment,
    records: Records,
    target: Vocabulary | None,
    broader: bool = False,
) -> Scores:
    """Score the dually indexed records, at the cut-off that `translate` would choose for them."""
    both = dually_indexed(records)
    others = records.ids.filter(~records.ids.is_in(both.ids.implode()) & ~records.machine_made)
    report(Notice.of("Records without both vocabularies, not scored", others.to_list()))
    if both.have_digest(alignment.training):
        log.warning("The rules were learned from these very records, so the scores are too high")
    alignment = without_doubtful(alignment, aim)
    cutoff, unlike = choose_for(both, alignment, aim, broader)
    least = least_for(alignment, aim, bool(unlike)) if broader else None
    return score(alignment, both, cutoff, target, least)


def score(
    alignment: Alignment,
    records: Records,
    cutoff: Cutoff,
    target: Vocabulary | None = None,
    broader: float | None = None,
) -> Scores:
    """Translate the records and score the result. They must all have target concepts.

    Broader classes are scored if `broader` gives their lowest confidence.
    """
    waiting = replace(records, indexed=records.indexed & False)
    translation = Translator(alignment, cutoff, least=0, broader=broader)(waiting, records.indexed)

    def per_record(table: pl.DataFrame) -> NDArray[np.int64]:
        return np.bincount(table["record"].to_numpy(), minlength=len(records))

    good = per_record(translation.assigned.join(records.target, on=_ANNOTATION))
    given, real = per_record(translation.assigned), per_record(records.target)
    micro = Quality(int(good.sum()), int(given.sum()), int(real.sum()))
    fired, matched = max(int((given > 0).sum()), 1), int((good > 0).sum())
    best = translation.considered.filter(pl.int_range(pl.len()).over("record") < TOP)
    return Scores(
        len(records),
        cutoff.confidence,
        *micro,
        precision=micro.precision,
        recall=micro.recall,
        f1=micro.f1,
        Pb=matched / fired,
        Rb=matched / len(records),
        Pa=fsum(good / np.maximum(given, 1)) / fired,
        Ra=fsum(good / real) / len(records),
        Cr=translation.rules_used() / max(len(alignment), 1),
        recall_at_10=len(best.join(records.target, on=_ANNOTATION)) / micro.expected,
        near_f1=_near_f1(translation.assigned, records.target, micro, target) if target else None,
        broader=None if broader is None else _broader(translation, target),
    )


def _broader(translation: Translation, target: Vocabulary | None) -> BroaderScores:
    tree, records = translation.alignment.classes.target, translation.records
    tree = replace(tree, concepts=target.concepts) if target else tree
    hierarchy, real = Hierarchy(tree), records.target["concept"].unique()
    links = ((concept, above) for concept in real for above in hierarchy.ancestors(concept))
    true_or_above = with_links(records.target, links)
    exact, broader = translation.assigned, translation.broader
    right = [len(table.join(true_or_above, _ANNOTATION)) for table in (exact, broader)]
    return BroaderScores(
        assigned=len(broader),
        right=right[1],
        classed=(exact["record"].n_unique() + len(broader)) / len(records),
        precision=sum(right) / max(len(exact) + len(broader), 1),
    )


def _near_f1(
    assigned: pl.DataFrame, real: pl.DataFrame, exact: Quality, target: Vocabulary
) -> float | None:
    """A wrong concept and a missed one on one record both earn credit if they are neighbours."""
    links = [
        (concept.iri, upper) for concept in target.concepts.values() for upper in concept.broader
    ]
    if not links:
        return None
    both_ways = links + [(upper, lower) for lower, upper in links]
    neighbours = pl.DataFrame(both_ways, schema=["concept", "missed"], orient="row")
    missed = real.join(assigned, on=_ANNOTATION, how="anti").rename({"concept": "missed"})
    near = missed.join(neighbours, on="missed").join(
        assigned.join(real, on=_ANNOTATION, how="anti"), on=_ANNOTATION
    )
    precision, recall = (
        (exact.right + NEIGHBOUR_CREDIT * near.n_unique(["record", column])) / max(total, 1)
        for column, total in (("concept", exact.assigned), ("missed", exact.expected))
    )
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
