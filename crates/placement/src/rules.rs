//! The second step: whether a disc becomes an instance, and how that instance stands.

use std::f32::consts::SQRT_2;
use std::hint::black_box;

use ecotone_core::math::libm;
use ecotone_core::{
    Field, Grid, Instance, Judge, Key, Location, Range, Raster, Rect, Seed, Weights, WorldInfo,
};
use ecotone_sampling::Disc;

use crate::clearance::Clearance;
use crate::coarse::Bounds;
use crate::facing::{Compass, yaw_of};
use crate::habitat::Habitat;
use crate::item::{Habit, Item, Member};
use crate::kinds::instance_id;
use crate::members::Variants;
use crate::need::Need;
use crate::patch::PatchGrid;
use crate::reasons::{degrees, hear_chance, wrong_height, wrong_slope};

/// A disc's tag is its member's number. This bit is added where no sample of a coarse map has admitted the member, so
/// that its needs are yet to thin it.
pub(crate) const UNCHECKED: u32 = 1 << 31;

/// What is mixed into a disc's key for each of its draws.
mod purpose {
    /// The high bits are for its `chance`, the low 16 for the mask, and the next 16 for its size.
    pub(super) const CHANCE_MASK_AND_SIZE: u64 = 0;
    pub(super) const VARIANT: u64 = 3;
    pub(super) const POSE: u64 = 4;
    pub(super) const HABITAT: u64 = 5;
}

/// The least multiple of its scale that a stage's `growth` leaves an instance.
const MIN_GROWTH: f32 = 0.2;
/// The bytes in a line of the processor's cache.
const CACHE_LINE: usize = 64;
/// Prefetching a strip pays only where it has a disc for every so many columns of samples.
const MAX_COLUMNS_PER_DISC: usize = 4;

/// The number of a disc's member.
#[inline(always)]
pub(crate) fn member_of(disc: &Disc) -> usize {
    (disc.tag & !UNCHECKED) as usize
}

/// Sixteen random bits as a number from 0 up to 1.
#[inline(always)]
pub(crate) fn unit(random: u16) -> f32 {
    f32::from(random) / 65_536.0
}

/// Keeps eight bits of a size or an angle, which is finer than the eye and a third as large on disk.
#[inline(always)]
fn trim(value: f32) -> f32 {
    f32::from_bits(value.to_bits() & 0xffff_0000)
}

/// What the rules read, at the world's step.
pub(crate) struct Environment<'a> {
    pub(crate) ground: &'a Field,
    pub(crate) biomes: Option<&'a Weights>,
    /// With its name.
    pub(crate) mask: Option<(&'a Field, &'a str)>,
    pub(crate) growth: Option<&'a Field>,
    pub(crate) sea: Option<f64>,
    pub(crate) clearance: Clearance<'a>,
    pub(crate) habitat: Option<Habitat<'a>>,
    /// For each member.
    pub(crate) compasses: Vec<Option<Compass<'a>>>,
}

impl Environment<'_> {
    /// Where a point lies among the samples of all of these.
    #[inline(always)]
    pub(crate) fn locate(&self, x: f64, y: f64) -> Location {
        Location::new(x, y, self.ground.grid().step)
    }

    /// Brings what some discs in a strip will read into the cache. That is far quicker in order than disc by disc.
    pub(crate) fn prefetch(&self, strip: Rect, discs: &[Disc]) {
        let grid = Grid::cover(strip, self.ground.grid().step);
        if discs.len() <= grid.width / MAX_COLUMNS_PER_DISC {
            return;
        }
        touch(self.ground, grid);
        if let Some((mask, _)) = self.mask {
            touch(mask, grid);
        }
        if let Some(biomes) = self.biomes {
            touch(biomes.mixes(), grid);
        }
    }

    /// Whether a member's biome has a share of a point.
    #[inline(always)]
    pub(crate) fn has_biome(&self, member: &Member, at: Location) -> bool {
        member.biome.zip(self.biomes).is_none_or(|(biome, weights)| weights.mixes().nearest_to(at).has(biome))
    }
}

/// Reads one value from each cache line of part of a raster.
fn touch<T: Copy + Default>(raster: &Raster<T>, grid: Grid) {
    let part = raster.view(grid.intersect(raster.grid()));
    for number in 0..part.grid().height {
        part.row(number).iter().step_by(CACHE_LINE / size_of::<T>()).for_each(|value| _ = black_box(*value));
    }
}

/// A stage's members, and the rules of each.
pub(crate) struct Population {
    pub(crate) members: Vec<Member>,
    pub(crate) rules: Vec<Rules>,
}

