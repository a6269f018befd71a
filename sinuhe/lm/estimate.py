"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as Heafield et al. 2013 state it.

With a the adjusted counts and D the discounts of their order,

    P(w | c) = (a(cw) - D(a(cw))) / Σ a(c·) + backoff(c) · P(w | c without its first word)
    backoff(c) = Σ D(a(c·)) / Σ a(c·)

A pruned n-gram is discounted by its whole count. Below the unigrams is the uniform distribution over
the words seen, the sentence end and <unk>.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.lm.automaton import lay_out
from sinuhe.lm.counting import Counts, count_adjusted, running_order
from sinuhe.lm.query import ARC, EMPTY_STATE, FREE, MARKERS, STATE, UNK, LanguageModel
from sinuhe.lm.states import StateTree, build_tree, extend_left, first_ids, states_of_words
from sinuhe.progress import log
from sinuhe.tasks.base import Tasks

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class _Shared(NamedTuple):
    """What the partitions need to know of each other."""

    discounts: list[np.ndarray]  # for the orders from 2 up
    probabilities: np.ndarray  # of the unigrams
    states_of_words: np.ndarray
    tree: StateTree
    first_of_length: np.ndarray  # the first state of each length from 1 up


def estimate(
    texts: Sequence[Ragged],
    vocabulary_size: int,
    order: int,
    tasks: Tasks,
    *,
    prune: Sequence[int] = (0,),
    quiet: bool = False,
) -> LanguageModel:
    """N-grams seen at most `prune[n - 1]` times are left out; the last threshold holds for longer ones too.

    `quiet` leaves out the notice about fallback discounts, which are normal for word classes.
    """
    thresholds = tuple(prune[min(length, len(prune) - 1)] for length in range(order))
    adjusted, partitions, tallies = count_adjusted(texts, vocabulary_size, thresholds, tasks)
    discounts = list(map(_discounts, tallies))
    fallen_back = [str(length) for length, found in enumerate(discounts, 1) if found is _FALLBACK_DISCOUNTS]
    if fallen_back and not quiet:
        log.warning(
            "The text is too small or too repetitive to estimate Kneser-Ney discounts for n-grams of length "
            "%s. They fall back to 0.5, 1 and 1.5.",
            ", ".join(fallen_back),
        )
    known = adjusted > 0
    known[-MARKERS:] = True
    uniform = 1 / (np.count_nonzero(known) - 1)  # the sentence start is never predicted
    probabilities, _ = _interpolate(np.zeros_like(adjusted), adjusted, np.zeros(1), discounts[0], uniform)
    tree = build_tree(partitions, tasks.scratch)
    unigrams = np.zeros(len(known), ARC)
    unigrams["word"], unigrams["logprob"] = np.arange(len(known)), np.log(probabilities)
    unigrams["next_state"] = reached = states_of_words(tree, len(known))
    unigrams[~known] = unigrams[UNK - MARKERS]

    sizes = np.array([[(len(level.shorter), level.slots) for level in levels] for levels in partitions])
    state_counts, slot_counts = np.moveaxis(sizes, 2, 0) if partitions else np.zeros((2, 1, 0), np.int64)
    first_states, first_slots = first_ids(state_counts, EMPTY_STATE + 1), first_ids(slot_counts, 0)
    arcs = tasks.scratch.zeros(int(slot_counts.sum()) + 1, ARC)
    states = tasks.scratch.zeros(int(state_counts.sum()) + 2, STATE)
    arcs["word"][-1], states["first_slot"][-1] = FREE, len(arcs) - 1
    shared = _Shared(discounts[1:], probabilities, reached, tree, first_states[0])
    numbers = running_order(len(partitions))
    work = ((partitions[number], first_states[number]) for number in numbers)
    for number, levels in zip(numbers, tasks.map(_build, work, shared), strict=True):
        for state, slot, (own_states, own_arcs) in zip(
            first_states[number], first_slots[number], levels, strict=True
        ):
            own_states["first_slot"] += np.uint32(slot)
            states[state : state + len(own_states)], arcs[slot : slot + len(own_arcs)] = own_states, own_arcs
    return LanguageModel(unigrams, arcs, states)


def _discounts(with_count: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    if not with_count[1:4].all():
        return _FALLBACK_DISCOUNTS
    ratio = with_count[1] / (with_count[1] + 2 * with_count[2])
    counts = np.arange(1, 4)
    discounts = counts - (counts + 1) * ratio * with_count[2:5] / with_count[1:4]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS


def _build(
    partition: tuple[list[Counts], np.ndarray], shared: _Shared
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The states and arcs of each length."""
    levels, first_states = partition
    probabilities, reached = shared.probabilities, shared.states_of_words
    words, first_shorter, built = np.arange(len(reached), dtype=np.int32), EMPTY_STATE, []
    for length, (context, suffix, adjusted, shorter, first_word, pruned, _) in enumerate(levels):
        probabilities, backoffs = _interpolate(
            context, adjusted, pruned, shared.discounts[length], probabilities[suffix]
        )
        words, reached = words[suffix], reached[suffix]
        if length + 1 < len(levels):
            reached = extend_left(shared.tree, reached, first_word[context], shared.first_of_length[length])
        states, arcs = lay_out(
            len(shorter), context, words, np.log(probabilities).astype(np.float32), reached
        )
        states["backoff"], states["shorter"] = np.log(backoffs), first_shorter + shorter
        first_shorter = first_states[length]
        built.append((states, arcs))
    return built


def _interpolate(
    context: np.ndarray,
    adjusted: np.ndarray,
    pruned: np.ndarray,
    discounts: np.ndarray,
    lower: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each n-gram, and the backoff weight of each context."""
    discount = discounts[np.minimum(adjusted, 3)]
    total = np.bincount(context, adjusted, len(pruned)) + pruned.astype(np.float64)
    reserved = np.bincount(context, discount, len(pruned)) + pruned.astype(np.float64)
    unseen = total == 0  # in a text with no line
    reserved[unseen] = total[unseen] = 1
    return (lower * reserved[context] + (adjusted - discount)) / total[context], reserved / total
