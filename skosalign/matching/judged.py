"""What reviewers have said of the pairs of a match."""

from typing import NamedTuple, Self

from skosalign.core.decisions import ACCEPT, CONFLICT, NO_COUNTERPART, Decisions
from skosalign.matching.side import Side

Pair = tuple[str, str]


class Judged(NamedTuple):
    """Pairs of IRIs that are `linked`, of which some are the `same`, and pairs that are `apart`.

    The `lone` source concepts have no counterpart.
    """

    linked: frozenset[Pair] = frozenset()
    same: frozenset[Pair] = frozenset()
    apart: frozenset[Pair] = frozenset()
    lone: frozenset[str] = frozenset()

    @classmethod
    def of(cls, decisions: Decisions, source: Side, target: Side) -> Self:
        """Verdicts on compound rules, and on concepts that are not being matched, are left out."""
        verdicts = [
            ((matter.left, matter.right), matter.relation, verdict)
            for matter, verdict in decisions.binding.items()
            if matter.left in source.position and matter.right in target.position
        ]
        linked = frozenset(pair for pair, _, verdict in verdicts if verdict == ACCEPT)
        return cls(
            linked,
            frozenset(pair for pair, *judged in verdicts if judged == ["=", ACCEPT]),
            frozenset(pair for pair, _, verdict in verdicts if verdict != CONFLICT) - linked,
            frozenset(m.left for m, v in decisions.binding.items() if v == NO_COUNTERPART),
        )


UNJUDGED = Judged()
