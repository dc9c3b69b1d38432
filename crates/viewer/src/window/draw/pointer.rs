//! What the pointer and the keys do to a drawing. A change is made when a drag ends, so each is one step to undo.

use ecotone::Geometry;
use eframe::egui::{Key, PointerButton, Pos2, Response, Ui};

use super::{Pen, Tool};
use crate::model::{DrawnShape, Project};
use crate::window::map::{Projection, tidy};

/// How near the pointer must be to take hold of something, in points of the screen.
const GRIP: f32 = 8.0;

/// A shape that is being moved, or one point of it.
pub(super) struct Drag {
    /// Its points as they are now.
    pub(super) points: Vec<Vec<[f64; 2]>>,
    /// The ring and the number of the point, unless all move.
    point: Option<[usize; 2]>,
    /// Where the pointer last was.
    at: [f64; 2],
}

/// Each side of a shape: its ring, the number of the point that ends it or would, and its two ends.
pub(super) fn sides(
    geometry: Geometry,
    points: &[Vec<[f64; 2]>],
) -> impl Iterator<Item = ([usize; 2], [[f64; 2]; 2])> {
    points.iter().enumerate().flat_map(move |(number, ring)| {
        let ends = ring.iter().skip(1).chain(ring.first().filter(|_| geometry == Geometry::Polygon));
        ring.iter().zip(ends).enumerate().map(move |(at, (from, to))| ([number, at + 1], [*from, *to]))
    })
}

pub(super) fn middle([from, to]: [[f64; 2]; 2]) -> [f64; 2] {
    [0, 1].map(|axis| (from[axis] + to[axis]) / 2.0)
}

/// The ring and the number of a shape's point that is under the pointer.
fn point_at(shape: &DrawnShape, pointer: Pos2, view: Projection) -> Option<[usize; 2]> {
    let all =
        shape.points.iter().enumerate().flat_map(|(ring, points)| {
            points.iter().enumerate().map(move |(at, point)| ([ring, at], *point))
        });
    let gaps = all.map(|(place, point)| (view.on_screen(point).distance(pointer), place));
    gaps.filter(|(gap, _)| *gap < GRIP).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, place)| place)
}

/// How far the pointer is from a shape's outline, if it has hold of it. Anywhere in a polygon will do, but an outline wins.
fn grip(shape: &DrawnShape, pointer: Pos2, view: Projection) -> Option<f32> {
    let outlines = shape.feature.as_ref().map_or(&shape.points[..], |feature| feature.outlines());
    let to_side = |(_, ends): (_, [[f64; 2]; 2])| {
        let [from, to] = ends.map(|end| view.on_screen(end));
        let along = ((pointer - from).dot(to - from) / from.distance_sq(to).max(1e-6)).clamp(0.0, 1.0);
        from.lerp(to, along).distance(pointer)
    };
    // A point is favoured, since lines often end on one.
    let to_point = shape.points.iter().flatten().take(1).map(|point| {
        view.on_screen(*point).distance(pointer)
            - if shape.geometry == Geometry::Point { GRIP / 2.0 } else { 0.0 }
    });
    let gap = sides(shape.geometry, outlines).map(to_side).chain(to_point).fold(f32::MAX, f32::min);
    let is_inside = || shape.feature.as_ref().is_some_and(|it| it.holds(view.in_world(pointer)));
    if gap < GRIP { Some(gap) } else { is_inside().then_some(GRIP) }
}

impl Pen {
    /// Acts on this frame's input to the map. Returns whether it has hold of something, so that the map does not pan.
    pub(crate) fn handle(
        &mut self,
        ui: &Ui,
        response: &Response,
        view: Projection,
        project: &mut Project,
    ) -> bool {
        self.follow(project);
        if project.drawings().is_empty() {
            return false;
        }
        let is_typing = ui.memory(|memory| memory.focused().is_some());
        let pressed = |key: Key| !is_typing && ui.input(|input| input.key_pressed(key));
        if pressed(Key::Escape) {
            self.drag = None;
            self.take_up(Tool::Select);
        }
        match self.tool {
            Tool::Select => {
                self.select(ui, response, view, pressed(Key::Delete) || pressed(Key::Backspace), project)
            }
            _ => {
                pressed(Key::Backspace).then(|| self.points.pop());
                self.trace(response, view, pressed(Key::Enter), project);
            }
        }
        self.drag.is_some()
    }

