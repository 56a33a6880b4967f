"""Checks the launches of unedited code, by standing in for each framework's way to launch."""

import contextlib
import functools
import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import numpy as np

from . import _check, _triton
from ._driver import has_a_gpu
from ._result import Result, flags_of

THREADS_OF_A_FORALL = 256


class Launches(list[Result]):
    """The result of each launch, in order."""

    def _repr_html_(self) -> str:
        failed = [result for result in self if result.errors]
        heading = f"<p>{len(self)} launches, {len(failed)} with errors</p>"
        return heading + "".join(result._repr_html_() for result in failed[:1] or self[-1:])


class _Watcher:
    def __init__(self, flags: list[str]) -> None:
        self.launches = Launches()
        self.is_busy = False  # compiling and tuning launch kernels too
        self._flags = flags

    def launch(
        self, real: Callable[[], Any], kernel: Any, shape: Sequence[Any], args: Any, keywords: Any = None
    ) -> Any:
        """`shape` is the grid, the block and the shared bytes. A GPU runs the launch afterwards, if it can."""
        if self.is_busy:
            return real()
        self.is_busy = True
        try:
            launch, result = _check.run(kernel, shape[0], shape[1], args, shape[2], keywords or {}, self._flags)
            self.launches.append(result)
            arrays, launch.arrays = launch.arrays, {}
            if any(array.is_on_device for array in arrays.values()) or (has_a_gpu() and not _triton.is_its(kernel)):
                return real()
            for position, array in arrays.items():
                if result.array_at(position).totals["writes"]:
                    array.assign(result.array_at(position).values)
            print("".join(entry["text"] for entry in result.report["printed"]), end="")
            return None
        finally:
            self.is_busy = False


class _HostArray(np.ndarray[Any, Any]):
    """What Numba's device arrays are where there is no device."""

    def copy_to_host(self, ary: Any = None, stream: object = 0) -> Any:
        if ary is None:
            return np.array(self)
        ary[...] = self
        return ary

    def copy_to_device(self, ary: Any, stream: object = 0) -> None:
        self[...] = ary


def _stand_in_for_numbas_device(stack: contextlib.ExitStack) -> None:
    from numba import cuda

    def device_array(shape: Any, dtype: Any = np.float64, order: Any = "C", **_: Any) -> Any:
        return np.zeros(shape, dtype, order).view(_HostArray)

    def jit(subject: Any = None, *more: Any, real: Any = cuda.jit, **options: Any) -> Any:
        """A signature would compile at once, for a GPU."""
        is_a_function = hasattr(subject, "__code__")
        return real(subject if is_a_function else None, *more, **options)

    stand_ins: dict[str, Any] = {
        "to_device": lambda array, *_, **__: np.array(array, order="K").view(_HostArray),
        "device_array": device_array,
        "device_array_like": lambda array, *_, **__: np.zeros_like(array).view(_HostArray),
        "synchronize": lambda: None,
        "jit": jit,
    }
    stack.enter_context(mock.patch.multiple(cuda, **stand_ins))


def _watch_numba(watcher: _Watcher, stack: contextlib.ExitStack) -> None:
    from numba.cuda.dispatcher import CUDADispatcher

    configure = CUDADispatcher.configure

    def configured(kernel: Any, grid: Any, block: Any, stream: Any = 0, shared: int = 0) -> Callable[..., Any]:
        return lambda *args: watcher.launch(
            lambda: configure(kernel, grid, block, stream, shared)(*args), kernel, (grid, block, shared), args
        )

    def forall(kernel: Any, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0) -> Callable[..., Any]:
        block = tpb or THREADS_OF_A_FORALL
        return configured(kernel, -(-ntasks // block), block, stream, sharedmem) if ntasks else lambda *_: None

    stack.enter_context(mock.patch.object(CUDADispatcher, "configure", configured))
    if not has_a_gpu():
        stack.enter_context(mock.patch.object(CUDADispatcher, "forall", forall))
        _stand_in_for_numbas_device(stack)


def _watch_triton(watcher: _Watcher, stack: contextlib.ExitStack) -> None:
    from triton.runtime import Autotuner, JITFunction

    def watched(run: Callable[..., Any]) -> Callable[..., Any]:
        def run_watched(kernel: Any, *args: Any, grid: Any, warmup: bool, **keywords: Any) -> Any:
            real = functools.partial(run, kernel, *args, grid=grid, warmup=warmup, **keywords)
            return real() if warmup else watcher.launch(real, kernel, (grid, None, 0), args, keywords)

        return run_watched

    for kind in (JITFunction, Autotuner):
        stack.enter_context(mock.patch.object(kind, "run", watched(kind.run)))
    if not has_a_gpu():
        stack.enter_context(_triton.stand_in_driver())


class _WatchedRawKernel:
    def __init__(self, kernel: Any, watcher: _Watcher) -> None:
        vars(self).update(kernel=kernel, watcher=watcher)

    def __call__(self, grid: Any, block: Any, args: Any, **more: Any) -> Any:
        real = functools.partial(self.kernel, grid, block, args, **more)
        return self.watcher.launch(real, self.kernel, (grid, block, more.get("shared_mem", 0)), args)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["kernel"], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.kernel, name, value)


def _watch_cupy(watcher: _Watcher, stack: contextlib.ExitStack, callers_names: dict[str, Any]) -> None:
    """RawKernel's methods cannot be replaced, so each kernel is: as it is made, and where a module names it."""
    import cupy

    make_kernel = cupy.RawKernel

    class RawModule(cupy.RawModule):  # type: ignore[misc]
        def get_function(self, name: str) -> Any:
            return _WatchedRawKernel(super().get_function(name), watcher)

    def replace_everywhere(is_wanted: Callable[[Any], bool], replacement: Callable[[Any], Any]) -> None:
        for names in [callers_names, *(getattr(module, "__dict__", {}) for module in list(sys.modules.values()))]:
            for name, value in list(names.items()):
                if is_wanted(value) and not str(names.get("__name__")).startswith("cupy"):
                    names[name] = replacement(value)

    replace_everywhere(lambda value: type(value) is make_kernel, lambda kernel: _WatchedRawKernel(kernel, watcher))
    stack.callback(replace_everywhere, lambda value: type(value) is _WatchedRawKernel, lambda watched: watched.kernel)
    stack.enter_context(
        mock.patch.multiple(
            cupy,
            RawKernel=lambda *args, **more: _WatchedRawKernel(make_kernel(*args, **more), watcher),
            RawModule=RawModule,
        )
    )


@contextlib.contextmanager
def watch(**options: object) -> Iterator[Launches]:
    """Checks each launch of Numba, Triton and cupy.RawKernel within it, and gives the list of their results.

    With no GPU, a launch on host arrays leaves its results in them. The keywords are the command line's flags.
    """
    watcher = _Watcher(flags_of(options))
    with contextlib.ExitStack() as stack:
        stack.callback(setattr, watcher, "is_busy", True)
        if importlib.util.find_spec("numba_cuda"):
            _watch_numba(watcher, stack)
        if importlib.util.find_spec("triton"):
            _watch_triton(watcher, stack)
        if importlib.util.find_spec("cupy"):
            _watch_cupy(watcher, stack, sys._getframe(2).f_globals)
        yield watcher.launches
