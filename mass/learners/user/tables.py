"""A stand-in for a table that gains an entry whenever an agent looks up a new percept."""

from collections.abc import Hashable
from typing import Any


class TableUsedWhole(BaseException):
    """More was asked of a table than an entry. No `except Exception` in an agent can catch it."""


class GrowingTable:
    """A dict whose new entries are kept apart, and which notes the new keys that are looked up."""

    def __init__(self, known: dict[Any, Any]) -> None:
        self.known = known
        self.added: dict[Hashable, Any] = {}
        self.missed = set[Hashable]()
        self._factory = getattr(known, "default_factory", None)

    def __contains__(self, key: Hashable) -> bool:
        if key in self.known:
            return True
        self.missed.add(key)
        return key in self.added

    def __getitem__(self, key: Hashable) -> Any:
        if key in self.known:
            return self.known[key]
        if key not in self and self._factory:
            self.added[key] = self._factory()
        return self.added[key]

    def __setitem__(self, key: Hashable, value: Any) -> None:
        if key in self.known:
            self.known[key] = value
        else:
            self.missed.add(key)
            self.added[key] = value

    def get(self, key: Hashable, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: Hashable, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def _refuse(self, *_: object) -> Any:
        raise TableUsedWhole

    __getattr__ = __len__ = __iter__ = __delitem__ = __eq__ = __hash__ = _refuse
