"""Reordering n-best lists with the networks that need a whole translation."""

import numpy as np

from sinuhe.corpus.sentences import Sentences, offsets_of
from sinuhe.decode.features import BACKWARD_MODEL, JOINT_MODEL, RESCORING
from sinuhe.decode.results import Results
from sinuhe.neural.ensemble import RESCORERS, Ensemble

_COLUMNS = slice(RESCORING, RESCORING + len(RESCORERS))
_WORDS_AT_ONCE = 20_000


def search_weights(weights: np.ndarray) -> np.ndarray:
    """In search the forward network stands in for the backward one, so that lengths come out right."""
    adjusted = weights.copy()
    adjusted[JOINT_MODEL] += weights[BACKWARD_MODEL]
    return adjusted


def rescore(
    ensemble: Ensemble, source: Sentences, results: Results, weights: np.ndarray, nbest: int
) -> Results:
    owners = np.repeat(np.arange(source.size), np.diff(results.first))
    words = Sentences(results.words, results.word_offsets)
    blocks = 1 + (len(results.words) + np.diff(source.offsets)[owners].sum()) // _WORDS_AT_ONCE
    for rows in np.array_split(np.arange(len(owners)), min(blocks, len(owners))):
        block = words.between(rows[0], rows[-1] + 1)
        target = Sentences(block.tokens["word"], block.offsets)
        results.features[rows, _COLUMNS] = ensemble.score(
            source.take(owners[rows]), target, block.tokens["source"]
        )
    scores = results.features @ weights
    order = np.lexsort((-scores, owners))
    kept = order[np.arange(len(order)) - results.first[owners] < nbest]
    return Results(
        offsets_of(np.minimum(np.diff(results.first), nbest)),
        *words.take(kept),
        *Sentences(results.steps, results.step_offsets).take(kept),
        scores[kept],
        results.features[kept],
    )
