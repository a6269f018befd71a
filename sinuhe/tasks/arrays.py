"""Reaching the arrays inside a task's arguments and results."""

from collections.abc import Callable
from typing import Any


def replace_all(value: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    """A copy of nested lists, tuples, NamedTuples and dicts, with `replace` applied to each `kind`."""
    if isinstance(value, kind):
        return replace(value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(replace_all(item, kind, replace) for item in value)
    if type(value) in (list, tuple):
        return type(value)(replace_all(item, kind, replace) for item in value)
    if type(value) is dict:
        return {key: replace_all(item, kind, replace) for key, item in value.items()}
    return value
