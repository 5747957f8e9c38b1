"""Keeps the accounts of a translation as its batches go by."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import polars as pl

from skosalign.api import accounts
from skosalign.api.accounts import Summary
from skosalign.api.changes import Resolved
from skosalign.core.curve import Cutoff
from skosalign.core.problems import Notice
from skosalign.formats.catalogues.batch import SOURCE, TARGET, Catalogue, Changes
from skosalign.formats.catalogues.output import Output
from skosalign.resolving.tally import Tally
from skosalign.translation.translation import Translation

CHOICE = "translated, but the rules leave a choice to a person"


@dataclass(eq=False)
class Ledger:
    """`show` is given the difference, and `kept` gathers the translations, unless they are None."""

    explanation: Output | None = None
    worklist: Output | None = None
    show: Callable[[str], object] | None = None
    kept: list[Translation] | None = None
    counts: Counter[str] = field(default_factory=Counter)
    reasons: Tally = field(default_factory=Tally)

    def enter(
        self,
        catalogue: Catalogue,
        resolved: Resolved,
        translation: Translation,
        changes: Changes,
        refused: dict[int, str],
    ) -> None:
        """One batch. `refused` records, and those of earlier batches, count as not translated."""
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
        )
        self._count_changes(made, len(resolved.lacking(done.assigned)))
        self.counts.update(carried_over=len(refused) + int(resolved.is_damaged.sum()))
        if is_repeated.any():
            done = accounts.only(done, ~is_repeated)
        self._count(done)
        if self.explanation:
            self.explanation.report(done.explanation())
        if self.worklist:
            reasons = _reasons(resolved, done, refused)
            offered = pl.concat([translation.assigned.filter(~is_done), changes.suggested])
            labels = done.alignment.labels
            self.worklist.report(accounts.worklist(resolved, reasons, offered, labels))
        if self.show:
            for lines in accounts.difference(resolved.records, made, catalogue.field_for):
                self.show(lines)
        if self.kept is not None:
            self.kept.append(done)

    def _count_changes(self, made: Changes, assigned: int) -> None:
        self.counts.update(
            assigned=assigned,
            changed=pl.concat([made.added["record"], made.removed["record"]]).n_unique(),
            removed=len(made.removed.filter(side=TARGET)),
            dropped=len(made.removed.filter(side=SOURCE)),
        )

    def _count(self, translation: Translation) -> None:
        pending, missed = int(translation.pending.sum()), translation.untranslated
        self.counts.update(records=len(translation.records), translated=pending - len(missed))
        by_reason: dict[str, list[str]] = {}
        for record, reason in missed.items():
            by_reason.setdefault(reason, []).append(record)
        for reason, ids in by_reason.items():
            self.reasons.add(Notice.of(reason, ids))

    def closed(self, cutoff: Cutoff, notices: tuple[Notice, ...]) -> Summary:
        """Finish the reports, and sum up."""
        for report in filter(None, (self.explanation, self.worklist)):
            report.close()
        reasons = tuple(sorted(self.reasons.notices(), key=lambda reason: -reason.count))
        summary = Summary(cutoff, untranslated=reasons, notices=notices, **self.counts)
        others = summary.translated + summary.carried_over + sum(r.count for r in reasons)
        return replace(summary, left_alone=summary.records - others)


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
