"""The tune stage."""

import numpy as np
from threadpoolctl import threadpool_limits

from sinuhe.decode.decoder import MODES
from sinuhe.decode.features import NEURAL_FEATURES, named_weights, starting_weights, weight_vector
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.translate.loading import SEARCH, load_decoder
from sinuhe.tune.tuner import DevSet, tune, tune_rescoring

_FEWEST_DEV_PAIRS = 20
_USUAL_ENTROPY = 5.4  # of a word of real text, in nats


def tune_features(directory: ModelDirectory, stage: StageWriter, workers: int) -> None:
    pairs = directory.load_json("prepare/dev")
    if len(pairs["source"]) < _FEWEST_DEV_PAIRS:
        log.info("tune: with under %d dev pairs, the starting feature weights are kept", _FEWEST_DEV_PAIRS)
        stage.save_json("weights", _untuned_weights(directory))
        return
    # One BLAS thread sums in one order, whatever the machine's number of cores.
    with threadpool_limits(1):
        decoder = load_decoder(directory)
        dev = DevSet(decoder, pairs["source"], pairs["target"], workers)
        tuned = {mode: tune(decoder, dev, mode, directory.settings.seed) for mode in MODES}
        if decoder.ensemble:
            tuned[SEARCH], tuned["beam"] = tuned["beam"], tune_rescoring(decoder, dev, tuned["beam"].weights)
    for mode in MODES:
        log.info("tune: %s: dev BLEU %.2f", mode, tuned[mode].bleu)
    stage.report["dev_bleu"] = {mode: round(tuned[mode].bleu, 2) for mode in MODES}
    absent = () if decoder.ensemble else NEURAL_FEATURES
    named = {
        name: named_weights(each.weights, name if name in MODES else "beam", absent)
        for name, each in tuned.items()
    }
    stage.save_json("weights", named)


def _untuned_weights(directory: ModelDirectory) -> dict[str, dict[str, float]]:
    """The bonus for a word offsets what a word costs, which is less in a very small vocabulary."""
    counts = np.unique_counts(directory.load_array("prepare/train.target.tokens")).counts
    entropy = float(np.log(counts.sum()) - counts @ np.log(counts) / counts.sum())
    absent = () if directory.settings.preset == "best" else NEURAL_FEATURES
    weights = {mode: named_weights(weight_vector(starting_weights(mode)), mode, absent) for mode in MODES}
    for named in weights.values():
        named["words"] *= min(entropy / _USUAL_ENTROPY, 1)
    return weights
