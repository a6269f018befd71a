import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

from prose_helpers import filled, opened, rewritten, texts

PAGE = """---
title: Der Titel
---
# Ein *roter* Hut {#hut}

Zweiter Titel
-------------

Ein Hund läuft über
die **grüne Wiese**, siehe [das Haus](/Haus "Mein Haus"), [die Karte][k] und
[Berlin] mit `ein Code`, ![ein Bild](a.png) und <b title="Fett">mehr</b>.[^1]

> - [x] Eine Frau singt
>   ein Lied.
>   1. Max Muster\\
>      Berlin

| Name | Wert |
|:--|--:|
| ein \\| Strich | `a\\|b` gut |

```sh
ein Befehl
```

    noch ein Befehl

<div align="center">
  <p>Ein Absatz
  in HTML</p>
</div>

[k]: https://example.org/Karte
[Berlin]: https://example.org/Berlin

[^1]: Eine Note
    am Fuß.

    Ihr zweiter Absatz.
"""
needs_cmark = pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="needs cmark-gfm")


def structure(markdown):
    """The elements that GitHub's parser makes, with the addresses of links."""
    command = ["cmark-gfm", "--unsafe", *("-e", "table", "-e", "footnotes", "-e", "strikethrough")]
    page = subprocess.run(command, input=markdown.encode(), capture_output=True, check=True).stdout.decode()
    return re.findall(r'<(/?\w+)(?: (?:href|src)="([^"]*)")?', page)


def test_only_text_is_handed_over(tmp_path):
    assert texts(opened(tmp_path, "a.md", PAGE)) == [
        *("Ein <1>roter</1> Hut", "Zweiter Titel"),
        "Ein Hund läuft über die <1>grüne Wiese</1>, siehe <2>das Haus</2>, <3>die Karte</3> und "
        "<4>Berlin</4> mit <5/>, <6/> und <7>mehr</7>.",
        *("Mein Haus", "ein Bild", "Fett", "Eine Frau singt ein Lied.", "Max Muster", "Berlin"),
        *("Name", "Wert", "ein | Strich", "<1/> gut", "Ein Absatz in HTML"),
        *("Eine Note am Fuß.", "Ihr zweiter Absatz."),
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_endings_and_the_mark_stay(tmp_path, ending):
    source = "\ufeff" + PAGE.replace("\n", ending).rstrip()
    assert filled(opened(tmp_path, "a.md", source), str) == source
    expected = filled(opened(tmp_path, "a.md", PAGE), str.upper)
    assert (
        filled(opened(tmp_path, "a.md", source), str.upper)
        == "\ufeff" + expected.replace("\n", ending).rstrip()
    )


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("> - eins zwei\n>   drei", "one two three four", "> - one two\n>   three\n>   four"),
        ("eins zwei\ndrei", "one three - 1. four", "one three - 1.\nfour"),
        ("a [b] c\n\n[b]: /u", "x <1>y</1> z", "x [y][b] z\n\n[b]: /u"),
        ("a [b][] c\n\n[b]: /u", "x!<1>y</1> z", "x\\![y][b] z\n\n[b]: /u"),
        ("So.[1](/u)", "Yes!", "Yes\\![1](/u)"),
        ("a _b_ c", "x<1>y</1>z", "x*y*z"),
        ("a **b** c", "語<1>「語」</1>語", "語<strong>「語」</strong>語"),
        ("a *b* c", "x<1> y </1>z", "x *y* z"),
        ("a *b* c", "x <1></1>z", "x z"),
        ("eins", "1. *one* <b> [a](b)", "1\\. \\*one\\* \\<b> \\[a\\](b)"),
        ("a_b 2 * 3 [c]", "x_y 2 * 3 [z]", "x_y 2 * 3 [z]"),
        ("a \\$5&nbsp;b", "x $5\xa0y", "x \\$5&nbsp;y"),
        ("a http://x.org/_a*b c", "x <1/> y", "x http://x.org/_a*b y"),
        ("## 1. eins ##", "1. one #", "## 1. one \\# ##"),
        ("| a |\n|-|", "x|y", "| x\\|y |\n|-|"),
        ("Ein Hund  \nläuft.", "A dog <1/> runs.", "A dog  \nruns."),
        ("語語\n語語", "x", "x"),
    ],
)
def test_a_translation_is_written_in_the_plainest_safe_way(tmp_path, source, translation, expected):
    document = opened(tmp_path, "a.md", source)
    assert len(document.gaps) == 1
    assert filled(document, lambda _: translation) == expected


@pytest.mark.parametrize(
    "template",
    [
        "{} ist.\n{} war.",
        "> [!NOTE]\n> {}",
        "!!! note\n\n    {}",
        ":::tip\n{}\n:::",
        "{}\n: {}",
        "{} $a_i * b$ [[wiki page]] :smile: {{{{ site.name }}}} <me@example.org>",
        "$$\na + b\n$$\n\n{}",
        '{} <span translate="no">nicht *so*</span> <kbd>Strg</kbd>',
        '<div translate="no">\n\nnicht so\n\n</div>\n\n{}',
        "+++\ntitle = 'so'\n+++\n{}",
        "> <p>\n> {}\n> </p>",
        '<img src="a">\n{}',
        "![so]\n\n{}\n\n[so]: a.png",
    ],
)
def test_what_is_not_text_stays(tmp_path, template):
    document = opened(tmp_path, "a.md", template.format("Wort", "Wort"))
    expected = template.format("WORT", "WORT").replace("ist.", "IST.").replace("war.", "WAR.")
    assert filled(document, str.upper) == expected


def test_signs_in_neighbouring_sentences_do_not_pair_up(tmp_path):
    document = opened(tmp_path, "a.md", "Eins * so.\nZwei * so.")
    assert filled(document, {"Eins * so.": "*One.", "Zwei * so.": "Two*."}) == "\\*One.\nTwo\\*."


@needs_cmark
def test_no_translation_changes_the_structure(tmp_path):
    document, random, expected = opened(tmp_path, "a.md", PAGE), Random(1), structure(PAGE)
    for _ in range(40):
        assert structure(filled(document, lambda text: rewritten(text, random))) == expected


@needs_cmark
def test_our_own_readme_keeps_its_structure(tmp_path):
    source = (Path(__file__).parents[3] / "README.md").read_text()
    output = filled(opened(tmp_path, "a.md", source), str.upper)
    assert output != source
    assert structure(output) == structure(source)
