//! What layers are to their world, under any names, and the inputs that default to them.

use ecotone::{Edit, Field, Instances, Layers, Paths, Request, Role, Source, World};
use ecotone_testkit::{describe, from_text};

use crate::command::Scratch;
use crate::{assert_mentions, assert_refused, biome};

const HILLS: &str =
    r#""n": Noise(wavelength: 500, octaves: 5), "hills": Remap(input: "n", from: (-1, 1), to: (20, 90)),"#;

/// Nothing in it is told of the water or the roads.
pub(crate) const SETTLED: &str = r#"
    "eroded": Erosion(ground: "hills", basins: 10), "streams": Rivers(ground: "eroded", source: 0.02, width: 14),
    "farms": Places(ground: "eroded", kinds: [(kind: "farm", count: 8, radius: 8, spacing: 90, slope: 15)]),
    "lanes": Roads(ground: "eroded", places: "farms"), "graded": Earthworks(ground: "eroded"), "carved": Water(ground: "graded"),
    "oaks": Scatter(ground: "carved", items: [(kind: "oak", spacing: 4, collision: 0.4)]),"#;

/// Hills, then these stages. `rest` follows the outputs.
pub(crate) fn text(stages: &str, outputs: &str, rest: &str) -> String {
    format!(
        "Pipeline(version: 1, seed: 1, world: (size: Metres(640, 640)), stages: {{{HILLS}{stages}}}, outputs: {{{outputs}}}, {rest})"
    )
}

fn load(stages: &str, outputs: &str, rest: &str) -> World {
    from_text(&text(stages, outputs, rest)).unwrap()
}

fn made(world: &World) -> Layers {
    world.generate(&Request::default()).unwrap()
}

fn ground(world: &World) -> Result<Option<String>, String> {
    world.roles().sole(Role::Ground).map(|it| it.map(str::to_owned)).map_err(|error| error.to_string())
}

