"""The features that score target words in the context of those before them: state in, state out."""

from typing import NamedTuple

import numpy as np

from sinuhe.compiled import inline, lean
from sinuhe.decode.features import LANGUAGE_MODEL, NEURAL_JUMPS, NEURAL_WORDS, UNKNOWN_TO_LM, Tally, charge
from sinuhe.lm.query import EMPTY_STATE, LanguageModel, advance, finish, knows, start_state
from sinuhe.neural.query import FIRST_HISTORY, Guides, estimate_symbol, symbol_of, write_symbol
from sinuhe.neural.views import AFTER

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


@lean
def _charge_guides(tally: Tally, guides: Guides, history: int, symbol: int, centre: int) -> tuple[float, int]:
    word_score, jump_score, history = write_symbol(guides, history, symbol, centre)
    return charge(tally, NEURAL_WORDS, word_score) + charge(tally, NEURAL_JUMPS, jump_score), history


@inline
def charge_words(tally: Tally, models: FluencyModels, state: State, words: np.ndarray) -> tuple[float, State]:
    (score, context), history = _charge_language_model(tally, models.words, state[0], words), state[1]
    if len(models.guides.symbols):
        for word in words:
            symbol = symbol_of(models.guides, word.word)
            guided, history = _charge_guides(tally, models.guides, history, symbol, np.int64(word.source))
            score += guided
    return score, (context, history)


@inline
def charge_ending(tally: Tally, models: FluencyModels, state: State, sentence_length: int) -> float:
    score = charge(tally, LANGUAGE_MODEL, finish(models.words, state[0]))
    if len(models.guides.symbols):
        score += _charge_guides(tally, models.guides, state[1], np.int64(AFTER), np.int64(sentence_length))[0]
    return score


@inline
def estimate_fluency(tally: Tally, models: FluencyModels, words: np.ndarray) -> float:
    """Without knowing what comes before. The network sees each word alone, which its cache makes cheap."""
    score, _ = _charge_language_model(tally, models.words, np.int64(EMPTY_STATE), words)
    if len(models.guides.symbols):
        for word in words:
            guess = estimate_symbol(models.guides, symbol_of(models.guides, word.word), np.int64(word.source))
            score += charge(tally, NEURAL_WORDS, guess)
    return score
