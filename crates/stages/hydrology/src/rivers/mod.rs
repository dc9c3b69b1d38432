//! The `Rivers` stage, which lays out a region's rivers and lakes.
//!
//! [`catchments`] routes the rain, [`balance`] says how high it stands in each hollow, and [`lakes`] outlines
//! that. [`network`] chains the cells that carry
//! enough water into rivers. [`course`] and [`meander`] shape those from above, and [`profile`] gives them their heights.
//! What is [`drawn`] goes in before all that, as changes to the ground. Where land runs out of a region, its rivers are cut at the [`border`].

mod balance;
mod border;
mod catchments;
mod course;
mod drawn;
mod lakes;
mod meander;
mod network;
mod polyline;
mod profile;

use balance::Climate;
use border::Border;
use catchments::Catchments;
use course::{Channel, Course};
use drawn::Sketch;
use ecotone_core::{
    Colour, Entry, Field, Input, Job, Key, Legend, Param, Path, Paths, Reach, Result, Role, Selection, Setup,
    Stage, settings,
};
use ecotone_drainage::MOST_CELLS;
use network::{Mouth, Stem};

use crate::progress::Progress;

/// Where land runs out of a region, the rain on this share of the regions' size beyond it is routed too.
const MARGIN_SHARE: f64 = 1.0;

/// Finds the rivers that a ground's rain makes, and the lakes that fill its hollows.
///
/// A river's surface never rises downstream. It starts at a spring or a lake, and ends in a river, a
/// lake, the sea or the world's edge. A lake is the outline of level water, as large as its inflow keeps it. A river
/// leaves it unless it lies far under its hollow's rim.
/// The ground does not change until `Water` carves it. This needs a whole finite world, or a region
/// of an endless one, at once.
#[settings]
pub(crate) struct Rivers {
    /// The heights, best after `Erosion`. A river cuts through what is in its way.
    ground: Input<Field>,
    /// The rain, as a multiple of the usual. A river's discharge is the area that it drains, weighted by this.
    #[setting(default = 1, min = 0, max = 100)]
    rain: Param,
    /// The km² that must drain through a spot for a river to start there.
    #[setting(default = 0.08, min = 0.0001, max = 10000000)]
    source: f32,
    /// The width of a river that drains 1 km², in metres. It grows with the square root of the discharge.
    #[setting(default = 8, min = 0.1, max = 100)]
    width: f32,
    /// The depth of that river, in metres. It grows with the discharge to the power of 0.4.
    #[setting(default = 1, min = 0.05, max = 50)]
    depth: f32,
    /// How widely rivers swing where the valley has room; 0 is not at all.
    #[setting(default = 1, min = 0, max = 2)]
    meander: f32,
    /// The smallest lake, in m². A smaller hollow stays dry.
    #[setting(default = 1500, min = 1)]
    least_lake: f32,
    /// The km² of usual rain that each km² of lake loses to the air. At 0, every hollow fills to its rim.
    #[setting(default = 6, min = 0, max = 10000)]
    evaporation: f32,
    /// Rivers through the points of drawn lines, which run downstream. Each cuts through what is in its way, gathers
    /// tributaries, and goes on by itself from where its line ends. Its property `width` is the metres that it starts with.
    /// It meanders between its points, unless its property `exact` is true.
    drawn: Option<Selection>,
    /// Drawn lakes. A polygon is dug out, and may have the properties `level` and `depth`, in metres. A point floods the
    /// hollow around it to its `level`.
    lakes: Option<Selection>,
    /// Shapes that found rivers and lakes go around. A point keeps its property `radius` dry, or 40 m.
    keep_out: Option<Selection>,
    /// Metres between the spots at which it is worked out. `Erosion`'s own suits it best.
    #[setting(default = 8, min = 0.5, max = 10000)]
    resolution: f64,
}

impl Stage for Rivers {
    type Output = (Paths, Paths);
    type Section = ();

