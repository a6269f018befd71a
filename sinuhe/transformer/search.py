"""Beam search with the network, and its probability for given targets. Both take a batch of sentences."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinuhe.arrays.ragged import Ragged
from sinuhe.transformer.batches import padded
from sinuhe.transformer.guide import Guide
from sinuhe.transformer.menus import END_PLACE, FORBIDDEN, Menus, hold_to_menus
from sinuhe.transformer.network import AHEAD, BEHIND, Encoded, Past, Transformer
from sinuhe.transformer.subwords import BLANK, PAD, START

_MARGIN = 2.0  # a sentence is done when all that is unfinished lies this far behind its best translation
_DUTY_REWARD = 0.7  # lest the beam fill with translations that leave out what is hard
_BLANK_LOG_PROBABILITY = -8.0  # of a word that the network cannot spell
_SYMBOLS_AT_ONCE = 1024


class Steering(NamedTuple):
    """What search adds to the log probability of a symbol."""

    menus: Menus
    bonuses: np.ndarray  # float32[sentences, places]
    longest: np.ndarray  # int[sentences]: symbols before END
    guide: Guide | None = None
    numbers: np.ndarray = np.zeros(0)  # of the sentences, in the guide
    weights: np.ndarray = np.zeros(0)  # of the guide's orders


class Found(NamedTuple):
    symbols: np.ndarray  # without END
    log_probability: float
    score: float  # with the steering
    links: np.ndarray  # float32[symbols, padded source length]: probabilities, where END means none


class _Beams(NamedTuple):
    """Of the sentences that are not done. Each has the same number of rows."""

    sentences: np.ndarray
    scores: np.ndarray  # [rows]
    log_probabilities: np.ndarray  # [rows]
    read: np.ndarray  # [rows, length], from START on
    attention: np.ndarray  # [rows, length - 1, AHEAD and BEHIND, source length]

    def finished(self, row: int, log_probability: float, score: float) -> Found:
        links = (self.attention[row, :-1, AHEAD] + 2 * self.attention[row, 1:, BEHIND]) / 3
        return Found(self.read[row, 1:].copy(), log_probability, score, links)


@torch.inference_mode()
def encode(network: Transformer, sources: Ragged) -> Encoded:
    return network.encode(torch.from_numpy(padded(sources)))


class _Softmax(NamedTuple):
    """Over the menu of each sentence."""

    tables: Tensor  # [sentences, places, width]
    padding: Tensor  # [sentences, 1, places]

    @classmethod
    def over(cls, menus: Menus, network: Transformer) -> "_Softmax":
        padding = torch.from_numpy(~menus.is_offered)[:, None] * FORBIDDEN
        return cls(functional.embedding(torch.from_numpy(menus.symbols), network.embeddings), padding)

    def log_probabilities(self, states: Tensor) -> np.ndarray:
        """[rows, width] -> [rows, places]"""
        by_sentence = states.view(len(self.tables), -1, states.shape[-1])
        return self.padding.baddbmm(by_sentence, self.tables.mT).log_softmax(-1).flatten(0, 1).numpy()


@torch.inference_mode()
def beam_search(network: Transformer, encoded: Encoded, steering: Steering, width: int) -> list[list[Found]]:
    """Up to `width` translations of each sentence, the best first. They have done their duties in time."""
    size, pasts, softmax = len(encoded.mask), None, _Softmax.over(steering.menus, network)
    found: list[list[Found]] = [[] for _ in range(size)]
    best, zeros = np.full(size, FORBIDDEN / 2), np.zeros(size, np.float32)
    no_attention = np.zeros((size, 0, 2, encoded.mask.shape[-1]), np.float32)
    beams = _Beams(np.arange(size), zeros, zeros, np.full((size, 1), START), no_attention)
    while len(beams.sentences):
        decoded = network.decode(encoded, torch.from_numpy(beams.read[:, -1:].copy()), pasts)
        attention = decoded.link_scores.softmax(-1).transpose(1, 2).flatten(0, 1).numpy()
        beams = beams._replace(attention=np.concatenate((beams.attention, attention[:, None]), 1))
        next_ones = softmax.log_probabilities(decoded.states[:, 0])
        scores, is_complete = _steered(next_ones, beams, steering)
        endings = scores[:, END_PLACE].copy()
        scores[:, END_PLACE] = FORBIDDEN
        tops, places = _highest(scores.reshape(len(beams.sentences), -1), width)

        rows_each = len(scores) // len(beams.sentences)
        is_last = steering.longest[beams.sentences] < beams.read.shape[1]
        least = np.where(is_last, FORBIDDEN, tops[:, -1]).clip(FORBIDDEN / 2).repeat(rows_each)
        for row in np.flatnonzero(endings > least).tolist():
            sentence = beams.sentences[row // rows_each]
            best[sentence] = max(best[sentence], endings[row])
            if is_complete[row]:
                total = beams.log_probabilities[row] + next_ones[row, END_PLACE]
                found[sentence].append(beams.finished(row, float(total), float(endings[row])))

        going = np.flatnonzero(~is_last & (tops[:, 0] > best[beams.sentences] - _MARGIN))
        ranks, columns = np.divmod(places[going].ravel(), scores.shape[1])
        rows = going.repeat(places.shape[1]) * rows_each + ranks
        if len(going) < len(beams.sentences):
            left = torch.from_numpy(going)
            encoded, softmax = encoded.take(left), _Softmax(*(part.index_select(0, left) for part in softmax))
        symbols = steering.menus.symbols[beams.sentences[rows // rows_each], columns]
        beams = _Beams(
            beams.sentences[going],
            tops[going].ravel(),
            beams.log_probabilities[rows] + next_ones[rows, columns],
            np.column_stack((beams.read[rows], symbols)),
            beams.attention[rows],
        )
        kept = torch.from_numpy(rows)
        pasts = [Past(*(part.index_select(0, kept) for part in past)) for past in decoded.pasts]
    return [sorted(own, key=lambda each: -each.score)[:width] for own in found]


def _steered(
    log_probabilities: np.ndarray, beams: _Beams, steering: Steering
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each row with each next symbol, [rows, places]; and whether the row may end."""
    scores, menus, sentences = log_probabilities + beams.scores[:, None], steering.menus, beams.sentences
    by_sentence = scores.reshape(len(sentences), -1, scores.shape[1])
    by_sentence += steering.bonuses[sentences, None]
    if steering.guide is not None:
        steering.guide.add_to(
            scores, steering.numbers[sentences], beams.read, menus.places[sentences], steering.weights
        )
    return scores, hold_to_menus(
        scores, menus, sentences.repeat(by_sentence.shape[1]), beams.read, _DUTY_REWARD
    )


