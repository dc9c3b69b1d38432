//! Roads without regions: the relative neighbourhood graph of the places.
//!
//! Two places are joined unless a third is nearer to both than they are to each other. That holds the shortest tree that joins
//! them all, and a few loops, and yet it is decided nearby. Each road is routed alone, in a window that follows from its two ends,
//! by the tile that holds its middle. So it is the same from every side.

use ecotone_core::{
    Context, Error, Field, Grid, Handle, Instance, Instances, Job, Legend, Path, Paths, Reach, Rect, Result,
    Seed, Setup, Tiles,
};

use ecotone_sampling::KeepOut;

use super::cost_surface::CostSurface;
use super::planner::Planner;
use super::way::Way;
use super::{MAX_SAMPLES, Roads};
use crate::places::SEEN_UP_TO;

/// The samples along a tile's side.
const TILE: usize = 128;
/// A route may stray beyond the box around its ends by this share of their distance, and this many cells more.
const STRAY_SHARE: f64 = 0.25;
const STRAY_CELLS: f64 = 12.0;

struct Joiner {
    ways: Vec<Way>,
    longest: f64,
    legend: Legend,
    ground: Handle<Field>,
    places: Handle<Instances>,
    waters: Vec<Handle<Paths>>,
    keep_out: KeepOut,
    seed: Seed,
    sea: f32,
    extent: Rect,
}

pub(super) fn job(roads: Roads, legend: &Legend, setup: &mut Setup<'_>) -> Result<Job<(Paths, Instances)>> {
    setup.refuse_wrapping()?;
    let (world, Roads { longest, resolution, .. }) = (setup.world(), &roads);
    let places = roads.places.as_ref().ok_or_else(|| Error::new("give it `places` to join"))?;
    // From the middle of a road to the edge of its window.
    let reach = (0.5 + STRAY_SHARE) * longest + (STRAY_CELLS + 1.0) * resolution;
    if 2.0 * reach / resolution > (MAX_SAMPLES as f64).sqrt() {
        let least = (2.2 * reach / (MAX_SAMPLES as f64).sqrt()).ceil();
        return Err(Error::new(format!("a road of {longest} m is too long to route at {resolution} m; lower `longest`, or use {least} m or more")).at("resolution"));
    }
    let tiles =
        Tiles::new(*resolution, TILE).with_halo((reach / resolution).ceil() as usize).with_overhang(reach);
    let tiles = tiles.seen_up_to(SEEN_UP_TO.max(*resolution));
    let joiner = Joiner {
        ground: setup.read(&roads.ground, Reach::NONE),
        places: setup.read(places, Reach::metres((longest - reach).max(0.0))),
        // Bridges must span the final rivers, which a coarser level of theirs would not give.
        waters: roads.waters.iter().map(|input| setup.read(input, Reach::NONE.at_step(world.step))).collect(),
        keep_out: KeepOut::new(setup, roads.keep_out.as_ref())?,
        seed: setup.seed(),
        sea: world.sea_level.unwrap_or(f32::MIN),
        extent: world.extent(),
        legend: legend.clone(),
        longest: *longest,
        ways: roads.ways,
    };
    Ok(Job::tiled(tiles, move |context| joiner.join(context)))
}

impl Joiner {
    fn join(&self, context: &Context<'_>) -> Result<(Paths, Instances)> {
        let (own, places) =
            (context.tile().map_or(context.area(), |tile| tile.area), context.get(self.places));
        // Each place that a way serves, with the first that does.
        let first_way =
            |place: &Instance| self.ways.iter().position(|way| way.serves(&places.kind(place).name));
        let served: Vec<(&Instance, usize)> =
            places.iter().filter_map(|place| Some((place, first_way(place)?))).collect();
        let apart = |a: &Instance, b: &Instance| a.distance(b.x, b.y);

        let mut roads = Vec::new();
        for (number, (a, own_way)) in served.iter().enumerate() {
            for (b, other_way) in &served[..number] {
                // A road takes no notice of the places that only a lesser way serves.
                let (way, length) = (*own_way.max(other_way), apart(a, b));
                let is_between =
                    |(c, first): &(&Instance, usize)| *first <= way && apart(a, c).max(apart(b, c)) < length;
                if length <= self.longest
                    && own.contains((a.x + b.x) / 2.0, (a.y + b.y) / 2.0)
                    && !served.iter().any(is_between)
                {
                    roads.extend(self.route([a, b], way, context)?);
                }
            }
        }
        let is_alone = |place: &&Instance| {
            served.iter().all(|(other, _)| other.id == place.id || apart(place, other) > self.longest)
        };
        let alone = served
            .iter()
            .map(|(place, _)| *place)
            .filter(|place| own.contains(place.x, place.y))
            .filter(is_alone);
        Ok((Paths::new(self.legend.clone(), roads), super::some_of(places, alone.copied().collect())))
    }

    /// The pieces of a numbered way's road between two places. There are none if it finds no route.
    fn route(&self, [a, b]: [&Instance; 2], way: usize, context: &Context<'_>) -> Result<Vec<Path>> {
        let step = context.grid().step;
        let around = Rect::between([a.x, a.y], [b.x, b.y])
            .grow(STRAY_SHARE * a.distance(b.x, b.y) + STRAY_CELLS * step);
        let window = Grid::cover(around.intersect(self.extent), step);
        let all = context.get(self.places);
        let places = super::some_of(
            all,
            all.iter().filter(|it| window.area().contains(it.x, it.y)).copied().collect(),
        );
        let [Some(from), Some(to)] = [a, b].map(|end| places.iter().position(|place| place.id == end.id))
        else {
            return Ok(Vec::new());
        };
        let waters = self.waters.iter().flat_map(|paths| context.get(*paths).iter());
        let waters: Vec<&Path> = waters.filter(|path| !path.bounds().intersect(around).is_empty()).collect();
        let ground = context.get(self.ground).view(window);
        let mut surface = CostSurface::new(&ground, &places, &waters, self.sea, self.seed, context.simd())?;
        surface.close(&self.keep_out);

        let progress = |share| context.progress(share);
        let mut planner = Planner::new(&surface, &self.ways, &progress)?;
        planner.join_pair([from, to], way as u16, &self.ways[way])?;
        Ok(planner.paths(self.ways.len() as u16, self.seed.key("roads").with(a.id).with(b.id)))
    }
}
