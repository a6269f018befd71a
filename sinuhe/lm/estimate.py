"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as Heafield et al. 2013 state it.

With a the adjusted counts and D the discounts of their order,

    P(w | c) = (a(cw) - D(a(cw))) / Σ a(c·) + backoff(c) · P(w | c without its first word)
    backoff(c) = Σ D(a(c·)) / Σ a(c·)

Below the unigrams is the uniform distribution over the words seen, the sentence end and <unk>.
"""

from collections.abc import Sequence

import numpy as np

from sinuhe.arrays.compiled import lean
from sinuhe.arrays.ragged import Ragged, offsets_of
from sinuhe.lm.automaton import Level, build_automaton
from sinuhe.lm.counting import Counts, count_adjusted
from sinuhe.lm.query import MARKERS, LanguageModel
from sinuhe.progress import log
from sinuhe.tasks.base import Tasks

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


def estimate(
    texts: Sequence[Ragged], vocabulary_size: int, order: int, tasks: Tasks, *, quiet: bool = False
) -> LanguageModel:
    """`quiet` leaves out the notice about fallback discounts, which are normal for word classes."""
    counts = count_adjusted(texts, vocabulary_size, order, tasks)
    known = counts[0].adjusted > 0
    known[-MARKERS:] = True
    discounts = [_discounts(level.adjusted) for level in counts]
    fallen_back = [str(length) for length, found in enumerate(discounts, 1) if found is _FALLBACK_DISCOUNTS]
    if fallen_back and not quiet:
        log.warning(
            "The text is too small or too repetitive to estimate Kneser-Ney discounts for n-grams of length "
            "%s. They fall back to 0.5, 1 and 1.5.",
            ", ".join(fallen_back),
        )
    uniform = 1 / (np.count_nonzero(known) - 1)  # the sentence start is never predicted
    return build_automaton(_interpolate(counts, discounts, float(uniform)), known)


def _discounts(adjusted: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    with_count = np.bincount(np.minimum(adjusted, 5), minlength=6)
    if not with_count[1:4].all():
        return _FALLBACK_DISCOUNTS
    ratio = with_count[1] / (with_count[1] + 2 * with_count[2])
    counts = np.arange(1, 4)
    discounts = counts - (counts + 1) * ratio * with_count[2:5] / with_count[1:4]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS


def _interpolate(counts: list[Counts], discounts: list[np.ndarray], uniform: float) -> list[Level]:
    """`counts` is emptied, to free memory on the way."""
    levels: list[Level] = []
    below: Counts | None = None
    probability = np.array([uniform])
    for discount_of in discounts:
        ngrams = counts.pop(0)
        context = ngrams.suffix if below is None else _find_contexts(ngrams, below, levels[-1].context)
        below = ngrams
        discount = discount_of[np.minimum(ngrams.adjusted, 3)]
        total = np.bincount(context, ngrams.adjusted, len(probability))
        reserved = np.bincount(context, discount, len(probability))
        unextended = total == 0
        total[unextended] = reserved[unextended] = 1
        if levels:
            levels[-1].backoff[:] = np.log(reserved / total)
        probability = probability[ngrams.suffix]
        probability *= reserved[context]
        probability += ngrams.adjusted - discount
        probability /= total[context]
        logprob = np.log(probability).astype(np.float32)
        levels.append(Level(context, ngrams.suffix, logprob, np.zeros(len(logprob), np.float32)))
    return levels


def _find_contexts(ngrams: Counts, below: Counts, contexts_below: np.ndarray) -> np.ndarray:
    """An n-gram's context is its first word followed by the context of its suffix."""
    contexts = contexts_below[ngrams.suffix]
    _extend_left(contexts, ngrams.first_word, offsets_of(np.bincount(below.suffix)), below.first_word)
    return contexts


@lean
def _extend_left(
    ngrams: np.ndarray, words: np.ndarray, extensions: np.ndarray, first_words: np.ndarray
) -> None:
    """Replace each n-gram by the longer one that starts with its word. `extensions` has the offsets
    of each n-gram's range in `first_words`, which is sorted within a range."""
    for index in range(len(ngrams)):
        low, high = extensions[ngrams[index]], extensions[ngrams[index] + 1]
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if first_words[middle] <= words[index] else (low, middle)
        ngrams[index] = low
