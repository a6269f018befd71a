"""`sinuhe train` and the model directory, as users meet them."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import sinuhe
from corpus_helpers import write
from sinuhe.storage.corrections import Correction, add_corrections, read_corrections
from sinuhe.storage.directory import FORMAT_VERSION, ModelDirectory

GERMAN = [
    "Der Hund schläft.",
    "Die Katze schläft.",
    "Der Hund bellt ||| <s> @@.",
    "Die Katze </s> <unk> frisst.",
]
ENGLISH = ["The dog sleeps.", "The cat sleeps.", "The dog barks ||| <s> @@.", "The cat </s> <unk> eats."]


def options_for(source, target):
    return ["--from", "de", "--to", "en", "--source", source, "--target", target, "--workers", "1"]


@pytest.fixture
def four_lines(tmp_path):
    return options_for(write(tmp_path / "four.de", GERMAN), write(tmp_path / "four.en", ENGLISH))


def assert_refused(result, *fragments):
    assert result.returncode == 2
    assert [fragment for fragment in fragments if fragment not in result.stderr] == []


def test_a_killed_run_resumes_to_the_same_model_as_any_other_run(cli, toy_model, toy_files, tmp_path):
    arguments = ["train", tmp_path / "model", *options_for(toy_files["source"], toy_files["target"])]
    with subprocess.Popen([sys.executable, "-m", "sinuhe", *arguments], stderr=subprocess.PIPE) as first:
        try:
            assert b"extract: started\n" in first.stderr
            first.send_signal(signal.SIGSTOP)
            assert_refused(cli(*arguments), "being trained by another process")
        finally:
            first.kill()
    assert_refused(cli("translate", tmp_path / "model", "-i", toy_files["source"]), "unfinished")
    resumed = cli(*arguments)
    assert resumed.returncode == 0 and "align: started" not in resumed.stderr
    assert ModelDirectory(tmp_path / "model").files() == ModelDirectory(toy_model).files()


def test_a_finished_model_is_replaced_only_by_force_and_by_a_whole_one(cli, toy_copy, four_lines, tmp_path):
    before = ModelDirectory(toy_copy).files()
    assert_refused(cli("train", toy_copy, *four_lines), "finished model", "--force")
    uneven = options_for(tmp_path / "four.de", write(tmp_path / "three.en", ENGLISH[:3]))
    assert_refused(cli("train", toy_copy, *uneven, "--force"), "has 4", "has 3")
    ModelDirectory(toy_copy).verify()
    assert ModelDirectory(toy_copy).files() == before

    forced = cli("train", toy_copy, *four_lines, "--force")
    assert forced.returncode == 0 and "discounts" in forced.stderr
    summary = json.loads(cli("info", toy_copy, "--verify", "--json").stdout)
    assert summary["finished"] and summary["stages"]["prepare"]["pairs"] == 4
    translations = sinuhe.load(toy_copy).translate_batch(GERMAN, sinuhe.Options(memory=False))
    assert [nbest[0].text for nbest in translations] == ENGLISH


def test_corrections_survive_a_forced_run(cli, four_lines, tmp_path):
    model, correction = tmp_path / "model", Correction("Guten Tag.", "Hello.", ())
    cli("train", model, *four_lines, "--until", "prepare")
    add_corrections(model, [correction])
    assert cli("train", model, *four_lines, "--until", "prepare", "--force", "--seed", 2).returncode == 0
    directory = ModelDirectory(model)
    assert directory.settings.seed == 2 and list(read_corrections(directory).values()) == [correction]


def test_an_unfinished_model_goes_on_only_as_it_was_started(cli, four_lines, tmp_path):
    model = tmp_path / "model"
    assert cli("train", model, *four_lines, "--until", "prepare").returncode == 0
    assert_refused(cli("train", model, "--seed", 2), "--seed", "--force")
    write(tmp_path / "four.en", ENGLISH[::-1])
    assert_refused(cli("train", model), "--target", "--force")
    (tmp_path / "four.en").unlink()
    assert cli("train", model, "--until", "align", "--workers", 1).returncode == 0
    assert list(ModelDirectory(model).manifest["stages"]) == ["prepare", "align"]


@pytest.mark.parametrize(
    ("extra", "fragments"),
    [
        (["--target", "three.en"], ["four.de has 4", "three.en has 3"]),
        (["--target", "absent.en"], ["absent.en does not exist"]),
        (["--tokenized", "--alignments", "links"], ["links, line 3"]),
        (["--until", "decode"], ["no stage 'decode'"]),
        (["--memory", "lots"], ["--memory is lots"]),
        (["--workers", "0"], ["--workers is 0"]),
        (["--lm-prune", "0,2,1"], ["'0,2,1'", "never fall"]),
        (["--shards", "0"], ["--shards is 0"]),
        (["--lm-prune", "1"], ["start with 0"]),
        (["--lm-prune", "0 0 -1"], ["0,0,1"]),
        (["--lm-prune", "0 0 1", "--lm-order", "2"], ["up to 2 counts"]),
        (["--lm-prune", "0", "--lm", "links"], ["--lm-prune", "used as it is"]),
        (["--prior", "flat"], ["'flat'", "scaled-gaussian"]),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(cli, four_lines, tmp_path, monkeypatch, extra, fragments):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "three.en", ENGLISH[:3])
    write(tmp_path / "links", ["0-0", "", "0-0 1-40", "0-0"])
    assert_refused(cli("train", "model", *four_lines, *extra), *fragments)
    assert not (tmp_path / "model").exists()


def test_the_language_model_is_pruned_as_asked(cli, four_lines, tmp_path):
    model, options = tmp_path / "model", [*four_lines, "--no-embeddings", "--lm-order", 3]
    assert cli("train", model, *options, "--lm-prune", "0 0 1", "--until", "prepare").returncode == 0
    assert_refused(cli("train", model, "--lm-prune", "0,1"), "another --lm-prune")
    sinuhe.train(model, lm_prune=[0, 0, 1], until="lm", workers=1)
    assert ModelDirectory(model).report("lm")["ngrams"][2] == len(
        ["<s> the dog", "<s> the cat", "sleeps . </s>"]
    )


def test_a_folder_of_other_files_is_never_trained_into(cli, four_lines, tmp_path):
    assert_refused(cli("train", tmp_path, *four_lines, "--force"), "is not a model")
    assert sorted(os.listdir(tmp_path)) == ["four.de", "four.en"]


def test_another_programs_model_json_is_never_replaced(cli, four_lines, tmp_path):
    manifest = write(tmp_path / "other" / "model.json", ['{"format": "layers-model"}'])
    notes = write(tmp_path / "other" / "weights" / "notes", ["mine"])
    assert_refused(cli("train", manifest.parent, *four_lines, "--force"), "is not a model")
    assert "layers-model" in manifest.read_text() and notes.exists()


def test_a_moved_model_translates(toy_copy, tmp_path):
    moved = shutil.move(toy_copy, tmp_path / "an other plaçe")
    assert sinuhe.load(moved).translate("Die Frau kauft das Buch.") == "The woman buys the book."


@pytest.mark.parametrize("name", ["extract/table.npz", "weights/weights.npy", "model.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-9] + b"!" + data[-8:]])
def test_a_damaged_file_is_named(cli, toy_copy, toy_files, name, damage):
    path = toy_copy / name
    path.write_bytes(damage(path.read_bytes()))
    assert_refused(cli("translate", toy_copy, "-i", toy_files["source"]), str(path), "truncated or altered")


def test_verify_finds_a_change_that_kept_the_size_and_time(cli, toy_copy):
    path = toy_copy / "weights/weights.npy"
    status = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "dev bleu" in cli("info", toy_copy).stdout
    assert_refused(cli("info", toy_copy, "--verify"), str(path))


def test_a_newer_format_is_refused_with_both_versions(cli, toy_copy):
    path = toy_copy / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    assert_refused(cli("info", toy_copy), "version 99", f"version {FORMAT_VERSION}.")
