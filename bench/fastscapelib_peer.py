"""Prints the seconds that fastscapelib takes to erode a square of heights until they settle.

The heights are little-endian float32, 8 m apart, in the file that is the first argument. The law is
that of `Erosion`: each spot rises toward its uneroded height, and its stream cuts it at K A S².
It fails unless it cuts the land about as the second file has it.
"""

import math
import sys
import time

import fastscapelib as fs
import numpy as np

STEP = 8.0
ERODIBILITY = 0.05
HILLSLOPE = 900.0
# The share of the way to the balance that a step goes. With a whole step, it never settles.
PACE = 0.45
# It has settled once a step deepens the mean cut by under this share.
SETTLED = 0.02
MAX_STEPS = 200


def erode(uneroded: np.ndarray) -> tuple[np.ndarray, int]:
    grid = fs.RasterGrid(list(uneroded.shape), [STEP, STEP], fs.NodeStatus.FIXED_VALUE)
    graph = fs.FlowGraph(grid, [fs.SingleFlowRouter(), fs.MSTSinkResolver()])
    eroder = fs.SPLEroder(graph, k_coef=ERODIBILITY, area_exp=1.0, slope_exp=2.0)
    heights = uneroded
    for steps in range(1, MAX_STEPS + 1):
        before = (uneroded - heights).mean()
        raised = heights + PACE * (uneroded - heights)
        graph.update_routes(raised)
        heights = raised - eroder.erode(raised, graph.accumulate(1.0) + HILLSLOPE, PACE)
        if (uneroded - heights).mean() < (1 + SETTLED) * before:
            return heights, steps
    sys.exit("it never settled")


def main() -> None:
    uneroded, ours = (np.fromfile(path, "<f4").astype(float) for path in sys.argv[1:3])
    side = math.isqrt(uneroded.size)
    start = time.perf_counter()
    theirs, steps = erode(uneroded.reshape(side, side))
    seconds = time.perf_counter() - start
    # Small valleys fall by chance, so the cuts are compared by their means over blocks of 256 m.
    blocks = (side // 32, 32, side // 32, 32)
    cuts = [(uneroded - heights).reshape(blocks).mean(axis=(1, 3)).ravel() for heights in (theirs.ravel(), ours)]
    depth, likeness = cuts[0].mean() / cuts[1].mean(), np.corrcoef(cuts)[0, 1]
    summary = f"in {steps} steps, it cuts {depth:.2f} times as deep, with a correlation of {likeness:.2f}"
    if not (0.6 < depth < 1.5 and likeness > 0.8):
        sys.exit(summary)
    print(summary, seconds)


if __name__ == "__main__":
    main()
