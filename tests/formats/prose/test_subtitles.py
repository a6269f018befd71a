import io
from random import Random

import pytest
import srt
import webvtt

from prose_helpers import SYNTAX, filled, opened, rewritten, texts
from sinuhe.errors import InputError

VTT = """WEBVTT - Der Film
Language: de

STYLE
::cue { color: red }

NOTE Eine Notiz
über zwei Zeilen

Anfang
00:01.000 --> 00:02.000 align:start line:0
<v Anna>Ein Hund &amp; eine
<v Max><i>Eine Frau singt.</i>

00:02.000 --> 00:03.000
Zwei <00:02.500>Kinder <c.rot>spielen</c>.
"""


def subtitles(*cues, pause=0):
    times = [
        f"00:00:{n * (1 + pause):02},000 --> 00:00:{n * (1 + pause) + 1:02},000" for n in range(len(cues))
    ]
    return "\n".join(f"{n + 13}\n{times[n]}\n{cue}\n" for n, cue in enumerate(cues))


@pytest.mark.parametrize(
    ("cues", "translations", "expected"),
    [
        (
            ["- Eine Frau singt.\n- <i>Zwei Kinder spielen.</i>", "13"],
            {"Eine Frau singt.": "A woman sings.", "Zwei Kinder spielen.": "Two children play."},
            ["- A woman sings.\n- <i>Two children play.</i>", "13"],
        ),
        (
            ["Ein Mann mit\neinem roten", "Hut läuft. Er lacht", "sehr laut."],
            {
                "Ein Mann mit einem roten Hut läuft.": "A man with a red hat runs.",
                "Er lacht sehr laut.": "He laughs out loud.",
            },
            ["A man with\na red hat", "runs. He laughs", "out loud."],
        ),
        (
            ["{\\an8}<i>Wenn es regnet,</i>", "<i>bleiben wir alle im Haus.</i>"],
            {"Wenn es regnet, bleiben wir alle im Haus.": "If it should be raining, we stay in."},
            ["{\\an8}<i>If it should be raining,</i>", "<i>we stay in.</i>"],
        ),
        (
            ["Ein <b>Hund</b> läuft", "schnell weg."],
            {"Ein <1>Hund</1> läuft schnell weg.": "A <1>very big dog</1> runs."},
            ["A <b>very big</b>", "<b>dog</b> runs."],
        ),
        (["13", "Ein Hund läuft."], {"Ein Hund läuft.": "A dog runs."}, ["13", "A dog runs."]),
        (["Ich wollte...", "...gehen."], {"Ich wollte gehen.": "I wanted out."}, ["I wanted...", "...out."]),
        (["<i>Auf\nWiedersehen</i>", "dann."], {"Auf Wiedersehen dann.": "Bye."}, ["<i>Bye.</i>", "Bye."]),
        (["Da ist Dr.\nMeier."], {"Da ist Dr. Meier.": "彼は、田中先生です。"}, ["彼は、\n田中先生です。"]),
        (
            ["ANNA: Hallo\n[Tür knallt]", "♪ la la ♪\n♪ li li ♪"],
            {"Hallo": "Hello", "[Tür knallt]": "[door slams]", "la la": "lo lo", "li li": "lu lu"},
            ["ANNA: Hello\n[door slams]", "♪ lo lo ♪\n♪ lu lu ♪"],
        ),
        (["Eins zwei\ndrei vier."], {"Eins zwei drei vier.": "One two - six ten."}, ["One two -\nsix ten."]),
    ],
)
def test_sentences_are_translated_whole_and_shared_out(tmp_path, cues, translations, expected):
    document = opened(tmp_path, "a.srt", subtitles(*cues))
    assert texts(document) == list(translations)
    assert filled(document, translations) == subtitles(*expected)


