import re
from random import Random

import html5lib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prose_helpers import filled, opened, rewritten, texts
from sinuhe.errors import InputError
from sinuhe.formats.prose.html import HtmlDocument

PAGE = """<!DOCTYPE html>
<html lang="de"><head><meta charset="utf-8"><title>Der Titel</title>
<meta name="description" content="Die Seite"><meta name="viewport" content="width=device-width">
<style>p > a { content: "Haus" }</style></head>
<body><h1 title='Der Kopf'>Ein <em>roter</em>
   Hut</h1>
<p>Siehe <a href="/Haus?a&amp;b" aria-label="Mehr">das <b>Haus</b></a> und <img src=a.png alt=Hund>.
<p translate="no">Marke<p>Preis:&nbsp;gut <q lang="fr">c'est la vie</q>
<form><input placeholder="Dein Name" value="Wert"><input type="submit" value="Senden">
<textarea placeholder="Dein Text">bleibt</textarea></form></body></html>
"""


@pytest.mark.parametrize(
    ("source", "segments", "shouted"),
    [
        ("<p class='x'>a\n  b</p>\n<P> c </P>", ["a b", "c"], "<p class='x'>A B</p>\n<P> C </P>"),
        ('a <a href="?x>y&z">b</a><img alt=c>', ["a <1>b</1><2/>"], 'A <a href="?x>y&z">B</a><img alt=c>'),
        ("<b>a<br>b</b>", ["<1/>a", "b<1/>"], "<b>A<br>B</b>"),
        ("<b><i>a</b></i>", ["<1/><2>a<3/></2>"], "<b><i>A</b></i>"),
        ("a &lt;script&gt; &amp; &auml;", ["a <script> & ä"], "A &lt;SCRIPT&gt; &amp; Ä"),
        ("<b>a</b> &lt;1&gt;", ["<1>a</1> <2/>"], "<b>A</b> &lt;1&gt;"),
        ("<b>a</b>&#60;1&#62;", ["<1>a</1><2/>"], "<b>A</b>&lt;1&gt;"),
        ("a <code>b <i>c</i></code><!-- d -->", ["a <1/><2/>"], "A <code>b <i>c</i></code><!-- d -->"),
        ("<!doctype html><script>a<b</script><pre>c</pre>", [], None),
        ("<div translate=no><div>a</div>b</div>c", ["c"], "<div translate=no><div>a</div>b</div>C"),
        ("<ul><li translate=no>a<li>b</ul>c", ["b", "c"], "<ul><li translate=no>a<li>B</ul>C"),
        ("<ul translate=no>a<li translate=yes>b</li>c", ["b"], "<ul translate=no>a<li translate=yes>B</li>c"),
        ("<span class='x notranslate'>a</span>&nbsp;", [], None),
        ("<![x y]>a", ["<1/>a"], "<![x y]>A"),
        ("", [], None),
    ],
)
def test_a_fragment_gives_up_its_text_and_keeps_its_markup(source, segments, shouted):
    document = HtmlDocument.of_text(source)
    assert texts(document) == segments
    assert filled(document, str.upper) == (shouted or source)


def test_a_page_has_text_in_its_attributes_too(tmp_path):
    document = opened(tmp_path, "a.html", PAGE)
    assert texts(document) == [
        *("Der Titel", "Die Seite", "Der Kopf", "Ein <1>roter</1> Hut"),
        *("Siehe <1>das <2>Haus</2></1> und <3/>.", "Mehr", "Hund", "Preis:\xa0gut <1/>"),
        *("Dein Name", "Senden", "Dein Text"),
    ]
    assert document.kept == 2
    output = filled(document, lambda text: f"{text}'\"").decode()
    for expected in (
        '<html lang="en">',
        'content="Die Seite\'&quot;"',
        "title='Der Kopf&#x27;\"'",
        'alt="Hund\'&quot;">',
        'Preis:&nbsp;gut <q lang="fr">c\'est la vie</q>',
        ">bleibt</textarea>",
    ):
        assert expected in output


