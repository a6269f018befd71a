"""Writing the two marks of a pair in one style: the decoder chooses each on its own."""

from collections.abc import Mapping

from sinuhe.text.atoms import BRACKETS
from sinuhe.text.pairs import CLOSING_QUOTES

Marks = tuple[str, str]

_WIDE_BRACKETS = {"（": "）", "［": "］", "｛": "｝"}
_SELDOM = {("“", "“"), ("„", '"'), ("‘", "'"), ("»", "»"), ("”", "”")}  # more often slips than styles


class QuoteStyles:
    def __init__(self, known: Mapping[str, int], left: Mapping[str, bool], right: Mapping[str, bool]) -> None:
        """`known` ranks the corpus's tokens; `left` and `right` tell those that are mostly glued there."""

        def is_used(opening: str, closing: str) -> bool:
            is_turned = opening != closing and (left.get(opening, False) or right.get(closing, False))
            return opening in known and closing in known and not is_turned

        def rank(pair: Marks) -> tuple[bool, int]:
            return pair in _SELDOM or pair[0] in "'‘‚", max(known[mark] for mark in pair)

        pairs = ((opening, closing) for opening, closings in CLOSING_QUOTES.items() for closing in closings)
        self._pairs = sorted((pair for pair in pairs if is_used(*pair)), key=rank)

    def matched(self, chosen: Marks, source: Marks) -> Marks:
        """The corpus's style that is nearest to the decoder's marks, or failing that the source's."""
        if closing := (BRACKETS | _WIDE_BRACKETS).get(chosen[0]):
            return chosen[0], closing
        usual = [pair for pair in self._pairs if pair not in _SELDOM] or self._pairs
        # An apostrophe in the corpus shows no style.
        usual = [pair for pair in usual if pair[0] != "'" or pair == chosen]
        return max(usual, key=lambda pair: (pair[0] == chosen[0], pair[1] == chosen[1]), default=source)
