"""Both decoders over one model, from tokens to hypotheses."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from sinuhe.biphrases.contexts import Contexts
from sinuhe.biphrases.table import SPAN_STRIDE
from sinuhe.corpus.sentences import Vocabulary
from sinuhe.decode.beam import Limits, decode_beam
from sinuhe.decode.fallbacks import Guesser, TargetWords
from sinuhe.decode.features import Biphrases
from sinuhe.decode.fluency import FluencyModels
from sinuhe.decode.results import Fallbacks, Results
from sinuhe.decode.vanilla import decode_vanilla
from sinuhe.model.lattice import Lattices, build_lattices

MODES = ("beam", "vanilla")
DEFAULT_BEAM = 100
MIN_POSTERIOR = 1e-3


class Problem(NamedTuple):
    """A batch of sentences, ready to be decoded with any feature weights."""

    lattices: Lattices
    fallbacks: Fallbacks
    target_words: TargetWords


class Decoder(NamedTuple):
    source: Vocabulary
    target: Vocabulary
    biphrases: Biphrases
    contexts: Contexts
    fluency: FluencyModels
    guesser: Guesser

    def pose(self, sentences: Sequence[Sequence[str]]) -> Problem:
        lattices = build_lattices(self.biphrases.model.table, self.contexts, self.source.encode(sentences))
        lacking = np.flatnonzero(lattices.spans["size"][1::SPAN_STRIDE] == 0)
        target_words = TargetWords(self.target)
        fallbacks = self.guesser.fallbacks(list(chain.from_iterable(sentences)), lacking, target_words)
        return Problem(lattices, fallbacks, target_words)

    def solve(
        self, problem: Problem, mode: str, weights: np.ndarray, beam: int = DEFAULT_BEAM, nbest: int = 1
    ) -> Results:
        if mode == "vanilla":
            return decode_vanilla(self.biphrases, problem.lattices, problem.fallbacks, weights)
        limits = Limits(beam, nbest, MIN_POSTERIOR)
        return decode_beam(self.biphrases, self.fluency, problem.lattices, problem.fallbacks, weights, limits)
