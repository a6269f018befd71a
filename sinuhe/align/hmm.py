"""The posterior of each link in one direction, under Model 1 or the HMM (Vogel, Ney and Tillmann 1996).

Each *generated* word comes from one *given* word, or from none. The HMM's state is the position of the
last given word that was used: 0 at the start, then from 1. It ends with a jump past the last word.
"""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_index, lean, routine
from sinuhe.arrays.links import LINK_MASK

LONGEST = LINK_MASK + 1  # words of a sentence
NO_JUMP = LONGEST + 1  # the place of distance 0 among the jumps
JUMPS = 2 * NO_JUMP + 1
TENSION = 2.0  # how much Model 1 prefers the diagonal

_LEAST_STATE = 1e-6  # paths that are less likely than these are not followed
_LEAST_POSTERIOR = 1e-4


class Direction(NamedTuple):
    """For a batch of pairs. A cell's lexical weight is (count + smoothing[generated]) × scale[given]."""

    given_offsets: np.ndarray  # int64[pairs + 1]
    generated_offsets: np.ndarray
    scale: np.ndarray  # float32[given tokens]
    smoothing: np.ndarray  # float32[generated tokens]
    unlinked: np.ndarray  # float32[generated tokens]: the weight of coming from no word
    classes: np.ndarray  # int32[generated tokens]: the row of `jumps` by which the word is reached
    jumps: np.ndarray  # float32[classes, JUMPS]; row 0 is for the jump past the last word
    source_is_given: bool


class _Work(NamedTuple):
    """For one pair: a row for each generated word, and a column for each state."""

    lexical: np.ndarray
    linked: np.ndarray  # the forward probability with the word linked; in the end, the posterior
    forward: np.ndarray  # before the word
    backward: np.ndarray  # one row
    unlinked: np.ndarray  # one column
    classes: np.ndarray  # one column
    likely: np.ndarray  # the states of one row whose posterior counts


def posteriors(direction: Direction, counts: np.ndarray, with_jumps: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, from its count; and the expected jumps. Without jumps, this is Model 1."""
    size = LONGEST + 1
    lexical, linked, forward = np.zeros((3, size, size), np.float32)
    backward, unlinked = np.zeros((2, size), np.float32)
    work = _Work(lexical, linked, forward, backward, unlinked, *np.zeros((2, size), np.uint32))
    result, jump_counts = np.empty_like(counts), np.zeros(direction.jumps.shape)
    _fill_posteriors(direction, counts, with_jumps, work, result, jump_counts)
    return result, jump_counts


@lean
def _fill_posteriors(
    direction: Direction,
    counts: np.ndarray,
    with_jumps: bool,
    work: _Work,
    result: np.ndarray,
    jump_counts: np.ndarray,
) -> None:
    first_cell = 0
    for pair in range(len(direction.given_offsets) - 1):
        given, generated = direction.given_offsets[pair], direction.generated_offsets[pair]
        states = direction.given_offsets[pair + 1] - given
        words = direction.generated_offsets[pair + 1] - generated
        state_step, word_step = (words, 1) if direction.source_is_given else (1, states)
        for word in range(words):
            work.unlinked[word] = direction.unlinked[generated + word]
            work.classes[word] = direction.classes[generated + word]
            work.lexical[word, 0] = 0
            smoothing, cell = direction.smoothing[generated + word], first_cell + word * word_step
            for at in range(states):
                count = counts[np.uint64(cell + at * state_step)] + smoothing
                work.lexical[word, at + 1] = count * direction.scale[np.uint64(given + at)]
        if with_jumps:
            _forward(work, direction.jumps, states, words)
            _backward(work, direction.jumps, states, words, jump_counts)
        else:
            _near_diagonal(work, states, words)
        for word in range(words):
            for at in range(states):
                result[np.uint64(first_cell + word * word_step + at * state_step)] = work.linked[word, at + 1]
        first_cell += states * words


@routine
def _near_diagonal(work: _Work, states: int, words: int) -> None:
    for word in range(words):
        total = 0.0
        for at in range(states):
            prior = 1 / (1 + TENSION * abs((at + 0.5) / states - (word + 0.5) / words)) ** 2
            work.linked[word, at + 1] = prior * work.lexical[word, at + 1]
            total += prior * (work.lexical[word, at + 1] + work.unlinked[word])
        for at in range(states):
            work.linked[word, at + 1] /= total


@routine
def _forward(work: _Work, jumps: np.ndarray, states: int, words: int) -> None:
    """Each word's weights are divided by their total, so that every row of `forward` adds up to 1."""
    for state in range(states + 1):
        work.forward[0, state] = state == 0
    for word in range(words):
        for state in range(states + 1):
            work.linked[word, state] = 0
        for before in range(states + 1):
            mass, row = work.forward[word, before], work.classes[word]
            if mass > 0:
                for state in range(states + 1):
                    work.linked[word, state] += mass * jumps[row, np.uint64(NO_JUMP - before + state)]
        total = work.unlinked[word]
        for state in range(states + 1):
            work.linked[word, state] *= work.lexical[word, state]
            total += work.linked[word, state]
        share = np.float32(1) / total
        work.unlinked[word] *= share
        for state in range(states + 1):
            work.linked[word, state] *= share
            work.lexical[word, state] *= share
            mass = work.linked[word, state] + work.forward[word, state] * work.unlinked[word]
            work.forward[word + 1, state] = mass if mass > _LEAST_STATE else 0


@routine
def _backward(work: _Work, jumps: np.ndarray, states: int, words: int, jump_counts: np.ndarray) -> None:
    end, total = NO_JUMP + states + 1, 0.0
    for state in range(states + 1):
        total += work.forward[words, state] * jumps[0, end - state]
    for state in range(states + 1):
        work.backward[state] = jumps[0, end - state] / total if work.forward[words, state] > 0 else 0
        jump_counts[0, end - state] += work.forward[words, state] * work.backward[state]
    for word in range(words - 1, -1, -1):
        likely, row = 0, work.classes[word]
        for state in range(states + 1):
            work.linked[word, state] *= work.backward[state]
            work.lexical[word, state] *= work.backward[state]
            work.likely[likely] = state
            likely += work.linked[word, state] > _LEAST_POSTERIOR
        for before in range(states + 1):
            mass, onward = work.forward[word, before], np.float32(0)
            if mass > 0:
                onward = work.backward[before] * work.unlinked[word]
                for number in range(likely):
                    reached = work.likely[number]
                    jump = as_index(NO_JUMP + reached - before)
                    path = jumps[row, jump] * work.lexical[word, reached]
                    jump_counts[row, jump] += mass * path
                    onward += path
            work.backward[before] = onward
