"""The hypotheses seen so far for each dev sentence, and the weights that choose best among them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from sinuhe.arrays.compiled import kernel
from sinuhe.arrays.ragged import offsets_of
from sinuhe.tune.bleu import log_bleu

_BREVITY_SOFTNESS = 0.004
_OPTIMISER_STEPS = 40


class Pool(NamedTuple):
    first: np.ndarray  # int64[sentences + 1]
    features: np.ndarray  # float32[hypotheses, features]
    statistics: np.ndarray  # float32[hypotheses, 9]


def merge(pools: list[Pool]) -> Pool:
    """Pools over the same sentences, without repeats."""
    sentences = np.concatenate(
        [np.repeat(np.arange(len(pool.first) - 1), np.diff(pool.first)) for pool in pools]
    )
    features = np.concatenate([pool.features for pool in pools])
    statistics = np.concatenate([pool.statistics for pool in pools])
    fingerprints = features @ np.sqrt(np.arange(2, features.shape[1] + 2, dtype=np.float32))
    order = np.lexsort((fingerprints, sentences))
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(sentences[order]) != 0) | (np.diff(fingerprints[order]) != 0)
    order = order[is_new]
    first = offsets_of(np.bincount(sentences[order], minlength=len(pools[0].first) - 1))
    return Pool(first, features[order], statistics[order])


def chosen(pool: Pool, weights: np.ndarray) -> np.ndarray:
    """The statistics of each sentence's best hypothesis."""
    return pool.statistics[_best_rows(pool, weights)]


def _best_rows(pool: Pool, weights: np.ndarray) -> np.ndarray:
    scores = pool.features @ weights.astype(np.float32)
    tops = np.repeat(np.maximum.reduceat(scores, pool.first[:-1]), np.diff(pool.first))
    best = np.flatnonzero(scores == tops)
    return best[np.searchsorted(best, pool.first[:-1])]


def maximise_expected_bleu(
    pool: Pool,
    start: np.ndarray,
    centre: np.ndarray,
    stiffness: float,
    sharpness: float,
    least: np.ndarray | float = -np.inf,
    most: np.ndarray | float = np.inf,
) -> np.ndarray:
    """Minimum-risk training (Smith and Eisner 2006): the BLEU of the statistics expected under
    softmax(sharpness * score), less stiffness / 2 * |weights - centre|², which damps the step."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = _softmax(pool.features @ (sharpness * weights).astype(np.float32), pool.first)
        value, slope = log_bleu((chances @ pool.statistics).astype(np.float64), _BREVITY_SOFTNESS)
        advantages = _advantages(chances, pool.statistics @ slope.astype(np.float32), pool.first)
        distance = weights - centre
        gradient = stiffness * distance - 100 * sharpness * (advantages @ pool.features)
        return stiffness / 2 * distance @ distance - 100 * value, gradient

    options = {"maxfun": _OPTIMISER_STEPS, "ftol": 1e-6}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(least, most), options=options).x


def match_count(pool: Pool, weights: np.ndarray, feature: int, wanted: int, most: float) -> np.ndarray:
    """Raise a weight, by `most` at most, until its feature adds up to `wanted` in the chosen hypotheses.

    Tuning ends a little short of words, since it knows which of the dev set's to leave out, and far short
    of commas, since BLEU gains by leaving out any that is in doubt.
    """
    for raised in np.linspace(weights[feature], weights[feature] + most, 13):
        changed = weights.copy()
        changed[feature] = raised
        if pool.features[_best_rows(pool, changed), feature].sum() >= wanted:
            break
    return changed


@kernel
def _softmax(scores: np.ndarray, first: np.ndarray) -> np.ndarray:
    chances = np.empty_like(scores)
    for sentence in range(len(first) - 1):
        rows = range(first[sentence], first[sentence + 1])
        top, total = -np.inf, 0.0
        for row in rows:
            top = max(top, scores[row])
        for row in rows:
            # Cut off early: denormal numbers would slow the products that follow.
            chances[row] = np.exp(np.float32(scores[row] - top)) if scores[row] > top - 20 else 0.0
            total += chances[row]
        for row in rows:
            chances[row] /= total
    return chances


@kernel
def _advantages(chances: np.ndarray, gains: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The derivative of the expected gain by each hypothesis's score."""
    advantages = np.empty_like(chances)
    for sentence in range(len(first) - 1):
        rows = range(first[sentence], first[sentence + 1])
        expected = 0.0
        for row in rows:
            expected += chances[row] * gains[row]
        for row in rows:
            advantages[row] = chances[row] * (gains[row] - expected)
    return advantages