def test_a_break_inside_a_sentence_does_not_end_it(tmp_path):
    document = opened(tmp_path, "a.html", "<p>Ein Hund<br>\nläuft.<br>Max Muster<br>Berlin</p>")
    assert texts(document) == ["Ein Hund <1/> läuft.", "Max Muster", "Berlin"]
    assert filled(document, str.upper).decode() == "<p>EIN HUND<br>LÄUFT.<br>MAX MUSTER<br>BERLIN</p>"


def test_icons_and_the_marks_of_notes_stay_in_place(tmp_path):
    source = '<i class="icon"></i> Es sind <b>5</b>.<a href="#n"><sup>1</sup></a> Gut so.<sup>2</sup>'
    document = opened(tmp_path, "a.html", source)
    assert texts(document) == ["Es sind <1>5</1>.", "Gut so."]
    assert filled(document, str.upper).lower().decode() == source.lower()


def test_a_template_keeps_its_code(tmp_path):
    document = opened(tmp_path, "a.html", '{% if a > "b" %}Hallo {{ user | title }}!{% endif %}')
    assert filled(document, str.upper) == b'{% if a > "b" %}HALLO {{ user | title }}!{% endif %}'


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta charset="ISO-8859-1">', "cp1252"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">', "cp1252"),
        ('<?xml version="1.0" encoding="iso-8859-15"?>', "iso-8859-15"),
        ('\ufeff<meta charset="latin1">', "utf-8"),
        ('<!-- <meta charset="latin1"> -->', "utf-8"),
    ],
)
def test_a_page_keeps_the_charset_that_it_declares(tmp_path, head, encoding):
    document = opened(tmp_path, "a.html", f"{head}<p>Tür €".encode(encoding))
    expected = f"{head}<p>é ж".encode(encoding, "xmlcharrefreplace")
    assert filled(document, {"Tür €": "é ж"}) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<p>\nT\xfcr", "line 2: not valid utf-8.*--encoding"),
        (b"<meta charset=utf-8>T\xfcr", "declares the charset utf-8"),
        (b"<meta charset=klingon>", "not an encoding"),
    ],
)
def test_a_wrong_charset_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, "a.html", content)


@pytest.mark.parametrize(
    "translation",
    ["a b c", "<1>a</1> b", "<1>a <2>b</1></2>", "</1>a<1> <2>b</2>", "<1>a <2>b</2></1>", "<1></1><2></2>"]
    + [f"<1>a</1> <2>b</2> {more}" for more in ("<3/>", "<1>c</1>")],
)
def test_a_translation_whose_stand_ins_do_not_fit_is_not_taken(translation):
    source = "<a href=x>eins</a> <a href=y>zwei</a>"
    document = HtmlDocument.of_text(source)
    assert document.gaps[0].fill(translation, "memory", ()) is None
    assert document.render() == source


def test_no_translation_changes_what_a_browser_builds(tmp_path):
    def tree(page):
        return [(each.tag, sorted(each.attrib), len(each)) for each in html5lib.parse(page).iter()]

    document, random = opened(tmp_path, "a.html", PAGE), Random(1)
    for _ in range(30):
        assert tree(filled(document, lambda text: rewritten(text, random))) == tree(PAGE)


_SOUP = ["<p>", "</p>", "<b>", "</b>", "<br/>", "<code>", "</code>", "a ", "b\n<p>", "😀", "<i translate=no>"]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(_SOUP)))
def test_any_tag_soup_survives(parts):
    source = "".join(parts)
    assert filled(HtmlDocument.of_text(source), str) == source
    assert filled(HtmlDocument.of_text(source), str.upper).lower().split() == source.split()


def test_stand_ins_stay_within_three_digits():
    document = HtmlDocument.of_text("<b>a</b><wbr>" * 1000)
    assert not re.search(r"\d{4}", "".join(texts(document)))
    assert filled(document, str.upper) == "<b>A</b><wbr>" * 1000
