//! What is laid over the view: a broken file's error, warnings, and questions about unsaved values.

use eframe::egui::{
    self, Area, Color32, Frame, Id, Label, Modal, Rect, RichText, ScrollArea, Ui, ViewportCommand, vec2,
};

use crate::model::Project;

const FAULT: Color32 = Color32::from_rgb(0x5a, 0x16, 0x1a);
const WARNING: Color32 = Color32::from_rgb(0x4d, 0x3b, 0x10);

#[derive(Default)]
pub(crate) struct Notices {
    /// Why the last save failed.
    unsaved: Option<String>,
    /// The warnings that the user has closed.
    dismissed: Vec<String>,
    is_asking_to_close: bool,
    may_close: bool,
}

fn card(ui: &mut Ui, fill: Color32, contents: impl FnOnce(&mut Ui)) {
    Frame::popup(ui.style()).fill(fill).show(ui, |ui| {
        ui.visuals_mut().override_text_color = Some(Color32::from_gray(240));
        contents(ui);
    });
}

fn listing(ui: &mut Ui, id: &str, text: &str) {
    ScrollArea::vertical().id_salt(id).max_height(240.0).min_scrolled_height(240.0).show(ui, |ui| {
        for line in text.lines() {
            let label = Label::new(RichText::new(line).monospace());
            // Indented lines quote a file. Wrapped, they would part from the marks under them.
            ui.add(if line.starts_with(' ') { label.truncate() } else { label.wrap() });
        }
    });
}

/// A message in the middle of a view.
pub(crate) fn centred(ui: &Ui, view: Rect, text: &str) {
    let (painter, font) = (ui.painter_at(view), egui::FontId::proportional(15.0));
    let lines = painter.layout(text.to_owned(), font, Color32::WHITE, 0.8 * view.width());
    let place = Rect::from_center_size(view.center(), lines.size());
    painter.rect_filled(place.expand(10.0), 5.0, FAULT);
    painter.galley(place.min, lines, Color32::WHITE);
}

impl Notices {
    /// Returns whether all was saved.
    pub(crate) fn save(&mut self, project: &mut Project) -> bool {
        self.unsaved = project.save().err().map(|error| error.to_string());
        self.unsaved.is_none()
    }

    pub(crate) fn show(&mut self, ui: &Ui, view: Rect, project: &mut Project) {
        Area::new(Id::unique("notices")).fixed_pos(view.min + vec2(12.0, 12.0)).fade_in(false).show(
            ui.ctx(),
            |ui| {
                ui.set_max_width(view.width() - 24.0);
                if let Some(error) = project.load_error() {
                    card(ui, FAULT, |ui| {
                        ui.label(project.world().map_or(
                            "This does not load:",
                            |_| "This does not load, so the last good world is shown:",
                        ));
                        listing(ui, "fault", &error.to_string());
                    });
                }
                self.show_overtaken(ui, project);
                let world = project.world();
                let warnings = world
                    .iter()
                    .flat_map(|it| it.warnings().iter().map(ToString::to_string).chain(it.reports()));
                let warnings: Vec<String> =
                    warnings.filter(|warning| !self.dismissed.contains(warning)).collect();
                if !warnings.is_empty() {
                    card(ui, WARNING, |ui| {
                        listing(ui, "warnings", &warnings.join("\n"));
                        if ui.button("Close").clicked() {
                            self.dismissed.extend(warnings);
                        }
                    });
                }
            },
        );
        self.guard_closing(ui, project);
    }

    fn show_overtaken(&mut self, ui: &mut Ui, project: &mut Project) {
        let files: Vec<String> = project.overtaken().iter().map(|file| file.display().to_string()).collect();
        if !files.is_empty() {
            card(ui, WARNING, |ui| {
                ui.label(format!(
                    "{} changed on disk, so the values that you moved in it are set aside.",
                    files.join(" and ")
                ));
                ui.horizontal(|ui| {
                    for (words, apply) in [("Apply them to the new file", true), ("Forget them", false)] {
                        if ui.button(words).clicked() {
                            project.settle(apply);
                            self.unsaved = None;
                        }
                    }
                });
            });
        }
        if let Some(reason) = self.unsaved.clone() {
            card(ui, FAULT, |ui| {
                ui.label(reason);
                self.unsaved.take_if(|_| ui.button("Close").clicked());
            });
        }
    }

    fn guard_closing(&mut self, ui: &Ui, project: &mut Project) {
        let would_lose =
            project.path().is_some() && (project.unsaved() > 0 || !project.overtaken().is_empty());
        if ui.input(|input| input.viewport().close_requested()) && would_lose && !self.may_close {
            ui.ctx().send_viewport_cmd(ViewportCommand::CancelClose);
            self.is_asking_to_close = true;
        }
        if self.is_asking_to_close {
            Modal::new(Id::unique("closing")).show(ui.ctx(), |ui| {
                ui.label("Some values are not saved.");
                let [save, discard, cancel] = ui
                    .horizontal(|ui| {
                        ["Save and close", "Close without saving", "Cancel"].map(|it| ui.button(it).clicked())
                    })
                    .inner;
                self.is_asking_to_close = !(save || discard || cancel);
                if discard || save && self.save(project) {
                    self.may_close = true;
                    ui.ctx().send_viewport_cmd(ViewportCommand::Close);
                }
            });
        }
    }
}
