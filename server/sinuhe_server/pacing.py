"""How an epoch is cut up, how many clients share it, and when training stops."""

import math

from sinuhe.settings import Settings

_BATCHES_A_WORKER, _FEWEST_BATCHES = 16, 32
_LARGEST_BATCH = 4096  # sentences, with up to `_USUAL_TRANSLATIONS` for a phrase; it must fit a message
_USUAL_TRANSLATIONS = 20
_MOST_STEPS = 32  # each sweeps over all the ids of its batch
_FIRST_CLIENTS, _SENTENCES_A_CLIENT = 4, 4096
_HARMLESS_STALENESS = 3
_PATIENCE_WITH_STALENESS = 15
_ENOUGH_SENTENCES, _ENOUGH_ROUNDS = 1_500_000, 100


def choose_batches(sentences: int, settings: Settings, workers: int) -> int:
    """Large batches spare the network, since their sentences share ids; but few may be in flight."""
    minibatches = _count_minibatches(sentences, settings)
    largest = _LARGEST_BATCH * _USUAL_TRANSLATIONS // max(settings.max_translations, _USUAL_TRANSLATIONS)
    fewest = max(_FEWEST_BATCHES, _BATCHES_A_WORKER * workers, sentences / largest, minibatches / _MOST_STEPS)
    return min(math.ceil(fewest), minibatches)


def count_local_steps(sentences: int, settings: Settings, batches: int) -> int:
    return max(1, round(_count_minibatches(sentences, settings) / batches))


def first_release_batches(sentences: int, settings: Settings) -> int:
    """Its checkpoints do not say."""
    return math.ceil(sentences / (settings.batch_size or _small_minibatch(sentences)))


def _count_minibatches(sentences: int, settings: Settings) -> int:
    """The sentences of a step share the work on their weights; but an epoch needs enough steps."""
    usual = max(_small_minibatch(sentences), min(sentences // 1000, 1024))
    return math.ceil(sentences / (settings.batch_size or usual))


def _small_minibatch(sentences: int) -> int:
    return min(max(sentences // 100, 64), 256)


def most_clients(sentences: int) -> int:
    """A slow start, by the sentences so far. The first move the weights furthest, so staleness hurts most."""
    return _FIRST_CLIENTS + sentences // _SENTENCES_A_CLIENT


def least_gain(min_gain: float, staleness: float, batches: int) -> float:
    """Stale changes are cut short, so an epoch gains less, the greater a share of it is in flight."""
    return min_gain / (1 + _PATIENCE_WITH_STALENESS * max(staleness - _HARMLESS_STALENESS, 0) / batches)


def has_converged(score: float, best: float, min_gain: float, staleness: float, batches: int) -> bool:
    """The stopping rule, on an epoch's held-out log-likelihood and the best before it."""
    return score - best <= least_gain(min_gain, staleness, batches) * abs(best)


def has_seen_enough(epochs: int, sentences: int, batches: int, staleness: float) -> bool:
    """A larger corpus makes each sentence dearer, and needs fewer passes. But changes that are in flight
    together move a frequent weight only once, so it takes enough such rounds too."""
    return epochs * sentences >= _ENOUGH_SENTENCES and epochs * batches / (staleness + 1) >= _ENOUGH_ROUNDS
