"""Compiles an alignment into rules that stand alone, and finds out what to expect of them."""

import logging
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import polars as pl

from skosalign.core.alignment import ACCEPTED, Alignment, tabulate
from skosalign.core.curve import FLOOR, Aim, Cutoff, Quality, wilson
from skosalign.core.errors import SkosalignError
from skosalign.core.expression import concepts_of, has_and, has_not, has_or, is_single
from skosalign.core.messages import counted
from skosalign.core.records import Records
from skosalign.core.rule import Rule
from skosalign.core.vocabulary import Concept, Text, Vocabulary
from skosalign.engine import cutoffs
from skosalign.engine.classes import without_families
from skosalign.engine.promise import as_decided
from skosalign.learning import rating, samples, voting
from skosalign.publishing import covering, joining
from skosalign.publishing.covering import with_splits
from skosalign.publishing.exceptions import Cases, with_known_exceptions
from skosalign.records.training import dually_indexed

log = logging.getLogger(__name__)

_LEFT, _RIGHT = pl.col("left"), pl.col("right")
#: Rules that no person wrote, changed or accepted, and so may be dropped or reshaped.
_LEARNED = (
    pl.col("strength").is_not_null()
    & pl.col("support").is_not_null()
    & ~ACCEPTED
    & (pl.col("relation") == "<")
    & (concepts_of(_LEFT).list.len() <= 2)
    & ~has_or(_LEFT)
    & ~has_not(_LEFT)
    & is_single(_RIGHT)
)
#: By default, one learned rule is published for so many training records; or this many in all.
RECORDS_PER_RULE, ALWAYS_ALLOWED = 3, 1_000
_MAX_HELD_OUT = 10_000
#: The precision of so many assigned concepts tells which cut-off to try next.
_TELLING = 100
#: The first cut-off to try lies so far under the precision that is asked for.
_LEAD = 0.1
_SHAPE = pl.struct(pair=has_and(_LEFT), exception=has_not(_LEFT), choice=~is_single(_RIGHT))


@dataclass(frozen=True)
class PlainRules:
    """People's own rules, and at most `count` learned ones that reach the confidence `least`."""

    working: Alignment
    cases: Cases | None
    least: float
    count: int

    @cached_property
    def parts(self) -> Alignment:
        """The rules before they are joined, each with one branch on the left."""
        rules = [self._directions.directed(rule) for rule in self._chosen]
        return self._published(rules)

    @cached_property
    def undirected(self) -> Alignment:
        """The `parts` with "<" for "=", which translates alike."""
        return self._published(self._chosen)

    @cached_property
    def joined(self) -> Alignment:
        """The same logic in fewer rules. Without records, only these get exceptions."""
        rules = self._chosen
        if self.cases is None:
            rules = with_known_exceptions(tabulate(rules), self._learned, self.least)
        return self._published(joining.joined(rules, self.cases, self.least, self._directions))

    @cached_property
    def capped(self) -> bool:
        """Whether more rules would have been worth publishing."""
        return len(self._chosen) >= self.count

    @cached_property
    def _directions(self) -> joining.Directions:
        return joining.Directions(self.working, self.cases)

    @cached_property
    def _learned(self) -> pl.DataFrame:
        return self.working.table.filter(_LEARNED)

    @cached_property
    def _given(self) -> pl.DataFrame:
        return self.working.table.filter(~_LEARNED, cutoffs.reaches(Cutoff(self.least)))

    @cached_property
    def _chosen(self) -> list[Rule]:
        learned = self._learned
        if self.cases is None:
            sure = learned.filter(pl.col("confidence") >= self.least)
            needed = _not_implied(sure, pl.concat([sure, self._given]))
            return list(Alignment(covering.shortlist(needed, self.least, self.count)))
        learned = _not_implied(learned, self._given)
        rules = covering.cover(learned, Alignment(self._given), self.cases, self.least, self.count)
        return with_splits(rules, learned, self.cases, self.least, self.count)

    def _published(self, rules: list[Rule]) -> Alignment:
        alignment = replace(self.working, firing="logic").with_rules(
            [*Alignment(self._given), *rules]
        )
        return cutoffs.published(alignment, Cutoff(0))


