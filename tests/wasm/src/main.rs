//! Prints a digest of each output of a chunk of each shipped pipeline. `.ci/wasm` compares two platforms with it.

use ecotone::{Embedded, Loader, Rect, Request, Result, Source};
use xxhash_rust::xxh3::xxh3_64;

fn digests(name: &str) -> Result<String> {
    let world = Loader::new().files(&Embedded(ecotone_pipelines::FILES)).load(format!("{name}.ron"))?;
    // In an endless world, far enough out that a position does not fit in 32 bits.
    let [x, y] = world.about().area.map_or([-3e7, 9e8], |area| [0.6 * area.x1, 0.55 * area.y1]);
    let layers = world.generate(&Request::area(Rect::new(x, y, x + 256.0, y + 256.0)))?;
    // An endless world's start is settled, so there are places and roads around it to compare.
    let has_roads = name == "endless";
    let around = Request::area(Rect::new(-1500.0, -1500.0, 1500.0, 1500.0)).only([
        "places",
        "roads",
        "buildings",
        "rivers",
    ]);
    let settled = has_roads.then(|| world.generate(&around)).transpose()?;
    Ok(layers
        .iter()
        .chain(settled.iter().flat_map(|layers| layers.iter()))
        .map(|(output, layer)| format!("{name} {output} {:016x}\n", xxh3_64(&layer.encode())))
        .collect())
}

fn main() {
    let all = ecotone_pipelines::names()
        .map(|name| digests(name).unwrap_or_else(|error| format!("failed: {error}\n")));
    let text: String = all.collect();
    print!("{text}");

    // WebAssembly has no standard output, so `run.mjs` reads memory from this mark to a zero. The mark gets its
    // capitals in place, so that memory holds it only once.
    let mark = "what follows is the output\n";
    let marked = format!("{mark}{text}\0").leak();
    marked[..mark.len()].make_ascii_uppercase();
    std::hint::black_box(marked);
}
