"""State ids for the contexts of all partitions: by length, and within a length by partition."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.lm.counting import Counts
from sinuhe.lm.query import EMPTY_STATE
from sinuhe.tasks.scratch import Column, Offsets, Scratch


class StateTree(NamedTuple):
    """A state's children are those that have one more word in front."""

    first_child: np.ndarray  # int32[states + 1], less 1
    first_word: np.ndarray  # int32[states], ascending among the children of a state


def first_ids(sizes: np.ndarray, first: int) -> np.ndarray:
    """Where each of [partitions, lengths] blocks starts, if they are laid out by length."""
    return (first + np.cumsum(sizes.T) - sizes.T.ravel()).reshape(sizes.T.shape).T


def build_tree(partitions: list[list[Counts]], scratch: Scratch) -> StateTree:
    first_child, first_word = Offsets(scratch, np.int32), Column(scratch, np.int32)
    first_word.append(np.zeros(1))
    first_child.append(np.array([sum(len(levels[0].shorter) for levels in partitions)]))
    for length in range(len(partitions[0]) if partitions else 0):
        for levels in partitions:
            level, longer = levels[length], levels[length + 1 :]
            first_word.append(level.first_word)
            first_child.append(
                np.bincount(longer[0].shorter if longer else level.shorter[:0], minlength=len(level.shorter))
            )
    return StateTree(first_child.finish(), first_word.finish())


def states_of_words(tree: StateTree, words: int) -> np.ndarray:
    states, children = np.full(words, EMPTY_STATE, np.int32), 1 + np.arange(tree.first_child[1])
    states[tree.first_word[children]] = children
    return states


@kernel
def extend_left(tree: StateTree, states: np.ndarray, words: np.ndarray, first_whole: int) -> np.ndarray:
    """The states reached after n-grams, from those reached after their suffixes and their first words.
    A state below `first_whole` is shorter than the suffix, so no longer one can match."""
    reached = states.copy()
    for index, state in enumerate(states):
        if state >= first_whole:
            low, high = tree.first_child[state] + 1, tree.first_child[state + 1] + 1
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if tree.first_word[middle] <= words[index] else (low, middle)
            if low < high and tree.first_word[low] == words[index]:
                reached[index] = low
    return reached
