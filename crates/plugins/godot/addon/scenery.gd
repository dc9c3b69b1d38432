@tool
extends Node3D
## The tiles' nodes. A tile is built hidden, in small steps over some frames. Tiles that take one
## another's place then change over at once, so no hole shows.

const Art: GDScript = preload("art.gd")
## No step is begun after this many microseconds of a frame.
const BUDGET: int = 700
## What one step makes at most: colliders or scenes of instances, and triangles to collide with.
const COLLIDERS: int = 64
const SCENES: int = 4
const TRIANGLES: int = 400

var _level: EcotoneLevel
var _art: Art
var _steps: Array[Callable] = []
## By key, all that have been asked for and not hidden since.
var _tiles: Dictionary[Vector3i, Node3D] = {}
## What changes over once the steps so far are done.
var _coming: Array[Node3D] = []
var _going: Array[Node3D] = []
## The nearest tiles that are shown, each with its ground in this node's x and z from its corner.
var _solid: Dictionary[Node3D, Rect2] = {}


func _init(level: EcotoneLevel) -> void:
	_level = level


## For the tiles of a world that has just loaded.
func dress(scenes: Dictionary, ground_shader: Shader, water_material: Material) -> void:
	_art = Art.new(_level, scenes, ground_shader, water_material)


func pending() -> int:
	return _steps.size()


func is_solid(point: Vector3) -> bool:
	for root: Node3D in _solid:
		if _solid[root].has_point(Vector2(point.x - root.position.x, point.z - root.position.z)):
			return true
	return false


func show_tile(key: Vector3i, tile: RefCounted) -> void:
	var about: Dictionary = tile.describe()
	var root: Node3D = Node3D.new()
	root.visible = false
	root.set_meta("corner", about.corner)
	root.position = _level.to_engine(about.corner[0], about.corner[1], 0)
	add_child(root)
	_tiles[key] = root
	_coming.append(root)
	var is_nearest: bool = key.z == 0
	_steps.append(_add_ground.bind(root, tile, about, _art))
	_steps.append(_add_others.bind(root, tile, _art))
	if is_nearest:
		root.set_meta("size", Vector2(about.samples - Vector2i.ONE) * about.step)
		_steps.append(_add_floor.bind(root, tile, about))
		_steps.append(_add_solids.bind(root, tile, 0))
	for number: int in about.batches:
		_steps.append(_add_batch.bind(root, tile, number, is_nearest, _art))


func hide_tile(key: Vector3i) -> void:
	_going.append(_tiles[key])
	_tiles.erase(key)


func follow_origin() -> void:
	for root: Node3D in get_children():
		var corner: PackedFloat64Array = root.get_meta("corner")
		root.position = _level.to_engine(corner[0], corner[1], 0)


## Takes steps for what is left of the budget, in a frame whose work began at some microseconds.
func work(start: int) -> void:
	if not (_coming.is_empty() and _going.is_empty()):
		_steps.append(_change_over.bind(_coming, _going))
		for root: Node3D in _going:
			_steps.append(_remove.bind(root))
		_coming = []
		_going = []
	while not _steps.is_empty():
		_steps.pop_front().call()
		if Time.get_ticks_usec() - start > BUDGET:
			break


func _change_over(coming: Array[Node3D], going: Array[Node3D]) -> void:
	for root: Node3D in coming:
		root.visible = true
		if root.has_meta("size"):
			_solid[root] = Rect2(Vector2.ZERO, root.get_meta("size"))
	for root: Node3D in going:
		root.visible = false
		_solid.erase(root)


func _remove(root: Node3D) -> void:
	if root.get_child_count() == 0:
		root.free()
	else:
		root.get_child(-1).free()
		_steps.push_front(_remove.bind(root))


func _add_mesh(root: Node3D, arrays: Array, material: Material) -> MeshInstance3D:
	var drawn: MeshInstance3D = MeshInstance3D.new()
	drawn.mesh = Art.mesh_of(arrays, material)
	root.add_child(drawn)
	return drawn


func _add_ground(root: Node3D, tile: RefCounted, about: Dictionary, art: Art) -> void:
	var arrays: Array = tile.ground()
	if not arrays.is_empty():
		var drawn: MeshInstance3D = _add_mesh(root, arrays, null)
		_steps.push_front(func() -> void: drawn.material_override = art.ground(tile, about))


