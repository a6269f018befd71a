"""Whether a biphrase keeps the meaning of its source words, whatever sentence it stands in.

A wrong or missing link in training gives biphrases that drop a word, such as "Customer Number" to "Kunden".
"""

import numpy as np

from sinuhe.arrays.compiled import as_int, inline, routine
from sinuhe.biphrases.lexical import _link_count as link_count
from sinuhe.biphrases.table import BORROWED, SILENT, Phrases
from sinuhe.decode.roles import (
    APOSTROPHE,
    CONTENT,
    HYPHEN,
    LETTERS,
    NEGATION,
    NEGATIVE,
    NO_CODE,
    OPTIONAL,
    PLURAL,
    QUANTITY,
    Roles,
)

# The bits of a verdict
JUDGED, WRITES_ATOMS, DROPS_OPTIONAL, UNFAITHFUL = 1, 2, 4, 8

# A word is a usual translation if it has this many of the source word's links, and this share of them.
_LEAST_LINKS, _LEAST_SHARE, _LEAST_SHARE_OF_A_FUNCTION_WORD = 3, 0.1, 0.25
_SHORT = 2  # so short a word may be a function word that no list has
_LEAST_LINKS_OF_A_SENSE = 20
_STRAY_SHARE = 0.02  # of either word's links. More show a second sense, or an idiom.
# A compound takes in an unlinked neighbour if it is this much longer, and this often has both as its source.
_LONGER, _OWN_SHARE = 3, 0.3


@inline
def first_link(links: int) -> int:
    offset = 0
    while links >> offset & 1 == 0:
        offset += 1
    return offset


@inline
def is_atom(roles: Roles, phrases: Phrases, biphrase: int, token: int) -> bool:
    """Whether this token needs an atom in the source. A plural's apostrophe does not, nor 1 for January."""
    word = roles.target[phrases.target_tokens[token]]
    if word.code == NO_CODE:
        return False
    source = roles.source[
        phrases.source_tokens[phrases.source_offsets[biphrase] + first_link(phrases.links[token])]
    ]
    if word.role & APOSTROPHE and source.code == NO_CODE and token > phrases.target_offsets[biphrase]:
        before = phrases.target_tokens[token - 1]
        return before == SILENT or not roles.target[before].role & PLURAL
    return word.code != source.spelled


@routine
def judge(roles: Roles, phrases: Phrases, biphrase: int, count: int) -> int:
    source = phrases.source_tokens[phrases.source_offsets[biphrase] : phrases.source_offsets[biphrase + 1]]
    first, stop = phrases.target_offsets[biphrase], phrases.target_offsets[biphrase + 1]
    target, links = phrases.target_tokens[first:stop], phrases.links[first:stop]
    verdict = JUDGED
    for place in range(len(source)):
        role = roles.source[source[place]].role
        if role & CONTENT and not _is_spoken(roles, source, place, target, links, count):
            verdict |= DROPS_OPTIONAL if role & OPTIONAL else UNFAITHFUL
    for token in range(len(target)):
        if target[token] != SILENT:
            if _is_invented(roles, source, target, as_int(links[token]), token):
                verdict |= UNFAITHFUL
            if is_atom(roles, phrases, biphrase, first + token):
                verdict |= WRITES_ATOMS
    return verdict


@inline
def _is_spoken(
    roles: Roles, source: np.ndarray, place: int, target: np.ndarray, links: np.ndarray, count: int
) -> bool:
    word, lexical = source[place], roles.lexical
    own = roles.source[word]
    # The usual case needs no counts.
    wanted = NEGATION if own.role & NEGATION else CONTENT
    for token in range(len(target)):
        is_linked = links[token] >> place & 1 and not links[token] & BORROWED and target[token] != SILENT
        if is_linked and roles.target[target[token]].role & wanted:
            return True
    for token in range(len(target)):
        if target[token] == SILENT:
            continue
        other, seen = roles.target[target[token]], link_count(lexical, word, target[token])
        least_share = _LEAST_SHARE if other.role & CONTENT else _LEAST_SHARE_OF_A_FUNCTION_WORD
        least_links = 1 if own.length <= _SHORT else _LEAST_LINKS
        is_usual = seen >= least_links and seen >= least_share * lexical.source_totals[word]
        if own.role & other.role & NEGATION or (other.code != NO_CODE and other.code == own.spelled):
            return True
        if not other.role & LETTERS:
            continue
        if is_usual and not own.role & NEGATION:
            return True
        if own.role & NEGATION:
            # Also a word that is spelt like a negation, as "pas" is where it means a step.
            is_other_sense = links[token] == 1 << place and seen >= _LEAST_LINKS_OF_A_SENSE
            if (other.role & NEGATIVE and seen) or (
                is_other_sense and other.role & CONTENT and len(source) > 1
            ):
                return True
        elif other.role & CONTENT and len(source) > 1:
            total = lexical.target_totals[target[token]]
            is_compound = seen + count >= _OWN_SHARE * total and other.length >= own.length + _LONGER
            if is_compound or seen >= max(
                _LEAST_LINKS, _STRAY_SHARE * min(total, lexical.source_totals[word])
            ):
                return True
    return False


@inline
def _is_invented(roles: Roles, source: np.ndarray, target: np.ndarray, links: int, token: int) -> bool:
    """A quantity that translates nothing, or the loose hyphen of a compound."""
    role, linked = roles.target[target[token]].role, roles.source[source[first_link(links)]].role
    if role & HYPHEN:
        return (token == 0 or token == len(target) - 1) and linked & LETTERS != 0
    if not role & QUANTITY:
        return False
    for word in source:
        seen = link_count(roles.lexical, word, target[token])
        is_usual = seen >= _LEAST_SHARE * min(
            roles.lexical.source_totals[word], roles.lexical.target_totals[target[token]]
        )
        if seen and is_usual and roles.source[word].role & LETTERS:
            return False
    return True
