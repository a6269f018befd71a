"""The sentences of subtitles, which run over lines and cues.

A *fragment* is what one line shows of one sentence. Its frame (a dash, a speaker's name, tags round it all)
stays in place, and its words are replaced by its share of the sentence's translation.
"""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import regex

from sinuhe.formats.prose.passages import Item, Passage, Writer, has_word, partners, text_item
from sinuhe.formats.prose.sentences import ends_sentence, joint, starts_in_lower_case
from sinuhe.formats.prose.sharing import balanced, share

_LONGEST_PAUSE_SECONDS = 2.0  # within a sentence
_MOST_FRAGMENTS = 10  # captions without punctuation would otherwise be one sentence
_TURN = r"(?:[-‐–—](?!\d)|>>|&gt;&gt;)\s*|\p{Lu}[\p{Lu}\d .'-]{1,30}:\s+"
_OPENING = regex.compile(rf"\s*(?P<turn>{_TURN})*(?:[♪♫#]+\s*)?(?:\.\.\.|…)?\s*")
_CLOSING = regex.compile(r"(?r)\s*[♪♫]*\s*\Z")
_ELLIPSIS = regex.compile(r"(?r)\s*(?:\.\.\.|…)\Z")
_SENTENCE_GAP = regex.compile(r"(?<=[\p{Sentence_Terminal}][\"“”»«]?) (?=[-–„“\"»«¿¡]? ?\p{Lu})")
_ASIDE = regex.compile(r"[(\[].*[)\]]")  # a sound, described


@dataclass(eq=False)
class Fragment:
    cue: "Cue"
    before: list[Item]
    words: list[Item]
    after: list[Item]
    shown: list[Item] | None = None  # in place of `words`, once they are translated

    @property
    def text(self) -> str:
        return "".join(item.text for item in self.words)


@dataclass(eq=False)
class Cue:
    start: float
    end: float
    source: list[list[Item]]
    lines: list[list[Fragment]] = field(default_factory=list)

    def written_lines(self) -> list[str]:
        """A line that is left without words is dropped, but for its tags."""
        lines: list[str] = []
        for line in self.lines:
            if lines and line[0].shown == []:
                lines[-1] += "".join(item.written for item in line[0].before + line[0].after if not item.text)
                line = line[1:]
                if not line:
                    continue
            shown = [[*each.before, *(each.shown or each.words), *each.after] for each in line]
            lines.append("".join(item.written for items in shown for item in items))
        return lines


class Sentence:
    def __init__(self, fragments: list[Fragment], write: Writer) -> None:
        self.fragments = fragments
        items = list(fragments[0].words)
        for fragment, following in pairwise(fragments):
            items += [text_item(joint(fragment.text, following.text)), *following.words]
        self.passage = Passage(items, write, peel=False)

    def share_out(self, escape: Callable[[str], str]) -> None:
        """Among the cues, and then among each one's lines. A cue that gets no word repeats the last."""
        for fragment in self.fragments:
            fragment.shown = None
        if self.passage.items is self.passage.source:
            return
        cues = [list(group) for _, group in groupby(self.fragments, lambda fragment: fragment.cue)]
        shares = balanced(share(self.passage.items, [" ".join(each.text for each in cue) for cue in cues]))
        for number, fragments in enumerate(cues):
            lines = share(shares[min(number, len(shares) - 1)], [each.text for each in fragments])
            for fragment, line in zip(fragments, [*lines, *[[]] * len(fragments)], strict=False):
                fragment.shown = [
                    item._replace(written=escape(item.text)) if item.text else item for item in line
                ]


def sentences_of(cues: list[Cue], language: str, write: Writer) -> list[Sentence]:
    for cue in cues:
        cue.lines = list(_lines(cue, language))
    fragments = [fragment for cue in cues for line in cue.lines for fragment in line]
    groups: list[list[Fragment]] = []
    for number, fragment in enumerate(fragments):
        ahead = fragments[number : number + _MOST_FRAGMENTS]
        if groups and _continues(groups[-1], ahead, language):
            _frame_ellipsis(groups[-1][-1])
            groups[-1].append(fragment)
        else:
            groups.append([fragment])
    return [Sentence(group, write) for group in groups if any(has_word(each.words) for each in group)]


