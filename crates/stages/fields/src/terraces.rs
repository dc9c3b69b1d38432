//! The `Terraces` stage.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{Field, Input, Job, Param, Reach, Result, Setup, Stage, settings};

/// Cuts slopes into level treads with risers between them.
#[settings]
pub(crate) struct Terraces {
    /// The heights.
    input: Input<Field>,
    /// The metres from one tread to the next. Where a field makes it 0 or less, there are none.
    #[setting(min = 0.001)]
    height: Param,
    /// The share of each step's width that its riser takes. Near 0 it is a wall.
    #[setting(default = 0.3, min = 0, max = 1)]
    riser: Param,
    /// The height of one of the treads. Noise makes them waver.
    #[setting(default = 0)]
    offset: Param,
    /// The share of the change that is made: none where it is 0, and all where it is 1.
    #[setting(default = 1, min = 0, max = 1)]
    mask: Param,
}

impl Stage for Terraces {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.input, Reach::NONE);
        let params = [&self.height, &self.riser, &self.offset, &self.mask].map(|param| setup.param(param));
        Ok(Job::area(move |context| {
            let [height, riser, offset, mask] = params.map(|param| context.field(param));
            let fields = [context.get(input), &height, &riser, &offset, &mask];
            Ok(Field::combine(fields, context.simd(), terraced))
        }))
    }
}

/// Each riser stands halfway between two treads, so that as much is filled as is cut.
#[inline(always)]
fn terraced([ground, height, riser, offset, mask]: [f32; 5]) -> f32 {
    let steps = (ground - offset) / height;
    let half = riser.clamp(0.0, 1.0) / 2.0;
    let stepped =
        offset + height * (steps.floor() + smoothstep(0.5 - half, 0.5 + half, steps - steps.floor()));
    if height > 1e-6 { fade(ground, stepped, mask) } else { ground }
}

/// Exactly `after` where the mask is full, so that a tread is level.
#[inline(always)]
fn fade(before: f32, after: f32, mask: f32) -> f32 {
    if mask >= 1.0 { after } else { lerp(before, after, mask.clamp(0.0, 1.0)) }
}
