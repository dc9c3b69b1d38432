//! One pipeline that is being worked on: its last good world, its load error and its controls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ecotone::{About, Cache, Error, Loader, Registry, Result, Source, StageInfo, World};
use ecotone_pipeline::tuning::{Address, Group, Value, outline};

use super::changes::Undo;
use super::drawing::OpenDrawing;
use super::overlay::{Change, OverlayFiles, Versions};
use super::shared_world::SharedWorld;
use super::worker::{Wake, Worker};

/// How often the files are looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(60);

/// All that a load follows from, but for the files.
#[derive(Clone)]
pub(super) struct LoadRequest {
    /// `None` for the built-in island.
    pub(super) path: Option<PathBuf>,
    edits: Option<PathBuf>,
    seed: Option<String>,
    pub(super) changes: Vec<Change>,
    cache: Cache,
    /// That of the last world that loaded, which places a drawing while the pipeline is at fault.
    about: Option<About>,
    /// How many saves came before it.
    pub(super) saves: u64,
    /// How many requests did.
    number: u64,
}

impl LoadRequest {
    pub(super) fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(ecotone_pipelines::DEFAULT))
    }

    pub(super) fn overlay(&self) -> OverlayFiles<'_> {
        OverlayFiles::new(&self.changes, self.path.is_none())
    }

    pub(super) fn load(&self, overlay: &OverlayFiles<'_>, seed: Option<&String>) -> Result<World> {
        let loader = seed.iter().fold(Loader::new().files(overlay).cache(self.cache.clone()), Loader::seed);
        self.edits.iter().fold(loader, Loader::edits).load(self.path())
    }
}

struct Loaded {
    world: Result<World>,
    controls: Option<(Vec<Group>, Versions)>,
    drawings: Vec<OpenDrawing>,
    saves: u64,
    number: u64,
}

/// One row of the stage graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StageRow {
    /// The stage. Its time runs on from earlier loads in which it was the same.
    pub stage: StageInfo,
    /// The rows of the stages that it names.
    pub inputs: BTreeSet<usize>,
    /// Whether the last change reached it.
    pub is_changed: bool,
}

/// A pipeline's files, which it watches and loads on a thread of its own.
pub struct Project {
    pub(super) request: LoadRequest,
    loader: Worker<LoadRequest, Loaded>,
    world: Option<SharedWorld>,
    load_error: Option<Error>,
    pub(super) groups: Arc<[Group]>,
    /// Whether parts have been added or removed since those were made.
    pub(super) has_stale_controls: bool,
    pub(super) drawings: Vec<OpenDrawing>,
    pub(super) undos: Vec<Undo>,
    pub(super) redos: Vec<Undo>,
    /// Of the files that `groups` came from.
    pub(super) versions: Versions,
    /// The times of the stages before the last load, by fingerprint.
    earlier: BTreeMap<Option<u128>, Duration>,
}

impl Project {
    /// Begins to load a pipeline, or else the built-in island. Edits go with a pipeline on disk.
    pub fn open(
        path: Option<PathBuf>,
        seed: Option<String>,
        edits: Option<PathBuf>,
        cache: Cache,
        wake: Wake,
    ) -> Self {
        let loader = Worker::start(wake, |request: LoadRequest, context| {
            let mut about = request.about.clone();
            loop {
                context.set_status("Loading");
                let overlay = request.overlay();
                let world = request.load(&overlay, request.seed.as_ref());
                let groups = outline(&overlay, request.path(), Registry::default().kinds());
                about = world.as_ref().ok().map(|world| world.about().clone()).or(about);
                let drawings =
                    OpenDrawing::all(groups.as_deref().unwrap_or_default(), &overlay, about.as_ref());
                let controls = groups.map(|groups| (groups, overlay.versions()));
                context.send(Loaded {
                    world,
                    controls,
                    drawings,
                    saves: request.saves,
                    number: request.number,
                });
                context.set_idle();
                // An editor may write a file in several steps, so wait for a change and then for its end.
                for awaited in [true, false] {
                    while context.pause(POLL_INTERVAL).map(|()| overlay.has_changed())? != awaited {}
                }
            }
        });
        let request =
            LoadRequest { path, edits, seed, changes: Vec::new(), cache, about: None, saves: 0, number: 0 };
        loader.submit(request.clone());
        Self {
            request,
            loader,
            world: None,
            load_error: None,
            groups: Arc::default(),
            has_stale_controls: false,
            drawings: Vec::new(),
            undos: Vec::new(),
            redos: Vec::new(),
            versions: Versions::new(),
            earlier: BTreeMap::new(),
        }
    }

