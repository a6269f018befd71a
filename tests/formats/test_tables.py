import csv
import gzip
import io
from collections import Counter

import pytest

from sinuhe.errors import InputError
from sinuhe.formats.tables import read_pairs
from sinuhe.storage.lines import TextFile

PAIRS = [("Yes, please", "Ja, bitte"), ('"Stop," he said; twice', "„Halt“; zweimal"), ("Door", "Tür")]


def table(rows, separator, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def plain(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


def read(path, content, encoding="utf-8", **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    skipped = Counter()
    return list(read_pairs(TextFile(path, encoding), "en", "de", skipped, **options)), skipped


REVERSED = [pair[::-1] for pair in PAIRS]
FORMS = {
    "comma.csv": table(PAIRS, ","),
    "semicolon.CSV": "\ufeff" + table(PAIRS, ";"),
    "hint.csv": "sep=;\n" + table(PAIRS, ";"),
    "header.csv": table([("Source", "Target"), *PAIRS], ",", quoting=csv.QUOTE_ALL),
    "reversed.csv": table([("DE-de", "en_US"), *REVERSED], ";"),
    "names.csv": table([("Deutsch", "English (US)"), *REVERSED], ","),
    "title.csv": table([("Our terms", ""), ("", ""), ("en", "de"), *PAIRS, ("", "")], ";"),
    "wide.csv": table([("id", "fr", "de", "en", "note"), *(("7", "x", *pair, "") for pair in REVERSED)], ","),
    "margin.csv": table([("", *pair, "") for pair in PAIRS], ","),
    "corpus.tsv": plain(PAIRS, "\t"),
    "spreadsheet.txt": table(PAIRS, "\t"),
    "corpus.en-de": plain(PAIRS, " ||| "),
    "packed.csv.gz": gzip.compress(table(PAIRS, ",").encode()),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pairs(tmp_path, name):
    assert read(tmp_path / name, FORMS[name]) == (PAIRS, {})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(tmp_path, encoding):
    assert read(tmp_path / "a.txt", table(PAIRS, "\t"), encoding)[0] == PAIRS


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_quoted_cell_may_hold_anything(tmp_path, name, separator):
    pairs = [("a", "b"), ("two\nlines ||| x", "zwei\tZeilen")]
    assert read(tmp_path / name, table(pairs, separator))[0] == pairs


def test_a_lone_quote_in_a_corpus_swallows_no_lines(tmp_path):
    pairs = [('"Come', "Komm"), ("here", "her"), ("now", "jetzt")]
    assert read(tmp_path / "a.tsv", plain(pairs, "\t"))[0] == pairs


def test_a_language_name_further_down_is_text(tmp_path):
    pairs = [("German", "Deutsch"), ("Source", "Ziel"), ("it", "es")]
    assert read(tmp_path / "a.tsv", plain(pairs, "\t"))[0] == pairs


def test_rows_with_only_a_source(tmp_path):
    content = "Acme, Inc.\nDoor\tTür\nPoedit\t\n\tnichts\n"
    assert read(tmp_path / "a.txt", content) == ([("Door", "Tür")], {"untranslated": 2, "empty side": 1})
    kept = [("Acme, Inc.", ""), ("Door", "Tür"), ("Poedit", "")]
    assert read(tmp_path / "a.txt", content, keep_untranslated=True)[0] == kept
    assert read(tmp_path / "a.txt", "Acme, Inc.\n", keep_untranslated=True)[0] == kept[:1]
    with pytest.raises(InputError, match=r"only one column.*named \.csv"):
        read(tmp_path / "a.txt", "Door;Tür\nRoof;Dach\n", keep_untranslated=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b\nc,d\nyes, please,ja\n", "line 3: there are 3 columns, not 2"),
        ("a.txt", "a ||| b\nc ||| d ||| e\n", "line 2: there are 3 columns"),
        ("a.csv", 'a,b\n"c,d\ne,f\n', "line 2: a quoted cell is not closed"),
        ("a.csv", "en,fr\na,b\n", "line 1: the columns are en, fr, but the model is from en to de"),
        ("a.txt", "just text\n", "only one column.*--source and --target"),
        ("a.csv", "a,b\rc,d\r", "CR alone"),
        ("a.csv", "Door,Tür\n".encode("cp1252"), "line 1: not valid utf-8.*--encoding"),
    ],
)
def test_errors_name_the_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)
