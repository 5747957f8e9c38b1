"""The features of rules: as they are, and with each training record left out of its own counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from skosalign.core.arrays import Flags, Floats, Ints, Weights, lookup, spans
from skosalign.learning.voting.candidates import BORROWING_PRIOR, MIN_BORROWED, Candidates
from skosalign.learning.voting.counts import (
    MIN_PAIR_FOCUS,
    focus_of,
    is_counted,
    least_pair_support,
)
from skosalign.text.vectors import trigram_count

FEATURES = 33
#: So many leading features describe the left side alone.
LEFT_FEATURES = 11
#: Stands in for a count of 0 under a logarithm.
_NEARLY_NONE = np.float32(0.3)
#: What concordances suggest counts as so many records.
_LINK_PRIOR = 2


class Evidence(NamedTuple):
    """For each rule its counts, the log-odds that they alone suggest, and a row of features.

    `expected` is the share of hits that concordances suggest, and 0 if none has the rule. The odds
    start from it.
    """

    hits: Ints
    support: Ints
    odds: Floats
    expected: Floats
    of_family: Flags
    features: Floats

    @property
    def is_pair(self) -> Flags:
        return self.features[:, 0] > 0

    def take(self, rows: Ints) -> "Evidence":
        features = self.features.T.take(rows, axis=1).T  # stored column by column, which is quicker
        return Evidence._make([*(column[rows] for column in self[:-1]), features])


class LeftOutRecord(NamedTuple):
    """What a record adds to the counts of a rule, and so has to be taken out of them.

    `similar` is its weight among the records that the rule's first and second concept borrow.
    """

    record: int = 0
    hit: Ints | int = 0
    focus: Floats | int = 0
    breadth: Floats | int = 0
    similar: Floats | int = 0


def evidence(known: Candidates, rule: Ints, gone: LeftOutRecord) -> tuple[Flags, Evidence]:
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
    link = known.links_of(rule, parts)
    part_support = np.maximum(known.support[parts] - gone.record, _NEARLY_NONE, dtype=np.float32)
    # A concept that has no link to the target was seen with it at most in the pair's one record.
    part_hits = np.maximum(links.hits[link], known.hits[rule], dtype=np.float32) - hit
    lendable = np.maximum(links.lendable[parts] - gone.similar, 0) + np.float32(BORROWING_PRIOR)
    borrowed = np.maximum(links.lent[link] - hit * gone.similar, 0) / lendable
    named, described = np.maximum(*links.named[link]), np.maximum(*links.described[link])

    best_named = np.maximum(*links.best_named[parts])

    words, wanted = known.hints.source_signatures[parts], known.hints.target_signatures[target]
    shared = words & wanted
    covered = [
        trigram_count(both) / np.maximum(trigram_count(own), 1)
        for both, own in zip(shared, words, strict=True)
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
        trigram_count(shared[0] | shared[1]) / np.maximum(trigram_count(wanted), 1),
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
    paired = (focus >= MIN_PAIR_FOCUS) & (support >= least_pair_support(known.records))
    is_rule = np.where(pair, (counted & paired) | known.spelled[rule], counted | hinted)
    odds = np.log(right / (tried + 1 - hits + 2 * unseen), dtype=np.float32)
    expected: Floats = np.zeros(len(rule), np.float32)
    if known.advice:
        expected, more = known.advice.features(parts, target, known.support[left], known.hits[rule])
        features += more
        is_rule |= (linked := expected > 0)
        for_it = (hits + _LINK_PRIOR * expected)[linked]
        odds[linked] = np.log(for_it / (support[linked] + _LINK_PRIOR - for_it))
    columns = np.stack(features, dtype=np.float32).T
    return is_rule, Evidence(hits, support, odds, expected, known.is_family[left], columns)


@dataclass(frozen=True)
class LeaveOneOutBatch:
    """Some records, which have `expected` targets, and the rules that fire on them.

    A *firing* is one rule on one record. `evidence` and `hit` have a row for each firing.
    A *ballot* is the firings of one left side on one record.
    A *candidate* is the firings for one target on one record.
    The firings of a candidate are adjacent, and so are those of a record.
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
    candidate_key: Ints  # `record * targets + target`, by the record's place among all

    @classmethod
    def of(
        cls,
        sizes: tuple[int, int],
        known: Evidence,
        hit: Flags,
        record: Ints,
        ballot: Ints,
        key: Ints,
    ) -> Self:
        """From any number for the ballot of each firing, and the key of its candidate."""
        begins = np.diff(key, prepend=-1) != 0
        firing = np.full(ballot.max(initial=0) + 1, -1)
        firing[ballot] = np.arange(len(ballot))
        cast = firing >= 0
        return cls(
            *sizes,
            known,
            hit,
            ballot=(cast.cumsum() - 1)[ballot],
            ballot_firing=firing[cast],
            ballot_record=record[firing[cast]],
            candidate=begins.cumsum() - 1,
            candidate_start=np.flatnonzero(begins),
            candidate_record=record[begins],
            candidate_key=key[begins],
        )

    @property
    def right(self) -> Flags:
        """Whether each candidate's record really carries it."""
        return self.hit[self.candidate_start]

    def take(self, firings: Ints) -> Self:
        """The batch with only these firings."""
        ballot = self.ballot[firings]
        return self.of(
            (self.records, self.expected),
            self.evidence.take(firings),
            self.hit[firings],
            self.ballot_record[ballot],
            ballot,
            self.candidate_key[self.candidate[firings]],
        )

    def split(self, firings: int) -> Iterator[Self]:
        """Batches of whole records, each with about so many firings. They share the evidence."""
        record = self.ballot_record[self.ballot]
        even = np.linspace(0, len(record), max(round(len(record) / firings), 1), False, dtype=int)
        cuts = np.unique(np.searchsorted(record, record[even])) if len(record) else ()
        for part in map(slice, cuts, [*cuts[1:], None]):
            ballot, own = self.ballot[part], record[part] - record[part.start]
            yield self.of(
                (int(own[-1]) + 1, 0),
                Evidence._make(column[part] for column in self.evidence),
                self.hit[part],
                own,
                ballot - ballot.min(),
                self.candidate_key[self.candidate[part]],
            )


