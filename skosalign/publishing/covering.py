"""Chooses a few rules that cover each target's records, and finds concepts that split.

A rule's *gain* is the right concepts that it is expected to add, less a price for each concept
that it adds. That price is the cut-off: a rule gains if it is right more often than that, on the
records that the other rules leave.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import chain, groupby
from math import sqrt
from operator import itemgetter, or_
from typing import NamedTuple

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.expression import Expression, concepts_of, is_single
from skosalign.core.rule import TRANSLATING, Rule, expected_uses
from skosalign.publishing.exceptions import (
    MIN_RECORDS,
    PRIOR_WEIGHT,
    Cases,
    Some,
    excepting,
    exceptions_in,
    smoothed,
)

#: A vague rule is tried with exceptions if it has this much of the cut-off.
_RESCUABLE = 0.4
#: A rule with less support than this would hardly be there but for the record in question, so
#: it does not take that record away from other rules.
_SOLID = 3
#: So many standard deviations of a rule's gain are put down to luck.
_LUCK = 0.35
#: For each rule that may be published, so many are tried; and never fewer than for `_FEW`.
_TRIED, _FEW = 5, 1_000
MIN_SUPPORT = 10
MAX_ALTERNATIVES = 4
#: The share of the concept's records that each alternative has, and that all have together.
_EACH, _TOGETHER = (0.15, 0.65), 0.8
#: Alternatives exclude each other: at most this share of one's records has another too.
_OVERLAP = 0.2
#: A choice assigns nothing, so choices displace at most this share of the other rules.
_SHARE_OF_RULES = 0.02


class _Candidate(NamedTuple):
    """The rule in a `row`, and its records. Each stands for so many future `uses`."""

    row: int
    confidence: float
    uses: float
    records: Some
    hits: int
    exceptions: list[str]

    def gain(self, own: Some, carrying: Some, least: float) -> float:
        """The gain on its `own` records, or 0 if chance may explain it."""
        count, share = 1, self.confidence
        if self.records:
            count = len(own)
            expected = count * self.hits / len(self.records)
            share += (len(own & carrying) - expected) / (count + PRIOR_WEIGHT)
        gain = count * (share - least)
        return self.uses * gain * (gain > _LUCK * sqrt(count * least * (1 - least)))


def shortlist(learned: pl.DataFrame, least: float, count: int) -> pl.DataFrame:
    """Without records: the rules that would gain most, each taken alone."""
    gain = pl.lit(_uses(learned)) * (pl.col("confidence") - least)
    return learned.sort(-gain, "left", "right").filter(pl.col("confidence") >= least).head(count)


def cover(
    learned: pl.DataFrame, given: Iterable[Rule], cases: Cases, least: float, count: int
) -> list[Rule]:
    """The rules that add to the `given` ones, the most gainful first; `count` are wanted."""
    lefts = defaultdict(list)
    for rule in given:
        if rule.relation in TRANSLATING and not rule.right.has_or:
            for concept in rule.right.branches[0].needs:
                lefts[concept].append(rule.left)
    vague = learned.filter(
        pl.col("support") >= MIN_RECORDS,
        pl.col("confidence").is_between(_RESCUABLE * least, least, "left"),
    )
    tried = pl.concat([shortlist(learned, least, _TRIED * max(count, _FEW)), vague])
    tried = tried.with_columns(uses=_uses(tried)).sort("right", -pl.col("confidence"), "left")
    concepts = concepts_of(pl.col("left")).list
    rows = tried.with_row_index().select(
        "right", "index", "confidence", "uses", first=concepts.first(), last=concepts.last()
    )
    gains: list[tuple[float, _Candidate]] = []
    for target, group in groupby(zip(*(c.to_list() for c in rows), strict=True), itemgetter(0)):
        carrying = cases.carrying(Expression.parse(target))
        taken = set[int]().union(*map(cases.matching, lefts[target]))
        candidates = list(_gainful(group, carrying, taken.copy(), cases, least))
        gains += _needed(candidates, carrying, taken, least)
    needed = [candidate for _, candidate in sorted(gains, key=lambda pair: -pair[0])]
    rules = Alignment(tried.drop("uses")[pl.Series([one.row for one in needed], dtype=pl.UInt32)])
    return [
        excepting(rule, one.exceptions, one.hits, len(one.records)) if one.exceptions else rule
        for rule, one in zip(rules, needed, strict=True)
    ]


def _uses(rules: pl.DataFrame) -> pl.Series:
    pair = ~is_single(rules["left"]).to_numpy()
    return pl.Series(expected_uses(rules["support"].to_numpy(), pair))


def _gainful(
    rules: Iterable[tuple[str, int, float, float, str, str]],
    carrying: Some,
    covered: set[int],
    cases: Cases,
    least: float,
) -> Iterator[_Candidate]:
    """Of the rules for one target, those that gain on the records that surer ones leave."""
    for _, row, confidence, uses, first, last in rules:
        records = cases.having(first)
        if last != first:
            records = records & cases.having(last)
        if not (free := records - covered) and records:
            continue
        uses /= len(records) or 1
        exceptions = (
            [*exceptions_in(cases, free, carrying, least)] if len(free) >= MIN_RECORDS else []
        )
        for excluded in map(cases.having, exceptions):
            records, free = records - excluded, free - excluded
        if exceptions:
            confidence = smoothed(confidence, len(records & carrying), len(records))
        if confidence < least:
            continue
        candidate = _Candidate(row, confidence, uses, records, len(records & carrying), exceptions)
        if candidate.gain(free, carrying, least) > 0:
            if len(records) >= _SOLID:
                covered |= free
            yield candidate


def _needed(
    candidates: list[_Candidate], carrying: Some, taken: Some, least: float
) -> Iterator[tuple[float, _Candidate]]:
    """The rules that gain on records that no other covers. The narrowest are dropped first."""
    covers = Counter(chain(taken, *(candidate.records for candidate in candidates)))
    for candidate in sorted(candidates, key=lambda c: (len(c.records), c.uses * c.confidence)):
        own = {record for record in candidate.records if covers[record] == 1}
        if (gain := candidate.gain(own, carrying, least)) > 0:
            yield gain, candidate
        else:
            for record in candidate.records:
                covers[record] -= 1


def with_splits(
    rules: Sequence[Rule], learned: pl.DataFrame, cases: Cases, least: float, count: int
) -> list[Rule]:
    """At most `count` rules, where `a < x OR y` replaces unsure rules such as `a < x`."""
    found = _splits(rules, learned, cases, max(least, _TOGETHER))
    room = max(count - len(rules), int(count * _SHARE_OF_RULES))
    splits = sorted(found, key=lambda split: -(split.hits or 0))[:room]
    choices = {(str(split.left), branch) for split in splits for branch in split.right.branches}

    def guesses(rule: Rule) -> bool:
        needs, right = rule.left.branches[0].needs, rule.right.branches[0]
        shown = rule.confidence >= _TOGETHER and (rule.support or 0) >= MIN_SUPPORT
        return not shown and any((c, right) in choices for c in needs)

    return (splits + [rule for rule in rules if not guesses(rule)])[:count]


def _splits(
    rules: Sequence[Rule], learned: pl.DataFrame, cases: Cases, least: float
) -> Iterator[Rule]:
    lefts = defaultdict(list)
    for rule in rules:
        lefts[rule.right.branches].append(rule.left)

    @cache
    def covers(target: Expression) -> Counter[int]:
        return Counter(chain.from_iterable(map(cases.matching, lefts[target.branches])))

    share = pl.col("hits") / pl.col("support")
    candidates = (
        learned.filter(is_single(pl.col("left")), pl.col("support") >= MIN_SUPPORT)
        .filter(share >= _EACH[0], share.max().over("left") <= _EACH[1])
        .filter(share.sum().over("left") >= least)
        .sort("left", -pl.col("hits"), "right")
    )
    for concept, targets in candidates.group_by("left", maintain_order=True).agg("right").rows():
        left = Expression.parse(concept)
        records = cases.matching(left)
        taken: set[int] = set()
        choices: dict[Expression, Some] = {}
        for target in map(Expression.parse, targets):
            has = records & cases.carrying(target)
            if len(has & taken) < _OVERLAP * len(has) and len(choices) < MAX_ALTERNATIVES:
                choices[target] = has
                taken |= has
        confidence = round(len(taken) / (len(records) + 1), 3)
        if len(choices) < 2 or confidence < least:
            continue
        covered: set[int] = set()
        for target, has in choices.items():
            counts, own = covers(target), left in lefts[target.branches]
            covered.update(record for record in has if counts[record] > own)
        if 2 * len(covered) < len(taken):
            yield Rule(left, "<", reduce(or_, choices), confidence, len(records), len(taken))
