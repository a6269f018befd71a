"""The units that the aligner counts. A model's stored tables depend on this rule."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sinuhe.align.cells import Pairs
from sinuhe.arrays.ragged import Ragged
from sinuhe.arrays.vocabulary import Vocabulary

_LETTERS = 5
_ACCENTS = re.compile("[\u0300-\u036f]")


def stem_of(word: str) -> str:
    """Words that begin alike share their evidence, whatever their case, accents and language."""
    if not word[:1].isalpha():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare)[:_LETTERS]


class Corpus(NamedTuple):
    """Numbered words, which may be mapped from disk and are turned into stems a chunk at a time."""

    words: Pairs
    stems: Vocabulary  # of both languages
    stem_ids: tuple[np.ndarray, np.ndarray]  # for each source word, and each target word

    @classmethod
    def of(cls, words: Pairs, source_words: Sequence[str], target_words: Sequence[str]) -> "Corpus":
        stems = Vocabulary()
        source_ids, target_ids = (
            np.array([stems.add(stem_of(word)) for word in side], np.int32)
            for side in (source_words, target_words)
        )
        return cls(words, stems, (source_ids, target_ids))

    def between(self, first: int, stop: int) -> Pairs:
        sides = zip(self.words.between(first, stop), self.stem_ids, strict=True)
        return Pairs._make(Ragged(ids[side.tokens], side.offsets) for side, ids in sides)
