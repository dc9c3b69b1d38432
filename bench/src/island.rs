//! Drainage beside pyflwdir, and the whole island from a cold cache.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use ecotone::{Grid, Rect, Seed, Simd};
use ecotone_drainage::{Drainage, Surface};
use ecotone_sampling::Noise;

use crate::{REPEATS, SEEDS, chunk, median, peak_memory, pool, timed, write_world};

const SIDE: usize = 2048;

/// The filled heights, after accumulating the flow too.
fn drain(heights: &[f32], simd: Simd) -> Vec<f32> {
    let drainage = Drainage::new(Surface { heights, width: SIDE, sea: f32::MIN }, None, simd);
    std::hint::black_box(drainage.accumulate(vec![1.0; heights.len()]));
    drainage.fill(heights.to_vec())
}

/// pyflwdir's version and its seconds. It must fill the heights as we do.
fn peer(heights: &[f32]) -> Result<(String, f64)> {
    let folder = tempfile::tempdir()?;
    let [given, filled] = ["given", "filled"].map(|name| folder.path().join(name));
    std::fs::write(&given, heights.iter().flat_map(|height| height.to_le_bytes()).collect::<Vec<u8>>())?;
    let output = Command::new("python3")
        .args(["-c", include_str!("../pyflwdir_peer.py")])
        .args([&given, &filled])
        .env("NUMBA_NUM_THREADS", "1")
        .output()
        .context("cannot start python3")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    // Its lake levels drift by rounding, over relief of 200.
    let filled = std::fs::read(filled)?;
    let mut pairs = filled.as_chunks().0.iter().zip(drain(heights, Simd::best()));
    ensure!(
        pairs.all(|(theirs, ours)| (f32::from_le_bytes(*theirs) - ours).abs() < 0.02),
        "it fills the heights otherwise"
    );
    let text = String::from_utf8(output.stdout)?;
    let (version, seconds) = text.trim().split_once(' ').context("it printed no time")?;
    Ok((version.to_owned(), seconds.parse()?))
}

/// Whether the targets are met.
pub(crate) fn run() -> Result<bool> {
    pool(2)?.install(|| write_world("island.ron", SEEDS[0], Simd::best(), true))?;
    let memory = peak_memory();
    let grid = Grid::within(Rect::new(0.0, 0.0, SIDE as f64, SIDE as f64), 1.0);
    let heights = Noise::fbm(Seed::new("1").key("bench"), 256.0, 6)
        .field(grid, Simd::best())
        .map(|it| 100.0 * it)
        .to_vec();
    let peer = peer(&heights)
        .inspect_err(|error| {
            eprintln!("Drainage has no peer; `pip install pyflwdir` gives it one: {error:#}")
        })
        .ok();

    println!("| Instructions | Fill and accumulate (3x or more) | Island chunk (1.5 peer runs or less) |");
    println!("| --- | --- | --- |");
    let mut met = false;
    for simd in Simd::available() {
        let own = median((0..REPEATS).map(|_| timed(|| drain(&heights, simd)).0).collect());
        let (ratio, chunk) = (
            peer.as_ref().map(|(_, seconds)| seconds / own),
            pool(1)?.install(|| chunk("island.ron", simd))?,
        );
        println!(
            "| {} | {} | {chunk:.2} |",
            simd.name(),
            ratio.map_or("not measured".to_owned(), |ratio| format!("{ratio:.1}x"))
        );
        met = ratio.is_some_and(|ratio| ratio >= 3.0) && chunk <= 1.5;
    }
    peer.inspect(|(version, seconds)| println!("\npyflwdir {version} took {seconds:.2} s."));
    memory.inspect(|megabytes| {
        println!(
            "Peak memory for the island and its picture, on two threads: {megabytes:.0} MB (under 1000)."
        )
    });
    Ok(met && memory.is_none_or(|megabytes| megabytes < 1000.0))
}