    const VERSION: Option<u32> = Some(3);
    const OUTPUTS: &'static [&'static str] = &["rivers", "lakes"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Rivers), Some(Role::Rivers)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        setup
            .world()
            .check_region(self.resolution, MOST_CELLS / 4)
            .map_err(|error| error.at("resolution"))?;
        let legend =
            Legend::new(["river", "lake"].map(|name| Entry::new(name, Colour([0x37, 0x87, 0xa8]))).into())?;
        let ground = setup.read(&self.ground, Reach::NONE);
        let rain = setup.param(&self.rain);
        let seed = setup.seed();
        let sea = setup.world().sea_level.unwrap_or(f32::MIN);
        let channel =
            Channel { source: self.source, width: self.width, depth: self.depth, meander: self.meander };
        let world = setup.world();
        let edge = world.bounds.map(|bounds| [bounds.x1, bounds.y1].map(|end| (end - world.step).max(0.0)));
        let climate =
            Climate { evaporation: self.evaporation, least_lake: self.least_lake, source: self.source };
        let sketch =
            Sketch::new(setup, [&self.drawn, &self.lakes, &self.keep_out].map(Option::as_ref), self.width)?;
        let margin = world.regions.map_or(0.0, |regions| MARGIN_SHARE * regions.size());
        let own_legend = legend.clone();

        let job = Job::region(self.resolution, move |context| {
            let report = |share| context.progress(share);
            let progress = Progress::new(&report);
            let natural = context.get(ground);
            let key = seed.key("rivers").at(context.grid().x0, context.grid().y0);

            let rain = context.field(rain);
            progress.at(0.0)?;
            let mut guides = sketch.guides(natural, sea, context)?;
            guides.basins.iter().for_each(|basin| basin.judge_shore(natural, context));
            // Neighbours must find the same ways down, and their grids would give them different leanings.
            let leaning = context.overlapped().is_none().then_some(key);
            let mut catchments = Catchments::new(&guides, edge, &rain, sea, leaning, context.simd());
            let levels = balance::settle(&mut catchments, &climate, progress.part(0.4, 0.55))?;
            let lakes = lakes::find(&catchments, levels, &climate, &guides);
            progress.at(0.6)?;
            let mut stems = network::stems(&catchments, &lakes, &guides, self.source);
            let border = context.overlapped().map(|region| Border::new(region, context.grid().step, &stems));
            guides.pins.extend(border.iter().flat_map(|border| border.pins(&stems)));
            let mut courses = course::trace(&mut stems, &channel, &guides, key, progress.part(0.7, 0.95))?;
            progress.at(0.95)?;
            profile::level(&mut courses, &stems, &lakes, &guides.ground, sea);

            let rivers = stems.iter().zip(courses).map(|(stem, course)| river_path(stem, course, key));
            let rivers = match &border {
                Some(border) => rivers.flat_map(|river| border.within(&river)).collect(),
                None => rivers.collect(),
            };
            Ok((
                Paths::new(own_legend.clone(), rivers),
                Paths::new(
                    own_legend.clone(),
                    lakes.outlines(&catchments, &guides, context.overlapped(), key),
                ),
            ))
        });
        Ok(job.with_legend(legend).with_overlap(ground, margin, 0.0))
    }
}

/// A finished river. Its id comes from where it starts.
fn river_path(stem: &Stem, course: Course, key: Key) -> Path {
    let (head, _) = stem.cells[0];
    let [x, y] = head.map(f64::to_bits);
    let from = if stem.source.is_some() { "lake" } else { "spring" };
    let to = match stem.mouth {
        Mouth::River(_) => "river",
        Mouth::Lake(_) => "lake",
        Mouth::Sea => "sea",
        Mouth::Edge => "edge",
    };
    let mut path = Path::new(key.with(x).with(y).bits() >> 1, 0, course.line);
    path.ends = [from, to].map(str::to_owned);
    path
}
