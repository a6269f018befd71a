import gzip
import math
from collections import Counter
from contextlib import nullcontext
from importlib.util import find_spec

import pytest
from typer.testing import CliRunner

import sinuhe
from corpus_helpers import write
from model_cases import untrained_model
from sinuhe.cli.main import app
from sinuhe.errors import InputError
from sinuhe.export.moses import export

# "ja" is twice unlinked, before and after a word, and "the" is once.
CORPUS = [
    ("das haus", "the house", "0-0 1-1"),
    ("das haus", "the house", "0-0 1-1"),
    ("das haus", "the house", "1-1"),
    ("das ja haus", "the house", "0-0 2-1"),
    ("haus ja", "home", "0-0"),
    ("haus [|]", "<s> house's", "0-1 1-0"),
] * 2


def trained(folder, until):
    columns = zip(("source", "target", "alignments"), zip(*CORPUS, strict=True), strict=True)
    files = {name: write(folder / name, lines) for name, lines in columns}
    options = {"source_language": "de", "target_language": "en", "tokenized": True, "embeddings": False}
    return sinuhe.train(folder / "model", until=until, workers=1, lm_order=2, **options, **files)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    result = CliRunner().invoke(app, ["export", str(trained(folder, "lm")), str(folder / "moses")])
    assert sorted(result.stdout.splitlines()) == sorted(map(str, (folder / "moses").iterdir()))
    return folder / "moses"


def lines_of(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()


def entries(path):
    rows = [line.split(" ||| ") for line in lines_of(path)]
    assert set(Counter(tuple(row[:2]) for row in rows).values()) == {1}
    return {tuple(row[:2]): row[2:] for row in rows}


def numbers(field):
    return [float(number) for number in field.split()]


def test_the_corpus_and_its_links(exported):
    rows = list(zip(*(lines_of(exported / f"corpus.{it}") for it in ("de", "en", "align")), strict=True))
    assert rows == [*CORPUS[:5], ("haus &#91;&#124;&#93;", "&lt;s&gt; house&apos;s", "0-1 1-0")] * 2


def test_phrase_pairs_are_merged_and_scored(exported):
    table = entries(exported / "phrase-table.gz")
    scores, links, counts, _ = table["das haus", "the house"]
    assert (links, counts) == ("0-0 1-1", "10 6 6")
    # p(das|the) = 6/8, p(haus|house) = 1; p(the|das) = 6/8, p(house|haus) = 8/12
    assert numbers(scores) == pytest.approx([6 / 10, 6 / 8, 6 / 6, 6 / 8 * 8 / 12], 1e-5)
    assert table["das ja haus", "the house"][1] == "0-0 2-1"
    assert table["haus", "the house"][1:3] == ["0-1", "10 12 2"]
    assert table["haus &#91;&#124;&#93;", "&lt;s&gt; house&apos;s"][1] == "1-0 0-1"
    assert all(target for _, target in table)
    assert "ja" not in {source for source, _ in table}


def test_the_reordering_table_has_the_same_pairs_and_both_are_sorted(exported):
    table = entries(exported / "reordering-table.gz")
    assert list(table) == list(entries(exported / "phrase-table.gz"))
    for (field,) in table.values():
        assert (sum(numbers(field)[:3]), sum(numbers(field)[3:])) == pytest.approx((1, 1), 1e-4)
    swapped, straight = numbers(table["haus", "house&apos;s"][0]), numbers(table["das", "the"][0])
    assert (swapped.index(max(swapped[:3])), straight.index(max(straight[:3]))) == (1, 0)
    for name in ("phrase-table.gz", "reordering-table.gz"):
        assert lines_of(exported / name) == sorted(lines_of(exported / name), key=str.encode)


def test_the_language_model_has_the_words_of_the_corpus(exported):
    rows = [line.split("\t") for line in lines_of(exported / "lm.arpa.gz")]
    unigrams = {row[1]: 10 ** float(row[0]) for row in rows if len(row) > 1 and " " not in row[1]}
    assert set(unigrams) == {"<s>", "</s>", "<unk>", *(exported / "corpus.en").read_text().split()}
    assert math.isclose(sum(unigrams.values()) - unigrams["<s>"], 1, abs_tol=1e-4)


def test_an_unfinished_model_gives_what_it_has_and_files_are_not_replaced_unasked(tmp_path):
    model, own = trained(tmp_path, "align"), write(tmp_path / "moses" / "corpus.en", ["mine"])
    with pytest.raises(InputError, match=r"corpus\.en exists.*--force"):
        export(model, own.parent)
    assert [path.read_text() for path in own.parent.iterdir()] == ["mine\n"]
    names = [path.name for path in export(model, own.parent, force=True)]
    assert (names, len(lines_of(own))) == (["corpus.de", "corpus.en", "corpus.align"], len(CORPUS))


@pytest.mark.parametrize("order", [1, 2, 6, 7])
def test_an_order_that_kenlm_refuses_gets_a_warning(order, tmp_path, cli):
    model = untrained_model(tmp_path, ["a"] * 2, ["b c d e f g h"] * 2, ["0-0"] * 2, lm_order=order)
    done = cli("export", model.root, tmp_path / "moses")
    is_refused = order in (1, 7)
    assert (done.returncode, f"warning: lm.arpa.gz has order {order}" in done.stderr) == (0, is_refused)
    if find_spec("kenlm"):
        import kenlm

        with pytest.raises(OSError) if is_refused else nullcontext():
            kenlm.Model(str(write(tmp_path / "lm.arpa", lines_of(tmp_path / "moses/lm.arpa.gz"))))
