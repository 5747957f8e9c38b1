"""Turns the evidence for a rule into its numbers, by a model that is fitted leave-one-out."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skosalign.core.arrays import Floats, Ints, expit, logit
from skosalign.core.progress import meanwhile
from skosalign.core.rule import expected_uses
from skosalign.engine.vote import DOUBT, UNIT
from skosalign.learning.voting import advice
from skosalign.learning.voting.evidence import FEATURES, LEFT_FEATURES, Evidence, LeaveOneOutBatch

HIDDEN = 24
DRAFT_STEPS, WORTH_STEPS, VOTE_STEPS, CONFIDENCE_STEPS = 150, 100, 350, 140
#: A confidence under this is of no use to anyone.
_FAINT = 0.05
RATE = 0.025
#: How strongly the networks are drawn to 0, that is to the counts alone. It is set against the
#: loss summed over all records, so it matters for a small catalogue and fades in a large one.
DECAY = 10.0
#: Most influences are tiny, and `DECAY` would drown them.
_MAGNIFIER = 30
#: With fewer batches than this, fewer steps are enough.
_FEW = 2
#: With fewer cases than this, nothing shows what a rule without records is worth.
_ENOUGH_UNSEEN = 30
_WEIGHT_BOUND = 3
_PRIOR_BOUND = 2
Step = Callable[[LeaveOneOutBatch, Floats, float, float], None]


class Network:
    """One hidden layer, trained by Adam. Until it is trained, it answers 0."""

    def __init__(self, inputs: int, outputs: int, random: np.random.Generator) -> None:
        self._parameters = [
            random.normal(0, inputs**-0.5, (inputs, HIDDEN)).astype(np.float32),
            np.zeros(HIDDEN, np.float32),
            np.zeros((HIDDEN, outputs), np.float32),
            np.zeros(outputs, np.float32),
        ]
        self._means = [np.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [np.zeros_like(parameter) for parameter in self._parameters]
        self._steps = 0

    def __call__(self, inputs: Floats) -> Floats:
        first, bias, second, offset = self._parameters
        hidden = inputs @ first
        hidden += bias
        hidden.clip(0, np.inf, out=hidden)
        self._inputs, self._hidden = inputs, hidden
        outputs: Floats = hidden @ second + offset
        return outputs

    def learn(self, slope: Floats, rate: float, decay: float) -> None:
        """Takes one step, given the slope of the loss at each output of the last call."""
        slope = slope.astype(np.float32)
        inner = np.dot(slope, self._parameters[2].T)
        inner *= self._hidden > 0
        ones = np.ones(len(slope), np.float32)
        gradients = self._inputs.T @ inner, ones @ inner, self._hidden.T @ slope, ones @ slope
        self._steps += 1
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for parameter, gradient, mean, square in zip(
            self._parameters, gradients, self._means, self._squares, strict=True
        ):
            gradient += decay * parameter
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)
            # Unused parameters decay to subnormal floats, with which arithmetic is very slow.
            parameter[np.abs(parameter) < 1e-8] = 0


class Numbers(NamedTuple):
    """What is stored on rules, as described in `core.rule` and `engine.vote`."""

    confidence: NDArray[np.float64]
    weight: Ints
    strength: Ints
    vote: Ints


class VoteTotals(NamedTuple):
    strength: Floats
    vote: Floats
    weight: Floats
    total: Floats
    part: Floats
    best: Floats
    mean: Floats


class Model:
    """Four small networks, which correct what the counts alone suggest.

    If it is `advised`, the features of concordances follow the others.
    """

    def __init__(self, batches: Sequence[LeaveOneOutBatch], advised: bool = False) -> None:
        features = FEATURES + advice.FEATURES * advised
        self._left = [*range(LEFT_FEATURES), FEATURES] if advised else slice(LEFT_FEATURES)
        random = np.random.default_rng(0)
        self._weight_network = Network(LEFT_FEATURES + advised, 1, random)
        self._vote_network = Network(features, 2, random)
        self._prior_network = Network(features, 2, random)
        self._influence_network = Network(features, 1, random)
        self.is_fitted = bool(batches)
        self._knows_unseen = sum((t.evidence.support == 0).sum() for t in batches) >= _ENOUGH_UNSEEN
        each = [t.evidence.features for t in batches] or [np.zeros((1, features), np.float32)]
        self._low = np.min([rows.min(axis=0) for rows in each], axis=0)
        self._high = np.max([rows.max(axis=0) for rows in each], axis=0)
        step = sum(map(len, each)) // 50_000 + 1
        seen = np.concatenate([rows[::step] for rows in each])
        self._mean, self._scale = seen.mean(axis=0), np.maximum(seen.std(axis=0), 0.1)

    def draft(self, batches: Sequence[LeaveOneOutBatch]) -> None:
        """Learn how all rules would vote, and then how much each of them would matter."""
        self._fit(batches, self._improve_vote, DRAFT_STEPS)
        self._fit(batches, self._improve_worth, WORTH_STEPS)

    def refine(self, batches: Sequence[LeaveOneOutBatch]) -> None:
        """Learn how the rules that are kept should vote, and how good they are alone."""
        alone = meanwhile(self._fit, batches, self._improve_confidence, CONFIDENCE_STEPS)
        self._fit(batches, self._improve_vote, VOTE_STEPS)
        alone.result()

    def worth(self, evidence: Evidence) -> Floats:
        """How much each rule is expected to change, in as many new records as were learned from."""
        uses = expected_uses(evidence.support, evidence.is_pair)
        uses *= (evidence.support > 0) | (evidence.expected > 0) | self._knows_unseen
        return np.asarray(uses * self._influence(self._inputs(evidence)))

    def numbers(self, evidence: Evidence) -> Numbers:
        """The numbers of each rule."""
        inputs = self._inputs(evidence)
        voting = self._weight(inputs), *self._strength_and_vote(inputs, evidence)
        confidence = _confidence(evidence, *self._prior(inputs, evidence))
        return Numbers(
            np.clip(confidence.astype(np.float64).round(3), 0.001, 0.999),
            *(np.rint(UNIT * number).astype(np.int64) for number in voting),
        )

    def _inputs(self, evidence: Evidence) -> Floats:
        # Beyond what it was fitted on, a network is not to be trusted.
        inputs = np.clip(evidence.features, self._low, self._high, order="F", dtype=np.float32)
        inputs -= self._mean
        inputs /= self._scale
        return np.asarray(inputs)

    def _weight(self, inputs: Floats) -> Floats:
        return _bounded(self._weight_network(inputs[:, self._left])[:, 0], _WEIGHT_BOUND)

    def _strength_and_vote(self, inputs: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
        """Strength and vote. Uncorrected, they give a lone rule about the odds of its counts."""
        strength, vote = self._vote_network(inputs).T
        vote = np.minimum(vote + evidence.odds + 1, 30)
        return strength + evidence.odds / 2 - 1, 2 * np.log1p(np.exp(vote))

    def _prior(self, inputs: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
        """The share of hits to expect of such a rule, and how many records that is worth."""
        share, prior_weight = self._prior_network(inputs).T
        linked, start = evidence.expected > 0, np.full_like(share, -1)
        start[linked] = logit(evidence.expected[linked])
        return expit(share + start), _bounded(prior_weight, _PRIOR_BOUND)

    def _influence(self, inputs: Floats) -> Floats:
        return np.asarray(expit(self._influence_network(inputs)[:, 0] - 4))

    def _fit(self, batches: Sequence[LeaveOneOutBatch], improve: Step, steps: int) -> None:
        records = sum(batch.records for batch in batches)
        steps = min(steps, steps * (len(batches) + _FEW) // (2 * _FEW))
        for step, batch in enumerate(islice(cycle(batches), steps)):
            pace = RATE * (1 - step / steps), DECAY * batch.records / records
            improve(batch, self._inputs(batch.evidence), *pace)

    def _totals(self, batch: LeaveOneOutBatch, inputs: Floats) -> VoteTotals:
        strength, vote = self._strength_and_vote(inputs, batch.evidence)
        weight = self._weight(inputs[batch.ballot_firing])
        total = np.bincount(batch.ballot_record, weight)[batch.candidate_record] + DOUBT / UNIT
        part = weight[batch.ballot] / total[batch.candidate]
        best = np.maximum.reduceat(strength, batch.candidate_start)
        mean = np.asarray(np.bincount(batch.candidate, part * vote), float)
        return VoteTotals(strength, vote, weight, total, part, best, mean)

    def _improve_worth(
        self, batch: LeaveOneOutBatch, inputs: Floats, rate: float, decay: float
    ) -> None:
        """One step towards the loss that leaving each firing out would bring."""
        strength, vote, _, _, part, best, mean = self._totals(batch, inputs)
        leads = strength == best[batch.candidate]
        second = np.maximum.reduceat(np.where(leads, -np.inf, strength), batch.candidate_start)
        rest = np.where(leads, second[batch.candidate], best[batch.candidate])
        points = (best + mean)[batch.candidate], rest + mean[batch.candidate] - part * vote
        # Roots keep a catalogue in which all confidences are low from losing all its rules.
        before, after = np.sqrt(np.maximum(expit(points), _FAINT))
        error = self._influence(inputs) - (before - after) ** 2
        self._influence_network.learn(_MAGNIFIER * error[:, None], 2 * rate, decay)

    def _improve_vote(
        self, batch: LeaveOneOutBatch, inputs: Floats, rate: float, decay: float
    ) -> None:
        """One step down the log-loss of the vote."""
        strength, vote, weight, total, part, best, mean = self._totals(batch, inputs)
        error = expit(best + mean) - batch.right
        own_error = error[batch.candidate]
        by_strength = own_error * (strength == best[batch.candidate])
        by_vote = own_error * part * -2 * np.expm1(-vote / 2)
        self._vote_network.learn(np.column_stack([by_strength, by_vote]), rate, decay)

        # More weight raises the ballot's own candidates, and dilutes all of the record's.
        gain = np.bincount(batch.ballot, own_error * part * vote) / weight
        dilution = np.bincount(batch.candidate_record, error * mean / total)
        by_weight = (gain - dilution[batch.ballot_record]) * _slope(weight, _WEIGHT_BOUND)
        self._weight_network.learn(by_weight[:, None], rate, decay)

    def _improve_confidence(
        self, batch: LeaveOneOutBatch, inputs: Floats, rate: float, decay: float
    ) -> None:
        """One step down the log-loss of each rule taken alone."""
        share, prior_weight = self._prior(inputs, batch.evidence)
        confidence = _confidence(batch.evidence, share, prior_weight).clip(1e-4, 1 - 1e-4)
        error = 1 / (1 - batch.hit - confidence) / (batch.evidence.support + prior_weight)
        by_share = error * prior_weight * share * (1 - share)
        by_prior_weight = error * (share - confidence) * _slope(prior_weight, _PRIOR_BOUND)
        self._prior_network.learn(np.column_stack([by_share, by_prior_weight]), rate, decay)


def _confidence(evidence: Evidence, share: Floats, prior_weight: Floats) -> Floats:
    """The hit rate, smoothed towards the `share`, which counts as `prior_weight` records."""
    return (evidence.hits + prior_weight * share) / (evidence.support + prior_weight)


def _bounded(free: Floats, bound: float) -> Floats:
    """A positive number whose logarithm stays within the bound."""
    return np.asarray(np.exp(bound * np.tanh(free / bound)))


def _slope(bounded: Floats, bound: float) -> Floats:
    """The derivative of `_bounded`, from its value."""
    return np.asarray(bounded * (1 - (np.log(bounded) / bound) ** 2))
