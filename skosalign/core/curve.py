"""How well rules did on held-out records at each cut-off, and the choice of a cut-off."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skosalign.core.problems import SkosalignError

DEFAULT_PRECISION = 0.8
CUTOFFS = tuple(step / 100 for step in range(100))


class Quality(NamedTuple):
    """Of `expected` real annotations, `right` are among the `assigned` ones."""

    right: int
    assigned: int
    expected: int

    @property
    def precision(self) -> float:
        return self.right / max(self.assigned, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.expected, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.assigned + self.expected, 1)


class Cutoff(NamedTuple):
    """The least confidence that counts, and the quality to expect from it, if known."""

    confidence: float
    quality: Quality | None = None


@dataclass(frozen=True)
class Aim:
    """What the user asks of a cut-off. With nothing set, that is the default precision."""

    min_precision: float | None = None
    best_f1: bool = False
    cutoff: float | None = None

    def __post_init__(self) -> None:
        if self.best_f1 + (self.min_precision is not None) + (self.cutoff is not None) > 1:
            raise SkosalignError("choose one of --min-precision, --best-f1 and --cutoff")
        for option, value in (("--min-precision", self.min_precision), ("--cutoff", self.cutoff)):
            if value is not None and not 0 <= value <= 1:
                raise SkosalignError(f"{option} runs from 0 to 1, as in 0.9; {value:g} is outside")

    @property
    def precision(self) -> float:
        return DEFAULT_PRECISION if self.min_precision is None else self.min_precision


@dataclass(frozen=True)
class Curve:
    """The quality on `records` held-out records, at each of `CUTOFFS`."""

    records: int
    points: tuple[Quality, ...]

    @classmethod
    def measure(
        cls, confidence: NDArray[np.float64], right: NDArray[np.bool], records: int, expected: int
    ) -> Self:
        """From the confidence of each candidate annotation, and whether it is right."""
        hits, taken = (
            (len(values) - np.searchsorted(np.sort(values), CUTOFFS)).tolist()
            for values in (confidence[right], confidence)
        )
        return cls(
            records, tuple(Quality(*pair, expected) for pair in zip(hits, taken, strict=True))
        )

    def cutoff(self, aim: Aim, floor: float) -> Cutoff | None:
        """The cut-off for the aim, or None if its precision cannot be had.

        A precision is never spent on confidences under `floor`: where the sure cases alone are
        far above it, the slack would otherwise admit mere guesses.
        """
        if aim.cutoff is not None:
            known = aim.cutoff in CUTOFFS
            return Cutoff(aim.cutoff, self.points[CUTOFFS.index(aim.cutoff)] if known else None)
        # Of equally good cut-offs, `max` takes the first: the one farthest from the extremes.
        choices = sorted(zip(CUTOFFS, self.points, strict=True), key=lambda c: abs(c[0] - 0.5))
        if aim.best_f1:
            cutoff, quality = max(choices, key=lambda choice: choice[1].f1)
            return Cutoff(cutoff, quality if quality.right else None)
        # One imagined error keeps a few lucky cases from passing for precision.
        precise = [
            (cutoff, quality)
            for cutoff, quality in choices
            if cutoff >= floor and quality.right / (quality.assigned + 1) >= aim.precision
        ]
        if not precise:
            return None
        return Cutoff(*max(precise, key=lambda choice: (choice[1].right, -choice[1].assigned)))
