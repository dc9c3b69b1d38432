//! Where an engine's terrain lies, and how it holds heights.

use ecotone_core::Rect;

/// Whether an engine's f32 positions would be coarser than 4 mm in an area, so that it should be moved to the origin.
pub(crate) fn is_far(Rect { x0, y0, x1, y1 }: Rect) -> bool {
    [x0, y0, x1, y1].iter().any(|edge| edge.abs() > 65536.0)
}

/// Heights as 16-bit samples.
#[derive(Clone, Copy)]
pub(crate) struct HeightEncoding {
    /// The height of sample 0, and the metres from each to the next.
    pub(crate) bottom: f64,
    pub(crate) step: f64,
}

impl HeightEncoding {
    pub(crate) fn sample(self, height: f32) -> u16 {
        ((f64::from(height) - self.bottom) / self.step).round() as u16
    }
}
