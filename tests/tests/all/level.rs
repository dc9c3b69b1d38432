//! A world in a running game: ready tiles, queries, edits and the floating origin.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ecotone::{
    Axes, Bundle, Detail, Edit, Field, Instances, Level, LevelEvent, ReadyTile, Recipe, Rect, Request,
    Source, Surface, Tile,
};

use crate::assert_mentions;

const PIPELINE: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Endless, sea_level: -9), biomes: ["../land/moor.ron"],
    stages: {
        "n": Noise(wavelength: 150, octaves: 6), "height": Remap(input: "n", from: (-1, 1), to: (-60, 60)),
        "biomes": Bands(input: "n", bands: [(biome: "moor")]),
        "trees": Scatter(ground: "height", items: [(kind: "oak", spacing: 6, width: 2, collision: 0.5, scale: (1, 2), align: 0.5, sink: 0.2)]),
        "grass": Details(ground: "height", items: [(kind: "tuft", spacing: 3, collision: 0.1)]),
    },
    outputs: {"height": "height", "biomes": "biomes", "trees": "trees", "grass": "grass"})"#;

fn file(path: &Path, pipeline: &str) -> Option<Vec<u8>> {
    let moor = r##"Biome(name: "moor", colour: "#887755")"##;
    [("game/world.ron", pipeline), ("land/moor.ron", moor)]
        .iter()
        .find(|(own, _)| Path::new(own) == path)
        .map(|(_, text)| text.as_bytes().to_vec())
}

fn recipe() -> Recipe {
    Recipe::new("game/world.ron").with_files(Bundle::default())
}

/// A scene that is kept by events alone. Its files are only in memory.
struct Game {
    level: Level,
    pipeline: String,
    scene: BTreeMap<Tile, Arc<ReadyTile>>,
    /// Since it last settled.
    shown: Vec<Tile>,
    others: Vec<LevelEvent>,
}

impl Game {
    fn new(pipeline: &str, axes: Axes, view: f64) -> Self {
        let mut detail = Detail::default();
        (detail.axes, detail.view, detail.threads) = (axes, view, 2);
        let level = Level::open(recipe(), detail).unwrap();
        Self {
            level,
            pipeline: pipeline.to_owned(),
            scene: BTreeMap::new(),
            shown: Vec::new(),
            others: Vec::new(),
        }
    }

