//! One pipeline that is being worked on: its last good world, its load error, its controls and its unsaved values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ecotone::{Cache, Error, Loader, Registry, Result, Source, StageInfo, World};
use ecotone_pipeline::tuning::{Address, Control, Group, Value, outline};

use super::overlay::{Change, OverlayFiles, Versions, save};
use super::shared_world::SharedWorld;
use super::worker::{Wake, Worker};

/// How often the files are looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(60);

/// All that a load follows from, but for the files.
#[derive(Clone)]
pub(super) struct LoadRequest {
    /// `None` for the built-in island.
    path: Option<PathBuf>,
    edits: Option<PathBuf>,
    seed: Option<String>,
    changes: Vec<Change>,
    cache: Cache,
    /// How many saves came before it.
    saves: u64,
}

impl LoadRequest {
    fn path(&self) -> &Path {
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
    saves: u64,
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
    groups: Arc<[Group]>,
    /// Of the files that `groups` came from.
    versions: Versions,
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
            loop {
                context.set_status("Loading");
                let overlay = request.overlay();
                let world = request.load(&overlay, request.seed.as_ref());
                let controls = outline(&overlay, request.path(), Registry::default().kinds())
                    .map(|groups| (groups, overlay.versions()));
                context.send(Loaded { world, controls, saves: request.saves });
                context.set_idle();
                // An editor may write a file in several steps, so wait for a change and then for its end.
                for awaited in [true, false] {
                    while context.pause(POLL_INTERVAL).map(|()| overlay.has_changed())? != awaited {}
                }
            }
        });
        let request = LoadRequest { path, edits, seed, changes: Vec::new(), cache, saves: 0 };
        loader.submit(request.clone());
        let (world, load_error, groups, versions, earlier) = Default::default();
        Self { request, loader, world, load_error, groups, versions, earlier }
    }

    /// Takes what has been loaded. Returns whether there was anything.
    pub fn update(&mut self) -> bool {
        let is_current =
            |loaded: &Result<Loaded>| !loaded.as_ref().is_ok_and(|it| it.saves != self.request.saves);
        let Some(last) = self.loader.take().into_iter().rfind(is_current) else { return false };
        let Loaded { world, controls, .. } =
            last.unwrap_or_else(|error| Loaded { world: Err(error), controls: None, saves: 0 });
        if let Some((groups, versions)) = controls {
            (self.groups, self.versions) = (groups.into(), versions);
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
        self.loader.submit(self.request.clone());
    }

    /// Makes the seed that is being tried an unsaved value of the file.
    pub fn keep_seed(&mut self) {
        if let Some(seed) = self.request.seed.take() {
            self.change(&Address::seed(self.request.path()), Value::Text(seed), None);
        }
    }

    /// The controls, as of the last load.
    pub fn groups(&self) -> Arc<[Group]> {
        Arc::clone(&self.groups)
    }

    fn applies(&self, change: &Change) -> bool {
        self.versions.get(change.address.file()) == Some(&change.version)
    }

    /// A control's unsaved value, if it has one.
    pub fn unsaved_value(&self, control: &Control) -> Option<&Value> {
        self.request
            .changes
            .iter()
            .find(|it| it.address == control.address && self.applies(it))
            .map(|it| &it.value)
    }

    /// Moves a control. The world follows, and the file does at [`Project::save`].
    pub fn set(&mut self, control: &Control, value: Value) {
        self.change(&control.address, value, control.value.clone());
    }

    fn change(&mut self, address: &Address, value: Value, was: Option<Value>) {
        let Some(version) = self.versions.get(address.file()).copied() else { return };
        let changes = &mut self.request.changes;
        let earlier = changes.iter().find(|it| (&it.address, it.version) == (address, version));
        let was = earlier.map_or(was, |earlier| earlier.was.clone());
        changes.retain(|it| !address.holds(&it.address));
        if was.as_ref() != Some(&value) {
            changes.push(Change { address: address.clone(), value, was, version });
        }
        self.loader.submit(self.request.clone());
    }

    /// How many unsaved values are in effect.
    pub fn unsaved(&self) -> usize {
        self.request.changes.iter().filter(|it| self.applies(it)).count()
    }

    /// The files that changed on disk under unsaved values. Those values are set aside: not in effect, and not saved.
    pub fn overtaken(&self) -> BTreeSet<&Path> {
        self.request.changes.iter().filter(|it| !self.applies(it)).map(|it| it.address.file()).collect()
    }

    /// Puts the values that were set aside into effect again, in the files as they are now, or else forgets them.
    /// One whose setting is gone is forgotten either way, and the end of a range that was not moved follows the file.
    pub fn settle(&mut self, apply: bool) {
        let (mut controls, mut open) =
            (BTreeMap::new(), Vec::from_iter(self.groups.iter().flat_map(|it| &it.controls)));
        while let Some(control) = open.pop() {
            controls.insert(&control.address, control.value.clone());
            open.extend(&control.children);
        }
        let seed = Address::seed(self.request.path());
        controls.insert(&seed, None);
        self.request.changes.retain_mut(|it| {
            match (self.versions.get(it.address.file()), controls.get(&it.address)) {
                (Some(version), _) if *version == it.version => true,
                (Some(version), Some(now)) if apply => {
                    if let (Value::Range(ends), Some(Value::Range(was)), Some(Value::Range(now))) =
                        (&mut it.value, &it.was, now)
                    {
                        *ends = [0, 1].map(|end| if ends[end] == was[end] { now[end] } else { ends[end] });
                    }
                    (it.version, it.was) = (*version, now.clone());
                    true
                }
                _ => false,
            }
        });
        self.loader.submit(self.request.clone());
    }

    /// Forgets every unsaved value.
    pub fn revert(&mut self) {
        self.request.changes.clear();
        self.loader.submit(self.request.clone());
    }

    /// Writes the unsaved values into their files, and nothing else. A file that has changed on disk since its controls
    /// were moved is left alone, and is the error; the other files are still saved.
    pub fn save(&mut self) -> Result<()> {
        if self.request.path.is_none() {
            return Err(Error::Request(
                "the built-in island has no files; open a pipeline to save values".to_owned(),
            ));
        }
        let overtaken = self
            .overtaken()
            .first()
            .map(|file| Error::file(file, "it has changed on disk, so it was not saved"));
        let (mut done, all) = (overtaken.map_or(Ok(()), Err), self.request.changes.clone());
        let applying: Vec<&Change> = all.iter().filter(|it| self.applies(it)).collect();
        for file in applying.iter().map(|it| it.address.file()).collect::<BTreeSet<_>>() {
            let own: Vec<&Change> = applying.iter().copied().filter(|it| it.address.file() == file).collect();
            match save(file, &own) {
                Ok(version) => {
                    self.request
                        .changes
                        .retain(|it| (it.address.file(), it.version) != (file, own[0].version));
                    self.versions.insert(file.to_owned(), version);
                }
                Err(error) => done = Err(error),
            }
        }
        self.request.saves += 1;
        self.loader.submit(self.request.clone());
        done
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
