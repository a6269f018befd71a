import gzip

import polib
import pytest

from formats_helpers import Shouting, filled, run_oracle
from sinuhe.errors import InputError
from sinuhe.formats.registry import is_document
from sinuhe.translate.documents import fill_document

HEADER = r"""# A title
msgid ""
msgstr ""
"Language: de_DE\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"
"""
TEMPLATE = r"""# A title
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: a\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""
BEFORE = r"""
#: b.c:2 a.c:1
msgid "Door"
msgstr   "T"
"ür"

#, fuzzy
msgid "Roof"
msgstr "Ruf"

#~ msgid "Old"
#~ msgstr ""

#. for translators
#| msgid "Opened"
msgctxt "menu"
msgid ""
"Open \"it\"\n"
"now"
msgstr ""
#: a.c:9
#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""
AFTER = (
    BEFORE.replace("#| ", "#, fuzzy\n#| ")
    .replace('"now"\nmsgstr ""', '"now"\nmsgstr ""\n"OPEN \\"IT\\"\\n"\n"NOW"')
    .replace("#, c-format", "#, fuzzy, c-format")
    .replace('[0] ""', '[0] "ONE FILE"')
    .replace('[1] ""', '[1] "%d FILES"')
)


def check(path):
    """Without --use-fuzzy, msgfmt would pass over all that was filled."""
    run_oracle("msgfmt", "--check", "--use-fuzzy", "-o", path.with_suffix(".mo"), path)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_untranslated_lines_change(tmp_path, newline):
    text, report = filled(tmp_path / "a.po", (HEADER + BEFORE).replace("\n", newline))
    assert text == (HEADER + AFTER).replace("\n", newline)
    assert report.to_json() == {"filled": 3, "kept": 2, "model": 3, "memory": 0, "taught": 0, "left": 0}
    assert filled(tmp_path / "a.po", text)[0] == text
    check(tmp_path / "a.po")


@pytest.mark.parametrize(
    "content",
    [("\ufeff" + HEADER + BEFORE).encode(), (HEADER + BEFORE).replace("UTF-8", "CP1252").encode("cp1252")],
    ids=["bom", "cp1252"],
)
def test_the_output_is_plain_utf8(tmp_path, content):
    assert filled(tmp_path / "a.po", content)[0] == HEADER + AFTER


@pytest.mark.parametrize("header", [TEMPLATE, ""], ids=["template", "no header"])
@pytest.mark.parametrize(
    ("language", "name", "forms"),
    [
        ("de", "de", ["ONE FILE", "%d FILES"]),
        ("ja", "ja", ["%d FILES"]),
        ("ru-ru", "ru_RU", ["%d FILES"] * 3),
        ("pl", "pl", ["ONE FILE", "%d FILES", "%d FILES"]),
        ("ar", "ar", ["%d FILES", "ONE FILE", *["%d FILES"] * 4]),
        ("qqq", "qqq", ["ONE FILE", "%d FILES"]),
    ],
)
def test_a_template_gets_the_language_and_its_plurals(tmp_path, header, language, name, forms):
    catalogue = polib.pofile(filled(tmp_path / "a.pot", header + BEFORE, language=language)[0])
    assert (catalogue.metadata["Language"], bool(catalogue.metadata_is_fuzzy)) == (name, False)
    assert catalogue.metadata["Plural-Forms"].startswith(f"nplurals={len(forms)};")
    assert list(catalogue[-1].msgstr_plural.values()) == forms
    check(tmp_path / "a.pot")


def test_a_translated_plural_form_is_kept(tmp_path):
    text, _ = filled(tmp_path / "a.po", HEADER + BEFORE.replace('[0] ""', '[0] "Eine Datei"'))
    assert text == HEADER + AFTER.replace("ONE FILE", "Eine Datei")


@pytest.mark.parametrize(
    ("flag", "source", "given", "written", "counted"),
    [
        ("c-format", "%s has %d", "%s hat %d", "%s hat %d", "memory"),
        ("c-format", "%s has %d", "%2$d bei %1$s", "%2$d bei %1$s", "memory"),
        ("c-format", "%s has %d", "%d bei %s", "%s bei %d", "model"),
        ("c-format", "%d percent of it", "%d % davon", "%d %% davon", "model"),
        ("c-format", "%s has %d", "%s hat viel", "", "left"),
        ("python-format", "%(a)s, %(b)d", "%(b)d; %(a)s", "%(b)d; %(a)s", "memory"),
        ("python-brace-format", "{a} and {b}", "{a} und {c}", "", "left"),
        ("no-c-format", "100% done", "100 % fertig", "100 % fertig", "memory"),
        ("no-wrap", "Done\n", "\nFertig", "Fertig\n", "memory"),
    ],
)
def test_what_is_written_passes_msgfmt(tmp_path, flag, source, given, written, counted):
    content = f'{HEADER}\n#, {flag}\nmsgid "{polib.escape(source)}"\nmsgstr ""\n'
    text, report = filled(tmp_path / "a.po", content, known={source: (given, "memory")})
    (entry,) = polib.pofile(text)
    assert (entry.msgstr, entry.fuzzy, getattr(report, counted)) == (written, bool(written), 1)
    assert entry.tcomment == ("Sinuhe: from the translation memory" if counted == "memory" else "")
    check(tmp_path / "a.po")


