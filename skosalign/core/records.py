"""Records and the concepts that they are indexed with."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from skosalign.core.problems import Notice


@dataclass(frozen=True, eq=False)
class Records:
    """Records in the order of their file.

    `source` and `target` have one row per annotation: `record`, a position in `ids`, and
    `concept`, an IRI. `indexed` marks the records that came with any target subject, even one
    that could not be used, and `machine_made` those that got theirs from an earlier translation.
    `titles` are empty where unknown. `name` says which files the records are from.
    """

    ids: pl.Series
    source: pl.DataFrame
    target: pl.DataFrame
    indexed: pl.Series
    machine_made: pl.Series
    titles: pl.Series
    name: str
    notices: tuple[Notice, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def having(self, annotations: pl.DataFrame) -> pl.Series:
        """Marks the records that occur in the column `record` of the table."""
        positions = pl.int_range(len(self), dtype=pl.UInt32, eager=True)
        return positions.is_in(annotations["record"].implode())

    def dually_indexed(self) -> Self:
        """The records that people indexed with both vocabularies, sorted by id."""
        kept = (self.having(self.source) & self.having(self.target) & ~self.machine_made).arg_true()
        return self.take(kept.gather(self.ids.gather(kept).arg_sort()))

    def to_be_converted(self) -> Self:
        """The records with source concepts only."""
        return self.take((self.having(self.source) & ~self.indexed).arg_true())

    def digest(self) -> str:
        """Tells this set of records from others, without revealing them."""
        subjects = (
            self.source.group_by("record").agg(pl.col("concept").sort().str.join(" "))
        ).select(pl.lit(self.ids).gather("record") + " " + pl.col("concept"))
        return hashlib.sha256("\n".join(subjects.to_series().sort()).encode()).hexdigest()[:16]

    def take(self, positions: pl.Series) -> Self:
        """The records at the positions."""
        moves = pl.DataFrame({"old": positions}).with_row_index("record")

        def moved(annotations: pl.DataFrame) -> pl.DataFrame:
            joined = moves.join(annotations, left_on="old", right_on="record")
            return joined.select("record", "concept").sort("record", "concept")

        return replace(
            self,
            ids=self.ids.gather(positions),
            source=moved(self.source),
            target=moved(self.target),
            indexed=self.indexed.gather(positions),
            machine_made=self.machine_made.gather(positions),
            titles=self.titles.gather(positions),
        )
