//! What a game holds, and calls each frame.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use ecotone_edits::Edit;
use ecotone_engine::{Error, Request, Result};
use ecotone_runtime::{Catalogue, Detail, Event, ReadyTile, Tile};

use super::Recipe;
use super::steward::{self, Loaded, Order, Report};
use crate::World;

/// The origin moves by whole multiples of these metres, so that textures which repeat in them do not jump.
const ORIGIN_LATTICE: f64 = 256.0;

/// What a game should do, or know. Events come in the order to act on them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum LevelEvent {
    /// The recipe has a bundle, and names these files that it lacks. Answer with [`Level::supply`].
    Lacks(Vec<PathBuf>),
    /// A world has loaded, and all tiles of the one before have been hidden. Its [catalogue](Level::catalogue) is new.
    Loaded,
    /// The origin has moved. Add this, in the engine's axes, to the position of everything in the scene.
    Shift([f32; 3]),
    /// Remove a tile that was shown.
    Hide(Tile),
    /// Add a tile, with its corner at [`Level::to_engine`].
    Show(Tile, Arc<ReadyTile>),
    /// An edit has been applied. Its tiles follow.
    Edited(Edit),
    /// An edit has been taken back.
    Undone(Edit),
    /// A load, an edit or a tile failed. All else goes on as it was.
    Failed(Error),
}

/// A world in a running game: tiles around some foci, ready to draw, with queries and edits. Only
/// [`Level::saved_edits`] ever waits.
///
/// ```
/// use ecotone::{Detail, Level, LevelEvent, Recipe};
/// # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
///
/// let mut level = Level::open(Recipe::new("pipelines/hills.ron"), Detail::default())?;
/// while !level.ground(10.0, 10.0).is_some_and(|ground| ground.is_exact) {
///     for event in level.update(&[[10.0, 10.0]]) {
///         match event {
///             LevelEvent::Show(tile, ready) => println!("{tile:?} has {} triangles", ready.ground.triangles.len()),
///             LevelEvent::Failed(error) => return Err(error),
///             _ => {}
///         }
///     }
/// }
/// # Ok::<(), ecotone::Error>(())
/// ```
pub struct Level {
    orders: Sender<Order>,
    /// In a mutex only so that an engine may share the level between threads.
    reports: Mutex<Receiver<Report>>,
    /// The loads, edits and undos that have not been answered.
    unanswered: usize,
    pub(super) loaded: Option<Box<Loaded>>,
    pub(super) detail: Detail,
    origin: [f64; 2],
    drift: Option<f64>,
}

impl Level {
    /// Starts to load a world. A fault in it comes as [`LevelEvent::Failed`].
    pub fn open(recipe: Recipe, detail: Detail) -> Result<Self> {
        detail.check()?;
        let (orders, reports) = steward::start(detail)?;
        let mut level = Self {
            orders,
            reports: Mutex::new(reports),
            unanswered: 0,
            loaded: None,
            detail,
            origin: [0.0; 2],
            drift: Some(Self::USUAL_DRIFT),
        };
        level.reload(recipe);
        Ok(level)
    }

    /// Loads another world in this one's place, which stays until then, or for good if that fails. It gets this one's
    /// edits, unless the recipe has its own.
    pub fn reload(&mut self, recipe: Recipe) {
        self.order(Order::Load(recipe));
    }

    /// Answers [`LevelEvent::Lacks`]. A file that the game does not have is `None`.
    pub fn supply(&mut self, files: Vec<(PathBuf, Option<Vec<u8>>)>) {
        self.orders.send(Order::Supply(files)).ok();
    }

    fn order(&mut self, order: Order) {
        self.unanswered += 1;
        self.orders.send(order).ok();
    }

    /// Moves the foci, each in metres east and north, and returns what has happened since the last call. Call it each frame.
    pub fn update(&mut self, foci: &[[f64; 2]]) -> Vec<LevelEvent> {
        let mut events = Vec::from_iter(foci.first().and_then(|first| self.follow(*first)));
        let reports: Vec<Report> =
            self.reports.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter().collect();
        reports.into_iter().for_each(|report| self.take(report, &mut events));
        for event in self.loaded.iter_mut().flat_map(|loaded| loaded.streamer.follow(foci)) {
            events.extend(match event {
                Event::Show(tile, ready) => Some(LevelEvent::Show(tile, ready)),
                Event::Hide(tile) => Some(LevelEvent::Hide(tile)),
                Event::Failed(_, error) => Some(LevelEvent::Failed(error)),
                _ => None,
            });
        }
        events
    }

