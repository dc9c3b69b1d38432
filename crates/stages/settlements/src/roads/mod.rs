//! The `Roads` stage.
//!
//! [`cost_surface`] prices each cell, and [`planner`] decides what to join. For each road, [`search`] finds a route,
//! steered by [`heuristic`], and [`profile`] smooths and grades it. [`network`] holds the roads that are laid.
//! The [`drawn`] ones are laid first. Where there are no regions, [`neighbours`] says what to join, tile by tile.

mod cost_surface;
mod drawn;
mod heuristic;
mod neighbours;
mod network;
mod planner;
mod profile;
mod search;
mod way;

use cost_surface::CostSurface;
use drawn::Routes;
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Input, Instance, Instances, Job, Legend, Paths, Reach, Result,
    Role, Selection, Setup, Stage, settings,
};
use ecotone_sampling::KeepOut;
use planner::Planner;
use way::Way;

const MAX_SAMPLES: usize = 1 << 22;
/// The kinds that come after the ways in the legend.
const CROSSINGS: [(&str, Colour); 2] =
    [("bridge", Colour([0x7a, 0x5c, 0x40])), ("ford", Colour([0xa8, 0xa0, 0x88]))];

/// Joins places with roads and trails that keep to a grade, share trunks, and cross rivers at bridges and fords.
///
/// Each place in turn takes the cheapest way to any road that is already there, so a steep climb
/// becomes switchbacks. A crossing is a path of its own, of the kind `bridge` or `ford`. A place that
/// no road can reach is reported, and is in `unreached`. The ground does not change until `Earthworks`
/// grades it. It takes a whole finite world, or a region of an endless one, at once.
///
/// In an endless world with no regions, or a finite one that is too large, it works by tiles. Each place is then joined to its
/// neighbours within `longest`, each by a road of its own, and `unreached` has those with no neighbour so near.
#[settings]
pub(crate) struct Roads {
    /// The heights, best without their finest detail.
    ground: Input<Field>,
    /// The places to join.
    places: Option<Input<Instances>>,
    /// Roads through the points of drawn lines, routed between them. One whose property `exact` is true keeps to its line.
    /// Its way is the one that its property `way` or its `kind` names, or else the first. Found roads join these.
    drawn: Option<Selection>,
    /// Shapes that routes go around. A point keeps its property `radius` free, or 40 m.
    keep_out: Option<Selection>,
    /// The rivers to cross and the lakes to go around.
    #[setting(default = [], default_to = [Rivers], confers = Rivers)]
    waters: Vec<Input<Paths>>,
    /// The kinds of road, laid in this order. Later ones join earlier ones.
    #[setting(default = r#"[(kind: "road")]"#)]
    ways: Vec<Way>,
    /// Where it works by tiles, the furthest apart that two places are joined, in metres.
    #[setting(default = 3500, min = 10, max = 1000000)]
    longest: f64,
    /// Metres between the spots that a route is searched through.
    #[setting(default = 8, min = 0.5, max = 10000)]
    resolution: f64,
}

impl Stage for Roads {
    type Output = (Paths, Instances);
    type Section = ();

    const VERSION: Option<u32> = Some(2);
    const OUTPUTS: &'static [&'static str] = &["roads", "unreached"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Roads), None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let is_tiled = !setup.world().has_regions_of(self.resolution, MAX_SAMPLES) && self.drawn.is_none();
        if !is_tiled {
            setup
                .world()
                .check_region(self.resolution, MAX_SAMPLES)
                .map_err(|error| error.at("resolution"))?;
        }
        if self.places.is_none() && self.drawn.is_none() {
            return Err(Error::new("give it `places` to join, or `drawn` roads"));
        }
        let kinds = self.places.as_ref().map(|places| setup.legend(places)).unwrap_or_default();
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
        if is_tiled {
            return Ok(neighbours::job(self, &legend, setup)?.with_legends([legend, kinds]));
        }
        let ground = setup.read(&self.ground, Reach::NONE);
        let places = self.places.as_ref().map(|places| setup.read(places, Reach::NONE));
        let no_places = Instances::new(Legend::default(), Vec::new());
        let routes = Routes::new(setup, self.drawn.as_ref(), &self.ways)?;
        let keep_out = KeepOut::new(setup, self.keep_out.as_ref())?;
        let waters: Vec<_> = self.waters.iter().map(|input| setup.read(input, Reach::NONE)).collect();
        let seed = setup.seed();
        let sea = setup.world().sea_level.unwrap_or(f32::MIN);
        let own_legend = legend.clone();

        let job = Job::region(self.resolution, move |context| {
            let progress = |share| context.progress(share);
            progress(0.0)?;
            let places = places.map_or(&no_places, |places| context.get(places));
            let waters: Vec<_> = waters.iter().flat_map(|paths| context.get(*paths).iter()).collect();
            let mut surface =
                CostSurface::new(context.get(ground), places, &waters, sea, seed, context.simd())?;
            surface.close(&keep_out);
            let mut planner = Planner::new(&surface, &self.ways, &progress)?;
            routes.lay(&mut planner, &self.ways, context)?;
            planner.join_places(&self.ways)?;

            let key = seed.key("roads").at(context.grid().x0, context.grid().y0);
            let roads = Paths::new(own_legend.clone(), planner.paths(self.ways.len() as u16, key));
            Ok((roads, report_unreached(planner.unreached(), places, context)))
        });
        Ok(job.with_legends([legend, kinds]))
    }
}

/// Tells the user of each of the `places` that no road reaches, and makes a layer of them.
fn report_unreached(unreached: Vec<Instance>, places: &Instances, context: &Context<'_>) -> Instances {
    for place in &unreached {
        context.report(format!(
            "no road within its grade can reach the {}{} at {:.0},{:.0}",
            places.kind(place).name,
            places.name(place).map(|name| format!(" `{name}`")).unwrap_or_default(),
            place.x,
            place.y
        ));
    }
    some_of(places, unreached)
}

/// A layer of some places, with their names.
fn some_of(places: &Instances, some: Vec<Instance>) -> Instances {
    let names = some.iter().filter_map(|place| Some((place.id, places.name(place)?.to_owned()))).collect();
    Instances::new(places.legend().clone(), some).with_names(names)
}
