"""The user's own files behind an agent: reading them once, and importing them in another process.

A run imports the text that was digested, so an edit that is made meanwhile cannot get into it, and
a cluster needs no copy of the files. Since it imports them anew, it is also given whatever the
user's program has changed in them.
"""

import ast
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any, Final, NamedTuple, TypeVar

from mass.learners.user.definitions import Definitions, is_only_in_memory
from mass.learners.user.state import Place, State, assign, can_be_carried, digests_of, state_of
from mass.utils.fingerprints import ATOMS, is_users_file
from mass.utils.parcels import Parcel
from mass.utils.processes import Died, Prepare, Request, in_child

Outcome = TypeVar("Outcome")

_IMPORTS_BY_NAME: Final = ("import_module", "__import__")


class Source(NamedTuple):
    """A module's file."""

    module: str
    path: str
    text: bytes
    folders: list[str] | None  # of a package's modules

    def syntax(self) -> ast.Module:
        """Empty if it cannot be parsed. A run that imports it will say so."""
        with suppress(SyntaxError, ValueError):
            return ast.parse(self.text)
        return ast.Module([], [])

    def names_in_functions(self) -> set[str]:
        """Every word in its functions, and so every name that they can look up as they run."""
        kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
        functions = (node for node in ast.walk(self.syntax()) if isinstance(node, kinds))
        return {word for each in functions for word in re.findall(r"\w+", ast.unparse(each))}

    def imports(self) -> Iterator[str]:
        """The modules that it may import, at the top or inside a function."""
        package = self.module.rpartition(".")[0] if self.folders is None else self.module
        for node in ast.walk(self.syntax()):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    module = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{module}.{alias.name}" for alias in node.names)


@dataclass(frozen=True)
class UserCode:
    """The code of a user's class: every file of theirs that an `import` in it could lead to."""

    digest: str
    folder: Path  # that of its module, or the working one
    sources: dict[str, Source]  # by module
    imports_by_name: bool  # whether it may compute the name of a module
    fault: str | None  # why no other process can import it
    changes: Parcel[State] | None = None  # that the program has made to its modules

    def digests_now(self, files: Iterable[str]) -> dict[str, str]:
        """Of files that `Importer.unforeseen` has named. One that has gone has an empty one."""
        digests = dict.fromkeys(files, "")
        for name in digests:
            with suppress(OSError):
                digests[name] = sha256((self.folder / name).read_bytes()).hexdigest()
        return digests


def code_of(kind: type, *, imported_before: Collection[str] | None = None) -> UserCode:
    """The code of a class as the program holds it.

    For a class that was named as text, give the modules that had been imported until then: the
    program can have changed no others. If one has since been edited, the files alone count.
    """
    invalidate_caches()
    definitions = Definitions(kind)
    package = kind.__module__.partition(".")[0]
    bases = {base.__module__ for base in kind.__mro__ if not _is_pythons(base.__module__)}
    imported, sources = _followed(definitions.modules | bases, package)
    installed = {name: _source_of(name, even_if_installed=True) for name in bases - sources.keys()}
    texts = sorted((name, each.text) for name, each in (sources | installed).items() if each)
    script = _script() if "__main__" in imported else None  # Then any of it may be in use.
    whole = definitions.digest, texts, script and script.read_bytes()
    code = UserCode(
        digest=Definitions(whole).digest,
        folder=_folder_of(sources.get(package)),
        sources=sources,
        imports_by_name=any(
            word in definitions.names or any(word.encode() in s.text for s in sources.values())
            for word in _IMPORTS_BY_NAME
        ),
        fault=_fault(imported, sources),
    )
    held = [name for name, each in sources.items() if name in sys.modules and each.text]
    edited = [name for name in held if _was_edited(sources[name])]
    if imported_before is not None:
        held = [] if edited else [name for name in held if name in imported_before]
    return _with_changes(code, held, definitions.names) if held else code


