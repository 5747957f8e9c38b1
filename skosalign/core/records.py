"""Records and the concepts that they are indexed with."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from skosalign.core.arrays import Floats, checksums, having, spans
from skosalign.core.errors import Notice
from skosalign.core.iris import MINTED

_BATCH = 200_000
#: Of more than so many records, `learn` holds only a sample, of about the second number.
MAX_HELD, SAMPLE = 500_000, 400_000
HEADINGS = pl.Schema(
    {
        "record": pl.UInt32(),
        "heading": pl.UInt32(),
        "concept": pl.String(),
        "is_whole": pl.Boolean(),
    }
)


@dataclass(frozen=True, eq=False)
class Records:
    """Records in the order of their file.

    `source` and `target` have a row for each annotation, sorted by its two columns: `record`, a
    position in `ids`, and `concept`, an IRI.
    `indexed` marks the records that came with any target subject, even an unusable one.
    `machine_made` marks those whose target subjects all came from a program.
    `settled` marks those whose earlier translation is final, or was corrected by a person.
    `creators` has names and `languages` has codes such as "de", several parted by "|".
    An unknown title, creator or language is empty, and an unknown year of publication is null.
    `headings` tells which source concepts stand in one heading, and whether they are all of it.
    It has only the records with a subdivided heading, in their order.
    `wordings` has the usual field of each concept, if `read_records` found the concept in words.
    `name` says which files the records are from.
    """

    ids: pl.Series
    source: pl.DataFrame
    target: pl.DataFrame
    indexed: pl.Series
    machine_made: pl.Series
    titles: pl.Series
    years: pl.Series = field(default_factory=pl.Series, kw_only=True)
    creators: pl.Series = field(default_factory=pl.Series, kw_only=True)
    languages: pl.Series = field(default_factory=pl.Series, kw_only=True)
    settled: pl.Series = field(default_factory=pl.Series, kw_only=True)
    headings: pl.DataFrame = field(default_factory=HEADINGS.to_frame, kw_only=True)
    wordings: Mapping[str, str] = field(default_factory=dict, kw_only=True, repr=False)
    name: str
    notices: tuple[Notice, ...] = ()

    def __post_init__(self) -> None:
        if self.years.is_empty():
            unknown = pl.repeat(None, len(self), dtype=pl.Int16, eager=True)
            object.__setattr__(self, "years", unknown)
        for name, blank in (("creators", ""), ("languages", ""), ("settled", False)):
            if getattr(self, name).is_empty():
                object.__setattr__(self, name, pl.repeat(blank, len(self), eager=True))

    @classmethod
    def of(cls, source: pl.DataFrame, count: int) -> Self:
        """`count` records without ids, which have only these source concepts."""
        no, blank = (pl.repeat(value, count, eager=True) for value in (False, ""))
        return cls(blank, source, source.clear(), no, no, blank, "the subjects")

    def __len__(self) -> int:
        return len(self.ids)

    def having(self, annotations: pl.DataFrame) -> pl.Series:
        """Marks the records that occur in the column `record` of the table."""
        return having(annotations, len(self))

    def without_subjects(self) -> Self:
        """The same records, as if they had no source subject."""
        return replace(self, source=self.source.clear(), headings=self.headings.clear())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The records of all parts, under the name of the first."""
        starts = np.cumsum([0, *map(len, parts)]).tolist()
        columns: dict[str, Any] = {}
        for name, value in vars(parts[0]).items():
            own = [getattr(part, name) for part in parts]
            if isinstance(value, pl.DataFrame):
                moves = (pl.col("record") + start for start in starts)
                columns[name] = pl.concat(map(pl.DataFrame.with_columns, own, moves), rechunk=True)
            elif isinstance(value, pl.Series):
                columns[name] = pl.concat(own, rechunk=True)
        return replace(parts[0], **columns)

    @property
    def is_dually_indexed(self) -> pl.Series:
        """Marks the records that people indexed with both vocabularies."""
        return self.having(self.source) & self.having(self.target) & ~self.machine_made

    def dually_indexed(self) -> Self:
        """Those records, sorted by id."""
        kept = self.is_dually_indexed.arg_true()
        return self.take(kept.gather(self.ids.gather(kept).arg_sort()))

    def by_id(self) -> Self:
        return self.take(self.ids.arg_sort())

    def drawn(self, marked: pl.Series, share: float) -> Self:
        """About this share of the marked records. Their ids alone decide which."""
        kept = marked.arg_true()
        return self.take(kept.filter(chances(self.ids.gather(kept)) < share) if share < 1 else kept)

    @property
    def is_waiting(self) -> pl.Series:
        """Marks the records that have source concepts, and no target concept from a person."""
        return self.having(self.source) & (self.machine_made | ~self.indexed) & ~self.settled

    def to_be_converted(self) -> Self:
        return self.take(self.is_waiting.arg_true())

    def have_digest(self, digest: str) -> bool:
        """Whether it is theirs, or that of the sample which `learn` would hold of them."""
        every, share = pl.repeat(True, len(self), eager=True), share_sampled(len(self))
        return (
            share < 1 and self.drawn(every, share).digest() == digest
        ) or self.digest() == digest

    def digest(self) -> str:
        """A fingerprint of the ids and source concepts. The records must be sorted by id."""
        if self.source["concept"].str.starts_with(MINTED).any():
            # Which concept a label stands for depends on what it is looked up in.
            return hashlib.sha256(self.ids.str.join("\n").item().encode()).hexdigest()[:16]
        digest, record = hashlib.sha256(), self.source["record"]
        cuts = record.search_sorted(
            pl.Series(range(0, len(self) + _BATCH, _BATCH), dtype=pl.UInt32)
        )
        for start, stop in pairwise(cuts):
            subjects = self.source[start:stop].group_by("record", maintain_order=True).all()
            lines = self.ids.gather(subjects["record"]) + " " + subjects["concept"].list.join(" ")
            digest.update(b"\n" * bool(start) + lines.str.join("\n").item().encode())
        return digest.hexdigest()[:16]

    def take(self, positions: pl.Series) -> Self:
        """The records at the positions."""

        def moved(annotations: pl.DataFrame) -> pl.DataFrame:
            lengths = np.bincount(annotations["record"].to_numpy(), minlength=len(self))
            starts, taken = lengths.cumsum() - lengths, positions.to_numpy()
            rows, record = spans(starts[taken], lengths[taken])
            return annotations[rows].with_columns(record=pl.Series(record.astype(np.uint32)))

        return replace(
            self,
            ids=self.ids.gather(positions),
            source=moved(self.source),
            target=moved(self.target),
            indexed=self.indexed.gather(positions),
            machine_made=self.machine_made.gather(positions),
            titles=self.titles.gather(positions),
            settled=self.settled.gather(positions),
            headings=moved(self.headings),
            years=self.years.gather(positions),
            creators=self.creators.gather(positions),
            languages=self.languages.gather(positions),
        )


def chances(ids: pl.Series) -> Floats:
    """For each id a number from 0 to 1, as if drawn at random, but the same in every release."""
    return checksums(ids) * np.uint32(0x9E3779B1) / 2**32


def share_sampled(records: int) -> float:
    """The share of so many records that `learn` holds."""
    return SAMPLE / records if records > MAX_HELD else 1