    fn take(&mut self, report: Report, events: &mut Vec<LevelEvent>) {
        self.unanswered -= usize::from(!matches!(report, Report::Lacks(_)));
        match report {
            Report::Lacks(paths) => events.push(LevelEvent::Lacks(paths)),
            Report::Loaded(loaded) => {
                if let Some(before) = self.loaded.replace(loaded) {
                    events.extend(before.streamer.shown().map(|(tile, _)| LevelEvent::Hide(tile)));
                    self.orders.send(Order::Discard(before)).ok();
                }
                events.push(LevelEvent::Loaded);
            }
            Report::Changed(edit, is_undone, areas) => {
                self.loaded
                    .iter_mut()
                    .for_each(|loaded| areas.iter().for_each(|area| loaded.streamer.redo(*area)));
                events.push(if is_undone { LevelEvent::Undone(edit) } else { LevelEvent::Edited(edit) });
            }
            Report::Nothing => {}
            Report::Failed(error) => events.push(LevelEvent::Failed(error)),
        }
    }

    /// How many tiles, loads and edits the last update was still waiting for. A loading screen ends at 0.
    pub fn pending(&self) -> usize {
        self.unanswered + self.loaded.as_ref().map_or(0, |loaded| loaded.streamer.pending())
    }

    /// The world, once it has loaded. Its own methods may take long.
    pub fn world(&self) -> Option<&Arc<World>> {
        self.loaded.as_ref().map(|loaded| &loaded.world)
    }

    /// The kinds and the paints that its tiles name.
    pub fn catalogue(&self) -> Option<&Arc<Catalogue>> {
        self.loaded.as_ref().map(|loaded| &loaded.catalogue)
    }
}

/// Edits.
impl Level {
    /// Adds an edit. The tiles that it touches are made again, and the old ones show until then.
    pub fn edit(&mut self, edit: Edit) {
        self.order(Order::Apply(edit));
    }

    /// Takes the last edit back, if there is one.
    pub fn undo(&mut self) {
        self.order(Order::Undo);
    }

    /// The edits, as text for a saved game and for [`Recipe::edits`]. So that none is lost, it waits for those that are still
    /// being applied, and for a load that is under way.
    pub fn saved_edits(&self) -> String {
        let (answer, answered) = channel();
        self.orders.send(Order::Save(answer)).ok();
        answered.recv().ok().flatten().unwrap_or_else(|| "Edits(version: 1, edits: [])\n".to_owned())
    }
}

/// The floating origin: the world's point that the engine's origin is. It follows the first focus.
impl Level {
    /// How far the first focus may be from it, unless a game says otherwise. An engine's f32 positions are still finer than a
    /// quarter of a millimetre there.
    pub const USUAL_DRIFT: f64 = 2048.0;

    /// In metres east and north.
    pub fn origin(&self) -> [f64; 2] {
        self.origin
    }

    /// Puts it somewhere, as at the start of a game, and has it move whenever the first focus is over `drift` metres from it.
    /// With `None` it stays. There is no event, so call this before any tile is shown.
    pub fn set_origin(&mut self, origin: [f64; 2], drift: Option<f64>) {
        self.origin = origin;
        self.drift = drift.map(|metres| metres.max(ORIGIN_LATTICE));
    }

    /// A point of the world's as the engine has it.
    pub fn to_engine(&self, [x, y, z]: [f64; 3]) -> [f32; 3] {
        self.detail.axes.from_world([x - self.origin[0], y - self.origin[1], z]).map(|at| at as f32)
    }

    /// A point of the engine's as the world has it.
    pub fn to_world(&self, point: [f32; 3]) -> [f64; 3] {
        let [x, y, z] = self.detail.axes.to_world(point.map(f64::from));
        [x + self.origin[0], y + self.origin[1], z]
    }

    fn follow(&mut self, focus: [f64; 2]) -> Option<LevelEvent> {
        let away = [0, 1].map(|axis| focus[axis] - self.origin[axis]);
        let is_sound = focus.iter().all(|at| at.abs() <= Request::FARTHEST);
        (is_sound && away[0].abs().max(away[1].abs()) > self.drift?).then(|| {
            let [east, north] = away.map(|metres| (metres / ORIGIN_LATTICE).round() * ORIGIN_LATTICE);
            self.origin = [self.origin[0] + east, self.origin[1] + north];
            LevelEvent::Shift(self.detail.axes.from_world([-east, -north, 0.0]).map(|at| at as f32 + 0.0))
        })
    }
}
