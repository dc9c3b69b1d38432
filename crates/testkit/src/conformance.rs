//! Checks the promise: the same bits in any area, chunk size, order, thread count and instruction set.

use std::fmt;

use ecotone::{Layers, Rect, Request, Simd, Source, Window, World};
use ecotone_core::Seed;

use crate::wrapping;

/// A way of making an area that must not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trial {
    /// In one piece, on one thread, with baseline instructions. The others are compared with this.
    Whole,
    /// The same again, which finds state and unseeded randomness.
    Repeat,
    /// In odd tiles, made in shuffled order.
    Tiles,
    /// A smaller area, against the crop of the whole.
    Crop,
    /// A box of fewer heights, against the crop of the whole.
    Heights,
    /// In tiles, on several threads.
    Threads,
    /// With each set of vector instructions that this processor has.
    Simd,
    /// With more of each input than the stage declared.
    Padding,
    /// Each stage alone, so that no other stage widens what it is asked for.
    Alone,
    /// At a coarser step, whole against tiles; layers that are not rasters must not change at all.
    CoarseStep,
    /// Encoded and decoded.
    Storage,
    /// In a world whose edges join, an area against its copy one period on. A stage that cannot repeat passes by
    /// refusing such a world, with `Setup::refuse_wrapping`.
    Wrapping,
}

/// How a pipeline broke the promise.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What showed it.
    pub trial: Trial,
    /// The first stage output that differed, or the error.
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "conformance trial {:?}: {}", self.trial, self.message)
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Fault {}

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Outcome = Result<(), Failure>;

/// Puts every output of every stage of a pipeline through each [`Trial`], and checks the defaults
/// of their settings.
///
/// `load` is called several times, so that region stages and preparation are tried afresh too. An
/// area of 100 to 300 steps a side that holds something of each layer is enough.
pub fn conformance(load: impl Fn() -> ecotone::Result<World> + Sync, area: Rect) -> Result<(), Fault> {
    let fault = |trial: Trial| move |error: Failure| Fault { trial, message: error.to_string() };
    let bench =
        on_threads(1, || Bench::new(load()?.with_simd(Simd::BASELINE), area)).map_err(fault(Trial::Whole))?;
    let Bench { world, whole, request, .. } = &bench;
    let run = |trial: Trial, work: &dyn Fn() -> Outcome| work().map_err(fault(trial));

    run(Trial::Repeat, &|| bench.compare(whole, &bench.again(world)?))?;
    run(Trial::Tiles, &|| {
        [2.3, 3.7]
            .into_iter()
            .try_for_each(|across| bench.compare(whole, &shuffled(world, &bench.tiled(request, across))?))
    })?;
    run(Trial::Crop, &|| {
        let part = Rect::new(
            area.x0 + 0.313 * area.width(),
            area.y0 + 0.171 * area.height(),
            area.x1 - 0.09 * area.width(),
            area.y1 - 0.41 * area.height(),
        );
        let window = Window::new(part, whole.window().grid.step);
        let crop =
            Layers::new(window, whole.iter().map(|(name, layer)| (name.to_owned(), layer.cut(window))));
        bench.compare(&crop, &world.piece(&bench.names, window)?)
    })?;
    run(Trial::Heights, &|| {
        whole.iter().try_for_each(|(name, layer)| {
            let Some([bottom, top]) = world.heights(name) else { return Ok(()) };
            let heights = [0.237, 0.641].map(|share| bottom + share * (top - bottom));
            let (window, name) = (whole.window().with_heights(Some(heights)), name.to_owned());
            let crop = Layers::new(window, [(name.clone(), layer.cut(window))]);
            bench.compare(&crop, &world.piece(&[name], window)?)
        })
    })?;
    run(Trial::Threads, &|| {
        on_threads(5, || {
            bench.compare(whole, &load()?.with_simd(Simd::BASELINE).generate(&bench.tiled(request, 2.9))?)
        })
    })?;
    run(Trial::Simd, &|| {
        Simd::available()
            .into_iter()
            .skip(1)
            .try_for_each(|simd| bench.compare(whole, &bench.again(&load()?.with_simd(simd))?))
    })?;
    run(Trial::Padding, &|| bench.compare(whole, &bench.again(&load()?.with_padding(3))?))?;
    run(Trial::Alone, &|| {
        bench.names.iter().try_for_each(|name| {
            bench.compare(&world.piece(std::slice::from_ref(name), whole.window())?, whole)
        })
    })?;
    run(Trial::CoarseStep, &|| {
        let coarse = request.clone().step(7.0 * world.about().step);
        let layers = world.piece(&bench.names, world.plan(&coarse)?.window)?;
        let points = layers
            .iter()
            .filter(|(name, _)| world.goes_by_step(name).is_ok_and(|it| !it))
            .map(|(name, layer)| (name.to_owned(), layer.clone()));
        bench.compare(&Layers::new(layers.window(), points), whole)?;
        bench.compare(&layers, &shuffled(world, &bench.tiled(&coarse, 2.3))?)
    })?;
    run(Trial::Storage, &|| {
        let stored = whole
            .iter()
            .map(|(name, layer)| Ok((name.to_owned(), layer.layer_type().decode(&layer.encode())?)));
        bench.compare(whole, &Layers::new(whole.window(), stored.collect::<ecotone_core::Result<Vec<_>>>()?))
    })?;
    run(Trial::Wrapping, &|| wrapping::check(world, area))
}

