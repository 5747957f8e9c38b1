"""The command `learn`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from skosalign.api import reading
from skosalign.api.converting import check_alignment_output, convert
from skosalign.api.cutoffs import UNREACHABLE
from skosalign.api.naming import labels_for, scheme_of
from skosalign.api.reading import RecordsInput, VocabularyInput
from skosalign.core.alignment import DCT_SUBJECT, Alignment
from skosalign.core.curve import Aim
from skosalign.core.problems import Notice, SkosalignError, check_choice
from skosalign.core.records import Records
from skosalign.core.rule import Rule
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats.files import File
from skosalign.formats.iris import property_iri
from skosalign.learning import LEARNERS, Learner
from skosalign.learning.wang import Wang
from skosalign.publishing.highlights import highlights
from skosalign.translation.translation import Translation


@dataclass(frozen=True)
class Learning:
    """The alignment, and what it would do for the records with source concepts only.

    Of those `source_only` records, `reached` get a concept at the default cut-off, and another
    `suggested` get suggestions alone.
    """

    alignment: Alignment
    records: int
    dually_indexed: int
    source_only: int
    reached: int
    suggested: int

    @cached_property
    def highlights(self) -> list[Rule]:
        """A few rules that give an idea of the whole."""
        return highlights(self.alignment)


def learn(
    records: RecordsInput,
    output: File | None = None,
    *,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    source_scheme: str = "",
    target_scheme: str = "",
    property: str = DCT_SUBJECT,
    language: str = "",
    method: str | None = None,
    similarity: str | Sequence[str] | None = None,
    grouping: str | Sequence[str] | None = None,
    k: int | None = None,
    preference: float | None = None,
    training: str | None = None,
    sample: int | None = None,
    firing: str | None = None,
) -> Learning:
    """Learn rules from the records that are indexed with both vocabularies.

    The vocabularies give the rules their labels, in `language` if they have it. They also tell
    the concepts in RDF records apart: see `read_records`. The method is "vote", unless one of
    the options after it is given: those belong to "wang".
    """
    learner = _learner(
        method,
        similarity=[similarity] if isinstance(similarity, str) else similarity,
        grouping=[grouping] if isinstance(grouping, str) else grouping,
        k=k,
        preference=preference,
        training=training,
        sample=sample,
        firing=firing,
    )
    if output is not None:
        check_alignment_output(output, [*reading.listed(records), source, target])
    source, target = reading.read_vocabularies(source, target)
    everything, both = training_records(
        records, source, target, source_scheme, target_scheme, property
    )

    alignment = learner(both, source, target)
    sources, targets = alignment.source_concepts, alignment.target_concepts
    alignment = replace(
        alignment,
        labels=labels_for(target, targets, language) | labels_for(source, sources, language),
        source=scheme_of(source, both.source["concept"].unique())._replace(prefix=source_scheme),
        target=scheme_of(target, both.target["concept"].unique())._replace(prefix=target_scheme),
        property=property_iri(property),
        training=both.digest(),
    )
    reach = _reach(alignment, everything.to_be_converted())
    if output is not None:
        convert(alignment, output)
    return Learning(alignment, len(everything), len(both), *reach)


def training_records(
    records: RecordsInput,
    source: Vocabulary | None,
    target: Vocabulary | None,
    source_scheme: str,
    target_scheme: str,
    property: str,
) -> tuple[Records, Records]:
    """All the records, and those of them that can be learned from."""
    documents = reading.load_all(records)
    scopes = reading.scope(source, source_scheme), reading.scope(target, target_scheme)
    everything = _without_deprecated(reading.records_in(documents, *scopes, property), target)
    return everything, reading.dually_indexed(everything, documents)


def _learner(method: str | None, **options: Any) -> Learner:
    given = {name: value for name, value in options.items() if value is not None}
    method = method or ("wang" if given else "vote")
    check_choice("method", method, LEARNERS)
    if given and method != "wang":
        raise SkosalignError(f"--{next(iter(given))} belongs to --method wang, not to {method}")
    return Wang(**given) if given else LEARNERS[method]


def _without_deprecated(records: Records, target: Vocabulary | None) -> Records:
    """No rule may lead to a concept that is no longer to be used."""
    if target is None:
        return records
    used = records.target["concept"].unique().sort()
    deprecated = [iri for iri in used if target.concepts[iri].deprecated]
    reading.report(
        Notice.of("Deprecated target concepts, for which no rule is learned", deprecated)
    )
    return replace(records, target=records.target.filter(~pl.col("concept").is_in(deprecated)))


def _reach(alignment: Alignment, records: Records) -> tuple[int, int, int]:
    if not len(records):
        return 0, 0, 0
    cutoff = alignment.cutoff(Aim()) or UNREACHABLE
    translation = Translation.run(alignment, records, ~records.indexed, cutoff)
    reached = records.having(translation.assigned)
    suggested = records.having(translation.suggested) & ~reached
    return len(records), int(reached.sum()), int(suggested.sum())
