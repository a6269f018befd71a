"""The vanilla decoder: the exact best chain of occurrences that covers the sentence."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_index, inline, kernel, routine
from sinuhe.biphrases.table import (
    INVERTED,
    MAX_SOURCE,
    NO_DIRECTION,
    SPAN_STRIDE,
    Phrases,
    entering_direction,
    leaving_direction,
    part_length,
    part_target_offset,
)
from sinuhe.decode.constraints import Constraints, Rules, rules_of
from sinuhe.decode.features import Biphrases, Tally, charge_all, charge_biphrase
from sinuhe.decode.results import NONE, Fallbacks, Results, new_results, trimmed, write_fallback, write_tokens
from sinuhe.model.chains import Chart, add_up_parts, new_chart
from sinuhe.model.features import score_occurrences
from sinuhe.model.lattice import Lattices, contexts_of, part_occurrence, parts_of, spans_of

# The best chain that ends in an occurrence. `entry` is the part it overlaps `previous` in, or NONE.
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
    entries: np.ndarray  # int64[words + 1]: the `entry` of the best chain's occurrence that ends here


def decode_vanilla(
    biphrases: Biphrases,
    lattices: Lattices,
    fallbacks: Fallbacks,
    constraints: Constraints,
    weights: np.ndarray,
) -> Results:
    chart, results = new_chart(lattices), new_results(lattices, fallbacks, 1)
    size, positions = len(chart.scores), len(chart.growth)
    trellis = _Trellis(
        np.empty(size, _LINK),
        np.empty((size, 2), _BEST),
        np.empty(positions, _BEST),
        np.empty(positions, int),
    )
    _decode(biphrases, lattices, fallbacks, constraints, weights, chart, trellis, results)
    return trimmed(results)


@kernel
def _decode(
    biphrases: Biphrases,
    lattices: Lattices,
    fallbacks: Fallbacks,
    constraints: Constraints,
    weights: np.ndarray,
    chart: Chart,
    trellis: _Trellis,
    results: Results,
) -> None:
    searching = Tally(weights, weights[:0])
    for sentence in range(len(lattices.sizes)):
        spans = spans_of(lattices, sentence)
        begin, end = lattices.offsets[sentence], lattices.offsets[sentence + 1]
        own = Fallbacks(fallbacks.first[begin : end + 1], *fallbacks[1:])
        score_occurrences(biphrases.model, spans, contexts_of(lattices, sentence), chart.scores)
        add_up_parts(biphrases.model.table, spans, chart)
        rules = rules_of(constraints, lattices.offsets, sentence)
        _find_best_chains(biphrases, spans, own, rules, searching, chart.totals, trellis)
        recording = Tally(weights, results.features[sentence])
        steps = results.steps[results.step_offsets[sentence] :]
        taken = _read_chain(biphrases, spans, own, recording, chart.totals, trellis, steps)
        words = results.words[results.word_offsets[sentence] :]
        size = _write_words(biphrases.phrases, own, steps[:taken], trellis.entries, words)
        results.step_offsets[sentence + 1] = results.step_offsets[sentence] + taken
        results.scores[sentence] = trellis.boundary[end - begin].score
        results.first[sentence + 1] = sentence + 1
        results.word_offsets[sentence + 1] = results.word_offsets[sentence] + size


@inline
def _offer(best: np.void, score: float, occurrence: int) -> None:
    if score > best["score"]:
        best["score"], best["occurrence"] = score, occurrence


@routine
def _find_best_chains(
    biphrases: Biphrases,
    spans: np.ndarray,
    fallbacks: Fallbacks,
    rules: Rules,
    tally: Tally,
    totals: np.ndarray,
    trellis: _Trellis,
) -> None:
    boundary = trellis.boundary
    for end in range(len(fallbacks.first)):
        boundary[end].score = -np.inf if end else 0.0
    for end in range(1, len(fallbacks.first)):
        for fallback in range(fallbacks.first[end - 1], fallbacks.first[end]):
            score = boundary[end - 1].score + charge_all(tally, fallbacks.features[fallback])
            _offer(boundary[end - 1 + fallbacks.lengths[fallback]], score, ~fallback)
        _extend_by_word(
            biphrases, spans[(end - 1) * SPAN_STRIDE + 1], end, rules.allowed, tally, totals, trellis
        )
        for start in range(end - 2, max(end - MAX_SOURCE, 0) - 1, -1):
            span = spans[start * SPAN_STRIDE + end - start]
            for rank in range(span.size):
                occurrence, biphrase = span.first + rank, span.first_biphrase + rank
                link = trellis.links[occurrence]
                link.start, link.biphrase = start, biphrase
                link.own_score = charge_biphrase(tally, biphrases, biphrase, totals[occurrence], 1.0)
                trellis.opened[occurrence, 0].score = trellis.opened[occurrence, 1].score = -np.inf
                if rules.allowed[occurrence]:
                    parts = parts_of(biphrases.model.table, biphrase)
                    _offer(
                        boundary[end],
                        _extend(spans, occurrence, parts, rules.is_ordered, trellis),
                        occurrence,
                    )


@inline
def _extend_by_word(
    biphrases: Biphrases,
    span: np.void,
    end: int,
    allowed: np.ndarray,
    tally: Tally,
    totals: np.ndarray,
    trellis: _Trellis,
) -> None:
    """Most occurrences are of one word. They have no parts, so theirs is a plain loop."""
    rows, best, best_rank = slice(span["first"], span["first"] + span["size"]), -np.inf, 0
    links, opened, totals, allowed = trellis.links[rows], trellis.opened[rows], totals[rows], allowed[rows]
    for rank in range(len(links)):
        link, biphrase = links[rank], as_index(span["first_biphrase"] + rank)
        link.own_score = score = charge_biphrase(tally, biphrases, biphrase, totals[rank], 1.0)
        link.start, link.biphrase, link.entry = end - 1, biphrase, NONE
        opened[rank, 0].score = opened[rank, 1].score = -np.inf
        best, best_rank = (score, rank) if (score > best) & allowed[rank] else (best, best_rank)
    _offer(trellis.boundary[end], trellis.boundary[end - 1].score + best, span["first"] + best_rank)


@inline
def _extend(
    spans: np.ndarray, occurrence: int, parts: np.ndarray, is_ordered: bool, trellis: _Trellis
) -> float:
    """An inverted overlap could move a word out of its zone."""
    link = trellis.links[occurrence]
    score, link.entry = trellis.boundary[link.start].score, NONE
    for part in parts:
        if entering_direction(part) != NO_DIRECTION and not (
            is_ordered and entering_direction(part) == INVERTED
        ):
            overlap = part_occurrence(spans, link.start, part)
            opened = trellis.opened[overlap, entering_direction(part)]
            if opened.score - trellis.links[overlap].own_score > score:
                score = opened.score - trellis.links[overlap].own_score
                link.entry, link.previous = part, opened.occurrence
    score += link.own_score
    for part in parts:
        if leaving_direction(part) != NO_DIRECTION:
            _offer(
                trellis.opened[part_occurrence(spans, link.start, part), leaving_direction(part)],
                score,
                occurrence,
            )
    return score


@routine
def _read_chain(
    biphrases: Biphrases,
    spans: np.ndarray,
    fallbacks: Fallbacks,
    tally: Tally,
    totals: np.ndarray,
    trellis: _Trellis,
    steps: np.ndarray,
) -> int:
    """Write the steps of the best chain, which is read backwards, and tally their features."""
    end, size = len(spans) // SPAN_STRIDE, 0
    occurrence = trellis.boundary[end].occurrence
    while end > 0:
        step = steps[size]
        step.end, step.biphrase, step.fallback, step.overlap = end, NONE, NONE, NONE
        size += 1
        if occurrence < 0:
            step.fallback, step.start = ~occurrence, end - fallbacks.lengths[~occurrence]
            charge_all(tally, fallbacks.features[~occurrence])
        else:
            link = trellis.links[occurrence]
            step.start, step.biphrase = link.start, link.biphrase
            charge_biphrase(tally, biphrases, link.biphrase, totals[occurrence], 1.0)
            if link.entry != NONE:
                overlap = part_occurrence(spans, link.start, link.entry)
                step.overlap, trellis.entries[end] = trellis.links[overlap].biphrase, link.entry
                charge_biphrase(tally, biphrases, step.overlap, totals[overlap], -1.0)
                end, occurrence = link.start + part_length(link.entry), link.previous
                continue
        end, occurrence = step.start, trellis.boundary[step.start].occurrence
    _reverse(steps[:size], steps[size:])
    return size


@routine
def _write_words(
    phrases: Phrases, fallbacks: Fallbacks, steps: np.ndarray, entries: np.ndarray, words: np.ndarray
) -> int:
    """A straight overlap adds its new tokens after the run so far, and an inverted one before it."""
    size = run_start = 0
    for number, step in enumerate(steps):
        inverted = step.overlap != NONE and entering_direction(entries[step.end]) == INVERTED
        run_start = size if step.overlap == NONE else run_start
        if step.biphrase == NONE:
            grown = write_fallback(fallbacks, step.fallback, step.start, words, size)
        else:
            first, stop = phrases.target_offsets[step.biphrase], phrases.target_offsets[step.biphrase + 1]
            if inverted:
                stop = first + part_target_offset(entries[step.end])
            elif step.overlap != NONE:
                first += phrases.target_offsets[step.overlap + 1] - phrases.target_offsets[step.overlap]
            grown = write_tokens(phrases, first, stop, step.start, words, size)
        for word in words[size:grown]:
            word.step = number
        if inverted:
            _reverse(words[run_start:size], words[grown:])
            _reverse(words[size:grown], words[grown:])
            _reverse(words[run_start:grown], words[grown:])
        size = grown
    return size


@routine
def _reverse(records: np.ndarray, spare: np.ndarray) -> None:
    for place in range(len(records) // 2):
        spare[0] = records[place]
        records[place] = records[len(records) - 1 - place]
        records[len(records) - 1 - place] = spare[0]
