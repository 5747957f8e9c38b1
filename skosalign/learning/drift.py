"""Fits an alignment's confidences to the records that wait to be converted.

Those differ from the training records, so a random held-out sample flatters the rules. Instead, a
block of training records that resembles them is held out, and rules are learned from the rest.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.core.alignment import Alignment, ordered
from skosalign.core.arrays import Flags, Floats, Weights, as_matrix
from skosalign.core.clues import Clues, Scale, is_described
from skosalign.core.curve import FLOOR, Aim, Calibration, Curve, Quality, discounted, wilson
from skosalign.core.messages import counted
from skosalign.core.progress import meanwhile
from skosalign.core.records import Records
from skosalign.engine.scoring import scores_of
from skosalign.engine.vote import UNIT
from skosalign.learning import rating, samples

log = logging.getLogger(__name__)

#: This share of the training records makes a block.
BLOCK = 0.25
#: With fewer training records, or fewer waiting ones, the two cannot be compared.
_MIN_TRAINING, _MIN_WAITING = 100, 10
#: Of more records, a random sample is used.
_MAX_TRAINING, _MAX_WAITING, _MAX_TRIED = 100_000, 20_000, 20_000
#: The two differ if a model tells them apart with this area under the ROC curve, beyond chance.
_MIN_AREA, _Z = 0.55, 3
#: A loss of precision beyond the slight one that any change of records brings goes on with the
#: distance, but at most to so many times the block's.
_SLIGHT, _MAX_REACH = 0.02, 2
#: The share of a block that is nearest to the waiting records is judged apart if it falls so much
#: shorter than the whole, as the loss is then gathering pace.
_EDGE, _STEEP = 0.2, 0.05
_DISCOUNTS = [step / 100 for step in range(301)]
#: This discount takes a confidence of 0.9 to 0.6. Rules that need more cannot be relied on.
_COLLAPSE = 0.8


class Block(NamedTuple):
    """Held-out `records` that resemble the waiting ones, `by` "year" or "subjects"."""

    by: str
    records: int


class _HeldOut(NamedTuple):
    """A block of `records`, and the `rules` of all others.

    The waiting records lie `reach` times as far from all training records as it does from those.
    `is_near` marks the records at the block's edge towards them.
    """

    by: str
    records: Records
    rules: Alignment
    reach: float
    is_near: Flags


@dataclass(frozen=True)
class _Outcome:
    """How the concepts that were found for a block did. See `_HeldOut` for the rest."""

    reach: float
    confidence: Floats
    right: Flags
    is_near: Flags

    @classmethod
    def of(cls, held: _HeldOut) -> "_Outcome":
        tried = rating.tried(held.rules, held.records, FLOOR / 2)
        confidence, right, record = (tried[c].to_numpy() for c in ("confidence", "right", "record"))
        return cls(held.reach, confidence, right, held.is_near[record]).at_its_worst()

    def at_its_worst(self) -> "_Outcome":
        """The edge alone, if it clearly does worse than the whole."""
        likely = self.confidence >= FLOOR
        near = likely & self.is_near
        if not near.any():
            return self
        loss = (self.confidence - self.right)[likely].mean()
        at_best = wilson(int(self.right[near].sum()), int(near.sum()), 2)
        if self.confidence[near].mean() - at_best < max(loss, 0) + _STEEP:
            return self
        columns = {name: getattr(self, name)[self.is_near] for name in ("confidence", "right")}
        return replace(self, reach=_MAX_REACH, is_near=self.is_near[self.is_near], **columns)

    def bears_out(self, discount: float, cutoff: float) -> bool:
        """Whether the concepts that reach the cut-off should be as often right as they claim."""
        claimed = discounted(self.confidence, discount)
        if not (count := int((taken := claimed >= cutoff).sum())):
            return True
        right = float(self.right[taken].sum())
        loss = max(float(self.confidence[taken].sum()) - right - _SLIGHT * count, 0)
        right = max(right - (self.reach - 1) * loss, 0)
        return bool(claimed[taken].mean() <= wilson(right, count, -1))

    @property
    def precision(self) -> float:
        taken = self.confidence >= FLOOR
        return float(self.right[taken].sum() / max(taken.sum(), 1))


def for_waiting(
    alignment: Alignment,
    learn: Callable[[Records], Alignment],
    both: Records,
    waiting: Records,
    total: int,
) -> tuple[Alignment, tuple[Block, ...]]:
    """The alignment for the waiting records, and the blocks that it was measured on.

    There are none if those records are like `both`, the training records. Those that are
    `waiting` stand for the `total` number.
    """
    if len(both) < _MIN_TRAINING or len(waiting) < _MIN_WAITING or alignment.curve_alone is None:
        return alignment, ()
    both, some = samples.sample(both, _MAX_TRAINING), samples.sample(waiting, _MAX_WAITING)
    blocks = [_held_out(learn, both, *ranking) for ranking in _rankings(both, some)]
    if not blocks:
        return alignment, ()
    alone = [meanwhile(rating.curve, replace(b.rules, firing="logic"), b.records) for b in blocks]
    by_rules = [block._replace(rules=block.rules.without_clues()) for block in blocks]
    discount, curve, collapse = _measured(alignment.without_clues(), by_rules, some)
    calibrated = replace(
        _discounted(alignment.without_clues(), discount),
        curve=curve,
        curve_alone=_lowest(alignment.curve_alone, discount, [one.result() for one in alone]),
        calibration=Calibration(total, discount, collapse),
    )
    if alignment.clues is not None and collapse is None:
        calibrated = _with_clues(calibrated, alignment, alignment.clues, blocks, some)
    return calibrated, tuple(Block(block.by, len(block.records)) for block in blocks)


def _measured(
    alignment: Alignment, blocks: list[_HeldOut], waiting: Records
) -> tuple[float, Curve, float | None]:
    """The discount, the curve for the waiting records, and the precision of a collapse."""
    outcomes = [_Outcome.of(block) for block in blocks]
    confidence = scores_of(alignment, waiting, 0.01)["confidence"].to_numpy()
    held, expected = len(blocks[0].records), len(blocks[0].records.target)

    def curve(discount: float) -> Curve:
        claimed = discounted(confidence, discount).round(3)
        return Curve.predict(claimed, held / len(waiting), held, expected)

    discount, failed = _discount(outcomes, curve)
    return discount, curve(discount), None if failed is None else round(failed.precision, 3)


def _with_clues(
    rules: Alignment, learned: Alignment, clues: Clues, blocks: list[_HeldOut], waiting: Records
) -> Alignment:
    """The calibrated `rules` with the clues of the `learned` ones, unless those collapse.

    Where the waiting records have no title or the like, the first block stands in for them.
    """

    def described(records: Records) -> Records:
        return records.take(is_described(records, clues.needs_title).arg_true())

    def of_described(block: _HeldOut) -> _HeldOut:
        marks = is_described(block.records, clues.needs_title).to_numpy()
        return block._replace(records=described(block.records), is_near=block.is_near[marks])

    blocks = [of_described(block) for block in blocks if block.rules.clues]
    if not (blocks := [block for block in blocks if len(block.records) >= _MIN_WAITING]):
        return rules
    waiting = described(waiting)
    waiting = waiting if len(waiting) >= _MIN_WAITING else blocks[0].records

    def fitted(scale: Scale | None, seen: Callable[[Records], Records]) -> Scale | None:
        if scale is None:
            return None
        some = [block._replace(records=seen(block.records)) for block in blocks]
        discount, curve, collapse = _measured(learned, some, seen(waiting))
        return scale._replace(discount=discount, curve=curve) if collapse is None else None

    if (whole := fitted(clues.whole, lambda records: records)) is None:
        log.warning("The clues do not hold for records like the waiting ones, and are left out")
        return rules
    others = fitted(clues.without_subjects, Records.without_subjects)
    return rules.with_clues(replace(clues, whole=whole, without_subjects=others))


def _discount(
    outcomes: list[_Outcome], curve: Callable[[float], Curve]
) -> tuple[float, _Outcome | None]:
    """The least that every block bears out, and the block on which quality collapses, if any."""

    def needed(outcome: _Outcome, cutoff: float, least: float = 0) -> float:
        enough = (d for d in _DISCOUNTS if d >= least and outcome.bears_out(d, cutoff))
        return next(enough, _DISCOUNTS[-1])

    discount, worst = max(((needed(o, FLOOR), o) for o in outcomes), key=lambda pair: pair[0])
    # The surest concepts may fall shorter than the average, so try again at the cut-off.
    while discount <= _COLLAPSE and (cutoff := curve(discount).cutoff(Aim())):
        short = [o for o in outcomes if not o.bears_out(discount, cutoff.confidence)]
        if not short:
            break
        discount, worst = round(discount + 0.01, 2), short[0]
    return discount, worst if discount > _COLLAPSE else None


def _lowest(random: Curve, discount: float, blocks: list[Curve]) -> Curve:
    """The first block's curve, with the lowest precision that any block gives at each cut-off."""

    def lowest(usual: Quality, own: Quality, *others: Quality) -> Quality:
        share = min(q.precision for q in (usual.discounted(discount), own, *others))
        return own._replace(right=round(share * own.assigned))

    points = map(lowest, random.points, *(curve.points for curve in blocks))
    return replace(blocks[0], points=tuple(points))


