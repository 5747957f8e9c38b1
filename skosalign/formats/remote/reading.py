"""Fetches records or a vocabulary from an endpoint, and nothing else that the graph holds."""

import logging
from collections.abc import Iterator
from typing import TypeAlias

from skosalign.core.alignment import DCT_SUBJECT
from skosalign.core.problems import InputError, Notice
from skosalign.formats import owl, skos
from skosalign.formats.catalogues import linked
from skosalign.formats.endpoint import Endpoint
from skosalign.formats.iris import OURS, RDF, SKOS, WELL_KNOWN
from skosalign.formats.rdf import TYPE, Iris, Literal, Rdf, Term
from skosalign.formats.remote.client import Client, Row
from skosalign.formats.remote.paging import Pager, among

log = logging.getLogger(__name__)

Triple: TypeAlias = tuple[Term, Term, Term]

_KINDS = ("Concept", "ConceptScheme", "Collection", "OrderedCollection")
_SIGNS = ("prefLabel", "broader", "narrower", "related", "hasTopConcept")
#: The properties that the reader of RDF records looks at, as lists for queries.
NAMES, SCHEMES, _TITLES = (
    ", ".join(f"<{iri}>" for iri in iris) for iris in (linked.NAMES, linked.SCHEMES, linked.TITLES)
)


def read(endpoint: Endpoint, property: str, vocabulary: bool) -> Rdf:
    """See `Endpoint.read`."""
    log.info("Reading %s", endpoint)
    pager = Pager(Client(endpoint), endpoint.graph)
    triples, notices = _vocabulary(pager) if vocabulary else ([], ())
    if property:
        triples += _records(pager, property)
    if not triples:
        wanted = [f"record with the property {property}"] * bool(property)
        wanted += ["SKOS concept or OWL class"] * vocabulary
        raise InputError(str(endpoint), f"it has no {', and no '.join(wanted)}. {advice(pager)}")
    found = _rdf(str(endpoint), triples)
    return Rdf(found.name, found.statements, {}, found.notices + notices)


def advice(pager: Pager) -> str:
    """What to try where nothing was found."""
    if pager.client.select(pager.query("?p", "?s ?p ?o") + " LIMIT 1"):
        return "Check the graph and, for records, --property"
    graph = "That graph" if pager.graph else "The default graph"
    return f"{graph} is empty; name another with --graph, --source-graph or --target-graph"


def _records(pager: Pager, property: str) -> Iterator[Triple]:
    """What the reader of RDF records looks at: subjects and their names, titles, and our notes."""
    has, about = f"?s <{property}> ?o .", f"{NAMES}, {SCHEMES}"
    named = f"{has} FILTER(!isBlank(?o))"
    note = f"?note <{OURS}confidence> ?confidence ; <{RDF}subject> ?s ; <{RDF}object> ?o ."
    note += f" OPTIONAL {{ ?note <{OURS}final> ?final }}"
    node = f"OPTIONAL {{ ?o ?q ?about FILTER(?q IN ({about})) }} OPTIONAL {{ {note} }}"
    parts = {
        named: "?s ?o",
        f"{note} {named}": "?s ?o ?confidence ?final",
        f"{has} {node} FILTER(isBlank(?o))": "?s ?o ?q ?about ?confidence ?final",
        f"?s <{property}> ?any . ?s ?p ?text FILTER(?p IN ({_TITLES}))": "?s ?p ?text",
    }
    if property == DCT_SUBJECT:
        keywords = f"?s ?p ?text FILTER(?p = <{WELL_KNOWN['dc']}subject> && isLiteral(?text))"
        parts[keywords] = "?s ?p ?text"
    rows = [
        row
        for pattern, names in parts.items()
        for row in pager.rows(names, f"{pattern} FILTER(isIRI(?s))")
    ]
    # All that is said of a blank node must come in one reply.
    either = " UNION ".join(f"{{ {pattern} FILTER(isBlank(?s)) }}" for pattern in parts)
    rows += pager.blank_rows("?s ?o ?p ?text ?q ?about ?confidence ?final", either)
    notes: dict[tuple[Term, Term], Row] = {}
    for row in rows:
        yield (row["s"], row["p"], row["text"]) if "text" in row else (row["s"], property, row["o"])
        if "about" in row:
            yield row["o"], row["q"], row["about"]
        if "confidence" in row:
            notes[row["s"], row["o"]] = row
    for number, ((record, subject), row) in enumerate(notes.items()):
        name = f"_:note{number}"
        yield name, TYPE, RDF + "Statement"
        yield name, RDF + "subject", record
        yield name, RDF + "predicate", property
        yield name, RDF + "object", subject
        yield from ((name, OURS + key, row[key]) for key in ("confidence", "final") if key in row)
    subjects = {o for row in rows if isinstance(o := row.get("o"), str) and not o.startswith("_:")}
    for some in among("?s", sorted(subjects)):
        for row in pager.rows("?s ?p ?o", f"{some} ?s ?p ?o FILTER(?p IN ({about}))"):
            yield row["s"], row["p"], row["o"]


