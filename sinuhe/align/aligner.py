"""Aligning a corpus: both directions of each chunk at once, then symmetrised."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from sinuhe.align.sampler import Direction, sample_links, schedule_for
from sinuhe.align.symmetrise import grow_diag_final_and
from sinuhe.arrays.ragged import Ragged, concatenate
from sinuhe.arrays.vocabulary import Vocabulary
from sinuhe.progress import log, progress
from sinuhe.tasks.base import Tasks

STEM_LENGTH = 5
_BYTES_PER_TOKEN = 70  # that one direction needs, for each token of either language
_PROCESS_BYTES = 150 << 20
_LEAST_USEFUL_TOKENS = 6_000_000  # chunks are not made smaller than this just to occupy more workers
_PAIRS_TO_SYMMETRISE = 10_000


def stem_ids(words: Sequence[str]) -> np.ndarray:
    """One id for all words that begin alike, in any case, so that rare forms share their evidence."""
    stems = Vocabulary()
    keys = (word.casefold()[: STEM_LENGTH if word[0].isalpha() else None] for word in words)
    return np.array([stems.add(key) for key in keys], np.int32)


def align_corpus(source: Ragged, target: Ragged, seed: int, tasks: Tasks) -> Ragged:
    """No sentence may be empty. The links depend on `tasks` only if the corpus needs several chunks."""
    bounds, chunks_at_once = plan_chunks(source.offsets + target.offsets, tasks)
    spans = list(pairwise(bounds))
    log.info("Aligning %s pairs%s", f"{source.size:,}", f" in {len(spans)} chunks" * (len(spans) > 1))
    positions: list[np.ndarray] = []
    with progress("Aligning, directions done", 2 * len(spans)) as advance:
        for first in range(0, len(spans), chunks_at_once):
            directions = _directions(source, target, spans[first : first + chunks_at_once], seed)
            for result in tasks.map(sample_links, directions):
                positions.append(result)
                advance(1)

    of_target = Ragged(np.concatenate(positions[0::2]), target.offsets)
    of_source = Ragged(np.concatenate(positions[1::2]), source.offsets)
    slices = pairwise([*range(0, source.size, _PAIRS_TO_SYMMETRISE), source.size])
    both = ((of_source.between(*span), of_target.between(*span)) for span in slices)
    return concatenate(list(tasks.map(grow_diag_final_and, both)))


def plan_chunks(token_offsets: np.ndarray, tasks: Tasks) -> tuple[list[int], int]:
    """The pairs at which equal chunks start and stop, and how many chunks fit in memory together."""

    def tokens_that_fit(directions: int) -> int:
        share = tasks.memory // directions
        return max(share - _PROCESS_BYTES, share // 2) // _BYTES_PER_TOKEN

    total = int(token_offsets[-1])
    limit = max(tokens_that_fit(max(tasks.workers, 2)), min(tokens_that_fit(2), _LEAST_USEFUL_TOKENS), 1)
    count = math.ceil(total / limit)
    bounds = np.unique(np.searchsorted(token_offsets, np.linspace(0, total, count + 1)))
    direction_bytes = _PROCESS_BYTES + _BYTES_PER_TOKEN * total // count
    return bounds.tolist(), max(tasks.memory // (2 * direction_bytes), 1)


def _directions(
    source: Ragged, target: Ragged, spans: Sequence[tuple[int, int]], seed: int
) -> Iterator[Direction]:
    schedule = schedule_for(len(source.tokens) + len(target.tokens))
    for span in spans:
        yield Direction(source.between(*span), target.between(*span), schedule, seed)
        yield Direction(target.between(*span), source.between(*span), schedule, seed)
