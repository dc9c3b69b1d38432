//! The fly-through.

mod camera;
mod frustum;
mod gpu;
mod pipelines;

use camera::{Camera, HALF_HEIGHT};
use ecotone::{Rect as Area, Request, Source};
use eframe::egui::{Color32, Key, Response, Sense, Ui, Vec2, vec2};
use eframe::egui_wgpu::RenderState;
use glam::{DVec3, Vec3};
use gpu::{FrameParameters, Gpu};

use crate::model::{SceneryStream, SceneryUpdate, SharedWorld, Wake};
use crate::window::map::{WHOLE, pin, tidy};
use crate::window::notices::centred;

/// The least that the eye is above the ground, in metres.
const EYE: f64 = 1.7;

pub(crate) struct FlyView {
    scenery: SceneryStream,
    state: Option<RenderState>,
    /// Made when it is first needed, because compiling shaders takes a moment.
    gpu: Option<Gpu>,
    camera: Camera,
    /// The map's area that the camera belongs to, and whether the camera has left it.
    from: Option<(Area, bool)>,
    /// A point whose height the eye has yet to be lifted by.
    footing: Option<[f64; 2]>,
    /// The metres at which haze hides the scenery's edge, if it has one.
    reach: Option<f32>,
    error: Option<(SharedWorld, String)>,
}

impl FlyView {
    pub(crate) fn new(state: Option<RenderState>, wake: Wake) -> Self {
        let (camera, (gpu, from, footing, reach, error)) =
            (Camera::over(Area::new(0.0, 0.0, 1.0, 1.0)), Default::default());
        Self { scenery: SceneryStream::new(wake), state, gpu, camera, from, footing, reach, error }
    }

    pub(crate) fn status(&self) -> Option<String> {
        self.scenery.status()
    }

    /// Faces what the map shows, unless the map has not moved since the last flight.
    pub(crate) fn look_at(&mut self, area: Area) {
        let is_near = |own: Area| {
            let [own_middle, middle] = [own.middle(), area.middle()];
            (0..2).map(|axis| (own_middle[axis] - middle[axis]).abs()).sum::<f64>()
                + (own.height() - area.height()).abs()
                < 0.01 * area.height()
        };
        if !self.from.is_some_and(|(own, _)| is_near(own)) {
            (self.camera, self.footing, self.from) =
                (Camera::over(area), Some(area.middle()), Some((area, false)));
        }
    }

    /// Stops the work. Returns the point that the camera has come to face, if it has moved.
    pub(crate) fn pause(&mut self) -> Option<[f64; 2]> {
        self.scenery.pause();
        let (area, _) = self.from.filter(|(_, has_moved)| *has_moved)?;
        let [x, y] = self
            .camera
            .pick([0.0; 2], |x, y| self.top(x, y))
            .unwrap_or([self.camera.eye.x, self.camera.eye.y]);
        let (east, north) = (area.width() / 2.0, area.height() / 2.0);
        self.from = Some((Area::new(x - east, y - north, x + east, y + north), false));
        Some([x, y])
    }

    fn top(&self, x: f64, y: f64) -> Option<f32> {
        self.gpu.as_ref()?.top(x, y)
    }

