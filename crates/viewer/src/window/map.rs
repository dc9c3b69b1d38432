//! The map: it pans and zooms at once, over the pictures that have come so far.

use ecotone::{Rect as Area, Request, Source};
use ecotone_core::math::libm;
use ecotone_render::{Key, Picture, rounded, scale_bar};
use ecotone_runtime::scenery::colour::{encoded, ramp};
use eframe::egui::{
    Align2, Color32, ColorImage, FontId, Painter, Pos2, Rect, Sense, Stroke, TextureHandle, TextureOptions,
    Ui, Vec2, pos2, vec2,
};

use super::draw::Pen;
use super::notices::centred;
use super::selection::Selection;
use crate::model::{MapPass, MapRequest, Project, SharedWorld, Wake, Worker, mapper};

const BACKGROUND: Color32 = Color32::from_rgb(0x14, 0x19, 0x20);
/// The pictures that are kept to show under newer ones.
const MAX_PICTURES: usize = 8;
/// The most pixels along a side of a picture that is asked for. A finer screen shows it enlarged.
const MAX_PIXELS: f64 = 2000.0;
const MAX_SWATCHES: usize = 14;
pub(crate) const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

struct Layer {
    request: MapRequest,
    texture: TextureHandle,
    /// Whether it is no map, and so does not pan.
    is_chart: bool,
    /// The metres across a pixel, made a little more for a pass that is not the last.
    coarseness: f64,
}

/// From the world to the screen, and back.
#[derive(Clone, Copy)]
pub(crate) struct Projection {
    /// The middle of the view, on the screen and in the world.
    middle: Pos2,
    centre: [f64; 2],
    /// The metres across a point of the screen.
    scale: f64,
}

impl Projection {
    pub(crate) fn on_screen(self, [x, y]: [f64; 2]) -> Pos2 {
        self.middle
            + vec2(((x - self.centre[0]) / self.scale) as f32, ((self.centre[1] - y) / self.scale) as f32)
    }

    pub(crate) fn in_world(self, at: Pos2) -> [f64; 2] {
        let offset = at - self.middle;
        [self.centre[0] + f64::from(offset.x) * self.scale, self.centre[1] - f64::from(offset.y) * self.scale]
    }
}

pub(crate) struct MapView {
    worker: Worker<Option<MapRequest>, MapPass>,
    asked: Option<MapRequest>,
    /// The position in the middle, and the metres across a point of the screen. `None` until there is a world to fit.
    camera: Option<([f64; 2], f64)>,
    size: Vec2,
    /// From the coarsest.
    layers: Vec<Layer>,
    key: Key,
    note: Option<&'static str>,
    error: Option<String>,
    /// The position under the pointer.
    pub(crate) pointer: Option<[f64; 2]>,
}

pub(crate) fn texture(ui: &Ui, picture: &Picture) -> TextureHandle {
    let pixels = picture.pixels().iter().map(|[red, green, blue]| Color32::from_rgb(*red, *green, *blue));
    ui.ctx().load_texture("map", ColorImage::new(picture.size(), pixels.collect()), TextureOptions::LINEAR)
}

/// Marks the point that is probed.
pub(crate) fn pin(painter: &Painter, at: Pos2) {
    for (width, colour) in [(4.0, Color32::BLACK), (2.0, Color32::WHITE)] {
        painter.circle_stroke(at, 7.0, Stroke::new(width, colour));
    }
}

/// A clicked point to the centimetre, so that it can be typed into `ecotone probe`.
pub(crate) fn tidy(position: [f64; 2]) -> [f64; 2] {
    position.map(|at| (at * 100.0).round() / 100.0)
}

impl MapView {
    pub(crate) fn new(wake: Wake) -> Self {
        let (asked, camera, layers, key, note, error, pointer) = Default::default();
        Self {
            worker: mapper(wake),
            asked,
            camera,
            size: vec2(800.0, 800.0),
            layers,
            key,
            note,
            error,
            pointer,
        }
    }

    pub(crate) fn status(&self) -> Option<String> {
        self.worker.status()
    }

    pub(crate) fn pause(&mut self) {
        self.asked = None;
        self.worker.submit(None);
    }

    pub(crate) fn fit(&mut self) {
        self.camera = None;
    }

