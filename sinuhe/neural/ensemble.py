"""A model's networks: one that guides the search, and those that rescore its n-best lists."""

from typing import NamedTuple

import numpy as np

from sinuhe.corpus.sentences import Sentences
from sinuhe.neural.network import Network, score_events
from sinuhe.neural.views import VIEWS, Symbols

GUIDE = "forward"
RESCORERS = tuple(view for view in VIEWS if view != GUIDE)


class Ensemble(NamedTuple):
    symbols: Symbols
    networks: dict[str, Network]  # by view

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
            events, owners = VIEWS[view](pairs)
            scores.append(np.bincount(owners, score_events(self.networks[view], events), source.size))
        return np.column_stack(scores)
