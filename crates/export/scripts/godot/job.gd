## One import's files. Each has a stamp of all that it was made from, and is made again only when
## that changes.
class Job:
	const WORLD: String = "world.tscn"
	## For each file, its stamp and the hash that it had when it was written.
	const RECORD: String = "import.json"
	## Godot passes over a folder whose name starts with a dot.
	const STAGING: String = ".staging"
	const REPLACED: String = ".replaced"

	var index: Dictionary
	var failure: String = ""
	var staged: PackedStringArray = []
	## The masks' values for a material, by the names of its shader's uniforms.
	var masks: Dictionary = {}

	var _folder: String
	var _destination: String
	var _before: Dictionary = {}
	var _after: Dictionary = {}
	## For each part: its file, the path of its parent node, and its name.
	var _parts: Array[PackedStringArray] = []

	func _init(folder: String, destination: String) -> void:
		_folder = folder
		_destination = destination

	static func vector(numbers: Array, first: int = 0) -> Vector3:
		return Vector3(numbers[first], numbers[first + 1], numbers[first + 2])

	static func stamp(description: Variant, contents: Array[PackedByteArray] = []) -> String:
		var hasher: HashingContext = HashingContext.new()
		hasher.start(HashingContext.HASH_MD5)
		hasher.update(JSON.stringify(description).to_utf8_buffer())
		for bytes: PackedByteArray in contents:
			if not bytes.is_empty():
				hasher.update(bytes)
		return hasher.finish().hex_encode()

	## Adds a node to a part, so that it is saved with that.
	static func add(parent: Node, node: Node) -> void:
		parent.add_child(node)
		node.owner = parent.owner if parent.owner != null else parent

	func fail(reason: String) -> bool:
		if failure == "":
			failure = reason
		return false

	func open() -> bool:
		var found: Variant = read_json("ecotone.json")
		if not found is Dictionary or found.get("format") != "ecotone godot":
			return fail("%s is not an export for Godot" % _folder)
		if int(found.version) != 1 or not found.has("ground"):
			return fail("%s is from another version; use the script that came with it" % _folder)
		index = found
		if FileAccess.file_exists(path(RECORD)):
			var record: Variant = JSON.parse_string(FileAccess.get_file_as_string(path(RECORD)))
			_before = record if record is Dictionary else {}
		elif DirAccess.dir_exists_absolute(_destination):
			var names: PackedStringArray = DirAccess.get_files_at(_destination)
			if not (names + DirAccess.get_directories_at(_destination)).is_empty():
				return fail("%s holds files that no import made; choose a new one" % _destination)
		return true

	## The path in the project of one of the import's files.
	func path(file: String) -> String:
		return _destination.path_join(file)

	## One of the export's files. None is empty, so that means failure.
	func read(file: String) -> PackedByteArray:
		var bytes: PackedByteArray = FileAccess.get_file_as_bytes(source(file))
		if bytes.is_empty():
			fail("%s cannot be read" % source(file))
		return bytes

	func read_json(file: String) -> Variant:
		var json: JSON = JSON.new()
		return json.data if json.parse(read(file).get_string_from_utf8()) == OK else null

	func source(file: String) -> String:
		return _folder.path_join(file)

	func damaged(file: String) -> bool:
		return fail("%s is damaged; export it again" % source(file))

	## One of the user's own resources, if the pipeline names one that is there.
	func art(resource_path: String, user: String) -> Resource:
		if resource_path != "" and not ResourceLoader.exists(resource_path):
			push_warning("Ecotone: there is no %s, so %s has a stand-in." % [resource_path, user])
			return null
		return load(resource_path) if resource_path != "" else null

	## Keeps a file if it is up to date, and says whether it is.
	func keep(file: String, new_stamp: String) -> bool:
		var is_current: bool = _before.get(file, {}).get("stamp") == new_stamp
		if is_current and FileAccess.file_exists(path(file)):
			_after[file] = _before[file]
		return _after.has(file)

	## Lists a part of the world. `build` gives its root, or null if it fails.
	func part(file: String, parent: String, new_stamp: String, build: Callable) -> bool:
		_parts.append(PackedStringArray([file, parent, file.get_file().get_basename()]))
		if failure != "" or keep(file, new_stamp):
			return failure == ""
		var root: Node = build.call()
		if root == null:
			return false
		root.name = file.get_file().get_basename()
		var scene: PackedScene = PackedScene.new()
		scene.pack(root)
		root.free()
		return _stage_resource(file, new_stamp, scene)

	## A resource that parts share, and the user may change. From then on it is left alone.
	func shared(file: String, new_stamp: String, build: Callable) -> Resource:
		if _after.has(file) or keep(file, new_stamp):
			return load(path(file))
		if _is_changed_by_hand(file):
			_after[file] = _before.get(file, {})
			return load(path(file))
		var resource: Resource = build.call()
		if resource == null or not _stage_resource(file, new_stamp, resource):
			return null
		# The one that is in use takes the new content later. A shader's uniforms are needed now.
		if ResourceLoader.has_cached(path(file)) and not resource is Shader:
			return load(path(file))
		resource.take_over_path(path(file))
		return resource

	## Has `save` write a file aside, given a path. That returns an Error.
	func stage(file: String, new_stamp: String, save: Callable) -> bool:
		var aside: String = _aside("new", file)
		var error: Error = save.call(aside)
		if error != OK:
			return fail("%s cannot be written: %s" % [path(file), error_string(error)])
		_after[file] = {"stamp": new_stamp, "hash": FileAccess.get_md5(aside)}
		staged.append(file)
		return true

	## Puts the new files in place of the old. If one cannot be moved, all go back.
	func commit() -> bool:
		var world: String = _world_text()
		if not keep(WORLD, stamp(world)) and not stage(WORLD, stamp(world), _write.bind(world)):
			return false
		if _write(_aside("new", RECORD), JSON.stringify(_after, "\t")) != OK:
			return fail("%s cannot be written" % path(RECORD))
		var moves: Array[PackedStringArray] = _moves()
		for count: int in moves.size():
			DirAccess.make_dir_recursive_absolute(moves[count][1].get_base_dir())
			if DirAccess.rename_absolute(moves[count][0], moves[count][1]) != OK:
				for done: int in range(count - 1, -1, -1):
					DirAccess.rename_absolute(moves[done][1], moves[done][0])
				return fail("%s cannot be moved to %s" % Array(moves[count]))
		for file: String in staged:
			if ResourceLoader.has_cached(path(file)):
				ResourceLoader.load(path(file), "", ResourceLoader.CACHE_MODE_REPLACE)
		return true

	func clear_staging(within: String = path(STAGING)) -> void:
		if DirAccess.dir_exists_absolute(within):
			for inner: String in DirAccess.get_directories_at(within):
				clear_staging(within.path_join(inner))
			for file: String in DirAccess.get_files_at(within):
				DirAccess.remove_absolute(within.path_join(file))
			DirAccess.remove_absolute(within)

	## From and to. An old file that the user has worked on is put by, and any other is dropped.
	func _moves() -> Array[PackedStringArray]:
		var moves: Array[PackedStringArray] = []
		var gone: Array = _before.keys().filter(
			func(file: String) -> bool: return not _after.has(file) and not file.contains("..")
		)
		var moment: String = Time.get_datetime_string_from_system().validate_filename()
		for file: String in gone + Array(staged):
			if _is_changed_by_hand(file):
				var kept: String = path(REPLACED).path_join(moment).path_join(file)
				push_warning("Ecotone: %s had been changed, and goes to %s." % [path(file), kept])
				moves.append(PackedStringArray([path(file), kept]))
			elif FileAccess.file_exists(path(file)):
				moves.append(PackedStringArray([path(file), _aside("old", file)]))
		for file: String in staged:
			moves.append(PackedStringArray([_aside("new", file), path(file)]))
		moves.append(PackedStringArray([_aside("new", RECORD), path(RECORD)]))
		return moves

	func _is_changed_by_hand(file: String) -> bool:
		var recorded: Variant = _before.get(file, {}).get("hash")
		return FileAccess.file_exists(path(file)) and FileAccess.get_md5(path(file)) != recorded

	func _aside(side: String, file: String) -> String:
		var aside: String = path(STAGING).path_join(side).path_join(file)
		DirAccess.make_dir_recursive_absolute(aside.get_base_dir())
		return aside

	func _stage_resource(file: String, new_stamp: String, resource: Resource) -> bool:
		var save: Callable = func(aside: String) -> Error:
			return ResourceSaver.save(resource, aside, ResourceSaver.FLAG_COMPRESS)
		return stage(file, new_stamp, save)

	func _write(to: String, text: String) -> Error:
		var file: FileAccess = FileAccess.open(to, FileAccess.WRITE)
		return OK if file != null and file.store_string(text) else ERR_FILE_CANT_WRITE

	## The scene that holds every part. It is written as text, so that none need be loaded.
	func _world_text() -> String:
		var resources: PackedStringArray = ["[gd_scene format=3]"]
		var nodes: PackedStringArray = ['[node name="World" type="Node3D"]']
		var groups: Dictionary = {".": true}
		for number: int in _parts.size():
			var entry: PackedStringArray = _parts[number]
			var parent: String = "."
			for group: String in entry[1].split("/", false):
				var own: String = parent.path_join(group).trim_prefix("./")
				if not groups.has(own):
					groups[own] = true
					nodes.append('[node name="%s" type="Node3D" parent="%s"]' % [group, parent])
				parent = own
			var quoted: String = JSON.stringify(path(entry[0]))
			resources.append('[ext_resource type="PackedScene" path=%s id="%d"]' % [quoted, number])
			var line: String = '[node name="%s" parent="%s" instance=ExtResource("%d")]'
			nodes.append(line % [entry[2], parent, number])
		return "\n\n".join(resources + nodes) + "\n"
