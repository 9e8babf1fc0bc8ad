"""Names that carry settings, such as ``acs2[beta=0.05,ga=true]``."""

import json
import re
from collections.abc import Mapping
from typing import Any

from mass.errors import MazeError


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside brackets and double quotes.

    >>> split_list('a[x=1,y=2], b, "N,E"')
    ['a[x=1,y=2]', 'b', '"N,E"']
    """
    parts, depth, quoted = [""], 0, False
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
