"""Finds the concepts beside which a vague rule goes wrong."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.arrays import Flags, Ints, among
from skosalign.core.expression import Expression
from skosalign.core.rule import Rule
from skosalign.publishing.cases import Cases

MAX_EXCEPTIONS = 3
#: An exception must be expected to save so many wrong concepts, beyond the right ones it loses.
_MIN_SAVING = 1.0
#: Fewer records show no exception.
MIN_RECORDS = 8
#: A share in a few records is drawn to the rule's own, as by so many imagined records.
IMAGINED = 2


def exceptions_in(cases: Cases, records: Ints, right: Flags, least: float) -> Iterator[Expression]:
    """The concepts beside which the rule goes wrong, the worst first."""
    for _ in range(MAX_EXCEPTIONS):
        if len(records) < MIN_RECORDS or (~right).sum() * least < _MIN_SAVING:
            return
        imagined = IMAGINED * right.mean()
        savings = (
            (uses * (least - (hits + imagined) / (uses + IMAGINED)), concept)
            for concept, uses, hits in cases.companions(records, right)
            if uses < len(records)
        )
        saving, concept = max(savings, default=(0, ""))
        if saving < _MIN_SAVING:
            return
        yield Expression.of(concept)
        kept = ~among(records, cases.matching(Expression.of(concept)))
        records, right = records[kept], right[kept]


def with_known_exceptions(rules: pl.DataFrame, learned: pl.DataFrame, least: float) -> list[Rule]:
    """Without records: each gets at most one exception, that the counts of a pair show."""
    support = pl.col("support")
    pairs = (
        learned.filter(pl.col("left").str.contains(" "), support >= MIN_RECORDS)
        .select(pair="left", both="support")
        .unique()
        .with_columns(left=pl.col("pair").str.split(" AND "))
        .explode("left")
    )
    # A pair with so many records and no rule for the target has it once at most.
    hits = pl.col("with_pair").fill_null(1)
    share = (hits + IMAGINED * pl.col("confidence")) / (pl.col("both") + IMAGINED)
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
            [other] = set(found[0].split(" AND ")) - {str(rule.left)}
            rule = replace(excepting(rule, Expression.of(other), *found[1:]), hits=None)
        result.append(rule)
    return result


def excepting(rule: Rule, exceptions: Expression, hits: int, support: int) -> Rule:
    """The rule with the exceptions, and the counts that it then has."""
    confidence = (hits + IMAGINED * rule.confidence) / (support + IMAGINED)
    left = rule.left & ~exceptions
    return Rule(left, "<", rule.right, round(min(confidence, 0.999), 3), support, hits)
