"""The queue, records and decisions behind the page, and the steps that a reviewer takes."""

import getpass
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from skosalign.alignments.decision_file import Journal, checked_new, id_of
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim
from skosalign.core.decisions import ACCEPT, COMMENT, UNDO, DecidedItem, Decision, Decisions
from skosalign.core.errors import Notice, SkosalignError, report
from skosalign.core.expression import named_in
from skosalign.core.messages import plain
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.engine.cutoffs import UNREACHABLE
from skosalign.engine.likeness import Likeness, for_unlike
from skosalign.engine.verdicts import labels_in
from skosalign.reviewing.commands import ChosenCutoff, Commands
from skosalign.reviewing.concepts import Concepts
from skosalign.reviewing.index import RecordIndex
from skosalign.reviewing.kinds import Kind, is_for_kind, kinds_in
from skosalign.reviewing.preview import Sample, TranslatedRecords, TranslationPreview
from skosalign.reviewing.queue import Queue

MAX_COMMENT = 2_000


class Step(NamedTuple):
    """A verdict to give. `seen` are the ids of the standing verdicts that the reviewer knew of."""

    item: DecidedItem
    verdict: str
    seen: tuple[str, ...] = ()


class OvertakenError(SkosalignError):
    """Someone has decided otherwise in the meantime. `ids` are to be `seen` to overrule that."""

    def __init__(self, other: Decision, ids: tuple[str, ...]) -> None:
        who = other.who or "Someone"
        super().__init__(f"Not saved: {who} has already said “{other.verdict}” to {other.words()}.")
        self.ids = ids


class NamelessError(SkosalignError):
    """A new target has no label, without which no MARC or PICA field can be written for it."""

    def __init__(self, concept: str) -> None:
        super().__init__(f"Not saved: no label is known for {concept}. Enter its label.")
        self.concept = concept


