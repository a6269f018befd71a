"""Moses's entities, for the formats that reserve characters: ARPA, n-best lists and phrase tables."""

import re

_ENTITIES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_TRANSLATION = str.maketrans(_ENTITIES)
_CHARACTERS = {entity: character for character, entity in _ENTITIES.items()}
_ENTITY = re.compile("|".join(_CHARACTERS))


def escape(token: str) -> str:
    return token.translate(_TRANSLATION)


def unescape(token: str) -> str:
    return _ENTITY.sub(lambda match: _CHARACTERS[match[0]], token)
