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
        removed, added = changes.removed.filter(is_done), changes.added.filter(is_done)
        done = replace(
            translation,
            pending=translation.pending & ~is_refused,
            assigned=translation.assigned.filter(is_done),
        )
        self.counts.update(
            carried_over=len(refused) + int(resolved.is_damaged.sum()),
            assigned=len(resolved.lacking(done.assigned)),
            changed=pl.concat([added["record"], removed["record"]]).n_unique(),
            removed=len(removed.filter(side=TARGET)),
            dropped=len(removed.filter(side=SOURCE)),
        )
        choices = done.suggested.filter(is_done, pl.col("confidence") >= done.cutoff.confidence)
        if is_repeated.any():
            done = accounts.only(done, ~is_repeated)
        self._count(done)
        if self.explanation:
            self.explanation.report(done.explanation())
        if self.worklist:
            ids, stated = resolved.records.ids, resolved.batch.records
            damaged = stated.filter(resolved.is_damaged).select("id", "damaged " + pl.col("damage"))
            reasons = dict.fromkeys(ids.gather(choices["record"]), CHOICE) | done.untranslated
            reasons |= dict(damaged.rows()) | {ids[record]: why for record, why in refused.items()}
            offered = pl.concat([translation.assigned.filter(~is_done), changes.suggested])
            labels = done.alignment.labels
            self.worklist.report(accounts.worklist(resolved, reasons, offered, labels))
        if self.show:
            made = replace(changes, removed=removed, added=added)
            for lines in accounts.difference(resolved.records, made, catalogue.field_for):
                self.show(lines)
        if self.kept is not None:
            self.kept.append(done)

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
