//! What a click found.

use ecotone::{Probe, Reading, Result, Source};
use eframe::egui::{Color32, Panel, RichText, ScrollArea, Ui};

use super::selection::Selection;
use crate::model::{ProbeRequest, SharedWorld, Wake, Worker, prober};

const ALLOWED: Color32 = Color32::from_rgb(0x9f, 0xdc, 0x8c);

pub(crate) struct Readout {
    /// The point that is probed, again whenever the world changes.
    pub(crate) position: Option<[f64; 2]>,
    worker: Worker<ProbeRequest, ([f64; 2], Probe)>,
    asked: Option<ProbeRequest>,
    answer: Option<Result<Probe>>,
}

impl Readout {
    pub(crate) fn new(wake: Wake) -> Self {
        Self { position: None, worker: prober(wake), asked: None, answer: None }
    }

    pub(crate) fn show(&mut self, ui: &mut Ui, world: &SharedWorld, selection: &Selection) {
        let Some(position @ [x, y]) = self.position else { return };
        let (height, subject) = (selection.cut(world).map(|(_, level)| level), selection.subject(world));
        let request = ProbeRequest { world: world.clone(), position, height, subject };
        if self.asked.as_ref() != Some(&request) {
            self.answer.take_if(|_| self.asked.as_ref().is_none_or(|asked| asked.position != position));
            self.worker.submit(self.asked.insert(request).clone());
        }
        for answer in
            self.worker.take().into_iter().filter(|it| !it.as_ref().is_ok_and(|(at, _)| *at != position))
        {
            self.answer = Some(answer.map(|(_, probe)| probe));
        }
        Panel::bottom("probe").resizable(true).default_size(0.48 * ui.available_height()).show(ui, |ui| {
            ui.add_space(4.0);
            ui.horizontal(|ui| {
                ui.heading(format!("At {x}, {y}"));
                if let Some(Ok(probe)) = &self.answer
                    && ui.button("Copy").clicked()
                {
                    ui.ctx().copy_text(probe.to_string());
                }
                self.position.take_if(|_| ui.button("Close").clicked());
                self.worker.status().map(|status| ui.weak(status + "…"));
            });
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| match &self.answer {
                Some(Ok(probe)) => {
                    let own = selection
                        .stage
                        .as_ref()
                        .and_then(|(stage, _)| world.fingerprint_of(&format!("{stage}.")));
                    let mut readings = probe.in_order();
                    readings.sort_by_key(|(name, _)| world.fingerprint_of(name) != own);
                    readings.into_iter().for_each(|(name, reading)| entry(ui, name, reading));
                }
                Some(Err(error)) => drop(ui.colored_label(ui.visuals().error_fg_color, error.to_string())),
                None => {}
            });
        });
    }
}

fn entry(ui: &mut Ui, name: &str, reading: &Reading) {
    let text = reading.to_string();
    let mut lines = text.lines();
    ui.horizontal_wrapped(|ui| {
        ui.strong(name.trim_end_matches('.'));
        ui.label(lines.next().unwrap_or_default());
    });
    let kinds = if let Reading::Things { kinds, .. } = reading { &kinds[..] } else { &[] };
    for (number, line) in lines.map(|line| RichText::new(line.trim()).size(12.0)).enumerate() {
        let can_stand = kinds.get(number).is_some_and(|verdict| verdict.can_stand());
        ui.indent((name, number), |ui| ui.label(if can_stand { line.color(ALLOWED) } else { line }));
    }
}
