"""Finds the records that got new subjects, but not for all that their old subjects say."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.arrays import among
from skosalign.core.expression import concepts_of, is_single, per_distinct, terms
from skosalign.core.rule import TRANSLATING
from skosalign.engine.classes import Families
from skosalign.io.fields import MARK, Field
from skosalign.records.formats.marc21 import FACETS, TAGS, TOPIC
from skosalign.records.keys import of_field
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Term

UNUSED = "a subject gave nothing"
#: The facets whose lack is reported, the gravest first. Genres and periods are often left out.
_NEEDED = ("topic", "name", "place")
_CLASS = "class"


class Uses:
    """Tells whether a source concept has led to any of the concepts that a record got.

    It has if a rule joins the two, or if the label of the target contains its own.
    """

    def __init__(self, alignment: Alignment) -> None:
        self._families, self._labels = Families(alignment), alignment.labels
        rules = alignment.table.filter(pl.col("relation").is_in(TRANSLATING))
        left = terms(rules["left"]).filter(~pl.col("negated"))
        pairs = pl.DataFrame(
            {"source": left["concept"], "target": concepts_of(rules["right"]).gather(left["side"])}
        ).explode("target")
        self._pairs = np.unique(_pair(pairs["source"].hash(1), pairs["target"].hash(2)))

    def __call__(self, sources: pl.DataFrame, assigned: pl.DataFrame) -> pl.Series:
        """Marks the rows of `sources`. Both tables have the columns `record` and `concept`."""
        rows = self._families.added_to(sources.select("concept").with_row_index("record"))
        had = rows.select(
            index="record",
            record=sources["record"].gather(rows["record"]),
            source=pl.col("concept").hash(1),
        )
        both = had.join(assigned.select("record", target=pl.col("concept").hash(2)), "record")
        used = both["index"].filter(among(_pair(both["source"], both["target"]), self._pairs))
        marks = pl.repeat(False, len(sources), eager=True).scatter(used, True)
        rest = sources.select("record", "concept").with_row_index().filter(~marks).drop_nulls()
        rest = rest.join(assigned.select("record", target="concept"), "record")
        rest = rest.with_columns(self._words(rest[name]) for name in ("concept", "target"))
        named = rest.filter(pl.col("target").str.contains(pl.col("concept"), literal=True))
        return marks.scatter(named["index"], True)

    def _words(self, concepts: pl.Series) -> pl.Series:
        """The labels, with a space before and after each word."""

        def words(iris: pl.Series) -> pl.Series:
            labels = [self._labels.get(iri) or schemes.in_words(iri) for iri in iris]
            text = " " + pl.Series(labels, dtype=pl.String).str.to_lowercase() + " "
            return text.str.replace_all(r"\W+", " ")

        return per_distinct(concepts, words)


def _pair(source: pl.Series, target: pl.Series) -> np.ndarray:
    return (source ^ target).to_numpy()


@dataclass(frozen=True, eq=False)
class PartialConversions:
    """`term` describes a target concept."""

    alignment: Alignment
    term: Callable[[str], Term]

    def of(self, sources: pl.DataFrame, assigned: pl.DataFrame) -> pl.DataFrame:
        """The `record` and the `reason` of each, given the source subjects as they were resolved.

        A class stands for the whole record, so a record with a class is never among them.
        """
        if self.alignment.classes.single or self.alignment.classes.target.code:
            assigned = assigned.clear()
        facets = {concept: self._facet(concept) for concept in assigned["concept"].unique()}
        classes = [concept for concept, facet in facets.items() if facet == _CLASS]
        classed = assigned.filter(pl.col("concept").is_in(classes))
        assigned = assigned.join(classed, "record", "anti")
        sources = sources.select("record", "number", "key", "concept")
        if (sources := sources.join(assigned, "record", "semi")).is_empty():
            return pl.DataFrame(schema={"record": pl.UInt32, "reason": pl.String})
        found = []
        if len(possible := set(self._target_facets.values())) > 1:
            got = assigned.select("record", facet=_looked_up("concept", facets))
            lacking = self._facets_in(sources).join(got, ["record", "facet"], "anti")
            found = [
                lacking.filter(facet=facet).select("record", reason=pl.lit(f"no {facet}"))
                for facet in _NEEDED
                if facet in possible
            ]
        found.append(self._with_unused(sources, assigned))
        return pl.concat(found).unique("record", keep="first").sort("record")

    def _facet(self, target: str) -> str:
        """A stored MARC field tells by its tag. Where nothing tells, the target is a topic."""
        if facet := FACETS.get(self.alignment.fields.get(target, "")[:3]):
            return facet
        term = self.term(target)
        stated = of_field(term.field) if term.field else []
        if term.scheme in schemes.CLASSIFICATIONS or any(one.is_notation for one in stated):
            return _CLASS
        return FACETS.get(term.tag, FACETS[TOPIC])

    def _with_unused(self, sources: pl.DataFrame, assigned: pl.DataFrame) -> pl.DataFrame:
        """The records with a subject of which no part has led to an assigned concept."""
        subjects = sources.with_columns(is_used=self._uses(sources, assigned))
        subjects = subjects.group_by("record", "number").agg(pl.any("is_used"))
        return subjects.filter(~pl.col("is_used")).select("record", reason=pl.lit(UNUSED))

    def _facets_in(self, sources: pl.DataFrame) -> pl.DataFrame:
        """Each `record` with each `facet` of its subjects, by their fields or by the rules."""
        keys = sources["key"].filter(sources["key"].str.starts_with(MARK)).unique()
        rows = [(key, facet) for key in keys for facet in _stated_facets(Field.parse(key))]
        stated = pl.DataFrame(rows, dict.fromkeys(("key", "facet"), pl.String), orient="row")
        others = sources.join(stated, "key", "anti").join(self._source_facets, "concept")
        return pl.concat(t.select("record", "facet") for t in (sources.join(stated, "key"), others))

    @cached_property
    def _uses(self) -> Uses:
        return Uses(self.alignment)

    @cached_property
    def _target_facets(self) -> dict[str, str]:
        return {concept: self._facet(concept) for concept in self.alignment.target_concepts}

    @cached_property
    def _source_facets(self) -> pl.DataFrame:
        """A source concept is of the same kind as the target from which it seldom occurs apart."""
        share = (pl.col("hits") / pl.max("hits").over("right")).fill_nan(0).fill_null(1)
        return (
            self.alignment.table.filter(is_single(pl.col("left")), is_single(pl.col("right")))
            .sort(pl.col("confidence") * share, descending=True, maintain_order=True)
            .unique("left", keep="first")
            .select(concept="left", facet=_looked_up("right", self._target_facets))
        )


def _looked_up(column: str, facets: dict[str, str]) -> pl.Expr:
    return pl.col(column).replace_strict(facets, default=None, return_dtype=pl.String)


def _stated_facets(field: Field) -> set[str]:
    """Those of the main term and of each subdivision."""
    is_plain = field.tag in TAGS and field.tag in FACETS  # which saves reading the heading
    marks = [field.tag] if is_plain else [heading.kind for heading in of_field(field)]
    marks += [code for code, _ in field.subfields if field.tag in TAGS and any(marks)]
    return {FACETS[mark] for mark in marks if mark in FACETS}
