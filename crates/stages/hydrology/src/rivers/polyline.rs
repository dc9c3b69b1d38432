//! A river's points, seen from above.

use ecotone_core::{Field, Vertex};
use glam::DVec2;

pub(crate) fn position(vertex: &Vertex) -> DVec2 {
    DVec2::new(vertex.x, vertex.y)
}

/// The unit vector downstream at a point, taken over `span` points to each side. Its `perp` points left.
pub(crate) fn heading(line: &[Vertex], at: usize, span: usize) -> DVec2 {
    let from = &line[at.saturating_sub(span)];
    let to = &line[(at + span).min(line.len() - 1)];
    (position(to) - position(from)) / from.distance(to).max(1e-9)
}

/// The ground's height at a point, or at its edge if the point is beyond that.
pub(crate) fn height_at(ground: &Field, point: DVec2) -> f32 {
    let (x, y) = ground.clamp(point.x, point.y);
    ground.sample(x, y)
}
