"""Records as RDF: whatever has the subject property. Each added subject gets a note."""

import hashlib
import json
import re
from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import polars as pl

from skosalign.core.errors import InputError, Notice, SkosalignError
from skosalign.core.iris import DCT, DCT_SUBJECT, OURS, RDF, SKOS, WELL_KNOWN, XSD, is_iri
from skosalign.core.messages import excerpt
from skosalign.io import files, guards
from skosalign.io.fields import TEXT, Field
from skosalign.io.files import Source
from skosalign.io.headers import UnknownFormat
from skosalign.io.rdf import SYNTAXES, TYPE, Literal, Rdf, Statement, Term
from skosalign.records import description, marks
from skosalign.records.batch import (
    RECORDS,
    SUBJECTS,
    UNSAID,
    Batch,
    Changes,
    Origin,
    RecordFile,
    RecordRow,
    Subject,
    year_in,
)
from skosalign.records.formats.stream import confidence_in
from skosalign.records.output import Output
from skosalign.vocabularies import headings, schemes

_DC_SUBJECT = WELL_KNOWN["dc"] + "subject"
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
_MADS = "http://www.loc.gov/mads/rdf/v1#"
#: Some catalogues give the label of a subject as a literal `owl:sameAs`.
NAMES = (
    RDF + "value",
    SKOS + "prefLabel",
    _MADS + "authoritativeLabel",
    _LABEL,
    SKOS + "notation",
    "http://www.w3.org/2002/07/owl#sameAs",
)
TITLES = DCT + "title", WELL_KNOWN["dc"] + "title", WELL_KNOWN["schema"] + "name", _LABEL
DATES = (
    DCT + "issued",
    WELL_KNOWN["schema"] + "datePublished",
    DCT + "date",
    WELL_KNOWN["dc"] + "date",
)
SUBTITLES = (
    "http://rdaregistry.info/Elements/u/P60493",
    WELL_KNOWN["schema"] + "alternativeHeadline",
)
CREATORS = (
    *(base + name for base in (DCT, WELL_KNOWN["dc"]) for name in ("creator", "contributor")),
    *(WELL_KNOWN["schema"] + name for name in ("author", "creator", "contributor")),
)
LANGUAGES = DCT + "language", WELL_KNOWN["dc"] + "language", WELL_KNOWN["schema"] + "inLanguage"
#: All that describes a record, and what names a creator or a language that is a node.
DESCRIBING = (*TITLES, *SUBTITLES, *DATES, *CREATORS, *LANGUAGES)
NAMING = ("http://xmlns.com/foaf/0.1/name", WELL_KNOWN["schema"] + "name", *NAMES)
_REMOTE = re.compile(r'("@context"\s*:\s*(?:\[\s*)?)"[^"]*"')
MEMBER_OF = "http://purl.org/dc/dcam/memberOf"

SCHEMES = MEMBER_OF, SKOS + "inScheme", _MADS + "isMemberOfMADSScheme", WELL_KNOWN["bf"] + "source"


class Note(NamedTuple):
    """The `node` that describes one of our additions."""

    node: str
    origin: Origin
    confidence: float
    check: str