def _continues(sentence: list[Fragment], ahead: list[Fragment], language: str) -> bool:
    last, following = sentence[-1], ahead[0]
    opening = "".join(item.text for item in following.before)
    if (
        not last.words
        or not following.words
        or _ASIDE.fullmatch(last.text)
        or _ASIDE.fullmatch(following.text)
    ):
        return False
    if _OPENING.match(opening)["turn"] or _voice(following) not in ("", _voice(sentence[0])):
        return False
    is_lower = starts_in_lower_case(following.text)
    if not is_lower and not any(has_word(each.words) for each in sentence):
        return False  # a year or a count, shown alone
    if _ELLIPSIS.search(last.text):
        is_sure = is_lower or bool(_ELLIPSIS.search(opening.rstrip()))
        if not is_sure:
            return False
    elif ends_sentence(last.text, language) or set("♪♫") & {
        *"".join(item.text for item in last.after),
        *opening,
    }:
        return False
    else:
        is_sure = is_lower or last.text.endswith(",")
    if last.text.isupper() != following.text.isupper() and len(last.text) > 5 and not is_sure:
        return False  # a sign or a title
    if last.cue is following.cue:
        return True
    if not -0.1 < following.cue.start - last.cue.end <= _LONGEST_PAUSE_SECONDS:
        return False
    if len(sentence) >= _MOST_FRAGMENTS or _is_bound(last.cue) or _is_bound(following.cue):
        return False
    return is_sure or any(
        ends_sentence(each.text, language) for each in ahead[: _MOST_FRAGMENTS - len(sentence)]
    )


def _voice(fragment: Fragment) -> str:
    return next((item.written for item in fragment.before if item.name == "v" and item.kind == "open"), "")


def _is_bound(cue: Cue) -> bool:
    """Whether markup among its words, such as a time, makes sense in no other cue."""
    items = [item for line in cue.lines for fragment in line for item in fragment.words]
    pairs = partners(items)
    return any(item.kind != "text" and position not in pairs for position, item in enumerate(items))


def _frame_ellipsis(fragment: Fragment) -> None:
    """The dots that only say that the sentence goes on."""
    last = fragment.words[-1]
    if last.kind == "text" and (dots := _ELLIPSIS.search(last.written)) and dots.start():
        fragment.words[-1] = _part(last, 0, dots.start())
        fragment.after.insert(0, text_item(dots[0]))


def _lines(cue: Cue, language: str) -> Iterator[list[Fragment]]:
    stretches = [[_with_edges_apart(each) for each in _split(line, language)] for line in cue.source]
    flat = [item for line in stretches for stretch, _, _ in line for item in stretch]
    offset, is_inside, bounds = 0, [], []
    for line in stretches:
        for stretch, first, stop in line:
            is_inside += [first <= position < stop for position in range(len(stretch))]
            bounds.append(offset)
            offset += len(stretch)
    # A tag at a fragment's edge belongs with the words if its partner does.
    pairs, starts = partners(flat), iter(bounds)
    for line in stretches:
        fragments = []
        for stretch, first, stop in line:
            offset = next(starts)
            tied = [
                at for at in range(len(stretch)) if offset + at in pairs and is_inside[pairs[offset + at]]
            ]
            if first < stop:
                first, stop = min([first, *tied]), max([stop, *(at + 1 for at in tied)])
            fragments.append(Fragment(cue, stretch[:first], stretch[first:stop], stretch[stop:]))
        yield fragments


def _split(line: list[Item], language: str) -> list[list[Item]]:
    """Where a sentence ends within the line. The space stays with the sentence before it."""
    stretches: list[list[Item]] = [[]]
    for item in line:
        done = 0
        for gap in _SENTENCE_GAP.finditer(item.written) if item.kind == "text" else ():
            if ends_sentence(item.written[done : gap.start()], language):
                stretches[-1].append(_part(item, done, done := gap.end()))
                stretches.append([])
        stretches[-1].append(_part(item, done, len(item.written)) if done else item)
    return stretches


def _with_edges_apart(stretch: list[Item]) -> tuple[list[Item], int, int]:
    """The items, with those of the frame apart from the words, and where the words start and stop."""
    before, words, after = list[Item](), list(stretch), list[Item]()
    while words and (words[0].kind != "text" or _OPENING.fullmatch(words[0].written)):
        before.append(words.pop(0))
    while words and (words[-1].kind != "text" or _CLOSING.fullmatch(words[-1].written)):
        after.insert(0, words.pop())
    if words and (length := _OPENING.match(words[0].written).end()):
        before.append(_part(words[0], 0, length))
        words[0] = _part(words[0], length, len(words[0].written))
    if words and (closing := _CLOSING.search(words[-1].written))[0]:
        after.insert(0, text_item(closing[0]))
        words[-1] = _part(words[-1], 0, closing.start())
    return [*before, *words, *after], len(before), len(before) + len(words)


def _part(item: Item, start: int, stop: int) -> Item:
    written = item.written[start:stop]
    return Item("text", written, written if item.written == item.text else html.unescape(written))
