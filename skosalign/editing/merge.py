"""Merges alignments, and settles the cases in which their rules disagree."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from skosalign.alignments.aliases import Renaming, with_identifiers
from skosalign.core import provenance
from skosalign.core.alignment import IDENTITY, Alignment, ordered, swapped, tabulate
from skosalign.core.curve import FLOOR, Cutoff
from skosalign.core.decisions import Decisions, joined
from skosalign.core.errors import SkosalignError
from skosalign.core.expression import Expression
from skosalign.core.provenance import Mark
from skosalign.core.rule import SUGGESTING, TRANSLATING, Rule
from skosalign.engine import cutoffs
from skosalign.engine.verdicts import applied

log = logging.getLogger(__name__)

#: Relations that deny any link. Those that begin with "not " deny one relation.
_DENIALS = ("notvalid", "rejected", "%", "><", "disjoint", "disjointfrom")
#: A mapping is reported if it is wrong in most of at least so many training records.
_MIN_SUPPORT = 10
_REJECTION = "A rejection in review"
_LEFT_OUT = "The other is left out"


class Conflict(NamedTuple):
    """Two rules that disagree, in words, and what became of them."""

    kept: str
    other: str
    outcome: str
    left: str
    right: str


@dataclass(frozen=True)
class Merging:
    """The merged alignment. `added` rules were new to it, and `shared` ones were there already."""

    alignment: Alignment
    added: int = 0
    shared: int = 0
    conflicts: tuple[Conflict, ...] = ()


class Part(NamedTuple):
    """An alignment to merge, with its name for messages and its own decisions."""

    name: str
    alignment: Alignment
    decisions: Decisions


def merge_parts(parts: Sequence[Part]) -> Merging:
    """Adds all others to the first alignment that votes, or else to the first one."""
    decided = with_identifiers([applied(part.alignment, part.decisions) for part in parts])
    named = [(part.name, rules) for part, rules in zip(parts, decided, strict=True)]
    voting = next((n for n, rules in enumerate(decided) if rules.firing == "vote"), 0)
    base_name, base = named.pop(voting)
    result = Merging(base if base.firing == "vote" else standing_alone(base, base_name))
    for name, other in named:
        if swapped(base, other):
            raise SkosalignError(
                f"{name} has source and target the other way round from {base_name}; "
                "turn it with `skosalign reverse`"
            )
        if other.licence and other.licence != base.licence:
            log.warning("The rules of %s are under the licence %s", name, other.licence)
        result = _add(result, standing_alone(other, name), name)
    result = _without_rejected(result, joined(part.decisions for part in parts))
    if not len(result.alignment):
        raise SkosalignError("none of the alignments has a rule that stands alone")
    return result


def conflict_table(merging: Merging) -> pl.DataFrame:
    return pl.DataFrame(merging.conflicts, dict.fromkeys(Conflict._fields, pl.String), orient="row")


def standing_alone(alignment: Alignment, name: str = "") -> Alignment:
    """The rules that stand alone or deny a link. With a `name`, warns if others are left out."""
    table = alignment.table
    denials = table.filter(~pl.col("relation").is_in([*TRANSLATING, *SUGGESTING]))
    sure = alignment.with_table(table.filter(cutoffs.stands_alone(alignment)))
    rules = cutoffs.published(sure, Cutoff(0))
    if name and len(rules) + len(denials) < len(table):
        log.warning("Of %s, only the rules that stand alone are taken: %d", name, len(rules))
    rules = replace(rules, labels=alignment.labels)
    return rules.with_table(ordered(pl.concat([rules.table, denials])))


def _add(so_far: Merging, other: Alignment, name: str) -> Merging:
    """Adds the rules of `other`, which must stand alone. They get no vote."""
    base = so_far.alignment
    labels = {**other.labels, **base.labels}
    incoming = [
        Mark.MERGED.put_on(rule, name) for rule in provenance.with_origins(other, proposed=True)
    ]
    pairs = other.table.select(pl.concat_str("left", "right", separator="\t")).to_series()
    denied = [str(rule.right) for rule in incoming if _is_denial(rule)]
    concerned = pl.concat_str("left", "right", separator="\t").is_in(pairs.implode())
    concerned |= pl.col("right").is_in(denied) | ~pl.col("relation").is_in(TRANSLATING)
    table = base.table.filter(concerned)
    learned = table.select(provenance.is_learned(base)).to_series()
    pool = _RulePool(zip(Alignment(table), learned, strict=True))
    for rule in incoming:
        pool.add(rule, Mark.LEARNED.is_on(rule))

    rows = ordered(pl.concat([base.table.filter(~concerned), tabulate(pool.rules())]))
    merged = replace(
        base,
        labels=labels,
        fields={**other.fields, **base.fields},
        # Rules under two licences are under neither.
        licence=base.licence if base.licence == other.licence else "",
        creator="; ".join(dict.fromkeys(filter(None, (base.creator, other.creator)))),
        method=provenance.joint_method(base, other),
        notices=(),
    )
    conflicts = (
        Conflict(_words(a, labels), _words(b, labels), outcome, str(b.left), str(b.right))
        for a, b, outcome in pool.conflicts
    )
    return Merging(
        merged.with_table(rows),
        so_far.added + pool.added,
        so_far.shared + pool.shared,
        (*so_far.conflicts, *conflicts),
    )


def _without_rejected(so_far: Merging, decisions: Decisions) -> Merging:
    """A rule that was rejected in one alignment does not come back with another."""
    merged = so_far.alignment
    decided = applied(merged, Renaming.of(merged)(decisions))
    if decided.table is merged.table:
        return replace(so_far, alignment=decided)
    gone = Alignment(merged.table.join(decided.table, on=IDENTITY, how="anti"))
    conflicts = (
        Conflict(
            _REJECTION, _words(rule, merged.labels), _LEFT_OUT, str(rule.left), str(rule.right)
        )
        for rule in gone
    )
    return replace(so_far, alignment=decided, conflicts=(*so_far.conflicts, *sorted(conflicts)))


def _words(rule: Rule, labels: Mapping[str, str]) -> str:
    counts = f" ({rule.hits:,} of {rule.support:,} records)" if rule.support and rule.hits else ""
    return rule.words(labels) + counts


def _is_denial(rule: Rule) -> bool:
    return rule.relation.lower() in _DENIALS or rule.relation.startswith("not ")


def _denies(denial: Rule, rule: Rule, learned: bool) -> bool:
    """A denial also covers the learned rules whose left side contains its own."""
    if denial.relation.startswith("not "):
        return denial.left == rule.left and denial.relation == f"not {rule.relation}"
    if not _is_denial(denial) or rule.relation not in (*TRANSLATING, *SUGGESTING):
        return False
    return denial.left == rule.left or (learned and _contains(rule.left, denial.left))


def _contains(longer: Expression, shorter: Expression) -> bool:
    return all(
        any({*part.needs} <= {*branch.needs} and not part.excludes for part in shorter.branches)
        for branch in longer.branches
    )


def _combined(old: Rule, new: Rule) -> Rule:
    """The more confident of two copies of a rule. It keeps the old one's part in the vote."""
    is_doubtful = Mark.PROPOSED.is_on(new) or new.confidence < FLOOR
    if is_doubtful and old.support is not None and not new.accepted:
        return old  # The records have measured it.
    if (bool(new.accepted), new.confidence) <= (bool(old.accepted), old.confidence):
        return old
    if Mark.CLOSE.is_on(old) and not new.accepted:
        new = Mark.CLOSE.put_on(new)
    if old.strength is None:
        return new
    return replace(new, weight=old.weight, strength=old.strength, vote=old.vote)


