"""Atoms: the tokens that are not language, and that a translation must hold once each.

A new kind needs only a pattern in `PLACEHOLDER` or `CODE`. That makes it one token, and any token that
is neither a word nor plain punctuation is an atom.
"""

import html
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

TAG = r"</?\p{L}[\w:.-]{0,60}(?:\s[^<>=]{0,60}=[^<>]{0,2000}|\s?/)?>|</?\d{1,3}/?>"

_NOT_A_PERCENTAGE = r"(?<!(?<![%$]\d?)\d)"
_ARGUMENT = r"(?:\d{1,2}[$:]|\([\w.-][\w. -]{0,60}\)|\[\d{1,2}\]|<\w{1,60}>(?=[-+#\d.]{0,8}[A-Za-z]))"
_SIZE = r"(?:\*(?:\d{1,2}\$)?|\d{0,3})"
_CONVERSION = (
    rf"(?:[-+#0^_]|[,(<'](?=[\d.]{{0,6}}[dfisuSx](?![A-Za-z]))"
    rf"|'[^\w ](?=\d)){{0,4}}{_SIZE}(?:\.(?=[*\dfs]){_SIZE})?"
    r"(?:(?:hh?|ll?|[jztLI]|I32|I64)?[diuoxXn]|[lL][fFeEgGaAcs]|(?:q[+#]?|[tTEOv])[A-Za-z](?![A-Za-z])|[A-Za-z@]|<PRI\w{1,12}>)"
)
_BRACED = r"(?:[^{}]|\{[^{}]{0,60}\}){0,120}"
PLACEHOLDER = "|".join(
    [
        r"%(?:\d{1,2}\$)?#@\w{1,60}@",  # Apple's plural variables
        r"%<[^%]{1,60}%>|<%.{1,200}?%>|\{%.{1,200}?%\}",  # GCC's quoted code; templates
        r"%[A-Za-z_]{3,60}%(?![A-Za-z\d])|%[A-Z][A-Z_]{2,60}(?![a-z])|%\|[^| ]{1,20}\|",
        rf"{_NOT_A_PERCENTAGE}%L?\d{{1,2}}%(?![\w%])",  # Boost
        rf"{_NOT_A_PERCENTAGE}%L\d{{1,2}}",  # Qt
        rf"{_NOT_A_PERCENTAGE}%{_ARGUMENT}?{_CONVERSION}",  # printf, in its many dialects, and strftime
        r"(?:(?<!\d ?)% [\d.]{0,6}l{0,2}[dfi]|%[sd])(?![\w'’])",
        rf"{_NOT_A_PERCENTAGE}%\d{{1,2}}|%%|%<\w{{1,60}}>",
        rf"\{{\{{{_BRACED}\}}\}}",  # i18next, Mustache
        r"[$%#]?\{[\w.:/!?,<>#+%^=@\[\]-]{0,80}\}",
        rf"[$%#]?\{{[\w.\[\]]{{0,60}}(?:![rsa])?"
        rf"(?::|, ?(?=-?\d|number|date|time|choice|spellout|ordinal|duration)){_BRACED}\}}",
        rf"\{{ ?(?:[$\"-]|[A-Z_]{{2,30}}\(){_BRACED}\}}|\{{ [\w.-]{{1,60}} \}}",  # Fluent
        r"\$t\((?:[^()]|\([^()]{0,60}\)){1,200}\)",  # i18next's nesting
        r"\$[A-Za-z_][A-Za-z\d_]*(?:\$(?![\w({]))?|\$\(\w{1,60}\)|\$\d(?![.,]?\d)",
        r"\[X\d{1,6}X\]",  # Weblate's masks
        r"\[(?:[a-z*#]{1,10},)?_\d[^\[\]]{0,100}\]",  # Perl's Maketext
        r"(?<!~)~(?:[\d,:@]|'.){0,8}(?:[aAsSdDbBoOxXrRfFeEgGcCpPwW](?!\p{L})|[%&;\[\]{}^*])",  # Lisp
    ]
)

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
DICTIONARY_SCRIPTS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # only a dictionary finds their words
_LETTER = rf"[\w--[{UNSPACED_SCRIPTS}{DICTIONARY_SCRIPTS}]]"
_STARTS = rf"(?<!{_LETTER}|[-/\\.%}})\]&]|/\w{{0,20}}>)"
_NAME = rf"(?:{_LETTER}|[.~+*$@%-])"
_NO_FINAL_MARK = r"(?<![.,;:!?'’…])"
_URL_CHARACTER = r"""[^ <>"“”„«»()\[\]\p{Han}\u3000-\u30ff\uff00-\uffef]"""
URL = (
    rf"(?:[A-Za-z]{{2,10}}://|www\.|mailto:)(?:{_URL_CHARACTER}|\({_URL_CHARACTER}{{0,100}}\))+"
    + _NO_FINAL_MARK
)
ENTITY = r"&(?:[A-Za-z]{2,10}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});"
CODE_SPAN = r"(?::[a-z:]{1,20}:)?(?:``.{1,300}?``|`[^` ](?:[^`']{0,300}[^` '])?`)"
ESCAPE = (
    r"\\(?:(?:033|e|x1[bB])\[[\d;]{0,20}[A-Za-z]|u[\dA-Fa-f]{4}|u\{[\dA-Fa-f]{1,6}\}|U[\dA-Fa-f]{8}"
    r"|x[\dA-Fa-f]{2}|[0-7]{1,3}|[A-Za-z]{2,30}(?=\{)|[abfnrtv]|[^\w ])"
)
EMOTICON = (
    r"(?:(?<![^ ])[:;=]|(?<![^ ])[8B](?=-\))|[:;](?=-)|(?<!\([^)]{0,200})[:;](?=\)))['’]?[-^]?"
    r"(?:\)+|\(+|[DPpO/|*\]])(?![^ .,!?)])"
    r"|(?<![^ ])(?:</?3|\^[_.-]?\^|[-oOT>;]_[-oOT<;]|\\o/|¯\\_\(ツ\)_/¯)(?![^ .,!?)])"
)
_MODIFIER = r"(?:Ctrl|CTRL|Strg|Shift|SHIFT|Umschalt|Maj|AltGr|Cmd|(?:Control|Alt|ALT|Meta|Super)(?=\+))"
_OPTION_VALUE = (
    r"(?:\[=[^\] ]{1,60}\]|(?:/[\w.-]{0,60}\w){1,20}|=(?:<\w{1,60}>|[^ ,;()<>\[\]'\"”“»«]{1,200}"
    + _NO_FINAL_MARK
    + ")?)?"
)
CODE = "|".join(
    [
        CODE_SPAN,
        URL,
        r"\w[\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+",
        ENTITY,
        EMOTICON,
        r"<!--.{0,1000}?-->",
        rf"{_STARTS}(?:{_MODIFIER}[+-]){{1,4}}(?:[A-Za-z\d]{{1,12}}|[^\w ])(?!{_LETTER})",
        rf"{_STARTS}(?:[-−+]?\.|[-−+]\p{{Sc}}|\p{{Sc}}[-−])\d+(?:[.,]\d+)*",  # .5, -$20
        rf"{_STARTS}(?:text|image|audio|video|font|application)/(?:plain|html|xml|css|csv|json|pdf|png|jpeg|zip"
        r"|[a-z\d]+[.+-][\w.+-]*\w)\b",
        rf"{_STARTS}[A-Za-z_][A-Za-z\d_]{{0,60}}(?:=[A-Za-z\d_][\w./-]{{0,60}}{_NO_FINAL_MARK}|(?:\[\w{{0,3}}\])+)",
        # Paths: of Windows, absolute, and relative with a file's extension or a final slash.
        rf"{_STARTS}(?:[A-Za-z]:|\\\\{_NAME}+|%\w{{3,60}}%|\.{{1,2}}|HK[A-Z_]{{2,20}})"
        rf"(?:\\(?:{_NAME}+(?: [\p{{Lu}}(][\w()]*){{1,2}}(?=\\)|{_NAME}*))+{_NO_FINAL_MARK}",
        rf"{_STARTS}(?:~|\.{{1,2}}|\$\w{{1,60}}|[A-Za-z]:)?(?:(?<![{UNSPACED_SCRIPTS}])|(?=/{_NAME}+/))"
        rf"/(?=[\p{{L}}._]){_NAME}+(?:/{_NAME}*)*{_NO_FINAL_MARK}",
        rf"{_STARTS}\.?{_LETTER}{_NAME}{{0,60}}(?:[/\\]{_NAME}{{1,60}}){{1,20}}"
        rf"(?:(?<=\.[a-z][a-z\d]{{0,5}})|/)(?!{_LETTER}|[/%{{$<])",
        rf"{_STARTS}\*?\.(?:[a-z][A-Za-z\d_-]{{0,30}}|[A-Z]{{2,4}})"
        rf"(?:\.[a-z\d]{{1,6}})*(?!{_LETTER})",  # *.txt, .bashrc
        # Options. "Ein- und -ausgabe" has none.
        rf"{_STARTS}--[A-Za-z\d][A-Za-z\d_-]{{0,60}}(?!{_LETTER}){_OPTION_VALUE}",
        rf"{_STARTS}-(?:[A-Za-z][a-z\d]?|(?<!\b(?:und|oder|bzw\.|en|of|och|og|ja) -)[a-z][A-Za-z\d_-]{{1,40}}"
        rf"|(?<=[^.!?] -)[A-Z][A-Za-z\d_-]{{1,40}})(?!{_LETTER}|['’]\w){_OPTION_VALUE}",
        ESCAPE,
        rf"{_STARTS}(?:[A-Za-z_][A-Za-z\d_]{{0,60}}(?:::|->|\.)){{0,8}}[A-Za-z_][A-Za-z\d_-]{{0,60}}\(\)",
        rf"{_STARTS}[A-Za-z_][A-Za-z\d_]{{0,60}}(?:::[A-Za-z_][A-Za-z\d_]{{0,60}}){{1,8}}",
        rf"{_STARTS}(?:[@#](?=\p{{L}}|[\dA-Fa-f]{{6}}\b){_LETTER}{{2,60}}(?:/\w{{1,60}})?"
        r"|(?<![^ ]):[a-z][a-z\d_]{1,40}\b:?)",  # @name, #tag, :name
    ]
)
SIGN = rf"(?:{_STARTS}(?<![\p{{Sc}}°])[-−+±]|(?<![^ (])–)(?=\d)"

