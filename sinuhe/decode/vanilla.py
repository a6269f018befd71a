"""The vanilla decoder: the exact best chain of occurrences that covers the sentence."""

from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.table import (
    INVERTED,
    MAX_SOURCE,
    MAX_TARGET,
    NO_DIRECTION,
    SPAN_STRIDE,
    entering_direction,
    leaving_direction,
    part_rank,
    part_span,
    part_target_offset,
)
from sinuhe.compiled import inline, kernel, lean
from sinuhe.decode.features import Biphrases, Tally, charge_all, charge_biphrase
from sinuhe.decode.results import Fallbacks, Results, new_results, trimmed, write_fallback, write_tokens
from sinuhe.model.chains import Chart, add_up_parts, new_chart
from sinuhe.model.features import score_occurrences
from sinuhe.model.lattice import Lattices, contexts_of, part_occurrence, parts_of, spans_of

_NONE = -1

# The best chain that ends in an occurrence. `entry` is the part it overlaps `previous` in, or _NONE.
_LINK = np.dtype(
    [("own_score", "f8"), ("entry", "i8"), ("previous", "i4"), ("start", "i4"), ("biphrase", "i4")],
    align=True,
)
# The best chain that can be left at a position or through an overlap. Fallback k is occurrence ~k.
_BEST = np.dtype([("score", "f8"), ("occurrence", "i8")])


class _Trellis(NamedTuple):
    links: np.ndarray  # _LINK[occurrences]
    opened: np.ndarray  # _BEST[occurrences, 2]
    boundary: np.ndarray  # _BEST[words + 1]


def decode_vanilla(
    biphrases: Biphrases, lattices: Lattices, fallbacks: Fallbacks, weights: np.ndarray
) -> Results:
    chart, sentences = new_chart(lattices), len(lattices.sizes)
    size = len(chart.scores)
    trellis = _Trellis(np.empty(size, _LINK), np.empty((size, 2), _BEST), np.empty(len(chart.growth), _BEST))
    results = new_results(sentences, sentences, lattices.offsets[-1] * MAX_TARGET, len(weights))
    _decode(biphrases, lattices, fallbacks, weights, chart, trellis, results)
    return trimmed(results)


@kernel
def _decode(
    biphrases: Biphrases,
    lattices: Lattices,
    fallbacks: Fallbacks,
    weights: np.ndarray,
    chart: Chart,
    trellis: _Trellis,
    results: Results,
) -> None:
    searching = Tally(weights, weights[:0])
    for sentence in range(len(lattices.sizes)):
        spans = spans_of(lattices, sentence)
        begin, end = lattices.offsets[sentence], lattices.offsets[sentence + 1]
        own = Fallbacks(
            fallbacks.first[begin : end + 1], fallbacks.words, fallbacks.word_offsets, fallbacks.features
        )
        score_occurrences(biphrases.model, spans, contexts_of(lattices, sentence), chart.scores)
        add_up_parts(biphrases.model.table, spans, chart)
        _find_best_chains(biphrases, spans, own, searching, chart.totals, trellis)
        recording = Tally(weights, results.features[sentence])
        words = results.words[results.word_offsets[sentence] :][: (end - begin) * MAX_TARGET]
        size = _read_chain(biphrases, spans, own, recording, chart.totals, trellis, words)
        results.scores[sentence] = trellis.boundary[end - begin].score
        results.first[sentence + 1] = sentence + 1
        results.word_offsets[sentence + 1] = results.word_offsets[sentence] + size


@inline
def _offer(best: np.void, score: float, occurrence: int) -> None:
    if score > best["score"]:
        best["score"], best["occurrence"] = score, occurrence


