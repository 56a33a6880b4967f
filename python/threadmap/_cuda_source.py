"""Kernels in CUDA C++: a string, as PyCUDA and PyTorch's load_inline take it, a file, or a cupy.RawKernel."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._errors import ThreadmapError
from ._launch import Launch, Sizes, argument_from


def is_a_raw_kernel(kernel: object) -> bool:
    return any(kind.__name__ == "RawKernel" and kind.__module__.startswith("cupy") for kind in type(kernel).__mro__)


def _add_raw_kernel(launch: Launch, kernel: Any) -> None:
    if not kernel.code:
        raise ThreadmapError(f"{kernel.name} was loaded from a compiled file, and has no source to run")
    launch.add_source("kernel.cu", kernel.code)
    launch.words += ["--kernel", kernel.name]
    for option in kernel.options:
        if option.startswith(("-D", "-I")):
            launch.words += [option[:2], option[2:].strip()]


def describe(launch: Launch, kernel: Any, grid: Sizes, block: Sizes | None, args: Sequence[Any], shared: int) -> None:
    if is_a_raw_kernel(kernel):
        _add_raw_kernel(launch, kernel)
    elif isinstance(kernel, os.PathLike):
        launch.words.append(str(Path(kernel).resolve()))
    elif isinstance(kernel, str):
        launch.add_source("kernel.cu", kernel)
        launch.words += ["-I", "."]
    else:
        raise TypeError(
            f"a {type(kernel).__name__} is no kernel. Give CUDA source, a Path, a cupy.RawKernel, "
            "or a function under @cuda.jit or @triton.jit"
        )
    launch.set_shape(grid, block, shared)
    launch.arguments = len(args)
    for position, value in enumerate(args):
        launch.add_argument(position, argument_from(value, str(position + 1)), str(position + 1))
