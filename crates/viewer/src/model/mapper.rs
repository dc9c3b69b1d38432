//! Draws the visible part of a map, from coarse to fine.
//!
//! Each pass is one picture of the whole view, so light and names have no seams. What it is drawn from is cached in
//! chunks, so a pan or a change makes only what is new.

use ecotone::{Error, Field, Grid, Instances, Look, Plan, Rect, Request, Result, Source, Stack};
use ecotone_core::math::libm;
use ecotone_render::{Canvas, Cut, Map, Seasonal, Section, preview_plan};

use super::shared_world::SharedWorld;
use super::sketch::sketch;
use super::worker::{Wake, Worker, WorkerContext};

/// The samples along a chunk's side.
const CHUNK: f64 = 512.0;
/// A picture's edges lie on multiples of this many pixels, so that a small pan needs no new one.
const SNAP: f64 = 32.0;
/// How many times as wide a coarse pass's pixels are.
const COARSE: f64 = 4.0;
/// The steps around a close view in which instances are made too.
const BEYOND: f64 = 12.0;
/// The most of the world's samples over which instances are scattered: 33 km² at 1 m.
const MAX_SCATTERED: usize = 1 << 25;
/// The most regions that one view waits for.
pub(super) const MAX_REGIONS: usize = 16;

/// What a map is to show.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct MapRequest {
    /// The world.
    pub world: SharedWorld,
    /// One output alone, or else all of the pipeline's.
    pub subject: Option<String>,
    /// The time of year, from 0 to 1.
    pub season: Option<f64>,
    /// The height at which a subject with levels is cut.
    pub level: f64,
    /// The area, which may be empty.
    pub area: Rect,
    /// The metres across a pixel.
    pub pixel: f64,
}

impl MapRequest {
    /// The whole world's map that fills a view, given the metres across one of the view's pixels.
    pub fn new(world: SharedWorld, view: Rect, pixel: f64) -> Self {
        let step = world.about().step;
        let pixel = step * libm::exp2((libm::log2(pixel / step) + 0.35).floor());
        let side = SNAP * pixel.max(step / 8.0);
        let ([x0, y0], [x1, y1]) = (
            [view.x0, view.y0].map(|at| (at / side).floor() * side),
            [view.x1, view.y1].map(|at| (at / side).ceil() * side),
        );
        let reach = Rect::new(0.0, 0.0, 0.0, 0.0).grow(Request::FARTHEST);
        let area = Rect::new(x0, y0, x1, y1).intersect(world.extent()).intersect(reach);
        Self { world, subject: None, season: None, level: 0.0, area, pixel }
    }

    /// Whether the two show the same subject, if not the same part of it.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.world, &self.subject, self.season, self.level)
            == (&other.world, &other.subject, other.season, other.level)
    }
}

/// One pass over a view.
#[non_exhaustive]
pub struct MapPass {
    /// What was asked for.
    pub request: MapRequest,
    /// The picture of that area.
    pub map: Map,
    /// Whether no finer one will follow.
    pub is_last: bool,
    /// What it leaves out, if that could mislead.
    pub note: Option<&'static str>,
}

/// Paints each request in up to three passes. `None` only stops the work.
pub fn mapper(wake: Wake) -> Worker<Option<MapRequest>, MapPass> {
    // The span of the last field that was drawn, with its fingerprint.
    let mut last: (Option<u128>, Option<[f32; 2]>) = (None, None);
    Worker::start(wake, move |request: Option<MapRequest>, context| {
        let Some(request) = request.filter(|request| !request.area.is_empty()) else { return Ok(()) };
        let field = request.subject.clone().or(request.world.roles().relief());
        let field = field.and_then(|name| request.world.fingerprint_of(&name));
        last = (field, last.1.filter(|_| last.0 == field));
        MapRenderer { request: &request, context, span: &mut last.1 }.draw()
    })
}

struct MapRenderer<'a> {
    request: &'a MapRequest,
    context: &'a WorkerContext<Option<MapRequest>, MapPass>,
    span: &'a mut Option<[f32; 2]>,
}

