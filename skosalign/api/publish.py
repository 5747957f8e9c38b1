"""The commands `publish` and `convert`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skosalign.alignments import protection
from skosalign.alignments.current import current
from skosalign.alignments.decisions import (
    DecisionsInput,
    decided,
    in_force,
    read_undecided,
    renaming_for,
)
from skosalign.alignments.read import AlignmentInput, read_alignment, streamed_alignment
from skosalign.alignments.write import as_edoal, credited
from skosalign.core import minting
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim
from skosalign.core.errors import InputError, report
from skosalign.core.iris import property_iri
from skosalign.core.vocabulary import Vocabulary
from skosalign.engine.verdicts import applied
from skosalign.io import rdf
from skosalign.io.detect import Document, Input, Mappings
from skosalign.io.encodings import takes_encoding
from skosalign.io.files import File, Source
from skosalign.io.rdf import Rdf
from skosalign.io.tables import Table
from skosalign.publishing import conversion, run
from skosalign.publishing.formats import format_for
from skosalign.publishing.publication import (
    Publication,
    accepted,
)
from skosalign.publishing.run import Destination, Request
from skosalign.publishing.vocabulary import WITHOUT_LOSS, Options, write_vocabulary
from skosalign.records.options import RecordOptions
from skosalign.records.read import RecordsInput, listed, records_for
from skosalign.vocabularies.read import VocabularyInput, in_dump, opened, read_vocabularies

if TYPE_CHECKING:
    import rdflib


@takes_encoding
def publish(
    alignment: AlignmentInput,
    output: File | None = None,
    *,
    format: str | None = None,
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    records: "RecordsInput | None" = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    decisions: DecisionsInput | None = None,
    accepted_only: bool = False,
    max_rules: int | None = None,
    title: str = "",
    creator: str = "",
    licence: str = "",
    base_iri: minting.BaseIri = None,
    without_iri: str | None = None,
    **keywords: Any,
) -> Publication:
    """Write the rules for other people's tools, in the format that is named or that the name tells.

    All formats hold the rules that are reliable alone, except "sparql", which keeps the vote: it
    writes a query, and beside it the rules as triples to load. `property` is the one by which
    those tools' records have subjects. Concepts known only by a label need a `base_iri`, unless
    `without_iri` is "omit" or "keep".
    """
    options = RecordOptions(**keywords)
    aim = Aim(min_precision, best_f1, cutoff)
    request = Request(format_for(output, format), aim, max_rules, base_iri, without_iri)
    inputs: list[object] = [alignment, source, target, decisions, options.context]
    inputs += [] if records is None else listed(records)
    destination = None if output is None else Destination(output, request.format, inputs)

    source, target = read_vocabularies(source, target)
    undecided = read_undecided(alignment)
    verdicts = in_force(undecided, alignment, decisions)
    working = current(applied(undecided, verdicts), source, target)
    working = credited(working, title, creator, licence)
    verdicts = renaming_for(working)(verdicts)
    if accepted_only:
        working, request, records = accepted(working), replace(request, aim=Aim()), None
    evidence = None if records is None else records_for(working, records, source, target, options)
    working = replace(working, property=property_iri(options.property or working.property))
    return run.publish(working, undecided, verdicts, evidence, request, destination)


@takes_encoding
def convert(
    alignment: "AlignmentInput | Vocabulary",
    output: File,
    *,
    format: str | None = None,
    title: str = "",
    creator: str = "",
    licence: str = "",
    base_iri: minting.BaseIri = None,
    without_iri: str | None = None,
    decisions: DecisionsInput | None = None,
    language: str = "",
    merge_graphs: bool = False,
    encoding: str = "",
) -> Alignment | Vocabulary:
    """Write an alignment in another format. A vocabulary is handed to `convert_vocabulary`.

    A table (.tsv, .csv) and EDOAL (.rdf) lose nothing. Any other format is written by `publish`.
    """
    protection.check_outputs([output], [alignment, decisions])
    document = (
        alignment if isinstance(alignment, Alignment | Vocabulary) else opened(alignment, _streamed)
    )
    if isinstance(document, Vocabulary) or (
        isinstance(document, Table | Rdf) and conversion.is_vocabulary(document, output, format)
    ):
        options = Options(title, creator, licence, base_iri, without_iri, language, merge_graphs)
        return write_vocabulary(document, output, None, options)
    rules = credited(conversion.rules_in(document), title, creator, licence)
    if conversion.loses_nothing(output, format):
        rules = rules if decisions is None else decided(rules, alignment, decisions)
        return conversion.write_all(rules, output, base_iri)
    request = Request(conversion.lossy_format(output, format), Aim(), None, base_iri, without_iri)
    return conversion.write_published(decided(rules, alignment, decisions), output, request)


def _streamed(source: Source) -> Alignment | Vocabulary | None:
    if (rules := streamed_alignment(source)) is None:
        return in_dump(source, WITHOUT_LOSS)
    report(rules.notices)
    return rules


def _opened(given: Input) -> Vocabulary | Document:
    return opened(given, lambda source: in_dump(source, WITHOUT_LOSS))


@takes_encoding
def to_graph(alignment: AlignmentInput, *, encoding: str = "") -> "rdflib.Graph":
    """The alignment as EDOAL in a graph, without loss."""
    from skosalign.io import graphs

    text = b"".join(as_edoal(read_alignment(alignment))).decode()
    return graphs.build(rdf.parse(text, rdf.SYNTAXES[".rdf"], graphs.NAME).statements)


@takes_encoding
def convert_vocabulary(
    vocabulary: VocabularyInput,
    output: File,
    *,
    alignment: "AlignmentInput | None" = None,
    decisions: DecisionsInput | None = None,
    title: str = "",
    creator: str = "",
    licence: str = "",
    base_iri: minting.BaseIri = None,
    without_iri: str | None = None,
    language: str = "",
    merge_graphs: bool = False,
    encoding: str = "",
) -> Vocabulary:
    """Write a thesaurus in another RDF syntax without loss, or a term list as SKOS.

    With an `alignment`, its concepts get the links that `publish` would write as SKOS. A term list
    without IRIs needs a `base_iri`; `language` is that of its columns that name none. A
    `Vocabulary` holds only what skosalign reads, so give the file to keep every triple.
    """
    protection.check_outputs([output], [vocabulary, alignment, decisions])
    document = vocabulary if isinstance(vocabulary, Vocabulary) else _opened(vocabulary)
    if isinstance(document, Mappings):
        raise InputError(str(vocabulary), "this is an alignment, not a vocabulary")
    links = None
    if alignment is not None:
        publication = publish(alignment, format="skos", decisions=decisions)
        conversion.report_losses(publication)
        links = publication.alignment
    options = Options(title, creator, licence, base_iri, without_iri, language, merge_graphs)
    return write_vocabulary(document, output, links, options)
