"""Word links that users bring, in the Pharaoh format: `0-0 1-2`, source first, counted from 0."""

import re

from sinuhe.errors import InputError

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def parse_links(line: str, source_length: int, target_length: int, place: str) -> list[tuple[int, int]]:
    """The sorted, distinct links of a line. `place` names the file and line in errors."""
    links = set()
    for field in line.split():
        match = _LINK.fullmatch(field)
        if match is None:
            raise InputError(
                f"{place}: {field[:40]!r} is not a link. Write links like 0-0 1-2, source first."
            )
        source, target = int(match[1]), int(match[2])
        if source >= source_length or target >= target_length:
            raise InputError(
                f"{place}: the link {field} is out of range for {source_length} source and {target_length} "
                "target tokens. Links must be 0-based, not 1-based, with the source first, and made for "
                "exactly these tokens."
            )
        links.add((source, target))
    return sorted(links)
