"""What goes into a decoder besides the lattice, and what comes out."""

from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.table import SILENT, Phrases
from sinuhe.compiled import inline

# `source` is the position of a source word that this one translates.
WORD = np.dtype([("word", np.int32), ("source", np.int16), ("copied", np.bool_)], align=True)


class Fallbacks(NamedTuple):
    """Extra one-word occurrences, for words that the table cannot translate alone. Their model score is 0."""

    first: np.ndarray  # int64[source tokens + 1]: the fallbacks of each token
    words: np.ndarray  # WORD, without `source`
    word_offsets: np.ndarray  # int64[fallbacks + 1]
    features: np.ndarray  # float64[fallbacks, features]


class Results(NamedTuple):
    """The hypotheses of a batch of sentences, the best first for each."""

    first: np.ndarray  # int64[sentences + 1]: the hypotheses of each sentence
    words: np.ndarray  # WORD
    word_offsets: np.ndarray  # int64[hypotheses + 1]
    scores: np.ndarray  # float64[hypotheses]
    features: np.ndarray  # float64[hypotheses, features]


def new_results(sentences: int, hypotheses: int, words: int, features: int) -> Results:
    return Results(
        np.zeros(sentences + 1, np.int64),
        np.empty(words, WORD),
        np.zeros(hypotheses + 1, np.int64),
        np.zeros(hypotheses),
        np.zeros((hypotheses, features)),
    )


def trimmed(results: Results) -> Results:
    size = results.first[-1]
    words = results.words[: results.word_offsets[size]].copy()
    return Results(
        results.first, words, results.word_offsets[: size + 1], results.scores[:size], results.features[:size]
    )


@inline
def write_tokens(phrases: Phrases, first: int, stop: int, start: int, words: np.ndarray, size: int) -> int:
    """Append these target tokens of an occurrence at `start`, less the silent ones; return the new size."""
    for token in range(first, stop):
        if phrases.target_tokens[token] != SILENT:
            offset = 0
            while phrases.links[token] >> offset & 1 == 0:
                offset += 1
            word = words[size]
            word.word, word.source, word.copied = phrases.target_tokens[token], start + offset, False
            size += 1
    return size


@inline
def write_fallback(fallbacks: Fallbacks, fallback: int, start: int, words: np.ndarray, size: int) -> int:
    for token in range(fallbacks.word_offsets[fallback], fallbacks.word_offsets[fallback + 1]):
        words[size] = fallbacks.words[token]
        words[size].source = start
        size += 1
    return size
