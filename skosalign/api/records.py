"""Reads records from whatever the caller has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias, TypedDict, Unpack

import polars as pl

from skosalign.api.naming import labels_for, scheme_of
from skosalign.api.reading import VocabularyInput, read_vocabularies, read_vocabulary, report
from skosalign.core.alignment import DCT_SUBJECT, Alignment
from skosalign.core.problems import InputError, Notice, SkosalignError
from skosalign.core.records import Records
from skosalign.core.text import counted
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats import records_rdf, records_table
from skosalign.formats.documents import Input, load
from skosalign.formats.iris import property_iri
from skosalign.formats.rdf import Rdf
from skosalign.formats.subjects import Scope, resolve
from skosalign.formats.tables import Table

RecordsInput: TypeAlias = "Input | Sequence[Input]"


class RecordOptions(TypedDict, total=False):
    """How to read records. Every function that reads some takes these keywords."""

    source_scheme: str
    target_scheme: str
    property: str | None


@dataclass(frozen=True)
class Catalogue:
    """All records, the `dually_indexed` ones that can be learned from, and their vocabularies."""

    records: Records
    dually_indexed: Records
    source: Vocabulary | None
    target: Vocabulary | None
    options: RecordOptions

    def named(self, alignment: Alignment, language: str = "") -> Alignment:
        """The alignment with its labels, and all that is needed to read such records again."""
        source, target = (
            scheme_of(vocabulary, annotations["concept"].unique())._replace(prefix=prefix)
            for vocabulary, annotations, prefix in (
                (self.source, self.dually_indexed.source, self.options.get("source_scheme", "")),
                (self.target, self.dually_indexed.target, self.options.get("target_scheme", "")),
            )
        )
        return replace(
            alignment,
            labels=labels_for(self.target, alignment.target_concepts, language)
            | labels_for(self.source, alignment.source_concepts, language),
            source=source,
            target=target,
            property=property_iri(self.options.get("property") or DCT_SUBJECT),
        )


def read_catalogue(
    records: RecordsInput,
    source: "VocabularyInput | None",
    target: "VocabularyInput | None",
    options: RecordOptions,
) -> Catalogue:
    """The records to learn from."""
    source, target = read_vocabularies(source, target)
    read = _without_deprecated(
        read_records(records, source=source, target=target, **options), target
    )
    return Catalogue(read, dually_indexed(read), source, target, options)


def read_records(
    records: RecordsInput,
    *,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    **options: Unpack[RecordOptions],
) -> Records:
    """Read records from tables or RDF.

    RDF needs a vocabulary or a scheme (the beginning of the concepts' IRIs) for each side, to
    tell the concepts apart. In a table, these only filter out concepts that do not belong.
    """
    return records_in(
        load_all(records, options.get("property") or DCT_SUBJECT),
        scope(source, options.get("source_scheme", "")),
        scope(target, options.get("target_scheme", "")),
        options.get("property") or DCT_SUBJECT,
    )


def scope(vocabulary: "VocabularyInput | None", prefix: str) -> Scope:
    """What the user has said of a vocabulary."""
    concepts = () if vocabulary is None else read_vocabulary(vocabulary).concepts
    return Scope(concepts, prefix, closed=bool(concepts or prefix))


def listed(records: RecordsInput) -> list[Input]:
    """One input or several, as a list."""
    return (
        list(records)
        if isinstance(records, Sequence) and not isinstance(records, str)
        else [records]
    )


def load_all(records: RecordsInput, property: str) -> list[Table | Rdf]:
    """Open one input or several."""
    if not (inputs := listed(records)):
        raise SkosalignError("no record file is given")
    documents = []
    for given in inputs:
        if isinstance(document := load(given, property_iri(property), vocabulary=False), Alignment):
            raise InputError(str(given), "this is an alignment, not records")
        documents.append(document)
    return documents


def records_in(
    documents: Sequence[Table | Rdf], source: Scope, target: Scope, property: str
) -> Records:
    """The records of all the documents."""
    property = property_iri(property)
    stated = [
        records_table.read(d) if isinstance(d, Table) else records_rdf.read(d, property, number)
        for number, d in enumerate(documents)
    ]
    records = resolve(stated, source, target)
    report(records.notices)
    return records


def dually_indexed(records: Records) -> Records:
    """The records with concepts of both vocabularies, of which there must be some."""
    ours = records.ids.filter(records.machine_made).to_list()
    report(Notice.of("Records whose target concepts skosalign assigned, not used", ours))
    if not len(both := records.dually_indexed()):
        raise InputError(
            records.name,
            f"no record has concepts of both vocabularies. Of {counted(len(records), 'record')} "
            f"read, {records.having(records.source).sum():,} had source concepts "
            f"and {records.having(records.target).sum():,} had target concepts"
            + f", but in {len(ours):,} skosalign had assigned them"
            * bool(ours),
        )
    return both


def _without_deprecated(records: Records, target: Vocabulary | None) -> Records:
    """No rule may lead to a concept that is no longer to be used."""
    if target is None:
        return records
    used = records.target["concept"].unique().sort()
    deprecated = [iri for iri in used if target.concepts[iri].deprecated]
    report(Notice.of("Deprecated target concepts, for which no rule is learned", deprecated))
    return replace(records, target=records.target.filter(~pl.col("concept").is_in(deprecated)))
