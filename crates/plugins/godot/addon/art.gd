@tool
extends RefCounted
## The meshes, scenes and materials of one world: the user's own, or stand-ins.

const GROUND: Shader = preload("ground.gdshader")

var kinds: Array[Dictionary]
var water: Material
var plain: StandardMaterial3D = _vertex_coloured()

var _level: EcotoneLevel
var _shader: Shader
var _paints: Array[Dictionary]
## For each kind: a scene, a mesh or null.
var _models: Array[Resource] = []
var _meshes: Dictionary[Vector2i, Mesh] = {}
var _collides: Dictionary[int, bool] = {}


func _init(level: EcotoneLevel, scenes: Dictionary, shader: Shader, own_water: Material) -> void:
	_level = level
	_shader = shader if shader != null else GROUND
	kinds = level.kinds()
	for kind: Dictionary in kinds:
		var model: Resource = scenes.get(kind.title, scenes.get(kind.name))
		_models.append(model if model != null else _load(kind.model))
	_paints = level.paints()
	for paint: Dictionary in _paints:
		paint.albedo = _load(paint.albedo)
		paint.normal = _load(paint.normal)
	water = own_water
	if water == null:
		water = _vertex_coloured()
		water.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		water.roughness = 0.15


static func mesh_of(arrays: Array, material: Material) -> ArrayMesh:
	var made: ArrayMesh = ArrayMesh.new()
	made.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	made.surface_set_material(0, material)
	return made


static func shape_of(batch: Dictionary) -> Shape3D:
	if batch.shape == "box":
		var box: BoxShape3D = BoxShape3D.new()
		box.size = batch.size
		return box
	var cylinder: CylinderShape3D = CylinderShape3D.new()
	cylinder.radius = batch.size.x / 2
	cylinder.height = batch.size.y
	return cylinder


func scene(kind: int) -> PackedScene:
	return _models[kind] as PackedScene


## Whether a kind's scene has a body of its own.
func collides(kind: int) -> bool:
	if not _collides.has(kind):
		var root: Node = scene(kind).instantiate()
		_collides[kind] = (
			root is PhysicsBody3D
			or not root.find_children("*", "PhysicsBody3D", true, false).is_empty()
		)
		root.free()
	return _collides[kind]


## What a MultiMesh of a kind draws.
func mesh(kind: int, is_far: bool) -> Mesh:
	var key: Vector2i = Vector2i(kind, int(is_far and _models[kind] == null))
	if not _meshes.has(key):
		if _models[kind] is PackedScene:
			var root: Node = scene(kind).instantiate()
			_meshes[key] = ArrayMesh.new()
			_join(root, Transform3D.IDENTITY, _meshes[key])
			root.free()
		elif _models[kind] is Mesh:
			_meshes[key] = _models[kind]
		else:
			_meshes[key] = mesh_of(_level.stand_in(kind, is_far), plain)
	return _meshes[key]


func ground(tile: RefCounted, about: Dictionary) -> ShaderMaterial:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = _shader
	material.set_shader_parameter("spacing", about.step)
	var splats: Array[PackedByteArray] = tile.splats()
	for number: int in splats.size():
		var image: Image = Image.create_from_data(
			about.samples.x, about.samples.y, false, Image.FORMAT_RGBA8, splats[number]
		)
		material.set_shader_parameter("splat%d" % number, ImageTexture.create_from_image(image))
	for layer: int in about.paints.size():
		var paint: Dictionary = _paints[about.paints[layer]]
		var tint: Color = paint.colour if paint.albedo == null else Color.WHITE
		material.set_shader_parameter("tint%d" % layer, tint)
		if paint.albedo != null or paint.normal != null:
			material.set_shader_parameter("size%d" % layer, paint.size)
			material.set_shader_parameter("albedo%d" % layer, paint.albedo)
			material.set_shader_parameter("normal%d" % layer, paint.normal)
	return material


static func _vertex_coloured() -> StandardMaterial3D:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	return material


static func _load(path: String) -> Resource:
	if path != "" and not ResourceLoader.exists(path):
		push_warning("Ecotone: there is no %s, so it has a stand-in." % path)
		return null
	return load(path) if path != "" else null


## Of a scene with LODs, it takes the finest.
static func _join(node: Node, outer: Transform3D, joined: ArrayMesh) -> void:
	var own: Transform3D = outer * node.transform if node is Node3D else outer
	var title: String = node.name.to_lower()
	if title.match("*lod?") and not title.ends_with("0"):
		return
	if node is MeshInstance3D and node.mesh != null and node.visibility_range_begin == 0:
		for number: int in node.mesh.get_surface_count():
			var surface: SurfaceTool = SurfaceTool.new()
			surface.append_from(node.mesh, number, own)
			surface.set_material(node.get_active_material(number))
			surface.commit(joined)
	for child: Node in node.get_children():
		_join(child, own, joined)
