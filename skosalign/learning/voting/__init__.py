"""The default learner: rules that vote."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from skosalign.core.alignment import Alignment
from skosalign.core.arrays import Flags, Floats, Ints
from skosalign.core.classes import Classes
from skosalign.core.clues import Clues
from skosalign.core.curve import Curve
from skosalign.core.memory import give_back
from skosalign.core.messages import counted
from skosalign.core.progress import meanwhile, threads
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.engine.vote import DOUBT, confidence_of
from skosalign.learning import clues
from skosalign.learning.voting import rules
from skosalign.learning.voting.candidates import Candidates
from skosalign.learning.voting.classes import classes_of
from skosalign.learning.voting.evidence import LeaveOneOutBatch, leave_one_out
from skosalign.learning.voting.gathering import gathered
from skosalign.learning.voting.model import Model
from skosalign.records.indexing import Indexing

log = logging.getLogger(__name__)

#: With fewer records than this, the counts are taken as they are and all records measure them.
MIN_RECORDS_TO_FIT = 200
#: At most so many records, and firings, fit the model. As many others measure the result.
SAMPLE_RECORDS = 12_000
SAMPLE_FIRINGS = 800_000
ENOUGH_TO_MEASURE = 10_000
#: So many firings are worked out at a time, and so many make one step of the fit.
_LEFT_OUT_BATCH, _FITTING_BATCH = 24_000, 3_000


class Vote:
    """A learner. Set `links` to those that `trust.weigh` gives, to have them count as evidence."""

    def __init__(self, max_rules: int | None = None, with_clues: bool = True) -> None:
        self._max_rules, self._with_clues = max_rules, with_clues
        self._clues: Clues | None = None
        self._model: Model | None = None
        self.links: pl.DataFrame | None = None
        self._classes = Classes()

    def __call__(
        self,
        records: Records,
        source: Vocabulary | None,
        target: Vocabulary | None,
        indexing: Indexing | None = None,
    ) -> Alignment:
        """Learn rules from records that all have concepts of both vocabularies.

        If they are only a sample, the `indexing` has all records.
        """
        indexing = indexing or Indexing.of(records)
        self._classes = classes = classes_of(records, indexing.concepts, source, target)
        middle = len(records) // 2 if len(records) >= MIN_RECORDS_TO_FIT else 0
        if not middle:  # Nothing could show how far to trust the vocabularies.
            source = target = None
        shuffled = np.random.default_rng(0).permutation(len(records))
        with _threads() as pool:
            some = np.roll(shuffled, -middle) if self._with_clues else shuffled[:0]
            to_try = len(records) if middle < ENOUGH_TO_MEASURE else SAMPLE_RECORDS
            counting = meanwhile(clues.count, records, some, to_try, source, target)
            give_back()
            log.info("Counting the concepts in %s", counted(indexing.records, "record"))
            known, names = gathered(indexing, classes.source, source, target, self.links)
            give_back()
            log.info("Weighing the evidence for %s", counted(len(known.left), "possible rule"))
            halves = [_batches(known, half) for half in np.split(shuffled, [middle])]
            model, bar, outcomes = self._fitted(known, halves, 0 < middle < ENOUGH_TO_MEASURE, pool)
            curve, alone = _curves(outcomes, classes.single)
            log.info("Keeping the rules that earn their place")
            give_back()
            table = rules.passing(known, model, bar, names, pool)
            del known
            give_back()
            table = rules.table(table, names)
            learned = Alignment(
                table, method="vote", firing="vote", curve=curve, curve_alone=alone, classes=classes
            )
            if counts := counting.result():
                held = clues.HeldOut(
                    np.concatenate([one.records for one in outcomes]), _votes(outcomes, names)
                )
                del outcomes  # to make room
                learned = clues.added(learned, counts, held, pool)
        self._model, self._clues = model if middle else None, learned.clues
        return learned

    def _fitted(
        self, known: Candidates, halves: list[list[Ints]], swaps: bool, pool: Executor
    ) -> tuple[Model, rules.Bar, list["_Outcome"]]:
        """The model is fitted on one half and tried on the other.

        If it `swaps`, a second model is fitted and tried the other way round, to measure on both.
        """
        fit, left_out = partial(_model, known, self._max_rules, pool), partial(leave_one_out, known)
        if not swaps:
            model, bar = fit(list(pool.map(left_out, halves[0])))
            log.info("Trying the rules on held-out records")
            tried = pool.map(lambda some: _outcome(model, bar, some, left_out(some)), halves[1])
            return model, bar, list(tried)
        first, second = (list(pool.map(left_out, half)) for half in halves)
        other = meanwhile(fit, second.copy())
        model, bar = fit(first.copy())
        log.info("Trying the rules on held-out records")
        outcomes = [*pool.map(partial(_outcome, model, bar), halves[1], second)]
        outcomes += pool.map(partial(_outcome, *other.result()), halves[0], first)
        return model, bar, outcomes

    def again(
        self, records: Records, source: Vocabulary | None, target: Vocabulary | None
    ) -> Alignment:
        """The rules of some of the same records, counted anew but weighed as before."""
        if self._model is None:
            return self(records, source, target)
        shuffled = np.random.default_rng(0).permutation(len(records))
        with _threads() as pool:
            some = shuffled if self._clues else shuffled[:0]
            counting = meanwhile(clues.count, records, some, 0, source, target)
            indexing = Indexing.of(records)
            known, names = gathered(indexing, self._classes.source, source, target, self.links)
            bar = rules.bar_for(known, self._model, self._max_rules, pool)
            table = rules.table(rules.passing(known, self._model, bar, names, pool), names)
            learned = Alignment(table, firing="vote", classes=self._classes)
            if self._clues and (counts := counting.result()):
                return clues.again(learned, self._clues, counts)
            return learned


@contextmanager
def _threads() -> Iterator[Executor]:
    # BLAS's threads would add up in varying order, and the same input must give the same bytes.
    with threadpool_limits(1), threads() as pool:
        yield pool


def _batches(known: Candidates, records: Ints) -> list[Ints]:
    """The first of the records, in batches to be left out of their own counts."""
    records = records[:SAMPLE_RECORDS]
    record, left = known.matched(records)
    firings = np.bincount(record, known.starts[left + 1] - known.starts[left], len(records))
    before = np.cumsum(firings) - firings
    batch = before // _LEFT_OUT_BATCH
    return [records[batch == number] for number in np.unique(batch[before < SAMPLE_FIRINGS])]


def _model(
    known: Candidates, max_rules: int | None, pool: Executor, parts: list[LeaveOneOutBatch]
) -> tuple[Model, rules.Bar]:
    """The fitted model, and what a rule must be worth. To save memory, the list is pruned."""

    def steps() -> list[LeaveOneOutBatch]:
        return [batch for part in parts for batch in part.split(_FITTING_BATCH)]

    def prune(place: int) -> None:
        parts[place] = _pruned(model, bar, parts[place])

    model = Model(parts, advised=bool(known.advice))
    model.draft(steps())
    bar = rules.bar_for(known, model, max_rules, pool)
    list(pool.map(prune, range(len(parts))))
    model.refine(steps())
    return model, bar


def _pruned(model: Model, bar: rules.Bar, part: LeaveOneOutBatch) -> LeaveOneOutBatch:
    return part.take(np.flatnonzero(bar.is_passed(model, part.evidence)))


class _Outcome(NamedTuple):
    """Some `records`, which have `expected` targets, and a row for each of their candidates.

    That has its confidence by the vote, and by the best rule alone.
    """

    records: Ints
    expected: int
    key: Ints
    record: Ints
    right: Flags
    voted: Floats
    alone: Floats


def _outcome(model: Model, bar: rules.Bar, records: Ints, part: LeaveOneOutBatch) -> _Outcome:
    """By the very numbers that get stored."""
    part = _pruned(model, bar, part)
    confidence, weight, strength, vote = model.numbers(part.evidence)
    total = np.bincount(part.ballot_record, weight[part.ballot_firing]).astype(np.int64)
    best = np.maximum.reduceat(strength, part.candidate_start)
    votes = np.add.reduceat(weight * vote, part.candidate_start)
    voted = confidence_of(best + votes // (total[part.candidate_record] + DOUBT))
    published = np.where(part.evidence.of_family, -1, confidence)
    alone = np.maximum.reduceat(published, part.candidate_start)
    candidates = part.candidate_key, part.candidate_record, part.right
    return _Outcome(records, part.expected, *candidates, voted, alone)


def _votes(outcomes: list[_Outcome], names: rules.Names) -> pl.DataFrame:
    record, target = np.divmod(np.concatenate([one.key for one in outcomes]), len(names.targets))
    confidence = np.concatenate([one.voted for one in outcomes])
    columns = {"record": record, "concept": names.targets.gather(target), "confidence": confidence}
    return pl.DataFrame(columns)


def _curves(outcomes: list[_Outcome], single: bool) -> tuple[Curve, Curve]:
    """With a `single` class to a record, only its best candidate counts in the vote."""
    right, voted, alone = map(np.concatenate, zip(*(one[-3:] for one in outcomes), strict=True))
    sizes = sum(len(one.records) for one in outcomes), sum(one.expected for one in outcomes)
    kept = np.concatenate(list(map(_is_best, outcomes))) if single else slice(None)
    return (
        Curve.measure(voted[kept], right[kept], *sizes),
        Curve.measure(alone[alone >= 0], right[alone >= 0], *sizes),
    )


def _is_best(outcome: _Outcome) -> Flags:
    order = np.lexsort((-outcome.voted, outcome.record))
    marks = np.zeros(len(order), bool)
    marks[order[np.diff(outcome.record[order], prepend=-1) > 0]] = True
    return marks
