//! Peers that run as programs of their own, on one thread. Each function gives how many times quicker we are.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ecotone::{Embedded, Field, Grid, Loader, Rect, Request, Simd, Source};
use ecotone_drainage::{Drainage, Surface};
use ecotone_sampling::Noise;

use crate::kernels::key;
use crate::measure::{repeated, timed};

/// The samples along the side of what is drained.
const SIDE: usize = 2048;
/// Stream power alone, as deep as it will go. `fastscapelib_peer.py` has the same law and the same numbers.
const ERODED: &str = r#"Pipeline(version: 1, seed: 1, world: (size: Metres(8184, 8184), step: 8),
    stages: {
        "noise": Noise(wavelength: 3000, octaves: 7),
        "before": Formula(inputs: {"noise": "noise"}, formula: "(450 + 450 * noise) * smoothstep(0, 1500, min(min(x, y), 8184 - max(x, y)))"),
        "after": Erosion(ground: "before", depth: 100000, steepest: 89, creep: 0, deposition: 0, basins: 0),
    },
    outputs: {"before": "before", "after": "after"})"#;

/// The seconds that a program prints last.
fn seconds(command: &mut Command) -> Result<f64> {
    let output = command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    let text = String::from_utf8(output.stdout)?;
    Ok(text.split_whitespace().last().context("it printed no time")?.parse()?)
}

/// A script's seconds, given some heights and what we make of them. It fails unless it makes the like.
fn python(script: &str, heights: [&[f32]; 2]) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let files = ["given", "ours"].map(|name| folder.path().join(name));
    for (file, heights) in files.iter().zip(heights) {
        std::fs::write(file, heights.iter().flat_map(|height| height.to_le_bytes()).collect::<Vec<u8>>())?;
    }
    seconds(Command::new("python3").args(["-c", script]).args(files).env("NUMBA_NUM_THREADS", "1"))
}

/// The filled heights, after accumulating the flow too.
fn drain(heights: &[f32], simd: Simd) -> Vec<f32> {
    let drainage = Drainage::new(Surface { heights, width: SIDE, sea: f32::MIN }, None, simd);
    black_box(drainage.accumulate(vec![1.0; heights.len()]));
    drainage.fill(heights.to_vec())
}

pub(crate) fn drainage(simd: Simd) -> Result<f64> {
    let grid = Grid::within(Rect::new(0.0, 0.0, SIDE as f64, SIDE as f64), 1.0);
    let heights = Noise::fbm(key(), 256.0, 6).field(grid, simd).map(|it| 100.0 * it).to_vec();
    let peer = python(include_str!("../pyflwdir_peer.py"), [&heights, &drain(&heights, simd)]);
    Ok(peer.context("it needs `pip install pyflwdir`")? / repeated(|| Ok(timed(|| drain(&heights, simd)).0))?)
}

pub(crate) fn erosion(simd: Simd) -> Result<f64> {
    let erode = || {
        let world =
            Loader::new().files(&Embedded(&[("p.ron", ERODED.as_bytes())])).load("p.ron")?.with_simd(simd);
        let (seconds, layers) = timed(|| world.generate(&Request::area(Rect::new(0.0, 0.0, 8192.0, 8192.0))));
        anyhow::Ok((seconds, layers?))
    };
    let (_, layers) = erode()?;
    let (before, after) = (layers.get::<Field>("before")?.to_vec(), layers.get::<Field>("after")?.to_vec());
    let peer = python(include_str!("../fastscapelib_peer.py"), [&before, &after]);
    Ok(peer.context("it needs `pip install fastscapelib`")? / repeated(|| Ok(erode()?.0))?)
}

/// The peer picks the best instruction set for itself.
pub(crate) fn fbm(simd: Simd) -> Result<f64> {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("fastnoise2/Cargo.toml");
    let peer = seconds(
        Command::new("cargo")
            .args(["run", "--quiet", "--release", "--locked", "--manifest-path"])
            .arg(manifest),
    );
    let grid = Grid::within(Rect::new(0.0, 0.0, 1024.0, 1024.0), 1.0);
    let twenty = || (0..20).for_each(|_| _ = black_box(Noise::fbm(key(), 256.0, 6).field(grid, simd)));
    Ok(peer.context("FastNoise2 needs CMake, libclang and a C++ compiler")?
        / repeated(|| Ok(timed(twenty).0 / 20.0))?)
}
