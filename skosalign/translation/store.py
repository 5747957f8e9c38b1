"""The SPARQL engine: runs the published query on an embedded Oxigraph store."""

import logging

import polars as pl
import pyoxigraph as ox

from skosalign.core.alignment import DCT_SUBJECT
from skosalign.core.program import Program
from skosalign.formats import sparql
from skosalign.translation.firing import SCORES

log = logging.getLogger(__name__)

_RECORD = "urn:skosalign:record:"
_BASE = sparql.namespace("embedded")


def score(program: Program, annotations: pl.DataFrame, least: float) -> pl.DataFrame:
    """The `SCORES` of the concepts that reach the confidence `least`."""
    log.info("Loading rules and records into the embedded store")
    store = ox.Store()
    store.load("".join(sparql.triples(program, _BASE)), ox.RdfFormat.TURTLE)
    subject = ox.NamedNode(DCT_SUBJECT)
    store.extend(
        ox.Quad(ox.NamedNode(f"{_RECORD}{record}"), subject, ox.NamedNode(concept))
        for record, concept in annotations.iter_rows()
    )
    log.info("Running the query")
    solutions = store.query(sparql.query(program.firing, _BASE, DCT_SUBJECT, least))
    assert isinstance(solutions, ox.QuerySolutions)
    rows = [
        (int(record.value.removeprefix(_RECORD)), concept.value, float(confidence.value))
        for record, concept, confidence in solutions
    ]
    return pl.DataFrame(rows, schema=SCORES, orient="row")
