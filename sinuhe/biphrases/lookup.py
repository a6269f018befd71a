"""Finding the table's source phrases in sentences."""

import numpy as np

from sinuhe.arrays.compiled import kernel
from sinuhe.arrays.hashing import ABSENT, HASH_SEED, find_all, mix
from sinuhe.arrays.ragged import Ragged
from sinuhe.biphrases.table import MAX_SOURCE, SPAN_STRIDE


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
