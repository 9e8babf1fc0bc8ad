"""The user's own files behind an agent: reading them once, and importing them in another process.

A run imports the text that was digested, so an edit that is made meanwhile cannot get into it, and
a cluster needs no copy of the files.
"""

import ast
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from hashlib import sha256
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any, Final, NamedTuple

import numpy as np

from mass.learners.user.definitions import Definitions
from mass.utils.fingerprints import is_users_file

_IMPORTS_BY_NAME: Final = ("import_module", "__import__")


class Source(NamedTuple):
    """A module's file."""

    path: str
    text: bytes
    folders: list[str] | None  # of a package's modules


@dataclass(frozen=True)
class UserCode:
    """The code of a user's class: every file of theirs that an `import` in it could lead to."""

    digest: str
    folder: Path  # that of its module, or the working one
    sources: dict[str, Source]  # by module
    assigned: dict[tuple[str, ...], Any]  # constants that the program has changed, by their names
    imports_by_name: bool  # whether it may compute the name of a module
    fault: str | None  # why no other process can import it

    def digests_now(self, files: Iterable[str]) -> dict[str, str]:
        """Of files that `Importer.unforeseen` has named. One that has gone has an empty one."""
        digests = dict.fromkeys(files, "")
        for name in digests:
            with suppress(OSError):
                digests[name] = _digest((self.folder / name).read_bytes())
        return digests


def code_of(kind: type, *, as_in_memory: bool) -> UserCode:
    """With `as_in_memory`, it includes what the program has assigned to its modules' constants."""
    invalidate_caches()
    definitions = Definitions(kind)
    package = kind.__module__.partition(".")[0]  # It counts even if it is installed.
    bases = {base.__module__ for base in kind.__mro__} - {"__main__"}
    bases = {name for name in bases if name.partition(".")[0] not in sys.stdlib_module_names}

    def is_own(name: str, path: str) -> bool:
        is_in_package = name.partition(".")[0] == package != "mass"
        return is_users_file(path) or is_in_package

    trees: dict[str, ast.Module] = {}
    sources: dict[str, Source] = {}
    waiting, seen = [*definitions.modules, *bases], {""}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        if source := _source_of(name, is_own):
            sources[name] = source
            with suppress(SyntaxError, ValueError):  # A run that imports it will say so.
                trees[name] = ast.parse(source.text)
                waiting += _imports_in(trees[name], name, source)
    installed = [_source_of(name, lambda *_: True) for name in sorted(bases - sources.keys())]
    texts = {name: _digest(sources[name].text) for name in sorted(sources)}
    assigned: dict[tuple[str, ...], Any] = {}
    for name in sorted(trees.keys() & sys.modules.keys()) if as_in_memory else ():
        assigned.update(_assigned(trees[name].body, sys.modules[name], (name,)))
    whole = definitions.digest, texts, [each.text for each in installed if each], assigned
    return UserCode(
        digest=Definitions(whole).digest,
        folder=_folder_of(sources.get(package)),
        sources=sources,
        assigned=assigned,
        imports_by_name=any(
            word in definitions.names or any(word.encode() in s.text for s in sources.values())
            for word in _IMPORTS_BY_NAME
        ),
        fault=_fault(seen),
    )


class Importer:
    """In a run's process, it imports the user's modules, and notes any that were not foreseen."""

    def __init__(self, code: UserCode, *, remote: bool = False) -> None:
        """Another machine also gets the files nearby, if the code may compute a module's name."""
        nearby = _modules_in([str(code.folder)], "") if remote and code.imports_by_name else ()
        self._code = code
        self._sources = {name: _source_of(name) for name in nearby} | code.sources
        self._loaded: dict[str, Source] = {}

    def __getstate__(self) -> dict[str, Any]:
        if self._code.fault:
            raise ImportError(self._code.fault)
        return vars(self)

    def install(self) -> None:
        if self in sys.meta_path:
            return
        sys.meta_path.insert(0, self)
        for (module, *owners, name), value in self._code.assigned.items():
            setattr(reduce(getattr, owners, import_module(module)), name, value)

    def unforeseen(self) -> dict[str, str]:
        """The digest of each such file, by its path from the agent's folder."""
        return {
            _relative(source.path, self._code.folder): _digest(source.text)
            for name, source in self._loaded.items()
            if name not in self._code.sources and source.text
        }

    def find_spec(self, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        source = self._sources.get(name)
        if not source and name not in sys.builtin_module_names:
            source = _read(name, PathFinder.find_spec(name, path), _is_users)
            if source and not source.text:  # Another finder may have more than a bare folder.
                return None
        if not source:
            return None
        self._loaded[name] = source
        if not source.path.endswith(".py"):  # It is compiled, so it must come from its file.
            return None
        loader = _Loader(name, source)
        return spec_from_file_location(
            name, source.path, loader=loader, submodule_search_locations=source.folders
        )


class _Loader(SourceFileLoader):
    """It uses no cached bytecode, which misses an edit that is made within a second."""

    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_data(self, path: str) -> bytes:
        return self._text if path == self.path else super().get_data(path)

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)


