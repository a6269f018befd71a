"""Lexical features of biphrases from the shared space.

p(t|s) is a softmax of cosines over the target words, and p(s|t) the reverse. A biphrase scores the
sum, over the words of one side, of the best log probability given a word that each is linked to.
Links stay inside parts, so the scores add up over overlaps.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline, lean
from sinuhe.biphrases.table import BORROWED, SILENT, Phrases
from sinuhe.embeddings.aligned_words import AlignedWords
from sinuhe.embeddings.language import Language
from sinuhe.embeddings.retrieval import Retrieval, hubness
from sinuhe.tasks.scratch import Scratch

INVERSE_TEMPERATURE = 15
FLOOR = -15.0
_PIVOTS = 3000  # the most frequent words stand for the whole vocabulary in the softmax
_CACHE_BITS = 20
_NO_SCORE = -1e9


class Side(NamedTuple):
    rows: np.ndarray  # int32[vocabulary]: into `vectors`, or -1
    vectors: np.ndarray  # float32[rows, dimensions]
    hubness: np.ndarray  # float32[vocabulary]: log p(other word | this) = β · (cosine − this)
    neutral: float  # the score of a word of this side that has no link between vectors


class _Cosines(NamedTuple):
    """The same word pairs come up in biphrase after biphrase, so the latest of each hash is remembered."""

    keys: np.ndarray  # int64
    values: np.ndarray  # float32


def sides_of(source: Language, target: Language, aligned: AlignedWords) -> tuple[Side, Side]:
    """The neutral score is the mean over aligned words, so lacking a vector is neither good nor bad."""
    source_hubness, target_hubness = _hubness(source, target), _hubness(target, source)
    known = (source.rows[aligned.sources] >= 0) & (target.rows[aligned.targets] >= 0)
    sources, targets = aligned.sources[known], aligned.targets[known]
    cosines = np.einsum(
        "ij,ij->i", source.vectors.matrix[source.rows[sources]], target.vectors.matrix[target.rows[targets]]
    )

    def neutral(given_hubness: np.ndarray) -> float:
        scores = np.clip(INVERSE_TEMPERATURE * (cosines - given_hubness), FLOOR, 0)
        return float(np.average(scores, weights=aligned.counts[known])) if known.any() else 0.0

    return (
        Side(source.rows, source.vectors.matrix, source_hubness, neutral(target_hubness[targets])),
        Side(target.rows, target.vectors.matrix, target_hubness, neutral(source_hubness[sources])),
    )


def _hubness(language: Language, other: Language) -> np.ndarray:
    pivots = other.rows[np.argsort(-other.counts, kind="stable")]
    pivots = np.unique(pivots[pivots >= 0][:_PIVOTS])
    values = np.zeros(len(language.rows), np.float32)
    if len(pivots):
        known = language.rows >= 0
        words = language.vectors.matrix[language.rows[known]]
        values[known] = hubness(
            words, other.vectors.matrix[pivots], Retrieval("invsoftmax", INVERSE_TEMPERATURE)
        )
    return values


def score_biphrases(
    phrases: Phrases, source: Side, target: Side, scratch: Scratch | None = None
) -> np.ndarray:
    """float32[biphrases, 2]: the target given the source, and the source given the target."""
    scores = (scratch or Scratch()).zeros((len(phrases.source_offsets) - 1, 2), np.float32)
    cache = _Cosines(np.full(1 << _CACHE_BITS, -1, np.int64), np.zeros(1 << _CACHE_BITS, np.float32))
    _score_biphrases(phrases, source, target, cache, np.empty(8, np.float64), scores)
    return scores


@inline
def _cosine(source: Side, source_id: int, target: Side, target_id: int, cache: _Cosines) -> float:
    key = np.int64(source_id) << 32 | target_id
    slot = (key * 0x2545F4914F6CDD1D >> 40) & (len(cache.keys) - 1)
    if cache.keys[slot] != key:
        left, right = source.vectors[source.rows[source_id]], target.vectors[target.rows[target_id]]
        total = 0.0
        for dimension in range(len(left)):
            total += left[dimension] * right[dimension]
        cache.keys[slot], cache.values[slot] = key, total
    return cache.values[slot]


@inline
def _word_score(best: float, neutral: float) -> float:
    return neutral if best == _NO_SCORE else min(max(INVERSE_TEMPERATURE * best, FLOOR), 0.0)


@lean
def _score_biphrases(
    phrases: Phrases, source: Side, target: Side, cache: _Cosines, source_best: np.ndarray, scores: np.ndarray
) -> None:
    for biphrase in range(len(scores)):
        words = phrases.source_tokens[phrases.source_offsets[biphrase] : phrases.source_offsets[biphrase + 1]]
        for position in range(len(words)):
            source_best[position] = _NO_SCORE
        for token in range(phrases.target_offsets[biphrase], phrases.target_offsets[biphrase + 1]):
            word, links, best = phrases.target_tokens[token], phrases.links[token], _NO_SCORE
            if word == SILENT:
                continue
            if not links & BORROWED and target.rows[word] >= 0:
                for position in range(len(words)):
                    if links >> position & 1 and source.rows[words[position]] >= 0:
                        cosine = _cosine(source, words[position], target, word, cache)
                        best = max(best, cosine - source.hubness[words[position]])
                        source_best[position] = max(source_best[position], cosine - target.hubness[word])
            scores[biphrase, 0] += _word_score(best, target.neutral)
        for position in range(len(words)):
            scores[biphrase, 1] += _word_score(source_best[position], source.neutral)