def _was_edited(source: Source) -> bool:
    """Whether its file has changed since it was first seen here. A reload gives it a new spec."""
    spec = sys.modules[source.module].__spec__
    return bool(spec and vars(spec).setdefault("_mass_text", source.text) != source.text)


def _with_changes(code: UserCode, modules: list[str], names: set[str]) -> UserCode:
    """With whatever these modules hold that a new import of them would not give."""
    used = names.union(*(each.names_in_functions() for each in code.sources.values()))
    state = state_of(modules, used)
    digests = digests_of(state)
    afresh = partial(_digests_afresh, code, modules, used)
    if code.fault or (first := afresh()) is None:
        fault = code.fault or "its modules cannot be imported a second time"
        return replace(code, fault=fault, digest=Definitions((code.digest, digests)).digest)
    changed = [place for place, digest in digests.items() if first.get(place) != digest]
    if changed and (second := afresh()):
        # A number that each import gives anew, such as the time or a process's ID, is no change.
        unsteady = {place for place in first if first[place] != second.get(place)}
        changed = [p for p in changed if not (p in unsteady and type(state[p]) in ATOMS)]
    if not changed:
        return code
    stuck = [".".join(place) for place in changed if not can_be_carried(place, state[place])]
    return replace(
        code,
        digest=Definitions((code.digest, [(place, digests[place]) for place in changed])).digest,
        changes=Parcel({place: state[place] for place in changed}, "the program's changes"),
        fault=f"{stuck[0]} is not as its file has it; reload its module" if stuck else None,
    )


def _digests_afresh(code: UserCode, modules: list[str], used: set[str]) -> dict[Place, str] | None:
    """Those of the modules as a new process imports them, or None if it cannot."""

    def digests() -> dict[Place, str] | None:
        with suppress(Exception, SystemExit):
            return digests_of(state_of(modules, used))
        return None

    outcome = with_code(code, digests)
    return None if isinstance(outcome, Died) else outcome


def with_code(
    code: UserCode, work: Callable[[], Outcome], seconds: float | None = None
) -> Outcome | Died:
    """Do work in a process of its own, which imports the user's modules from this code."""
    prepare = with_importer(Importer(code), lambda _: work, "it")
    outcome: Outcome | Died = in_child(Request(prepare, seconds=seconds))
    return outcome


def with_importer(importer: "Importer | None", prepare: Prepare, name: str) -> Parcel[Prepare]:
    """A request's `prepare`, for a process that needs the user's code. The name is for messages."""
    # The importer comes first, since unpickling the rest needs it.
    return Parcel(partial(_prepared, importer, prepare), name)


def _prepared(importer: "Importer | None", prepare: Prepare, item: Any) -> Callable[[], Any]:
    if importer:  # A fork has not unpickled it, and so has not installed it.
        importer.install()
    return prepare(item)


def _followed(modules: Iterable[str], package: str) -> tuple[set[str], dict[str, Source]]:
    """These modules and all that the user's among them lead to, and the files of the user's.

    `package` is the agent's own, which counts as the user's even if it is installed.
    """
    imported: set[str] = set()
    sources: dict[str, Source] = {}
    waiting = list(modules)
    while waiting:
        if not (name := waiting.pop()) or name in imported:
            continue
        imported.add(name)
        waiting.append(name.rpartition(".")[0])
        is_own = name.partition(".")[0] == package and package != "mass"
        if name != "__main__" and (source := _source_of(name, even_if_installed=is_own)):
            sources[name] = source
            waiting += source.imports()
    return imported, sources


