"""Markup, line breaks and glossaries, through both decoders."""

import re
import unicodedata

import pytest

import sinuhe
from corpus_helpers import write
from sinuhe import InputError, Options
from sinuhe.storage.directory import ModelDirectory

MODES = ("beam", "vanilla")


@pytest.fixture(scope="module")
def translator(toy_model):
    return sinuhe.load(toy_model)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "Der <b>Hund</b> sieht <i>das <u>rote</u> Haus</i>.",
            "The <b>dog</b> sees <i>the <u>red</u> house</i>.",
        ),
        ('Der Hund kauft <g id="1">das Buch</g>.', 'The dog buys <g id="1">the book</g>.'),
        ('<a href="x  y">Der Hund\nDie Katze</a>', '<a href="x  y">The dog\nThe cat</a>'),
        ("<b>Der Hund malt das Haus. Die Katze</b>", "<b>The dog paints the house. The cat</b>"),
        (
            "<ul><li>Der Hund</li><li>Die Katze<br>Das Kind</li></ul>",
            "<ul><li>The dog</li><li>The cat<br>The child</li></ul>",
        ),
        ('<x id="1"/>Der Hund<x id="2"/>', '<x id="1"/>The dog<x id="2"/>'),
        ("  Der Hund \r\n\n\tDie Katze\n", "  The dog \r\n\n\tThe cat\n"),
        ("Der &Hund\tCtrl+H", "The &dog\tCtrl+H"),
        ("Das Fen_ster", "The _window"),
        ("<b></b>", "<b></b>"),
    ],
)
def test_markup_follows_the_words(translator, mode, source, expected):
    assert translator.translate(source, mode=mode, memory=False) == expected


@pytest.mark.parametrize("mode", MODES)
def test_each_placeholder_comes_out_once(translator, mode):
    placeholders = ["%s", "%(n)d", "%1$@", "{0}", "${name}", "{{ user }}", "%%", '<x id="1"/>', "%.2f"]
    sources = [f"Der Hund hat {each} im Garten gekauft." for each in placeholders]
    for placeholder, text in zip(placeholders, translator.translate(sources, mode=mode), strict=True):
        assert text.count(placeholder) == 1
        assert "dog" in text and "garden" in text


def test_unnumbered_placeholders_keep_their_order_when_the_decoder_would_swap_them(toy_copy):
    directory = ModelDirectory(toy_copy)
    weights = directory.load_json("tune/weights")
    weights["beam"]["distortion"] = -50.0  # jumps are rewarded
    with directory.writing("tune") as stage:
        stage.save_json("weights", weights)
    translator = sinuhe.load(toy_copy)
    assert re.findall(r"\d", translator.translate("Hund {0} die Katze {1}")) == ["1", "0"]
    for translation in translator.translate_batch(["Hund %s die Katze %d"], Options(nbest=5))[0]:
        assert translation.text.index("%s") < translation.text.index("%d")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("glossary", "source", "expected"),
    [
        ({"Haus": "C/C++ (mansion)"}, "Der Hund sieht das Haus.", "The dog sees the C/C++ (mansion)."),
        ({"der hund": "a hound"}, "Der Hund sieht das Haus.", "A hound sees the house."),
        ({"Hund": ""}, "Der Hund sieht das Haus.", "The Hund sees the house."),
        ({"Haus": "hut", "rote Haus": "barn"}, "Der Hund sieht das rote Haus.", "The dog sees the barn."),
        ({"Hund": "iDog"}, "Der <b>Hund</b>", "The <b>iDog</b>"),
        ({"Hund": "hound"}, "Der &Hund", "The &hound"),
        ({"DAS": "x", "Der": "Der", "Hun": "y"}, "der Hund sieht das Haus", "the dog sees the house"),
        ({"a b c d e f g h i": "", "j k l m n o p q": "z"}, "a b c d e f g h i", "a b c d e f g h i"),
    ],
)
def test_a_glossary_is_obeyed(translator, mode, glossary, source, expected):
    assert translator.translate(source, mode=mode, glossary=glossary, memory=False) == expected


def test_the_language_model_scores_across_a_term(translator):
    def fluency(term):
        options = Options(glossary={"Haus": term}, features=True, memory=False)
        return translator.translate_batch(["Der Hund sieht das Haus."], options)[0][0].features[
            "language-model"
        ]

    assert fluency("boat") > fluency("sees") + 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "Mädchen\tlass\nFenster\n".encode()),
        ("terms.csv", "de;en\r\nMädchen;lass\r\nFenster;\r\n".encode("utf-8-sig")),
        ("terms.txt", unicodedata.normalize("NFD", "Mädchen ||| lass\nFenster ||| Fenster").encode()),
    ],
)
def test_a_glossary_file(cli, toy_model, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    source = write(tmp_path / "source", ["Ein kleines Mädchen öffnet das Fenster."])
    result = cli("translate", toy_model, "-i", source, "--glossary", tmp_path / name, "--no-memory")
    assert result.stdout == "A little lass opens the Fenster.\n"


@pytest.mark.parametrize("glossary", ["terms.tsv", ["ab"], [("a", 1)], [(" ", "b")], [("a", "b", "c")], None])
def test_options_refuse_what_is_not_a_glossary(glossary):
    with pytest.raises(InputError, match="glossary"):
        Options.from_json({"glossary": glossary})
