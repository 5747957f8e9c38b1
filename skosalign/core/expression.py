"""One side of a rule: concepts joined by AND, OR and NOT.

An expression is kept as alternatives (branches), each of which needs some concepts and excludes
others. Its text has no brackets: `a AND NOT b OR c`. An IRI holds no space, so the text is
unambiguous, and whole columns of it are handled at once by the functions below.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import polars as pl

from skosalign.core.errors import SkosalignError
from skosalign.core.messages import excerpt

MAX_BRANCHES = 10_000
#: Sides of up to so many words are joined from a column for each word, which is quicker.
_FEW_WORDS = 7
_IRI = re.compile(r'[A-Za-z][\w+.-]*:[^\s<>"{}|^`\\]*')
KEYWORDS = ("AND", "OR", "NOT")
_JOINT = " (?:AND NOT|AND|OR) "
Column = TypeVar("Column", pl.Expr, pl.Series)


class Branch(NamedTuple):
    """Holds for a record that has all of `needs` and none of `excludes`."""

    needs: tuple[str, ...]
    excludes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Expression:
    """Holds where any branch does. Build one with `of`, `&`, `|` and `~`."""

    branches: tuple[Branch, ...]

    @classmethod
    def of(cls, concept: str) -> Self:
        """Holds for the records that have the concept."""
        if not _IRI.fullmatch(concept):
            raise SkosalignError(f'a concept must be an IRI, and "{excerpt(concept)}" is none')
        return cls((Branch((concept,)),))

    @classmethod
    def parse(cls, text: str) -> Self:
        """The inverse of `str`."""
        if " " not in text:
            return cls((Branch((text,)),))
        if " " not in text:
            return cls((Branch((text,)),))
        branches = (branch.split(" AND ") for branch in text.split(" OR "))
        return cls.from_branches(
            (
                [term for term in terms if not term.startswith("NOT ")],
                [term[4:] for term in terms if term.startswith("NOT ")],
            )
            for terms in branches
        )

    @classmethod
    def all_of(cls, concepts: Iterable[str]) -> Self:
        return cls.from_branches([(concepts, ())])

    @classmethod
    def any_of(cls, concepts: Iterable[str]) -> Self:
        return cls.from_branches(((concept,), ()) for concept in concepts)

    @classmethod
    def from_branches(cls, pairs: Iterable[tuple[Iterable[str], Iterable[str]]]) -> Self:
        branches = set()
        for count, (needs, excludes) in enumerate(pairs):
            if count == MAX_BRANCHES:
                raise SkosalignError(f"a rule has more than {MAX_BRANCHES:,} alternatives")
            branches.add(Branch(tuple(sorted(set(needs))), tuple(sorted(set(excludes)))))
        return cls(tuple(sorted(branches)))

    @property
    def concepts(self) -> list[str]:
        """Each concept that is needed or excluded, once."""
        return list(dict.fromkeys(c for needs, excludes in self.branches for c in needs + excludes))

    @property
    def is_single(self) -> bool:
        """Whether this is one concept, with no AND, OR or NOT."""
        first = self.branches[:1]
        return not (self.has_or or (first and (len(first[0].needs) > 1 or first[0].excludes)))

    @property
    def has_and(self) -> bool:
        """Whether a branch needs several concepts."""
        return any(len(branch.needs) > 1 for branch in self.branches)

    @property
    def has_or(self) -> bool:
        return len(self.branches) > 1

    @property
    def has_not(self) -> bool:
        return any(branch.excludes for branch in self.branches)

    @property
    def needed(self) -> list[str]:
        """The concepts that the branches need, in order."""
        return [concept for branch in self.branches for concept in branch.needs]

    def __or__(self, other: Self) -> Self:
        return self.from_branches(self.branches + other.branches)

    def __and__(self, other: Self) -> Self:
        return self.from_branches(
            (a.needs + b.needs, a.excludes + b.excludes)
            for a in self.branches
            for b in other.branches
        )

    def __invert__(self) -> Self:
        result = self.from_branches([((), ())])
        for needs, excludes in self.branches:
            result &= self.from_branches(
                [*(((), (c,)) for c in needs), *(((c,), ()) for c in excludes)]
            )
        return result

    def __str__(self) -> str:
        return self.words({})

    def words(self, labels: Mapping[str, str]) -> str:
        """The expression with labels in the place of IRIs."""
        branches = []
        for needs, excludes in self.branches:
            terms = [*map(labels.get, needs, needs)]
            for concept in excludes:
                terms.append(f"NOT {labels.get(concept, concept)}")
            branches.append(" AND ".join(terms))
        return " OR ".join(branches)


def is_single(sides: Column) -> Column:
    """Selects the sides that are one concept."""
    return ~sides.str.contains(" ", literal=True)


def has_and(sides: Column) -> Column:
    """Selects the sides in which a branch needs several concepts. "a AND NOT b" needs one."""
    return sides.str.replace_all(" AND NOT ", " ", literal=True).str.contains(" AND ", literal=True)


def has_or(sides: Column) -> Column:
    return sides.str.contains(" OR ", literal=True)


def has_not(sides: Column) -> Column:
    return sides.str.contains(" NOT ", literal=True)


def concepts_of(sides: Column) -> Column:
    """The list of the concepts that each side mentions, in the order of its text."""
    return sides.str.replace_all(_JOINT, " ").str.split(" ")


def needs_of(sides: Column) -> Column:
    """The list of each side's branches, without the concepts that they exclude."""
    return sides.str.replace_all(r" AND NOT \S+", "").str.split(" OR ")


