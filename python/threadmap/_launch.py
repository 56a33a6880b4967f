"""One launch as the program's flags, with a folder for the files that they name."""

import linecache
import math
import numbers
import operator
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array, as_array

Sizes = int | Sequence[int]

SCALARS = {
    "bool": "bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float16": "half",
    "float32": "float",
    "float64": "double",
}


def sizes_of(sizes: Sizes | None, what: str) -> tuple[int, ...]:
    try:
        whole = tuple(map(operator.index, np.atleast_1d(np.array(sizes, dtype=object))))
    except TypeError:
        whole = ()
    if not 1 <= len(whole) <= 3 or min(whole) < 0:
        raise TypeError(f"the {what} must be one to three whole numbers, not {sizes!r}")
    return whole


def argument_from(value: Any, name: str) -> Any:
    """An Array, or the value itself."""
    try:
        return as_array(value) or value
    except TypeError as error:
        raise TypeError(f"argument {name}: {error}") from None


def _number_text(value: object, name: str) -> str:
    if isinstance(value, numbers.Integral | np.bool_):
        return str(int(value))
    if not isinstance(value, numbers.Real):
        raise TypeError(f"argument {name} is a {type(value).__name__}; a kernel takes numbers and arrays")
    real = float(value)
    if math.isfinite(real):
        return repr(real)
    return "0.0/0.0" if math.isnan(real) else f"{math.copysign(1, real)}/0.0"


class Launch:
    def __init__(self) -> None:
        self._files = tempfile.TemporaryDirectory(prefix="threadmap-")
        self.folder = Path(self._files.name)
        self.words: list[str] = []
        self.arguments: int | None = None  # how many there are, where the user gives them by position
        self.arrays: dict[int, Array] = {}  # by position, from 0; one that is given twice stands once
        self.shown_names: dict[str, str] = {}  # of the files in the folder

    def close(self) -> None:
        self._files.cleanup()

    def add_source(self, name: str, text: str, shown_as: str | None = None) -> None:
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        self.words.append(str(path))
        self.shown_names[str(path)] = shown_as or name

    def add_compiled(self, function: Callable[..., object], ptx: str) -> None:
        """A notebook's cell is in no file, and a file may have changed since it was imported."""
        name = function.__code__.co_filename
        text = "".join(linecache.getlines(name, function.__globals__))
        # Triton's cache may hold the same kernel from a cell of another name.
        first = re.search(r"\.loc\s+(\d+)", ptx)
        named = first and re.search(rf'\.file\s+{first[1]}\s+"([^"\\]+)"', ptx)
        self.add_source(Path(named[1] if named else name).name, text, name)
        (self.folder / "compiled.ptx").write_text(ptx, encoding="utf-8")
        self.words += ["--ptx", str(self.folder / "compiled.ptx")]

    def set_shape(self, grid: Sizes | None, block: Sizes | None, shared: int) -> None:
        for what, sizes in (("grid", grid), ("block", block)):
            self.words += [f"--{what}", ",".join(map(str, sizes_of(sizes, what)))]
        self.words += ["--shared", str(operator.index(shared))]

    def add_argument(self, position: int, value: object, name: str) -> None:
        key = f"#{position + 1}"
        if value is None or (isinstance(value, Array) and value.size == 0):
            self.words += ["--array", f"{key}=null"]
        elif not isinstance(value, Array):
            self.words += ["--arg", f"{key}={_number_text(value, name)}"]
        elif same := [earlier for earlier, array in self.arrays.items() if array.place == value.place]:
            self.words += ["--array", f"{key}=@#{same[0] + 1}"]
        else:
            path = self.folder / f"{position}.bin"
            value.save(path)
            self.arrays[position] = value
            self.words += ["--array", f"{key}={value.shape_text()}", "--fill", f"{key}={path}"]

    def add_parameters(self, parameters: Sequence[tuple[str, str, object]]) -> None:
        """Each with its name, its type as NumPy names it or "*", and its value. A dot marks the compiler's own."""
        for position, (name, kind, value) in enumerate(parameters):
            if kind != "*" and kind not in SCALARS:
                raise TypeError(f"argument {name}: a {kind} is not supported")
            self.words += ["--param", f"{name}={SCALARS.get(kind, 'void*')}"]
            self.add_argument(position, value, name)
