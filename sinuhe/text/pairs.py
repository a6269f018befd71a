"""Finding which brackets and quotes belong together."""

from collections.abc import Iterable, Sequence
from itertools import compress, count

from sinuhe.text.atoms import APOSTROPHES, BRACKETS, QUOTE, key_of

# Each quote that opens in some language, with those that close it; the usual one first.
CLOSING_QUOTES = {
    '"': '"',
    "&quot;": "&quot;",
    "“": "”“",
    "„": '“”"',
    "«": "»",
    "»": "«»",
    "「": "」",
    "”": "”",
    "'": "'",
    "&apos;": "&apos;",
    "‘": "’'",
    "‚": "‘’",
    "‹": "›",
    "›": "‹",
    "『": "』",
}
_NEED_NO_GLUE = frozenset("«»‹›「」『』„‚")


def marked_positions(words: Sequence[str], with_apostrophes: bool) -> list[int]:
    """Of the atoms, and of the apostrophes that may turn out to be quotes."""
    if with_apostrophes and not APOSTROPHES.isdisjoint(words):
        return [at for at, word in enumerate(words) if key_of(word) or word in APOSTROPHES]
    return [*compress(count(), map(key_of, words))]


def find_pairs(words: Sequence[str], positions: Iterable[int], glued: Sequence[bool] = ()) -> dict[int, int]:
    """From each opening mark to its closing one. Pairs are well nested. Tokenised text has no `glued`."""
    pairs: dict[int, int] = {}
    unclosed: list[int] = []
    for position in positions:
        word, key = words[position], key_of(words[position])
        is_quote = key == QUOTE or (word in APOSTROPHES and bool(glued))
        if not is_quote and key not in BRACKETS and key not in BRACKETS.values():
            continue
        may_open, may_close = _sides(words, glued, position) if is_quote else (key in BRACKETS, True)
        # A few marks that were left open, such as the inch of (5"), do not hide a pair.
        for depth in range(1, min(len(unclosed), 3) + 1) if may_close else ():
            opening = words[unclosed[-depth]]
            if word in CLOSING_QUOTES.get(opening, ()) or key == BRACKETS.get(key_of(opening)):
                pairs[unclosed[-depth]] = position
                del unclosed[-depth:]
                break
        else:
            if may_open and (not is_quote or word in CLOSING_QUOTES):
                unclosed.append(position)
    return pairs


def _sides(words: Sequence[str], glued: Sequence[bool], position: int) -> tuple[bool, bool]:
    """Whether a quote may open, and whether it may close, by the words that it touches."""
    if not glued or words[position] in _NEED_NO_GLUE:
        return True, True
    touches_next = position + 1 < len(words) and glued[position + 1]
    after_word = glued[position] and words[position - 1][-1].isalnum() and words[position - 1].isascii()
    if words[position] in APOSTROPHES:
        return touches_next and not after_word, glued[position]
    is_inch = after_word and words[position - 1][-1].isdigit()
    return not is_inch, glued[position] or not touches_next
