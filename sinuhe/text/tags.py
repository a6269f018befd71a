"""Putting formatting tags back into a translation. They are placed as a tree, so they stay well nested."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

# What a word is worth to a pair of tags: it translates a word inside them, or one outside.
_INSIDE, _OUTSIDE = 2, -1.1


class Tag(NamedTuple):
    text: str
    position: int  # of the source word that follows it
    space_before: bool
    space_after: bool
    name: str  # what it shares with its partner
    closes: bool


class _Element(NamedTuple):
    first: Tag
    last: Tag | None  # None: `first` has no partner in this piece
    children: list["_Element"]


class _Placed(NamedTuple):
    start: int
    end: int
    element: _Element


def enclosed_ranges(tags: Sequence[Tag], size: int) -> Iterator[range]:
    """The words in each pair of tags. That of a tag with no partner reaches past an end of the line."""
    pending = _parse(tags)
    while pending:
        first, last, children = pending.pop()
        pending += children
        if last:
            yield range(first.position, last.position)
        else:
            yield range(-1, first.position) if first.closes else range(first.position, size + 1)


def around(tags: Sequence[Tag], words: range) -> list[Tag] | None:
    """With those among these words moved to their ends. None if that would change the tags' order."""
    moved = [
        tag._replace(position=words.stop if tag.closes else words.start) if tag.position in words[1:] else tag
        for tag in tags
    ]
    return moved if all(a.position <= b.position for a, b in pairwise(moved)) else None


def share_out(tags: Sequence[Tag], pieces: Sequence[range]) -> list[list[Tag]]:
    """The tags of each piece. Between two pieces, those that close go with the first."""
    shares: list[list[Tag]] = [[] for _ in pieces]
    number = 0
    for tag in tags:
        while number + 1 < len(pieces) and tag.position >= pieces[number].stop + tag.closes:
            number += 1
        shares[number].append(tag)
    return shares


def place_tags(tags: Sequence[Tag], sources: Sequence[int]) -> Iterator[tuple[int, Tag]]:
    """Each tag, in its new order, with the output word that it precedes. `sources` align those words."""
    pending: list[_Placed | tuple[int, Tag]] = [*_arrange(_parse(tags), sources, 0, len(sources))[::-1]]
    while pending:
        item = pending.pop()
        if not isinstance(item, _Placed):
            yield item
            continue
        start, end, element = item
        yield start, element.first
        if element.last:
            pending += [(end, element.last), *_arrange(element.children, sources, start, end)[::-1]]


def write_gap(tags: Sequence[Tag], spaced: bool, first: bool, last: bool) -> str:
    """What stands between two words, or before the `first` or after the `last` of a line."""
    befores = [tag.space_before for tag in tags] + [not last]
    afters = [not first] + [tag.space_after for tag in tags]
    spaces = [(spaced or first or last) and a and b for a, b in zip(afters, befores, strict=True)]
    if spaced and not any(spaces):
        spaces[next((at for at, tag in enumerate(tags) if not tag.closes), len(tags))] = True
    texts = [tag.text for tag in tags] + [""]
    return "".join(" " * space + text for space, text in zip(spaces, texts, strict=True))


def _parse(tags: Sequence[Tag]) -> list[_Element]:
    elements: list[_Element] = []
    opened: list[tuple[str, int]] = []  # names, and places in `elements`
    waiting: Counter[str] = Counter()
    for tag in tags:
        name = tag.name
        if tag.closes and waiting[name]:
            other = None
            while other != name:
                other, place = opened.pop()
                waiting[other] -= 1
            elements[place:] = [_Element(elements[place].first, tag, elements[place + 1 :])]
            continue
        if not tag.closes:
            opened.append((name, len(elements)))
            waiting[name] += 1
        elements.append(_Element(tag, None, []))
    return elements


def _arrange(siblings: list[_Element], sources: Sequence[int], start: int, end: int) -> list[_Placed]:
    """Siblings get stretches of [start, end) that do not overlap. Those without words keep their order."""
    insides = [range(each.first.position, (each.last or each.first).position) for each in siblings]
    owners = {position: number for number, inside in enumerate(insides) for position in inside}
    words_owners = [owners.get(source) for source in sources[start:end]]
    windows = {owner: _best_window(words_owners, owner) for owner in set(words_owners) if owner is not None}
    enclosed = {gap for window in windows.values() for gap in window[1:]}
    placed, earliest = [], 0
    for number, element in enumerate(siblings):
        window = windows.get(number)
        if not window:
            gaps = [gap for gap in range(earliest, end - start + 1) if gap not in enclosed]
            earliest = _best_gap(element.first, sources[start:end], gaps)
            window = range(earliest, earliest)
        placed.append(_Placed(start + window.start, start + window.stop, element))
    return sorted(placed, key=lambda each: each[:2])


def _best_window(owners: list[int | None], number: int) -> range:
    """The stretch that is worth most (Kadane). It never holds a sibling's word."""
    best, best_worth, start, worth = range(0), 0.0, 0, 0.0
    for at, owner in enumerate(owners):
        worth += _INSIDE if owner == number else _OUTSIDE
        if worth <= 0 or owner not in (number, None):
            start, worth = at + 1, 0.0
        elif worth > best_worth:
            best, best_worth = range(start, at + 1), worth
    return best


def _best_gap(tag: Tag, sources: Sequence[int], gaps: list[int]) -> int:
    """The one that leaves most words on the side of the tag where their sources are."""
    agreement = [0, *accumulate(1 if source < tag.position else -1 for source in sources)]
    return max(gaps if tag.closes else gaps[::-1], key=agreement.__getitem__)
