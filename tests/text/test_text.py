import unicodedata
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_helpers import prepared
from sinuhe.text.atoms import SPACE_IN_ATOM, key_of
from sinuhe.text.processor import TextProcessor
from sinuhe.text.segments import Output
from sinuhe.text.tokenizer import Tokenizer

ENGLISH = [
    "So the dog sees the water.",
    "Is it the dog's file, or not?",
    "He says “yes” to 5% of us.",
    "A baker.",
]
FRENCH = [
    "Donc le chien voit l’eau.",
    "Est-ce le fichier, ou non ?",
    "Il dit « oui » à 5 % de nous.",
    "Un boulanger.",
]
FRAGMENTS = [
    *"aZé1 .,'’\"<>%{}$@&-/:\n\r\u200d\u0301\u00a0猫。👍",
    "<a b='c d'>",
    "&A",
    "_",
    "http://",
    "%s",
    "www.",
    "Dr.",
]
TEXT = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


@pytest.fixture(scope="module")
def processor(tmp_path_factory):
    return TextProcessor.load(
        prepared(tmp_path_factory.mktemp("raw"), ENGLISH, FRENCH, languages=("en", "fr"))
    )


def copy_all(processor, line):
    segment = processor.split(line)
    outputs = [Output(piece, range(len(piece)), [True] * len(piece)) for piece in segment.pieces]
    return processor.write(segment, outputs).text()


@pytest.mark.parametrize(
    ("language", "line", "expected"),
    [
        ("en", "Don't, Mr. O'Neil’s U.S. dog.", "Don 't , Mr. O'Neil 's U.S. dog ."),
        ("fr", "Jusqu’à aujourd'hui, l'eau d' ici", "Jusqu' à aujourd'hui , l' eau d' ici"),
        ("de", "Am 3. Mai z. B. um 10:30, für 1.234,5 €.", "Am 3. Mai z. B. um 10:30 , für 1.234,5 € ."),
        (
            "en",
            "(See https://a.org/x_(y)?z=1&w, a.b+c@d.org.)",
            "( See https://a.org/x_(y)?z=1&w , a.b+c@d.org . )",
        ),
        ("en", "C++, C#, notes.txt, well-known...", "C++ , C# , notes.txt , well-known ..."),
        ("en", "%s:%(n)d,%1$@ {0}${a/b} 5%of", "%s : %(n)d , %1$@ {0} ${a/b} 5 % of"),
        ("en", '<a href="x">go</a><br/>&amp; a<b', "go &amp; a < b"),
        ("en", '<x id="1"/> <unk> %1%2 %.*s %{a} %#@n@', '<x␣id="1"/> <unk> %1 %2 %.*s %{a} %#@n@'),
        ("en", "&Copy E&xit Pre-&translate _File &Ed&it", "Copy Exit Pre-translate File Edit"),
        ("en", "R&D b&w Tom&Jerry a&amp;b && file_name", "R&D b&w Tom & Jerry a &amp; b & & file_name"),
        ("en", "_two words_ **bold** [a link](b.md)", "two words bold a link"),
        ("en", "ok👨‍👩‍👧👍🏽🇫🇮❤️", "ok 👨‍👩‍👧 👍🏽 🇫🇮 ❤️"),
        ("hi", "हिन्दी भाषा।", "हिन्दी भाषा ।"),
        ("zh-CN", "我用Python。", "我 用 Python 。"),
    ],
)
def test_tokens(language, line, expected):
    assert Tokenizer(language).words(line) == expected.split()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXT)
