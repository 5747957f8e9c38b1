"""Reads and writes SKOS mapping triples."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from skosalign.alignments.formats.links import Links
from skosalign.core import provenance
from skosalign.core.alignment import Alignment
from skosalign.core.errors import InputError, Notice
from skosalign.core.iris import (
    ALIGN_EXTENSION,
    DCT,
    DCT_SUBJECT,
    SKOS,
    SKOS_XL,
    VOID,
    choose_prefixes,
    is_iri,
    namespace,
)
from skosalign.io import rdf
from skosalign.io.checksums import BLANK_CHECKSUM, with_checksum
from skosalign.io.files import suffix
from skosalign.io.rdf import TYPE, Literal, Rdf, Statement, Term
from skosalign.vocabularies.formats import owl, skos

_METHOD = ALIGN_EXTENSION + "method"
_INVERSES = {"broadMatch": "narrowMatch", "narrowMatch": "broadMatch"}


def triples(rules: Alignment) -> list[Statement]:
    """The rules must have one concept on each side."""
    return sorted((str(r.left), SKOS + provenance.predicate(r), str(r.right), "") for r in rules)


def files(rules: Alignment, path: Path) -> dict[Path, Iterable[str | bytes]]:
    """The links, after a description of them as a VoID linkset."""
    iri = provenance.identifier(rules)
    facts: dict[str, Term] = {
        TYPE: VOID + "Linkset",
        VOID + "subjectsTarget": rules.source.iri,
        VOID + "objectsTarget": rules.target.iri,
        _METHOD: provenance.tool(rules) and Literal(provenance.tool(rules)),
    }
    statements = [
        *((iri, property, value, "") for property, value in facts.items() if value),
        *skos.credits(iri, rules.title, rules.creator, rules.licence),
        *triples(rules),
    ]
    prefixes = choose_prefixes([*rules.source_concepts, *rules.target_concepts])
    prefixes = {name: base for name, base in prefixes.items() if is_iri(base) and name[:3] != "xml"}
    text = rdf.serialize(statements, prefixes | {"skos": SKOS, "dct": DCT, "void": VOID}, path)
    if (ending := suffix(path)) in (".json", ".jsonld"):  # JSON has no comments
        return {path: text}
    remark = "\n<!-- {} -->\n" if ending in (".rdf", ".xml") else "# {}\n"
    return {path: with_checksum([*text, remark.format(BLANK_CHECKSUM)])}


def links(document: Rdf) -> list[tuple[str, str, Term]]:
    """Subject, name of the mapping property, and object, in the order of the file."""
    names = {SKOS + name: name for name in provenance.RELATIONS}
    if not any(property in document.by_predicate for property in names):
        return []
    return [(s, names[p], o) for s, p, o, _ in document.statements if p in names]


def holds_alignment(document: Rdf) -> bool:
    """Whether it has links, and is neither a vocabulary nor records."""
    others = (SKOS + "prefLabel", SKOS_XL + "prefLabel", SKOS + "broader", SKOS + "narrower")
    described = any(property in document.by_predicate for property in others)
    return bool(
        links(document)
        and DCT_SUBJECT not in document.by_predicate
        and not (described and skos.concept_iris(document))
        and not skos.is_in_ontology(document)
        and not owl.classes(document)
    )


def read(document: Rdf) -> Alignment:
    """Links may be stated from either end. The commoner direction is taken for the file's."""
    if not (stated := links(document)):
        problem = "this RDF is no alignment; `skosalign inspect` says what it is"
        raise InputError(document.name, problem)
    head = min(document.instances(VOID + "Linkset"), default="")

    def fact(property: str) -> str:
        values = (o for s, o in document.by_predicate.get(property, ()) if s == head)
        texts = (o if isinstance(o, str) else o.value for o in values)
        return min((text for text in texts if not text.startswith("_:")), default="")

    found, usable = Links(document.name, fact(_METHOD)), []
    for left, name, right in stated:
        if isinstance(right, str) and not left.startswith("_:") and not right.startswith("_:"):
            usable.append((left, name, right))
        else:
            found.unsupported.append(left)
    directions = Counter((namespace(left), namespace(right)) for left, _, right in usable)
    rank = {direction: place for place, (direction, _) in enumerate(directions.most_common())}
    turned = []
    for left, name, right in usable:
        direction = namespace(left), namespace(right)
        if rank.get(direction[::-1], len(rank)) < rank[direction]:
            turned.append(left)
            left, name, right = right, _INVERSES.get(name, name), left
        found.add(f"<{left}>", SKOS + name, f"<{right}>")
    if skos.concept_iris(document):
        concepts = skos.read(document).concepts.values()
        found.labels = {concept.iri: concept.label() for concept in concepts if concept.labels}
    return found.alignment(
        source=fact(VOID + "subjectsTarget"),
        target=fact(VOID + "objectsTarget"),
        title=fact(DCT + "title"),
        creator=fact(DCT + "creator"),
        licence=fact(DCT + "license"),
        notices=document.notices + Notice.of("Links from the other side, turned round", turned),
    )
