"""The tune stage."""

from threadpoolctl import threadpool_limits

from sinuhe.decode.decoder import MODES
from sinuhe.decode.features import starting_weights
from sinuhe.pipeline.loading import load_decoder
from sinuhe.progress import log
from sinuhe.storage.directory import ModelDirectory, StageWriter
from sinuhe.tune.tuner import DevSet, tune

_FEWEST_DEV_PAIRS = 20


def tune_features(directory: ModelDirectory, stage: StageWriter, workers: int) -> None:
    pairs = directory.load_json("prepare/dev")
    weights = {mode: starting_weights(mode) for mode in MODES}
    if len(pairs["source"]) < _FEWEST_DEV_PAIRS:
        log.info("tune: with under %d dev pairs, the starting feature weights are kept", _FEWEST_DEV_PAIRS)
    else:
        # One BLAS thread sums in one order, whatever the machine's number of cores.
        with threadpool_limits(1):
            dev = DevSet(load_decoder(directory), pairs["source"], pairs["target"], workers)
            stage.report["dev_bleu"] = {}
            for mode in MODES:
                weights[mode], bleu = tune(dev, mode, directory.settings.seed)
                stage.report["dev_bleu"][mode] = round(bleu, 2)
    stage.save_json("weights", weights)
