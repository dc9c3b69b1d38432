@tool
class_name EcotoneWorld
extends Node3D
## Streams a pipeline's world around the camera, with collision, queries and edits.
##
## Points are in Godot's global space. The origin floats: see [signal origin_shifted].

## A world has loaded, and its tiles are on their way.
signal loaded
## All that was on its way is there.
signal settled
## The scene has been moved back toward the origin, with the foci and the group `ecotone_floating`.
## Add this to any other position that you keep.
signal origin_shifted(by: Vector3)
## An edit has been applied. Its tiles follow.
signal edited(edit: String)
## An edit has been taken back.
signal undone(edit: String)
## A load, an edit or a tile has failed. All else goes on as it was.
signal failed(message: String)

const Scenery: GDScript = preload("scenery.gd")
const Walker: GDScript = preload("walker.gd")
## The seconds between looks at the pipeline's files.
const WATCH_INTERVAL: float = 0.5

## The pipeline's file. While the game runs from the editor, saving it reloads the world.
@export_file("*.ron") var pipeline: String = "":
	set(value):
		pipeline = value
		_is_outdated = true
## In place of the pipeline's own.
@export var world_seed: String = "":
	set(value):
		world_seed = value
		_is_outdated = true
## The nodes that the world is made around. With none, it is the camera.
@export var foci: Array[Node3D] = []
## Your own scenes, by `kind` or `kind/variant`, in place of the pipeline's `models`.
@export var scenes: Dictionary[String, PackedScene] = {}:
	set(value):
		scenes = value
		_is_outdated = true
## If the scene has no camera, add a player and some daylight.
@export var add_walker: bool = true
## Show the world in the editor.
@export var preview: bool = true

@export_group("Distances")
## The metres out to which there is ground. This group is read when the node enters the tree.
@export_range(100, 50000) var view: float = 3000.0
## The metres out to which there are instances.
@export_range(0, 5000) var things: float = 700.0
## All of a kind are there out to this many times their width away, and beyond that ever fewer.
@export_range(1, 1000) var sight: float = 60.0
## The world's point that Godot's origin is at first, in metres east.
@export var origin_east: float = 0.0
## The same, north.
@export var origin_north: float = 0.0
## The scene moves back whenever the first focus is this far from the origin. With 0 it never does.
@export var drift: float = 2048.0

@export_group("Materials")
## A shader with the uniforms of `ground.gdshader`, in place of that.
@export var ground_shader: Shader
## In place of the plain one. The vertices' colours go by its depth.
@export var water_material: Material

## The microseconds that this node took of the last frame.
var frame_cost: int = 0
## The player that [member add_walker] has added, if any.
var walker: CharacterBody3D

var _level: EcotoneLevel
var _scenery: Scenery
var _is_outdated: bool = true
var _was_busy: bool = false
var _saved_edits: String = ""
var _until_watch: float = 0.0


func _ready() -> void:
	if add_walker and not Engine.is_editor_hint():
		_add_walker.call_deferred()


func _exit_tree() -> void:
	if _level != null:
		_saved_edits = _level.saved_edits()
	_close()


func _process(delta: float) -> void:
	var start: int = Time.get_ticks_usec()
	if pipeline == "" or (Engine.is_editor_hint() and not preview):
		_close()
		return
	if _is_outdated:
		_open()
	var points: PackedVector3Array = []
	for focus: Node3D in _foci():
		points.append(to_local(focus.global_position))
	for event: Dictionary in _level.update(points):
		_take(event)
	_scenery.work(start)
	if _was_busy and pending() == 0:
		settled.emit()
	_was_busy = pending() > 0
	if OS.has_feature("editor"):
		_watch(delta)
	frame_cost = Time.get_ticks_usec() - start


## How many tiles, loads and edits are still to come.
func pending() -> int:
	return _level.pending() + _scenery.pending() if _level != null else int(pipeline != "")


## Whether the ground under a point can be stood on yet.
func is_solid(point: Vector3) -> bool:
	return _scenery != null and _scenery.is_solid(to_local(point))


## The ground under a point: its `height` in this node's space, `normal`, the depth of the `water`,
## its `biome`, and whether it `is_exact` or from a far, coarse tile. It is empty where none is.
func ground(point: Vector3) -> Dictionary:
	return _level.ground(to_local(point)) if _level != null else {}


## The nearest instance of an output or a kind, or else of any but undergrowth: its `layer`, `kind`,
## `name`, `id`, `position` and `distance`. It is empty if none is so near.
func nearest(point: Vector3, within: float, what: String = "") -> Dictionary:
	var found: Dictionary = _level.nearest(to_local(point), within, what) if _level != null else {}
	if not found.is_empty():
		found.position = to_global(found.position)
	return found


## A point as the world's own metres east, north and up, which a Vector3 is too coarse for.
func to_world(point: Vector3) -> PackedFloat64Array:
	return _opened().to_world(to_local(point))


## The reverse of [method to_world].
func from_world(east: float, north: float, up: float) -> Vector3:
	return to_global(_opened().to_engine(east, north, up))


## The middle of a finite world, or else the origin.
func middle() -> Vector3:
	var edges: PackedFloat64Array = _opened().bounds()
	if edges.is_empty():
		return global_position
	return from_world((edges[0] + edges[2]) / 2, (edges[1] + edges[3]) / 2, 0)


