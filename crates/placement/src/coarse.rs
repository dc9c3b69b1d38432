//! Coarse maps of the terrain, by which the sampler's cells are offered members.
//!
//! A disc depends on cells many times its own size away, so reading the terrain at the world's step for all of them
//! would cost more than the sampling. Each size class instead reads a map whose step suits its cells.
//!
//! Small classes have many cells and a short reach. Their **fine** map bounds the world's own samples, so that ground
//! where every disc would be refused is skipped. Large classes reach far, and read only coarse biomes and needs.

use std::collections::BTreeMap;

use ecotone_core::math::floor;
use ecotone_core::{
    Context, Field, Grid, Handle, Key, Mix, Raster, Reach, Setup, Tiling, Weights, WorldInfo, Wrap,
};
use ecotone_sampling::SizeClass;

use crate::habitat::{Habitat, Habitats};
use crate::need::Need;
use crate::terrain::Terrain;

/// World steps between the samples of the fine map.
const FINE_STRIDE: usize = 4;
/// The widest cell, in world steps, whose class reads the fine map.
const MAX_FINE_CELL: f64 = 1.5;
/// World steps between the samples of the finest of the other maps.
const MIN_COARSE_STRIDE: f64 = 8.0;
/// The ratio of each further map's step to the last one's. Few steps are used, so that classes share what they read.
const STRIDE_RATIO: f64 = 4.0;
/// A hair over a half, so that a tie rounds up even after a rounding error, and a wrapping world's copies agree.
pub(crate) const HALF: f64 = 0.500_001;

/// The nearest whole number.
#[inline(always)]
pub(crate) fn nearest(value: f64) -> i64 {
    floor(value + HALF)
}

/// The least and the most that fields reach near a sample. Only the fine map has tight ones.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounds {
    pub(crate) heights: [f32; 2],
    pub(crate) mask: Option<[f32; 2]>,
    /// Of water, in metres.
    pub(crate) depths: [f32; 2],
}

/// What a map knows of the ground that is nearest to one of its points.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    pub(crate) mix: Mix,
    pub(crate) bounds: Bounds,
}

/// Whether a member's needs let it take part in the draw at a sample.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    Admitted,
    /// The sample is on a soft edge of its habitat, across which it is admitted at ever fewer.
    Thinned,
    /// The sample does not suit it at all.
    Unsuited,
}

/// One map, over the area of one run.
pub(crate) struct CoarseMap<'a> {
    habitat: Option<Habitat<'a>>,
    tiling: Tiling,
    pub(crate) samples: Raster<Sample>,
    /// For each biome, whether it is at any sample.
    pub(crate) has_biome: Vec<bool>,
}

impl CoarseMap<'_> {
    /// Judges any numbered member at a sample, given the member's own key.
    #[inline]
    pub(crate) fn admission(&self, column: i64, row: i64) -> impl Fn(usize, Key) -> Admission {
        let step = self.samples.grid().step;
        let fits = self.habitat.as_ref().map(|habitat| habitat.fits(column as f64 * step, row as f64 * step));
        move |member, key| match fits.as_ref().map_or(1.0, |fit| fit(member).suits) {
            suits if suits >= 1.0 => Admission::Admitted,
            suits if suits > 0.0 && self.tiling.key(key, column, row).unit() < suits => Admission::Admitted,
            suits if suits > 0.0 => Admission::Thinned,
            _ => Admission::Unsuited,
        }
    }
}

/// All of a stage's maps, over the area of one run.
pub(crate) struct CoarseMaps<'a> {
    maps: Vec<CoarseMap<'a>>,
    map_of: &'a BTreeMap<SizeClass, usize>,
}

impl<'a> CoarseMaps<'a> {
    /// The map that a class goes by. It has none if there are neither biomes nor needs to map.
    pub(crate) fn of(&self, class: SizeClass) -> Option<&CoarseMap<'a>> {
        self.map_of.get(&class).map(|number| &self.maps[*number])
    }

    /// The map with the smallest step. It is the fine one if [`fine_class`] was declared.
    pub(crate) fn finest(&self) -> &CoarseMap<'a> {
        &self.maps[0]
    }

    /// Whether any cell of a class can draw a biome.
    pub(crate) fn has_biome(&self, class: SizeClass, biome: usize) -> bool {
        self.of(class).is_none_or(|map| map.has_biome[biome])
    }
}

/// A class that reads the fine map.
pub(crate) fn fine_class(world: WorldInfo) -> SizeClass {
    SizeClass::of(world.step)
}

