"""The features that score target words in the context of those before them: state in, state out."""

from typing import NamedTuple

import numpy as np

from sinuhe.compiled import as_int, inline, routine
from sinuhe.decode.features import LANGUAGE_MODEL, NEURAL_JUMPS, NEURAL_WORDS, UNKNOWN_TO_LM, Tally, charge
from sinuhe.lm.query import EMPTY_STATE, LanguageModel, advance, finish, knows, start_state
from sinuhe.neural.query import (
    FIRST_HISTORY,
    Guides,
    estimate_jump,
    estimate_symbol,
    score_jump,
    symbol_of,
    write_symbol,
)
from sinuhe.neural.views import AFTER

_DEPARTURE_SHARE = 0.5  # a network that knows the history finds the way back likelier than one that does not

State = tuple[int, int]  # of the language model, and the networks' history


class FluencyModels(NamedTuple):
    words: LanguageModel
    guides: Guides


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
def _charge_guides(tally: Tally, guides: Guides, history: int, symbol: int, centre: int) -> tuple[float, int]:
    jump_score = score_jump(guides, history, centre)
    word_score, history = write_symbol(guides, history, symbol, centre)
    return charge(tally, NEURAL_WORDS, word_score) + charge(tally, NEURAL_JUMPS, jump_score), history


@inline
def charge_words(tally: Tally, models: FluencyModels, state: State, words: np.ndarray) -> tuple[float, State]:
    (score, context), history = _charge_language_model(tally, models.words, state[0], words), state[1]
    if len(models.guides.symbols):
        for word in words:
            symbol = symbol_of(models.guides, word.word)
            guided, history = _charge_guides(tally, models.guides, history, symbol, as_int(word.source))
            score += guided
    return score, (context, history)


@inline
def charge_ending(tally: Tally, models: FluencyModels, state: State, sentence_length: int) -> float:
    score = charge(tally, LANGUAGE_MODEL, finish(models.words, state[0]))
    if len(models.guides.symbols):
        score += _charge_guides(tally, models.guides, state[1], as_int(AFTER), as_int(sentence_length))[0]
    return score


@inline
def estimate_fluency(tally: Tally, models: FluencyModels, words: np.ndarray, start: int, end: int) -> float:
    """For the words of a span, without knowing what comes before, and as if reached without a jump."""
    score, _ = _charge_language_model(tally, models.words, as_int(EMPTY_STATE), words)
    guides, last = models.guides, start - 1
    if len(guides.symbols):
        for word in words:
            centre = as_int(word.source)
            score += charge(
                tally, NEURAL_WORDS, estimate_symbol(guides, symbol_of(guides, word.word), centre)
            )
            score += charge(tally, NEURAL_JUMPS, estimate_jump(guides, last, centre))
            last = centre
        # A jump over silent words is paid only by the next word, and must not look free until then.
        score += charge(
            tally, NEURAL_JUMPS, estimate_jump(guides, last, end) - estimate_jump(guides, end - 1, end)
        )
    return score


@routine
def estimate_detour(tally: Tally, guides: Guides, history: int, start: int, end: int, gap: int) -> float:
    """What `estimate_fluency` leaves out: the real jump to a span, and that from it to the first gap."""
    arrival = score_jump(guides, history, start) - estimate_jump(guides, start - 1, start)
    departure = (
        0.0 if gap == end else estimate_jump(guides, end - 1, gap) - estimate_jump(guides, end - 1, end)
    )
    return charge(tally, NEURAL_JUMPS, arrival + _DEPARTURE_SHARE * departure)
