"""What the XLIFF specifications ask of a translator, beyond putting a target beside each source."""

import re
from collections import Counter

import pytest

from formats_helpers import filled
from sinuhe.errors import InputError
from sinuhe.formats.registry import read_corpus
from sinuhe.storage.lines import TextFile

ONE = '<xliff version="1.2"><file source-language="en"><body>{}</body></file></xliff>'
TWO = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de" '
    'xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0"><file id="f">{}</file></xliff>'
)
NBEST = {"a": (["zu lang", "größer", "kurz"], "model")}


def targets(tmp_path, content, **translator):
    text, _ = filled(tmp_path / "a.xlf", content, **translator)
    return re.findall(r"<target[^>]*>(.*?)</target>", text)


def unit(*sources, attributes=""):
    segments = "".join(f"<segment><source>{source}</source></segment>" for source in sources)
    return TWO.format(f'<unit id="u"{attributes}>{segments}</unit>')


def test_the_language_of_a_target_counts(tmp_path):
    content = ONE.format('<trans-unit id="1"><source>a</source><target xml:lang="fr">b</target></trans-unit>')
    with pytest.raises(InputError, match="into fr"):
        filled(tmp_path / "a.xlf", content)
    with pytest.raises(InputError, match="holds en, fr"):
        list(read_corpus(TextFile(tmp_path / "a.xlf"), "en", "de", Counter()))


def test_segment_marks_need_no_mid(tmp_path):
    marks = '<mrk mtype="seg">{}</mrk> <mrk mtype="seg">{}</mrk>'
    body = (
        f'<trans-unit id="1"><source>a b</source><seg-source>{marks.format(*"ab")}</seg-source></trans-unit>'
    )
    assert targets(tmp_path, ONE.format(body)) == [marks.format(*"AB")]


@pytest.mark.parametrize(
    ("limit", "written", "flagged"),
    [
        ('maxwidth="6" size-unit="char"', "größer", False),
        ('maxwidth="6" size-unit="byte"', "kurz", False),
        ('maxbytes="6"', "kurz", False),
        ('maxwidth="3"', "zu lang", True),
        ('maxwidth="3" size-unit="em"', "zu lang", False),
    ],
)
def test_a_length_limit_gives_an_alternative_or_a_note(tmp_path, limit, written, flagged):
    body = f'<group {limit}><trans-unit id="1"><source>a</source></trans-unit></group>'
    text, report = filled(tmp_path / "a.xlf", ONE.format(body), known=NBEST)
    assert f">{written}</target>" in text
    assert ('</target><note from="Sinuhe"' in text, report.findings) == (
        flagged,
        {"length": 1} if flagged else {},
    )


def test_the_segments_of_a_unit_share_its_limit(tmp_path):
    content = unit("a", "a", attributes=' slr:sizeRestriction="0,11"')
    assert targets(tmp_path, content, known=NBEST) == ["zu lang", "kurz"]
    text, _ = filled(tmp_path / "a.xlf", content.replace("0,11", "8"), known=NBEST)
    assert re.search(r'"8"><notes><note appliesTo="target">Sinuhe: .*14 characters.*</notes><segment', text)


@pytest.mark.parametrize(
    ("nbest", "expected"),
    [(["2 x 1", "1 y 2"], "1 y 2"), (["2 x 1"], "1 x 2")],
    ids=["alternative", "mended"],
)
def test_codes_that_may_not_be_reordered(tmp_path, nbest, expected):
    codes = {"1": '<ph id="a" canReorder="firstNo"/>', "2": '<ph id="b" canReorder="no"/>'}
    source, *nbest = (re.sub(r"\d", r'<x id="\g<0>"/>', text) for text in ["1 a 2", *nbest])
    content = unit("1 a 2".translate(str.maketrans(codes)))
    assert targets(tmp_path, content, known={source: (nbest, "model")}) == [
        expected.translate(str.maketrans(codes))
    ]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("", ['A <sm id="s" translate="no"/>b', "c", 'd<em startRef="s"/> E']),
        (' translate="no"', ['a <mrk id="m" translate="yes">B</mrk> c']),
        (' translate="no"', ['a <sm id="s" translate="yes"/>B', 'C<em startRef="s"/> d']),
        ("", ['A <mrk id="m" translate="no">b <mrk id="n" translate="yes">C</mrk> d</mrk>']),
    ],
)
def test_the_innermost_translate_mark_decides(tmp_path, attributes, expected):
    sources = (re.sub(r"\b[A-E]\b", lambda letter: letter[0].lower(), text) for text in expected)
    assert targets(tmp_path, unit(*sources, attributes=attributes)) == expected


def test_a_segment_without_a_state_is_initial(tmp_path):
    content = unit("a", "b").replace("a</source>", "a</source><target>a</target>")
    assert targets(tmp_path, content.replace("b</source>", "b</source><target>done</target>")) == [
        "A",
        "done",
    ]


def test_a_target_does_not_inherit_another_language(tmp_path):
    text, _ = filled(tmp_path / "a.xlf", unit("a").replace("<xliff ", '<xliff xml:lang="en" '))
    assert '<target xml:lang="de">A</target>' in text
