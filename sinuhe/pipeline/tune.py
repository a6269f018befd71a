"""The tune stage."""

from threadpoolctl import threadpool_limits

from sinuhe.decode.decoder import MODES
from sinuhe.decode.features import NEURAL_FEATURES, named_weights, starting_weights
from sinuhe.pipeline.loading import SEARCH, load_decoder
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.tune.tuner import DevSet, tune, tune_rescoring

_FEWEST_DEV_PAIRS = 20


def tune_features(directory: ModelDirectory, stage: StageWriter, workers: int) -> None:
    pairs = directory.load_json("prepare/dev")
    if len(pairs["source"]) < _FEWEST_DEV_PAIRS:
        log.info("tune: with under %d dev pairs, the starting feature weights are kept", _FEWEST_DEV_PAIRS)
        stage.save_json("weights", {mode: starting_weights(mode) for mode in MODES})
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
