//! What edits do to water, to what stands by it, and to roads.

use ecotone::{Edit, Embedded, Field, Instances, Layers, Loader, Paths, Rect, Request, Source, World};
use ecotone_testkit::{describe, from_text};

use crate::roles::{SETTLED, text};
use crate::{assert_mentions, reseeded};

const SHORE: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Metres(640, 640)), stages: {
    "land": Heightmap(path: "land.asc"), "deep": Heightmap(path: "deep.asc"), "oaks": Scatter(ground: "land", items: [(kind: "oak", spacing: 4)]),
}, outputs: {"land": "land", "deep": "deep", "oaks": "oaks"}, roles: {"water": "deep"})"#;

/// A plain 20 m high, with a lake at 18 m south of y = 116. North of `brink` it falls away.
fn load(pipeline: &str, brink: f32, edits: &str) -> World {
    let land = |y: f32| (10.0 + (y - 100.0) / 2.0).clamp(10.0, 20.0) - ((y - brink) / 2.0).clamp(0.0, 20.0);
    let deep = |y: f32| if y < 116.0 { 18.0 - land(y) } else { 0.0 };
    let [land, deep] = [&land as &dyn Fn(f32) -> f32, &deep].map(|value| {
        let rows: String = (0..640).rev().map(|y| format!("{0} {0}\n", value(y as f32))).collect();
        format!("ncols 2\nnrows 640\nxllcorner 0\nyllcorner 0\ncellsize 1\n{rows}")
    });
    let files = [("p.ron", pipeline), ("e.ron", edits), ("land.asc", &land), ("deep.asc", &deep)]
        .map(|(name, text)| (name, text.as_bytes()));
    Loader::new().files(&Embedded(&files)).edits("e.ron").load("p.ron").unwrap()
}

const NONE: &str = "Edits(version: 1, edits: [])";

fn shore() -> World {
    load(SHORE, 500.0, NONE)
}

fn lower(x: f64, y: f64, radius: f64) -> Edit {
    Edit::Lower { at: (x, y), radius, by: 7.0 }
}

fn made(world: &World) -> Layers {
    world.generate(&Request::default()).unwrap()
}

fn fields(layers: &Layers) -> [&Field; 2] {
    ["land", "deep"].map(|name| layers.get(name).unwrap())
}

/// The most that water stands above dry ground beside it, and above its own.
fn wall(layers: &Layers) -> f32 {
    let [land, deep] = fields(layers).map(Field::to_vec);
    let grid = layers.window().grid;
    let steps = (0..grid.len())
        .filter(|at| deep[*at] > 0.0)
        .flat_map(|wet| grid.neighbours(wet).map(move |dry| (wet, dry)));
    steps
        .filter(|(_, dry)| deep[*dry] == 0.0)
        .map(|(wet, dry)| deep[wet] + (land[wet] - land[dry]).min(0.0))
        .fold(0.0, f32::max)
}

fn surface(layers: &Layers, x: f64, y: f64) -> Option<f32> {
    let [land, deep] = fields(layers).map(|field| field.sample(x, y));
    (deep > 0.0).then_some(land + deep)
}

#[test]
fn a_lake_runs_level_into_lowered_ground_and_drowns_what_stood_there() {
    for radius in [14.0, 150.0] {
        let world = shore();
        let before = made(&world);
        let middle = 116.0 + radius / 2.0;
        world.apply(lower(250.0, middle, radius)).unwrap();
        // This one touches no water.
        world.apply(lower(550.0, 300.0, 20.0)).unwrap();
        let after = made(&world);
        assert!((surface(&after, 250.0, middle + radius / 2.0).unwrap() - 18.0).abs() < 0.01);
        assert!(wall(&after) < 0.01 && surface(&after, 550.0, 300.0).is_none());

        let is_inner = |it: &&ecotone::Instance| it.x < 639.0 && it.y < 639.0;
        let [old, new] =
            [&before, &after].map(|layers| layers.get::<Instances>("oaks").unwrap().iter().filter(is_inner));
        let dry: Vec<u64> =
            old.clone().filter(|it| surface(&after, it.x, it.y).is_none()).map(|it| it.id).collect();
        assert!(dry.len() + 4 < old.count() && new.map(|it| it.id).eq(dry));
    }
}

