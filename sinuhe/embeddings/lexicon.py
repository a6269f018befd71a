"""Translations for words that have no biphrase. They are ranked in training, so this only looks them up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sinuhe.corpus.languages import base_language
from sinuhe.embeddings.language import is_letters
from sinuhe.embeddings.morphology import Morphology
from sinuhe.storage.directory import ModelDirectory, StageWriter

NO_CANDIDATE = -1
_CAPITALISED_NOUNS = ("de", "lb", "gsw", "nds")
_RELATIVE_COST = 0.2  # for a relative that is sure to translate differently


class Candidates(NamedTuple):
    """For each source word, the best first."""

    targets: np.ndarray  # int32[source words, kept]: into the lexicon's target words, or NO_CANDIDATE
    scores: np.ndarray  # float16[source words, kept]


@dataclass(frozen=True, eq=False)
class Lexicon:
    source_rows: dict[str, int]  # in lower case and in the order of the rows
    target_words: list[str]
    ranked: Candidates
    morphology: Morphology
    source_language: str
    least_score: float

    @classmethod
    def load(cls, directory: ModelDirectory) -> "Lexicon":
        content = directory.load_json("embed/lexicon")
        return cls(
            {word: row for row, word in enumerate(content["source_words"])},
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
        """For each word, up to `count` (target word, score), the best first; none if it is to be copied.

        A score is a cosine with corrections, from about 0.2 to 1.5.
        """
        return [self._candidates(word, count) if self._is_common_word(word) else [] for word in words]

    def _candidates(self, word: str, count: int) -> list[tuple[str, float]]:
        word = word.lower()
        known = (word, 1.0) if word in self.source_rows else self.morphology.relative(word, self.source_rows)
        if known is None:
            return []
        row, cost = self.source_rows[known[0]], _RELATIVE_COST * (1 - known[1])
        ranked = zip(
            self.ranked.targets[row, :count].tolist(), self.ranked.scores[row, :count].tolist(), strict=True
        )
        return [
            (self.target_words[target], score - cost)
            for target, score in ranked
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
