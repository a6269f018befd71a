"""Sparse SGD with a lazily applied prior.

A step first pulls every weight towards zero by one batch's share of the prior, and then moves the
batch's weights against their gradient. The first half is put off: a weight records the step that
last wrote it, and is caught up in closed form when it is next read, written or saved.

This is NumPy and not Numba: its exp and sqrt are vectorised, and a server starts without a compiler.
"""

from typing import Any, NamedTuple

import numpy as np

from sinuhe.settings import Settings

# One cache line serves all that an update needs of a weight.
RECORD = np.dtype(
    [
        ("weight", "<f4"),
        ("squares", "<f4"),  # AdaGrad's sum of squared gradients, which leaves the prior out
        ("precision", "<f4"),  # 1/σ² of a Gaussian prior, λ of an L1 prior
        ("written", "<i4"),  # the number of steps that `weight` accounts for
    ]
)
MAX_GRADIENT = 1e9  # far above any count in a batch, and its square is far from overflowing
HARMLESS_STALENESS = 8

_WHOLE = np.complex128  # as wide as a record: NumPy scatters numbers much faster than structures
_DEFAULT_RATES = {"adagrad": 0.3, "inverse-time": 0.1}
_STEADY_EPOCHS = 2.0  # the inverse-time schedule decays as 1/t after these
_INITIAL_SQUARES = 1.0
_CORRELATION = 9.0  # about how many features move together, which multiplies the curvature


class Rule(NamedTuple):
    adagrad: bool
    l1: bool
    rate: float
    share: float  # of the prior, and of an epoch, that one batch carries


def rule_of(settings: Settings, batches: int) -> Rule:
    rate = settings.learning_rate or _DEFAULT_RATES[settings.schedule]
    return Rule(settings.schedule == "adagrad", settings.prior == "l1", float(rate), 1 / batches)


class Optimiser:
    """Ids must be distinct and in range: see `check_ids`."""

    def __init__(self, settings: Settings, size: int, batches: int) -> None:
        self.settings = settings
        self.rule = rule_of(settings, batches)
        self.steps = 0
        self.records = np.zeros(size, RECORD)
        strengths = {"l1": settings.l1_strength, "none": 0.0}
        self.records["precision"] = strengths.get(settings.prior, 1 / settings.prior_variance)

    def scale_prior(self, first: int, counts: np.ndarray) -> None:
        """σ² = α/√count, for the weights from `first` on."""
        self.records["precision"][first : first + len(counts)] = (
            np.sqrt(counts) / self.settings.prior_variance
        )

    def read(self, ids: np.ndarray) -> np.ndarray:
        """Changes nothing, so that the result of training does not depend on who looked."""
        return weights_of(self.records.take(ids), self.rule, self.steps)

    def update(self, ids: np.ndarray, gradient: np.ndarray, staleness: int = 0) -> None:
        """`staleness` is the number of updates since the gradient's weights were read."""
        self.steps += 1
        places = ids.astype(np.intp)
        records = self.records.take(places)
        weights = weights_of(records, self.rule, self.steps)
        records["squares"] = squares = records["squares"] + gradient * gradient
        rates = _rates(self.rule, squares, self.steps)
        weights -= rates * gradient
        if staleness > HARMLESS_STALENESS:
            # Delayed steps oscillate once rate · curvature · delay passes about 1, so they are cut to that.
            # In a log-linear model the mean squared gradient estimates the curvature.
            excess = rates * squares * (_CORRELATION * (staleness - HARMLESS_STALENESS) / self.steps)
            weights = records["weight"] + (weights - records["weight"]) / np.maximum(excess, 1)
        records["weight"], records["written"] = weights, self.steps
        self.records.view(_WHOLE)[places] = records.view(_WHOLE)


def weights_of(records: np.ndarray, rule: Rule, steps: int) -> np.ndarray:
    """Caught up with the prior."""
    pull, weights = records["precision"] * _missed_rates(rule, records, steps), records["weight"]
    if rule.l1:
        return np.copysign(np.maximum(np.abs(weights) - pull, 0), weights)
    return weights * np.exp(-pull)


def check_ids(ids: np.ndarray, size: int) -> bool:
    return len(ids) == 0 or bool(ids[0] >= 0 and ids[-1] < size and (ids[1:] > ids[:-1]).all())


def check_gradient(gradient: np.ndarray) -> bool:
    return bool((np.abs(gradient) <= MAX_GRADIENT).all())


def _clock(epochs: Any) -> Any:
    """The inverse-time schedule's factor on the rate, integrated over these epochs."""
    return np.minimum(epochs, _STEADY_EPOCHS) + _STEADY_EPOCHS * np.log(
        np.maximum(epochs / _STEADY_EPOCHS, 1)
    )


def _rates(rule: Rule, squares: np.ndarray, step: int) -> np.ndarray | float:
    if rule.adagrad:
        return rule.rate / np.sqrt(_INITIAL_SQUARES + squares)
    return rule.rate * float(_clock(step * rule.share) - _clock((step - 1) * rule.share)) / rule.share


def _missed_rates(rule: Rule, records: np.ndarray, steps: int) -> np.ndarray:
    """The sum of rate · share over the steps since each record was written."""
    if rule.adagrad:
        missed = (steps - records["written"]).astype(np.float32)
        return missed * (rule.rate * rule.share) / np.sqrt(_INITIAL_SQUARES + records["squares"])
    return (rule.rate * (_clock(steps * rule.share) - _clock(records["written"] * rule.share))).astype(
        np.float32
    )
