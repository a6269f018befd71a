"""Users' text through `sinuhe translate`."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys
import unicodedata

import pytest

import sinuhe
from corpus_helpers import write
from toy_corpus import toy_pairs

SOURCE = "Ein kleines Mädchen öffnet das Fenster.\nDer Hund sieht das Haus.\n"
TARGET = "A little girl opens the window.\nThe dog sees the house.\n"
MODES = ("beam", "vanilla")
SAVED_AS = {
    "windows.txt": SOURCE.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline é.txt": SOURCE.rstrip().encode(),
    "text.gz": gzip.compress(SOURCE.encode()),
    "text.bz2": bz2.compress(SOURCE.encode()),
    "text.xz": lzma.compress(SOURCE.encode()),
    "decomposed.txt": unicodedata.normalize("NFD", SOURCE).encode(),
    "spaces.txt": SOURCE.replace(" das ", "\u00a0das\t").replace(" ", "  ").encode(),
    "breaks.txt": SOURCE.replace(" das ", "\rdas\u2028").replace(" Hund ", "\x85Hund\f").encode(),
}
COPIED = [
    *("|", "|||", "[x]", "(((", "<b>", "&amp;", "<s>", "</s>", "<unk>", "@@"),
    *("3,141.5", "10:30", "https://Example.org/A?b=1&c", "👨‍👩‍👧", "McAllister", "Привет", "東京"),
]


@pytest.fixture(scope="module")
def translator(toy_model):
    return sinuhe.load(toy_model)


def test_unseen_sentences_are_translated(translator):
    sources, targets = zip(*sorted(set(toy_pairs(200, seed=1)) - set(toy_pairs(800))), strict=True)
    for mode, least in (("beam", 80), ("vanilla", 70)):
        assert sinuhe.score(translator.translate(sources, mode=mode), [targets]).bleu > least


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_translates_as_the_clean_one(cli, toy_model, tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    result = cli("translate", toy_model, "-i", tmp_path / name)
    assert (result.returncode, result.stdout) == (0, TARGET)


def test_another_encoding_must_be_named(cli, toy_model, tmp_path):
    (tmp_path / "old.txt").write_bytes(SOURCE.encode("cp1252"))
    refused = cli("translate", toy_model, "-i", tmp_path / "old.txt")
    assert refused.returncode == 2 and "old.txt, line 1" in refused.stderr and "--encoding" in refused.stderr
    assert cli("translate", toy_model, "-i", tmp_path / "old.txt", "--encoding", "cp1252").stdout == TARGET


@pytest.mark.parametrize("mode", MODES)
def test_blank_lines_keep_their_places(cli, toy_model, tmp_path, mode):
    path = write(tmp_path / "gaps", ["", "Der Hund", " \t", "", "Die Katze", ""] * 30)
    result = cli("translate", toy_model, "-i", path, "--mode", mode, "--workers", 2)
    assert result.stdout == "\nThe dog\n\n\nThe cat\n\n" * 30


@pytest.mark.parametrize("mode", MODES)
def test_nothing_is_reserved_and_unknown_text_is_copied(translator, mode):
    lines = translator.translate([f"Der Hund sieht {text} im Garten." for text in COPIED], mode=mode)
    assert [text for text, line in zip(COPIED, lines, strict=True) if text not in line] == []
    assert translator.translate(COPIED, mode=mode) == COPIED


def test_a_paragraph_of_5000_words_is_translated_in_pieces(translator):
    assert translator.translate(" ".join(SOURCE.split() * 460)) == " ".join(TARGET.split() * 460)
    unbroken = translator.translate("der Hund " * 2500, mode="vanilla")
    assert unbroken.split() == ["the", "dog"] * 2500


def test_an_overlong_line_is_refused_and_the_old_output_kept(cli, toy_model, tmp_path):
    source, output = write(tmp_path / "long", ["Der Hund", "x " * 600_000]), write(tmp_path / "out", ["old"])
    result = cli("translate", toy_model, "-i", source, "-o", output)
    assert result.returncode == 2 and "long, line 2" in result.stderr and "1 MB" in result.stderr
    assert output.read_text() == "old\n"


def test_each_line_is_answered_before_the_next_is_sent(toy_model):
    command = [sys.executable, "-m", "sinuhe", "translate", toy_model]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        for line, expected in zip(SOURCE.splitlines(True), TARGET.splitlines(True), strict=True):
            print(line, end="", file=process.stdin, flush=True)
            assert process.stdout.readline() == expected
    assert process.returncode == 0


def test_empty_references_are_scored_and_missing_ones_counted(cli, toy_model, tmp_path):
    source, first = write(tmp_path / "source", SOURCE.splitlines()), TARGET.splitlines()[0]
    evaluate = ("evaluate", toy_model, "--source", source, "--json", "--reference")
    scores = json.loads(cli(*evaluate, write(tmp_path / "gap", [first, ""])).stdout)
    assert 0 < scores["bleu"] < 100
    refused = cli(*evaluate, write(tmp_path / "short", [first]))
    assert refused.returncode == 2 and "has 2" in refused.stderr and "has 1" in refused.stderr
