extends Node3D
## A walk through an endless world, in which the player can fell trees and dig, save and load.

const SAVE: String = "user://demo.json"
const KEYS: String = "WASD and the mouse   F fell   G dig   U undo   F5 save   F9 load"
const REACH: float = 8.0

@onready var world: EcotoneWorld = $World


func _process(_delta: float) -> void:
	if world.walker == null or not world.walker.is_placed:
		$Help.text = "Making the land..."
		return
	var here: PackedFloat64Array = world.to_world(world.walker.global_position)
	var biome: String = world.ground(world.walker.global_position).get("biome", "")
	$Help.text = "%s\n%.0f m east, %.0f m north, in %s" % [KEYS, here[0], here[1], biome]


func _unhandled_key_input(event: InputEvent) -> void:
	var actions: Dictionary = {
		KEY_F: fell, KEY_G: dig, KEY_U: world.undo, KEY_F5: save_game, KEY_F9: load_game
	}
	if event.is_pressed() and not event.is_echo() and actions.has(event.physical_keycode):
		actions[event.physical_keycode].call()


func fell() -> void:
	var tree: Dictionary = world.nearest(world.walker.global_position, REACH, "trees")
	if not tree.is_empty():
		world.remove(tree)


func dig() -> void:
	var ahead: Vector3 = world.walker.global_position - 4 * world.walker.global_basis.z
	var ground: Dictionary = world.ground(ahead)
	if not ground.is_empty():
		world.dig(Vector3(ahead.x, ground.height, ahead.z), 2.0)


## The pipeline and the edits are the whole world.
func save_game() -> void:
	var here: Array = Array(world.to_world(world.walker.global_position))
	var game: Dictionary = {"player": here, "edits": world.save_edits()}
	FileAccess.open(SAVE, FileAccess.WRITE).store_string(JSON.stringify(game))


func load_game() -> void:
	if FileAccess.file_exists(SAVE):
		var game: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(SAVE))
		world.load_edits(game.edits)
		world.walker.go_to(world.from_world(game.player[0], game.player[1], game.player[2]))
