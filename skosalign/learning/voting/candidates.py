"""Every rule that counts or hints speak for, and what is known of its parts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from skosalign.core.arrays import Flags, Floats, Ints, Weights, among, distinct
from skosalign.learning.samples import only_as_used
from skosalign.learning.voting.advice import Advice
from skosalign.learning.voting.counts import CooccurrenceCounts, is_counted, pairs_in
from skosalign.learning.voting.hints import Hints
from skosalign.records.indexing import Indexing

#: A concept borrows a target that similar concepts have in this share of their records.
MIN_BORROWED = 0.1
#: The prior weight of having no target. It keeps a faintly similar concept from counting fully.
BORROWING_PRIOR = 0.05
POWER = 2


class Links:
    """What joins single source concepts to targets, in the order of `concept * targets + target`.

    A rare concept borrows from `similar` ones. `lent` is their weighted hits, and `lendable` is
    their weighted number of records. The last place of each column stands for no link.
    """

    def __init__(
        self, singles: CooccurrenceCounts, hints: Hints, wanted: Ints, advice: Advice | None
    ) -> None:
        self._targets = np.int64(hints.named.shape[1])
        concept = singles.left
        counted = is_counted(singles.hits, singles.support[concept] - 1)
        lends = (
            counted & (np.bincount(hints.similar.indices, minlength=len(singles.key)) > 0)[concept]
        )
        places = concept[lends], singles.target[lends]
        hits = csr_array((singles.hits[lends].astype(np.float32), places), hints.named.shape)

        per_record = diags_array(1 / (singles.support + 1).astype(np.float32))
        self.similar: Weights = csr_array(hints.similar.power(POWER) @ per_record)
        self.lendable = np.asarray(self.similar @ singles.support, np.float32)
        lent = csr_array(self.similar @ hits)
        # With a record left out the share may rise, so the candidates start lower.
        enough = 0.8 * MIN_BORROWED * (self.lendable + BORROWING_PRIOR)
        often = np.flatnonzero(lent.data >= np.repeat(enough, np.diff(lent.indptr)))
        borrower = np.searchsorted(lent.indptr, often, side="right") - 1
        borrowed = np.sort(borrower * self._targets + lent.indices[often])

        seen = concept * self._targets + singles.target
        hinted = [borrowed, self._keys(hints.named), self._keys(hints.described)]
        hinted += [advice.singles] if advice else []
        unseen = distinct(*hinted, wanted, np.array([len(singles.key) * self._targets]))
        unseen = unseen[~among(unseen, seen)]
        at = np.searchsorted(seen, unseen)
        self._key = np.insert(seen, at, unseen)
        del seen, concept
        self.hits: Ints = np.insert(singles.hits, at, 0)
        self.focused_hits: Floats = np.insert(singles.focused_hits, at, 0)
        self.is_candidate: Flags = np.insert(counted, at, False)
        self.is_candidate[np.searchsorted(self._key, np.concatenate(hinted))] = True
        self.lent, self.named, self.described = map(
            self._column, (lent, hints.named, hints.described)
        )
        self.best_named: Floats = hints.named.max(axis=1).toarray()

    def candidates(self) -> tuple[Ints, Ints]:
        """How many candidates each concept has, and their targets."""
        keys = self._key[self.is_candidate]
        starts = np.searchsorted(keys, np.arange(len(self.lendable) + 1) * self._targets)
        keys %= self._targets
        return np.diff(starts), keys.astype(np.int32)

    def find(self, concept: Ints, target: Ints) -> Ints:
        """The place of each link."""
        key = concept * self._targets + target
        place = np.searchsorted(self._key, key)
        return np.where(self._key[place] == key, place, -1)

    def _keys(self, matrix: Weights) -> Ints:
        rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        return np.asarray(rows * self._targets + matrix.indices)

    def _column(self, matrix: Weights) -> Floats:
        column, keys = np.zeros(len(self._key), np.float32), self._key[:-1]
        if matrix.nnz:
            starts = np.searchsorted(keys, np.arange(matrix.shape[0] + 1) * self._targets)
            links = csr_array((column[:-1] + 1, keys % self._targets, starts), matrix.shape)
            own = csr_array(links.multiply(matrix))
            column[np.searchsorted(keys, self._keys(own))] = own.data
        return column


class Candidates:
    """Left side `i` is the concepts `first[i]` and `second[i]`: each single one, then the pairs.

    Candidate `j` is `left[j]` → `target[j]`, and those of one left side begin at its `starts`.
    They include all that would be rules with any one record left out.
    The counts are those of `CooccurrenceCounts`, from so many `records`, of which `frequency` have
    each target. `source` and `carried` have the concepts of a sample of those records.
    """

    def __init__(
        self,
        indexing: Indexing,
        frequency: Ints,
        links: Links,
        singles: CooccurrenceCounts,
        pairs: CooccurrenceCounts,
        hints: Hints,
        advice: Advice | None = None,
    ) -> None:
        (self.source, self.carried), self.records = indexing.sample, indexing.records
        self.frequency, self.links, self.hints, self.advice = frequency, links, hints, advice
        self._pairs = pairs.key
        sources = singles.support[~advice.new_sources] if advice else singles.support
        targets = frequency[~advice.new_targets] if advice else frequency
        self.has_only_used_sources, self.has_only_used_targets = map(
            only_as_used, (sources, targets)
        )

        def both(of_singles: NDArray[Any], of_pairs: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([of_singles, of_pairs], dtype=of_pairs.dtype)

        self.first, self.second = (
            part.astype(np.int32)
            for part in np.divmod(both(singles.key, pairs.key), len(singles.key))
        )
        self.support: Ints = both(singles.support, pairs.support)
        self.focus: Floats = both(singles.focus, pairs.focus)
        self.breadth: Floats = both(singles.breadth, pairs.breadth)

        kept, (width, linked) = links.is_candidate, links.candidates()
        width = both(width, pairs.width)
        self.starts: Ints = np.append(0, width.cumsum())
        self.left = np.repeat(np.arange(len(width), dtype=np.int32), width)
        self.target: Ints = both(linked, pairs.target)
        self._link = np.arange(len(kept), dtype=np.uint32)[kept]
        self.hits: Ints = both(links.hits[kept], pairs.hits)
        self.focused_hits: Floats = both(links.focused_hits[kept], pairs.focused_hits)
        self.spelled: Flags = both(np.zeros(len(linked), bool), pairs.spelled)
        #: Marks the left sides that spell out any target.
        self.spells = np.zeros(len(width), bool)
        self.spells[self.left[self.spelled]] = True
        #: Marks the left sides that are a class with all those below it.
        self.is_family = np.zeros(len(width), bool)

    def links_of(self, rule: Ints, parts: Ints) -> Ints:
        """The places of the links from the two `parts` of each candidate to its target."""
        of_pair, found = rule >= len(self._link), np.empty(parts.shape, np.intp)
        found[:, ~of_pair] = self._link[rule[~of_pair]]
        found[:, of_pair] = self.links.find(parts[:, of_pair], self.target[rule[of_pair]])
        return found

    def matched(self, records: Ints) -> tuple[Ints, Ints]:
        """Each of the records, by its place among them, with each left side that it matches."""
        source = self.source[records]
        record, key = pairs_in(source, 0, source.shape[1])
        place = np.searchsorted(self._pairs, key)
        known = place < len(self._pairs)
        known[known] = self._pairs[place[known]] == key[known]
        alone = np.repeat(np.arange(len(records)), np.diff(source.indptr))
        left: Ints = np.append(source.indices, place[known] + source.shape[1])
        return np.append(alone, record[known]), left
