"""A model that a release stored opens, whole, in every later one. Never make these files anew."""

import json
import shutil
from pathlib import Path

import pytest

import sinuhe
from sinuhe.align.aligner import Aligner
from sinuhe.storage.directory import FORMAT_VERSION, ModelDirectory, write_manifest
from sinuhe.translate.validation import check_translation_files

MODELS = Path(__file__).with_name("models")


@pytest.fixture(params=sorted(MODELS.glob("format-*.zip")), ids=lambda path: path.stem)
def archive(request, tmp_path):
    """It is unpacked in `tmp_path`."""
    shutil.unpack_archive(request.param, tmp_path)
    assert f"format-{ModelDirectory(tmp_path).manifest['format']}" == request.param.stem
    return request.param


def test_every_format_has_its_model():
    assert all((MODELS / f"format-{version}.zip").is_file() for version in range(1, FORMAT_VERSION + 1))


def test_a_released_model_translates_as_it_did(archive, tmp_path):
    expected = json.loads(archive.with_suffix(".json").read_bytes())
    ModelDirectory(tmp_path).verify()
    check_translation_files(ModelDirectory(tmp_path))
    translator = sinuhe.load(tmp_path)
    assert list(map(list, translator.corrections())) == expected["corrections"]
    for case in expected["translations"]:
        options = sinuhe.Options(case["mode"], features=True)
        [[translation]] = translator.translate_batch([case["source"]], options)
        assert (translation.text, translation.origin) == (case["text"], case["origin"])
        if archive.stem == "format-3" and translation.features.get("transformer"):
            # It was stored with a softmax over all symbols. One over the sentence's menu can only give more.
            assert translation.score >= case["score"]
        # The release gave an order too small a bonus to outweigh the networks, which this model has.
        elif not (archive.stem == "format-1" and translation.features.get("suggestions")):
            assert translation.score == pytest.approx(case["score"], abs=0.02)


def test_a_released_model_is_taught_and_aligns(archive, tmp_path):
    before = len(list(sinuhe.load(tmp_path).corrections()))
    sinuhe.load(tmp_path).teach("Die Frau sieht das Zebra.", "The woman spots the zebra.")
    translator = sinuhe.load(tmp_path)
    assert translator.translate(["Die Frau sieht das Zebra."]) == ["The woman spots the zebra."]
    assert len(list(translator.corrections())) == before + 1
    [alignment] = Aligner(tmp_path).align([("Boot Katze", "cat boat")])
    assert alignment.links == [(0, 1), (1, 0)]


def test_a_released_models_corrections_stay_whole_when_it_is_taught_and_updated(archive, tmp_path):
    (path,) = (tmp_path / "corrections").iterdir()
    released = json.loads(path.read_bytes())
    sinuhe.load(tmp_path).teach("Die Katze", "The kitten")
    sinuhe.update(tmp_path, source=["Das Kind malt doch."], target=["The child does paint."])
    (path,) = (tmp_path / "corrections").iterdir()
    assert [{name: it[name] for name in released[0]} for it in json.loads(path.read_bytes())[:-1]] == released
    assert sinuhe.load(tmp_path).translate("Die Frau kauft ein Pferd.") == "The woman buys a horse."


def test_a_released_model_that_was_left_unfinished_trains_on(archive, tmp_path):
    manifest = ModelDirectory(tmp_path).manifest
    write_manifest(tmp_path, manifest | {"stages": {"prepare": manifest["stages"]["prepare"]}})
    directory = ModelDirectory(sinuhe.train(tmp_path, workers=1, until="extract"))
    assert directory.manifest["format"] == manifest["format"]
    assert (
        directory.report("extract")["biphrases"] > 0.5 * manifest["stages"]["extract"]["report"]["biphrases"]
    )
