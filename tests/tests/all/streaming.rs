//! Tiles around a moving focus.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ecotone::{
    About, Edit, Event, Field, Folder, FolderWriter, Instances, Layers, Monitor, Plan, Rect, Request, Result,
    Ring, Source, Streamer, Streaming, Tile, Window, World,
};
use ecotone_core::host::LayerType;
use ecotone_testkit::from_text;

use crate::{assert_mentions, pipeline};

fn world(size: &str) -> Arc<World> {
    let stages = r#""out": Noise(wavelength: 50), "trees": Scatter(ground: "out", items: [(kind: "oak", spacing: 4)])"#;
    let text =
        pipeline(size, "", stages).replace(r#"{"out": "out"}"#, r#"{"height": "out", "trees": "trees"}"#);
    Arc::new(from_text(&text).unwrap())
}

fn rings() -> Streaming {
    Streaming::new(16.0, [Ring::new(30.0, 1.0), Ring::new(70.0, 2.0), Ring::new(150.0, 8.0)]).threads(2)
}

/// A game's scene, kept by events alone.
struct Game {
    streamer: Streamer,
    scene: BTreeMap<Tile, Arc<Layers>>,
    failures: Vec<String>,
}

impl Game {
    fn new(settings: Streaming, source: Arc<dyn Source + Send>) -> Self {
        Self { streamer: settings.start(source).unwrap(), scene: BTreeMap::new(), failures: Vec::new() }
    }

    fn frame(&mut self, x: f64, y: f64) {
        for event in self.streamer.update(x, y) {
            match event {
                Event::Show(tile, layers) => {
                    let overlaps =
                        |own: &Arc<Layers>| !own.window().area.intersect(layers.window().area).is_empty();
                    assert!(!self.scene.values().any(overlaps), "{tile:?}");
                    self.scene.insert(tile, layers);
                }
                Event::Hide(tile) => drop(self.scene.remove(&tile).unwrap()),
                Event::Failed(_, error) => self.failures.push(error.to_string()),
                _ => unreachable!(),
            }
        }
    }

    /// Runs frames until nothing is pending, and `check` after each.
    fn settle(&mut self, x: f64, y: f64, check: impl Fn(&Self)) {
        for _ in 0..300_000 {
            self.frame(x, y);
            check(self);
            if self.streamer.pending() == 0 {
                return;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        panic!("it never settles");
    }

    fn at(&self, x: f64, y: f64) -> Option<(&Tile, &Arc<Layers>)> {
        self.scene.iter().find(|(_, layers)| layers.window().area.contains(x, y))
    }

    fn assert_shows(&self, world: &World) {
        for (tile, layers) in &self.scene {
            let Window { area, grid, .. } = layers.window();
            let closed = Request::area(layers.window().closed().area).step(grid.step).only(["height"]);
            let height = layers.get::<Field>("height").unwrap();
            assert_eq!(height.grid().width, grid.width + 1);
            assert_eq!(
                height.to_vec(),
                crate::values(&world.generate(&closed).unwrap(), "height"),
                "{tile:?}"
            );
            let trees = |layers: &Layers| layers.get::<Instances>("trees").ok().map(|trees| trees.to_vec());
            let expected = trees(&world.generate(&Request::area(area)).unwrap());
            assert_eq!(trees(layers), expected.filter(|_| tile.ring == 0));
        }
    }
}

/// Points in a disc.
fn disc(x: f64, y: f64, radius: i32) -> impl Iterator<Item = (f64, f64)> {
    let span = move || (-radius..=radius).step_by(13);
    let offsets = span()
        .flat_map(move |a| span().map(move |b| (a, b)))
        .filter(move |(a, b)| a * a + b * b < radius * radius);
    offsets.map(move |(a, b)| (x + f64::from(a), y + f64::from(b)))
}

#[test]
fn a_walk_keeps_the_ground_covered_once_and_finer_close_by() {
    let (world, budget) = (world("size: Endless"), 400_000);
    let mut game = Game::new(rings().budget(budget), world.clone());
    game.settle(-200.0, 40.0, |_| ());
    let mut most = 0;
    for stride in 0..24 {
        let (x, y) = (-200.0 + 23.0 * f64::from(stride), 40.0 - 7.0 * f64::from(stride));
        game.settle(x, y, |game| {
            assert!(disc(x, y, 120).all(|(x, y)| game.at(x, y).is_some()), "a hole opened");
            assert!(game.streamer.bytes() <= budget);
        });
        for (ring, radius) in [30, 70, 150].into_iter().enumerate() {
            assert!(disc(x, y, radius).all(|(x, y)| game.at(x, y).unwrap().0.ring <= ring));
        }
        assert_eq!(game.at(x + 149.0, y).unwrap().0.ring, 2);
        assert!(game.at(x - 215.0, y).is_none());
        most = most.max(game.streamer.bytes());
    }
    assert!(most > budget * 9 / 10, "the walk was too short to need evictions: {most}");
    game.assert_shows(&world);
}

#[test]
fn a_small_budget_keeps_the_nearest_and_says_so() {
    let mut game = Game::new(rings().budget(20_000), world("size: Endless"));
    game.settle(5.0, 5.0, |game| assert!(game.streamer.bytes() <= 20_000));
    assert!(game.at(5.0, 5.0).is_some() && game.at(100.0, 5.0).is_none());
    assert!(game.streamer.unaffordable() > 20);
}

/// Says which area it is about to make, and makes it only when told to.
struct Gated(Arc<World>, Sender<Rect>, Mutex<Receiver<()>>);

impl Source for Gated {
    fn about(&self) -> &About {
        self.0.about()
    }
    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.0.layer_type(name)
    }
    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.0.heights(name)
    }
    fn prepare(&self, plan: &Plan) -> Result<()> {
        self.0.prepare(plan)
    }
    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        let layers = self.0.piece(outputs, window);
        self.1.send(window.area).ok();
        self.2.lock().unwrap().recv().ok();
        layers
    }
}

