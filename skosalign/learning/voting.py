"""The default learner: rules that vote."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from skosalign.core.alignment import Alignment, ordered
from skosalign.core.arrays import Floats, Ints, as_matrix
from skosalign.core.curve import Curve
from skosalign.core.records import Records
from skosalign.core.text import counted
from skosalign.core.vocabulary import Vocabulary, shared_language
from skosalign.core.vote import DOUBT, confidence_of
from skosalign.learning import spelling
from skosalign.learning.counts import Counts
from skosalign.learning.evidence import Trial, evidence, trial
from skosalign.learning.model import Model

log = logging.getLogger(__name__)

#: With fewer records than this, the counts are taken as they are and all records measure them.
MIN_RECORDS_TO_FIT = 200
#: At most so many records, and firings, fit the model. As many others measure the result.
SAMPLE_RECORDS = 20_000
SAMPLE_FIRINGS = 2_000_000
_FITTING_BATCH = 4_000
_BATCH = 100_000


def learn(records: Records, source: Vocabulary | None, target: Vocabulary | None) -> Alignment:
    """Learn rules from records that all have concepts of both vocabularies."""
    log.info("Counting concepts and pairs in %s", counted(len(records), "record"))
    sources, has_source = as_matrix(records.source, len(records))
    targets, has_target = as_matrix(records.target, len(records))
    counts = Counts(has_source, has_target)
    overlaps = np.zeros((len(counts.left), 3), np.float32)
    if source and target:
        language = shared_language(source, target)
        overlaps = spelling.overlaps(
            counts, _labels(source, sources, language), _labels(target, targets, language)
        )

    shuffled = np.random.default_rng(0).permutation(len(records))
    half = len(records) // 2 if len(records) >= MIN_RECORDS_TO_FIT else 0
    # Threads would add up in varying order, and the same input must give the same bytes.
    with threadpool_limits(1):
        log.info("Weighing the evidence")
        model = Model(list(_trials(counts, overlaps, shuffled[:half], _FITTING_BATCH)))
        log.info("Trying the rules on held-out records")
        curve, alone = _curves(model, _trials(counts, overlaps, shuffled[half:], _BATCH))
        table = _table(model, counts, overlaps, sources, targets)
    return Alignment(table, method="vote", firing="vote", curve=curve, curve_alone=alone)


def _labels(vocabulary: Vocabulary, iris: pl.Series, language: str) -> list[str]:
    concepts = (vocabulary.concepts[iri] for iri in iris)
    return [concept.label(language) if concept.labels else "" for concept in concepts]


def _trials(counts: Counts, overlaps: Floats, records: Ints, batch: int) -> Iterator[Trial]:
    """Trials of the first of the records, each with about `batch` firings."""
    records = records[:SAMPLE_RECORDS]
    firings = counts.matched[records] @ np.diff(counts.starts)
    before = np.cumsum(firings) - firings
    for number in np.unique(before[before < SAMPLE_FIRINGS] // batch):
        yield trial(counts, overlaps, records[before // batch == number])


def _curves(model: Model, trials: Iterable[Trial]) -> tuple[Curve, Curve]:
    """The curves of the vote and of the rules alone, by the very numbers that get stored."""
    voted, alone, right = [], [], []
    records = expected = 0
    for part in trials:
        confidence, weight, strength, vote = model.numbers(part.evidence)
        total = np.bincount(part.ballot_record, weight[part.ballot_firing]).astype(np.int64)
        best = np.maximum.reduceat(strength, part.candidate_start)
        votes = np.add.reduceat(weight * vote, part.candidate_start)
        voted.append(confidence_of(best + votes // (total[part.candidate_record] + DOUBT)))
        alone.append(np.maximum.reduceat(confidence, part.candidate_start))
        right.append(part.right)
        records += part.records
        expected += part.expected
    truth = np.concatenate(right), records, expected
    return Curve.measure(np.concatenate(voted), *truth), Curve.measure(
        np.concatenate(alone), *truth
    )


def _table(
    model: Model, counts: Counts, overlaps: Floats, sources: pl.Series, targets: pl.Series
) -> pl.DataFrame:
    first, second = sources.gather(counts.first), sources.gather(counts.second)
    lefts = first.zip_with(first == second, first + " AND " + second)
    rules = np.flatnonzero(counts.is_rule(counts.left, counts.hits))
    parts = [
        pl.DataFrame(
            {
                "left": lefts.gather(counts.left[part]),
                "right": targets.gather(counts.target[part]),
                "support": counts.support[counts.left[part]],
                "hits": counts.hits[part],
                **model.numbers(evidence(counts, overlaps, part))._asdict(),
            }
        )
        for part in np.array_split(rules, len(rules) // _BATCH + 1)
    ]
    return ordered(pl.concat(parts).with_columns(relation=pl.lit("<")))