def now() -> str:
    """The time, as decisions record it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class ReviewState:
    """What one reviewer works with. A thread must hold `lock` while it uses the `queue`.

    `commands` apply the same rules.
    """

    def __init__(
        self,
        alignment: Alignment,
        journal: Journal,
        records: Records | None = None,
        source: Vocabulary | None = None,
        target: Vocabulary | None = None,
        *,
        commands: Commands = Commands(),  # noqa: B008 (immutable)
        reviewer: str = "",
        language: str = "",
        seed: int = 0,
    ) -> None:
        self.alignment, self.journal, self.lock = alignment, journal, threading.Lock()
        self.reviewer, self.language, self.seed = plain(reviewer), language.lower(), seed
        self.commands, self.chosen = commands, ChosenCutoff(journal.path, commands.alignment)
        decisions = journal.read()
        labels = {**labels_in(decisions), **alignment.labels}
        lefts = {*alignment.source_concepts, *named_in(m.left for m in decisions.binding)}
        rights = {*alignment.target_concepts, *named_in(m.right for m in decisions.binding)}
        if records is not None:
            lefts.update(records.source["concept"].unique())
            rights.update(records.target["concept"].unique())
        self.source = Concepts(source, lefts, labels, alignment.fields)
        self.target = Concepts(target, rights, labels, alignment.fields)
        self.index = None if records is None else RecordIndex(records)
        self.queue = Queue(alignment, self.source, self.target, self.index)
        self.preview = TranslationPreview(
            alignment, self.queue.mentions["left"], self.source, self.target
        )
        if self.sample and self.sample.population:
            self.queue.try_on(self.sample.records, self.sample.population, self.usual_cutoff)
        self.queue.update(decisions)

    @property
    def usual_cutoff(self) -> float:
        """The cut-off of `translate` without options."""
        cutoff = self.cutoff(Aim())
        return UNREACHABLE.confidence if cutoff is None else cutoff

    @cached_property
    def sample(self) -> Sample | None:
        return Sample(self.preview, self.index.records, self.seed) if self.index else None

    @cached_property
    def singles(self) -> TranslatedRecords:
        """For each source concept, a record that has only that concept, and its IRI as the id."""
        source = self.source.table.select("concept").with_row_index("record")
        records = replace(Records.of(source, len(source)), ids=source["concept"])
        return TranslatedRecords(self.preview, records)

    @cached_property
    def kinds(self) -> list[Kind]:
        return kinds_in(self.alignment, self.seed)

    @cached_property
    def flattered(self) -> bool:
        """Whether the sample is of the very records that the rules were learned from."""
        if not (self.index and self.sample and self.alignment.training) or self.sample.waiting:
            return False
        return self.index.records.dually_indexed().have_digest(self.alignment.training)

    @cached_property
    def unlike(self) -> str:
        """How the records differ from those that the rules were measured for, if they do."""
        if self.index is None:
            return ""
        waiting = self.index.records.to_be_converted()
        return Likeness(self.alignment).add(waiting or self.index.records).difference

    def report_outdated(self) -> None:
        """Warn of the concepts in the rules that their vocabulary no longer has."""
        named = {*self.alignment.source_concepts, *self.alignment.target_concepts}
        outdated = [c for c in (*self.source.flawed, *self.target.flawed) if c in named]
        what = "Concepts that are deprecated or not in their vocabulary, marked in the queue"
        report(Notice.of(what, outdated))

    def cutoff(self, aim: Aim) -> float | None:
        """The cut-off that `translate` would take for the records."""
        usual = self.alignment.cutoff(aim)
        if usual is None:
            return None
        return (for_unlike(self.alignment, aim, usual) if self.unlike else usual).confidence

    def name_targets(self, concepts: Sequence[str], labels: Mapping[str, str]) -> None:
        """Give new targets their labels. Each needs one, if the alignment's own have labels."""
        own = set(self.alignment.target_concepts)
        nameless = [iri for iri in concepts if iri not in own and self.target.is_nameless(iri)]
        for iri in nameless if nameless and not all(map(self.target.is_nameless, own)) else ():
            if not (label := plain(labels.get(iri, ""))):
                raise NamelessError(iri)
            self.target.name(iri, label)

    def decide(self, steps: Sequence[Step], comment: str = "") -> str:
        """Store the verdicts as one step, and give its id."""
        if len(comment := plain(comment)) > MAX_COMMENT:
            raise SkosalignError(f"a comment may have {MAX_COMMENT:,} characters at most")
        steps = [step._replace(item=checked_new(step.item, step.verdict)) for step in steps]
        if len({step.item for step in steps}) < len(steps):
            raise SkosalignError("The rule is as it was. Change it, or accept it as it is.")
        if any(s.verdict == UNDO or (s.verdict == COMMENT and not comment) for s in steps):
            raise SkosalignError("give a verdict or a comment")
        id, shown = id_of(secrets.token_hex()), {id for step in steps for id in step.seen}

        def made(known: Decisions) -> Iterator[Decision]:
            for item, verdict, _ in steps:
                standing = [] if verdict == COMMENT else known.standing.get(item, [])
                rivals = known.rivals(item) if verdict == ACCEPT else []
                for other in standing + rivals:
                    if other.id not in shown and other[:2] != (item, verdict):
                        raise OvertakenError(other, known.seen(item))
                replaces = tuple(dict.fromkeys(other.id for other in standing + rivals))
                yield self._signed(item, verdict, id, replaces, comment)

        self.journal.add(lambda known: known.with_rivals_rejected(made(known)))
        return id

    def undo(self, id: str) -> list[Decision]:
        """Take a step back, which is itself recorded. Gives the decisions that are undone."""
        undone, own = list[Decision](), id_of(secrets.token_hex())

        def made(known: Decisions) -> Iterator[Decision]:
            undone.extend(decision for decision in known.live if decision.id == id)
            if not undone:
                raise SkosalignError("That is undone already.")
            # Of a whole kind, single links may have got another verdict since, which stays.
            kind = undone[0].comment * is_for_kind(undone[0])
            for item, verdict, *_ in undone:
                if verdict != COMMENT and id not in known.ids(item) and not kind:
                    raise OvertakenError(known.standing[item][0], known.ids(item))
                yield self._signed(item, UNDO, own, (id,), kind)

        self.journal.add(made)
        return undone

    def _signed(
        self,
        item: DecidedItem,
        verdict: str,
        id: str,
        replaces: tuple[str, ...],
        comment: str = "",
    ) -> Decision:
        left = self.source.words(item.left, self.language)
        right = self.target.words(item.right, self.language)
        return Decision(item, verdict, id, replaces, self.reviewer, now(), comment, left, right)


def login() -> str:
    """Who decides, unless they give a name."""
    with suppress(OSError, KeyError):
        return getpass.getuser()
    return ""
