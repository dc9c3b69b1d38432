//! A map's pixels, and the least of a world that fills them.

use ecotone_core::{Grid, Instances, Layer, Legend, Rect, Window};
use ecotone_engine::{Layers, Plan, Request, Result, Source};

/// Pixels along the longer side of a large world's map.
const LONG_SIDE: f64 = 2560.0;
pub(crate) const MIN_WIDTH: usize = 1024;
/// Instances narrower than this share of a pixel would be only noise, unless they are at least this many metres wide,
/// as the trees that make a wood's colour are.
const MIN_VISIBLE: f64 = 0.6;
const ALWAYS_VISIBLE: f64 = 1.2;
/// A preview scatters instances over at most this many of the world's samples: 67 km² at 1 m.
pub(crate) const MAX_SCATTERED: usize = 1 << 26;

/// The pixels of a map. Row 0 is the southernmost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) area: Rect,
    /// Metres across a pixel.
    pub(crate) pixel: f64,
    pub(crate) width: usize,
    pub(crate) height: usize,
    /// The height of a name, in pixels; 0 for no names.
    pub(crate) text: usize,
}

impl Frame {
    pub(crate) fn new(area: Rect, step: f64) -> Self {
        let longer = area.width().max(area.height());
        // A whole number of samples to a pixel, or two pixels to a sample, keeps the map sharp.
        let sharp = if longer / step > LONG_SIDE / 2.0 {
            (longer / LONG_SIDE / step).ceil() * step
        } else {
            step / 2.0
        };
        let pixel = sharp.min(area.width() / MIN_WIDTH as f64).max(longer / (2.0 * LONG_SIDE));
        let frame = Self::of_pixels(area, pixel);
        Self { text: frame.width.max(MIN_WIDTH) / 60, ..frame }
    }

    pub(crate) fn of_pixels(area: Rect, pixel: f64) -> Self {
        let [width, height] =
            [area.width(), area.height()].map(|length| ((length / pixel).round() as usize).max(1));
        Self { area, pixel, width, height, text: width.clamp(720, 1024) / 60 }
    }

    /// A point's column, and its row from the top.
    pub(crate) fn pixel_at(&self, x: f64, y: f64) -> [f32; 2] {
        [(x - self.area.x0) / self.pixel, (self.area.y1 - y) / self.pixel - 1.0].map(|pixels| pixels as f32)
    }

    /// How many samples of a step make one that the map can show.
    pub(crate) fn stride(&self, step: f64) -> i64 {
        ((self.pixel / step + 1e-9) as i64).max(1)
    }

    /// The width in metres of the narrowest instances that it shows.
    pub(crate) fn least_width(&self) -> f64 {
        ALWAYS_VISIBLE.min(MIN_VISIBLE * self.pixel)
    }

    fn shows(&self, legend: &Legend) -> bool {
        legend.iter().any(|entry| f64::from(entry.width) >= self.least_width())
    }
}

/// The least work that draws a request: rasters no finer than the pixels, no instances too small to see, and
/// nothing underground. `pixel` is the metres across one, if the map is not of the usual size.
pub fn preview_plan(source: &dyn Source, request: &Request, pixel: Option<f64>) -> Result<Plan> {
    let (mut plan, any_step) = (source.plan(request)?, source.has_any_step());
    let Window { area, grid, .. } = plan.window;
    let frame = pixel.map_or(Frame::new(area, grid.step), |pixel| Frame::of_pixels(area, pixel));
    if any_step && request.step.is_none() {
        let mut coarser = request.clone().step(grid.step * frame.stride(grid.step) as f64);
        coarser.chunk = None;
        plan = source.plan(&coarser)?;
    }
    let affordable = !any_step || Grid::within(area, source.about().world.step).len() <= MAX_SCATTERED;
    let (alone, mut kept) = (plan.outputs.len() == 1, Vec::new());
    for name in &plan.outputs {
        let wanted = alone
            || source.heights(name).is_none()
                && (source.layer_type(name)?.name != Instances::NAME
                    || (affordable && frame.shows(&legend_of(source, name, &plan)?)));
        kept.extend(wanted.then(|| name.clone()));
    }
    if !kept.is_empty() && request.chunk.is_none() {
        plan.chunk = source.plan(&Request::area(area).step(plan.window.grid.step).only(&kept))?.chunk;
    }
    plan.outputs = kept;
    Ok(plan)
}

fn probe(source: &dyn Source, name: &String, plan: &Plan) -> Result<Layers> {
    let (area, step) = (plan.window.area, source.about().step);
    let probe = area.intersect(Rect::new(area.x0, area.y0, area.x0 + step, area.y0 + step));
    source.piece(std::slice::from_ref(name), Window::new(probe, step))
}

/// The kinds of an output of instances, if need be from a corner of the plan.
pub(crate) fn legend_of(source: &dyn Source, name: &String, plan: &Plan) -> Result<Legend> {
    let made = || Ok(probe(source, name, plan)?.get::<Instances>(name)?.legend().clone());
    source.legend_of(name).map_or_else(made, Ok)
}

/// The layer type that stands in for a raster of a type that maps do not know.
pub(crate) fn stand_in_of(source: &dyn Source, name: &String, plan: &Plan) -> Option<&'static str> {
    source.layer_type(name).ok().filter(|layer| layer.raster && !layer.stacked && !source.has_rim(name))?;
    source.prepare(plan).ok()?;
    probe(source, name, plan).ok()?.iter().next().map(|(_, layer)| layer.shown().layer_type().name)
}
