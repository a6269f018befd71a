"""Lists of segments in the place of files."""

from pathlib import Path

import numpy as np
import pytest

import sinuhe
from corpus_helpers import write
from sinuhe.corpus.memory import TranslationMemory
from sinuhe.errors import InputError
from sinuhe.storage.directory import ModelDirectory

TEXTS = {
    "source": ["Der Hund schläft.", "Die Katze frisst."],
    "target": ["The dog sleeps.", "The cat eats."],
    "dev_source": ["Der Hund frisst."],
    "dev_target": ["The dog eats."],
    "monolingual_source": ["Ein Vogel singt."],
    "monolingual_target": ["A bird sings."],
}


def prepared(model, **options):
    languages = {"source_language": "de", "target_language": "en"}
    return ModelDirectory(sinuhe.train(model, until="prepare", workers=1, **languages, **options))


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, lambda lines: [f"{x}\n" for x in lines]])
def test_lists_give_the_same_model_as_files(tmp_path, kind):
    files = {name: write(tmp_path / name, lines) for name, lines in TEXTS.items()}
    lists = {name: kind(lines) for name, lines in TEXTS.items()}
    assert prepared(tmp_path / "a", **lists).files() == prepared(tmp_path / "b", **files).files()


def test_a_line_break_does_not_split_a_segment(tmp_path):
    directory = prepared(tmp_path / "a", source=["Ja,\ngern.", "Nein."], target=["Yes,\ngladly.", "No."])
    assert directory.report("prepare")["pairs"] == 2
    assert TranslationMemory.load(directory).lookup("Nein.") == "No."


def test_training_goes_on_with_the_same_lists_or_none_but_not_with_others(tmp_path):
    files = prepared(tmp_path / "a", **TEXTS).files()
    assert prepared(tmp_path / "a", **TEXTS).files() == prepared(tmp_path / "a").files() == files
    with pytest.raises(InputError, match="another --target"):
        prepared(tmp_path / "a", **TEXTS | {"target": ["The dog sleeps.", "The cat drinks."]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": ["One."]}, "`source` has 2, the list `target` has 1"),
        ({"target": ["One.", None]}, "`target`, item 1: None is not a string"),
        ({"source": [Path("a"), Path("b")]}, "item 0: .* is not a string"),
        ({"dev_source": ["\ud800"]}, "`dev_source`, item 0: .* lone surrogate"),
        ({"source": [], "target": []}, "no usable pair in the list `source`"),
        ({"corpus": [("Ja", "Yes")]}, "not a path.* `source` and `target`"),
    ],
)
def test_a_bad_list_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path / "a", **TEXTS | options)
    assert not (tmp_path / "a").exists()
