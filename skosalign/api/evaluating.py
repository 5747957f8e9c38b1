"""The command `evaluate`."""

import logging

from skosalign.api import reading
from skosalign.api.applying import prepare
from skosalign.api.cutoffs import settle
from skosalign.api.reading import AlignmentInput, RecordsInput, VocabularyInput
from skosalign.core.curve import Aim
from skosalign.core.problems import Notice
from skosalign.evaluation.scores import Scores, score

log = logging.getLogger(__name__)


def evaluate(
    alignment: AlignmentInput,
    records: RecordsInput,
    *,
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    source_scheme: str = "",
    target_scheme: str = "",
    property: str | None = None,
) -> Scores:
    """Translate dually indexed records, and compare the result with their real targets."""
    aim = Aim(min_precision, best_f1, cutoff)
    source, target = reading.read_vocabularies(source, target)
    documents = reading.load_all(records)
    alignment, everything = prepare(
        alignment, documents, source, target, source_scheme, target_scheme, property
    )
    both = reading.dually_indexed(everything, documents)
    others = everything.ids.filter(
        ~everything.ids.is_in(both.ids.implode()) & ~everything.machine_made
    )
    reading.report(Notice.of("Records without both vocabularies, not scored", others.to_list()))
    if both.digest() == alignment.training:
        log.warning("The rules were learned from these very records, so the scores are too high")
    return score(alignment, both, settle(alignment, aim), target)
