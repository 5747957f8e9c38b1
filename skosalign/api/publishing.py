"""The command `publish`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias, Unpack

from skosalign.api import cutoffs
from skosalign.api.alignments import AlignmentInput
from skosalign.api.applying import current, records_for
from skosalign.api.compiling import compile_rules
from skosalign.api.deciding import read_decided
from skosalign.api.reading import VocabularyInput, read_vocabularies
from skosalign.api.records import RecordOptions, RecordsInput, listed
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim, Cutoff
from skosalign.core.problems import SkosalignError, check_choice
from skosalign.core.program import Program
from skosalign.core.records import Records
from skosalign.core.text import namespace
from skosalign.formats import edoal_writer, files, rdf, sparql, tables
from skosalign.formats.files import File
from skosalign.formats.iris import property_iri
from skosalign.publishing import selection

_QUERY_SUFFIXES = (".rq", ".sparql")


@dataclass(frozen=True)
class Publication:
    """What was published. `left_out` rules were good enough, but the format cannot express them."""

    alignment: Alignment
    cutoff: Cutoff
    left_out: int = 0
    files: tuple[Path, ...] = ()


#: Makes the publication, and the text of each of its files, given the name of the first.
Publisher: TypeAlias = Callable[
    [Alignment, Aim, Records | None, Path], tuple[Publication, dict[File, Iterable[str]]]
]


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
    **options: Unpack[RecordOptions],
) -> Publication:
    """Write the rules for other people's tools.

    "edoal" (the default) and "level0" hold the rules that are reliable alone. "sparql" (the
    default for a name that ends in .rq) keeps the vote: it writes a query, and beside it the
    rules as triples to load. `property` is the one by which those tools' records have subjects.
    """
    aim = Aim(min_precision, best_f1, cutoff)
    ending = "" if output is None else files.suffix(output)
    format = format or ("sparql" if ending in _QUERY_SUFFIXES else "edoal")
    check_choice("format", format, FORMATS)
    fitting = _QUERY_SUFFIXES if format == "sparql" else edoal_writer.SUFFIXES
    if ending in {*tables.SUFFIXES, *rdf.SYNTAXES, *_QUERY_SUFFIXES} - {".txt", *fitting}:
        raise SkosalignError(
            f"{output}: that ending misleads; give {format} the ending {fitting[0]}"
        )
    inputs = [alignment, source, target, decisions, *([] if records is None else listed(records))]
    files.check_outputs([output], inputs)

    source, target = read_vocabularies(source, target)
    working = current(read_decided(alignment, decisions), source, target)
    evidence = None if records is None else records_for(working, records, source, target, options)
    working = replace(working, property=property_iri(options.get("property") or working.property))
    cutoffs.note_if_published(working, aim)
    publication, texts = FORMATS[format](working, aim, evidence, Path(output or "unwritten"))
    if not len(publication.alignment):
        reason = f"none has a confidence of {publication.cutoff.confidence:.2f}"
        if publication.left_out:
            reason = (
                f"{format} can express none of the {publication.left_out:,} that are sure enough"
            )
        raise SkosalignError(f"no rule is left to publish: {reason}")
    if output is None:
        return publication
    files.check_outputs(texts, inputs)
    files.write(texts)
    return replace(publication, files=tuple(map(Path, texts)))


def _edoal(
    working: Alignment, aim: Aim, records: Records | None, path: Path
) -> tuple[Publication, dict[File, Iterable[str]]]:
    compiled = compile_rules(working, aim, records)
    rules, cutoff = compiled.joined, compiled.cutoff
    return Publication(rules, cutoff), {path: edoal_writer.write(rules)}


def _level0(
    working: Alignment, aim: Aim, records: Records | None, path: Path
) -> tuple[Publication, dict[File, Iterable[str]]]:
    whole, _ = _edoal(working, aim, records, path)
    rules = selection.one_to_one(whole.alignment)
    left_out = len(whole.alignment) - len(rules)
    # The quality was measured with the rules that are now left out.
    cutoff = Cutoff(whole.cutoff.confidence) if left_out else whole.cutoff
    return Publication(rules, cutoff, left_out), {path: edoal_writer.write(rules, level0=True)}


def _sparql(
    working: Alignment, aim: Aim, records: Records | None, path: Path
) -> tuple[Publication, dict[File, Iterable[str]]]:
    cutoff = cutoffs.reachable(working.cutoff(aim), aim)
    if working.firing not in ("vote", "cascade"):  # where rules under the cut-off count too
        working = working.with_table(working.table.filter(selection.reaches(cutoff)))
    program, base = Program.of(working), sparql.namespace(working.digest())
    packed = ".gz" * (path.suffix.lower() == ".gz")
    beside = (path.with_suffix("") if packed else path).with_suffix(".rules.ttl" + packed)
    sources = set(working.source_concepts)
    namespaces = sorted(set(map(namespace, sources)))
    targets = [
        c for c in working.target_concepts if namespace(c) in namespaces and c not in sources
    ]
    query = sparql.query(program.firing, base, working.property, cutoff.confidence, namespaces)
    rules = working.with_table(working.table[program.assigning["rule"].unique().sort()])
    publication = Publication(rules, cutoff, len(working) - len(rules))
    return publication, {path: [query], beside: sparql.triples(program, base, targets)}


FORMATS: dict[str, Publisher] = {"edoal": _edoal, "level0": _level0, "sparql": _sparql}
