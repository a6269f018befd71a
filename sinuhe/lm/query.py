"""Scoring words with a backoff n-gram model: state in, state out. All logs are natural.

A state stands for the longest suffix of the history that can still change a score, so histories
with one state score alike from there on. State ids rise with the length of that suffix.

A decoder asks one state about many words. So each state's arcs lie together, as a small hash table
of their own, and stay in the processor's cache from one query to the next.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_int, inline

EMPTY_STATE = 0
FREE = -1  # the `word` of an unused slot

# The internal ids that follow the vocabulary's, as offsets from its size.
START, END, UNK = range(3)
MARKERS = 3

_GOLDEN_RATIO = 0x9E3779B1  # in 32 bits, for Fibonacci hashing

ARC = np.dtype([("word", "i4"), ("logprob", "f4"), ("next_state", "i4")])
# `followers` has bit (word % 32) set for each arc, which spares most probes that would find nothing.
STATE = np.dtype([("backoff", "f4"), ("shorter", "i4"), ("followers", "u4"), ("first_slot", "u4")])


class LanguageModel(NamedTuple):
    unigrams: np.ndarray  # ARC[vocabulary + MARKERS]; a word that the model lacks has a copy of UNK's
    arcs: np.ndarray  # ARC[slots + 1]; a state's slots end where the next state's begin
    states: np.ndarray  # STATE[states + 1]; the last only ends the slots of the one before


@inline
def follower_bit(word: int) -> np.uint32:
    return np.uint32(1 << (word & 31))


@inline
def find_slot(lm: LanguageModel, state: int, word: int) -> np.uint32:
    """The slot of this arc; or else the free slot where it would go, or any slot if none is free."""
    first = as_int(lm.states[np.uint32(state)]["first_slot"])
    stop = as_int(lm.states[np.uint32(state + 1)]["first_slot"])
    slot = first + ((as_int(word) * _GOLDEN_RATIO & 0xFFFFFFFF) * (stop - first) >> 32)
    for _ in range(stop - first):
        found = lm.arcs[np.uint32(slot)]["word"]
        if (found == word) | (found == FREE):
            break
        slot = slot + 1 if slot + 1 < stop else first
    return np.uint32(slot)


@inline
def _marker(lm: LanguageModel, offset: int) -> int:
    return len(lm.unigrams) - MARKERS + offset


@inline
def _follow(lm: LanguageModel, state: int, internal_id: int) -> tuple[float, int]:
    unigram = lm.unigrams[np.uint32(internal_id)]
    word = unigram["word"]
    backoff = 0.0
    while state != EMPTY_STATE:
        context = lm.states[np.uint32(state)]
        if context["followers"] & follower_bit(word):
            arc = lm.arcs[find_slot(lm, state, word)]
            if arc["word"] == word:
                return backoff + arc["logprob"], as_int(arc["next_state"])
        backoff += context["backoff"]
        state = context["shorter"]
    return backoff + unigram["logprob"], as_int(unigram["next_state"])


@inline
def start_state(lm: LanguageModel) -> int:
    return as_int(lm.unigrams[_marker(lm, START)]["next_state"])


@inline
def advance(lm: LanguageModel, state: int, word: int) -> tuple[float, int]:
    """log P(word | state) and the next state. Any id that the model does not know scores as <unk>."""
    in_vocabulary = 0 <= word < len(lm.unigrams) - MARKERS
    return _follow(lm, as_int(state), word if in_vocabulary else _marker(lm, UNK))


@inline
def finish(lm: LanguageModel, state: int) -> float:
    """log P(end of sentence | state)."""
    return _follow(lm, as_int(state), _marker(lm, END))[0]


@inline
def knows(lm: LanguageModel, word: int) -> bool:
    return 0 <= word < len(lm.unigrams) - MARKERS and lm.unigrams[word]["word"] == word


def check_language_model(lm: LanguageModel) -> bool:
    """Whether every query stays inside these arrays, ends, and gives a finite score."""
    for array, dtype, least in zip(lm, (ARC, ARC, STATE), (MARKERS, 1, 2), strict=True):
        if array.dtype != dtype or array.ndim != 1 or not least <= len(array) < 2**31:
            return False
    shorter, first_slot = lm.states["shorter"][1:], lm.states["first_slot"]
    return bool(
        _arcs_are_sound(lm.unigrams, 0, lm)
        and _arcs_are_sound(lm.arcs, FREE, lm)
        and (first_slot[:-1] <= first_slot[1:]).all()
        and first_slot[-1] < len(lm.arcs)
        and np.isfinite(lm.states["backoff"]).all()
        and ((shorter >= 0) & (shorter <= np.arange(len(shorter)))).all()
    )


def _arcs_are_sound(arcs: np.ndarray, lowest_word: int, lm: LanguageModel) -> bool:
    return bool(
        lowest_word <= arcs["word"].min() <= arcs["word"].max() < len(lm.unigrams)
        and 0 <= arcs["next_state"].min() <= arcs["next_state"].max() < len(lm.states) - 1
        and np.isfinite(arcs["logprob"]).all()
    )
