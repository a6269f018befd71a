"""From n-grams listed order by order to the states and arcs that are queried, and back."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import lean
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

_SCANNED_ARCS = 4  # a state with more arcs than this gets two slots for each


class Level(NamedTuple):
    """The n-grams of one order. Unigrams are indexed by word, and both their links are 0."""

    context: np.ndarray  # int32, the n-gram without its last word, as an index into the level below
    suffix: np.ndarray  # int32, the n-gram without its first word, likewise
    logprob: np.ndarray  # float32
    backoff: np.ndarray  # float32, for when this n-gram is the context


def build_automaton(levels: list[Level], known: np.ndarray) -> LanguageModel:
    """`known` marks the unigrams that the model has. `levels` is emptied, to free memory on the way."""
    slots = [_count_slots(level, above) for level, above in pairwise(levels)]
    slots.append(np.zeros(len(levels[-1].logprob), np.uint32))
    # An n-gram is worth remembering if it can be extended or has a backoff weight to charge.
    is_state = [(count > 0) | (level.backoff != 0) for count, level in zip(slots, levels, strict=True)]
    lm = _allocate([count[marks] for count, marks in zip(slots, is_state, strict=True)], len(known))
    del slots

    level = levels.pop(0)
    words = np.arange(len(known), dtype=np.int32)
    reached, free_id = _add_states(lm.states, 1, level, is_state[0], np.array([EMPTY_STATE], np.int32))
    lm.unigrams["word"], lm.unigrams["logprob"], lm.unigrams["next_state"] = words, level.logprob, reached
    lm.unigrams[~known] = lm.unigrams[UNK - MARKERS]

    for marks in is_state[1:]:
        level, below = levels.pop(0), reached
        words = words[level.suffix]
        reached, free_id = _add_states(lm.states, free_id, level, marks, below)
        _add_arcs(lm, below[level.context], words, level.logprob, reached)
    return lm


def _count_slots(level: Level, above: Level) -> np.ndarray:
    return slots_for(np.bincount(above.context, minlength=len(level.logprob)))


def slots_for(arcs: np.ndarray) -> np.ndarray:
    return np.where(arcs > _SCANNED_ARCS, 2 * arcs, arcs).astype(np.uint32)


def lay_out(
    size: int, states: np.ndarray, words: np.ndarray, logprobs: np.ndarray, next_states: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`size` states with their arcs, to become a stretch of a model. Their slots are numbered from 0."""
    lm = _allocate([slots_for(np.bincount(states, minlength=size))], 0)
    _add_arcs(lm, states + np.int32(1), words, logprobs, next_states)
    return lm.states[1:-1], lm.arcs[:-1]


def _allocate(slots_of_states: list[np.ndarray], unigrams: int) -> LanguageModel:
    """The empty state, whose arcs are the unigrams, has no slots."""
    slot_ends = np.concatenate([np.zeros(2, np.uint32), *slots_of_states]).cumsum(dtype=np.uint32)
    states, arcs = np.zeros(len(slot_ends), STATE), np.zeros(int(slot_ends[-1]) + 1, ARC)
    states["first_slot"] = slot_ends
    arcs["word"] = FREE
    return LanguageModel(np.zeros(unigrams, ARC), arcs, states)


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


@lean
def _add_arcs(
    lm: LanguageModel, states: np.ndarray, words: np.ndarray, logprobs: np.ndarray, next_states: np.ndarray
) -> None:
    for index in range(len(words)):
        arc = lm.arcs[find_slot(lm, states[index], words[index])]
        arc["word"], arc["logprob"], arc["next_state"] = words[index], logprobs[index], next_states[index]
        lm.states[states[index]]["followers"] |= follower_bit(words[index])


class Order(NamedTuple):
    """Where the n-grams of one length are."""

    slots: np.ndarray  # ARC
    used: np.ndarray  # bool, for each slot
    bounds: np.ndarray  # of each context's slots, by the context's rank among the states of its length
    states: range  # those of this length


def walk_orders(lm: LanguageModel) -> Iterator[Order]:
    slots, used = lm.unigrams, lm.unigrams["word"] == np.arange(len(lm.unigrams))
    bounds, states = np.array([0, len(slots)]), range(EMPTY_STATE, EMPTY_STATE + 1)
    while len(slots):
        states = range(states.stop, int(slots["next_state"].max(initial=states.stop - 1)) + 1)
        yield Order(slots, used, bounds, states)
        bounds = lm.states["first_slot"][states.start : states.stop + 1]
        slots = lm.arcs[bounds[0] : bounds[-1]]
        used = slots["word"] != FREE


def count_ngrams(lm: LanguageModel) -> list[int]:
    """The number of n-grams of each order, as an ARPA file's header gives them."""
    return [int(np.count_nonzero(order.used)) for order in walk_orders(lm)]
