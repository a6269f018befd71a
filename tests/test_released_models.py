"""A model that a release stored opens, whole, in every later one. Never make these files anew."""

import json
import shutil
from pathlib import Path

import pytest

import sinuhe
from sinuhe.storage.directory import FORMAT_VERSION, ModelDirectory
from sinuhe.translate.validation import check_translation_files

MODELS = Path(__file__).with_name("models")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_model_translates_as_it_did(version, tmp_path):
    shutil.unpack_archive(MODELS / f"format-{version}.zip", tmp_path)
    expected = json.loads((MODELS / f"format-{version}.json").read_bytes())
    ModelDirectory(tmp_path).verify()
    check_translation_files(ModelDirectory(tmp_path))
    translator = sinuhe.load(tmp_path)
    assert list(map(list, translator.corrections())) == expected["corrections"]
    for case in expected["translations"]:
        [[translation]] = translator.translate_batch([case["source"]], sinuhe.Options(case["mode"]))
        assert (translation.text, translation.origin) == (case["text"], case["origin"])
        assert translation.score == pytest.approx(case["score"], abs=0.02)
