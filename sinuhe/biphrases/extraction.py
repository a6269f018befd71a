"""From aligned pairs to the table, its statistics, and the occurrences observed in each pair."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.hashing import ABSENT, build_index, find_all
from sinuhe.arrays.ragged import Ragged, concatenate, offsets_of
from sinuhe.biphrases.completion import AlignedPairs, complete
from sinuhe.biphrases.contexts import count_features
from sinuhe.biphrases.description import describe
from sinuhe.biphrases.instances import find_instances
from sinuhe.biphrases.inventory import Inventory
from sinuhe.biphrases.lexical import count_links
from sinuhe.biphrases.lookup import find_source_phrases
from sinuhe.biphrases.selection import Chunk, Pruning, select_biphrases, source_phrase_offsets
from sinuhe.biphrases.table import RANK_BITS, SPAN_STRIDE
from sinuhe.settings import Settings
from sinuhe.tasks.base import Tasks

_CHUNK_TOKENS = 400_000
_CHUNK_BYTES_PER_TOKEN = 1000
_REORDERING_SMOOTHING = 2.0


class Extraction(NamedTuple):
    inventory: Inventory
    reordering: np.ndarray  # float32[biphrases, 6]: log P(orientation), backward then forward
    context_counts: np.ndarray  # for each context feature
    observed: Ragged  # for each pair, φ: span << RANK_BITS | rank


class Numbering(NamedTuple):
    index: np.ndarray  # type: ignore[assignment]  # key -> biphrase
    ranks: np.ndarray  # int32[biphrases]


class _Counts(NamedTuple):
    observed: Ragged
    orientations: np.ndarray  # cells of the reordering table
    sources: np.ndarray  # source phrases
    targets: np.ndarray  # target phrases


def extract(
    pairs: AlignedPairs, vocabulary_sizes: tuple[int, int], settings: Settings, tasks: Tasks
) -> Extraction:
    chunks = _chunks(pairs, tasks)
    lexical = count_links((chunk.pairs for chunk in chunks), *vocabulary_sizes, tasks)
    pruning = Pruning(settings.min_count, settings.max_translations, settings.singleton_length)
    kept = select_biphrases(chunks, pruning, tasks)
    first_biphrase = source_phrase_offsets(kept)
    ranks = np.arange(len(kept), dtype=np.int32) - np.repeat(first_biphrase[:-1], np.diff(first_biphrase))
    numbering = Numbering(build_index(kept["key"].copy()), ranks)
    described = describe(chunks, kept["home"], tasks)
    source_index = build_index(kept["source_hash"][first_biphrase[:-1]])
    target_hashes, target_phrase = np.unique(described.target_hashes, return_inverse=True)

    observed = []
    orientations = np.zeros(len(kept) * 6, np.int32)
    source_counts = np.zeros(len(first_biphrase) - 1, np.int32)
    target_counts = np.zeros(len(target_hashes), np.int32)
    for seen in tasks.map(_sight, chunks, numbering, source_index, build_index(target_hashes)):
        observed.append(seen.observed)
        for totals, cells in zip((orientations, source_counts, target_counts), seen[1:], strict=True):
            np.add.at(totals, cells, np.int32(1))

    features = _contexts(chunks, observed, tasks) if settings.context_features else np.zeros((0, 2), np.int64)
    inventory = Inventory(
        described.source.take(first_biphrase[:-1]),
        source_counts,
        first_biphrase,
        described.target,
        described.links.tokens,
        kept["count"].copy(),
        target_counts[target_phrase],
        features[:, 0],
        lexical,
    )
    return Extraction(inventory, _smooth(orientations), features[:, 1], concatenate(observed))


def _chunks(pairs: AlignedPairs, tasks: Tasks) -> list[Chunk]:
    tokens = max(1, min(_CHUNK_TOKENS, tasks.memory // (tasks.workers * _CHUNK_BYTES_PER_TOKEN)))
    offsets = pairs.source.offsets
    bounds = np.unique([0, *np.searchsorted(offsets, range(tokens, offsets[-1], tokens)), pairs.source.size])
    return [Chunk(number, pairs.between(*rows)) for number, rows in enumerate(pairwise(bounds))]


def _sight(chunk: Chunk, numbering: Numbering, source_index: np.ndarray, target_index: np.ndarray) -> _Counts:
    source = chunk.pairs.source
    instances = find_instances(complete(chunk.pairs))
    targets = find_all(target_index, instances["target_hash"].copy())
    sources = find_source_phrases(source_index, source)
    biphrases = find_all(numbering.index, instances["key"].copy())
    instances, biphrases = instances[biphrases != ABSENT], biphrases[biphrases != ABSENT].astype(np.int64)
    spans = (instances["start"] - source.offsets[instances["pair"]]) * SPAN_STRIDE + instances["length"]
    observed = Ragged(
        (spans << RANK_BITS | numbering.ranks[biphrases]).astype(np.int32),
        offsets_of(np.bincount(instances["pair"], minlength=source.size)),
    )
    cells = np.concatenate((biphrases * 6 + instances["backward"], biphrases * 6 + 3 + instances["forward"]))
    return _Counts(observed, cells, sources[sources != ABSENT], targets[targets != ABSENT])


def _contexts(chunks: Sequence[Chunk], observed: Sequence[Ragged], tasks: Tasks) -> np.ndarray:
    work = zip((chunk.pairs.source for chunk in chunks), observed, strict=True)
    return count_features(work, 1 + len(chunks) // 8, tasks)


def _smooth(orientations: np.ndarray) -> np.ndarray:
    """Towards the whole corpus's distribution of orientations."""
    counts = orientations.reshape(-1, 2, 3).astype(np.float32)
    overall = counts.sum(axis=0, dtype=np.float64) + 1
    counts += _REORDERING_SMOOTHING * overall / overall.sum(axis=1, keepdims=True)
    counts /= counts.sum(axis=2, keepdims=True)
    return np.log(counts, out=counts).reshape(-1, 6)