def all_of(concepts: Column) -> Column:
    """Joins each list of concepts by AND."""
    return concepts.list.join(" AND ")


def both(first: Column, second: Column) -> Column:
    """Joins two columns of concepts by AND."""
    return first + " AND " + second


def members(text: str) -> list[str]:
    """The concepts of one side, or the labels of a side in words, in the order of the text."""
    return re.split(_JOINT, text)


def terms(expressions: pl.Series) -> pl.DataFrame:
    """One row per mention of a concept: `side`, `branch`, `concept` and `negated`.

    `side` is a position in `expressions`; `branch` numbers the branches of all of them.
    """
    return (
        pl.DataFrame({"concept": expressions.str.split(" OR ")})
        .with_row_index("side")
        .explode("concept")
        .with_row_index("branch")
        .with_columns(pl.col("concept").str.split(" AND "))
        .explode("concept")
        .select(
            "side",
            "branch",
            pl.col("concept").str.strip_prefix("NOT "),
            negated=pl.col("concept").str.starts_with("NOT "),
        )
    )


class Words:
    """A column of expressions taken apart. `distinct` has each concept and keyword once."""

    def __init__(self, expressions: pl.Series) -> None:
        kind = pl.Categorical(pl.Categories.random())
        self._lists = expressions.str.split(" ")
        words = self._lists.cast(pl.List(kind))
        self._codes = words.to_physical()
        count = 1 + self._codes.explode().to_frame().select(pl.all().cast(int).max().fill_null(-1))
        codes = pl.int_range(count.item(), dtype=pl.UInt32, eager=True)
        self.distinct = codes.cat.to(kind).cast(pl.String)

    @property
    def concepts(self) -> pl.Series:
        """The distinct concepts, sorted."""
        return self.distinct.filter(~self.distinct.is_in(list(KEYWORDS))).sort()

    def spelled(self, old: pl.Series, new: pl.Series) -> pl.Series:
        """The expressions with the `new` name for each `old` one."""
        longest = self._codes.list.len().max()
        if not isinstance(longest, int) or longest > _FEW_WORDS or self._codes.has_nulls():
            return self._lists.list.eval(pl.element().replace(old, new)).list.join(" ")
        names = self.distinct.replace(old, new)
        words = (names.gather(self._codes.list.get(n, null_on_oob=True)) for n in range(longest))
        joined = pl.concat_str(map(pl.lit, words), separator=" ", ignore_nulls=True)
        return pl.select(joined.alias(self._lists.name)).to_series()

    def renamed(self, names: Mapping[str, str]) -> pl.Series:
        old, new = (pl.Series(list(texts), dtype=pl.String) for texts in (names, names.values()))
        return self.spelled(old, new)


def concepts_in(expressions: pl.Series) -> list[str]:
    """The distinct concepts, sorted."""
    return Words(_distinct(expressions)).concepts.to_list()


def named_in(sides: Iterable[str]) -> list[str]:
    """The distinct concepts of a few sides, in the order in which they are named."""
    return list(dict.fromkeys(w for side in sides for w in side.split() if w not in KEYWORDS))


def renamed(expressions: pl.Series, names: Mapping[str, str]) -> pl.Series:
    """The expressions with another name for each concept that has one in `names`."""
    return per_distinct(expressions, lambda texts: Words(texts).renamed(names))


def canonical(expressions: pl.Series) -> pl.Series:
    """The one text of each expression: terms and branches sorted, and none repeated."""
    texts = _distinct(expressions)
    texts = texts.filter(~is_single(texts))
    words = texts.str.splitn(" ", 4).struct.rename_fields(["a", "joint", "b", "rest"])
    # Nearly all sides are one concept or an ordered pair, and need no parsing.
    in_order = (pl.col("joint") == "AND") & (pl.col("a") < pl.col("b")) & pl.col("rest").is_null()
    others = texts.filter(~words.struct.unnest().select(in_order).to_series())
    if others.is_empty():
        return expressions
    return expressions.replace({text: str(Expression.parse(text)) for text in others})


def per_distinct(texts: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Applies the function once to each distinct text, as many rules share a side."""
    distinct, codes = coded(texts)
    return function(distinct).gather(codes).alias(texts.name)


def coded(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct texts, sorted, and the place of each text among them."""
    if texts.is_sorted():
        is_new = _is_new(texts)
        return texts.filter(is_new), (is_new.cum_sum() - 1)
    distinct = texts.unique().sort()
    return distinct, texts.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32)


def _distinct(texts: pl.Series) -> pl.Series:
    return texts.filter(_is_new(texts)) if texts.is_sorted() else texts.unique()


def _is_new(texts: pl.Series) -> pl.Series:
    """Marks the first text, and each that differs from the one before it."""
    return pl.Series(texts.name, [True])[: len(texts)].append(texts[1:].ne_missing(texts[:-1]))
