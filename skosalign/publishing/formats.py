"""The formats to publish in, and what each can say. No rule is made to claim more than it did."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import polars as pl

from skosalign.alignments.formats import edoal_writer, jskos, skos, sssom
from skosalign.core import provenance
from skosalign.core.alignment import Alignment
from skosalign.core.errors import Notice, SkosalignError, check_choice
from skosalign.core.expression import Expression
from skosalign.core.messages import excerpt
from skosalign.core.provenance import Mark
from skosalign.core.rule import TRANSLATING, Rule, inverse
from skosalign.engine.program import Program
from skosalign.io import files, rdf, tables
from skosalign.io.files import File
from skosalign.publishing import construct

_SPLIT = "Compound rules written as their parts, which are no equivalences and have no confidence"
_CLOSE = "Learned rules that hold both ways and that nobody accepted, written as closeMatch"
_RELATED = (
    "Learned rules that nobody accepted, written as relatedMatch, which translate only suggests"
)
_UNRATED = "Compound rules whose parts would need a confidence of their own"
_DISPLACED = "Rules that gave way to another relation between the same two concepts"
Texts: TypeAlias = Mapping[Path, Iterable[str | bytes]]
_QUERIES = (".rq", ".sparql")
#: The one format that keeps the firing of a working alignment.
SPARQL = "sparql"


@dataclass
class Losses:
    """The rules that were `left_out` or `weakened`, by reason."""

    left_out: defaultdict[str, list[Rule]] = field(default_factory=lambda: defaultdict(list))
    weakened: defaultdict[str, list[Rule]] = field(default_factory=lambda: defaultdict(list))

    def notices(self, labels: Mapping[str, str]) -> tuple[tuple[Notice, ...], ...]:
        """The notices about rules that are left out, and those about weakened rules."""
        return tuple(
            tuple(
                Notice(why, len(cases), (excerpt(cases[0].words(labels)),))
                for why, cases in sorted(group.items())
            )
            for group in (self.left_out, self.weakened)
        )


def _for_level0(rules: Alignment, losses: Losses) -> Alignment:
    """One concept on each side. A cell without a measure would be taken for certain."""
    written = []
    for rule in rules:
        if rule.compound and rule.confidence < 1:
            losses.left_out[_obstacle(rule) or _UNRATED].append(rule)
        else:
            written += _pairs(rule, losses)
    return rules.with_rules(written)


def _for_edoal(rules: Alignment, losses: Losses) -> Alignment:
    """EDOAL can express every rule."""
    return rules


def _for_construct(rules: Alignment, losses: Losses) -> Alignment:
    """A query cannot suggest, so it gets only the rules that assign."""
    assigning = pl.int_range(pl.len()).is_in(Program.of(rules).assigning["rule"].to_list())
    for rule in Alignment(rules.table.filter(~assigning)):
        losses.left_out["Rules that only suggest"].append(rule)
    return rules.with_table(rules.table.filter(assigning))


def _for_skos(rules: Alignment, losses: Losses) -> Alignment:
    """A bare triple has no confidence, so what was only learned is close or related."""
    return _mappings(rules, losses, _pairs, bare=True)


def _for_sssom(rules: Alignment, losses: Losses) -> Alignment:
    return _mappings(rules, losses, _pairs)


def _for_jskos(rules: Alignment, losses: Losses) -> Alignment:
    return _mappings(rules, losses, _bundles)


def _mappings(
    rules: Alignment,
    losses: Losses,
    split: Callable[[Rule, Losses], list[Rule]],
    bare: bool = False,
) -> Alignment:
    """SKOS lets an exact match stand beside no other (S46), so each pair gets one relation."""
    by_pair = defaultdict(list)
    for rule in provenance.with_origins(rules):
        for part in split(rule, losses):
            by_pair[frozenset((part.left, part.right))].append(part)
    written = []
    for group in by_pair.values():
        best, *others = sorted(group, key=_precedence)
        said = best.relation, inverse(best.relation)
        for other in others:
            if other.relation != said[other.left != best.left] and not Mark.PART.is_on(other):
                losses.weakened[_DISPLACED].append(other)
        written.append(_weakened(best, losses, bare))
    return rules.with_rules(written)


def _precedence(rule: Rule) -> tuple[object, ...]:
    """Sorts accepted rules first. Among equals, the weakest relation comes first."""
    strength = "~><=".index(rule.relation)
    return (
        not rule.accepted,
        Mark.LEARNED.is_on(rule),
        Mark.PART.is_on(rule),
        -rule.confidence,
        strength,
    )


def _weakened(rule: Rule, losses: Losses, bare: bool) -> Rule:
    """Weaken a learned rule: concepts that occur together need not mean the same."""
    if rule.accepted or not Mark.LEARNED.is_on(rule):
        return rule
    if provenance.predicate(rule) == "exactMatch":
        losses.weakened[_CLOSE].append(rule)
        return Mark.CLOSE.put_on(rule)
    if bare and rule.relation in ("<", ">"):
        losses.weakened[_RELATED].append(rule)
        return replace(rule, relation="~")
    return rule


def _obstacle(rule: Rule) -> str:
    """Why the rule is not the sum of links between two concepts, if it is not."""
    if rule.left.has_not:
        return "Rules with an exception (NOT)"
    if rule.left.has_and:
        return "Rules with AND on the left"
    if rule.right.has_or:
        return "Rules with a choice (OR) on the right"
    if rule.compound and rule.relation not in TRANSLATING:
        return "Compound rules that only suggest"
    return ""


def _pairs(rule: Rule, losses: Losses) -> list[Rule]:
    if not rule.compound:
        return [rule]
    return [
        _part(branch, branch.left, Expression.of(concept))
        for branch in _fitting(rule, _obstacle, losses)
        for concept in branch.right.branches[0].needs
    ]


def _bundles(rule: Rule, losses: Losses) -> list[Rule]:
    """JSKOS has AND or OR on each side, but neither both nor NOT."""

    def obstacle(rule: Rule) -> str:
        if rule.left.has_not:
            return _obstacle(rule)
        mixed = (side.has_and and side.has_or for side in (rule.left, rule.right))
        return "Rules with AND and OR on one side" if any(mixed) else ""

    return _fitting(rule, obstacle, losses) if obstacle(rule) else [rule]


def _fitting(rule: Rule, obstacle: Callable[[Rule], str], losses: Losses) -> list[Rule]:
    """A rule for each alternative on the left that meets no obstacle."""
    branches, fitting = [rule], []
    if rule.left.has_or and rule.relation in TRANSLATING:
        branches = [_part(rule, Expression((b,)), rule.right) for b in rule.left.branches]
    for branch in branches:
        if why := obstacle(branch):
            losses.left_out[why].append(branch)
        else:
            fitting.append(branch)
    if fitting:
        losses.weakened[_SPLIT].append(rule)
    return fitting


def _part(whole: Rule, left: Expression, right: Expression) -> Rule:
    reason = Mark.PART.put_on(whole).reason
    return Rule(left, "<", right, whole.confidence, reason=reason, accepted=whole.accepted)


class Format(NamedTuple):
    """`express` fits plain rules to the format, which `joins` them by AND and OR, or cannot."""

    suffixes: tuple[str, ...]
    write: Callable[[Alignment, Path], Texts]
    express: Callable[[Alignment, Losses], Alignment]
    joins: bool = False


#: Where no format is named, the first one with the output's ending is taken.
FORMATS = {
    "edoal": Format(edoal_writer.SUFFIXES, edoal_writer.files, _for_edoal, joins=True),
    "level0": Format(edoal_writer.SUFFIXES, edoal_writer.level0_files, _for_level0),
    "jskos": Format(jskos.SUFFIXES, jskos.files, _for_jskos),
    "skos": Format(tuple(rdf.SYNTAXES), skos.files, _for_skos),
    "sssom": Format(sssom.SUFFIXES, sssom.files, _for_sssom),
    "construct": Format(_QUERIES, construct.files, _for_construct, joins=True),
}


def format_for(output: File | None, format: str | None) -> str:
    """The format that is named, or else the one that the name of the output tells."""
    ending = "" if output is None else files.suffix(output)
    suffixes = {SPARQL: _QUERIES} | {name: entry.suffixes for name, entry in FORMATS.items()}
    if not format:
        fitting = [name for name in suffixes if ending in suffixes[name]]
        # A plain .tsv is more likely meant for a table of rules.
        told = fitting and (fitting != ["sssom"] or sssom.is_named(output or ""))
        format = fitting[0] if told else "edoal"
    check_choice("format", format, [*FORMATS, SPARQL])
    known = {*tables.SUFFIXES, *(suffix for some in suffixes.values() for suffix in some)}
    if ending in known - {".txt", *suffixes[format]}:
        raise SkosalignError(
            f"{output}: that ending misleads; give {format} the ending {suffixes[format][0]}, "
            "or choose another --format"
        )
    return format
