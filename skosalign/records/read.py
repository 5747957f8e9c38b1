"""Reads records from whatever the caller has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.errors import Notice, SkosalignError, report
from skosalign.core.iris import namespace
from skosalign.core.records import Records
from skosalign.core.vocabulary import Concept, Vocabulary
from skosalign.io.encodings import takes_encoding
from skosalign.io.rdf import Rdf
from skosalign.records import batch
from skosalign.records.batch import SIDES, SOURCE, TARGET
from skosalign.records.classes import cuts_of
from skosalign.records.formats import objects, opening
from skosalign.records.formats.opening import OneInput
from skosalign.records.formats.rdf import record_file
from skosalign.records.options import RecordOptions
from skosalign.records.resolving import resolver
from skosalign.records.resolving.gather import gather
from skosalign.records.resolving.implied import Forms
from skosalign.records.resolving.lookup import ALIKE, VocabularyLookup
from skosalign.records.resolving.resolver import Resolver
from skosalign.vocabularies import schemes
from skosalign.vocabularies.columns import Concepts
from skosalign.vocabularies.headings import Heading
from skosalign.vocabularies.read import VocabularyInput, read_vocabularies
from skosalign.vocabularies.releases import Release

RecordsInput: TypeAlias = "OneInput | Sequence[OneInput]"


@takes_encoding
def read_records(
    records: RecordsInput,
    *,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    **keywords: Any,
) -> Records:
    """Read records from files in any format, folders, graphs or endpoints.

    Unless the columns of a table tell the sides apart, each needs a vocabulary or a scheme: a
    code such as "lcsh", or the beginning of its concepts' IRIs. In such a table, a vocabulary or
    a beginning only filters out concepts that do not belong.

    Every function that takes a file of records takes the result too.
    """
    options = RecordOptions(**keywords)
    source, target = read_vocabularies(source, target)
    forms = Forms()
    resolver = resolver_for(source, target, options, forms=forms)
    read = gathered(opened(records, options), resolver, options)
    return replace(read, wordings=forms.commonest())


def resolver_for(
    source: Vocabulary | None,
    target: Vocabulary | None,
    options: RecordOptions,
    rules: Alignment | None = None,
    forms: Forms | None = None,
) -> Resolver:
    """Subjects are looked up in the vocabulary, or else in the rules, or else among themselves."""
    completed, lookups = options.completed_from(rules), list[VocabularyLookup]()
    for side, vocabulary in zip(SIDES, (source, target), strict=True):
        name = f"{side}_scheme"
        lookup = VocabularyLookup(
            side, getattr(completed, name) or "", bool(getattr(options, name))
        )
        if vocabulary is not None:
            known = _with_withdrawn(vocabulary, lookups[SOURCE]) if lookups else vocabulary.concepts
            lookup.scheme = lookup.scheme or vocabulary.code
            lookup = lookup.with_concepts(known, {})
        elif rules is not None:
            concepts = rules.source_concepts if side == "source" else rules.target_concepts
            concepts = concepts + rules.classes.broader * (side == "target")
            # Formats such as SSSOM do not remember the code.
            lookup.scheme = lookup.scheme or schemes.minted_in(concepts)
            lookup = lookup.with_rules(concepts, rules.labels, rules.fields)
            lookup.has_roles = side == "source" and resolver.ROLES in rules.reading
        if rules is not None:
            lookup.lenient = resolver.recalled(side, rules.reading)
        lookups.append(lookup)
    made = Resolver(lookups[SOURCE], lookups[TARGET], completed, forms, learns=rules is None)
    made.cuts = {} if rules is None else cuts_of(rules)
    return made


def _with_withdrawn(target: Vocabulary, source: VocabularyLookup) -> Mapping[str, Concept]:
    """The target concepts, with the withdrawn ones that old records may still have.

    A source concept that a target says it replaces is not one of them.
    """
    if not target.withdrawn:
        return target.concepts
    own = set(map(namespace, target.concepts))

    def was_target(iri: str) -> bool:
        certainty = source.certainty(Heading(ids=(iri,)))
        return certainty <= ALIKE if namespace(iri) in own else bool(source) and not certainty

    former = {iri: concept for iri, concept in target.withdrawn.items() if was_target(iri)}
    if isinstance(target.concepts, Concepts):
        return target.concepts.plus(former)
    return {**target.concepts, **former}


def opened(records: RecordsInput, options: RecordOptions) -> Iterable[batch.RecordFile]:
    """The files of all inputs."""
    if not (inputs := listed(records)):
        raise SkosalignError("no record file is given")
    return opening.unpacked(opening.open_all(inputs, options))


def gathered(
    files: Iterable[batch.RecordFile], resolver: Resolver, options: RecordOptions
) -> Records:
    """The records of all the files."""
    read = gather(files, resolver, options.machine_made)
    report(read.notices)
    return read


def listed(records: RecordsInput) -> list[OneInput]:
    """One input or several, as a list."""
    if isinstance(records, Sequence) and not (isinstance(records, str) or objects.is_marc(records)):
        return list(records)
    return [records]


def records_for(
    rules: Alignment,
    records: RecordsInput,
    source: Vocabulary | None,
    target: Vocabulary | None,
    options: RecordOptions,
) -> Records:
    """The records to use with these rules, which supply any options that are not given."""
    resolver = resolver_for(source, target, options, rules)
    options = options.completed_from(rules)
    return with_successors(gathered(opened(records, options), resolver, options), target)


def read_for(
    rules: Alignment,
    documents: Sequence[Rdf],
    source: Vocabulary | None,
    target: Vocabulary | None,
    options: RecordOptions,
) -> Records:
    """Like `records_for`, for RDF that is already parsed."""
    property = options.completed_from(rules).subject_property()
    files = (record_file(rdf, property, n, None) for n, rdf in enumerate(documents))
    records = gather(files, resolver_for(source, target, options, rules), False)
    report(records.notices)
    return records


def with_successors(records: Records, target: Vocabulary | None) -> Records:
    """Replace each retired target that has one successor."""
    used = records.target["concept"]
    if not (successors := successors_of(used, target)):
        return records
    moved = records.target.with_columns(used.replace(successors)).unique().sort("record", "concept")
    return replace(records, target=moved)


def successors_of(used: pl.Series, target: Vocabulary | None) -> dict[str, str]:
    """The successor of each of the concepts that is retired and has one."""
    successors = Release(target).replacements(used.unique().sort()) if target else {}
    report(Notice.of("Replaced target concepts, read as their successors", list(successors)))
    return successors