    /// Returns the point that was clicked, if one was.
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        world: &SharedWorld,
        season: Option<f64>,
        probed: Option<[f64; 2]>,
    ) -> Option<[f64; 2]> {
        let (view, response) =
            ui.allocate_exact_size(ui.available_size().max(Vec2::splat(16.0)), Sense::click_and_drag());
        let sea = world.about().world.sea_level;
        let altitude = self.steer(ui, &response, sea);
        // From high up, the detail goes where the camera looks and not under it.
        let DVec3 { x, y, .. } = self.camera.at(Vec3::Z.cross(self.camera.axes()[0]) * altitude);
        let focus = self.footing.unwrap_or([x, y]);
        self.scenery.follow(world, season, focus);

        let gpu = match (&mut self.gpu, &self.state) {
            (Some(gpu), _) => gpu,
            (none, state) => none.insert(Gpu::new(state.clone()?)),
        };
        for update in self.scenery.take() {
            match update {
                Ok(SceneryUpdate::Reset(reach)) => {
                    gpu.clear();
                    self.reach = reach;
                }
                Ok(SceneryUpdate::Swap(hidden, shown)) => gpu.swap(&hidden, shown),
                Err(error) => self.error = Some((world.clone(), error.to_string())),
            }
            ui.ctx().request_repaint();
        }
        let size = [view.width(), view.height()].map(|side| (side * ui.pixels_per_point()).round() as u32);
        let picture =
            gpu.draw(&FrameParameters { camera: self.camera, size, focus, altitude, sea, reach: self.reach });
        let painter = ui.painter_at(view);
        painter.image(picture, view, WHOLE, Color32::WHITE);
        self.error.take_if(|(own, _)| own != world);
        self.error.iter().for_each(|(_, error)| centred(ui, view, error));

        let half = view.height() / 2.0;
        if let Some(point) = probed.and_then(|[x, y]| Some([x, y, self.top(x, y)?.into()])) {
            let [right, up, ahead] = self.camera.axes().map(|axis| axis.dot(self.camera.offset(point)));
            (ahead > 0.0)
                .then(|| pin(&painter, view.center() + vec2(right, -up) * (half / HALF_HEIGHT / ahead)));
        }
        let at = (response.interact_pointer_pos().filter(|_| response.clicked())? - view.center()) / half;
        self.camera.pick([at.x, -at.y], |x, y| self.top(x, y)).map(tidy)
    }

    /// Moves the camera as the user says, and keeps it above the ground. Returns how far above that is.
    fn steer(&mut self, ui: &Ui, response: &Response, sea: Option<f32>) -> f32 {
        if let Some(height) = self.footing.and_then(|[x, y]| self.top(x, y)) {
            (self.camera.eye.z, self.footing) = (self.camera.eye.z + f64::from(height), None);
        }
        let floor =
            |view: &Self| f64::from(view.top(view.camera.eye.x, view.camera.eye.y).or(sea).unwrap_or(0.0));
        let (before, altitude) = (self.camera, (self.camera.eye.z - floor(self)).max(EYE) as f32);
        let turn = response.drag_delta() * (2.0 * HALF_HEIGHT / response.rect.height());
        self.camera.turn(turn.x, -turn.y);
        let ([right, _, ahead], is_typing) = (self.camera.axes(), ui.ctx().egui_wants_keyboard_input());
        let (heading, seconds, scroll) = ui.input(|input| {
            let keys = [
                ([Key::W, Key::ArrowUp], [Key::S, Key::ArrowDown], ahead),
                ([Key::D, Key::ArrowRight], [Key::A, Key::ArrowLeft], right),
                ([Key::E, Key::PageUp], [Key::Q, Key::PageDown], Vec3::Z),
            ];
            let pressed = |keys: [Key; 2]| {
                f32::from(
                    keys.iter().any(|key| input.key_down(*key)) && !is_typing && !input.modifiers.command,
                )
            };
            let heading = keys
                .into_iter()
                .fold(Vec3::ZERO, |sum, (more, less, axis)| sum + axis * (pressed(more) - pressed(less)));
            (
                heading,
                input.stable_dt.min(0.25) * if input.modifiers.shift { 4.0 } else { 1.0 },
                input.smooth_scroll_delta().y,
            )
        });
        let scrolled =
            if response.hovered() { ahead * (scroll / 150.0).clamp(-1.0, 1.0) } else { Vec3::ZERO };
        let moved = self.camera.at((heading * seconds + scrolled) * (8.0 + 0.9 * altitude));
        self.camera.eye = moved.clamp(DVec3::splat(-Request::FARTHEST), DVec3::splat(Request::FARTHEST));
        if self.camera != before {
            self.from.iter_mut().for_each(|(_, has_moved)| *has_moved = true);
            ui.ctx().request_repaint();
        }
        self.camera.eye.z = self.camera.eye.z.max(floor(self) + EYE);
        altitude
    }
}
