"""Settings given as KEY=VALUE, or in the brackets of a name such as ``acs2[beta=0.05]``."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from mass.errors import MazeError, brief, suggestion

Settings = Mapping[str, Any]

_LARGEST: Any = sys.float_info.max


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets and double quotes.

    >>> split_list('a[x=1,y=2], b, "N,E"')
    ['a[x=1,y=2]', 'b', '"N,E"']
    """
    parts = [""]
    depth = 0
    quoted = False
    for char in text:
        if char == '"':
            quoted = not quoted
        elif not quoted:
            depth += (char in "[({") - (char in "])}")
        if char == "," and not depth and not quoted:
            parts.append("")
        else:
            parts[-1] += char
    return [part.strip() for part in parts]


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def base_name(label: str) -> str:
    """The name without its settings."""
    match = re.fullmatch(r"(.+?)\[\s*[\w-]+\s*=.*\]", label, re.DOTALL)
    return match[1] if match else label


def settings_in(label: str) -> dict[str, str]:
    """The settings in its brackets, as text."""
    settings: dict[str, str] = {}
    inside = label[len(base_name(label)) + 1 : -1]
    for part in split_list(inside) if inside else ():
        key, equals, value = (each.strip() for each in part.partition("="))
        if not equals or key in settings:
            cause = f"{key} is given twice" if equals else f"{part!r} is not KEY=VALUE"
            raise MazeError(f"{label}: {cause}")
        settings[key] = value
    return settings


def labelled(name: str, settings: Mapping[str, Any]) -> str:
    """The name with these settings added to any that it has.

    >>> labelled("acs2[ga=true]", {"beta": 0.05})
    'acs2[ga=true,beta=0.05]'
    """
    if not settings:
        return name
    added = ",".join(f"{key}={value_text(value)}" for key, value in settings.items())
    return f"{name}[{added}]" if base_name(name) == name else f"{name[:-1]},{added}]"


def value_text(value: Any) -> str:
    """A setting's value as a user would type it."""
    if isinstance(value, str) and "," not in value:
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def keywords_of(function: Callable[..., Any], after: int = 0) -> dict[str, Any]:
    """The defaults of a function's named parameters, leaving out the first `after` of them."""
    parameters = list(inspect.signature(function).parameters.values())[after:]
    named = (
        each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    )
    return {each.name: each.default for each in named}


def share_out(settings: Settings, owners: Mapping[str, Settings]) -> dict[str, dict[str, Any]]:
    """Give each setting to every owner that has a default for it, or to the one that it names.

    >>> share_out({"x": "2", "b.y": "no"}, {"a": {"x": 0.5}, "b": {"x": 1, "y": True}})
    {'a': {'x': 2.0}, 'b': {'x': 2, 'y': False}}
    """
    shares: dict[str, dict[str, Any]] = {owner: {} for owner in owners}
    for given in sorted(settings, key=lambda each: "." in each):  # Those with a name win.
        for owner, key in takers(given, owners):
            shares[owner][key] = value_like(owners[owner][key], key, settings[given])
    return shares


def takers(given: str, owners: Mapping[str, Settings]) -> list[tuple[str, str]]:
    """Each owner that a "key" or an "owner.key" reaches, with the key as it is declared."""
    named, _, key = given.rpartition(".")
    if named and named not in owners:
        raise MazeError(f"{given}: nothing here is called {named}{suggestion(named, owners)}")
    candidates = {named: owners[named]} if named else owners
    known = sorted({each for defaults in candidates.values() for each in defaults})
    key = key if key in known else key.replace("-", "_")
    if key not in known:
        hint = suggestion(key, known) or f"; the settings here are: {', '.join(known) or 'none'}"
        raise MazeError(f"unknown setting {given!r}{hint}")
    return [(owner, key) for owner, defaults in candidates.items() if key in defaults]


def plain(settings: Settings) -> dict[str, Any]:
    """The settings that JSON can hold, as it would give them back."""
    kept = {}
    for key, value in settings.items():
        with suppress(TypeError, ValueError):
            kept[key] = json.loads(json.dumps(value, allow_nan=False))
    return kept


def value_like(default: Any, key: str, given: Any) -> Any:
    """A value of the default's type, from text or from a number."""
    value = given
    if isinstance(given, str) and not isinstance(default, str):
        value = _parsed(given.strip())
    elif isinstance(given, str):
        value = None if given == "null" else unquoted(given)
    elif hasattr(given, "tolist"):  # a numpy number or array
        value = given.tolist()
    # Not `isfinite`, which overflows on a whole number of 400 digits.
    number = isinstance(value, Real) and not isinstance(value, bool) and abs(value) < _LARGEST
    if isinstance(default, bool):
        expected = "true or false"
        holds = value in (True, False)
    elif isinstance(default, Integral):
        expected = "a whole number"
        holds = number and value == int(value)
    elif isinstance(default, Real):
        expected = "a number"
        holds = number
    else:
        expected = "text, a number or a list"
        holds = bool(plain({key: value}))
    if not holds:
        raise MazeError(f"{key} must be {expected}, not {brief(given)}")
    kind: Any = type(default)
    return kind(value) if isinstance(default, Real) else value


def _parsed(text: str) -> Any:
    words = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    if text.lower() in words:
        return words[text.lower()]
    for parse in (json.loads, float):
        with suppress(ValueError, RecursionError):
            return parse(text)
    return text
