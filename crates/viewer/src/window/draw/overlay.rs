//! A drawing's shapes, painted over the map.

use ecotone::{Geometry, Rect};
use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Stroke, vec2};

use super::pointer::{middle, sides};
use super::{Pen, Tool};
use crate::model::{DrawnShape, Project};
use crate::window::graph::CHANGED;
use crate::window::map::Projection;

const INK: Color32 = Color32::from_rgb(0xff, 0x7a, 0xd0);
const UNSOUND: Color32 = Color32::from_rgb(0xff, 0x40, 0x30);
/// The most shapes that are painted at once, and the most that are named.
const MAX_SHAPES: usize = 5000;
const MAX_NAMED: usize = 100;

impl Pen {
    /// `visible` is the map's area, and `pointer` the spot under the pointer.
    pub(crate) fn paint(
        &self,
        painter: &Painter,
        view: Projection,
        visible: Rect,
        pointer: Option<[f64; 2]>,
        project: &Project,
    ) {
        let Some(open) = project.drawings().get(self.drawing) else { return };
        let is_seen = |shape: &DrawnShape| {
            shape.feature.as_ref().is_none_or(|it| !it.bounds().grow(1.0).intersect(visible).is_empty())
        };
        let seen: Vec<_> = open
            .shapes
            .iter()
            .enumerate()
            .filter(|(number, shape)| Some(*number) != self.chosen && is_seen(shape))
            .take(MAX_SHAPES)
            .collect();
        for (_, shape) in &seen {
            paint_shape(
                painter,
                view,
                shape,
                if shape.feature.is_some() { INK } else { UNSOUND },
                seen.len() <= MAX_NAMED,
            );
        }

        if let Some(shape) = self.chosen.and_then(|chosen| open.shapes.get(chosen)) {
            let points = self.drag.as_ref().map_or(&shape.points, |drag| &drag.points);
            match self.drag {
                Some(_) => outline(painter, view, shape.geometry, points, CHANGED),
                None => paint_shape(painter, view, shape, CHANGED, true),
            }
            sides(shape.geometry, points)
                .for_each(|(_, ends)| dot(painter, view.on_screen(middle(ends)), 2.5, CHANGED));
            points
                .iter()
                .flatten()
                .for_each(|point| dot(painter, view.on_screen(*point), 4.5, Color32::WHITE));
        }
        if self.tool != Tool::Select {
            let points: Vec<[f64; 2]> = self.points.iter().copied().chain(pointer).collect();
            let geometry = if let Tool::New(geometry) = self.tool { geometry } else { Geometry::Polygon };
            outline(painter, view, geometry, std::slice::from_ref(&points), Color32::WHITE);
            points.iter().for_each(|point| dot(painter, view.on_screen(*point), 3.5, Color32::WHITE));
        }
    }
}

fn paint_shape(painter: &Painter, view: Projection, shape: &DrawnShape, colour: Color32, is_named: bool) {
    outline(
        painter,
        view,
        shape.geometry,
        shape.feature.as_ref().map_or(&shape.points, |it| it.outlines()),
        colour,
    );
    let Some(start) = shape.points.iter().flatten().next().map(|start| view.on_screen(*start)) else {
        return;
    };
    // A line's dot shows where it starts.
    if shape.geometry != Geometry::Polygon {
        dot(painter, start, if shape.geometry == Geometry::Point { 5.0 } else { 3.0 }, colour);
    }
    if let Some(kind) = shape.properties.get("kind").filter(|_| is_named) {
        // A line often starts on a point, whose name it would hide.
        let start = match shape.geometry {
            Geometry::Line => view.on_screen(shape.points[0][shape.points[0].len() / 2]),
            _ => start,
        };
        for (offset, colour) in [(vec2(8.0, 7.0), Color32::BLACK), (vec2(7.0, 6.0), colour)] {
            painter.text(start + offset, Align2::LEFT_TOP, kind, FontId::proportional(13.0), colour);
        }
    }
}

/// With a dark edge, which shows on snow too.
fn outline(
    painter: &Painter,
    view: Projection,
    geometry: Geometry,
    points: &[Vec<[f64; 2]>],
    colour: Color32,
) {
    for stroke in [Stroke::new(3.5, Color32::from_black_alpha(140)), Stroke::new(1.8, colour)] {
        sides(geometry, points)
            .for_each(|(_, ends)| _ = painter.line_segment(ends.map(|end| view.on_screen(end)), stroke));
    }
}

fn dot(painter: &Painter, at: Pos2, radius: f32, colour: Color32) {
    painter.circle(at, radius, colour, Stroke::new(1.0, Color32::BLACK));
}
