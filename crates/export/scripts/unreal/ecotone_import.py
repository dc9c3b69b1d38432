"""Builds a level from the folder that `ecotone export --to unreal` wrote, and keeps it up to date. For Unreal 5.5 or later.

Leave this file in that folder, open the level, and choose Tools > Execute Python Script.

Each part of the world is an actor with two tags: its name, and a stamp of all that it was made from. An import first reads the
export and makes the assets, and then changes the actors whose stamps differ, in one transaction, which it undoes if it fails.
"""

from __future__ import annotations

import csv
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import unreal

CONTENT = "/Game/Ecotone"
MATERIAL = f"{CONTENT}/M_Landscape_"
PART, STAMP = "ecotone:", "ecotone-stamp:"
# A thing is drawn from this many times its width away.
SIGHT = 300
CENTIMETRES = 100

Entry = dict[str, Any]
T = TypeVar("T")
Assets = unreal.EditorAssetLibrary
Materials = unreal.MaterialEditingLibrary
Rendering = unreal.RenderingLibrary


class Failure(Exception):
    """Why an import stopped."""


def class_of(kind: type) -> unreal.Class:
    return cast("unreal.Class", kind)


def array(items: Sequence[T]) -> unreal.Array[T]:
    return cast("unreal.Array[T]", list(items))


def tag_of(actor: unreal.Actor, prefix: str) -> str | None:
    return next((str(tag)[len(prefix) :] for tag in actor.tags if str(tag).startswith(prefix)), None)


def set_properties(target: unreal.Object | unreal.StructBase, **values: object) -> None:
    for name, value in values.items():
        target.set_editor_property(name, value)


def find(path: str, kind: type[T]) -> T | None:
    found = Assets.load_asset(path) if path and Assets.does_asset_exist(path) else None
    return found if isinstance(found, kind) else None


def art(path: str, kind: type[T], user: str) -> T | None:
    """One of the user's assets, if the pipeline names one that is there."""
    found = find(path, kind)
    if path and found is None:
        unreal.log_warning(f"Ecotone: there is no {kind.__name__} at {path}, so {user} has a stand-in.")
    return found


def add_component(actor: unreal.Actor, kind: type[T]) -> T:
    subobjects = cast("unreal.SubobjectDataSubsystem", unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem))
    root = subobjects.k2_gather_subobject_data_for_instance(actor)[0]
    handle, reason = subobjects.add_new_subobject(unreal.AddNewSubobjectParams(root, class_of(kind)))
    library = unreal.SubobjectDataBlueprintFunctionLibrary
    made = library.get_object(library.get_data(handle))
    if not isinstance(made, kind):
        raise Failure(f"a {kind.__name__} could not be added: {reason}")
    return made


def component(actor: unreal.Actor, kind: type[T]) -> T:
    found = actor.get_component_by_class(class_of(kind))
    return found if isinstance(found, kind) else add_component(actor, kind)


