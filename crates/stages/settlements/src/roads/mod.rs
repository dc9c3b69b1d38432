//! The `Roads` stage.

mod country;
mod network;
mod outlook;
mod profile;
mod search;

use country::Country;
use ecotone_core::{
    Colour, Entry, Error, Field, Input, Instances, Job, Legend, Paths, Reach, Result, Setup, Stage,
    register_stage, settings,
};
use network::Network;

const MOST_SAMPLES: usize = 1 << 22;
/// The kinds that come after the ways in the legend.
const CROSSINGS: [(&str, Colour); 2] =
    [("bridge", Colour([0x7a, 0x5c, 0x40])), ("ford", Colour([0xa8, 0xa0, 0x88]))];

/// Joins places with roads and trails that keep to a grade, share trunks, and cross rivers at bridges and fords.
///
/// Each place in turn takes the cheapest way to any road that is already there, so a steep climb
/// becomes switchbacks. A crossing is a path of its own, of the kind `bridge` or `ford`. A place that
/// no road can reach is reported, and is in `unreached`. The ground does not change until `Earthworks`
/// grades it. This needs a whole finite world, or a region of an endless one, at once.
#[settings]
pub(crate) struct Roads {
    /// The heights, best without their finest detail.
    ground: Input<Field>,
    /// The places to join.
    places: Input<Instances>,
    /// The rivers to cross and the lakes to go around.
    #[setting(default = [])]
    waters: Vec<Input<Paths>>,
    /// The kinds of road, laid in this order. Later ones join earlier ones.
    #[setting(default = r#"[(kind: "road")]"#)]
    ways: Vec<Way>,
    /// Metres between the spots that a route is searched through.
    #[setting(default = 8, min = 0.5, max = 10000)]
    resolution: f64,
}

/// One kind of road.
#[settings]
struct Way {
    /// Its name in the output.
    kind: String,
    /// The kinds of place that it joins. Without any, all that no earlier way has.
    #[setting(default = [])]
    joins: Vec<String>,
    /// Its width, in metres.
    #[setting(default = 5, min = 0.2, max = 100)]
    width: f32,
    /// The most that it rises per metre.
    #[setting(default = 0.15, min = 0.01, max = 1)]
    grade: f32,
    /// The deepest cutting and the highest embankment that a route may count on, in metres.
    #[setting(default = 4, min = 0.5, max = 100)]
    earthworks: f32,
    /// The most short cuts that are added, where two neighbours would otherwise have a long way round.
    #[setting(default = 2, max = 100)]
    loops: u32,
    /// The deepest water that it fords, in metres. It bridges the rest.
    #[setting(default = 0.4, min = 0, max = 100)]
    ford: f32,
    /// Its colour in pictures.
    #[setting(default = r##""#c9b58c""##)]
    colour: Colour,
}

impl Stage for Roads {
    type Output = (Paths, Instances);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["roads", "unreached"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        setup.world().check_region(self.resolution, MOST_SAMPLES).map_err(|error| error.at("resolution"))?;
        let kinds = setup.legend(&self.places);
        for (index, way) in self.ways.iter().enumerate() {
            let blame = |error: Error, field: &str| Err(error.at(format!("ways[{index}].{field}")));
            if way.kind.trim().is_empty() || CROSSINGS.iter().any(|(name, _)| *name == way.kind) {
                return blame(Error::new("a way needs a name, other than `bridge` and `ford`"), "kind");
            }
            if let Some(stranger) = way.joins.iter().find(|kind| kinds.find(kind).is_none()) {
                return blame(Error::unknown("kind of place", stranger, kinds.names()), "joins");
            }
        }
        let entries = self.ways.iter().map(|way| (way.kind.as_str(), way.colour)).chain(CROSSINGS);
        let legend = Legend::new(entries.map(|(name, colour)| Entry::new(name, colour)).collect())?;
        let (ground, places) = (setup.read(&self.ground, Reach::NONE), setup.read(&self.places, Reach::NONE));
        let waters: Vec<_> = self.waters.iter().map(|input| setup.read(input, Reach::NONE)).collect();
        let (seed, sea, own_legend) =
            (setup.seed(), setup.world().sea_level.unwrap_or(f32::MIN), legend.clone());

        let job = Job::region(self.resolution, move |context| {
            let (grid, places) = (context.grid(), context.get(places));
            let waters: Vec<_> = waters.iter().flat_map(|paths| context.get(*paths).iter()).collect();
            let country = Country::new(context.get(ground), places, &waters, sea, seed, context.simd())?;
            let mut network = Network::new(&country)?;
            for (number, way) in self.ways.iter().enumerate() {
                network.lay(number as u16, way)?;
            }
            let (unreached, key) = (network.unreached(), seed.key("roads").at(grid.x0, grid.y0));
            for place in &unreached {
                context.report(format!(
                    "no road within its grade can reach the {}{} at {:.0},{:.0}",
                    places.kind(place).name,
                    places.name(place).map(|name| format!(" `{name}`")).unwrap_or_default(),
                    place.x,
                    place.y
                ));
            }
            let names =
                unreached.iter().filter_map(|it| Some((it.id, places.name(it)?.to_owned()))).collect();
            let unreached = Instances::new(places.legend().clone(), unreached).with_names(names);
            Ok((Paths::new(own_legend.clone(), network.paths(self.ways.len() as u16, key)), unreached))
        });
        Ok(job.with_legends([legend, kinds]))
    }
}

register_stage!(replaceable: Roads);
