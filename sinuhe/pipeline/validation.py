"""Checks that a model from elsewhere cannot lead a kernel outside its arrays, or into an endless loop.

A hash only shows that a file is the one that the server offered.
"""

import numpy as np

from sinuhe.biphrases.contexts import Contexts
from sinuhe.biphrases.lexical import LexicalTable
from sinuhe.biphrases.lookup import find_source_phrases
from sinuhe.biphrases.table import (
    BORROWED,
    MAX_SOURCE,
    MAX_TARGET,
    NO_DIRECTION,
    SILENT,
    SPAN_STRIDE,
    SPOKEN_TOKENS,
    Phrases,
    Table,
    entering_direction,
    leaving_direction,
    part_length,
    part_rank,
    part_span,
    part_target_offset,
)
from sinuhe.compiled import inline, lean
from sinuhe.corpus.sentences import Sentences
from sinuhe.embeddings.lexicon import NO_CANDIDATE, Lexicon
from sinuhe.errors import SinuheError
from sinuhe.hashing import ABSENT
from sinuhe.lm.query import LanguageModel, check_language_model
from sinuhe.model.lattice import DENSE_FEATURES, parts_of
from sinuhe.neural.ensemble import Ensemble
from sinuhe.neural.network import Network
from sinuhe.neural.query import MOST_TARGET_SYMBOLS
from sinuhe.neural.views import FIRST_WORD, GUIDES, SLOTS
from sinuhe.pipeline.networks import load_ensemble
from sinuhe.storage.directory import ModelDirectory

_BIPHRASES_AT_ONCE = 1 << 18


def check_training_files(directory: ModelDirectory) -> None:
    table, phrases = _table_of(directory), directory.load_arrays("extract/phrases", Phrases)
    _require("table", check_table(table))
    _require("phrases", check_phrases(phrases, table))
    _require("parts", check_parts(table, phrases))
    _require("contexts", check_contexts(directory.load_arrays("extract/contexts", Contexts)))


def check_translation_files(directory: ModelDirectory) -> None:
    check_training_files(directory)
    biphrases = len(_table_of(directory).counts)
    sources, targets = (len(directory.load_json(f"prepare/{side}-words")) for side in ("source", "target"))
    _require("phrases", _within(directory.load_array("extract/phrases.target_tokens"), SILENT, targets))
    _require("reordering", _is(directory.load_array("extract/reordering"), np.float32, biphrases, 6))
    _require(
        "lexical", check_lexical(directory.load_arrays("extract/lexical", LexicalTable), sources, targets)
    )
    _require("language model", check_language_model(directory.load_arrays("lm/words", LanguageModel)))
    if ensemble := load_ensemble(directory):
        _require("networks", check_ensemble(ensemble, sources, targets))
    if directory.has("embed"):
        scores = directory.load_array("embed/biphrase-scores")
        _require("embedding scores", _is(scores, np.float32, biphrases, 2))
        _require("embedding candidates", check_lexicon(Lexicon.load(directory)))


def check_weights(directory: ModelDirectory, weights: np.ndarray) -> None:
    _require("weights", _is(weights, np.float32, count_weights(directory)))


def count_weights(directory: ModelDirectory) -> int:
    return (
        DENSE_FEATURES
        + len(_table_of(directory).counts)
        + len(directory.load_array("extract/contexts.ranks"))
    )


def check_table(table: Table) -> bool:
    phrases, biphrases = table.source_counts.size, table.counts.size
    return (
        _is_index(table.index, phrases)
        and _is(table.source_counts, np.int32, phrases)
        and _is(table.counts, np.int32, biphrases)
        and _within(table.counts, 1, 2**31)
        and _is(table.statistics, np.float32, biphrases, 6)
        and _is(table.parts, np.uint32, table.parts.size)
        and _are_offsets(table.first_biphrase, np.int32, phrases, biphrases)
        and _are_offsets(table.part_offsets, np.int64, biphrases, table.parts.size)
    )


