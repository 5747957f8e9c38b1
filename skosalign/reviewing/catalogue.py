"""Looks up the records that a rule is about."""

from functools import reduce

import numpy as np
import polars as pl

from skosalign.core.arrays import Ints
from skosalign.core.expression import Expression
from skosalign.core.records import Records

_NONE: Ints = np.zeros(0, np.int64)


class Postings:
    """The positions of the records that have each concept, in order."""

    def __init__(self, annotations: pl.DataFrame) -> None:
        self._annotations = annotations
        by_concept = annotations.unique(["concept", "record"]).sort("concept", "record")
        self.uses = by_concept.group_by("concept", maintain_order=True).len("uses")
        ends = self.uses["uses"].cum_sum().to_list()
        self._spans = dict(
            zip(self.uses["concept"], zip([0, *ends], ends, strict=False), strict=True)
        )
        self._records: Ints = by_concept["record"].to_numpy().astype(np.int64)

    def having(self, concept: str) -> Ints:
        return self._records[slice(*self._spans.get(concept, (0, 0)))]

    def matching(self, side: str) -> Ints:
        """The records for which the side of a rule holds."""
        if " " not in side:
            return self.having(side)
        found = _NONE
        for needs, excludes in Expression.parse(side).branches:
            records = reduce(np.intersect1d, map(self.having, needs))
            found = np.union1d(found, reduce(np.setdiff1d, map(self.having, excludes), records))
        return found

    def of(self, record: int) -> list[str]:
        """The concepts of one record."""
        return self._annotations.filter(pl.col("record") == record)["concept"].to_list()


class Catalogue:
    """The records, with an index of each side."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.source, self.target = Postings(records.source), Postings(records.target)
        # What an earlier translation assigned is no evidence for a rule.
        self._by_people = (records.having(records.target) & ~records.machine_made).to_numpy()
        self._untitled = (records.titles.fill_null("") == "").to_numpy()

    def examples(self, left: str, right: str) -> dict[str, Ints]:
        """The records that speak "for" a rule, "against" it, or are "waiting"; titles first."""
        matched = self.source.matching(left)
        matched = matched[np.argsort(self._untitled[matched], kind="stable")]
        known, agree = self._by_people[matched], np.isin(matched, self.target.matching(right))
        return {
            "for": matched[known & agree],
            "against": matched[known & ~agree],
            "waiting": matched[~known],
        }
