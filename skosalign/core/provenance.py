"""Where a rule came from, and what other formats say about it beyond its relation.

These facts are stored as text, in a rule's `reason` and in an alignment's `method`, so that they
survive in every format. Only this module writes and reads that text. Other modules use `Mark`,
`Justification` and the functions below.
"""

import re
from dataclasses import replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, Self

import polars as pl

from skosalign.core.alignment import ACCEPTED, Alignment
from skosalign.core.curve import FLOOR
from skosalign.core.rule import Rule

#: The relation of each SKOS mapping property. The first of two is the usual one.
RELATIONS = {
    "exactMatch": "=",
    "closeMatch": "=",
    "broadMatch": "<",
    "narrowMatch": ">",
    "relatedMatch": "~",
    "mappingRelation": "~",
}
_PREDICATES = {r: [name for name in RELATIONS if RELATIONS[name] == r] for r in RELATIONS.values()}
#: What a blank confidence counts as, where other mappings have one: the least that translates.
UNRATED_CONFIDENCE = FLOOR
_REASON = pl.col("reason")
_SEPARATOR = "; "
#: The first release stored a blank confidence as 1, with this text.
_FORMER_UNRATED = "no confidence given"
_PRODUCT = "skosalign"


class Mark(Enum):
    """A fact about one rule. The value is its text in the rule's `reason`."""

    LEARNED = "learned from records"
    #: `match` found the link. The mark keeps that known after a merge.
    PROPOSED = "proposed by match"
    #: `merge` took the rule from another alignment, whose name follows.
    MERGED = "merged from"
    #: `learn` took a link in a concordance as evidence. The name of that file follows.
    LINKED = "linked in"
    #: The rule was split off a compound rule, and has no confidence of its own.
    PART = "part of a compound rule"
    UNRATED = "confidence left blank"
    #: The relation is "=", but the concepts are only close.
    CLOSE = "skos:closeMatch"
    #: The relation is "~", but the mapping did not say how the concepts are related.
    UNTYPED = "skos:mappingRelation"

    def is_on(self, rule: Rule) -> bool:
        return rule.reason is not None and self._value_ in rule.reason

    def in_rows(self) -> pl.Expr:
        """Selects the rows of a table of rules that have this mark."""
        return _mentions(self.value)

    def put_on(self, rule: Rule, detail: str = "") -> Rule:
        """The rule with this mark, which the `detail` follows."""
        parts = rule.reason.split(_SEPARATOR) if rule.reason else []
        parts.append(f"{self.value} {detail}" if detail else self.value)
        return replace(rule, reason=_SEPARATOR.join(dict.fromkeys(parts)))

    def put_in_rows(self, which: pl.Expr) -> pl.Expr:
        """The column `reason`, with this mark in the rows that `which` selects."""
        longer = pl.concat_str(_REASON, pl.lit(self.value), separator=_SEPARATOR, ignore_nulls=True)
        return pl.when(which & ~self.in_rows()).then(longer).otherwise(_REASON)


class Justification(Enum):
    """How a mapping was found. The value is the name of a term of the vocabulary SEMAPV."""

    BACKGROUND = "BackgroundKnowledgeBasedMatching"
    #: Also a learned rule that no record supports, and that rests on labels or similar concepts.
    COMPOSITE = "CompositeMatching"
    RECORDS = "InstanceBasedMatching"
    LEXICAL = "LexicalMatching"
    LEXICAL_SIMILARITY = "LexicalSimilarityThresholdMatching"
    REASONING = "LogicalReasoning"
    MANUAL = "ManualMappingCuration"
    CHAINING = "MappingChaining"
    INVERSION = "MappingInversion"
    REVIEW = "MappingReview"
    SEMANTIC_SIMILARITY = "SemanticSimilarityThresholdMatching"
    STRUCTURAL = "StructuralMatching"
    UNSPECIFIED = "UnspecifiedMatching"

    @classmethod
    def named(cls, name: str) -> "Justification":
        return next((one for one in cls if one.value == name), cls.UNSPECIFIED)

    @property
    def curie(self) -> str:
        return f"semapv:{self.value}"