/// Metres between the samples of a class's map.
fn map_step(class: SizeClass, world: WorldInfo) -> f64 {
    if class.cell() <= MAX_FINE_CELL * world.step {
        return FINE_STRIDE as f64 * world.step;
    }
    let mut step = MIN_COARSE_STRIDE * world.step;
    while step < class.cell() {
        step *= STRIDE_RATIO;
    }
    world.fit(step)
}

/// The declared inputs of all of a stage's maps.
#[derive(Default)]
pub(crate) struct CoarseInputs {
    /// From the finest.
    maps: Vec<MapInputs>,
    map_of: BTreeMap<SizeClass, usize>,
}

impl CoarseInputs {
    /// `reaches` says how many metres beyond an area each class's cells extend, and `margin` is added to those.
    pub(crate) fn new(
        setup: &mut Setup<'_>,
        terrain: Terrain<'_>,
        needs: Option<&[Vec<Need>]>,
        reaches: BTreeMap<SizeClass, f64>,
        margin: Reach,
    ) -> Self {
        let world = setup.world();
        let reaches = Vec::from_iter(reaches);
        let mut all = Self::default();
        for sharing in reaches.chunk_by(|a, b| map_step(a.0, world) == map_step(b.0, world)) {
            let step = map_step(sharing[0].0, world);
            let reach = sharing.iter().map(|(_, reach)| *reach).fold(0.0, f64::max);
            if let Some(inputs) = MapInputs::new(setup, terrain, needs, step, margin.plus_metres(reach)) {
                all.map_of.extend(sharing.iter().map(|(class, _)| (*class, all.maps.len())));
                all.maps.push(inputs);
            }
        }
        all
    }

    pub(crate) fn maps<'a>(&'a self, context: &'a Context<'_>) -> CoarseMaps<'a> {
        CoarseMaps {
            maps: self.maps.iter().map(|inputs| inputs.map(context)).collect(),
            map_of: &self.map_of,
        }
    }
}

/// The declared inputs of one map.
struct MapInputs {
    step: f64,
    /// How far beyond the area is mapped.
    reach: Reach,
    wrap: Wrap,
    sea: f32,
    habitats: Option<Habitats>,
    biomes: Option<Handle<Weights>>,
    /// This, the mask and the water are read only for the fine map.
    ground: Option<Handle<Field>>,
    mask: Option<Handle<Field>>,
    /// Read only if something needs water.
    water: Option<Handle<Field>>,
}

impl MapInputs {
    /// `None` if there is nothing to map.
    fn new(
        setup: &mut Setup<'_>,
        terrain: Terrain<'_>,
        needs: Option<&[Vec<Need>]>,
        step: f64,
        reach: Reach,
    ) -> Option<Self> {
        let world = setup.world();
        let is_fine = step == FINE_STRIDE as f64 * world.step;
        if !is_fine && terrain.biomes.is_none() && needs.is_none() {
            return None;
        }
        // The map's grid ends up to a step beyond the reach, and bounds look a step further still.
        let read = match is_fine {
            true => reach.plus_metres(step).plus_samples(FINE_STRIDE + 1).at_step(world.step),
            false => reach.plus_metres(step).at_step(step),
        };
        let water = terrain.clear_of.water();
        let needs_water = needs.is_some_and(|lists| lists.iter().any(|needs| Need::any_water(needs)));
        Some(Self {
            step,
            reach,
            wrap: world.wrap,
            sea: world.sea_level.unwrap_or(f32::MIN),
            habitats: needs.map(|needs| Habitats::new(setup, terrain.ground, water, needs, read, false)),
            biomes: terrain.biomes.map(|biomes| setup.read(biomes, read)),
            ground: is_fine.then(|| setup.read(terrain.ground, read)),
            mask: terrain.mask.filter(|_| is_fine).map(|mask| setup.read(mask, read)),
            water: water.filter(|_| is_fine && needs_water).map(|water| setup.read(water, read)),
        })
    }

