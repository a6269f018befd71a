"""New pairs, through `sinuhe align` and the library."""

import gzip

import pytest

import sinuhe
from corpus_helpers import stored, write
from sinuhe.align.aligner import Aligner
from sinuhe.arrays.links import LINK_SHIFT
from sinuhe.arrays.ragged import Ragged
from sinuhe.storage.directory import ModelDirectory
from toy_corpus import toy_pairs

GERMAN, ENGLISH = "Der Hund kauft doch ein Boot.", "The dog buys a boat."
LINKS = "0-0 1-1 2-2 4-3 5-4"


@pytest.fixture(scope="module")
def model(tmp_path_factory, toy_files):
    return sinuhe.train(tmp_path_factory.mktemp("align") / "model", workers=1, until="align", **toy_files)


@pytest.fixture
def align(cli, tmp_path):
    def run(model, sources, targets, *options):
        files = write(tmp_path / "new.de", sources), write(tmp_path / "new.en", targets)
        return cli("align", model, "--source", files[0], "--target", files[1], *options)

    return run


def test_each_pair_has_a_line_even_if_it_cannot_be_aligned(align, model):
    result = align(model, [GERMAN, "", "Hund " * 300, "Hund", GERMAN], [ENGLISH, "dog", "dog", " ", ENGLISH])
    assert (result.returncode, result.stdout) == (0, f"{LINKS}\n\n\n\n{LINKS}\n")
    assert "3, the first at line 2" in result.stderr


def test_tokens_and_scores_are_printed_around_the_links(align, model):
    source, target, links, score = align(model, [GERMAN], [ENGLISH], "--tokens", "--scores").stdout.split(
        "\t"
    )
    assert (source, target) == ("der Hund kauft doch ein Boot .", "the dog buys a boat .")
    assert links == "0-0 1-1 2-2 4-3 5-4 6-5" and float(score) > 0.5


def test_links_count_the_words_of_the_line_whatever_markup_it_has(model):
    pair = '<a href="der">Der</a> Hund <br/> sieht das Bo\u00adot', "The  dog sees\tthe <b>boat</b>"
    [alignment] = Aligner(model).align([pair])
    linked = {(alignment.source[left], alignment.target[right]) for left, right in alignment.links}
    assert {("Hund", "dog"), ("sieht", "sees"), ("das", "the"), ("Bo\u00adot", "<b>boat</b>")} <= linked


def test_unseen_names_find_each_other(model):
    [alignment] = Aligner(model).align([("Zoë sieht Xaver", "Xaver sees Zoe")])
    assert alignment.links == [(0, 2), (1, 1), (2, 0)]


def test_the_training_pairs_get_the_links_that_training_gave_them(model):
    directory = ModelDirectory(model)
    pairs = list(zip(stored(directory, "train.source"), stored(directory, "train.target"), strict=True))
    trained = directory.load_arrays("align/links", Ragged)
    same = [
        [left << LINK_SHIFT | right for left, right in alignment.links] == trained.row(row).tolist()
        for row, alignment in enumerate(Aligner(model).align_tokens(pairs))
    ]
    assert sum(same) > 0.95 * len(same)


def test_true_pairs_score_higher_than_mismatched_ones(model):
    sources, targets = zip(*toy_pairs(100, seed=5), strict=True)
    aligner = Aligner(model)
    true, false = (aligner.score(zip(sources, it, strict=True)) for it in (targets, targets[::-1]))
    assert min(true) > 0.3 and sum(false) < 0
    assert aligner.score([("", "dog")]) == [None]


def test_files_as_windows_saves_them(cli, model, tmp_path):
    (tmp_path / "de").write_bytes(f"{GERMAN}\r\n{GERMAN}".encode("utf-8-sig"))
    (tmp_path / "en.gz").write_bytes(gzip.compress(f"{ENGLISH}\r\n{ENGLISH}\r\n".encode()))
    files = "--source", tmp_path / "de", "--target", tmp_path / "en.gz", "-o", tmp_path / "links"
    assert cli("align", model, *files).returncode == 0
    assert (tmp_path / "links").read_text() == f"{LINKS}\n{LINKS}\n"


def test_uneven_files_are_refused_before_any_output(align, model):
    result = align(model, [GERMAN] * 2501, [ENGLISH] * 2500)
    assert (
        (result.returncode, result.stdout) == (2, "") and "2501" in result.stderr and "2500" in result.stderr
    )


def test_a_model_before_its_align_stage_is_refused(align, toy_files, tmp_path):
    result = align(sinuhe.train(tmp_path / "model", until="prepare", **toy_files), [GERMAN], [ENGLISH])
    assert result.returncode == 2 and "lacks the align stage" in result.stderr


def test_a_model_with_given_links_learns_its_tables_once(align, tmp_path):
    sources, targets = (
        [line.replace(".", " .") for line in side] for side in zip(*toy_pairs(300), strict=True)
    )
    inputs = {"source": sources, "target": targets, "alignments": ["0-0"] * 300, "tokenized": True}
    model = sinuhe.train(tmp_path / "m", source_language="de", target_language="en", until="align", **inputs)
    manifest = ModelDirectory(model).manifest
    first, second = (align(model, ["Boot Katze"], ["cat boat"]) for _ in range(2))
    assert first.stdout == second.stdout == "0-1 1-0\n"
    assert "Learning" in first.stderr and second.stderr == ""
    assert ModelDirectory(model).manifest == manifest
