//! The continent: a million square kilometres and a hundred biomes.

use std::path::Path;

use anyhow::{Result, ensure};
use ecotone::{Embedded, Folder, Loader, Rect, Request, Source, Weights, World};

use crate::measure::{REPEATS, median, peak_memory, peer_run, pool, repeated, store, timed};

const PIPELINE: &str = include_str!("../../pipelines/continent.ron");
/// Chunks at 1 m are taken from a lattice of this many a side, across the whole world.
const ACROSS: u32 = 6;

fn load(text: &str) -> Result<World> {
    let files = [&[("p.ron", text.as_bytes())], ecotone_pipelines::FILES].concat();
    Ok(Loader::new().files(&Embedded(&files)).load("p.ron")?)
}

fn bytes(path: &Path) -> Result<u64> {
    if path.is_dir() {
        path.read_dir()?.map(|entry| bytes(&entry?.path())).sum()
    } else {
        Ok(path.metadata()?.len())
    }
}

/// Whether the targets are met.
pub(crate) fn run() -> Result<bool> {
    let (world, folder) = (load(PIPELINE)?, tempfile::tempdir()?);
    // As the command does at such a step.
    world.cache().set_budget(32 << 20);
    let plan = world.plan(&Request::default().step(256.0))?;
    let (whole, stored) = timed(|| pool(2)?.install(|| store(&world, &plan, folder.path())));
    stored?;
    let (memory, disk) = (peak_memory(), bytes(folder.path())? as f64 / 1e6);
    let one = Request::area(plan.chunk_at(1, 1).window.area).only(["biomes"]);
    let (reading, layers) = timed(|| Folder::open(folder.path())?.generate(&one));
    let present = layers?.get::<Weights>("biomes")?.present().iter().filter(|present| **present).count();

    let world = load(PIPELINE)?;
    let nearest = load(&PIPELINE.replace("range: 1.1", "range: 0"))?;
    ensure!(PIPELINE.contains("range: 1.1"), "the pipeline's blending is no longer where this looks for it");
    let time = |world: &World, number: u32| {
        let [x, y] = [number % ACROSS, number / ACROSS].map(|place| f64::from(1024 * (71 + 163 * place)));
        let (seconds, layers) =
            timed(|| world.generate(&Request::area(Rect::new(x, y, x + 1024.0, y + 1024.0))));
        layers.map(|_| seconds)
    };
    let pair = |number: u32| {
        let runs = (0..REPEATS)
            .map(|_| Ok((time(&world, number)?, time(&nearest, number)?)))
            .collect::<Result<(Vec<_>, Vec<_>)>>()?;
        Ok((median(runs.0), median(runs.1)))
    };
    let (blended, plain) =
        pool(1)?.install(|| (0..ACROSS * ACROSS).map(pair).collect::<Result<(Vec<f64>, Vec<f64>)>>())?;
    let added = 100.0 * (blended.iter().sum::<f64>() / plain.iter().sum::<f64>() - 1.0);
    let worst = blended
        .iter()
        .zip(&plain)
        .map(|(blended, plain)| 100.0 * (blended / plain - 1.0))
        .fold(f64::MIN, f64::max);

    let runs = whole / repeated(|| Ok(peer_run().0))?;
    println!("\n| Continent | Measured | Target |\n| --- | --- | --- |");
    println!(
        "| At a step of 256 m, with its picture, on two threads | {whole:.0} s, or {runs:.0} peer runs | 30 |"
    );
    println!(
        "| Peak memory for that | {} | 400 MB |",
        memory.map_or("Linux only".to_owned(), |megabytes| format!("{megabytes:.0} MB"))
    );
    println!("| The folder on disk | {disk:.0} MB | 110 MB |");
    println!("| Reading one chunk's weights back ({present} biomes) | {:.0} ms | |", 1000.0 * reading);
    println!("| Making a 1024 m chunk at 1 m, median | {:.0} ms | |", 1000.0 * median(blended));
    println!("| What blending adds to those chunks, in all | {added:.0}% | 25% |");
    println!("| What it adds to the most blended of them | {worst:.0}% | |");
    Ok(runs <= 30.0 && memory.is_none_or(|megabytes| megabytes <= 400.0) && disk <= 110.0 && added <= 25.0)
}
