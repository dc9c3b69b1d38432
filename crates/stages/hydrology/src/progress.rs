//! Progress reports from the steps of a long run.

use ecotone_core::Result;
use ecotone_core::math::lerp;

/// One step's part of a run. The step counts from 0 to 1, and need not know what comes before or after it.
#[derive(Clone, Copy)]
pub(crate) struct Progress<'a> {
    report: &'a (dyn Fn(f32) -> Result<()> + Sync),
    start: f32,
    end: f32,
}

impl<'a> Progress<'a> {
    /// A whole run, which tells `report` the share that is done.
    pub(crate) fn new(report: &'a (dyn Fn(f32) -> Result<()> + Sync)) -> Self {
        Self { report, start: 0.0, end: 1.0 }
    }

    /// Says what share of this step is done. Fails once the run is cancelled.
    pub(crate) fn at(self, share: f32) -> Result<()> {
        (self.report)(self.share_of_run(share))
    }

    /// The part of this step between two shares of it.
    pub(crate) fn part(self, start: f32, end: f32) -> Self {
        Self { start: self.share_of_run(start), end: self.share_of_run(end), ..self }
    }

    fn share_of_run(self, share: f32) -> f32 {
        // Rounding must not carry it past the start of the next step.
        lerp(self.start, self.end, share).min(self.end)
    }
}
