"""A model's networks: those that estimate during search, and those that rescore its n-best lists."""

from functools import cached_property

import numpy as np

from sinuhe.arrays.ragged import Ragged
from sinuhe.neural.examples import AFTER_SEARCH, EXAMPLES, IN_SEARCH, Symbols
from sinuhe.neural.network import Network, score_examples
from sinuhe.neural.query import Estimators, Layers, lay_out, new_estimator


class Ensemble:
    def __init__(self, symbols: Symbols, networks: dict[str, Network]) -> None:
        self.symbols, self.networks = symbols, networks  # by kind

    @cached_property
    def _layers(self) -> list[Layers]:
        return [lay_out(self.networks[kind], len(self.networks[IN_SEARCH[0]].outcomes)) for kind in IN_SEARCH]

    def estimators(self, source: Ragged) -> Estimators:
        symbols = self.symbols.of_source(source)
        words, jumps = (
            new_estimator(self.networks[kind], layers, symbols)
            for kind, layers in zip(IN_SEARCH, self._layers, strict=True)
        )
        return Estimators(self.symbols.target, words, jumps, np.zeros(1, np.int64))

    def score(
        self,
        source: Ragged,
        target: Ragged,
        affiliations: np.ndarray,
        kinds: tuple[str, ...] = AFTER_SEARCH,
    ) -> np.ndarray:
        """float[pairs, kinds]: log probabilities."""
        pairs, scores = self.symbols.aligned(source, target, affiliations), []
        for kind in kinds:
            examples, owners = EXAMPLES[kind].examples(pairs)
            scores.append(np.bincount(owners, score_examples(self.networks[kind], examples), source.size))
        return np.column_stack(scores)