def _highest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    values, places = torch.from_numpy(scores).topk(min(count, scores.shape[1]))
    return values.numpy(), places.numpy()


@torch.inference_mode()
def log_probabilities(
    network: Transformer, encoded: Encoded, menus: Menus, targets: Ragged, sentences: np.ndarray
) -> np.ndarray:
    """Of targets that end with END, each for its sentence of `encoded`. They need not keep to its menu."""
    states, owners = _states(network, encoded, targets, sentences), sentences.repeat(np.diff(targets.offsets))
    wanted = torch.from_numpy(targets.tokens)
    chosen = (states * functional.embedding(wanted, network.embeddings)).sum(1)
    for sentence in np.unique(sentences).tolist():
        own = torch.from_numpy(np.flatnonzero(owners == sentence))
        offered = torch.from_numpy(menus.symbols[sentence, menus.is_offered[sentence]])
        chosen[own] -= functional.linear(
            states[own], functional.embedding(offered, network.embeddings)
        ).logsumexp(1)
    chosen[wanted == BLANK] = _BLANK_LOG_PROBABILITY
    return np.add.reduceat(chosen.clamp(max=0).double().numpy(), targets.offsets[:-1])


def _states(network: Transformer, encoded: Encoded, targets: Ragged, sentences: np.ndarray) -> Tensor:
    """[symbols, width]: those from which the symbols of the targets are predicted."""
    states, order = (
        torch.empty(len(targets.tokens), network.shape.width),
        np.argsort(np.diff(targets.offsets)),
    )
    numbers = targets._replace(tokens=np.arange(len(states)))
    for rows in np.array_split(order, 1 + len(states) // _SYMBOLS_AT_ONCE):
        if len(rows):
            wanted = torch.from_numpy(padded(targets.take(rows), PAD)[:, :-1])
            read = functional.pad(wanted[:, :-1], (1, 0), value=START)
            decoded = network.decode(encoded.take(torch.from_numpy(sentences[rows])), read)
            states[numbers.take(rows).tokens] = decoded.states[wanted != PAD]
    return states
