"""Gives each record's concepts their confidence: by the rules, and then by the clues."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from skosalign.core.alignment import ACCEPTED, Alignment, completed
from skosalign.core.clues import Scale, is_described
from skosalign.core.provenance import MERGED
from skosalign.core.records import Records
from skosalign.engine import embedded, in_process
from skosalign.engine.classes import Families, is_outranked, is_single, ranked
from skosalign.engine.in_process import SCORES, matches
from skosalign.engine.program import Program
from skosalign.engine.reasons import CLUE_POINTS
from skosalign.engine.vote import FAINT, confidence_of, undiscounted

if TYPE_CHECKING:
    from skosalign.engine.clues.evidence import ClueIndex, Evidence

#: Given a program and the least confidence, an engine scores any annotations.
Engine = Callable[[Program, float], Callable[[pl.DataFrame], pl.DataFrame]]
ENGINES: dict[str, Engine] = {"process": in_process.Engine, "sparql": embedded.SparqlEngine}
#: Keeps some rows of a table of scores.
Choice = Callable[[pl.DataFrame], pl.DataFrame]
#: The clues of so many records are weighed at a time.
_BATCH = 5_000
_BARRED = pl.Schema({"record": pl.UInt32(), "source": pl.String(), "concept": pl.String()})


class Scorer:
    """Gives the `SCORES` of the concepts that reach the confidence `least`."""

    def __init__(
        self,
        alignment: Alignment,
        least: float,
        engine: str = "process",
        families: Families | None = None,
    ) -> None:
        self._families = Families(alignment) if families is None else families
        self.alignment, self._least = alignment, least
        self.clues = alignment.clues if alignment.firing == "vote" else None
        self.program = Program.of(alignment)
        self._engine = ENGINES[engine](self.program, min(least, FAINT / 2) if self.clues else least)

    def _vote(self, annotations: pl.DataFrame) -> pl.DataFrame:
        return self._engine(self._families.added_to(annotations))

    @cached_property
    def index(self) -> "ClueIndex":
        from skosalign.engine.clues.evidence import index_of  # needs scipy, slow to import

        assert self.clues is not None
        return index_of(self.clues)

    def __call__(self, records: Records, pending: pl.Series | None = None) -> pl.DataFrame:
        """For the records that `pending` marks, or else for all."""
        return self.explained(records, pending, None)[0]

    def explained(
        self, records: Records, pending: pl.Series | None, wanted: Choice | None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The scores, and the `CLUE_POINTS` of those that are `wanted`."""
        pending = pl.repeat(True, len(records), eager=True) if pending is None else pending
        reasons = [CLUE_POINTS.to_frame()]
        if self.clues is None:
            return self._vote(_of(records.source, pending)), reasons[0]
        described = pending & is_described(records, self.clues.needs_title)
        parts = [self._vote(_of(records.source, pending & ~described))]
        if batches := list(self._batches(records, described)):
            _ = self.index, self._rejected  # before the threads would each build them
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                weigh = partial(self._by_clues, records, wanted)
                for scores, why in pool.map(lambda batch: weigh(*batch), batches):
                    parts.append(scores)
                    reasons.append(why)
        if self._by_people:  # What a person has said stands, whatever the clues are.
            parts.append(self._by_people(self._families.added_to(_of(records.source, described))))
            parts = [pl.concat(parts).group_by("record", "concept").max()]
        return pl.concat(parts).filter(pl.col("confidence") >= self._least), pl.concat(reasons)

    def _batches(self, records: Records, marked: pl.Series) -> Iterator[tuple[Scale, pl.Series]]:
        """The places of the marked records, with the scale for them."""
        assert self.clues is not None
        has_source = records.having(records.source)
        kinds = (self.clues.whole, has_source), (self.clues.without_subjects, ~has_source)
        for scale, marks in kinds:
            places = (marked & marks).arg_true()
            for start in range(0, len(places), _BATCH):
                if scale is not None:
                    yield scale, places[start : start + _BATCH]

    def _evidence(self, records: Records) -> "Evidence":
        """The clues were weighed against the vote as it was before any discount."""
        alone = self.alignment.rejected.filter(pl.col("right").is_null())["left"]
        source = records.source.filter(~pl.col("concept").is_in(alone.implode()))
        votes, discount = self._vote(records.source), self.alignment.calibration.discount
        votes = votes.with_columns(
            confidence=undiscounted(votes["confidence"].to_numpy(), discount)
        )
        return self.index.evidence(replace(records, source=source), votes, self._barred(records))

    def _by_clues(
        self, records: Records, wanted: Choice | None, scale: Scale, places: pl.Series
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The `SCORES` of the records at the `places`, and the `CLUE_POINTS` of some."""
        from skosalign.engine.clues.points import parts_of, points_of
        from skosalign.engine.clues.wording import worded

        index, found = self.index, self._evidence(records.take(places))
        points = points_of(index, scale, found)
        confidence = confidence_of(np.rint(points).astype(np.int64))
        concept = index.clues.targets["concept"].gather(found.target)
        columns = places.gather(found.record), concept, confidence
        scores = pl.DataFrame(dict(zip(SCORES, columns, strict=True)))
        reasons = CLUE_POINTS.to_frame()
        if wanted and len(chosen := wanted(scores.with_row_index("row")).sort("row")):
            rows = chosen["row"].to_numpy()
            parts = parts_of(index, scale, found, rows, points[rows])
            reasons = worded(index, found, parts, rows, self.alignment.labels)
            reasons = reasons.hstack(chosen[reasons["candidate"]]).select(*CLUE_POINTS)
        return scores.filter(pl.col("confidence") >= self._least), reasons.cast(CLUE_POINTS)

    @cached_property
    def peoples_rules(self) -> Program | None:
        """The rules that people have accepted, merged in or added, as if there were no others."""
        table = self.alignment.table
        own = table.select(ACCEPTED | MERGED | pl.col("strength").is_null()).to_series().arg_true()
        if own.is_empty():
            return None
        program = Program.of(replace(self.alignment, table=table[own]))
        numbered = program.assigning.with_columns(rule=own.gather(program.assigning["rule"]))
        return replace(program, assigning=numbered)

    @cached_property
    def _by_people(self) -> in_process.Engine | None:
        return in_process.Engine(self.peoples_rules, self._least) if self.peoples_rules else None

    @cached_property
    def _rejected(self) -> Program | None:
        rules = self.alignment.rejected.drop_nulls()
        rules = completed(rules.with_columns(relation=pl.lit("<"), confidence=1.0))
        return Program.of(Alignment(rules)) if len(rules) else None

    def _barred(self, records: Records) -> pl.DataFrame:
        """A reviewer who rejects a rule does not want it back as a clue."""
        parts = [_BARRED.to_frame()]
        if program := self._rejected:
            sources = program.terms.filter(~pl.col("negated")).select("left", source="concept")
            targets = pl.concat([program.assigning, program.offering])
            for matched in matches(program, records.source):
                parts.append(matched.join(sources, "left").join(targets, "left").select(*_BARRED))
        return pl.concat(parts)


def scores_of(alignment: Alignment, records: Records, least: float) -> pl.DataFrame:
    """The concepts that would be assigned at the cut-off `least`."""
    scores = Scorer(alignment, least)(records)
    return ranked(scores).filter(~is_outranked(alignment)) if is_single(alignment) else scores


def _of(annotations: pl.DataFrame, marked: pl.Series) -> pl.DataFrame:
    return annotations.filter(marked.gather(annotations["record"]))
