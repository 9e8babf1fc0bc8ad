"""The constants of a user's modules that their program has changed, as by `agents.ALPHA = 0.5`.

A run imports those modules anew, so it would otherwise ignore the change without a word.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np

from mass.utils.fingerprints import ATOMS

Place = tuple[str, ...]  # a module, any classes within it, and a name
Constants = dict[Place, Any]


def changed_constants(trees: Mapping[str, ast.Module]) -> Constants:
    """Those that hold other plain values than their module's text gives them."""
    modules = {name: sys.modules[name] for name in sorted(trees) if name in sys.modules}
    changed: Constants = {}
    for name, module in modules.items():
        changed.update(_changed_in(trees[name].body, module, (name,)))
    # Another module may have imported one by name, before the change or after it.
    for *_, constant in list(changed):
        for name, module in modules.items():
            with suppress(KeyError, ValueError, RecursionError):
                changed[name, constant] = _plain(vars(module)[constant])
    return changed


def assign(constants: Constants) -> None:
    for (module, *classes, name), value in constants.items():
        setattr(reduce(getattr, classes, import_module(module)), name, value)


def _changed_in(
    body: Iterable[ast.stmt], owner: object, place: Place
) -> Iterator[tuple[Place, Any]]:
    held = getattr(owner, "__dict__", {})
    for statement in body:
        match statement:
            case ast.ClassDef(name=name) if name in held:
                yield from _changed_in(statement.body, held[name], (*place, name))
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=written)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as written)
            ):
                with suppress(KeyError, ValueError, TypeError, RecursionError):
                    if ast.literal_eval(written) != (value := _plain(held[name])):
                        yield (*place, name), value


def _plain(value: Any) -> Any:
    """The value itself, or a ValueError if it could not be written as a literal."""
    if isinstance(value, np.number | np.bool_) or type(value) in ATOMS:
        return value
    if type(value) not in (list, tuple, dict, set):
        raise ValueError
    for part in value.items() if isinstance(value, dict) else value:
        _plain(part)
    return value
