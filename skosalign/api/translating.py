"""The command `translate`."""

import logging
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Unpack

import polars as pl

from skosalign.api import reading
from skosalign.api.alignments import AlignmentInput
from skosalign.api.applying import current, read_for
from skosalign.api.cutoffs import settle
from skosalign.api.deciding import read_decided
from skosalign.api.reading import VocabularyInput
from skosalign.api.records import RecordOptions, load_all
from skosalign.core.curve import Aim
from skosalign.core.problems import InputError, Notice, SkosalignError, check_choice
from skosalign.core.records import Records
from skosalign.core.text import counted
from skosalign.formats import files, rdf, records_rdf, records_table, reports, tables
from skosalign.formats.documents import Input
from skosalign.formats.files import File
from skosalign.formats.iris import property_iri
from skosalign.translation.translation import ENGINES, Translation, Translator

if TYPE_CHECKING:
    import rdflib

log = logging.getLogger(__name__)


def translate(
    alignment: AlignmentInput,
    records: Input,
    output: File | None = None,
    *,
    engine: str = "process",
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    explain: File | None = None,
    untranslated: File | None = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    decisions: File | None = None,
    **options: Unpack[RecordOptions],
) -> Translation:
    """Add target concepts to the records that have none.

    `output` gets the records with their new concepts, `explain` a table of the rules behind each
    concept, and `untranslated` a table of the records that got none. By default, 80% of the
    assigned concepts are expected to be right.
    """
    aim = Aim(min_precision, best_f1, cutoff)
    check_choice("engine", engine, ENGINES)
    files.check_outputs(
        [output, explain, untranslated], [alignment, records, source, target, decisions]
    )
    if output is not None and files.suffix(output) not in (*tables.SUFFIXES, *rdf.SYNTAXES):
        raise SkosalignError(f"{output}: name it .tsv, .csv, or {', '.join(rdf.SYNTAXES)} for RDF")

    source, target = reading.read_vocabularies(source, target)
    rules = read_decided(alignment, decisions)
    alignment = current(rules, source, target)
    [document] = load_all(records, options.get("property") or rules.property)
    read = read_for(rules, [document], source, target, options)
    property = property_iri(options.get("property") or alignment.property)
    if read.source.is_empty():
        problem = f"of {counted(len(read), 'record')} read, none has a source concept"
        swapped = ", but some have target concepts: are the two swapped?" * read.indexed.any()
        raise InputError(document.name, problem + swapped)
    if output is not None:
        _check_change_of_format(document, read, output)
    unknown = set(read.source["concept"].unique()) - set(alignment.source_concepts)
    reading.report(Notice.of("Source concepts that no rule mentions", sorted(unknown)))

    log.info("Translating %s", counted(int((~read.indexed).sum()), "record"))
    result = Translator(alignment, settle(alignment, aim), engine)(read, ~read.indexed)
    outputs = {}
    if output is not None:
        outputs[output] = _records_text(result, document, property, output)
    if explain is not None:
        outputs[explain] = reports.write(result.explanation(), explain)
    if untranslated is not None:
        outputs[untranslated] = reports.write(_worklist(result), untranslated)
    files.write(outputs)
    return result


def annotations_graph(translation: Translation, property: str | None = None) -> "rdflib.Graph":
    """The assigned concepts and their confidences, ready to be added to a graph of records."""
    from skosalign.formats import graphs

    property = property_iri(property or translation.alignment.property)
    return graphs.build(
        records_rdf.additions(translation.named(translation.assigned), property, {})
    )


def _check_change_of_format(
    document: tables.Table | rdf.Rdf, records: Records, output: File
) -> None:
    from_table = isinstance(document, tables.Table)
    if from_table == (files.suffix(output) in tables.SUFFIXES):
        return
    if records.machine_made.any():
        raise InputError(
            document.name,
            "it holds an earlier translation, which in another format would pass for people's "
            "work. Translate the original records, or keep the format",
        )
    log.warning(
        "%s gets only the ids and the source and target concepts, not other %s",
        output,
        "columns" if from_table else "triples",
    )


def _records_text(
    result: Translation, read: tables.Table | rdf.Rdf, property: str, output: File
) -> Iterator[str]:
    assigned = result.named(result.assigned)
    if files.suffix(output) in tables.SUFFIXES:
        table = read if isinstance(read, tables.Table) else records_table.tabulate(result.records)
        separator = tables.separator_for(output, table.separator)
        return records_table.write(table, assigned, result.named(result.suggested), separator)
    if isinstance(read, rdf.Rdf):
        graphs = records_rdf.graphs_of(read, property, set(result.records.source["concept"]))
        added = records_rdf.additions(assigned, property, graphs)
        return rdf.serialize(chain(read.statements, added), read.prefixes, output)
    added = records_rdf.additions(assigned, property, {})
    return rdf.serialize(chain(records_rdf.statements(result.records, property), added), {}, output)


def _worklist(result: Translation) -> pl.DataFrame:
    """The records that got no concept, with their subjects and suggestions in words."""
    labels = dict(result.alignment.labels)
    words = pl.col("concept").replace(labels)
    guesses = pl.format("{} ({})", words, pl.col("confidence").round(2))
    subjects = result.named(result.records.source).group_by("record")
    suggestions = result.named(result.suggested).group_by("record")
    schema = {"record": pl.String, "reason": pl.String}
    return (
        pl.DataFrame(list(result.untranslated.items()), schema=schema, orient="row")
        .join(subjects.agg(subjects=words.str.join("; ")), "record", "left", maintain_order="left")
        .join(
            suggestions.agg(suggestions=guesses.str.join("; ")),
            "record",
            "left",
            maintain_order="left",
        )
        .fill_null("")
    )
