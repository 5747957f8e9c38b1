"""What a batch reports: counts, notices, the records that need a person, and a diff."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from skosalign.core.clues import is_described
from skosalign.core.errors import Notice, NoticeLog
from skosalign.core.messages import excerpt, plain
from skosalign.core.records import Records
from skosalign.engine.apply import Translation
from skosalign.engine.classes import Families
from skosalign.engine.likeness import Likeness, Totals
from skosalign.engine.promise import Forecast, Promise
from skosalign.io.fields import MARK, TEXT, Field
from skosalign.records.batch import SOURCE, TARGET, Changes, RecordFile
from skosalign.records.keys import headings_of
from skosalign.records.resolving.resolver import Resolver
from skosalign.translation.partial import PartialConversions
from skosalign.translation.resolved import Resolved
from skosalign.translation.task import Task
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Term

CHOICE = "translated, but the rules leave a choice to a person"
PARTLY = "partly converted"
_UNFIT = "Records that cannot take their new subjects, carried over unchanged"
_FIXED = "Records that keep our additions, as those are final or a person has edited them"
_EDITED = "Records in which a person changed or deleted an added subject, whose decision stands"


def worklist(
    resolved: Resolved,
    reasons: Mapping[str, str],
    suggested: pl.DataFrame,
    labels: Mapping[str, str],
) -> pl.DataFrame:
    """The records with these ids, with their subjects and best suggestions in words."""
    records = resolved.records
    listed = pl.DataFrame(
        list(reasons.items()), {"id": pl.String, "reason": pl.String}, orient="row"
    )
    listed = (
        pl.DataFrame({"id": records.ids, "title": records.titles})
        .with_row_index("record")
        .join(listed, "id", maintain_order="left")
    )
    sources = resolved.subjects.filter(side=SOURCE).join(
        listed, "record", "semi", maintain_order="left"
    )
    sources = sources.unique(["record", "key"], keep="first", maintain_order=True)
    words = {
        key: labels.get(concept, heading.words) if not heading.parts else heading.words
        for key, concept in sources["key", "concept"].unique().rows()
        for heading in headings_of(key)[:1]
    }
    subjects = pl.col("key").replace(words).str.join("; ")
    guess = pl.format(
        "{} ({})", pl.col("concept").replace(dict(labels)), pl.col("confidence").round(2)
    )
    guesses = suggested.join(listed, "record", "semi", maintain_order="left").with_columns(
        guess=guess
    )
    for other in (
        sources.group_by("record").agg(subjects=subjects),
        guesses.group_by("record").agg(suggestions=pl.col("guess").str.join("; ")),
    ):
        listed = listed.join(other, "record", "left", maintain_order="left")
    columns = pl.col("id").alias("record"), "reason", "subjects", "suggestions", "title"
    return listed.select(columns).fill_null("")


def difference(
    records: Records, changes: Changes, field_for: Callable[[Term], Field] | None
) -> Iterator[str]:
    """For each record that changes, a few lines in the manner of `diff`."""
    lines: dict[int, list[str]] = {}
    for record, key in changes.removed["record", "key"].rows():
        is_field = key.startswith(MARK) and not key.startswith(MARK + TEXT)
        words = key if is_field else " ".join(heading.words for heading in headings_of(key))
        lines.setdefault(record, []).append(f"- {words}")
    for record, concept, confidence in changes.added.rows():
        term = changes.term(concept)
        words = str(field_for(term)) if field_for else f"{term.text or term.label} {term.iri}"
        lines.setdefault(record, []).append(f"+ {words} ({confidence:.2f})")
    for record in sorted(lines):
        heading = f"{records.ids[record]} {excerpt(records.titles[record], 70)}"
        yield "\n".join(map(plain, [heading, *lines[record]])) + "\n"


def of_records(translation: Translation, kept: pl.Series) -> Translation:
    """The translation of the marked records."""
    positions = kept.cum_sum() - 1

    def moved(table: pl.DataFrame) -> pl.DataFrame:
        table = table.filter(kept.gather(table["record"]))
        return table.with_columns(record=positions.gather(table["record"]))

    return replace(
        translation,
        records=translation.records.take(kept.arg_true()),
        pending=translation.pending.filter(kept),
        considered=moved(translation.considered),
        assigned=moved(translation.assigned),
        suggested=moved(translation.suggested),
        broader=moved(translation.broader),
        clue_points=None,
    )


@dataclass(eq=False)
class BatchReport:
    """What happened in one batch. The tables, `differences` and `results` are there if asked for.

    `counts` are fields of the `Summary`, and `others` are what else it takes to make that.
    `vocabularies` counts the subjects by the vocabulary that they name.
    """

    notices: NoticeLog
    vocabularies: Counter[str]
    counts: Counter[str] = field(default_factory=Counter)
    others: Counter[str] = field(default_factory=Counter)
    reasons: list[Notice] = field(default_factory=list)
    lacks: list[Notice] = field(default_factory=list)
    promise: Promise = field(default_factory=Promise)
    exact: Promise = field(default_factory=Promise)
    promise_without_subjects: Promise = field(default_factory=Promise)
    likeness: Totals = field(default_factory=Totals)
    explanation: pl.DataFrame | None = None
    worklist: pl.DataFrame | None = None
    differences: list[str] = field(default_factory=list)
    results: dict[str, Any] | None = None


@dataclass(eq=False)
class Reporter:
    """Makes the report of each batch, with what the `resolver` has noted of it."""

    task: Task
    resolver: Resolver
    forecast: Forecast
    likeness: Likeness
    partial: PartialConversions

    def of(
        self,
        file: RecordFile,
        resolved: Resolved,
        translation: Translation,
        changes: Changes,
        refused: dict[int, str],
    ) -> BatchReport:
        """Records that were `refused`, or are in an earlier batch, gain nothing."""
        notices = self.resolver.notices
        assert isinstance(notices, NoticeLog)
        report = BatchReport(notices, self.resolver.vocabularies)
        self._add_notices(report, resolved, refused, translation.families)
        nothing = pl.repeat(False, len(resolved.records), eager=True)
        is_refused = nothing.clone().scatter(list(refused), True)
        is_repeated = nothing if resolved.batch.repeated is None else resolved.batch.repeated
        is_done = pl.col("record").is_in((~is_repeated & ~is_refused).arg_true().implode())
        made = replace(
            changes,
            # A table has an addition in each row of its record.
            removed=changes.removed.filter(is_done).unique(["record", "key"], maintain_order=True),
            added=changes.added.filter(is_done),
        )
        done = replace(
            translation,
            pending=translation.pending & ~is_refused,
            assigned=translation.assigned.filter(is_done),
            broader=translation.broader.filter(is_done),
        )
        self._count_changes(report, made)
        self._count_promise(report, resolved, done, ~is_repeated)
        report.counts.update(carried_over=len(refused) + int(resolved.is_damaged.sum()))
        partly = self._partly_converted(report, resolved, done.assigned)
        if is_repeated.any():
            done = of_records(done, ~is_repeated)
        self._count(report, done)
        if self.task.explain is not None:
            report.explanation = done.explanation(short=True)
        if self.task.untranslated is not None:
            partly = {record: f"{PARTLY}: {lack}" for record, lack in partly.items()}
            reasons = partly | _reasons(resolved, done, refused)
            offered = pl.concat([translation.assigned.filter(~is_done), changes.suggested])
            labels = done.alignment.labels
            report.worklist = worklist(resolved, reasons, offered, labels)
        if self.task.show:
            report.differences = list(difference(resolved.records, made, file.field_for))
        if self.task.keep:
            report.results = done.results()
        return report

    def _add_notices(
        self, report: BatchReport, resolved: Resolved, refused: dict[int, str], families: Families
    ) -> None:
        records, notices = resolved.records, report.notices
        report.others.update(
            subjects=len(resolved.batch.subjects),
            sources=len(records.source) + int(resolved.is_settled.sum()),
            targets=int(records.indexed.sum()),
        )
        if unfit := [f"{records.ids[record]}: {why}" for record, why in refused.items()]:
            notices.add([Notice(_UNFIT, len(unfit), tuple(unfit[:3]))])
        notices.add(Notice.of(_EDITED, records.ids.filter(resolved.is_edited)))
        if self.task.undo:
            notices.add(Notice.of(_FIXED, records.ids.filter(resolved.is_fixed)))
            return
        concepts = records.source.select("concept").unique()
        others = concepts.join(self._mentioned, "concept", "anti")["concept"].sort().to_list()
        unknown = [concept for concept in others if not families.of(concept)]
        report.others.update(known_sources=len(concepts) - len(unknown))
        for concept in unknown:
            notices.once("Source concepts that no rule mentions", schemes.in_words(concept))

    @cached_property
    def _mentioned(self) -> pl.DataFrame:
        return pl.DataFrame({"concept": self.forecast.alignment.source_concepts})

    def _count_promise(
        self, report: BatchReport, resolved: Resolved, done: Translation, is_new: pl.Series
    ) -> None:
        """Concepts added to a record that a person has indexed count as unmeasured."""
        records, assigned = resolved.records, resolved.lacking(done.assigned)
        is_waiting = done.pending & is_new & records.is_waiting
        is_bare = ~records.having(records.source) & (records.machine_made | ~records.indexed)
        waiting, bare = (
            assigned.filter(marks.gather(assigned["record"])) for marks in (is_waiting, is_bare)
        )
        others = len(assigned) - len(waiting) - len(bare)
        if clues := self.forecast.alignment.clues:
            report.promise_without_subjects = Promise.of(self.forecast.chances(records, bare))
            report.counts.update(without_subjects=bare["record"].n_unique())
            is_undescribed = is_waiting & ~is_described(records, clues.needs_title)
            report.others.update(undescribed=int(is_undescribed.sum()))
        chances = self.forecast.chances(records, waiting)
        report.promise = Promise.of(chances).plus(Promise(others, others))
        is_broader = records.having(done.broader).gather(waiting["record"])
        report.exact = Promise.of(chances.filter(~is_broader))
        report.counts.update(broader=len(done.broader))
        report.counts.update(assigned=len(assigned), enriched=assigned["record"].n_unique())
        report.likeness = self.likeness.totals_of(records, is_waiting)
        report.others.update(waiting=int(is_waiting.sum()))

    def _count_changes(self, report: BatchReport, made: Changes) -> None:
        report.counts.update(
            changed=pl.concat([made.added["record"], made.removed["record"]]).n_unique(),
            removed=len(made.removed.filter(side=TARGET)),
            dropped=len(made.removed.filter(side=SOURCE)),
        )

    def _count(self, report: BatchReport, translation: Translation) -> None:
        pending, missed = int(translation.pending.sum()), translation.untranslated
        report.counts.update(records=len(translation.records), translated=pending - len(missed))
        report.reasons = _by_reason(missed)

    def _partly_converted(
        self, report: BatchReport, resolved: Resolved, assigned: pl.DataFrame
    ) -> dict[str, str]:
        """What each such record lacks, by its id. Those that people have indexed do not count."""
        records = resolved.records
        assigned = assigned.filter(records.is_waiting.gather(assigned["record"]))
        found = self.partial.of(resolved.subjects.filter(side=SOURCE), assigned)
        lacks = dict(zip(records.ids.gather(found["record"]), found["reason"], strict=True))
        report.lacks = _by_reason(lacks)
        return lacks


def _by_reason(reasons: Mapping[str, str]) -> list[Notice]:
    ids: dict[str, list[str]] = {}
    for record, reason in reasons.items():
        ids.setdefault(reason, []).append(record)
    return [notice for reason, some in ids.items() for notice in Notice.of(reason, some)]


def _reasons(resolved: Resolved, done: Translation, refused: dict[int, str]) -> dict[str, str]:
    """Why each record needs a person, by its id. Of several reasons, the gravest is given."""
    choices = done.suggested.filter(pl.col("confidence") >= done.cutoff.confidence)
    damaged = resolved.batch.records.filter(resolved.is_damaged)
    return (
        dict.fromkeys(done.records.ids.gather(choices["record"]), CHOICE)
        | done.untranslated
        | dict(damaged.select("id", "damaged " + pl.col("damage")).rows())
        | {resolved.records.ids[record]: why for record, why in refused.items()}
    )
