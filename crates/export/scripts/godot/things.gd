## Instances: a part for each square of each output, with a MultiMesh for each kind and LOD.
class Things:
	## Twelve floats.
	const INSTANCE_BYTES: int = 48

	var _job: Job
	var _sight: float
	var _lod_mark: RegEx = RegEx.create_from_string("(?i)(?:^|[ _.-])lod(\\d+)$")

	func _init(job: Job, sight: float) -> void:
		_job = job
		_sight = sight

	func stage() -> bool:
		var layers: Dictionary = {}
		for kind: Dictionary in _job.index.kinds:
			layers.get_or_add(kind.layer, []).append(kind)
		var taken: Dictionary = {}
		for layer: String in layers:
			var title: String = layer.validate_node_name().validate_filename().left(40)
			while title == "" or taken.has(title.to_lower()):
				title += "_"
			taken[title.to_lower()] = true
			if not _stage_layer(title, layers[layer]):
				return false
		return true

	func _stage_layer(title: String, kinds: Array) -> bool:
		var squares: Dictionary = {}
		for kind: Dictionary in kinds:
			var model: Dictionary = _model(kind)
			if model.is_empty():
				return false
			var start: int = 0
			for batch: Dictionary in kind.batches:
				var own: Dictionary = {"kind": kind, "model": model, "start": start}
				squares.get_or_add(batch.name, []).append(own.merged(batch))
				start += INSTANCE_BYTES * int(batch.count)
			var file: FileAccess = FileAccess.open(_job.source(kind.buffer), FileAccess.READ)
			if file == null or file.get_length() != start:
				return _job.damaged(kind.buffer)
		for square: String in squares:
			if not _stage_square(title, square, squares[square]):
				return false
		return true

	func _stage_square(title: String, square: String, batches: Array) -> bool:
		var buffers: Array[PackedByteArray] = []
		var stamps: Array = [_sight, batches[0].position]
		for batch: Dictionary in batches:
			var file: FileAccess = FileAccess.open(_job.source(batch.kind.buffer), FileAccess.READ)
			file.seek(batch.start)
			buffers.append(file.get_buffer(INSTANCE_BYTES * int(batch.count)))
			stamps.append([batch.model.stamp, batch.count])
		var file: String = "things/%s/%s.scn" % [title, square]
		var build: Callable = _make_square.bind(batches, buffers)
		return _job.part(file, "Things/" + title, Job.stamp(stamps, buffers), build)

	func _make_square(batches: Array, buffers: Array[PackedByteArray]) -> Node3D:
		var square: Node3D = Node3D.new()
		square.position = Job.vector(batches[0].position)
		for number: int in batches.size():
			var buffer: PackedFloat32Array = buffers[number].to_float32_array()
			_add_multimeshes(square, batches[number], buffer)
			_add_colliders(square, batches[number], buffer)
		return square

	func _add_multimeshes(square: Node3D, batch: Dictionary, buffer: PackedFloat32Array) -> void:
		var levels: Array = batch.model.levels
		var begin: float = 0.0
		for level: int in levels.size():
			var multimesh: MultiMesh = MultiMesh.new()
			multimesh.transform_format = MultiMesh.TRANSFORM_3D
			multimesh.mesh = levels[level]
			multimesh.instance_count = int(batch.count)
			multimesh.buffer = buffer
			var node: MultiMeshInstance3D = MultiMeshInstance3D.new()
			node.name = batch.kind.name + ("_LOD%d" % level if level > 0 else "")
			node.multimesh = multimesh
			# The range is measured to the middle of the batch.
			var share: float = pow((level + 1.0) / levels.size(), 2)
			node.visibility_range_begin = begin
			node.visibility_range_end = share * _sight * batch.kind.width + batch.kind.batch_side
			begin = node.visibility_range_end
			Job.add(square, node)

	func _add_colliders(square: Node3D, batch: Dictionary, buffer: PackedFloat32Array) -> void:
		if batch.model.solids.is_empty():
			return
		var body: StaticBody3D = StaticBody3D.new()
		body.name = batch.kind.name + " body"
		Job.add(square, body)
		for first: int in range(0, buffer.size(), 12):
			var columns: Array[Vector3] = []
			for at: int in range(first, first + 4):
				columns.append(Vector3(buffer[at], buffer[at + 4], buffer[at + 8]))
			var pose: Transform3D = Transform3D(columns[0], columns[1], columns[2], columns[3])
			for solid: Array in batch.model.solids:
				var collider: CollisionShape3D = CollisionShape3D.new()
				collider.name = str(body.get_child_count())
				collider.shape = solid[0]
				collider.transform = pose * solid[1]
				Job.add(body, collider)

	## A kind's meshes from the finest LOD, its shapes each with its place, and a stamp of those.
	## It is empty after a failure.
	func _model(kind: Dictionary) -> Dictionary:
		var art: Resource = _job.art(kind.model, kind.name)
		var model: Dictionary = {"levels": [], "solids": []}
		if art is PackedScene:
			_take_apart(art, kind, model)
		elif art is Mesh:
			model.levels.append(art)
		if model.levels.is_empty():
			var file: String = "models/%s.res" % kind.name
			model.levels.append(_job.shared(file, Job.stamp(kind.parts), _stand_in.bind(kind)))
		if model.solids.is_empty() and kind.collider.shape != "none":
			var file: String = "models/%s shape.res" % kind.name
			var shape: Shape3D = _job.shared(file, Job.stamp(kind.collider), _solid.bind(kind))
			var middle: Vector3 = Vector3.UP * kind.collider.size[2] / 2
			model.solids.append([shape, Transform3D(Basis.IDENTITY, middle)])
		var paths: Array = model.levels.map(
			func(mesh: Mesh) -> String: return mesh.resource_path if mesh != null else ""
		)
		var source: String = FileAccess.get_md5(kind.model) if art != null else ""
		model.stamp = Job.stamp([paths, source, kind.width, kind.collider])
		return model if _job.failure == "" else {}

	## A MultiMesh draws one mesh, so those of each of a scene's LODs are joined.
	func _take_apart(scene: PackedScene, kind: Dictionary, model: Dictionary) -> void:
		var root: Node = scene.instantiate()
		var drawn: Dictionary = {}
		_gather(root, Transform3D.IDENTITY, -1.0, drawn, model.solids)
		var in_all: Array = drawn.get(-1.0, [])
		if drawn.size() > 1:
			drawn.erase(-1.0)
		drawn.sort()
		var stamp: String = FileAccess.get_md5(kind.model)
		for level: float in drawn:
			var pieces: Array = drawn[level] + (in_all if level >= 0 else [])
			var file: String = "models/%s_LOD%d.res" % [kind.name, model.levels.size()]
			model.levels.append(_job.shared(file, stamp, _join.bind(pieces)))
		root.free()

	## Sorts a scene's meshes by LOD, which a name such as `trunk_LOD1` or a visibility range gives.
	## Those of no LOD come under -1.
	func _gather(
		node: Node, outer: Transform3D, level: float, drawn: Dictionary, solids: Array
	) -> void:
		var own: Transform3D = outer * node.transform if node is Node3D else outer
		var mark: RegExMatch = _lod_mark.search(node.name)
		if mark != null:
			level = mark.get_string(1).to_float()
		if node is MeshInstance3D and node.mesh != null and (node.visible or mark != null):
			var has_range: bool = node.visibility_range_begin + node.visibility_range_end > 0
			var key: float = node.visibility_range_begin if has_range and level < 0 else level
			drawn.get_or_add(key, []).append([node, own])
		elif node is CollisionShape3D and node.shape != null and not node.disabled:
			if not node.get_parent() is Area3D:
				solids.append([node.shape, own])
		for child: Node in node.get_children():
			_gather(child, own, level, drawn, solids)

	func _join(pieces: Array) -> Mesh:
		var joined: ImporterMesh = ImporterMesh.new()
		for piece: Array in pieces:
			var node: MeshInstance3D = piece[0]
			for number: int in node.mesh.get_surface_count():
				var surface: SurfaceTool = SurfaceTool.new()
				surface.append_from(node.mesh, number, piece[1])
				var material: Material = node.get_active_material(number)
				joined.add_surface(
					Mesh.PRIMITIVE_TRIANGLES, surface.commit_to_arrays(), [], {}, material
				)
		# Joining drops the LODs that Godot made when it imported them. These are its usual angles.
		joined.generate_lods(60.0, 25.0, [])
		return joined.get_mesh()

	func _stand_in(kind: Dictionary) -> Mesh:
		var mesh: ArrayMesh = ArrayMesh.new()
		for part: Dictionary in kind.parts:
			var surface: SurfaceTool = SurfaceTool.new()
			surface.begin(Mesh.PRIMITIVE_TRIANGLES)
			for first: int in range(0, part.points.size(), 3):
				surface.set_normal(Job.vector(part.normals, first))
				surface.add_vertex(Job.vector(part.points, first))
			var material: StandardMaterial3D = StandardMaterial3D.new()
			material.albedo_color = Color(part.colour)
			surface.set_material(material)
			surface.commit(mesh)
		return mesh

	func _solid(kind: Dictionary) -> Shape3D:
		var size: Array = kind.collider.size
		if kind.collider.shape == "box":
			var box: BoxShape3D = BoxShape3D.new()
			box.size = Vector3(size[0], size[2], size[1])
			return box
		var cylinder: CylinderShape3D = CylinderShape3D.new()
		cylinder.radius = size[0] / 2
		cylinder.height = size[2]
		return cylinder