class _RulePool:
    """Compares each new rule with the old ones that it may repeat or contradict.

    It is given the old rules, each with a flag for whether it was learned from records.
    """

    def __init__(self, rules: Iterable[tuple[Rule, bool]]) -> None:
        self._old: defaultdict[Expression, dict[Rule, bool]] = defaultdict(dict)
        self._by_sides: defaultdict[tuple[Expression, Expression], list[Rule]] = defaultdict(list)
        self._denials: defaultdict[Expression, list[Rule]] = defaultdict(list)
        self._new: list[Rule] = []
        self.added = self.shared = 0
        self.conflicts: list[tuple[Rule, Rule, str]] = []
        for rule, learned in rules:
            self._old[rule.right][rule] = learned
            self._by_sides[rule.left, rule.right].append(rule)
            if _is_denial(rule):
                self._denials[rule.right].append(rule)

    def rules(self) -> Sequence[Rule]:
        return [*(rule for some in self._old.values() for rule in some), *self._new]

    def add(self, new: Rule, learned: bool) -> None:
        rivals = self._old[new.right]
        near = [*self._by_sides[new.left, new.right], *self._denials[new.right]]
        near = [
            old for old in (rivals if _is_denial(new) else dict.fromkeys(near)) if old in rivals
        ]
        overruled, duplicate = [], None
        for old in near:
            same_left, old_learned = old.left == new.left, rivals[old]
            both_stated = (old.accepted or not old_learned) and (new.accepted or not learned)
            both_link = {old.relation, new.relation} <= {*TRANSLATING, *SUGGESTING}
            if old == new:
                duplicate = old
            elif (
                _denies(old, new, learned)
                or _denies(new, old, old_learned)
                or (same_left and both_stated and both_link)
            ):
                # Acceptance outranks a mapping, and that outranks what was only learned.
                if (bool(new.accepted), not learned) <= (bool(old.accepted), not old_learned):
                    self.conflicts.append((old, new, _LEFT_OUT))
                    return
                overruled.append(old)
        for old in overruled:
            del rivals[old]
            self.conflicts.append((new, old, _LEFT_OUT))
        self.conflicts += (
            (new, old, "Kept, although the records speak against it")
            for old in near
            if old not in overruled
            and old.left == new.left
            and new.relation in TRANSLATING
            and not learned
            if (old.support or 0) >= _MIN_SUPPORT and old.confidence < min(0.5, new.confidence)
        )
        if duplicate is None:
            self.added += 1
            self._new.append(new)
        else:
            self.shared += 1
            del rivals[duplicate]
            self._new.append(_combined(duplicate, new))
