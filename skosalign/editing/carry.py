"""Carries rules over to new releases of their vocabularies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_, or_
from pathlib import Path
from typing import NamedTuple

import polars as pl

from skosalign.core.alignment import IDENTITY, Alignment, ordered, tabulate
from skosalign.core.classes import is_family
from skosalign.core.clues import Clues
from skosalign.core.errors import SkosalignError
from skosalign.core.expression import Branch, Expression, concepts_of, per_distinct
from skosalign.core.rule import TRANSLATING, Rule
from skosalign.core.vocabulary import Scheme, Vocabulary
from skosalign.engine.cutoffs import stands_alone
from skosalign.records.classes import with_todays_classes
from skosalign.records.keys import fields_today
from skosalign.vocabularies.releases import Release, Succession, labels_today

#: What is still true of a relation once a side has been split, or merged with other concepts.
_WEAKER = {"=": "<", ">": "~"}


class Question(NamedTuple):
    """A rule that needs a person: in words, what happened, and what was done meanwhile."""

    rule: str
    problem: str
    done: str
    confidence: float
    support: int | None
    left: str
    relation: str
    right: str


@dataclass(frozen=True)
class Carrying:
    """The new alignment, and how many old rules were `unchanged`, `moved` and `removed`."""

    alignment: Alignment
    unchanged: int
    moved: int
    removed: int
    questions: tuple[Question, ...]
    relabelled: int = 0
    files: tuple[Path, ...] = ()


class Changes:
    """What has become of the concepts of one side that are no longer current."""

    def __init__(self, concepts: Collection[str], vocabulary: Vocabulary | None) -> None:
        self.fates: dict[str, Succession] = {}
        if vocabulary is not None:
            release = Release(vocabulary)
            concepts = [concept for concept in concepts if not is_family(concept)]
            self.fates = {c: release.succession(c) for c in concepts if not release.is_current(c)}
        #: For each current concept, how many of the old concepts it stands for.
        self.sizes = Counter(heir for c in concepts for heir in self.heirs(c))

    def heirs(self, concept: str) -> tuple[str, ...]:
        return self.fates[concept].successors if concept in self.fates else (concept,)

    def problems(self, side: Expression, labels: Mapping[str, str]) -> dict[str, str]:
        """For each concept that has more than a new IRI, a sentence on what happened to it."""
        found = {}
        for concept in (c for c in side.needed if c in self.fates):
            heirs, problem = self.fates[concept]
            names = ", ".join(labels.get(heir, heir) for heir in heirs)
            if len(heirs) > 1:
                problem = f"is split into {names}"
            elif heirs and self.sizes[heirs[0]] > 1:
                problem = f"is merged into {names}"
            if problem:
                found[concept] = f"{labels.get(concept, concept)} {problem}"
        return found

    def excluding(self, side: Expression) -> Expression:
        """The side in which each NOT also excludes the successors of its concept."""
        if not side.has_not:
            return side
        return Expression.from_branches(
            (needs, (*excludes, *(h for c in excludes for h in self.heirs(c) if h not in needs)))
            for needs, excludes in side.branches
        )

    def renewed(self, side: Expression) -> Expression | None:
        """The side with successors as alternatives; None if no branch has all that it needs."""
        if self.fates.keys().isdisjoint(side.needed):
            return side
        branches = [
            reduce(
                and_,
                (reduce(or_, map(Expression.of, self.heirs(c))) for c in needs),
                Expression((Branch((), excludes),)),
            )
            for needs, excludes in side.branches
            if all(map(self.heirs, needs))
        ]
        return reduce(or_, branches) if branches else None


def carry_over(
    old: Alignment, source: Vocabulary | None, target: Vocabulary | None, keep_old: bool
) -> Carrying:
    """Carries the rules over to the releases. With `keep_old`, retired sources keep their rules."""
    if not len(old):
        raise SkosalignError("the alignment has no rule about subjects")
    labels, fields = dict(old.labels), dict(old.fields)
    sources = Changes(old.source_concepts, source)
    targets = Changes(old.target_concepts, target)
    for side, release, concepts, changes in (
        ("source", source, old.source_concepts, sources),
        ("target", target, old.target_concepts, targets),
    ):
        if release is None:
            continue
        if not changes.sizes:
            raise SkosalignError(
                f"no {side} concept of the alignment is current in the release, or has a "
                f"successor there; is that the {side} vocabulary?"
            )
        labels |= labels_today(release, {*concepts, *changes.sizes}, old.labels)
    if target is not None:
        own = {c: fields.pop(c) for c in old.target_concepts if c in fields}
        fields |= fields_today(target, own, Release(target).replacements(old.target_concepts))
    renewed = replace(
        old,
        labels=labels,
        fields=fields,
        clues=old.clues and _carried_clues(old.clues, targets),
        source=_scheme(source, old.source),
        target=_scheme(target, old.target),
    )
    relabelled = sum(labels[concept] != label for concept, label in old.labels.items())
    carrying = _carry_rules(renewed, sources, targets, keep_old)
    alignment = with_todays_classes(carrying.alignment, None, target, "")
    return replace(carrying, alignment=alignment, relabelled=relabelled)


def question_table(carrying: Carrying) -> pl.DataFrame:
    numbers = {"confidence": pl.Float64(), "support": pl.Int64()}
    schema = dict.fromkeys(Question._fields, pl.String()) | numbers
    return pl.DataFrame(carrying.questions, schema, orient="row")


def _carried_clues(clues: Clues, targets: Changes) -> Clues:
    """A target's clues follow it to a new IRI. After a split or a merger they no longer hold."""
    heirs = {
        concept: heirs[0]
        for concept, (heirs, _) in targets.fates.items()
        if len(heirs) == 1 and targets.sizes[heirs[0]] == 1
    }
    return clues.without_targets(targets.fates.keys() - heirs.keys()).renamed(heirs)


