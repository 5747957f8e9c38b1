"""A batch whose subjects are resolved to concepts, and what each record already has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from skosalign.core.records import Records
from skosalign.engine.subdivisions import headings_in
from skosalign.records import description
from skosalign.records.batch import SOURCE, TARGET, UNSAID, Batch, Origin, State
from skosalign.records.keys import headings_of, of_field
from skosalign.records.resolving import gather
from skosalign.records.resolving.resolver import Resolver
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Term, fold

_IS_TARGET = pl.col("side") == TARGET
_IS_EDITED = pl.col("state") == int(State.EDITED)
_IS_UNCHECKED = pl.col("state") == int(State.UNCHECKED)


def made_by(*origins: Origin) -> pl.Expr:
    return pl.col("origin").is_in(list(map(int, origins)))


@dataclass(frozen=True, eq=False)
class Resolved:
    """A batch of the file `name`, with its subjects as `gather.meanings` gives them."""

    batch: Batch
    meanings: pl.DataFrame
    name: str

    @classmethod
    def of(cls, batch: Batch, resolver: Resolver, name: str) -> Self:
        """Look up the subjects of the batch. The resolver counts those that it cannot find."""
        resolver.notices.add(batch.notices)
        return cls(batch, gather.meanings(batch, resolver, name), name)

    @cached_property
    def subjects(self) -> pl.DataFrame:
        """The meanings, in which our additions count as targets even if no rule has them now."""
        lost = (made_by(Origin.OURS, Origin.FIXED) | _IS_EDITED) & (pl.col("side") == UNSAID)
        keys = [
            key
            for key in self.meanings.filter(lost)["key"].unique()
            if all(heading.vocabulary in schemes.VAGUE for heading in headings_of(key))
        ]
        found = lost & pl.col("key").is_in(pl.Series(keys, dtype=pl.String).implode())
        return self.meanings.with_columns(side=pl.when(found).then(TARGET).otherwise("side"))

    def having(self, *conditions: pl.Expr) -> pl.Series:
        """Marks the records with a subject that meets the conditions."""
        marks = pl.repeat(False, len(self.batch.records), eager=True)
        return marks.scatter(self.subjects.filter(*conditions)["record"], True)

    @cached_property
    def records(self) -> Records:
        """The records. A repeated id gets a number, since each record is translated alone."""
        needed = "side", "record", "number", "concept", "is_whole"
        known = self.subjects.select(needed).drop_nulls("concept")
        source, target = (
            known.filter(side=side)
            .select("record", "concept")
            .unique(maintain_order=True)
            .sort("record", "concept")
            for side in (SOURCE, TARGET)
        )
        stated, id = description.tidied(self.batch.records), pl.col("id")
        if stated["id"].hash().n_unique() < len(stated):
            later = pl.format("{} ({})", id, pl.int_range(1, pl.len() + 1).over(id))
            stated = stated.with_columns(
                id=pl.when(id.is_first_distinct()).then(id).otherwise(later)
            )
        indexed = self.having(_IS_TARGET)
        machine_made = indexed & ~self.having(_IS_TARGET, made_by(Origin.PEOPLE))
        return Records(
            stated["id"],
            source,
            target,
            indexed,
            machine_made,
            stated["title"],
            self.name,
            years=stated["year"],
            creators=stated["creator"],
            languages=stated["language"],
            headings=headings_in(known.filter(side=SOURCE)),
        )

    @cached_property
    def is_damaged(self) -> pl.Series:
        return self.batch.records["damage"] != ""

    @cached_property
    def is_fixed(self) -> pl.Series:
        return self.having(_IS_TARGET, made_by(Origin.FIXED))

    @cached_property
    def is_edited(self) -> pl.Series:
        """Marks the records in which a person has changed or deleted one of our additions."""
        return self.having(_IS_TARGET, _IS_EDITED)

    @cached_property
    def is_unchecked(self) -> pl.Series:
        return self.having(_IS_TARGET, _IS_UNCHECKED)

    def with_corrections(self, considered: pl.DataFrame, term: Callable[[str], Term]) -> Self:
        """Finds the additions that a person has corrected, among those with no check value.

        There are two signs. The subject carries the confidence of a concept that the record
        lacks, or its words are not those of the concept that its identifier names.
        """
        same = ["record", "concept", "confidence"]
        considered = considered.with_columns(pl.col("confidence").round(3))
        lacking = considered.join(self.subjects, same[:2], "anti")
        unchecked = self.subjects.filter(_IS_TARGET, _IS_UNCHECKED)
        exchanged = unchecked.join(considered, same, "anti").join(lacking, same[::2], "semi")
        pairs = unchecked["key", "concept"].drop_nulls().unique().rows()
        reworded = pl.Series(
            [key for key, concept in pairs if _is_reworded(key, term(concept))], dtype=pl.String
        )
        subject = pl.struct("record", "place", "key")
        is_corrected = _IS_UNCHECKED & (
            subject.is_in(exchanged.select(subject).to_series().implode())
            | pl.col("key").is_in(reworded.implode())
        )
        meanings = self.subjects.with_columns(
            origin=pl.when(is_corrected).then(int(Origin.PEOPLE)).otherwise("origin"),
            state=pl.when(is_corrected).then(int(State.EDITED)).otherwise("state"),
        )
        return replace(self, meanings=meanings)

    @cached_property
    def is_settled(self) -> pl.Series:
        """Marks the records whose additions could not, or must not, be made again."""
        has_sources = self.having(pl.col("side") == SOURCE)
        return (
            self.is_fixed
            | self.is_edited
            | (self.having(_IS_TARGET, made_by(Origin.OURS)) & ~has_sources)
        )

    def pending(self, also_indexed: bool) -> pl.Series:
        """Marks the records to translate."""
        by_people = self.having(_IS_TARGET, made_by(Origin.PEOPLE))
        return ~(self.is_damaged | self.is_settled | (by_people & (not also_indexed)))

    def ours(self, among: pl.Series) -> pl.DataFrame:
        """Our earlier additions to the marked records."""
        ours = self.subjects.filter(_IS_TARGET, made_by(Origin.OURS))
        return ours.filter(among.gather(ours["record"]))

    def lacking(self, concepts: pl.DataFrame) -> pl.DataFrame:
        """The concepts that their records do not have yet, apart from our earlier additions."""
        others = self.subjects.filter(_IS_TARGET, ~made_by(Origin.OURS))
        return concepts.join(others, ["record", "concept"], "anti", maintain_order="left")


def _is_reworded(key: str, term: Term) -> bool:
    stated = [heading.text for heading in (of_field(term.field) if term.field else ())]
    known = {fold(text) for text in (*stated, term.label, term.notation) if text}
    identified = (heading for heading in headings_of(key) if heading.ids and heading.parts)
    return bool(known) and any(fold(heading.text) not in known for heading in identified)
