"""One run of `translate`, which sees a batch at a time."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import polars as pl

from skosalign.api import accounts
from skosalign.api.accounts import Summary
from skosalign.api.changes import Resolved, replaced
from skosalign.api.reading import report
from skosalign.core.alignment import Alignment
from skosalign.core.problems import InputError, Notice
from skosalign.core.text import counted
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats.catalogues import keys, other_formats, schemes
from skosalign.formats.catalogues.batch import SOURCE, TARGET, Catalogue, Changes
from skosalign.formats.catalogues.fields import Field
from skosalign.formats.catalogues.headings import Term
from skosalign.formats.catalogues.output import Output
from skosalign.resolving import gathering
from skosalign.resolving.resolver import Resolver
from skosalign.resolving.tally import Tally
from skosalign.translation.translation import Translation, Translator

log = logging.getLogger(__name__)

_PROGRESS = 100_000
UNFIT = "Records that cannot take their new subjects, carried over unchanged"


def term_of(concept: str, alignment: Alignment, scheme: str, target: Vocabulary | None) -> Term:
    """All that is known of how to write the concept."""
    field = Field.parse(alignment.fields[concept]) if concept in alignment.fields else None
    described = target.concepts.get(concept) if target else None
    notations = [
        *(described.notations if described else ()),
        *(h.text for h in (keys.of_field(field) if field else ()) if h.is_notation),
        schemes.notation(concept),
    ]
    label = alignment.labels.get(concept) or (described.label() if described else "")
    if concept.startswith(schemes.MINTED):
        return Term("", label or schemes.in_words(concept), notations[0], scheme, field)
    return Term(concept, label * (label != concept), notations[0], scheme, field)


@dataclass(eq=False)
class Job:
    """`kept`, unless None, gathers the translations. `show` is given the difference."""

    translator: Translator
    resolver: Resolver
    target: Vocabulary | None
    property: str
    also_indexed: bool = False
    drop_source: bool = False
    undo: bool = False
    explanation: Output | None = None
    worklist: Output | None = None
    show: Callable[[str], object] | None = None
    kept: list[Translation] | None = None
    counts: Counter[str] = field(default_factory=Counter)
    reasons: Tally = field(default_factory=Tally)

    @cached_property
    def term(self) -> Callable[[str], Term]:
        alignment, scope = self.translator.alignment, self.resolver.scopes[TARGET]
        return cache(lambda concept: term_of(concept, alignment, scope.code, self.target))

    @cached_property
    def _mentioned(self) -> pl.DataFrame:
        return pl.DataFrame({"concept": self.translator.alignment.source_concepts})

    def run(self, catalogue: Catalogue, output: Output | None) -> None:
        """Translate a file. An `output` in another format gets only ids and concepts."""
        is_same = output is None or output.is_dry or output.suffix in catalogue.suffixes
        if output is not None and not is_same:
            other_formats.check(catalogue, output, self.undo or self.drop_source)
        for batch in catalogue.batches(True):
            self.resolver.tally.add(batch.notices)
            meanings = gathering.meanings(batch, self.resolver, catalogue.name)
            resolved = Resolved(batch, meanings, catalogue.name)
            translation, changes = self._translated(resolved)
            refused = {}
            if output is not None and not is_same:
                other_formats.write(resolved.records, changes, self.property, output)
            elif output is not None and batch.write:
                refused = batch.write(changes, output)
            done = self.counts["records"]
            self._account(resolved, translation, changes, refused, catalogue)
            if self.counts["records"] // _PROGRESS > done // _PROGRESS:
                log.info("%s done", counted(self.counts["records"], "record"))
        if output is not None:
            output.close()
        if (
            catalogue.field_for
            and self.counts["assigned"]
            and not self.resolver.scopes[TARGET].code
        ):
            what = "Files whose new fields may name no vocabulary (give --target-scheme)"
            self.resolver.tally.once(what, catalogue.name)

    def _translated(self, resolved: Resolved) -> tuple[Translation, Changes]:
        pending = resolved.pending(self.also_indexed) & (not self.undo)
        translation = self.translator(resolved.records, pending)
        added = resolved.lacking(translation.assigned)
        added = added.with_columns(pl.col("confidence").round(3))
        spent = resolved.spent(translation) if self.drop_source else resolved.subjects.clear()
        final = spent["record"].unique()
        old = resolved.ours(~resolved.is_fixed if self.undo else pending)
        old, added = replaced(old, added, final)
        removed = pl.concat([old, spent]).select("record", "place", "key", "side", "column")
        return translation, Changes(
            removed.unique(maintain_order=True),
            added,
            resolved.lacking(translation.suggested),
            pending,
            final,
            resolved.subjects.filter(side=SOURCE).select("record", "place"),
            self.term,
            self.undo,
        )

    def _account(
        self,
        resolved: Resolved,
        translation: Translation,
        changes: Changes,
        refused: dict[int, str],
        catalogue: Catalogue,
    ) -> None:
        batch, ids = resolved.batch, resolved.records.ids
        is_new = (
            pl.repeat(True, len(ids), eager=True) if batch.repeated is None else ~batch.repeated
        )
        is_refused = pl.repeat(False, len(ids), eager=True).scatter(list(refused), True)
        is_done = pl.col("record").is_in((is_new & ~is_refused).arg_true().implode())
        changes = replace(
            changes, removed=changes.removed.filter(is_done), added=changes.added.filter(is_done)
        )
        offered = pl.concat([translation.assigned.filter(~is_done), translation.suggested])
        translation = (
            replace(
                translation,
                pending=translation.pending & ~is_refused,
                assigned=translation.assigned.filter(is_done),
            )
            if refused
            else translation
        )
        if not is_new.all():
            translation = accounts.only(translation, is_new)
        unfit = [f"{ids[record]}: {why}" for record, why in refused.items()]
        self.resolver.tally.add([Notice(UNFIT, len(unfit), tuple(unfit[:3]))] * bool(unfit))
        self._count(translation, changes, resolved, len(refused) + int(resolved.is_damaged.sum()))
        if self.explanation:
            self.explanation.report(translation.explanation())
        if self.worklist:
            damaged = batch.records.filter(resolved.is_damaged).select(
                "id", "damaged " + pl.col("damage")
            )
            reasons = translation.untranslated | dict(damaged.rows())
            reasons |= {ids[record]: why for record, why in refused.items()}
            labels = translation.alignment.labels
            self.worklist.report(accounts.worklist(resolved, reasons, offered, labels))
        if self.show:
            for lines in accounts.difference(resolved.records, changes, catalogue.field_for):
                self.show(lines)
        if self.kept is not None:
            self.kept.append(translation)

    def _count(
        self, translation: Translation, changes: Changes, resolved: Resolved, carried: int
    ) -> None:
        records, pending = translation.records, int(translation.pending.sum())
        self.counts.update(
            records=len(records),
            translated=pending - len(translation.untranslated),
            left_alone=len(records) - pending - carried,
            carried_over=carried,
            assigned=len(translation.assigned),
            changed=pl.concat([changes.added["record"], changes.removed["record"]]).n_unique(),
            removed=len(changes.removed.filter(side=TARGET)),
            dropped=len(changes.removed.filter(side=SOURCE)),
            usable=len(records.source) + int(resolved.is_fixed.sum()),
            indexed=int(records.indexed.sum()),
        )
        by_reason: dict[str, list[str]] = {}
        for record, reason in translation.untranslated.items():
            by_reason.setdefault(reason, []).append(record)
        for reason, ids in by_reason.items():
            self.reasons.add(Notice.of(reason, ids))
        tally = self.resolver.tally
        if self.undo:
            what = (
                "Records that keep our additions, as a person edited them or their sources are gone"
            )
            tally.add(Notice.of(what, resolved.records.ids.filter(resolved.is_fixed)))
            return
        unknown = records.source.select("concept").unique().join(self._mentioned, "concept", "anti")
        for concept in unknown["concept"].sort():
            tally.once("Source concepts that no rule mentions", schemes.in_words(concept))

    def summary(self, name: str) -> Summary:
        """The counts, if there was anything to translate."""
        counts, notices = self.counts.copy(), self.resolver.tally.notices()
        usable, indexed = counts.pop("usable", 0), counts.pop("indexed", 0)
        if not usable and not self.undo:
            report(notices)
            problem = f"of {counted(counts['records'], 'record')} read, none has a source concept"
            problem += ", but some have target concepts: are the two swapped?" if indexed else "."
            if described := self.resolver.describe():
                problem += f" {described}; --source-scheme says which to read"
            raise InputError(name, problem.removesuffix("."))
        reasons = sorted(self.reasons.notices(), key=lambda reason: -reason.count)
        return Summary(
            self.translator.cutoff, untranslated=tuple(reasons), notices=notices, **counts
        )
