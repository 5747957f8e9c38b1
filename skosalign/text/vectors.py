"""Turns texts into TF-IDF vectors of words, or of runs of letters, which also match compounds."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from skosalign.core.arrays import Floats, Ints, Weights, unit_weights
from skosalign.text.words import fold_accents

#: Added to the number of rows, so that a word in three rows out of ten does not count as common.
_SMOOTHING = 100
#: For each text, a row of bits that its trigrams set.
Signatures: TypeAlias = NDArray[np.uint64]
_SIGNATURE_BITS = 9
_VECTOR_BITS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)
GRAM = 4


def tfidf(left: pl.Series, right: pl.Series) -> tuple[Weights, Weights, pl.Series]:
    """A TF-IDF vector for each list of features, and the feature of each column."""
    features = pl.concat([left, right]).explode().drop_nulls().unique().sort()
    counts = _counts(left, features), _counts(right, features)
    return *_tfidf(*counts, lambda count: 1 + np.log(count), np.float64), features


def weighted(left: Weights, right: Weights) -> tuple[Weights, Weights]:
    """TF-IDF vectors for counts such as those of `Spelling.runs`, in 32 bits to save memory."""
    return _tfidf(left, right, np.sqrt, np.float32)


def _tfidf(
    left: Weights, right: Weights, frequency: Callable[[Floats], Floats], dtype: DTypeLike
) -> tuple[Weights, Weights]:
    """Rows of length 1. A feature's rarity is taken from the side where it is more common.

    So one vocabulary's stock phrases count for little, even if the other never uses them.
    """
    shares = (
        np.bincount(rows.indices, minlength=rows.shape[1]) / (rows.shape[0] + _SMOOTHING)
        for rows in (left, right)
    )
    share = np.maximum(*shares)

    def scaled(rows: Weights) -> Weights:
        data = frequency(rows.data) * -np.log(share[rows.indices], dtype=dtype)
        row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        data /= np.sqrt(np.bincount(row, data**2))[row]
        return csr_array((data, rows.indices, rows.indptr), shape=rows.shape)

    return scaled(left), scaled(right)


def pooled_tfidf(left: Sequence[list[str]], right: Sequence[list[str]]) -> tuple[Weights, Weights]:
    """The textbook TF-IDF, which treats both sides as one collection of documents."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    weights = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit_transform([*left, *right])
    return csr_array(weights[: len(left)]), csr_array(weights[len(left) :])


def _counts(lists: pl.Series, features: pl.Series) -> Weights:
    column = lists.explode().drop_nulls().cast(pl.Enum(features)).to_physical().to_numpy()
    row = np.repeat(np.arange(len(lists)), lists.list.len().to_numpy())
    return csr_array((np.ones(len(row)), (row, column)), shape=(len(lists), max(len(features), 1)))


class Spelling:
    """Some texts, without case, accents and punctuation."""

    def __init__(self, texts: Sequence[str]) -> None:
        words = fold_accents(pl.Series(texts, dtype=pl.String)).str.extract_all(r"\w+")
        padded = " " + words.list.join(" ") + " "
        self._count = len(texts)
        self._letters = np.frombuffer("".join(padded.to_list()).encode("utf-32-le"), np.uint32)
        self._text = np.repeat(np.arange(len(texts), dtype=np.int32), padded.str.len_chars())

    def _runs(self, length: int, bits: int) -> tuple[Ints, Ints]:
        """Each text with a hash of each run of letters within one of its words."""
        count = max(len(self._letters) - length + 1, 0)
        code, whole = np.zeros(count, np.uint64), np.ones(count, bool)
        for place in range(length):
            letters = self._letters[place : place + count]
            code = (code + letters) * _MIXER
            if 0 < place < length - 1:
                whole &= letters != ord(" ")
        return self._text[:count][whole], (code[whole] >> np.uint64(64 - bits)).astype(np.int32)

    def signatures(self) -> Signatures:
        """A compact form of each text's trigrams, for comparing very many pairs quickly."""
        text, bit = self._runs(3, _SIGNATURE_BITS)
        result = np.zeros((self._count, 2**_SIGNATURE_BITS // 64), np.uint64)
        np.bitwise_or.at(result, (text, bit // 64), np.uint64(1) << (bit % 64).astype(np.uint64))
        return result

    def runs(self, length: int = GRAM) -> Weights:
        """Which text (row) has which run (column): see `weighted`."""
        text, run = self._runs(length, _VECTOR_BITS)
        shape = self._count, 2**_VECTOR_BITS
        return unit_weights(text, run, shape)


def trigram_count(signatures: Signatures) -> Floats:
    """About how many trigrams each text has."""
    return np.bitwise_count(signatures).astype(np.float32) @ np.ones(signatures.shape[1], "f")
