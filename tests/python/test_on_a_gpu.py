"""Each framework's own device arrays, with the records of both engines."""

import numpy as np
import pytest

import threadmap
from threadmap._driver import has_a_gpu

pytestmark = pytest.mark.skipif(not has_a_gpu(), reason="there is no GPU")


def assert_engines_agree(kernel, *launch, **more):
    on_gpu, on_cpu = (
        threadmap.assert_correct(kernel, *launch, options={"backend": b}, **more) for b in ("cuda", "cpu")
    )
    assert on_gpu.report["backend"] == "cuda"
    assert on_gpu.report["arrays"] == on_cpu.report["arrays"]
    return on_gpu


def test_cupy():
    cupy = pytest.importorskip("cupy")
    from test_cuda_source import SCALE

    source = 'extern "C"' + SCALE
    args = cupy.zeros(100, "f4"), cupy.arange(100, dtype="f4"), np.float32(2), 100
    values = assert_engines_agree(cupy.RawKernel(source, "scale"), (4,), (32,), args).arrays["out"].values
    assert not args[0].any()
    with threadmap.watch() as launches:
        cupy.RawKernel(source, "scale")((4,), (32,), args)
    assert args[0].get().tolist() == values.tolist() == launches[0].arrays["out"].values.tolist()


def test_numba():
    from test_numba import cuda, double

    given = np.arange(60.0).reshape(6, 10)
    args = cuda.device_array((6, 10)), cuda.to_device(given)
    assert assert_engines_agree(double, (2, 3), (4, 4), args).arrays["out"].values.tolist() == (2 * given).tolist()


def test_triton():
    from test_numba import cuda
    from test_triton import matrices, multiply, tiles

    c, a, b, n = matrices(48)
    result = assert_engines_agree(multiply, tiles, (*map(cuda.to_device, (c, a, b)), n))
    assert result.arrays["c"].values.tolist() == (a.astype("f4") @ b.astype("f4")).tolist()


def test_pytorchs_tensors_and_a_real_launch_under_watch():
    torch = pytest.importorskip("torch")
    from test_triton import negate

    given = torch.arange(200, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    out = torch.zeros_like(given)
    values = assert_engines_agree(negate, (2,), (out, given, 200), BLOCK=128).arrays["out"].values
    assert not out.any()
    on_host = out.cpu()
    with threadmap.watch() as launches:
        negate[(2,)](out, given, 200, BLOCK=128)
        negate[(2,)](on_host, given.cpu(), 200, BLOCK=128)
    assert out.tolist() == on_host.tolist() == values.tolist() == [-i for i in range(200)]
    assert len(launches) == 2