class Job:
    """One import: the export's files, and the changes that wait for the end."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index: Entry = json.loads((folder / "ecotone.json").read_text("utf-8"))
        if self.index.get("format") != "ecotone unreal" or self.index["version"] != 1:
            raise Failure(f"{folder} is not an export for Unreal that this script knows")
        self.level = cast("unreal.EditorActorSubsystem", unreal.get_editor_subsystem(unreal.EditorActorSubsystem))
        editor = cast("unreal.UnrealEditorSubsystem", unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem))
        self.world = editor.get_editor_world()
        self.actors = list(self.level.get_all_level_actors())
        # Several worlds can share a level.
        self.prefix = f"{PART}{folder.name}/"
        self.unlisted = {name: actor for actor in self.actors if (name := tag_of(actor, self.prefix))}
        self.changes: list[Callable[[], None]] = []
        self.has_changed = False

    def stamp(self, description: object, *files: str) -> str:
        hasher = hashlib.sha1(json.dumps(description).encode())
        for file in files:
            hasher.update((self.folder / file).read_bytes())
        return hasher.hexdigest()[:12]

    def part(self, name: str, stamp: str, kind: type, fill: Callable[[Any], None], new: unreal.Actor | None = None) -> None:
        """Lists a part. Unless it is up to date, `fill` will be given its actor, which keeps all else that it has."""
        found = self.unlisted.pop(name, new)

        def change() -> None:
            actor = found or self.level.spawn_actor_from_class(class_of(kind), unreal.Vector())
            actor.modify()
            self.has_changed = True
            if found is None:
                group, _, label = name.rpartition("/")
                actor.set_actor_label(label)
                actor.set_folder_path(unreal.Name(f"Ecotone/{self.folder.name}/{group}"))
            fill(actor)
            others = [tag for tag in actor.tags if not str(tag).startswith((PART, STAMP))]
            actor.tags = array([*others, unreal.Name(self.prefix + name), unreal.Name(STAMP + stamp)])

        if found is None or tag_of(found, STAMP) != stamp:
            self.changes.append(change)

    def commit(self) -> None:
        try:
            with unreal.ScopedEditorTransaction("Import an Ecotone world"):
                for change in self.changes:
                    change()
                # A landscape cannot be made again by a script, so it is the user's to delete.
                self.level.destroy_actors(array([it for it in self.unlisted.values() if not isinstance(it, unreal.Landscape)]))
        except Exception:
            # An empty transaction is dropped, and then this would undo the user's last step.
            if self.has_changed:
                unreal.SystemLibrary.execute_console_command(self.world, "TRANSACTION UNDO")
            raise
        Assets.save_directory(CONTENT)

    def import_file(self, file: str, destination: str, kind: type[T]) -> list[T]:
        """The assets of a kind that a file gives, in whatever folders the importer nests them."""
        if not Assets.does_directory_exist(destination):
            task = unreal.AssetImportTask()
            set_properties(task, filename=str(self.folder / file), destination_path=destination, automated=True)
            unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks(array([task]))
            # This waits for it.
            task.get_objects()
        found = [asset for path in sorted(Assets.list_assets(destination)) if (asset := find(path, kind))]
        if not found:
            Assets.delete_directory(destination)
            raise Failure(f"{self.folder / file} gave no {kind.__name__}")
        return found


def make_material(job: Job, masks: dict[str, unreal.Texture2D]) -> unreal.Material:
    """A layer for each paint. Its samplers are shared ones, which do not count toward a material's 16."""
    paints = job.index["paints"]
    pictures = [[art(paint[slot], unreal.Texture2D, paint["name"]) for slot in ("albedo", "normal")] for paint in paints]
    used = [it.get_path_name() for it in [*(it for pair in pictures for it in pair), *masks.values()] if it]
    path = MATERIAL + job.stamp([paints, job.index["scale"][0], used])
    if found := find(path, unreal.Material):
        return found
    tools = unreal.AssetToolsHelpers.get_asset_tools()
    made = tools.create_asset(path.rpartition("/")[2], CONTENT, class_of(unreal.Material), unreal.MaterialFactoryNew())
    material = cast("unreal.Material", made)
    rows = iter(range(0, 1 << 30, 250))

    def node(kind: type, **values: object) -> unreal.MaterialExpression:
        expression = Materials.create_material_expression(material, class_of(kind), -800, next(rows))
        set_properties(expression, **values)
        return expression

    def sample(name: str, picture: unreal.Texture2D, metres: float) -> unreal.MaterialExpression:
        shared = unreal.SamplerSourceMode.SSM_WRAP_WORLD_GROUP_SETTINGS
        texel = node(unreal.MaterialExpressionTextureSampleParameter2D, parameter_name=name, texture=picture, sampler_source=shared)
        place = node(unreal.MaterialExpressionLandscapeLayerCoords, mapping_scale=metres * CENTIMETRES / job.index["scale"][0])
        Materials.connect_material_expressions(place, "", texel, "UVs")
        return texel

    for slot, output in enumerate([unreal.MaterialProperty.MP_BASE_COLOR, unreal.MaterialProperty.MP_NORMAL]):
        layers = [unreal.LayerBlendInput() for _ in paints]
        for layer, paint in zip(layers, paints):
            light = [(channel / 255) ** 2.2 for channel in bytes.fromhex(paint["colour"][1:])]
            set_properties(layer, layer_name=paint["name"], const_layer_input=unreal.Vector(*([0, 0, 1] if slot else light)))
        blend = node(unreal.MaterialExpressionLandscapeLayerBlend, layers=layers)
        for paint, pair in zip(paints, pictures):
            if picture := pair[slot]:
                texel = sample(paint["name"] + ("_normal" if slot else ""), picture, paint["size"])
                Materials.connect_material_expressions(texel, "RGB", blend, f"Layer {paint['name']}")
        Materials.connect_material_property(blend, "", output)
    for name, mask in masks.items():
        node(unreal.MaterialExpressionTextureSampleParameter2D, parameter_name=f"mask_{name}", texture=mask)
    set_properties(material, blend_mode=unreal.BlendMode.BLEND_MASKED)
    visibility = node(unreal.MaterialExpressionLandscapeVisibilityMask)
    Materials.connect_material_property(visibility, "", unreal.MaterialProperty.MP_OPACITY_MASK)
    Materials.connect_material_property(node(unreal.MaterialExpressionConstant, r=1.0), "", unreal.MaterialProperty.MP_ROUGHNESS)
    Materials.recompile_material(material)
    Assets.save_directory(CONTENT)
    return material


