"""Whether a step of beam search keeps a sentence's zones and order, and leaves a way to finish."""

from sinuhe.arrays.compiled import inline, routine
from sinuhe.decode.constraints import Rules
from sinuhe.decode.options import DISTORTION_LIMIT


@inline
def _count_covered(gap: int, covered: int, start: int, end: int) -> int:
    count = max(min(end, gap) - start, 0)
    for position in range(max(start, gap), min(end, gap + DISTORTION_LIMIT)):
        count += covered >> (position - gap) & 1
    return count


@routine
def keeps_order(rules: Rules, gap: int, covered: int, start: int, end: int) -> bool:
    """Of a step over [start, end), after a hypothesis with this `gap` and `covered`."""
    for skipped in range(gap, start):
        if not covered >> (skipped - gap) & 1:
            for position in range(start, end):
                if rules.demands[position].needs >> (position - skipped - 1) & 1:
                    return False
    for zone in rules.zones:
        first, stop = zone[0], zone[1]
        if stop <= gap:
            continue
        before, added = _count_covered(gap, covered, first, stop), max(min(end, stop) - max(start, first), 0)
        if before == stop - first or before + added == 0:
            continue
        is_finished = before + added == stop - first
        if before and (added == 0 or start < first):
            return False
        if not is_finished and (end > stop or (gap < min(start, first) and stop > gap + DISTORTION_LIMIT)):
            return False
    return True
