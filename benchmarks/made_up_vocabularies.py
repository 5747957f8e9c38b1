"""A made-up vocabulary of any size, in each format that skosalign reads.

Each concept has a label, two other labels, a broader concept and a type; a fifth have a note.
"""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

SKOS = "http://www.w3.org/2004/02/skos/core#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
GNDO = "https://d-nb.info/standards/elementset/gnd#"
MADS = "http://www.loc.gov/mads/rdf/v1#"
MESH = "http://id.nlm.nih.gov/mesh/vocab#"
OBO = "http://www.geneontology.org/formats/oboInOwl#"
OWL, RDFS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2000/01/rdf-schema#"
BASE = "https://example.org/authorities/subjects/c"


class Term(NamedTuple):
    iri: str
    label: str
    others: tuple[str, str]
    broader: str
    note: str


def terms(count: int) -> Iterator[Term]:
    chance = random.Random(1)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiouä"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 5))) for _ in range(50_000)]
    for n in range(count):
        some = chance.choices(words, k=18)
        label, *others = (" ".join(some[i : i + 2]).capitalize() for i in (0, 2, 4))
        broader = f"{BASE}{chance.randrange(n // 8 + 1):08}"
        note = " ".join(some[6:]) * (n % 5 == 0)
        yield Term(f"{BASE}{n + 1:08}", label, tuple(others), broader, note)


def reworded(term: Term) -> Term:
    """Its counterpart in another vocabulary, which prefers another label or has a plural."""
    label = (term.label, term.label + "s", term.others[0])[int(term.iri[-8:]) % 3]
    iri, broader = (one.replace("/subjects/", "/topics/") for one in (term.iri, term.broader))
    return Term(iri, label, (term.others[1][::-1], label[::-1]), broader, term.note)


def skos_turtle(t: Term) -> str:
    note = f' skos:scopeNote "{t.note}"@en ;' * bool(t.note)
    return (
        f'<{t.iri}> a skos:Concept ; skos:prefLabel "{t.label}"@en ;{note}\n'
        f' skos:altLabel "{t.others[0]}"@en, "{t.others[1]}"@en ; skos:broader <{t.broader}> .\n'
    )


def gnd_turtle(t: Term) -> str:
    note = f' gndo:definition "{t.note}"@de ;' * bool(t.note)
    return (
        f'<{t.iri}> a gndo:SubjectHeadingSensoStricto ; gndo:gndIdentifier "{t.iri[-8:]}" ;\n'
        f' gndo:preferredNameForTheSubjectHeading "{t.label}" ;{note}\n'
        f' gndo:variantNameForTheSubjectHeading "{t.others[0]}", "{t.others[1]}" ;\n'
        f" gndo:broaderTermGeneral <{t.broader}> .\n"
    )


def mads_triples(t: Term) -> str:
    lines = [
        f"<{t.iri}> <{RDF}type> <{MADS}Topic>",
        f'<{t.iri}> <{MADS}authoritativeLabel> "{t.label}"@en',
        f"<{t.iri}> <{MADS}isMemberOfMADSScheme> <{BASE[:-2]}>",
        f"<{t.iri}> <{MADS}hasBroaderAuthority> <{t.broader}>",
        *[f'<{t.iri}> <{MADS}note> "{t.note}"@en'] * bool(t.note),
    ]
    for n, other in enumerate(t.others):
        node = f"_:n{t.iri[-8:]}b{n}"
        lines += f"<{t.iri}> <{MADS}hasVariant> {node}", f'{node} <{MADS}variantLabel> "{other}"@en'
    return " .\n".join([*lines, ""])


def mesh_turtle(t: Term) -> str:
    note = f' ; m:scopeNote "{t.note}"@en' * bool(t.note)
    return (
        f'<{t.iri}> a m:TopicalDescriptor ; rdfs:label "{t.label}"@en ;\n'
        f" m:broaderDescriptor <{t.broader}> ; m:preferredConcept <{t.iri}m> .\n"
        f"<{t.iri}m> m:preferredTerm <{t.iri}t>{note} .\n"
        f'<{t.iri}t> m:altLabel "{t.others[0]}"@en, "{t.others[1]}"@en .\n'
    )


