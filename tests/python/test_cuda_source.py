import os
import signal
import threading
import xml.etree.ElementTree as ET

import numpy as np
import pytest

import threadmap
from threadmap._server import server

SCALE = """
__global__ void scale(float* out, const float* in, float by, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = by * in[i];
}"""

NUMBER = """
__global__ void number(int* out, int down, int across) {
  out[int(threadIdx.y) * down + int(threadIdx.x) * across] = 10 * threadIdx.y + threadIdx.x;
}"""


def scaled(grid=2, n=10, by=2.5, **more):
    return threadmap.check(SCALE, grid, 8, (np.zeros(n, "f4"), np.arange(n, dtype="f4"), by, n), **more)


def test_maps_and_values_come_back_and_the_arrays_stay():
    out, given = np.full(10, -1, "f4"), np.arange(10, dtype="f4")
    result = threadmap.check(SCALE, 2, 8, (out, given, 2.5, 10))
    assert (result.status, result.errors) == ("passed", [])
    assert result.arrays["out"].writer.tolist() == list(range(10))
    assert result.arrays["out"].count.tolist() == [1] * 10
    assert result.arrays["in"].writer.tolist() == [-1] * 10
    assert result.arrays["in"].reads.tolist() == [1] * 10
    assert result.arrays["out"].values.tolist() == (2.5 * given).tolist()
    assert out.tolist() == [-1] * 10


def test_a_result_keeps_the_inputs_as_they_were():
    given = np.ones(4, "f4")
    result = threadmap.check(SCALE, 1, 4, (np.zeros(4, "f4"), given, 3, 4))
    given[:] = 7
    server.stop()
    assert result.arrays["out"].values.tolist() == [3] * 4


def test_a_finding_has_its_line_and_cause():
    (error,) = scaled(grid=1).errors
    assert (error.kind, error.array, error.file, error.line) == ("gap", "out", "kernel.cu", 4)
    assert error.cause == "grid_too_small"


def test_assert_correct_shows_the_source_line():
    args = (np.zeros(10, "f4"), np.zeros(10, "f4"), 1.0, 11)
    with pytest.raises(AssertionError, match=r"(?s)kernel\.cu:4: error.*if \(i < n\)"):
        threadmap.assert_correct(SCALE, 2, 8, args)


