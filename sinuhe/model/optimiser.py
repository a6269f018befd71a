"""The server's half of sparse SGD: merging the clients' changes, with a lazily applied prior.

An update first pulls every weight towards zero by one batch's share of the prior, and then adds the
change that a client's local steps made to the batch's weights. The first half is put off: a weight
records the update that last wrote it, and is caught up in closed form when it is next read, written or saved.

This is NumPy and not Numba: its exp and sqrt are vectorised, and a server starts without a compiler.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sinuhe.settings import Settings

# One cache line serves all that an update needs of a weight.
RECORD = np.dtype(
    [
        ("weight", "<f4"),
        ("squares", "<f4"),  # AdaGrad's sum of squared gradients, which leaves the prior out
        ("precision", "<f4"),  # 1/σ² of a Gaussian prior, λ of an L1 prior
        ("written", "<i4"),  # the number of updates that `weight` accounts for
    ]
)
INITIAL_SQUARES = 1.0

_WHOLE = np.complex128  # as wide as a record: NumPy scatters numbers much faster than structures
_DEFAULT_RATES = {"adagrad": 0.3, "inverse-time": 0.1}
_STEADY_EPOCHS = 2.0  # the inverse-time schedule decays as 1/t after these
_CORRELATION = 4.0  # about how many features move together, which multiplies the curvature
_PIECE = 1 << 14  # ids at a time, so that NumPy's temporaries stay in the processor's cache


class Rule(NamedTuple):
    adagrad: bool
    l1: bool
    rate: float
    share: float  # of the prior, and of an epoch, that one batch carries

    def rate_at(self, update: int) -> float:
        """For the batch that will be this update, counted from 1. AdaGrad divides it further."""
        if self.adagrad:
            return self.rate
        return self.rate * float(_clock(update * self.share) - _clock((update - 1) * self.share)) / self.share


class Values(NamedTuple):
    """Of some ids: their weights and sums of squared gradients, or what local steps added to both."""

    weights: np.ndarray
    squares: np.ndarray


def rule_of(settings: Settings, batches: int) -> Rule:
    rate = settings.learning_rate or _DEFAULT_RATES[settings.schedule]
    return Rule(settings.schedule == "adagrad", settings.prior == "l1", float(rate), 1 / batches)


class Optimiser:
    """Ids must be distinct and in range."""

    def __init__(self, settings: Settings, size: int, batches: int) -> None:
        self.settings = settings
        self.rule = rule_of(settings, batches)
        self.steps = 0  # updates so far
        self.records = np.zeros(size, RECORD)
        strengths = {"l1": settings.l1_strength, "none": 0.0}
        self.records["precision"] = strengths.get(settings.prior, 1 / settings.prior_variance)

    def scale_prior(self, first: int, counts: np.ndarray) -> None:
        """σ² = α/√count, for the weights from `first` on."""
        self.records["precision"][first : first + len(counts)] = (
            np.sqrt(counts) / self.settings.prior_variance
        )

    def read(self, ids: np.ndarray) -> Values:
        """Changes nothing, so that the result of training does not depend on who looked."""
        values = Values(np.empty(len(ids), np.float32), np.empty(len(ids), np.float32))
        for piece in _pieces(ids):
            records = self.records.take(ids[piece])
            values.weights[piece] = weights_of(records, self.rule, self.steps)
            values.squares[piece] = records["squares"]
        return values

    def update(self, ids: np.ndarray, change: Values, staleness: int = 0) -> None:
        """`staleness` is the number of updates since the client read the weights that it changed."""
        self.steps += 1
        for piece in _pieces(ids):
            places = ids[piece].astype(np.intp, copy=False)
            records = self.records.take(places)
            weights = weights_of(records, self.rule, self.steps) + change.weights[piece]
            records["squares"] = squares = records["squares"] + change.squares[piece]
            if staleness:
                weights = records["weight"] + (weights - records["weight"]) / self._excess(squares, staleness)
            records["weight"], records["written"] = weights, self.steps
            self.records.view(_WHOLE)[places] = records.view(_WHOLE)

    def _excess(self, squares: np.ndarray, staleness: int) -> np.ndarray:
        """How many times over the changes in flight correct a weight's error, if more than once.

        One batch's steps remove the share 1 - exp(-rate · curvature) of it, and in a log-linear model the
        mean squared gradient estimates the curvature. So changes to frequent weights are averaged, and
        those to rare weights add up.
        """
        exponent = squares * (-_CORRELATION * self.rule.rate_at(self.steps) / self.steps)
        if self.rule.adagrad:
            exponent /= np.sqrt(INITIAL_SQUARES + squares)
        return np.maximum((1 - np.exp(exponent)) * (staleness + 1), 1)


def weights_of(records: np.ndarray, rule: Rule, steps: int) -> np.ndarray:
    """Caught up with the prior."""
    pull, weights = records["precision"] * _missed_rates(rule, records, steps), records["weight"]
    if rule.l1:
        return np.copysign(np.maximum(np.abs(weights) - pull, 0), weights)
    return weights * np.exp(-pull)


def _pieces(ids: np.ndarray) -> Iterator[slice]:
    return (slice(first, first + _PIECE) for first in range(0, len(ids), _PIECE))


def _clock(epochs: Any) -> Any:
    """The inverse-time schedule's factor on the rate, integrated over these epochs."""
    return np.minimum(epochs, _STEADY_EPOCHS) + _STEADY_EPOCHS * np.log(
        np.maximum(epochs / _STEADY_EPOCHS, 1)
    )


def _missed_rates(rule: Rule, records: np.ndarray, steps: int) -> np.ndarray:
    """The sum of rate · share over the updates since each record was written."""
    if rule.adagrad:
        missed = (steps - records["written"]).astype(np.float32)
        return missed * (rule.rate * rule.share) / np.sqrt(INITIAL_SQUARES + records["squares"])
    return (rule.rate * (_clock(steps * rule.share) - _clock(records["written"] * rule.share))).astype(
        np.float32
    )
