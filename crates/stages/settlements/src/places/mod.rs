//! The `Places` stage.
//!
//! Each kind in turn takes a weighted sample of the grid, without replacement. Every sample that suits it waits an
//! exponentially distributed time, shorter the better it suits, and they are tried in that order until enough have room.
//! The [`drawn`] places stand before any is chosen. Without counts they are [`spaced`] instead, tile by tile.

mod drawn;
mod place;
mod spaced;
mod suitability;

use drawn::Fixed;
use ecotone_core::math::libm;
use ecotone_core::{
    Context, Entry, Error, Field, Grid, Handle, Input, Instances, Job, Key, Legend, Look, Paths, Placing,
    Reach, Rect, Result, Role, Selection, Setup, Stage, Verdict, settings,
};
use ecotone_placement::{Habitats, Need, footprint_sides};
use ecotone_sampling::{KeepOut, beside};
use place::Place;
pub(crate) use spaced::SEEN_UP_TO;
use spaced::Survey;
use suitability::{Suitability, slope};

const MAX_SAMPLES: usize = 1 << 24;
/// Metres of dry ground around a place, which leave room for a river's banks.
const DRY_MARGIN: f32 = 16.0;
/// Ground must be this many metres above the sea to count as land.
const MIN_ALTITUDE: f32 = 0.5;
/// The rise per metre that no road is expected to get across.
const CLIFF: f32 = 0.8;
/// The samples that are weighed, or tried, between two reports of progress.
const SAMPLES_PER_REPORT: usize = 1 << 15;

/// Chooses the spots of settlements, ruins, dens and the like, and names them.
///
/// Each stands on dry, gentle ground, which `Earthworks` levels. Its `collision` is its radius, so
/// scatter that avoids this stage leaves it clear. By `count`, it needs a whole finite world, or a region of an
/// endless one, at once, and too few spots are reported. By `spacing` alone, it works in a world of any size.
#[settings]
pub(crate) struct Places {
    /// The heights.
    ground: Input<Field>,
    /// The rivers and lakes to stay out of.
    #[setting(default = [], default_to = [Rivers], confers = Rivers)]
    waters: Vec<Input<Paths>>,
    /// The kinds of place. Earlier ones choose first.
    kinds: Vec<Place>,
    /// Points at which places stand whatever the ground is like. `()` takes all that have one of these kinds. Their
    /// properties `name`, `radius`, `yaw` and `height` stand in for what is otherwise chosen.
    drawn: Option<Selection>,
    /// Shapes that found places stay out of. A point keeps its property `radius` free, or 40 m.
    keep_out: Option<Selection>,
    /// Whether they keep to the largest stretch of land that no sea or cliff divides, where roads can join them. Only
    /// those that go by count do.
    #[setting(default = true)]
    mainland: bool,
    /// Metres between the spots that are tried.
    #[setting(default = 8, min = 0.5, max = 10000)]
    resolution: f64,
}

/// The stage, ready to run.
struct Chooser {
    settings: Places,
    legend: Legend,
    ground: Handle<Field>,
    waters: Vec<Handle<Paths>>,
    habitats: Habitats,
    fixed: Fixed,
    keep_out: KeepOut,
    sea: f32,
    extent: Rect,
    /// Each kind's key.
    keys: Vec<Key>,
}