    fn settle(&mut self, foci: &[[f64; 2]]) -> &mut Self {
        (self.shown, self.others) = Default::default();
        for _ in 0..300_000 {
            for event in self.level.update(foci) {
                match event {
                    LevelEvent::Lacks(paths) => self.level.supply(
                        paths.into_iter().map(|path| (path.clone(), file(&path, &self.pipeline))).collect(),
                    ),
                    LevelEvent::Show(tile, ready) => {
                        assert!(self.scene.insert(tile, ready).is_none());
                        self.shown.push(tile);
                    }
                    LevelEvent::Hide(tile) => drop(self.scene.remove(&tile).unwrap()),
                    other => self.others.push(other),
                }
            }
            if self.level.pending() == 0 {
                return self;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        panic!("it never settled");
    }

    fn failure(&self) -> String {
        let [LevelEvent::Failed(error)] = &self.others[..] else { panic!("{:?}", self.others) };
        error.to_string()
    }
}

/// A point of a tile's in the world.
fn in_world(axes: Axes, ready: &ReadyTile, point: [f32; 3]) -> [f64; 3] {
    let [x, y, z] = axes.to_world(point).map(f64::from);
    [ready.corner[0] + x, ready.corner[1] + y, z]
}

/// Twice the area that a surface covers, seen from above, if its faces are counter-clockwise.
fn covered(axes: Axes, surface: &Surface) -> f32 {
    let twice = |[a, b, c]: [[f32; 3]; 3]| (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
    surface
        .triangles
        .iter()
        .map(|corners| twice(corners.map(|at| axes.to_world(surface.positions[at as usize]))))
        .sum()
}

#[test]
fn the_nearest_tiles_are_the_world_in_any_axes_even_far_out() {
    for (axes, turn, far) in
        [(Axes::World, 1.0, 0.0), (Axes::Gltf, 1.0, 1e7), (Axes::Godot, -1.0, -1e7), (Axes::Unity, -1.0, 0.0)]
    {
        let mut game = Game::new(PIPELINE, axes, 90.0);
        game.settle(&[[far + 5.0, far]]);
        assert!(
            game.level.to_engine([far, far, 0.0]).iter().all(|at| at.abs() <= 128.0),
            "the origin has not followed"
        );
        assert_eq!(matches!(game.others[0], LevelEvent::Shift(_)), far != 0.0);
        let mut wet = 0.0;
        for ready in game.scene.values() {
            let layers =
                game.level.world().unwrap().generate(&Request::area(ready.area().grow(1.0))).unwrap();
            let (height, trees): (&Field, &Instances) =
                (layers.get("height").unwrap(), layers.get("trees").unwrap());
            for (at, point) in ready.ground.positions[..65 * 65].iter().enumerate() {
                let [x, y, z] = in_world(axes, ready, *point);
                assert!(
                    z as f32 == height.at(x as i64, y as i64)
                        && z as f32 == ready.heights[at]
                        && point[0] == (at % 65) as f32
                );
            }
            assert_eq!(covered(axes, &ready.ground), turn * 2.0 * 64.0 * 64.0);
            assert!(ready.water.positions.iter().all(|point| (axes.to_world(*point)[2] + 9.0).abs() < 1e-4));
            wet += turn * covered(axes, &ready.water);

            let kinds = &game.level.catalogue().unwrap().kinds;
            let oaks = ready.batches.iter().filter(|batch| kinds[batch.kind].entry.name == "oak");
            let mut found = BTreeMap::from_iter(oaks.flat_map(|batch| batch.ids.iter().zip(&batch.matrices)));
            for tree in trees.iter().filter(|tree| ready.area().contains(tree.x, tree.y)) {
                let rows = found.remove(&tree.id).unwrap();
                let foot = in_world(axes, ready, rows.map(|row| row[3]));
                assert!(tree.distance(foot[0], foot[1]) < 1e-4 && foot[2] as f32 == tree.z - tree.sink);
                for (own, expected) in
                    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].into_iter().zip(tree.axes())
                {
                    let own = axes.from_world(own);
                    let turned =
                        axes.to_world(rows.map(|row| row[0] * own[0] + row[1] * own[1] + row[2] * own[2]));
                    assert!((0..3).all(|axis| (turned[axis] - expected[axis] * tree.scale).abs() < 1e-5));
                }
            }
            assert!(found.is_empty());
            let diameter = |name: &str| if name == "oak" { 1.0 } else { 0.0 };
            assert!(
                ready
                    .batches
                    .iter()
                    .all(|batch| batch.collider.size[0] == diameter(&kinds[batch.kind].entry.name))
            );
        }
        assert!(wet > 0.0 || far != 0.0);
    }
}

#[test]
fn skirts_close_every_crack_and_things_thin_out_with_distance() {
    let mut game = Game::new(PIPELINE, Axes::World, 1500.0);
    game.settle(&[[0.0, 0.0], [900.0, 300.0]]);
    // The lowest and the highest of each tile's vertices over a point.
    let mut spans: BTreeMap<[i64; 2], BTreeMap<Tile, [f64; 2]>> = BTreeMap::new();
    for (tile, ready) in &game.scene {
        for [x, y, z] in ready.ground.positions.iter().map(|point| in_world(Axes::World, ready, *point)) {
            let span = spans.entry([x as i64, y as i64]).or_default().entry(*tile).or_insert([z; 2]);
            *span = [span[0].min(z), span[1].max(z)];
        }
    }
    let skirt = |it: &ReadyTile| f64::from(it.ground.positions[0][2] - it.ground.positions[65 * 65][2]);
    let mut steps = 0;
    for (tile, ready) in &game.scene {
        let edge = ready.ground.positions[65 * 65..].iter().map(|point| in_world(Axes::World, ready, *point));
        for [x, y, _] in edge {
            let [hem, top] = spans[&[x as i64, y as i64]][tile];
            for [x, y] in [[x - 1e-3, y - 1e-3], [x + 1e-3, y + 1e-3]] {
                let Some(beside) = game.scene.values().find(|it| it.area().contains(x, y)) else { continue };
                let other = f64::from(game.level.ground(x, y).unwrap().height);
                assert!(other > hem && other - skirt(beside) < top, "a crack at {x}, {y}");
                steps += usize::from((other - top).abs() > 0.1);
            }
        }
    }
    assert!(steps > 100, "no two steps met");
    assert!([[0.0, 0.0], [900.0, 300.0]].iter().all(|[x, y]| game.level.ground(*x, *y).unwrap().is_exact));
    assert!(!game.level.ground(450.0, 150.0).unwrap().is_exact && game.level.ground(0.0, -9000.0).is_none());

    let kept = |ring: usize| {
        let tiles = || game.scene.iter().filter(move |(tile, _)| tile.ring == ring).map(|(_, ready)| ready);
        let all: usize = tiles().map(|ready| ready.layers.get::<Instances>("trees").unwrap().len()).sum();
        assert!(tiles().all(|ready| ready.layers.get::<Instances>("grass").is_err()));
        tiles().flat_map(|ready| &ready.batches).map(|batch| batch.ids.len()).sum::<usize>() as f64
            / all as f64
    };
    // An oak of 2 to 4 m is in full sight out to 120 to 240 m, and the rings begin at 96, 192 and 384.
    assert!(
        kept(1) == 1.0 && (0.6..0.95).contains(&kept(2)) && (0.15..0.3).contains(&kept(3)),
        "{:?}",
        [1, 2, 3].map(kept)
    );
}

#[test]
fn queries_agree_with_a_search_of_the_world() {
    let mut game = Game::new(PIPELINE, Axes::Unity, 90.0);
    let level = &game.settle(&[[0.0, 0.0]]).level;
    let layers =
        level.world().unwrap().generate(&Request::area(Rect::new(-90.0, -90.0, 90.0, 90.0))).unwrap();
    let height: &Field = layers.get("height").unwrap();
    for [x, y] in (0..200).map(|at| [f64::from(at % 20) * 4.3 - 40.0, f64::from(at / 20) * 7.1 - 32.0]) {
        let (ground, (z, [east, north])) = (level.ground(x, y).unwrap(), height.surface(x, y));
        assert_eq!(
            (ground.height, ground.water),
            (height.sample(x, y), (-9.0 - height.sample(x, y)).max(0.0))
        );
        assert!(
            (ground.normal[0] + east * ground.normal[1]).abs()
                + (ground.normal[2] + north * ground.normal[1]).abs()
                < 1e-5,
            "{z}"
        );
        assert_eq!(ground.biome.unwrap().name, "moor");
        for (what, layer) in [(None, "trees"), (Some("oak"), "trees"), (Some("grass"), "grass")] {
            let all = layers.get::<Instances>(layer).unwrap().iter().filter(|it| it.distance(x, y) <= 5.0);
            let expected = all.min_by(|a, b| a.distance(x, y).total_cmp(&b.distance(x, y)));
            assert_eq!(
                level.nearest(x, y, 5.0, what).map(|found| found.instance.id),
                expected.map(|it| it.id)
            );
        }
    }
}

#[test]
fn an_edit_remakes_only_its_tiles_and_outlives_a_reload_and_a_failure() {
    let (mut game, foci) = (Game::new(PIPELINE, Axes::World, 300.0), &[[0.0, 0.0]]);
    let height = |game: &Game| game.level.ground(30.0, 30.0).unwrap().height;
    let before = height(game.settle(foci));
    game.level.edit("Raise(at: (30, 30), radius: 5, by: 4)".parse().unwrap());
    assert_eq!(game.settle(foci).shown.len(), 1);
    assert!(
        matches!(game.others[..], [LevelEvent::Edited(Edit::Raise { .. })]) && height(&game) == before + 4.0
    );
    game.level.edit(Edit::Lower { at: (0.0, 0.0), radius: 3.0, by: 1.0 });
    assert_eq!(BTreeSet::from_iter(&game.settle(foci).shown).len(), 4);
    game.level.undo();
    let saved = game.level.saved_edits();
    assert!(saved.contains("Raise") && !saved.contains("Lower"));
    assert!(matches!(game.settle(foci).others[..], [LevelEvent::Undone(Edit::Lower { .. })]));

    game.level.edit(Edit::Paint { at: (0.0, 0.0), radius: 3.0, biome: "mor".to_owned() });
    assert_mentions(&game.settle(foci).failure(), &["`mor`", "`moor`"]);
    game.pipeline = PIPELINE.replace("moor.ron", "heath.ron");
    game.level.reload(recipe());
    assert_mentions(&game.settle(foci).failure(), &["heath.ron"]);
    assert!(game.shown.is_empty() && height(&game) == before + 4.0);
    game.pipeline = PIPELINE.replace("(-60, 60)", "(40, 160)");
    game.level.reload(recipe());
    game.level.reload(recipe());
    assert!((height(game.settle(foci)) - before - 104.0).abs() < 1e-3);

    // A saved game whose world fails to load is not emptied by the next save.
    let mut later = Game::new("broken", Axes::World, 90.0);
    let mut with_edits = recipe();
    with_edits.edits = Some(saved.clone());
    later.level.reload(with_edits);
    assert_eq!(later.settle(foci).level.saved_edits(), saved);
    later.pipeline = PIPELINE.to_owned();
    later.level.reload(recipe());
    assert_eq!(height(later.settle(foci)), before + 4.0);
}

#[test]
fn an_edit_shows_in_every_copy_of_a_wrapping_world_and_a_finite_one_ends_at_its_edge() {
    let sized = |size: &str| PIPELINE.replace("size: Endless", size);
    let (mut game, foci) =
        (Game::new(&sized("size: Metres(512, 512), wrap: Both"), Axes::World, 90.0), &[[1030.0, -500.0]]);
    let before = game.settle(foci).level.ground(1054.0, -482.0).unwrap().height;
    game.level.edit(Edit::Raise { at: (30.0, 30.0), radius: 5.0, by: 4.0 });
    assert_eq!(game.settle(foci).level.ground(1054.0, -482.0).unwrap().height, before + 4.0);
    assert_eq!(game.shown.len(), 1);

    let mut game = Game::new(&sized("size: Metres(100.5, 70)"), Axes::Godot, 900.0);
    game.settle(&[[-300.0, 20.0]]).settle(&[[50.0, 50.0]]);
    assert_eq!(
        Vec::from_iter(game.scene.values().map(|ready| ready.samples)),
        [[65, 65], [65, 7], [38, 65], [38, 7]]
    );
    assert!(game.level.ground(100.4, 69.9).is_some() && game.level.ground(100.6, 3.0).is_none());
}
