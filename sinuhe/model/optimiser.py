"""Sparse SGD with a lazily applied prior.

A step first pulls every weight towards zero by one batch's share of the prior, and then moves the
batch's weights against their gradient. The first half is put off: a weight records the step that
last wrote it, and is caught up in closed form when it is next read, written or saved.
"""

import math
from typing import NamedTuple

import numpy as np

from sinuhe.compiled import inline, lean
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

_DEFAULT_RATES = {"adagrad": 0.3, "inverse-time": 0.1}
_STEADY_EPOCHS = 2.0  # the inverse-time schedule decays as 1/t after these
_INITIAL_SQUARES = 1.0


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
        return weights_of(self.records, ids, self.rule, self.steps)

    def update(self, ids: np.ndarray, gradient: np.ndarray) -> None:
        self.steps += 1
        _update(self.records, ids, gradient, self.rule, self.steps)


def weights_of(records: np.ndarray, ids: np.ndarray, rule: Rule, steps: int) -> np.ndarray:
    weights = np.empty(len(ids), np.float32)
    _read(records, ids, rule, steps, weights)
    return weights


def check_ids(ids: np.ndarray, size: int) -> bool:
    return len(ids) == 0 or bool(ids[0] >= 0 and ids[-1] < size and (ids[1:] > ids[:-1]).all())


def check_gradient(gradient: np.ndarray) -> bool:
    return bool((np.abs(gradient) <= MAX_GRADIENT).all())


@inline
def _clock(rule: Rule, steps: int) -> float:
    """The schedule's factor on the rate, integrated over the epochs that `steps` make."""
    epochs = steps * rule.share
    if rule.adagrad or epochs <= _STEADY_EPOCHS:
        return epochs
    return _STEADY_EPOCHS * (1 + math.log(epochs / _STEADY_EPOCHS))


@inline
def _own_rate(rule: Rule, squares: float) -> float:
    return rule.rate / math.sqrt(_INITIAL_SQUARES + squares) if rule.adagrad else rule.rate


@inline
def _caught_up(record: np.void, rule: Rule, now: float) -> float:
    pull = record["precision"] * _own_rate(rule, record["squares"]) * (now - _clock(rule, record["written"]))
    weight = record["weight"]
    if rule.l1:
        return math.copysign(max(abs(weight) - pull, 0.0), weight)
    return weight * math.exp(-pull)


@lean
def _read(records: np.ndarray, ids: np.ndarray, rule: Rule, steps: int, weights: np.ndarray) -> None:
    now = _clock(rule, steps)
    for index in range(len(ids)):
        weights[index] = _caught_up(records[ids[index]], rule, now)


@lean
def _update(records: np.ndarray, ids: np.ndarray, gradient: np.ndarray, rule: Rule, step: int) -> None:
    now = _clock(rule, step)
    decay = (now - _clock(rule, step - 1)) / rule.share
    for index in range(len(ids)):
        record, slope = records[ids[index]], gradient[index]
        weight = _caught_up(record, rule, now)
        record["squares"] += slope * slope
        record["weight"] = weight - decay * _own_rate(rule, record["squares"]) * slope
        record["written"] = step
