//! Streams the scenery around a camera.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ecotone::{About, Event, Layers, Plan, Rect, Result, Ring, Source, Streamer, Streaming, Tile, Window};
use ecotone_core::host::LayerType;
use ecotone_render::Seasonal;

use super::cast::Cast;
use super::errand::{Errand, Line, Wake};
use super::kept::Kept;
use super::patch::Patch;

/// The steps along a tile's side, in every ring.
const TILE: f64 = Patch::SIDE as f64;
const BUDGET: usize = 1 << 30;

/// A world and its time of year.
type Scene = (Kept, Option<f64>);

/// A change to the scenery.
#[non_exhaustive]
pub enum Sight {
    /// Drop every patch. What follows reaches this many metres, and has no edge to hide if that is `None`.
    Anew(Option<f32>),
    /// Take out some patches, and then put in others.
    Swap(Vec<Tile>, Vec<(Tile, Patch)>),
}

/// Makes the patches around a spot, nearest first, and makes them again when the world changes.
pub struct Flight {
    errand: Errand<Option<Scene>, Sight>,
    focus: Arc<Mutex<[f64; 2]>>,
    scene: Option<Scene>,
}

/// The newest of some worlds that have one cast, so that a streamer can go on from one to the next.
struct Live {
    about: About,
    scene: Mutex<Scene>,
}

impl Live {
    fn scene(&self) -> Scene {
        self.scene.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Source for Live {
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
        self.scene().0.world().prepare(plan)
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        match self.scene() {
            (world, Some(time)) => Seasonal::new(&world, time)?.piece(outputs, window),
            (world, None) => world.piece(outputs, window),
        }
    }
}

struct Flown {
    cast: Cast,
    live: Arc<Live>,
    streamer: Streamer,
}

impl Flight {
    /// It makes nothing until it is told what to [follow](Flight::follow).
    pub fn new(wake: Wake) -> Self {
        let (focus, mut flown) = (Arc::new(Mutex::new([0.0; 2])), None);
        let seen = Arc::clone(&focus);
        let errand = Errand::start(wake, move |scene: Option<Scene>, line| {
            scene.map_or(Ok(()), |scene| fly(scene, &mut flown, &seen, line))
        });
        Self { errand, focus, scene: None }
    }

    /// Says which world to show at which time of year, and where the camera is. Call it each frame.
    pub fn follow(&mut self, world: &Kept, season: Option<f64>, focus: [f64; 2]) {
        *self.focus.lock().unwrap_or_else(PoisonError::into_inner) = focus;
        self.ask(Some((world.clone(), season)));
    }

    /// Stops the work, and keeps the patches.
    pub fn pause(&mut self) {
        self.ask(None);
    }

    fn ask(&mut self, scene: Option<Scene>) {
        if self.scene != scene {
            self.scene = scene;
            self.errand.ask(self.scene.clone());
        }
    }

    /// See [`Errand::take`].
    pub fn take(&self) -> Vec<Result<Sight>> {
        self.errand.take()
    }

    /// See [`Errand::doing`].
    pub fn doing(&self) -> Option<String> {
        self.errand.doing()
    }
}

fn fly(
    scene: Scene,
    flown: &mut Option<Flown>,
    focus: &Mutex<[f64; 2]>,
    line: &Line<Option<Scene>, Sight>,
) -> Result<()> {
    let cast = Cast::of(&scene.0)?;
    let Flown { cast, streamer, .. } = match flown.take().filter(|flown| flown.cast == cast) {
        Some(mut same) => {
            if same.live.scene() != scene {
                *same.live.scene.lock().unwrap_or_else(PoisonError::into_inner) = scene;
                same.streamer.redo(Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX));
            }
            flown.insert(same)
        }
        None => {
            let (step, live) =
                (cast.about.step, Arc::new(Live { about: cast.about.clone(), scene: Mutex::new(scene) }));
            let rings = cast.rings.iter().zip(0..).map(|((radius, _, outputs), number)| {
                Ring::new(*radius, step * f64::from(1_u32 << number)).only(outputs)
            });
            let streamer = Streaming::new(TILE * step, rings).budget(BUDGET).start(Arc::clone(&live) as _)?;
            let (reach, extent) = (cast.rings.last().map_or(0.0, |ring| ring.0), live.extent());
            line.send(Sight::Anew((reach < extent.width().max(extent.height())).then_some(reach as f32)));
            flown.insert(Flown { cast, live, streamer })
        }
    };
    loop {
        let [x, y] = *focus.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut hidden, mut shown, mut done) = (Vec::new(), Vec::new(), Ok(()));
        for event in streamer.update(x, y) {
            match event {
                Event::Hide(tile) => hidden.push(tile),
                Event::Show(tile, layers) => match Patch::new(cast, tile.ring, &layers) {
                    Ok(patch) => shown.push((tile, patch)),
                    Err(error) => done = Err(error),
                },
                Event::Failed(_, error) => done = Err(error),
                _ => {}
            }
        }
        if !hidden.is_empty() || !shown.is_empty() {
            line.send(Sight::Swap(hidden, shown));
        }
        done?;
        match streamer.pending() {
            0 => line.rest(),
            count => line.say(format!("Making {count} tiles")),
        }
        line.pause(Duration::from_millis(15))?;
    }
}
