"""Measures how much of a target's label occurs in a record's title and subjects."""

import zlib
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, hstack

from skosalign.core.arrays import (
    Flags,
    Floats,
    Ints,
    Weights,
    look_up_rows,
    unit_weights,
)
from skosalign.engine.clues.terms import MAX_TITLE, words_in
from skosalign.text.nearest import top_products
from skosalign.text.vectors import Spelling

#: A record gets so many candidates by whole words, and as many by runs of letters.
_CANDIDATES = 6
#: They need this share of their label.
_LEAST = 0.55
#: A word or a run that more labels have than this brings up no candidate.
_MAX_LABELS = 200
#: The bits that say where a record has a word or a run.
_TITLE, _MAIN_TITLE, _SUBJECTS = 1, 2, 4
_ANYWHERE = _TITLE | _MAIN_TITLE | _SUBJECTS
#: One more bit tells a run from a word.
_WORD, _RUN = 0, 8
_WAYS = np.arange(2 * _RUN)


class Worded(NamedTuple):
    """Some `texts`, and their `words` as `words_in` gives them."""

    texts: pl.Series
    words: pl.DataFrame

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        return cls(texts, words_in(texts))


class Labels:
    """The targets' labels, by words and by runs of letters, which see into compounds."""

    def __init__(self, names: pl.Series) -> None:
        worded = Worded.of(names)
        self._words = pl.Enum(worded.words["text"].unique().sort())
        self._word_count = len(self._words.categories)
        runs = Spelling(names.to_list()).runs()
        known = np.flatnonzero(np.bincount(runs.indices, minlength=runs.shape[1]))
        #: The column of each run that a label has, and -1 for any other.
        self._run_column, self._run_count = np.full(runs.shape[1], -1, np.int32), len(known)
        self._run_column[known] = np.arange(len(known))
        parts = _shares(self._word_matrix(worded)), _shares(self._known(runs))
        self._labels = csr_array(hstack(parts, format="csr"))
        self._searched = [_without_common(part) for part in parts]
        self._sizes = [np.diff(part.indptr) for part in parts]

        #: A bit for each word of a label, to tell quickly whether one label contains another.
        self.signatures = np.zeros(len(names), np.uint64)
        bits = np.array([zlib.crc32(word.encode()) % 64 for word in self._words.categories], "u8")
        label, word = parts[0].tocoo().coords
        np.bitwise_or.at(self.signatures, label, np.uint64(1) << bits[word])

    def found_in(self, titles: Worded, names: Worded, has_name: Weights) -> "Found":
        """`has_name` tells which record (row) has a subject with which of the `names`."""
        parts = titles.texts.str.head(MAX_TITLE).str.replace(";", ":").str.splitn(":", 2)
        main, rest = (self._run_matrix(part.fill_null("")) for part in parts.struct.unnest())
        in_title = self._word_matrix(titles), csr_array((main + rest).sign())
        in_subjects = has_name @ self._word_matrix(names), has_name @ self._run_matrix(names.texts)
        words, runs = (
            csr_array(own * _TITLE + others.sign() * _SUBJECTS)
            for own, others in zip(in_title, in_subjects, strict=True)
        )
        places = csr_array(hstack([words, runs + main * _MAIN_TITLE], format="csr"))
        return Found(self, (words, in_title[1]), places.astype(np.uint8))

    def _word_matrix(self, worded: Worded) -> Weights:
        words = worded.words.select("row", pl.col("text").cast(self._words, strict=False))
        row, word = (
            column.to_physical().cast(pl.Int32).to_numpy() for column in words.drop_nulls()
        )
        return csr_array(unit_weights(row, word, (len(worded.texts), self._word_count)).sign())

    def _run_matrix(self, texts: pl.Series) -> Weights:
        return self._known(Spelling(texts.to_list()).runs())

    def _known(self, runs: Weights) -> Weights:
        """Marks the runs that a label has."""
        column = self._run_column[runs.indices]
        kept = np.flatnonzero(column >= 0)
        starts = np.searchsorted(kept, runs.indptr).astype(np.int32)
        marks = np.ones(len(kept), np.float32), column[kept], starts
        return csr_array(marks, shape=(runs.shape[0], self._run_count))


class Found:
    """The words and runs that bring some records candidates, and the `places` of all of them."""

    def __init__(self, labels: Labels, parts: tuple[Weights, Weights], places: Weights) -> None:
        self._labels, self._parts, self._places = labels, parts, places

    def candidates(self) -> Weights:
        """Marks the targets (columns) whose label a record (row) has most of."""
        by_words, by_runs = (
            top_products(csr_array(own.sign()), labels, _CANDIDATES, _LEAST)
            for own, labels in zip(self._parts, self._labels._searched, strict=True)
        )
        return csr_array(by_words + by_runs)

    def measures(self, record: Ints, target: Ints) -> dict[str, Floats]:
        """For each pair, how much of the label occurs where, and how much that is."""
        labels = self._labels._labels
        order = np.argsort(record, kind="stable")
        own = labels[target[order]]
        where = look_up_rows(self._places, record[order], own)
        kept = np.flatnonzero(where)
        pair = order[np.repeat(np.arange(len(order)), np.diff(own.indptr))[kept]]
        # The sums for each way of occurring: as a word or as a run, and in which places.
        way = where[kept] + np.uint8(_RUN) * (own.indices[kept] >= self._labels._word_count)
        cell = way.astype(np.int64) * len(record) + pair
        sums = np.bincount(cell, own.data[kept], len(_WAYS) * len(record))
        sums = sums.reshape(len(_WAYS), len(record))

        def covered(kind: int, places: int) -> Floats:
            return np.asarray(sum(sums[one] for one in _WAYS[_are(_WAYS, kind, places)]))

        words, runs = (sizes[target] for sizes in self._labels._sizes)
        spelled, in_subjects = covered(_RUN, _TITLE), covered(_WORD, _SUBJECTS)
        title_runs = np.maximum(np.diff(self._parts[1].indptr), 1)[record]
        of_title = np.bincount(pair, _are(way, _RUN, _TITLE), len(record)) / title_runs
        return {
            "title words": covered(_WORD, _TITLE),
            "title letters": spelled,
            "title main part": covered(_RUN, _MAIN_TITLE),
            "title long label": spelled**4 * np.log1p(runs),
            "title filled": spelled * np.sqrt(of_title),
            "subjects words": in_subjects,
            "subjects long label": np.where(in_subjects > 0.99, np.minimum(words, 4), 0.0),
            "subjects letters": covered(_RUN, _SUBJECTS),
            "anywhere letters": covered(_RUN, _ANYWHERE),
            "anywhere words": covered(_WORD, _ANYWHERE),
        }


def _are(ways: Ints, kind: int, places: int) -> Flags:
    """Marks the occurrences of this kind in any of the places."""
    return np.asarray((ways & _RUN == kind) & (ways & places > 0))


def _shares(labels: Weights) -> Weights:
    """Each row adds up to 1, and a rare word or run has more of that."""
    labels = csr_array(labels.sign())
    rarity = np.log((labels.shape[0] + 100) / np.maximum(labels.sum(axis=0), 1))
    labels = csr_array(labels @ diags_array(rarity))
    totals = np.maximum(labels.sum(axis=1), 1e-9)
    return csr_array(diags_array(1 / totals) @ labels).astype(np.float32)


def _without_common(labels: Weights) -> Weights:
    uses = np.bincount(labels.indices, minlength=labels.shape[1])
    return csr_array(labels @ diags_array((uses <= _MAX_LABELS).astype(np.float32)))
