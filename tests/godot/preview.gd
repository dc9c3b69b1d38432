@tool
extends SceneTree
## In the editor, opens the demo, and sees its preview follow a change to a biome's file.

const BIOME = "res://pipelines/climates/taiga.ron"


func _initialize() -> void:
	_look.call_deferred()


func _look() -> void:
	var editor = Engine.get_singleton("EditorInterface")
	await create_timer(1).timeout
	while editor.get_resource_filesystem().is_scanning():
		await process_frame
	editor.open_scene_from_path("res://demo.tscn")
	var world = editor.get_edited_scene_root().get_node("World")
	await world.settled
	var meshes = world.find_children("*", "MeshInstance3D", true, false)
	var before = world.fingerprint()

	var text = FileAccess.get_file_as_string(BIOME)
	FileAccess.open(BIOME, FileAccess.WRITE).store_string(text.replace("needles", "old needles"))
	await world.loaded
	FileAccess.open(BIOME, FileAccess.WRITE).store_string(text)
	var is_unsaved = meshes.all(func(mesh): return not is_instance_valid(mesh) or not mesh.owner)
	if meshes.size() > 30 and is_unsaved and world.fingerprint() != before:
		print("The tour is over")
	quit()
