"""An alignment in the form in which engines run it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from skosalign.core.alignment import ACCEPTED, Alignment, Firing
from skosalign.core.arrays import Ints, among, distinct, spans
from skosalign.core.expression import coded, terms
from skosalign.core.provenance import MERGED
from skosalign.core.rule import SUGGESTING, TRANSLATING
from skosalign.engine.vote import CERTAIN, points_for

#: About so many pairs of concepts are looked up at a time.
BATCH = 100_000


class BranchIndex:
    """Each branch is filed under a *key*: its anchor, and the next concept that it needs.

    A branch that needs one concept has that twice. `terms` are those of a `Program`.
    """

    def __init__(self, terms: pl.DataFrame) -> None:
        self._concepts = terms.select("code", "concept").unique("code").sort("code")["concept"]
        self._size = size = np.int64(len(self._concepts))
        concept = terms["code"].to_numpy()
        branch, negated, anchor = (terms[c].to_numpy() for c in ("branch", "negated", "anchor"))
        branches = int(branch.max(initial=0)) + 1 if len(branch) else 0

        first = np.zeros(branches, np.int64)
        first[branch[anchor]] = concept[anchor]
        second, others = first.copy(), ~anchor & ~negated
        second[branch[others]] = concept[others]
        keys = first * size + second
        self._branch = np.argsort(keys, kind="stable")
        self._key = keys[self._branch]
        self._copies = np.searchsorted(self._key, self._key, "right") - np.arange(branches)
        self._anchored = np.searchsorted(self._key, np.arange(size + 1) * size)
        self._left = np.zeros(branches, np.uint32)
        self._left[branch] = terms["left"].to_numpy()

        rest = negated | (others & (concept != second[branch]))
        self._rest, self._negated = concept[rest], negated[rest]
        self._rest_starts = np.searchsorted(branch[rest], np.arange(branches + 1))

    def contained(self, annotations: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Each `record` with each `branch` that holds for it and its `left`, in whole records."""
        if not (len(held := self._held(annotations))):
            return
        record, concept = np.divmod(held, self._size)
        lengths = np.bincount(record)[record]
        work = np.minimum(lengths, np.diff(self._anchored)[concept]).cumsum()
        cuts = np.searchsorted(work, np.arange(BATCH, work[-1], BATCH))
        for part in np.split(held, distinct(np.searchsorted(record, record[cuts]))):
            if len(part):
                yield self._contained(part)

    def _held(self, annotations: pl.DataFrame) -> Ints:
        """The known concepts of each record, as `record * concepts + concept`, sorted."""
        if not self._size:
            return np.zeros(0, np.int64)
        used, codes = coded(annotations["concept"])
        place = self._concepts.search_sorted(used).clip(upper_bound=len(self._concepts) - 1)
        known = (self._concepts.gather(place) == used).gather(codes).to_numpy()
        held = annotations["record"].to_numpy() * self._size + place.gather(codes).to_numpy()
        return np.sort(held[known])

    def _contained(self, held: Ints) -> pl.DataFrame:
        record, concept = np.divmod(held, self._size)
        begins, ends = (np.searchsorted(record, record, side) for side in ("left", "right"))
        starts, stops = self._anchored[concept], self._anchored[concept + 1]

        # From each concept, go by the record's concepts or by the anchor's keys: the fewer.
        by_record = ends - begins <= stops - starts
        partner, own = spans(begins, (ends - begins) * by_record)
        key = concept[own] * self._size + concept[partner]
        order = np.argsort(key)  # which makes the search several times quicker
        key, own = key[order], own[order]
        low = np.searchsorted(self._key, key)
        filed = self._key.take(low, mode="clip") == key
        found, pair = spans(low, filed * self._copies.take(low, mode="clip"))
        tried, other = spans(starts, (stops - starts) * ~by_record)
        has = among(record[other] * self._size + self._key[tried] % self._size, held)
        branch = self._branch[np.append(found, tried[has])]
        record = record[np.append(own[pair], other[has])]

        starts = self._rest_starts[branch]
        term, owner = spans(starts, self._rest_starts[branch + 1] - starts)
        failed = among(record[owner] * self._size + self._rest[term], held) == self._negated[term]
        holds = np.bincount(owner[failed], minlength=len(branch)) == 0
        columns = {"record": record, "branch": branch, "left": self._left[branch]}
        return pl.DataFrame(columns).cast(pl.UInt32).filter(holds)


