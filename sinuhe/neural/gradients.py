"""Training a network: sampled softmax with a penalty on log Z, dropout, and Adam on the rows a batch uses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sinuhe.arrays.compiled import lean
from sinuhe.neural.network import Examples, Network, distinct, rectified

_MOMENTUM, _SQUARES_MOMENTUM, _EPSILON = np.float32(0.9), np.float32(0.995), np.float32(1e-6)
_WARM_UP_STEPS = 100
_NOISE_EXPONENT = 0.6
_MASK_ROWS = 4096


class Recipe(NamedTuple):
    dimensions: int = 64
    first_units: int = 256
    second_units: int = 128
    batch: int = 256
    samples: int = 256
    rate: float = 1.5e-3
    row_rate: float = 6e-3  # of embeddings and outcomes, which are each in few batches
    decay: float = 0.05
    input_dropout: float = 0.2
    unit_dropout: float = 0.1
    self_normalisation: float = 0.3


class Candidates(NamedTuple):
    """The outcomes that stand for all in one batch's softmax."""

    outcomes: np.ndarray  # ascending; the batch's own are among them
    log_chances: np.ndarray  # float32: of each to be chosen


class Masks(NamedTuple):
    inputs: np.ndarray
    units: np.ndarray


def new_network(
    vectors: np.ndarray, slots: int, counts: np.ndarray, recipe: Recipe, random: np.random.Generator
) -> Network:
    """`vectors` start the embeddings, and `counts` of the outcomes their bias."""

    def normal(rows: int, columns: int, deviation: float) -> np.ndarray:
        return random.standard_normal((rows, columns), np.float32) * np.float32(deviation)

    inputs, first, second = slots * recipe.dimensions, recipe.first_units, recipe.second_units
    embeddings = normal(len(vectors), recipe.dimensions, 0.05)
    embeddings[:, : vectors.shape[1]] += 2 * vectors[:, : recipe.dimensions]
    return Network(
        embeddings,
        normal(inputs, first, inputs**-0.5),
        np.zeros(first, np.float32),
        normal(first, second, first**-0.5),
        np.zeros(second, np.float32),
        normal(len(counts), second, 0.02),
        np.log((counts + 0.5) / (counts + 0.5).sum()).astype(np.float32),
    )


def gradients(
    network: Network, examples: Examples, candidates: Candidates, masks: Masks, self_normalisation: float
) -> tuple[float, Network]:
    """The summed loss and its gradient: of the embeddings by slot, and of the outcomes by candidate."""
    size, outcomes = len(examples.outcomes), network.outcomes[candidates.outcomes]
    inputs = network.embeddings.take(examples.contexts, axis=0).reshape(size, -1)
    inputs *= masks.inputs
    first = rectified(inputs, network.first, network.first_bias)
    first *= masks.units
    second = rectified(first, network.second, network.second_bias)
    # A sampled rival stands for 1 / chance of its kind; the true outcome is always there.
    logits = second @ outcomes.T
    logits += network.outcome_bias[candidates.outcomes] - candidates.log_chances
    true = np.arange(size), np.searchsorted(candidates.outcomes, examples.outcomes)
    logits[true] += candidates.log_chances[true[1]]
    true_logits = logits[true]
    # Clipped below too: denormal numbers would slow the products that follow.
    slopes = np.exp(logits.clip(-40, 40, out=logits), out=logits)
    totals = slopes.sum(axis=1)
    log_totals = np.log(totals)
    slopes *= ((1 + 2 * self_normalisation * log_totals) / totals)[:, None]
    slopes[true] -= 1

    second_slopes = slopes @ outcomes
    second_slopes *= second > 0
    first_slopes = second_slopes @ network.second.T
    first_slopes *= first > 0
    first_slopes *= masks.units
    input_slopes = first_slopes @ network.first.T
    input_slopes *= masks.inputs
    loss = (log_totals - true_logits + self_normalisation * log_totals**2).sum()
    return float(loss), Network(
        input_slopes.reshape(examples.contexts.size, -1),
        inputs.T @ first_slopes,
        first_slopes.sum(axis=0),
        first.T @ second_slopes,
        second_slopes.sum(axis=0),
        slopes.T @ second,
        slopes.sum(axis=0),
    )


