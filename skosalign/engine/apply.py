"""The result of applying an alignment to records, and the reasons for it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.clues import is_described
from skosalign.core.curve import Cutoff
from skosalign.core.expression import renamed
from skosalign.core.progress import meanwhile
from skosalign.core.records import Records
from skosalign.engine import in_process
from skosalign.engine.broader import BROADER, MIN_COUNTED, Broader, reasons
from skosalign.engine.classes import Families, is_outranked, ranked
from skosalign.engine.in_process import matches
from skosalign.engine.program import Program
from skosalign.engine.reasons import CLUE_POINTS, deciding, with_clues
from skosalign.engine.scoring import Scorer
from skosalign.engine.subdivisions import Subdivisions

#: Of the concepts under the cut-off, so many with at least this confidence are suggested.
MAX_SUGGESTIONS = 3
MIN_SUGGESTED = 0.1

NO_SOURCE = "no source concept"
NO_RULE = "no rule matches"
OFFERED = "the rules leave it to a person"
UNSURE = "not sure enough"
_EXPLANATION = (
    *("record", "label", "confidence", "rule", "rule_confidence", "hits", "support", "points"),
    *("left", "concept"),
)


class Assignment(NamedTuple):
    """A target concept for a record."""

    concept: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Translation:
    """What the rules give for the records that are `pending`.

    `considered`, `assigned` and `suggested` have the columns `record` (a position in `records`),
    `concept` and `confidence`, with the most confident concept of a record first.
    `unmeasured` and `expected_precision` are as in `Summary`.
    `broader` has a broader class for records on which no concept is sure enough. These are among
    the `assigned` only if the caller asked for them.
    `clue_points` are kept if the translator `explains`. Otherwise they are worked out on demand.
    """

    alignment: Alignment
    scorer: Scorer
    records: Records
    pending: pl.Series
    cutoff: Cutoff
    considered: pl.DataFrame
    assigned: pl.DataFrame
    suggested: pl.DataFrame
    unmeasured: int = 0
    expected_precision: float | None = None
    broader: pl.DataFrame = field(default_factory=BROADER.to_frame, kw_only=True)
    families: Families = field(kw_only=True, repr=False)
    clue_points: pl.DataFrame | None = field(default=None, kw_only=True, repr=False)

    @property
    def program(self) -> Program:
        return self.scorer.program

    def results(self) -> dict[str, Any]:
        """The fields that are small enough to send back from a worker: not the rules."""
        names = self.__dataclass_fields__.keys() - {
            "alignment",
            "scorer",
            "families",
            "clue_points",
        }
        return {name: getattr(self, name) for name in names}

    @cached_property
    def annotations(self) -> dict[str, list[Assignment]]:
        """The assigned concepts of each record that got any, by record id."""
        return self._by_id(self.assigned)

    @cached_property
    def suggestions(self) -> dict[str, list[Assignment]]:
        """The concepts left to a person: those under the cut-off, and alternatives."""
        return self._by_id(self.suggested)

    @cached_property
    def untranslated(self) -> dict[str, str]:
        """The reason why each of the other pending records got no concept, by record id."""
        missed = self.pending & ~self.records.having(self.assigned)
        annotations = self.records.source.filter(missed.gather(self.records.source["record"]))
        reasons = dict.fromkeys(missed.arg_true(), NO_SOURCE)
        reasons |= dict.fromkeys(annotations["record"], NO_RULE)
        for matched in matches(self.program, self.families.added_to(annotations)):
            offered = matched.join(self.program.offering, "left", "semi")["record"]
            reasons |= dict.fromkeys(offered, OFFERED)
            unsure = pl.Series(in_process.fire(self.program, matched).record).unique()
            reasons |= dict.fromkeys(unsure, UNSURE)
        guessed = self.considered.filter(missed.gather(self.considered["record"]))["record"]
        reasons |= {record: UNSURE for record in guessed if reasons[record] == NO_RULE}
        return dict(zip(self.records.ids.filter(missed), reasons.values(), strict=True))

    @cached_property
    def firings(self) -> pl.DataFrame:
        """Each `rule` that spoke for an assigned concept, the weightiest first.

        In a vote, `points` is the rule's part of the concept's points, and `share` its share of
        the weighted votes.
        """
        return self._firings(self.program, self._exact)

    def _firings(self, program: Program, assigned: pl.DataFrame) -> pl.DataFrame:
        fired = pl.concat(self._fired(program, assigned))
        if program.firing != "vote":
            ordered = fired.sort("rank", -pl.col("confidence"), "rule")
            return ordered.select("rank", "rule", points=pl.lit(None, pl.Float64), share=1.0)
        fired = fired.sort("rank", -pl.col("strength"), "rule")
        strongest = pl.col("rank").is_first_distinct()
        points = pl.col("weight") * pl.col("vote") / pl.col("total") + strongest * pl.col(
            "strength"
        )
        ordered = fired.with_columns(points=points.round(1), strongest=strongest)
        ordered = ordered.sort("rank", ~pl.col("strongest"), -pl.col("points"), "rule")
        vote = pl.col("weight") * pl.col("vote") + 1
        return ordered.select("rank", "rule", "points", share=vote / vote.sum().over("rank"))

    def rules_used(self) -> int:
        """How many rules spoke for an assigned concept."""
        fired = self._fired(self.program, self._exact)
        return pl.concat(part["rule"].unique() for part in fired).n_unique()

    @property
    def _exact(self) -> pl.DataFrame:
        """The assigned concepts that are no broader classes, with their row as `rank`."""
        return self.assigned.with_row_index("rank").join(self.broader, "record", "anti")

    def _fired(self, program: Program, assigned: pl.DataFrame) -> Iterator[pl.DataFrame]:
        assigned = assigned.drop("confidence")
        annotations = self.families.added_to(self.records.source.join(assigned, "record", "semi"))
        none = pl.DataFrame(schema={"record": pl.UInt32, "left": pl.UInt32})
        for matched in chain([none], matches(program, annotations)):
            fired = pl.DataFrame(in_process.fire(program, matched)._asdict())
            rules = program.assigning[fired["row"]]
            yield fired.hstack(rules).join(assigned, on=["record", "concept"])

    def explanation(self, short: bool = False) -> pl.DataFrame:
        """One row for each assigned concept and each rule or clue that led to it.

        A `short` one has only the reasons that decide, and the sum of the rest.
        """
        by_rules = self._by_rules(short)
        broader = self.broader.join(self.assigned, "record", "semi", maintain_order="left")
        if broader.is_empty():
            return by_rules
        rows = self._labelled(broader).select(
            *("record", "confidence", "concept", "label"),
            rule=pl.Series(reasons(broader, self.alignment.labels)),
        )
        both = pl.concat([by_rules, rows], how="diagonal")
        order = pl.DataFrame({"record": self.records.ids}).unique(maintain_order=True)
        return order.join(both, "record", maintain_order="left_right")

    def _by_rules(self, short: bool) -> pl.DataFrame:
        clue_points = self._clue_points()
        rows = with_clues(self._counted_firings(clue_points), clue_points, self._exact)
        rows = deciding(rows) if short else rows
        numbers = rows["rule"].drop_nulls().unique()
        used = self.alignment.table[numbers]
        left, right = (renamed(used[side], self.alignment.labels) for side in ("left", "right"))
        used = used.select(
            *("left", "hits", "support"),
            rule=numbers,
            words=left + " " + used["relation"].replace("<", "→") + " " + right,
            rule_confidence="confidence",
        )
        rows = rows.join(used, "rule", "left", maintain_order="left").with_columns(
            *(pl.coalesce(name, f"{name}_right") for name in ("hits", "support")),
            pl.col("points").round(1),
            rule=pl.coalesce("words", "words_right"),
        )
        assigned = self._labelled(self.assigned)[rows["rank"]]
        return rows.hstack(assigned).select(_EXPLANATION)

    def _counted_firings(self, clue_points: pl.DataFrame) -> pl.DataFrame:
        """Where a person's rule has given more than the clues, the learned rules had no say."""
        clues = self.scorer.clues
        if clues is None or (peoples := self.scorer.peoples_rules) is None:
            return self.firings
        own = self._exact.join(clue_points, ["record", "concept", "confidence"], "anti")
        described = is_described(self.records, clues.needs_title).gather(own["record"])
        own = own.filter(described, pl.col("confidence") < 1)
        others = self.firings.join(own, "rank", "anti", maintain_order="left")
        return pl.concat([others, self._firings(peoples, own)])

    def _clue_points(self) -> pl.DataFrame:
        if self.clue_points is not None:
            return self.clue_points
        if self.scorer.clues is None:
            return CLUE_POINTS.to_frame()
        exact, pair = self._exact, ["record", "concept"]
        among = self.records.having(exact)
        return self.scorer.explained(self.records, among, lambda s: s.join(exact, pair, "semi"))[1]

    def _labelled(self, table: pl.DataFrame) -> pl.DataFrame:
        labels = {c: self.alignment.labels.get(c, "") for c in table["concept"].unique()}
        label = pl.col("concept").replace_strict(labels, default="", return_dtype=pl.String)
        return self.named(table).with_columns(label=label)

    def named(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table with ids in its column `record`, in the place of positions."""
        return table.with_columns(record=self.records.ids.gather(table["record"]))

    def _by_id(self, table: pl.DataFrame) -> dict[str, list[Assignment]]:
        result: dict[str, list[Assignment]] = {}
        for record, concept, confidence in self.named(table).iter_rows():
            result.setdefault(record, []).append(Assignment(concept, confidence))
        return result


class Translator:
    """An alignment, made ready for any number of batches of records.

    Under the confidence `least`, no concept is even suggested. Broader classes are found from
    the confidence `broader` on, and are assigned if the translator `widens`.
    One that `explains` keeps the points of the clues, so as not to weigh them again.
    """

    def __init__(
        self,
        alignment: Alignment,
        cutoff: Cutoff,
        engine: str = "process",
        least: float = MIN_SUGGESTED,
        broader: float | None = None,
        widens: bool = False,
        explains: bool = False,
    ) -> None:
        self.alignment, self.cutoff, self._explains = alignment, cutoff, explains
        self._subdivisions = Subdivisions(alignment)
        self._families, self._widens = Families(alignment), widens
        self._broader = None if broader is None else Broader(alignment, broader)
        self._least = min(cutoff.lowest, least)
        least = self._least if broader is None else min(self._least, MIN_COUNTED)

        # It gets ready while the first records are read.
        self._scorer = meanwhile(Scorer, alignment, least, engine, self._families)

    def __call__(self, records: Records, pending: pl.Series) -> Translation:
        """Translate the records that `pending` marks."""
        scorer, cutoff = self._scorer.result(), self.cutoff
        program = scorer.program
        annotations = records.source.filter(pending.gather(records.source["record"]))
        annotations = self._families.added_to(annotations)
        thresholds = self.alignment.thresholds(cutoff, records)

        def reaching(scores: pl.DataFrame) -> pl.DataFrame:
            return scores.filter(pl.col("confidence") >= thresholds.gather(scores["record"]))

        every, clue_points = scorer.explained(
            records, pending, reaching if self._explains else None
        )
        every = self._subdivisions.without_jumps(every, records)
        scores = ranked(every.filter(pl.col("confidence") >= self._least))
        least = thresholds.gather(scores["record"])
        sure = (pl.col("confidence") >= least) & ~is_outranked(self.alignment)
        assigned = scores.filter(sure)
        broader = self._broader_for(records, every, assigned)
        if self._widens:
            assigned = ranked(pl.concat([assigned, broader.select(assigned.columns)]))
        rank = pl.int_range(pl.len()).over("record")
        suggested = scores.filter(~sure).filter(rank < MAX_SUGGESTIONS)
        if self._widens:
            suggested = suggested.join(
                broader, ["record", "concept"], "anti", maintain_order="left"
            )
        if len(program.offering):
            offers = (
                matched.join(program.offering, on="left").select(in_process.SCORES.names())
                for matched in matches(program, annotations)
            )
            best = pl.concat([suggested, *offers]).group_by("record", "concept").max()
            best = self._subdivisions.without_jumps(best, records)
            suggested = ranked(best.join(assigned, on=["record", "concept"], how="anti"))
        return Translation(
            *(self.alignment, scorer, records, pending, cutoff, scores, assigned, suggested),
            broader=broader,
            families=self._families,
            clue_points=clue_points if self._explains else None,
        )

    def restored(self, results: Mapping[str, Any]) -> Translation:
        """The translation that has these `results`."""
        scorer = self._scorer.result()
        return Translation(self.alignment, scorer, families=self._families, **results)

    def _broader_for(
        self, records: Records, scores: pl.DataFrame, assigned: pl.DataFrame
    ) -> pl.DataFrame:
        """A record that has a class from the rules, or from a person, needs no broader one."""
        if self._broader is None:
            return BROADER.to_frame()
        is_served = records.having(assigned) | (records.indexed & ~records.machine_made)
        is_served |= ~records.having(records.source)  # for which no sum has been measured
        return self._broader(scores.filter(~is_served.gather(scores["record"])))
