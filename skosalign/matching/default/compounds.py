"""Links for the concepts whose labels are made of the other vocabulary's."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from skosalign.matching.default.evidence import Evidence
from skosalign.matching.default.parts import Lexicon

#: The confidence of each reading, if the labels in all shared languages bear it out, and if not.
_CONFIDENCE = {"AND": (0.7, 0.55), "OR": (0.7, 0.55), "KIND": (0.55, 0.4)}


class Composed(NamedTuple):
    """A link, as in `LINKS`. `whole` is the concept whose label was read, `parts` the others."""

    left: str
    relation: str
    right: str
    confidence: float
    reason: str
    whole: int
    parts: tuple[int, ...]


def composed(evidence: Evidence, of_source: bool, settled: Container[int]) -> Iterator[Composed]:
    """For each concept of one side that is not `settled`: its best compound, or else its kinds."""
    own, other = (evidence.source, evidence.target)[:: 1 if of_source else -1]
    lexicon = Lexicon(evidence.names[of_source], evidence.language)
    for number, concept in enumerate(own.concepts):
        if number in settled:
            continue
        readings = sorted(lexicon.readings(concept), key=lambda found: not found[2])
        compounds = [found for found in readings if found[0].joint != "KIND"]
        for (joint, parts), label, unanimous in compounds[:1] or readings:
            named = [other.concepts[part] for part in parts]
            side = f" {joint} ".join(part.iri for part in named)
            words = " and ".join(f"“{part.label(evidence.language)}”" for part in named)
            verb = {"AND": "combines", "OR": "lists", "KIND": "names a kind of"}[joint]
            left, right = (concept.iri, side) if of_source else (side, concept.iri)
            relation = "=" if joint != "KIND" else "<" if of_source else ">"
            confidence = _CONFIDENCE[joint][not unanimous]
            yield Composed(
                left, relation, right, confidence, f"“{label}” {verb} {words}", number, parts
            )
