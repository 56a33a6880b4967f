"""A @triton.jit function, compiled by Triton as a real launch would be, but with no GPU."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any
from unittest import mock

from ._arrays import Array
from ._errors import ThreadmapError, require_version
from ._launch import Launch, argument_from

# For later ones, Triton uses wgmma.
ARCHITECTURE = 80
SCALAR_TYPES = {"u1": "bool", "i1": "bool", "fp16": "float16", "fp32": "float32", "fp64": "float64"} | {
    f"{letter}{bits}": f"{word}{bits}" for letter, word in (("i", "int"), ("u", "uint")) for bits in (8, 16, 32, 64)
}


def is_its(kernel: object) -> bool:
    return any(kind.__name__ == "KernelInterface" for kind in type(kernel).__mro__)


def require_support() -> None:
    require_version("triton", (3, 6), (3, 9))


class _Driver:
    """Triton keeps what it compiles by device, so this one's name keeps it apart from a GPU's."""

    def get_current_device(self) -> str:
        return "threadmap"

    def get_current_stream(self, _device: object) -> int:
        return 0

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", ARCHITECTURE, 32)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")


class _Pointer:
    def __init__(self, array: Array) -> None:
        import triton.language as tl

        self.dtype = getattr(tl, "int1" if array.type == "bool" else array.type)
        self._array = array

    def data_ptr(self) -> int:
        """Triton makes wider accesses if this is aligned, so it must be both here and in the run."""
        return self._array.address | self._array.origin


@contextlib.contextmanager
def stand_in_driver() -> Iterator[None]:
    from triton.runtime import driver

    with mock.patch.object(driver, "_active", _Driver()):
        yield


def _unwrapped(kernel: Any, args: Sequence[Any], keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Without @autotune and @heuristics. Nothing is timed here, so a tuner gives its last choice, or its first."""
    from triton.runtime import Autotuner, Heuristics, JITFunction

    keywords = dict(keywords)
    while not isinstance(kernel, JITFunction):
        if not isinstance(kernel, Autotuner | Heuristics):
            raise ThreadmapError("Triton's interpreter compiles nothing. Unset TRITON_INTERPRET")
        named = dict(zip(kernel.arg_names, args, strict=False))
        if isinstance(kernel, Heuristics):
            for name, heuristic in kernel.values.items():
                keywords[name] = heuristic(named | keywords)
        else:
            with mock.patch.object(kernel, "nargs", named, create=True):
                config = getattr(kernel, "best_config", None) or kernel.prune_configs(keywords)[0]
            if config.pre_hook is not None:
                raise ThreadmapError("a Triton configuration with a pre_hook is not supported")
            keywords = config.all_kwargs() | keywords
        kernel = kernel.fn
    return kernel, keywords


def _prepared(value: Any, name: str) -> Any:
    value = argument_from(value, name)
    if isinstance(value, Array) and value.type in ("struct", "complex64", "complex128"):
        raise TypeError(f"argument {name}: Triton takes no array of {value.type}")
    if isinstance(value, tuple | list):
        raise TypeError(f"argument {name}: a {type(value).__name__} is not supported; give numbers and arrays")
    return value.item() if hasattr(value, "item") else value


def describe(launch: Launch, kernel: Any, grid: Any, args: Sequence[Any], keywords: dict[str, Any]) -> None:
    require_support()
    function, keywords = _unwrapped(kernel, args, keywords)
    own = {name: value for name, value in keywords.items() if name in function.arg_names}
    try:
        bound = function.signature.bind(*args, **own)
    except TypeError as error:
        raise TypeError(f"{function.fn.__name__}: {error}") from None
    bound.apply_defaults()
    constants = {parameter.name for parameter in function.params if parameter.is_constexpr}
    values = {name: value if name in constants else _prepared(value, name) for name, value in bound.arguments.items()}
    passed = {name: _Pointer(value) if isinstance(value, Array) else value for name, value in values.items()}
    with stand_in_driver():
        compiled = function.run(grid=(1,), warmup=True, **(keywords | passed))
    if compiled.metadata.global_scratch_size or compiled.metadata.profile_scratch_size:
        raise ThreadmapError("a Triton kernel that needs scratch memory, as tensor descriptors do, is not supported")

    launch.add_compiled(function.fn, compiled.asm["ptx"])
    sizes = grid(dict(bound.arguments)) if callable(grid) else grid
    launch.set_shape(sizes, 32 * compiled.metadata.num_warps, compiled.metadata.shared)
    parameters = [
        (name, "*" if kind.startswith("*") else SCALAR_TYPES.get(kind, kind), values[name])
        for name, kind in compiled.src.signature.items()
        if kind != "constexpr"
    ]
    launch.add_parameters([*parameters, ("scratch.global", "int64", 0), ("scratch.profile", "int64", 0)])
