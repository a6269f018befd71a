"""A line as a segment: its words apart from what the model must not see."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from sinuhe.text.accelerators import AccessKey, key_in
from sinuhe.text.marks import ACCESS_KEY, ATOM, ROLE, Mark, own_placeholders
from sinuhe.text.markup import closed_names, is_formatting, tag_name
from sinuhe.text.pieces import MAX_TOKENS, sentence_spans, short_spans
from sinuhe.text.segments import Segment
from sinuhe.text.spans import Span
from sinuhe.text.tags import Tag
from sinuhe.text.tokenizer import Token, Tokenizer, locate, split_on_spaces


class _Lifted(NamedTuple):
    tokens: list[Token]
    spans: list[Span]
    tags: list[Tag]
    own: list[int]  # the positions of a project's own placeholders
    access_keys: list[AccessKey]


def parse_tokens(line: str, placeholders: Sequence[str] = ()) -> Segment:
    """Of text that is tokenised already."""
    words = split_on_spaces(line)
    pieces, own = [words], []
    if not 0 < len(words) <= MAX_TOKENS:
        pieces = [words[span.start : span.stop] for span in short_spans(words, range(len(words)))]
    if placeholders:
        text = " ".join(words)
        marks = [mark for pattern in placeholders for mark in own_placeholders(text, pattern)]
        spans = enumerate(locate(text, words))
        own = [
            at for at, (start, end) in spans if any(mark.start < end and start < mark.end for mark in marks)
        ]
    return Segment(pieces, line).with_atoms(words, (), own)


def parse_line(
    line: str,
    tokenizer: Tokenizer,
    truecase: Callable[[Sequence[str]], list[str]] = list,
    closed: Container[str] | None = None,
    placeholders: Sequence[str] = (),
) -> Segment:
    tokens, marks = tokenizer.parse(line, placeholders)
    lifted = _Lifted(tokens, [], [], [], [])
    if marks or "<" in line or "{" in line or "`" in line:
        lifted = _lift(line, tokens, marks, closed_names(line) if closed is None else closed)
    tokens, spans, tags, own, access_keys = lifted
    if not tokens:
        return Segment([], line, tags=tags)
    written, texts, glued = zip(*tokens, strict=True)
    if written != texts:
        # A word is shorter than its text by the marks of access keys.
        access_keys += (
            key_in(token.text, at)
            for at, token in enumerate(tokens)
            if len(token.word) < len(token.text) and token.word[0].isalpha() and at not in own
        )
    words = truecase(written)
    sentences = [short_spans(written, span) for span in sentence_spans(written, glued)]
    pieces = [words[span.start : span.stop] for sentence in sentences for span in sentence]
    segment = Segment(pieces, line, tokens, sentences, tags, access_keys=access_keys, located=spans)
    return segment.with_atoms(words, glued, own)


def _lift(line: str, tokens: list[Token], marks: Mapping[int, Mark], closed: Container[str]) -> _Lifted:
    lifted, spaced = _Lifted([], [], [], [], []), False
    spans = locate(line, [token.text for token in tokens])
    for number, (token, (start, end)) in enumerate(zip(tokens, spans, strict=True)):
        spaced, position = spaced or not token.glued, len(lifted.tokens)
        name, closes = marks[number][2:] if number in marks else ("", False)
        if not name and is_formatting(token.text, closed):
            name, closes = tag_name(token.text), token.text[1] == "/"
        # White space inside markup is kept as it is.
        text = line[start:end] if name or " " in token.text else token.text
        if name == ACCESS_KEY:
            lifted.access_keys.append(key_in(token.text, None))
            spaced = False
        elif name not in ("", ATOM):
            if name == ROLE and closes:  # the space before its target is its own
                start, text = start - 1, " " + text
            spaces = line[start - 1 : start].isspace(), line[end : end + 1].isspace()
            lifted.tags.append(Tag(text, position, *spaces, name, closes))
        else:
            lifted.own.extend([position] if name else [])
            lifted.tokens.append(Token(token.word, text, not spaced))
            lifted.spans.append((start, end))
            spaced = False
    return lifted