impl Population {
    /// `variants` holds each member's.
    pub(crate) fn new(
        members: Vec<Member>,
        variants: Vec<Variants>,
        habit: &Habit,
        world: WorldInfo,
        seed: Seed,
    ) -> Self {
        let rules = (members.iter().zip(variants))
            .map(|(member, variants)| Rules::new(&member.item, habit, world, seed, variants))
            .collect();
        Self { members, rules }
    }

    /// False only if every disc of a numbered member would be refused on ground within these bounds.
    #[inline]
    pub(crate) fn may_pass(&self, member: usize, bounds: &Bounds) -> bool {
        let rules = &self.rules[member];
        f64::from(bounds.heights[0]) <= rules.heights.max
            && f64::from(bounds.heights[1]) >= rules.heights.min
            && rules.depths.is_none_or(|own| {
                f64::from(bounds.depths[0]) <= own.max && f64::from(bounds.depths[1]) > own.min.max(0.0)
            })
            && (self.members[member].mask.zip(bounds.mask))
                .is_none_or(|(mask, values)| values.into_iter().any(|value| mask.weigh(value).0 > 0.0))
    }

    /// The instance that a disc becomes, if it passes its member's rules. The cheap rules come first.
    /// A judge that asks is told of the smallest instance that the member can have.
    #[inline(always)]
    pub(crate) fn judge<J: Judge>(
        &self,
        disc: &Disc,
        around: &Environment<'_>,
        judge: &mut J,
    ) -> Option<Instance> {
        let rules = &self.rules[member_of(disc)];
        let member @ Member { item, .. } = &self.members[member_of(disc)];
        let Disc { x, y, key, .. } = *disc;
        let random = key.with(purpose::CHANCE_MASK_AND_SIZE);
        let at = around.locate(x, y);

        // What thins it at random.
        hear_chance(item.chance, judge);
        judge.pass(random.unit() < item.chance)?;
        let has_square = rules.patches.as_ref().is_none_or(|patches| patches.allows(x, y));
        judge.require(has_square, || "this square of its `patch` has none".to_owned())?;
        let shrink = judge_mask(member, around, at, unit(random.bits() as u16), judge)?;

        // The ground under it.
        let (z, rise @ [east, north]) = around.ground.surface_at(at);
        judge.require(rules.heights.contains(f64::from(z)), || wrong_height(z, rules.heights, around.sea))?;
        let steepness = east * east + north * north;
        judge.require(rules.steepness.contains(steepness.into()), || {
            wrong_slope(degrees(steepness), item.slope)
        })?;
        let is_dry = rules.depths.is_some() || !around.clearance.is_flooded(at, z);
        judge.require(is_dry, || "it is in a river or a lake".to_owned())?;
        // The disc drew its biome from coarse samples, which overshoot a sharp border.
        judge.pass(around.has_biome(member, at))?;
        judge_needs(item, disc, around, judge)?;

        // The room that it takes.
        let size = if J::ASKS { 0.0 } else { relative_size(item, disc, (random.bits() >> 16) as u16) };
        let shrink =
            around.growth.map_or(shrink, |growth| shrink * growth.sample_at(at).clamp(MIN_GROWTH, 1.0));
        let scale = trim(item.scale.at(size) as f32 * shrink)
            .clamp(item.scale.min as f32 * shrink, item.scale.max as f32);
        let collision = item.collision * scale;
        around.clearance.keep_clear(x, y, collision, judge)?;

        let mut instance = Instance::new(instance_id(key), rules.variant(key), x, y, z);
        instance.spacing = disc.spacing;
        instance.scale = scale;
        instance.collision = collision;
        rules.pose(&mut instance, key, rise, steepness);
        if rules.is_turned {
            turn(&mut instance, item, around.compasses[member_of(disc)].as_ref(), rise);
        }
        Some(instance)
    }
}

/// Turns an instance as its item says. Its random yaw is the draw for the item's `turn`.
#[inline(never)]
fn turn(instance: &mut Instance, item: &Item, compass: Option<&Compass<'_>>, rise: [f32; 2]) {
    if let Some(faced) = compass.map_or(Some(0.0), |compass| compass.yaw([instance.x, instance.y], rise)) {
        instance.yaw = yaw_of(faced + item.turn.map_or(0.0, |turn| turn.at(instance.yaw / 360.0) as f32));
    }
}