def import_mask(job: Job, mask: Entry) -> unreal.Texture2D:
    texture = job.import_file(mask["file"], f"{CONTENT}/Masks/{mask['name']}_{job.stamp('', mask['file'])}", unreal.Texture2D)[0]
    set_properties(texture, srgb=False)
    return texture


def has_our_material(landscape: unreal.Landscape) -> bool:
    return landscape.landscape_material is not None and landscape.landscape_material.get_path_name().startswith(MATERIAL)


def prepare_landscape(job: Job, entry: Entry, material: unreal.Material) -> None:
    """A new landscape is known by the material, so that no other is ever overwritten."""
    name, layers = entry["folder"], job.index["layers"]
    landscapes = [it for it in job.actors if isinstance(it, unreal.Landscape)]
    new = [it for it in landscapes if tag_of(it, PART) is None and has_our_material(it)]
    new = new if len(job.index["landscapes"]) == 1 else [it for it in new if it.get_actor_label().lower() == name]
    landscape = job.unlisted.get(name) or (new[0] if len(new) == 1 else None)
    how = (
        f"In Landscape mode choose Manage > New > Import from File, pick {job.folder / name / 'heightmap.png'} and the material "
        f"{material.get_name()}, give each layer a layer info, and press Import. Call it `{name}`, and run this script again"
    )
    if not isinstance(landscape, unreal.Landscape):
        raise Failure(f"no script can make a landscape. {how}")
    proxies = [it for it in job.actors if isinstance(it, unreal.LandscapeProxy) and it.get_landscape_actor() == landscape]
    parts = [it for proxy in proxies for it in proxy.get_components_by_class(class_of(unreal.LandscapeComponent))]
    corners = {(it.section_base_x, it.section_base_y) for it in parts if isinstance(it, unreal.LandscapeComponent)}
    side, (across, down) = 2 * job.index["section"], entry["components"]
    if corners != {(side * x, side * y) for x in range(across) for y in range(down)}:
        raise Failure(f"`{name}` needs {across} x {down} components of {side} quads, all loaded. For a new one: {how}")
    present = [str(it) for it in landscape.get_target_layer_names(False)]
    if missing := [layer for layer in layers if layer.lower() not in map(str.lower, present)]:
        raise Failure(f"give `{name}` a layer with a layer info for each of {', '.join(missing)}; {material.get_name()} has them")
    visibility = [str(it) for it in landscape.get_target_layer_names(True) if str(it) not in present]
    weights = {layer: f"{name}/{layer}.png" for layer in layers} | {layer: f"{name}/holes.png" for layer in visibility}
    heights = f"{name}/heightmap_rg.png"

    def fill(landscape: unreal.Landscape) -> None:
        if has_our_material(landscape):
            set_properties(landscape, landscape_material=material)
        landscape.set_actor_scale3d(unreal.Vector(*job.index["scale"]))
        landscape.set_actor_location(unreal.Vector(*entry["corner"]), False, True)
        width, height = entry["resolution"]
        target = Rendering.create_render_target2d(job.world, width, height, unreal.TextureRenderTargetFormat.RTF_RGBA8)
        try:
            draw(job, heights, target, width, height)
            first = Rendering.read_render_target_pixel(job.world, target, 0, 0)
            if first.r << 8 | first.g != entry["first_sample"]:
                raise Failure("the heights changed on their way through a render target; IMPORT.md says how to import them by hand")
            if not landscape.landscape_import_heightmap_from_render_target(target, True):
                raise Failure(f"`{name}` took no heights")
            for layer, file in weights.items():
                draw(job, file, target, width, height)
                if not landscape.landscape_import_weightmap_from_render_target(target, unreal.Name(layer)):
                    raise Failure(f"`{name}` took no weights for `{layer}`; give that a layer info")
        finally:
            Rendering.release_render_target2d(target)

    stamp = job.stamp([entry, job.index["scale"], material.get_name()], heights, *weights.values())
    job.part(name, stamp, unreal.Landscape, fill, landscape)


