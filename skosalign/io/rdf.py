"""RDF in any syntax, as plain statements."""

import io
import json
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import starmap
from pathlib import Path
from sys import intern
from typing import NamedTuple, TypeAlias
from urllib.parse import quote

import pyoxigraph as ox

from skosalign.core.errors import InputError, Notice, SkosalignError
from skosalign.core.iris import DCT, MADS, OWL, RDF, RDFS, SKOS, SKOS_XL, XSD, is_iri, mended
from skosalign.core.messages import excerpt
from skosalign.io import files, guards

TYPE = RDF + "type"
SYNTAXES = {
    ".ttl": ox.RdfFormat.TURTLE,
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".trig": ox.RdfFormat.TRIG,
    ".rdf": ox.RdfFormat.RDF_XML,
    ".xml": ox.RdfFormat.RDF_XML,
    ".jsonld": ox.RdfFormat.JSON_LD,
    ".json": ox.RdfFormat.JSON_LD,
}
_TAGGED = RDF + "langString"
#: So many nodes are remembered, because most come again soon.
_RECENT = 2**14
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w:.-]+\s+[\w:.-]+\s*=)")
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*(\{|\]\s*$))')
_TURTLE = re.compile(r"(\s|#[^\n]*\n)*+(@prefix\s|@base\s|(?i:prefix|base|graph)\s[^\n]*<|[<{]|_:)")
_NODE = r"(<[^>\n]*+>|_:\S++)[ \t]*+"
_QUAD = re.compile(rf'^{_NODE * 2}({_NODE}|"(\\.|[^"\\\n])*+"\S*+[ \t]++){_NODE}\.', re.MULTILINE)
#: The context of id.loc.gov declares prefixes only. Its dumps give it a host that does not exist.
LC_CONTEXT = re.compile(
    r'"@context"\s*:\s*"https?://(?:v3|id\.loc\.gov)/(?:authorities|vocabulary)/[^"]*context\.json"'
)
_LC_PREFIXES = {
    "@base": "http://id.loc.gov/",
    "bflc": "http://id.loc.gov/ontologies/bflc/",
    "cs": "http://purl.org/vocab/changeset/schema#",
    "identifiers": "http://id.loc.gov/vocabulary/identifiers/",
    "lcc": "http://id.loc.gov/ontologies/lcc#",
    "ri": "http://id.loc.gov/ontologies/RecordInfo#",
    **{"dcterms": DCT, "madsrdf": MADS, "owl": OWL, "rdf": RDF, "rdfs": RDFS},
    **{"skos": SKOS, "skosxl": SKOS_XL, "xsd": XSD},
}


class Literal(NamedTuple):
    value: str
    language: str = ""
    datatype: str = XSD + "string"


#: A node is an IRI, or "_:" and the name of a blank node.
Term: TypeAlias = str | Literal
#: Subject, predicate, object and graph, which is "" for the default graph.
Statement: TypeAlias = tuple[str, str, Term, str]


@dataclass(frozen=True, eq=False)
class Rdf:
    """The statements of one file or graph."""

    name: str
    statements: list[Statement]
    prefixes: Mapping[str, str]
    notices: tuple[Notice, ...]
    #: How the file spells language tags such as en-GB, which the statements have in lower case.
    tags: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def by_predicate(self) -> dict[str, list[tuple[str, Term]]]:
        """Subjects and objects, from all graphs."""
        index: dict[str, list[tuple[str, Term]]] = {}
        for subject, predicate, value, _ in self.statements:
            index.setdefault(predicate, []).append((subject, value))
        return index

    def links(self, predicate: str) -> list[tuple[str, str]]:
        """The subjects and objects where the object is a node."""
        return [(s, o) for s, o in self.by_predicate.get(predicate, ()) if isinstance(o, str)]

    def literals(self, predicate: str) -> list[tuple[str, Literal]]:
        """The subjects and objects where the object is a literal."""
        return [(s, o) for s, o in self.by_predicate.get(predicate, ()) if isinstance(o, Literal)]

    def instances(self, *classes: str) -> set[str]:
        return {subject for subject, kind in self.by_predicate.get(TYPE, ()) if kind in classes}


class Iris(dict[str, str]):
    """Maps each IRI of a document to itself, mended where need be."""

    BROKEN = "?"

    def __missing__(self, text: str) -> str:
        self[text] = mended(text) or self.BROKEN
        return self[text]

    def checked(self, name: str, statements: list[Statement], prefixes: Mapping[str, str]) -> Rdf:
        """The document without the statements whose IRIs are too broken to mend."""
        broken = sorted(text for text, iri in self.items() if iri == self.BROKEN)
        changed = sorted(iri for text, iri in self.items() if iri not in (text, self.BROKEN))
        relative = sorted(iri for iri in self.values() if iri.startswith("file:///"))
        if broken:
            statements = [statement for statement in statements if self.BROKEN not in statement]
        notices = (
            *Notice.of("Invalid IRIs or undefined JSON-LD keys, whose triples are skipped", broken),
            *Notice.of("IRIs with forbidden characters, read percent-encoded", changed),
            *Notice.of("Relative IRIs, read as local ones", relative),
        )
        return Rdf(name, statements, prefixes, notices)


def syntax_of(text: str, name: str) -> ox.RdfFormat | None:
    """The syntax by the content, as names often mislead; None if the text is not RDF."""
    if _XML.match(text):
        return ox.RdfFormat.RDF_XML
    if _JSON.match(text):
        return ox.RdfFormat.JSON_LD
    if '"""' not in text and _QUAD.search(text):
        return ox.RdfFormat.N_QUADS
    # TriG includes Turtle and N-Triples.
    return ox.RdfFormat.TRIG if _TURTLE.match(text) else SYNTAXES.get(files.suffix(name))


