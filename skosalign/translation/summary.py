"""Sums up the reports of a run's batches, and refuses a run that has gone wrong."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from operator import attrgetter
from typing import Any

import polars as pl

from skosalign.core.curve import Cutoff
from skosalign.core.errors import InputError, Notice, NoticeCounter, report
from skosalign.core.messages import counted
from skosalign.core.records import Records
from skosalign.engine.apply import Translation
from skosalign.engine.promise import Promise
from skosalign.records.batch import SIDES, SOURCE, TARGET, RecordFile
from skosalign.records.output import Output
from skosalign.records.resolving.resolver import described
from skosalign.translation.report import BatchReport, Reporter
from skosalign.vocabularies import schemes

_UNDESCRIBED = "Records with no title or the like, translated by their subjects alone"
#: If the rules know no subject of so many records, those are of another vocabulary.
_MANY = 50
_PICA_TAG = re.compile(r"\d{3}[a-z@]", re.IGNORECASE)
_UNWRITABLE = "Targets with no label or notation to write, only suggested (give --target)"
_UNNAMED = "Files whose new fields may name no vocabulary (give --target-scheme)"


@dataclass(frozen=True)
class Summary:
    """What became of the `records`.

    They were `translated`, `left_alone` as already indexed, `carried_over` as damaged or unfit for
    their new fields, or are `untranslated`, which has one notice for each reason. `assigned` counts
    concepts, which went to the `enriched` records; other translated records had theirs from people.
    Some are only `partly_converted`, again with one notice for each reason. In `changed` records,
    we `removed` additions of our own or `dropped` source subjects, or added something.

    Of the assigned concepts, `unmeasured` rest on no measurement, and `expected_precision` is the
    share of the others that should be right. `unlike` says how the records differ from those that
    the rules were measured for, if they do; then nothing is promised.

    `broader` records got a broader class, or would get one if the caller asked for that. It counts
    as right if it is a true class or above one.

    `without_subjects` of the translated records had no source subject, and got their concepts from
    clues alone. `precision_without_subjects` is the precision to expect of just those.
    """

    cutoff: Cutoff
    records: int = 0
    translated: int = 0
    left_alone: int = 0
    carried_over: int = 0
    untranslated: tuple[Notice, ...] = ()
    assigned: int = 0
    changed: int = 0
    removed: int = 0
    dropped: int = 0
    notices: tuple[Notice, ...] = ()
    unmeasured: int = 0
    expected_precision: float | None = None
    expected_recall: float | None = None
    unlike: str = ""
    broader: int = 0
    without_subjects: int = 0
    precision_without_subjects: float | None = None
    enriched: int = 0
    partly_converted: tuple[Notice, ...] = ()


def joined_batches(parts: Sequence[Translation], summary: Summary) -> Translation:
    """The translations of several batches as one."""
    starts = [0, *accumulate(len(part.records) for part in parts)]

    def tables(name: str) -> pl.DataFrame:
        pairs = zip(map(attrgetter(name), parts), starts, strict=False)
        moved: list[pl.DataFrame] = [t.with_columns(pl.col("record") + n) for t, n in pairs]
        return pl.concat(moved, rechunk=True)

    records = replace(Records.joined([part.records for part in parts]), notices=summary.notices)
    return replace(
        parts[0],
        records=records,
        pending=pl.concat([part.pending for part in parts], rechunk=True),
        considered=tables("considered"),
        assigned=tables("assigned"),
        suggested=tables("suggested"),
        broader=tables("broader"),
        cutoff=summary.cutoff,
        unmeasured=summary.unmeasured,
        expected_precision=summary.expected_precision,
    )


@dataclass(eq=False)
class RunReport:
    """Is given the batches' reports in order, and writes the `explanation` and the `worklist`.

    In a dry run, `show` is given each record's difference.
    """

    reporter: Reporter
    explanation: Output | None = None
    worklist: Output | None = None
    show: Callable[[str], object] | None = None
    notices: NoticeCounter = field(default_factory=NoticeCounter)
    vocabularies: Counter[str] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    others: Counter[str] = field(default_factory=Counter)
    reasons: NoticeCounter = field(default_factory=NoticeCounter)
    lacks: NoticeCounter = field(default_factory=NoticeCounter)
    promise: Promise = field(default_factory=Promise)
    exact: Promise = field(default_factory=Promise)
    promise_without_subjects: Promise = field(default_factory=Promise)

    @property
    def waiting(self) -> int:
        """The records that have source subjects and need targets."""
        return self.others["waiting"]

    def add(self, batch: BatchReport, unwritable: Iterable[str]) -> None:
        """`unwritable` are the targets that the batch's format could not take."""
        for concept in unwritable:
            self.notices.once(_UNWRITABLE, concept)
        batch.notices.count_in(self.notices)
        self.vocabularies.update(batch.vocabularies)
        self.counts.update(batch.counts)
        self.others.update(batch.others)
        self.reasons.add(batch.reasons)
        self.lacks.add(batch.lacks)
        self.promise, self.exact = self.promise.plus(batch.promise), self.exact.plus(batch.exact)
        bare = self.promise_without_subjects
        self.promise_without_subjects = bare.plus(batch.promise_without_subjects)
        self.reporter.likeness.add_totals(batch.likeness)
        for table, rows in (self.explanation, batch.explanation), (self.worklist, batch.worklist):
            if table and rows is not None:
                table.report(rows)
        if self.show:
            for lines in batch.differences:
                self.show(lines)

    def end_file(self, file: RecordFile) -> None:
        """Warn if the file's new fields cannot name their vocabulary."""
        if (
            file.field_for
            and self.counts["assigned"]
            and not self.reporter.resolver.lookups[TARGET].code
        ):
            self.notices.once(_UNNAMED, file.name)

    def finish(self, cutoff: Cutoff, name: str) -> Summary:
        """Close the tables and sum up. Raises an error if there was nothing to translate."""
        for table in filter(None, (self.explanation, self.worklist)):
            table.close()
        notices = self.notices.notices()
        if not (self.others["sources"] or self.reporter.task.undo or self._has_only_titles):
            report(notices)
            raise InputError(name, self._why_no_sources())
        self._check_schemes(name)
        if self.counts["assigned"] and self.waiting >= _MANY and not self.others["known_sources"]:
            report(notices)
            raise InputError(
                name,
                f"{counted(self.waiting, 'record')} have source subjects, but the rules know none "
                "of those, so only titles would count. Are they of another vocabulary, or in "
                "another column? If they are labels, give the vocabulary with --source",
            )
        reasons, lacks = (
            tuple(sorted(counter.notices(), key=lambda reason: -reason.count))
            for counter in (self.reasons, self.lacks)
        )
        unlike = self.reporter.likeness.difference
        usual, bare = (
            one.withdrawn() if unlike else one
            for one in (self.promise, self.promise_without_subjects)
        )
        promise, rules = usual.plus(bare), self.reporter.forecast.alignment
        if undescribed := self.others["undescribed"]:
            notices += (Notice(_UNDESCRIBED, undescribed),)
        if 2 * undescribed > self.waiting and cutoff.without_clues is not None:
            cutoff = Cutoff(cutoff.without_clues)
        # The recall is known only for records with source subjects.
        recall = None if unlike or self._is_mostly_bare else self.exact.recall(rules, self.waiting)
        summary = replace(
            Summary(cutoff, untranslated=reasons, notices=notices, unlike=unlike),
            **dict[str, Any](self.counts),
            partly_converted=lacks,
            unmeasured=promise.unmeasured,
            expected_precision=promise.precision,
            expected_recall=recall,
            precision_without_subjects=bare.precision,
        )
        others = summary.translated + summary.carried_over + sum(r.count for r in reasons)
        return replace(summary, left_alone=summary.records - others)

    def _check_schemes(self, name: str) -> None:
        """Refuse a code that hides the subjects which the rules were learned for.

        With a wrong target, indexed records would get their subjects twice. With a wrong source,
        records would be translated from their titles.
        """
        rules = self.reporter.forecast.alignment
        for side, own in ((SOURCE, rules.source), (TARGET, rules.target)):
            learned, given = schemes.code(own.prefix), self.reporter.resolver.lookups[side].code
            is_other = given and given != learned and not _PICA_TAG.match(given)
            is_harmful = side == TARGET or self._is_mostly_bare
            if learned and is_other and is_harmful and self.vocabularies[learned]:
                raise InputError(
                    name,
                    f"the rules were learned with {learned} as their {SIDES[side]}, and these "
                    f"records have such subjects. But --{SIDES[side]}-scheme says {given}. Leave "
                    "that option out, or learn rules for that vocabulary",
                )

    @property
    def _is_mostly_bare(self) -> bool:
        """Whether more records were served by clues alone than had source subjects."""
        return self.counts["without_subjects"] > self.waiting

    @property
    def _has_only_titles(self) -> bool:
        """Whether clues served records that have no subjects, not even ones that were misread."""
        return bool(self.counts["without_subjects"]) and not described(self.vocabularies)

    def _why_no_sources(self) -> str:
        problem = f"of {counted(self.counts['records'], 'record')} read, none has a source concept"
        if sentence := described(self.vocabularies):
            return f"{problem}. {sentence}; --source-scheme says which to read"
        if self.others["targets"]:
            return (
                f"{problem}, but some have target concepts. Unless the two are swapped, say how to "
                "find the source concepts with --source, --source-scheme or --source-column"
            )
        return problem
