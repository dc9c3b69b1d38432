//! The chosen stage's parameters.

use ecotone_core::shape::Shape;
use ecotone_pipeline::reference::summary;
use ecotone_pipeline::tuning::{Control, Value, named_starter, starter};
use eframe::egui::{
    Align, CollapsingHeader, ComboBox, Label, Layout, RichText, ScrollArea, TextEdit, Ui, vec2,
};

use super::graph::CHANGED;
use super::selection::Selection;
use super::widgets::widget;
use crate::model::{Project, layer_of};

/// The width of a control's name.
const NAME: f32 = 100.0;

pub(crate) fn show(ui: &mut Ui, project: &mut Project, selection: &mut Selection) {
    ui.add_space(4.0);
    let name = selection.stage.as_ref().map(|(name, _)| name.clone());
    ui.horizontal(|ui| {
        ui.heading(name.as_deref().unwrap_or("world"));
        let hint =
            "What reads it will read its input instead. A stage in a group takes the whole use with it";
        if let Some(name) = name.as_ref().filter(|_| ui.small_button("Remove").on_hover_text(hint).clicked())
        {
            project.remove_stage(name);
            selection.stage = None;
        }
    });
    let stage =
        project.world().and_then(|kept| kept.stages().find(|stage| Some(&stage.name) == name.as_ref()));
    match stage.zip(selection.stage.as_mut()) {
        Some((stage, (_, chosen))) => {
            ui.label(summary(stage.kind));
            ui.horizontal_wrapped(|ui| {
                ui.label("Map");
                for (number, (output, _)) in stage.kind.outputs().into_iter().enumerate() {
                    ui.selectable_value(
                        chosen,
                        Some(number),
                        if output.is_empty() { "its output" } else { output },
                    );
                }
                ui.selectable_value(chosen, None, "the whole world");
            });
        }
        None if name.is_some() => drop(ui.label("It has not loaded yet.")),
        None => drop(ui.label("Choose a stage to see its output and its parameters.")),
    }
    ui.separator();
    ScrollArea::vertical().id_salt(&name).auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().slider_width = 90.0;
        for group in project.groups().iter().filter(|group| group.stage == name) {
            let mut all = |ui: &mut Ui| {
                group
                    .controls
                    .iter()
                    .for_each(|control| Tree { project, stage: name.as_deref() }.show(ui, control))
            };
            match (&group.biome, &group.group) {
                (Some(biome), _) => {
                    drop(CollapsingHeader::new(format!("In {biome}")).id_salt((&name, biome)).show(ui, all))
                }
                (_, Some(own)) => {
                    drop(CollapsingHeader::new(format!("All of {own}")).default_open(true).show(ui, all))
                }
                (None, None) => all(ui),
            }
        }
    });
}

/// The controls of one stage, or of the world.
struct Tree<'a> {
    project: &'a mut Project,
    stage: Option<&'a str>,
}