def draw(job: Job, file: str, target: unreal.TextureRenderTarget2D, width: int, height: int) -> None:
    texture = Rendering.import_file_as_texture2d(job.world, str(job.folder / file))
    if texture is None:
        raise Failure(f"{job.folder / file} is damaged; export it again")
    set_properties(texture, srgb=False, filter=unreal.TextureFilter.TF_NEAREST)
    canvas, _, context = Rendering.begin_draw_canvas_to_render_target(job.world, target)
    zero = unreal.Vector2D(0, 0)
    canvas.draw_texture(texture, zero, unreal.Vector2D(width, height), zero, blend_mode=unreal.BlendMode.BLEND_OPAQUE)
    Rendering.end_draw_canvas_to_render_target(job.world, context)


def stand_in(job: Job, kind: Entry) -> unreal.StaticMesh:
    """It goes where the tables say that it is. One that is there may be the user's by now, and stays."""
    path = f"{CONTENT}/SM_{kind['name']}"
    if found := find(path, unreal.StaticMesh):
        return found
    source = f"{CONTENT}/StandIns/{kind['name']}_{job.stamp('', kind['stand_in'])}"
    mesh = job.import_file(kind["stand_in"], source, unreal.StaticMesh)[0]
    length, width, height = (CENTIMETRES * metres for metres in kind["collider"]["size"])
    solids = unreal.KAggregateGeom()
    if kind["collider"]["shape"] == "box":
        box = unreal.KBoxElem()
        set_properties(box, x=length, y=width, z=height, center=unreal.Vector(0, 0, height / 2))
        set_properties(solids, box_elems=[box])
    elif kind["collider"]["shape"] == "cylinder":
        # A capsule whose lower end is in the ground.
        capsule, straight = unreal.KSphylElem(), max(height - length / 2, 0)
        set_properties(capsule, radius=length / 2, length=straight, center=unreal.Vector(0, 0, height - (length + straight) / 2))
        set_properties(solids, sphyl_elems=[capsule])
    set_properties(cast("unreal.BodySetup", mesh.get_editor_property("body_setup")), agg_geom=solids)
    if not Assets.rename_asset(mesh.get_path_name(), path):
        raise Failure(f"{mesh.get_path_name()} could not be moved to {path}")
    return mesh


def pose(text: str) -> unreal.Transform:
    x, y, z, w, *rest = map(float, re.findall(r"[XYZW]=([^,)]+)", text))
    return unreal.Transform(unreal.Vector(*rest[:3]), unreal.Quat(x, y, z, w).rotator(), unreal.Vector(*rest[3:]))


def fill_instances(mesh: unreal.StaticMesh, kind: Entry, rows: list[str], shown: bool, solid: bool, actor: unreal.Actor) -> None:
    instances = component(actor, unreal.HierarchicalInstancedStaticMeshComponent)
    instances.modify()
    present = instances.static_mesh
    # A mesh that the user has chosen for it stays, unless the pipeline names one.
    if present is None or present.get_path_name().startswith(CONTENT) or not mesh.get_path_name().startswith(CONTENT):
        instances.set_static_mesh(mesh)
    instances.set_visibility(shown)
    instances.set_collision_profile_name(unreal.Name("BlockAll" if solid else "NoCollision"))
    instances.set_cull_distances(0, round(SIGHT * CENTIMETRES * max(kind["width"], 0.5)))
    instances.clear_instances()
    instances.add_instances(array([pose(row) for row in rows]), False, True)


