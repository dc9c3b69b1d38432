//! The window's layout and its toolbar.

use eframe::egui::{self, Button, Key, KeyboardShortcut, Modifiers, Panel, RichText, Slider, Ui};
use eframe::egui_wgpu::RenderState;

use super::draw::Pen;
use super::fly::FlyView;
use super::map::MapView;
use super::notices::Notices;
use super::readout::Readout;
use super::seeds::Seeds;
use super::selection::{Selection, has_seasons};
use super::stage_menu::StageMenu;
use super::{controls, graph};
use crate::model::{Project, SharedWorld, Wake};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Map,
    Fly,
    Seeds,
}

pub(crate) struct App {
    project: Project,
    mode: Mode,
    selection: Selection,
    map: MapView,
    pen: Pen,
    /// Whether the map is drawn on, and not probed.
    is_drawing: bool,
    stage_menu: StageMenu,
    fly: FlyView,
    seeds: Seeds,
    readout: Readout,
    notices: Notices,
    /// The frames until a save that was asked for.
    saves_in: Option<u8>,
}

impl App {
    pub(crate) fn new(project: Project, gpu: Option<RenderState>, wake: &Wake) -> Self {
        Self {
            project,
            mode: Mode::Map,
            selection: Selection::default(),
            map: MapView::new(wake.clone()),
            pen: Pen::default(),
            is_drawing: false,
            stage_menu: StageMenu::default(),
            fly: FlyView::new(gpu, wake.clone()),
            seeds: Seeds::new(wake.clone()),
            readout: Readout::new(wake.clone()),
            notices: Notices::default(),
            saves_in: None,
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        self.project.update();
        let (world, before) = (self.project.world().cloned(), self.mode);
        Panel::top("toolbar").show(ui, |ui| ui.horizontal_wrapped(|ui| self.toolbar(ui, world.as_ref())));
        Panel::bottom("status").show(ui, |ui| ui.horizontal(|ui| self.status(ui)));
        Panel::left("stages").default_size(270.0).show(ui, |ui| {
            self.stage_menu.show(ui, &mut self.project, &mut self.selection);
            if graph::show(ui, &self.project.stages(), &mut self.selection) && self.mode == Mode::Seeds {
                self.mode = Mode::Map;
            }
        });
        Panel::right("parameters").default_size(350.0).show(ui, |ui| {
            if self.is_drawing && self.mode == Mode::Map {
                return self.pen.panel(ui, &mut self.project);
            }
            if let Some(world) = &world {
                self.readout.show(ui, world, &self.selection);
            }
            controls::show(ui, &mut self.project, &mut self.selection);
        });
        self.hand_over(before);
        let view = egui::CentralPanel::no_frame().show(ui, |ui| {
            let Some(world) = &world else { return ui.max_rect() };
            let clicked = match self.mode {
                Mode::Map => {
                    let drawing = self.is_drawing.then_some((&mut self.pen, &mut self.project));
                    self.map.show(ui, world, &self.selection, self.readout.position, drawing)
                }
                Mode::Fly => self.fly.show(ui, world, self.selection.season(world), self.readout.position),
                Mode::Seeds => {
                    if self.seeds.sheet(ui, &mut self.project, self.map.visible()) {
                        self.mode = Mode::Map;
                    }
                    None
                }
            };
            self.readout.position = clicked.or(self.readout.position);
            ui.max_rect()
        });
        if let Some(frames) = self.saves_in {
            self.saves_in = frames.checked_sub(1);
            (frames == 0).then(|| self.notices.save(&mut self.project));
            ui.ctx().request_repaint();
        }
        self.notices.show(ui, view.inner, &mut self.project);
    }

    /// Stops the view that was left, and has the two cameras look at one place.
    fn hand_over(&mut self, before: Mode) {
        match before {
            _ if before == self.mode => return,
            Mode::Map => self.map.pause(),
            Mode::Fly => self.fly.pause().into_iter().for_each(|position| self.map.look_at(position)),
            Mode::Seeds => self.seeds.pause(&self.project),
        }
        if self.mode == Mode::Fly {
            self.fly.look_at(self.map.visible());
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, world: Option<&SharedWorld>) {
        for (mode, name) in [(Mode::Map, "Map"), (Mode::Fly, "3D"), (Mode::Seeds, "Seeds")] {
            ui.selectable_value(&mut self.mode, mode, name);
        }
        if ui
            .add_enabled(self.mode == Mode::Map, Button::new("Fit"))
            .on_hover_text("Shows the whole world")
            .clicked()
        {
            self.map.fit();
        }
        if ui
            .toggle_value(&mut self.is_drawing, "Draw")
            .on_hover_text("Draws, moves and deletes shapes on the map")
            .clicked()
        {
            self.mode = Mode::Map;
        }
        ui.separator();
        Seeds::seed_box(ui, &mut self.project);
        ui.separator();
        let seasons = ui.add_enabled_ui(world.is_some_and(has_seasons), |ui| {
            let (mut is_on, mut time) =
                (self.selection.season.is_some(), self.selection.season.unwrap_or(0.5));
            ui.checkbox(&mut is_on, "Season");
            is_on |= ui
                .add(Slider::new(&mut time, 0.0..=1.0).step_by(0.01))
                .on_hover_text("0 is midwinter")
                .changed();
            self.selection.season = is_on.then_some(time);
        });
        seasons.response.on_disabled_hover_text("This needs an output from a `Seasons` stage");
        if let Some(([bottom, top], mut level)) = world.and_then(|world| self.selection.cut(world)) {
            ui.separator();
            ui.label("Cut at");
            if ui.add(Slider::new(&mut level, bottom..=top).suffix(" m").max_decimals(1)).changed() {
                self.selection.level = Some(level);
            }
        }
        ui.separator();
        self.undo_buttons(ui);
        let count = self.project.unsaved();
        let words = if count == 0 { "Save".to_owned() } else { format!("Save {count}") };
        let save = ui
            .add_enabled(count > 0, Button::new(words))
            .on_hover_text("Writes the changes into their files");
        if save.clicked()
            || ui.input_mut(|it| it.consume_shortcut(&KeyboardShortcut::new(Modifiers::COMMAND, Key::S)))
        {
            // What is being typed counts once its box has been left, which takes a frame.
            ui.memory_mut(|memory| memory.stop_text_input());
            self.saves_in = Some(2);
        }
        if ui
            .add_enabled(count > 0, Button::new("Revert"))
            .on_hover_text("Forgets the unsaved changes")
            .clicked()
        {
            self.pen.release();
            self.project.revert();
        }
    }

    fn undo_buttons(&mut self, ui: &mut Ui) {
        let [can_undo, can_redo] = self.project.can_undo_and_redo();
        // A box that is being typed in has an undo of its own. Redo goes first, since Ctrl+Z matches with Shift too.
        let is_typing = ui.memory(|memory| memory.focused().is_some());
        let [redoes, undoes] = [Modifiers::COMMAND | Modifiers::SHIFT, Modifiers::COMMAND].map(|modifiers| {
            !is_typing && ui.input_mut(|it| it.consume_shortcut(&KeyboardShortcut::new(modifiers, Key::Z)))
        });
        if ui.add_enabled(can_undo, Button::new("Undo")).on_hover_text("Ctrl+Z").clicked() || undoes {
            self.project.undo();
            self.pen.release();
        }
        if ui.add_enabled(can_redo, Button::new("Redo")).on_hover_text("Ctrl+Shift+Z").clicked() || redoes {
            self.project.redo();
            self.pen.release();
        }
    }

    fn status(&mut self, ui: &mut Ui) {
        let (status, hint) = match self.mode {
            Mode::Map if self.is_drawing => (self.map.status(), self.pen.hint()),
            Mode::Map => (self.map.status(), "Drag to pan, scroll to zoom, click to probe"),
            Mode::Fly => (
                self.fly.status(),
                "Drag to look, W A S D to fly, Q and E for down and up, Shift for speed, click to probe",
            ),
            Mode::Seeds => (self.seeds.status(), "Click a map to try its seed"),
        };
        // No spinner: it would draw the window again and again, on the cores that are making the world.
        match self.project.is_loading().then(|| "Loading".to_owned()).or(status) {
            Some(status) => ui.label(RichText::new(status + "…").color(ui.visuals().warn_fg_color)),
            None => ui.label("Ready"),
        };
        if let Some([x, y]) = self.map.pointer.filter(|_| self.mode == Mode::Map) {
            ui.separator();
            ui.label(format!("{x:.1}, {y:.1}"));
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| ui.weak(hint));
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}