def test_compressed_files(tmp_path):
    source, output = tmp_path / "a.PO.gz", tmp_path / "b.po.gz"
    source.write_bytes(gzip.compress((HEADER + BEFORE).encode()))
    fill_document(Shouting(), source, output)
    assert gzip.decompress(output.read_bytes()).decode() == HEADER + AFTER
    assert [is_document(it) for it in (source, "a.xlf", "a.txt.gz", "-")] == [True, True, False, False]


def test_a_failure_leaves_the_file_as_it_was(tmp_path):
    class Interrupted(Shouting):
        def translate_stream(self, lines, options):
            yield next(super().translate_stream(lines, options))
            raise KeyboardInterrupt

    path = tmp_path / "a.po"
    with pytest.raises(InputError, match="into de_DE, but the model translates into fr"):
        filled(path, HEADER + BEFORE, language="fr")
    with pytest.raises(KeyboardInterrupt):
        fill_document(Interrupted(), path, path)
    assert [it.read_text() for it in tmp_path.iterdir()] == [HEADER + BEFORE]


PLURAL = '\nmsgid "%d dog"\nmsgid_plural "%d dogs"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'


@pytest.mark.parametrize(("language", "size"), [("ru", 3), ("fr", 2), ("ja", 1)])
def test_a_template_does_not_impose_its_own_plural_rule(tmp_path, language, size):
    content = HEADER.replace("de_DE", "") + PLURAL.format("", "")
    catalogue = polib.pofile(filled(tmp_path / "a.pot", content, language=language)[0])
    assert catalogue.metadata["Plural-Forms"].startswith(f"nplurals={size};")
    assert len(catalogue[0].msgstr_plural) == size
    check(tmp_path / "a.pot")


@pytest.mark.parametrize("language", ["fr", "ru"])
def test_finished_plurals_stand_where_no_rule_is_declared(tmp_path, language):
    content = f'msgid ""\nmsgstr "Language: {language}\\n"\n' + PLURAL.format("%d chien", "%d chiens")
    assert filled(tmp_path / "a.po", content, language=language)[0] == content
    text, _ = filled(tmp_path / "a.po", content + '\nmsgid "a"\nmsgstr ""\n', language=language)
    assert "\n" + PLURAL.format("%d chien", "%d chiens") in text


@pytest.mark.parametrize("escape", [r"\033[1m", r"\x1b[0m", r"\a", r"\v\f\b"])
def test_control_characters_come_back_as_they_were_written(tmp_path, escape):
    text, _ = filled(tmp_path / "a.po", rf'{HEADER}msgid "{escape} T\303\274r \\n" msgstr ""')
    assert text.endswith(rf'msgstr "{escape} TÜR \\N"')
    check(tmp_path / "a.po")


@pytest.mark.parametrize(
    ("origin", "limit", "written", "findings"),
    [
        ("model", 5, "kurz", {}),
        ("model", 3, "zu lang", {"length": 1}),
        ("memory", 5, "zu lang", {"length": 1}),
    ],
)
def test_a_length_limit_gives_an_alternative_or_a_note(tmp_path, origin, limit, written, findings):
    content = f'{HEADER}\n#, max-length:{limit}\nmsgid "a"\nmsgstr ""\n'
    text, report = filled(tmp_path / "a.po", content, known={"a": (["zu lang", "länger", "kurz"], origin)})
    (entry,) = polib.pofile(text)
    assert (entry.msgstr, report.findings) == (written, findings)
    assert (f"7 characters, but the limit is {limit}" in entry.tcomment) == bool(findings)


def test_a_message_that_format_1_stored_with_its_escapes_is_remembered(tmp_path):
    source, output = tmp_path / "a.po", tmp_path / "b.po"
    source.write_text('#, java-format\nmsgid "Can\'\'t open {0}"\nmsgstr ""\n')
    translator = Shouting(known={"Can''t open {0}": ("Geht''s nicht: {0}", "memory")})
    assert fill_document(translator, source, output).memory == 1
    assert "Geht''s nicht: {0}" in output.read_text()
