//! The thread that loads a level's world and edits it, in the order that it is told to. Both may take long.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use ecotone_core::{Paths, Rect};
use ecotone_edits::{Changes, Edit};
use ecotone_engine::{Error, Result, Source};
use ecotone_runtime::{Catalogue, Detail, ReadyTile, Streamer};

use super::Recipe;
use crate::World;

pub(super) enum Order {
    /// With the edits of the world before, unless the recipe has its own.
    Load(Recipe),
    Supply(Vec<(PathBuf, Option<Vec<u8>>)>),
    Apply(Edit),
    Undo,
    Save(Sender<Option<String>>),
    /// What takes long to free.
    Discard(Box<Loaded>),
}

/// Each load, edit and undo gets one answer, other than `Lacks`.
pub(super) enum Report {
    Lacks(Vec<PathBuf>),
    Loaded(Box<Loaded>),
    /// An edit, whether it was taken back, and where tiles changed.
    Changed(Edit, bool, Vec<Rect>),
    /// An order came to nothing.
    Nothing,
    Failed(Error),
}

pub(super) struct Loaded {
    pub(super) world: Arc<World>,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) streamer: Streamer<ReadyTile>,
}

struct Steward {
    detail: Detail,
    world: Option<Arc<World>>,
    /// Those of a recipe that failed to load before any world had. They are still the player's.
    unloaded_edits: Option<String>,
    /// A load that lacks files, and the edits and undos that came after it.
    waiting: Option<Recipe>,
    postponed: Vec<Order>,
    reports: Sender<Report>,
}

/// The thread ends once the sender is dropped and its orders are done.
pub(super) fn start(detail: Detail) -> Result<(Sender<Order>, Receiver<Report>)> {
    let ((orders, to_do), (reports, done)) = (channel(), channel());
    let mut steward =
        Steward { detail, world: None, unloaded_edits: None, waiting: None, postponed: Vec::new(), reports };
    let work = move || to_do.into_iter().for_each(|order| steward.carry_out(order));
    let started = std::thread::Builder::new().name("ecotone steward".to_owned()).spawn(work);
    started.map(|_| (orders, done)).map_err(|error| Error::Request(format!("cannot start a thread: {error}")))
}

/// A user's stage may panic, and the level must hear of it.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Request("a stage panicked".to_owned())))
}

impl Steward {
    fn carry_out(&mut self, order: Order) {
        let report = match order {
            Order::Load(mut recipe) => {
                recipe.edits = recipe.edits.or_else(|| self.edits());
                if self.waiting.is_some() {
                    self.reports.send(Report::Nothing).ok();
                }
                self.load(recipe)
            }
            Order::Supply(files) => {
                let Some(mut recipe) = self.waiting.take() else { return };
                files
                    .into_iter()
                    .for_each(|(path, bytes)| recipe.files.get_or_insert_default().insert(path, bytes));
                self.load(recipe)
            }
            Order::Apply(_) | Order::Undo if self.waiting.is_some() => return self.postponed.push(order),
            Order::Apply(edit) => guarded(|| self.apply(edit)).unwrap_or_else(Report::Failed),
            Order::Undo => guarded(|| self.undo()).unwrap_or_else(Report::Failed),
            Order::Save(answer) => return drop(answer.send(self.edits())),
            Order::Discard(loaded) => return drop(loaded),
        };
        self.reports.send(report).ok();
        if self.waiting.is_none() {
            std::mem::take(&mut self.postponed).into_iter().for_each(|order| self.carry_out(order));
        }
    }

    /// Those of the world that is about to be, or else of the one that is. `None` if there are none.
    fn edits(&self) -> Option<String> {
        let present = || match &self.world {
            Some(world) => (!world.edits().is_empty()).then(|| world.edits_to_ron()),
            None => self.unloaded_edits.clone(),
        };
        self.waiting.as_ref().and_then(|recipe| recipe.edits.clone()).or_else(present)
    }

    /// If it fails, the world before stays.
    fn load(&mut self, recipe: Recipe) -> Report {
        self.waiting = None;
        let load = || {
            let missing = recipe.missing();
            if !missing.is_empty() {
                return Ok(Report::Lacks(missing));
            }
            let world = Arc::new(recipe.load()?);
            let catalogue = Arc::new(Catalogue::new(&*world, self.detail.axes)?);
            let streamer = self.detail.start(world.clone(), Arc::clone(&catalogue))?;
            Ok(Report::Loaded(Box::new(Loaded { world, catalogue, streamer })))
        };
        let report = guarded(load).unwrap_or_else(Report::Failed);
        match &report {
            Report::Lacks(_) => self.waiting = Some(recipe),
            Report::Loaded(loaded) => self.world = Some(Arc::clone(&loaded.world)),
            _ => self.unloaded_edits = recipe.edits,
        }
        report
    }

    fn world(&self) -> Result<&World> {
        self.world
            .as_deref()
            .ok_or_else(|| Error::Request("there is no world to edit, since none has loaded".to_owned()))
    }

    fn apply(&self, edit: Edit) -> Result<Report> {
        let world = self.world()?;
        let changes = world.apply(edit.clone())?;
        Ok(Report::Changed(edit, false, areas(world, &changes)))
    }

    fn undo(&self) -> Result<Report> {
        let world = self.world()?;
        Ok(world
            .undo()
            .map_or(Report::Nothing, |(edit, changes)| Report::Changed(edit, true, areas(world, &changes))))
    }
}

/// A path that has moved counts from end to end, but tiles draw only its bridges, which stay.
fn areas(world: &World, changes: &Changes) -> Vec<Rect> {
    let is_drawn = |name: &str| !world.layer_type(name).is_ok_and(|layer| layer.is::<Paths>());
    let mut areas: Vec<Rect> =
        changes.areas().filter(|(name, _)| is_drawn(name)).map(|(_, area)| area).collect();
    areas.dedup();
    areas
}