    /// Loads the files again, with the changes as they are now.
    pub(super) fn reload(&mut self) {
        self.request.number += 1;
        self.request.about = self.world().map(|world| world.about().clone());
        self.loader.submit(self.request.clone());
    }

    /// Takes what has been loaded. Returns whether there was anything.
    pub fn update(&mut self) -> bool {
        let is_current =
            |loaded: &Result<Loaded>| !loaded.as_ref().is_ok_and(|it| it.saves != self.request.saves);
        let Some(last) = self.loader.take().into_iter().rfind(is_current) else { return false };
        let failed =
            |error| Loaded { world: Err(error), controls: None, drawings: Vec::new(), saves: 0, number: 0 };
        let Loaded { world, controls, drawings, number, .. } = last.unwrap_or_else(failed);
        // An earlier load would take back what has been drawn since.
        if number == self.request.number {
            self.has_stale_controls = false;
            self.drawings = drawings;
        }
        if let Some((groups, versions)) = controls {
            if versions
                .iter()
                .any(|(file, version)| self.versions.get(file).is_some_and(|own| own != version))
            {
                self.forget_steps(false);
            }
            self.groups = groups.into();
            self.versions = versions;
        }
        self.load_error = world.as_ref().err().cloned();
        let is_new = |new: &World| self.world().is_none_or(|old| !looks_the_same(old, new));
        if let Some(world) = world.ok().filter(is_new) {
            let times = self.stages().into_iter().map(|row| (self.fingerprint(&row.stage), row.stage.time));
            self.earlier = times.collect();
            self.world = Some(SharedWorld::new(world));
        }
        true
    }

    /// Whether a load is under way.
    pub fn is_loading(&self) -> bool {
        self.loader.status().is_some()
    }

    /// The last world that loaded.
    pub fn world(&self) -> Option<&SharedWorld> {
        self.world.as_ref()
    }

    /// Why the last load failed, if it did.
    pub fn load_error(&self) -> Option<&Error> {
        self.load_error.as_ref()
    }

    /// The pipeline's path; `None` for the built-in island, which cannot be saved.
    pub fn path(&self) -> Option<&Path> {
        self.request.path.as_deref()
    }

    fn fingerprint(&self, stage: &StageInfo) -> Option<u128> {
        self.world()?.fingerprint_of(stage.outputs.first()?)
    }

    /// The stages, in the order that they run.
    pub fn stages(&self) -> Vec<StageRow> {
        let stages: Vec<StageInfo> = self.world.iter().flat_map(|world| world.stages()).collect();
        let maker = |input: &String| stages.iter().position(|other| other.outputs.contains(input));
        let row = |stage: &StageInfo| {
            let (mut stage, earlier) = (stage.clone(), self.earlier.get(&self.fingerprint(stage)));
            stage.time += earlier.copied().unwrap_or_default();
            let is_changed = earlier.is_none() && !self.earlier.is_empty();
            StageRow { inputs: stage.inputs.iter().filter_map(maker).collect(), stage, is_changed }
        };
        stages.iter().map(row).collect()
    }

    /// The seed that is tried in place of the file's, if one is.
    pub fn seed(&self) -> Option<&str> {
        self.request.seed.as_deref()
    }

    /// Tries a seed, or with `None`, goes back to the file's.
    pub fn try_seed(&mut self, seed: Option<String>) {
        self.request.seed = seed;
        self.reload();
    }

    /// Makes the seed that is being tried an unsaved value of the file.
    pub fn keep_seed(&mut self) {
        if let Some(seed) = self.request.seed.take_if(|_| !self.has_stale_controls) {
            self.apply([(Address::seed(self.request.path()), Value::Text(seed))]);
        }
    }

    /// The controls, as of the last load.
    pub fn groups(&self) -> Arc<[Group]> {
        Arc::clone(&self.groups)
    }
}

/// Whether two loads give the same bits, colours and warnings, so that nothing need be drawn again.
fn looks_the_same(old: &World, new: &World) -> bool {
    // A world's own fingerprint leaves out its colours, but those of its outputs do not.
    let mut outputs = new.stages().flat_map(|stage| stage.outputs);
    old.fingerprint() == new.fingerprint()
        && old.about() == new.about()
        && old.warnings() == new.warnings()
        && outputs.all(|name| old.fingerprint_of(&name) == new.fingerprint_of(&name))
}
