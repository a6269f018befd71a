"""One side of a translation model: its corpus vocabulary beside its vectors, whose case may differ."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from sinuhe.embeddings.vectors import Vectors

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:-\p{L}[\p{L}\p{M}]*)*")
_LEAST_SCRIPT_SHARE = 0.05


def is_letters(word: str) -> bool:
    """Letters with inner hyphens: no number, URL, tag or placeholder."""
    return word.isalpha() or _LETTERS.fullmatch(word) is not None


def _script(word: str) -> str:
    return "LATIN" if word[0].isascii() else unicodedata.name(word[0], "").partition(" ")[0]


def rows_in_any_case(vectors: Vectors, words: list[str]) -> dict[str, int]:
    """For each word that has one, the row of its exact form, or else of its most frequent form."""
    folded = _first_rows(vectors.words)
    rows = {word: vectors.rows.get(word, folded.get(word.lower())) for word in words}
    return {word: row for word, row in rows.items() if row is not None}


def _first_rows(words: list[str]) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        rows.setdefault(word.lower(), row)
    return rows


@dataclass(frozen=True, eq=False)
class Language:
    words: list[str]  # the corpus vocabulary
    counts: np.ndarray  # int64[words]
    vectors: Vectors

    @cached_property
    def rows(self) -> np.ndarray:
        """int32[words]: the row of each word's vector, or -1."""
        rows = rows_in_any_case(self.vectors, self.words)
        return np.array([rows.get(word, -1) for word in self.words], np.int32)

    @cached_property
    def usual_ids(self) -> dict[str, int]:
        """From a word in lower case to its usual form in the corpus, the most frequent words first."""
        order = np.argsort(-self.counts, kind="stable").tolist()
        return {word: order[row] for word, row in _first_rows([self.words[at] for at in order]).items()}

    @cached_property
    def translatable(self) -> dict[str, int]:
        """From a word in lower case to its vector's row, for words of letters in the corpus's own script."""
        scripts: Counter[str] = Counter()
        for word, count in zip(self.words, self.counts.tolist(), strict=True):
            if word.isalpha():
                scripts[_script(word)] += count
        least = _LEAST_SCRIPT_SHARE * scripts.total()
        present = np.asarray(self.vectors.matrix.any(axis=1))
        return {
            word: row
            for word, row in _first_rows(self.vectors.words).items()
            if is_letters(word) and scripts[_script(word)] > least and present[row]
        }

    def matrix_by_id(self) -> np.ndarray:
        """float16[words, dimensions], with zeros for a word that has no vector."""
        matrix = self.vectors.matrix.astype(np.float16)[self.rows]
        matrix[self.rows < 0] = 0
        return matrix
