//! The `Temperature` stage.

use std::f64::consts::PI;

use ecotone_core::math::{lerp, libm};
use ecotone_core::{Error, Field, Input, Job, Param, Reach, Result, Role, Setup, Stage, settings};

/// Temperature in degrees Celsius, from latitude and height.
///
/// It falls from the equator to a pole on each side, and beyond a pole it rises again.
#[settings]
pub(crate) struct Temperature {
    /// The heights.
    ground: Input<Field>,
    /// The y of the equator, in metres. Without this, the middle of a finite world, or 0.
    equator: Option<f64>,
    /// Metres from the equator to a pole. Without this, half a finite world's height.
    #[setting(min = 1)]
    pole: Option<f64>,
    /// The temperature at sea level, at a pole and at the equator.
    #[setting(default = (-12, 30), labels = ["at the poles", "at the equator"])]
    range: (f32, f32),
    /// Degrees lost for each kilometre above the sea. A small world needs more than Earth's 6.5 for snowy peaks.
    #[setting(default = 6.5)]
    lapse: f32,
    /// Degrees to add, such as noise that bends the belts.
    #[setting(default = 0)]
    offset: Param,
}

impl Stage for Temperature {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let world = setup.world();
        let middle = world.bounds.map(|bounds| bounds.height() / 2.0);
        let pole = self
            .pole
            .or(middle)
            .ok_or_else(|| Error::new("an endless world must say how far the pole is").at("pole"))?;
        if world
            .wrap
            .y
            .is_some_and(|period| (period / 2.0 / pole - (period / 2.0 / pole).round().max(1.0)).abs() > 1e-6)
        {
            return Err(Error::new(
                "it must divide half the world's height, or there is a seam where the world wraps",
            )
            .at("pole"));
        }
        let (equator, sea) = (self.equator.or(middle).unwrap_or(0.0), world.sea_level.unwrap_or(0.0));
        let (ground, offset) = (setup.read(&self.ground, Reach::NONE), setup.param(&self.offset));
        Ok(Job::area(move |context| {
            let (grid, ground, offset) = (context.grid(), context.get(ground), context.field(offset));
            Ok(Field::from_rows(grid, |number, row| {
                // Sunlight goes with the cosine of latitude; this is its square, which is level at the poles too.
                let warmth = (0.5 + 0.5 * libm::cos(PI * (grid.y(number) - equator) / pole)) as f32;
                let at_sea = lerp(self.range.0, self.range.1, warmth);
                for (degrees, (height, offset)) in
                    row.iter_mut().zip(ground.row(number).iter().zip(offset.row(number)))
                {
                    *degrees = at_sea - self.lapse * (height - sea).max(0.0) / 1000.0 + offset;
                }
            }))
        }))
    }
}
