from collections import Counter

import pytest
from translate.storage.xliff import xlifffile

from formats_helpers import filled
from sinuhe.errors import InputError
from sinuhe.formats.registry import read_corpus
from sinuhe.storage.lines import TextFile

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(body, target=' target-language="de"'):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- kept --><xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file original="a" source-language="en"{target}><body>{body}</body></file></xliff>
"""


def version_2(body, target=' trgLang="de"'):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"{target}>
<file id="f">{body}</file></xliff>
"""


def unit(source, target="", attributes=""):
    return f'<trans-unit id="1"{attributes}><source>{source}</source>{target}</trans-unit>'


def test_a_template_gets_targets_and_a_language(tmp_path):
    before = '<trans-unit id="1">\n  <source xml:lang="en">Door</source>\n  <note>n</note>\n</trans-unit>'
    after = before.replace("<note>", f'<target xml:lang="de" {REVIEW}>DOOR</target>\n  <note>')
    for newline in ("\n", "\r\n"):
        text, report = filled(tmp_path / "a.xlf", version_1(before, "").replace("\n", newline))
        assert (text, report.model) == (version_1(after).replace("\n", newline), 1)
    (read,) = xlifffile.parsefile(str(tmp_path / "a.xlf")).units
    assert (read.target, read.isreview()) == ("DOOR", True)


def test_only_untranslated_units_are_touched(tmp_path):
    kept = [
        unit("a", "<target><![CDATA[<b>]]></target>"),
        unit("OK", "<target>OK</target>"),
        unit("b", '<target state="new">a draft</target>'),
        unit("c", '<target state="final"/>'),
        unit("d", "", ' translate="no"'),
        f'<group translate="no">{unit("e")}</group>',
        unit(" "),
    ]
    before = [unit("f", "<target/>"), unit("g", '<target state="needs-translation">g</target>')]
    after = [unit(it, f"<target {REVIEW}>{it.upper()}</target>") for it in "fg"]
    text, report = filled(tmp_path / "a.xlf", version_1("".join(kept + before)))
    assert (text, report.filled, report.kept) == (version_1("".join(kept + after)), 2, 7)
    assert filled(tmp_path / "a.xlf", text)[0] == text


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ('a <g id="7" ctype="bold">b <x id="8"/></g>', 'A <g id="7" ctype="bold">B <x id="8"/></g>'),
        ('<bpt id="1">&lt;b&gt;</bpt>a<ept id="1">&lt;/b&gt;</ept>', None),
        ('<bx id="1"/>a<bx id="2"/><ex id="1"/><ex id="2"/>', None),
        ('<ph id="1">img <sub>alt</sub></ph>a<it id="2" pos="open">b</it>', None),
        ('a <mrk mtype="protected">keep</mrk>', 'A <mrk mtype="protected">keep</mrk>'),
        ("1 &lt; 2 &amp; x", "1 &lt; 2 &amp; X"),
        ('&lt;/g&gt;a&lt;x id="1"/&gt;<x id="1"/>', '&lt;/g&gt;A&lt;x id="1"/&gt;<x id="1"/>'),
    ],
)
def test_inline_elements_come_back_and_text_stays_text(tmp_path, source, target):
    target = target or source.replace(">a<", ">A<")
    expected = version_1(unit(source, f"<target {REVIEW}>{target}</target>"))
    assert filled(tmp_path / "a.xlf", version_1(unit(source)))[0] == expected


@pytest.mark.parametrize(
    ("remembered", "target", "qualifier"),
    [
        ('<x id="2"/>ja <g id="1">so</g>\x07', '<x id="x"/>ja <g id="b">so</g>', "leveraged-tm"),
        ("ja so", '<g id="b">ja so</g><x id="x"/>', "mt-suggestion"),
        ('</g>ja <g id="1">so<x id="2"/>', '<g id="b">ja so</g><x id="x"/>', "mt-suggestion"),
    ],
    ids=["reordered", "without tags", "badly nested"],
)
def test_a_memory_hit_is_marked_unless_its_tags_need_mending(tmp_path, remembered, target, qualifier):
    source = '<g id="b">yes</g><x id="x"/>'
    known = {'<g id="1">yes</g><x id="2"/>': (remembered, "memory")}
    text, report = filled(tmp_path / "a.xlf", version_1(unit(source)), known=known)
    marks = REVIEW.replace("mt-suggestion", qualifier)
    assert text == version_1(unit(source, f"<target {marks}>{target}</target>"))
    assert report.memory == (qualifier == "leveraged-tm")


@pytest.mark.parametrize(
    "present", [None, (), ("", "", ""), ("A", None, None), (None, "B", None), (None, "", "C")]
)
def test_a_segmented_unit_is_filled_segment_by_segment(tmp_path, present):
    def marks(texts):
        return " ".join(
            f'<mrk mtype="seg" mid="{n}">{it}</mrk>' for n, it in enumerate(texts) if it is not None
        )

    segmented = f"<seg-source>{marks('abc')}</seg-source>"
    target = "" if present is None else f"<target>{marks(present)}</target>"
    text, _ = filled(tmp_path / "a.xlf", version_1(unit("a b c", segmented + target)))
    assert text == version_1(unit("a b c", f"{segmented}<target {REVIEW}>{marks('ABC')}</target>"))


def test_version_2(tmp_path):
    source = (
        '<pc id="1" dataRefStart="d">a</pc><ph id="2"/><cp hex="0001"/><mrk id="m" translate="no">keep</mrk>'
        '<sm id="s" translate="no"/>this <ph id="3"/><em startRef="s"/>'
    )
    rest = (
        '<ignorable><source> </source></ignorable></unit><unit id="v" translate="no">'
        "<segment><source>b</source></segment></unit>"
    )
    before = f'<unit id="u"><segment><source>{source}</source></segment>{rest}'
    after = before.replace("<segment>", '<segment state="translated" subState="sinuhe:mt-suggestion">', 1)
    after = after.replace("</source>", f"</source><target>{source.replace('>a<', '>A<')}</target>", 1)
    assert filled(tmp_path / "a.xliff", version_2(before, ""))[0] == version_2(after)

    skipped = Counter()
    assert not list(read_corpus(TextFile(tmp_path / "a.xliff"), "en", "de", skipped))
    assert skipped == {"fuzzy": 1, "not for translation": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlf", version_1(unit("a"), ' target-language="fr"'), "into fr, but the model translates into de"),
        ("a.xlf", version_2('<unit id="1"/>', ' trgLang="fr"'), "into fr"),
        ("a.xlf", version_1(unit("a")).replace('"en"', '"sv"'), "source text in sv"),
        ("a.xlf", version_1(unit("a & b")), "line 3: not valid XML"),
        ("a.xlf", '<!DOCTYPE xliff SYSTEM "x.dtd"><xliff>&nbsp;</xliff>', "outside the file"),
        ("a.xlf", "<tmx/>", "not XLIFF"),
        ("a.tmx", "<tmx/>", "cannot be filled"),
    ],
    ids=["target", "target 2", "source", "syntax", "entity", "root", "tmx"],
)
def test_a_refused_file_is_left_as_it_was(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        filled(tmp_path / name, content)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]
