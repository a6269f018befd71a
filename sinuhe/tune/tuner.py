"""Rounds of decoding the dev set and choosing better feature weights."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sinuhe.corpus.sentences import Sentences, offsets_of, pack
from sinuhe.decode.decoder import Decoder, Problem
from sinuhe.decode.features import FEATURES, features_of, starting_weights, weight_vector
from sinuhe.decode.results import Results
from sinuhe.progress import log
from sinuhe.tune.bleu import bleu, bleu_statistics
from sinuhe.tune.pool import Pool, chosen, maximise_expected_bleu, merge

_BATCH = 50
_BEAM_ROUNDS = 5
_NBEST = 100
_VANILLA_ROUNDS = 4
_VANILLA_SAMPLES = 10
_VANILLA_NOISE = 0.3
# The pull towards the starting weights, for 1,000 sentences; fewer sentences are pulled harder.
_STIFFNESS = {"beam": 0.02, "vanilla": 0.1}
_DAMPING = {"beam": 0.1, "vanilla": 0.0}  # the pull towards the last round's weights, which made the lists
_SHARPNESS = {"beam": 0.5, "vanilla": 3.0}


class DevSet:
    def __init__(
        self, decoder: Decoder, sources: Sequence[list[str]], references: Sequence[list[str]], workers: int
    ) -> None:
        self.decoder, self.size, self._workers = decoder, len(sources), workers
        self._batches = []
        for first in range(0, len(sources), _BATCH):
            problem = decoder.pose(sources[first : first + _BATCH])
            ids = [
                list(map(problem.target_words.id_of, words)) for words in references[first : first + _BATCH]
            ]
            self._batches.append((problem, pack(ids)))

    def collect(self, solve: Callable[[Problem], Results], columns: Sequence[int]) -> Pool:
        """Decode every sentence. The kernels release the GIL, so threads use all cores."""

        def pool_of(batch: tuple[Problem, Sentences]) -> Pool:
            results = solve(batch[0])
            hypotheses = Sentences(results.words["word"].copy(), results.word_offsets)
            statistics = bleu_statistics(hypotheses, results.first, batch[1]).astype(np.float32)
            return Pool(np.diff(results.first), results.features[:, columns].astype(np.float32), statistics)

        with ThreadPoolExecutor(self._workers) as threads:
            sizes, features, statistics = map(
                np.concatenate, zip(*threads.map(pool_of, self._batches), strict=True)
            )
        return Pool(offsets_of(sizes), np.ascontiguousarray(features), statistics)


def tune(dev: DevSet, mode: str, seed: int) -> tuple[dict[str, float], float]:
    """The tuned weights of one decoder, and their dev BLEU over tokens."""
    random, columns = np.random.default_rng(seed), features_of(mode)
    start = weight_vector(starting_weights(mode))[columns]

    def decode(weights: np.ndarray, nbest: int = 1) -> Pool:
        full = np.zeros(len(FEATURES))
        full[columns] = weights
        return dev.collect(lambda problem: dev.decoder.solve(problem, mode, full, nbest=nbest), columns)

    weights, pools = start, []
    stiffness = _STIFFNESS[mode] * 1000 / dev.size
    damping = _DAMPING[mode]
    for round_number in range(_BEAM_ROUNDS if mode == "beam" else _VANILLA_ROUNDS):
        latest = decode(weights, _NBEST)
        log.info("tune: %s, round %d: dev BLEU %.2f", mode, round_number + 1, bleu(chosen(latest, weights)))
        # The vanilla decoder has one answer, so its rivals come from disturbed weights.
        for _ in range(_VANILLA_SAMPLES if mode == "vanilla" else 0):
            pools.append(decode(weights + random.normal(0, _VANILLA_NOISE * abs(weights[0]), len(weights))))
        pools = [merge([*pools, latest])]
        centre = (stiffness * start + damping * weights) / (stiffness + damping)
        weights = maximise_expected_bleu(pools[0], weights, centre, stiffness + damping, _SHARPNESS[mode])
    score = bleu(decode(weights).statistics)
    log.info("tune: %s: dev BLEU %.2f", mode, score)
    return {
        FEATURES[column].name: float(weight) for column, weight in zip(columns, weights, strict=True)
    }, score
