"""Subjects in a store that are no IRIs: literals, and blank nodes with a label.

The server names each by a digest of its text and scheme. No text then has to go back into a
query, where servers differ in how they compare it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from skosalign.core.alignment import DCT_SUBJECT
from skosalign.formats.iris import RDF, SKOS, WELL_KNOWN, XSD
from skosalign.formats.rdf import Literal, Statement
from skosalign.formats.remote.paging import Pager, text_of
from skosalign.formats.remote.reading import NAMES, SCHEMES

_DIGEST = 'MD5(CONCAT(STR(?text), " ", ?scheme))'


class Way(NamedTuple):
    """The `pattern` finds each `?record` with a subject, and `naming` calls that `?subject`."""

    pattern: str
    naming: str = ""

    def within(self, graph: str) -> str:
        """In the graph that an IRI in brackets or a variable names, or else in the default one."""
        return f"{f'GRAPH {graph} ' if graph else ''}{{ {self.pattern} }} {self.naming}"


class Wording(NamedTuple):
    """A distinct subject, under the IRI that the server gives it."""

    subject: str
    text: str
    scheme: str
    uses: int

    def statements(self, property: str, uses: int) -> Iterator[Statement]:
        """A record of its own that has this subject so many times."""
        node = f"_:{self.subject}"
        yield from [(self.subject, property, node, "")] * uses
        yield node, RDF + "value", Literal(self.text), ""
        if self.scheme and not self.scheme.startswith((XSD, RDF)):
            yield node, SKOS + "inScheme", self.scheme, ""


def ways(property: str) -> list[Way]:
    """All that the reader of RDF records knows."""
    literal = [property, *[WELL_KNOWN["dc"] + "subject"] * (property == DCT_SUBJECT)]
    node = (
        f"?record <{property}> ?node . ?node ?name ?text "
        f"FILTER(isBlank(?node) && isLiteral(?text) && ?name IN ({NAMES})) "
        f"OPTIONAL {{ ?node ?member ?of FILTER(?member IN ({SCHEMES})) }}"
    )
    texts = (f"?record <{link}> ?text FILTER(isLiteral(?text))" for link in literal)
    return [*(_named(text, "DATATYPE(?text)") for text in texts), _named(node, "?of")]


def nameless(property: str) -> Way:
    """The blank nodes that none of the `ways` finds."""
    return Way(
        f"?record <{property}> ?subject FILTER(isBlank(?subject)) "
        f"FILTER NOT EXISTS {{ ?subject ?name ?text FILTER(?name IN ({NAMES})) }}"
    )


def fetch(pager: Pager, pattern: str) -> list[Wording]:
    """The distinct subjects that the pattern of one of the `ways` finds."""
    names = "?subject ?words ?scheme"
    found = f"{pattern} BIND(STR(?text) AS ?words)"
    counted = f"{{ SELECT {names} (COUNT(*) AS ?uses) WHERE {{ {found} }} GROUP BY {names} }}"
    rows = pager.rows(f"{names} ?uses", counted)
    texts = (
        [text_of(row[name]) for name in ("subject", "words", "scheme", "uses")] for row in rows
    )
    return [Wording(subject, text, scheme, int(uses)) for subject, text, scheme, uses in texts]


def _named(pattern: str, scheme: str) -> Way:
    subject = f'BIND(IRI(CONCAT("urn:skosalign:wording:", {_DIGEST})) AS ?subject)'
    return Way(pattern, f'BIND(COALESCE(STR({scheme}), "") AS ?scheme) {subject}')
