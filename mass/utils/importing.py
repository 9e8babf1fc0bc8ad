"""Finding what a user names as ``module:name``."""

import sys
from collections.abc import Callable
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import Any, Final

from mass.errors import MazeError, blaming, suggestion
from mass.utils.processes import printing_to_stderr

ONE_AT_A_TIME: Final = RLock()  # Threads share the process's output and its folder.


def import_named(spec: str, is_wanted: Callable[[object], bool], what: str) -> Any:
    """From ``module:name``, found in the current folder or installed, or ``file.py:name``."""
    place, _, name = spec.rpartition(":")
    path = Path(place)
    folder, module_name = (path.parent, path.stem) if path.suffix == ".py" else (Path(), place)
    with blaming(spec):
        if str(folder.resolve()) not in sys.path:
            sys.path.insert(0, str(folder.resolve()))
        try:
            # It comes back to this folder, wherever the module goes.
            with ONE_AT_A_TIME, printing_to_stderr(), chdir(Path.cwd()):
                module = import_module(module_name)
        except (Exception, SystemExit) as error:
            raise MazeError(f"cannot import {place}: {type(error).__name__}: {error}") from error
        own_file = folder / f"{module_name}.py"
        if own_file.is_file() and not own_file.samefile(getattr(module, "__file__", None) or "."):
            raise MazeError(f"another module is called {module_name}; rename {own_file.name}")
        if not is_wanted(found := getattr(module, name, None)):
            others = [key for key, value in vars(module).items() if is_wanted(value)]
            raise MazeError(f"{place} has no {what} {name}{suggestion(name, others)}")
        return found
