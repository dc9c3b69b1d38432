extends SceneTree
## Plays the demo, and prints what tests/plugins/compare.py reads. After `--`, it takes one of:
##
## - `walk`: walks 2 km, fells a tree, digs and saves.
## - `return SCREENSHOT`: loads that and finds both edits.
## - `packed`: finds them in an exported game, and then gives the trees a scene.

const WALK: float = 2000.0
const SPEED: float = 20.0

var demo
var world
var walker


func _initialize() -> void:
	Engine.max_fps = 60
	_play.call_deferred()


func _play() -> void:
	var words = OS.get_cmdline_user_args()
	demo = load("res://demo.tscn").instantiate()
	world = demo.get_node("World")
	world.drift = 500.0
	world.failed.connect(func(_message): quit(1))
	root.add_child(demo)
	var start = Time.get_ticks_msec()
	await process_frame
	walker = world.walker
	# A software renderer takes seconds for a frame, so it draws only the picture.
	RenderingServer.render_loop_enabled = false
	if words[0] == "walk":
		await _stand()
		print("The player stood after %.1f s" % ((Time.get_ticks_msec() - start) / 1000.0))
		await _walk()
		_print_tile()
		await _edit()
	else:
		await _return()
		if words[0] == "return":
			await _shoot(words[1])
		else:
			await _dress()
	print("The tour is over")
	quit()


func _check(holds: bool, what: String) -> void:
	if not holds:
		push_error("Not so: " + what)
		quit(1)


func _settle() -> void:
	await process_frame
	while world.pending() > 0:
		await process_frame


func _stand() -> void:
	await process_frame
	while not (walker.is_placed and walker.is_on_floor()):
		await physics_frame


func _here():
	return world.to_world(walker.global_position)


## It goes east, and steps aside for whatever it runs into. If it is boxed in, it is lifted on.
func _walk() -> void:
	var costs = []
	var shifts = []
	var bumps = 0
	var aside = 0
	var printed = 0.0
	var furthest = 0.0
	var stuck = 0
	var measure = func(): costs.append(world.frame_cost)
	process_frame.connect(measure)
	world.origin_shifted.connect(shifts.append)
	walker.speed = SPEED
	while _here()[0] < WALK:
		await physics_frame
		if aside == 0 and walker.is_on_wall():
			bumps += 1
			aside = 8 + bumps % 5 * 6
		aside = maxi(aside - 1, 0)
		walker.heading = Vector3(-0.1, 0, 1 - bumps / 3 % 2 * 2) if aside > 0 else Vector3.RIGHT
		stuck = 0 if _here()[0] > furthest + 1 else stuck + 1
		furthest = _here()[0] if stuck == 0 else furthest
		if stuck > 600:
			walker.go_to(walker.global_position + 5 * Vector3.RIGHT)
			stuck = 0
			await _stand()
		var here = _here()
		var ground = world.ground(walker.global_position)
		_check(here[2] > ground.height - 0.3, "the player is above the ground at %s" % [here])
		var hit = walker.get_last_slide_collision()
		var is_on_ground = walker.is_on_floor() and hit != null and hit.get_collision_count() == 1
		if is_on_ground and here[0] > printed + 25 and _is_ground(hit.get_collider()):
			printed = here[0]
			print("stands %f %f %f" % Array(here))
			print("ground %f %f %f" % [here[0], here[1], ground.height])
	process_frame.disconnect(measure)
	walker.heading = Vector3.ZERO
	costs.sort()
	var figures = [costs.size(), bumps, shifts.size(), costs[costs.size() * 99 / 100] / 1000.0]
	print("Over %d frames, with %d bumps and %d shifts, 99%% took %.2f ms or less" % figures)
	_check(bumps > 0 and shifts.size() >= 3, "things collide, and the origin follows")
	await _settle()


func _is_ground(body) -> bool:
	return body.shape_owner_get_shape(0, 0) is HeightMapShape3D


func _multimeshes():
	return world.find_children("*", "MultiMeshInstance3D", true, false)


## From the nodes, as they are drawn.
func _print_tile() -> void:
	var here = _here()
	var corner = [floor(here[0] / 64) * 64, floor(here[1] / 64) * 64 + 64]
	print("area %d %d %d %d" % [corner[0], corner[1] - 64, corner[0] + 64, corner[1]])
	for drawn in _multimeshes():
		if Array(drawn.get_parent().get_meta("corner")) == corner:
			var buffer = drawn.multimesh.buffer
			for at in drawn.multimesh.instance_count:
				var foot = Vector3(buffer[12 * at + 3], buffer[12 * at + 7], buffer[12 * at + 11])
				var id = String.num_uint64(drawn.get_meta("ids")[at])
				var place = Array(world.to_world(drawn.to_global(foot)))
				print("instance %s %s %f %f %f" % ([drawn.get_meta("layer"), id] + place))


func _edit() -> void:
	var tree = world.nearest(walker.global_position, 600, "trees")
	walker.go_to(tree.position + Vector3(0, 0, 2))
	await _stand()
	await _settle()
	demo.fell()
	demo.dig()
	demo.save_game()


func _return() -> void:
	demo.load_game()
	await _stand()
	await _settle()
	var edits = world.save_edits()
	var id = RegEx.create_from_string("id: (\\d+)").search(edits).get_string(1)
	var pit = RegEx.create_from_string("Dig.at: .(.*), (.*)., z: (.*), rad").search(edits)
	var numbers = Array(pit.strings.slice(1)).map(func(text): return float(text))
	var rim = world.from_world(numbers[0], numbers[1], numbers[2])
	var ray = PhysicsRayQueryParameters3D.create(rim, rim + 9 * Vector3.DOWN)
	var floor_of_pit = world.get_world_3d().direct_space_state.intersect_ray(ray)
	_check(floor_of_pit and floor_of_pit.position.y < rim.y - 1.3, "the pit is there")
	for drawn in _multimeshes():
		var ids = Array(drawn.get_meta("ids")).map(func(own): return String.num_uint64(own))
		_check(not id in ids, "the tree is gone")


func _dress() -> void:
	var tree = world.nearest(walker.global_position, 600, "trees")
	var model = MeshInstance3D.new()
	model.name = "OwnTree"
	model.mesh = BoxMesh.new()
	var scene = PackedScene.new()
	scene.pack(model)
	model.free()
	var scenes: Dictionary[String, PackedScene] = {tree.kind: scene}
	world.scenes = scenes
	walker.go_to(tree.position + Vector3(0, 0, 2))
	await _stand()
	await _settle()
	var is_it = func(own): return own.get_meta("id") == tree.id
	var found = world.find_children("OwnTree", "", true, false).filter(is_it)
	_check(found[0].global_position.distance_to(tree.position) < 0.6, "the user's tree is there")


func _shoot(picture: String) -> void:
	walker.go_to(walker.global_position + Vector3(3, 0, 7))
	walker.camera.rotation.x = -0.1
	await _stand()
	await _settle()
	for _frame in 3:
		RenderingServer.force_draw()
	root.get_texture().get_image().save_png(picture)
