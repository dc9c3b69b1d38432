//! Adding a stage, and choosing one that has no row in the graph because it has not loaded.

use ecotone::Registry;
use ecotone_pipeline::reference::summary;
use eframe::egui::{ScrollArea, TextEdit, Ui};

use super::selection::Selection;
use crate::model::Project;

#[derive(Default)]
pub(crate) struct StageMenu {
    /// That of the next stage.
    name: String,
    /// Why the last was not added.
    error: Option<String>,
}

impl StageMenu {
    pub(crate) fn show(&mut self, ui: &mut Ui, project: &mut Project, selection: &mut Selection) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            ui.add(TextEdit::singleline(&mut self.name).hint_text("its name").desired_width(110.0));
            ui.menu_button("Add a stage", |ui| {
                ScrollArea::vertical().max_height(500.0).show(ui, |ui| self.kinds(ui, project, selection))
            });
        });
        self.error.iter().for_each(|error| _ = ui.colored_label(ui.visuals().error_fg_color, error));

        let rows = project.stages();
        let groups = project.groups();
        let names =
            groups.iter().filter(|group| group.kind.is_some()).filter_map(|group| group.stage.as_ref());
        for name in names
            .filter(|name| project.load_error().is_some() && rows.iter().all(|row| row.stage.name != **name))
        {
            let is_chosen = selection.stage.as_ref().is_some_and(|(chosen, _)| chosen == name);
            if ui.selectable_label(is_chosen, format!("{name} (not loaded)")).clicked() {
                selection.stage = Some((name.clone(), Some(0)));
            }
        }
    }

    /// The new stage reads the chosen one if it can, and is then chosen itself.
    fn kinds(&mut self, ui: &mut Ui, project: &mut Project, selection: &mut Selection) {
        for kind in Registry::default().kinds() {
            if ui.button(kind.name()).on_hover_text(summary(kind)).clicked() {
                let name = if self.name.trim().is_empty() {
                    kind.name().to_lowercase()
                } else {
                    self.name.trim().to_owned()
                };
                let after = selection.stage.as_ref().map(|(name, _)| name.as_str());
                self.error = project.add_stage(&name, kind, after).err().map(|error| error.to_string());
                if self.error.is_none() {
                    selection.stage = Some((name, Some(0)));
                    self.name.clear();
                }
            }
        }
    }
}