def with_context(text: str, context: files.File) -> str:
    """The JSON-LD with a local context in the place of the remote one, and its lines unmoved."""
    local = files.decode(files.read_bytes(context), str(context))
    guards.check_json(local, str(context))
    try:
        inline = json.dumps(json.loads(local)["@context"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(str(context), 'this is no JSON object with a "@context"') from error
    return _REMOTE.sub(lambda found: found[1] + inline, text)


def has_records(rdf: Rdf, property: str, besides: Container[str]) -> bool:
    """Whether anything has subjects, besides the given nodes, such as a vocabulary's own."""
    return any(node not in besides for node, _ in rdf.by_predicate.get(property, ()))


def record_file(rdf: Rdf, property: str, number: int, source: Source | None) -> RecordFile:
    """The records in a graph. `number` keeps the blank nodes of different files apart."""
    if property not in rdf.by_predicate and not rdf.literals(_companion(property)):
        raise UnknownFormat(
            rdf.name,
            f"no record has the property {property}. Name the one that links records to their "
            f"subjects with --property; the file has {_linking_properties(rdf)}",
        )

    def batches(_whole: bool) -> Iterator[Batch]:
        yield _batch(rdf, property, number, source)

    return RecordFile(rdf.name, "RDF", tuple(SYNTAXES), batches)


def _companion(property: str) -> str:
    """Dublin Core's rule is dct:subject for IRIs and dc:subject for text, so records have both."""
    return _DC_SUBJECT if property == DCT_SUBJECT else property


def _batch(rdf: Rdf, property: str, number: int, source: Source | None) -> Batch:
    names = _first(rdf, NAMES)
    in_scheme = {s: o for predicate in SCHEMES for s, o in rdf.links(predicate)}
    notes = notes_in(rdf)
    companion = _companion(property)
    positions: dict[str, int] = {}
    subjects, nameless = [], []
    marked: dict[int, list[marks.Marked]] = {}
    for place, (record, predicate, value, _) in enumerate(rdf.statements):
        if predicate != property and not (predicate == companion and isinstance(value, Literal)):
            continue
        position = positions.setdefault(record, len(positions))
        if isinstance(value, Literal):
            scheme = value.datatype if value.datatype.startswith(DCT) else schemes.KEYWORDS
            other = predicate * (predicate != property)
            key = Field.text(("a", value.value), ("2", scheme), ("p", other)).key
        elif not value.startswith("_:"):
            key = Field.text(("0", value), ("a", names[value])).key if value in names else value
        elif value in names:
            key = Field.text(("a", names[value]), ("2", in_scheme.get(value, schemes.KEYWORDS))).key
        else:
            nameless.append(f"on {record}")
            continue
        if note := notes.get((record, value)):
            subject = Subject(key, place, note.origin, note.confidence)
            one = marks.Marked(subject, _checked(value, names), note.check)
            marked.setdefault(position, []).append(one)
        else:
            subjects.append((position, UNSAID, *Subject(key, place)))
    subjects += [(p, UNSAID, *one) for p, some in marked.items() for one in marks.examined(some)]
    for record, place in _deleted(rdf, notes) if notes else ():
        subjects += [(positions[record], UNSAID, *marks.gone(place))] if record in positions else []
    records = list(_described(rdf, positions, f"f{number}" if number else ""))
    stated = pl.DataFrame(subjects, SUBJECTS, orient="row")
    return Batch(
        pl.DataFrame(records, RECORDS, orient="row"),
        stated,
        len(records),
        rdf.notices + Notice.of("Subjects that are blank nodes with no label, skipped", nameless),
        partial(write, rdf, property, list(positions), source),
    )


def _described(rdf: Rdf, records: Iterable[str], suffix: str) -> Iterator[RecordRow]:
    """`suffix` ends the id of a record that is a blank node."""
    titles, subtitles, dates = (_first(rdf, some) for some in (TITLES, SUBTITLES, DATES))
    creators, languages = _all(rdf, CREATORS, _first(rdf, NAMING)), _all(rdf, LANGUAGES, {})
    for record in records:
        yield RecordRow(
            record + suffix * record.startswith("_:"),
            " : ".join(filter(None, (titles.get(record), subtitles.get(record)))),
            year_in(dates.get(record, "")),
            creators.get(record, ""),
            languages.get(record, ""),
        )


def _all(rdf: Rdf, predicates: tuple[str, ...], names: dict[str, str]) -> dict[str, str]:
    """Each node's values as one text. A node with no name is given by its IRI."""
    found: dict[str, list[str]] = {}
    stated = {node: text.value for node, text in rdf.literals(RDF + "value")} | names
    for predicate in predicates:
        for node, value in rdf.by_predicate.get(predicate, ()):
            text = value.value if isinstance(value, Literal) else stated.get(value, value)
            found.setdefault(node, []).append("" if text.startswith("_:") else text)
    return {node: description.joined(sorted(texts)) for node, texts in found.items()}


def _checked(value: Term, names: dict[str, str]) -> Field:
    if isinstance(value, Literal):
        return Field.text(("a", value.value))
    return Field.text(("a", names[value]) if value.startswith("_:") else ("0", value))


def _deleted(rdf: Rdf, notes: dict[tuple[str, Term], Note]) -> Iterator[tuple[str, int]]:
    """The record and a place of each note whose statement is no longer made."""
    lost = notes.keys() - {(s, o) for s, _, o, _ in rdf.statements}
    records = {notes[record, value].node: record for record, value in lost}
    for place, (node, predicate, _, _) in enumerate(rdf.statements if lost else ()):
        if node in records and predicate == RDF + "object":
            yield records[node], place


def _first(rdf: Rdf, predicates: tuple[str, ...]) -> dict[str, str]:
    """Each node's text by the first of the predicates that it has."""
    return {
        node: text.value
        for predicate in reversed(predicates)
        for node, text in sorted(rdf.literals(predicate), reverse=True)
    }


def _linking_properties(rdf: Rdf) -> str:
    uses = {
        p: len(rdf.by_predicate[p] if p == _DC_SUBJECT else rdf.links(p)) for p in rdf.by_predicate
    }
    commonest = sorted((p for p in uses if uses[p] and p != TYPE), key=lambda p: (-uses[p], p))
    return ", ".join(f"{p} ({uses[p]:,})" for p in commonest[:5]) or "no such links"


def notes_in(rdf: Rdf) -> dict[tuple[str, Term], Note]:
    """The notes, by record and subject."""
    records = dict(rdf.links(RDF + "subject"))
    values = dict(rdf.by_predicate.get(RDF + "object", ()))
    final = dict(rdf.literals(OURS + "final"))
    checked = {note: check.value for note, check in rdf.literals(OURS + "check")}
    return {
        (records[note], values[note]): Note(
            note,
            Origin.FIXED if note in final else Origin.OURS,
            confidence_in(confidence.value),
            checked.get(note, ""),
        )
        for note, confidence in rdf.literals(OURS + "confidence")
        if note in records and note in values
    }


def write(
    rdf: Rdf,
    property: str,
    records: list[str],
    source: Source | None,
    changes: Changes,
    output: Output,
) -> dict[int, str]:
    unchanged = changes.added.is_empty() and changes.removed.is_empty()
    if source and unchanged and files.suffix(source.name) == output.suffix:
        output.write(source.content())
        return {}
    places, notes = set(changes.removed["place"]), notes_in(rdf)
    gone = [rdf.statements[place] for place in places]
    kept = [statement for place, statement in enumerate(rdf.statements) if place not in places]
    dead = {notes[s, o].node for s, _, o, _ in gone if (s, o) in notes}
    dead |= {s for s, p, _, _ in gone if p == RDF + "object"}  # the note on a deleted subject
    used = {o for s, _, o, _ in kept if s not in dead} if gone else set()
    dead |= {o for _, _, o, _ in gone if isinstance(o, str) and o.startswith("_:")} - used
    graphs = {records[record]: rdf.statements[place][3] for record, place in changes.sources.rows()}
    final = set(changes.final)
    statements = [statement for statement in kept if statement[0] not in dead]
    stated = {(s, p, o) for s, p, o, _ in kept if isinstance(o, Literal)}
    for position, rows in groupby(changes.added.iter_rows(), itemgetter(0)):
        record, terms = records[position], [(changes.term(c), sure) for _, c, sure in rows]
        # With our note, a person's keyword would pass for ours.
        terms = [one for one in terms if (record, *_stated(property, one[0])[:2]) not in stated]
        values = marks.of_fields([_check_value(term) for term, _ in terms])
        for (term, confidence), check in zip(terms, values, strict=True):
            new = addition(record, property, term, confidence, position in final, check)
            graph = graphs.get(record)
            statements += [(s, p, o, graph) for s, p, o, _ in new] if graph else new
    output.triples(statements, rdf.prefixes)
    return {}


def addition(
    record: str,
    property: str,
    term: headings.Term,
    confidence: float,
    final: bool = False,
    check: str = "",
) -> list[Statement]:
    """The new subject, and a description of that statement which gives its confidence."""
    note = "_:a" + hashlib.sha256(f"{record} {term.iri or term[1:]}".encode()).hexdigest()[:24]
    property, value, scheme = _stated(property, term)
    triples: list[tuple[str, str, Term]] = []
    if value is None:
        value = note + "v"
        triples += [(value, RDF + "value", Literal(term.text)), (value, MEMBER_OF, scheme)]
    triples = [
        (node(record), property, value),
        *triples,
        (note, TYPE, RDF + "Statement"),
        (note, RDF + "subject", record),
        (note, RDF + "predicate", property),
        (note, RDF + "object", value),
        (note, OURS + "confidence", Literal(f"{confidence:.3f}", "", XSD + "decimal")),
        *[(note, OURS + "final", Literal("true", "", XSD + "boolean"))] * final,
        (note, OURS + "check", Literal(check or marks.of_fields([_check_value(term)])[0])),
    ]
    return [(*triple, "") for triple in triples]


def _stated(property: str, term: headings.Term) -> tuple[str, Term | None, str]:
    """The property, and the subject as an IRI or a literal, or else the scheme of a blank node."""
    if not _is_worded(term):
        return property, term.iri, ""
    field = term.field if term.field and term.field.tag == TEXT else Field.text()
    scheme = field.first("2") or schemes.iri(term.scheme)
    is_node = is_iri(scheme) and schemes.is_prefix(scheme)
    return field.first("p") or property, None if is_node else Literal(term.text), scheme


def _is_worded(term: headings.Term) -> bool:
    return not term.iri or bool(term.field and term.field.tag == TEXT and term.field.first("2"))


def _check_value(term: headings.Term) -> Field:
    return Field.text(("a", term.text) if _is_worded(term) else ("0", term.iri))


def node(record: str) -> str:
    """The id, if RDF can have it."""
    if not (record.startswith("_:") or is_iri(record)):
        raise SkosalignError(f'RDF needs record ids that are IRIs, and "{excerpt(record)}" is none')
    return record
