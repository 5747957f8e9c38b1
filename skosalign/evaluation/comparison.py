"""Runs every method on one split of the records."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product, zip_longest

import polars as pl

from skosalign.core.alignment import Alignment, Firing
from skosalign.core.curve import Aim, Curve, Cutoff
from skosalign.core.errors import SkosalignError
from skosalign.core.expression import concepts_of
from skosalign.core.messages import counted
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.evaluation.scores import Scores, score
from skosalign.learning import one_to_one, rating, samples, voting
from skosalign.learning.wang import K
from skosalign.learning.wang.grouping import Groups
from skosalign.learning.wang.similarity import SIMILARITIES
from skosalign.records import batch
from skosalign.records.options import RecordOptions
from skosalign.records.read import RecordsInput, gathered, opened, resolver_for, with_successors
from skosalign.records.training import TrainingData, training_from
from skosalign.vocabularies import read

log = logging.getLogger(__name__)

SWEEP = (1, 2, 3, 5, 10, 20)
PAPER_GROUPINGS = ("ranking", "clustering")
PAPER_FIRINGS: tuple[Firing, ...] = ("equal", "contains", "within", "all")
VOTE, BASELINE, POOLED = "vote", "one-to-one", "pooled"
_SMALLEST_STEP = 100


@dataclass(frozen=True)
class Run:
    """One method, trained on one set, scored on the test records.

    `left` and `right` are the mean numbers of concepts in a rule. `curve` is measured on the
    test records, with confidences from the training records alone.
    """

    method: str
    training: str
    firing: Firing
    k: int | None
    records: int
    rules: int
    left: float
    right: float
    converged: bool
    scores: Scores
    curve: Curve = field(repr=False)


@dataclass(frozen=True)
class Comparison:
    """All runs. `sets` has the numbers of records and of concepts in each set."""

    sets: Mapping[str, tuple[int, int]]
    runs: tuple[Run, ...]
    learning_curve: tuple[Run, ...]


@dataclass(frozen=True)
class Comparer:
    """Compares methods on one set of test records."""

    test: Records
    source: Vocabulary | None
    target: Vocabulary | None

    def compare(self, train: Records, sample: int, ks: tuple[int, ...], grow: bool) -> Comparison:
        """Run all methods, with each k in `ks`. With `grow`, a learning curve is measured too."""
        sets = {"random": samples.sample(train, sample)}
        if len(rich := samples.rich(train)):
            sets["rich"] = samples.sample(rich, sample)
        else:
            log.warning("No training record has %d concepts, so there is no rich set", samples.RICH)
        groups = {
            (name, similarity): Groups(records, similarity, max(ks))
            for (name, records), similarity in product(sets.items(), SIMILARITIES)
        }
        for each in groups.values():
            each.check("clustering")

        runs: list[Run] = []
        for name, records in sets.items():
            log.info("Training on the %s set of %s", name, counted(len(records), "record"))
            own = {similarity: groups.pop((name, similarity)) for similarity in SIMILARITIES}
            runs += self._paper(name, records, own)
            if name == "random":
                runs += self._variants(records, own, ks)
            runs += self._ours(name, records)
        curve = tuple(self._learning_curve(train)) if grow else ()
        sizes = {
            name: _size(records)
            for name, records in {"all": train, **sets, "test": self.test}.items()
        }
        return Comparison(sizes, tuple(runs), curve)

    def _paper(self, name: str, records: Records, own: Mapping[str, Groups]) -> Iterator[Run]:
        for (similarity, groups), grouping in product(own.items(), PAPER_GROUPINGS):
            sides = groups.sides(grouping, K)
            for firing in PAPER_FIRINGS if name == "random" else PAPER_FIRINGS[-1:]:
                run = self._listed(f"{similarity} {grouping}", name, sides, records, firing)
                if grouping == "ranking":
                    yield replace(run, k=K)
                else:
                    yield replace(run, converged=groups.clustering.converged)

    def _variants(
        self, records: Records, own: Mapping[str, Groups], ks: tuple[int, ...]
    ) -> Iterator[Run]:
        log.info("Trying other values of k, overlapping groups and combinations")
        for similarity, groups in own.items():
            for k in sorted(set(ks) - {K}):
                sides = groups.sides("ranking", k)
                yield replace(
                    self._listed(f"{similarity} ranking", "random", sides, records, "all"), k=k
                )
            sides = groups.sides("overlapping", K)
            run = self._listed(f"{similarity} overlapping", "random", sides, records, "all")
            yield replace(run, converged=groups.clustering.converged)
        pooled = pl.concat(g.sides(way, K) for g in own.values() for way in PAPER_GROUPINGS)
        converged = all(groups.clustering.converged for groups in own.values())
        for firing in ("all", "cascade"):
            yield replace(
                self._listed(POOLED, "random", pooled, records, firing), converged=converged
            )

    def _ours(self, name: str, records: Records) -> Iterator[Run]:
        yield self._listed(BASELINE, name, one_to_one.sides(records), records, "contains")
        # The other methods see only the subjects, so this one gets no more.
        alignment = voting.Vote(with_clues=False)(records, self.source, self.target)
        cutoff = alignment.cutoff(Aim(best_f1=True))
        assert cutoff is not None
        yield self._run(VOTE, name, alignment, records, cutoff)

    def _learning_curve(self, train: Records) -> Iterator[Run]:
        sizes = [len(train) >> halvings for halvings in range(5, -1, -1)]
        for size in sizes:
            if size >= min(_SMALLEST_STEP, sizes[-2]) and size:
                log.info("The learning curve at %s", counted(size, "record"))
                yield from self._ours(
                    "all" if size == len(train) else "random", samples.sample(train, size)
                )

    def _listed(
        self, method: str, name: str, sides: pl.DataFrame, records: Records, firing: Firing
    ) -> Run:
        """As in the paper, every rule fires, whatever its confidence."""
        return self._run(
            method, name, rating.counted_on(sides, records, firing), records, Cutoff(0)
        )

    def _run(
        self, method: str, name: str, alignment: Alignment, records: Records, cutoff: Cutoff
    ) -> Run:
        left, right = (
            concepts_of(alignment.table[side]).list.len().sum() / max(len(alignment), 1)
            for side in ("left", "right")
        )
        return Run(
            method=method,
            training=name,
            firing=alignment.firing,
            k=None,
            records=len(records),
            rules=len(alignment),
            left=float(left),
            right=float(right),
            converged=True,
            scores=score(alignment, self.test, cutoff, self.target),
            curve=rating.curve(alignment, self.test),
        )


def _size(records: Records) -> tuple[int, int]:
    return len(records), records.source["concept"].n_unique() + records.target["concept"].n_unique()


def read_split(
    records: RecordsInput,
    source: Vocabulary | None,
    target: Vocabulary | None,
    options: RecordOptions,
    one_in: int,
) -> tuple[TrainingData, Records]:
    """The training records as `learn` reads them, and the test records as `evaluate` does.

    A vocabulary that is built from the records' headings then gets none from the test records.
    """
    files = [_in_memory(file) for file in opened(records, options)]
    both = training_from(files, source, target, options).dually_indexed
    rest, held = samples.split(both, one_in)
    if not (len(rest) and len(held)):
        few = counted(len(both), "dually indexed record")
        raise SkosalignError(f"{few} cannot be split into a training set and a test set")
    is_held = pl.col("id").is_in(held.ids.implode())
    with _without_notices():
        train = training_from((_only(file, ~is_held) for file in files), source, target, options)
        resolver = resolver_for(source, target, options, _naming_all(train))
        test = gathered((_only(file, is_held) for file in files), resolver, options)
        return train, with_successors(test, target).dually_indexed()


def _in_memory(file: batch.RecordFile) -> batch.RecordFile:
    """The file with its records in memory, because an endpoint or a pipe can be read only once."""
    batches = [replace(some, write=None) for some in file.batches(False)]
    return file.giving(lambda _: iter(batches))


def _only(file: batch.RecordFile, wanted: pl.Expr) -> batch.RecordFile:
    """The file with the subjects of the wanted records only."""

    def batches(whole: bool) -> Iterator[batch.Batch]:
        for some in file.batches(whole):
            marks = some.records.select(wanted).to_series()
            yield replace(some, subjects=some.subjects.filter(marks[some.subjects["record"]]))

    return file.giving(batches)


def _naming_all(train: TrainingData) -> Alignment:
    """An alignment that knows each concept which any method may have a rule for."""
    pairs = pl.DataFrame(list(zip_longest(*train.used)), ["left", "right"], orient="row")
    return train.named(Alignment(pairs.fill_null(strategy="forward")))


@contextmanager
def _without_notices() -> Iterator[None]:
    """Keeps the notices about all the records from being repeated for each part of them."""

    def never(_: object) -> bool:
        return False

    read.log.addFilter(never)
    try:
        yield
    finally:
        read.log.removeFilter(never)
