## The masks, the splines, and the meshes of water, bridges and caves.
class Extras:
	var _job: Job

	func _init(job: Job) -> void:
		_job = job

	func stage_masks() -> bool:
		for mask: Dictionary in _job.index.masks:
			var bytes: PackedByteArray = _job.read(mask.file)
			var build: Callable = _make_mask.bind(mask.file, bytes)
			var file: String = "masks/%s.res" % mask.name
			_job.masks["mask_" + mask.name] = _job.shared(file, Job.stamp("", [bytes]), build)
			_job.masks["range_" + mask.name] = Vector2(mask.range[0], mask.range[1])
			_job.masks.masks_area = Vector4(mask.area[0], -mask.area[1], mask.area[2], mask.area[3])
		return _job.failure == ""

	func stage_meshes() -> bool:
		for entry: Dictionary in _job.index.meshes:
			var state: GLTFState = GLTFState.new()
			if GLTFDocument.new().append_from_file(_job.source(entry.file), state) != OK:
				return _job.damaged(entry.file)
			# Even a part that is up to date needs its materials kept.
			var materials: Dictionary = {}
			for material: Material in state.get_materials():
				materials[material] = _share(material)
			var stamp: String = Job.stamp(FileAccess.get_md5(_job.source(entry.file)))
			var build: Callable = _make_meshes.bind(state, materials, entry.solid)
			if not _job.part("meshes/%s.scn" % entry.name, "Meshes", stamp, build):
				return false
		return true

	func stage_splines() -> bool:
		var all: Variant = _job.read_json(_job.index.splines)
		if not all is Dictionary:
			return _job.damaged(_job.index.splines)
		var build: Callable = _make_splines.bind(all.splines)
		return all.splines.is_empty() or _job.part("Splines.scn", "", Job.stamp(all), build)

	func _make_mask(file: String, bytes: PackedByteArray) -> Texture2D:
		var image: Image = Image.new()
		if image.load_png_from_buffer(bytes) != OK:
			_job.damaged(file)
			return null
		return ImageTexture.create_from_image(image)

	func _share(material: Material) -> Material:
		var title: String = material.resource_name.validate_filename()
		var stamp: String = Job.stamp(str(material.albedo_color))
		return _job.shared("materials/%s.tres" % title, stamp, func() -> Material: return material)

	## The export's nodes are only moved, and its groups not even that.
	func _make_meshes(state: GLTFState, materials: Dictionary, is_solid: bool) -> Node3D:
		var root: Node3D = StaticBody3D.new() if is_solid else Node3D.new()
		var meshes: Array[GLTFMesh] = state.get_meshes()
		for node: GLTFNode in state.get_nodes():
			if node.mesh < 0:
				continue
			var drawn: MeshInstance3D = MeshInstance3D.new()
			drawn.name = node.resource_name
			drawn.position = node.position
			drawn.mesh = meshes[node.mesh].mesh.get_mesh()
			for surface: int in drawn.mesh.get_surface_count():
				var material: Material = materials[drawn.mesh.surface_get_material(surface)]
				drawn.mesh.surface_set_material(surface, material)
			Job.add(root, drawn)
			if is_solid:
				var collider: CollisionShape3D = CollisionShape3D.new()
				collider.name = node.resource_name + " collider"
				collider.position = node.position
				collider.shape = drawn.mesh.create_trimesh_shape()
				Job.add(root, collider)
		return root

	func _make_splines(splines: Array) -> Node3D:
		var root: Node3D = Node3D.new()
		var layers: Dictionary = {}
		for spline: Dictionary in splines:
			if not layers.has(spline.layer):
				layers[spline.layer] = Node3D.new()
				layers[spline.layer].name = spline.layer
				Job.add(root, layers[spline.layer])
			var path: Path3D = Path3D.new()
			path.name = "%s %s" % [spline.kind, spline.id]
			path.curve = Curve3D.new()
			var count: int = spline.widths.size() - int(spline.closed)
			for point: int in count:
				path.curve.add_point(Job.vector(spline.points, 3 * point))
			path.curve.closed = spline.closed
			path.set_meta("kind", spline.kind)
			path.set_meta("widths", PackedFloat32Array(spline.widths.slice(0, count)))
			Job.add(layers[spline.layer], path)
		return root