def prepare_instances(job: Job) -> None:
    poses: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for table in job.index["tables"]:
        with (job.folder / table).open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                if row["Id"] is None:
                    raise Failure(f"{job.folder / table} is damaged; export it again")
                poses[table, row["Kind"], row["Variant"]].append(row["Transform"])
    meshes = cast("unreal.StaticMeshEditorSubsystem", unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem))
    for kind in job.index["kinds"]:
        rows = [row for table in kind["tables"] for row in poses[table, kind["key"][0], kind["key"][1]]]
        solid = kind["collider"]["shape"] != "none"
        own = None if kind["mesh"].startswith(f"{CONTENT}/SM_") else art(kind["mesh"], unreal.StaticMesh, kind["name"])
        drawn = {kind["name"]: (own or stand_in(job, kind), True)}
        # The user's mesh is left as it is. If it has no collision, a hidden stand-in collides for it.
        if own and solid and meshes.get_simple_collision_count(own) + meshes.get_convex_collision_count(own) == 0:
            drawn[kind["name"] + " collision"] = (stand_in(job, kind), False)
        for name, (mesh, shown) in drawn.items():
            stamp = job.stamp([mesh.get_path_name(), solid, kind["width"], rows])
            job.part(f"Things/{name}", stamp, unreal.Actor, partial(fill_instances, mesh, kind, rows, shown, solid))


def fill_mesh(mesh: unreal.StaticMesh, solid: bool, actor: unreal.StaticMeshActor) -> None:
    actor.static_mesh_component.modify()
    actor.static_mesh_component.set_static_mesh(mesh)
    actor.static_mesh_component.set_collision_profile_name(unreal.Name("BlockAll" if solid else "NoCollision"))


def prepare_meshes(job: Job, entry: Entry) -> None:
    """The importer works each node's place into its mesh, so all stand at the origin."""
    stamp = job.stamp("", entry["file"])
    editor = cast("unreal.StaticMeshEditorSubsystem", unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem))
    for mesh in job.import_file(entry["file"], f"{CONTENT}/Meshes/{entry['name']}_{stamp}", unreal.StaticMesh):
        # Nanite draws no water, and would collide by a coarser mesh.
        if (nanite := editor.get_nanite_settings(mesh)).enabled:
            nanite.enabled = False
            editor.set_nanite_settings(mesh, nanite)
        body = cast("unreal.BodySetup", mesh.get_editor_property("body_setup"))
        set_properties(body, collision_trace_flag=unreal.CollisionTraceFlag.CTF_USE_COMPLEX_AS_SIMPLE)
        job.part(f"{entry['name']}/{mesh.get_name()}", stamp, unreal.StaticMeshActor, partial(fill_mesh, mesh, entry["solid"]))


def fill_spline(entry: Entry, actor: unreal.Actor) -> None:
    """A point's Y scale is the width in metres."""
    widths = entry["widths"][: -1 if entry["closed"] else None]
    spline = component(actor, unreal.SplineComponent)
    spline.modify()
    points = [unreal.Vector(*entry["points"][3 * at : 3 * at + 3]) for at in range(len(widths))]
    spline.set_spline_points(array(points), unreal.SplineCoordinateSpace.WORLD, False)
    for at, width in enumerate(widths):
        spline.set_scale_at_spline_point(at, unreal.Vector(1, width, 1), False)
    spline.set_closed_loop(entry["closed"])
    spline.update_spline()


def prepare_splines(job: Job) -> None:
    pieces: dict[str, int] = defaultdict(int)
    for entry in json.loads((job.folder / job.index["splines"]).read_text("utf-8"))["splines"]:
        name = f"{entry['layer']}/{entry['kind']} {entry['id']}"
        pieces[name] += 1
        job.part(f"{name} {pieces[name]}", job.stamp(entry), unreal.Actor, partial(fill_spline, entry))


def main(folder: Path) -> None:
    try:
        job = Job(folder)
        material = make_material(job, {mask["name"]: import_mask(job, mask) for mask in job.index["masks"]})
        for landscape in job.index["landscapes"]:
            prepare_landscape(job, landscape, material)
        prepare_instances(job)
        for entry in job.index["meshes"]:
            prepare_meshes(job, entry)
        prepare_splines(job)
        job.commit()
    except (Failure, OSError, ValueError) as error:
        message = f"The level is as it was: {error}."
        unreal.EditorDialog.show_message(unreal.Text("Ecotone"), unreal.Text(message), unreal.AppMsgType.OK)
        raise
    unreal.log(f"Ecotone: imported {folder}, which changed {len(job.changes)} actors. Save the level to keep them.")


if __name__ == "__main__":
    main(Path(__file__).resolve().parent)
