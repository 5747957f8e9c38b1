"""The command `inspect`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skosalign.api.alignments import alignment_in, facts_of, holds_alignment
from skosalign.core.alignment import DCT_SUBJECT, Alignment
from skosalign.core.problems import Notice
from skosalign.core.text import commonest, namespace
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats import glossary, owl, records_rdf, records_table, skos
from skosalign.formats.documents import Input, load
from skosalign.formats.iris import SKOS, property_iri
from skosalign.formats.rdf import Rdf
from skosalign.formats.subjects import Scope, resolve
from skosalign.formats.tables import Table

Fact: TypeAlias = int | str | Mapping[str, int]


@dataclass(frozen=True)
class Inspection:
    """What a file holds. `facts` counts its `concepts`, `records` or `cells`, usable or not."""

    kind: str
    facts: Mapping[str, Fact]
    notices: tuple[Notice, ...]


def inspect(file: Input, *, property: str = DCT_SUBJECT) -> Inspection:
    """Say what a vocabulary, a record file or an alignment holds, and what is odd in it."""
    property = property_iri(property)
    document = load(file, property)
    if isinstance(document, Alignment) or holds_alignment(document):
        alignment = alignment_in(document)
        return Inspection("alignment", facts_of(alignment), alignment.notices)
    if isinstance(document, Table):
        if document.kind == "a glossary":
            return _vocabulary(glossary.read(document), 0)
        return _table(document)
    concepts = skos.concept_iris(document) or owl.classes(document)
    schemes = document.instances(SKOS + "ConceptScheme")
    described = concepts | schemes
    has_records = any(s not in described for s, _ in document.by_predicate.get(property, ()))
    if not has_records and (concepts or any(p.startswith(SKOS) for p in document.by_predicate)):
        return _vocabulary(skos.read(document), len(schemes))
    records = _rdf_records(document, property)
    if not concepts:
        return records
    vocabulary = _vocabulary(skos.read(document), len(schemes))
    notices = tuple(dict.fromkeys(vocabulary.notices + records.notices))
    return Inspection("vocabulary and records", {**vocabulary.facts, **records.facts}, notices)


def _vocabulary(vocabulary: Vocabulary, schemes: int) -> Inspection:
    concepts = vocabulary.concepts.values()
    facts: dict[str, Fact] = {
        "concepts": len(concepts),
        "title": vocabulary.scheme.title,
        "schemes": schemes,
        "labels_by_language": commonest(code or "none" for code in vocabulary.languages.elements()),
        "with_definition": sum(bool(concept.definitions) for concept in concepts),
        "broader_links": sum(len(concept.broader) for concept in concepts),
        "deprecated": sum(concept.deprecated for concept in concepts),
    }
    unlabelled = [concept.iri for concept in concepts if not concept.labels]
    rivals = [c.iri for c in concepts if len({t.language for t in c.labels}) < len(c.labels)]
    notices = (
        *vocabulary.notices,
        *Notice.of("Concepts with no preferred label", unlabelled),
        *Notice.of("Concepts with two preferred labels in one language", rivals),
        *Notice.of("Concepts in a cycle of the hierarchy", _in_cycles(vocabulary)),
    )
    return Inspection("vocabulary", facts, notices)


def _in_cycles(vocabulary: Vocabulary) -> list[str]:
    concepts = vocabulary.concepts
    number = {iri: position for position, iri in enumerate(concepts)}
    links = [(number[c], number[b]) for c in concepts for b in concepts[c].broader if b in number]
    lower, upper = np.array(links, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), (lower, upper)), shape=(len(number), len(number)))
    _, component = connected_components(graph, connection="strong")
    shared = np.bincount(component)[component] > 1
    return [iri for iri in concepts if shared[number[iri]] or iri in concepts[iri].broader]


def _table(table: Table) -> Inspection:
    records = resolve([records_table.read(table)], Scope(), Scope())
    facts: dict[str, Fact] = {
        "records": len(records) + int((table.column("record") == "").sum()),
        "dually_indexed": len(records.dually_indexed()),
        "source_only": len(records.to_be_converted()),
        "source_concepts": records.source["concept"].n_unique(),
        "target_concepts": records.target["concept"].n_unique(),
        "source_annotations": commonest(map(namespace, records.source["concept"])),
        "target_annotations": commonest(map(namespace, records.target["concept"])),
    }
    return Inspection("records", facts, records.notices)


def _rdf_records(rdf: Rdf, property: str) -> Inspection:
    subjects = records_rdf.read(rdf, property)
    facts: dict[str, Fact] = {
        "records": len(subjects.records),
        "property": property,
        "annotations": commonest(map(namespace, subjects.table.unique()["concept"])),
    }
    return Inspection("records", facts, subjects.notices)
