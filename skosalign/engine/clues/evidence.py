"""Finds each record's candidate targets, and measures the evidence for each."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self, cast

import numpy as np
import polars as pl
from scipy.sparse import csr_array, eye_array

from skosalign.core.arrays import (
    Flags,
    Floats,
    Ints,
    Weights,
    logit,
    look_up_rows,
    lookup,
    unit_weights,
)
from skosalign.core.clues import Clues, Kind
from skosalign.core.records import Records
from skosalign.engine.clues import terms
from skosalign.engine.clues.labels import Labels, Worded
from skosalign.engine.vote import FAINT
from skosalign.text.nearest import top_products

NO_VOTE = float(logit(FAINT))
#: A target is a candidate if the rules give it this confidence, or if it is one of the few that
#: the record's clues most often went with. Each clue proposes only its commonest targets.
_LEAST_VOTE, _CANDIDATES, _PROPOSED = 0.02, 10, 12
#: The prior weight of a clue's hit rate.
_PRIOR = 1.5
THOUSANDTH = 1e-3
_KINDS = len(Kind)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The `measures` of candidates, each of which is a `record` and a `target` by number.

    `firings` has a row for each candidate and a column for each link that fires on it. Its values
    are the part that the link's clue has in the record.
    `clues` has each `record` with each `clue`, and the word or subject that it was `shown` by.
    `subjects` has the `name` of each source `concept`.
    """

    record: Ints
    target: Ints
    measures: dict[str, Floats]
    firings: Weights
    clues: pl.DataFrame
    subjects: pl.DataFrame


