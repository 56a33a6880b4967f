"""Any framework's array as a place in memory, on the host or on a device."""

import ctypes
import math
import os
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dlpack, _driver

ELEMENTS = {
    "bool": "bool",
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "int64": "long",
    "uint64": "ulong",
    "float16": "half",
    "bfloat16": "bfloat",
    "float32": "float",
    "float64": "double",
    "complex64": "float2",
    "complex128": "double2",
}


@dataclass(frozen=True, eq=False)
class Array:
    address: int  # of the first element
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    type: str  # as NumPy names it; "struct" for records
    item_size: int
    is_on_device: bool
    is_read_only: bool
    owner: object  # which keeps the memory alive

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def origin(self) -> int:
        """How far the first element lies after the lowest, as it does where a stride is negative."""
        return sum(
            -stride * (extent - 1) for extent, stride in zip(self.shape, self.strides, strict=True) if stride < 0
        )

    @property
    def span(self) -> int:
        axes = zip(self.shape, self.strides, strict=True)
        return self.item_size + sum(abs(stride) * (extent - 1) for extent, stride in axes)

    @property
    def place(self) -> tuple[object, ...]:
        return self.address, self.shape, self.strides, self.type

    def as_numpy(self) -> NDArray[Any]:
        """On the same memory, so only its layout may be used if that is a device's."""
        dtype = np.dtype({"bfloat16": "u2", "struct": f"V{self.item_size}"}.get(self.type, self.type))
        interface = {"data": (self.address or 1, self.is_read_only), "typestr": dtype.str, "version": 3}
        interface |= {"shape": self.shape, "strides": self.strides}
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=self.owner))

    def shape_text(self) -> str:
        """As --array takes it. An axis that is broadcast holds one element."""
        axes = list(zip(self.shape, self.strides, strict=True)) or [(1, self.item_size)]
        extents = ",".join(str(extent if stride else 1) for extent, stride in axes)
        strides = ",".join(str(stride // self.item_size) for _, stride in axes)
        return f"{extents} by {strides}" + (f" as {ELEMENTS[self.type]}" if self.type in ELEMENTS else "")

    def save(self, path: Path) -> None:
        """Its memory as it lies, with whatever is between its elements."""
        start = self.address - self.origin
        with path.open("w+b") as file:
            os.posix_fallocate(file.fileno(), 0, self.span)  # or a full disk would be a signal, and not an error
            if self.is_on_device:
                _driver.copy_to_host(start, np.memmap(file, np.uint8, "r+", shape=self.span))
            else:
                file.write((ctypes.c_char * self.span).from_address(start))

    def assign(self, values: NDArray[Any]) -> None:
        if self.type == "bfloat16":
            values = (values.view(np.uint32) >> 16).astype(np.uint16)
        target = self.as_numpy()
        extents = [extent if stride else 1 for extent, stride in zip(self.shape, self.strides, strict=True)]
        target[...] = values.reshape(-1).view(target.dtype).reshape(extents)


def _dense_strides(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    return tuple(item_size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _from_interface(interface: dict[str, Any], owner: object, is_on_device: bool) -> Array:
    dtype = np.dtype(interface["typestr"])
    if not dtype.isnative:
        raise TypeError("its bytes are in the other order; convert it with astype")
    name = "struct" if dtype.kind == "V" else dtype.name
    if str(getattr(owner, "dtype", "")).endswith("bfloat16"):
        name = "bfloat16"
    shape = tuple(interface["shape"])
    strides = tuple(interface.get("strides") or _dense_strides(shape, dtype.itemsize))
    address, is_read_only = interface["data"]
    return Array(address, shape, strides, name, dtype.itemsize, is_on_device, is_read_only, owner)


def _from_dlpack(value: Any) -> Array:
    # PyTorch exports no tensor that needs a gradient.
    tensor = _dlpack.read((value.detach() if hasattr(value, "detach") else value).__dlpack__())
    strides = tuple(stride * tensor.item_size for stride in tensor.strides)
    strides = strides or _dense_strides(tensor.shape, tensor.item_size)
    return Array(
        tensor.address, tensor.shape, strides, tensor.type, tensor.item_size, tensor.is_on_device, False, tensor
    )


def as_array(value: Any) -> Array | None:
    """None for what is no array. Raises a TypeError for one that no kernel could take."""
    if type(value).__module__ == "pycuda.driver" and hasattr(value, "array"):  # In, Out and InOut
        value = value.array
    if isinstance(value, np.generic):
        return None
    if hasattr(value, "__array_interface__"):
        value = np.asarray(value)
        array = _from_interface(value.__array_interface__, value, is_on_device=False)
    elif hasattr(value, "__dlpack__"):
        array = _from_dlpack(value)
    elif hasattr(value, "__cuda_array_interface__"):
        array = _from_interface(value.__cuda_array_interface__, value, is_on_device=True)
    else:
        return None
    if array.type not in ELEMENTS and array.type != "struct":
        raise TypeError(f"an array of {array.type} is not supported")
    if any(stride % array.item_size for stride in array.strides):
        raise TypeError("its strides are no whole numbers of elements")
    return array