# Keys that are no token's text, since they hold a space. Each language has its own quotes.
QUOTE, NUMBER = "a quote", "number "
QUOTES = frozenset('"“”„‟‚‘«»‹›「」『』＂')
APOSTROPHES = frozenset("'’")  # quotes only if they pair
BRACKETS = {"(": ")", "[": "]", "{": "}", "【": "】", "〈": "〉", "《": "》", "〔": "〕"}
# A label's or question's last mark stays, in any of its forms.
FINAL_MARKS = {mark: marks[0] for marks in ([":", "："], ["?", "？", "؟"], ["…", "..."]) for mark in marks}
UNITS = frozenset("%‰°$€£¥₹₽₩¢℃")
_FREE_PUNCTUATION = ".,;:!?¡¿…'’`´‐‑‒–—―·・、。，；：！？؟،؛।॥။។-"
_WORD = regex.compile(
    r"['’]?[\p{L}\p{M}][\p{L}\p{M}\u200c\u200d]*(?:(?:[-‐‑'’·/&:]|(?<!\w\w)\.|\.-)[\p{L}\p{M}]+)*[-'’.]?"
)
_WITH_DIGITS = regex.compile(r"[-−–+±]?[\p{L}\p{M}\d]+(?:[-‐‑'’·/:.,][\p{L}\p{M}\d]+)*\.?")
_NUMBERED_NAME = regex.compile(r"[a-z]+\d+")  # as in co2, which may be "carbon dioxide"
_FILE_NAME = regex.compile(r"\w\w\.\p{Ll}")
_NUMERAL = regex.compile(r"\d+(?:[.,:'’]\d+)*")
_GROUPED = regex.compile(r"[1-9]\d{0,2}([.,'’])\d{3}(?:\1\d{3})*(?=$|(?!\1)[.,])")
_KEPT = regex.compile(rf"(?:{TAG}|{PLACEHOLDER}|{CODE_SPAN})$|[A-Za-z]{{2,10}}://.|www\..", regex.VERSION1)
_NAMED = regex.compile(rf"%(?:{_ARGUMENT}|L?\d+%?$|\{{|#@)|[$#]?\{{+ ?[\w$-]|[$]\w", regex.VERSION1)
_PICTURE = regex.compile(rf"[\p{{Extended_Pictographic}}\p{{RI}}--[©®™]]|(?:{EMOTICON})$", regex.VERSION1)
_LAYOUT = regex.compile(r"\\[nrt]|~[%&;\[\]]|[|¦>→⇒▸▶►•·#=]")

