//! Prints a digest of each output of a chunk of each shipped pipeline. `.ci/wasm` compares two platforms with it.

use ecotone::{Embedded, Loader, Rect, Request, Result, Source};
use xxhash_rust::xxh3::xxh3_64;

fn digests(name: &str) -> Result<String> {
    let world = Loader::new().files(&Embedded(ecotone_pipelines::FILES)).load(format!("{name}.ron"))?;
    // In an endless world, far enough out that a position does not fit in 32 bits.
    let [x, y] = world.about().area.map_or([-3e7, 9e8], |area| [0.6 * area.x1, 0.55 * area.y1]);
    let layers = world.generate(&Request::area(Rect::new(x, y, x + 256.0, y + 256.0)))?;
    Ok(layers
        .iter()
        .map(|(output, layer)| format!("{name} {output} {:016x}\n", xxh3_64(&layer.encode())))
        .collect())
}

fn main() {
    let all = ecotone_pipelines::names()
        .map(|name| digests(name).unwrap_or_else(|error| format!("failed: {error}\n")));
    let text = format!("{0}{1}{0}", '\u{1e}'.to_string().repeat(8), all.collect::<String>());
    print!("{}", text.trim_matches('\u{1e}'));
    // WebAssembly has no standard output, so `run.mjs` looks in memory for what is between the marks.
    std::hint::black_box(text.leak());
}
