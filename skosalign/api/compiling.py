"""Compiles an alignment into rules that stand alone."""

from dataclasses import dataclass

from skosalign.api import cutoffs
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim, Cutoff
from skosalign.core.records import Records
from skosalign.publishing import selection


@dataclass(frozen=True)
class Compiled:
    """The same plain logic twice: `joined` by AND and OR, and as the `parts` before joining."""

    joined: Alignment
    parts: Alignment
    cutoff: Cutoff

    def expect(self, kept: Alignment) -> Cutoff:
        """The cut-off, with the quality to expect of some of the `parts`, if it is known."""
        return self.cutoff if len(kept) == len(self.parts) else Cutoff(self.cutoff.confidence)


def compile_rules(working: Alignment, aim: Aim, records: Records | None) -> Compiled:
    """`records` are all that the user gave, dually indexed or not."""
    cutoff = cutoffs.reachable(selection.cutoff_alone(working, aim), aim)
    rules = selection.published(working, cutoff)
    return Compiled(rules, rules, cutoff)