    fn map<'a>(&'a self, context: &'a Context<'_>) -> CoarseMap<'a> {
        let grid = Grid::cover(self.reach.area(context.area()), self.step);
        let biomes = self.biomes.map(|biomes| context.get(biomes));
        let [heights, mask, water] = [self.ground, self.mask, self.water]
            .map(|field| field.map(|field| extremes(context.get(field), grid)));
        let is_fine = self.ground.is_some();
        let stride = if is_fine { FINE_STRIDE as i64 } else { 1 };

        let mut has_biome = vec![false; biomes.map_or(1, |biomes| biomes.legend().len())];
        let samples = Raster::from_rows(grid, |number, row| {
            let y = grid.y0 + number as i64;
            for (x, sample) in (grid.x0..).zip(row) {
                let mix = biomes.map_or(Mix::pure(0), |biomes| biomes.mixes().at(x * stride, y * stride));
                mix.iter().for_each(|(biome, _)| has_biome[usize::from(biome)] = true);
                let heights = heights.as_ref().map_or([f32::MIN, f32::MAX], |heights| heights.at(x, y));
                let depths = match &water {
                    Some(water) => water.at(x, y),
                    None if is_fine => [self.sea - heights[1], self.sea - heights[0]],
                    None => [0.0, f32::MAX],
                };
                let mask = mask.as_ref().map(|mask| mask.at(x, y));
                *sample = Sample { mix, bounds: Bounds { heights, depths, mask } };
            }
        });
        let habitat = self.habitats.as_ref().map(|habitats| habitats.over(context, grid.area()));
        CoarseMap { samples, has_biome, habitat, tiling: self.wrap.tiling(self.step) }
    }
}

/// Unlike `f32::min`, this is one vector instruction, since it makes no promise about NaN.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// The extremes of two pairs of extremes.
#[inline(always)]
fn join(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [lesser(a[0], b[0]), greater(a[1], b[1])]
}

/// The least and the most of a field within a step of each sample of the fine map. That takes in every value that
/// a disc of a cell nearest to the sample can read.
fn extremes(field: &Field, samples: Grid) -> Raster<[f32; 2]> {
    // Neighbouring windows overlap by half. So each is joined from the four squares around its sample.
    let squares = square_extremes(field, samples);
    Raster::from_rows(samples, |number, row| {
        let around = squares.row(number).windows(2).zip(squares.row(number + 1).windows(2));
        for (extremes, (south, north)) in row.iter_mut().zip(around) {
            *extremes = join(join(south[0], south[1]), join(north[0], north[1]));
        }
    })
}

/// The least and the most of a field, edges included, in the square to the south-west of each sample, and in one more
/// row and column of squares.
fn square_extremes(field: &Field, samples: Grid) -> Raster<[f32; 2]> {
    let squares = Grid { width: samples.width + 1, height: samples.height + 1, ..samples };
    let width = squares.width * FINE_STRIDE + 1;
    let field = field.view(Grid {
        step: field.grid().step,
        x0: (samples.x0 - 1) * FINE_STRIDE as i64,
        y0: (samples.y0 - 1) * FINE_STRIDE as i64,
        width,
        height: squares.height * FINE_STRIDE + 1,
    });
    let mut least = vec![0.0; width];
    let mut most = vec![0.0; width];
    Raster::from_rows(squares, |number, row: &mut [[f32; 2]]| {
        // First down each column of the field, which is vectorised.
        let [a, b, c, d, e]: [&[f32]; FINE_STRIDE + 1] =
            std::array::from_fn(|row| &field.row(number * FINE_STRIDE + row)[..width]);
        let least = &mut least[..width];
        let most = &mut most[..width];
        for at in 0..width {
            least[at] = lesser(lesser(lesser(a[at], b[at]), lesser(c[at], d[at])), e[at]);
            most[at] = greater(greater(greater(a[at], b[at]), greater(c[at], d[at])), e[at]);
        }
        // Then across each square.
        let [least, most] =
            [&*least, &*most].map(|values| values.windows(FINE_STRIDE + 1).step_by(FINE_STRIDE));
        for (square, (least, most)) in row.iter_mut().zip(least.zip(most)) {
            *square = [
                least[1..].iter().copied().fold(least[0], lesser),
                most[1..].iter().copied().fold(most[0], greater),
            ];
        }
    })
}

#[cfg(test)]
mod tests {
    use ecotone_core::{Key, Rect};

    use super::*;

    #[test]
    fn extremes_are_the_least_and_the_most_within_a_step_of_each_sample() {
        let value = |x: i64, y: i64| Key::default().at(x, y).unit();
        let field = Field::from_fn(Grid::cover(Rect::new(-50.0, -50.0, 50.0, 50.0), 1.0), |x, y| {
            value(x as i64, y as i64)
        });
        let (samples, stride) =
            (Grid::within(Rect::new(-21.0, -9.0, 30.0, 14.0), FINE_STRIDE as f64), FINE_STRIDE as i64);
        let plain = Raster::from_fn(samples, |x, y| {
            let around = |middle: f64| middle as i64 - stride..=middle as i64 + stride;
            let values = around(y).flat_map(|y| around(x).map(move |x| value(x, y)));
            [values.clone().fold(1.0, f32::min), values.fold(0.0, f32::max)]
        });
        assert_eq!(extremes(&field, samples).to_vec(), plain.to_vec());
    }
}
