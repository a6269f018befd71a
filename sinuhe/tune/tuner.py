"""Rounds of decoding the dev set and choosing better feature weights."""

from collections.abc import Container, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged, offsets_of, pack
from sinuhe.decode.decoder import Decoder, Problem
from sinuhe.decode.features import COMMAS, FEATURES, WORDS, starting_weights, weight_vector
from sinuhe.decode.roles import COMMA_MARKS
from sinuhe.progress import log
from sinuhe.tune.bleu import bleu, bleu_statistics
from sinuhe.tune.pool import Pool, chosen, match_count, maximise_expected_bleu, merge

_BATCH = 50
_NBEST = 100
_MOST_RAISE = 3.0


class Plan(NamedTuple):
    rounds: int
    stiffness: float  # the pull towards the starting weights, for 1,000 sentences; fewer are pulled harder
    damping: float  # the pull towards the last round's weights, near which the lists can be trusted
    sharpness: float
    disturbed_runs: int = 0  # the vanilla decoder has one answer, so its rivals come from disturbed weights


PLANS = {"beam": Plan(4, 0.02, 0.05, 0.5), "vanilla": Plan(4, 0.1, 0.0, 3.0, 10)}
_DISTURBANCE = 0.3
_STIFFNESS_WITH_NETWORKS, _RESCORING_STIFFNESS = 0.05, 0.15
# Networks take over part of the other features' work, and each needs more bonus for a word.
_START_WITH_NETWORKS = {
    "language-model": 2.2,
    "posterior": 1.2,
    "lexical": 0.0,
    "reverse-lexical": 0.0,
    "words": 10.5,
}
_ADDED_IN_RESCORING = {
    "neural-backward": 3.0,
    "neural-backward-jumps": 2.0,
    "neural-reverse": 3.0,
    "words": 4.0,
}
_LEAST = np.array([feature.least for feature in FEATURES])


class Tuned(NamedTuple):
    weights: np.ndarray
    bleu: float  # on dev, over tokens


class DevSet:
    def __init__(
        self, decoder: Decoder, sources: Sequence[list[str]], references: Sequence[list[str]], workers: int
    ) -> None:
        self.size, self._workers = len(sources), workers
        self._words = sum(map(len, references))
        self._commas = sum(word in COMMA_MARKS for words in references for word in words)
        self._batches = []
        for first in range(0, len(sources), _BATCH):
            problem = decoder.pose(sources[first : first + _BATCH])
            ids = [
                list(map(problem.target_words.id_of, words)) for words in references[first : first + _BATCH]
            ]
            self._batches.append((problem, pack(ids)))

    def calibrated(
        self, pool: Pool, weights: np.ndarray, used: np.ndarray, most: float = _MOST_RAISE
    ) -> np.ndarray:
        """So that the output has as many commas and words as the references, if those are `used`."""
        for feature, count in ((COMMAS, self._commas), (WORDS, self._words)):
            if used[feature]:
                weights = match_count(pool, weights, feature, count, most)
        return weights

    def decode(self, decoder: Decoder, mode: str, weights: np.ndarray, **limits: int) -> Pool:
        """The kernels release the GIL, so threads use all cores."""

        def pool_of(batch: tuple[Problem, Ragged]) -> Pool:
            results = decoder.solve(batch[0], mode, weights, **limits)
            hypotheses = Ragged(results.words["word"].copy(), results.word_offsets)
            statistics = bleu_statistics(hypotheses, results.first, batch[1]).astype(np.float32)
            return Pool(np.diff(results.first), results.features.astype(np.float32), statistics)

        with ThreadPoolExecutor(self._workers) as threads:
            sizes, features, statistics = map(
                np.concatenate, zip(*threads.map(pool_of, self._batches), strict=True)
            )
        return Pool(offsets_of(sizes), features, statistics)


def _without(pool: Pool, used: np.ndarray) -> Pool:
    return pool if used.all() else pool._replace(features=pool.features * used)


def _used(unused: Container[str]) -> np.ndarray:
    return np.array([feature.name not in unused for feature in FEATURES])


def tune(decoder: Decoder, dev: DevSet, mode: str, seed: int, unused: Container[str] = ()) -> Tuned:
    """The weights of one decoder's search. Those of the `unused` features stay 0."""
    random, plan, used = np.random.default_rng(seed), PLANS[mode], _used(unused)
    named = starting_weights(mode)
    if decoder.ensemble and mode == "beam":
        named, plan = named | _START_WITH_NETWORKS, plan._replace(stiffness=_STIFFNESS_WITH_NETWORKS)
    stiffness, start = plan.stiffness * 1000 / dev.size, weight_vector(named) * used
    weights, pools = start, []
    for round_number in range(plan.rounds):
        latest = dev.decode(decoder, mode, weights, nbest=_NBEST)
        log.info("tune: %s, round %d: dev BLEU %.2f", mode, round_number + 1, bleu(chosen(latest, weights)))
        for _ in range(plan.disturbed_runs):
            disturbance = random.normal(0, _DISTURBANCE * abs(weights[0]), len(FEATURES))
            pools.append(dev.decode(decoder, mode, weights + disturbance))
        pools = [_without(merge([*pools, latest]), used)]
        pull = stiffness + plan.damping
        centre = (stiffness * start + plan.damping * weights) / pull
        weights = maximise_expected_bleu(pools[0], weights, centre, pull, plan.sharpness, _LEAST)
    if mode == "beam":
        weights = dev.calibrated(pools[0], weights, used)
    return Tuned(weights, bleu(dev.decode(decoder, mode, weights).statistics))


def tune_rescoring(decoder: Decoder, dev: DevSet, search: np.ndarray, unused: Container[str] = ()) -> Tuned:
    """The lists do not depend on these weights, so one round is enough."""
    rescoring, used = decoder._replace(search_weights=search), _used(unused)
    pool = _without(dev.decode(rescoring, "beam", search, nbest=_NBEST), used)
    start, stiffness = (
        search + weight_vector(_ADDED_IN_RESCORING) * used,
        _RESCORING_STIFFNESS * 1000 / dev.size,
    )
    weights = maximise_expected_bleu(pool, start, start, stiffness, PLANS["beam"].sharpness, _LEAST)
    weights = dev.calibrated(pool, weights, used)
    return Tuned(weights, bleu(chosen(pool, weights)))