def leave_one_out(known: Candidates, records: Ints) -> LeaveOneOutBatch:
    """Takes each record out of its own counts by subtraction, so that no folds are needed."""
    source, carried = known.source[records], known.carried[records]
    record, left = known.matched(records)
    rule, ballot = spans(known.starts[left], known.starts[left + 1] - known.starts[left])
    owner = record[ballot]
    hit = lookup(carried, owner, known.target[rule])

    holder = np.repeat(np.arange(len(records)), np.diff(source.indptr))
    weights = known.links.similar[source.indices].multiply(source[holder]).sum(axis=1)
    among_similar: Weights = csr_array((weights, source.indices, source.indptr), shape=source.shape)
    parts = known.first, known.second
    similar = [lookup(among_similar, record, part[left]) for part in parts]
    focus, breadth = focus_of(source).astype(np.float32), np.diff(carried.indptr).astype(np.float32)
    lent = np.array(similar, np.float32)[:, ballot]
    gone = LeftOutRecord(1, hit, focus[owner], breadth[owner], lent)
    is_rule, found = evidence(known, rule, gone)
    # A concordance that brings concepts of its own would have them without this record too.
    advice, linked = known.advice, found.expected > 0
    if known.has_only_used_targets:
        stays = linked & bool(advice and advice.new_targets.any())
        is_rule &= (known.frequency[known.target[rule]] > hit) | stays
    if known.has_only_used_sources:
        stays = linked & bool(advice and advice.new_sources.any())
        is_rule &= (np.minimum(*(known.support[part[left]] for part in parts))[ballot] > 1) | stays
    kept = np.flatnonzero(is_rule)
    kept = kept[np.argsort((owner * carried.shape[1] + known.target[rule])[kept], kind="stable")]
    sizes = len(records), carried.nnz
    key = records[owner] * np.int64(carried.shape[1]) + known.target[rule]
    return LeaveOneOutBatch.of(
        sizes, found.take(kept), hit[kept] > 0, owner[kept], ballot[kept], key[kept]
    )
