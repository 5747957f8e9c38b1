"""Settles the cut-off, and tells the user when it is not what they asked for."""

import logging

from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim, Cutoff
from skosalign.core.problems import SkosalignError

log = logging.getLogger(__name__)

#: No vote reaches this.
UNREACHABLE = Cutoff(1.0)


def settle(alignment: Alignment, aim: Aim) -> Cutoff:
    """The cut-off for translating. Where the precision cannot be had, nothing is assigned."""
    note_if_published(alignment, aim)
    if (cutoff := alignment.cutoff(aim)) is None:
        log.warning("%s, so nothing is assigned. %s", out_of_reach(aim), ADVICE)
    return cutoff or UNREACHABLE


def reachable(cutoff: Cutoff | None, aim: Aim) -> Cutoff:
    """The cut-off, without which nothing can be published."""
    if cutoff is None:
        raise SkosalignError(f"{out_of_reach(aim)}. {ADVICE}")
    return cutoff


def note_if_published(alignment: Alignment, aim: Aim) -> None:
    """Say so if the aim cannot apply."""
    if alignment.curve is None and (aim.best_f1 or aim.min_precision is not None):
        log.warning(
            "A published or matched alignment has had its cut-off already. Only --cutoff moves it"
        )


def out_of_reach(aim: Aim) -> str:
    """The first half of a message."""
    return f"No cut-off gave {aim.precision:.0%} precision on held-out records"


ADVICE = "Lower --min-precision, use --best-f1, or take every rule with --cutoff 0"
