//! Streams the scenery around a camera.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ecotone::{
    About, Error, Event, Layers, Monitor, Plan, Rect, Result, Ring, Source, Streamer, Streaming, Tile,
    Window, World,
};
use ecotone_core::host::LayerType;
use ecotone_render::Seasonal;

use super::patch::Patch;
use super::scenery_plan::SceneryPlan;
use super::shared_world::SharedWorld;
use super::worker::{Wake, Worker, WorkerContext};

/// The steps along a tile's side, in every ring.
const TILE: f64 = Patch::SIDE as f64;
const BUDGET: usize = 1 << 30;

/// A world and its time of year.
type Scene = (SharedWorld, Option<f64>);

/// A change to the scenery.
#[non_exhaustive]
pub enum SceneryUpdate {
    /// Drop every patch. What follows reaches this many metres, and has no edge to hide if that is `None`.
    Reset(Option<f32>),
    /// Take out some patches, and then put in others.
    Swap(Vec<Tile>, Vec<(Tile, Patch)>),
}

/// Makes the patches around a point, nearest first, and makes them again when the world changes.
pub struct SceneryStream {
    worker: Worker<Option<Scene>, SceneryUpdate>,
    focus: Arc<Mutex<[f64; 2]>>,
    scene: Option<Scene>,
}

/// The newest of some worlds that have one scenery plan, so that a streamer can go on from one to the next.
struct SwappableSource {
    about: About,
    /// The scene, and the monitor of all work on it.
    current: Mutex<(Scene, Monitor)>,
}

impl SwappableSource {
    fn current(&self) -> MutexGuard<'_, (Scene, Monitor)> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn scene(&self) -> Scene {
        self.current().0.clone()
    }

    /// Cancels the work on the old scene.
    fn swap(&self, scene: Scene) {
        std::mem::replace(&mut *self.current(), (scene, Monitor::new())).1.cancel();
    }

    /// Works on the newest scene, and begins again if a newer one comes meanwhile.
    fn with_newest<T>(&self, work: impl Fn(&World, Option<f64>) -> Result<T>) -> Result<T> {
        loop {
            let ((world, season), monitor) = self.current().clone();
            match work(&world.monitored(&monitor), season) {
                Err(Error::Cancelled) if !self.current().1.is_cancelled() => {}
                done => return done,
            }
        }
    }
}

impl Source for SwappableSource {
    fn about(&self) -> &About {
        &self.about
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.scene().0.layer_type(name)
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.scene().0.heights(name)
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        self.with_newest(|world, _| world.prepare(plan))
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        self.with_newest(|world, season| match season {
            Some(time) => Seasonal::new(world, time)?.piece(outputs, window),
            None => world.piece(outputs, window),
        })
    }
}

struct ActiveStream {
    plan: SceneryPlan,
    source: Arc<SwappableSource>,
    streamer: Streamer,
}

impl Drop for ActiveStream {
    fn drop(&mut self) {
        self.source.current().1.cancel();
    }
}

impl SceneryStream {
    /// It makes nothing until it is told what to [follow](SceneryStream::follow).
    pub fn new(wake: Wake) -> Self {
        let (focus, mut active) = (Arc::new(Mutex::new([0.0; 2])), None);
        let seen = Arc::clone(&focus);
        let worker = Worker::start(wake, move |scene: Option<Scene>, context| {
            scene.map_or(Ok(()), |scene| stream(scene, &mut active, &seen, context))
        });
        Self { worker, focus, scene: None }
    }

    /// Says which world to show at which time of year, and where the camera is. Call it each frame.
    pub fn follow(&mut self, world: &SharedWorld, season: Option<f64>, focus: [f64; 2]) {
        *self.focus.lock().unwrap_or_else(PoisonError::into_inner) = focus;
        self.request(Some((world.clone(), season)));
    }

    /// Stops the work, and keeps the patches.
    pub fn pause(&mut self) {
        self.request(None);
    }

    fn request(&mut self, scene: Option<Scene>) {
        if self.scene != scene {
            self.scene = scene;
            self.worker.submit(self.scene.clone());
        }
    }

    /// See [`Worker::take`].
    pub fn take(&self) -> Vec<Result<SceneryUpdate>> {
        self.worker.take()
    }

    /// See [`Worker::status`].
    pub fn status(&self) -> Option<String> {
        self.worker.status()
    }
}

fn stream(
    scene: Scene,
    active: &mut Option<ActiveStream>,
    focus: &Mutex<[f64; 2]>,
    context: &WorkerContext<Option<Scene>, SceneryUpdate>,
) -> Result<()> {
    let plan = SceneryPlan::of(&scene.0)?;
    let ActiveStream { plan, streamer, source } = match active.take().filter(|active| active.plan == plan) {
        Some(mut same) => {
            if same.source.scene() != scene {
                same.source.swap(scene);
                same.streamer.redo(Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX));
            }
            active.insert(same)
        }
        None => {
            let (step, source) = (
                plan.about.step,
                Arc::new(SwappableSource {
                    about: plan.about.clone(),
                    current: Mutex::new((scene, Monitor::new())),
                }),
            );
            let rings = plan.rings.iter().zip(0..).map(|((radius, _, outputs), number)| {
                Ring::new(*radius, step * f64::from(1_u32 << number)).only(outputs)
            });
            let streamer =
                Streaming::new(TILE * step, rings).budget(BUDGET).start(Arc::clone(&source) as _)?;
            let (reach, extent) = (plan.rings.last().map_or(0.0, |ring| ring.0), source.extent());
            context.send(SceneryUpdate::Reset(
                (reach < extent.width().max(extent.height())).then_some(reach as f32),
            ));
            active.insert(ActiveStream { plan, source, streamer })
        }
    };
    loop {
        let [x, y] = *focus.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut hidden, mut shown, mut done) = (Vec::new(), Vec::new(), Ok(()));
        for event in streamer.update(x, y) {
            match event {
                Event::Hide(tile) => hidden.push(tile),
                Event::Show(tile, layers) => match Patch::new(plan, tile.ring, &layers) {
                    Ok(patch) => shown.push((tile, patch)),
                    Err(error) => done = Err(error),
                },
                Event::Failed(_, error) => done = Err(error),
                _ => {}
            }
        }
        if !hidden.is_empty() || !shown.is_empty() {
            context.send(SceneryUpdate::Swap(hidden, shown));
        }
        done?;
        let progress = source.current().1.progress().to_string();
        match streamer.pending() {
            0 => context.set_idle(),
            count if progress.is_empty() => context.set_status(format!("Making {count} tiles")),
            count => context.set_status(format!("Making {count} tiles: {progress}")),
        }
        context.pause(Duration::from_millis(15))?;
    }
}