    pub(crate) fn look_at(&mut self, position: [f64; 2]) {
        self.camera.iter_mut().for_each(|(centre, _)| *centre = position);
    }

    pub(crate) fn visible(&self) -> Area {
        let ([x, y], scale) = self.camera.unwrap_or(([0.0; 2], 1.0));
        let [east, north] = [self.size.x, self.size.y].map(|side| f64::from(side) * scale / 2.0);
        Area::new(x - east, y - north, x + east, y + north)
    }

    /// Returns the point that was clicked, if one was. With a pen, clicks draw instead.
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        world: &SharedWorld,
        selection: &Selection,
        probed: Option<[f64; 2]>,
        mut drawing: Option<(&mut Pen, &mut Project)>,
    ) -> Option<[f64; 2]> {
        let (view, response) =
            ui.allocate_exact_size(ui.available_size().max(Vec2::splat(16.0)), Sense::click_and_drag());
        self.size = view.size();
        let zoom = ui.input(|input| {
            f64::from(input.zoom_delta()) * libm::exp2(f64::from(input.smooth_scroll_delta().y) / 160.0)
        });
        let from_middle = response.hover_pos().map(|at| at - view.center());
        let before = self.camera.map(|(centre, scale)| Projection { middle: view.center(), centre, scale });
        let is_held = drawing
            .as_mut()
            .zip(before)
            .is_some_and(|((pen, project), before)| pen.handle(ui, &response, before, project));
        let pan = if is_held { Vec2::ZERO } else { response.drag_delta() };
        let (centre, scale) = self.steer(world, pan, from_middle.map(|at| (at, zoom)));
        let projection = Projection { middle: view.center(), centre, scale };
        self.pointer = response.hover_pos().map(|at| projection.in_world(at));

        let pixel = (scale / f64::from(ui.pixels_per_point()))
            .max(scale * f64::from(self.size.max_elem()) / MAX_PIXELS);
        let mut request = MapRequest::new(world.clone(), self.visible(), pixel);
        (request.subject, request.level) =
            (selection.subject(world), selection.cut(world).map_or(0.0, |(_, level)| level));
        request.season = selection.season(world).filter(|_| request.subject.is_none());
        if self.asked.as_ref() != Some(&request) {
            self.worker.submit(Some(request.clone()));
            (self.asked, self.error) = (Some(request), None);
        }
        for result in self.worker.take() {
            match result {
                Ok(pass) => self.add(ui, pass),
                Err(error) => self.error = Some(error.to_string()),
            }
        }

        let painter = ui.painter_at(view);
        let on_screen = |spot: [f64; 2]| projection.on_screen(spot);
        painter.rect_filled(view, 0.0, BACKGROUND);
        for Layer { request: MapRequest { area, .. }, texture, is_chart, .. } in &self.layers {
            let fitted =
                texture.resolution_vec2() * (view.size() / texture.resolution_vec2()).min_elem().min(1.0);
            let place = Rect::from_min_max(on_screen([area.x0, area.y1]), on_screen([area.x1, area.y0]));
            painter.image(
                texture.id(),
                if *is_chart { Rect::from_center_size(view.center(), fitted) } else { place },
                WHOLE,
                Color32::WHITE,
            );
        }
        probed.into_iter().for_each(|position| pin(&painter, on_screen(position)));
        drawing.iter().for_each(|(pen, project)| {
            pen.paint(&painter, projection, self.visible(), self.pointer, project)
        });
        self.annotate(&painter, view, scale);
        self.error.iter().for_each(|error| centred(ui, view, error));
        self.pointer.filter(|_| response.clicked() && drawing.is_none()).map(tidy)
    }

    /// Pans by a drag, and zooms by a factor about a point from the view's middle.
    fn steer(&mut self, world: &SharedWorld, drag: Vec2, zoom: Option<(Vec2, f64)>) -> ([f64; 2], f64) {
        let (step, size) = (world.about().step, self.size);
        let whole = world.about().area.unwrap_or(Area::new(0.0, 0.0, 0.0, 0.0).grow(2000.0 * step));
        let fitting = 1.04 * (whole.width() / f64::from(size.x)).max(whole.height() / f64::from(size.y));
        let ([x, y], scale) = self.camera.unwrap_or((whole.middle(), fitting));
        let (at, factor) = zoom.unwrap_or((Vec2::ZERO, 1.0));
        let widest = if world.about().area.is_some() { 4.0 * fitting } else { 128.0 * step };
        let zoomed = (scale / factor).min(widest).max(step / 32.0);
        let moved = |at: f32, drag: f32| f64::from(at) * (scale - zoomed) - f64::from(drag) * zoomed;
        let reach = world.extent().intersect(Area::new(0.0, 0.0, 0.0, 0.0).grow(Request::FARTHEST));
        let centre = [
            (x + moved(at.x, drag.x)).clamp(reach.x0, reach.x1),
            (y - moved(at.y, drag.y)).clamp(reach.y0, reach.y1),
        ];
        *self.camera.insert((centre, zoomed))
    }

    fn add(&mut self, ui: &Ui, MapPass { request, map, is_last, note, .. }: MapPass) {
        let pixel = request.area.width() / map.picture.size()[0] as f64;
        let (coarseness, is_chart) = (if is_last { pixel } else { 1.1 * pixel }, map.area().is_none());
        // A last pass hides all that it covers, and finer leftovers of a closer look would only sparkle on it.
        let is_useful = |old: &Layer| {
            let is_covered = request.area.covers(old.request.area);
            old.request.is_like(&request)
                && !is_chart
                && !(is_last && (is_covered || old.coarseness < 0.9 * pixel))
        };
        self.layers.retain(is_useful);
        if self.layers.len() == MAX_PICTURES {
            self.layers.remove(1);
        }
        let at = self.layers.partition_point(|old| is_last || old.coarseness >= coarseness);
        self.layers.insert(at, Layer { request, texture: texture(ui, &map.picture), is_chart, coarseness });
        (self.key, self.note) = (map.key, note);
    }

    /// The legend, the scale and any note.
    fn annotate(&self, painter: &Painter, view: Rect, scale: f64) {
        let (font, shade, line) = (FontId::proportional(12.0), Color32::from_black_alpha(150), 16.0);
        let text =
            |at: Pos2, align: Align2, text: &str| painter.text(at, align, text, font.clone(), Color32::WHITE);
        let swatches = &self.key.swatches[..self.key.swatches.len().min(MAX_SWATCHES)];
        let rows = (swatches.len() + self.key.ramps.len()) as f32;
        let mut at = view.left_bottom() + vec2(14.0, -14.0 - line * rows);
        if rows > 0.0 {
            painter.rect_filled(Rect::from_min_size(at, vec2(150.0, line * rows)).expand(6.0), 4.0, shade);
        }
        let fill = |at: Pos2, width: f32, [red, green, blue]: [u8; 3]| {
            painter.rect_filled(
                Rect::from_min_size(at + vec2(0.0, 2.0), vec2(width, 12.0)),
                0.0,
                Color32::from_rgb(red, green, blue),
            )
        };
        for (label, colour) in swatches {
            fill(at, 12.0, colour.0);
            text(at + vec2(18.0, 0.0), Align2::LEFT_TOP, label);
            at.y += line;
        }
        for (stops, least, most, unit) in &self.key.ramps {
            (0..12).for_each(|part| {
                _ = fill(at + vec2(3.0 * part as f32, 0.0), 3.0, encoded(ramp(*stops, part as f32 / 11.0)))
            });
            text(
                at + vec2(42.0, 0.0),
                Align2::LEFT_TOP,
                &format!("{} to {}{unit}", rounded(*least), rounded(*most)),
            );
            at.y += line;
        }
        let (metres, words) = scale_bar(160.0 * scale);
        let bar = Rect::from_min_max(
            view.max - vec2(16.0 + (metres / scale) as f32, 19.0),
            view.max - vec2(16.0, 16.0),
        );
        painter.rect_filled(bar.with_min_y(bar.top() - line).expand(6.0), 4.0, shade);
        painter.rect_filled(bar, 0.0, Color32::WHITE);
        text(bar.center_top() - vec2(0.0, 2.0), Align2::CENTER_BOTTOM, &words);
        if let Some(note) = self.note {
            let at = view.center_bottom() - vec2(0.0, 16.0);
            painter.rect_filled(text(at, Align2::CENTER_BOTTOM, note).expand(6.0), 4.0, shade);
            text(at, Align2::CENTER_BOTTOM, note);
        }
    }
}
