//! The seed box and the contact sheet.

use std::hash::{BuildHasher, RandomState};

use ecotone::{Census, Rect, Source};
use ecotone_render::Picture;
use eframe::egui::{Button, Frame, Image, ScrollArea, TextureHandle, Ui, vec2};

use super::map::texture;
use super::widgets::text_box;
use crate::model::{ContactSheetRequest, Project, SharedWorld, Wake, Worker, contact_sheet};

/// The seeds on one page.
const PAGE: u64 = 12;
const SIDE: f32 = 190.0;

pub(crate) struct Seeds {
    worker: Worker<ContactSheetRequest, (String, Picture, Option<Census>)>,
    page: u64,
    /// The world and the page that were asked for.
    asked: Option<(SharedWorld, u64)>,
    maps: Vec<(String, TextureHandle, Option<Census>)>,
    error: Option<String>,
}

impl Seeds {
    pub(crate) fn new(wake: Wake) -> Self {
        Self { worker: contact_sheet(wake), page: 0, asked: None, maps: Vec::new(), error: None }
    }

    pub(crate) fn status(&self) -> Option<String> {
        self.worker.status()
    }

    pub(crate) fn pause(&mut self, project: &Project) {
        if self.worker.status().is_some() {
            self.worker.submit(ContactSheetRequest::new(project, Vec::new(), Rect::new(0.0, 0.0, 0.0, 0.0)));
            self.asked = None;
        }
    }

    pub(crate) fn seed_box(ui: &mut Ui, project: &mut Project) {
        let own = project
            .seed()
            .or(project.world().map(|world| world.about().seed.as_str()))
            .unwrap_or_default()
            .to_owned();
        ui.label("Seed");
        let (field, entered) = text_box(ui, &own, 110.0);
        field.on_hover_text("Empty, it goes back to the file's");
        if let Some(seed) = entered {
            project.try_seed(Some(seed).filter(|seed| !seed.is_empty()));
        }
        if ui.button("Random").clicked() {
            project.try_seed(Some((RandomState::new().hash_one(0) % 1_000_000).to_string()));
        }
        let keep = ui.add_enabled(project.seed().is_some(), Button::new("Keep"));
        if keep.on_hover_text("Makes this seed one of the values to save").clicked() {
            project.keep_seed();
        }
    }

    /// `area` is what is drawn of an endless world. Returns whether a seed was picked.
    pub(crate) fn sheet(&mut self, ui: &mut Ui, project: &mut Project, area: Rect) -> bool {
        let seeds = |page: u64| (page * PAGE + 1..=(page + 1) * PAGE).map(|seed| seed.to_string());
        let wanted = project.world().map(|world| (world.clone(), self.page));
        if self.asked != wanted {
            self.worker.submit(ContactSheetRequest::new(project, seeds(self.page).collect(), area));
            (self.asked, self.error) = (wanted, None);
            self.maps.retain(|(seed, ..)| seeds(self.page).any(|own| own == *seed));
        }
        for result in self.worker.take() {
            match result {
                Ok((seed, picture, census)) => {
                    self.maps.retain(|(own, ..)| *own != seed);
                    self.maps.push((seed, texture(ui, &picture), census));
                }
                Err(error) => self.error = Some(error.to_string()),
            }
        }
        let mut picked = None;
        Frame::NONE.inner_margin(10.0).show(ui, |ui| {
            ui.horizontal(|ui| {
                self.page -= u64::from(ui.add_enabled(self.page > 0, Button::new("Earlier seeds")).clicked());
                self.page += u64::from(ui.button("Later seeds").clicked());
            });
            self.error.iter().for_each(|error| drop(ui.colored_label(ui.visuals().error_fg_color, error)));
            let (columns, all) =
                (((ui.available_width() / (SIDE + 16.0)) as usize).max(1), Vec::from_iter(seeds(self.page)));
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for row in all.chunks(columns) {
                    ui.horizontal_top(|ui| {
                        for (seed, map, census) in
                            row.iter().filter_map(|seed| self.maps.iter().find(|it| it.0 == *seed))
                        {
                            ui.vertical(|ui| {
                                let button =
                                    ui.add(Button::image(Image::new(map).max_size(vec2(SIDE, 1.15 * SIDE))));
                                let land =
                                    census.as_ref().map(|it| format!(", {:.0}% land", 100.0 * it.land));
                                ui.label(format!("{seed}{}", land.unwrap_or_default()));
                                let button = census
                                    .iter()
                                    .fold(button, |button, census| button.on_hover_text(census.to_string()));
                                picked = button.clicked().then(|| seed.clone()).or(picked.take());
                            });
                        }
                    });
                }
            });
        });
        picked.map(|seed| project.try_seed(Some(seed))).is_some()
    }
}
