"""Compares what a game has printed with what the command gives.

Usage: GAME | compare.py ECOTONE PIPELINE [FLAG...]. Other lines than these are passed on:

    ground X Y HEIGHT        a query's answer, or a tile's sample
    stands X Y HEIGHT        a player's feet, which may be a little off on a slope
    area X0 Y0 X1 Y1         a tile, all of whose instances follow
    instance LAYER ID X Y Z
"""

import csv
import json
import math
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

WITHIN = {"ground": 0.0006, "stands": 0.25}


def main(ecotone, pipeline, *flags):
    def run(*words):
        done = subprocess.run([ecotone, *map(str, words), *flags], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    printed = defaultdict(list)
    for line in sys.stdin:
        word, *rest = line.split() or [""]
        printed[word].append(rest)
        if word not in (*WITHIN, "area", "instance"):
            print(line, end="")
    spots = [(word, *map(float, rest)) for word in WITHIN for rest in printed[word]]
    ((area,), instances) = printed["area"], {(layer, int(number)): [*map(float, at)] for layer, number, *at in printed["instance"]}
    assert len(spots) > 20 and len(instances) > 3, "the game printed too little"

    with tempfile.TemporaryDirectory() as scratch:
        x0, y0 = (math.floor(min(spot[axis] for spot in spots)) for axis in (1, 2))
        x1, y1 = (math.floor(max(spot[axis] for spot in spots)) + 2 for axis in (1, 2))
        run("export", pipeline, "--to", "npy", "--only", "height", f"--area={x0},{y0},{x1},{y1}", "--out", scratch)
        heights = np.load(Path(scratch, "height.npy"))
        for word, x, y, found in spots:
            (column, u), (row, v) = divmod(x - x0, 1), divmod(y - y0, 1)
            expected = [1 - v, v] @ heights[int(row) : int(row) + 2, int(column) : int(column) + 2] @ [1 - u, u]
            assert abs(found - expected) <= WITHIN[word], f"{word} {x}, {y}: {found}, not {expected}"
        word, x, y, found = spots[-1]
        assert abs(json.loads(run("probe", pipeline, f"--at={x},{y}", "--only", "height", "--json"))["height"] - found) <= WITHIN[word]

        run("export", pipeline, "--to", "npy", f"--area={','.join(area)}", "--out", scratch)
        expected = {}
        for table in Path(scratch).glob("*.csv"):
            for row in csv.DictReader(table.open()) if table.stem != "places" else []:
                expected[table.stem, int(row["id"])] = [float(row["x"]), float(row["y"]), float(row["z"]) - float(row["sink"])]
        assert instances.keys() == expected.keys(), f"{len(instances)} instances, not {len(expected)}"
        assert all(math.dist(instances[key], at) < 0.001 for key, at in expected.items())
    print(f"{len(spots)} heights and {len(instances)} instances are the command's")


if __name__ == "__main__":
    main(*sys.argv[1:])
