//! The `Settlements` stage.
//!
//! Each place in turn grows its [`streets`], and has its [`plots`] built on. Then each has its [`fields`] enclosed. All
//! that is built goes into the [`land`], so neighbours keep clear of one another.

mod fields;
mod land;
mod plots;
mod streets;
mod town;

use std::collections::BTreeMap;

use crate::places::SEEN_UP_TO;
use ecotone_core::{
    Colour, Context, Entry, Error, Field, Footprint, Handle, Input, Instance, Instances, Job, Key, Legend,
    Look, Path, Paths, Reach, Rect, Result, Role, Selection, Setup, Stage, Tiles, Vertex, settings,
};
use ecotone_placement::Props;
use ecotone_sampling::{KeepOut, beside, resampled};
use fields::Fields;
use glam::DVec2;
use land::{Buckets, Land, middle};
use plots::Plots;
use streets::Streets;
use town::Town;

/// The samples along a tile's side.
const TILE: usize = 256;
/// No street runs further than this many times a settlement's radius.
const OUTSKIRTS: f64 = 1.5;
const MAX_SAMPLES: usize = 1 << 24;
/// The distance to water is known out to this many metres, which is more than anything keeps from it.
const ROOM_REACH: f32 = 40.0;
/// A settlement with fewer buildings than this is worth a word.
const FEW_BUILDINGS: usize = 3;
/// Two gardens whose sides are this many metres apart share a fence.
const SHARED_FENCE: f64 = 2.0;

const STREET_COLOUR: Colour = Colour([0xc2, 0xb0, 0x8e]);
const PLOT_COLOUR: Colour = Colour([0xa8, 0xb0, 0x60]);
const BOUNDARIES: [(&str, Colour); 2] =
    [("fence", Colour([0x7a, 0x62, 0x48])), ("hedge", Colour([0x44, 0x66, 0x34]))];
/// The kinds of plot that come before the crops in the legend.
const PLOTS: [&str; 2] = ["square", "garden"];

/// Grows villages and towns around places: streets that follow the ground, a square, buildings that front the streets,
/// gardens behind them, and fields outside.
///
/// `roads` holds the roads that it was given, and its own of the kind `street`. `Earthworks` grades those, and levels the
/// ground under the `buildings`, which have their settlement's name. `plots` are outlines for `Mask`, of the kinds `square`,
/// `garden` and each crop. `boundaries` are lines for `Along`, of the kinds `fence` and `hedge`.
#[settings]
pub(crate) struct Settlements {
    /// The heights that the roads were given.
    ground: Input<Field>,
    /// The places. One of 15 to 25 m in radius makes a good square.
    places: Input<Instances>,
    /// The roads that streets grow from.
    roads: Option<Input<Paths>>,
    /// The rivers and lakes to stay out of.
    #[setting(default = [], default_to = [Rivers], confers = Rivers)]
    waters: Vec<Input<Paths>>,
    /// The kinds of settlement. A place of any other kind gets none.
    kinds: Vec<Town>,
    /// Shapes to stay out of. A point keeps its property `radius` free, or 40 m.
    keep_out: Option<Selection>,
    /// Metres between the spots at which the ground is read.
    #[setting(default = 4, min = 0.5, max = 100)]
    resolution: f64,
}

impl Stage for Settlements {
    type Output = (Paths, Instances, Paths, Paths);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["roads", "buildings", "plots", "boundaries"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Roads), Some(Role::Buildings), None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let tiles = self.tiles(setup)?;
        let places = setup.legend(&self.places);
        let mut listed = Vec::new();
        let mut firsts = Vec::new();
        let mut plots: Vec<&str> = PLOTS.to_vec();
        for (index, town) in self.kinds.iter().enumerate() {
            check(town, &places).map_err(|error| error.at(format!("kinds[{index}]")))?;
            firsts.push(listed.len());
            listed.extend(
                town.buildings
                    .iter()
                    .enumerate()
                    .map(|(own, it)| (format!("kinds[{index}].buildings[{own}].item"), it.item.clone())),
            );
            for crop in &town.crops {
                plots.extend((!plots.contains(&crop.as_str())).then_some(crop.as_str()));
            }
        }
        let props = Props::new(listed, Look::House, 1.0)?;
        let mut roads = self.roads.as_ref().map(|roads| setup.legend(roads).to_vec()).unwrap_or_default();
        roads.extend(
            roads.iter().all(|kind| kind.name != "street").then(|| Entry::new("street", STREET_COLOUR)),
        );
        let legends = [
            Legend::new(roads)?,
            props.legend().clone(),
            Legend::new(plots.into_iter().map(|name| Entry::new(name, PLOT_COLOUR)).collect())?,
            Legend::new(BOUNDARIES.map(|(name, colour)| Entry::new(name, colour)).into())?,
        ];
        let founder = Founder {
            ground: setup.read(&self.ground, Reach::NONE),
            places: setup.read(&self.places, Reach::NONE),
            roads: self.roads.as_ref().map(|roads| setup.read(roads, Reach::NONE)),
            waters: self.waters.iter().map(|input| setup.read(input, Reach::NONE)).collect(),
            keep_out: KeepOut::new(setup, self.keep_out.as_ref())?,
            key: setup.seed().key("settlements"),
            sea: setup.world().sea_level.unwrap_or(f32::MIN),
            extent: setup.world().extent(),
            legends: legends.clone(),
            towns: self.kinds,
            props,
            firsts,
        };
        let found = move |context: &Context<'_>| founder.found(context);
        let job = match tiles {
            Some(tiles) => Job::tiled(tiles, found),
            None => Job::region(self.resolution, found),
        };
        Ok(job.with_legends(legends))
    }
}