impl Stage for Places {
    type Output = Instances;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Places)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let world = setup.world();
        let is_spaced = self.drawn.is_none() && self.kinds.iter().all(|place| place.count.is_none());
        if !is_spaced && world.bounds.is_none() && world.regions.is_none() {
            return Err(Error::new(
                "a `count` or `drawn` places need `regions` in an endless `world`; without those, places go by `spacing`",
            ));
        } else if !is_spaced {
            world.check_region(self.resolution, MAX_SAMPLES).map_err(|error| error.at("resolution"))?;
        }
        for (index, place) in self.kinds.iter().enumerate() {
            let blame = |error: Error| error.at(format!("kinds[{index}]"));
            place.check().map_err(blame)?;
            Need::check_all(&place.needs, setup).map_err(blame)?;
            if place.kind.trim().is_empty()
                || self.kinds[..index].iter().any(|other| other.kind == place.kind)
            {
                return Err(blame(Error::new("each kind needs a name of its own").at("kind")));
            }
        }
        let fixed = Fixed::new(setup, self.drawn.as_ref(), &self.kinds)?;
        let entry = |(number, place): (usize, &Place)| {
            let mut entry = Entry::new(&place.kind, place.colour);
            entry.collision = fixed.largest_radius(number).max(place.radii().max as f32);
            entry.width = 2.0 * place.radii().max as f32;
            entry.footprint = footprint_sides(place.footprint);
            entry.look = Look::Label;
            entry
        };
        let legend = Legend::new(self.kinds.iter().enumerate().map(entry).collect())?;
        let uncounted = self.kinds.iter().position(|place| place.count.is_none());
        if let Some(index) = uncounted.filter(|_| !is_spaced && self.drawn.is_none()) {
            return Err(Error::new("give every kind a `count`, or none").at(format!("kinds[{index}]")));
        }
        let needs: Vec<Vec<Need>> = self.kinds.iter().map(|place| place.needs.clone()).collect();
        let survey = is_spaced.then(|| Survey::new(setup, &self, &needs)).transpose()?;
        // Tiles go by the final rivers, which a coarser level of theirs would not give.
        let reach = if is_spaced { Reach::NONE.at_step(world.step) } else { Reach::NONE };
        let chooser = Chooser {
            ground: setup.read(&self.ground, Reach::NONE),
            waters: self.waters.iter().map(|input| setup.read(input, reach)).collect(),
            habitats: Habitats::new(setup, &self.ground, None, &needs, Reach::NONE, true),
            keep_out: KeepOut::new(setup, self.keep_out.as_ref())?,
            fixed,
            sea: setup.world().sea_level.unwrap_or(f32::MIN),
            extent: setup.world().extent(),
            keys: self.kinds.iter().map(|place| setup.seed().key(&place.kind)).collect(),
            legend: legend.clone(),
            settings: self,
        };
        let job = match survey {
            Some(survey) => Job::tiled(survey.tiles, move |context| survey.choose(&chooser, context)),
            None => Job::region(chooser.settings.resolution, move |context| chooser.choose(context)),
        };
        Ok(job.with_legend(legend))
    }
}

/// A sample that suits a kind of place.
struct Candidate {
    /// Its turn: the lowest is tried first.
    wait: f32,
    at: usize,
    radius: f32,
}

impl Chooser {
    fn choose(&self, context: &Context<'_>) -> Result<Instances> {
        context.progress(0.0)?;
        let grid = context.grid();
        let kinds = &self.settings.kinds;
        let heights = context.get(self.ground).to_vec();
        let suitability = self.suitability(context, grid, &heights, self.settings.mainland);

        let waters: Vec<_> = self.waters.iter().flat_map(|paths| context.get(*paths).iter()).collect();
        let (mut places, mut names) =
            self.fixed.stand(kinds, &suitability, &waters, self.sea, self.extent, context);
        for (number, (place, key)) in kinds.iter().zip(&self.keys).enumerate() {
            let progress = |share: f32| context.progress((number as f32 + share) / kinds.len() as f32);
            let key = key.at(grid.x0, grid.y0);
            let mut found = places.iter().filter(|it| usize::from(it.kind) == number).count();
            let wanted = place.draw_count(key);
            if found >= wanted {
                continue;
            }
            let candidates = candidates(&suitability, number, place, key, &progress)?;
            for (tried, Candidate { at, radius, .. }) in candidates.into_iter().enumerate() {
                if found == wanted {
                    break;
                }
                if tried % SAMPLES_PER_REPORT == 0 {
                    progress(1.0)?;
                }
                if suitability.has_room(place, at, radius, places.iter(), &mut Placing).is_some() {
                    let key = key.with(at as u64);
                    let instance = suitability.instance(number, place, at, radius, key);
                    names.insert(instance.id, place.draw_name(key.with(3), &names));
                    places.push(instance);
                    found += 1;
                }
            }
            if found < place.min_count() {
                context.report(format!(
                    "only {found} spots in {} suit `{}`, of the {} asked for",
                    grid.area().intersect(self.extent),
                    place.kind,
                    place.min_count()
                ));
            }
        }

        let places = Instances::new(self.legend.clone(), places).with_names(names);
        if let Some(point) = context.asked() {
            self.explain(point, &suitability, &places, context);
        }
        Ok(places)
    }