@lean
def _find_best_chains(
    biphrases: Biphrases,
    spans: np.ndarray,
    fallbacks: Fallbacks,
    tally: Tally,
    totals: np.ndarray,
    trellis: _Trellis,
) -> None:
    boundary = trellis.boundary
    boundary[0].score = 0.0
    for end in range(1, len(spans) // SPAN_STRIDE + 1):
        boundary[end].score = -np.inf
        for fallback in range(fallbacks.first[end - 1], fallbacks.first[end]):
            _offer(
                boundary[end],
                boundary[end - 1].score + charge_all(tally, fallbacks.features[fallback]),
                ~fallback,
            )
        for start in range(end - 1, max(end - MAX_SOURCE, 0) - 1, -1):
            span = spans[start * SPAN_STRIDE + end - start]
            for rank in range(span.size):
                occurrence, biphrase = span.first + rank, span.first_biphrase + rank
                link = trellis.links[occurrence]
                link.start, link.biphrase = start, biphrase
                link.own_score = charge_biphrase(tally, biphrases, biphrase, totals[occurrence], 1.0)
                score = _extend(spans, occurrence, parts_of(biphrases.model.table, biphrase), trellis)
                _offer(boundary[end], score, occurrence)


@inline
def _extend(spans: np.ndarray, occurrence: int, parts: np.ndarray, trellis: _Trellis) -> float:
    link = trellis.links[occurrence]
    score, link.entry = trellis.boundary[link.start].score, _NONE
    for part in parts:
        if entering_direction(part) != NO_DIRECTION:
            overlap = part_occurrence(spans, link.start, part)
            opened = trellis.opened[overlap, entering_direction(part)]
            if opened.score - trellis.links[overlap].own_score > score:
                score = opened.score - trellis.links[overlap].own_score
                link.entry, link.previous = part, opened.occurrence
    score += link.own_score
    trellis.opened[occurrence, 0].score = trellis.opened[occurrence, 1].score = -np.inf
    for part in parts:
        if leaving_direction(part) != NO_DIRECTION:
            _offer(
                trellis.opened[part_occurrence(spans, link.start, part), leaving_direction(part)],
                score,
                occurrence,
            )
    return score


@lean
def _read_chain(
    biphrases: Biphrases,
    spans: np.ndarray,
    fallbacks: Fallbacks,
    tally: Tally,
    totals: np.ndarray,
    trellis: _Trellis,
    words: np.ndarray,
) -> int:
    """Write the best chain's words. The chain is read backwards, so they are reversed at the end."""
    end, size = len(spans) // SPAN_STRIDE, 0
    while end > 0:
        last = trellis.boundary[end].occurrence
        run_start = size
        if last < 0:
            end -= 1
            charge_all(tally, fallbacks.features[~last])
            size = write_fallback(fallbacks, ~last, end, words, size)
        else:
            end, size = _write_run(biphrases, spans, last, tally, totals, trellis, words, size)
        _reverse(words[run_start:size])
    _reverse(words[:size])
    return size


@inline
def _write_run(
    biphrases: Biphrases,
    spans: np.ndarray,
    last: int,
    tally: Tally,
    totals: np.ndarray,
    trellis: _Trellis,
    words: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """A straight overlap adds its new tokens after the run so far, and an inverted one before it.

    Going backwards, those in front are met in their order and those behind in reverse. Returns the
    run's start and the new size.
    """
    phrases = biphrases.phrases
    occurrence, middle = last, size
    while True:
        link = trellis.links[occurrence]
        charge_biphrase(tally, biphrases, link.biphrase, totals[occurrence], 1.0)
        first, stop = phrases.target_offsets[link.biphrase], phrases.target_offsets[link.biphrase + 1]
        in_front = link.entry == _NONE or entering_direction(link.entry) == INVERTED
        if link.entry != _NONE:
            span = spans[link.start * SPAN_STRIDE + part_span(link.entry)]
            shared = span.first_biphrase + part_rank(link.entry)
            charge_biphrase(tally, biphrases, shared, totals[span.first + part_rank(link.entry)], -1.0)
            if in_front:
                stop = first + part_target_offset(link.entry)
            else:
                first += phrases.target_offsets[shared + 1] - phrases.target_offsets[shared]
        grown = write_tokens(phrases, first, stop, link.start, words, size)
        _rotate(words[middle:grown], grown - size)
        middle += (grown - size) * in_front
        size = grown
        if link.entry == _NONE:
            return link.start, size
        occurrence = link.previous


@lean
def _rotate(words: np.ndarray, count: int) -> None:
    """Move the last `count` words to the front."""
    _reverse(words)
    _reverse(words[:count])
    _reverse(words[count:])


@lean
def _reverse(words: np.ndarray) -> None:
    for place in range(len(words) // 2):
        left, right = words[place], words[len(words) - 1 - place]
        left.word, right.word = right.word, left.word
        left.source, right.source = right.source, left.source
        left.copied, right.copied = right.copied, left.copied