impl Tree<'_> {
    fn show(&mut self, ui: &mut Ui, control: &Control) {
        let doc = control.doc.replace('\n', " ");
        let id = (&control.label, &control.address);
        if let Some(value) = self.project.unsaved_value(control).or(control.value.as_ref()).cloned() {
            ui.push_id(id, |ui| ui.horizontal(|ui| self.row(ui, control, value, &doc)));
        }
        let is_list = matches!(required(&control.shape), Shape::List(_) | Shape::Map(_));
        let parts = |ui: &mut Ui| {
            control.children.iter().for_each(|child| self.show(ui, child));
            if control.value.is_none() {
                ui.horizontal(|ui| self.buttons(ui, control));
            }
        };
        match control.value {
            Some(_) if !control.children.is_empty() => drop(ui.indent(&control.address, parts)),
            None if is_list || !control.children.is_empty() => {
                // A pair opens, and so does a list of items, so that their names show.
                let is_open = (1..=2).contains(&control.children.len())
                    || control.children.iter().all(|child| !child.children.is_empty());
                let header = CollapsingHeader::new(&control.label)
                    .id_salt(id)
                    .default_open(is_open && !control.children.is_empty());
                header.show(ui, parts).header_response.on_hover_text(doc);
            }
            _ => {}
        }
    }

    /// The name and the widgets of a control that has a value.
    fn row(&mut self, ui: &mut Ui, control: &Control, value: Value, doc: &str) {
        let name = match RichText::new(&control.label) {
            name if self.project.unsaved_value(control).is_some() => name.color(CHANGED),
            name if control.is_written => name.strong(),
            name => name,
        };
        ui.allocate_ui_with_layout(vec2(NAME, 18.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(NAME);
            ui.add(Label::new(name).truncate()).on_hover_text(doc);
        });
        let ends = match self.project.saved_value(control) {
            Some(Value::Number(saved)) => control.useful_range(saved),
            _ => None,
        };
        let moved = match (layer_of(&control.shape), &value) {
            (Some(layer), Value::Text(_) | Value::None) => self.picker(ui, control, layer, value.clone()),
            (Some(layer), _) => {
                let moved = widget(ui, control, ends, value.clone());
                self.picker(ui, control, layer, moved)
            }
            (None, Value::None) if control.offers.is_empty() => {
                self.starters(ui, "set", required(&control.shape), Value::Ron).unwrap_or(Value::None)
            }
            (None, _) => widget(ui, control, ends, value.clone()),
        };
        if moved != value {
            self.project.set(control, moved);
        }
        self.remover(ui, control);
    }

    /// A menu of the outputs that a control can name.
    fn picker(&self, ui: &mut Ui, control: &Control, layer: &str, mut value: Value) -> Value {
        let (words, width) = match &value {
            Value::Text(name) => (name.clone(), 140.0),
            Value::None => ("not set".to_owned(), 140.0),
            _ => (String::new(), 0.0),
        };
        let menu = ComboBox::from_id_salt("input").selected_text(words).width(width).height(400.0).show_ui(
            ui,
            |ui| {
                if matches!(control.shape, Shape::Optional(_)) {
                    ui.selectable_value(&mut value, Value::None, "not set");
                }
                if *required(&control.shape) == Shape::Param {
                    ui.selectable_value(
                        &mut value,
                        Value::Number(control.default.unwrap_or(1.0)),
                        "a number",
                    );
                }
                for input in self.project.inputs_for(self.stage, layer) {
                    ui.selectable_value(&mut value, Value::Text(input.clone()), input);
                }
            },
        );
        menu.response.on_hover_text("Choose an input");
        value
    }

    /// What can be done to a control that is only its parts.
    fn buttons(&mut self, ui: &mut Ui, control: &Control) {
        let added = match required(&control.shape) {
            Shape::List(item) => self.starters(ui, "add", item, Value::Append),
            Shape::Map(entry) => {
                let id = ui.scope_id().with("new name");
                let mut name: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
                ui.add(TextEdit::singleline(&mut name).hint_text("name").desired_width(NAME));
                let is_new = !name.trim().is_empty()
                    && control.children.iter().all(|child| child.label != name.trim());
                let append = |ron: String| Value::Append(format!("{:?}: {ron}", name.trim()));
                let added = ui.add_enabled_ui(is_new, |ui| self.starters(ui, "add", entry, append)).inner;
                ui.data_mut(|data| {
                    _ = data.insert_temp(id, if added.is_some() { String::new() } else { name })
                });
                added
            }
            _ => None,
        };
        let is_unset = matches!(control.shape, Shape::Optional(_)) && ui.small_button("unset").clicked();
        if let Some(value) = added.or(is_unset.then(|| Value::Ron("None".to_owned()))) {
            self.project.set(control, value);
        }
        self.remover(ui, control);
    }

    /// A button that gives the least RON for a shape, or for a choice, a menu of that for each variant.
    fn starters(
        &self,
        ui: &mut Ui,
        words: &str,
        shape: &Shape,
        change: impl Fn(String) -> Value,
    ) -> Option<Value> {
        let input = |layer: &str| self.project.usual_input(self.stage, None, layer);
        let Shape::Choice { variants, .. } = shape else {
            return ui.small_button(words).clicked().then(|| change(starter(shape, &input)));
        };
        let menu = ui.menu_button(words, |ui| {
            variants.iter().filter(|it| ui.button(it.name).on_hover_text(it.doc).clicked()).last()
        });
        menu.inner.flatten().map(|variant| change(named_starter(variant, &input)))
    }

    fn remover(&mut self, ui: &mut Ui, control: &Control) {
        if let Some(entry) = control.entry.clone().filter(|_| ui.small_button("remove").clicked()) {
            self.project.apply([(entry, Value::Remove)]);
        }
    }
}

/// The shape of a setting where it is not left out.
fn required(shape: &Shape) -> &Shape {
    if let Shape::Optional(inner) = shape { inner } else { shape }
}
