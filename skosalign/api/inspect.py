"""The command `inspect`."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from skosalign.alignments.read import alignment_in, facts_of, holds_alignment, streamed_alignment
from skosalign.core.errors import Notice, SkosalignError
from skosalign.core.iris import SKOS
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.io import headers
from skosalign.io.detect import Mappings
from skosalign.io.encodings import takes_encoding
from skosalign.io.endpoint import refuse_url
from skosalign.io.files import Source
from skosalign.io.rdf import Rdf
from skosalign.io.tables import Table
from skosalign.records.batch import RecordFile
from skosalign.records.formats import objects, opening, rdf
from skosalign.records.options import RecordOptions
from skosalign.records.read import RecordsInput, listed
from skosalign.records.survey import survey
from skosalign.vocabularies.formats import glossary, owl, skos
from skosalign.vocabularies.read import in_dump, in_own_format
from skosalign.vocabularies.survey import Fact, facts_about

log = logging.getLogger(__name__)

#: A vocabulary in RDF of more bytes than this is not searched for records.
_WHOLE = 2**24


@dataclass(frozen=True)
class Inspection:
    """What a file holds. `facts` counts its `concepts`, `records` or `cells`, usable or not."""

    kind: str
    facts: Mapping[str, Fact]
    notices: tuple[Notice, ...]


@takes_encoding
def inspect(file: RecordsInput, **keywords: Any) -> Inspection:
    """Say what a vocabulary, an alignment or records hold, and what is odd in them.

    Records may come in several files or a folder. Their facts have the command to run `next`.
    """
    options, inputs = RecordOptions(**keywords), listed(file)

    def as_records(files: Iterable[RecordFile]) -> Inspection:
        return Inspection("records", *survey(opening.unpacked(files), inputs, options))

    if not inputs:
        raise SkosalignError("no file is given")
    first = inputs[0]
    is_object = isinstance(first, Records) or objects.is_frame(first) or objects.is_marc(first)
    if len(inputs) > 1 or is_object or opening.is_folder(first):
        return as_records(opening.open_all(inputs, options))
    if isinstance(first, str | PathLike):
        refuse_url(first)
        source = Source(first)
        if (alignment := streamed_alignment(source)) is not None:
            return Inspection("alignment", facts_of(alignment), alignment.notices)
        if vocabulary := in_own_format(source):
            return _vocabulary(vocabulary)
        if found := opening.streamed(source, options):
            return as_records([found])
        if vocabulary := in_dump(source, _WHOLE):
            return _vocabulary(vocabulary)
        document = opening.parsed(source, options)
    else:
        document = opening.load(first, options.subject_property(), with_vocabulary=True)
    if isinstance(document, Mappings) or holds_alignment(document):
        alignment = alignment_in(document)
        return Inspection("alignment", facts_of(alignment), alignment.notices)
    if isinstance(document, Table):
        if "title" in map(headers.key, document.header):
            log.warning("If the rows are records, give --source-column and --target-column")
        return _vocabulary(glossary.read(document))
    return _triples(document, options.subject_property(), as_records)


def _triples(
    document: Rdf, property: str, as_records: Callable[[Iterable[RecordFile]], Inspection]
) -> Inspection:
    """RDF may hold a vocabulary, records, or both."""
    concepts = skos.concept_iris(document) or owl.classes(document)
    schemes = document.instances(SKOS + "ConceptScheme")
    has_records = rdf.has_records(document, property, besides=concepts | schemes)
    if not has_records and (concepts or any(p.startswith(SKOS) for p in document.by_predicate)):
        return _vocabulary(skos.read(document))
    records = as_records([rdf.record_file(document, property, 0, None)])
    if not concepts:
        return records
    vocabulary = _vocabulary(skos.read(document))
    notices = tuple(dict.fromkeys(vocabulary.notices + records.notices))
    return Inspection("vocabulary and records", {**vocabulary.facts, **records.facts}, notices)


def _vocabulary(vocabulary: Vocabulary) -> Inspection:
    return Inspection("vocabulary", *facts_about(vocabulary))
