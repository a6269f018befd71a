"""Count the test messages of the software sets that lose a content word.

A content word is an English word of three letters or more that is not in gensim's stop list, or is a
negation or one of that list's nouns and verbs. It is lost if both of these hold:

- no word of the translation is linked to it in `--json`, punctuation and function words apart, and
- the translation does not hold the stem of a word that translates it in the background catalogues.

The second keeps a compound from counting as a loss. Function words are here the short words among the
background's 25 most frequent, negations apart.

It uses only the public API, so it can measure any release.
"""

import argparse
import gzip
import re
from collections import Counter, defaultdict
from pathlib import Path

import polib
from gensim.parsing.preprocessing import STOPWORDS

import sinuhe

_MEANINGFUL = (
    "not no never cannot without none nothing name show find move call amount bill back front top bottom "
    "side empty full detail describe first last next system computer part interest fill"
)
_STOP = STOPWORDS - set(_MEANINGFUL.split()) | {"please"}
_NEGATIONS = {"nicht", "keine", "не", "нет", "ません", "ない"}
_TOKEN = re.compile(r"[\u30a0-\u30ff]+|[\u4e00-\u9fff]{1,2}|[\u3040-\u309f]+|[^\W\d_]+")
_SHORT = re.compile(r"[a-zäöü]{1,3}|[а-я]{1,2}|для|при|[\u3040-\u309f]+")
_STEM, _LEAST_DICE, _FUNCTION_WORDS = 5, 0.1, 25


def tokens(text: str) -> set[str]:
    return set(_TOKEN.findall(re.sub("[_&~]", "", text.lower())))


def _is_telling(stem: str) -> bool:
    """A shorter stem would be found in any text."""
    return not _SHORT.fullmatch(stem) or stem in _NEGATIONS


def read_dictionary(folder: Path, wanted: set[str]) -> tuple[dict[str, set[str]], set[str]]:
    """Stems by the Dice coefficient over messages, and the function words."""
    sources, targets, words = Counter[str](), Counter[str](), Counter[str]()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(folder.glob("*.po.gz")):
        for entry in polib.pofile(gzip.decompress(path.read_bytes()).decode()):
            words.update(own := tokens(entry.msgstr))
            targets.update(stems := {word[:_STEM] for word in own})
            for word in tokens(entry.msgid) & wanted:
                sources[word] += 1
                together[word].update(stems)
    function = {word for word, _ in words.most_common(_FUNCTION_WORDS) if _SHORT.fullmatch(word)} - _NEGATIONS
    return {
        word: {
            s
            for s, n in counts.items()
            if 2 * n >= _LEAST_DICE * (sources[word] + targets[s]) and _is_telling(s)
        }
        - function
        for word, counts in together.items()
    }, function


def lost_words(
    source: str, translation: sinuhe.Translation, stems: dict[str, set[str]], function: set[str]
) -> list[str]:
    text, linked = translation.text, set[int]()
    for each in translation.words:
        if tokens(text[slice(*each.span)]) - function or text[slice(*each.span)].isdigit():
            linked.update(at for span in each.sources for at in range(*span))
    plain = re.sub("[_&~]", "", text.lower())
    return [
        match[0]
        for match in re.finditer(r"[A-Za-z_]{3,}|\b[Nn]o\b", source)
        if (word := match[0].lower().replace("_", "")) not in _STOP
        and linked.isdisjoint(range(*match.span()))
        if word not in plain and not any(stem in plain for stem in stems.get(word, ()))
        if word != "not" or not any(each in plain for each in ("ない", "ません"))
        if not source[match.end() :].startswith(("'t", "’t"))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with de, ru and ja")
    parser.add_argument("models", type=Path, help="a folder with a model for each set, named like geany-de")
    parser.add_argument("--show", type=int, default=0)
    options = parser.parse_args()
    total = messages = 0
    for language in sorted(path for path in options.data.iterdir() if path.is_dir()):
        tests = {
            path.parent.name: path.read_text().splitlines() for path in sorted(language.glob("*/test.en"))
        }
        wanted = {word for lines in tests.values() for line in lines for word in tokens(line)}
        dictionary = read_dictionary(language / "background", wanted)
        for program, lines in tests.items():
            translator = sinuhe.load(options.models / f"{program}-{language.name}")
            results = translator.translate_stream(lines, sinuhe.Options(details=True, memory=False))
            losses = [
                (line, best.text, lost)
                for line, (best,) in zip(lines, results, strict=True)
                if (lost := lost_words(line, best, *dictionary))
            ]
            print(
                f"{program} {language.name}: {len(losses)} of {len(lines)}",
                *losses[: options.show],
                sep="\n  ",
            )
            total, messages = total + len(losses), messages + len(lines)
    print(f"Messages that lose a content word: {total:,} of {messages:,}")


if __name__ == "__main__":
    main()