def test_any_line_survives_being_copied(processor, line):
    clean = " ".join(unicodedata.normalize("NFC", line).split())
    if any(
        word in "'\""
        for word in map(processor.split(clean).words().__getitem__, processor.split(clean).pairs)
    ):
        return  # quotes take the target's style
    assert copy_all(processor, clean) == clean
    segment = processor.split(line)
    for token, (start, end) in zip(segment.tokens, segment.spans(), strict=True):
        assert token.text.split()[0] in unicodedata.normalize("NFC", line[start:end])
    words = [word for piece in processor.split(line).pieces for word in piece]
    assert words == processor.source_tokens(line)
    assert all(word.split() == [word] for word in words)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("The dog", "the dog"),
        ("“The dog.” The water", "“ the dog . ” the water"),
        ("THE DOG SEES ZORG", "the dog sees ZORG"),
        ("The Dog Sees", "the dog sees"),
        ("The dog sees Baker.", "the dog sees Baker ."),
        ("US dog", "US dog"),
    ],
)
def test_truecasing(processor, line, expected):
    assert processor.source_tokens(line) == expected.split()


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("The dog sees the water.", "le=0 chien=1 voit=2 l'=3 eau=4 .=5", "Le chien voit l’eau."),
        ("the dog", "le=0 chien=1", "le chien"),
        ("THE DOG", "le=0 chien=1", "LE CHIEN"),
        ("the WATER is", "le=0 chien=1 voit=2", "le CHIEN voit"),
        ("“Yes”, or not?", "«=0 oui=1 »=2 ,=3 ou=4 non=5 ?=6", "« Oui », ou non ?"),
        ("“Yes” or not", '"=0 oui=1 "=2 ou=3 non=4', "« Oui » ou non"),
        ("5% (of us)", "5=0 %=1 (=2 de=3 nous=4 )=5", "5 % (de nous)"),
        ("iPhone dog", "chien=1 *=0", "Chien iPhone"),
        ("The iPhone", "*=1", "iPhone"),
        (
            "See f(x)=[y] or O’Neil",
            "voit=0 *=1 *=2 *=3 *=4 *=5 *=6 *=7 *=8 ou=9 *=10",
            "Voit f(x)=[y] ou O’Neil",
        ),
        ('The <a id="1">dog</a> file', "le=0 fichier=2 chien=1", 'Le fichier <a id="1">chien</a>'),
        ("<b>The dog</b>.", "le=0 chien=1 .=2", "<b>Le chien</b>."),
        ('The "%s" file', "le=0 fichier=4 *=2 voit=4", "Le fichier %s voit"),
        ("%d dog/water", "*=0 chien=1 /=2 eau=3", "%d chien/eau"),
        ("THE DOG %s a.org/B", "le=0 chien=1 *=2 a.org=3", "LE CHIEN %s a.org"),
        ("dog ** water", "chien=0 *=2 *=1 eau=3", "chien ** eau"),
        ("The dog", "", "The dog"),
        ("<b>big</b> <i>red dog</i>", "chien=2 rouge=1 gros=0", "<i>chien rouge</i> <b>gros</b>"),
        ("<b>has seen</b> it", "a=0 le=2 vu=1", "<b>a le vu</b>"),
        ("<b>has seen</b> a big dog", "a=0 un=2 gros=3 chien=4 vu=1", "<b>a</b> un gros chien vu"),
        ("see <b>the</b> dog", "voit=0 chien=2", "voit <b></b> chien"),
        ("&The dog", "chien=1", "&Chien"),
        ("The &water", "l'=0 eau=1", "L’&eau"),
        ("Wat&er", "l'=0 eau=0", "L’&eau"),
        ("The _dog sees", "voit=2 le=0 chien=1", "Voit le _chien"),
        ("&Open", "開く=0", "開く(&O)"),
        ("Zo&rg", "*=0", "Zo&rg"),
    ],
)
def test_joining(processor, line, output, expected):
    """An output word is word=position, and * is a copy."""
    segment = processor.split(line)
    (piece,) = segment.pieces
    links = [(word, int(at)) for word, _, at in (item.rpartition("=") for item in output.split())]
    words = [piece[at] if word == "*" else word for word, at in links]
    output = Output(words, [at for _, at in links], [word == "*" for word, _ in links])
    assert processor.write(segment, [output]).text() == expected


def test_the_sign_for_a_space_is_not_reserved(processor):
    line = f"a {SPACE_IN_ATOM} <b c='{SPACE_IN_ATOM}'>"
    assert copy_all(processor, line) == line


def test_sentences(processor):
    segment = processor.split('1. The dog sees Dr. Who, etc. and us. "Is it?" He says... no! « Yes. » So')
    assert [piece[-1] for piece in segment.pieces] == [".", '"', "!", "»", "So"]
    outputs = [Output(["oui", "."], [0, 0], [False, False])] * 5
    assert processor.write(segment, outputs).text() == "Oui. Oui. Oui. Oui. Oui."
    assert processor.split(" \t").pieces == []
    assert copy_all(processor, "") == ""


def test_long_lines_are_cut_at_punctuation(processor):
    line = "dog " * 59 + "; " + "dog " * 29 + ", " + "dog " * 220
    for splitter in (processor, TextProcessor()):
        assert [len(piece) for piece in splitter.split(line).pieces] == [60, 30, 100, 100, 20]
        assert copy_all(splitter, line) == line.strip()


def test_a_tokenised_model_changes_nothing_else(tmp_path):
    processor = TextProcessor.load(prepared(tmp_path, ENGLISH, FRENCH, tokenized=True))
    assert processor.split("The  Cafe\u0301. It’s\u2028<a b>").pieces == [
        ["The", "Café.", "It’s", "<a", "b>"]
    ]
    assert copy_all(processor, "a , b .") == "a , b ."


def element(children):
    return st.tuples(st.sampled_from("gi"), children).map(lambda it: f"<{it[0]}>{it[1]}</{it[0]}>")


MARKED_UP = st.recursive(
    st.sampled_from(["dog ", "The water", ". So ", " ", ", ", "<x/>", ""]),
    lambda inner: element(inner) | st.lists(inner, min_size=2, max_size=4).map("".join),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(MARKED_UP, st.randoms(use_true_random=False))
def test_tags_stay_well_nested_under_any_alignment(processor, line, generator):
    segment, outputs = processor.split(line), []
    for piece in segment.pieces:
        sources = generator.choices(range(len(piece)), k=generator.randrange(8))
        outputs.append(Output(["mot"] * len(sources), sources, [False] * len(sources)))
    text = processor.write(segment, outputs).text()
    before, after = (ElementTree.fromstring(f"<all>{each}</all>") for each in (line, text))
    for name in "gi":
        assert len(after.findall(f".//{name}")) == len(before.findall(f".//{name}"))


def test_deep_nesting_needs_no_recursion(processor):
    line = "<b>" * 1500 + "dog" + "</b>" * 1500
    assert copy_all(processor, line) == line


@pytest.mark.parametrize(
    "word", ["l&apos;", "&apos;s", "aujourd&apos;hui", "qu'", "est-ce", "m.", "@-@", "...", "co2"]
)
def test_words_of_tokenised_text_are_not_atoms(word):
    assert key_of(word) == ""
