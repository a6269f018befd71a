"""The features that score target words in the context of those before them: state in, state out."""

from typing import NamedTuple

import numpy as np

from sinuhe.compiled import inline
from sinuhe.decode.features import JOINT_MODEL, LANGUAGE_MODEL, UNKNOWN_TO_LM, Tally, charge
from sinuhe.lm.query import EMPTY_STATE, LanguageModel, advance, finish, knows, start_state
from sinuhe.neural.query import FIRST_HISTORY, UNKNOWN_HISTORY, JointBatch, extended, score_symbol, symbol_of
from sinuhe.neural.views import AFTER

State = tuple[int, int]  # of the language model, and the joint model's history


class FluencyModels(NamedTuple):
    words: LanguageModel
    joint: JointBatch


@inline
def _has_joint(models: FluencyModels) -> bool:
    return len(models.joint.model.symbols) > 0


@inline
def first_state(models: FluencyModels) -> State:
    return start_state(models.words), FIRST_HISTORY


@inline
def charge_words(tally: Tally, models: FluencyModels, state: State, words: np.ndarray) -> tuple[float, State]:
    context, history = state
    log_probability, joint_score, unknown = 0.0, 0.0, 0
    for word in words:
        word_score, context = advance(models.words, context, word.word)
        log_probability += word_score
        unknown += not knows(models.words, word.word)
        if _has_joint(models):
            symbol, centre = symbol_of(models.joint.model, word.word), np.int64(word.source)
            joint_score += score_symbol(models.joint, history, symbol, centre)
            history = extended(history, symbol, centre)
    score = charge(tally, LANGUAGE_MODEL, log_probability) + charge(tally, UNKNOWN_TO_LM, unknown)
    return score + charge(tally, JOINT_MODEL, joint_score), (context, history)


@inline
def charge_ending(tally: Tally, models: FluencyModels, state: State, sentence_length: int) -> float:
    score = charge(tally, LANGUAGE_MODEL, finish(models.words, state[0]))
    if _has_joint(models):
        score += charge(
            tally, JOINT_MODEL, score_symbol(models.joint, state[1], np.int32(AFTER), sentence_length)
        )
    return score


@inline
def estimate_fluency(tally: Tally, models: FluencyModels, words: np.ndarray) -> float:
    """Without knowing what comes before. The joint model sees each word alone, which its cache makes cheap."""
    context, log_probability, joint_score, unknown = np.int64(EMPTY_STATE), 0.0, 0.0, 0
    for word in words:
        word_score, context = advance(models.words, context, word.word)
        log_probability += word_score
        unknown += not knows(models.words, word.word)
        if _has_joint(models):
            symbol = symbol_of(models.joint.model, word.word)
            joint_score += score_symbol(models.joint, UNKNOWN_HISTORY, symbol, np.int64(word.source))
    score = charge(tally, LANGUAGE_MODEL, log_probability) + charge(tally, UNKNOWN_TO_LM, unknown)
    return score + charge(tally, JOINT_MODEL, joint_score)
