"""The steps that beam search may take in one sentence, ready scored and grouped by the words they cover."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import inline, routine
from sinuhe.biphrases.table import (
    INVERTED,
    MAX_SOURCE,
    MAX_TARGET,
    SPAN_STRIDE,
    STRAIGHT,
    entering_direction,
    leaving_direction,
    part_length,
    part_rank,
    part_span,
    spoken_tokens,
)
from sinuhe.decode.features import POSTERIOR_FLOOR, Biphrases, Tally, charge_all, charge_occurrence
from sinuhe.decode.fluency import FluencyModels, estimate_fluency
from sinuhe.decode.results import NONE, WORD, Fallbacks, write_fallback, write_tokens
from sinuhe.model.chains import Chart
from sinuhe.model.lattice import part_occurrence, parts_of

DISTORTION_LIMIT = 6

# An occurrence that survived pruning; a fallback has no biphrase, and its number as `occurrence`.
OPTION = np.dtype(
    [(name, np.int32) for name in ("start", "end", "biphrase", "occurrence", "first_word", "word_stop")]
    + [("first_exit", np.int32), ("exit_stop", np.int32), ("exit_lengths", np.int32)]
)
# Taking an option, alone or through an overlap with the last one. `score` has the features that need no
# history, and `estimate` adds a guess at the language model's. `following` is the next best of its group.
STEP = np.dtype(
    [("score", np.float64), ("estimate", np.float64)]
    + [(name, np.int32) for name in ("option", "start", "end", "first_word", "following")]
    + [("overlap", np.int32), ("overlap_biphrase", np.int32)],
    align=True,
)


class Choices(NamedTuple):
    options: np.ndarray  # OPTION
    words: np.ndarray  # WORD
    steps: np.ndarray  # STEP
    disjoint: np.ndarray  # int32[spans]: the best step that covers exactly this span
    overlapping: np.ndarray  # int32[gates, SPAN_STRIDE]: the best step through a gate, by its new words
    gates: np.ndarray  # int32[occurrences * 2]: the gate of an overlap in a direction, if a step uses it
    exits: np.ndarray  # int32: the gates that each option can be left through
    sizes: np.ndarray  # int64[4]: the options, words, steps and gates in use
    future: np.ndarray  # float64[words + 1, 2 ** DISTORTION_LIMIT]: see `_estimate_future`


_OPTIONS, _WORDS, _STEPS, _GATES = range(4)


def new_choices(occurrences: int, fallbacks: Fallbacks, words: int) -> Choices:
    options = occurrences + len(fallbacks.lengths)
    return Choices(
        np.empty(options, OPTION),
        np.empty(occurrences * MAX_TARGET + len(fallbacks.words), WORD),
        np.empty(options * MAX_SOURCE * 2, STEP),
        np.empty(words * SPAN_STRIDE, np.int32),
        np.empty((occurrences * 2, SPAN_STRIDE), np.int32),
        np.empty(occurrences * 2, np.int32),
        np.empty(options * MAX_SOURCE * 2, np.int32),
        np.empty(4, np.int64),
        np.empty((words + 1, 1 << DISTORTION_LIMIT)),
    )


class Scoring(NamedTuple):
    biphrases: Biphrases
    fluency: FluencyModels
    fallbacks: Fallbacks
    chart: Chart


@inline
def charge_step(tally: Tally, scoring: Scoring, option: np.void, step: np.void) -> float:
    """An overlap adds f(option) - f(overlap) of every feature."""
    if option["biphrase"] == NONE:
        return charge_all(tally, scoring.fallbacks.features[option["occurrence"]])
    biphrases, chart = scoring.biphrases, scoring.chart
    score = charge_occurrence(tally, biphrases, chart, option["biphrase"], option["occurrence"], 1.0)
    if step["overlap"] != NONE:
        score += charge_occurrence(tally, biphrases, chart, step["overlap_biphrase"], step["overlap"], -1.0)
    return score


@routine
def collect_choices(
    scoring: Scoring,
    spans: np.ndarray,
    allowed: np.ndarray,
    first_token: int,
    min_posterior: float,
    tally: Tally,
    choices: Choices,
) -> None:
    words = len(spans) // SPAN_STRIDE
    for counter in range(len(choices.sizes)):
        choices.sizes[counter] = 0
    for number in range(len(spans)):
        choices.disjoint[number] = NONE
        for gate in range(spans[number].first * 2, (spans[number].first + spans[number].size) * 2):
            choices.gates[gate] = NONE
    _add_options(scoring, spans, allowed, first_token, min_posterior, choices)
    for number in range(choices.sizes[_OPTIONS]):
        _add_steps(scoring.biphrases, spans, number, choices)
    for number in range(choices.sizes[_STEPS]):
        step = choices.steps[number]
        option = choices.options[step.option]
        step.score = charge_step(tally, scoring, option, step)
        new_words = choices.words[step.first_word : option.word_stop]
        step.estimate = step.score + estimate_fluency(tally, scoring.fluency, new_words, step.start, step.end)
        _join_group(choices, number)
    _find_exits(scoring.biphrases, spans, choices)
    _estimate_future(words, choices)


@inline
def _take(choices: Choices, counter: int) -> int:
    choices.sizes[counter] += 1
    return choices.sizes[counter] - 1


@inline
def _add_option(
    choices: Choices, start: int, end: int, biphrase: int, occurrence: int, word_stop: int
) -> None:
    option = choices.options[_take(choices, _OPTIONS)]
    option.start, option.end, option.biphrase, option.occurrence = start, end, biphrase, occurrence
    option.first_word, option.word_stop = choices.sizes[_WORDS], word_stop
    choices.sizes[_WORDS] = word_stop


@inline
def _allowed_share(posteriors: np.ndarray, allowed: np.ndarray, span: np.void) -> float:
    """If a word's likeliest biphrases are unfaithful, the others must not be pruned for their sake."""
    kept = total = POSTERIOR_FLOOR
    for occurrence in range(span["first"], span["first"] + span["size"]):
        kept += posteriors[occurrence] * allowed[occurrence]
        total += posteriors[occurrence]
    return kept / total