#[test]
fn the_ground_is_found_by_what_is_said_of_it_and_how_it_is_used() {
    let poles = r#""poles": Scatter(ground: "hills", items: [(kind: "pole", spacing: 30)]),"#;
    let eroded = r#""eroded": Erosion(ground: "hills"), "rough": Gullies(ground: "eroded"),"#;
    let snow = format!(r#"{poles}"snow": Remap(input: "hills", from: (50, 60), to: (0, 1)),"#);
    let both = format!("{poles}{eroded}");
    for (stages, outputs, rest, expected) in [
        (poles, r#""a": "n", "z": "hills""#, "", Some("z")),
        (poles, r#""a": "n", "poles": "poles""#, "", None),
        (&snow, r#""a": "snow", "poles": "poles""#, "", None),
        (
            r#""heat": Temperature(ground: "hills"), "a": Blur(input: "heat", radius: 9)"#,
            r#""a": "a""#,
            "",
            None,
        ),
        (&both, r#""a": "rough", "z": "hills""#, "", Some("z")),
        (eroded, r#""a": "eroded.flow", "b": "hills", "c": "eroded", "z": "rough""#, "", Some("z")),
        (eroded, r#""height": "n", "z": "rough""#, "", Some("height")),
        (eroded, r#""height": "n", "z": "hills""#, r#"roles: {"ground": "z"}"#, Some("z")),
        ("", r#""a": "n", "z": "hills""#, r#"roles: {"ground": "hills"}"#, Some("z")),
        ("", r#""a": "hills", "z": "hills""#, "", Some("a")),
    ] {
        assert_eq!(ground(&load(stages, outputs, rest)), Ok(expected.map(str::to_owned)), "{outputs}");
    }
    let birds = format!(r#"{snow}"birds": Scatter(ground: "snow", items: [(kind: "bird", spacing: 30)])"#);
    assert!(ground(&load(&birds, r#""a": "snow", "z": "hills""#, "")).is_err());
    assert_refused(
        &text("", r#""a": "n""#, r#"roles: {"ground": "a", "water": "n"}"#),
        &["`ground` already"],
    );
    assert_refused(&text("", r#""a": "n""#, r#"roles: {"grund": "a"}"#), &["`ground`"]);
    assert_refused(
        &text("", r#""a": "n""#, r#"roles: {"roads": "a"}"#),
        &["role `roads`", "`paths` is needed"],
    );
    assert_refused(&text("", r#""a": "n""#, r#"roles: {"ground": ["a", "hills"]}"#), &["only one"]);
}

#[test]
fn only_what_needs_an_undecided_role_is_refused() {
    let scratch = Scratch::new();
    let pipeline = text("", r#""moisture": "n", "terrain": "hills""#, "");
    scratch.write("two.ron", &pipeline);
    scratch.run("generate two.ron --area 0,0,32,32 --out w", 0);
    for source in ["two.ron --area 0,0,32,32", "w"] {
        scratch.run(&format!("export {source} --to npy --out o"), 0);
        assert_mentions(
            &scratch.run(&format!("export {source} --to gltf --out o"), 1).1,
            &["`moisture`", "`terrain`", "roles"],
        );
        scratch.run(&format!("export {source} --to gltf --only terrain --out o"), 0);
    }
    let refusal = from_text(&pipeline)
        .unwrap()
        .apply(Edit::Raise { at: (9.0, 9.0), radius: 5.0, by: 1.0 })
        .unwrap_err();
    assert_mentions(&refusal.to_string(), &["`moisture`", "`terrain`"]);
}

#[test]
fn a_folder_keeps_the_roles_of_its_pipeline() {
    let scratch = Scratch::new();
    scratch.write(
        "own.ron",
        &text(
            SETTLED,
            r#""a": "eroded.flow", "land": "carved", "deep": "carved.depth", "homes": "farms""#,
            "",
        ),
    );
    scratch.run("generate own.ron --step 8 --out w", 0);
    scratch.run("export w --to gltf --out a", 0);
    scratch.run("export own.ron --step 8 --to gltf --out b", 0);
    scratch.assert_same("a", "b");
    assert!(scratch.path("a/data/homes.json").exists());
    let roles = ecotone::Folder::open(scratch.path("w")).unwrap().roles();
    assert_eq!([Role::Ground, Role::Water].map(|role| roles.certain(role)), [Some("land"), Some("deep")]);

    let first = ecotone::Folder::open(crate::compatibility::stored("world")).unwrap().roles();
    let found = ["height", "rivers", "places", "trees"].map(|output| first.of(output));
    assert_eq!(found, [Some(Role::Ground), Some(Role::Rivers), Some(Role::Places), None]);
}

#[test]
fn left_out_inputs_are_the_world_s_own_and_can_be_turned_off() {
    let outputs =
        r#""land": "carved", "deep": "carved.depth", "oaks": "oaks", "lanes": "lanes", "farms": "farms""#;
    let waters = r#"waters: ["streams", "streams.lakes"]"#;
    let spelt_out = SETTLED
        .replace(r#"Places(ground: "eroded""#, &format!(r#"Places(ground: "eroded", {waters}"#))
        .replace(r#"places: "farms""#, &format!(r#"places: "farms", {waters}"#))
        .replace(
            r#"Earthworks(ground: "eroded""#,
            r#"Earthworks(ground: "eroded", roads: ["lanes"], places: ["farms"]"#,
        )
        .replace(r#"Water(ground: "graded""#, &format!(r#"Water(ground: "graded", {waters}"#))
        .replace("items:", r#"clear_of: (water: "carved.depth", paths: ["lanes"]), items:"#);
    let world = load(SETTLED, outputs, "");
    assert_eq!(world.fingerprint(), load(&spelt_out, outputs, "").fingerprint());
    assert_mentions(&world.to_dot(), &[r#"[label="water by default", style=dashed]"#, "rivers by default"]);

    let drowned = |world: &World| {
        let layers = made(world);
        let depths: &Field = layers.get("deep").unwrap();
        let oaks = layers.get::<Instances>("oaks").unwrap().iter().filter(|it| it.x < 639.0 && it.y < 639.0);
        oaks.filter(|it| depths.sample(it.x, it.y) > 0.3).count()
    };
    assert_eq!(drowned(&world), 0);
    assert!(drowned(&load(&SETTLED.replace("items:", "clear_of: (water: None), items:"), outputs, "")) > 20);

    // The oaks now come before the depth, so they go by the rivers' outlines.
    let early = SETTLED
        .replace(r#"Scatter(ground: "carved""#, r#"Scatter(ground: "eroded""#)
        .replace(r#"Earthworks(ground: "eroded""#, r#"Earthworks(ground: "eroded", places: ["oaks"]"#);
    assert_eq!(drowned(&load(&early, outputs, "")), 0);
}

#[test]
fn defaults_that_would_feed_one_another_make_no_cycle() {
    let late = SETTLED.replace(r#"Rivers(ground: "eroded""#, r#"Rivers(ground: "graded""#);
    let world = load(&late, r#""lanes": "lanes""#, "");
    assert!(!made(&world).get::<Paths>("lanes").unwrap().is_empty());
}

#[test]
fn caves_keep_their_cover_and_trees_their_distance_unasked() {
    let under = r#""ways": Tunnels(ground: "carved", spacing: 40, entrances: 1 $), "caves": Caves(ground: "carved", tunnels: ["ways"], heights: (0, 99) $),"#;
    let outputs = r#""gaps": "caves.holes", "oaks": "oaks""#;
    let unasked = made(&load(&format!("{SETTLED}{}", under.replace('$', "")), outputs, ""));
    let covered = format!(r#"{SETTLED}"cover": Cover(),{}"#, under.replace('$', r#", cover: "cover""#));
    assert_eq!(describe(&unasked), describe(&made(&load(&covered, outputs, ""))));
    let uncovered = format!("{SETTLED}{}", under.replace('$', ", paths: [], places: []"));
    assert_ne!(describe(&unasked), describe(&made(&load(&uncovered, outputs, ""))));

    let holes: &Field = unasked.get("gaps").unwrap();
    assert!(holes.values().sum::<f32>() > 500.0);
    let mut oaks = unasked.get::<Instances>("oaks").unwrap().iter().filter(|it| it.x < 639.0 && it.y < 639.0);
    assert!(oaks.all(|it| holes.sample(it.x, it.y) == 0.0));
}

#[test]
fn a_look_does_not_decide_what_an_edit_clears() {
    let left = |look: &str, roles: &str| {
        let item = format!(r#"(kind: "a", spacing: 2, look: {look})"#);
        let stages = format!(
            r#""lea": Bands(input: "n", bands: [(biome: "lea")]), "small": Details(ground: "hills", biomes: "lea"),
            "any": Scatter(ground: "hills", items: [{item}]),"#
        );
        let biomes = biome("lea", &format!(r#""small": (items: [{item}])"#));
        let world =
            load(&stages, r#""small": "small", "any": "any""#, &format!("biomes: [{biomes}], {roles}"));
        world.apply(Edit::Raise { at: (50.0, 50.0), radius: 20.0, by: 1.0 }).unwrap();
        let layers = world.generate(&Request::area(ecotone::Rect::new(40.0, 40.0, 60.0, 60.0))).unwrap();
        ["small", "any"].map(|name| !layers.get::<Instances>(name).unwrap().is_empty())
    };
    assert_eq!([left("Tuft", ""), left("Rock", "")], [[false, true]; 2]);
    assert_eq!(left("Rock", r#"roles: {"undergrowth": "any"}"#), [true, false]);
}
