"""How an epoch is cut up, how many clients share it, and when training stops."""

import math

from sinuhe.settings import Settings

_STEPS_AN_EPOCH, _SMALLEST_MINIBATCH, _LARGEST_MINIBATCH = 100, 64, 256
_BATCHES_A_WORKER, _FEWEST_BATCHES = 16, 32
_LARGEST_BATCH = 4096  # sentences, with up to `_USUAL_TRANSLATIONS` for a phrase; it must fit a message
_USUAL_TRANSLATIONS = 20
_FIRST_CLIENTS, _STEPS_A_CLIENT = 4, 32
_HARMLESS_STALENESS = 3
_PATIENCE_WITH_STALENESS = 15
_ENOUGH_SENTENCES = 1_500_000


def count_minibatches(sentences: int, settings: Settings) -> int:
    """The sentences of a step share the work on their weights; but an epoch needs enough steps."""
    usual = min(max(sentences // _STEPS_AN_EPOCH, _SMALLEST_MINIBATCH), _LARGEST_MINIBATCH)
    return math.ceil(sentences / (settings.batch_size or usual))


def choose_local_steps(sentences: int, settings: Settings, workers: int) -> int:
    """The minibatches of a batch. More spare the network; but little of an epoch may be in flight."""
    minibatches = count_minibatches(sentences, settings)
    largest = _LARGEST_BATCH * _USUAL_TRANSLATIONS // max(settings.max_translations, _USUAL_TRANSLATIONS)
    fewest_batches = max(_FEWEST_BATCHES, _BATCHES_A_WORKER * workers, sentences / largest)
    return max(1, round(minibatches / fewest_batches))


def count_batches(sentences: int, settings: Settings, local_steps: int) -> int:
    return math.ceil(count_minibatches(sentences, settings) / local_steps)


def most_clients(steps: int) -> int:
    """A slow start. The first local steps move the weights furthest, so they suffer most from staleness."""
    return _FIRST_CLIENTS + steps // _STEPS_A_CLIENT


def least_gain(min_gain: float, staleness: float, batches: int) -> float:
    """Stale changes are cut short, so an epoch gains less, the greater a share of it is in flight."""
    return min_gain / (1 + _PATIENCE_WITH_STALENESS * max(staleness - _HARMLESS_STALENESS, 0) / batches)


def has_converged(score: float, best: float, min_gain: float, staleness: float, batches: int) -> bool:
    """The stopping rule, on an epoch's held-out log-likelihood and the best before it."""
    return score - best <= least_gain(min_gain, staleness, batches) * abs(best)


def has_seen_enough(sentences: int, epochs: int) -> bool:
    """A larger corpus makes each sentence dearer, and needs fewer passes."""
    return sentences * epochs >= _ENOUGH_SENTENCES