#[test]
fn a_canal_fills_in_either_order_and_is_the_same_in_any_chunks() {
    let dabs: Vec<Edit> =
        (0..40).map(|dab| lower(200.0 + 3.0 * f64::from(dab), 112.0 + 6.0 * f64::from(dab), 10.0)).collect();
    for dabs in [dabs.clone(), dabs.into_iter().rev().collect()] {
        let world = shore();
        let request = Request::area(Rect::new(180.0, 90.0, 340.0, 370.0));
        let mut held = world.generate(&request).unwrap();
        for dab in dabs {
            world.refresh(&mut held, &world.apply(dab).unwrap()).unwrap();
        }
        assert!((surface(&held, 236.0, 184.0).unwrap() - 18.0).abs() < 0.01);
        assert!(surface(&held, 310.0, 332.0).is_none() && wall(&held) < 1.0);
        assert_eq!(describe(&held), describe(&world.generate(&request.chunk(37.0)).unwrap()));
    }
}

#[test]
fn a_breach_in_a_dam_leaves_no_wall() {
    let world = load(SHORE, 124.0, NONE);
    world.apply(lower(300.0, 122.0, 30.0)).unwrap();
    let after = made(&world);
    assert!(wall(&after) < 0.5 && surface(&after, 300.0, 60.0) == Some(18.0), "{}", wall(&after));

    // The lake's floor is levelled with the land beyond it, so no water can stand there.
    world.apply(Edit::Flatten { at: (100.0, 130.0), radius: 110.0, height: 9.0 }).unwrap();
    assert!(surface(&made(&world), 100.0, 100.0).is_none_or(|surface| surface < 9.5));
}

#[test]
fn an_addition_may_be_put_in_water_but_is_drowned_by_a_later_edit() {
    let world = shore();
    let add = |id: u64, z: Option<f64>| {
        let (layer, kind) = ("oaks".to_owned(), "oak".to_owned());
        Edit::Add { layer, id, kind, variant: None, at: (250.0, 123.0), z, yaw: 0.0, scale: 1.0 }
    };
    for edit in [add(1, None), add(2, Some(25.0)), lower(250.0, 123.0, 14.0), add(3, None)] {
        world.apply(edit).unwrap();
    }
    let layers = made(&world);
    let added = layers.get::<Instances>("oaks").unwrap().iter().map(|it| it.id).filter(|id| *id < 9);
    assert_eq!(added.collect::<Vec<_>>(), [2, 3]);
}

#[test]
fn a_road_follows_the_ground_in_every_chunk_that_holds_it() {
    let world =
        from_text(&text(SETTLED, r#""land": "carved", "deep": "carved.depth", "lanes": "lanes""#, ""))
            .unwrap();
    let before = made(&world);
    let road = before.get::<Paths>("lanes").unwrap().iter().max_by_key(|it| it.vertices.len()).unwrap();
    let (start, number) = (road.vertices[0], road.vertices.len() * 2 / 3);
    let spot = road.vertices[number];
    let far = Request::area(Rect::new(start.x, start.y, start.x, start.y).grow(4.0));
    let mut held = world.generate(&far).unwrap();

    let changes = world.apply(Edit::Raise { at: (spot.x, spot.y), radius: 20.0, by: 6.0 }).unwrap();
    assert!(changes.areas().any(|(name, area)| name == "lanes" && area.contains(start.x, start.y)));
    assert!(spot.distance(&start) > 30.0 && world.refresh(&mut held, &changes).unwrap());
    for layers in [held, made(&world)] {
        let moved = layers.get::<Paths>("lanes").unwrap().iter().find(|it| it.id == road.id).unwrap();
        assert!((moved.vertices[number].z - spot.z - 6.0).abs() < 0.05 && moved.vertices[0] == start);
    }

    // A pit between two of its points.
    let [a, b] = [8, 9].map(|number| road.vertices[number]);
    world.apply(Edit::Lower { at: ((a.x + b.x) / 2.0, (a.y + b.y) / 2.0), radius: 1.5, by: 3.0 }).unwrap();
    let layers = made(&world);
    let moved = layers.get::<Paths>("lanes").unwrap().iter().find(|it| it.id == road.id).unwrap();
    assert!(moved.vertices.iter().any(|it| it.distance(&a) < 3.0 && it.z < a.z - 0.6));
}

#[test]
fn an_edit_outside_the_world_is_refused_and_a_changed_world_is_noticed() {
    let world = shore();
    assert_mentions(
        &world.apply(lower(650.0, 650.0, 12.0)).unwrap_err().to_string(),
        &["outside the world", "`at`"],
    );
    world.apply(lower(650.0, 300.0, 12.0)).unwrap();
    let saved = world.edits_to_ron();
    let load = |pipeline: &str| load(pipeline, 500.0, &saved);
    assert_eq!(load(SHORE).warnings(), []);
    let other = load(&reseeded(SHORE, 2));
    assert_eq!(load(&SHORE.replace(r#"{"water": "deep"}"#, "{}")).warnings().len(), 1);
    assert_eq!(other.edits(), world.edits());
    assert_mentions(&other.warnings()[0].to_string(), &["e.ron:3:", "another world"]);
}
