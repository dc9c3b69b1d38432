//! The `Coarse` stage.

use ecotone_core::{Field, Input, Job, Reach, Result, Setup, Stage, settings};

/// Has a field, and all that it is made from, worked out at a coarser step, and interpolates that.
///
/// At four times the step it costs about a sixteenth. It may overshoot a little beside a sharp change.
#[settings]
pub(crate) struct Coarse {
    /// The field.
    input: Input<Field>,
    /// Metres between the spots at which it is worked out.
    #[setting(min = 0.001, max = 1000000)]
    resolution: f64,
}

impl Stage for Coarse {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.input, Reach::samples(2).coarse(setup.world().fit(self.resolution)));
        Ok(Job::area(move |context| Ok(context.get(input).resample(context.grid()))))
    }
}