def parse(text: str, syntax: ox.RdfFormat, name: str) -> Rdf:
    """Blank nodes are numbered as they come, so that the same file gives the same statements."""
    if syntax == ox.RdfFormat.RDF_XML:
        text = "".join(guards.checked_xml([text], name))
    elif syntax == ox.RdfFormat.JSON_LD:
        guards.check_json_ld(text := with_known_context(text), name)
    else:
        guards.check_turtle(text, name)
    iris = Iris()
    blanks: defaultdict[str, str] = defaultdict(lambda: f"_:b{len(blanks)}")

    @lru_cache(_RECENT)
    def node(term: object) -> str:
        if type(term) is ox.NamedNode:
            return iris[term.value]
        if type(term) is ox.BlankNode:
            return blanks[term.value]
        if type(term) is ox.DefaultGraph:
            return ""
        raise InputError(name, f"triple terms (RDF 1.2) are not supported: {excerpt(str(term))}")

    def value(term: object) -> Term:
        if type(term) is ox.Literal:
            language = term.language
            kind = _TAGGED if language and not term.direction else intern(term.datatype.value)
            return tuple.__new__(Literal, (term.value, intern((language or "").lower()), kind))
        return node(term)

    base = base_of(name)
    try:
        parser = ox.parse(text, syntax, base_iri=base, lenient=True)
        statements = [
            (node(q.subject), node(q.predicate), value(q.object), node(q.graph_name))
            for q in parser
        ]
    except SyntaxError as error:
        line = error.lineno or _failing_line(text, syntax, base)
        raise InputError(name, explain(error, syntax), line) from error
    prefixes = {prefix: iri for prefix, iri in parser.prefixes.items() if is_iri(iri)}
    return replace(iris.checked(name, statements, prefixes), tags=_spellings(text, statements))


def base_of(name: str) -> str:
    """The base IRI leaves the folder out: a result must not depend on it, nor give it away."""
    return "file:///" + quote(Path(name).name, errors="replace")


def with_known_context(text: str) -> str:
    """JSON-LD with the Library of Congress's context in the place of its address."""
    return LC_CONTEXT.sub(f'"@context": {json.dumps(_LC_PREFIXES)}', text)


def _spellings(text: str, statements: list[Statement]) -> dict[str, str]:
    tags = {value.language for _, _, value, _ in statements if type(value) is Literal}
    if not (regional := sorted(re.escape(tag) for tag in tags if "-" in tag)):
        return {}
    found = Counter(re.findall(rf"""[@"']((?i:{"|".join(regional)}))(?![\w-])""", text))
    return {tag.lower(): tag for tag, _ in reversed(found.most_common())}


def explain(error: SyntaxError, syntax: ox.RdfFormat) -> str:
    if "remote context" in error.msg:
        return (
            "its @context is remote, and is never fetched. Save a copy, and name it with "
            "--context FILE (for records and inspect) or paste it into the file"
        )
    reason = re.sub(r"^Parser error [^:]*: ", "", error.msg)
    syntax_name = "Turtle, TriG or N-Triples" if syntax == ox.RdfFormat.TRIG else syntax.name
    return f"this is not valid {syntax_name}: {excerpt(reason)}"


class _LineByLine(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        return self.readline(size)


def _failing_line(text: str, syntax: ox.RdfFormat, base: str) -> int:
    """For errors that come with no position: how far the parser gets when fed single lines."""
    file = _LineByLine(text.encode())
    try:
        for _ in ox.parse(file, syntax, base_iri=base, lenient=True):
            pass
    except SyntaxError:
        pass
    return file.getvalue().count(b"\n", 0, max(file.tell() - 1, 0)) + 1


def serialize(
    statements: Iterable[Statement],
    prefixes: Mapping[str, str],
    path: files.File,
    tags: Mapping[str, str] = {},
) -> Iterator[str]:
    """The statements in the syntax that the name of the file asks for."""
    syntax = SYNTAXES.get(files.suffix(path), ox.RdfFormat.TURTLE)

    # The serializer writes tags in lower case, so it gets placeholders for those with capitals.
    marker = secrets.token_hex(4)
    placeholders = {tag: f"x-{marker}-{n}-end" for n, tag in enumerate(tags) if tags[tag] != tag}

    named = lru_cache(_RECENT)(ox.NamedNode)

    @lru_cache(_RECENT)
    def node(text: str) -> ox.NamedNode | ox.BlankNode:
        return ox.BlankNode(text[2:]) if text.startswith("_:") else ox.NamedNode(text)

    def literal(text: str, language: str, datatype: str) -> ox.Literal:
        try:
            if language:
                return ox.Literal(text, language=placeholders.get(language, language))
            return ox.Literal(text, datatype=named(datatype))
        except ValueError as error:
            tag = excerpt(language or datatype)
            raise ValueError(f'"{excerpt(text, 40)}" has the invalid tag {tag}') from error

    def quad(subject: str, predicate: str, value: Term, graph: str) -> ox.Quad:
        if graph and not syntax.supports_datasets:
            raise SkosalignError(f"{path} cannot hold named graphs; write .trig, .nq or .jsonld")
        term = node(value) if isinstance(value, str) else literal(*value)
        return ox.Quad(node(subject), named(predicate), term, node(graph) if graph else None)

    try:
        quads = starmap(quad, statements)
        text = (ox.serialize(quads, format=syntax, prefixes=dict(prefixes)) or b"").decode()
        for tag, placeholder in placeholders.items():
            text = text.replace(placeholder, tags[tag])
        yield guards.writable_xml(text) if syntax == ox.RdfFormat.RDF_XML else text
    except ValueError as error:
        raise SkosalignError(f"{path} cannot be written as {syntax.name}: {error}") from error