impl MapRenderer<'_> {
    fn draw(&mut self) -> Result<()> {
        let MapRequest { world, subject, area, pixel, .. } = self.request;
        let step = world.about().step;
        let request = Request::area(*area).only(subject).step(pixel.max(step));
        let outputs = preview_plan(&**world, &request, Some(*pixel))?.outputs;
        let is_scattered = |name: &String| {
            let is_named =
                world.legend_of(name).is_some_and(|legend| legend.iter().all(|it| it.look == Look::Label));
            !is_named && world.layer_type(name).is_ok_and(|layer| layer.is::<Instances>())
        };
        let (mut instances, rest): (Vec<String>, Vec<String>) =
            outputs.iter().cloned().partition(is_scattered);
        if Grid::within(*area, step).len() > MAX_SCATTERED {
            instances.clear();
        }
        if instances.is_empty() && rest.is_empty() {
            return Err(Error::Request("zoom in to see its instances".to_owned()));
        }
        if !self.run_region_stages(&outputs)? {
            return Ok(());
        }
        if let Some(name) =
            subject.as_ref().filter(|name| world.layer_type(name).is_ok_and(|layer| layer.stacked))
        {
            return self.cut(name);
        }

        let fine = self.plan(&rest, *pixel)?;
        if !world.is_cached(&fine) {
            if rest.iter().any(|name| world.layer_type(name).is_ok_and(|layer| layer.raster)) {
                self.pass(&[self.plan(&rest, COARSE * pixel.max(step / 2.0))?], COARSE * pixel, false, None)?;
            }
            // At the world's own step, instances share the making of their ground.
            if !instances.is_empty() && !rest.is_empty() && *pixel > step {
                self.pass(std::slice::from_ref(&fine), *pixel, false, None)?;
            }
        }
        let plans = match (instances.is_empty(), *pixel == step) {
            (true, _) => vec![fine],
            (false, true) => vec![self.plan(&[rest, instances].concat(), step)?],
            (false, false) => {
                // Close up, a tree that stands outside the picture can fill much of it.
                let mut wider = self.plan(&instances, step)?;
                wider.window = wider.window.over(area.grow(if *pixel < step { BEYOND * step } else { 0.0 }));
                vec![fine, wider]
            }
        };
        self.pass(&plans, *pixel, true, None)
    }

    fn plan(&self, outputs: &[String], pixel: f64) -> Result<Plan> {
        let MapRequest { world, area, .. } = self.request;
        let step = pixel.max(world.about().step);
        let mut plan = world.plan(&Request::area(*area).step(step).only(outputs))?;
        (plan.outputs, plan.chunk) = (outputs.to_vec(), plan.chunk.min(CHUNK as usize));
        Ok(plan)
    }

    /// Runs the region stages that are not yet made, one by one, after a sketch without them. False if they are too many.
    fn run_region_stages(&mut self, outputs: &[String]) -> Result<bool> {
        let MapRequest { world, area, pixel, subject, .. } = self.request;
        let regions: Vec<Rect> = world.about().world.regions_over(*area).take(MAX_REGIONS + 1).collect();
        let mut waiting = Vec::new();
        for region in &regions {
            waiting.extend(world.unmade(outputs, *region)?.into_iter().map(|stage| (stage, *region)));
        }
        let is_too_wide = regions.len() > MAX_REGIONS && !waiting.is_empty();
        let sketch = if subject.is_none() && !waiting.is_empty() { sketch(world) } else { None };
        match (&sketch, is_too_wide) {
            (Some(sketch), false) => {
                let note = Some("A sketch, until the stages that need a whole region have run");
                self.pass(&[self.plan(sketch, 2.0 * pixel)?], 2.0 * pixel, false, note)?
            }
            (Some(sketch), true) => {
                let note = Some("A sketch: zoom in to run the stages that need a whole region");
                self.pass(&[self.plan(sketch, *pixel)?], *pixel, true, note)?
            }
            (None, true) => {
                return Err(Error::Request(format!("zoom in to {MAX_REGIONS} regions or fewer")));
            }
            (None, false) => {}
        }
        for (stage, region) in waiting.into_iter().filter(|_| !is_too_wide) {
            self.context.check()?;
            // A pan, or a change to a later stage, would only have to begin this again.
            let (name, fingerprint) = (stage.clone(), world.fingerprint_of(&stage));
            let monitor = self.context.monitor_unless("Running", move |next: &Option<MapRequest>| {
                next.as_ref().is_some_and(|next| {
                    next.world.fingerprint_of(&name) == fingerprint && !next.area.intersect(region).is_empty()
                })
            });
            self.context.set_status(format!("Running {}", stage.trim_end_matches('.')));
            let inside = region.grow(-0.25 * region.width().min(region.height()));
            world.monitored(&monitor).prepare(&world.plan(&Request::area(inside).only([stage]))?)?;
        }
        Ok(!is_too_wide)
    }

    /// Draws one picture from some plans. The first gives its rasters.
    fn pass(&mut self, plans: &[Plan], pixel: f64, is_last: bool, note: Option<&'static str>) -> Result<()> {
        let MapRequest { world, subject, season, .. } = self.request;
        let context = self.context;
        // A chunk that is begun is worth finishing for the cache, unless the world has changed.
        let own = world.clone();
        let label = if is_last { "Drawing in full" } else { "Drawing coarsely" };
        let monitor = context.monitor_unless(label, move |next: &Option<MapRequest>| {
            next.as_ref().is_some_and(|next| next.world == own)
        });
        let world = world.monitored(&monitor);
        // A sketch has a note, and no seasons: they would wait for the region stages.
        let season = season.filter(|_| subject.is_none() && note.is_none());
        let seasonal = season.map(|time| Seasonal::new(&world, time)).transpose()?;
        let source = seasonal.as_ref().map_or(&world as &dyn Source, |seasonal| seasonal);

        let mut all = plans[0].clone();
        all.outputs = plans.iter().flat_map(|plan| plan.outputs.clone()).collect();
        let canvas =
            Canvas::sized(source, &all, pixel).spanning(*self.span).labelled(pixel <= self.request.pixel);
        for plan in plans {
            source.stream_where(plan, &|_| context.check().is_ok(), &|_, layers| {
                canvas.add(&layers);
                Ok(())
            })?;
            context.check()?;
        }
        let map = canvas.finish();
        *self.span = map.key.span.filter(|_| note.is_none()).or(*self.span);
        let is_blank = map.area().is_some() && map.key.swatches.is_empty() && map.key.ramps.is_empty();
        let is_raster = source.layer_type(&all.outputs[0])?.raster;
        let note = note
            .or((is_blank && !is_raster)
                .then_some("Nothing of this output can be drawn here; a click probes it"));
        context.send(MapPass { request: self.request.clone(), map, is_last, note });
        Ok(())
    }

    /// Draws an output with levels at one height.
    fn cut(&mut self, name: &String) -> Result<()> {
        let MapRequest { world, area, pixel, level, .. } = self.request;
        let (request, step) = (Request::area(*area).only([name]), pixel.max(world.about().step));
        let world = &world.monitored(&self.context.monitor("Cutting"));
        let map = if world.layer_type(name)?.is::<Stack<Field>>() {
            let z = (level / step).round() * step;
            let layers = world.generate(&request.step(step).heights(z, z + step / 2.0))?;
            let slice = layers.get::<Stack<Field>>(name)?.nearest(z).clone();
            Canvas::of_field(world, name, layers.window(), slice, *pixel)
        } else {
            let pixels = (area.width().max(area.height()) / pixel).ceil() as usize;
            Section::sized(world, &request, Cut::Level(*level), pixels)?.draw(world)?
        };
        self.context.send(MapPass { request: self.request.clone(), map, is_last: true, note: None });
        Ok(())
    }
}