def _vocabulary(pager: Pager) -> tuple[list[Triple], tuple[Notice, ...]]:
    """As in a file, OWL classes count only where there is no SKOS concept."""
    signs = *(SKOS + sign for sign in _SIGNS), skos.XL + "prefLabel", skos.XL + "literalForm"
    things = _subjects(pager, *(f"a <{SKOS}{k}>" for k in _KINDS), *(f"<{p}> ?any" for p in signs))
    triples = list(_described(pager, things, RDF + "value"))
    if skos.concept_iris(_rdf("", triples)):
        linked = {o for _, _, o in triples if isinstance(o, str) and o.startswith("_:")}
        unread = linked - {s for s, _, _ in triples}
        holders = sorted(str(p) for _, p, o in triples if o in unread)
        return triples, Notice.of(
            "Blank nodes within blank nodes, whose content is unread", holders
        )
    classes = _subjects(pager, f"a <{owl.OWL}Class>", f"a <{owl.RDFS}Class>")
    triples += _described(
        pager, classes, RDF + "value", owl.RDFS + "label", owl.OWL + "someValuesFrom"
    )
    return triples, ()


def _described(pager: Pager, subjects: list[str], *onward: str) -> Iterator[Triple]:
    """All about the subjects and their blank nodes, and the `onward` values of other nodes."""
    nodes = set()
    for some in among("?s", subjects):
        blanks = f"{some} ?s ?p ?node . ?node ?q ?o FILTER(isBlank(?node))"
        for row in pager.rows("?s ?p ?node ?q ?o", blanks):
            yield row["s"], row["p"], row["node"]
            yield row["node"], row["q"], row["o"]
        for row in pager.rows("?s ?p ?o", f"{some} ?s ?p ?o FILTER(!isBlank(?o))"):
            yield row["s"], row["p"], row["o"]
            if isinstance(row["o"], str):
                nodes.add(row["o"])
    for some in among("?s", sorted(nodes.difference(subjects))):
        for predicate in onward:
            for row in pager.rows("?s ?o", f"{some} ?s <{predicate}> ?o"):
                yield row["s"], predicate, row["o"]


def _subjects(pager: Pager, *statements: str) -> list[str]:
    """The IRIs of which any of these is said."""
    return sorted({iri for said in statements for iri in pager.values("?s", f"?s {said} .")})


def _rdf(name: str, triples: list[Triple]) -> Rdf:
    """Each statement once, in an order that does not depend on the server."""
    iris, blanks = Iris(), dict[str, str]()

    def node(term: Term) -> str:
        if not isinstance(term, str):
            raise InputError(name, "the server gave a literal where only a node can be")
        if term.startswith("_:"):
            return blanks.setdefault(term, f"_:b{len(blanks)}")
        return iris[term]

    def value(term: Term) -> Term:
        return term if isinstance(term, Literal) else node(term)

    statements = list({(node(s), node(p), value(o), "") for s, p, o in triples})
    statements.sort(key=lambda statement: (*statement[:2], str(statement[2])))
    return iris.checked(name, statements, {})
