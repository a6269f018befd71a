"""From an aligned corpus to a trained network."""

from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.completion import LOWEST, WORD, AlignedPairs, complete
from sinuhe.biphrases.table import SILENT
from sinuhe.neural.examples import (
    BLANK,
    EXAMPLES,
    FIRST_WORD,
    IN_SEARCH,
    RARE_SOURCE,
    RARE_TARGET,
    WINDOW,
    Aligned,
    Symbols,
)
from sinuhe.neural.gradients import Learner, Recipe, new_network
from sinuhe.neural.network import Examples, Network

_FEWEST_SIGHTINGS = 2
_MOST_WORDS = 30_000
_PAIRS_AT_ONCE = 20_000
_BLANK_SHARE = 0.05
_FEWEST_EPOCHS, _EPOCHS_OF_A_MILLION, _MOST_EPOCHS = 1.0, 5.0, 12.0


def linked_only(pairs: AlignedPairs) -> AlignedPairs:
    linked = np.flatnonzero(np.diff(pairs.links.offsets))
    return AlignedPairs(*(side.take(linked) for side in pairs))


def choose_symbols(pairs: AlignedPairs, sources: int, targets: int) -> Symbols:
    def number(tokens: np.ndarray, words: int, rare: int, first: int) -> np.ndarray:
        counts = np.bincount(tokens, minlength=words + 1)
        frequent = np.argsort(-counts, kind="stable")[: min((counts >= _FEWEST_SIGHTINGS).sum(), _MOST_WORDS)]
        symbols = np.full(words + 1, rare, np.int32)
        symbols[frequent] = first + np.arange(len(frequent))
        return symbols

    target = number(pairs.target.tokens, targets, RARE_TARGET, FIRST_WORD)
    return Symbols(
        number(pairs.source.tokens, sources, RARE_SOURCE, max(target.max() + 1, FIRST_WORD)), target
    )


def affiliate(pairs: AlignedPairs, symbols: Symbols) -> Aligned:
    """As the decoder does: a word belongs to the first source word that it is linked to, or borrows."""
    rows = complete(pairs).target
    return symbols.aligned(pairs.source, pairs.target, rows[rows[:, WORD] != SILENT, LOWEST])


def epochs_for(tokens: int) -> float:
    """A larger corpus needs fewer passes."""
    return min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _EPOCHS_OF_A_MILLION * (tokens / 1e6) ** -0.5))


class Course(NamedTuple):
    pairs: Aligned
    vectors: np.ndarray  # float32[symbols, any]: to start the embeddings from
    epochs: float
    seed: int
    recipe: Recipe = Recipe()


def train_network(kind: str, course: Course) -> Network:
    pairs, vectors, epochs, seed, recipe = course
    if EXAMPLES[kind].of_jumps:  # there is much less to learn
        epochs, recipe = epochs / 2, recipe._replace(first_units=128, second_units=64)
    random, examples_of = np.random.default_rng([seed, *kind.encode()]), EXAMPLES[kind].examples
    size, counts = pairs.source.size, np.zeros(len(vectors))
    for first in range(0, size, _PAIRS_AT_ONCE):
        examples, _ = examples_of(pairs.take(np.arange(first, min(first + _PAIRS_AT_ONCE, size))))
        counts += np.bincount(examples.outcomes, minlength=len(counts))
    counts = counts[: max(np.flatnonzero(counts)[-1] + 1, FIRST_WORD)]
    learner = Learner(
        new_network(vectors, examples.contexts.shape[1], counts, recipe, random), counts, recipe, random
    )
    order = np.concatenate([random.permutation(size) for _ in range(int(np.ceil(epochs)))])[
        : int(epochs * size)
    ]
    done, total = 0, epochs * counts.sum()
    for first in range(0, len(order), _PAIRS_AT_ONCE):
        (contexts, outcomes), _ = examples_of(pairs.take(order[first : first + _PAIRS_AT_ONCE]))
        if kind in IN_SEARCH:
            # Search also asks what a word or jump is worth before its history is known.
            contexts[random.random(len(contexts)) < _BLANK_SHARE, WINDOW:] = BLANK
        for rows in np.array_split(random.permutation(len(outcomes)), -(-len(outcomes) // recipe.batch)):
            learner.learn(Examples(contexts[rows], outcomes[rows]), max(1 - done / total, 0))
            done += len(rows)
    return learner.network