def check_phrases(phrases: Phrases, table: Table) -> bool:
    biphrases, sources, targets = len(table.counts), phrases.source_tokens.size, phrases.target_tokens.size
    return (
        _is(phrases.source_tokens, np.int32, sources)
        and _is(phrases.target_tokens, np.int32, targets)
        and _is(phrases.links, np.uint8, targets)
        and _are_offsets(phrases.source_offsets, np.int64, biphrases, sources)
        and _are_offsets(phrases.target_offsets, np.int64, biphrases, targets)
        and _within(np.diff(phrases.source_offsets), 1, MAX_SOURCE + 1)
        and _within(np.diff(phrases.target_offsets), 1, MAX_TARGET + 1)
        and _words_fit(table, phrases)
    )


def check_parts(table: Table, phrases: Phrases) -> bool:
    """The index leads to a biphrase from its own words only, and wherever it occurs its parts do too."""
    sources, sizes = Sentences(phrases.source_tokens, phrases.source_offsets), np.diff(table.first_biphrase)
    if (table.index[:, 1] != ABSENT).sum() != len(sizes) or not sizes.all():
        return False
    for first in range(0, sources.size, _BIPHRASES_AT_ONCE):
        block = sources.between(first, min(first + _BIPHRASES_AT_ONCE, sources.size))
        if not _parts_occur(table, phrases, first, block.offsets, find_source_phrases(table.index, block)):
            return False
    return True


def check_contexts(contexts: Contexts) -> bool:
    size, features = contexts.first_feature.size - 1, contexts.ranks.size
    return (
        _is_index(contexts.index, size)
        and _is(contexts.ranks, np.uint16, features)
        and _are_offsets(contexts.first_feature, np.int32, size, features)
    )


def check_lexical(lexical: LexicalTable, sources: int, targets: int) -> bool:
    pairs = lexical.targets.size
    return (
        _are_offsets(lexical.offsets, np.int64, sources + 1, pairs)
        and _is(lexical.targets, np.int32, pairs)
        and _within(lexical.targets, 0, targets + 1)
        and _is(lexical.counts, np.float32, pairs)
        and _is(lexical.source_totals, np.float64, sources + 1)
        and _is(lexical.target_totals, np.float64, targets + 1)
        and _within(lexical.counts, 1, np.inf)
        and _within(lexical.source_totals[np.diff(lexical.offsets) > 0], 1, np.inf)
        and _within(lexical.target_totals[lexical.targets], 1, np.inf)
    )


def check_lexicon(lexicon: Lexicon) -> bool:
    targets, scores = lexicon.ranked
    return (
        targets.ndim == 2
        and _is(targets, np.int32, len(lexicon.source_rows), targets.shape[1])
        and _within(targets, NO_CANDIDATE, len(lexicon.target_words))
        and scores.shape == targets.shape
        and _is(scores[targets != NO_CANDIDATE], np.float16, int((targets != NO_CANDIDATE).sum()))
    )


def check_ensemble(ensemble: Ensemble, sources: int, targets: int) -> bool:
    symbols, networks = ensemble.symbols, ensemble.networks
    written = networks[GUIDES[0]].outcome_bias.size
    return (
        _is(symbols.source, np.int32, sources + 1)
        and _is(symbols.target, np.int32, targets + 1)
        and _within(symbols.source, 0, 2**31)
        and _within(symbols.target, 0, written)
        and written <= min(MOST_TARGET_SYMBOLS, symbols.size)
        and all(_is_network(network, symbols.size) for network in networks.values())
    )


def _is_network(network: Network, symbols: int) -> bool:
    dimensions = network.embeddings.size // symbols
    first, second, outcomes = network.first_bias.size, network.second_bias.size, network.outcome_bias.size
    layers = (
        (SLOTS * dimensions, first),
        (first,),
        (first, second),
        (second,),
        (outcomes, second),
        (outcomes,),
    )
    shapes = zip(network, ((symbols, dimensions), *layers), strict=True)
    return outcomes >= FIRST_WORD and all(_is(array, np.float32, *shape) for array, shape in shapes)


