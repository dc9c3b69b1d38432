extends SceneTree
## Runs the saved level as a game would, casts rays in it, and reports what it holds.


func _initialize() -> void:
	_play.call_deferred()


func _play() -> void:
	var orders = JSON.parse_string(FileAccess.get_file_as_string(OS.get_environment("ORDERS")))
	var level = load("res://level.tscn").instantiate()
	root.add_child(level)
	for _frame in 3:
		await physics_frame
	var world = level.get_node("Importer/World")
	var report = {"hits": [], "paths": {}, "drawn": {}}
	for ray in orders.rays:
		var query = PhysicsRayQueryParameters3D.create(_to_godot(ray[0]), _to_godot(ray[1]))
		var hit = level.get_world_3d().direct_space_state.intersect_ray(query)
		report.hits.append(_to_world(hit.position) if hit else null)
	for path in world.find_children("*", "Path3D", true, false):
		report.paths[path.name] = _to_world(path.to_global(path.curve.get_point_position(0)))
	for drawn in world.find_children("*", "MultiMeshInstance3D", true, false):
		report.drawn[drawn.name] = report.drawn.get(drawn.name, 0) + drawn.multimesh.instance_count
	var water = world.get_node("Meshes/water").get_child(0).get_active_material(0)
	report.water = water.albedo_color.to_html()
	report.chest = _to_world(world.get_node("Chest").global_position)
	var tile = world.get_node_or_null("Ground/0_0/Mesh")
	if tile != null:
		var material = tile.get_active_material(0)
		report.grass = material.get_shader_parameter("albedo0").resource_path
		report.mask = material.get_shader_parameter("mask_woods").get_width()
	if orders.has("screenshot"):
		var camera = level.get_node("Camera")
		camera.look_at_from_position(_to_godot(orders.camera[0]), _to_godot(orders.camera[1]))
		for _frame in 4:
			await RenderingServer.frame_post_draw
		root.get_texture().get_image().save_png(orders.screenshot)
	FileAccess.open(orders.report, FileAccess.WRITE).store_string(JSON.stringify(report))
	quit()


func _to_godot(point: Array) -> Vector3:
	return Vector3(point[0], point[2], -point[1])


func _to_world(point: Vector3) -> Array:
	return [point.x, -point.z, point.y]