@inline
def _add_options(
    scoring: Scoring,
    spans: np.ndarray,
    allowed: np.ndarray,
    first_token: int,
    min_posterior: float,
    choices: Choices,
) -> None:
    phrases, fallbacks, posteriors = scoring.biphrases.phrases, scoring.fallbacks, scoring.chart.posteriors
    for start in range(len(spans) // SPAN_STRIDE):
        for fallback in range(fallbacks.first[first_token + start], fallbacks.first[first_token + start + 1]):
            stop = write_fallback(fallbacks, fallback, start, choices.words, choices.sizes[_WORDS])
            _add_option(choices, start, start + fallbacks.lengths[fallback], NONE, fallback, stop)
        for length in range(1, MAX_SOURCE + 1):
            span = spans[start * SPAN_STRIDE + length]
            least = min_posterior * (_allowed_share(posteriors, allowed, span) if length == 1 else 1.0)
            is_first = length == 1  # a word's most frequent biphrase always stays, so that a cover exists
            for rank in range(span.size):
                if not allowed[span.first + rank]:
                    continue
                if max(posteriors[span.first + rank], POSTERIOR_FLOOR) >= least or is_first:
                    is_first = False
                    biphrase = span.first_biphrase + rank
                    first, stop = phrases.target_offsets[biphrase], phrases.target_offsets[biphrase + 1]
                    stop = write_tokens(phrases, first, stop, start, choices.words, choices.sizes[_WORDS])
                    _add_option(choices, start, start + length, biphrase, span.first + rank, stop)


@inline
def _new_step(choices: Choices, number: int) -> int:
    step, option = choices.steps[_take(choices, _STEPS)], choices.options[number]
    step.option, step.overlap = number, NONE
    step.start, step.end, step.first_word = option.start, option.end, option.first_word
    return choices.sizes[_STEPS] - 1


@inline
def _add_steps(biphrases: Biphrases, spans: np.ndarray, number: int, choices: Choices) -> None:
    """The target grows from left to right, so an option is entered through a target prefix."""
    option = choices.options[number]
    _new_step(choices, number)
    if option.biphrase == NONE:
        return
    for part in parts_of(biphrases.model.table, option.biphrase):
        if entering_direction(part) == STRAIGHT or leaving_direction(part) == INVERTED:
            step = choices.steps[_new_step(choices, number)]
            span = spans[option.start * SPAN_STRIDE + part_span(part)]
            step.overlap, step.overlap_biphrase = (
                span.first + part_rank(part),
                span.first_biphrase + part_rank(part),
            )
            step.first_word += spoken_tokens(biphrases.model.table, step.overlap_biphrase)
            if entering_direction(part) == STRAIGHT:
                step.start += part_length(part)
            else:
                step.end -= part_length(part)


@inline
def _join_group(choices: Choices, number: int) -> None:
    """Insert a step into its group's list, which is sorted by estimate."""
    steps, step = choices.steps, choices.steps[number]
    heads, group = choices.disjoint, step.start * SPAN_STRIDE + step.end - step.start
    if step.overlap != NONE:
        key = step.overlap * 2 + (INVERTED if step.start == choices.options[step.option].start else STRAIGHT)
        if choices.gates[key] == NONE:
            choices.gates[key] = _take(choices, _GATES)
            for length in range(SPAN_STRIDE):
                choices.overlapping[choices.gates[key], length] = NONE
        heads, group = choices.overlapping[choices.gates[key]], step.end - step.start
    better, worse = NONE, heads[group]
    while worse != NONE and steps[worse].estimate >= step.estimate:
        better, worse = worse, steps[worse].following
    step.following = worse
    if better == NONE:
        heads[group] = number
    else:
        steps[better].following = number


@inline
def _find_exits(biphrases: Biphrases, spans: np.ndarray, choices: Choices) -> None:
    """An option is left through a target suffix."""
    size = 0
    for option in choices.options[: choices.sizes[_OPTIONS]]:
        option.first_exit = option.exit_stop = size
        option.exit_lengths = 0
        if option.biphrase == NONE:
            continue
        for part in parts_of(biphrases.model.table, option.biphrase):
            if leaving_direction(part) == STRAIGHT or entering_direction(part) == INVERTED:
                direction = STRAIGHT if leaving_direction(part) == STRAIGHT else INVERTED
                gate = choices.gates[part_occurrence(spans, option.start, part) * 2 + direction]
                if gate != NONE:
                    choices.exits[size] = gate
                    size += 1
                    for length in range(SPAN_STRIDE):
                        option.exit_lengths |= (choices.overlapping[gate, length] != NONE) << length
        option.exit_stop = size


@inline
def _estimate_future(words: int, choices: Choices) -> None:
    """future[position, covered] guesses the score of the words from `position` on, less the covered bits."""
    future = choices.future
    for covered in range(future.shape[1]):
        future[words, covered] = 0.0
    for start in range(words - 1, -1, -1):
        for covered in range(future.shape[1]):
            future[start, covered] = future[start + 1, covered >> 1] if covered & 1 else -np.inf
        for length in range(1, min(MAX_SOURCE, words - start) + 1):
            best = choices.disjoint[start * SPAN_STRIDE + length]
            if best != NONE:
                for covered in range(0, future.shape[1], 1 << length):
                    rest = future[start + length, covered >> length]
                    future[start, covered] = max(future[start, covered], choices.steps[best].estimate + rest)
