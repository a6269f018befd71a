"""Finding the table's source phrases and biphrases."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import kernel, lean, prefetch
from sinuhe.arrays.hashing import ABSENT, HASH_SEED, find_all, home_slot, mix, slot_of
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.table import MAX_SOURCE, SPAN_STRIDE
from sinuhe.tasks.scratch import Scratch

_LOOK_AHEAD = 16


class Numbering(NamedTuple):
    index: np.ndarray  # type: ignore[assignment]  # hash of the source words -> source phrase
    first_biphrase: np.ndarray  # int32[source phrases + 1]
    keys: np.ndarray  # int64[biphrases]


def index_of(keys: np.ndarray, scratch: Scratch) -> np.ndarray:
    """A hash table of the keys, as a scratch array. A repeated key has its last position."""
    index = scratch.zeros((len(keys) * 5 // 3 + 1, 2), np.int64)
    index.fill(ABSENT)
    _fill_index(index, keys)
    return index


@lean
def _fill_index(index: np.ndarray, keys: np.ndarray) -> None:
    for position in range(len(keys)):
        prefetch(index, home_slot(index, keys[min(position + _LOOK_AHEAD, len(keys) - 1)]))
        slot = slot_of(index, keys[position])
        index[slot, 0], index[slot, 1] = keys[position], position


@kernel
def find_biphrases(numbering: Numbering, phrases: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The biphrase of each key, or ABSENT, among those of its source phrase, which may be ABSENT too."""
    biphrases, firsts, last = np.full(len(keys), ABSENT, np.int32), numbering.first_biphrase, len(keys) - 1
    for number in range(len(keys)):
        prefetch(firsts, phrases[min(number + 2 * _LOOK_AHEAD, last)])
        prefetch(numbering.keys, firsts[phrases[min(number + _LOOK_AHEAD, last)]])
        if phrases[number] != ABSENT:
            for biphrase in range(firsts[phrases[number]], firsts[phrases[number] + 1]):
                if numbering.keys[biphrase] == keys[number]:
                    biphrases[number] = biphrase
                    break
    return biphrases


@kernel
def find_source_phrases(index: np.ndarray, sentences: Ragged) -> np.ndarray:
    """int32[tokens * SPAN_STRIDE]: the source phrase of each span, or ABSENT."""
    hashes = np.empty(len(sentences.tokens) * MAX_SOURCE, np.int64)
    spans = np.empty_like(hashes)
    size = 0
    for sentence in range(len(sentences.offsets) - 1):
        end = sentences.offsets[sentence + 1]
        for start in range(sentences.offsets[sentence], end):
            source_hash = HASH_SEED
            for length in range(1, min(MAX_SOURCE, end - start) + 1):
                source_hash = mix(source_hash, sentences.tokens[start + length - 1])
                hashes[size], spans[size] = source_hash, start * SPAN_STRIDE + length
                size += 1
    phrases = np.full(len(sentences.tokens) * SPAN_STRIDE, ABSENT, np.int32)
    for number, phrase in enumerate(find_all(index, hashes[:size])):
        phrases[spans[number]] = phrase
    return phrases


@kernel
def hash_rows(phrases: Ragged) -> np.ndarray:
    """The keys by which `find_source_phrases` knows these phrases."""
    hashes = np.full(len(phrases.offsets) - 1, HASH_SEED, np.int64)
    for row in range(len(hashes)):
        for word in phrases.tokens[phrases.offsets[row] : phrases.offsets[row + 1]]:
            hashes[row] = mix(hashes[row], word)
    return hashes
