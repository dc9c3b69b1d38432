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

/// Writes an embedded world, from a cold cache, as `ecotone generate` does. Returns the seconds for each chunk, with
/// loading and preparation but without the picture.
pub(crate) fn write_world(pipeline: &str, seed: &str, simd: Simd, picture: bool) -> Result<f64> {
    let (folder, start) = (tempfile::tempdir()?, Instant::now());
    let world = Loader::new()
        .seed(seed)
        .files(&Embedded(ecotone_pipelines::FILES))
        .cache(Cache::default().with_archive(CacheFolder::new(folder.path().join("cache"))))
        .load(pipeline)?
        .with_simd(simd);
    let plan = world.plan(&Request::default())?;
    let written = store(&world, &plan, &folder.path().join("world"), picture)?;
    Ok((written - start).as_secs_f64() / plan.chunks().len() as f64)
}

/// Does what `ecotone generate` does, and returns when the last chunk was written.
pub(crate) fn store(world: &World, plan: &Plan, folder: &Path, picture: bool) -> Result<Instant> {
    let (writer, canvas) =
        (FolderWriter::create(folder, world, plan)?, picture.then(|| Canvas::new(world, plan)));
    writer.bake(None, &|layers| canvas.iter().for_each(|canvas| canvas.add(layers)))?;
    let written = Instant::now();
    if let Some(canvas) = canvas {
        writer.write_preview(&canvas.finish().framed().png()?)?;
    }
    writer.finish()?;
    Ok(written)
}
