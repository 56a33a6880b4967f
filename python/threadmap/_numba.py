"""A @cuda.jit function, compiled by Numba with no GPU."""

import ast
import enum
import inspect
import re
import textwrap
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from ._arrays import ELEMENTS, Array
from ._errors import ThreadmapError, require_version
from ._launch import Launch, Sizes, argument_from

ARCHITECTURE = (8, 0)


@dataclass(frozen=True)
class _Compiled:
    ptx: str
    shared_shapes: list[str]  # as --array takes them


_compiled: "weakref.WeakKeyDictionary[Any, dict[tuple[Any, ...], _Compiled]]" = weakref.WeakKeyDictionary()


def is_its(kernel: object) -> bool:
    return type(kernel).__name__ in ("CUDADispatcher", "FakeCUDAKernel")


def require_support() -> None:
    require_version("numba-cuda", (0, 30), (0, 30))
    if not hasattr(np, "row_stack"):
        raise ThreadmapError(f"numba-cuda cannot compile with NumPy {np.__version__}. Install 'numpy<2.5'")


def _shared_names(function: Any) -> list[str]:
    """Of the variables that get a cuda.shared.array, in order. The PTX only numbers them."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        return []
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)]
    assignments.sort(key=lambda node: node.lineno)
    return [ast.unparse(node.targets[0]) for node in assignments if "shared.array(" in ast.unparse(node.value)]


def _compile(kernel: Any, types: tuple[Any, ...]) -> _Compiled:
    from numba import cuda
    from numba.cuda import cudaimpl

    options = kernel.targetoptions
    if options.get("link"):
        raise ThreadmapError("a Numba kernel that links other files is not supported")
    device = SimpleNamespace(compute_capability=ARCHITECTURE)
    with (
        mock.patch("numba.cuda.dispatcher.get_current_device", return_value=device),
        mock.patch.object(cudaimpl, "_generic_array", wraps=cudaimpl._generic_array) as declare,
    ):
        ptx, _ = cuda.compile_ptx(
            kernel.py_func,
            types,
            lineinfo=True,
            cc=ARCHITECTURE,
            fastmath=options.get("fastmath", False),
            launch_bounds=options.get("launch_bounds"),
        )
    own_name = kernel.py_func.__name__
    entry = re.findall(r"\.entry (\w+)", ptx)[0]
    ptx = ptx.replace(entry, own_name if own_name.isascii() and own_name.isidentifier() else "kernel")
    declared = [call.kwargs for call in declare.call_args_list if "smem" in call.kwargs.get("symbol_name", "")]
    names = _shared_names(kernel.py_func)
    shapes = []
    for number, array in enumerate(declared):
        name = names[number] if len(names) == len(declared) else ""
        if (
            not (name.isascii() and name.isidentifier())
            or names.count(name) > 1
            or name in kernel.py_func.__code__.co_varnames[: len(types)]
        ):
            name = f"shared_{number + 1}"
        ptx, uses = re.subn(rf"\b{array['symbol_name']}\b", name, ptx)
        if uses > 1 and all(array["shape"]) and str(array["dtype"]) in ELEMENTS:
            shapes.append(f"{name}={','.join(map(str, array['shape']))} as {ELEMENTS[str(array['dtype'])]}")
    return _Compiled(ptx, shapes)


def _prepared(value: Any, name: str) -> Any:
    if isinstance(value, tuple):
        parts = [_prepared(part, name) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    value = argument_from(
        getattr(value, "value", value) if type(value).__module__ == "numba.cuda.args" else value, name
    )
    if isinstance(value, Array) and value.type in ("struct", "bfloat16"):
        raise TypeError(f"argument {name}: an array of {value.type} is not supported for Numba")
    if not isinstance(value, Array | int | float | complex | np.number | np.bool_ | enum.Enum):
        raise TypeError(f"argument {name} is a {type(value).__name__}; a kernel takes numbers, arrays and tuples")
    return value


def _type_of(value: Any) -> Any:
    from numba.cuda import types
    from numba.cuda.typing.typeof import typeof

    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(part) for part in value], type(value))
    return typeof(value.as_numpy() if isinstance(value, Array) else value)


def _parameters(name: str, value: Any) -> Iterator[tuple[str, str, object]]:
    """As Numba passes it."""
    if isinstance(value, Array):
        yield from ((f"{name}.{word}", "int64", 0) for word in ("meminfo", "parent"))
        yield f"{name}.size", "int64", value.size
        yield f"{name}.itemsize", "int64", value.item_size
        yield name, "*", value
        yield from ((f"{name}.shape{axis}", "int64", extent) for axis, extent in enumerate(value.shape))
        yield from ((f"{name}.stride{axis}", "int64", stride) for axis, stride in enumerate(value.strides))
    elif isinstance(value, tuple):
        for number, part in enumerate(value):
            yield from _parameters(f"{name}_{number}", part)
    elif isinstance(value, enum.Enum):
        yield from _parameters(name, value.value)
    elif isinstance(value, complex | np.complexfloating):
        yield from _parameters(f"{name}_real", value.real)
        yield from _parameters(f"{name}_imag", value.imag)
    elif isinstance(value, np.float16):
        yield name, "uint16", value.view(np.uint16)
    else:
        yield name, str(_type_of(value)), value


def describe(launch: Launch, kernel: Any, grid: Sizes, block: Sizes | None, args: Sequence[Any], shared: int) -> None:
    require_support()
    if not hasattr(kernel, "targetoptions"):
        raise ThreadmapError("Numba's simulator compiles nothing. Unset NUMBA_ENABLE_CUDASIM")
    try:
        bound = inspect.signature(kernel.py_func).bind(*args)
    except TypeError as error:
        raise TypeError(f"{kernel.py_func.__name__}: {error}") from None
    bound.apply_defaults()
    values = {name: _prepared(value, name) for name, value in bound.arguments.items()}
    types = tuple(map(_type_of, values.values()))
    known = _compiled.setdefault(kernel, {})
    if types not in known:
        known[types] = _compile(kernel, types)
    launch.add_compiled(kernel.py_func, known[types].ptx)
    launch.set_shape(grid, block, shared)
    launch.add_parameters([parameter for name, value in values.items() for parameter in _parameters(name, value)])
    for shape in known[types].shared_shapes:
        launch.words += ["--array", shape]
