"""Adds subjects to records in RDF, each with a note that gives its confidence."""

import hashlib

from skosalign.core.problems import SkosalignError
from skosalign.core.text import excerpt
from skosalign.formats import files
from skosalign.formats.catalogues import schemes
from skosalign.formats.catalogues.batch import (
    Changes,
    Origin,
)
from skosalign.formats.catalogues.fields import TEXT, Field
from skosalign.formats.catalogues.headings import Term
from skosalign.formats.catalogues.output import Output
from skosalign.formats.catalogues.stream import confidence_in
from skosalign.formats.files import Source
from skosalign.formats.iris import OURS, RDF, XSD, is_iri
from skosalign.formats.rdf import TYPE, Literal, Rdf, Statement
from skosalign.formats.rdf import Term as Node

MEMBER_OF = "http://purl.org/dc/dcam/memberOf"


def notes_in(rdf: Rdf) -> dict[tuple[str, Node], tuple[str, Origin, float]]:
    """The node that describes each of our additions, by record and subject."""
    records = dict(rdf.links(RDF + "subject"))
    values = dict(rdf.by_predicate.get(RDF + "object", ()))
    final = dict(rdf.literals(OURS + "final"))
    return {
        (records[note], values[note]): (
            note,
            Origin.FIXED if note in final else Origin.OURS,
            confidence_in(confidence.value),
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
    dead = {notes[s, o][0] for s, _, o, _ in gone if (s, o) in notes}
    used = {o for s, _, o, _ in kept if s not in dead}
    dead |= {o for _, _, o, _ in gone if isinstance(o, str) and o.startswith("_:")} - used
    graphs = {records[record]: rdf.statements[place][3] for record, place in changes.sources.rows()}
    final = set(changes.final)
    output.triples((statement for statement in kept if statement[0] not in dead), rdf.prefixes)
    stated = {(s, p, o) for s, p, o, _ in kept if isinstance(o, Literal)}
    for position, concept, confidence in changes.added.iter_rows():
        record, term = records[position], changes.term(concept)
        new = addition(record, property, term, confidence, position in final)
        if new[0][:3] in stated:  # With our note, a person's keyword would pass for ours.
            continue
        output.triples(((s, p, o, graphs.get(record, "")) for s, p, o, _ in new), rdf.prefixes)
    return {}


def addition(
    record: str, property: str, term: Term, confidence: float, final: bool = False
) -> list[Statement]:
    """The new subject, and a description of that statement which gives its confidence."""
    note = "_:a" + hashlib.sha256(f"{record} {term.iri or term[1:]}".encode()).hexdigest()[:24]
    value: Node = term.iri
    triples: list[tuple[str, str, Node]] = []
    field = term.field if term.field and term.field.tag == TEXT else Field.text()
    if not term.iri or field.first("2"):
        value, property = Literal(term.text), field.first("p") or property
        scheme = field.first("2") or schemes.iri(term.scheme)
        if is_iri(scheme) and schemes.is_prefix(scheme):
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
    ]
    return [(*triple, "") for triple in triples]


def node(record: str) -> str:
    """The id, if RDF can have it."""
    if not (record.startswith("_:") or is_iri(record)):
        raise SkosalignError(f'RDF needs record ids that are IRIs, and "{excerpt(record)}" is none')
    return record
