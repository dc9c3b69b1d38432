//! Drawing on the map: the tools and the chosen shape's properties here, and what the pointer does in [`pointer`].

mod overlay;
mod pointer;

use ecotone::Geometry;
use eframe::egui::{Button, Grid, ScrollArea, TextEdit, Ui};
use pointer::Drag;

use super::widgets::text_box;
use crate::model::Project;

/// What a click on the map does.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tool {
    #[default]
    Select,
    New(Geometry),
    /// Adds a ring to the chosen polygon.
    Hole,
}

#[derive(Default)]
pub(crate) struct Pen {
    /// The number of the drawing.
    drawing: usize,
    tool: Tool,
    /// That of the next shape.
    kind: String,
    /// The points so far of a shape that is being drawn.
    points: Vec<[f64; 2]>,
    /// The number of the chosen shape.
    chosen: Option<usize>,
    drag: Option<Drag>,
    /// The name and the value of a property that is being added.
    property: [String; 2],
    /// Why a drawing could not be started.
    error: Option<String>,
}

impl Pen {
    pub(crate) fn hint(&self) -> &'static str {
        match self.tool {
            Tool::Select if self.chosen.is_some() => {
                "Drag the shape or a point; drag a small dot to add a point; right-click a point to remove it; Delete removes the shape"
            }
            Tool::Select => "Click a shape to choose it; drag to pan",
            Tool::New(Geometry::Point) => "Click to put a point; Esc to stop",
            _ => "Click each point; Enter or a right click to finish; Backspace takes one back; Esc to stop",
        }
    }

    /// Lets go of the chosen shape, since after an undo its number may be another's.
    pub(crate) fn release(&mut self) {
        self.chosen = None;
        self.drag = None;
    }

    /// Lets go of what a load has taken away.
    fn follow(&mut self, project: &Project) {
        self.drawing = self.drawing.min(project.drawings().len().saturating_sub(1));
        let count = project.drawings().get(self.drawing).map_or(0, |open| open.shapes.len());
        if self.chosen.is_some_and(|chosen| chosen >= count) {
            self.release();
        }
    }

    fn take_up(&mut self, tool: Tool) {
        self.tool = tool;
        self.points.clear();
    }

    pub(crate) fn panel(&mut self, ui: &mut Ui, project: &mut Project) {
        self.follow(project);
        ui.add_space(4.0);
        ui.heading("Draw");
        let Some(open) = project.drawings().get(self.drawing) else {
            ui.label("The pipeline has no drawing with a file that can be read.");
            if ui
                .button("Start a drawing")
                .on_hover_text("Writes an empty GeoJSON file, and has a `Drawing` stage read it")
                .clicked()
            {
                self.error = project.start_drawing().err().map(|error| error.to_string());
            }
            self.error.iter().for_each(|error| _ = ui.colored_label(ui.visuals().error_fg_color, error));
            return;
        };
        ui.weak(open.file.display().to_string());
        ui.horizontal_wrapped(|ui| {
            for (number, other) in
                project.drawings().iter().enumerate().filter(|_| project.drawings().len() > 1)
            {
                ui.selectable_value(&mut self.drawing, number, &other.stage)
                    .clicked()
                    .then(|| self.release());
            }
        });
        self.tools(ui, project);
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.properties(ui, project));
    }

    fn tools(&mut self, ui: &mut Ui, project: &Project) {
        let shapes = &project.drawings()[self.drawing].shapes;
        ui.horizontal(|ui| {
            let new = [Geometry::Point, Geometry::Line, Geometry::Polygon].map(Tool::New);
            let has_polygon = self.chosen.is_some_and(|chosen| shapes[chosen].geometry == Geometry::Polygon);
            for (tool, name) in [
                (Tool::Select, "Select"),
                (new[0], "Point"),
                (new[1], "Line"),
                (new[2], "Polygon"),
                (Tool::Hole, "Hole"),
            ] {
                if ui
                    .add_enabled(
                        tool != Tool::Hole || has_polygon,
                        Button::selectable(self.tool == tool, name),
                    )
                    .clicked()
                {
                    self.take_up(tool);
                }
            }
        });
        ui.horizontal(|ui| {
            ui.label("Kind");
            ui.add(
                TextEdit::singleline(&mut self.kind).hint_text("choose one, or type it").desired_width(160.0),
            );
        });
        ui.horizontal_wrapped(|ui| {
            for kind in project.shape_kinds() {
                if ui.selectable_label(self.kind == kind, &kind).clicked() {
                    let like = shapes
                        .iter()
                        .rfind(|shape| shape.properties.get("kind").is_some_and(|own| own.is(&kind)));
                    like.into_iter().for_each(|like| self.take_up(Tool::New(like.geometry)));
                    self.kind = kind;
                }
            }
        });
    }

    fn properties(&mut self, ui: &mut Ui, project: &mut Project) {
        let Some(chosen) = self.chosen else { return drop(ui.weak("No shape is chosen.")) };
        let shape = project.drawings()[self.drawing].shapes[chosen].clone();
        Grid::new(("properties", chosen)).min_col_width(50.0).show(ui, |ui| {
            for (name, value) in &shape.properties {
                ui.label(name);
                let typed = ui.push_id(name, |ui| text_box(ui, &value.to_string(), 150.0).1).inner;
                if let Some(typed) = typed.or(ui.small_button("remove").clicked().then(String::new)) {
                    project.label(self.drawing, chosen, name, &typed);
                }
                ui.end_row();
            }
        });
        ui.horizontal(|ui| {
            let [name, value] = &mut self.property;
            ui.add(TextEdit::singleline(name).hint_text("property").desired_width(90.0));
            let is_entered =
                ui.add(TextEdit::singleline(value).hint_text("value").desired_width(110.0)).lost_focus();
            if (ui.small_button("add").clicked() || is_entered)
                && !name.trim().is_empty()
                && !value.trim().is_empty()
            {
                let [name, value] = std::mem::take(&mut self.property);
                project.label(self.drawing, chosen, name.trim(), &value);
            }
        });
        ui.horizontal(|ui| {
            let mut is_smooth =
                shape.feature.as_ref().and_then(|it| it.property("smooth")?.truth()).unwrap_or(false);
            if shape.geometry != Geometry::Point && ui.checkbox(&mut is_smooth, "Smooth").changed() {
                project.label(self.drawing, chosen, "smooth", &is_smooth.to_string());
            }
            if shape.geometry == Geometry::Line
                && ui.button("Reverse").on_hover_text("A river runs from its first point").clicked()
            {
                project.reshape(self.drawing, chosen, &[shape.points[0].iter().rev().copied().collect()]);
            }
            if ui.button("Delete").clicked() {
                project.erase(self.drawing, chosen);
                self.release();
            }
        });
    }
}