def test_a_sentence_does_not_run_over_a_long_pause_or_for_ever(tmp_path):
    assert texts(opened(tmp_path, "a.srt", subtitles("Kapitel eins", "Es war.", pause=5))) == [
        "Kapitel eins",
        "Es war.",
    ]
    assert len(opened(tmp_path, "a.srt", subtitles(*["und so"] * 30)).gaps) == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        str.rstrip,
        lambda text: text.replace("\n\n", "\n"),
        lambda text: "\n" + text.replace("\n\n", "\n \n\n"),
        lambda text: text.replace(",000", ".000"),
    ],
)
def test_srt_as_it_is_really_saved(tmp_path, change):
    cues = ["Ein Hund\nläuft.", "", "Er bellt."]
    document = opened(tmp_path, "a.srt", change(subtitles(*cues)))
    assert texts(document) == ["Ein Hund läuft.", "Er bellt."]
    assert filled(document, str.upper) == change(subtitles(*cues).upper())


def test_another_encoding_is_read_and_utf8_is_written(tmp_path):
    document = opened(tmp_path, "a.srt", subtitles("Tür").encode("cp1252"), "cp1252")
    assert filled(document, {"Tür": "Дверь"}) == subtitles("Дверь")


def test_webvtt_keeps_all_but_its_text(tmp_path):
    document = opened(tmp_path, "a.vtt", VTT)
    translations = {
        "Ein Hund & eine": "A dog & <a> -->",
        "Eine Frau singt.": "A woman sings.",
        "Zwei <1/>Kinder <2>spielen</2>.": "Two <1/>children <2>play</2>.",
    }
    assert filled(document, translations) == VTT[: VTT.index("<v Anna>")].replace(": de", ": en") + (
        "<v Anna>A dog &amp; &lt;a&gt; --&gt;\n<v Max><i>A woman sings.</i>\n\n"
        "00:02.000 --> 00:03.000\nTwo <00:02.500>children <c.rot>play</c>.\n"
    )


def test_srt_takes_no_translation_that_would_be_markup(tmp_path):
    document = opened(tmp_path, "a.srt", subtitles("Hallo"))
    for translation in ("<i>Hi", "{\\an8}Hi", "00:00:01,000 --> 00:00:02,000", " "):
        assert document.gaps[0].fill(translation, "memory", ()) is None
    assert document.render() == subtitles("Hallo")


def test_other_readers_find_the_same_cues_whatever_the_translation(tmp_path):
    source, random = (
        subtitles("Ein <b>Mann</b> mit\neinem roten", "<i>Hut\nläuft.</i>", "- Ja.\n- Nein."),
        Random(1),
    )
    first, second = opened(tmp_path, "a.srt", source), opened(tmp_path, "a.vtt", VTT)
    for _ in range(100):
        words = [word for word in SYNTAX if "<" not in word and ">" not in word]
        cues = list(srt.parse(filled(first, lambda text: rewritten(text, random, words))))  # noqa: B023
        assert [(cue.index, cue.end) for cue in cues] == [(cue.index, cue.end) for cue in srt.parse(source)]
        assert all(
            cue.content.strip() and cue.content.count("<b>") == cue.content.count("</b>") for cue in cues
        )
        captions = webvtt.from_buffer(io.StringIO(filled(second, lambda text: rewritten(text, random))))
        assert [(each.start, len(each.lines)) for each in captions] == [
            ("00:00:01.000", 2),
            ("00:00:02.000", 1),
        ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", "Ein Hund läuft.\n", "line 1: this is not SRT"),
        ("a.srt", subtitles("a", "b").replace("01,000 -->", "01,000 ->"), "line 6: a cue's times"),
        ("a.srt", subtitles("Tür").encode("cp1252"), "line 3: not valid utf-8"),
        ("a.vtt", subtitles("a"), "line 1: WebVTT begins"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> bald\na", "line 3: a cue's times"),
        ("a.vtt", VTT + "\nEin Rest\n", "line 18: this text is in no cue"),
    ],
)
def test_a_broken_file_is_refused_at_its_line(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        opened(tmp_path, name, content)
