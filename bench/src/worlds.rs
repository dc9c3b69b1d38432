//! The shipped worlds, made as `ecotone generate` makes them: what a designer or a player waits for.

use anyhow::Result;
use ecotone::{Rect, Request, Simd, Source};

use crate::measure::{SEEDS, generate, load, median, peer_run, pool, store, timed};

/// The km² of `island.ron` and of `stamped.ron`.
const WHOLE_AREA: f64 = 4.096 * 5.12;
/// Two km² of their land.
const INLAND: Rect = Rect::new(1024.0, 2048.0, 3072.0, 3072.0);

/// The median over the seeds of some seconds, each in the peer runs just before and after it.
fn in_peer_runs(seconds: impl Fn(&str) -> Result<f64>) -> Result<f64> {
    let ratio = |seed: &str| {
        let (before, own) = (peer_run().0, seconds(seed)?);
        Ok(2.0 * own / (before + peer_run().0))
    };
    Ok(median(SEEDS.into_iter().map(ratio).collect::<Result<_>>()?))
}

/// The 128 m in the middle of an island, or at the start of an endless world.
fn first(pipeline: &str) -> Request {
    let corner = if pipeline == "endless.ron" { 0.0 } else { 2048.0 };
    Request::area(Rect::new(corner, corner, corner + 128.0, corner + 128.0))
}

/// On two threads, in peer runs.
pub(crate) fn first_tile(pipeline: &str, simd: Simd) -> Result<f64> {
    in_peer_runs(|seed| pool(2)?.install(|| generate(pipeline, seed, &first(pipeline), simd)))
}

/// Each km² of a whole island, in peer runs.
pub(crate) fn square_kilometre(pipeline: &str, simd: Simd) -> Result<f64> {
    in_peer_runs(|seed| Ok(generate(pipeline, seed, &Request::default(), simd)? / WHOLE_AREA))
}

/// The time for some land in small chunks, over that in chunks of 1024 m, once the region stages are done.
pub(crate) fn warm_chunks(pipeline: &str, side: f64, simd: Simd) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let world = load(pipeline, SEEDS[0], simd, folder.path())?;
    world.generate(&Request::area(INLAND))?;
    let seconds = |side: f64| {
        let (plan, folder) = (world.plan(&Request::area(INLAND).chunk(side))?, tempfile::tempdir()?);
        let (seconds, stored) = timed(|| store(&world, &plan, folder.path()));
        stored.map(|()| seconds)
    };
    Ok(median((0..3).map(|_| Ok(seconds(side)? / seconds(1024.0)?)).collect::<Result<_>>()?))
}

/// The same from nothing.
pub(crate) fn cold_chunks(pipeline: &str, side: f64, simd: Simd) -> Result<f64> {
    let seconds = |side: f64| generate(pipeline, SEEDS[0], &Request::area(INLAND).chunk(side), simd);
    Ok(seconds(side)? / seconds(1024.0)?)
}

/// How many times quicker two threads are than one, for a first tile or for a whole world.
pub(crate) fn two_threads(pipeline: &str, is_whole: bool, simd: Simd) -> Result<f64> {
    let request = if is_whole { Request::default() } else { first(pipeline) };
    let seconds =
        |threads: usize, seed: &str| pool(threads)?.install(|| generate(pipeline, seed, &request, simd));
    Ok(median(
        SEEDS.into_iter().map(|seed| Ok(seconds(1, seed)? / seconds(2, seed)?)).collect::<Result<_>>()?,
    ))
}
