"""Prints the seconds that pyflwdir takes to fill a square of heights and accumulate its flow.

The heights are little-endian float32 in the file that is the first argument. It fails unless it
fills them as the second file has them.
"""

import math
import statistics
import sys
import time

import numpy as np
import pyflwdir


def drain(heights: np.ndarray) -> np.ndarray:
    filled, directions = pyflwdir.dem.fill_depressions(heights, outlets="edge")
    pyflwdir.from_array(directions, ftype="d8", check_ftype=False).upstream_area(unit="cell")
    return np.asarray(filled)


def main() -> None:
    heights = np.fromfile(sys.argv[1], "<f4")
    heights = heights.reshape(math.isqrt(heights.size), -1)
    # The first run compiles it, and is not timed. Its lake levels drift by rounding.
    if np.abs(drain(heights).ravel() - np.fromfile(sys.argv[2], "<f4")).max() > 0.02:
        sys.exit("it fills the heights otherwise")
    seconds: list[float] = []
    for _ in range(3):
        start = time.perf_counter()
        drain(heights)
        seconds.append(time.perf_counter() - start)
    print(pyflwdir.__version__, statistics.median(seconds))


if __name__ == "__main__":
    main()
