"""The names under which tasks and agents are shown."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Final

from mass.problem.conditions import unusual
from mass.utils.labels import mentions, value_text

_MOST_LISTED: Final = 8


def statements(tasks: Iterable[tuple[str, Mapping[str, Any]]]) -> Iterator[str]:
    """Sentences that give the conditions of named tasks, where the names do not.

    >>> [*statements([("a", {"effector_noise": 0.2, "cap": 50}), ("b", {"cap": 80})])]
    ['With effector noise 0.2: a.', 'The cap on a walk is 50 to 80 steps.']
    """
    named, groups = dict(tasks), dict[str, list[str]]()
    for name, conditions in named.items():
        unsaid = {k: v for k, v in unusual(conditions).items() if not mentions(name, k)}
        parts = (f"{key.replace('_', ' ')} {value_text(value)}" for key, value in unsaid.items())
        groups.setdefault(", ".join(parts), []).append(name)
    for words, names in groups.items():
        if words and len(groups) == 1:
            yield f"With {words}."
        elif words:
            more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
            yield f"With {words}: {', '.join(names[:_MOST_LISTED])}{more}."
    if caps := sorted({each["cap"] for each in named.values() if each.get("cap")}):
        span = f"{caps[0]:,}" if len(caps) == 1 else f"{caps[0]:,} to {caps[-1]:,}"
        yield f"The cap on a walk is {span} steps."
