//! What edits do to paths: each keeps its course, and moves up or down with the ground.
//!
//! A window holds the whole of each path that touches it, so strokes far outside it count too.

use std::sync::Arc;

use ecotone_core::math::lerp;
use ecotone_core::{Grid, Path, Paths, Rect, Vertex};
use ecotone_engine::{Port, Result, Role};

use crate::editor::Editor;
use crate::stroke::{Action, Stroke};

/// The points of a path whose footing is made together.
const POINTS_AT_ONCE: usize = 32;
/// A smooth stroke whose radius is this many segments long is followed closely enough by their ends.
const SEGMENTS_IN_RADIUS: f64 = 5.0;

impl Editor<'_> {
    /// A layer of paths after the strokes.
    pub(crate) fn paths(&self, port: Port, before: &Paths) -> Result<Paths> {
        let is_water = self.targets.graph.role_of(port) == Some(Role::Rivers);
        let mut paths = before.to_vec();
        // A lake's outline stays level.
        for path in paths.iter_mut().filter(|path| !(is_water && path.encloses)) {
            let follow = || self.follow(path, is_water);
            path.vertices = match self.followed {
                Some((revision, followed)) => followed.get_or_make(revision, port, path, follow)?,
                None => follow()?,
            };
        }
        Ok(Paths::new(before.legend().clone(), paths))
    }

    fn follow(&self, path: &Path, is_water: bool) -> Result<Arc<[Vertex]>> {
        let strokes = self.earthworks_in(path.bounds().grow(self.step()));
        if strokes.is_empty() {
            return Ok(Arc::clone(&path.vertices));
        }
        let mut vertices = divided(&path.vertices, &strokes, self.step());
        for stretch in vertices.chunks_mut(POINTS_AT_ONCE) {
            let spot = |it: &Vertex| Rect::new(it.x, it.y, it.x, it.y).grow(self.step());
            let touched =
                stretch.iter().map(spot).filter(|spot| strokes.iter().any(|stroke| stroke.touches(*spot)));
            let Some(area) = touched.reduce(|a, b| a.union(b)) else { continue };
            let Some(footing) = self.over(area).footing(Grid::cover(area, self.step()), true)? else {
                continue;
            };
            for vertex in stretch {
                let Some([before, after]) = footing.ground(vertex.x, vertex.y) else { continue };
                let balls = strokes.iter().filter(|it| !is_water && it.share(vertex.x, vertex.y) < 1.0);
                // A ball that is dug out of a volume leaves the ground's own height as it was.
                let after = balls.fold(after, |floor, ball| match ball.action {
                    Action::Hollow(z) => ball.cut(z, floor, ball.share(vertex.x, vertex.y) as f32),
                    _ => floor,
                });
                // It sinks no further than to the water's surface, and a river does not climb a mound.
                let afloat =
                    footing.surface(vertex.x, vertex.y).map_or(f32::MIN, |surface| surface.min(vertex.z));
                let followed = (vertex.z + (after - before)).max(afloat);
                vertex.z = if is_water { followed.min(vertex.z) } else { followed };
            }
        }
        Ok(vertices.into())
    }
}

/// A line with a point at every `step` wherever a stroke is too small or too sheer for its own points to follow.
fn divided(line: &[Vertex], strokes: &[Stroke], step: f64) -> Vec<Vertex> {
    let mut points = Vec::new();
    for (a, b) in line.iter().zip(&line[1..]) {
        let length = a.distance(b);
        let is_sharp = |it: &Stroke| {
            it.radius < SEGMENTS_IN_RADIUS * length
                || matches!(it.action, Action::Crater(_) | Action::Hollow(_))
        };
        let is_cut = strokes
            .iter()
            .any(|it| is_sharp(it) && it.touches(Rect::between([a.x, a.y], [b.x, b.y]).grow(step)));
        let parts = if is_cut { (length / step).ceil() as usize } else { 1 };
        points.push(*a);
        for share in (1..parts).map(|part| part as f64 / parts as f64) {
            let between = |from: f32, to: f32| lerp(from, to, share as f32);
            let (x, y) = (a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share);
            let mut point = Vertex::new(x, y, between(a.z, b.z), between(a.width, b.width));
            point.depth = between(a.depth, b.depth);
            points.push(point);
        }
    }
    points.extend(line.last());
    points
}
