"""Choosing a dev set from the corpus."""

import numpy as np

_PAIRS_FOR_EACH_HELD_OUT = 20
_MOST_HELD_OUT = 1000


def hold_out(fingerprints: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the pairs for dev and of the pairs to train on. The two share no fingerprint.

    Pairs that occur once are chosen first, since a repeated one takes all its copies out of training.
    """
    _, first_rows, copies = np.unique(fingerprints, return_index=True, return_counts=True)
    size = min(len(first_rows) // _PAIRS_FOR_EACH_HELD_OUT, _MOST_HELD_OUT)
    order = np.lexsort((np.random.default_rng(seed).random(len(first_rows)), copies))
    dev = np.zeros(len(fingerprints), bool)
    dev[first_rows[order[:size]]] = True
    return dev, ~np.isin(fingerprints, fingerprints[dev])
