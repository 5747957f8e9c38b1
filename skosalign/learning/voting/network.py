"""A small function to fit. Its loss runs through a vote, which no ready-made regressor offers."""

import numpy as np

from skosalign.core.arrays import Floats

HIDDEN = 24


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