func _add_others(root: Node3D, tile: RefCounted, art: Art) -> void:
	var water: Array = tile.water()
	if not water.is_empty():
		_add_mesh(root, water, art.water).cast_shadow = (
			GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		)
	var solids: Array = tile.solids()
	if not solids.is_empty():
		_add_mesh(root, solids, art.plain)


## One body with one shape at each of some poses.
func _add_body(root: Node3D, shape: Shape3D, poses: Array[Transform3D]) -> StaticBody3D:
	var body: StaticBody3D = StaticBody3D.new()
	for pose: Transform3D in poses:
		var holder: int = body.create_shape_owner(body)
		body.shape_owner_set_transform(holder, pose)
		body.shape_owner_add_shape(holder, shape)
	root.add_child(body)
	return body


## A height map's samples lie 1 apart around its middle.
func _add_floor(root: Node3D, tile: RefCounted, about: Dictionary) -> void:
	var shape: HeightMapShape3D = HeightMapShape3D.new()
	shape.map_width = about.samples.x
	shape.map_depth = about.samples.y
	shape.map_data = tile.heights()
	var middle: Vector3 = Vector3(about.samples.x - 1, 0, about.samples.y - 1) * about.step / 2
	_add_body(root, shape, [Transform3D(Basis.from_scale(Vector3.ONE * about.step), middle)])


func _add_solids(root: Node3D, tile: RefCounted, first: int) -> void:
	var faces: PackedVector3Array = tile.solid_faces(first, TRIANGLES)
	if not faces.is_empty():
		var shape: ConcavePolygonShape3D = ConcavePolygonShape3D.new()
		shape.set_faces(faces)
		_add_body(root, shape, [Transform3D.IDENTITY])
		_steps.push_front(_add_solids.bind(root, tile, first + TRIANGLES))


func _add_batch(root: Node3D, tile: RefCounted, number: int, is_nearest: bool, art: Art) -> void:
	var batch: Dictionary = tile.batch(number)
	var kind: Dictionary = art.kinds[batch.kind]
	var scene: PackedScene = art.scene(batch.kind)
	var is_scene: bool = scene != null and is_nearest and not kind.is_undergrowth
	if is_scene:
		_steps.push_front(_add_scenes.bind(root, batch, kind, scene, 0))
	else:
		var drawn: MultiMeshInstance3D = MultiMeshInstance3D.new()
		drawn.multimesh = MultiMesh.new()
		drawn.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		drawn.multimesh.mesh = art.mesh(batch.kind, not is_nearest or kind.is_undergrowth)
		drawn.multimesh.instance_count = batch.ids.size()
		drawn.multimesh.buffer = batch.buffer
		if kind.is_undergrowth:
			drawn.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		drawn.set_meta("layer", kind.layer)
		drawn.set_meta("ids", batch.ids)
		root.add_child(drawn)
	if batch.shape != "" and not (is_scene and art.collides(batch.kind)):
		_steps.push_front(_add_colliders.bind(root, batch, Art.shape_of(batch), 0))


func _add_scenes(
	root: Node3D, batch: Dictionary, kind: Dictionary, scene: PackedScene, first: int
) -> void:
	for number: int in range(first, mini(first + SCENES, batch.ids.size())):
		var holder: Node3D = Node3D.new()
		holder.transform = _pose(batch.buffer, number)
		var thing: Node = scene.instantiate()
		thing.set_meta("layer", kind.layer)
		thing.set_meta("id", batch.ids[number])
		holder.add_child(thing)
		root.add_child(holder)
	if first + SCENES < batch.ids.size():
		_steps.push_front(_add_scenes.bind(root, batch, kind, scene, first + SCENES))


func _add_colliders(root: Node3D, batch: Dictionary, shape: Shape3D, first: int) -> void:
	var poses: Array[Transform3D] = []
	for number: int in range(first, mini(first + COLLIDERS, batch.ids.size())):
		poses.append(_pose(batch.buffer, number).translated_local(Vector3.UP * batch.size.y / 2))
	_add_body(root, shape, poses)
	if first + COLLIDERS < batch.ids.size():
		_steps.push_front(_add_colliders.bind(root, batch, shape, first + COLLIDERS))


func _pose(buffer: PackedFloat32Array, number: int) -> Transform3D:
	var at: int = 12 * number
	return Transform3D(
		Vector3(buffer[at], buffer[at + 4], buffer[at + 8]),
		Vector3(buffer[at + 1], buffer[at + 5], buffer[at + 9]),
		Vector3(buffer[at + 2], buffer[at + 6], buffer[at + 10]),
		Vector3(buffer[at + 3], buffer[at + 7], buffer[at + 11])
	)
