"""What the vocabularies suggest for source concepts that the records say little about."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from skosalign.core.arrays import Flags, Ints, Weights, empty, unit_weights
from skosalign.core.vocabulary import Concept, Text, Vocabulary
from skosalign.learning.voting.spelling import Signatures, Spelling, weighted
from skosalign.matching.nearest import closest

#: With more records than this, a concept speaks for itself.
MAX_SUPPORT = 12
NAMESAKES = 3
KIN = 16
_LEAST_NAMED, _LEAST_DESCRIBED, _LEAST_KIN = 0.3, 0.2, 0.15
#: How alike a concept and the one above it count as. Two under the same one get the square.
_FAMILY = 0.7
#: Concepts under the same one count as kin only if they are this few.
_MAX_SIBLINGS = 30


@dataclass(frozen=True, eq=False)
class Hints:
    """Likenesses from 0 to 1, with a row for each source concept.

    `named` and `described` have a column for each target: by the labels, and by all that is said.
    `kin` has one for each source concept, whose records may stand in for those that are lacking.
    """

    named: Weights
    described: Weights
    kin: Weights
    source_signatures: Signatures
    target_signatures: Signatures

    @classmethod
    def gather(cls, sources: "Texts", targets: "Texts", support: Ints) -> Self:
        """`support` is the number of training records of each source concept."""
        rare = support <= MAX_SUPPORT
        spelled = Spelling(sources.labels), Spelling(targets.labels)
        source_labels, target_labels = (spelling.runs() for spelling in spelled)
        named = _alike(*weighted(source_labels, target_labels), rare, NAMESAKES, _LEAST_NAMED)

        described: Weights = empty(named.shape)
        if any(sources.notes) or any(targets.notes) or targets.above.nnz:
            said = weighted(sources.said(source_labels), targets.said(target_labels))
            described = _alike(*said, rare, NAMESAKES, _LEAST_DESCRIBED)

        own, _ = weighted(source_labels, source_labels[:0])
        seen = diags_array((support > 0).astype(np.float32))
        kin = _alike(own, csr_array(seen @ own), rare, KIN + 1, _LEAST_KIN)
        kin = csr_array(kin.maximum(diags_array(rare.astype(np.float32)) @ sources.family() @ seen))
        kin = csr_array(kin - diags_array(kin.diagonal()))
        return cls(named, described, kin, *(spelling.signatures() for spelling in spelled))


@dataclass(frozen=True, eq=False)
class Texts:
    """For each concept of one side: a label, its other texts, and the concepts above it."""

    labels: list[str]
    notes: list[str]
    above: Weights

    @classmethod
    def of(cls, vocabulary: Vocabulary | None, iris: Iterable[str], language: str) -> Self:
        """All are empty without a vocabulary."""
        known, iris = vocabulary.concepts if vocabulary else {}, list(iris)
        blank = Concept("")
        concepts = [known.get(iri, blank) for iri in iris]
        number = {iri: n for n, iri in enumerate(iris)} if known else {}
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

    def family(self) -> Weights:
        """How alike concepts are by their places in the hierarchy."""
        few = diags_array((self.above.sum(axis=0) <= _MAX_SIBLINGS).astype(np.float32))
        above = self.above @ few
        siblings = _FAMILY**2 * (above @ above.T).sign()
        return csr_array(siblings.maximum(_FAMILY * (self.above + above.T).sign()))


def _joined(texts: tuple[Text, ...], language: str) -> str:
    if not texts:
        return ""
    fitting = [text for text in texts if text.language in (language, "")]
    return " ".join(text.value for text in fitting or texts)


def _alike(left: Weights, right: Weights, asked: Flags, count: int, least: float) -> Weights:
    return closest(csr_array(diags_array(asked.astype(np.float32)) @ left), right, count, least)
