"""Turns the candidates that are worth keeping into the rows of an alignment."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from skosalign.core.alignment import completed
from skosalign.core.arrays import Flags, Floats, Ints, spans
from skosalign.core.expression import both
from skosalign.core.progress import with_progress
from skosalign.learning.voting.candidates import Candidates
from skosalign.learning.voting.evidence import Evidence, LeftOutRecord, evidence
from skosalign.learning.voting.model import Model

T = TypeVar("T")
#: A rule with less `Model.worth` than this is never kept by default.
MIN_WORTH = 0.001
#: A *fluke* is a rule for a pair that one record alone bears out. The weakest of those go too,
#: until they add up to this worth for each target subject in the records. That costs about 0.002
#: of F1.
SPARED = 0.001
#: By default no more are kept, so that a laptop can apply the rules of any catalogue.
MAX_RULES = 3_000_000
_BATCH, _SAMPLE = 15_000, 20_000
#: Labels so alike are given as the reason, even if other concepts' records agree.
_ALIKE = 0.7


class Names(NamedTuple):
    """The IRIs of the concepts, by their numbers, and the labels of the source concepts."""

    sources: pl.Series
    targets: pl.Series
    labels: list[str]


class Bar(NamedTuple):
    """The worth that a rule must exceed, that for a fluke, and the candidates that may."""

    worth: float
    of_flukes: float
    candidates: Ints

    def is_passed(self, model: Model, found: Evidence) -> Flags:
        is_fluke = found.is_pair & (found.hits == 1)
        return np.asarray(model.worth(found) > np.where(is_fluke, self.of_flukes, self.worth))


def bar_for(known: Candidates, model: Model, max_rules: int | None, pool: Executor) -> Bar:
    """So high that only `max_rules` pass. By default, it is as high as costs next to no F1."""

    def worths(candidates: Ints) -> Floats:
        return np.concatenate(list(_each_batch(partial(_worth, known, model), candidates, pool)))

    every = np.arange(len(known.left), dtype=np.uint32)
    least = of_flukes = 0.0 if max_rules else MIN_WORTH
    pairs = slice(known.starts[known.source.shape[1]], None)
    flukes = every[pairs][known.hits[pairs] == 1]
    if len(flukes) and model.is_fitted and not max_rules:
        step = len(flukes) // _SAMPLE + 1
        of_flukes = _highest(worths(flukes[::step]), SPARED * known.frequency.sum() / step)
    if len(every) <= (count := max_rules or MAX_RULES):
        return Bar(least, of_flukes, every)
    found = worths(every)
    found[flukes] *= found[flukes] > of_flukes
    least = _above(max(least, float(np.partition(found, -count - 1)[-count - 1])), found)
    return Bar(least, max(least, of_flukes), every[found > least])


def _worth(known: Candidates, model: Model, candidates: Ints) -> Floats:
    is_rule, found = evidence(known, candidates, LeftOutRecord())
    return np.asarray(model.worth(found) * is_rule, np.float32)


def _highest(worths: Floats, budget: float) -> float:
    """The bar under which the rules are together worth no more than the budget."""
    rising = np.sort(worths[worths > MIN_WORTH])
    first_kept = rising[rising.cumsum(dtype=float) > budget].min(initial=np.inf)
    return _above(float(rising[rising < first_kept].max(initial=MIN_WORTH)), worths)


def _above(least: float, worths: Floats) -> float:
    """Halfway to the next worth, so that rounding cannot move a rule across."""
    return (least + float(worths[worths > least].min(initial=2 * least))) / 2


def passing(
    known: Candidates, model: Model, bar: Bar, names: Names, pool: Executor
) -> pl.DataFrame:
    """The rules that pass the bar, with numbers for their concepts."""

    def numbered(rule: Ints) -> pl.DataFrame:
        is_rule, found = evidence(known, rule, LeftOutRecord())
        kept = np.flatnonzero(is_rule & bar.is_passed(model, found))
        rule, found = rule[kept], found.take(kept)
        left = known.left[rule]
        columns = {
            "first": known.first[left],
            "second": known.second[left],
            "target": known.target[rule],
            "support": found.support,
            "hits": found.hits,
        }
        return pl.DataFrame(columns | model.numbers(found)._asdict()).cast({pl.Int64: pl.Int32})

    rules = pl.concat(_each_batch(numbered, bar.candidates, pool))
    return rules.with_columns(reason=_reasons(known, rules, names))


def table(rules: pl.DataFrame, names: Names) -> pl.DataFrame:
    """Those that are `passing`, in the order that `core.alignment.ordered` gives."""
    rules = rules.sort("first", "second", -pl.col("confidence"), "target")
    side = rules.select(pl.struct("first", "second").rle_id()).to_series()
    sides = rules.filter(side.ne_missing(side.shift()))
    first, second = names.sources.gather(sides["first"]), names.sources.gather(sides["second"])
    return completed(
        rules.with_columns(
            left=first.zip_with(first == second, both(first, second)).gather(side),
            relation=pl.lit("<"),
            right=names.targets.gather(rules["target"]),
        )
    )


def _each_batch(work: Callable[[Ints], T], candidates: Ints, pool: Executor) -> Iterator[T]:
    batches = np.array_split(candidates, len(candidates) // _BATCH + 1)
    return with_progress(pool.map(work, batches), len(batches))


def _reasons(known: Candidates, rules: pl.DataFrame, names: Names) -> pl.Series:
    """Says what speaks for each rule that no record bears out, or that is in a concordance."""
    rows = (rules["hits"] == 0).arg_true()
    concept, target = (rules[column].gather(rows).to_numpy() for column in ("first", "target"))
    links = known.links
    link = links.find(concept, target)
    place, owner = spans(links.similar.indptr[concept], np.diff(links.similar.indptr)[concept])
    similar = links.similar.indices[place]
    lent = links.similar.data[place] * links.hits[links.find(similar, target[owner])]
    order = np.lexsort((lent, owner))
    lender = np.zeros(len(rows), np.int64)
    lender[owner[order]] = similar[order]  # The last, and so the greatest, stays.

    named, described = pl.Series(links.named[link]), pl.Series(links.described[link])
    shown = pl.Series(names.labels, dtype=pl.String)
    like = shown.zip_with(shown != "", names.sources).gather(lender)
    reason = pl.select(
        pl.when(rules["second"].gather(rows) != concept)
        .then(pl.lit("The two labels make up that of the target"))
        .when(named >= _ALIKE)
        .then(pl.lit("The labels are alike"))
        .when(pl.Series(links.lent[link] > 0))
        .then(pl.lit("Records on the similar concept “" + like + "” have the target"))
        .when(named >= described)
        .then(pl.lit("The labels have a part in common"))
        .otherwise(pl.lit("The texts have a part in common"))
    ).to_series()
    reasons = pl.repeat(None, len(rules), dtype=pl.String, eager=True).scatter(rows, reason)
    return known.advice.reasons(rules).fill_null(reasons) if known.advice else reasons
