//! Drained land without end: its first tile, and a long walk.

use anyhow::Result;
use ecotone::{Embedded, Field, Loader, Rect, Request, Source, World};

use crate::measure::{REPEATS, median, peak_memory, peer_run, pool, repeated, timed};

/// The most peer runs for the first 256 m tile, and for each further km².
const FIRST_TARGET: f64 = 1.0;
const WALK_TARGET: f64 = 0.15;
/// The most that the cost may grow far from the origin, and the memory in the second half of the walk.
const GROWTH_TARGET: f64 = 1.2;
const WALK_KILOMETRES: u32 = 200;
/// The bytes of its cache. Memory grows until that is full, which with the usual one takes most of the walk.
const WALK_BUDGET: usize = 64 << 20;

/// `endless.ron`, with nothing cached. Without roads, its water is carved straight into the drained ground.
fn load(has_roads: bool) -> Result<World> {
    let files = Embedded(ecotone_pipelines::FILES);
    let loader = Loader::new().files(&files).without_start();
    Ok(if has_roads { loader } else { loader.set("carved.ground", "crags") }.load("endless.ron")?)
}

/// The seconds for the ground and the water of a square.
fn seconds(world: &World, [x, y]: [f64; 2], side: f64) -> Result<f64> {
    let request = Request::area(Rect::new(x, y, x + side, y + side)).only(["height", "water"]);
    let (seconds, made) = timed(|| world.generate(&request));
    Ok(made.map(|_| seconds)?)
}

/// Spots well inland, going east from some metres out. The sea costs far less.
fn inland(from: f64, length: f64) -> Result<Vec<[f64; 2]>> {
    let (world, mut spots) = (load(false)?, Vec::new());
    for number in 0..10_000 {
        let (x, y) = (from + 71_680.0 * f64::from(number), from);
        let strip = Request::area(Rect::new(x, y, x + length, y + 1024.0)).step(1024.0).only(["rough."]);
        if world.generate(&strip)?.get::<Field>("rough.")?.values().all(|height| height > 50.0) {
            spots.push([x, y]);
        }
        if spots.len() == REPEATS {
            break;
        }
    }
    Ok(spots)
}

/// Whether the targets are met.
pub(crate) fn run() -> Result<bool> {
    pool(1)?.install(|| {
        let peer = repeated(|| Ok(peer_run().0))?;
        let first = |from: f64, has_roads: bool| {
            let cold = inland(from, 1024.0)?.into_iter().map(|spot| Ok(seconds(&load(has_roads)?, spot, 256.0)? / peer));
            cold.collect::<Result<_>>().map(median)
        };
        let walk = |has_roads: bool, kilometres: u32| {
            let (world, [x, y]) = (load(has_roads)?, inland(0.0, 1000.0 * f64::from(kilometres))?[0]);
            if !has_roads {
                world.cache().set_budget(WALK_BUDGET);
            }
            let (mut sum, mut halfway) = (0.0, None);
            for step in 0..=kilometres {
                let took = seconds(&world, [x + 1000.0 * f64::from(step), y], 1000.0)?;
                sum += if step > 0 { took } else { 0.0 };
                halfway = if step == kilometres / 2 { peak_memory() } else { halfway };
            }
            anyhow::Ok((sum / f64::from(kilometres) / peer, halfway.zip(peak_memory())))
        };
        let (further, memory) = walk(false, WALK_KILOMETRES)?;
        let [near, far] = [first(0.0, false)?, first(102_400_000.0, false)?];

        println!("\n| Endless land, on one thread, in peer runs of {peer:.2} s | Measured | Target |\n| --- | --- | --- |");
        println!("| The first 256 m of ground and water, cold | {near:.2} | {FIRST_TARGET} |");
        println!("| The same 100,000 km out | {far:.2} | {:.2} |", GROWTH_TARGET * near);
        println!("| Each further km², on a walk of {WALK_KILOMETRES} km | {further:.3} | {WALK_TARGET} |");
        if let Some((halfway, end)) = memory {
            println!("| Peak memory halfway, and at the end | {halfway:.0} and {end:.0} MB | {:.0} MB |", GROWTH_TARGET * halfway);
        }
        println!("| The first 256 m with towns and roads graded in | {:.1} | |", first(0.0, true)?);
        println!("| Each further km² with those | {:.2} | |", walk(true, 30)?.0);
        let is_flat = memory.is_none_or(|(halfway, end)| end <= GROWTH_TARGET * halfway);
        Ok(near <= FIRST_TARGET && far <= GROWTH_TARGET * near && further <= WALK_TARGET && is_flat)
    })
}
