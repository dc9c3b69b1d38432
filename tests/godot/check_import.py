"""Imports a lopsided world in Godot's editor, and casts rays at it in the running game, which must agree with `probe`.

Usage: check_import.py ECOTONE GODOT SCREENSHOT [ADDON]. With the folder of Terrain3D's addon, the ground is that.
"""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PINE = (340, 250)
# On a sample, between some, on the corner of four tiles, near the far edges, and where the second world has a mound.
SPOTS = [(20, 30), (540.3, 350.6), (256, 256), (699.5, 449.5), (0.5, 449), (600, 60)]
MOUND = "Edits(version: 1, edits: [Raise(at: (600, 60), radius: 20, by: 6)])"


def run(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False, timeout=600, **options)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".godot" not in path.parts}


def down(x, y, top=500):
    return [[x, y, top], [x, y, -100]]


class Trial:
    def __init__(self, ecotone, godot, scratch):
        self.ecotone, self.godot, self.scratch = Path(ecotone).resolve(), godot, scratch
        self.project, self.export, self.world = scratch / "level", scratch / "export", scratch / "world"
        self.environment = os.environ | {"ORDERS": str(scratch / "orders.json"), "HOME": str(scratch), "ECOTONE_CACHE": ""}
        shutil.copytree(HERE / "level", self.project)

    def command(self, *words):
        return run(self.ecotone, *words, env=self.environment).stdout

    def make(self, *flags):
        self.command("generate", HERE.parent / "lopsided.ron", "--out", self.world, "--replace", *flags)
        shutil.rmtree(self.export, ignore_errors=True)
        self.command("export", self.world, "--to", "godot", "--out", self.export)
        shutil.copy(self.export / "ecotone_import.gd", self.project)

    def probe(self, x, y):
        return json.loads(self.command("probe", self.world, "--at", f"{x},{y}", "--json"))

    def session(self, before, flags, may_complain=False, **orders):
        report = self.scratch / "report.json"
        report.unlink(missing_ok=True)
        (self.scratch / "orders.json").write_text(json.dumps(orders | {"report": str(report)}))
        done = run(*before, self.godot, "--path", self.project, "--audio-driver", "Dummy", *flags, env=self.environment)
        said = done.stdout + done.stderr
        complaints = [line for line in said.splitlines() if "ERROR" in line or "WARNING" in line]
        # A software driver has no V-Sync, and the editor is quit in the middle of its work.
        complaints = [line for line in complaints if not any(words in line for words in ("V-Sync", "at exit", "leaked", "Scan thread"))]
        assert may_complain or not complaints, said
        return json.loads(report.read_text())

    def edit(self, **orders):
        return self.session([], ["--headless", "--editor"], folder=str(self.export), **orders)

    def play(self, **orders):
        if "screenshot" in orders:
            return self.session(["xvfb-run", "--auto-servernum"], ["--script", "play.gd"], **orders)
        return self.session([], ["--headless", "--script", "play.gd"], **orders)

    def rays(self):
        """Each with a name, and the point that it must hit."""
        rays = [(f"the ground at {x}, {y}", down(x, y), (x, y, self.probe(x, y)["height"])) for x, y in SPOTS]
        roads = json.loads((self.export / "data/roads.geojson").read_text())["features"]
        deck = next(road for road in roads if road["properties"]["kind"] == "bridge")["geometry"]["coordinates"]
        x, y, z = deck[len(deck) // 2]
        assert self.probe(x, y)["height"] < z - 1
        rays.append(("the bridge", down(x, y), (x, y, z + 0.05)))

        oak = self.probe(100, 100)["trees"]["nearest"]
        self.command("export", self.world, "--to", "npy", "--only", "trees", "--out", self.scratch / "npy")
        header, *rows = (line.split(",") for line in (self.scratch / "npy/trees.csv").read_text().splitlines())
        radius = float(next(row for row in rows if int(row[0]) == int(oak["id"]))[header.index("collision")])
        x, y, z = oak["x"], oak["y"], self.probe(oak["x"], oak["y"])["height"] + 1.5
        rays.append(("an oak's trunk", [[x - 2, y, z], [x, y, z]], (x - radius, y, z)))
        # The model's own collider is a box 3 m ahead of it, and it is twice its size and turned by 30 degrees.
        x, y = PINE[0] + 6 * math.cos(math.radians(30)), PINE[1] + 6 * math.sin(math.radians(30))
        rays.append(("the pine's own collider", down(x, y), (x, y, self.probe(*PINE)["height"] + 5)))
        return rays, len(rows), deck[0]

    def cave(self):
        """A ray from within a cave to its floor, and the height of that to within a step."""
        for x, y in ((x, y) for y in range(280, 440, 8) for x in range(470, 640, 8)):
            runs = self.probe(x, y)["underground"]
            for air in (run for run in runs[1:-1] if run["name"] == "air" and run["top"] - run["bottom"] >= 3):
                return down(x, y, air["bottom"] + 1.5), air["bottom"] - 0.5
        raise AssertionError("the hill has no cave")

    def walk(self, has_terrain_3d, **orders):
        (rays, oaks, bridge_start), (cave, floor) = self.rays(), self.cave()
        found = self.play(rays=[ray for _, ray, _ in rays] + [cave], **orders)
        for (name, _, expected), hit in zip(rays, found["hits"]):
            assert hit and math.dist(hit, expected) < 0.03, f"{name} is at {hit}, not {expected}"
        assert abs(found["hits"][-1][2] - floor) <= 1, f"the cave's floor is at {found['hits'][-1]}, not {floor}"
        assert found["drawn"] == {"trees_oak": oaks, "pines_pine": 1, "pines_pine_LOD1": 1}, found["drawn"]
        assert {name.split()[0] for name in found["paths"]} == {"river", "road", "bridge"}, found["paths"]
        assert any(math.dist(start, bridge_start) < 0.002 for start in found["paths"].values())
        assert found["chest"] == [1, -3, 2] and found["water"] == "1a5999cc", found
        assert has_terrain_3d or (found["grass"], found["mask"]) == ("res://grass.tres", 701), found
        return found["hits"]


def main(ecotone, godot, screenshot, addon=None):
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(ecotone, godot, Path(scratch))
        if addon:
            shutil.copytree(addon, trial.project / "addons/terrain_3d")
        trial.make()
        first = trial.edit(furnish=True)
        before = trial.walk(addon)
        assert trial.edit() == {"failure": "", "written": []}, "the same export changed something"

        edits = trial.scratch / "mound.ron"
        edits.write_text(MOUND)
        trial.make("--edits", edits)
        # The splines are read last, when all else is ready.
        splines = trial.export / "splines.json"
        whole, level = splines.read_bytes(), files(trial.project)
        splines.write_bytes(whole[:100])
        assert "splines.json is damaged" in trial.edit(may_complain=True)["failure"]
        assert files(trial.project) == level, "a failed import changed the level"
        splines.write_bytes(whole)

        second = trial.edit()
        assert 0 < len(second["written"]) < len(first["written"]) / 3, second
        after = trial.walk(addon, screenshot=str(Path(screenshot).resolve()), camera=[[215, 130, 48], [340, 270, 18]])
        assert abs(after[len(SPOTS) - 1][2] - before[len(SPOTS) - 1][2] - 6) < 0.01
        if addon:
            assert set(trial.edit(swap=True, may_complain=True)["widths"]) == {128}, "the terrain's pictures differ"
        print(f"Godot imported {len(first['written'])} files, and then the {len(second['written'])} that a mound changed")


if __name__ == "__main__":
    main(*sys.argv[1:])
