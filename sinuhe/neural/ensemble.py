"""A model's networks: those that guide the search, and those that rescore its n-best lists."""

from functools import cached_property

import numpy as np

from sinuhe.corpus.sentences import Sentences
from sinuhe.neural.network import Network, score_events
from sinuhe.neural.query import Guides, Layers, lay_out, new_guide
from sinuhe.neural.views import GUIDES, RESCORERS, VIEWS, Symbols


class Ensemble:
    def __init__(self, symbols: Symbols, networks: dict[str, Network]) -> None:
        self.symbols, self.networks = symbols, networks  # by view

    @cached_property
    def _layers(self) -> list[Layers]:
        return [lay_out(self.networks[view], len(self.networks[GUIDES[0]].outcomes)) for view in GUIDES]

    def guides(self, source: Sentences) -> Guides:
        symbols = self.symbols.of_source(source)
        words, jumps = (
            new_guide(self.networks[view], layers, symbols)
            for view, layers in zip(GUIDES, self._layers, strict=True)
        )
        return Guides(self.symbols.target, words, jumps, np.zeros(1, np.int64))

    def score(
        self,
        source: Sentences,
        target: Sentences,
        affiliations: np.ndarray,
        views: tuple[str, ...] = RESCORERS,
    ) -> np.ndarray:
        """float[pairs, views]: log probabilities."""
        pairs, scores = self.symbols.aligned(source, target, affiliations), []
        for view in views:
            events, owners = VIEWS[view].events(pairs)
            scores.append(np.bincount(owners, score_events(self.networks[view], events), source.size))
        return np.column_stack(scores)
