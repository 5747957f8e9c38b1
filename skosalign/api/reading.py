"""Reads vocabularies, records and alignments from whatever the caller has."""

import logging
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from skosalign.core.alignment import DCT_SUBJECT, Alignment
from skosalign.core.problems import InputError, Notice, SkosalignError
from skosalign.core.records import Records
from skosalign.core.text import counted
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats import (
    alignment_table,
    edoal_reader,
    glossary,
    records_rdf,
    records_table,
    skos,
)
from skosalign.formats.documents import Document, Input, load
from skosalign.formats.iris import property_iri
from skosalign.formats.subjects import Scope, resolve
from skosalign.formats.tables import Table

log = logging.getLogger(__name__)

VocabularyInput: TypeAlias = "Input | Vocabulary"
AlignmentInput: TypeAlias = "Input | Alignment"
RecordsInput: TypeAlias = "Input | Sequence[Input]"


def report(notices: Iterable[Notice]) -> None:
    """Log each notice as a warning."""
    for notice in notices:
        log.warning("%s", notice)


def read_vocabulary(vocabulary: VocabularyInput) -> Vocabulary:
    """Read SKOS or OWL from a file or a graph, or a glossary from a table."""
    if isinstance(vocabulary, Vocabulary):
        return vocabulary
    document = load(vocabulary)
    result = glossary.read(document) if isinstance(document, Table) else skos.read(document)
    report(result.notices)
    return result


def read_alignment(alignment: AlignmentInput) -> Alignment:
    """Read a working or a published alignment from a table, an EDOAL file or a graph."""
    if isinstance(alignment, Alignment):
        return alignment
    result = alignment_in(load(alignment))
    report(result.notices)
    return result


def alignment_in(document: Document) -> Alignment:
    """The alignment that the document holds."""
    if isinstance(document, Table):
        return alignment_table.read(document)
    return edoal_reader.read(document)


def read_records(
    records: RecordsInput,
    *,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    source_scheme: str = "",
    target_scheme: str = "",
    property: str = DCT_SUBJECT,
) -> Records:
    """Read records from tables or RDF.

    RDF needs a vocabulary or a scheme (the beginning of the concepts' IRIs) for each side, to
    tell the concepts apart. In a table, these only filter out concepts that do not belong.
    """
    scopes = scope(source, source_scheme), scope(target, target_scheme)
    return records_in(load_all(records), *scopes, property)


def read_vocabularies(*vocabularies: "VocabularyInput | None") -> list[Vocabulary | None]:
    """Each of the vocabularies that is given."""
    return [None if given is None else read_vocabulary(given) for given in vocabularies]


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


def load_all(records: RecordsInput) -> list[Document]:
    """Open one input or several."""
    if not (inputs := listed(records)):
        raise SkosalignError("no record file is given")
    return [load(given) for given in inputs]


def records_in(
    documents: Sequence[Document], source: Scope, target: Scope, property: str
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


def dually_indexed(records: Records, documents: Sequence[Document]) -> Records:
    """The records with concepts of both vocabularies, of which there must be some."""
    ours = records.ids.filter(records.machine_made).to_list()
    report(Notice.of("Records whose target concepts skosalign assigned, not used", ours))
    if not len(both := records.dually_indexed()):
        raise InputError(
            ", ".join(document.name for document in documents),
            f"no record has concepts of both vocabularies. Of {counted(len(records), 'record')} "
            f"read, {records.having(records.source).sum():,} had source concepts "
            f"and {records.having(records.target).sum():,} had target concepts"
            + f", but in {len(ours):,} skosalign had assigned them"
            * bool(ours),
        )
    return both