fn gated(world: &Arc<World>) -> (Game, Receiver<Rect>, Sender<()>) {
    let ((tell, begun), (go, wait)) = (channel(), channel());
    (Game::new(rings().threads(1), Arc::new(Gated(world.clone(), tell, Mutex::new(wait)))), begun, go)
}

#[test]
fn the_nearest_goes_first_stale_requests_never_run_and_nothing_waits_for_a_tile() {
    let (mut game, begun, go) = gated(&world("size: Endless"));
    game.frame(5.0, 5.0);
    assert!(begun.recv().unwrap().contains(5.0, 5.0));
    // The one worker is held in that tile.
    game.frame(9003.0, 6.0);
    assert!(game.scene.is_empty() && game.streamer.pending() > 50);
    let mut last = 0.0;
    for _ in 0..40 {
        go.send(()).unwrap();
        let area = begun.recv().unwrap();
        let side = f64::from(1 << (area.width() as u32).ilog2());
        let gap = |from: f64, at: f64| (from - at).max(at - from - side).max(0.0);
        let distance = gap(area.x0, 9003.0) * gap(area.x0, 9003.0) + gap(area.y0, 6.0) * gap(area.y0, 6.0);
        assert!(distance >= last && distance < 1e4, "{area}");
        last = distance;
        game.frame(9003.0, 6.0);
    }
    drop(game);
}

/// Its tiles never end by themselves. It tells of each one that is begun, and of each that is stopped.
struct Endless(Arc<World>, Sender<(Rect, bool)>, Option<Monitor>);

