"""Translates one batch of records, in the command or in a worker."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.curve import Cutoff
from skosalign.core.errors import NoticeLog
from skosalign.core.expression import concepts_of
from skosalign.engine import cutoffs
from skosalign.engine.apply import Translator
from skosalign.engine.likeness import Likeness
from skosalign.engine.promise import Forecast
from skosalign.records.batch import Reader
from skosalign.records.output import Recording
from skosalign.records.read import resolver_for
from skosalign.records.resolving.resolver import Resolver
from skosalign.records.write import Writer
from skosalign.translation.changes import Planner
from skosalign.translation.partial import PartialConversions
from skosalign.translation.report import BatchReport, Reporter
from skosalign.translation.resolved import Resolved
from skosalign.translation.task import Setup, Task


class Order(NamedTuple):
    """A batch to translate. Its `number` counts through all files of the run.

    `member` is the name of its file in an archive. `unwritable` targets are only suggested.
    """

    number: int
    read: Reader
    writer: Writer
    member: str
    unwritable: tuple[str, ...]


class Done(NamedTuple):
    """What is to be `written` and reported for a batch."""

    written: Recording
    report: BatchReport


@dataclass(eq=False)
class Job:
    """What all batches of a run share. `least` is the confidence that a broader class needs.

    Each process makes its own tools from these fields, when it needs them.
    """

    setup: Setup
    task: Task
    cutoff: Cutoff
    least: float | None
    _translators: dict[tuple[str, ...], Translator] = field(default_factory=dict, init=False)
    _last: int = field(default=-1, init=False)

    def translate(self, order: Order) -> Done:
        """Take the batch through the six stops."""
        translator, planner = self.translator(order.unwritable), self.planner
        resolver = self._resolver_at(order.number)
        # 1. Read each record's id, its subjects as written, and who made them.
        batch = order.read()
        # 2. Resolve each subject to source or target concepts.
        resolved = Resolved.of(batch, resolver, order.writer.file.name)
        if resolved.is_unchecked.any():
            # Early versions wrote no check values. There, only the rules can show a correction.
            earlier = translator(resolved.records, resolved.is_unchecked)
            resolved = resolved.with_corrections(earlier.considered, planner.term)
        # 3. Apply the rules to the records that need target subjects.
        translation = translator(resolved.records, planner.pending(resolved))
        # 4. Plan which subjects to add and to remove.
        changes = planner.changes(resolved, translation)
        # 5. Write the changes, and copy the rest.
        written, refused = order.writer.write(batch, resolved.records, changes, order.member)
        # 6. Report the counts, the explanation and the untranslated records.
        report = self.reporter.of(order.writer.file, resolved, translation, changes, refused)
        return Done(written, report)

    def _resolver_at(self, number: int) -> Resolver:
        """The resolver, ready to note what is odd in this batch.

        It says nothing of a subject that it remembers. So it may remember only those of earlier
        batches, and the first batch with a subject reports it, whichever worker has that batch.
        """
        resolver = self.resolver
        if number <= self._last:
            resolver.forget()
        self._last, resolver.checks_direction = number, number == 0
        resolver.notices, resolver.vocabularies = NoticeLog(), Counter()
        return resolver

    def check_direction(self, order: Order) -> None:
        """Refuse swapped columns, as `translate` does only in the very first batch."""
        Resolved.of(order.read(), self._new_resolver(), order.writer.file.name)

    def _new_resolver(self) -> Resolver:
        setup = self.setup
        return resolver_for(setup.source, setup.target, setup.options, setup.decided)

    @cached_property
    def resolver(self) -> Resolver:
        return self._new_resolver()

    @property
    def is_divisible(self) -> bool:
        """Where neither rules nor a vocabulary name any concept, the first batch supplies them."""
        return all(lookup.concepts for lookup in self.resolver.lookups)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.setup, self.task, self.resolver)

    @cached_property
    def reporter(self) -> Reporter:
        rules = self.setup.usable
        forecast = Forecast(rules, self.cutoff)
        partial = PartialConversions(rules, self.planner.term)
        return Reporter(self.task, self.resolver, forecast, Likeness(rules), partial)

    def translator(self, unwritable: tuple[str, ...] = ()) -> Translator:
        """A new one gets ready in a thread of its own."""
        if unwritable not in self._translators:
            usable, task = _only_suggesting(self.setup.usable, unwritable), self.task
            self._translators[unwritable] = Translator(
                usable,
                self.cutoff,
                task.engine,
                broader=self.least,
                widens=task.broader,
                explains=task.explain is not None,
            )
        return self._translators[unwritable]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets no tools and no records, and only needs to know if there is a `show`."""
        decided, usable = replace(self.setup.decided), replace(self.setup.usable)
        setup = replace(self.setup, decided=decided, usable=usable)
        task = replace(self.task, records="", show=self.task.show and print)
        return Job, (setup, task, self.cutoff, self.least)


def _only_suggesting(rules: Alignment, targets: tuple[str, ...]) -> Alignment:
    if not targets:
        return rules
    names_one = concepts_of(pl.col("right")).list.eval(pl.element().is_in(targets)).list.any()
    return cutoffs.suggesting(rules, names_one)