class Learner:
    def __init__(
        self, network: Network, counts: np.ndarray, recipe: Recipe, random: np.random.Generator
    ) -> None:
        self.network, self._recipe, self._random, self._steps = network, recipe, random, 0
        self._moments = [np.zeros((2, *_as_rows(array).shape), np.float32) for array in network]
        noise = (counts + 0.5) ** _NOISE_EXPONENT
        self._cumulative = np.cumsum(noise / noise.sum())[:-1]
        missed = (1 - counts / counts.sum()) ** recipe.batch * (1 - noise / noise.sum()) ** recipe.samples
        self._log_chances = np.log1p(-missed).astype(np.float32)
        # Drawing new masks for each batch would cost as much as the products.
        shares = ((len(network.first), recipe.input_dropout), (len(network.second), recipe.unit_dropout))
        self._masks = [
            ((random.random((_MASK_ROWS, width)) >= share) / (1 - share)).astype(np.float32)
            for width, share in shares
        ]

    def learn(self, examples: Examples, remaining: float) -> float:
        """One step, at a rate that falls with the share of training that remains. Returns the loss."""
        recipe, size = self._recipe, len(examples.outcomes)
        sampled = np.searchsorted(self._cumulative, self._random.random(recipe.samples))
        chosen = distinct(np.concatenate((examples.outcomes, sampled)))
        masks = Masks._make(mask[self._random.integers(_MASK_ROWS - size) :][:size] for mask in self._masks)
        candidates = Candidates(chosen, self._log_chances[chosen])
        loss, slopes = gradients(self.network, examples, candidates, masks, recipe.self_normalisation)
        self._steps += 1
        pace = remaining * min(self._steps / _WARM_UP_STEPS, 1)
        for number, rows, slope, rate in self._updates(examples, chosen, slopes):
            array, moments = _as_rows(self.network[number]), self._moments[number]
            shrink = 1 - pace * rate * recipe.decay * (self.network[number].ndim > 1)
            _adam(array, moments, rows, _as_rows(slope), np.float32(pace * rate), np.float32(shrink))
        return loss

    def _updates(
        self, examples: Examples, chosen: np.ndarray, slopes: Network
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, float]]:
        symbols = distinct(examples.contexts.ravel())
        by_symbol = np.zeros((len(symbols), self._recipe.dimensions), np.float32)
        _add_rows(
            slopes.embeddings,
            examples.contexts.ravel(),
            symbols,
            np.empty(symbols[-1] + 1, np.int32),
            by_symbol,
        )
        for number, (name, slope) in enumerate(slopes._asdict().items()):
            if name == "embeddings":
                yield number, symbols, by_symbol, self._recipe.row_rate
            elif name.startswith("outcome"):
                yield number, chosen, slope, self._recipe.row_rate
            else:
                yield number, np.arange(len(slope)), slope, self._recipe.rate


def _as_rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), -1)


@lean
def _add_rows(
    rows: np.ndarray, owners: np.ndarray, symbols: np.ndarray, places: np.ndarray, sums: np.ndarray
) -> None:
    for place, symbol in enumerate(symbols):
        places[symbol] = place
    for number in range(len(rows)):
        row, total = rows[number], sums[places[owners[number]]]
        for column in range(len(row)):
            total[column] += row[column]


@lean
def _adam(
    array: np.ndarray,
    moments: np.ndarray,
    rows: np.ndarray,
    slopes: np.ndarray,
    rate: np.float32,
    shrink: np.float32,
) -> None:
    one, tiny = np.float32(1), np.float32(1e-12)  # `tiny` keeps the moments of idle units from going denormal
    for number in range(len(rows)):
        values, slope = array[rows[number]], slopes[number]
        means, squares = moments[0, rows[number]], moments[1, rows[number]]
        for column in range(len(values)):
            change = slope[column] + tiny
            means[column] = _MOMENTUM * means[column] + (one - _MOMENTUM) * change
            squares[column] = (
                _SQUARES_MOMENTUM * squares[column] + (one - _SQUARES_MOMENTUM) * change * change
            )
            values[column] = shrink * values[column] - rate * means[column] / (
                np.sqrt(squares[column]) + _EPSILON
            )
