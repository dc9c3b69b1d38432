## The ground as tiles that need nothing but Godot.
class Ground:
	## The paints that the shader blends.
	const LAYERS: int = 8
	const VECTOR_BYTES: int = 12

	var _job: Job
	var _shader: Shader
	## For each paint, its albedo and its normal map. Either may be null.
	var _pictures: Array[Array] = []

	func _init(job: Job) -> void:
		_job = job

	func stage() -> bool:
		var code: String = _job.read(_job.index.shader).get_string_from_utf8()
		code = code.replace("// Masks\n", _mask_uniforms())
		_shader = _job.shared("ground.gdshader", Job.stamp(code), _make_shader.bind(code))
		if _shader == null:
			return false
		for paint: Dictionary in _job.index.paints:
			var albedo: Texture2D = _job.art(paint.albedo, paint.name) as Texture2D
			_pictures.append([albedo, _job.art(paint.normal, paint.name) as Texture2D])
		return _job.index.ground.all(_stage_tile)

	func _mask_uniforms() -> String:
		var lines: String = ""
		for mask: Dictionary in _job.index.masks:
			if ("mask_" + mask.name).is_valid_ascii_identifier() and not "__" in "_" + mask.name:
				lines += "uniform sampler2D mask_%s : filter_linear, repeat_disable;\n" % mask.name
				lines += "uniform vec2 range_%s;\n" % mask.name
		return lines

	func _make_shader(code: String) -> Shader:
		var shader: Shader = Shader.new()
		shader.code = code
		return shader

	func _stage_tile(tile: Dictionary) -> bool:
		var contents: Array[PackedByteArray] = [_job.read(tile.file)]
		for splat: String in tile.splats:
			contents.append(_job.read(splat))
		# A paint's number moves when another comes or goes, so the stamp has the paints themselves.
		var described: Dictionary = tile.duplicate()
		described.paints = tile.paints.map(
			func(paint: int) -> Array:
				return [_job.index.paints[paint], _pictures[paint].map(is_instance_valid)]
		)
		var uniforms: Array = _shader.get_shader_uniform_list().map(
			func(uniform: Dictionary) -> String: return uniform.name
		)
		var stamp: String = Job.stamp([described, uniforms, _job.index.masks], contents)
		var file: String = "ground/%s.scn" % tile.name
		return _job.part(file, "Ground", stamp, _make_tile.bind(tile, contents))

	func _make_tile(tile: Dictionary, contents: Array[PackedByteArray]) -> Node3D:
		var bytes: PackedByteArray = contents[0]
		var samples: Vector2i = Vector2i(tile.cells[0], tile.cells[1]) + Vector2i.ONE
		var heights_from: int = 2 * VECTOR_BYTES * int(tile.vertices)
		for lod: Dictionary in tile.lods:
			heights_from += 4 * int(lod.indices)
		if bytes.size() != heights_from + 4 * samples.x * samples.y:
			_job.damaged(tile.file)
			return null
		var material: ShaderMaterial = _make_material(tile, contents.slice(1))
		if material == null:
			return null
		var body: StaticBody3D = StaticBody3D.new()
		body.position = Job.vector(tile.position)
		var drawn: MeshInstance3D = MeshInstance3D.new()
		drawn.name = "Mesh"
		drawn.mesh = _make_mesh(tile, bytes)
		drawn.mesh.surface_set_material(0, material)
		Job.add(body, drawn)
		Job.add(body, _make_collider(samples, bytes.slice(heights_from).to_float32_array()))
		return body

	func _make_mesh(tile: Dictionary, bytes: PackedByteArray) -> ArrayMesh:
		var length: int = VECTOR_BYTES * int(tile.vertices)
		var arrays: Array = []
		arrays.resize(Mesh.ARRAY_MAX)
		arrays[Mesh.ARRAY_VERTEX] = _vectors(bytes.slice(0, length))
		arrays[Mesh.ARRAY_NORMAL] = _vectors(bytes.slice(length, 2 * length))
		var lods: Dictionary = {}
		var start: int = 2 * length
		for lod: Dictionary in tile.lods:
			lods[lod.error] = bytes.slice(start, start + 4 * int(lod.indices)).to_int32_array()
			start += 4 * int(lod.indices)
		arrays[Mesh.ARRAY_INDEX] = lods[tile.lods[0].error]
		lods.erase(tile.lods[0].error)
		var mesh: ArrayMesh = ArrayMesh.new()
		mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, [], lods)
		return mesh

	## With its type and its length before them, the bytes are an array in Godot's binary form.
	func _vectors(bytes: PackedByteArray) -> PackedVector3Array:
		@warning_ignore("integer_division")
		var head: PackedInt32Array = [TYPE_PACKED_VECTOR3_ARRAY, bytes.size() / VECTOR_BYTES]
		return bytes_to_var(head.to_byte_array() + bytes)

	## A height map's samples lie 1 apart around its middle, and it may only be scaled evenly.
	func _make_collider(samples: Vector2i, heights: PackedFloat32Array) -> CollisionShape3D:
		var shape: HeightMapShape3D = HeightMapShape3D.new()
		shape.map_width = samples.x
		shape.map_depth = samples.y
		shape.map_data = heights
		var collider: CollisionShape3D = CollisionShape3D.new()
		collider.name = "Collider"
		collider.shape = shape
		collider.scale = Vector3.ONE * _job.index.vertex_spacing
		collider.position = Vector3(samples.x - 1, 0, samples.y - 1) * collider.scale / 2
		return collider

	func _make_material(tile: Dictionary, splats: Array[PackedByteArray]) -> ShaderMaterial:
		var material: ShaderMaterial = ShaderMaterial.new()
		material.shader = _shader
		material.set_shader_parameter("spacing", _job.index.vertex_spacing)
		for number: int in splats.size():
			var image: Image = Image.new()
			if image.load_png_from_buffer(splats[number]) != OK:
				_job.damaged(tile.splats[number])
				return null
			image.convert(Image.FORMAT_RGBA8)
			image.generate_mipmaps()
			material.set_shader_parameter("splat%d" % number, ImageTexture.create_from_image(image))
		for layer: int in mini(LAYERS, tile.paints.size()):
			var paint: Dictionary = _job.index.paints[tile.paints[layer]]
			var pictures: Array = _pictures[tile.paints[layer]]
			var tint: Color = Color.WHITE if pictures[0] != null else Color(paint.colour)
			material.set_shader_parameter("tint%d" % layer, tint)
			material.set_shader_parameter("size%d" % layer, paint.size)
			material.set_shader_parameter("albedo%d" % layer, pictures[0])
			material.set_shader_parameter("normal%d" % layer, pictures[1])
		for uniform: String in _job.masks:
			material.set_shader_parameter(uniform, _job.masks[uniform])
		return material
