"""What the trusted links of concordances say about each possible rule."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from skosalign.core.arrays import Flags, Floats, Ints, Weights, among, lookup
from skosalign.core.provenance import linked_reason
from skosalign.learning.voting.hints import Compounds
from skosalign.records.indexing import Indexing, Matrices

#: The number of `Advice.features`. The first describes the left side alone.
FEATURES = 5
#: The rate of a link's relation counts as so many records, beside those of links to its target.
_RELATION_PRIOR = 2


def new_concepts(
    links: pl.DataFrame | None, used: Sequence[pl.Series], sources: list[str], targets: list[str]
) -> tuple[list[str], list[str]]:
    """The concepts of each side that the links have, but neither the records nor these lists."""
    if links is None:
        return [], []
    return (
        list({*links["first"], *links["second"]}.difference(sources, used[0])),
        list({*links["target"]}.difference(targets, used[1])),
    )


class Advice:
    """The links that `trust.weigh` gives, between the numbers of the concepts in the `indexing`.

    `new_sources` and `new_targets` mark
    the concepts that only the links brought. Each matrix has a row for each single concept, then
    one for each pair that has links, and an empty one.
    """

    def __init__(
        self, links: pl.DataFrame, indexing: Indexing, new: tuple[list[str], list[str]]
    ) -> None:
        sources, targets = indexing.concepts
        self.new_sources: Flags = sources.is_in(new[0]).to_numpy()
        self.new_targets: Flags = targets.is_in(new[1]).to_numpy()
        links = links.with_columns(
            pl.col("first", "second").cast(pl.Enum(sources)).to_physical().cast(pl.Int64),
            pl.col("target").cast(pl.Enum(targets)).to_physical().cast(pl.Int64),
        )
        self._links = (
            links.group_by(
                first=pl.min_horizontal("first", "second"),
                second=pl.max_horizontal("first", "second"),
                target="target",
            )
            .agg(
                pl.max("rate"),
                doubt=1 - pl.max("confidence"),
                reason=linked_reason("file", "inherited"),
            )
            .sort("first", "second", "target")
        )
        first, second, linked = (self._links[name].to_numpy() for name in Compounds._fields)
        pair = first != second
        self._concepts = len(sources)
        self._pairs = np.unique((first * len(sources) + second)[pair])
        #: The links from one concept, as `concept * targets + target`, and those from two.
        self.singles: Ints = (first * len(targets) + linked)[~pair]
        self.compounds = Compounds(first[pair], second[pair], linked[pair])

        shape = len(sources) + len(self._pairs) + 1, len(targets)
        places = self._row(first, second), linked
        self._rate, self._doubt = (
            csr_array((self._links[name].to_numpy().astype(np.float32), places), shape)
            for name in ("rate", "doubt")
        )
        self._best = self._rate.max(axis=1).toarray()
        self._width = np.diff(self._rate.indptr)
        uses = indexing.each_part(_tried, (self._pairs, self._rate))
        self._applied, self._confirmed = reduce(np.add, uses)

    def features(
        self, parts: Ints, target: Ints, support: Ints, hits: Ints
    ) -> tuple[Floats, list[Floats]]:
        """The share of hits to expect of each rule that is a link, else 0; and the features.

        That share comes from the other links to the same target, and so not from the `support`
        records that the rule matches, or its `hits`.
        """
        rows = self._row(*parts), *parts
        rates = [lookup(self._rate, row, target) for row in rows]
        rate = np.max(rates, axis=0)
        linked = rate > 0
        applied = linked * (self._applied[target] - support)
        confirmed = linked * (self._confirmed[target] - hits)
        share = (confirmed + _RELATION_PRIOR * rate) / (applied + _RELATION_PRIOR)
        features = [
            np.max([self._best[row] for row in rows], axis=0),
            linked,
            share,
            linked / np.max([self._width[row] for row in rows], axis=0).clip(min=1),
            np.max([lookup(self._doubt, row, target) for row in rows], axis=0),
        ]
        return np.asarray(share.clip(0.01, 0.99) * (rates[0] > 0), np.float32), features

    def reasons(self, rules: pl.DataFrame) -> pl.Series:
        """Names the concordances that have each rule as a link, if any do."""
        keys = rules.select(Compounds._fields).cast(pl.Int64)
        return keys.join(self._links, Compounds._fields, "left", maintain_order="left")["reason"]

    def _row(self, first: Ints, second: Ints) -> Ints:
        key = first * np.int64(self._concepts) + second
        place = np.where(among(key, self._pairs), self._pairs.searchsorted(key), len(self._pairs))
        return np.where(first == second, first, self._concepts + place)


def _tried(shared: tuple[Ints, Weights], part: Matrices) -> Ints:
    """For each target, on how many records a link to it applies, and how many of those have it."""
    (pairs, rate), (source, target), concepts = shared, part, part.source.shape[1]
    one, other = (source[:, column] for column in np.divmod(pairs, concepts))
    by_pairs = one.multiply(other) @ rate[concepts:-1]
    applies = csr_array(source @ rate[:concepts] + by_pairs).sign()
    return np.array([applies.sum(axis=0), applies.multiply(target).sum(axis=0)], np.int64)
