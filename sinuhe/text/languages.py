"""Language codes, and the little that tokenising needs to know about each language."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple


class Conventions(NamedTuple):
    """A language that is not listed here gets the defaults, which suit most that use spaces."""

    abbreviations: str = ""  # their full stop does not end a sentence
    elision: bool = False  # l'eau is l' + eau
    clitics: bool = False  # it's is it + 's
    ordinal_dot: bool = False  # 3. Oktober
    unspaced: bool = False  # each Han or kana character is a token


_SHARED_ABBREVIATIONS = "Dr Prof Mr Mrs Ms St vs cf Nr"
_CONVENTIONS = {
    "en": Conventions("Messrs Jr Sr Gen Gov Sen Rep Rev Lt Col Sgt Capt Mt Fig approx pp", clitics=True),
    "de": Conventions("Abs Abb Hr Fr Mio Mrd Str Tel bzw bspw ca evtl ggf inkl sog vgl", ordinal_dot=True),
    "fr": Conventions("MM Mme Mlle av apr chap env ex pp", elision=True),
    "it": Conventions("Sig Dott Avv On pag", elision=True),
    "ca": Conventions("Sr Sra", elision=True),
    "es": Conventions("Sr Sra Srta Dra Ud Uds pág núm"),
    "pt": Conventions("Sr Sra Dra pág"),
    "nl": Conventions("dhr mevr bijv blz ca"),
    **dict.fromkeys(["zh", "ja"], Conventions(unspaced=True)),
    **dict.fromkeys(
        ["cs", "da", "et", "fi", "hr", "hu", "is", "lv", "nb", "nn", "no", "pl", "sk", "sl", "sr", "tr"],
        Conventions(ordinal_dot=True),
    ),
}
_SCRIPT_NAMES = {"latin": "latn", "cyrillic": "cyrl"}
_CHINESE_SCRIPTS = {
    **dict.fromkeys(["tw", "hk", "mo", "rtw", "rhk", "cht"], "hant"),
    **dict.fromkeys(["cn", "sg", "my", "rcn", "chs"], "hans"),
}


def normal_code(code: str) -> str:
    """DE_de and de-DE are both de-de."""
    return code.strip().lower().replace("_", "-").replace("@", "-")


@lru_cache
def base_language(code: str) -> str:
    return normal_code(code).partition("-")[0]


@lru_cache
def conventions_of(code: str) -> Conventions:
    found = _CONVENTIONS.get(base_language(code), Conventions())
    return found._replace(abbreviations=f"{_SHARED_ABBREVIATIONS} {found.abbreviations}")


def script_of(code: str) -> str:
    """Empty if the code leaves it open, as zh does, and zh-TW and sr@latin do not."""
    language, *rest = normal_code(code).split("-")
    named = [_SCRIPT_NAMES.get(part, part) for part in rest if part in _SCRIPT_NAMES or _is_script(part)]
    by_region = [_CHINESE_SCRIPTS[part] for part in rest if language == "zh" and part in _CHINESE_SCRIPTS]
    return next(iter(named + by_region), "")


def _is_script(part: str) -> bool:
    return len(part) == 4 and part.isalpha() and part != "euro"


def closeness(code: str, wanted: str) -> int:
    """For de-AT: 3 for de_at, 2 for plain de, 1 for de-CH, and 0 for another language or script."""
    if normal_code(code) == normal_code(wanted):
        return 3
    scripts = script_of(code), script_of(wanted)
    if base_language(code) != base_language(wanted) or (all(scripts) and scripts[0] != scripts[1]):
        return 0
    if all(scripts):  # zh-TW for zh-Hant
        return (
            3 if any(_is_script(each.rpartition("-")[2]) for each in map(normal_code, (code, wanted))) else 1
        )
    return 2 if normal_code(code) == base_language(wanted) else 1


def find_sides(codes: Sequence[str], source_language: str, target_language: str) -> tuple[int, int] | None:
    """Which two of the codes best stand for the source and the target, if any do."""
    best, best_score = None, 0
    for source, target in permutations(range(len(codes)), 2):
        score = closeness(codes[source], source_language) * closeness(codes[target], target_language)
        if score > best_score:
            best, best_score = (source, target), score
    return best