# No token holds white space, so this stands for a space inside an atom.
SPACE_IN_ATOM = "␣"


@lru_cache(1 << 16)
def key_of(word: str) -> str:
    """Empty for a word or plain punctuation. An atom may be translated only by a token with its key."""
    if word.isalpha() or _NUMBERED_NAME.fullmatch(word):
        return ""
    if "&apos;" in word or word == "&quot;":  # as Moses's tokeniser writes them
        word = html.unescape(word)
    if word in QUOTES:
        return QUOTE
    if (not word.strip(_FREE_PUNCTUATION) and not is_picture(word)) or word == "@-@" or _WORD.fullmatch(word):
        return ""
    if _WITH_DIGITS.fullmatch(word) and not _FILE_NAME.search(word) and (numerals := _NUMERAL.findall(word)):
        sign = "-" if word[0] in "-−–" else word[0] if word[0] in "+±" else ""
        return NUMBER + sign + " ".join(map(_value, numerals)) if not sign or word[1].isdigit() else word
    return unicodedata.normalize("NFKC", word) if "\uff01" <= word <= "\uffe6" and len(word) == 1 else word


def keys_of(words: Iterable[str]) -> list[str]:
    """Of the atoms among them."""
    return [key for key in map(key_of, words) if key]


def is_number(key: str) -> bool:
    """Of a key: 1,5 and 1.5 share one, as do 1.000 and 1000, and "3-mal" and 3."""
    return key.startswith(NUMBER)


def _value(numeral: str) -> str:
    if grouped := _GROUPED.match(numeral):
        numeral = numeral.replace(grouped[1], "")
    return "".join(str(int(each)) if each.isdigit() else "." for each in numeral)


def is_kept(word: str) -> bool:
    """A placeholder, a lone tag, a URL or a span of code. Not even a glossary or a correction changes it."""
    return not word.isalpha() and _KEPT.match(word.replace(SPACE_IN_ATOM, " ")) is not None


def is_picture(word: str) -> bool:
    """An emoji or an emoticon."""
    return _PICTURE.match(word) is not None


def is_layout(word: str) -> bool:
    """A written line break or tab, or a mark between cells or the steps of a menu."""
    return _LAYOUT.fullmatch(word) is not None


def is_told_by_order(word: str) -> bool:
    """Those like %s and {}, which take their arguments in turn, and the loose marks of such syntax."""
    return word[0] in "%{}<~[" and not _NAMED.match(word.replace(SPACE_IN_ATOM, " "))
