//! The sampler, noise and formulas beside their peers in Rust. Each gives how many times quicker it is.

use std::hint::black_box;

use anyhow::{Context, Result};
use ecotone::{Embedded, Field, Grid, Loader, Rect, Request, Seed, Simd, Source, Wrap};
use ecotone_core::{Key, Range};
use ecotone_sampling::{Carpet, Noise, Sampler};
use noise::{Fbm, MultiFractal, NoiseFn, Perlin};

use crate::measure::{REPEATS, peer_run, repeated, timed};

/// What the peer run fills.
const AREA: Rect = Rect::new(0.0, 0.0, 1000.0, 1000.0);

pub(crate) fn key() -> Key {
    Seed::new("1").key("bench")
}

/// By points per second, given work that returns how many it made.
fn beside_poisson(work: impl Fn() -> usize) -> Result<f64> {
    repeated(|| {
        // About as long as the peer takes, so that a busy machine slows both alike.
        let ((own, points), (peer, peer_points)) =
            (timed(|| (0..8).map(|_| work()).sum::<usize>()), peer_run());
        Ok((points as f64 / own) / (peer_points as f64 / peer))
    })
}

fn count(simd: Simd, spacing: Range) -> usize {
    Sampler::new(simd, Wrap::default()).fill(key(), spacing, AREA).len()
}

pub(crate) fn sampler(simd: Simd, least: f64, most: f64) -> Result<f64> {
    beside_poisson(|| count(simd, Range::new(least, most)))
}

/// The share of the ground under discs of a fixed spacing.
pub(crate) fn coverage(simd: Simd) -> Result<f64> {
    Ok(count(simd, Range::new(2.0, 2.0)) as f64 * std::f64::consts::PI / (AREA.width() * AREA.height()))
}

/// The discs are kept in a list, as the peer's are.
pub(crate) fn cover() -> Result<f64> {
    let carpet = Carpet::new(key(), 0.3, Wrap::default()).context("the carpet does not fit")?;
    beside_poisson(|| {
        let mut discs = Vec::new();
        carpet.each(Rect::new(0.0, 0.0, 500.0, 500.0), |disc| discs.push(disc));
        black_box(discs).len()
    })
}

pub(crate) fn fbm(simd: Simd) -> Result<f64> {
    let grid = Grid::within(Rect::new(0.0, 0.0, 1024.0, 1024.0), 1.0);
    let peer = Fbm::<Perlin>::new(1).set_octaves(6).set_frequency(1.0 / 256.0);
    repeated(|| {
        let (own, _) = timed(|| Noise::fbm(key(), 256.0, 6).field(grid, simd));
        Ok(timed(|| Field::from_fn(grid, |x, y| peer.get([x, y]) as f32)).0 / own)
    })
}

/// How many times quicker a formula is than a chain of as many `Math` stages, on one chunk of two fields.
pub(crate) fn formula(simd: Simd, operations: usize) -> Result<f64> {
    let steps = [
        ("+", "Add", "b"),
        ("*", "Multiply", "40"),
        ("-", "Subtract", "a"),
        ("*", "Multiply", "b"),
        ("+", "Add", "3"),
        ("/", "Divide", "a"),
    ];
    let mut formula = "a".to_owned();
    let mut chain = String::new();
    for (number, (sign, operation, operand)) in steps.into_iter().take(operations).enumerate() {
        let last = if number == 0 { "a".to_owned() } else { format!("math {}", number - 1) };
        let written =
            if operand.parse::<f64>().is_ok() { operand.to_owned() } else { format!("{operand:?}") };
        chain += &format!(r#""math {number}": Math(a: "{last}", op: {operation}, b: {written}),"#);
        formula = format!("({formula}) {sign} {operand}");
    }
    let text = format!(
        r#"Pipeline(version: 1, seed: 1, world: (size: Metres(1024, 1024)), outputs: {{"a": "a"}}, stages: {{{chain}
        "a": Noise(wavelength: 90), "b": Noise(wavelength: 30), "formula": Formula(inputs: {{"a": "a", "b": "b"}}, formula: "{formula}")}})"#
    );
    let world = Loader::new().files(&Embedded(&[("p.ron", text.as_bytes())])).load("p.ron")?.with_simd(simd);
    for _ in 0..20 * REPEATS {
        for output in ["formula".to_owned(), format!("math {}", operations - 1)] {
            world.generate(&Request::default().only([output]))?;
        }
    }
    let time = |kind: &str| {
        world.stages().filter(|it| it.kind.name() == kind).map(|it| it.time.as_secs_f64()).sum::<f64>()
    };
    Ok(time("Math") / time("Formula"))
}
