import inspect
import xml.etree.ElementTree as ET

import numpy as np
import pytest

import threadmap

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


def line_with(kernel, words):
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(number for number, line in enumerate(lines) if words in line)


@triton.jit
def negate(out, given, n, BLOCK: tl.constexpr, masks: tl.constexpr = True):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(given + places, mask=places < n)
    tl.store(out + places, -values, mask=places < n if masks else None)


@triton.jit
def centre_rows(out, given, out_stride, stride, width, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    values = tl.load(given + row * stride + columns, mask=columns < width, other=0)
    tl.store(out + row * out_stride + columns, values - tl.sum(values) / width, mask=columns < width)


@triton.autotune([triton.Config({"side": 32}, num_warps=2), triton.Config({"side": 16})], key=["n"])
@triton.jit
def multiply(c, a, b, n, side: tl.constexpr):
    rows = tl.program_id(0) * side + tl.arange(0, side)[:, None]
    columns = tl.program_id(1) * side + tl.arange(0, side)[None, :]
    steps = tl.arange(0, side)
    total = tl.zeros((side, side), tl.float32)
    for k in range(0, n, side):
        left = tl.load(a + rows * n + k + steps[None, :], mask=(rows < n) & (k + steps[None, :] < n), other=0)
        right = tl.load(b + (k + steps[:, None]) * n + columns, mask=(columns < n) & (k + steps[:, None] < n), other=0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total, mask=(rows < n) & (columns < n))


def vectors(n):
    return np.zeros(n, "f4"), np.arange(n, dtype="f4"), n


def matrices(n):
    a, b = np.random.default_rng(1).integers(-2, 3, (2, n, n)).astype("f2")
    return np.zeros((n, n), "f4"), a, b, n


def tiles(meta):
    return (triton.cdiv(meta["n"], meta["side"]),) * 2


def test_a_launch_is_specialised_as_a_real_one_is():
    out, given, n = vectors(1001)
    plain = threadmap.assert_correct(negate, (2,), (out[1:], given[1:], n - 1), BLOCK=512)
    assert plain.arrays["out"].values.tolist() == [-i for i in range(1, n)]
    assert plain.arrays["out"].writer[:5].tolist() == [0, 1, 2, 3, 4]
    wide = threadmap.assert_correct(negate, (2,), args=vectors(1024), BLOCK=512)
    assert wide.arrays["out"].writer[:5].tolist() == [0, 0, 0, 0, 1]


def test_a_missing_mask():
    (error,) = threadmap.check(negate, (2,), vectors(200), BLOCK=128, masks=False).errors
    assert (error.kind, error.cause, error.line) == ("out_of_bounds", "missing_guard", line_with(negate, "tl.store"))


@pytest.mark.parametrize("n", [100, 1000])
def test_a_grid_that_is_rounded_down(n):
    error = threadmap.check(negate, (n // 256,), vectors(n), BLOCK=256).errors[0]
    assert (error.cause, error.fix) == ("grid_too_small", f"Launch a grid of ({n // 256 + 1})")


def test_a_sum_and_a_wrong_stride():
    out, given = np.zeros((5, 50), "f4"), np.arange(300, dtype="f4").reshape(5, 60)[:, :50]
    result = threadmap.assert_correct(centre_rows, (5,), (out, given, 50, 60, 50), BLOCK=64)
    np.testing.assert_allclose(result.arrays["out"].values, given - given.mean(1, keepdims=True), atol=1e-4)
    (error,) = threadmap.check(centre_rows, (5,), (out, given, 50, 50, 50), BLOCK=64).errors
    assert (error.cause, error.array, error.line) == ("wrong_stride", "given", line_with(centre_rows, "tl.load"))
    assert "(60, 1)" in error.explanation


@pytest.mark.parametrize("n", [48, 50])
def test_a_tuned_product_on_tensor_cores(n):
    args = matrices(n)
    result = threadmap.assert_correct(multiply, tiles, args)
    assert result.arrays["c"].values.tolist() == (args[1].astype("f4") @ args[2].astype("f4")).tolist()


def test_masked_elements_are_drawn(tmp_path):
    threadmap.check(multiply, tiles, matrices(50)).save(tmp_path / "lanes.svg", layout="lanes", show="c")
    words = "".join(ET.parse(tmp_path / "lanes.svg").getroot().itertext())
    assert "masked off" in words
    assert "Writing c" in words


def test_unedited_code_runs_under_watch():
    c, a, b, n = matrices(40)
    with threadmap.watch() as launches:
        multiply[tiles](c, a, b, n)
    assert [launch.status for launch in launches] == ["passed"]
    assert c.tolist() == (a.astype("f4") @ b.astype("f4")).tolist()


def test_a_wide_load_keeps_its_line():
    out, given, n = vectors(256)
    (error,) = threadmap.check(negate, (1,), (out, given[:128], n), BLOCK=256, num_warps=1).errors
    assert (error.array, error.line) == ("given", line_with(negate, "tl.load"))