class ClueIndex:
    """Clues, made ready for any number of records. The links are in the order of their targets."""

    def __init__(self, clues: Clues) -> None:
        self.clues, links = clues, clues.links
        self.clue, self.target = links["clue"].to_numpy(), links["target"].to_numpy()
        self.kind = clues.terms["kind"].to_numpy()
        #: The number of the clue with each text and kind, or -1. The last row is for other texts.
        texts = clues.terms["text"].unique()
        self._texts, self._clue_of = pl.Enum(texts), np.full((len(texts) + 1, _KINDS), -1, np.int32)
        text = clues.terms["text"].cast(self._texts).to_physical().to_numpy()
        self._clue_of[text, self.kind] = np.arange(len(text))
        self._link_kind = self.kind[self.clue]
        self._numbers = self._matrix(np.arange(1, len(links) + 1, dtype=np.int32))
        support, hits = clues.terms["support"].to_numpy(), links["hits"].to_numpy()
        self._frequency = clues.targets["frequency"].to_numpy()
        self._rarity = (np.log(clues.records / support) + 1).astype(np.float32)
        languages = support * (self.kind == Kind.LANGUAGE)
        self._is_usual_language = languages == languages.max(initial=1)

        #: For each link: its hit rate, that times its share of the target's records, its fitted
        #: weight, and its part in the target's typical record.
        self.share = (hits / (support[self.clue] + _PRIOR)).astype(np.float32)
        self.mutual = (self.share * hits / (self._frequency[self.target] + _PRIOR)).astype("f")
        self.weight = links["weight"].to_numpy().astype(np.float32) * THOUSANDTH
        typical = hits * self._rarity[self.clue]
        lengths = np.sqrt(np.bincount(self.target, typical**2, len(clues.targets)))
        self.typical = (typical / lengths[self.target]).astype(np.float32)
        self.target_weight = clues.targets["weight"].to_numpy() * THOUSANDTH

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.clues.targets["name"])

    @cached_property
    def _proposals(self) -> Weights:
        every = csr_array(eye_array(len(self.kind), dtype=np.float32))
        return top_products(every, self._matrix(self.share), _PROPOSED)

    def _matrix(self, values: Floats | Ints) -> Weights:
        """A row for each target and a column for each clue, given a value for each link."""
        shape = len(self.clues.targets), len(self.clues.terms)
        starts = np.searchsorted(self.target, np.arange(shape[0] + 1)).astype(np.int32)
        return csr_array((values, self.clue, starts), shape=shape)

    def prepared(self) -> Self:
        """Builds what would otherwise be built on first use, so that threads can share it."""
        _ = self.labels, self._proposals
        return self

    def numbered(self, found: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `kind` and `text` are a known clue, with its number as `clue`."""
        text = found["text"].cast(self._texts, strict=False).to_physical().cast(pl.Int32)
        clue = self._clue_of[text.fill_null(-1).to_numpy(), found["kind"].to_numpy()]
        return found.with_columns(clue=clue).filter(clue >= 0).cast({"clue": pl.UInt32})

    def vectors(self, has: Weights) -> Weights:
        """Rows of length 1, given which record has which clue. A rare clue has a greater part."""
        has.sum_duplicates()
        parts = self._rarity[has.indices]
        row = np.repeat(np.arange(has.shape[0]), np.diff(has.indptr))
        parts /= np.sqrt(np.bincount(row, parts**2))[row]
        return csr_array((parts, has.indices, has.indptr), shape=has.shape)

    def proposed(self, vectors: Weights, count: int = _CANDIDATES) -> Weights:
        """Marks the targets that each record's clues most often went with."""
        return top_products(vectors, cast(Weights, self._proposals.T), count)

    def firings(self, vectors: Weights, record: Ints, target: Ints) -> Weights:
        """See `Evidence`. The candidates must be in the order of their targets."""
        rows = vectors[record]
        link = look_up_rows(self._numbers, target, rows)
        fires = np.flatnonzero(link)
        starts = np.searchsorted(fires, rows.indptr).astype(np.int32)
        shape = len(record), len(self.clue)
        return csr_array((rows.data.take(fires), link.take(fires) - 1, starts), shape)

    def evidence(self, records: Records, votes: pl.DataFrame, barred: pl.DataFrame) -> Evidence:
        """`votes` has the `confidence` that the rules give to each `record` and `concept`.

        Where `barred` has a `record`, a `source` concept and a target `concept`, the clues that
        this source brings say nothing about this target.
        """
        concepts = terms.described(records.source["concept"].unique().sort(), self.clues.sources)
        titles, names = Worded.of(records.titles), Worded.of(concepts["name"])
        by_concept = terms.of_concepts(concepts, names.words).with_columns(shown="concept")
        found = self.numbered(terms.of_records(records, by_concept, titles.words))
        shape = len(records), len(self.clues.terms)
        vectors = self.vectors(unit_weights(*_arrays(found, "record", "clue"), shape))
        sources = records.source.join(concepts.with_row_index(), "concept")
        has_source = unit_weights(*_arrays(sources, "record", "index"), (shape[0], len(concepts)))
        in_labels = self.labels.found_in(titles, names, has_source)

        voted = self._by_target(votes)
        shape = len(records), len(self.clues.targets)
        places = _arrays(voted, "record", "target")
        vote = csr_array((voted["confidence"].to_numpy(), places), shape)
        record, target = by_target(
            self.proposed(vectors) + in_labels.candidates() + (vote >= _LEAST_VOTE)
        )

        firings, by_labels = (
            self.firings(vectors, record, target),
            in_labels.measures(record, target),
        )
        if len(barred):
            is_barred = self._bar(firings, record, target, barred, by_concept)
            for name in (name for name in by_labels if not name.startswith("title")):
                by_labels[name] = by_labels[name] * ~is_barred
        odds = logit(np.clip(lookup(vote, record, target), FAINT, 1 - FAINT))
        frequency, spelled = np.log(self._frequency[target] + 0.3), by_labels["title letters"] ** 2
        subjects = np.bincount(records.source["record"].to_numpy(), minlength=len(records))
        measures = {
            "vote": odds,
            "frequency": frequency,
            "record subjects": np.log1p(subjects)[record],
            "record clues": np.log1p(np.diff(vectors.indptr))[record],
            **self._by_clues(vectors, record, firings),
            **by_labels,
            "title label of common target": spelled * np.log1p(self._frequency[target]),
            "title label and vote": spelled * (odds - NO_VOTE),
            "title label and language": spelled * (vectors @ self._is_usual_language > 0)[record],
        }
        measures["weights"] += self.target_weight[target]
        return Evidence(record, target, measures, firings, found, concepts)

    def _by_clues(self, vectors: Weights, record: Ints, firings: Weights) -> dict[str, Floats]:
        count, link = len(record), firings.indices
        group = np.repeat(np.arange(count) * _KINDS, np.diff(firings.indptr))
        group += self._link_kind[link]
        shares, best = np.zeros((2, count * _KINDS), np.float32)
        starts = np.flatnonzero(np.diff(group, prepend=-1))  # The clues are in the order of kinds.
        shares[group[starts]] = np.add.reduceat(firings.data * self.share[link], starts)
        best[group[starts]] = np.maximum.reduceat(self.mutual[link], starts)
        shares, best = shares.reshape(count, _KINDS), np.sqrt(best).reshape(count, _KINDS)
        parts = (vectors @ np.eye(_KINDS, dtype=np.float32)[self.kind])[record] + np.float32(1e-6)
        return {
            "weights": firings @ self.weight,
            "typical": np.sqrt(firings @ self.typical),
            "share": np.sqrt(shares.sum(axis=1) / parts.sum(axis=1)),
            **{share_of(k): np.sqrt(shares[:, k] / parts[:, k]) for k in Kind},
            **{best_of(k): best[:, k] for k in Kind},
        }

    def _by_target(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.join(self.clues.targets.select("concept").with_row_index("target"), "concept")

    def _bar(
        self,
        firings: Weights,
        record: Ints,
        target: Ints,
        barred: pl.DataFrame,
        by_concept: pl.DataFrame,
    ) -> Flags:
        """Takes the barred firings out, and marks their candidates."""
        candidates = pl.DataFrame({"record": record, "target": target}).cast(pl.UInt32)
        barred = self._by_target(barred).join(candidates.with_row_index(), ["record", "target"])
        clues = barred.join(self.numbered(by_concept), left_on="source", right_on="concept")
        silent = unit_weights(*_arrays(clues, "index", "clue"), (len(record), len(self.kind)))
        candidate = np.repeat(np.arange(len(record)), np.diff(firings.indptr))
        firings.data[lookup(silent, candidate, self.clue[firings.indices]) > 0] = 0
        firings.eliminate_zeros()
        return np.bincount(barred["index"].to_numpy(), minlength=len(record)) > 0


@lru_cache(1)
def index_of(clues: Clues) -> ClueIndex:
    """It is kept, since a review applies the same clues again after each decision."""
    return ClueIndex(clues).prepared()


def share_of(kind: Kind) -> str:
    """The name of the measure: the mean hit rate of the record's clues of this kind."""
    return f"share of {kind.name.lower()}"


def best_of(kind: Kind) -> str:
    """The name of the measure: the closest tie between the target and a clue of this kind."""
    return f"best {kind.name.lower()}"


def by_target(marks: Weights) -> tuple[Ints, Ints]:
    """The record (row) and the target (column) of each mark, in the order of the targets."""
    marks = csr_array(marks.T)
    return marks.indices, np.repeat(np.arange(marks.shape[0]), np.diff(marks.indptr))


def _arrays(table: pl.DataFrame, row: str, column: str) -> tuple[Ints, Ints]:
    return table[row].cast(pl.Int32).to_numpy(), table[column].cast(pl.Int32).to_numpy()