struct Bench {
    world: World,
    /// Every stage output, each after those that it reads.
    names: Vec<String>,
    request: Request,
    whole: Layers,
}

impl Bench {
    fn new(world: World, area: Rect) -> Result<Self, Failure> {
        let mut names = Vec::new();
        for ecotone::StageInfo { name: stage, kind, .. } in world.stages() {
            if let Some(fault) = ecotone_pipeline::reference::faulty_defaults(kind).pop() {
                return Err(fault.into());
            }
            // An output of the pipeline could hide a bare stage name, but not one that ends in a dot.
            names.extend(kind.outputs().iter().map(|(output, _)| format!("{stage}.{output}")));
        }
        let request = Request::area(area).only(&names);
        let whole = world.piece(&names, Window::new(area, world.about().step))?;
        Ok(Self { world, names, request, whole })
    }

    fn again(&self, world: &World) -> ecotone::Result<Layers> {
        world.piece(&self.names, self.whole.window())
    }

    /// The request in tiles of an odd size, about `across` of them to a side.
    fn tiled(&self, request: &Request, across: f64) -> Request {
        let step = request.step.unwrap_or(self.world.about().step);
        request.clone().chunk(((self.whole.window().area.width() / step / across) as u64 | 1) as f64 * step)
    }

    /// Finds the first layer of `expected` that `found` does not match.
    fn compare(&self, expected: &Layers, found: &Layers) -> Outcome {
        let bytes = |layers: &Layers, name: &str| {
            layers.iter().find(|(held, _)| *held == name).map(|(_, layer)| layer.encode())
        };
        let differs = |name: &&String| {
            bytes(expected, name).is_some_and(|expected| Some(expected) != bytes(found, name))
        };
        match self.names.iter().find(differs) {
            Some(name) => Err(format!("`{}` is not the same", name.trim_end_matches('.')).into()),
            None => Ok(()),
        }
    }
}

fn shuffled(world: &World, request: &Request) -> ecotone::Result<Layers> {
    let plan = world.plan(request)?;
    let (key, mut chunks) = (Seed::new("conformance").key("order"), plan.chunks().collect::<Vec<_>>());
    chunks.sort_by_key(|chunk| key.at(chunk.column, chunk.row));
    let parts = chunks.iter().map(|chunk| world.piece(&plan.outputs, chunk.window));
    Ok(Layers::stitch(plan.window, parts.collect::<ecotone::Result<_>>()?))
}

fn on_threads<T: Send>(
    threads: usize,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work)
}
