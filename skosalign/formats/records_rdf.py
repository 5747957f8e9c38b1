"""Records as RDF: whatever has the subject property."""

import hashlib
from collections.abc import Container, Iterator, Mapping

import polars as pl

from skosalign.core.problems import InputError, Notice, SkosalignError
from skosalign.core.records import Records
from skosalign.core.text import excerpt
from skosalign.formats.iris import OURS, RDF, XSD, is_iri
from skosalign.formats.rdf import TYPE, Literal, Rdf, Statement
from skosalign.formats.subjects import Subjects


def read(rdf: Rdf, property: str, file_number: int = 0) -> Subjects:
    """Blank nodes of different files are different records, hence the `file_number`."""
    if property not in rdf.by_predicate:
        raise InputError(
            rdf.name,
            f"no record has the property {property}. Name the one that links records to their "
            f"subjects with --property; the file has {_linking_properties(rdf)}",
        )

    def identify(node: str) -> str:
        return f"{node}f{file_number}" if file_number and node.startswith("_:") else node

    stated = [(identify(record), subject) for record, subject in rdf.by_predicate[property]]
    usable = [(r, s) for r, s in stated if isinstance(s, str) and not s.startswith("_:")]
    texts = [f'"{s.value}" on {r}' for r, s in stated if isinstance(s, Literal)]
    blank = [f"on {r}" for r, s in stated if isinstance(s, str) and s.startswith("_:")]
    ids = list(dict.fromkeys(record for record, _ in stated))
    notes = {note for note, _ in rdf.literals(OURS + "confidence")}
    ours = {identify(record) for note, record in rdf.links(RDF + "subject") if note in notes}
    records = pl.DataFrame(
        {"id": ids, "indexed": False, "machine_made": [r in ours for r in ids], "title": ""}
    )
    table = pl.DataFrame(usable, schema={"id": pl.String, "concept": pl.String}, orient="row")
    return Subjects(
        rdf.name,
        records,
        table.with_columns(side=pl.lit(None, pl.String)),
        rdf.notices + Notice.of("Subjects that are not IRIs, skipped", texts + blank),
    )


def _linking_properties(rdf: Rdf) -> str:
    uses = {predicate: len(rdf.links(predicate)) for predicate in rdf.by_predicate}
    commonest = sorted((p for p in uses if uses[p] and p != TYPE), key=lambda p: (-uses[p], p))
    return ", ".join(f"{p} ({uses[p]:,})" for p in commonest[:5]) or "no such links"


def statements(records: Records, property: str) -> Iterator[Statement]:
    """The annotations of records that came in another format."""
    ids = records.ids.to_list()
    for record, concept in pl.concat([records.source, records.target]).sort(pl.all()).iter_rows():
        yield _node(ids[record]), property, concept, ""


def graphs_of(rdf: Rdf, property: str, concepts: Container[object]) -> dict[str, str]:
    """The graph in which each record has one of the concepts."""
    return {s: g for s, p, o, g in rdf.statements if p == property and o in concepts}


def additions(
    assigned: pl.DataFrame, property: str, graphs: Mapping[str, str]
) -> Iterator[Statement]:
    """Each assigned concept, and a description of that statement which gives its confidence."""
    for record, concept, confidence in assigned["record", "concept", "confidence"].iter_rows():
        graph = graphs.get(record, "")
        note = "_:a" + hashlib.sha256(f"{record} {concept}".encode()).hexdigest()[:24]
        yield _node(record), property, concept, graph
        yield note, TYPE, RDF + "Statement", graph
        yield note, RDF + "subject", record, graph
        yield note, RDF + "predicate", property, graph
        yield note, RDF + "object", concept, graph
        yield note, OURS + "confidence", Literal(f"{confidence:.3f}", "", XSD + "decimal"), graph


def _node(record: str) -> str:
    if not (record.startswith("_:") or is_iri(record)):
        raise SkosalignError(f'RDF needs record ids that are IRIs, and "{excerpt(record)}" is none')
    return record