@pytest.mark.parametrize(
    "view",
    [
        np.zeros((4, 3), "i4").T,
        np.zeros((9, 20), "i4")[2:8:2, 1:13:3],
        np.zeros((3, 4), "i4")[::-1, ::-1],
        np.zeros((4, 5, 3), "i4")[:, 2].T,
    ],
)
def test_a_view_is_mapped_as_its_user_sees_it(view):
    result = threadmap.assert_correct(NUMBER, 1, (4, 3), (view, *(stride // 4 for stride in view.strides)))
    assert result.arrays["out"].writer.tolist() == np.arange(12).reshape(3, 4).tolist()
    assert result.arrays["out"].values.tolist() == [[10 * y + x for x in range(4)] for y in range(3)]


def test_a_write_between_a_views_elements_is_out_of_bounds():
    result = threadmap.check(NUMBER, 1, (4, 3), (np.zeros((3, 6), "i4")[:, :4], 4, 1))
    assert {(error.kind, error.line) for error in result.errors} == {("out_of_bounds", 3), ("gap", 3)}
    assert result.arrays["out"].totals["oob_writes"] == 4


def test_dlpack_alone_is_enough():
    class Foreign:
        def __dlpack__(self):
            return np.arange(8, dtype="f4")[4:].__dlpack__()

    result = threadmap.check(SCALE, 1, 4, (np.zeros(4, "f4"), Foreign(), 1, 4))
    assert result.arrays["out"].values.tolist() == [4, 5, 6, 7]


def test_one_array_given_twice_is_one_array_and_overlapping_views_are_refused():
    both = np.arange(5, dtype="f4")
    assert threadmap.check(SCALE, 1, 8, (both, both, 2, 5)).arrays["out"].values.tolist() == [0, 2, 4, 6, 8]
    with pytest.raises(threadmap.ThreadmapError, match="different views of the same elements"):
        threadmap.check(SCALE, 1, 4, (both[1:], both[:-1], 2, 4))


@pytest.mark.parametrize("by", [float("inf"), float("-inf"), float("nan"), -1e-7, np.float32(0.1), True])
def test_any_number_arrives(by):
    np.testing.assert_array_equal(scaled(by=by).arrays["out"].values[1], np.float32(by))


@pytest.mark.parametrize(
    ("args", "kind", "words"),
    [
        ((np.zeros(4, "f4"),), threadmap.ThreadmapError, "takes 4 arguments, and is given 1"),
        (
            (np.zeros(4), np.zeros(4, "f4"), 1, 4),
            threadmap.ThreadmapError,
            "out holds double, but scale takes a pointer to float",
        ),
        (([0.0], np.zeros(4, "f4"), 1, 4), TypeError, "argument 1 is a list"),
        ((np.zeros(4, "f4"), np.array(["a"]), 1, 4), TypeError, "argument 2: an array of str"),
        ((np.zeros(4, "f4"), np.zeros(4, "f4"), 1, 2.5), threadmap.ThreadmapError, "2.5 does not fit"),
        ((1, np.zeros(4, "f4"), 1, 4), threadmap.ThreadmapError, "out"),
    ],
)
def test_a_wrong_argument_is_named(args, kind, words):
    with pytest.raises(kind, match=words):
        threadmap.check(SCALE, 1, 4, args)


def test_an_instruction_that_cannot_run_is_named():
    with pytest.raises(threadmap.ThreadmapError, match=r"barrier\.cluster.* is not supported"):
        threadmap.check('__global__ void k() { asm volatile("barrier.cluster.arrive;"); }', 1, 128)


def test_the_source_of_an_extension_and_a_raw_kernel():
    source = "#include <torch/extension.h>\n" + SCALE + "\ntorch::Tensor run(torch::Tensor x) { return x; }"
    args = (np.zeros(4, "f4"), np.ones(4, "f4"), 2, 4)
    assert threadmap.check(source, 1, 4, args, name="scale").status == "passed"
    cupy = pytest.importorskip("cupy")
    raw = cupy.RawKernel('extern "C"' + SCALE.replace("by *", "FACTOR *"), "scale", options=("-DFACTOR=5",))
    assert threadmap.check(raw, (1,), (4,), args).arrays["out"].values.tolist() == [5] * 4


def test_options_are_flags():
    assert scaled(grid=1, options={"allow": ["gap:out"]}).status == "passed"
    assert scaled(options={"expect": "out=x"}).errors[0].kind == "wrong_value"


def test_a_figure_is_saved(tmp_path):
    scaled().save(tmp_path / "figure.svg", title="a < b", layout="mapping")
    assert "a < b" in "".join(ET.parse(tmp_path / "figure.svg").getroot().itertext())
    with pytest.raises(threadmap.ThreadmapError, match="--layout"):
        scaled().save(tmp_path / "figure.svg", layout="spiral")


@pytest.mark.parametrize("ends_the_program", [False, True])
def test_a_stopped_run_leaves_python_whole(ends_the_program):
    earlier = scaled()
    victim = (server._child.pid, signal.SIGKILL) if ends_the_program else (os.getpid(), signal.SIGINT)
    long = "__global__ void k(unsigned* out) { for (int i = 0; i < 1 << 22; ++i) *out = *out * 3 + i; }"
    threading.Timer(1, os.kill, victim).start()
    with pytest.raises(threadmap.ThreadmapError if ends_the_program else KeyboardInterrupt):
        threadmap.check(long, 1 << 16, 256, (np.zeros(1, "u4"),), options={"backend": "cpu"})
    assert earlier.arrays["out"].values[2] == 5
    assert scaled().status == "passed"
