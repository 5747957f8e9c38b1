"""Turns the candidates that are worth keeping into the rows of an alignment."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from skosalign.core.alignment import completed
from skosalign.core.arrays import Floats, Ints, spans
from skosalign.core.progress import with_progress
from skosalign.learning.voting.candidates import Candidates
from skosalign.learning.voting.evidence import Absentee, Evidence, evidence
from skosalign.learning.voting.model import Model

T = TypeVar("T")
_BATCH = 30_000
#: Labels so alike are given as the reason, even if other concepts' records agree.
_NAMESAKE = 0.7


class Names(NamedTuple):
    """The IRIs of the concepts, by their numbers, and the labels of the source concepts."""

    sources: pl.Series
    targets: pl.Series
    labels: list[str]


def least_worth(known: Candidates, model: Model, count: int, pool: Executor) -> float:
    """The worth that at most so many rules exceed."""

    def worth(batch: range) -> Floats:
        return model.worth(_rules(known, batch)[1])

    if len(known.left) <= count:
        return 0.0
    worths = np.concatenate(list(_each_batch(worth, known, pool)))
    return float(np.partition(worths, -count - 1)[-count - 1]) if len(worths) > count else 0.0


def table(
    known: Candidates, model: Model, least: float, names: Names, pool: Executor
) -> pl.DataFrame:
    """The rules whose worth exceeds `least`, in the order that `core.alignment.ordered` gives."""

    def numbered(batch: range) -> pl.DataFrame:
        rule, found = _rules(known, batch)
        kept = np.flatnonzero(model.worth(found) > least)
        rule, found = rule[kept], found.take(kept)
        left = known.left[rule]
        columns = {
            "first": known.first[left],
            "second": known.second[left],
            "target": known.target[rule],
            "support": found.support,
            "hits": found.hits,
        }
        return pl.DataFrame(columns | model.numbers(found)._asdict())

    rules = pl.concat(_each_batch(numbered, known, pool))
    rules = rules.sort("first", "second", -pl.col("confidence"), "target")
    side = rules.select(pl.struct("first", "second").rle_id()).to_series()
    sides = rules.filter(side.ne_missing(side.shift()))
    first, second = names.sources.gather(sides["first"]), names.sources.gather(sides["second"])
    return completed(
        rules.with_columns(
            left=first.zip_with(first == second, first + " AND " + second).gather(side),
            relation=pl.lit("<"),
            right=names.targets.gather(rules["target"]),
            reason=_reasons(known, rules, names),
        )
    )


def _each_batch(work: Callable[[range], T], known: Candidates, pool: Executor) -> Iterator[T]:
    every = range(len(known.left))
    batches = [every[start : start + _BATCH] for start in range(0, max(len(every), 1), _BATCH)]
    return with_progress(pool.map(work, batches), len(batches))


def _rules(known: Candidates, batch: range) -> tuple[Ints, Evidence]:
    is_rule, found = evidence(known, np.arange(batch.start, batch.stop), Absentee())
    kept = np.flatnonzero(is_rule)
    return kept + batch.start, found.take(kept)


def _reasons(known: Candidates, rules: pl.DataFrame, names: Names) -> pl.Series:
    """Says what speaks for each rule that no record bears out."""
    rows = (rules["hits"] == 0).arg_true()
    concept, target = (rules[column].gather(rows).to_numpy() for column in ("first", "target"))
    links = known.links
    link = links.find(concept, target)
    place, owner = spans(links.kin.indptr[concept], np.diff(links.kin.indptr)[concept])
    kin = links.kin.indices[place]
    lent = links.kin.data[place] * links.hits_of(kin, target[owner])
    order = np.lexsort((lent, owner))
    lender = np.zeros(len(rows), np.int64)
    lender[owner[order]] = kin[order]  # The last, and so the greatest, stays.

    named, described = pl.Series(links.named[link]), pl.Series(links.described[link])
    shown = pl.Series(names.labels, dtype=pl.String)
    like = shown.zip_with(shown != "", names.sources).gather(lender)
    reason = pl.select(
        pl.when(rules["second"].gather(rows) != concept)
        .then(pl.lit("The two labels make up that of the target"))
        .when(named >= _NAMESAKE)
        .then(pl.lit("The labels are alike"))
        .when(pl.Series(links.lent[link] > 0))
        .then(pl.lit('Records on the similar concept "' + like + '" have the target'))
        .when(named >= described)
        .then(pl.lit("The labels have a part in common"))
        .otherwise(pl.lit("The texts have a part in common"))
    ).to_series()
    return pl.repeat(None, len(rules), dtype=pl.String, eager=True).scatter(rows, reason)