impl Settlements {
    /// Its tiles, where it cannot have a region. Each builds the settlements whose squares are in it.
    fn tiles(&self, setup: &Setup<'_>) -> Result<Option<Tiles>> {
        if setup.world().has_regions_of(self.resolution, MAX_SAMPLES) {
            return Ok(None);
        }
        setup.refuse_wrapping()?;
        let reaches = self
            .kinds
            .iter()
            .map(|town| OUTSKIRTS * town.radius.max + town.gardens + town.fields + 2.0 * town.field);
        let reach = reaches.fold(0.0, f64::max);
        let tiles = Tiles::new(self.resolution, TILE)
            .with_halo((reach / self.resolution).ceil() as usize)
            .with_overhang(reach);
        Ok(Some(tiles.seen_up_to(SEEN_UP_TO.max(self.resolution))))
    }
}

fn check(town: &Town, places: &Legend) -> Result<()> {
    let place = places
        .find(&town.kind)
        .ok_or_else(|| Error::unknown("kind of place", &town.kind, places.names()).at("kind"))?;
    if places[usize::from(place)].footprint.is_some() {
        return Err(
            Error::new("a square is a place with a `radius`, and this kind has a `footprint`").at("kind")
        );
    }
    if let Some(index) = town.buildings.iter().position(|building| building.item.footprint.is_none()) {
        return Err(Error::new(
            "a building needs a `footprint`: its depth from the street, and its width along that",
        )
        .at(format!("buildings[{index}].item")));
    }
    if town.crops.is_empty() || town.crops.iter().any(|crop| crop.trim().is_empty()) {
        return Err(Error::new("name a crop at least; for no fields, give `fields: 0`").at("crops"));
    }
    Ok(())
}

/// The stage, ready to run.
struct Founder {
    towns: Vec<Town>,
    props: Props,
    /// For each town, the number among those of its first building.
    firsts: Vec<usize>,
    /// For each output.
    legends: [Legend; 4],
    ground: Handle<Field>,
    places: Handle<Instances>,
    roads: Option<Handle<Paths>>,
    waters: Vec<Handle<Paths>>,
    keep_out: KeepOut,
    key: Key,
    sea: f32,
    extent: Rect,
}

/// One settlement.
struct Site<'a> {
    place: &'a Instance,
    /// Its kind's number.
    town: usize,
    radius: f64,
    key: Key,
}

/// The outputs, while they are made.
#[derive(Default)]
struct Works {
    roads: Vec<Path>,
    buildings: Vec<Instance>,
    names: BTreeMap<u64, String>,
    plots: Vec<Path>,
    boundaries: Vec<Path>,
}

impl Founder {
    fn found(&self, context: &Context<'_>) -> Result<(Paths, Instances, Paths, Paths)> {
        context.progress(0.0)?;
        let places = context.get(self.places);
        let mut works = Works {
            roads: self.roads.map(|roads| context.get(roads).to_vec()).unwrap_or_default(),
            ..Works::default()
        };
        let sites = places.iter().filter_map(|place| {
            let town = self.towns.iter().position(|town| town.kind == places.kind(place).name)?;
            // By its name, so that a place which is frozen or moved keeps its size.
            let key = places.name(place).map_or(self.key.with(place.id), |name| {
                name.bytes().fold(self.key, |key, byte| key.with(byte.into()))
            });
            Some(Site { place, town, radius: self.towns[town].radius.at(key.unit()), key })
        });
        let mut sites: Vec<Site<'_>> = sites.collect();
        let mut middles = Buckets::default();
        sites.iter().for_each(|site| middles.add(middle(site.place), 0.0, middle(site.place)));
        sites.retain(|site| context.tile().is_none_or(|tile| tile.area.contains(site.place.x, site.place.y)));
        if sites.is_empty() {
            return Ok(self.layers(works));
        }

        let mut land = self.survey(context, &works.roads);
        for (done, site) in sites.iter().enumerate() {
            context.progress(0.5 * done as f32 / sites.len() as f32)?;
            let count = self.settle(site, places.name(site.place), &mut land, &mut works);
            if count < FEW_BUILDINGS && !self.towns[site.town].buildings.is_empty() {
                let Instance { x, y, .. } = site.place;
                context.report(format!("only {count} buildings fit around the {} at {x:.0},{y:.0}; the ground there is too steep or too wet", places.title(site.place)));
            }
        }
        for (done, site) in sites.iter().enumerate() {
            context.progress(0.5 + 0.5 * done as f32 / sites.len() as f32)?;
            self.farm(site, &middles, &land, &mut works);
        }
        Ok(self.layers(works))
    }

