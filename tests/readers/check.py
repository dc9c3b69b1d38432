"""Bakes the island in shards under GNU parallel, and reads its exports with other people's programs.

Usage: check.py ECOTONE NODE_FOLDER [X0,Y0,X1,Y1], where the folder has scene.mjs and its packages.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import OpenEXR

# It has sea, a town, a river and woods, and fits no engine's tiles.
AREA = "2700,1250,3800,2300"


def run(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done.stdout


def gdal(path):
    """A picture as [band, row, column], from the south."""
    info = json.loads(run("gdalinfo", "-json", path))
    flat = path.with_name("flat.bin")
    run("gdal_translate", "-of", "ENVI", "-co", "INTERLEAVE=BSQ", path, flat)
    number = {"Byte": "u1", "UInt16": "<u2"}[info["bands"][0]["type"]]
    return np.fromfile(flat, number).reshape(len(info["bands"]), *info["size"][::-1])[:, ::-1]


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Island:
    """What the npy export says, to judge the others by."""

    def __init__(self, folder):
        self.height = np.load(folder / "height.npy")
        self.x0, self.y0 = json.loads((folder / "about.export.json").read_text())["first_sample"]
        names = json.loads((folder / "textures.json").read_text())
        self.road = np.array(np.load(folder / "textures.npy", mmap_mode="r")[names.index("road")])
        with (folder / "trees.csv").open() as file:
            rows = [[row["x"], row["y"], row["z"], row["sink"]] for row in csv.DictReader(file)]
        trees = np.array(rows, float)
        self.trees = np.column_stack([trees[:, :2], trees[:, 2] - trees[:, 3]])
        assert self.road.max() > 0.9 and len(self.trees) > 1000

    def compare(self, name, found, expected, corner, within):
        """`found` starts at the world's point `corner`, and may reach beyond the area."""
        column, row = round(corner[0] - self.x0), round(corner[1] - self.y0)
        found = found[max(-row, 0) :, max(-column, 0) :]
        expected = expected[max(row, 0) :, max(column, 0) :][: found.shape[0], : found.shape[1]]
        worst = np.abs(found[: expected.shape[0], : expected.shape[1]] - expected).max()
        assert worst <= within, f"{name} is off by {worst}"
        return expected.size


def unity(folder, island):
    index, samples = json.loads((folder / "ecotone.json").read_text()), 0
    side, tall = index["cells"] + 1, index["size"][1]
    for tile in index["tiles"]:
        raw, (x, bottom, z) = folder / f"heights/height_{tile['name']}.raw", tile["position"]
        raw.with_suffix(".hdr").write_text(f"ENVI\nsamples={side}\nlines={side}\nbands=1\ndata type=12\nbyte order=0\n")
        heights = bottom + gdal(raw)[0, ::-1] / 65536 * tall
        samples += island.compare(raw, heights, island.height, (x, z), tall / 65536)
        splats = [gdal(path) for path in folder.glob(f"splats/splat*_{tile['name']}.png")]
        assert (np.concatenate(splats).sum(axis=0) == 255).all()
    assert samples >= island.height.size


def unreal(folder, island):
    index = json.loads((folder / "ecotone.json").read_text())
    (landscape,), scale = index["landscapes"], index["scale"][2]
    (x, y, z), pictures = landscape["corner"], folder / landscape["folder"]
    heights = (z + (gdal(pictures / "heightmap.png")[0] - 32768.0) / 128 * scale) / 100
    corner = (x / 100, -y / 100 - len(heights) + 1)
    assert island.compare("heights", heights, island.height, corner, scale / 12800) == island.height.size
    island.compare("the road", gdal(pictures / "road.png")[0] / 255, island.road, corner, 0.005)


def godot(folder, island):
    index = json.loads((folder / "ecotone.json").read_text())
    (pair,), road = index["maps"], [texture["name"] for texture in index["textures"]].index("road")
    heights, control = (OpenEXR.File(str(folder / pair[it])).channels()["RGB"].pixels[::-1, :, 0] for it in ("height", "control"))
    corner = (index["origin"][0] + pair["position"][0], index["origin"][1] - pair["position"][2] - len(heights) + 1)
    assert island.compare("heights", heights, island.height, corner, 0) == island.height.size
    island.compare("the road", (control.view("u4") >> 27 == road) * 1.0, island.road, corner, 0.75)


def gltf(folder, island):
    def points(group):
        return np.fromfile(folder / f"world.glb.{group}.f64").reshape(-1, 3)[:, [0, 2, 1]] * [1, -1, 1]

    ground = points("ground")
    columns, rows = (ground[:, :2] - [island.x0, island.y0]).round().astype(int).T
    inside = (rows < island.height.shape[0]) & (columns < island.height.shape[1])
    assert inside.sum() > 10000 and (island.height[rows[inside], columns[inside]] == ground[inside, 2]).all()
    assert np.abs(np.sort(points("trees"), axis=0) - np.sort(island.trees, axis=0)).max() < 0.001


def main(ecotone, packages, area=AREA):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        generate = [ecotone, "generate", "--area", area, "--chunk", 512, "--out"]
        run(*generate, out / "whole")
        run("parallel", "--will-cite", "--quote", "--jobs", 4, *generate, out / "world", "--shard", "{}/4", ":::", 1, 2, 3, 4)
        assert tree(out / "whole") == tree(out / "world"), "the shards made another world"
        run(ecotone, "export", out / "world", "--to", "npy", "--out", out / "npy", "--only", "height,textures,trees")
        island = Island(out / "npy")
        for check in (unity, unreal, godot, gltf):
            folder = out / check.__name__
            run(ecotone, "export", out / "world", "--to", check.__name__, "--out", folder, *(["--layers", 99] if check is unreal else []))
            run("node", Path(packages) / "scene.mjs", *folder.rglob("*.glb"))
            assert "3D Line String" in run("ogrinfo", "-al", "-so", folder / "data/rivers.geojson")
            check(folder, island)
            print(f"{check.__name__}: read")


if __name__ == "__main__":
    main(*sys.argv[1:])
