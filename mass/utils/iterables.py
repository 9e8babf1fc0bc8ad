"""Grouping items, and taking one or several alike."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by their keys, in the order in which they come.

    >>> grouped(["to", "a", "be"], len)
    {2: ['to', 'be'], 1: ['a']}
    """
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def as_list(given: Any) -> list[Any]:
    """One thing or several, as a list. A string is one thing."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
