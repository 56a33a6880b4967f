"""Which CUDA thread touches which array element, for CUDA C++, CuPy, PyCUDA, Numba and Triton.

This module only describes a launch. The threadmap program runs, judges and draws it, in a process of its own.
"""

import importlib.metadata

from ._check import assert_correct, check
from ._errors import ThreadmapError
from ._magic import load_ipython_extension, register_if_in_ipython
from ._result import ArrayMap, Finding, Result
from ._watch import watch

__all__ = [
    "ArrayMap",
    "Finding",
    "Result",
    "ThreadmapError",
    "assert_correct",
    "check",
    "load_ipython_extension",
    "watch",
]


def __getattr__(name: str) -> str:
    if name == "__version__":
        return importlib.metadata.version("threadmap")
    raise AttributeError(name)


register_if_in_ipython()
