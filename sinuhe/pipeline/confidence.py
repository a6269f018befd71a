"""The chance that a translator would use an output word, by logistic regression on the model's evidence."""

import numpy as np

from sinuhe.biphrases.lexical import LexicalTable
from sinuhe.decode.results import NONE
from sinuhe.pipeline.evidence import Evidence
from sinuhe.pipeline.pair_alignment import probability

# From `scripts/benchmarks/confidence.py --fit`.
COEFFICIENTS = {
    "bias": -2.0,
    "agreement": 2.0,
    "posterior": 2.0,
    "lexical": 0.0,
    "frequency": 0.0,
    "context": 0.0,
    "guessed": 0.0,
    "copied-word": 0.0,
    "copied-other": 0.0,
}


def word_confidences(evidence: Evidence, lexical: LexicalTable) -> list[float]:
    """What the user dictated is certain."""
    confidences = 1 / (1 + np.exp(-signals(evidence, lexical) @ list(COEFFICIENTS.values())))
    for step in filter(evidence.is_dictated, evidence.steps):
        confidences[step.places] = 1.0
    return confidences.tolist()


def signals(evidence: Evidence, lexical: LexicalTable) -> np.ndarray:
    """float64[output words, COEFFICIENTS]."""
    output, decoder = evidence.output, evidence.decoder
    rows, corpus_size = np.zeros((len(output.words), len(COEFFICIENTS))), lexical.target_totals.sum()
    for step in evidence.steps:
        for at in step.places:
            word, copied = output.words[at], output.copied[at]
            source = decoder.source.ids.get(evidence.source[output.sources[at]])
            target = decoder.target.ids.get(word)
            count = 0.0 if target is None else lexical.target_totals[target]
            values = {
                "bias": 1,
                "agreement": evidence.agreement[at],
                "posterior": evidence.posterior_of_word(at),
                "lexical": probability(lexical, source, target),
                "frequency": np.log10(count / corpus_size + 1e-6),
                "context": np.log(len(step.source)),
                "guessed": step.biphrase == NONE and not copied,
                "copied-word": copied and word.isalpha(),
                "copied-other": copied and not word.isalpha(),
            }
            rows[at] = [values[name] for name in COEFFICIENTS]
    return rows
