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


class Engine:
    """Gives the `SCORES` of the concepts that reach the confidence `least`."""

    def __init__(self, program: Program, least: float) -> None:
        log.info("Loading the rules into the embedded store")
        self._store = ox.Store()
        self._store.load("".join(sparql.triples(program, _BASE)), ox.RdfFormat.TURTLE)
        self._query = sparql.query(program.firing, _BASE, DCT_SUBJECT, least)

    def __call__(self, annotations: pl.DataFrame) -> pl.DataFrame:
        subject = ox.NamedNode(DCT_SUBJECT)
        quads = [
            ox.Quad(ox.NamedNode(f"{_RECORD}{record}"), subject, ox.NamedNode(concept))
            for record, concept in annotations.iter_rows()
        ]
        self._store.extend(quads)
        solutions = self._store.query(self._query)
        assert isinstance(solutions, ox.QuerySolutions)
        rows = [
            (int(record.value.removeprefix(_RECORD)), concept.value, float(confidence.value))
            for record, concept, confidence in solutions
        ]
        for quad in quads:
            self._store.remove(quad)
        return pl.DataFrame(rows, schema=SCORES, orient="row")
