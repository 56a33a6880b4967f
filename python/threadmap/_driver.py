"""The few calls of NVIDIA's driver that reading a device's array takes, whichever framework owns it."""

import ctypes
import functools

import numpy as np
from numpy.typing import NDArray

from ._errors import ThreadmapError

DEVICE_OF_A_POINTER = 9


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_library(), name)(*arguments):
        raise ThreadmapError(f"an array on the GPU cannot be read: {name} gives error {status}")


@functools.cache
def has_a_gpu() -> bool:
    try:
        return bool(_library().cuInit(0) == 0)
    except OSError:
        return False


def copy_to_host(address: int, out: NDArray[np.uint8]) -> None:
    if not has_a_gpu():
        raise ThreadmapError("an array says that it is on a GPU, and there is none")
    device, context, start = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_uint64(address)
    _call("cuPointerGetAttribute", ctypes.byref(device), DEVICE_OF_A_POINTER, start)
    _call("cuCtxGetCurrent", ctypes.byref(context))
    if context:  # PyCUDA makes one of its own
        _call("cuCtxSynchronize")
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    try:
        _call("cuCtxPushCurrent_v2", context)
        _call("cuCtxSynchronize")
        _call("cuMemcpyDtoH_v2", ctypes.c_void_p(out.ctypes.data), start, ctypes.c_size_t(out.nbytes))
    finally:
        _library().cuCtxPopCurrent_v2(None)
        _library().cuDevicePrimaryCtxRelease_v2(device)
