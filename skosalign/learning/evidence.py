"""The features of rules: as they are, or as they would be without one of their records."""

from dataclasses import dataclass

import numpy as np

from skosalign.core.arrays import Flags, Floats, Ints, lookup, spans
from skosalign.learning.counts import Counts

FEATURES = 19
#: So many leading features describe the left side alone.
LEFT_FEATURES = 7


@dataclass(frozen=True)
class Evidence:
    """For each rule its counts, the log-odds that they alone suggest, and a row of features."""

    hits: Ints
    support: Ints
    odds: Floats
    features: Floats


@dataclass(frozen=True)
class Trial:
    """Some training records, each faced with the rules that all other records would give.

    A *firing* is one rule on one record; `evidence` and `hit` have a row for each. A *ballot* is
    the firings of one left side on one record, and a *candidate* those for one target. The
    firings of a candidate are adjacent.
    """

    records: int
    expected: int
    evidence: Evidence
    hit: Flags
    ballot: Ints  # of each firing
    ballot_firing: Ints  # any one firing of each ballot
    ballot_record: Ints
    candidate: Ints  # of each firing
    candidate_start: Ints
    candidate_record: Ints

    @property
    def right(self) -> Flags:
        """Whether each candidate's record really carries it."""
        return self.hit[self.candidate_start]


def evidence(counts: Counts, overlaps: Floats, rules: Ints) -> Evidence:
    """The evidence that all training records give for the rules."""
    return _evidence(counts, overlaps, rules, None, np.zeros(len(rules), np.int64))


def trial(counts: Counts, overlaps: Floats, records: Ints) -> Trial:
    """Takes each record out of its own counts by subtraction, so that no folds are needed."""
    record, left = counts.matched[records].nonzero()
    rule, ballot = spans(counts.starts[left], counts.starts[left + 1] - counts.starts[left])
    hit = lookup(counts.carried, records[record[ballot]], counts.target[rule])
    focus = counts.focus[records[record[ballot]]]
    kept = np.flatnonzero(counts.is_rule(left[ballot], counts.hits[rule] - hit, 1, focus))
    key = record[ballot[kept]] * np.int64(len(counts.frequency)) + counts.target[rule[kept]]
    order = np.argsort(key, kind="stable")
    rule, ballot, hit = (column[kept[order]] for column in (rule, ballot, hit))
    owner = record[ballot].astype(np.int64)
    _, candidate_start, candidate = np.unique(key[order], return_index=True, return_inverse=True)
    _, ballot_firing, ballot = np.unique(ballot, return_index=True, return_inverse=True)
    return Trial(
        records=len(records),
        expected=int(counts.breadth[records].sum()),
        evidence=_evidence(counts, overlaps, rule, records[owner], hit),
        hit=hit > 0,
        ballot=ballot,
        ballot_firing=ballot_firing,
        ballot_record=owner[ballot_firing],
        candidate=candidate,
        candidate_start=candidate_start,
        candidate_record=owner[candidate_start],
    )


def _evidence(
    counts: Counts, overlaps: Floats, rule: Ints, without: Ints | None, hit: Ints
) -> Evidence:
    gone = int(without is not None)
    focus = 0 if without is None else counts.focus[without]
    breadth = 0 if without is None else counts.breadth[without]

    left, target = counts.left[rule], counts.target[rule]
    support, hits = counts.support[left] - gone, counts.hits[rule] - hit
    frequency = counts.frequency[target] - hit
    focused_support = counts.focused_support[left] - focus
    focused_share = (counts.focused_hits[rule] - hit * focus) / focused_support

    parts = counts.first[left], counts.second[left]
    part_support = np.array([counts.support[counts.single[part]] - gone for part in parts])
    part_hits = np.array([lookup(counts.single_hits, part, target) - hit for part in parts])
    part_share = part_hits / part_support

    features = [
        parts[0] != parts[1],
        np.log(support),
        1 / support,
        np.log(part_support.min(axis=0)),
        np.log(part_support.max(axis=0)),
        np.log(focused_support / support),
        np.log((counts.total_breadth[left] - breadth) / support),
        # From here on they depend on the target.
        hits / support,
        np.log(hits / (support + 1)),
        1 / hits,
        focused_share - hits / support,
        hits / (frequency + 1),
        np.log(hits / frequency),
        np.log(frequency / counts.records),
        part_share.max(axis=0),
        np.log(part_share.min(axis=0)),
        *overlaps[rule].T,
    ]
    odds = np.log(hits / (support + 1 - hits), dtype=np.float32)
    return Evidence(hits, support, odds, np.stack(features, axis=1, dtype=np.float32))
