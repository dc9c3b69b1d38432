//! The `Moisture` stage.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Grid, Input, Job, Param, Reach, Result, Role, Setup, Stage, settings};

use crate::climate::wind::Upwind;

/// Moisture from 0 to 1: higher near water, and lower in the rain shadow of high ground.
///
/// `distance` is the metres to water, which stops at `reach`. Both are worked out 24 times to a
/// `reach`, so water much narrower than that is not seen.
#[settings]
pub(crate) struct Moisture {
    /// The heights. Ground under the sea is water.
    ground: Input<Field>,
    /// Further water, wherever this field is above 0.
    water: Option<Input<Field>>,
    /// The moisture far from water and out of any shadow. Noise here makes wet and dry regions.
    #[setting(default = 0.4)]
    base: Param,
    /// What the water's edge adds.
    #[setting(default = 0.4, min = 0, max = 1)]
    shore: f32,
    /// How far water moistens and a rain shadow falls, in metres.
    #[setting(default = 2000, min = 1, max = 1000000)]
    reach: f64,
    /// The compass bearing that the rain comes from: 0 is north, and 270 west.
    #[setting(default = 270, min = 0, max = 360)]
    from: f64,
    /// The share of the moisture that a full rain shadow takes.
    #[setting(default = 0.6, min = 0, max = 1)]
    shadow: f32,
    /// How far above a spot the ground upwind must rise to cast a full shadow, in metres.
    #[setting(default = 300, min = 0.01)]
    barrier: f32,
}

impl Stage for Moisture {
    type Output = (Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["moisture", "distance"];
    const ROLES: &'static [Option<Role>] = &[None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let upwind = Upwind::new(setup, &self.ground, self.from, self.reach);
        let water = self
            .water
            .as_ref()
            .map(|water| setup.read(water, Reach::metres(self.reach).plus_samples(4).coarse(upwind.step)));
        let (base, sea, reach) =
            (setup.param(&self.base), setup.world().sea_level.unwrap_or(f32::MIN), self.reach as f32);
        Ok(Job::area(move |context| {
            let (fine, grid) = (context.grid(), context.grid().undersampled(upwind.step));
            let mut wet = context
                .get(upwind.ground)
                .view(grid.grow((self.reach / grid.step) as usize))
                .map(|height| height < sea);
            if let Some(water) = water {
                wet = wet.zip(context.get(water), |wet, depth| wet || depth > 0.0);
            }
            let distance = distance_to(&wet, grid, reach);
            let shadow = upwind.greatest(context, grid, |above, away| {
                smoothstep(0.0, self.barrier, above) * smoothstep(reach, 0.3 * reach, away)
            });
            let near = distance
                .map(|distance| self.shore * (1.0 - distance / reach) * (1.0 - distance / reach))
                .resample(fine);
            let moisture = context.field(base).zip(&near, |base, near| base + near);
            let moisture = moisture.zip(&shadow.resample(fine), |moisture, shadow| {
                (moisture * (1.0 - self.shadow * shadow)).clamp(0.0, 1.0)
            });
            Ok((moisture, distance.resample(fine).map(|distance| distance.clamp(0.0, reach))))
        }))
    }
}

/// The exact distance to the nearest wet sample, up to `reach`: first along rows, then across them.
fn distance_to(wet: &ecotone_core::Raster<bool>, grid: Grid, reach: f32) -> Field {
    let margin = (wet.grid().width - grid.width) / 2;
    let along_rows =
        Field::from_rows(Grid { x0: grid.x0, width: grid.width, ..wet.grid() }, |number, row| {
            for (square, window) in row.iter_mut().zip(wet.row(number).windows(2 * margin + 1)) {
                let nearest = (0..=margin).find(|away| window[margin - away] || window[margin + away]);
                *square = nearest.map_or(f32::MAX, |away| (away * away) as f32);
            }
        });
    Field::from_rows(grid, |number, row| {
        row.fill(f32::MAX);
        for other in 0..=2 * margin {
            let across = (other.abs_diff(margin) * other.abs_diff(margin)) as f32;
            row.iter_mut()
                .zip(along_rows.row(number + other))
                .for_each(|(least, along)| *least = least.min(along + across));
        }
        row.iter_mut().for_each(|square| *square = (square.sqrt() * grid.step as f32).min(reach));
    })
}
