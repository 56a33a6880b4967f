import inspect

import numpy as np
import pytest

import threadmap

cuda = pytest.importorskip("numba.cuda")


def line_with(kernel, words):
    lines, first = inspect.getsourcelines(kernel.py_func)
    return first + next(number for number, line in enumerate(lines) if words in line)


@cuda.jit(device=True)
def twice(x):
    return 2 * x


@cuda.jit
def double(out, given):
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = twice(given[row, column])


@cuda.jit
def unguarded(out):
    out[cuda.grid(1)] = 1


@cuda.jit
def reverse(out, given, waits):
    tile = cuda.shared.array((2, 32), np.float32)
    i = cuda.threadIdx.x
    tile[i // 32, i % 32] = given[i]
    if waits:
        cuda.syncthreads()
    out[i] = tile[1 - i // 32, 31 - i % 32]


@cuda.jit
def mix(out, pair, factor, half):
    out[0] = pair[0] * pair[1][0] * factor * half


@pytest.mark.parametrize("order", ["C", "F"])
def test_values_and_maps(order):
    given = np.arange(120.0).reshape(6, 20)
    result = threadmap.assert_correct(double, (2, 3), (4, 4), (np.zeros((6, 10), order=order), given[:, ::2]))
    assert result.arrays["out"].values.tolist() == (2 * given[:, ::2]).tolist()
    assert result.arrays["out"].writer[:2, :2].tolist() == [[0, 4], [1, 5]]
    assert "double<<<(2,3,1), (4,4,1)>>>(out, given)" in repr(result)


@pytest.mark.parametrize(("grid", "cause"), [((3, 2), "wrong_axis"), ((1, 2), "grid_too_small")])
def test_a_wrong_grid_has_its_cause(grid, cause):
    (error,) = threadmap.check(double, grid, (4, 4), (np.zeros((6, 10)), np.zeros((6, 10)))).errors
    assert (error.kind, error.cause, error.file, error.line) == ("gap", cause, __file__, line_with(double, "twice"))
    assert "(2,3)" in error.fix


def test_a_missing_guard():
    (error,) = threadmap.check(unguarded, 2, 8, (np.zeros(10),)).errors
    assert (error.kind, error.cause, error.line) == ("out_of_bounds", "missing_guard", line_with(unguarded, "out["))


def test_shared_arrays_keep_their_names_and_shapes():
    args = np.zeros(64, "f4"), np.arange(64, dtype="f4")
    result = threadmap.assert_correct(reverse, 1, 64, (*args, True))
    assert result.arrays["tile"].writer.tolist() == np.arange(64).reshape(2, 32).tolist()
    assert ("race", "tile") in {(e.kind, e.array) for e in threadmap.check(reverse, 1, 64, (*args, False)).errors}


def test_tuples_and_complex_numbers():
    args = np.zeros(1, "c16"), (3, np.array([2], "i2")), 1 + 2j, np.float32(0.5)
    assert threadmap.check(mix, 1, 1, args).arrays["out"].values.tolist() == [3 + 6j]


def test_wrong_arguments():
    with pytest.raises(TypeError, match="double: missing a required argument: 'given'"):
        threadmap.check(double, 1, 1, (np.zeros((1, 1)),))
    with pytest.raises(TypeError, match="the block must be"):
        threadmap.check(unguarded, 1, args=(np.zeros(1),))


def test_a_version_that_is_not_supported(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda _: "0.4.0")
    with pytest.raises(threadmap.ThreadmapError, match=r"numba-cuda 0\.4\.0 is not supported"):
        threadmap.check(unguarded, 1, 1, (np.zeros(1),))


def test_a_numpy_that_is_too_new_for_numba(monkeypatch):
    monkeypatch.delattr(np, "row_stack")
    with pytest.raises(threadmap.ThreadmapError, match=r"numpy<2\.5"):
        threadmap.check(unguarded, 1, 1, (np.zeros(1),))


def test_unedited_code_runs_under_watch(capsys):
    given, out = np.arange(6.0).reshape(2, 3), np.zeros((2, 3))
    with threadmap.watch() as launches:

        @cuda.jit("void(float64[:])")
        def count(values):
            i = cuda.grid(1)
            if i < values.size:
                values[i] = i

        double[(1, 1), (2, 3)](out, given)
        on_device = cuda.device_array(5)
        count.forall(5)(on_device)
        cuda.synchronize()
        assert on_device.copy_to_host().tolist() == [0, 1, 2, 3, 4]
    assert out.tolist() == (2 * given).tolist()
    assert [launch.status for launch in launches] == ["passed", "passed"]
    assert capsys.readouterr().out == ""
