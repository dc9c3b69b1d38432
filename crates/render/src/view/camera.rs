//! Where a picture is taken from, and how much of the world that needs.

use ecotone_core::math::libm;
use ecotone_core::{Field, Grid, Instances, Layer, Paths, Rect};
use ecotone_engine::{Error, Plan, Request, Result, Source};
use glam::{Vec3, vec3};

use super::outputs::ViewOutputs;
use crate::frame::{MAX_SCATTERED, legend_of};

/// The most samples of ground that are held: 330 MB.
const MAX_SAMPLES: usize = 30_000_000;
/// The least that the camera sees of a world too large to take whole, in steps.
const MIN_SIGHT: f64 = 3000.0;

/// A viewpoint. Heights are metres above the ground, or above the water where that is higher.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Camera {
    /// Its x, y and height.
    pub eye: [f64; 3],
    /// The x, y and height of the point in the middle of the picture.
    pub target: [f64; 3],
    /// Degrees from the picture's left edge to its right.
    pub field_of_view: f32,
    /// The picture's width and height in pixels.
    pub size: [usize; 2],
    /// The sun's compass bearing and its height, in degrees. Without this, it is low on the left.
    pub sun: Option<[f32; 2]>,
}

impl Camera {
    /// A camera with a view 60 degrees and 1920 x 1080 pixels wide.
    pub fn new(eye: [f64; 3], target: [f64; 3]) -> Self {
        Self { eye, target, field_of_view: 60.0, size: [1920, 1080], sun: None }
    }

    /// The pixels that an instance 1 m wide spans at 1 m.
    pub(crate) fn focal_length(&self) -> f32 {
        self.size[0] as f32 / (2.0 * libm::tanf(self.field_of_view.to_radians() / 2.0))
    }

    /// The metres out to which an instance of this width is drawn. Ground cover would be only noise at a pixel wide.
    pub(crate) fn draw_distance(&self, width: f32) -> f32 {
        width * self.focal_length() / if width < 1.1 { 5.0 } else { 0.5 }
    }

    /// Radians clockwise from north.
    fn bearing(&self) -> f32 {
        libm::atan2(self.target[0] - self.eye[0], self.target[1] - self.eye[1]) as f32
    }

    /// Toward the sun.
    pub(crate) fn sun(&self) -> Vec3 {
        let [bearing, height] =
            self.sun.map_or([self.bearing() - 1.85, 0.55], |sun| sun.map(f32::to_radians));
        let ((east, north), (up, level)) = (libm::sincosf(bearing), libm::sincosf(height));
        vec3(east * level, north * level, up)
    }

    /// The area to make, and the metres at which haze must hide its edge, if the world goes on beyond it.
    pub(crate) fn area(&self, source: &dyn Source, request: &Request) -> (Rect, Option<f32>) {
        let ([x, y, above], about) = (self.eye, source.about());
        let to_target = libm::hypot(self.target[0] - x, self.target[1] - y);
        let view_distance = (MIN_SIGHT * about.world.step).max(2.5 * to_target).max(4.0 * above);
        let whole = about.area.filter(|area| area.width().max(area.height()) <= 4.0 * view_distance);
        if let Some(area) = request.area.or(whole) {
            return (area, None);
        }
        let mut area = Rect::new(x, y, x, y).grow(0.1 * view_distance);
        for part in -4..=4 {
            let turn = self.bearing() + (self.field_of_view / 2.0 + 8.0).to_radians() * part as f32 / 4.0;
            let (x, y) =
                (x + view_distance * libm::sin(turn.into()), y + view_distance * libm::cos(turn.into()));
            area = area.union(Rect::new(x, y, x, y));
        }
        (about.area.map_or(area, |bounds| bounds.intersect(area)), Some(view_distance as f32))
    }

    /// The least work that draws the view: first the ground, then each layer of instances that shows only nearby.
    /// The ground of a wide view is made coarser, if the source can.
    pub fn plans(&self, source: &dyn Source, request: &Request) -> Result<Vec<Plan>> {
        let mut request = request.clone();
        request.area = Some(self.area(source, &request).0);
        let mut ground = source.plan(&request)?;
        let (area, step) = (ground.window.area, ground.window.grid.step);
        if ground.window.grid.len() > MAX_SAMPLES {
            if !source.has_any_step() || request.step.is_some() {
                return Err(Error::Request(format!(
                    "a view holds at most {MAX_SAMPLES} samples of ground; choose a smaller --area than {area}"
                )));
            }
            request.chunk = None;
            let coarser = step * (ground.window.grid.len() as f64 / MAX_SAMPLES as f64).sqrt().ceil();
            ground = source.plan(&request.clone().step(coarser))?;
        }
        let outputs = ViewOutputs::new(source, &ground);
        if outputs.ground.is_none() || ground.window.grid.width.min(ground.window.grid.height) < 2 {
            return Err(Error::Request(format!(
                "a view needs an output that is a {}, over 2 x 2 samples or more",
                Field::NAME
            )));
        }
        let (mut plans, mut kept) = (Vec::new(), Vec::new());
        for name in ground.outputs.iter().filter(|name| source.heights(name).is_none()) {
            let layer = source.layer_type(name)?.name;
            if layer != Instances::NAME {
                kept.extend((layer == Paths::NAME || outputs.uses(name)).then(|| name.clone()));
                continue;
            }
            let widest =
                legend_of(source, name, &ground)?.iter().map(|entry| entry.width).fold(0.0, f32::max);
            let (view_distance, [x, y, above]) = (f64::from(self.draw_distance(widest)), self.eye);
            let affordable = (MAX_SCATTERED as f64).sqrt() / 2.0 * source.about().world.step;
            let near = |radius: f64| Rect::new(x, y, x, y).grow(radius).intersect(area);
            let is_small =
                |area: &Rect| Grid::within(*area, source.about().world.step).len() <= MAX_SCATTERED;
            match Some(near(view_distance)).filter(is_small).unwrap_or(near(affordable)) {
                near if near.is_empty() || above > view_distance => {}
                near if near.width() * near.height() > 0.6 * area.width() * area.height()
                    && is_small(&area) =>
                {
                    kept.push(name.clone())
                }
                near => plans.push(source.plan(&Request::area(near).only([name]))?),
            }
        }
        ground.outputs = kept;
        plans.insert(0, ground);
        Ok(plans)
    }
}
