"""Training the neural preset, and what it stores."""

import json
import sys
import time

import numpy as np
import pytest

import sinuhe
from model_helpers import copy_model
from network_helpers import command
from sinuhe.storage.directory import ModelDirectory

LINE = "Die Frau findet das neue Haus."


def test_training_goes_on_after_a_kill_and_keeps_to_its_budget(before_transformer, tmp_path, cli):
    model = copy_model(before_transformer, tmp_path / "model")
    checkpoint, options = model / "checkpoint/transformer.npz", ("--workers", 1, "--until", "transformer")
    with command("sinuhe", "train", model, *options) as process:
        while not checkpoint.exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert "transformer: going on from step" in cli("train", model, *options).stderr
    report = ModelDirectory(model).report("transformer")
    assert report["minutes"] >= 0.05 and report["epochs"] < 80
    assert not checkpoint.exists()


def test_a_network_that_does_not_help_leaves_best_and_needs_no_extra(
    untuned, best, neural, tmp_path, cli, monkeypatch
):
    model = copy_model(untuned, tmp_path / "model")
    assert "so it is not used" in cli("train", model, "--workers", 1).stderr
    assert json.loads(cli("info", model, "--json").stdout)["stages"]["tune"]["transformer"]["used"] is False
    assert ModelDirectory(model).load_json("tune/weights") == ModelDirectory(best).load_json("tune/weights")

    monkeypatch.setitem(sys.modules, "torch", None)
    assert sinuhe.load(model).translate(LINE, memory=False) == "The woman finds the new house."
    with pytest.raises(sinuhe.InputError, match="the `neural` extra"):
        sinuhe.load(neural)


def test_a_missing_extra_is_named_before_training_starts(toy_files, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(sinuhe.InputError, match="the `neural` extra, and torch is not installed"):
        sinuhe.train(tmp_path / "model", preset="neural", **toy_files)
    assert not (tmp_path / "model").exists()


def test_a_budget_is_refused_for_another_preset(toy_files, tmp_path):
    with pytest.raises(sinuhe.InputError, match="is for --preset neural"):
        sinuhe.train(tmp_path / "model", transformer_minutes=5, **toy_files)


def test_altered_weights_are_refused(neural, tmp_path):
    model = copy_model(neural, tmp_path / "model")
    weights = np.load(model / "transformer/weights.npy", allow_pickle=False)
    np.save(model / "transformer/weights.npy", weights[::-1])
    with pytest.raises(sinuhe.InputError, match="checksum differs"):
        sinuhe.load(model)
