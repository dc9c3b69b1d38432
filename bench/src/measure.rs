//! Clocks, memory and the peer run, which every part shares.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use ecotone::{Cache, CacheFolder, Embedded, FolderWriter, Loader, Plan, Request, Simd, Source, World};
use ecotone_render::Canvas;

/// Each short measurement is the median of this many, alternating with its peer's.
pub(crate) const REPEATS: usize = 5;
pub(crate) const SEEDS: [&str; 3] = ["old forest", "1", "2"];

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of some measurements.
pub(crate) fn repeated(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(median((0..REPEATS).map(|_| measure()).collect::<Result<_>>()?))
}

/// One peer run: its seconds and its points.
pub(crate) fn peer_run() -> (f64, usize) {
    timed(|| {
        fast_poisson::Poisson2D::new().with_dimensions([1000.0, 1000.0], 2.0).with_seed(1).generate().len()
    })
}

pub(crate) fn pool(threads: usize) -> Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?)
}

/// The most memory that this process has held, in megabytes. Only Linux says.
pub(crate) fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// An embedded world, with a disk cache in a folder.
pub(crate) fn load(pipeline: &str, seed: &str, simd: Simd, folder: &Path) -> Result<World> {
    let files = Embedded(ecotone_pipelines::FILES);
    let loader = Loader::new()
        .files(&files)
        .cache(Cache::default().with_archive(CacheFolder::new(folder.join("cache"))));
    Ok(loader.seed(seed).load(pipeline)?.with_simd(simd))
}

/// The seconds that `ecotone generate` takes for a request, from a cold cache and with its picture.
pub(crate) fn generate(pipeline: &str, seed: &str, request: &Request, simd: Simd) -> Result<f64> {
    let (folder, start) = (tempfile::tempdir()?, Instant::now());
    let world = load(pipeline, seed, simd, folder.path())?;
    store(&world, &world.plan(request)?, &folder.path().join("world"))?;
    Ok(start.elapsed().as_secs_f64())
}

/// Does what `ecotone generate` does with a loaded world.
pub(crate) fn store(world: &World, plan: &Plan, folder: &Path) -> Result<()> {
    let (writer, canvas) = (FolderWriter::create(folder, world, plan)?, Canvas::new(world, plan));
    writer.bake(None, &|layers| canvas.add(layers))?;
    writer.write_preview(&canvas.finish().framed().png()?)?;
    writer.finish()?;
    Ok(())
}

/// The seconds to write a plan's chunks, with no picture.
pub(crate) fn write_only(world: &World, plan: &Plan, folder: &Path) -> Result<f64> {
    let (seconds, baked) = timed(|| FolderWriter::create(folder, world, plan)?.bake(None, &|_| {}));
    Ok(baked.map(|_| seconds)?)
}
