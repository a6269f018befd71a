import gzip
from collections import Counter

import pytest

from corpus_helpers import prepared, write
from sinuhe.corpus.memory import TranslationMemory
from sinuhe.errors import InputError
from sinuhe.formats.registry import read_corpus
from sinuhe.storage.lines import TextFile

TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="fr"><seg>Porte</seg></tuv><tuv lang="DE-de"><seg>Tür</seg></tuv>
  <tuv xml:lang="en_US"><note>a noun</note><seg>Do<!-- ignored -->or</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg><bpt i="7" x="1">&lt;b></bpt>A &lt; B<ept i="7">&lt;/b></ept> &amp; <hi x="2"
  >C</hi><ph x="3">&lt;br/></ph></seg></tuv>
  <tuv xml:lang="de"><seg><ph x="3"/><hi x="2">c</hi> &amp; <bpt i="1" x="1"/>a &lt; b<ept i="1"/><ph
  x="9"/></seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Window</seg></tuv><tuv xml:lang="de"><seg> </seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Roof</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Wall</seg></tuv><tuv xml:lang="fr"><seg>Mur</seg></tuv></tu>
</body></tmx>
"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-GB" target-language="de"><body>
<group><trans-unit id="1"><source>Door</source><target state="final">Tür</target>
  <alt-trans><source>Doors</source><target>Türen</target></alt-trans></trans-unit></group>
<trans-unit id="2"><source>unused</source>
  <seg-source><mrk mtype="seg" mid="0"><bx id="a" rid="r"/>A &lt; B<ex id="b" rid="r"/> &amp;
    <g id="c">C</g><x id="d"/></mrk> <mrk mtype="seg" mid="1">Window</mrk></seg-source>
  <target><mrk mtype="seg" mid="0"><x id="d"/><g id="c">c</g> &amp; <bx id="a" rid="r"/>a &lt; b<ex id="b"
    rid="r"/></mrk></target></trans-unit>
<trans-unit id="3"><source>Roof</source><target state="needs-review-translation">Ruf</target></trans-unit>
<group translate="no"><trans-unit id="4"><source>Acme</source><target>Acme</target></trans-unit></group>
</body></file>
<file source-language="en" target-language="fr"><body>
<trans-unit id="1"><source>Wall</source><target>Mur</target></trans-unit></body></file></xliff>
"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de-AT">
<file id="f"><unit id="1"><segment><source>Door</source><target>Tür</target></segment>
<ignorable><source> </source></ignorable>
<segment state="reviewed"><source><sc id="a"/>A &lt; B<ec startRef="a"/> &amp; <pc id="c">C</pc><ph
  id="d"/></source><target><ph id="d"/><pc id="c">c</pc> &amp; <sc id="a"/>a &lt; b<ec startRef="a"/></target>
