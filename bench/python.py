"""What a call from Python costs. docs/performance.md has the figures."""

import statistics
import time
from collections.abc import Callable

import numpy as np

import threadmap

KERNEL = """
__global__ void scale(float* out, const float* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * in[i];
}"""


def seconds_for(work: Callable[[], object], times: int = 7) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(times))


def main() -> None:
    out, small, large = np.zeros(1000, "f4"), np.ones(1000, "f4"), np.ones(25_000_000, "f4")
    first = seconds_for(lambda: threadmap.check(KERNEL, 4, 256, (out, small, 1000)), 1)
    second = seconds_for(lambda: threadmap.check(KERNEL, 4, 256, (out, small, 1000)).arrays["out"].values)
    with_large = seconds_for(lambda: threadmap.check(KERNEL, 4, 256, (out, large, 1000)).arrays["out"].values)
    copy = seconds_for(large.copy)
    print(f"Python, first call: {first:.3f} s")
    print(f"Python, later call: {second:.3f} s")
    print(f"Python, a 100 MB input: {with_large - second:.3f} s more, or {(with_large - second) / copy:.1f} copies")


if __name__ == "__main__":
    main()