def _discounted(alignment: Alignment, discount: float) -> Alignment:
    """In a vote the rules keep their own confidences, and their points bear the discount."""
    table = alignment.table
    if alignment.firing == "vote":
        strength, vote = (pl.col(name) / (1 + discount) for name in ("strength", "vote"))
        points = (strength - UNIT * discount).round().cast(pl.Int64), vote.round().cast(pl.Int64)
        return replace(alignment, table=table.with_columns(points))
    own = table["confidence"].to_numpy()
    lowered = np.minimum(discounted(own, discount).round(3), own)
    return replace(alignment, table=ordered(table.with_columns(confidence=lowered)))


def _held_out(
    learn: Callable[[Records], Alignment], both: Records, by: str, odds: Floats, far: float
) -> _HeldOut:
    """The block is drawn by each record's log-`odds` of being a waiting one, whose median is `far`.

    So it is made up as the waiting records are, or else is of the records nearest to them.
    """
    draw = odds + np.random.default_rng(0).gumbel(size=len(odds))
    inside = np.zeros(len(odds), bool)
    inside[np.argsort(-draw)[: int(BLOCK * len(odds))]] = True
    held = np.flatnonzero(inside)
    held = np.sort(np.random.default_rng(0).permutation(held)[:_MAX_TRIED])
    block, rest = both.take(pl.Series(held)), both.take(pl.Series(~inside).arg_true())
    log.info(
        "Learning again without %s like the waiting ones by %s", counted(len(block), "record"), by
    )
    step = float(np.median(odds[inside]) - np.median(odds[~inside]))
    reach = np.clip((far - np.median(odds)) / max(step, 1e-9), 1, _MAX_REACH)
    is_near = odds[held] >= np.quantile(odds[held], 1 - _EDGE)
    return _HeldOut(by, block, learn(rest), float(reach), is_near)


