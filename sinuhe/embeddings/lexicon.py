"""Translations for words that have no biphrase. They are ranked in training, so this only looks them up."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sinuhe.embeddings.language import is_letters
from sinuhe.embeddings.morphology import KnownWords, Morphology
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.text.languages import base_language

NO_CANDIDATE = -1
_CAPITALISED_NOUNS = ("de", "lb", "gsw", "nds")
_RELATIVE_COST = 0.2  # for a relative that is sure to translate differently
_WHOLE_BONUS = 0.2  # for translating a compound's modifier as well as its head
# Cosines lie close together. Unscaled, they would leave the choice to the language model, and tuning
# would not move their weight far enough. Both were chosen by dev BLEU.
_SCALE = 5
_RUNNER_UP_SCALE = 25


class Candidates(NamedTuple):
    """For each source word, the best first."""

    targets: np.ndarray  # int32[source words, kept]: into the lexicon's target words, or NO_CANDIDATE
    scores: np.ndarray  # float16[source words, kept]


@dataclass(frozen=True, eq=False)
class Lexicon:
    source_rows: KnownWords  # in lower case and in the order of the rows
    target_words: list[str]
    ranked: Candidates
    morphology: Morphology
    source_language: str
    least_score: float

    @classmethod
    def load(cls, directory: ModelDirectory) -> "Lexicon":
        content = directory.load_json("embed/lexicon")
        return cls(
            KnownWords(zip(content["source_words"], itertools.count())),
            content["target_words"],
            directory.load_arrays("embed/candidates", Candidates),
            Morphology(**content["morphology"]),
            directory.settings.source_language,
            content["least_score"],
        )

    def save(self, stage: StageWriter) -> None:
        content = {
            "source_words": list(self.source_rows),
            "target_words": self.target_words,
            "morphology": self.morphology._asdict(),
            "least_score": self.least_score,
        }
        stage.save_json("lexicon", content)
        stage.save_arrays("candidates", self.ranked)

    def candidates(self, words: Sequence[str], count: int) -> list[list[tuple[str, float]]]:
        """For each word, up to `count` (translation, score), the best first; none if it is to be copied.

        A compound's translation may be two words with a space between them. The best scores from 1 to 8.
        """
        return [self._candidates(word, count) if self._is_common_word(word) else [] for word in words]

    def _candidates(self, word: str, count: int) -> list[tuple[str, float]]:
        analysis = self.morphology.analyse(word.lower(), self.source_rows)
        if analysis is None:
            return []
        found = self._ranked(analysis.head, _RELATIVE_COST * (1 - analysis.agreement))
        if analysis.head_start and (modifier := self._modifier(word[: analysis.head_start])):
            whole = [
                (f"{modifier} {head}", score + _WHOLE_BONUS) for head, score in found if head != modifier
            ]
            # The head alone is often enough, but it would lose a part that may be a name.
            found = whole if f"{modifier}-" == word[: analysis.head_start] else whole + found
        found.sort(key=lambda candidate: -candidate[1])
        return [
            (target, _SCALE * score - _RUNNER_UP_SCALE * (found[0][1] - score))
            for target, score in found[:count]
        ]

    def _modifier(self, start: str) -> str | None:
        """What a compound's start becomes. A name or loanword stays, as does anything before a hyphen."""
        written = start.removesuffix("-")
        known = self.morphology.modifier(written.lower(), self.source_rows)
        if known is not None and (translations := self._ranked(known, 0)):
            return translations[0][0]
        if written != start:
            return written
        is_twin = known is not None and self.ranked.targets[self.source_rows[known], 0] == NO_CANDIDATE
        return known if is_twin else None

    def _ranked(self, word: str, cost: float) -> list[tuple[str, float]]:
        targets, scores = (column[self.source_rows[word]].tolist() for column in self.ranked)
        return [
            (self.target_words[target], score - cost)
            for target, score in zip(targets, scores, strict=True)
            if target != NO_CANDIDATE and score - cost >= self.least_score
        ]

    def _is_common_word(self, word: str) -> bool:
        """A capital marks a name, unless every noun has one. A later capital (NATO, iPhone) always does."""
        if not is_letters(word):
            return False
        if word == word.lower():
            return True
        plain = all(part[1:] == part[1:].lower() for part in word.split("-"))
        return plain and base_language(self.source_language) in _CAPITALISED_NOUNS