def _table_of(directory: ModelDirectory) -> Table:
    return directory.load_arrays("extract/table", Table)


def _require(structure: str, sound: bool) -> None:
    if not sound:
        raise SinuheError(f"The server's model is unsound ({structure}). Train it again with this Sinuhe.")


def _is(array: np.ndarray, dtype: type, *shape: int) -> bool:
    """Of this type and shape, and finite."""
    fits = array.dtype == dtype and array.shape == shape and array.flags.c_contiguous
    return fits and (array.dtype.kind != "f" or bool(np.isfinite(array).all()))


def _within(array: np.ndarray, low: float, stop: float) -> bool:
    return not array.size or bool(low <= array.min() and array.max() < stop)


def _are_offsets(offsets: np.ndarray, dtype: type, rows: int, total: int) -> bool:
    return (
        rows >= 0
        and _is(offsets, dtype, rows + 1)
        and bool(offsets[0] == 0 and offsets[-1] == total and (offsets[:-1] <= offsets[1:]).all())
    )


def _is_index(index: np.ndarray, size: int) -> bool:
    """A search ends at a free slot, so there must be one."""
    return (
        _is(index, np.int64, index.size // 2, 2)
        and _within(index[:, 1], ABSENT, size)
        and bool((index[:, 1] == ABSENT).any())
    )


@inline
def _target_length(phrases: Phrases, biphrase: int) -> int:
    return phrases.target_offsets[biphrase + 1] - phrases.target_offsets[biphrase]


@lean
def _words_fit(table: Table, phrases: Phrases) -> bool:
    """Each spoken token is counted, and is linked to words of its own source phrase."""
    for biphrase in range(len(table.counts)):
        length, spoken = phrases.source_offsets[biphrase + 1] - phrases.source_offsets[biphrase], 0
        for token in range(phrases.target_offsets[biphrase], phrases.target_offsets[biphrase + 1]):
            if phrases.target_tokens[token] != SILENT:
                spoken += 1
                if phrases.target_tokens[token] < 0 or not 0 < phrases.links[token] & ~BORROWED < 1 << length:
                    return False
        if table.statistics[biphrase, SPOKEN_TOKENS] != spoken:
            return False
    return True


@lean
def _parts_occur(table: Table, phrases: Phrases, first: int, offsets: np.ndarray, found: np.ndarray) -> bool:
    """`found` has the source phrase of each span of the biphrases from `first` on."""
    for row in range(len(offsets) - 1):
        whole, spans, length = first + row, offsets[row] * SPAN_STRIDE, offsets[row + 1] - offsets[row]
        own = found[spans + length]
        if own == ABSENT or not table.first_biphrase[own] <= whole < table.first_biphrase[own + 1]:
            return False
        seen = 0
        for part in parts_of(table, whole):
            if not _lies_inside(part, length) or seen >> part_span(part) & 1:
                return False
            seen |= 1 << part_span(part)
            phrase = found[spans + part_span(part)]
            inner = table.first_biphrase[max(phrase, 0)] + part_rank(part)
            if phrase == ABSENT or inner >= table.first_biphrase[phrase + 1]:
                return False
            if part_target_offset(part) + _target_length(phrases, inner) > _target_length(phrases, whole):
                return False
            if table.statistics[inner, SPOKEN_TOKENS] > table.statistics[whole, SPOKEN_TOKENS]:
                return False
    return True


@inline
def _lies_inside(part: int, length: int) -> bool:
    """As a proper part, which is entered only as a source prefix and left only as a source suffix."""
    start, size = part_span(part) // SPAN_STRIDE, part_length(part)
    entering, leaving = entering_direction(part), leaving_direction(part)
    return (
        0 < size < length
        and start + size <= length
        and (entering == NO_DIRECTION or (entering < NO_DIRECTION and start == 0))
        and (leaving == NO_DIRECTION or (leaving < NO_DIRECTION and start + size == length))
    )
