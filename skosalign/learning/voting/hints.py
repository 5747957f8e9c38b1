"""What the vocabularies suggest for source concepts that the records say little about."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from skosalign.core.arrays import Flags, Ints, Weights, empty, unit_weights
from skosalign.core.progress import meanwhile
from skosalign.core.vocabulary import Concept, Text, Vocabulary
from skosalign.text.nearest import closest
from skosalign.text.vectors import Signatures, Spelling, weighted
from skosalign.text.words import stemmer

#: With more records than this, a concept speaks for itself.
MAX_SUPPORT = 12
MAX_NAMED = 3
MAX_SIMILAR = 16
_LEAST_NAMED, _LEAST_DESCRIBED, _LEAST_SIMILAR = 0.3, 0.2, 0.15
#: How alike a concept and the one above it count as. Two under the same one get the square.
_PARENT = 0.7
#: Siblings count as similar only if there are at most so many.
_MAX_SIBLINGS = 30
#: The share of the target's words that the two must have.
MIN_COVERED = 0.6
#: Of the source labels within a target's, the longest so many are paired.
_MAX_PARTS = 8
#: Labels with more words than this are sentences rather than headings.
_MAX_WORDS = 12


@dataclass(frozen=True, eq=False)
class Hints:
    """Similarities from 0 to 1, with a row for each source concept.

    `named` and `described` have a column for each target: by the labels, and by all that is said.
    `similar` has one for each source concept, whose records a rare concept may borrow.
    """

    named: Weights
    described: Weights
    similar: Weights
    source_signatures: Signatures
    target_signatures: Signatures

    @classmethod
    def gather(cls, sources: "Texts", targets: "Texts", support: Ints) -> Self:
        """`support` is the number of training records of each source concept."""
        rare = support <= MAX_SUPPORT
        spelled = Spelling(sources.labels), Spelling(targets.labels)
        source_labels, target_labels = (spelling.runs() for spelling in spelled)
        similar = meanwhile(sources.similar, source_labels, rare, support > 0)
        named = _alike(*weighted(source_labels, target_labels), rare, MAX_NAMED, _LEAST_NAMED)

        described: Weights = empty(named.shape)
        if any(sources.notes) or any(targets.notes) or targets.above.nnz:
            said = weighted(sources.said(source_labels), targets.said(target_labels))
            described = _alike(*said, rare, MAX_NAMED, _LEAST_DESCRIBED)

        signatures = [spelling.signatures() for spelling in spelled]
        return cls(named, described, similar.result(), *signatures)


@dataclass(frozen=True, eq=False)
class Texts:
    """For each concept of one side: a label, its other texts, and the concepts above it."""

    labels: list[str]
    notes: list[str]
    above: Weights

    @classmethod
    def of(cls, vocabulary: Vocabulary | None, iris: Collection[str], language: str) -> Self:
        """All are empty without a vocabulary."""
        if vocabulary is None:
            return cls([""] * len(iris), [""] * len(iris), empty((len(iris), len(iris))))
        known, blank, iris = vocabulary.concepts, Concept(""), list(iris)
        concepts = [known.get(iri, blank) for iri in iris]
        number = {iri: n for n, iri in enumerate(iris)}
        links = [(n, number[b]) for n, c in enumerate(concepts) for b in c.broader if b in number]
        lower, upper = np.array(links, np.int64).reshape(-1, 2).T
        return cls(
            [concept.label(language) if concept.labels else "" for concept in concepts],
            [_joined(c.synonyms + c.definitions + c.notes, language) for c in concepts],
            unit_weights(lower, upper, (len(iris), len(iris))),
        )

    def said(self, labels: Weights) -> Weights:
        """The runs of letters in all texts, given those of the labels, which count most."""
        return csr_array(4 * labels + Spelling(self.notes).runs() + self.above @ labels)

    def similar(self, labels: Weights, rare: Flags, used: Flags) -> Weights:
        """For each rare concept, the used ones that are like it by their `labels` or places."""
        own, _ = weighted(labels, labels[:0])
        asking, seen = (diags_array(marks.astype(np.float32)) for marks in (rare, used))
        similar = _alike(own, csr_array(seen @ own), rare, MAX_SIMILAR + 1, _LEAST_SIMILAR)
        similar = csr_array(similar.maximum(asking @ self._by_hierarchy() @ seen))
        return csr_array(similar - diags_array(similar.diagonal()))

    def _by_hierarchy(self) -> Weights:
        """How alike concepts are by their places in the hierarchy."""
        few = diags_array((self.above.sum(axis=0) <= _MAX_SIBLINGS).astype(np.float32))
        above = self.above @ few
        siblings = _PARENT**2 * (above @ above.T).sign()
        return csr_array(siblings.maximum(_PARENT * (self.above + above.T).sign()))


def _joined(texts: tuple[Text, ...], language: str) -> str:
    if not texts:
        return ""
    fitting = [text for text in texts if text.language in (language, "")]
    return " ".join(text.value for text in fitting or texts)


def _alike(left: Weights, right: Weights, asked: Flags, count: int, least: float) -> Weights:
    return closest(csr_array(diags_array(asked.astype(np.float32)) @ left), right, count, least)


class Compounds(NamedTuple):
    """The numbers of two source concepts, the lower one first, and of their target. Sorted."""

    first: Ints
    second: Ints
    target: Ints

    def plus(self, others: "Compounds") -> "Compounds":
        return Compounds._make(np.unique(np.hstack([self, others]), axis=1))


def spelled_out(sources: Sequence[str], targets: Sequence[str], language: str) -> Compounds:
    """By the stems of the labels, in any order."""
    source, target = _stems(sources, "source", language), _stems(targets, "target", language)
    target = target.with_columns(bit=2 ** pl.int_range(pl.len()).over("target"))
    uses = target.group_by("stem").agg(uses=pl.len())
    source = source.join(uses, on="stem", how="left")
    source = source.filter(pl.col("uses").is_not_null().all().over("source"))
    # Starting at each source's rarest word keeps "of" from joining everything with everything.
    rarest = source.sort("uses", "stem").unique("source", keep="first").select("source", "stem")
    parts = (
        rarest.join(target, on="stem")
        .select("source", "target")
        .join(source, on="source")
        .join(target, on=["target", "stem"])
        .group_by("source", "target", "size", "size_right")
        .agg(pl.sum("bit"), found=pl.len())
        .filter(pl.col("found") == pl.col("size"), pl.col("size") < pl.col("size_right"))
        .sort(-pl.col("size"), "source")
        .filter(pl.int_range(pl.len()).over("target") < _MAX_PARTS)
        .select("source", "target", "bit", "size", whole="size_right")
    )
    pairs = parts.join(parts, on="target").filter(
        pl.col("source") < pl.col("source_right"),
        (pl.col("bit") & pl.col("bit_right")) == 0,
        pl.col("size") + pl.col("size_right") >= MIN_COVERED * pl.col("whole"),
    )
    found = pairs.select("source", "source_right", "target").sort(pl.all())
    return Compounds._make(column.to_numpy().astype(np.int64) for column in found)


def _stems(labels: Sequence[str], side: str, language: str) -> pl.DataFrame:
    """A row for each stem of each label, with the label's number in `side`, and its `size`."""
    words = (
        pl.DataFrame({"stem": labels}, schema={"stem": pl.String})
        .with_row_index(side)
        .with_columns(pl.col("stem").str.to_lowercase().str.extract_all(r"\w+"))
        .explode("stem")
        .drop_nulls()
    )
    distinct = words["stem"].unique()
    stems = pl.Series(list(map(stemmer(language or "en"), distinct.to_list())), dtype=pl.String)
    words = words.with_columns(pl.col("stem").replace(distinct, stems)).unique(maintain_order=True)
    return words.with_columns(size=pl.len().over(side).cast(pl.Int64)).filter(
        pl.col("size") <= _MAX_WORDS
    )
