"""The rules that every format keeps."""

import gzip
from collections import Counter

import pytest

from format_oracles import ORACLES
from format_samples import SAMPLES, after, before
from formats_helpers import Shouting, filled
from sinuhe.errors import InputError
from sinuhe.formats.parallel import read_parallel
from sinuhe.formats.registry import FORMATS, format_of, read_corpus
from sinuhe.storage.lines import TextFile
from sinuhe.text.findings import Finding
from sinuhe.translate.documents import fill_document

AWKWARD = '@ l\'été: "a" \\n <b & c> ]]> */ #1 = 😀\n* [да] --'
FINDINGS = (Finding("number", "The <number> -- 5 */ is\nmissing & «lost»-"),)
PROSE = ("a.html", "a.md", "a.srt", "a.vtt")
BILINGUAL = ("a.po", "a.xlf", "a.ts")
KEYED = [name for name in SAMPLES if name not in PROSE + BILINGUAL]
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": lambda text: text.rstrip("\n"),
}


def test_every_format_has_a_sample(tmp_path):
    for name, sample in SAMPLES.items():
        (tmp_path / name).write_text(before(sample))
    sampled = {format_of(path).name for path in tmp_path.iterdir()}
    assert {row.name for row in FORMATS if row.document} - sampled == {
        "DOCX"
    }  # not text: it has its own tests


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_nothing_changes_but_the_text(tmp_path, name, saved):
    text, report = filled(tmp_path / name, SAVED[saved](before(SAMPLES[name])), language="ru")
    expected = SAVED[saved](after(SAMPLES[name]))
    assert (text, report.left) == (expected.lstrip("\ufeff") if name == "a.po" else expected, 0)


@pytest.mark.parametrize("name", [*KEYED, *PROSE])
def test_a_translation_that_changes_nothing_gives_the_same_bytes(tmp_path, name):
    content = before(SAMPLES[name]).replace("\n", "\r\n", 2)
    assert filled(tmp_path / name, content, language="en", change=str)[0] == content


@pytest.mark.parametrize("name", BILINGUAL)
def test_a_filled_file_is_left_as_it_is(tmp_path, name):
    text, report = filled(tmp_path / name, after(SAMPLES[name]), language="ru")
    assert (text, report.filled) == (after(SAMPLES[name]), 0)


@pytest.mark.parametrize("name", ORACLES)
def test_text_stays_text_for_the_formats_own_reader(tmp_path, name, caplog):
    known = {"open the door": (AWKWARD, "model")}
    text, report = filled(
        tmp_path / name, before(SAMPLES[name]), language="ru", known=known, findings=FINDINGS
    )
    assert ORACLES[name](tmp_path / name) == (AWKWARD.replace("\n", " ") if name in PROSE else AWKWARD)
    assert report.findings == {"number": report.filled}
    has_notes = name not in PROSE and format_of(tmp_path / name).name != "JSON"
    assert ("Sinuhe: The " in text) == has_notes
    assert has_notes or FINDINGS[0].message in caplog.text


@pytest.mark.parametrize("name", KEYED)
def test_a_catalogue_and_its_translation_are_a_corpus(tmp_path, name):
    source, target = tmp_path / name, tmp_path / f"ru.{name}.gz"
    source.write_text(before(SAMPLES[name]))
    translator = Shouting("ru", known={"open the door": (AWKWARD, "model")}, findings=FINDINGS)
    report = fill_document(translator, source, target)
    assert gzip.decompress(target.read_bytes())
    pairs = list(read_parallel(TextFile(source), TextFile(target)))
    assert len(pairs) == report.filled
    for pair in pairs:
        expected = AWKWARD if pair.source == "open the door" else translator.change(pair.source)
        assert pair.target == (expected.replace("\n*", '\n{"*"}') if name == "a.ftl" else expected)
    with pytest.raises(InputError, match=r"holds one language.*--source"):
        read_corpus(TextFile(source), "en", "ru", Counter())


@pytest.mark.parametrize("name", [*KEYED, *BILINGUAL])
def test_a_file_that_is_cut_short_is_translated_or_refused_unchanged(tmp_path, name):
    content = before(SAMPLES[name]).encode()
    for cut in (content[:size] for size in range(0, len(content), 13)):
        try:
            filled(tmp_path / name, cut, language="ru")
        except InputError as error:
            assert name in str(error)
            assert [path.read_bytes() for path in tmp_path.iterdir()] == [cut]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_wrong_encoding_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=rf"{name}, line \d+: not valid"):
        filled(tmp_path / name, before(SAMPLES[name]).encode().replace(b"door", b"T\xfcr"), language="ru")


@pytest.mark.parametrize(
    "suffix", ["xlsx", "pdf", "odt", "ini", "TOML", "csv", "tsv", "xml", "rst.gz", "tex", "mo"]
)
def test_another_structured_file_is_refused_by_name(tmp_path, suffix):
    with pytest.raises(InputError, match=rf"a\.{suffix} (is|cannot be filled)"):
        filled(tmp_path / f"a.{suffix}", "<book>A dog</book>")


def test_an_output_that_is_named_for_another_format_is_refused(tmp_path):
    (tmp_path / "a.json").write_text("{}")
    with pytest.raises(InputError, match=r"named as YAML, but the translation of .* is JSON"):
        fill_document(Shouting(), tmp_path / "a.json", tmp_path / "a.yml")
