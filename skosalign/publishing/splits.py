"""Finds concepts that split: their records have one of a few targets, and nothing says which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from skosalign.core.arrays import among
from skosalign.core.expression import Expression
from skosalign.core.rule import Rule
from skosalign.publishing.cases import Cases

MIN_SUPPORT = 10
MAX_ALTERNATIVES = 4
#: The share of the concept's records that each alternative has, and that all have together.
_EACH, _TOGETHER = (0.15, 0.65), 0.8
#: Alternatives exclude each other: at most this share of one's records has another too.
_OVERLAP = 0.2
#: A choice assigns nothing, so choices displace at most this share of the other rules.
_SHARE_OF_RULES = 0.02


def with_splits(
    rules: Sequence[Rule], learned: pl.DataFrame, cases: Cases, least: float, count: int
) -> list[Rule]:
    """The first `count` rules, in which a choice replaces those that guess at its parts."""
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
        lefts[rule.right].append(rule.left)
    share = pl.col("hits") / pl.col("support")
    candidates = (
        learned.filter(~pl.col("left").str.contains(" "), pl.col("support") >= MIN_SUPPORT)
        .filter(share >= _EACH[0], share.max().over("left") <= _EACH[1])
        .filter(share.sum().over("left") >= least)
        .sort("left", -pl.col("hits"), "right")
    )
    for concept, targets in candidates.group_by("left", maintain_order=True).agg("right").rows():
        left = Expression.of(concept)
        records = cases.matching(left)
        taken, told = np.zeros((2, len(records)), bool)
        choices: list[Expression] = []
        for target in map(Expression.of, targets):
            has = among(records, cases.carrying(target))
            if (has & taken).sum() < _OVERLAP * has.sum() and len(choices) < MAX_ALTERNATIVES:
                choices.append(target)
                taken |= has
                for other in lefts[target]:
                    if other != left:
                        told |= has & among(records, cases.matching(other))
        hits = int(taken.sum())
        confidence = round(hits / (len(records) + 1), 3)
        if len(choices) > 1 and confidence >= least and 2 * told.sum() < hits:
            yield Rule(left, "<", reduce(or_, choices), confidence, len(records), hits)
