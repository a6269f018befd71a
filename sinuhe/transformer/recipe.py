"""The size of the network, its regularisation and its time budget, by the size of the corpus."""

from math import log
from typing import NamedTuple

_USUAL_TOKENS, _USUAL_MINUTES, _MOST_MINUTES = 740_000, 60, 1200  # words on both sides, and CPU minutes
_USUAL_WIDTH, _WIDTH_STEP, _NARROWEST, _WIDEST = 128, 32, 64, 256  # a wider one translates too slowly
_DROPOUT_SLOPE, _MOST_DROPOUT, _MOST_DECAY = 0.075, 0.3, 0.3
_MINUTES_FOR_A_MILLION = 50  # words; the budget follows their square root
_CORES_IN_A_GPU = 20  # a guess


class Shape(NamedTuple):
    width: int = 128
    feed_forward: int = 256
    heads: int = 4
    encoder_layers: int = 4
    decoder_layers: int = 2
    is_plain: bool = False  # as in format 3: without rotary positions, gates and the shortcut

    def parameters(self, symbols: int) -> int:
        attention, feed_forward = 4 * self.width, (2 if self.is_plain else 3) * self.feed_forward
        encoder = self.encoder_layers * (attention + feed_forward)
        decoder = self.decoder_layers * (2 * attention + feed_forward)
        return self.width * (symbols + encoder + decoder + 2)  # the last norm has two vectors


class Recipe(NamedTuple):
    shape: Shape = Shape()
    subwords: int = 9000
    safe_epochs: float = 0.8  # after these, it would start to learn the corpus by heart
    batch_tokens: int = 2048
    epochs: float = 80  # training ends after these, or when its minutes are spent
    minutes: float = _USUAL_MINUTES
    by_the_clock: bool = False  # or else they are minutes of CPU time
    matrix_rate: float = 0.012
    embedding_rate: float = 0.012
    weight_decay: float = 0.2

    def dropout(self, epochs: float) -> float:
        """It rises with the epochs that are done, so it suits a slow machine as well as a fast one."""
        return round(min(_DROPOUT_SLOPE * log(max(epochs / self.safe_epochs, 1)), _MOST_DROPOUT), 2)


def recipe_for(tokens: int, minutes: float | None, has_gpu: bool) -> Recipe:
    """For a corpus of so many words, and the user's `minutes`: of CPU time, or by the clock with a GPU.

    The number of cores has no say in the shape, so that training can go on from a checkpoint with another.
    """
    usual, size = Recipe(), max(tokens, 1) / _USUAL_TOKENS
    by_size = _MINUTES_FOR_A_MILLION * (tokens / 1e6) ** 0.5
    budget = minutes or min(max(by_size, _USUAL_MINUTES), _MOST_MINUTES)
    work = budget / _USUAL_MINUTES * (_CORES_IN_A_GPU if has_gpu else 1)
    # No wider than the corpus can fill, or than the budget can train.
    steps = round(_USUAL_WIDTH * min(size ** (1 / 4), work ** (1 / 5)) / _WIDTH_STEP)
    width = min(max(steps * _WIDTH_STEP, _NARROWEST), _WIDEST)
    plenty = size**0.5 * _USUAL_WIDTH / width  # of text, for a network of this size
    return Recipe(
        Shape(width, 2 * width, width // _WIDTH_STEP),
        subwords=int(min(max(usual.subwords * size ** (1 / 4), 500), 16_000)),
        safe_epochs=usual.safe_epochs * plenty,
        batch_tokens=int(max(usual.batch_tokens * min(size, work) ** (1 / 3), 256)),
        minutes=budget,
        by_the_clock=has_gpu,
        weight_decay=min(usual.weight_decay / plenty, _MOST_DECAY),
    )
