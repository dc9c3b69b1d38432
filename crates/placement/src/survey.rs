//! A coarse view of the terrain, by which cells are offered discs.

use ecotone_core::{
    Context, Field, Grid, Handle, Key, Mix, Raster, Reach, Setup, Tiling, Weights, WorldInfo, Wrap,
};
use ecotone_sampling::SizeClass;

use crate::{Habitat, Habitats, Need, Terrain};

/// World steps between the spots of a close survey.
const CLOSE: usize = 4;

/// The least and the most that fields reach near a spot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) heights: [f32; 2],
    pub(crate) mask: Option<[f32; 2]>,
    pub(crate) depths: [f32; 2],
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spot {
    pub(crate) mix: Mix,
    pub(crate) span: Span,
}

pub(crate) struct Survey<'a> {
    habitat: Option<Habitat<'a>>,
    tiling: Tiling,
    pub(crate) spots: Raster<Spot>,
    /// For each biome, whether it is at any spot.
    pub(crate) present: Vec<bool>,
}

impl Survey<'_> {
    /// Whether a member takes part in the draw at a spot. Across a soft edge, it does at ever fewer
    /// spots. `None` where the spot does not suit it at all.
    pub(crate) fn admits(&self, member: usize, key: Key, column: i64, row: i64) -> Option<bool> {
        let step = self.spots.grid().step;
        let suits = self
            .habitat
            .as_ref()
            .map_or(1.0, |habitat| habitat.fit(member, column as f64 * step, row as f64 * step).suits);
        (suits > 0.0).then(|| self.tiling.key(key, column, row).unit() < suits)
    }
}

/// Makes the survey that some size classes share.
///
/// Small classes have many cells and a short reach. They survey the world's own samples, so as to skip
/// ground where every disc would be refused. Large classes reach far, and read only coarse biomes.
pub(crate) struct Surveyor {
    step: f64,
    reach: f64,
    wrap: Wrap,
    sea: f32,
    habitats: Option<Habitats>,
    biomes: Option<Handle<Weights>>,
    ground: Option<Handle<Field>>,
    mask: Option<Handle<Field>>,
    /// Read only if something needs water.
    water: Option<Handle<Field>>,
}

impl Surveyor {
    /// Metres between the spots for a class. Few steps are used, so that classes share what they read.
    pub(crate) fn step(class: SizeClass, world: WorldInfo) -> f64 {
        let world_step = world.step;
        if class.cell() <= 1.5 * world_step {
            return CLOSE as f64 * world_step;
        }
        let mut step = 8.0 * world_step;
        while step < class.cell() {
            step *= 4.0;
        }
        world.fit(step)
    }

    /// A class that has a close survey.
    pub(crate) fn close_class(world: WorldInfo) -> SizeClass {
        SizeClass::of(world.step)
    }

    /// For classes that share a step with `class` and reach no further. `None` if there is nothing to survey.
    pub(crate) fn new(
        setup: &mut Setup<'_>,
        terrain: Terrain<'_>,
        needs: Option<&[Vec<Need>]>,
        class: SizeClass,
        reach: f64,
    ) -> Option<Self> {
        let world_step = setup.world().step;
        let step = Self::step(class, setup.world());
        let close = step == CLOSE as f64 * world_step;
        let read = Reach::metres(reach + step).plus_samples(if close { CLOSE + 1 } else { 0 });
        let read = read.at_step(if close { world_step } else { step });
        (close || terrain.biomes.is_some() || needs.is_some()).then(|| Self {
            step,
            reach,
            wrap: setup.world().wrap,
            sea: setup.world().sea_level.unwrap_or(f32::MIN),
            habitats: needs.map(|needs| {
                Habitats::new(setup, terrain.ground, terrain.clear_of.water(), needs, read, false)
            }),
            biomes: terrain.biomes.map(|biomes| setup.read(biomes, read)),
            ground: close.then(|| setup.read(terrain.ground, read)),
            mask: terrain.mask.filter(|_| close).map(|mask| setup.read(mask, read)),
            water: (terrain.clear_of.water())
                .filter(|_| {
                    close && needs.is_some_and(|lists| lists.iter().any(|needs| Need::any_water(needs)))
                })
                .map(|water| setup.read(water, read)),
        })
    }

