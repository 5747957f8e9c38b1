"""Fits the lines that turn evidence into points, by logistic regression on held-out records."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skosalign.core.arrays import Flags, Floats, Ints, expit
from skosalign.core.clues import Line, Scale
from skosalign.core.curve import Curve
from skosalign.engine.clues.points import OWN, among_rivals, total
from skosalign.engine.vote import UNIT, confidence_of

#: A line bends at these quantiles of the values above the lowest.
_BENDS = (1 / 3, 2 / 3, 0.9, 0.99)
#: How strongly each piece of a line is drawn to its prior slope.
_PENALTY = 2.0
#: The points for a unit of these measures, unless the records show otherwise. For others it is 0.
_PRIOR_SLOPES = {"vote": 0.7 * UNIT, OWN: 1.0}
_MAX_STEPS, _TOLERANCE = 25, 1e-3
#: Of the wrong candidates with no vote to speak of, one in so many is enough for the fit.
_THINNING, _HOPELESS = 4, -3
#: With fewer records, the fit would flatter itself, so each half is measured by the other's fit.
_ENOUGH_RECORDS = 5_000


class Candidates(NamedTuple):
    """The candidates of so many held-out `records`, which have `expected` targets."""

    measures: Mapping[str, Floats]
    record: Ints
    signature: NDArray[np.uint64]
    is_right: Flags
    records: int
    expected: int

    def curve(self, points: Floats, single: bool) -> Curve:
        """With a `single` class to a record, only its best candidate counts."""
        order = np.lexsort((-points, self.record))
        kept = order[np.diff(self.record[order], prepend=-1) > 0] if single else order
        confidence = confidence_of(np.rint(points[kept]).astype(np.int64))
        return Curve.measure(confidence, self.is_right[kept], self.records, self.expected)


def fit(held: Candidates, single: bool) -> Scale:
    """The scale, with the quality that it reaches."""
    everything = np.ones(len(held.record), bool)
    lines, rivals, points = _fit(held, everything)
    if held.records < _ENOUGH_RECORDS:
        odd = held.record % 2 == 1
        points = np.where(odd, _fit(held, ~odd)[2], _fit(held, odd)[2])
    return Scale(lines, rivals, held.curve(points, single))


def _fit(held: Candidates, used: Flags) -> tuple[dict[str, Line], dict[str, Line], Floats]:
    """Fits on the `used` candidates, and gives the points of all."""
    is_many = ~held.is_right & (held.measures["vote"] < _HOPELESS)
    rows = np.flatnonzero(used & ~(is_many & (np.arange(len(used)) % _THINNING > 0)))
    counts = np.where(is_many[rows], _THINNING, 1).astype(np.float32)

    def lines_for(measures: Mapping[str, Floats]) -> dict[str, Line]:
        some = {name: values[rows] for name, values in measures.items()}
        return _lines(some, held.is_right[rows], counts)

    lines = lines_for(held.measures)
    standing = among_rivals(total(lines, held.measures), held.record, held.signature)
    rivals = lines_for(standing)
    return lines, rivals, total(rivals, standing)


def _lines(measures: Mapping[str, Floats], is_right: Flags, counts: Floats) -> dict[str, Line]:
    """Each piece of a line is a column, which rises from 0 to 1 along that piece."""
    bends = {name: _bends(values) for name, values in measures.items()}
    columns, priors = [np.ones(len(counts), np.float32)], [-3.0]
    for name, at in bends.items():
        values, lengths = measures[name].astype(np.float32), np.diff(at).astype(np.float32)
        columns += [((values - float(a)) / n).clip(0, 1) for a, n in zip(at, lengths, strict=False)]
        priors += list(lengths * _PRIOR_SLOPES.get(name, 0) / UNIT)
        priors[0] += (at[0] / UNIT + 3) * (name == OWN)
    rises = UNIT * _regression(np.stack(columns).T, is_right, counts, np.array(priors))
    lines, place, start = {}, 1, rises[0]
    for name, at in bends.items():
        points = np.cumsum([start, *rises[place : place + len(at) - 1]]).round(1)
        lines[name] = Line(tuple(at.tolist()), tuple(points.tolist()))
        place, start = place + len(at) - 1, 0
    return lines


def _bends(values: Floats) -> Floats:
    values = values[:: len(values) // 20_000 + 1].astype(float)
    above = values[values > values.min()]
    inner = np.quantile(above, [*_BENDS, 1]) if len(above) else above
    return np.unique(np.append(values.min(), inner).round(3))


def _regression(columns: Floats, is_right: Flags, counts: Floats, priors: Floats) -> Floats:
    """By Newton's method. A step is halved until it helps."""
    weights, penalty = priors.copy(), np.full(len(priors), _PENALTY)
    penalty[0] = 0.01

    def tried(weights: Floats) -> tuple[float, Floats]:
        odds = columns @ weights.astype(np.float32)
        misfit = counts @ (np.logaddexp(0, odds) - is_right * odds).astype(float)
        return float(misfit + penalty @ (weights - priors) ** 2 / 2), expit(odds)

    loss, chance = tried(weights)
    for _ in range(_MAX_STEPS):
        slope = columns.T @ (counts * (chance - is_right)) + penalty * (weights - priors)
        scaled = columns * np.sqrt(counts * chance * (1 - chance))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), -slope)
        for size in 0.5 ** np.arange(10):
            better = weights + size * step
            lower, chances = tried(better)
            if lower < loss:
                break
        if lower > loss * (1 - _TOLERANCE):
            return better if lower < loss else weights
        weights, loss, chance = better, lower, chances
    return weights
