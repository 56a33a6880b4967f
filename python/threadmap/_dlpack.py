"""Reads a DLPack capsule. NumPy's own reader takes neither a device's memory nor bfloat16."""

import ctypes
from dataclasses import dataclass

HOST_DEVICES = (1, 3)  # the CPU, and pinned memory
CUDA_DEVICES = (2, 13)  # a GPU, and managed memory
TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
BOOL = 6


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_pointer_in = ctypes.PYFUNCTYPE(ctypes.POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@dataclass(frozen=True)
class Tensor:
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements; empty if it is dense
    type: str
    item_size: int
    is_on_device: bool
    capsule: object  # never consumed, so its maker frees the tensor with it


def read(capsule: object) -> Tensor:
    raw = _pointer_in(capsule, b"dltensor").contents
    if raw.device_type not in HOST_DEVICES + CUDA_DEVICES:
        raise TypeError("it is on a device that is neither the host nor a CUDA GPU")
    return Tensor(
        (raw.data or 0) + raw.byte_offset,
        tuple(raw.shape[: raw.rank]),
        tuple(raw.strides[: raw.rank]) if raw.strides else (),
        "bool" if raw.code == BOOL else f"{TYPE_NAMES.get(raw.code, 'float')}{raw.bits}",
        raw.bits // 8,
        raw.device_type in CUDA_DEVICES,
        capsule,
    )
