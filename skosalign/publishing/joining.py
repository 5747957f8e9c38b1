"""Says the same in fewer rules, and finds the rules that hold in both directions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.expression import Expression
from skosalign.core.rule import Rule
from skosalign.publishing.exceptions import Cases
from skosalign.text.words import fold_spelling, tokens, unaccented

#: A rule is written with "=" if it holds this often in each direction.
BOTH_WAYS = 0.85
#: Between equal labels, it is enough if this share of the target's records match the left side.
#: Under that, the target is used more widely, as a class "Science" is than a heading "Science".
_WITH_ONE_LABEL = 0.25
#: Targets go together if this share of the commoner one's records has both.
_TOGETHER = 0.85
MAX_BRANCHES = 5
#: One confidence stands for all branches, so theirs may differ by this at most.
_ALIKE = 0.1


class Directions:
    """Finds the rules that hold in both directions, by their counts and their labels."""

    def __init__(self, working: Alignment, cases: Cases | None) -> None:
        self._working, self._cases = working, cases
        self._words = cache(lambda c: tokens(unaccented(fold_spelling(working.labels.get(c, "")))))

    def directed(self, rule: Rule) -> Rule:
        """The rule with "=" if the evidence bears that out."""
        if self.has_one_label(rule):
            holds = self._backward(rule, for_it=1) >= _WITH_ONE_LABEL
        elif self._cases is None or not rule.hits or rule.right.has_or:
            holds = False
        else:
            holds = rule.confidence >= BOTH_WAYS and self._backward(rule, for_it=0) >= BOTH_WAYS
        return replace(rule, relation="=") if holds else rule

    def has_one_label(self, rule: Rule) -> bool:
        """Whether it joins two concepts whose labels differ at most in case and punctuation."""
        if rule.compound:
            return False
        left = self._words(rule.left.branches[0].needs[0])
        right = self._words(rule.right.branches[0].needs[0])
        return left == right != []

    def _backward(self, rule: Rule, for_it: int) -> float:
        """The share of the target's records that match the left side.

        One more record is counted, for it or against it, so that a few cases do not decide.
        """
        if self._cases is None:
            hits, count = rule.hits or 0, self._most_hits.get(str(rule.right), 0)
        else:
            carrying = self._cases.carrying(rule.right)
            hits, count = len(carrying & self._cases.matching(rule.left)), len(carrying)
        return float((hits + for_it) / (count + 1))

    @cached_property
    def _most_hits(self) -> dict[str, int]:
        """Each target has at least as many records as its most frequent rule found."""
        most = self._working.table.group_by("right").agg(pl.col("hits").max().fill_null(0))
        return dict(most.iter_rows())


def joined(
    rules: Iterable[Rule], cases: Cases | None, least: float, directions: Directions
) -> list[Rule]:
    """Join the targets of one left side by AND, then the left sides of one target by OR."""

    def on_the_right(first: Rule, second: Rule) -> Rule | None:
        if first.right.has_or or second.right.has_or:
            return None
        if directions.has_one_label(first) or directions.has_one_label(second):
            return None
        if not (first.hits and second.hits and first.support):
            return None
        right = first.right & second.right
        hits = first.hits + second.hits - first.support  # at the least
        if cases is not None:
            hits = len(cases.matching(first.left) & cases.carrying(right))
        confidence = round(
            min(r.confidence * min(hits / (r.hits or 1), 1) for r in (first, second)), 3
        )
        if hits < _TOGETHER * max(first.hits, second.hits) or confidence < least:
            return None
        return Rule(first.left, "<", right, confidence, first.support, hits)

    def on_the_left(first: Rule, second: Rule) -> Rule | None:
        if len(first.left.branches) == MAX_BRANCHES or "=" in (first.relation, second.relation):
            return None
        left = first.left | second.left
        weights = [(rule.support or 0) + 1 for rule in (first, second)]
        mean = (weights[0] * first.confidence + weights[1] * second.confidence) / sum(weights)
        support, hits = sum(weights) - 2, (first.hits or 0) + (second.hits or 0)
        if cases is not None:
            records = cases.matching(left)
            support, hits = len(records), len(records & cases.carrying(first.right))
        return Rule(left, "<", first.right, round(mean, 3), support, hits)

    wider = map(directions.directed, _merged(rules, lambda r: r.left, on_the_right))
    result = list(_merged(wider, lambda rule: rule.right, on_the_left))
    if cases is None:  # Nothing tells how many records match two branches.
        return [replace(r, support=None, hits=None) if r.left.has_or else r for r in result]
    return [directions.directed(rule) for rule in result]


def _merged(
    rules: Iterable[Rule],
    side: Callable[[Rule], Expression],
    merge: Callable[[Rule, Rule], Rule | None],
) -> Iterator[Rule]:
    """Merge each rule into the next surer one with the same side, where `merge` allows it."""
    groups = defaultdict(list)
    for rule in rules:
        groups[side(rule)].append(rule)
    for group in groups.values():
        current, *others = sorted(
            group, key=lambda r: (-r.confidence, r.left.branches, r.right.branches)
        )
        surest = current.confidence
        for rule in others:
            if surest - rule.confidence <= _ALIKE and (both := merge(current, rule)):
                current = both
            else:
                yield current
                current, surest = rule, rule.confidence
        yield current
