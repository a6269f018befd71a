"""What is particular to one kind of catalogue. test_every_format.py has the rules that they share."""

import json
from collections import Counter

import pytest
import yaml

from format_samples import SAMPLES, after, before
from formats_helpers import Shouting, filled
from sinuhe.errors import InputError
from sinuhe.formats.parallel import read_parallel
from sinuhe.formats.registry import read_corpus
from sinuhe.storage.lines import TextFile
from sinuhe.translate.documents import fill_document

ONE, OTHER = "ONE FILE", "{{count}} FILES"


def android(body):
    return f"<resources>{body}</resources>"


def pairs_of(tmp_path, names, contents):
    for name, content in zip(names, contents, strict=True):
        (tmp_path / name).write_text(content)
    return [pair[:2] for pair in read_parallel(*(TextFile(tmp_path / name) for name in names))]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", {"one": ONE, "other": OTHER}),
        ("ja", {"other": OTHER}),
        ("pl", {"one": ONE, "few": OTHER, "many": OTHER, "other": OTHER}),
        ("ru", dict.fromkeys(["one", "few", "many", "other"], OTHER)),
        ("ar", dict.fromkeys(["zero", "two", "few", "many", "other"], OTHER) | {"one": ONE}),
    ],
)
def test_plurals_get_the_targets_categories(tmp_path, language, expected, order):
    forms = dict([("one", "one file"), ("other", "{{count}} files")][::order])
    suffixed = json.dumps({f"n_{category}": text for category, text in forms.items()}, indent=1)
    text, _ = filled(tmp_path / "a.json", suffixed, language=language)
    assert json.loads(text) == {f"n_{category}": text for category, text in expected.items()}
    for flow in (False, True):
        content = yaml.dump({"n": forms}, default_flow_style=flow, sort_keys=False)
        assert yaml.safe_load(filled(tmp_path / "a.yml", content, language=language)[0]) == {"n": expected}
    content = yaml.dump([forms], sort_keys=False)
    assert yaml.safe_load(filled(tmp_path / "a.yml", content, language=language)[0]) == [expected]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", {"n": ONE, "n_plural": OTHER}),
        ("ja", {"n_0": OTHER}),
        ("pl", {"n_0": ONE, "n_1": OTHER, "n_2": OTHER}),
    ],
)
def test_the_older_plural_keys_of_i18next(tmp_path, language, expected):
    content = '{"n": "one file", "n_plural": "{{count}} files"}'
    assert json.loads(filled(tmp_path / "a.json", content, language=language)[0]) == expected


def test_ordinal_keys_and_comments_in_json(tmp_path):
    content = '{ // "a": "b"\n "n_ordinal_one": "{{count}} st", "n_ordinal_other": "{{count}} th"}'
    assert filled(tmp_path / "a.json", content)[0] == '{ // "a": "b"\n "n_ordinal_other": "{{count}} TH"}'


@pytest.mark.parametrize("style", ["a", "'a'", '"a"', "|-\n  a", ">-\n  a", "[a]"])
def test_a_yaml_string_stays_a_string(tmp_path, style):
    for text in [
        "no",
        "1.5",
        "null",
        "a: b",
        "a, b",
        "%{n} x",
        " a",
        "a\n b\n\nc",
        "a\u2028\tb",
        "it's",
        "# a",
    ]:
        value = yaml.safe_load(filled(tmp_path / "a.yml", f"key: {style}\n", change=lambda _, it=text: it)[0])
        assert value == {"key": [text] if style == "[a]" else text}


def test_the_root_key_of_rails_names_the_language(tmp_path):
    assert yaml.safe_load(filled(tmp_path / "a.yml", "en:\n  a: b\n", language="no")[0]) == {"no": {"a": "B"}}
    assert filled(tmp_path / "a.yml", "app:\n  a: b\n")[0] == "app:\n  a: B\n"
    with pytest.raises(InputError, match="source text in fr"):
        filled(tmp_path / "a.yml", "fr:\n  a: b\n")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["a.strings", "a.resx"])
def test_utf_16_stays_utf_16(tmp_path, name, encoding):
    sample = "\ufeff" + SAMPLES[name].replace("utf-8", "utf-16")
    (path := tmp_path / name).write_bytes(before(sample).encode(encoding))
    fill_document(Shouting(), path, path)
    assert path.read_bytes() == after(sample).encode(encoding)