@dataclass(frozen=True, eq=False)
class Program:
    """Four tables, in which `left` numbers the left sides and `rule` is a row of the alignment.

    - `terms`: `left`, `branch`, `concept`, `negated`, `anchor`, and the concept's place among all
      as `code`. The anchor is the rarest concept that a branch needs. Matching starts there, so
      that "Fiction" is not tried with every pair.
    - `assigning`: `rule`, `left`, `concept`, `confidence`, `strength`, `vote`.
    - `offering`: the same, for concepts that a rule only leaves to a person to choose.
    - `weights`: `left`, `weight`, for the left sides that assign anything.
    """

    firing: Firing
    terms: pl.DataFrame
    assigning: pl.DataFrame
    offering: pl.DataFrame
    weights: pl.DataFrame

    @classmethod
    def of(cls, alignment: Alignment) -> Self:
        """A rule without voting numbers, as a person would add it, stands on its confidence.

        So does a mapping that was merged in, unless the records speak even more strongly for it.
        """
        table = alignment.table
        (lefts, left), (rights, right) = coded(table["left"]), coded(table["right"])
        stated = table.select(pl.col("strength").is_null() | MERGED).to_series().arg_true()
        least = np.full(len(table), -CERTAIN)
        least[stated] = points_for(table["confidence"][stated].to_numpy())
        rules = (
            table.drop("reason", "support", "hits")
            .with_row_index("rule")
            .with_columns(
                left.alias("left"),
                right.alias("right"),
                pl.col("weight", "vote").fill_null(0),
                strength=pl.max_horizontal("strength", pl.Series(least)),
            )
            .with_columns(
                strength=pl.when(ACCEPTED).then(CERTAIN).otherwise("strength"),
                confidence=pl.when(ACCEPTED).then(1.0).otherwise("confidence"),
            )
            .filter(pl.col("relation").is_in([*TRANSLATING, *SUGGESTING]))
            .sort("left", maintain_order=True)
            .join(_targets(rights), on="right", maintain_order="left_right")
        )
        assigns = pl.col("certain") & pl.col("relation").is_in(TRANSLATING)
        columns = "rule", "left", "concept", "confidence", "strength", "vote"
        return cls(
            firing=alignment.firing,
            terms=_anchored(terms(lefts).rename({"side": "left"})),
            assigning=rules.filter(assigns).select(columns),
            offering=rules.filter(~assigns).select(columns),
            weights=rules.filter(assigns)
            .group_by("left", maintain_order=True)
            .agg(pl.max("weight")),
        )

    @cached_property
    def index(self) -> BranchIndex:
        return BranchIndex(self.terms)

    @cached_property
    def by_left(self) -> tuple[Ints, Ints]:
        """Where each left side's rows of `assigning` begin, and its weight, or 0 if it has none."""
        lefts = self.terms["left"][-1] + 1 if len(self.terms) else 0
        weights = np.zeros(lefts, np.int64)
        weights[self.weights["left"].to_numpy()] = self.weights["weight"].to_numpy()
        rules = np.bincount(self.assigning["left"].to_numpy(), minlength=lefts)
        return np.append(0, rules.cumsum()), weights


def _targets(rights: pl.Series) -> pl.DataFrame:
    """The concepts of each right side. One is `certain` if it is in all alternatives."""
    return (
        terms(rights)
        .with_columns(branches=pl.col("branch").n_unique().over("side"))
        .group_by("side", "concept", maintain_order=True)
        .agg(certain=pl.len() == pl.first("branches"))
        .rename({"side": "right"})
    )


def _anchored(table: pl.DataFrame) -> pl.DataFrame:
    _, codes = coded(table["concept"])
    code, branch = codes.to_numpy(), table["branch"].to_numpy()
    uses = np.where(table["negated"].to_numpy(), len(code) + 1, np.bincount(code)[code])
    rank = uses * len(code) + np.arange(len(code))
    rarest = np.minimum.reduceat(rank, np.flatnonzero(np.diff(branch, prepend=-1)))
    anchor = pl.Series(rank == rarest[branch])
    return table.select("left", "branch", "concept", "negated", anchor=anchor, code=codes)