def _not_implied(rules: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Drop each rule `a AND b < x` for which `others` has `a < x` or `b < x`."""
    if others.is_empty():
        return rules
    singles = others.filter(pl.col("relation").is_in(["<", "="])).select("right", part="left")
    implied = (
        rules.filter(~is_single(_LEFT))
        .with_columns(part=concepts_of(_LEFT))
        .explode("part")
        .join(singles, on=["part", "right"], how="semi")
    )
    return rules.join(implied, on=["left", "right"], how="anti", maintain_order="left")


@dataclass(frozen=True)
class Compiled:
    """The same plain logic twice: `joined` by AND and OR, and as the `parts` before joining.

    `measure` gives the quality of the parts that a filter keeps, if that can be found out.
    Unless it `measures_all`, the quality leaves out the rules that no records gave.
    """

    joined: Alignment
    parts: Alignment
    cutoff: Cutoff
    measure: Callable[[pl.Expr], Quality | None] = lambda _: None
    measures_all: bool = False

    def expect(self, kept: Alignment) -> Cutoff:
        """The cut-off, with the quality to expect of some of the `parts`, if it is known."""
        if len(kept) == len(self.parts):
            return self.cutoff
        alike = _SHAPE.is_in(kept.table.select(_SHAPE).unique().to_series().implode())
        by_shape = len(self.parts.table.filter(alike)) == len(kept)
        return Cutoff(self.cutoff.confidence, self.measure(alike) if by_shape else None)


def compile_rules(
    working: Alignment,
    undecided: Alignment,
    aim: Aim,
    records: Records | None,
    max_rules: int | None = None,
) -> Compiled:
    """Choose the rules to publish. Only rules that vote are reshaped.

    The quality is first found for the `undecided` rules, and then adjusted for the decisions.
    """
    if max_rules is not None and (max_rules < 1 or working.firing != "vote"):
        raise SkosalignError("--max-rules must be 1 or more, and is for rules that vote")
    working, undecided = without_families(working), without_families(undecided)
    both = None if records is None else dually_indexed(records)
    if working.firing != "vote":
        return _selected(working, undecided, aim, both)
    if both is None:
        count = max_rules or len(working) + 1
        cutoff = cutoffs.reachable(working.cutoff_alone(aim), working, aim)
        rules = PlainRules(working, None, cutoff.confidence, count)
        if rules.capped:
            cutoff = Cutoff(cutoff.confidence)
        compiled = Compiled(rules.joined, rules.parts, as_decided(cutoff, undecided, working, True))
    else:
        count = max_rules or max(len(both) // RECORDS_PER_RULE, ALWAYS_ALLOWED)
        if not both.have_digest(working.training):
            log.warning(
                "These are not the training records, so the quality is that of rules learned "
                "from them"
            )
        holdout = HoldoutCheck(working, both, count)
        cutoff = cutoffs.reachable(holdout.cutoff(aim), working, aim)
        log.info("Compiling the rules on all records")
        rules = PlainRules(working, Cases(both), cutoff.confidence, count)

        def measure(kept: pl.Expr) -> Quality | None:
            if working.calibration.collapse is not None:
                return None
            own = Cutoff(cutoff.confidence, holdout.quality(cutoff.confidence, kept))
            accepted = replace(working, table=working.table.filter(kept | ~ACCEPTED))
            return as_decided(own, undecided, accepted, True).quality

        cutoff = cutoff._replace(quality=measure(pl.lit(True)))
        compiled = Compiled(rules.joined, rules.parts, cutoff, measure)
    if rules.capped:
        log.warning("Only the %s that add most are kept; see --max-rules", counted(count, "rule"))
    return compiled


def _selected(
    working: Alignment, undecided: Alignment, aim: Aim, records: Records | None
) -> Compiled:
    """Rules that do not vote stand alone already, so those that reach the cut-off are kept."""
    cutoff = cutoffs.reachable(working.cutoff_alone(aim), working, aim)
    rules = cutoffs.published(working, cutoff)
    if records is None or records.have_digest(working.training):
        return Compiled(rules, rules, as_decided(cutoff, undecided, working, True))

    def measure(kept: pl.Expr) -> Quality:
        return rating.curve(rules.with_table(rules.table.filter(kept)), records).points[0]

    return Compiled(rules, rules, cutoff._replace(quality=measure(pl.lit(True))), measure, True)


class HoldoutCheck:
    """Learns and compiles again without some of the records, to try the result on those.

    On the records that they came from, the published rules would look better than they are.
    """

    def __init__(self, working: Alignment, records: Records, count: int) -> None:
        one_in = max(5, len(records) // _MAX_HELD_OUT)
        rest, self._held = samples.split(records, one_in, salt="published")
        if not (len(rest) and len(self._held)):
            few = counted(len(records), "dually indexed record")
            raise SkosalignError(f"{few} cannot show what to expect; leave --records out")
        log.info("A first run without %s, to try the rules on", counted(len(self._held), "record"))
        source = _vocabulary_of(working, working.source_concepts)
        target = _vocabulary_of(working, working.target_concepts)
        learn = voting.Vote(with_clues=False)
        again = learn(rest, source, samples.targets_known(target, records, rest))
        self._calibration = working.calibration
        self._start = again.cutoff(Aim(best_f1=True))
        plain, cases = without_families(again), Cases(rest)
        self._rules = cache(lambda least: PlainRules(plain, cases, least, count).undirected)

    def quality(self, least: float, kept: pl.Expr | bool = True) -> Quality:
        rules = self._rules(least)
        rules = replace(rules, table=rules.table.filter(kept))
        return rating.curve(rules, self._held).points[0].discounted(self._calibration.discount)

    def cutoff(self, aim: Aim) -> Cutoff | None:
        """The cut-off for the aim, or None if its precision cannot be had."""
        if self._calibration.collapse is not None and aim.floor >= FLOOR:
            return None
        if aim.cutoff is not None:
            least = aim.cutoff
        elif aim.best_f1:
            # A concept raises F1 if it is right more often than half of F1.
            quality = self._start and self._start.quality
            least = round((quality.f1 if quality else 1) / 2, 2)
        else:
            if (found := self._lowest_precise(aim)) is None or not self.quality(found).assigned:
                return None
            least = found
        return Cutoff(least, self.quality(least))

    def _lowest_precise(self, aim: Aim) -> float | None:
        """Each cut-off that is tried compiles the rules anew, so the likeliest are tried first."""
        # Whatever the average, a rule that is mostly wrong is not published as true.
        steps = [n / 100 for n in range(round(100 * aim.floor), 100, 3)]
        best: float | None = None
        guess: float | None = aim.precision - _LEAD
        while steps:
            place = len(steps) // 2 if guess is None else bisect_left(steps[:-1], guess)
            log.info("Trying the cut-off %.2f", least := steps[place])
            quality = self.quality(least)
            if not quality.assigned or quality.reaches(aim.precision):
                best, steps = least, steps[:place]
            else:
                steps = steps[place + 1 :]
            # The mean of the confidences above a cut-off rises about half as fast as it does.
            lacking = aim.precision - wilson(quality.right, quality.assigned, -1)
            guess = least + 2 * lacking if quality.assigned >= _TELLING else None
        return best


def _vocabulary_of(alignment: Alignment, concepts: list[str]) -> Vocabulary:
    """A vocabulary of the concepts, with the labels that the alignment has for them."""
    labels = alignment.labels
    return Vocabulary({c: Concept(c, (Text(labels[c]),)) for c in concepts if c in labels})