def owl_turtle(t: Term) -> str:
    note = f' rdfs:comment "{t.note}" ;' * bool(t.note)
    return (
        f'<{t.iri}> a <{OWL}Class> ; rdfs:label "{t.label}" ;{note}\n'
        f' o:hasExactSynonym "{t.others[0]}", "{t.others[1]}" ; rdfs:subClassOf <{t.broader}> .\n'
    )


def skos_json(t: Term) -> str:
    concept = {"@id": t.iri, "@type": "Concept", "prefLabel": t.label, "altLabel": t.others}
    concept |= {"broader": {"@id": t.broader}} | ({"scopeNote": t.note} if t.note else {})
    return f",\n{json.dumps(concept)}"


def skos_xml(t: Term) -> str:
    texts = [("prefLabel", t.label), *(("altLabel", o) for o in t.others), ("scopeNote", t.note)]
    inner = "".join(f'<s:{p} xml:lang="en">{text}</s:{p}>\n' for p, text in texts if text)
    broader = f'<s:broader rdf:resource="{t.broader}"/>'
    return f'<s:Concept rdf:about="{t.iri}">\n{inner}{broader}</s:Concept>\n'


def jskos(t: Term) -> str:
    concept = {
        "uri": t.iri,
        "type": [SKOS + "Concept"],
        "prefLabel": {"en": t.label},
        "altLabel": {"en": t.others},
        "broader": [{"uri": t.broader}],
    }
    return json.dumps(concept | ({"scopeNote": {"en": [t.note]}} if t.note else {})) + "\n"


def glossary(t: Term) -> str:
    return f"{t.iri},{t.label},{';'.join(t.others)},{t.broader},{t.note}\n"


def marc(t: Term) -> str:
    fields = [
        ("001", t.iri[-8:]),
        ("024", f"7 \x1fa{t.iri}\x1f2uri"),
        ("150", f"  \x1fa{t.label}"),
        *(("450", f"  \x1fa{other}") for other in t.others),
        ("550", f"  \x1fwg\x1f0{t.broader}"),
        *[("680", f"  \x1fi{t.note}")] * bool(t.note),
    ]
    return iso2709("nz ", fields)


def iso2709(kind: str, fields: list[tuple[str, str]]) -> str:
    """A record of binary MARC. `kind` is positions 5 to 7 of its leader."""
    directory, start = "", 0
    for tag, text in fields:
        directory += f"{tag}{(length := len(text.encode()) + 1):04}{start:05}"
        start += length
    base = 25 + len(directory)
    head = f"{base + start + 1:05}{kind} a22{base:05}   4500{directory}"
    return "\x1e".join([head, *(text for _, text in fields), "\x1d"])


_CONTEXT = json.dumps({"@vocab": SKOS, "@language": "en"})
_SCHEME = json.dumps({"@id": BASE[:-2], "@type": "ConceptScheme"})
#: The beginning of each file, its concepts, and its end.
FILES = {
    "skos.ttl": (f"@prefix skos: <{SKOS}> .\n", skos_turtle, ""),
    "skos.rdf": (f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:s="{SKOS}">', skos_xml, "</rdf:RDF>"),
    "skos.jsonld": (f'{{"@context": {_CONTEXT}, "@graph": [{_SCHEME}', skos_json, "]}"),
    "gnd.ttl": (f"@prefix gndo: <{GNDO}> .\n", gnd_turtle, ""),
    "mads.nt": ("", mads_triples, ""),
    "mesh.ttl": (f"@prefix m: <{MESH}> .\n@prefix rdfs: <{RDFS}> .\n", mesh_turtle, ""),
    "owl.ttl": (f"@prefix o: <{OBO}> .\n@prefix rdfs: <{RDFS}> .\n", owl_turtle, ""),
    "concepts.ndjson": ("", jskos, ""),
    "authorities.mrc": ("", marc, ""),
    "subjects.tsv": ("", lambda t: f"<{t.iri}>\t{t.label}\n", ""),
    "glossary.csv": ("id,term,synonyms,broader,note\n", glossary, ""),
}


def write(path: Path, name: str, some: Iterable[Term]) -> None:
    """In the format of the file in `FILES` that has this name."""
    start, concept, end = FILES[name]
    with path.open("w", encoding="utf-8") as file:
        file.write(start)
        file.writelines(map(concept, some))
        file.write(end)
