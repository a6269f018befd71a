"""Growing a small or noisy seed dictionary, by turns mapping with it and inducing it anew.

After Artetxe, Labaka and Agirre (ACL 2017). Pairs are induced in both directions, by CSLS, among
the most frequent words. Early rounds drop matches at random, which shakes off a poor first mapping.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.embeddings.mapping import Recipe, fit, normalize
from sinuhe.embeddings.neighbours import Matches, nearest
from sinuhe.embeddings.vectors import Vectors
from sinuhe.progress import progress

_NEIGHBOURHOOD = 10
_LEAST_GAIN = 2e-4  # of mean cosine


class _Phase(NamedTuple):
    words: int
    kept: float  # the chance that a match may be chosen
    rounds: int  # at most
    patience: int  # rounds without a gain that end the phase


_PHASES = (_Phase(4000, 0.3, 100, 5), _Phase(4000, 1, 20, 1), _Phase(20_000, 1, 3, 1))


def identical_pairs(source: Vectors, target: Vectors, *, numerals_only: bool = False) -> np.ndarray:
    """int64[pairs, 2]: the rows of the words that are spelled alike in both languages."""
    words = (word for word in source.words if word in target.rows and (word.isdecimal() or not numerals_only))
    return np.array([(source.rows[word], target.rows[word]) for word in words], np.int64).reshape(-1, 2)


def self_learn(source: np.ndarray, target: np.ndarray, pairs: np.ndarray, seed: int = 1) -> np.ndarray:
    """A dictionary of row pairs to `fit` with, grown from `pairs`. Rows are in order of frequency."""
    random = np.random.default_rng(seed)
    source, target = (normalize(matrix.copy(), ("unit", "center", "unit")) for matrix in (source, target))
    with progress("Self-learning, rounds") as advance:
        for phase in _PHASES:
            best_cosine, stalled = -1.0, 0
            for _ in range(phase.rounds):
                mapping = fit(source, target, pairs, Recipe())
                mapped = source[: phase.words] @ mapping.source, target[: phase.words] @ mapping.target
                pairs, mutual, cosine = _induce(*mapped, phase.kept, random)
                stalled = 0 if cosine > best_cosine + _LEAST_GAIN else stalled + 1
                best_cosine = max(best_cosine, cosine)
                advance(1)
                if stalled == phase.patience:
                    break
    return mutual


def _induce(
    source: np.ndarray, target: np.ndarray, kept: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, float]:
    """The pairs chosen by each side, those chosen by both, and the mean cosine of nearest neighbours."""
    forward, backward = nearest(source, target, _NEIGHBOURHOOD), nearest(target, source, _NEIGHBOURHOOD)
    targets, sources = _choose(forward, backward, kept, random), _choose(backward, forward, kept, random)
    by_source = np.column_stack([np.arange(len(source)), targets])
    by_target = np.column_stack([sources, np.arange(len(target))])
    mutual = by_source[sources[targets] == by_source[:, 0]]
    cosine = (forward.scores[:, 0].mean() + backward.scores[:, 0].mean()) / 2
    return np.concatenate([by_source, by_target]), mutual, float(cosine)


def _choose(matches: Matches, reverse: Matches, kept: float, random: np.random.Generator) -> np.ndarray:
    """Each word's best match by CSLS, among those of its nearest neighbours that are not dropped."""
    scores = 2 * matches.scores - reverse.scores.mean(axis=1)[matches.rows]
    scores[random.random(scores.shape) >= kept] = -np.inf
    return matches.rows[np.arange(len(scores)), scores.argmax(axis=1)]