    pub(crate) fn survey<'a>(&'a self, context: &'a Context<'_>) -> Survey<'a> {
        let grid = Grid::cover(context.area().grow(self.reach), self.step);
        let biomes = self.biomes.map(|biomes| context.get(biomes));
        let [heights, mask, water] = [self.ground, self.mask, self.water]
            .map(|field| field.map(|field| spans(context.get(field), grid)));
        let stride = if self.ground.is_some() { CLOSE as i64 } else { 1 };
        let mut present = vec![false; biomes.map_or(1, |biomes| biomes.legend().len())];
        let spots = Raster::from_rows(grid, |number, row| {
            for (column, spot) in row.iter_mut().enumerate() {
                let (x, y) = (grid.x0 + column as i64, grid.y0 + number as i64);
                let mix = biomes.map_or(Mix::pure(0), |biomes| biomes.mixes().at(x * stride, y * stride));
                mix.iter().for_each(|(biome, _)| present[usize::from(biome)] = true);
                let heights = heights.as_ref().map_or([f32::MIN, f32::MAX], |heights| heights.at(x, y));
                let under_sea = [self.sea - heights[1], self.sea - heights[0]];
                let depths = match &water {
                    Some(water) => water.at(x, y),
                    None if self.ground.is_some() => under_sea,
                    None => [0.0, f32::MAX],
                };
                *spot = Spot {
                    mix,
                    span: Span { heights, depths, mask: mask.as_ref().map(|mask| mask.at(x, y)) },
                };
            }
        });
        let habitat = self.habitats.as_ref().map(|habitats| habitats.over(context, grid.area()));
        Survey { spots, present, habitat, tiling: self.wrap.tiling(self.step) }
    }
}

/// The least and the most of a field within a spot's step of each spot, which takes in every sample
/// that a disc of a cell nearest to it can read.
fn spans(field: &Field, spots: Grid) -> Raster<[f32; 2]> {
    let first = |spot: i64| (spot - 1) * CLOSE as i64;
    let [width, height] = [spots.width, spots.height].map(|count| (count + 1) * CLOSE + 1);
    let field =
        field.view(Grid { step: field.grid().step, x0: first(spots.x0), y0: first(spots.y0), width, height });
    let (lesser, greater) =
        (|a: f32, b: f32| if b < a { b } else { a }, |a: f32, b: f32| if b > a { b } else { a });
    let (mut least, mut most) = (vec![0.0; width], vec![0.0; width]);
    // The extremes of each square between four spots. A spot then has four squares around it.
    let squares = Grid { width: spots.width + 1, height: spots.height + 1, ..spots };
    let squares = Raster::from_rows(squares, |number, row: &mut [[f32; 2]]| {
        let [a, b, c, d, e]: [&[f32]; CLOSE + 1] =
            std::array::from_fn(|row| &field.row(number * CLOSE + row)[..width]);
        let (least, most) = (&mut least[..width], &mut most[..width]);
        for at in 0..width {
            least[at] = lesser(lesser(lesser(a[at], b[at]), lesser(c[at], d[at])), e[at]);
            most[at] = greater(greater(greater(a[at], b[at]), greater(c[at], d[at])), e[at]);
        }
        let [least, most] = [&*least, &*most].map(|values| values.windows(CLOSE + 1).step_by(CLOSE));
        for (square, (least, most)) in row.iter_mut().zip(least.zip(most)) {
            *square = [
                least[1..].iter().copied().fold(least[0], lesser),
                most[1..].iter().copied().fold(most[0], greater),
            ];
        }
    });
    let join = |a: [f32; 2], b: [f32; 2]| [lesser(a[0], b[0]), greater(a[1], b[1])];
    Raster::from_rows(spots, |number, row| {
        let around = squares.row(number).windows(2).zip(squares.row(number + 1).windows(2));
        for (span, (south, north)) in row.iter_mut().zip(around) {
            *span = join(join(south[0], south[1]), join(north[0], north[1]));
        }
    })
}

#[cfg(test)]
mod tests {
    use ecotone_core::{Key, Rect};

    use super::*;

    #[test]
    fn a_span_is_the_least_and_the_most_within_a_step_of_its_spot() {
        let value = |x: i64, y: i64| Key::default().at(x, y).unit();
        let field = Field::from_fn(Grid::cover(Rect::new(-50.0, -50.0, 50.0, 50.0), 1.0), |x, y| {
            value(x as i64, y as i64)
        });
        let (spots, close) = (Grid::within(Rect::new(-21.0, -9.0, 30.0, 14.0), CLOSE as f64), CLOSE as i64);
        let plain = Raster::from_fn(spots, |x, y| {
            let around = |middle: f64| middle as i64 - close..=middle as i64 + close;
            let values = around(y).flat_map(|y| around(x).map(move |x| value(x, y)));
            [values.clone().fold(1.0, f32::min), values.fold(0.0, f32::max)]
        });
        assert_eq!(spans(&field, spots).to_vec(), plain.to_vec());
    }
}
