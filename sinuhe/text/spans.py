"""Stretches of a text."""

Span = tuple[int, int]  # [start, end) in code points