@pytest.mark.parametrize(("encoding", "written"), [("utf-8", "да"), ("latin-1", r"\u0434\u0430")])
def test_properties_keep_their_encoding(tmp_path, encoding, written):
    (path := tmp_path / "a.properties").write_bytes("# für\na=b".encode(encoding))
    fill_document(Shouting(change=lambda _: "да"), path, path, encoding=encoding)
    assert path.read_bytes() == f"# für\na={written}".encode(encoding)


@pytest.mark.parametrize(
    ("source", "nbest", "written"),
    [
        ("%s has %d", ["%d bei %s, 5 %"], "%s bei %d, 5 %%"),
        ("50% off", ["50 % weniger"], "50 % weniger"),
        ("<b>a</b>", ["ohne", "</1>b<1>", "<1>mit</1>"], "<b>mit</b>"),
        ("<b>a</b>", ["ohne"], "<b>a</b>"),
        ("a", [" b  c "], r"\u0020b \u0020c\u0020"),
    ],
)
def test_an_android_string_is_safe_to_format(tmp_path, source, nbest, written):
    text, report = filled(
        tmp_path / "a.xml", android(f'<string name="a">{source}</string>'), change=lambda _: nbest
    )
    assert (text, report.left) == (android(f'<string name="a">{written}</string>'), int(source == written))


def test_androids_length_limit(tmp_path):
    content = android('<!-- [CHAR LIMIT=4] -->\n<string name="a">a</string>')
    assert ">kurz<" in filled(tmp_path / "a.xml", content, change=lambda _: ["zu lang", "kurz"])[0]


def test_pairs_are_matched_by_key_and_markup_by_what_it_is(tmp_path):
    array = '<string-array name="list">{}</string-array>'
    source = '<string name="a"><b>x</b> <i>y</i></string><string name="b">new</string>' + array.format(
        "<item>p</item>" * 2
    )
    target = array.format("<item>q</item>") + '<string name="a"><i>Y</i> <b>X</b><br/></string>'
    assert pairs_of(tmp_path, ["en.xml", "de.xml"], map(android, (source, target))) == [
        ("<1>x</1> <2>y</2>", "<2>Y</2> <1>X</1>")
    ]


@pytest.mark.parametrize(
    ("names", "contents", "message"),
    [
        (["a.json", "b.json"], ['{"a": "x"}', '{"b": "y"}'], "no key in common"),
        (["a.json", "b.txt"], ['{"a": "x"}', "y"], "the other side must be one too"),
        (["a.po", "b.po"], ["", ""], "Give it as --corpus"),
        (["a.ini", "b.ini"], ["a=x", "a=y"], "not read"),
        (["a.json", "b.json"], ['{"a": "x"}', '{\n"a": "y"\n"b": 1}'], r"b\.json, line 3: not valid JSON"),
        (["a.yml", "b.yml"], ["a: x", "a: y\nb: c: d"], r"b\.yml, line 2: not valid YAML"),
        (["a.ftl", "b.ftl"], ["a = x", "a = y\nb = }"], r"b\.ftl, line 2: not valid Fluent"),
        (["a.strings", "b.strings"], ['a = "x";', '\na = "y"'], r"b\.strings, line 2: .*semicolon"),
    ],
)
def test_sides_that_are_refused(tmp_path, names, contents, message):
    with pytest.raises(InputError, match=message):
        pairs_of(tmp_path, names, contents)


def test_a_suffix_that_is_a_language_code_is_plain_text(tmp_path):
    assert pairs_of(tmp_path, ["train.en", "train.ts"], ["dog", "mbyana"]) == [("dog", "mbyana")]


def test_a_qt_file_is_a_corpus_once_it_is_reviewed(tmp_path):
    path, skipped = TextFile(tmp_path / "a.ts"), Counter()
    path.path.write_text(after(SAMPLES["a.ts"]))
    assert [pair[:2] for pair in read_corpus(path, "ru", "en", skipped)] == [("готово", "done")]
    assert skipped == {"fuzzy": 5, "obsolete": 1}
    path.path.write_text(after(SAMPLES["a.ts"]).replace(' type="unfinished"', ""))
    pairs = [pair[:2] for pair in read_corpus(path, "en", "ru", skipped)]
    assert pairs[1:] == [("it's &far", "IT'S &FAR"), ("done", "готово"), *[("%n files", "%n FILES")] * 3]


def test_android_keeps_the_bare_quotes_of_a_tag_in_cdata(tmp_path):
    content = android('<string name="a"><![CDATA[<a href="x">1</a> go]]></string>')
    assert '<a href="x">' in filled(tmp_path / "strings.xml", content)[0].lower()
