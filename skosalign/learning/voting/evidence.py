"""The features of rules: as they are, or as they would be without one of their records."""

from typing import NamedTuple

import numpy as np

from skosalign.core.arrays import Flags, Floats, Ints
from skosalign.learning.voting.candidates import KIN_DOUBT, MIN_BORROWED, Candidates
from skosalign.learning.voting.counts import MIN_PAIR_FOCUS, is_counted, least_pair_support
from skosalign.learning.voting.spelling import size

FEATURES = 33
#: So many leading features describe the left side alone.
LEFT_FEATURES = 11
#: Stands in for a count of 0 under a logarithm.
_NEARLY_NONE = np.float32(0.3)


class Evidence(NamedTuple):
    """For each rule its counts, the log-odds that they alone suggest, and a row of features."""

    hits: Ints
    support: Ints
    odds: Floats
    features: Floats

    def take(self, rows: Ints) -> "Evidence":
        features = self.features.T.take(rows, axis=1).T  # stored column by column, which is quicker
        return Evidence(self.hits[rows], self.support[rows], self.odds[rows], features)


class Absentee(NamedTuple):
    """What a record adds to the counts of a rule, and so has to be taken out of them.

    `kin` is its weight among the kin of the rule's first concept, and of the second.
    """

    record: int = 0
    hit: Ints | int = 0
    focus: Floats | int = 0
    breadth: Floats | int = 0
    kin: Floats | int = 0


def evidence(known: Candidates, rule: Ints, gone: Absentee) -> tuple[Flags, Evidence]:
    """Whether each candidate is a rule, and the evidence for it."""
    links, hit = known.links, np.asarray(gone.hit, np.float32)
    left, target = known.left[rule], known.target[rule]
    support, hits = known.support[left] - gone.record, known.hits[rule] - gone.hit
    tried, right = (np.maximum(count, _NEARLY_NONE, dtype=np.float32) for count in (support, hits))
    share = hits.astype(np.float32) / tried
    frequency = np.maximum(known.frequency[target] - hit, _NEARLY_NONE, dtype=np.float32)
    focus = np.maximum(known.focus[left] - gone.focus, 1e-3)
    unseen = support == 0

    parts = np.stack([known.first[left], known.second[left]])
    pair = parts[0] != parts[1]
    link = links.find(parts, target)
    part_support = np.maximum(known.support[parts] - gone.record, _NEARLY_NONE, dtype=np.float32)
    part_hits = links.hits[link].astype(np.float32) - hit
    lendable = np.maximum(links.lendable[parts] - gone.kin, 0) + np.float32(KIN_DOUBT)
    borrowed = np.maximum(links.lent[link] - hit * gone.kin, 0) / lendable
    named, described = np.maximum(*links.named[link]), np.maximum(*links.described[link])

    best_named = np.maximum(*links.best_named[parts])

    words, wanted = known.hints.source_signatures[parts], known.hints.target_signatures[target]
    shared = words & wanted
    covered = [
        size(both) / np.maximum(size(own), 1) for both, own in zip(shared, words, strict=True)
    ]

    features = [
        pair,
        unseen,
        np.log(tried),
        1 / (tried + unseen),
        np.log(np.minimum(*part_support)),
        np.log(np.maximum(*part_support)),
        np.log(focus / tried) * ~unseen,
        np.log(np.maximum((known.breadth[left] - gone.breadth) / tried, 1)),
        np.log(np.maximum(*lendable)),
        known.spells[left],
        best_named,
        # From here on they depend on the target.
        hits == 0,
        share,
        np.log(right / (tried + 1)),
        1 / (right + (hits == 0)),
        ((known.focused_hits[rule] - hit * gone.focus) / focus - share) * (hits > 0),
        hits / (frequency + 1),
        np.log(right / frequency),
        np.log(frequency),
        1 / frequency,
        np.maximum(*(part_hits / part_support)),
        np.log(np.minimum(*(np.maximum(part_hits, _NEARLY_NONE) / (part_support + 1)))),
        size(shared[0] | shared[1]) / np.maximum(size(wanted), 1),
        np.minimum(*covered),
        np.maximum(*covered),
        (words[0] == wanted).all(axis=1) & (covered[0] > 0) & ~pair,
        known.spelled[rule],
        named,
        (named > 0) * (named - best_named),
        described,
        np.maximum(*borrowed),
        np.minimum(*borrowed),
        np.sqrt(np.maximum(*borrowed)),
    ]
    hinted = (named > 0) | (described > 0) | (borrowed[0] >= MIN_BORROWED)
    counted = is_counted(hits, support)
    paired = (focus >= MIN_PAIR_FOCUS) & (support >= least_pair_support(known.source.shape[0]))
    is_rule = np.where(pair, (counted & paired) | known.spelled[rule], counted | hinted)
    odds = np.log(right / (tried + 1 - hits + 2 * unseen), dtype=np.float32)
    return is_rule, Evidence(hits, support, odds, np.stack(features, dtype=np.float32).T)
