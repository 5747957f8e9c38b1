"""Writes an alignment in another format: whole if the format allows, else as it is published."""

import logging
from pathlib import Path

from skosalign.alignments.current import current
from skosalign.alignments.decision_file import holds_decisions
from skosalign.alignments.formats import jskos, sssom
from skosalign.alignments.read import alignment_in, holds_alignment
from skosalign.alignments.write import as_text, is_edoal, is_lossless
from skosalign.core import minting
from skosalign.core.alignment import Alignment
from skosalign.core.decisions import Decisions
from skosalign.core.errors import InputError, SkosalignError, report
from skosalign.io import files, rdf
from skosalign.io.detect import Document
from skosalign.io.files import File
from skosalign.io.rdf import Rdf
from skosalign.io.tables import Table
from skosalign.publishing.formats import format_for
from skosalign.publishing.publication import Publication
from skosalign.publishing.run import Destination, Request, publish

log = logging.getLogger(__name__)


def is_vocabulary(document: Table | Rdf, output: File, format: str | None) -> bool:
    """A thesaurus with mapping links counts as an alignment if the output can only be one."""
    if isinstance(document, Table):
        return document.kind == "a glossary"
    if holds_alignment(document) or files.suffix(output) not in rdf.SYNTAXES:
        return False
    return format == "skos" if format else ".jskos." not in Path(output).name.lower()


def rules_in(document: Alignment | Document) -> Alignment:
    """The alignment that a document holds."""
    if isinstance(document, Alignment):
        return document
    if isinstance(document, Table) and holds_decisions(Path(document.name)):
        raise InputError(document.name, "this holds decisions; name the alignment they are about")
    rules = alignment_in(document)
    report(rules.notices)
    return rules


def loses_nothing(output: File, format: str | None) -> bool:
    """Whether the output can hold all of an alignment, as a table and EDOAL can."""
    return is_lossless(output) if format is None else format == "edoal" and is_edoal(output)


def write_all(rules: Alignment, output: File, base_iri: minting.BaseIri) -> Alignment:
    """Write every rule, as a table or as EDOAL."""
    if base_iri:
        rules = minting.rebased(rules, minting.bases_for(minting.lists_of(rules), base_iri))
    files.write({output: as_text(rules, output)})
    return rules


def lossy_format(output: File, format: str | None) -> str:
    """The format for an output that cannot hold all of an alignment."""
    if not format and files.suffix(output) not in (*rdf.SYNTAXES, *jskos.SUFFIXES, *sssom.SUFFIXES):
        raise SkosalignError(
            f"{output}: name an alignment .tsv for a table, .rdf for EDOAL, .ttl for SKOS, "
            ".sssom.tsv for SSSOM or .json for JSKOS"
        )
    return format_for(output, format)


def write_published(rules: Alignment, output: File, request: Request) -> Alignment:
    """Write the rules that `publish` would choose, and log what the format loses."""
    if rules.curve or rules.threshold:
        log.warning("That format holds only the rules that stand alone, as `publish` chooses them")
    destination = Destination(output, request.format, [])
    result = publish(current(rules, None, None), rules, Decisions(), None, request, destination)
    report_losses(result)
    return result.alignment


def report_losses(result: Publication) -> None:
    """Log the rules that the format left out or weakened."""
    for verb, notices in (("Left out", result.omissions), ("Weakened", result.weakened)):
        for notice in notices:
            log.warning("%s. %s", verb, notice)