def _scheme(release: Vocabulary | None, old: Scheme) -> Scheme:
    if release is None or not release.scheme.iri:
        return old
    return release.scheme._replace(prefix=old.prefix)


def _carry_rules(
    alignment: Alignment, sources: Changes, targets: Changes, keep_old: bool
) -> Carrying:
    """Asks questions only about the rules that stand alone, and not about weak evidence."""

    def names(side: str, changes: Changes) -> pl.Series:
        is_retired = pl.element().is_in(list(changes.fates))
        return per_distinct(
            alignment.table[side], lambda sides: concepts_of(sides).list.eval(is_retired).list.any()
        )

    touched = names("left", sources) | names("right", targets)
    is_strong = stands_alone(alignment).filter(touched)
    rules, labels = list(Alignment(alignment.table.filter(touched))), alignment.labels
    carried = [_carried(rule, sources, targets, keep_old) for rule in rules]
    staying = alignment.table.filter(~touched)
    carried = _limit_merged(rules, carried, staying, sources)

    questions = []
    for rule, results, asked in zip(rules, carried, is_strong, strict=True):
        found = sources.problems(rule.left, labels) | targets.problems(rule.right, labels)
        problems = list(found.values())
        if rule.accepted and any(result != rule for result in results):
            problems.append("it was accepted for other concepts")
        if asked and problems:
            done = "Now: " + "; ".join(r.words(labels) for r in results) if results else "Removed"
            done = "Kept for old records" if results == [rule] else done
            sides = str(rule.left), rule.relation, str(rule.right)
            evidence = rule.confidence, rule.support
            questions.append(
                Question(rule.words(labels), "; ".join(problems), done, *evidence, *sides)
            )

    # A successor keeps its own rule, unless it inherits a more confident one.
    table = ordered(pl.concat([staying, tabulate(rule for some in carried for rule in some)]))
    if len(accepted := staying.filter("accepted")):
        table = ordered(table.update(accepted, on=IDENTITY, include_nulls=True))
    removed = sum(not results for results in carried)
    same = sum(results == [rule] for rule, results in zip(rules, carried, strict=True))
    return Carrying(
        alignment.with_table(table),
        len(staying) + same,
        len(rules) - same - removed,
        removed,
        tuple(sorted(questions, key=lambda question: (-(question.support or 0), question.rule))),
    )


def _carried(rule: Rule, sources: Changes, targets: Changes, keep_old: bool) -> list[Rule]:
    """What one rule becomes. The old rule may stay too, as old records have the old concepts."""
    right = targets.renewed(rule.right)
    if right is None or not all(map(targets.heirs, rule.right.needed)):
        return []
    old = sources.excluding(rule.left)
    lefts = [old] if keep_old else []
    if (new := sources.renewed(old)) is not None and new not in lefts:
        # Each successor gets a rule of its own, as in a vote it needs one.
        lefts += [new] if len(old.branches) > 1 else [Expression((b,)) for b in new.branches]
    results = []
    for left in lefts:
        inexact = targets.problems(rule.right, {}) or (left != old and sources.problems(old, {}))
        relation = _WEAKER.get(rule.relation, rule.relation) if inexact else rule.relation
        result = replace(rule, left=left, relation=relation, right=right)
        results.append(result if result == rule else replace(result, accepted=None))
    return results


def _limit_merged(
    rules: list[Rule], carried: list[list[Rule]], staying: pl.DataFrame, sources: Changes
) -> list[list[Rule]]:
    """Where concepts were merged, the new one keeps only the targets that all of them had."""
    merged = {heir for heir, size in sources.sizes.items() if size > 1}
    if not merged:
        return carried
    lefts = {str(result.left) for results in carried for result in results}
    own = Alignment(staying.filter(pl.col("left").is_in(lefts)))
    backing: defaultdict[tuple[Expression, Expression], dict[Expression, Rule]] = defaultdict(dict)
    for rule, results in (*zip(rules, carried, strict=True), *((rule, [rule]) for rule in own)):
        for result in results:
            if result.relation in TRANSLATING:
                backing[result.left, result.right][rule.left] = result

    def checked(rule: Rule, result: Rule) -> Rule:
        heirs = {*result.left.needed} - {*rule.left.needed}
        if result.relation not in TRANSLATING or not heirs & merged:
            return result
        backers = backing[result.left, result.right].values()
        if len(backers) < max(sources.sizes[heir] for heir in heirs):
            return replace(result, relation="~")
        return replace(min(backers, key=lambda backer: backer.confidence), relation="<")

    return [[checked(r, result) for result in some] for r, some in zip(rules, carried, strict=True)]
