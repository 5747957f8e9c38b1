"""Runs one matcher on two vocabularies, and makes a working alignment of its links."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from skosalign.alignments.decisions import Ends
from skosalign.core.alignment import ACCEPTED, Alignment, tidy
from skosalign.core.decisions import Decisions
from skosalign.core.expression import concepts_of
from skosalign.core.rule import Rule
from skosalign.core.vocabulary import Scheme, Vocabulary
from skosalign.engine.cutoffs import chosen
from skosalign.engine.verdicts import applied
from skosalign.io.files import File
from skosalign.matching import default
from skosalign.matching.default import choice, embeddings
from skosalign.matching.links import THRESHOLD, ReviewedPairs
from skosalign.matching.sides import Side, shared_languages, without_deprecated
from skosalign.matching.sirbu import run as sirbu
from skosalign.vocabularies.releases import labels_for, scheme_of

log = logging.getLogger(__name__)

METHODS = ("default", "svm", "bootstrap")
#: The English model is used if this share of the labels on each side is English or untagged.
_MOSTLY = 0.8
_HEADINGS = {
    "=": "Equivalent",
    "compound": "Compound",
    "<": "The target is broader",
    ">": "The target is narrower",
    "~": "Overlapping",
}


@dataclass(frozen=True)
class Matching:
    """The working alignment, and how many concepts of each side were tried."""

    alignment: Alignment
    sources: int
    targets: int

    @cached_property
    def links(self) -> Alignment:
        """The matcher's choice, without the runners-up."""
        return chosen(self.alignment)

    @cached_property
    def by_kind(self) -> dict[str, list[Rule]]:
        """The links under a heading for each relation, the most confident first."""
        groups: dict[str, list[Rule]] = {heading: [] for heading in _HEADINGS.values()}
        for rule in sorted(self.links, key=lambda rule: -rule.confidence):
            groups[_HEADINGS["compound" if rule.compound else rule.relation]].append(rule)
        return {heading: rules for heading, rules in groups.items() if rules}


class Method(NamedTuple):
    """One of `METHODS`, with its options. Without a `model`, `embeddings` use the usual one."""

    name: str
    embeddings: bool
    model: File | None
    svm: sirbu.Svm


class Task:
    """The two sides of a match, each with the vocabulary that it was read from."""

    def __init__(
        self,
        source: tuple[Side, Vocabulary],
        target: tuple[Side, Vocabulary],
        language: str,
        same: bool,
    ) -> None:
        """The `same` input twice is matched with itself. Two copies are matched with each other."""
        (left, self._source), (right, self._target) = source, target
        self.left = left
        self.right = left if same and left.concepts == right.concepts else without_deprecated(right)
        self._language = language

    @cached_property
    def _schemes(self) -> tuple[Scheme, Scheme]:
        left, right = self.left.position, self.right.position
        return scheme_of(self._source, left), scheme_of(self._target, right)

    def ends(self) -> Ends:
        """What is needed to find the decisions about these two vocabularies."""
        concepts = *self.right.concepts, *self.left.concepts
        labels = {concept.iri: concept.label(self._language.lower()) for concept in concepts}
        return Ends(*self._schemes, self.left.position, self.right.position, labels)

    def match(
        self, method: Method, training: sirbu.Training | None, decisions: Decisions
    ) -> Matching:
        """Find the links, apply the decisions to them, and label their concepts."""
        links = self._links(method, training, ReviewedPairs.of(decisions, self.left, self.right))
        alignment = Alignment(
            _with_decisions(tidy(links), decisions, self.left, self.right),
            method=f"match {method.name}" + " embeddings" * method.embeddings,
            threshold=choice.THRESHOLD if method.name == "default" else THRESHOLD,
            source=self._schemes[0],
            target=self._schemes[1],
        )
        labels = self._labels(self.right, self._target, alignment.target_concepts)
        labels |= self._labels(self.left, self._source, alignment.source_concepts)
        return Matching(replace(alignment, labels=labels), len(self.left), len(self.right))

    def _links(
        self, method: Method, training: sirbu.Training | None, reviewed: ReviewedPairs
    ) -> pl.DataFrame:
        sides = self.left, self.right
        if not (shared_languages(*sides) or method.embeddings):
            log.warning(
                "The vocabularies have no language in common, so only similar spellings match. "
                "--embeddings also finds translations"
            )
        if method.name == "bootstrap":
            return sirbu.bootstrap(*sides, method.svm)
        if method.name == "svm":
            return sirbu.match(*sides, method.svm, training, reviewed)
        embed = None
        if method.embeddings:
            embed = embeddings.load_model(str(method.model or model_for(*sides)))
        return default.match(*sides, embed, reviewed)

    def _labels(self, side: Side, vocabulary: Vocabulary, iris: list[str]) -> dict[str, str]:
        """An accepted link may name a concept that only the context has."""
        context = {iri: side.known[iri] for iri in iris if iri not in vocabulary.concepts}
        if context:
            vocabulary = Vocabulary({**vocabulary.concepts, **context})
        return labels_for(vocabulary, iris, self._language)


def _with_decisions(
    links: pl.DataFrame, decisions: Decisions, source: Side, target: Side
) -> pl.DataFrame:
    """Rejected links are dropped, and accepted ones get the confidence 1.

    They are not marked as accepted, because the mark would stay if the decision were undone.
    """
    if not decisions.binding:
        return links
    links = applied(Alignment(links), decisions).table
    current = [iri for iri, concept in target.known.items() if not concept.deprecated]
    for side, known in (("left", source.known), ("right", current)):
        concepts = concepts_of(pl.col(side))
        links = links.filter(concepts.list.eval(pl.element().is_in(list(known))).list.all())
    return tidy(
        links.with_columns(
            confidence=pl.when(ACCEPTED).then(1.0).otherwise("confidence"),
            reason=pl.col("reason").fill_null(pl.when(ACCEPTED).then(pl.lit("accepted in review"))),
            accepted=None,
        )
    )


def model_for(*sides: Side) -> str:
    english = all(
        side.languages["en"] + side.languages[""] >= _MOSTLY * len(side) for side in sides
    )
    return embeddings.ENGLISH if english else embeddings.MULTILINGUAL
