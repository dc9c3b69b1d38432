//! Ground with an inside: rock and air.

use crate::bytes::{Reader, Writer};
use crate::math::lerp;
use crate::{Error, Field, Grid, Layer, Legend, Levels, Raster, Result, Stack, Window};

/// A density and a material at each sample of a box.
///
/// It also holds one sample beyond the box on every side, so that the mesh of one box meets the next one's.
#[derive(Clone, Debug)]
pub struct Volume {
    grid: Grid,
    levels: Levels,
    density: Stack<Field>,
    materials: Stack<Raster<u16>>,
}

impl Volume {
    /// The material of a sample that is not solid.
    pub const AIR: u16 = 0;

    /// Densities and materials on the same levels and `grid`, whose outermost samples lie beyond the box.
    /// Materials are numbers in their stack's legend, of which the first is [`Volume::AIR`].
    pub fn new(grid: Grid, density: Stack<Field>, materials: Stack<Raster<u16>>) -> Self {
        let (outer, inner) = (density.levels(), |count: usize| count.saturating_sub(2));
        let levels = Levels { first: outer.first + 1, count: inner(outer.count), ..outer };
        let (width, height) = (inner(grid.width), inner(grid.height));
        let grid = Grid { x0: grid.x0 + 1, y0: grid.y0 + 1, width, height, ..grid };
        Self { grid, levels: levels.grow(0), density, materials }
    }

    /// A distance in metres to the nearest surface, positive within rock, as a density. Only three steps of it
    /// are kept, in 128ths of a step, which stores small. It is never 0, so every sample is on one side.
    #[inline(always)]
    pub fn quantise(distance: f32, step: f32) -> f32 {
        let parts = (distance * (128.0 / step)).clamp(-383.5, 383.5);
        ((parts + 384.0) as i32 as f32 - 383.5) * (step / 128.0)
    }

    /// The box's samples, seen from above.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The box's heights.
    pub fn levels(&self) -> Levels {
        self.levels
    }

    /// The materials' names and colours.
    pub fn legend(&self) -> &Legend {
        self.materials.legend()
    }

    /// The density, in the box and one sample beyond. It is above 0 in solid ground, and near a
    /// surface it is about the distance to it in metres.
    pub fn density(&self) -> &Stack<Field> {
        &self.density
    }

    /// The materials, in the box and one sample beyond.
    pub fn materials(&self) -> &Stack<Raster<u16>> {
        &self.materials
    }

    /// The trilinear density at a point in metres. Panics as [`Raster::at`] does.
    #[inline]
    #[track_caller]
    pub fn sample(&self, x: f64, y: f64, z: f64) -> f32 {
        let ([under, over], t) = self.density.around(z);
        lerp(under.sample(x, y), over.sample(x, y), t)
    }

    /// The levels that are held for a box. One with no samples has none beyond it either.
    fn held(grid: Grid, levels: Levels) -> Levels {
        if grid.is_empty() { Levels::none(levels.step) } else { levels.grow(1) }
    }
}

impl Layer for Volume {
    const NAME: &'static str = "volume";
    const RASTER: bool = true;
    const STACKED: bool = true;
    const APRON: usize = 1;

    fn cut(&self, Window { grid, heights, .. }: Window) -> Self {
        let levels = heights.map_or(self.levels, |heights| Levels::within(heights, self.levels.step));
        let (held, outer) = (Self::held(grid, levels), grid.grow(1));
        Self {
            grid,
            levels,
            density: self.density.map(held, |slice| slice.view(outer)),
            materials: self.materials.map(held, |slice| slice.view(outer)),
        }
    }

    fn stitch(parts: &[&Self], Window { grid, .. }: Window) -> Self {
        let (levels, legend) = (parts[0].levels, parts[0].legend().clone());
        let (held, parts) = (Self::held(grid, levels), parts.iter().filter(|part| !part.grid.is_empty()));
        let density = Stack::from_fn(Legend::default(), held, |level| {
            Raster::join(parts.clone().map(|part| &part.density.slices()[level]), grid.grow(1))
        });
        let materials = Stack::from_fn(legend, held, |level| {
            Raster::join(parts.clone().map(|part| &part.materials.slices()[level]), grid.grow(1))
        });
        Self { grid, levels, density, materials }
    }

    fn patch(&mut self, _: Window, part: &Self, _: Window) {
        let shared = self.density.levels().intersect(part.density.levels());
        for level in (shared.first..).take(shared.count) {
            self.density.at_mut(level).overwrite(part.density.at(level));
            self.materials.at_mut(level).overwrite(part.materials.at(level));
        }
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        self.density.verify(grid)?;
        self.materials.slices().iter().try_for_each(|slice| {
            slice.verify_grid(grid)?;
            let rows = (0..slice.grid().height).map(|row| slice.row(row).iter().copied().fold(0, u16::max));
            self.legend().verify(rows)
        })
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.materials.legend]
    }

    fn bytes(&self) -> usize {
        self.density.bytes() + self.materials.slices().iter().map(Raster::held_bytes).sum::<usize>()
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(&(self.legend(), self.grid, self.levels));
        self.density.encode(writer);
        for (lengths, materials) in self.materials.slices().iter().map(Raster::runs) {
            writer.value(&lengths.len());
            writer.column(&lengths, |length| length.to_le_bytes());
            writer.column(&materials, |material| material.to_le_bytes());
        }
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, grid, levels): (Legend, Grid, Levels) = reader.value()?;
        let density = Stack::<Field>::decode(reader)?;
        let fits = |slice: &Field| slice.grid() == grid.grow(1);
        if density.levels() != Self::held(grid, levels) || !density.slices().iter().all(fits) {
            return Err(Error::new("its density does not fill its box"));
        }
        let slice = |_| {
            let count = reader.value()?;
            let (lengths, values) =
                (reader.column(count, u16::from_le_bytes)?, reader.column(count, u16::from_le_bytes)?);
            Raster::from_runs(grid.grow(1), &lengths, |run| values[run])
        };
        let slices = density.slices().iter().map(slice).collect::<Result<Vec<_>>>()?;
        let materials = Stack::from_fn(legend, density.levels(), |level| slices[level].clone());
        Ok(Self { grid, levels, density, materials })
    }
}
