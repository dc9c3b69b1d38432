//! Streams the scenery around a camera.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ecotone::{
    About, Error, Event, Field, Grid, Instances, Layer, Layers, Paths, Plan, Rect, Request, Result, Ring,
    Source, Streamer, Streaming, Tile, Window,
};
use ecotone_core::host::LayerType;
use ecotone_render::Seasonal;
use ecotone_runtime::scenery::roles::{colours_of, output};

use crate::errand::Line;
use crate::{Errand, Kept, Patch, Wake};

/// The steps along a tile's side, in every ring.
const TILE: f64 = Patch::SIDE as f64;
/// The first rings' radii in the world's steps, and the metres that a thing must be wide to be in each. Each further ring has twice the radius.
const RINGS: [(f64, f32); 4] = [(140.0, 0.0), (560.0, 1.1), (1500.0, 3.5), (4000.0, 3.5)];
/// The most samples in a world whose fourth ring has things.
const SMALL: usize = 1 << 25;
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

/// Which outputs make the scenery, and how far each is seen.
#[derive(Clone, PartialEq)]
pub(crate) struct Cast {
    pub(crate) about: About,
    pub(crate) ground: String,
    pub(crate) water: Option<String>,
    pub(crate) colours: Option<String>,
    /// Each ring's radius in metres, the least width of its things, and its outputs.
    pub(crate) rings: Vec<(f64, f32, Vec<String>)>,
}

impl Cast {
    fn of(world: &Kept) -> Result<Self> {
        let (about, step) = (world.about(), world.about().step);
        let all = world.plan(&Request::area(Rect::new(0.0, 0.0, step, step)))?;
        let ground = output(world, &all, Field::NAME, "height", true)
            .ok_or_else(|| Error::Request("a view needs an output that is a field".to_owned()))?;
        let water = output(world, &all, Field::NAME, "water", false).filter(|water| *water != ground);
        let colours = colours_of(world, &all);
        let is_small = about.area.is_some_and(|area| Grid::within(area, step).len() <= SMALL);
        let farthest = match (about.area, about.world.regions) {
            (Some(area), _) => 2.0 * area.width().max(area.height()).min(32_000.0 * step),
            (None, Some(_)) => 0.0,
            (None, None) => 16_000.0 * step,
        };
        let mut rings = RINGS.map(|(radius, least)| (radius * step, least)).to_vec();
        rings[3].1 = if is_small { rings[3].1 } else { f32::MAX };
        while let Some((radius, _)) = rings.last().filter(|ring| ring.0 < farthest) {
            rings.push((2.0 * radius, f32::MAX));
        }
        let ring = |(radius, least): (f64, f32)| {
            let shows = |name: &&String| match world.layer_type(name).map(|layer| layer.name) {
                Ok(Instances::NAME) if world.heights(name).is_none() => {
                    world.legend_of(name).is_some_and(|legend| {
                        legend.iter().any(|entry| entry.width >= least && entry.look != ecotone::Look::Label)
                    })
                }
                layer => layer.is_ok_and(|layer| layer == Paths::NAME) && least < f32::MAX,
            };
            let outputs = all.outputs.iter().filter(shows).chain([&ground]).chain(&water).chain(&colours);
            (radius, least, outputs.cloned().collect())
        };
        Ok(Self {
            rings: rings.into_iter().map(ring).collect(),
            about: about.clone(),
            ground,
            water,
            colours,
        })
    }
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
