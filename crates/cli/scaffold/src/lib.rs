//! A stage for Ecotone. Its doc comments, defaults and limits are what `stages MyStage` shows.

use ecotone_core::math::{floor, lerp, smoothstep};
use ecotone_core::{Field, Input, Job, Param, Reach, Result, Setup, Stage, register_stage, settings};

/// Cuts slopes into level steps, like rice terraces.
#[settings]
pub struct MyStage {
    /// The heights to cut.
    input: Input<Field>,
    /// The height of one step, in metres.
    #[setting(default = 6, min = 0.01)]
    rise: f32,
    /// The share of each step that is level.
    #[setting(default = 0.7, min = 0, max = 1)]
    tread: f32,
    /// From 0, which leaves the ground alone, to 1.
    #[setting(default = 1, min = 0, max = 1)]
    strength: Param,
}

impl Stage for MyStage {
    type Output = Field;
    type Section = ();

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        // Each sample depends on the inputs at that spot alone, so there is no reach.
        let (input, strength) = (setup.read(&self.input, Reach::NONE), setup.param(&self.strength));
        Ok(Job::area(move |context| {
            Ok(context.get(input).zip(&context.field(strength), |height, strength| {
                let steps = height / self.rise;
                let below = floor(steps.into()) as f32;
                lerp(
                    height,
                    (below + smoothstep(self.tread, 1.0, steps - below)) * self.rise,
                    strength.clamp(0.0, 1.0),
                )
            }))
        }))
    }
}

register_stage!(MyStage);
