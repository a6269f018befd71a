import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sinuhe.formats.html import LONG_TEXT, Html, PlainText
from sinuhe.web.languages import Language


@pytest.mark.parametrize(
    ("source", "segments", "shouted"),
    [
        ("<p class='x'>a\n  b</p>\n<P> c </P>", ["a b", "c"], "<p class='x'>A B</p>\n<P> C </P>"),
        ('a <a href="?x>y&z">b</a><img src=c>', ["a <2>b</2><5/>"], 'A <a href="?x>y&z">B</a><img src=c>'),
        ("<b>a<br>b</b>", ["<1/>a", "b<2/>"], "<b>A<br>B</b>"),
        ("<b><i>a</b></i>", ["<1/><2>a<4/></2>"], "<b><i>A</b></i>"),
        ("a &lt;script&gt; &amp; &auml;", ["a <script> & ä"], "A &lt;SCRIPT&gt; &amp; Ä"),
        ("<b>a</b> &lt;1&gt;", ["<1>a</1> <5/>"], "<b>A</b> &lt;1&gt;"),
        ("<b>a</b>&#60;1&#62;", ["<1>a</1><5/>"], "<b>A</b>&lt;1&gt;"),
        ("a <code>b <i>c</i></code><!-- d -->", ["a <2/><3/>"], "A <code>b <i>c</i></code><!-- d -->"),
        ("<!doctype html><script>a<b</script><pre>c</pre>", [], None),
        ("<div translate=no><div>a</div>b</div>c", ["c"], "<div translate=no><div>a</div>b</div>C"),
        ("<span class='x notranslate'>a</span>&nbsp;", [], None),
        ("", [], None),
    ],
)
def test_html_gives_up_its_text_and_keeps_its_markup(source, segments, shouted):
    document = Html(source)
    assert document.segments == segments
    assert document.filled([segment.upper() for segment in segments]) == (shouted or source)


def test_a_translation_cannot_add_markup():
    filled = Html("<b>a</b>").filled(["<1><img onerror=x></1><2/>"])
    assert filled == "<b>&lt;img onerror=x&gt;</b>&lt;2/&gt;"


@settings(deadline=None)
@given(
    st.lists(
        st.sampled_from(["<p>", "</p>", "<b>", "</b>", "<br/>", "<code>", "</code>", "a ", "b\n<p>", "😀"])
    )
)
def test_any_tag_soup_survives(parts):
    source = "".join(parts)
    document = Html(source)
    assert document.filled(document.segments).split() == source.split()


def test_stand_ins_stay_within_three_digits():
    source = "<b>a</b>" * 1000
    document = Html(source)
    assert not re.search(r"\d{4}", "".join(document.segments))
    assert document.filled(document.segments) == source


def test_only_long_plain_text_goes_line_by_line():
    assert PlainText("a\nb").segments == ["a\nb"]
    long = PlainText("a\r\n" * LONG_TEXT)
    assert len(long.segments) == LONG_TEXT + 1
    assert long.filled(long.segments) == "a\r\n" * LONG_TEXT


@pytest.mark.parametrize(
    ("code", "name", "direction"),
    [
        ("DE", "German", "ltr"),
        ("pt_BR", "Portuguese (Brazil)", "ltr"),
        ("ar-XX", "Arabic", "rtl"),
        ("qqq", "qqq", "auto"),
    ],
)
def test_languages_have_names_and_directions(code, name, direction):
    assert Language.of(code) == (code, name, direction)
