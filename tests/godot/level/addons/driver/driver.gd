@tool
extends EditorPlugin
## Opens the level, ticks Run, saves and quits. Its orders and its report are JSON files.


func _enter_tree() -> void:
	if OS.has_environment("ORDERS"):
		_drive.call_deferred()


func _drive() -> void:
	var orders = JSON.parse_string(FileAccess.get_file_as_string(OS.get_environment("ORDERS")))
	await _settle()
	EditorInterface.open_scene_from_path("res://level.tscn")
	await _settle()
	var level = EditorInterface.get_edited_scene_root()
	var importer = level.get_node("Importer")
	importer.folder = orders.folder
	importer.run = true
	if orders.get("furnish", false):
		var chest = Node3D.new()
		chest.name = "Chest"
		importer.get_node("World").add_child(chest)
		chest.owner = level
		chest.position = Vector3(1, 2, 3)
		var water = load("res://ecotone_world/materials/water.tres")
		water.albedo_color = Color(0.1, 0.35, 0.6, 0.8)
		ResourceSaver.save(water)
	await _settle()
	if importer.failure == "":
		EditorInterface.save_scene_as("res://level.tscn", false)
	var report = {"failure": importer.failure, "written": importer.written}
	if orders.get("swap", false):
		var textures = importer.get_node("Terrain3D").assets.get_texture_list()
		var picture = Image.create_empty(128, 128, true, Image.FORMAT_RGB8)
		textures[1].albedo_texture = ImageTexture.create_from_image(picture)
		await _settle()
		report.widths = textures.map(func(texture): return texture.albedo_texture.get_width())
	FileAccess.open(orders.report, FileAccess.WRITE).store_string(JSON.stringify(report))
	get_tree().quit()


func _settle() -> void:
	for _frame in 10:
		await get_tree().process_frame
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