/// Thins a member by the stage's mask, given a draw from 0 to 1. Returns the multiple of its scale that it shrinks to.
#[inline(always)]
fn judge_mask<J: Judge>(
    member: &Member,
    around: &Environment<'_>,
    at: Location,
    random: f32,
    judge: &mut J,
) -> Option<f32> {
    let Some((mask, (field, name))) = member.mask.zip(around.mask) else { return Some(1.0) };
    let value = field.sample_at(at);
    let (share, shrink) = mask.weigh(value);
    judge.draw(random, share, || format!("`{name}` at {}", mask.whole().missed_by(value.into(), "")))?;
    Some(if mask.is_stray(random) && !J::ASKS { 1.0 } else { shrink })
}

/// Thins a disc by its member's needs, at its own position.
#[inline(always)]
fn judge_needs(item: &Item, disc: &Disc, around: &Environment<'_>, judge: &mut impl Judge) -> Option<()> {
    let is_unchecked = disc.tag & UNCHECKED != 0;
    let Some(habitat) = around.habitat.as_ref().filter(|_| is_unchecked || !item.needs.is_empty()) else {
        return Some(());
    };
    let fit = habitat.weigh(member_of(disc), disc.x, disc.y, judge);
    // For a disc that was admitted, a soft edge has thinned the offers already, and here it only has to be reached.
    let suits = if is_unchecked { fit.suits } else { f32::from(fit.suits > 0.0) };
    judge.pass(disc.key.with(purpose::HABITAT).unit() < suits * fit.keeps)
}

/// How large an instance is among those of its item, from 0 to 1: by its spacing, or at random where that is fixed.
#[inline(always)]
fn relative_size(item: &Item, disc: &Disc, random: u16) -> f32 {
    let spread = item.spacing.max - item.spacing.min;
    if spread > 0.0 { ((f64::from(disc.spacing) - item.spacing.min) / spread) as f32 } else { unit(random) }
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
    /// Whether it has a `facing` or a `turn`.
    is_turned: bool,
    variants: Variants,
    pub(crate) patches: Option<PatchGrid>,
}

impl Rules {
    fn new(item: &Item, habit: &Habit, world: WorldInfo, seed: Seed, variants: Variants) -> Self {
        // An item with needs is kept out of the sea by those.
        let sea_level = world.sea_level.filter(|_| item.needs.is_empty());
        let [min_rise, max_rise] =
            [item.slope.min, item.slope.max].map(|slope| libm::tan(slope.to_radians()));
        Self {
            heights: item.height.unwrap_or(Range::new(sea_level.map_or(f64::MIN, f64::from), f64::MAX)),
            steepness: Range::new(min_rise * min_rise, max_rise * max_rise),
            depths: Need::depths(&item.needs),
            align: item.align.unwrap_or(habit.align),
            wobble: libm::sinf(item.wobble.unwrap_or(habit.wobble).to_radians()),
            sink: item.sink.unwrap_or(habit.sink),
            is_turned: item.facing.is_some() || item.turn.is_some(),
            variants,
            patches: (item.patch.as_ref())
                .map(|patch| PatchGrid::new(patch, world.wrap, seed.child("patches").key(&item.kind))),
        }
    }

    /// The number in the legend of the variant that a disc with this key draws.
    #[inline(always)]
    fn variant(&self, key: Key) -> u16 {
        let drawn = match self.variants.len() {
            1 => 0,
            _ => {
                key.with(purpose::VARIANT).pick(self.variants.iter().map(|(_, weight)| *weight)).unwrap_or(0)
            }
        };
        self.variants[drawn].0
    }

    /// Turns, tilts and sinks an instance, on ground with a `rise` per metre east and north whose square is `steepness`.
    #[inline(always)]
    fn pose(&self, instance: &mut Instance, key: Key, rise: [f32; 2], steepness: f32) {
        let [turn, east, north, ..] = key.with(purpose::POSE).bits().to_le_bytes();
        instance.yaw = f32::from(turn) * (360.0 / 256.0);
        // Its up vector is `(east, north, 1)`, normalised.
        let east = self.lean(rise[0], east);
        let north = self.lean(rise[1], north);
        let length = (1.0 + east * east + north * north).sqrt();
        // Adding zero turns -0 into 0.
        instance.tilt = [trim(east / length + 0.0), trim(north / length + 0.0)];
        // As far as it does not lean with the slope, it sinks until its low side meets the ground.
        instance.sink = trim(instance.collision * (self.sink + steepness.sqrt() * (1.0 - self.align)));
    }

    /// How far it leans along one axis, per metre of its height: at random, and downhill.
    #[inline(always)]
    fn lean(&self, rise: f32, random: u8) -> f32 {
        // The two axes draw from a square, pulled in so that its corners tilt no more than the limit.
        (f32::from(random) * (1.0 / 255.0) - 0.5) * SQRT_2 * self.wobble - rise * self.align
    }
}