class LinkKind(Enum):
    """What a link of `match` mainly rests on. The value names such links for a reader."""

    EQUAL_LABELS = "equal preferred labels"
    EQUAL_SYNONYM = "equal through an alternative label"
    SIMILAR_LABELS = "similar labels"
    COMPOUND = "a label made of other labels"
    NARROWER_LABEL = "a label that narrows another"
    DESCRIPTIONS = "similar descriptions"
    MEANING = "close in meaning"
    OTHER = "other evidence"


#: How the `reason` of each kind begins. The first that fits counts.
_OPENINGS = {
    LinkKind.EQUAL_LABELS: r"“.*” \(preferred[^()]*\) = “.*” \(preferred",
    LinkKind.EQUAL_SYNONYM: r"“.*” \([^()]*\) = “",
    LinkKind.SIMILAR_LABELS: r"“.*” \([^()]*\) resembles “",
    LinkKind.COMPOUND: r"“.*” (combines|lists) “",
    LinkKind.NARROWER_LABEL: r"“.*” names a kind of “",
    LinkKind.DESCRIPTIONS: r"descriptions share ",
    LinkKind.MEANING: r"(.*; )?close in meaning ",
}


def link_kind(rule: Rule) -> LinkKind:
    """The kind of a link that `match` proposed. Any other rule is of the kind `OTHER`."""
    fitting = (k for k, start in _OPENINGS.items() if re.match(start, rule.reason or "", re.DOTALL))
    return next(fitting, LinkKind.OTHER)


class _Maker(Enum):
    LEARN = auto()
    MATCH = auto()
    OTHER = auto()


class _Method(NamedTuple):
    """An alignment's `method`, taken apart. A published file names the product before it."""

    maker: _Maker
    is_published: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        name = text.removeprefix(f"{_PRODUCT} ")
        if re.match(r"(vote|one-to-one|jaccard|lsa)\b", name):
            return cls(_Maker.LEARN, name != text)
        return cls(_Maker.MATCH if name.startswith("match ") else _Maker.OTHER, name != text)


def _mentions(text: str) -> pl.Expr:
    return _REASON.str.contains(text, literal=True).fill_null(False)


#: Selects the rules that `merge` took from another alignment.
MERGED = Mark.MERGED.in_rows()


#: What `predicate` gives, for all rows of a table of rules.
PREDICATE = (
    pl.when(pl.col("relation") == "=", Mark.CLOSE.in_rows())
    .then(pl.lit("closeMatch"))
    .when(pl.col("relation") == "~", Mark.UNTYPED.in_rows())
    .then(pl.lit("mappingRelation"))
    .otherwise(pl.col("relation").replace({r: name for name, r in reversed(RELATIONS.items())}))
)


def made_by_learn(alignment: Alignment) -> bool:
    return bool(alignment.training) or _Method.parse(alignment.method) == (_Maker.LEARN, False)


def made_by_match(alignment: Alignment) -> bool:
    return _Method.parse(alignment.method) == (_Maker.MATCH, False)


def is_learned(alignment: Alignment) -> pl.Expr:
    """Selects the rules that were learned from records."""
    own = ~MERGED & made_by_learn(alignment)
    return (pl.col("support").is_not_null() | Mark.LEARNED.in_rows() | own).alias("learned")


def is_proposed(alignment: Alignment) -> pl.Expr:
    """Selects the links that `match` proposed, and that no person has accepted or edited."""
    own = ~MERGED & (_Method.parse(alignment.method).maker is _Maker.MATCH)
    # The matcher gives a reason, which an edit by hand takes away. Some formats keep none.
    by_hand = _REASON.is_null() & ((pl.col("confidence") == 1) | (alignment.threshold > 0))
    checked = ACCEPTED | _mentions(Justification.MANUAL.value) | by_hand
    return (own | Mark.PROPOSED.in_rows()) & ~checked


def with_origins(alignment: Alignment, proposed: bool = False) -> Alignment:
    """Marks the learned rules, so that they are known as such once their counts are gone.

    With `proposed`, the links of `match` get their mark too.
    """
    table = alignment.table.with_columns(reason=Mark.LEARNED.put_in_rows(is_learned(alignment)))
    if proposed:
        table = table.with_columns(reason=Mark.PROPOSED.put_in_rows(is_proposed(alignment)))
    return alignment.with_table(table)


