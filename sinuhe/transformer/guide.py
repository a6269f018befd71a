"""The expected counts of n-grams in some translations, which guide the network (Stahlberg et al. 2017).

As in BLEU, an n-gram earns no more than its expected count, however often it is written (DeNero et al. 2009).
"""

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.arrays.ragged import Ragged
from sinuhe.transformer.subwords import START

ORDERS = 4
_SYMBOL_BITS = 16  # a key is the hash of a sentence and a context, and in these bits the next symbol
_SYMBOL_MASK = (1 << _SYMBOL_BITS) - 1
_MULTIPLIER = 0x5851F42D4C957F2D


def _contexts(sentences: np.ndarray, histories: np.ndarray) -> np.ndarray:
    """int64[ORDERS, rows], from histories [rows, ORDERS - 1] whose latest symbol is the first."""
    hashes = [(sentences.astype(np.int64) + 1) * _MULTIPLIER]
    for symbols in histories.T:
        hashes.append(((hashes[-1] >> 29 ^ hashes[-1]) + symbols + 1) * _MULTIPLIER)
    return np.stack(hashes) & ~_SYMBOL_MASK


def _keys(targets: Ragged, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the n-grams that each symbol ends, int64[ORDERS, symbols]; and the row of each symbol."""
    rows = np.repeat(np.arange(targets.size), np.diff(targets.offsets))
    earlier = np.arange(len(rows))[:, None] - np.arange(1, ORDERS)
    histories = np.where(earlier >= targets.offsets[rows, None], targets.tokens[earlier.clip(0)], START)
    return _contexts(sentences[rows], histories) | targets.tokens, rows


class Guide:
    """Of a batch of sentences. Targets end with END, and `sentences` tells whose each one is."""

    def __init__(self, targets: Ragged, sentences: np.ndarray, probabilities: np.ndarray) -> None:
        keys, rows = _keys(targets, sentences)
        self._orders = [
            (known, np.bincount(numbers, probabilities[rows]))
            for known, numbers in (np.unique(own, return_inverse=True) for own in keys)
        ]

    def totals(self, targets: Ragged, sentences: np.ndarray) -> np.ndarray:
        """float[targets, ORDERS]: what their n-grams earn."""
        keys, rows = _keys(targets, sentences)
        sums = []
        for wanted, (known, expected) in zip(keys, self._orders, strict=True):
            numbers = np.searchsorted(known, wanted).clip(max=len(known) - 1)
            pairs, counts = np.unique(
                (rows * len(known) + numbers)[known[numbers] == wanted], return_counts=True
            )
            own_rows, numbers = np.divmod(pairs, len(known))
            sums.append(np.bincount(own_rows, np.minimum(counts, expected[numbers]), targets.size))
        return np.column_stack(sums)

    def add_to(
        self,
        scores: np.ndarray,
        sentences: np.ndarray,
        read: np.ndarray,
        places: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """To scores [rows, places], what each symbol would earn after `read`, which starts with START.

        `places` [sentences, symbols] has the column of each symbol, or -1. A sentence's rows are together.
        """
        histories = read[:, np.arange(read.shape[1] - 1, read.shape[1] - ORDERS, -1).clip(0)]
        contexts = _contexts(sentences.repeat(len(read) // len(sentences)), histories)
        for size, (own, (known, expected)) in enumerate(zip(contexts, self._orders, strict=True)):
            _add_order(scores, read, places, size, own, known, expected, weights[size])


@kernel
def _add_order(
    scores: np.ndarray,
    read: np.ndarray,
    places: np.ndarray,
    size: int,
    contexts: np.ndarray,
    known: np.ndarray,
    expected: np.ndarray,
    weight: float,
) -> None:
    """For the n-grams whose context has `size` symbols."""
    length, written = read.shape[1], np.zeros(scores.shape[1])
    for row, context in enumerate(contexts):
        own, columns = read[row], places[row * len(places) // len(read)]
        written[:] = 0
        for at in range(1, length):
            is_same = columns[own[at]] >= 0
            for back in range(1, size + 1):
                is_same &= own[max(at - back, 0)] == own[max(length - back, 0)]
            written[columns[own[at]]] += is_same
        number = np.searchsorted(known, context)
        while number < len(known) and known[number] & ~_SYMBOL_MASK == context:
            column = columns[known[number] & _SYMBOL_MASK]
            if column >= 0:
                scores[row, column] += weight * min(max(expected[number] - written[column], 0.0), 1.0)
            number += 1
