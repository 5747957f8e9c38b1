"""Turns the evidence for a rule into its numbers, and learns how from trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from skosalign.core.vote import DOUBT, UNIT
from skosalign.learning.arrays import Floats, Ints
from skosalign.learning.evidence import FEATURES, LEFT_FEATURES, Evidence, Trial
from skosalign.learning.network import Network

STEPS = 900
RATE = 0.015
#: How strongly the networks are drawn to 0, that is to the counts alone. It is set against the
#: loss summed over all records, so it matters for a small catalogue and fades in a large one.
CAUTION = 10.0
_MAX_LOG_WEIGHT = 3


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
        self._judge = Network(FEATURES, 1, random)
        trials = [trial for trial in trials if len(trial.hit)]
        seen = np.concatenate([t.evidence.features for t in trials] or [np.zeros((1, FEATURES))])
        self._low, self._high = seen.min(axis=0), seen.max(axis=0)
        self._mean = seen.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._scale = np.maximum(seen.std(axis=0, dtype=np.float64), 0.1).astype(np.float32)
        if trials:
            self._fit(trials)

    def numbers(self, evidence: Evidence) -> Numbers:
        """The numbers of each rule."""
        inputs = self._inputs(evidence)
        strength, vote = self._voice(inputs, evidence.prior)
        confidence = self._confidence(inputs, evidence.prior).astype(np.float64)
        return Numbers(
            np.clip(confidence.round(3), 0.001, 0.999),
            *(np.rint(UNIT * x).astype(np.int64) for x in (self._weight(inputs), strength, vote)),
        )

    def _inputs(self, evidence: Evidence) -> Floats:
        # Beyond what it was fitted on, a network is not to be trusted.
        clipped = np.clip(evidence.features, self._low, self._high)
        return ((clipped - self._mean) / self._scale).astype(np.float32)

    def _weight(self, inputs: Floats) -> Floats:
        free = self._weigher(inputs[:, :LEFT_FEATURES])[:, 0]
        return np.exp(_MAX_LOG_WEIGHT * np.tanh(free / _MAX_LOG_WEIGHT))

    def _voice(self, inputs: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """Strength and vote. Uncorrected, they give a lone rule about the odds of its counts."""
        strength, vote = self._voter(inputs).T
        return strength + prior / 2 - 1, 2 * np.log1p(np.exp(np.minimum(vote + prior + 1, 30)))

    def _confidence(self, inputs: Floats, prior: Floats) -> Floats:
        return expit(self._judge(inputs)[:, 0] + prior)

    def _fit(self, trials: Sequence[Trial]) -> None:
        records = sum(trial.records for trial in trials)
        inputs = [self._inputs(trial.evidence) for trial in trials]
        for step in range(STEPS):
            turn = step % len(trials)
            decay = CAUTION * trials[turn].records / records
            self._step(trials[turn], inputs[turn], RATE * (1 - step / STEPS), decay)

    def _step(self, trial: Trial, inputs: Floats, rate: float, decay: float) -> None:
        """Lowers the log-loss of the vote, and that of each rule's own confidence."""
        strength, vote = self._voice(inputs, trial.evidence.prior)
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
        dilution = np.bincount(trial.candidate_record, error * mean / total)
        by_log_weight = (
            np.bincount(trial.ballot, blame * say * vote) - weight * dilution[trial.ballot_record]
        )
        by_weight = by_log_weight * (1 - (np.log(weight) / _MAX_LOG_WEIGHT) ** 2)
        self._weigher.learn(by_weight[:, None], rate, decay)

        miss = self._confidence(inputs, trial.evidence.prior) - trial.hit
        self._judge.learn(miss[:, None], rate, decay)
