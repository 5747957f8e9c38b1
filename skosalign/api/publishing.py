"""The command `publish`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias, Unpack

from skosalign.api import cutoffs, publications
from skosalign.api.alignments import AlignmentInput
from skosalign.api.applying import current, records_for
from skosalign.api.credits import credited
from skosalign.api.deciding import read_decided
from skosalign.api.publications import Express, Publication
from skosalign.api.reading import VocabularyInput, read_vocabularies, report
from skosalign.api.records import RecordOptions, RecordsInput, listed
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim
from skosalign.core.problems import Notice, SkosalignError, check_choice
from skosalign.formats import (
    claims,
    construct,
    edoal_writer,
    files,
    jskos_mappings,
    minting,
    rdf,
    skos_mappings,
    sssom_writer,
    tables,
)
from skosalign.formats.files import File
from skosalign.formats.iris import property_iri
from skosalign.publishing import expressing

Texts: TypeAlias = Mapping[Path, Iterable[str]]
_QUERIES = (".rq", ".sparql")


class Format(NamedTuple):
    """`express` fits plain rules to the format, which `joins` them by AND and OR, or cannot."""

    suffixes: tuple[str, ...]
    write: Callable[[Alignment, Path], Texts]
    express: Express
    joins: bool = False


#: Where no format is named, the first one with the output's ending is taken.
FORMATS = {
    "edoal": Format(edoal_writer.SUFFIXES, edoal_writer.files, expressing.whole, joins=True),
    "level0": Format(edoal_writer.SUFFIXES, edoal_writer.level0_files, expressing.level0),
    "jskos": Format(jskos_mappings.SUFFIXES, jskos_mappings.files, expressing.jskos),
    "skos": Format(tuple(rdf.SYNTAXES), skos_mappings.files, expressing.skos),
    "sssom": Format(sssom_writer.SUFFIXES, sssom_writer.files, expressing.sssom),
    "construct": Format(_QUERIES, construct.files, expressing.construct, joins=True),
}
#: The one format that keeps the firing of a working alignment.
SPARQL = "sparql"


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
    decisions: File | None = None,
    accepted_only: bool = False,
    max_rules: int | None = None,
    title: str = "",
    creator: str = "",
    licence: str = "",
    base_iri: minting.BaseIri = None,
    without_iri: str | None = None,
    **options: Unpack[RecordOptions],
) -> Publication:
    """Write the rules for other people's tools, in the format that is named or that the name tells.

    All formats hold the rules that are reliable alone, except "sparql", which keeps the vote: it
    writes a query, and beside it the rules as triples to load. `property` is the one by which
    those tools' records have subjects. Concepts known only by a label need a `base_iri`, unless
    `without_iri` is "omit" or "keep".
    """
    aim = Aim(min_precision, best_f1, cutoff)
    format = format_for(output, format)
    check_choice("--without-iri", without_iri or "keep", ("omit", "keep"))
    if max_rules is not None and (max_rules < 1 or format == SPARQL):
        raise SkosalignError("--max-rules needs a number from 1 up, and a format of plain rules")
    inputs = [alignment, source, target, decisions, *([] if records is None else listed(records))]
    files.check_outputs([output], inputs)

    source, target = read_vocabularies(source, target)
    working = current(read_decided(alignment, decisions), source, target)
    working = credited(working, title, creator, licence)
    if accepted_only:
        working, aim, records = publications.accepted(working), Aim(), None
    evidence = None if records is None else records_for(working, records, source, target, options)
    working = replace(working, property=property_iri(options.get("property") or working.property))
    cutoffs.note_if_published(working, aim)
    bases = minting.bases_for(minting.lists_of(working), base_iri)
    path = Path(output or "unwritten")
    if format == SPARQL:
        publication, texts = publications.as_query(minting.rebased(working, bases), aim, path)
    else:
        _, write, express, joins = FORMATS[format]
        omitted = set(minting.lists_of(working)) - set(bases) if without_iri == "omit" else set()
        publication = publications.plain(working, aim, evidence, max_rules, express, joins, omitted)
        rules = minting.rebased(publication.alignment, bases)
        # A query runs on one's own records, which have the private IRIs too.
        if output is not None and without_iri != "keep" and format != "construct":
            publications.check_public(rules)
        publication = replace(publication, alignment=rules)
        if format in ("edoal", "level0"):
            close = rules.table.filter(rules.table["reason"].str.contains(claims.CLOSE))["left"]
            report(Notice.of("Close matches, which other tools will read as =", close.to_list()))
    if not len(publication.alignment):
        reason = f"none has a confidence of {publication.cutoff.confidence:.2f}"
        if publication.left_out:
            reason = (
                f"{format} can express none of the {publication.left_out:,} that are sure enough"
            )
        raise SkosalignError(f"no rule is left to publish: {reason}")
    publication = replace(publication, format=format)
    if output is None:
        return publication
    if format != SPARQL:
        texts = write(publication.alignment, path)
    files.check_outputs(texts, inputs)
    files.write(dict(texts.items()))
    return replace(publication, files=tuple(texts))


def format_for(output: File | None, format: str | None) -> str:
    """The format that is named, or else the one that the name of the output tells."""
    ending = "" if output is None else files.suffix(output)
    suffixes = {SPARQL: _QUERIES} | {name: entry.suffixes for name, entry in FORMATS.items()}
    if not format:
        fitting = [name for name in suffixes if ending in suffixes[name]]
        # A plain .tsv is more likely meant for a table of rules.
        told = fitting and (fitting != ["sssom"] or sssom_writer.is_named(output or ""))
        format = fitting[0] if told else "edoal"
    check_choice("format", format, [*FORMATS, SPARQL])
    known = {*tables.SUFFIXES, *(suffix for some in suffixes.values() for suffix in some)}
    if ending in known - {".txt", *suffixes[format]}:
        raise SkosalignError(
            f"{output}: that ending misleads; give {format} the ending {suffixes[format][0]}, "
            "or choose another --format"
        )
    return format
