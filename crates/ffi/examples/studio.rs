//! A studio's own library: all of the C interface, with a stage of its own linked in.
//!
//! In a crate of yours, set `crate-type = ["cdylib"]` or `["staticlib"]`, and name the crates that hold your stages likewise.

use ecotone_core::{Field, Input, Job, Reach, Result, Setup, Stage, register_stage, settings};
// Naming a crate is what links it.
use ecotone_ffi as _;

/// Turns hills into hollows.
#[settings]
pub struct Inverted {
    /// The heights. None may be over `top`.
    input: Input<Field>,
    /// The height that becomes 0.
    top: f32,
}

impl Stage for Inverted {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        assert!(self.top >= 0.0, "a stage with a bug, for the tests of the border");
        let input = setup.read(&self.input, Reach::NONE);
        Ok(Job::area(move |context| Ok(context.get(input).map(|height| self.top - height))))
    }
}

register_stage!(Inverted);
