//! Prints the seconds that FastNoise2 takes for 1024 x 1024 samples of six octaves of Perlin noise, 256 samples across.

use std::hint::black_box;
use std::time::Instant;

use fastnoise2::generator::prelude::{Generator, perlin};

const SIDE: i32 = 1024;

fn main() {
    let node = perlin().with_feature_scale(256.0).fbm(0.5, 0.0, 6, 2.03).build();
    let mut values = vec![0.0; (SIDE * SIDE) as usize];
    let time = |_| {
        let start = Instant::now();
        black_box(node.0.gen_uniform_grid_2d(&mut values, 0.0, 0.0, SIDE, SIDE, 1.0, 1.0, 1));
        start.elapsed()
    };
    let mut times: Vec<_> = (0..101).map(time).collect();
    times.sort();
    println!("{}", times[times.len() / 2].as_secs_f64());
}