def _is_users(name: str, path: str) -> bool:
    return is_users_file(path)


def _source_of(name: str, is_wanted: Callable[[str, str], bool] = _is_users) -> Source | None:
    with suppress(ImportError, ValueError):
        return _read(name, _spec_of(name), is_wanted)
    return None


def _spec_of(name: str) -> ModuleSpec | None:
    """Where a module is, found without importing its packages."""
    package, _, last = name.rpartition(".")
    if name in sys.modules or not package:
        return find_spec(name)
    spec = _spec_of(package)
    folders = spec and spec.submodule_search_locations
    return PathFinder.find_spec(last, list(folders)) if folders else None


def _read(
    name: str, spec: ModuleSpec | None, is_wanted: Callable[[str, str], bool]
) -> Source | None:
    if not spec:
        return None
    locations = spec.submodule_search_locations
    folders = None if locations is None else list(locations)
    if spec.has_location and spec.origin and is_wanted(name, spec.origin):
        with suppress(OSError):
            return Source(spec.origin, Path(spec.origin).read_bytes(), folders)
    elif not spec.origin and folders and is_wanted(name, folders[0]):  # a namespace package
        return Source(str(Path(folders[0], "__init__.py")), b"", folders)
    return None


def _imports_in(tree: ast.Module, name: str, source: Source) -> Iterator[str]:
    """The modules that it may import, at the top or inside a function."""
    package = name.rpartition(".")[0] if source.folders is None else name
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _modules_in(folders: Sequence[str], prefix: str) -> Iterator[str]:
    """`pkgutil.walk_packages` would import each package."""
    for module in pkgutil.iter_modules(folders, prefix):
        yield module.name
        if module.ispkg and (source := _source_of(module.name)):
            yield from _modules_in(source.folders or [], f"{module.name}.")


def _assigned(
    body: Iterable[ast.stmt], owner: object, names: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The constants of a module or a class that hold other plain values than its text gives."""
    held = getattr(owner, "__dict__", {})
    for statement in body:
        match statement:
            case ast.ClassDef(name=name) if name in held:
                yield from _assigned(statement.body, held[name], (*names, name))
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=written)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as written)
            ) if name in held:
                value = held[name].item() if isinstance(held[name], np.generic) else held[name]
                with suppress(ValueError, SyntaxError, TypeError):  # It is no plain value.
                    if ast.literal_eval(written) != ast.literal_eval(repr(value)):
                        yield (*names, name), value


def _fault(modules: set[str]) -> str | None:
    if "__main__" in modules:
        return "it imports __main__"
    for frame, _ in traceback.walk_stack(None):
        name = frame.f_globals.get("__name__")
        if frame.f_code.co_name == "<module>" and name in modules and name in sys.modules:
            return f"importing {name} would make these runs again"
    return None


def _folder_of(top: Source | None) -> Path:
    if top is None:
        script = getattr(sys.modules["__main__"], "__file__", None)
        return Path(script).resolve().parent if script and is_users_file(script) else Path.cwd()
    folder = Path(top.path).parent
    return folder if top.folders is None else folder.parent


def _relative(path: str, folder: Path) -> str:
    with suppress(ValueError):  # They are on different drives.
        path = os.path.relpath(path, folder)
    return Path(path).as_posix()


def _digest(text: bytes) -> str:
    return sha256(text).hexdigest()
