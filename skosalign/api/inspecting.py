"""The command `inspect`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skosalign.api.reading import alignment_in
from skosalign.core.alignment import COMPOUND, DCT_SUBJECT
from skosalign.core.problems import Notice
from skosalign.core.text import namespace
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats import edoal_reader, glossary, owl, records_rdf, records_table, skos
from skosalign.formats.documents import Document, Input, load
from skosalign.formats.iris import SKOS, property_iri
from skosalign.formats.rdf import Rdf
from skosalign.formats.rule_rows import REPEATS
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
    document = load(file)
    if isinstance(document, Table):
        if document.kind == "a glossary":
            return _vocabulary(glossary.read(document), 0)
        return _table(document) if document.kind == "records" else _alignment(document)
    if edoal_reader.holds_alignment(document):
        return _alignment(document)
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
        "labels_by_language": _commonest(
            code or "none" for code in vocabulary.languages.elements()
        ),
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
        "source_annotations": _commonest(map(namespace, records.source["concept"])),
        "target_annotations": _commonest(map(namespace, records.target["concept"])),
    }
    return Inspection("records", facts, records.notices)


def _rdf_records(rdf: Rdf, property: str) -> Inspection:
    subjects = records_rdf.read(rdf, property)
    facts: dict[str, Fact] = {
        "records": len(subjects.records),
        "property": property,
        "annotations": _commonest(map(namespace, subjects.table.unique()["concept"])),
    }
    return Inspection("records", facts, subjects.notices)


def _alignment(document: Document) -> Inspection:
    alignment = alignment_in(document)
    skipped = {notice.what: notice.count for notice in alignment.notices}
    unsupported = skipped.get(edoal_reader.UNSUPPORTED, 0)
    facts: dict[str, Fact] = {
        "cells": len(alignment) + unsupported + skipped.get(REPEATS, 0),
        "rules": len(alignment),
        "compound_rules": len(alignment.table.filter(COMPOUND)),
        "unsupported": unsupported,
        "relations": _commonest(alignment.table["relation"]),
        "form": "working" if alignment.curve or alignment.threshold else "published",
        "firing": alignment.firing,
        "source": alignment.source.iri,
        "target": alignment.target.iri,
        "source_concepts": len(alignment.source_concepts),
        "target_concepts": len(alignment.target_concepts),
    }
    return Inspection("alignment", facts, alignment.notices)


def _commonest(values: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(values).items(), key=lambda item: (-item[1], item[0])))