def as_reviewed(alignment: Alignment) -> Alignment:
    """For links that were all accepted. Without this, they would be read back as proposals."""
    if not made_by_match(alignment):
        return alignment
    return replace(alignment, method=f"reviewed {alignment.method}")


def joint_method(base: Alignment, other: Alignment) -> str:
    """The method of an alignment that is merged from these two."""
    added = "" if other.method in base.method else tool(other)
    return " + ".join(filter(None, (base.method, added)))


def imported_reason(
    property: str, justification: Justification = Justification.UNSPECIFIED, tool: str = ""
) -> str:
    """The `reason` of a mapping that was read with this local name of a SKOS property."""
    weaker = {"closematch": Mark.CLOSE, "mappingrelation": Mark.UNTYPED}.get(property.lower())
    parts = [weaker.value] if weaker else []
    if justification is not Justification.UNSPECIFIED:
        parts.append(justification.curie)
    if (justification is Justification.RECORDS and _PRODUCT in tool) or (
        justification is Justification.COMPOSITE and _Method.parse(tool) == (_Maker.LEARN, True)
    ):
        parts.append(Mark.LEARNED.value)
    return _SEPARATOR.join(parts)


def linked_reason(file: str, inherited: str) -> pl.Expr:
    """The `reason` of a rule, from a group of links with these two columns."""
    how = pl.when(inherited).then(pl.lit(" (for a broader concept)")).otherwise(pl.lit(""))
    texts = pl.format(f"{Mark.LINKED.value} {{}}{{}}", file, how)
    return texts.unique().sort().str.join(_SEPARATOR)


def with_unrated(table: pl.DataFrame, blank: pl.Series) -> pl.DataFrame:
    """Gives a mark and a modest confidence to the rules whose confidence was left `blank`."""
    former = _mentions(_FORMER_UNRATED)
    if not (blank.any() or table.select(former.any()).item()):
        return table
    unrated = pl.lit(blank) | (former & (pl.col("confidence") == 1))
    return table.with_columns(
        confidence=pl.when(unrated).then(UNRATED_CONFIDENCE).otherwise("confidence"),
        reason=_REASON.str.replace(_FORMER_UNRATED, Mark.UNRATED.value),
    ).with_columns(reason=Mark.UNRATED.put_in_rows(pl.lit(blank)))


def predicate(rule: Rule) -> str:
    """The local name of the rule's SKOS mapping property."""
    names = _PREDICATES[rule.relation]
    weaker = Mark.CLOSE if rule.relation == "=" else Mark.UNTYPED
    return names[-1] if weaker.is_on(rule) else names[0]


def confidence(rule: Rule) -> float | None:
    """The confidence to publish, or None if the rule has none of its own."""
    is_blank = Mark.UNRATED.is_on(rule) and rule.confidence == UNRATED_CONFIDENCE
    return None if Mark.PART.is_on(rule) or is_blank else rule.confidence


def justification(rule: Rule, alignment: Alignment) -> Justification:
    """The justification to publish."""
    if rule.accepted:
        return Justification.MANUAL
    stated = _stated_in(rule.reason or "")
    if Mark.LEARNED.is_on(rule):
        by_hints = rule.hits == 0 or Justification.COMPOSITE in stated
        return Justification.COMPOSITE if by_hints else Justification.RECORDS
    if stated:
        return stated[0]
    matched = rule.reason and not Mark.MERGED.is_on(rule) and made_by_match(alignment)
    return Justification.COMPOSITE if matched else Justification.UNSPECIFIED


@lru_cache(1024)
def _stated_in(reason: str) -> tuple[Justification, ...]:
    return tuple(one for one in Justification if one.curie in reason)


def tool(alignment: Alignment) -> str:
    """The method to publish. It names skosalign only if skosalign made the rules."""
    ours = made_by_learn(alignment) or made_by_match(alignment)
    return f"{_PRODUCT} {alignment.method}".strip() if ours else alignment.method


def identifier(alignment: Alignment) -> str:
    return f"urn:skosalign:alignment:{alignment.digest()}"
