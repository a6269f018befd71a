"""The features that score target words in the context of those before them: state in, state out."""

from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import as_int, inline, routine
from sinuhe.decode.features import LANGUAGE_MODEL, NEURAL_JUMPS, NEURAL_WORDS, UNKNOWN_TO_LM, Tally, charge
from sinuhe.lm.query import EMPTY_STATE, LanguageModel, advance, finish, knows, start_state
from sinuhe.neural.examples import AFTER
from sinuhe.neural.query import (
    FIRST_HISTORY,
    Estimators,
    estimate_jump,
    estimate_symbol,
    score_jump,
    symbol_of,
    write_symbol,
)

_DEPARTURE_SHARE = 0.5  # a network that knows the history finds the way back likelier than one that does not

State = tuple[int, int]  # of the language model, and the networks' history


class FluencyModels(NamedTuple):
    words: LanguageModel
    estimators: Estimators


@inline
def first_state(models: FluencyModels) -> State:
    return start_state(models.words), FIRST_HISTORY


@inline
def _charge_language_model(
    tally: Tally, lm: LanguageModel, state: int, words: np.ndarray
) -> tuple[float, int]:
    log_probability, unknown = 0.0, 0
    for word in words:
        word_score, state = advance(lm, state, word.word)
        log_probability += word_score
        unknown += not knows(lm, word.word)
    return charge(tally, LANGUAGE_MODEL, log_probability) + charge(tally, UNKNOWN_TO_LM, unknown), state


@routine
def _charge_estimators(
    tally: Tally, estimators: Estimators, history: int, symbol: int, centre: int
) -> tuple[float, int]:
    jump_score = score_jump(estimators, history, centre)
    word_score, history = write_symbol(estimators, history, symbol, centre)
    return charge(tally, NEURAL_WORDS, word_score) + charge(tally, NEURAL_JUMPS, jump_score), history


@inline
def charge_words(tally: Tally, models: FluencyModels, state: State, words: np.ndarray) -> tuple[float, State]:
    (score, context), history = _charge_language_model(tally, models.words, state[0], words), state[1]
    if len(models.estimators.symbols):
        for word in words:
            symbol = symbol_of(models.estimators, word.word)
            estimate, history = _charge_estimators(
                tally, models.estimators, history, symbol, as_int(word.source)
            )
            score += estimate
    return score, (context, history)


@inline
def charge_ending(tally: Tally, models: FluencyModels, state: State, sentence_length: int) -> float:
    score = charge(tally, LANGUAGE_MODEL, finish(models.words, state[0]))
    if len(models.estimators.symbols):
        score += _charge_estimators(
            tally, models.estimators, state[1], as_int(AFTER), as_int(sentence_length)
        )[0]
    return score


@inline
def estimate_fluency(tally: Tally, models: FluencyModels, words: np.ndarray, start: int, end: int) -> float:
    """For the words of a span, without knowing what comes before, and as if reached without a jump."""
    score, _ = _charge_language_model(tally, models.words, as_int(EMPTY_STATE), words)
    estimators, last = models.estimators, start - 1
    if len(estimators.symbols):
        for word in words:
            centre = as_int(word.source)
            score += charge(
                tally, NEURAL_WORDS, estimate_symbol(estimators, symbol_of(estimators, word.word), centre)
            )
            score += charge(tally, NEURAL_JUMPS, estimate_jump(estimators, last, centre))
            last = centre
        # A jump over silent words is paid only by the next word, and must not look free until then.
        score += charge(
            tally,
            NEURAL_JUMPS,
            estimate_jump(estimators, last, end) - estimate_jump(estimators, end - 1, end),
        )
    return score


@routine
def estimate_detour(
    tally: Tally, estimators: Estimators, history: int, start: int, end: int, gap: int
) -> float:
    """What `estimate_fluency` leaves out: the real jump to a span, and that from it to the first gap."""
    arrival = score_jump(estimators, history, start) - estimate_jump(estimators, start - 1, start)
    departure = (
        0.0
        if gap == end
        else estimate_jump(estimators, end - 1, gap) - estimate_jump(estimators, end - 1, end)
    )
    return charge(tally, NEURAL_JUMPS, arrival + _DEPARTURE_SHARE * departure)
