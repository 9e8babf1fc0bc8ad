"""How one compiled function calls another. All that rests on numba's internals is here.

Left to itself, numba optimises and assembles every function, and again inside each of its callers,
and copies every array of a tuple at each call. That is half of its time. Here a step is only
translated, to be optimised once as part of a kernel, and a tuple of arrays goes by reference.

`public_linking.py` takes this module's place if it fails to import, or fails `check_internals`.
"""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from graphlib import TopologicalSorter
from inspect import signature
from pathlib import Path
from typing import Any, Final

import numba
from numba import types
from numba.core import cgutils, compiler, imputils
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
)

NEWEST_TESTED: Final = (0, 68)  # pyproject.toml has the same bound

# What is called or overridden here, and the parameters that each is taken to begin with.
_RELIED_ON: Final = {
    compiler.compile_extra: "typingctx targetctx func args return_type flags locals library",
    compiler.Compiler.__init__: "self typingctx targetctx library",
    compiler.Compiler.compile_extra: "self func",
    FunctionCache.load_overload: "self sig target_context",
    FunctionCache._load_overload: "self sig target_context",
    FunctionCache._guard_against_spurious_io_errors: "self",
    JITCodeLibrary.__init__: "self codegen name",
    JITCodeLibrary.add_ir_module: "self ir_module",
    JITCodeLibrary.add_linking_library: "self library",
    JITCodeLibrary.enable_object_caching: "self",
    JITCodeLibrary.finalize: "self",
    rtsys.initialize: "ctx",
}
_FLAGS_SET: Final = ("no_compile", "no_cpython_wrapper", "no_cfunc_wrapper", "nrt", "enable_ssa")


def check_internals() -> None:
    """Raise ImportError if numba is not as this module expects. It compiles nothing."""
    if numba.version_info.short > NEWEST_TESTED:
        raise ImportError("it is newer than any that was tested")
    for function, names in _RELIED_ON.items():
        expected = names.split()
        if list(signature(function).parameters)[: len(expected)] != expected:
            raise ImportError(f"{function.__qualname__} takes other parameters")
    has_flags = all(hasattr(compiler.Flags, flag) for flag in _FLAGS_SET)
    if not (has_flags and hasattr(cpu_target.options, "_nrt")):
        raise ImportError("its compiler has other options")


def dispatcher_of(function: Callable[..., Any], allocates: bool) -> Any:
    """A kernel that compiles when it is first called, and is kept on disk."""
    dispatcher = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        pipeline_class=_KernelCompiler,
        _nrt=allocates,
    )
    with suppress(RuntimeError):  # Nowhere to write: compile in each process instead.
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def is_on_disk(dispatcher: Any) -> bool:
    folder = dispatcher.stats.cache_path
    return bool(folder) and any(Path(folder).glob(f"*{dispatcher.__qualname__}*"))


def make_callable(name: Callable[..., Any], function: Callable[..., Any], allocates: bool) -> None:
    """Where compiled code calls `name`, let it run `function`."""

    @cache
    def translated(arguments: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        context = cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt = allocates
        flags.error_model = "numpy"
        flags.enable_ssa = True
        references = [each for each in arguments if isinstance(each, _Reference)]
        library = _StepLibrary(context.codegen(), function.__name__)
        result = compiler.compile_extra(
            cpu_target.typing_context, context, function, arguments, None, flags, {}, library
        )
        code = library.modules[-1].get_global(result.fndesc.llvm_func_name)
        code.linkage = "linkonce_odr"  # So that it is dropped once it has been inlined.
        for parameter in code.args[2:]:  # After the result and the exception.
            if parameter.type in [context.get_value_type(each) for each in references]:
                parameter.add_attribute("noalias")  # Nothing writes to a tuple.
        return result

    class Call(templates.AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, arguments: tuple[Any, ...], _: object) -> Any:
            return translated(tuple(map(_parameter_type, arguments))).signature

    def lower(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        result = translated(called.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, arguments)

    templates.infer_global(name, types.Function(Call))
    lower_builtin(name, types.VarArg(types.Any))(lower)


def make_by_reference(identity: Callable[..., Any]) -> None:
    """A step takes a tuple of arrays by reference, so one that returns it gives the reference."""
    make_callable(identity, identity, allocates=False)


def _parameter_type(argument: Any) -> Any:
    """Integers are widened, or each mix of widths and of constants would be compiled afresh."""
    argument = types.unliteral(argument)
    return types.int64 if argument in types.signed_domain else _referenced(argument)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, called: Any, context: Any) -> Any:
        # numba would first import all that it can compile, with scipy.linalg: a third of a short
        # command's time. Compiled code needs only the runtime.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(called, context)


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Keeps a step's code, and the code that it calls, for a kernel to link."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.modules: list[Any] = []
        self.callees: list[Any] = []

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self._calls = TopologicalSorter[_StepLibrary]()
        self._linked = set[_StepLibrary]()
        self.enable_object_caching()

    def add_linking_library(self, library: Any) -> None:
        if not isinstance(library, _StepLibrary):
            super().add_linking_library(library)
        elif library not in self._linked:
            self._linked.add(library)
            self._calls.add(library, *(c for c in library.callees if isinstance(c, _StepLibrary)))
            for callee in library.callees:
                self.add_linking_library(callee)

    def add_ir_module(self, module: Any) -> None:
        # The entry from Python takes every array apart. It is long, and not worth optimising.
        for function in module.functions:
            if function.name.startswith("_ZN7cpython") and function.blocks:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def finalize(self) -> None:
        # Callers go first, since the linker leaves out a step that nothing calls yet.
        for library in reversed(list(self._calls.static_order())):
            for module in reversed(library.modules):
                self.add_ir_module(module)
        super().finalize()


class _KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, typing_context: Any, context: Any, _: object, *others: Any) -> None:
        library = _KernelLibrary(context.codegen(), "kernel")
        super().__init__(typing_context, context, library, *others)

    def compile_extra(self, function: Any) -> Any:
        # The compiler makes objects by the million, and the collector would walk them repeatedly.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class _Reference(types.Type):  # type: ignore[misc]
    """A pointer to a named tuple. Its fields can be read, but it cannot be unpacked."""

    def __init__(self, target: Any) -> None:
        super().__init__(f"reference to {target}")
        self.target = target

    @property
    def key(self) -> Any:
        return self.target

    @property
    def mangling_args(self) -> tuple[str, tuple[Any]]:
        return "reference", (self.target,)

    def can_convert_from(self, _: object, other: Any) -> Any:
        return Conversion.safe if other == self.target else None

    def field(self, name: str) -> Any:
        fields = dict(zip(self.target.fields, self.target, strict=True))
        return _referenced(fields.get(name))


def _referenced(kind: Any) -> Any:
    is_named = isinstance(kind, types.BaseNamedTuple)
    holds_arrays = is_named and any(
        isinstance(_referenced(field), types.Array | _Reference) for field in kind
    )
    return _Reference(kind) if holds_arrays else kind


class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:
        return kind.field(name)


def _read_field(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name))
    if isinstance(kind.field(name), _Reference):
        return address
    return imputils.impl_ret_borrowed(context, builder, kind.field(name), builder.load(address))


def _take_reference(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, value)


register_model(_Reference)(_ReferenceModel)
infer_getattr(_Fields)
lower_getattr_generic(_Reference)(_read_field)
lower_cast(types.BaseNamedTuple, _Reference)(_take_reference)