    /// Adds a point to the shape that is being drawn, or finishes that.
    fn trace(&mut self, response: &Response, view: Projection, is_entered: bool, project: &mut Project) {
        let clicked = response.interact_pointer_pos().filter(|_| response.clicked());
        // A second click on the last point is a double click.
        let is_repeat = clicked
            .zip(self.points.last())
            .is_some_and(|(at, last)| view.on_screen(*last).distance(at) < GRIP / 2.0);
        self.points.extend(clicked.filter(|_| !is_repeat).map(|at| tidy(view.in_world(at))));
        let is_ended = is_entered || is_repeat || response.secondary_clicked();
        let kind = if self.kind.trim().is_empty() { "shape" } else { self.kind.trim() };
        match (self.tool, self.points.len(), self.chosen) {
            (Tool::New(geometry @ Geometry::Point), 1, _) => {
                self.chosen = Some(project.draw(self.drawing, kind, geometry, &self.points))
            }
            (Tool::New(geometry @ Geometry::Line), 2.., _)
            | (Tool::New(geometry @ Geometry::Polygon), 3.., _)
                if is_ended =>
            {
                self.chosen = Some(project.draw(self.drawing, kind, geometry, &self.points));
            }
            (Tool::Hole, 3.., Some(chosen)) if is_ended => {
                let mut rings = project.drawings()[self.drawing].shapes[chosen].points.clone();
                rings.push(self.points.clone());
                project.reshape(self.drawing, chosen, &rings);
            }
            _ => return,
        }
        self.take_up(Tool::Select);
    }

    /// Chooses, moves and deletes.
    fn select(
        &mut self,
        ui: &Ui,
        response: &Response,
        view: Projection,
        is_deleted: bool,
        project: &mut Project,
    ) {
        let shapes = &project.drawings()[self.drawing].shapes;
        let pointer = response.interact_pointer_pos();
        if let Some(pointer) = pointer.filter(|_| response.clicked()) {
            // Of equals the last, which lies on top.
            let held = shapes
                .iter()
                .enumerate()
                .rev()
                .filter_map(|(number, shape)| Some((grip(shape, pointer, view)?, number)));
            self.chosen = held.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, number)| number);
        }
        let Some((chosen, shape)) = self.chosen.map(|chosen| (chosen, &shapes[chosen])) else { return };

        if response.drag_started_by(PointerButton::Primary) {
            self.drag = ui
                .input(|input| input.pointer.press_origin())
                .and_then(|start| Drag::new(shape, start, view));
        }
        if let Some((drag, pointer)) = self.drag.as_mut().zip(pointer) {
            drag.move_to(view.in_world(pointer));
        }
        let removed = pointer
            .filter(|_| response.secondary_clicked())
            .and_then(|pointer| without_point(shape, point_at(shape, pointer, view)?));
        if is_deleted {
            project.erase(self.drawing, chosen);
            self.release();
        } else if let Some(points) =
            self.drag.take_if(|_| !response.dragged()).map(|drag| drag.points).or(removed)
        {
            let is_new = |point: &[f64; 2]| !shape.points.iter().flatten().any(|old| old == point);
            let tidied: Vec<Vec<_>> = points
                .iter()
                .map(|ring| ring.iter().map(|it| if is_new(it) { tidy(*it) } else { *it }).collect())
                .collect();
            project.reshape(self.drawing, chosen, &tidied);
        }
    }
}

impl Drag {
    /// Takes hold of a point, of a new one in the middle of a side, or of the whole shape.
    fn new(shape: &DrawnShape, pointer: Pos2, view: Projection) -> Option<Self> {
        let mut drag = Self {
            points: shape.points.clone(),
            point: point_at(shape, pointer, view),
            at: view.in_world(pointer),
        };
        let side = sides(shape.geometry, &shape.points)
            .find(|(_, ends)| view.on_screen(middle(*ends)).distance(pointer) < GRIP);
        if let Some(([ring, at], ends)) = side.filter(|_| drag.point.is_none()) {
            drag.points[ring].insert(at, middle(ends));
            drag.point = Some([ring, at]);
        }
        (drag.point.is_some() || grip(shape, pointer, view).is_some()).then_some(drag)
    }

    fn move_to(&mut self, at: [f64; 2]) {
        let from = std::mem::replace(&mut self.at, at);
        let shift = |point: &mut [f64; 2]| *point = [0, 1].map(|axis| point[axis] + at[axis] - from[axis]);
        match self.point {
            Some([ring, number]) => shift(&mut self.points[ring][number]),
            None => self.points.iter_mut().flatten().for_each(shift),
        }
    }
}

/// A shape's points but for one, unless too few would be left. A hole with too few goes.
fn without_point(shape: &DrawnShape, [ring, at]: [usize; 2]) -> Option<Vec<Vec<[f64; 2]>>> {
    let mut points = shape.points.clone();
    points[ring].remove(at);
    let least = if shape.geometry == Geometry::Polygon { 3 } else { 2 };
    (points[0].len() >= least).then(|| points.into_iter().filter(|ring| ring.len() >= least).collect())
}
