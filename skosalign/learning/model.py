"""Turns the evidence for a rule into its numbers, and learns how from trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skosalign.core.arrays import Floats, Ints
from skosalign.core.vote import DOUBT, UNIT
from skosalign.learning.evidence import FEATURES, LEFT_FEATURES, Evidence, Trial
from skosalign.learning.network import Network

STEPS = 900
RATE = 0.015
#: How strongly the networks are drawn to 0, that is to the counts alone. It is set against the
#: loss summed over all records, so it matters for a small catalogue and fades in a large one.
CAUTION = 10.0
_WEIGHT_BOUND = 3
_IMAGINED_BOUND = 2


class Numbers(NamedTuple):
    """What is stored on rules, as described in `core.rule` and `core.vote`."""

    confidence: NDArray[np.float64]
    weight: Ints
    strength: Ints
    vote: Ints


class Model:
    """Three small networks, which correct what the counts alone suggest."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        random = np.random.default_rng(0)
        self._weigher = Network(LEFT_FEATURES, 1, random)
        self._voter = Network(FEATURES, 2, random)
        self._judge = Network(FEATURES, 2, random)
        trials = [trial for trial in trials if len(trial.hit)]
        seen = np.concatenate([t.evidence.features for t in trials] or [np.zeros((1, FEATURES))])
        self._low, self._high = seen.min(axis=0), seen.max(axis=0)
        self._mean, self._scale = seen.mean(axis=0), np.maximum(seen.std(axis=0), 0.1)
        if trials:
            self._fit(trials)

    def numbers(self, evidence: Evidence) -> Numbers:
        """The numbers of each rule."""
        inputs = self._inputs(evidence)
        voting = self._weight(inputs), *self._voice(inputs, evidence)
        confidence = _confidence(evidence, *self._expectation(inputs))
        return Numbers(
            np.clip(confidence.astype(np.float64).round(3), 0.001, 0.999),
            *(np.rint(UNIT * number).astype(np.int64) for number in voting),
        )

    def _inputs(self, evidence: Evidence) -> Floats:
        # Beyond what it was fitted on, a network is not to be trusted.
        clipped = np.clip(evidence.features, self._low, self._high)
        return np.asarray((clipped - self._mean) / self._scale, np.float32)

    def _weight(self, inputs: Floats) -> Floats:
        return _bounded(self._weigher(inputs[:, :LEFT_FEATURES])[:, 0], _WEIGHT_BOUND)

    def _voice(self, inputs: Floats, evidence: Evidence) -> tuple[Floats, Floats]:
        """Strength and vote. Uncorrected, they give a lone rule about the odds of its counts."""
        strength, vote = self._voter(inputs).T
        vote = np.minimum(vote + evidence.odds + 1, 30)
        return strength + evidence.odds / 2 - 1, 2 * np.log1p(np.exp(vote))

    def _expectation(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The share of hits to expect of such a rule, and how many records that is worth."""
        share, imagined = self._judge(inputs).T
        return expit(share - 1), _bounded(imagined, _IMAGINED_BOUND)

    def _fit(self, trials: Sequence[Trial]) -> None:
        records = sum(trial.records for trial in trials)
        inputs = [self._inputs(trial.evidence) for trial in trials]
        for step in range(STEPS):
            turn, place = divmod(step, len(trials))
            trial, given = trials[place], inputs[place]
            pace = RATE * (1 - step / STEPS), CAUTION * trial.records / records
            self._improve_vote(trial, given, *pace)
            if turn % 2 == 0:  # A rule alone is the simpler task, and needs fewer steps.
                self._improve_confidence(trial, given, *pace)

    def _improve_vote(self, trial: Trial, inputs: Floats, rate: float, decay: float) -> None:
        """One step down the log-loss of the vote."""
        strength, vote = self._voice(inputs, trial.evidence)
        weight = self._weight(inputs[trial.ballot_firing])
        total = np.bincount(trial.ballot_record, weight)[trial.candidate_record] + DOUBT / UNIT
        say = weight[trial.ballot] / total[trial.candidate]
        best = np.maximum.reduceat(strength, trial.candidate_start)
        mean = np.add.reduceat(say * vote, trial.candidate_start)

        error = expit(best + mean) - trial.right
        blame = error[trial.candidate]
        by_strength = blame * (strength == best[trial.candidate])
        by_vote = blame * say * -2 * np.expm1(-vote / 2)
        self._voter.learn(np.column_stack([by_strength, by_vote]), rate, decay)

        # More weight raises the ballot's own candidates, and dilutes all of the record's.
        gain = np.bincount(trial.ballot, blame * say * vote) / weight
        dilution = np.bincount(trial.candidate_record, error * mean / total)
        by_weight = (gain - dilution[trial.ballot_record]) * _slope(weight, _WEIGHT_BOUND)
        self._weigher.learn(by_weight[:, None], rate, decay)

    def _improve_confidence(self, trial: Trial, inputs: Floats, rate: float, decay: float) -> None:
        """One step down the log-loss of each rule taken alone."""
        share, imagined = self._expectation(inputs)
        confidence = _confidence(trial.evidence, share, imagined).clip(1e-4, 1 - 1e-4)
        error = 1 / (1 - trial.hit - confidence) / (trial.evidence.support + imagined)
        by_share = error * imagined * share * (1 - share)
        by_imagined = error * (share - confidence) * _slope(imagined, _IMAGINED_BOUND)
        self._judge.learn(np.column_stack([by_share, by_imagined]), rate, decay)


def _confidence(evidence: Evidence, share: Floats, imagined: Floats) -> Floats:
    """The share of hits, after a few imagined records are added to the real ones."""
    return (evidence.hits + imagined * share) / (evidence.support + imagined)


def _bounded(free: Floats, bound: float) -> Floats:
    """A positive number whose logarithm stays within the bound."""
    return np.asarray(np.exp(bound * np.tanh(free / bound)))


def _slope(bounded: Floats, bound: float) -> Floats:
    """The derivative of `_bounded`, from its value."""
    return np.asarray(bounded * (1 - (np.log(bounded) / bound) ** 2))
