"""Finds the concepts beside which a vague rule goes wrong, from records or from counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace
from itertools import chain, pairwise
from typing import TypeAlias, TypeVar

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.arrays import Matrix, as_matrix
from skosalign.core.expression import Branch, Expression, concepts_of, is_single
from skosalign.core.records import Records
from skosalign.core.rule import Rule

#: Some records, by their positions. Most rules match only a few, for which sets are far quicker
#: than arrays.
Some: TypeAlias = Set[int]
T = TypeVar("T")
_NONE: Some = frozenset()
MAX_EXCEPTIONS = 3
#: An exception must be expected to save so many wrong concepts, beyond the right ones it loses.
_MIN_SAVING = 1.0
#: No exception is looked for in fewer records than this.
MIN_RECORDS = 8
#: A hit rate is smoothed towards the rule's confidence, which counts as so many records.
PRIOR_WEIGHT = 2


class Cases:
    """Finds the dually indexed records that a side of a rule holds for."""

    def __init__(self, records: Records) -> None:
        sources, source = as_matrix(records.source, len(records))
        self._concepts = _rows(source, sources.to_list())
        positions = list(range(len(records)))
        self._by_source, self._by_target = (
            dict(zip(names, map(frozenset, _rows(has.T.tocsr(), positions)), strict=True))
            for names, has in ((sources, source), as_matrix(records.target, len(records)))
        )

    def having(self, concept: str) -> Some:
        """The records that have the source concept."""
        return self._by_source.get(concept, _NONE)

    def matching(self, left: Expression) -> Some:
        """The records for whose source concepts the expression holds."""
        return _holding(left.branches, self._by_source)

    def carrying(self, right: Expression) -> Some:
        """The records for whose target concepts the expression holds."""
        return _holding(right.branches, self._by_target)

    def companions(self, records: Some) -> Counter[str]:
        """How many of the records have each source concept."""
        return Counter(chain.from_iterable(map(self._concepts.__getitem__, records)))


def _rows(matrix: Matrix, columns: list[T]) -> list[list[T]]:
    """For each row, the `columns` in which it has a value."""
    found = list(map(columns.__getitem__, matrix.indices.tolist()))
    return [found[start:end] for start, end in pairwise(matrix.indptr.tolist())]


def _holding(branches: Iterable[Branch], having: Mapping[str, Some]) -> Some:
    found = _NONE
    for needs, excludes in branches:
        records = having.get(needs[0], _NONE)
        for concept in needs[1:]:
            records = records & having.get(concept, _NONE)
        for concept in excludes:
            records = records - having.get(concept, _NONE)
        found = found | records if found else records
    return found


def exceptions_in(cases: Cases, records: Some, carrying: Some, least: float) -> Iterator[str]:
    """The concepts beside which a rule goes wrong on these records, the worst first."""
    for _ in range(MAX_EXCEPTIONS):
        if len(records) < MIN_RECORDS or len(wrong := records - carrying) * least < _MIN_SAVING:
            return
        right, fewest = records - wrong, _MIN_SAVING / least
        prior_hits = PRIOR_WEIGHT * len(right) / len(records)
        savings = [
            (uses * (least - (hits + prior_hits) / (uses + PRIOR_WEIGHT)), concept)
            for concept, misses in cases.companions(wrong).items()
            if misses >= fewest
            for hits in [len(right & cases.having(concept))]
            if (uses := hits + misses) < len(records)
        ]
        saving, concept = max(savings, default=(0, ""))
        if saving < _MIN_SAVING:
            return
        yield concept
        records = records - cases.having(concept)


def with_known_exceptions(rules: pl.DataFrame, learned: pl.DataFrame, least: float) -> list[Rule]:
    """Without records, give each rule at most one exception, found in the counts of pairs."""
    support = pl.col("support")
    pairs = (
        learned.filter(~is_single(pl.col("left")), support >= MIN_RECORDS)
        .select(pair="left", both="support")
        .unique()
        .with_columns(left=concepts_of(pl.col("pair")))
        .explode("left")
    )
    # A pair with so many records and no rule for the target has it once at most.
    hits = pl.col("with_pair").fill_null(1)
    share = (hits + PRIOR_WEIGHT * pl.col("confidence")) / (pl.col("both") + PRIOR_WEIGHT)
    worst = (
        rules.join(pairs, on="left")
        .join(learned.select("right", pair="left", with_pair="hits"), ["pair", "right"], "left")
        .with_columns(saving=pl.col("both") * (least - share))
        .filter(pl.col("saving") >= _MIN_SAVING, pl.col("both") < support)
        .sort("saving", "pair")
        .select("left", "right", "pair", pl.col("hits") - hits, support - pl.col("both"))
    )
    known = {(left, right): rest for left, right, *rest in worst.rows()}
    result = []
    for rule in Alignment(rules):
        if found := known.get((str(rule.left), str(rule.right))):
            [other] = set(Expression.parse(found[0]).concepts) - {str(rule.left)}
            rule = replace(excepting(rule, [other], *found[1:]), hits=None)
        result.append(rule)
    return result


def excepting(rule: Rule, exceptions: Iterable[str], hits: int, support: int) -> Rule:
    """The rule, which has one branch, with the exceptions and the counts that it then has."""
    left = Expression.from_branches([(rule.left.needed, exceptions)])
    return Rule(left, "<", rule.right, smoothed(rule.confidence, hits, support), support, hits)


def smoothed(confidence: float, hits: int, support: int) -> float:
    """The confidence of a rule once it has exceptions."""
    return round(min((hits + PRIOR_WEIGHT * confidence) / (support + PRIOR_WEIGHT), 0.999), 3)
