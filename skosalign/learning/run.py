"""One run of `learn`: the rules, their calibration, and what they would do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from skosalign.alignments.concordance import Concordances, labelled
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim
from skosalign.core.progress import meanwhile
from skosalign.core.records import Records, share_sampled
from skosalign.core.rule import Rule
from skosalign.engine import likeness
from skosalign.engine.apply import Translator
from skosalign.engine.cutoffs import UNREACHABLE, out_of_reach
from skosalign.learning import Learner, drift, voting
from skosalign.learning.drift import Block
from skosalign.learning.highlights import highlights
from skosalign.learning.samples import targets_known
from skosalign.learning.voting.trust import Trust, weigh
from skosalign.records.training import TrainingData


@dataclass(frozen=True)
class Learning:
    """The alignment, and what it would do for the records with source concepts only.

    Of those `source_only` records, `reached` get a concept at the default cut-off, and another
    `suggested` get suggestions alone. The quality was measured on the `blocks` of training records
    that resemble them. There are none if a random sample does. `trust` says how the links of
    the concordances fared, and `advice` which vocabulary files would help.
    """

    alignment: Alignment
    records: int
    dually_indexed: int
    source_only: int
    reached: int
    suggested: int
    blocks: tuple[Block, ...] = ()
    trust: tuple[Trust, ...] = ()
    advice: tuple[str, ...] = ()

    @property
    def is_estimated(self) -> bool:
        """Whether so many records wait that `reached` and `suggested` come from a sample."""
        return share_sampled(self.source_only) < 1

    @property
    def warning(self) -> str:
        """Why `translate` would assign nothing by default, if that is so."""
        if self.alignment.cutoff(Aim()):
            return ""
        why = out_of_reach(self.alignment, Aim(), "so `translate` assigns nothing by default")
        if not self.alignment.classes.target:
            return why
        return f"{why}. Broader classes need fewer records: see --target-depth and --broader"

    @cached_property
    def highlights(self) -> list[Rule]:
        """A few rules that give an idea of the whole."""
        return highlights(self.alignment)


def run(
    read: Callable[[], TrainingData],
    learner: Learner,
    language: str,
    decide: Callable[[Alignment], Alignment],
    concordances: Concordances | None = None,
) -> Learning:
    """`decide` applies the decisions of an earlier review."""
    data = read()
    both, totals = data.dually_indexed, data.totals
    digest = meanwhile(both.digest)
    trust: list[Trust] = []
    if concordances and isinstance(learner, voting.Vote):
        fitted = concordances.fitted(data, digest.result())
        trust, learner.links = weigh(fitted, both)
    if isinstance(learner, voting.Vote):
        alignment = learner(both, data.source, data.target, data.indexing)
    else:
        alignment = learner(both, data.source, data.target)
    alignment, blocks = _calibrated(alignment, learner, data)
    alignment = replace(data.named(alignment, language), training=digest.result())
    if trust:
        alignment = labelled(alignment, fitted)
    reach = _reach(decide(alignment), data.waiting, totals.waiting)
    counts = totals.records, totals.dually_indexed, totals.waiting, *reach
    return Learning(alignment, *counts, blocks, tuple(trust), data.advice)


def _calibrated(
    alignment: Alignment, learner: Learner, data: TrainingData
) -> tuple[Alignment, tuple[Block, ...]]:
    """The alignment, calibrated for the waiting records."""
    both, waiting = data.dually_indexed, data.waiting
    again = learner.again if isinstance(learner, voting.Vote) else learner

    def learn_from(part: Records) -> Alignment:
        return again(part, data.source, targets_known(data.target, both, part))

    alignment, blocks = drift.for_waiting(alignment, learn_from, both, waiting, data.totals.waiting)
    meant, others = (waiting, both) if blocks else (both, waiting)
    return replace(alignment, calibration=likeness.describe(alignment, meant, others)), blocks


def _reach(alignment: Alignment, records: Records, total: int) -> tuple[int, int]:
    """For so many waiting records, of which these are a sample."""
    if not len(records):
        return 0, 0
    cutoff = alignment.cutoff(Aim()) or UNREACHABLE
    translation = Translator(alignment, cutoff)(records, records.is_waiting)
    reached = records.having(translation.assigned)
    suggested = records.having(translation.suggested) & ~reached
    return total * int(reached.sum()) // len(records), total * int(suggested.sum()) // len(records)
