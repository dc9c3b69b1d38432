//! Walks 20 km through an endless world, and prints what that costs the calling thread, and in memory.
//!
//! `cargo run --release -p ecotone --example walk`

use std::time::{Duration, Instant};

use ecotone::{Detail, Level, LevelEvent, Recipe};

const FRAME: Duration = Duration::from_millis(4);
/// Metres in a frame. The walker waits whenever more tiles than this are still to come.
const STRIDE: u32 = 4;
const BEHIND: usize = 8;

fn main() -> ecotone::Result<()> {
    let opened = Instant::now();
    let recipe = Recipe::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../pipelines/endless.ron"));
    let mut level = Level::open(recipe, Detail::default())?;
    let (mut walked, mut shown, mut costs) = (0, 0, Vec::new());
    let mut has_stood = false;
    while walked <= 20_000 {
        let (x, y, start) = (0.6 * f64::from(walked), 0.8 * f64::from(walked), Instant::now());
        for event in level.update(&[[x, y]]) {
            match event {
                LevelEvent::Show(..) => shown += 1,
                LevelEvent::Hide(_) => shown -= 1,
                LevelEvent::Failed(error) => return Err(error),
                _ => {}
            }
        }
        let can_stand = level.ground(x, y).is_some_and(|ground| ground.is_exact);
        costs.push(start.elapsed());
        if can_stand && !has_stood {
            has_stood = true;
            println!("It could stand after {:.1?}.\n   km  seconds  tiles     MB", opened.elapsed());
        }
        if can_stand && level.pending() <= BEHIND {
            if walked % 2000 == 0 {
                let (seconds, resident) =
                    (opened.elapsed().as_secs(), resident_megabytes().unwrap_or_default());
                println!("{:5} {seconds:8} {shown:6} {resident:>6}", walked / 1000);
            }
            walked += STRIDE;
        }
        std::thread::sleep(FRAME);
    }
    costs.sort();
    println!("99% of its frames took {:.2?} or less.", costs[costs.len() * 99 / 100]);
    Ok(())
}

/// Only Linux tells this so simply.
fn resident_megabytes() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some((kilobytes >> 10).to_string())
}