    /// Over a grid with these heights.
    fn suitability<'a>(
        &'a self,
        context: &'a Context<'_>,
        grid: Grid,
        heights: &'a [f32],
        mainland: bool,
    ) -> Suitability<'a> {
        Suitability {
            grid,
            heights,
            dry: self.dry_land(context, grid, heights, mainland),
            habitat: self.habitats.over(context, grid.area()),
            steepest: self.settings.kinds.iter().map(|place| libm::tanf(place.slope.to_radians())).collect(),
            legend: &self.legend,
        }
    }

    /// Answers for the sample nearest to a spot, as no other is tried.
    fn explain(
        &self,
        [x, y]: [f64; 2],
        suitability: &Suitability<'_>,
        places: &Instances,
        context: &Context<'_>,
    ) {
        let grid = suitability.grid;
        let at = grid.index((x / grid.step).round() as i64, (y / grid.step).round() as i64);
        for (number, (place, key)) in self.settings.kinds.iter().zip(&self.keys).enumerate() {
            let radius = place.radius_at(key.at(grid.x0, grid.y0), at);
            let others =
                places.iter().filter(|it| [it.x, it.y] != grid.point(at) || usize::from(it.kind) != number);
            context.answer(Verdict::of(&place.kind, |verdict| {
                suitability.has_room(place, at, radius, others, verdict);
                suitability.weight(number, place, at, radius, verdict);
                let count = places.iter().filter(|it| usize::from(it.kind) == number).count();
                verdict.notes.push(format!("{count} are chosen among all such spots"));
            }));
        }
    }

    /// Whether each sample is on land that places may use, and well clear of water.
    fn dry_land(&self, context: &Context<'_>, grid: Grid, heights: &[f32], mainland: bool) -> Vec<bool> {
        let margin = DRY_MARGIN + grid.step as f32;
        let mut land: Vec<bool> = heights.iter().map(|height| *height > self.sea + MIN_ALTITUDE).collect();
        if mainland {
            for (at, is_land) in land.iter_mut().enumerate() {
                *is_land &= slope(grid, heights, at, grid.step as f32).is_some_and(|slope| slope < CLIFF);
            }
            keep_largest_component(grid, &mut land);
        }
        for (is_land, outside) in
            land.iter_mut().zip(self.keep_out.distances(grid, margin.into()).iter().flat_map(Field::values))
        {
            *is_land &= outside >= margin;
        }
        let waters = beside(
            self.waters.iter().flat_map(|paths| context.get(*paths).iter()),
            grid,
            margin,
            context.simd(),
        );
        land.into_iter()
            .zip(waters.distances().values())
            .map(|(land, water)| land && water >= margin)
            .collect()
    }
}

/// The samples that suit the kind with this number, in the order in which they are tried.
fn candidates(
    suitability: &Suitability<'_>,
    number: usize,
    place: &Place,
    key: Key,
    progress: &dyn Fn(f32) -> Result<()>,
) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for (at, is_dry) in suitability.dry.iter().enumerate() {
        if at % SAMPLES_PER_REPORT == 0 {
            progress(at as f32 / suitability.dry.len() as f32)?;
        }
        if *is_dry {
            let radius = place.radius_at(key, at);
            if let Some(weight) = suitability.weight(number, place, at, radius, &mut Placing) {
                // The rate is the weight squared, so that a few good samples can outweigh many poor ones.
                let wait = -libm::logf(1.0 - key.with(at as u64).unit()) / (weight * weight);
                candidates.push(Candidate { wait, at, radius });
            }
        }
    }
    candidates.sort_by(|a, b| a.wait.total_cmp(&b.wait));
    Ok(candidates)
}

/// Clears all of a mask but its largest connected part.
fn keep_largest_component(grid: Grid, mask: &mut [bool]) {
    let mut reached = vec![false; grid.len()];
    let mut largest = Vec::new();
    for first in 0..grid.len() {
        if mask[first] && !reached[first] {
            let component = grid.flood(first, &mut reached, |at| mask[at]);
            if component.len() > largest.len() {
                largest = component;
            }
        }
    }
    mask.fill(false);
    for at in largest {
        mask[at] = true;
    }
}