impl Source for Endless {
    fn about(&self) -> &About {
        self.0.about()
    }
    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.0.layer_type(name)
    }
    fn heights(&self, _: &str) -> Option<[f64; 2]> {
        None
    }
    fn watched(&self, monitor: &Monitor) -> Option<Box<dyn Source + Send>> {
        Some(Box::new(Self(self.0.clone(), self.1.clone(), Some(monitor.clone()))))
    }
    fn prepare(&self, _: &Plan) -> Result<()> {
        Ok(())
    }
    fn piece(&self, _: &[String], window: Window) -> Result<Layers> {
        self.1.send((window.area, false)).ok();
        loop {
            self.2.as_ref().unwrap().check().inspect_err(|_| _ = self.1.send((window.area, true)))?;
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

#[test]
fn a_tile_that_is_left_behind_is_stopped_and_is_no_failure() {
    let (sender, told) = channel();
    let mut game = Game::new(rings().threads(1), Arc::new(Endless(world("size: Endless"), sender, None)));
    let next = || told.recv_timeout(Duration::from_secs(60)).unwrap();
    game.frame(8.0, 8.0);
    let (first, _) = next();
    game.frame(9.0, 9.0);
    game.frame(5000.0, 8.0);
    assert_eq!(next(), (first, true));
    let (second, _) = next();
    game.frame(5000.0, 8.0);
    assert!(second.contains(5000.0, 8.0) && game.failures.is_empty());
    drop(game);
    assert_eq!(next(), (second, true));
}

#[test]
fn edits_reach_tiles_that_are_shown_and_tiles_that_were_begun() {
    let world = world("size: Endless");
    let (mut game, begun, go) = gated(&world);
    let raise = |game: &mut Game| {
        let changes = world.apply(Edit::Raise { at: (9.0, 9.0), radius: 45.0, by: 3.0 }).unwrap();
        changes.areas().for_each(|(_, area)| game.streamer.redo(area));
    };
    game.frame(5.0, 5.0);
    begun.recv().unwrap();
    raise(&mut game);
    drop(go);
    game.settle(5.0, 5.0, |_| ());
    game.assert_shows(&world);
    raise(&mut game);
    game.settle(5.0, 5.0, |game| assert!(game.at(5.0, 5.0).is_some()));
    game.assert_shows(&world);
}

#[test]
fn tiles_end_where_a_world_or_a_folder_does() {
    let (world, scratch) = (world("size: Metres(70, 41)"), tempfile::tempdir().unwrap());
    let plan = world.plan(&Request::area(Rect::new(20.0, 3.0, 70.0, 32.0))).unwrap();
    let writer = FolderWriter::create(scratch.path(), &world, &plan).unwrap();
    writer.bake(None, &|_| ()).unwrap();
    writer.finish().unwrap();
    let folder = Arc::new(Folder::open(scratch.path()).unwrap());
    let flat = Streaming::new(16.0, [Ring::new(10.0, 1.0), Ring::new(200.0, 1.0)]);
    for (mut game, area) in
        [(Game::new(rings(), world.clone()), 70.0 * 41.0), (Game::new(flat, folder.clone()), 50.0 * 29.0)]
    {
        game.settle(69.0, 30.0, |game| assert!(game.failures.is_empty(), "{:?}", game.failures));
        assert_eq!(
            game.scene.values().map(|it| it.window().area).map(|it| it.width() * it.height()).sum::<f64>(),
            area
        );
        game.assert_shows(&world);
    }
    assert_mentions(
        &rings().start(folder.clone()).err().unwrap().to_string(),
        &["ring 1", "stored at a step of 1 m"],
    );
    std::fs::remove_file(scratch.path().join("chunks/trees.0_0.chunk")).unwrap();
    let mut game = Game::new(Streaming::new(16.0, [Ring::new(10.0, 1.0)]), folder);
    game.settle(69.0, 30.0, |_| ());
    assert_mentions(&game.failures.concat(), &["trees.0_0.chunk", "incomplete"]);
}

#[test]
fn bad_settings_are_refused_by_ring() {
    for (tile, rings, words) in [
        (16.0, vec![], "from 1 to 20"),
        (f64::NAN, vec![Ring::new(9.0, 1.0)], "NaN"),
        (16.0, vec![Ring::new(50.0, 1.0), Ring::new(40.0, 2.0)], "ring 1: its radius"),
        (16.0, vec![Ring::new(1e6, 1.0)], "at most 64"),
        (16.0, vec![Ring::new(50.0, 3.0)], "ring 0: a chunk of 16 m"),
        (16.0, vec![Ring::new(50.0, 1.0).only(["tres"])], "`trees`"),
    ] {
        assert_mentions(
            &Streaming::new(tile, rings).start(world("size: Endless")).err().unwrap().to_string(),
            &[words],
        );
    }
}

#[test]
fn small_chunks_are_made_together_and_are_what_each_is_alone() {
    let world = world("size: Endless");
    let plan = world.plan(&Request::area(Rect::new(-20.5, 3.0, 600.0, 150.25)).chunk(48.0)).unwrap();
    let seen = Mutex::new(BTreeMap::new());
    let take = |chunk: ecotone::Chunk, layers: Layers| {
        let alone = world.piece(&plan.outputs, chunk.window)?;
        assert!(layers.iter().zip(alone.iter()).all(|((_, a), (_, b))| a.encode() == b.encode()));
        // A view keeps all of its batch alive.
        let is_shared = layers.bytes() > 2 * alone.bytes();
        assert!(seen.lock().unwrap().insert((chunk.column, chunk.row), is_shared).is_none());
        Ok(())
    };
    world.stream(&plan, &take).unwrap();
    let seen = seen.into_inner().unwrap();
    assert!(seen.len() == plan.chunks().len() && seen.values().all(|is_shared| *is_shared));

    let stages = r#""out": Noise(wavelength: 50), "moss": Scatter(ground: "out", items: [(kind: "moss", spacing: 0.05)])"#;
    let dense = from_text(&pipeline("size: Endless", "", stages)).unwrap();
    assert!(
        dense.batch_samples(&["moss".to_owned()]) < 160 && dense.batch_samples(&["out".to_owned()]) == 512
    );
}