def _rankings(both: Records, waiting: Records) -> Iterator[tuple[str, Floats, float]]:
    """For each way in which the two differ: the log-odds of `both`, and the others' median."""
    is_waiting = np.arange(len(both) + len(waiting)) >= len(both)
    years = pl.concat([both.years, waiting.years]).cast(pl.Float64)
    features: dict[str, Floats | Weights] = {}
    if all(2 * some.years.count() >= len(some) for some in (both, waiting)):
        low, middle, high = np.quantile(years.drop_nulls().to_numpy(), [0.02, 0.5, 0.98])
        unknown = both.years.median()
        features["year"] = (years.fill_null(unknown).clip(low, high).to_numpy() - middle)[:, None]
    later = waiting.source.with_columns(pl.col("record") + len(both))
    features["subjects"] = as_matrix(pl.concat([both.source, later]), len(is_waiting))[1]
    for by, table in features.items():
        odds = _odds(table, is_waiting)
        if _differ(odds, is_waiting):
            yield by, odds[~is_waiting], float(np.median(odds[is_waiting]))


def _odds(features: "Floats | Weights", is_waiting: Flags) -> Floats:
    """Each record's log-odds of waiting, by a logistic regression on half of the others."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and seldom needed
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from threadpoolctl import threadpool_limits

    model = LogisticRegression(C=0.3, tol=1e-3, max_iter=1_000)
    halves = StratifiedKFold(2, shuffle=True, random_state=0)
    with threadpool_limits(1):  # The same input must give the same bytes.
        odds = cross_val_predict(
            model, features.astype(float), is_waiting, cv=halves, method="decision_function"
        )
    return np.asarray(odds)


def _differ(odds: Floats, is_waiting: Flags) -> bool:
    """By the Mann-Whitney test."""
    waiting, others = int(is_waiting.sum()), int((~is_waiting).sum())
    ranks = pl.Series(odds).rank().to_numpy()
    area = (ranks[is_waiting].mean() - (waiting + 1) / 2) / others
    error = sqrt((len(odds) + 1) / (12 * waiting * others))
    return bool(area >= max(_MIN_AREA, 0.5 + _Z * error))
