"""The engine that runs the SPARQL query on stores in memory."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyoxigraph as ox

from skosalign.core.iris import DCT_SUBJECT
from skosalign.engine import sparql
from skosalign.engine.in_process import SCORES, matches
from skosalign.engine.program import Program

#: Each batch of so many records gets a new store, as a store does not free what is deleted.
BATCH = 1_000
_BASE = sparql.base_of("embedded")
_RECORD = "urn:skosalign:record:"


class SparqlEngine:
    """Gives the `SCORES` of the concepts that reach the confidence `least`."""

    def __init__(self, program: Program, least: float) -> None:
        self._program, self._least = program, least
        _ = program.index  # before the threads would each build it

    def __call__(self, annotations: pl.DataFrame) -> pl.DataFrame:
        numbered = annotations.with_columns(batch=(pl.col("record").rank("dense") - 1) // BATCH)
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            parts = pool.map(self._scores, numbered.partition_by("batch", include_key=False))
            return pl.concat([SCORES.to_frame(), *parts])

    def _scores(self, annotations: pl.DataFrame) -> pl.DataFrame:
        program = self._needed(annotations)
        line = pl.format(f"<{_RECORD}{{}}> <{DCT_SUBJECT}> <{{}}> .\n", "record", "concept")
        turtle = [*sparql.triples(program, _BASE), annotations.select(line.str.join("")).item()]
        store = ox.Store()
        store.load("".join(turtle), ox.RdfFormat.TURTLE, lenient=True)
        solutions = store.query(sparql.query(program, _BASE, DCT_SUBJECT, self._least))
        assert isinstance(solutions, ox.QuerySolutions)
        table = solutions.serialize(format=ox.QueryResultsFormat.CSV)
        assert table is not None
        rows = pl.read_csv(table, infer_schema=False)
        return rows.with_columns(pl.col("record").str.strip_prefix(_RECORD)).cast(SCORES)

    def _needed(self, annotations: pl.DataFrame) -> Program:
        """The rules that any of the records can use. Loading all would take most of the time."""
        lefts = (part["left"] for part in matches(self._program, annotations))
        used = pl.concat([pl.Series(dtype=pl.UInt32), *lefts]).implode()
        return sparql.with_terms(self._program, pl.col("left").is_in(used))
