"""What goes into a decoder besides the lattice, and what comes out."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline
from sinuhe.biphrases.table import MAX_TARGET, SILENT, Phrases, first_link
from sinuhe.model.lattice import Lattices

NONE = -1

# `source` is the position of the first source word that this one translates, and `step` is the
# number, within its hypothesis, of the step that wrote it.
WORD = np.dtype([("word", "i4"), ("source", "i2"), ("step", "u1"), ("copied", "?")], align=True)
# A maximal occurrence over [start, end), or a fallback; the other of the two is NONE. `overlap` is the
# biphrase that it shares with the step before, or NONE.
TAKEN = np.dtype([(name, "i4") for name in ("start", "end", "biphrase", "fallback", "overlap")])


class Fallbacks(NamedTuple):
    """Occurrences from outside the table, without parts and with model score 0."""

    first: np.ndarray  # int64[source tokens + 1]: those that start at each token
    lengths: np.ndarray  # int64[fallbacks], in source tokens: at most MAX_SOURCE
    words: np.ndarray  # WORD, whose `source` counts from the fallback's start
    word_offsets: np.ndarray  # int64[fallbacks + 1]
    features: np.ndarray  # float64[fallbacks, features]


class Results(NamedTuple):
    """The hypotheses of a batch of sentences, the best first for each."""

    first: np.ndarray  # int64[sentences + 1]: the hypotheses of each sentence
    words: np.ndarray  # WORD
    word_offsets: np.ndarray  # int64[hypotheses + 1]
    steps: np.ndarray  # TAKEN: in target order from beam search, in source order from the vanilla decoder
    step_offsets: np.ndarray  # int64[hypotheses + 1]
    scores: np.ndarray  # float64[hypotheses]
    features: np.ndarray  # float64[hypotheses, features]


def new_results(lattices: Lattices, fallbacks: Fallbacks, nbest: int) -> Results:
    sentences, tokens = len(lattices.sizes), lattices.offsets[-1] + 1  # a spare record, for swaps
    return Results(
        np.zeros(sentences + 1, np.int64),
        np.empty((tokens * MAX_TARGET + len(fallbacks.words)) * nbest, WORD),
        np.zeros(sentences * nbest + 1, np.int64),
        np.empty(tokens * nbest, TAKEN),
        np.zeros(sentences * nbest + 1, np.int64),
        np.zeros(sentences * nbest),
        np.zeros((sentences * nbest, fallbacks.features.shape[1])),
    )


def trimmed(results: Results) -> Results:
    size = results.first[-1]
    return Results(
        results.first,
        results.words[: results.word_offsets[size]],
        results.word_offsets[: size + 1],
        results.steps[: results.step_offsets[size]],
        results.step_offsets[: size + 1],
        results.scores[:size],
        results.features[:size],
    )


@inline
def write_tokens(phrases: Phrases, first: int, stop: int, start: int, words: np.ndarray, size: int) -> int:
    """Append these target tokens of an occurrence at `start`, less the silent ones; return the new size."""
    for token in range(first, stop):
        if phrases.target_tokens[token] != SILENT:
            offset = first_link(phrases.links[token])
            word = words[size]
            word.word, word.source, word.copied = phrases.target_tokens[token], start + offset, False
            size += 1
    return size


@inline
def write_fallback(fallbacks: Fallbacks, fallback: int, start: int, words: np.ndarray, size: int) -> int:
    for token in range(fallbacks.word_offsets[fallback], fallbacks.word_offsets[fallback + 1]):
        words[size] = fallbacks.words[token]
        words[size].source += start
        size += 1
    return size