</segment></unit>
<unit id="2"><segment state="initial"><source>Window</source><target>Window</target></segment>
<segment state="initial"><source>Roof</source><target>Ruf</target></segment></unit></file></xliff>
"""
PAIRS = [
    ("Door", "Tür"),
    (
        '<g id="1">A < B</g> & <g id="2">C</g><x id="3"/>',
        '<x id="3"/><g id="2">c</g> & <g id="1">a < b</g>',
    ),
]
FILES = {
    "a.tmx": (TMX, {"untranslated": 2, "other languages": 1}),
    "a.xlf": (XLIFF_1, {"untranslated": 1, "fuzzy": 1, "not for translation": 1, "other languages": 1}),
    "b.xliff": (XLIFF_2, {"untranslated": 1, "fuzzy": 1}),
}


def read(path, content, source="en", target="de"):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    skipped = Counter()
    return [pair[:2] for pair in read_corpus(TextFile(path), source, target, skipped)], skipped


@pytest.mark.parametrize("name", FILES)
def test_all_formats_give_the_same_pairs(tmp_path, name):
    content, skipped = FILES[name]
    assert read(tmp_path / name, content) == (PAIRS, skipped)
    assert read(tmp_path / "packed.XML.gz", gzip.compress(content.encode())) == (PAIRS, skipped)
    windows = content.replace("UTF-8", "UTF-16").replace("\n", "\r\n").encode("utf-16")
    assert read(tmp_path / name, windows) == (PAIRS, skipped)


@pytest.mark.parametrize("name", FILES)
def test_reversed_and_other_languages(tmp_path, name):
    reversed_pairs = read(tmp_path / name, FILES[name][0], "de_DE", "EN")[0]
    assert reversed_pairs[0] == ("Tür", "Door")
    assert reversed_pairs[1][0].startswith('<x id="1"/><g id="2">c</g> & <g id="3">a < b</g>')
    assert reversed_pairs[1][1] == '<g id="3">A < B</g> & <g id="2">C</g><x id="1"/>'
    with pytest.raises(InputError, match=r"holds .*en.*, but no unit in both en and sv"):
        read(tmp_path / name, FILES[name][0], "en", "sv")


def test_the_closest_variety_is_chosen(tmp_path):
    variants = "".join(f'<tuv xml:lang="{it}"><seg>{it}</seg></tuv>' for it in ("pt-PT", "pt", "pt-BR", "en"))
    content = f"<tmx><body><tu>{variants}</tu></body></tmx>"
    for source, target, pair in [("en", "pt_br", ("en", "pt-BR")), ("en", "pt-AO", ("en", "pt"))]:
        assert read(tmp_path / "a.tmx", content, source, target)[0] == [pair]
    assert read(tmp_path / "a.tmx", content, "pt-BR", "pt-PT")[0] == [("pt-BR", "pt-PT")]


def test_only_entities_inside_the_file_are_read(tmp_path):
    outside = write(tmp_path / "outside.txt", ["Tür"])
    definitions = write(tmp_path / "outside.dtd", ['<!ENTITY door "Tür">'])
    content = TMX.replace("Tür", "&door;")
    assert (
        read(tmp_path / "a.tmx", content.replace('SYSTEM "tmx14.dtd"', '[<!ENTITY door "Tür">]'))[0] == PAIRS
    )
    for doctype in (f'[<!ENTITY door SYSTEM "{outside.as_uri()}">]', f'SYSTEM "{definitions.as_uri()}"'):
        with pytest.raises(InputError, match=r"a\.tmx, line 4: .*door.*outside the file"):
            read(tmp_path / "a.tmx", content.replace('SYSTEM "tmx14.dtd"', doctype))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TMX.replace("Window", "R & D"), r"a\.tmx, line 10: not valid XML"),
        (TMX[:-20], "line 12: not valid XML"),
        (TMX.encode("cp1252"), "line 4: not valid XML .*encoding"),
        ("", "line 1: not valid XML"),
        ("<html/>", "not read: its root is <html>"),
        (gzip.compress(TMX.encode())[:-40], "truncated or damaged"),
    ],
    ids=["ampersand", "cut short", "wrong encoding", "empty", "html", "damaged archive"],
)
def test_errors_name_the_line_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.tmx", content)


def test_a_mix_of_formats_is_one_corpus_and_one_memory(tmp_path):
    catalogue = ['msgctxt "state"', 'msgid "Open"', 'msgstr "Offen"', 'msgid "Open"', 'msgstr "Öffnen"']
    paths = [write(tmp_path / name, [content]) for name, (content, _) in FILES.items()]
    paths += [write(tmp_path / "a.po", catalogue), tmp_path / "a.csv"]
    paths[-1].write_text("de;en\nSchlüssel;Key\n", "cp1252")
    directory = prepared(tmp_path, corpus=tuple(paths), languages=("en", "de"), encoding="cp1252")
    assert directory.report("prepare")["pairs"] == 9
    assert directory.report("prepare")["skipped"] == sum((Counter(it) for _, it in FILES.values()), Counter())
    memory = TranslationMemory.load(directory)
    assert [memory.lookup(text) for text in ("Key", PAIRS[1][0], "Roof")] == ["Schlüssel", PAIRS[1][1], None]
    assert [memory.lookup("Open", it) for it in ("state", None, "other")] == ["Offen", "Öffnen", "Öffnen"]
