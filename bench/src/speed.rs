//! The table of speed targets, with each instruction set.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use ecotone::{Request, Simd};

use self::Target::{Least, Most, Recorded};
use crate::measure::{SEEDS, generate, peak_memory, peer_run, pool};
use crate::worlds::{cold_chunks, first_tile, square_kilometre, two_threads, warm_chunks};
use crate::{growth, kernels, peers};

/// The argument that has this program do some work and print its peak of memory.
pub(crate) const MEMORY: &str = "memory";

enum Target {
    Least(f64),
    Most(f64),
    Recorded,
}

/// A row's name, what follows its numbers, its target, and how it is measured.
type Row = (&'static str, &'static str, Target, fn(Simd) -> Result<f64>);

const ROWS: &[Row] = &[
    ("Fixed spacing, against fast_poisson", "x", Least(25.0), |simd| kernels::sampler(simd, 2.0, 2.0)),
    ("Its coverage", "", Least(0.46), kernels::coverage),
    ("Spacing 1 to 2", "x", Least(8.0), |simd| kernels::sampler(simd, 1.0, 2.0)),
    ("Spacing 1 to 10", "x", Least(8.0), |simd| kernels::sampler(simd, 1.0, 10.0)),
    ("Ground cover at 0.3 m", "x", Least(100.0), |_| kernels::cover()),
    ("6-octave fBm, against the noise crate", "x", Least(20.0), kernels::fbm),
    ("6-octave fBm, against FastNoise2", "x", Least(1.25), peers::fbm),
    // Both go at the speed of memory, so they are level to within the clock's noise.
    ("A formula of one sum, against a `Math` stage", "x", Least(0.95), |simd| kernels::formula(simd, 1)),
    ("A formula of two, against two `Math` stages", "x", Least(1.0), |simd| kernels::formula(simd, 2)),
    ("A formula of six, against six `Math` stages", "x", Least(1.0), |simd| kernels::formula(simd, 6)),
    ("Fill and accumulate, against pyflwdir", "x", Least(4.0), peers::drainage),
    ("Erosion of 1024², against fastscapelib", "x", Least(5.0), peers::erosion),
    ("World: first 128 m of `island.ron`, in peer runs", "", Most(1.5), |simd| {
        first_tile("island.ron", simd)
    }),
    ("World: first 128 m of `stamped.ron`", "", Most(0.2), |simd| first_tile("stamped.ron", simd)),
    ("World: first 128 m of `endless.ron`", "", Most(1.0), |simd| first_tile("endless.ron", simd)),
    ("World: `island.ron` in 64 m chunks, warm", "x", Most(2.0), |simd| {
        warm_chunks("island.ron", 64.0, simd)
    }),
    ("World: the same, cold", "x", Most(1.7), |simd| cold_chunks("island.ron", 64.0, simd)),
    ("World: `stamped.ron` in 256 m chunks", "x", Most(1.3), |simd| warm_chunks("stamped.ron", 256.0, simd)),
    ("World: a km² of `stamped.ron`, in peer runs", "", Most(0.3), |simd| {
        square_kilometre("stamped.ron", simd)
    }),
    ("World: a km² of `island.ron`", "", Most(0.7), |simd| square_kilometre("island.ron", simd)),
    ("World: two threads, the island's first tile", "x", Least(1.7), |simd| {
        two_threads("island.ron", false, simd)
    }),
    ("World: two threads, all of `stamped.ron`", "x", Least(1.8), |simd| {
        two_threads("stamped.ron", true, simd)
    }),
    ("World: two threads, all of `island.ron`", "x", Least(1.8), |simd| {
        two_threads("island.ron", true, simd)
    }),
    ("World: peak memory on two threads, `island.ron`", " MB", Most(400.0), |simd| {
        memory("island.ron", simd)
    }),
    ("Ten times the area: time", "x", Most(11.0), growth::area),
    ("Ten times the area: memory", "x", Most(1.5), |simd| Ok(memory("40", simd)? / memory("4", simd)?)),
    ("Ten times the biomes in a chunk", "x", Most(10.0), growth::biomes),
    ("Ten times the biomes, the new ones absent", "x", Most(1.05), growth::absent_biomes),
    ("Ten times the kinds", "x", Most(10.0), growth::kinds),
    ("Ten times the stages", "x", Most(10.0), growth::stages),
    ("Masks and collisions, of a dense forest chunk", "%", Recorded, growth::filtering),
];

/// The megabytes that a process of its own needs for some work.
fn memory(work: &str, simd: Simd) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?).args([MEMORY, work, simd.name()]).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// `work` is a number of chunks to write on one thread, or a pipeline to write with its picture on two.
pub(crate) fn print_memory(work: &str, simd: &str) -> Result<()> {
    let simd = Simd::available().into_iter().find(|it| it.name() == simd).context("no such instructions")?;
    match work.parse() {
        Ok(chunks) => pool(1)?.install(|| growth::write_chunks(chunks, simd))?,
        Err(_) => pool(2)?.install(|| generate(work, SEEDS[0], &Request::default(), simd))?,
    };
    println!("{}", peak_memory().context("memory is measured only on Linux")?);
    Ok(())
}

/// Prints the rows whose names have some text. Returns whether their targets are met.
pub(crate) fn run(only: &str) -> Result<bool> {
    let (mut sets, thread, mut met) = (Simd::available(), pool(1)?, true);
    if let Ok(name) = std::env::var("ECOTONE_SIMD") {
        sets.retain(|simd| simd.name() == name);
    }
    println!("| Work | Target | {} |", sets.iter().map(|simd| simd.name()).collect::<Vec<_>>().join(" | "));
    println!("| --- | --- |{}", " --- |".repeat(sets.len()));
    for (name, unit, target, measure) in ROWS.iter().filter(|row| row.0.contains(only)) {
        let (goal, allowed) = match *target {
            Least(least) => (format!("{least}{unit} or more"), least..=f64::MAX),
            Most(most) => (format!("{most}{unit} or less"), f64::MIN..=most),
            Recorded => (String::new(), f64::MIN..=f64::MAX),
        };
        let values: Vec<Result<f64>> = sets.iter().map(|simd| thread.install(|| measure(*simd))).collect();
        let cell = |value: &Result<f64>| match value {
            Ok(value) => {
                let decimals = [1.0, 10.0, 100.0].iter().filter(|limit| value.abs() < **limit).count();
                let mark = if allowed.contains(value) { "" } else { "**" };
                format!("{mark}{value:.decimals$}{unit}{mark}")
            }
            Err(error) => {
                eprintln!("{name}: {error:#}");
                "not measured".to_owned()
            }
        };
        println!("| {name} | {goal} | {} |", values.iter().map(cell).collect::<Vec<_>>().join(" | "));
        met &= matches!(values.last(), Some(Ok(value)) if allowed.contains(value));
    }
    println!("\nA peer run took {:.2} s. Figures in bold miss their target.", peer_run().0);
    Ok(met)
}
