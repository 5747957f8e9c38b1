"""Fetches records from a SPARQL endpoint, and nothing else that the graph holds."""

from collections.abc import Iterator

from skosalign.core.iris import DCT_SUBJECT, OURS, RDF, WELL_KNOWN
from skosalign.io.client import Row
from skosalign.io.endpoint import Endpoint
from skosalign.io.paging import Pager, among
from skosalign.io.rdf import TYPE, Rdf, Term
from skosalign.records.formats import rdf
from skosalign.vocabularies import remote
from skosalign.vocabularies.remote import Found, Triple

#: The properties that the reader of RDF records looks at, as lists for queries.
NAMES, SCHEMES, DESCRIBING, NAMING = (
    ", ".join(f"<{iri}>" for iri in iris)
    for iris in (rdf.NAMES, rdf.SCHEMES, rdf.DESCRIBING, rdf.NAMING)
)


def read(endpoint: Endpoint, property: str, with_vocabulary: bool = False) -> Rdf:
    """The statements about whatever has the `property`."""

    def records_in(pager: Pager) -> Found:
        return list(_records(pager, property)), ()

    vocabulary = {remote.WANTED: remote.vocabulary_in} if with_vocabulary else {}
    return remote.fetched(
        endpoint, {f"record with the property {property}": records_in, **vocabulary}
    )


def describing(record: str) -> str:
    """A pattern that gives the `?text` of each describing property `?p`; for a node, its name."""
    name = f"OPTIONAL {{ ?value ?naming ?name FILTER(?naming IN ({NAMING}) && isLiteral(?name)) }}"
    text = (
        'IF(isIRI(?value) && CONTAINS(LCASE(STR(?p)), "language"), ?value, COALESCE(?name, ?value))'
    )
    return f"{record} ?p ?value FILTER(?p IN ({DESCRIBING})) {name} BIND({text} AS ?text)"


def _records(pager: Pager, property: str) -> Iterator[Triple]:
    """What the reader of RDF records looks at: subjects, their names, descriptions, our notes."""
    has, about = f"?s <{property}> ?o .", f"{NAMES}, {SCHEMES}"
    named = f"{has} FILTER(!isBlank(?o))"
    note = f"?note <{OURS}confidence> ?confidence ; <{RDF}subject> ?s ; <{RDF}object> ?o ."
    note += f" OPTIONAL {{ ?note <{OURS}final> ?final }}"
    node = f"OPTIONAL {{ ?o ?q ?about FILTER(?q IN ({about})) }} OPTIONAL {{ {note} }}"
    texts = f"|<{WELL_KNOWN['dc']}subject>" * (property == DCT_SUBJECT)
    is_record = f"?s <{property}>{texts} ?any ."
    described = f"{describing('?s')} FILTER(!isBlank(?text))"
    parts = {
        named: "?s ?o",
        f"{note} {named}": "?s ?o ?confidence ?final",
        f"{has} {node} FILTER(isBlank(?o))": "?s ?o ?q ?about ?confidence ?final",
    }
    if property == DCT_SUBJECT:
        keywords = f"?s ?p ?text FILTER(?p = <{WELL_KNOWN['dc']}subject> && isLiteral(?text))"
        parts[keywords] = "?s ?p ?text"
    rows = [
        row
        for pattern, names in parts.items()
        for row in pager.rows(names, f"{pattern} FILTER(isIRI(?s))")
    ]
    # Asked for pages of these, a server would describe all the records again for each page.
    for some in among("?s", sorted(pager.values("?s", is_record))):
        rows += pager.rows("?s ?p ?text", f"{some} {described}")
    # All that is said of a blank node must come in one reply.
    patterns = *parts, f"{is_record} {described}"
    either = " UNION ".join(f"{{ {pattern} FILTER(isBlank(?s)) }}" for pattern in patterns)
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
