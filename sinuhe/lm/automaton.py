"""From n-grams listed order by order to the states and arcs that are queried, and back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sinuhe.compiled import lean
from sinuhe.lm.query import (
    ARC,
    EMPTY_STATE,
    FREE,
    MARKERS,
    STATE,
    UNK,
    LanguageModel,
    find_slot,
    follower_bit,
)

_LOAD = 0.7  # the share of slots in use
_BLOCK = 1 << 20  # arcs gathered at a time


class Level(NamedTuple):
    """The n-grams of one order. Unigrams are indexed by word, and both their links are 0."""

    context: np.ndarray  # int32, the n-gram without its last word, as an index into the level below
    suffix: np.ndarray  # int32, the n-gram without its first word, likewise
    logprob: np.ndarray  # float32
    backoff: np.ndarray  # float32, for when this n-gram is the context


def build_automaton(levels: list[Level], known: np.ndarray) -> LanguageModel:
    """`known` marks the unigrams that the model has. `levels` is emptied, to free memory on the way."""
    is_state = _mark_states(levels)
    arcs = np.zeros(int(sum(len(level.logprob) for level in levels[1:]) / _LOAD) + 1, ARC)
    arcs["state"] = FREE
    states = np.zeros(1 + sum(np.count_nonzero(marks) for marks in is_state), STATE)

    level = levels.pop(0)
    words = np.arange(len(known), dtype=np.int32)
    reached, free_id = _add_states(states, 1, level, is_state[0], np.array([EMPTY_STATE], np.int32))
    unigrams = _pack_arcs(level.context, words, level.logprob, reached)
    unigrams[~known] = unigrams[UNK - MARKERS]

    for marks in is_state[1:]:
        level, below = levels.pop(0), reached
        words = words[level.suffix]
        reached, free_id = _add_states(states, free_id, level, marks, below)
        for first in range(0, len(words), _BLOCK):
            block = slice(first, first + _BLOCK)
            packed = _pack_arcs(
                below[level.context[block]], words[block], level.logprob[block], reached[block]
            )
            _insert(packed, arcs, states)
    return LanguageModel(unigrams, arcs, states)


def _mark_states(levels: list[Level]) -> list[np.ndarray]:
    """An n-gram is worth remembering if it can be extended or has a backoff weight to charge."""
    is_state = [level.backoff != 0 for level in levels]
    for marks, above in zip(is_state, levels[1:], strict=False):
        marks[above.context] = True
    return is_state


def _add_states(
    states: np.ndarray, first_id: int, level: Level, is_state: np.ndarray, reached_below: np.ndarray
) -> tuple[np.ndarray, int]:
    """Fill in a level's states. Return the state reached after each n-gram, and the next free id."""
    stop = first_id + int(np.count_nonzero(is_state))
    reached = reached_below[level.suffix]
    states["shorter"][first_id:stop] = reached[is_state]
    states["backoff"][first_id:stop] = level.backoff[is_state]
    reached[is_state] = np.arange(first_id, stop, dtype=np.int32)
    return reached, stop


def _pack_arcs(*columns: np.ndarray) -> np.ndarray:
    arcs = np.empty(len(columns[0]), ARC)
    for field, column in zip(ARC.names or (), columns, strict=True):
        arcs[field] = column
    return arcs


@lean
def _insert(new_arcs: np.ndarray, arcs: np.ndarray, states: np.ndarray) -> None:
    for index in range(len(new_arcs)):
        arc = new_arcs[index]
        arcs[find_slot(arcs, arc["state"], arc["word"])] = arc
        states[arc["state"]]["followers"] |= follower_bit(arc["word"])


def arcs_by_order(lm: LanguageModel) -> Iterator[tuple[np.ndarray, np.ndarray, range]]:
    """For each order: the array that holds its arcs, a mask of them, and the states of that length."""
    table, chosen = lm.unigrams, lm.unigrams["word"] == np.arange(len(lm.unigrams))
    own = range(EMPTY_STATE, EMPTY_STATE + 1)
    while chosen.any():
        own = range(own.stop, int(table["next_state"].max(where=chosen, initial=own.stop - 1)) + 1)
        yield table, chosen, own
        table, chosen = lm.arcs, (lm.arcs["state"] >= own.start) & (lm.arcs["state"] < own.stop)


def count_ngrams(lm: LanguageModel) -> list[int]:
    """The number of n-grams of each order, as an ARPA file's header gives them."""
    return [int(np.count_nonzero(chosen)) for _, chosen, _ in arcs_by_order(lm)]