class Importer:
    """In a run's process, it imports the user's modules, and notes any that were not foreseen.

    It installs itself as it is unpickled, to be ready for the classes that are unpickled after it.
    """

    def __init__(self, code: UserCode, *, remote: bool = False) -> None:
        """Another machine also gets the files nearby, if the code may compute a module's name."""
        nearby = _modules_in([str(code.folder)], "") if remote and code.imports_by_name else ()
        self._code = code
        self._sources = {source.module: source for source in nearby} | code.sources
        self._loaded: dict[str, Source] = {}

    def __getstate__(self) -> dict[str, Any]:
        if self._code.fault:
            raise ImportError(self._code.fault)
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.install()

    def install(self) -> None:
        if self in sys.meta_path:
            return
        sys.meta_path.insert(0, self)
        if self._code.changes:
            assign(self._code.changes.contents)

    def unforeseen(self) -> dict[str, str]:
        """The digest of each such file, by its path from the agent's folder."""
        return {
            _relative(source.path, self._code.folder): sha256(source.text).hexdigest()
            for name, source in self._loaded.items()
            if name not in self._code.sources
        }

    def find_spec(self, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        source = self._sources.get(name)
        if not source and name not in sys.builtin_module_names:
            spec = PathFinder.find_spec(name, path)
            source = _read(name, spec) if spec and spec.has_location else None
        if not source:
            return None
        self._loaded[name] = source
        if not source.path.endswith(".py"):  # It is compiled, so it must come from its file.
            return None
        loader = _Loader(source)
        return spec_from_file_location(
            name, source.path, loader=loader, submodule_search_locations=source.folders
        )


class _Loader(SourceFileLoader):
    """It uses no cached bytecode, which misses an edit that is made within a second."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.module, source.path)
        self._text = source.text

    def get_data(self, path: str) -> bytes:
        return self._text if path == self.path else super().get_data(path)

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)


def _source_of(name: str, *, even_if_installed: bool = False) -> Source | None:
    with suppress(ImportError, ValueError):
        if spec := _spec_of(name):
            return _read(name, spec, even_if_installed)
    return None


def _spec_of(name: str) -> ModuleSpec | None:
    """Where a module is, found without importing its packages."""
    package, _, last = name.rpartition(".")
    if name in sys.modules or not package:
        return find_spec(name)
    spec = _spec_of(package)
    folders = spec and spec.submodule_search_locations
    return PathFinder.find_spec(last, list(folders)) if folders else None


def _read(name: str, spec: ModuleSpec, even_if_installed: bool = False) -> Source | None:
    locations = spec.submodule_search_locations
    folders = None if locations is None else list(locations)
    if spec.has_location and spec.origin and (even_if_installed or is_users_file(spec.origin)):
        with suppress(OSError):
            return Source(name, spec.origin, Path(spec.origin).read_bytes(), folders)
    elif not spec.origin and folders and (even_if_installed or is_users_file(folders[0])):
        return Source(name, str(Path(folders[0], "__init__.py")), b"", folders)  # a namespace
    return None


def _modules_in(folders: Sequence[str], prefix: str) -> Iterator[Source]:
    """`pkgutil.walk_packages` would import each package."""
    for module in pkgutil.iter_modules(folders, prefix):
        if source := _source_of(module.name):
            yield source
            yield from _modules_in(source.folders or [], f"{module.name}.")


def _fault(modules: set[str], sources: dict[str, Source]) -> str | None:
    for name in sorted(modules & sys.modules.keys()):
        if is_only_in_memory(name):
            return f"it needs the module {name}, which only this process has"
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") in sources:
            return f"importing {frame.f_globals['__name__']} would make these runs again"
    return None


def _is_pythons(module: str) -> bool:
    return module == "__main__" or module.partition(".")[0] in sys.stdlib_module_names


def _folder_of(top: Source | None) -> Path:
    if top is None:
        return script.parent if (script := _script()) else Path.cwd()
    folder = Path(top.path).parent
    return folder if top.folders is None else folder.parent


def _script() -> Path | None:
    file = getattr(sys.modules["__main__"], "__file__", None)
    return Path(file).resolve() if file and is_users_file(file) and Path(file).is_file() else None


def _relative(path: str, folder: Path) -> str:
    with suppress(ValueError):  # They are on different drives.
        path = os.path.relpath(path, folder)
    return Path(path).as_posix()
