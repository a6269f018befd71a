"""The features that score target words in the context of those before them: state in, state out."""

from typing import NamedTuple

import numpy as np

from sinuhe.compiled import inline
from sinuhe.decode.features import LANGUAGE_MODEL, UNKNOWN_TO_LM, Tally, charge
from sinuhe.lm.query import EMPTY_STATE, LanguageModel, advance, finish, knows, start_state


class FluencyModels(NamedTuple):
    words: LanguageModel


@inline
def first_state(models: FluencyModels) -> int:
    return start_state(models.words)


@inline
def charge_words(tally: Tally, models: FluencyModels, state: int, words: np.ndarray) -> tuple[float, int]:
    log_probability, unknown = 0.0, 0
    for word in words:
        word_score, state = advance(models.words, state, word.word)
        log_probability += word_score
        unknown += not knows(models.words, word.word)
    return charge(tally, LANGUAGE_MODEL, log_probability) + charge(tally, UNKNOWN_TO_LM, unknown), state


@inline
def charge_ending(tally: Tally, models: FluencyModels, state: int) -> float:
    return charge(tally, LANGUAGE_MODEL, finish(models.words, state))


@inline
def estimate_fluency(tally: Tally, models: FluencyModels, words: np.ndarray) -> float:
    return charge_words(tally, models, np.int64(EMPTY_STATE), words)[0]