    fn layers(&self, works: Works) -> (Paths, Instances, Paths, Paths) {
        let [roads, buildings, plots, boundaries] = self.legends.clone();
        (
            Paths::new(roads, works.roads),
            Instances::new(buildings, works.buildings).with_names(works.names),
            Paths::new(plots, works.plots),
            Paths::new(boundaries, works.boundaries),
        )
    }

    /// The region, with its roads and nothing else built.
    fn survey<'a>(&self, context: &'a Context<'_>, roads: &[Path]) -> Land<'a> {
        let grid = context.grid();
        let waters = self.waters.iter().flat_map(|paths| context.get(*paths).iter());
        let reach = ROOM_REACH + grid.step as f32;
        let to_water = beside(waters, grid, reach, context.simd()).distances();
        let room = self
            .keep_out
            .distances(grid, reach.into())
            .map_or_else(|| to_water.clone(), |other| other.zip(&to_water, f32::min));
        let mut land = Land::new(
            context.get(self.ground),
            room,
            context.get(self.places),
            grid.area().intersect(self.extent),
            self.sea,
        );
        roads
            .iter()
            .for_each(|road| _ = land.add_road(&resampled(&road.vertices, streets::STEP), !road.spans));
        land
    }

    /// Gives a site its streets, buildings and gardens, and returns the number of the buildings.
    fn settle(
        &self,
        &Site { place, town: number, radius, key }: &Site<'_>,
        name: Option<&str>,
        land: &mut Land<'_>,
        works: &mut Works,
    ) -> usize {
        let town = &self.towns[number];
        let ids = self.key.with(place.id);
        let lines = Streets { land, town, place, radius, key }.grow();
        let square: Vec<[f64; 2]> = lines[0].iter().map(Vertex::point).collect();
        add_line(&mut works.plots, ids, 0, &square, land);
        for line in lines {
            let kind = self.legends[0].find("street").unwrap_or_default();
            let mut street = Path::new(ids.with(works.roads.len() as u64).bits() >> 1, kind, line);
            street.ends[0] = name.unwrap_or_default().to_owned();
            works.roads.push(street);
        }

        let mut plots =
            Plots { land, town, place, props: &self.props, first: self.firsts[number], radius, key };
        let built = plots.build();
        let gardens = plots.gardens(&built);
        for mut building in built.iter().map(|built| built.instance) {
            // Two settlements may have one name, and so one key.
            building.id = ids.with(building.id).bits() >> 1;
            works.names.extend(name.map(|name| (building.id, name.to_owned())));
            works.buildings.push(building);
        }
        for (number, garden) in gardens.iter().enumerate() {
            let corners = garden.corners();
            add_line(&mut works.plots, ids, 1, &[&corners[..], &corners[..1]].concat(), land);
            for side in fenced_sides(garden, &gardens[..number]) {
                add_line(&mut works.boundaries, ids, 0, &side, land);
            }
        }
        built.len()
    }

    /// Gives a site its fields and hedges.
    fn farm(
        &self,
        &Site { place, town, radius, key }: &Site<'_>,
        rivals: &Buckets<DVec2>,
        land: &Land<'_>,
        works: &mut Works,
    ) {
        let town = &self.towns[town];
        let ids = self.key.with(place.id);
        let (fields, hedges) = Fields { land, town, place, rivals, radius, key }.enclose();
        for field in fields {
            add_line(
                &mut works.plots,
                ids,
                self.legends[2].find(&town.crops[field.crop]).unwrap_or_default(),
                &field.ring,
                land,
            );
        }
        hedges
            .into_iter()
            .for_each(|hedge| add_line(&mut works.boundaries, ids, 1, &hedge.map(Into::into), land));
    }
}

/// Adds a line on the ground, which has no width. One that ends where it starts is an outline.
fn add_line(paths: &mut Vec<Path>, ids: Key, kind: u16, points: &[[f64; 2]], land: &Land<'_>) {
    let vertices = points.iter().map(|[x, y]| Vertex::new(*x, *y, land.height(DVec2::new(*x, *y)), 0.0));
    let mut path = Path::new(ids.with(paths.len() as u64).bits() >> 1, kind, vertices.collect());
    path.encloses = points.first() == points.last();
    paths.push(path);
}

/// A garden's back and sides, but for any that runs beside an `earlier` garden's fence from end to end.
fn fenced_sides(garden: &Footprint, earlier: &[Footprint]) -> impl Iterator<Item = [[f64; 2]; 2]> {
    let corners = garden.corners();
    let sides = (0..3).map(move |side| [corners[side], corners[side + 1]]);
    sides
        .filter(|side| !earlier.iter().any(|other| side.iter().all(|end| other.outside(*end) < SHARED_FENCE)))
}
