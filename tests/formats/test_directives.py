"""Whatever a translation does to a format string, msgfmt accepts what is written."""

import random

import polib

from formats_helpers import filled, run_oracle

_PRINTF = ["%s", "%d", "%5.2f"]
DIRECTIVES = {
    **dict.fromkeys(["objc", "php", "perl", "javascript", "awk", "lua", "tcl", "elisp"], _PRINTF),
    "c": ["%s", "%lu", "%*d"],
    "python": ["%(a)s", "%(b)d"],
    "librep": ["%s", "%d"],
    "python-brace": ["{a}", "{b:>5}", "{c.d}"],
    "java": ["{0}", "{1,number}", "{2,choice,0#none|1#one}"],
    "java-printf": ["%s", "%,d", "%tY"],
    "csharp": ["{0}", "{1,5:N2}"],
    "scheme": ["~a", "~d"],
    "lisp": ["~A", "~5D"],
    "ruby": ["%<a>s", "%{b}"],
    "sh": ["$a", "${b}"],
    "object-pascal": ["%0:s", "%1:d"],
    "boost": ["%1%", "%2%"],
    "perl-brace": ["{a}", "{b}"],
    "qt-plural": ["%n"],
    "gcc-internal": ["%qs", "%d"],
    "gfc-internal": ["%s", "%L"],
    **{language: ["%1", "%2"] for language in ("smalltalk", "qt", "kde", "kde-kuit", "ycp")},
}
STRAY = ["man's", "%", "5 %", "{", "}", "~", "$", "'"]


def test_what_is_written_passes_msgfmt_for_every_flag(tmp_path):
    chance, catalogue, known = random.Random(1), polib.POFile(), {}
    catalogue.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
    for language, directives in DIRECTIVES.items():
        for trial in range(30):
            source = f"{language} {trial} " + " and ".join(directives)
            words = list(directives)
            if trial:
                words = chance.sample(words, len(words) - (trial % 5 == 0)) + chance.sample(STRAY, trial % 3)
                chance.shuffle(words)
            known[source] = " ".join(["ein", *words, "ende"]), "model"
            catalogue.append(polib.POEntry(msgid=source, flags=[f"{language}-format"]))
    text, report = filled(tmp_path / "a.po", str(catalogue), known=known)
    run_oracle("msgfmt", "--check-format", "--use-fuzzy", "-o", tmp_path / "a.mo", tmp_path / "a.po")
    assert all(entry.msgstr == known[entry.msgid][0] for entry in polib.pofile(text)[::30])
    assert report.left < len(known) / 3


def test_apostrophes_are_doubled_only_for_java(tmp_path):
    content = '#, java-format\nmsgid "Don\'\'t lick {0}"\nmsgstr ""\n'
    text, _ = filled(tmp_path / "a.po", content, known={"Don't lick {0}": ("a man's {0}", "model")})
    assert polib.pofile(text)[0].msgstr == "a man''s {0}"
