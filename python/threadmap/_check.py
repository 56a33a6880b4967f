import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _cuda_source, _numba, _triton
from ._errors import ThreadmapError
from ._launch import Launch
from ._result import Result, flags_of


def _require_arrays_apart(launch: Launch, result: Result) -> None:
    """Each was given a copy of its own, which is the same only while nothing writes."""
    for (first, one), (second, other) in itertools.combinations(launch.arrays.items(), 2):
        maps = result.array_at(first), result.array_at(second)
        if any(array.totals["writes"] for array in maps) and np.shares_memory(one.as_numpy(), other.as_numpy()):
            raise ThreadmapError(
                f"{maps[0].name} and {maps[1].name} are different views of the same elements, and the kernel writes "
                "to one. Pass the whole array with an offset, or a copy"
            )


def run(
    kernel: Any,
    grid: Any,
    block: Any,
    args: Sequence[Any],
    shared: int,
    constexprs: dict[str, Any],
    flags: Sequence[str],
) -> tuple[Launch, Result]:
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple or a list of the kernel's arguments, not a {type(args).__name__}")
    launch = Launch()
    try:
        if _triton.is_its(kernel):
            _triton.describe(launch, kernel, grid, args, constexprs)
        elif constexprs:
            raise TypeError(f"unexpected keyword {next(iter(constexprs))!r}: only a Triton kernel takes constexprs")
        else:
            (_numba if _numba.is_its(kernel) else _cuda_source).describe(launch, kernel, grid, block, args, shared)
        launch.words += flags
        result = Result(launch)
    except BaseException:
        launch.close()
        raise
    _require_arrays_apart(launch, result)
    return launch, result


def check(
    kernel: Any,
    grid: Any,
    block: Any = None,
    args: Sequence[Any] | None = None,
    *,
    name: str | None = None,
    shared: int = 0,
    options: dict[str, object] | None = None,
    **constexprs: Any,
) -> Result:
    """Runs one launch on copies of its arrays, and says who touched what.

    `kernel` is CUDA source or its Path, a cupy.RawKernel, or a function under @cuda.jit or @triton.jit. Triton takes no
    block, and its constexprs by keyword. `name` chooses among several kernels in a source, and `shared` is the dynamic
    shared memory in bytes. `options` are the command line's flags: {"backend": "cpu", "allow": ["gap:out"]}.
    """
    if _triton.is_its(kernel):
        if block is not None and args is not None:
            raise TypeError("a Triton kernel takes no block: num_warps sets it")
        block, args = None, block if args is None else args
    flags = flags_of(({"kernel": name} if name else {}) | (options or {}))
    launch, result = run(kernel, grid, block, () if args is None else args, shared, constexprs, flags)
    launch.arrays.clear()  # a result must not keep the user's memory alive
    return result


def assert_correct(kernel: Any, grid: Any, block: Any = None, args: Sequence[Any] | None = None, **more: Any) -> Result:
    """As `check`, but raises an AssertionError unless everything was checked and nothing is wrong."""
    __tracebackhide__ = True
    result = check(kernel, grid, block, args, **more)
    if result.status != "passed":
        raise AssertionError(f"{result.verdict}\n\n{result!r}")
    return result
