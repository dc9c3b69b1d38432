//! Roads, rivers and other paths, as the points of an engine's splines.

use std::ops::Range;

use ecotone_core::{Path, Rect};
use ecotone_engine::Result;
use serde::Serialize;

use crate::out::OutputFolder;
use crate::records::line;
use crate::scene::Scene;

const FILE: &str = "splines.json";

#[derive(Serialize)]
struct Splines<'a> {
    splines: Vec<Spline<'a>>,
}

#[derive(Serialize)]
struct Spline<'a> {
    /// Its output.
    layer: &'a str,
    kind: &'a str,
    /// As text, because many JSON readers round large numbers.
    id: String,
    /// Whether its last point is its first again.
    closed: bool,
    /// Three numbers to a point, in the engine's axes and unit.
    points: Vec<f64>,
    /// In metres, at each point.
    widths: Vec<f32>,
}

/// Writes the parts of paths that lie in the area, and returns the file's name. `place` turns the world's metres into the engine's.
pub(crate) fn write(
    scene: &Scene,
    out: &OutputFolder,
    place: impl Fn([f64; 3]) -> [f64; 3],
) -> Result<&'static str> {
    let mut splines = Vec::new();
    for (layer, paths) in &scene.paths {
        for path in paths.iter() {
            for run in runs_within(path, scene.window.area) {
                let vertices = &path.vertices[run];
                let points = vertices.iter().flat_map(|it| place([it.x, it.y, it.z.into()]));
                splines.push(Spline {
                    layer,
                    kind: &paths.kind(path).name,
                    id: path.id.to_string(),
                    closed: path.encloses && vertices.len() == path.vertices.len(),
                    points: points.map(|at| (at * 1e3).round() / 1e3 + 0.0).collect(),
                    widths: vertices.iter().map(|it| it.width).collect(),
                });
            }
        }
    }
    out.write(FILE, line(&Splines { splines }).as_bytes()).map(|()| FILE)
}

/// The vertices of each stretch of segments whose boxes reach into an area.
fn runs_within(path: &Path, area: Rect) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (first, pair) in path.vertices.windows(2).enumerate() {
        let around = Rect::between(pair[0].point(), pair[1].point()).grow(1e-6);
        match runs.last_mut() {
            _ if around.intersect(area).is_empty() => {}
            Some(run) if run.end == first + 1 => run.end += 1,
            _ => runs.push(first..first + 2),
        }
    }
    runs
}
