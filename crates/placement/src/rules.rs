//! The second step: whether a disc becomes an instance, and how that instance stands.

use std::hint::black_box;

use ecotone_core::math::libm;
use ecotone_core::{Field, Grid, Instance, Judge, Location, Range, Raster, Rect, Seed, Weights, WorldInfo};
use ecotone_sampling::Disc;

use crate::offers::UNSUITED;
use crate::patch::Squares;
use crate::survey::Span;
use crate::words::{degrees, wrong_height, wrong_slope};
use crate::{Clearance, Habit, Habitat, Member, Need};

/// What the rules read, at the world's step.
pub(crate) struct Surroundings<'a> {
    pub(crate) ground: &'a Field,
    pub(crate) biomes: Option<&'a Weights>,
    /// With its name.
    pub(crate) mask: Option<(&'a Field, &'a str)>,
    pub(crate) sea: Option<f64>,
    pub(crate) clearance: Clearance<'a>,
    pub(crate) habitat: Option<Habitat<'a>>,
}

impl Surroundings<'_> {
    /// Where a spot lies in all of these.
    #[inline(always)]
    pub(crate) fn locate(&self, x: f64, y: f64) -> Location {
        Location::new(x, y, self.ground.grid().step)
    }

    /// Brings what some discs in a strip will read into the cache. That is far quicker in order than disc by disc.
    pub(crate) fn fetch(&self, strip: Rect, discs: &[Disc]) {
        fn touch<T: Copy + Default>(raster: &Raster<T>, grid: Grid) {
            let part = raster.view(grid.intersect(raster.grid()));
            for number in 0..part.grid().height {
                part.row(number).iter().step_by(64 / size_of::<T>()).for_each(|value| _ = black_box(*value));
            }
        }
        let grid = Grid::cover(strip, self.ground.grid().step);
        if discs.len() > grid.width / 4 {
            [Some(self.ground), self.mask.map(|(mask, _)| mask)]
                .into_iter()
                .flatten()
                .for_each(|it| touch(it, grid));
            self.biomes.inspect(|biomes| touch(biomes.mixes(), grid));
        }
    }

    /// Whether a member's biome has a share of a spot.
    #[inline(always)]
    pub(crate) fn has_biome(&self, member: &Member, at: Location) -> bool {
        member.biome.zip(self.biomes).is_none_or(|(biome, weights)| weights.mixes().nearest_to(at).has(biome))
    }
}

/// A member's rules, in the units that they are tested in.
pub(crate) struct Rules {
    heights: Range,
    /// The square of the rise per metre.
    steepness: Range,
    /// The water that it stands in, if any.
    depths: Option<Range>,
    align: f32,
    /// The sine of the largest random tilt.
    wobble: f32,
    sink: f32,
    /// Each variant's number in the legend, and its weight.
    variants: Vec<(u16, f32)>,
    pub(crate) squares: Option<Squares>,
}

/// Keeps eight bits of a size or an angle, which is finer than the eye and a third as large on disk.
fn trim(value: f32) -> f32 {
    f32::from_bits(value.to_bits() & 0xffff_0000)
}

/// Sixteen random bits as a number from 0 up to 1.
fn unit(random: u16) -> f32 {
    f32::from(random) / 65_536.0
}

impl Rules {
    pub(crate) fn new(
        member: &Member,
        habit: &Habit,
        world: WorldInfo,
        seed: Seed,
        variants: Vec<(u16, f32)>,
    ) -> Self {
        let item = &member.item;
        let sea_level = world.sea_level.filter(|_| item.needs.is_empty());
        let rise = |degrees: f64| libm::tan(degrees.to_radians());
        let (least, most) = (rise(item.slope.min), rise(item.slope.max));
        Self {
            heights: item.height.unwrap_or(Range::new(sea_level.map_or(f64::MIN, f64::from), f64::MAX)),
            steepness: Range::new(least * least, most * most),
            depths: Need::depths(&item.needs),
            align: item.align.unwrap_or(habit.align),
            wobble: libm::sinf(item.wobble.unwrap_or(habit.wobble).to_radians()),
            sink: item.sink.unwrap_or(habit.sink),
            variants,
            squares: item
                .patch
                .as_ref()
                .map(|patch| Squares::new(patch, world.wrap, seed.child("patches").key(&item.kind))),
        }
    }

