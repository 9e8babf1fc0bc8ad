"""What `mass/kernels/linking.py` takes from numba's internals. A new numba may break any of it."""

import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import compiler

from mass.kernels import interpreting
from mass.kernels.compiling import allocating_kernel, kernel, step
from mass.kernels.interpreting import interpreted_if_small
from mass.kernels.linking import check_internals, dispatcher_of

HINT = f"numba {numba.__version__} has changed what mass/kernels/linking.py rests on: "


class Inner(NamedTuple):
    values: np.ndarray
    factor: int


class Outer(NamedTuple):
    inner: Inner
    total: np.ndarray


@pytest.fixture
def translated(monkeypatch, tmp_path):
    """The name and the argument types of each function that is compiled, from an empty cache."""
    found, compile_extra = [], compiler.compile_extra

    def spy(typing_context, context, function, args, *others, **keywords):
        found.append((function.__name__, args))
        return compile_extra(typing_context, context, function, args, *others, **keywords)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiler, "compile_extra", spy)
    return found


def example():
    @step
    def scaled(inner, index):
        return inner.values[index] * inner.factor

    @step
    def add_up(outer):
        for index in (np.int32(1), np.int32(2)):
            outer.total[0] += scaled(outer.inner, index)
        outer.total[0] += scaled(outer.inner, 0)

    def entry(outer):
        add_up(outer)

    return entry, Outer(Inner(np.arange(1, 4), 10), np.zeros(1, int))


def test_the_quick_check_passes():
    check_internals()


def test_a_step_is_translated_once_and_takes_a_reference(translated):
    entry, outer = example()
    kernel(entry)(outer)
    assert outer.total[0] == 60, HINT + "calling steps"
    calls = [arguments for name, arguments in translated if name == "scaled"]
    assert len(calls) == 1, HINT + "widening integers"
    assert str(calls[0][0]).startswith("reference to Inner"), HINT + "passing references"


def test_steps_are_inlined_and_count_no_references(translated):
    entry, outer = example()
    compiled = dispatcher_of(entry, allocates=False)
    compiled(outer)
    functions = compiled.inspect_llvm(compiled.signatures[0]).split("\ndefine ")[1:]
    assert not any("scaled" in text.partition("\n")[0] for text in functions), HINT + "linking"
    assert "NRT_incref" not in "".join(functions), HINT + "the option _nrt"


def test_only_an_allocating_kernel_makes_arrays(translated):
    def zeros(length):
        return np.zeros(length)

    with pytest.raises(numba.NumbaError):
        kernel(zeros)(2)
    assert allocating_kernel(zeros)(2).tolist() == [0, 0], HINT + "the option _nrt"


def test_a_kernel_is_found_on_disk(translated, monkeypatch):
    monkeypatch.setattr(interpreting, "_spent", 0)

    def is_compiled(values):
        return values[0] + np.int8(127) > 0  # It overflows in Python, and is widened by numba.

    one = np.ones(1, np.int8)
    assert not interpreted_if_small(kernel(is_compiled))(one)
    assert kernel(is_compiled)(one)
    translated.clear()
    assert interpreted_if_small(kernel(is_compiled))(one), HINT + "the names of cache files"
    assert not translated, HINT + "caching"


def test_loading_a_kernel_imports_none_of_the_compiler(tmp_path):
    (tmp_path / "job.py").write_text(
        "import sys\n"
        "import numpy as np\n"
        "from mass.kernels.compiling import allocating_kernel\n"
        "@allocating_kernel\n"
        "def ones(length):\n"
        "    return np.ones(length)\n"
        "print(ones(2).sum(), 'numba.np.arraymath' in sys.modules)\n"
    )
    command = [sys.executable, tmp_path / "job.py"]
    first, second = (subprocess.check_output(command, text=True) for _ in range(2))
    assert (first, second) == ("2.0 True\n", "2.0 False\n"), HINT + "loading from the cache"
