"""Translations for the words that have no faithful biphrase of their own, so that a cover always exists."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.ragged import Ragged, offsets_of
from sinuhe.arrays.vocabulary import UNKNOWN, Vocabulary
from sinuhe.decode import features
from sinuhe.decode.results import WORD, Fallbacks
from sinuhe.decode.roles import CONTENT, NEGATION, Roles
from sinuhe.text.atoms import APOSTROPHES, keys_of

_LEXICON_CANDIDATES = 3
_EMBEDDING_CANDIDATES = 5
_MOST_REMEMBERED = 10_000

# For each source word, the given number of target words and their similarities.
Neighbours = Callable[[Sequence[str], int], list[list[tuple[str, float]]]]


class Candidate(NamedTuple):
    words: tuple[str, ...]
    features: dict[int, float]
    copied: bool = False
    length: int = 1  # in source tokens


def copy_of(word: str) -> Candidate:
    return Candidate((word,), {features.COPIES: 1}, True)


class TargetWords:
    """The target vocabulary, and after it the other words that come up in one batch."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._known = vocabulary
        self._others = Vocabulary()

    def id_of(self, word: str) -> int:
        number = self._known.ids.get(word)
        return len(self._known) + self._others.add(word) if number is None else number

    def words_of(self, ids: Sequence[int]) -> list[str]:
        known, others = self._known.words, self._others.words
        size = len(known)
        return [known[number] if number < size else others[number - size] for number in ids]


def pack_fallbacks(placed: list[tuple[int, Candidate]], tokens: int, target_words: TargetWords) -> Fallbacks:
    """From candidates and their positions in the batch, in that order."""
    values, words = np.zeros((len(placed), len(features.FEATURES))), []
    for row, (_, (own, own_values, copied, length)) in enumerate(placed):
        for feature, value in own_values.items():
            values[row, feature] = value
        for place, word in enumerate(own):
            words.append(
                (target_words.id_of(word), place if copied else place * length // len(own), 0, copied)
            )
    values[:, features.WORDS] = sizes = [len(candidate.words) for _, candidate in placed]
    positions = np.array([position for position, _ in placed], np.int64)
    return Fallbacks(
        offsets_of(np.bincount(positions, minlength=tokens)),
        np.array([candidate.length for _, candidate in placed], np.int64),
        np.array(words, WORD),
        offsets_of(sizes),
        values,
    )


class Guesser:
    def __init__(
        self, source: Vocabulary, target: Vocabulary, roles: Roles, neighbours: Neighbours | None
    ) -> None:
        self._source, self._target, self._neighbours = source, target, neighbours
        self._lexical, self._source_roles, self._target_roles = (
            roles.lexical,
            roles.source["role"],
            roles.target["role"],
        )
        self._remembered: dict[str, list[Candidate]] = {}

    def guess(self, words: list[str]) -> dict[str, list[Candidate]]:
        """A text's unknown words come again and again, so their guesses are remembered."""
        remembered = self._remembered if len(self._remembered) < _MOST_REMEMBERED else {}
        remembered.update(self._guess_anew([word for word in words if word not in remembered]))
        self._remembered = remembered
        return {word: remembered[word] for word in words}

    def _guess_anew(self, words: list[str]) -> dict[str, list[Candidate]]:
        guesses = {word: [copy_of(word), *self._linked(word)] for word in words}
        if self._neighbours and words:
            for word, nearest in zip(words, self._neighbours(words, _EMBEDDING_CANDIDATES), strict=True):
                guesses[word] += [
                    Candidate(
                        tuple(target.split(" ")),
                        {features.EMBEDDING_WORDS: 1, features.SIMILARITY: similarity},
                    )
                    for target, similarity in nearest
                ]
        return {
            word: [copy, *(each for each in others if self._is_faithful(word, each.words))]
            for word, (copy, *others) in guesses.items()
        }

    def _is_faithful(self, word: str, guess: Sequence[str]) -> bool:
        """It has the word's number and no other atom, and is content or a negation if the word is."""
        if keys_of(guess) != keys_of([word]) or not APOSTROPHES.isdisjoint(guess):
            return False
        source = self._source.ids.get(word)
        wanted = CONTENT if source is None else self._source_roles[source] & (CONTENT | NEGATION)
        roles = [
            self._target_roles[self._target.ids[each]] if each in self._target.ids else CONTENT
            for each in guess
        ]
        return any(role & wanted == wanted for role in roles)

    def _linked(self, word: str) -> list[Candidate]:
        """The target words that this one was linked to, though never alone."""
        source, table = self._source.ids.get(word, UNKNOWN), self._lexical
        if source == UNKNOWN or not word.isalpha():
            return []
        targets, counts = (
            Ragged(column, table.offsets).row(source) for column in (table.targets, table.counts)
        )
        forward, reverse = (
            np.log(counts / table.source_totals[source]),
            np.log(counts / table.target_totals[targets]),
        )
        return [
            Candidate(
                (self._target.words[targets[best]],),
                {
                    features.LEXICON_WORDS: 1,
                    features.LEXICAL: forward[best],
                    features.REVERSE_LEXICAL: reverse[best],
                },
            )
            for best in np.argsort(-forward - reverse, kind="stable")[:_LEXICON_CANDIDATES]
            if targets[best] < len(self._target)
        ]
