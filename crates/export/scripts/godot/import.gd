@tool
extends Node3D
## Builds a level from a folder that `ecotone export --to godot` wrote, and keeps it up to date.
##
## For Godot 4.4 or later. Each part of the world is a scene of its own in [member destination].
## An import writes those that have changed aside, and puts them in place only once all are there.

enum GroundKind { TERRAIN_3D_IF_INSTALLED, MESHES }

const WORLD: String = "World"

## The folder that holds ecotone.json.
@export_global_dir var folder: String = ""
## Where in the project the world's files go. The first time, it must be new or empty.
@export_dir var destination: String = "res://ecotone_world"
## What draws the ground.
@export var ground: GroundKind = GroundKind.TERRAIN_3D_IF_INSTALLED
## A thing is drawn from this many times its width away.
@export var sight: float = 300.0
## Tick this to import.
@export var run: bool = false:
	set(value):
		if value and is_inside_tree():
			build()

## Why the last import stopped. It is empty after one that went through.
var failure: String = ""
## The files that the last import wrote, within [member destination].
var written: PackedStringArray = []


func _ready() -> void:
	if Engine.is_editor_hint():
		Regions.watch(self, destination)


## Imports, and says whether that went through. If not, the level is as it was.
func build() -> bool:
	var job: Job = Job.new(folder, destination)
	var regions: Regions = Regions.new(job)
	var done: bool = job.open() and _stage(job, regions) and job.commit()
	job.clear_staging()
	if not done:
		failure = job.failure if job.failure != "" else "the export is damaged"
		push_error("Ecotone: %s. Nothing was changed." % failure)
		return false
	failure = ""
	written = job.staged
	regions.show_in(self)
	_show_world(job.path(Job.WORLD))
	if Engine.is_editor_hint():
		var editor: Object = Engine.get_singleton("EditorInterface")
		editor.mark_scene_as_unsaved()
		editor.get_resource_filesystem().scan()
	print("Ecotone: imported %s, which changed %d files." % [folder, written.size()])
	return true


func _stage(job: Job, regions: Regions) -> bool:
	var extras: Extras = Extras.new(job)
	var has_regions: bool = ground != GroundKind.MESHES and regions.is_possible()
	return (
		extras.stage_masks()
		and (regions.stage() if has_regions else Ground.new(job).stage())
		and Things.new(job, sight).stage()
		and extras.stage_meshes()
		and extras.stage_splines()
	)


func _show_world(path: String) -> void:
	var old: Node = get_node_or_null(WORLD)
	var scene: PackedScene = load(path)
	var editing: bool = Engine.is_editor_hint()
	var world: Node = scene.instantiate(
		PackedScene.GEN_EDIT_STATE_INSTANCE if editing else PackedScene.GEN_EDIT_STATE_DISABLED
	)
	var is_ours: bool = old != null and old.scene_file_path == path
	if is_ours:
		old.name = WORLD + " before"
	adopt(world)
	if is_ours:
		_move_own_nodes(old, world)
		remove_child(old)
		old.queue_free()


## What the user has put within the old world moves to the new one, and stays where it is.
func _move_own_nodes(from: Node, world: Node) -> void:
	for child: Node in from.get_children():
		if child.owner == world.owner:
			child.reparent(world)
		else:
			_move_own_nodes(child, world)


## Adds a child that is saved with the scene.
func adopt(node: Node) -> void:
	add_child(node, true)
	node.owner = owner if owner != null else self
