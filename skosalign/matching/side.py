"""One of the two vocabularies of a match."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from skosalign.core.vocabulary import Concept

#: A path is followed no further up than this, which also ends any cycle.
MAX_DEPTH = 20
_FAIR_PART = 0.2


@dataclass(frozen=True, eq=False)
class Side:
    """The `concepts` to be matched, sorted by IRI. `known` also has those that are only context."""

    concepts: tuple[Concept, ...]
    known: Mapping[str, Concept]

    def __len__(self) -> int:
        return len(self.concepts)

    @cached_property
    def position(self) -> dict[str, int]:
        return {concept.iri: place for place, concept in enumerate(self.concepts)}

    @cached_property
    def languages(self) -> Counter[str]:
        """The number of labels, or else definitions, in each language; "" counts untagged ones."""
        return Counter(t.base_language for c in self.concepts for t in c.labels or c.definitions)

    def parents(self, concept: Concept) -> list[Concept]:
        return [self.known[iri] for iri in concept.broader if iri in self.known]

    def path(self, concept: Concept) -> list[Concept]:
        """The ancestors, nearest first, by the first parent of each."""
        path = {concept.iri: concept}
        while len(path) <= MAX_DEPTH and (parents := self.parents(concept)):
            if (concept := parents[0]).iri in path:
                break
            path[concept.iri] = concept
        return list(path.values())[1:]


def shared_languages(source: Side, target: Side) -> list[str]:
    """The languages in which both have a fair part of their labels, the best covered first.

    "" stands for untagged labels, which go with any language.
    """

    def share(side: Side, language: str) -> float:
        return (side.languages[language] + side.languages[""] * bool(language)) / len(side)

    candidates = sorted({*source.languages, *target.languages})
    shares = {tag: min(share(source, tag), share(target, tag)) for tag in candidates}
    return sorted(
        (tag for tag in candidates if shares[tag] >= _FAIR_PART),
        key=lambda tag: (-min(shares[tag], 0.9), tag != "en"),
    )
