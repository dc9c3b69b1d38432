## The ground as a Terrain3D. Nothing here names its classes, since a project may lack them.
class Regions:
	const NODE: String = "Terrain3D"
	const DATA: String = "terrain3d"
	## Terrain3D's collision mode "Full / Game". Its default has ground only near the camera.
	const FULL_COLLISION: int = 3
	## The pictures of a texture asset, and of a paint.
	const SLOTS: Array[String] = ["albedo", "normal"]
	const FLAT_NORMAL: Color = Color(0.5, 0.5, 1.0, 1.0)
	const STAND_IN_PIXELS: int = 16

	var _job: Job
	var _is_staged: bool = false

	func _init(job: Job) -> void:
		_job = job

	func is_possible() -> bool:
		return ClassDB.class_exists("Terrain3D") and not _job.index.maps.is_empty()

	func stage() -> bool:
		_is_staged = true
		return _job.index.maps.all(_stage_map)

	## Once the files are in place. The node is kept, with the user's material and textures.
	func show_in(importer: Node3D) -> void:
		var terrain: Node3D = importer.get_node_or_null(NODE)
		if not _is_staged:
			if terrain != null and terrain.is_class("Terrain3D"):
				terrain.data_directory = ""
			return
		if terrain == null:
			terrain = ClassDB.instantiate("Terrain3D")
			terrain.name = NODE
			importer.adopt(terrain)
			terrain.material.world_background = 0
			# Terrain3D sharpens each blend, and this is the least.
			terrain.material.set_shader_param("blend_sharpness", 0.0)
			terrain.collision_mode = FULL_COLLISION
		terrain.vertex_spacing = _job.index.vertex_spacing
		# It loads a folder only when that differs from the one before.
		terrain.data_directory = _job.path("")
		terrain.data_directory = _job.path(DATA)
		_set_textures(terrain)
		for uniform: String in _job.masks:
			terrain.material.set_shader_param(uniform, _job.masks[uniform])
		if Engine.is_editor_hint():
			watch(importer, _job.path(""))

	## Keeps a terrain's pictures alike when the user replaces one.
	static func watch(importer: Node3D, destination: String) -> void:
		var terrain: Node3D = importer.get_node_or_null(NODE)
		if terrain == null or not terrain.is_class("Terrain3D") or terrain.assets == null:
			return
		for texture: Resource in terrain.assets.get_texture_list():
			var mend: Callable = _make_alike.bind(terrain.assets, destination.path_join(DATA))
			if not texture.is_connected("file_changed", mend):
				texture.connect("file_changed", mend, CONNECT_DEFERRED)

	func _stage_map(map: Dictionary) -> bool:
		var images: Array[Image] = []
		for file: String in [map.height, map.control]:
			var image: Image = Image.new()
			if image.load(_job.source(file)) != OK:
				return _job.damaged(file)
			image.convert(Image.FORMAT_RF)
			images.append(image)
		var side: int = int(_job.index.region_size)
		var corner: Vector3 = Job.vector(map.position) / _job.index.vertex_spacing
		for z: int in range(0, images[0].get_height(), side):
			for x: int in range(0, images[0].get_width(), side):
				var location: Vector2i = (Vector2(corner.x + x, corner.z + z) / side).round()
				var square: Rect2i = Rect2i(x, z, side, side)
				if not _stage_region(
					location, images[0].get_region(square), images[1].get_region(square)
				):
					return false
		return true

	func _stage_region(location: Vector2i, heights: Image, controls: Image) -> bool:
		var file: String = DATA.path_join(
			ClassDB.class_call_static("Terrain3DUtil", "location_to_filename", location)
		)
		var spacing: float = _job.index.vertex_spacing
		var stamp: String = Job.stamp(spacing, [heights.get_data(), controls.get_data()])
		if _job.keep(file, stamp):
			return true
		# The one before has the user's colours and Terrain3D's own instances.
		var region: Resource = null
		if FileAccess.file_exists(_job.path(file)):
			region = ResourceLoader.load(_job.path(file), "", ResourceLoader.CACHE_MODE_IGNORE)
		if region == null or region.region_size != heights.get_width():
			region = ClassDB.instantiate("Terrain3DRegion")
		region.location = location
		region.region_size = heights.get_width()
		region.vertex_spacing = spacing
		region.height_map = heights
		region.control_map = controls
		region.sanitize_maps()
		region.calc_height_range()
		region.modified = true
		return _job.stage(file, stamp, region.save.bind(false))

	func _set_textures(terrain: Node3D) -> void:
		var known: Dictionary = {}
		for texture: Resource in terrain.assets.get_texture_list():
			known[texture.name] = texture
		var textures: Array = terrain.assets.get_texture_list().duplicate()
		textures.clear()
		for paint: Dictionary in _job.index.textures:
			# A copy takes a new id without moving the others.
			var texture: Resource = (
				known[paint.name].duplicate()
				if known.has(paint.name)
				else ClassDB.instantiate("Terrain3DTextureAsset")
			)
			texture.id = textures.size()
			texture.name = paint.name
			_set_pictures(texture, paint)
			textures.append(texture)
		var assets: Resource = ClassDB.instantiate("Terrain3DAssets")
		assets.set_texture_list(textures)
		assets.set_mesh_list(terrain.assets.get_mesh_list())
		_make_alike(assets, _job.path(DATA))
		var file: String = _job.path(DATA).path_join("assets.tres")
		assets.take_over_path(file)
		ResourceSaver.save(assets, file)
		terrain.assets = assets

	## The pipeline's art comes first, then what the user has put there, then a plain colour.
	func _set_pictures(texture: Resource, paint: Dictionary) -> void:
		for slot: String in SLOTS:
			var picture: Texture2D = _job.art(paint[slot], paint.name) as Texture2D
			var present: Texture2D = texture.get(slot + "_texture")
			if picture != null or present == null:
				texture.uv_scale = 1.0 / paint.size
			if picture == null and (present == null or present.has_meta("plain")):
				var image: Image = Image.create_empty(
					STAND_IN_PIXELS, STAND_IN_PIXELS, false, Image.FORMAT_RGBA8
				)
				image.fill(Color(paint.colour) if slot == "albedo" else FLAT_NORMAL)
				picture = ImageTexture.create_from_image(image)
				picture.set_meta("plain", true)
			# Without mipmaps, distant ground is black.
			if picture != null and not picture.get_image().has_mipmaps():
				picture = _copy(picture, picture.get_size(), texture, slot, _job.path(DATA))
			if picture != null:
				texture.set(slot + "_texture", picture)

	## Terrain3D turns white unless all its pictures of a slot share a size, a format and mipmaps.
	## Where they differ, each gives way to an uncompressed copy of the largest size.
	static func _make_alike(assets: Resource, folder: String) -> void:
		for slot: String in SLOTS:
			var property: String = slot + "_texture"
			var textures: Array = assets.get_texture_list().filter(
				func(texture: Resource) -> bool: return texture.get(property) != null
			)
			var forms: Dictionary = {}
			var size: Vector2i = Vector2i.ONE
			for texture: Resource in textures:
				var image: Image = texture.get(property).get_image()
				forms[[image.get_size(), image.get_format(), image.has_mipmaps()]] = true
				size = size.max(image.get_size())
			if forms.size() == 1 and forms.keys()[0][2]:
				continue
			for texture: Resource in textures:
				texture.set(property, _copy(texture.get(property), size, texture, slot, folder))

	static func _copy(
		picture: Texture2D, size: Vector2i, texture: Resource, slot: String, folder: String
	) -> Texture2D:
		var file: String = folder.path_join("%s_%s.res" % [texture.name.validate_filename(), slot])
		var image: Image = picture.get_image().duplicate()
		image.decompress()
		image.clear_mipmaps()
		image.convert(Image.FORMAT_RGBA8)
		image.resize(size.x, size.y)
		image.generate_mipmaps()
		var copy: ImageTexture = ImageTexture.create_from_image(image)
		copy.set_meta("plain", true if picture.has_meta("plain") else null)
		copy.take_over_path(file)
		ResourceSaver.save(copy, file, ResourceSaver.FLAG_COMPRESS)
		return copy