    /// False only if every disc on such ground would be refused.
    #[inline]
    pub(crate) fn may_pass(&self, member: &Member, span: &Span) -> bool {
        f64::from(span.heights[0]) <= self.heights.max
            && f64::from(span.heights[1]) >= self.heights.min
            && self.depths.is_none_or(|own| {
                f64::from(span.depths[0]) <= own.max && f64::from(span.depths[1]) > own.min.max(0.0)
            })
            && member
                .mask
                .zip(span.mask)
                .is_none_or(|(mask, values)| values.into_iter().any(|value| mask.weigh(value).0 > 0.0))
    }

    /// The cheap rules come first. A judge that asks is told of the smallest instance that the member can have.
    #[inline(always)]
    pub(crate) fn judge<J: Judge>(
        &self,
        member: &Member,
        disc: &Disc,
        around: &Surroundings<'_>,
        judge: &mut J,
    ) -> Option<Instance> {
        let (item, Disc { x, y, key, .. }) = (&member.item, *disc);
        let (luck, at) = (key.with(0), around.locate(x, y));
        judge.draw(luck.unit(), item.chance, || format!("its chance is {}", item.chance))?;
        let has_square = self.squares.as_ref().is_none_or(|squares| squares.allows(x, y));
        judge.require(has_square, || "this square of its `patch` has none".to_owned())?;
        let mut shrink = 1.0;
        if let Some((mask, (field, name))) = member.mask.zip(around.mask) {
            let (value, random) = (field.sample_at(at), unit(luck.bits() as u16));
            let (share, shrunk) = mask.weigh(value);
            judge.draw(random, share, || {
                format!("`{name}` at {}", mask.whole().missed_by(value.into(), ""))
            })?;
            shrink = if mask.is_stray(random) && !J::ASKS { 1.0 } else { shrunk };
        }
        let (z, [east, north]) = around.ground.surface_at(at);
        judge.require(self.heights.contains(f64::from(z)), || wrong_height(z, self.heights, around.sea))?;

        let steepness = east * east + north * north;
        judge.require(self.steepness.contains(steepness.into()), || {
            wrong_slope(degrees(steepness), item.slope)
        })?;
        let is_dry = self.depths.is_some() || !around.clearance.is_flooded(at, z);
        judge.require(is_dry, || "it is in a river or a lake".to_owned())?;
        // The disc drew its biome from coarse samples, which overshoot a sharp border.
        judge.pass(around.has_biome(member, at))?;
        let unsuited = disc.tag & UNSUITED != 0;
        if let Some(habitat) = around.habitat.as_ref().filter(|_| unsuited || !item.needs.is_empty()) {
            let fit = habitat.weigh((disc.tag & !UNSUITED) as usize, x, y, judge);
            // Otherwise a soft edge has thinned the offers already, and here it only has to be reached.
            let suits = if unsuited { fit.suits } else { f32::from(fit.suits > 0.0) };
            judge.pass(key.with(5).unit() < suits * fit.keeps)?;
        }
        let size = match item.spacing.max - item.spacing.min {
            _ if J::ASKS => 0.0,
            spread if spread > 0.0 => ((f64::from(disc.spacing) - item.spacing.min) / spread) as f32,
            _ => unit((luck.bits() >> 16) as u16),
        };
        let scale = trim(item.scale.at(size) as f32 * shrink)
            .clamp(item.scale.min as f32 * shrink, item.scale.max as f32);
        let collision = item.collision * scale;
        around.clearance.keep_clear(x, y, collision, judge)?;

        let variant = match self.variants.len() {
            1 => 0,
            _ => key.with(3).pick(self.variants.iter().map(|(_, weight)| *weight)).unwrap_or(0),
        };
        let mut instance = Instance::new(key.bits() >> 1, self.variants[variant].0, x, y, z);
        (instance.spacing, instance.scale, instance.collision) = (disc.spacing, scale, collision);
        let [turn, u, v, ..] = key.with(4).bits().to_le_bytes();
        instance.yaw = f32::from(turn) * (360.0 / 256.0);
        // Draws from a square, pulled in so that its corners tilt no more than the limit.
        let lean = |rise: f32, random: u8| {
            (f32::from(random) * (1.0 / 255.0) - 0.5) * std::f32::consts::SQRT_2 * self.wobble
                - rise * self.align
        };
        let (u, v) = (lean(east, u), lean(north, v));
        let length = (1.0 + u * u + v * v).sqrt();
        // Adding zero turns -0 into 0.
        instance.tilt = [trim(u / length + 0.0), trim(v / length + 0.0)];
        instance.sink = trim(collision * (self.sink + steepness.sqrt() * (1.0 - self.align)));
        Some(instance)
    }
}
