//! Finds the floors and ceilings of a volume's caves, where vertical lines cross from rock to air.

use ecotone_core::{Field, Key, Levels, Mix, Result, Stack, Volume, Weights};
use glam::{DVec3, Vec3};

/// Metres under the ground above which a surface counts as the open ground, not as a cave's.
const MIN_DEPTH: f32 = 2.0;
/// The shortest that a normal is taken to be, so that it can be divided by where the density is level.
const MIN_NORMAL: f32 = 1e-6;

/// A plumb line's key, x and y.
pub(crate) type PlumbLine = (Key, f64, f64);

/// Where a plumb line crosses a floor or a ceiling.
#[derive(Clone, Copy)]
pub(crate) struct Surface {
    pub(crate) key: Key,
    pub(crate) at: DVec3,
    pub(crate) is_ceiling: bool,
    /// Away from the rock. It is not of unit length.
    pub(crate) normal: Vec3,
    pub(crate) normal_length: f32,
    /// The biomes there, if the stage has any.
    pub(crate) mix: Option<Mix>,
}

/// The layers in which surfaces are found.
pub(crate) struct Underground<'a> {
    pub(crate) volume: &'a Volume,
    pub(crate) ground: &'a Field,
    pub(crate) biomes: Option<&'a Stack<Weights>>,
    /// Those to search, at the volume's step.
    pub(crate) levels: Levels,
}

impl Underground<'_> {
    /// Visits each floor and ceiling that some lines cross. `progress` is told the share that is done at each level.
    pub(crate) fn each_surface(
        &self,
        lines: &[PlumbLine],
        progress: impl Fn(f32) -> Result<()>,
        mut visit: impl FnMut(Surface),
    ) -> Result<()> {
        let levels = self.levels;
        // All lines rise together, so that each slice is read once. This is each one's density a level down.
        let mut previous = vec![0.0; lines.len()];
        for (number, level) in (levels.first..).take(levels.count).enumerate() {
            progress(number as f32 / levels.count as f32)?;
            let slice = self.volume.density().at(level);
            for (&(key, x, y), previous) in lines.iter().zip(&mut previous) {
                let above = slice.sample(x, y);
                let below = std::mem::replace(previous, above);
                if number == 0 || (below > 0.0) == (above > 0.0) {
                    continue;
                }
                // Where the density, taken as linear between the levels, is 0.
                let z = (level as f64 - 1.0 + f64::from(below / (below - above))) * levels.step;
                if z as f32 > self.ground.sample(x, y) - MIN_DEPTH {
                    continue;
                }
                visit(self.surface(key.with(level as u64), DVec3::new(x, y, z), above > 0.0));
            }
        }
        Ok(())
    }

    fn surface(&self, key: Key, at: DVec3, is_ceiling: bool) -> Surface {
        // The density's fall along each axis, by central differences over one step.
        let half_step = self.levels.step / 2.0;
        let normal = Vec3::from(
            DVec3::AXES.map(|axis| self.density(at - axis * half_step) - self.density(at + axis * half_step)),
        );
        let mix = self.biomes.map(|biomes| biomes.nearest(at.z).sample(at.x, at.y));
        Surface { key, at, is_ceiling, normal, normal_length: normal.length().max(MIN_NORMAL), mix }
    }

    #[inline]
    fn density(&self, at: DVec3) -> f32 {
        self.volume.sample(at.x, at.y, at.z)
    }
}