## Two games that agree on this have the same world and edits. It is empty until one has loaded.
func fingerprint() -> String:
	return _opened().fingerprint()


## Digs a ball out of the ground.
func dig(point: Vector3, radius: float) -> void:
	edit("Dig(%s, z: %f, radius: %f)" % [_at(point), to_local(point).y, radius])


## Raises the ground, or lowers it by a negative height.
func raise(point: Vector3, radius: float, by: float) -> void:
	var verb: String = "Raise" if by >= 0 else "Lower"
	edit("%s(%s, radius: %f, by: %f)" % [verb, _at(point), radius, absf(by)])


## Levels the ground at the point's height.
func flatten(point: Vector3, radius: float) -> void:
	edit("Flatten(%s, radius: %f, height: %f)" % [_at(point), radius, to_local(point).y])


## Paints a biome.
func paint(point: Vector3, radius: float, biome: String) -> void:
	edit("Paint(%s, radius: %f, biome: %s)" % [_at(point), radius, JSON.stringify(biome)])


## Adds one of an output's kinds on the ground. The id is yours to choose, under 2³².
func add(layer: String, id: int, kind: String, point: Vector3, degrees: float = 0) -> void:
	var fields: Array = [JSON.stringify(layer), id, JSON.stringify(kind), _at(point), degrees]
	edit("Add(layer: %s, id: %d, kind: %s, %s, yaw: %f)" % fields)


## Removes what [method nearest] gave.
func remove(instance: Dictionary) -> void:
	var id: String = String.num_uint64(instance.id)
	var fields: Array = [JSON.stringify(instance.layer), id, _at(instance.position)]
	edit("Remove(layer: %s, id: %s, %s)" % fields)


## Any edit, as a file of them has it, in the world's own metres.
func edit(text: String) -> void:
	_report(_opened().edit(text))


## Takes the last edit back.
func undo() -> void:
	_opened().undo()


## The edits as text, for a saved game.
func save_edits() -> String:
	return _opened().saved_edits()


## Puts saved edits in place of the present ones. The world loads anew.
func load_edits(text: String) -> void:
	_saved_edits = text
	_is_outdated = true


func _at(point: Vector3) -> String:
	return "at: (%f, %f)" % Array(to_world(point).slice(0, 2))


func _opened() -> EcotoneLevel:
	if _level == null or _is_outdated:
		_open()
	return _level


func _open() -> void:
	_is_outdated = false
	if _level != null:
		_level.reload(pipeline, world_seed, _saved_edits)
	else:
		_level = EcotoneLevel.new()
		_scenery = Scenery.new(_level)
		add_child(_scenery)
		var settings: Dictionary = {
			"view": view,
			"things": things,
			"sight": sight,
			"east": origin_east,
			"north": origin_north,
			"drift": 0.0 if Engine.is_editor_hint() else drift,
		}
		_report(_level.open(pipeline, world_seed, _saved_edits, settings))
	_saved_edits = ""


func _close() -> void:
	if _scenery != null:
		_scenery.queue_free()
	_scenery = null
	_level = null
	_is_outdated = true


func _foci() -> Array:
	var viewport: Viewport = get_viewport()
	if Engine.is_editor_hint():
		viewport = Engine.get_singleton("EditorInterface").get_editor_viewport_3d()
	elif not foci.is_empty():
		return foci.filter(is_instance_valid)
	var camera: Camera3D = viewport.get_camera_3d()
	return [camera] if camera != null else []


func _take(event: Dictionary) -> void:
	match event.type:
		"show":
			_scenery.show_tile(event.key, event.tile)
		"hide":
			_scenery.hide_tile(event.key)
		"shift":
			_shift(global_basis * event.by)
		"loaded":
			_scenery.dress(scenes, ground_shader, water_material)
			for warning: String in _level.warnings():
				push_warning("Ecotone: " + warning)
			loaded.emit()
		"edited":
			edited.emit(event.text)
		"undone":
			undone.emit(event.text)
		"failed":
			_report(event.text)


func _report(message: String) -> void:
	if message != "":
		push_error("Ecotone: " + message)
		failed.emit(message)


## A focus moves as a whole with the body that carries it, as a camera does with its player.
func _shift(by: Vector3) -> void:
	_scenery.follow_origin()
	var moving: Array = []
	for node: Node in _foci() + get_tree().get_nodes_in_group("ecotone_floating"):
		var carrier: Node = node
		while node != null:
			carrier = node if node is CollisionObject3D else carrier
			node = node.get_parent()
		if carrier is Node3D and not carrier in moving:
			moving.append(carrier)
	for node: Node3D in moving:
		if not moving.any(func(other: Node) -> bool: return other.is_ancestor_of(node)):
			node.global_position += by
			node.reset_physics_interpolation()
	origin_shifted.emit(by)


## Reloads when a file is not as the load found it.
func _watch(delta: float) -> void:
	_until_watch -= delta
	if _until_watch <= 0:
		_until_watch = WATCH_INTERVAL
		_is_outdated = _is_outdated or _level.has_changed_files()


func _add_walker() -> void:
	if get_viewport().get_camera_3d() == null:
		walker = Walker.new(self)
		add_child(walker)
		Walker.add_daylight(self, view)
