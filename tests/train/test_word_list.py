import pytest

import sinuhe
from corpus_helpers import prepared, write
from model_helpers import copy_model
from sinuhe.errors import InputError
from sinuhe.storage.directory import ModelDirectory
from toy_corpus import toy_pairs

TBX = """<martif><text><body><termEntry><langSet xml:lang="en"><tig><term>zebra</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Streifentier</term></tig></langSet></termEntry></body></text></martif>"""
LIST = [
    *("giraffe\tcamelopard", "Hund\thound", "Kahn\tBoat", "Kahn\tbarge", "Lkw\theavy lorry", "nasa\tnose"),
    *(
        "rote Grütze\tberry pudding",
        "Grütze\tgroats",
        "Einhorn\tunicorn 7",
        "Esel\tdonkey",
        "Zeppelin\tzeppelin",
    ),
]


def entries(folder, name, lines, sources=("der Hund",), targets=("the dog",)):
    directory = prepared(folder, list(sources), list(targets), word_list=(write(folder / name, lines),))
    return directory.load_json("prepare/word-list")["entries"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("word-list")
    sources, targets = map(list, zip(*toy_pairs(300), strict=True))
    options = {
        "source_language": "de",
        "target_language": "en",
        "embeddings": False,
        "epochs": 1,
        "workers": 1,
    }
    files = {"word_list": write(folder / "words.tsv", LIST), "monolingual_source": ["ein Esel"]}
    return sinuhe.train(folder / "model", source=sources, target=targets, **options, **files)


@pytest.fixture(scope="module")
def translator(model):
    return sinuhe.load(model)


@pytest.mark.parametrize("mode", ["beam", "vanilla"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("die Giraffe", "camelopard"),
        ("ein Lkw", "heavy lorry"),
        ("ein Esel", "donkey"),  # monolingual text knows no translation
        ("der Hund", "dog"),
        ("die rote Grütze", "berry pudding"),
        ("die große Grütze", "big groats"),
        ("die rote (Grütze)", "red (groats)"),
        ("die NASA", "NASA"),
        ("ein Einhorn", "Einhorn"),  # its translation would add a number
        ("ein Zeppelin", "Zeppelin"),
        ("ein Kahn", "boat"),
    ],
)
def test_the_list_fills_gaps_and_yields_to_the_corpus(translator, mode, source, target):
    assert translator.translate(f"Die Frau sieht {source}.", mode=mode).endswith(f" {target}.")


def test_an_entry_is_no_stored_sentence_and_yields_to_a_glossary(translator):
    assert next(translator.translate_stream(["Lkw"], sinuhe.Options()))[0].origin == "model"
    assert translator.translate("Hund").lower() == "dog"
    text = translator.translate("Die Frau sieht die rote Grütze.", glossary=[("rote", "ruby")])
    assert text.endswith("ruby groats.")


def test_the_list_yields_to_an_update(model, tmp_path):
    updated = copy_model(model, tmp_path / "updated")
    sinuhe.update(updated, source=["Der Mann malt die Giraffe."], target=["The man paints the longneck."])
    translator = sinuhe.load(updated)
    (found,) = translator.translate_batch(["Die Frau sieht die Giraffe."], sinuhe.Options(nbest=20))
    assert found[0].text.endswith("longneck.") and not any("camelopard" in it.text for it in found)
    assert translator.translate("Die Frau sieht ein Lkw.").endswith("heavy lorry.")


def test_several_translations_in_a_cell_are_told_apart_and_skipped_rows_are_counted(tmp_path, cli):
    lines = [
        "Kahn\tboat, barge; punt",
        "Lkw\tlorry / truck|van",
        "so dass\tso, that",
        "ja, gern\tyes, please",
    ]
    lines += ["Esel\tass (jack, jenny)", "Okapi", "eins zwei drei vier fünf sechs sieben acht\tmany"]
    flags = [
        "--from",
        "de",
        "--to",
        "en",
        "--until",
        "prepare",
        "--word-list",
        write(tmp_path / "w.tsv", lines),
    ]
    done = cli("train", tmp_path / "m", *flags, "--corpus", write(tmp_path / "c.tsv", ["der Hund\tthe dog"]))
    assert "untranslated: 1" in done.stderr and "over 7 words: 1" in done.stderr
    assert ModelDirectory(tmp_path / "m").load_json("prepare/word-list")["entries"] == {
        "Kahn": ["boat", "barge", "punt"],
        "Lkw": ["lorry", "truck", "van"],
        "so dass": ["so , that"],
        "ja , gern": ["yes , please"],
        "Esel": ["ass ( jack , jenny )"],
    }


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("muse.txt", ["Streifentier zebra", "", "hund  hound"]),
        ("turned.txt", ["en de", "zebra Streifentier"]),
        ("terms.tsv", ["# animals", "Streifentier\tzebra\ta note", "Okapi"]),
        ("terms.csv", ["English;German", "zebra;Streifentier"]),
        ("terms.tbx", [TBX]),
    ],
)
def test_formats(tmp_path, name, lines):
    assert entries(tmp_path, name, lines) == {"Streifentier": ["zebra"]}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Hut", "Esel"], "holds no entry"),
        (["Hut hat", "Esel donkey", "rote Grütze pudding"], "line 3: there are 3 columns"),
        ([f"e{letter} d{letter}" for letter in "abcdefghijklmnopqrstuvw"], "seems to be from en to de"),
    ],
)
def test_a_list_of_no_use_is_refused(tmp_path, lines, message):
    sides = ([side + letter for letter in "abcdefghijklmnopqrstuvw"] for side in "de")
    with pytest.raises(InputError, match=message):
        entries(tmp_path, "words.txt", lines, *sides)


def test_a_short_list_that_seems_swapped_gets_a_warning(tmp_path, cli):
    corpus, terms = (
        write(tmp_path / "c.tsv", ["der Hund\tthe dog"]),
        write(tmp_path / "w.txt", ["the der", "dog Hund"]),
    )
    flags = ["--from", "de", "--to", "en", "--until", "prepare", "--corpus", corpus, "--word-list", terms]
    done = cli("train", tmp_path / "model", *flags)
    assert done.returncode == 0 and "w.txt seems to be from en to de" in done.stderr


def test_another_list_is_noticed_on_resuming(tmp_path, cli):
    corpus, first, second = (write(tmp_path / f"{word}.tsv", [f"{word}\tx"]) for word in "abc")
    flags = ["--from", "de", "--to", "en", "--until", "prepare", "--corpus", corpus]
    assert cli("train", tmp_path / "model", *flags, "--word-list", first, second).returncode == 0
    assert ModelDirectory(tmp_path / "model").report("prepare")["word_list_entries"] == 2
    assert "another --word-list" in cli("train", tmp_path / "model", "--word-list", second).stderr
