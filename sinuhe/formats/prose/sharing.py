"""Cutting a translation into pieces that are as long, in proportion, as those of its source."""

from itertools import accumulate, pairwise

import regex

from sinuhe.formats.prose.passages import Item, partners, text_item
from sinuhe.formats.prose.sentences import UNSPACED

# Not before a dash, which would begin another speaker's line, nor before a mark that ends something.
_CUT = regex.compile(
    rf" ++(?![-‐–—>!?:;»%])|(?<={UNSPACED})(?<![เ-ไເ-ໄ])(?={UNSPACED})(?![\p{{P}}\p{{M}}ー])"
)
# What it is worth, in characters of imbalance, to cut after punctuation. More if the source is cut there too.
_AFTER_PUNCTUATION, _LIKE_THE_SOURCE = 5, 15


def share(items: list[Item], sources: list[str]) -> list[list[Item]]:
    """A piece for each source, and none empty: so there are fewer if the words are too few."""
    text = "".join(item.text for item in items)
    cuts = [match.span() for match in _CUT.finditer(text) if match.start() > 0 and match.end() < len(text)]
    count = min(len(sources), len(cuts) + 1)
    ends = list(accumulate(len(source) for source in sources))
    chosen, first = [], 0
    for number in range(count - 1):
        ideal = len(text) * ends[number] / ends[-1]
        worth = _AFTER_PUNCTUATION if sources[number][-1:].isalnum() else _LIKE_THE_SOURCE
        costs = [
            (abs(start - ideal) - worth * (text[start - 1] in ",;:.!?、，。"), at)
            for at, (start, _) in enumerate(cuts[first : len(cuts) - (count - 2 - number)], first)
        ]
        first = min(costs)[1] + 1
        chosen.append(cuts[first - 1])
    return _pieces(items, chosen, len(text))


def balanced(pieces: list[list[Item]]) -> list[list[Item]]:
    """A pair that spans two pieces is closed in the first and opened again in the second."""
    items = [item for piece in pieces for item in piece]
    pairs, opened, result = partners(items), list[int](), []
    for start, stop in pairwise([0, *accumulate(map(len, pieces))]):
        reopened = [items[at] for at in opened]
        opened = [at for at in [*opened, *range(start, stop)] if pairs.get(at, 0) >= stop]
        result.append([*reopened, *items[start:stop], *(items[pairs[at]] for at in reversed(opened))])
    return result


def _pieces(items: list[Item], cuts: list[tuple[int, int]], length: int) -> list[list[Item]]:
    """Markup at a cut stays with the first piece if it closes, and else goes with the second."""
    bounds = list(zip([0, *(end for _, end in cuts)], [*(start for start, _ in cuts), length], strict=True))
    pieces: list[list[Item]] = [[] for _ in bounds]
    offset = number = 0
    for item in items:
        if item.kind != "text":
            if number + 1 < len(bounds) and offset >= bounds[number][1] and item.kind != "close":
                number += 1
            pieces[number].append(item)
        for at in range(number, len(bounds)):
            if text := item.text[max(bounds[at][0] - offset, 0) : max(bounds[at][1] - offset, 0)]:
                pieces[number := at].append(text_item(text))
        offset += len(item.text)
    return pieces
