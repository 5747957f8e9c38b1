"""Micro-averaged figures, and those of Wang et al., "Multi-Concept Alignment and Evaluation"."""

from dataclasses import dataclass
from math import fsum

import numpy as np
import polars as pl

from skosalign.core.curve import Quality
from skosalign.translation.translation import Translation


@dataclass(frozen=True)
class Scores:
    """How a translation compares with the real target concepts of the same records.

    A record is *fired* if it got a concept, and *matched* if it got a right one. `Pb` and `Rb`
    are the matched records over the fired ones, and over all. `Pa` is the mean precision of the
    fired records, `Ra` the mean recall of all. `Cr` is the share of the rules that led to an
    assigned concept.
    """

    records: int
    cutoff: float
    right: int
    assigned: int
    expected: int
    precision: float
    recall: float
    f1: float
    Pb: float
    Rb: float
    Pa: float
    Ra: float
    Cr: float


def score(translation: Translation) -> Scores:
    """The translation must be of records that all have target concepts."""
    records = translation.records

    def per_record(table: pl.DataFrame) -> np.typing.NDArray[np.int64]:
        return np.bincount(table["record"].to_numpy(), minlength=len(records))

    good = per_record(translation.assigned.join(records.target, on=["record", "concept"]))
    given, real = per_record(translation.assigned), per_record(records.target)
    micro = Quality(int(good.sum()), int(given.sum()), int(real.sum()))
    fired, matched = max(int((given > 0).sum()), 1), int((good > 0).sum())
    return Scores(
        len(records),
        translation.cutoff.confidence,
        *micro,
        precision=micro.precision,
        recall=micro.recall,
        f1=micro.f1,
        Pb=matched / fired,
        Rb=matched / len(records),
        Pa=fsum(good / np.maximum(given, 1)) / fired,
        Ra=fsum(good / real) / len(records),
        Cr=translation.firings["rule"].n_unique() / max(len(translation.alignment), 1),
    )
