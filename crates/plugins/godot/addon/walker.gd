extends CharacterBody3D
## A plain first-person player: W, A, S and D, Shift to run, Space to jump, and the mouse after a
## click. Escape frees the mouse. It waits wherever the ground is not there yet.

const EYES: float = 1.65
const GRAVITY: float = 20.0
const JUMP: float = 7.0
const RUNNING: float = 3.0
## Radians for each pixel.
const TURNING: float = 0.003

## Metres a second.
var speed: float = 5.0
## A script's own way to go, in place of the keys'.
var heading: Vector3 = Vector3.ZERO
var camera: Camera3D = Camera3D.new()
## Whether it has been put on the ground.
var is_placed: bool = false

var _world: Node3D
var _has_spot: bool = false


func _init(world: Node3D) -> void:
	_world = world
	var body: CollisionShape3D = CollisionShape3D.new()
	body.shape = CapsuleShape3D.new()
	body.shape.radius = 0.3
	body.shape.height = 1.8
	body.position.y = 0.9
	add_child(body)
	camera.position.y = EYES
	camera.far = 1.5 * world.view
	add_child(camera)
	floor_max_angle = deg_to_rad(55)
	floor_snap_length = 0.6
	world.loaded.connect(_start)


## A sun, a sky and some haze, unless the scene has its own.
static func add_daylight(parent: Node3D, view: float) -> void:
	if parent.get_tree().root.find_children("*", "DirectionalLight3D", true, false).is_empty():
		var sun: DirectionalLight3D = DirectionalLight3D.new()
		sun.rotation = Vector3(-0.75, 0.7, 0)
		# That renderer adds a light with shadows after encoding, which makes it far brighter.
		var method: String = RenderingServer.get_current_rendering_method()
		sun.light_energy = 0.22 if method == "gl_compatibility" else 0.9
		sun.shadow_enabled = true
		parent.add_child(sun)
	if parent.get_world_3d().environment == null:
		var air: ProceduralSkyMaterial = ProceduralSkyMaterial.new()
		air.sky_top_color = Color(0.33, 0.5, 0.8)
		air.sky_horizon_color = Color(0.72, 0.8, 0.9)
		air.ground_horizon_color = air.sky_horizon_color
		air.ground_bottom_color = air.sky_horizon_color
		var outdoors: Environment = Environment.new()
		outdoors.background_mode = Environment.BG_SKY
		outdoors.sky = Sky.new()
		outdoors.sky.sky_material = air
		outdoors.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
		outdoors.ambient_light_color = Color(0.5, 0.54, 0.6)
		outdoors.fog_enabled = true
		outdoors.fog_light_color = air.sky_horizon_color
		outdoors.fog_density = 1.5 / view
		outdoors.fog_sky_affect = 0.0
		parent.get_world_3d().environment = outdoors


## Puts it on the ground at a point, once that is there.
func go_to(point: Vector3) -> void:
	global_position = point
	_has_spot = true
	is_placed = false


func _start() -> void:
	go_to(global_position if _has_spot else _world.middle())


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		rotate_y(-TURNING * event.relative.x)
		camera.rotation.x = clampf(camera.rotation.x - TURNING * event.relative.y, -1.5, 1.5)


func _physics_process(delta: float) -> void:
	var ground: Dictionary = _world.ground(global_position)
	if not _world.is_solid(global_position) or not ground.get("is_exact", false):
		return
	if not is_placed:
		global_position.y = _world.global_position.y + ground.height + 0.1
		velocity = Vector3.ZERO
		is_placed = true
	var way: Vector3 = heading if heading != Vector3.ZERO else global_basis * _keys()
	var pace: float = speed * (RUNNING if Input.is_physical_key_pressed(KEY_SHIFT) else 1.0)
	var stride: Vector3 = way.normalized() * pace
	if not _world.is_solid(global_position + way.normalized() + stride * delta):
		stride = Vector3.ZERO
	var is_jumping: bool = is_on_floor() and Input.is_physical_key_pressed(KEY_SPACE)
	velocity = Vector3(stride.x, JUMP if is_jumping else velocity.y - GRAVITY * delta, stride.z)
	move_and_slide()


func _keys() -> Vector3:
	var held: Array = [KEY_A, KEY_D, KEY_W, KEY_S].map(Input.is_physical_key_pressed)
	return Vector3(int(held[1]) - int(held[0]), 0, int(held[3]) - int(held[2]))
