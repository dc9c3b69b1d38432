//! The underground, and edits.

use anyhow::{Context, Result, ensure};
use ecotone::{Edit, Embedded, Field, Instances, Loader, Rect, Request, Source, World};
use ecotone_core::Seed;

use crate::measure::{REPEATS, median, pool, timed};

const CAVES: &str = include_str!("../../pipelines/caves.ron");
const BIOMES: [(&str, &str); 5] = [
    ("underground/crystal.ron", include_str!("../../pipelines/underground/crystal.ron")),
    ("underground/grotto.ron", include_str!("../../pipelines/underground/grotto.ron")),
    ("underground/ice.ron", include_str!("../../pipelines/underground/ice.ron")),
    ("underground/karst.ron", include_str!("../../pipelines/underground/karst.ron")),
    ("underground/lava.ron", include_str!("../../pipelines/underground/lava.ron")),
];
/// What joins the biomes to the caves in that pipeline.
const BLENDING: &str = "biomes: \"depths\", tunnels";

fn caves(pipeline: &str) -> Result<World> {
    let files =
        BIOMES.into_iter().chain([("caves.ron", pipeline)]).map(|(name, text)| (name, text.as_bytes()));
    Ok(Loader::new().files(&Embedded(&files.collect::<Vec<_>>())).load("caves.ron")?)
}

/// The median milliseconds of a blended block, and the per cent that blending adds to the blocks in all.
fn blending() -> Result<(f64, f64)> {
    ensure!(CAVES.contains(BLENDING), "the pipeline's blending is no longer where this looks for it");
    let single = |(_, biome): &(&str, &str)| {
        let forms = biome.lines().find(|line| line.contains("forms:")).context("a biome has no forms")?;
        caves(&CAVES.replace(BLENDING, &format!("{forms} tunnels")))
    };
    let (blended, singles) = (caves(CAVES)?, BIOMES.iter().map(single).collect::<Result<Vec<_>>>()?);
    let (mut own, mut plain) = (Vec::new(), 0.0);
    for number in 0..27 {
        let [x, y, z] =
            [64 + 192 * (number % 3), 64 + 128 * (number / 3 % 3), 64 * (number / 9) - 128].map(f64::from);
        let block =
            Request::area(Rect::new(x, y, x + 64.0, y + 64.0)).heights(z, z + 64.0).only(["underground"]);
        let time = |world: &World| {
            let runs = (0..REPEATS)
                .map(|_| timed(|| world.generate(&block)))
                .map(|(seconds, made)| made.map(|_| seconds));
            Ok(median(runs.collect::<ecotone::Result<_>>()?))
        };
        own.push(time(&blended)?);
        plain += singles.iter().map(time).sum::<Result<f64>>()? / singles.len() as f64;
    }
    Ok((1000.0 * median(own.clone()), 100.0 * (own.iter().sum::<f64>() / plain - 1.0)))
}

/// The slowest kind of 5 m edit, as a share of a chunk's time: applying it, and refreshing the chunk's layers.
fn refreshing(world: &World, area: Rect) -> Result<f64> {
    let (request, at) = (Request::area(area), (area.x0 + area.width() / 2.0, area.y0 + area.height() / 2.0));
    let mut layers = world.generate(&request)?;
    let chunk = median((0..REPEATS).map(|_| timed(|| world.generate(&request)).0).collect());
    let (z, radius) = (f64::from(layers.get::<Field>("height")?.sample(at.0, at.1)), 5.0);
    let tree = *layers.get::<Instances>("trees")?.first().context("the chunk has no tree")?;
    let biome =
        layers.get::<ecotone::Weights>("biomes")?.legend().last().context("there is no biome")?.name.clone();
    let edits = [
        Edit::Raise { at, radius, by: 2.0 },
        Edit::Flatten { at, radius, height: z },
        Edit::Dig { at, z, radius },
        Edit::Paint { at, radius, biome },
        Edit::Remove { layer: "trees".to_owned(), id: tree.id, at: (tree.x, tree.y) },
    ];
    let mut slowest: f64 = 0.0;
    for edit in edits {
        let mut once = || {
            let (seconds, touched) = timed(|| world.refresh(&mut layers, &world.apply(edit.clone())?));
            ensure!(touched?, "{edit} changed nothing");
            world.undo();
            Ok(seconds)
        };
        let seconds = median((0..REPEATS).map(|_| once()).collect::<Result<_>>()?);
        slowest = slowest.max(seconds);
    }
    Ok(slowest / chunk)
}

/// The per cent that 10,000 edits elsewhere add to a chunk.
fn elsewhere(plain: &World, edited: &World, area: Rect) -> Result<f64> {
    let (key, whole) = (Seed::new("1").key("bench"), plain.about().area.context("the world is endless")?);
    let spots = (0..).map(|number| {
        [(0, whole.x1), (1, whole.y1)].map(|(axis, side)| f64::from(key.at(number, axis).unit()) * side)
    });
    for [x, y] in spots.filter(|[x, y]| !area.grow(64.0).contains(*x, *y)).take(10_000) {
        edited.apply(Edit::Raise { at: (x, y), radius: 5.0, by: 1.0 })?;
    }
    let request = Request::area(area);
    edited.generate(&request)?;
    let ratios = (0..3 * REPEATS)
        .map(|_| timed(|| edited.generate(&request)).0 / timed(|| plain.generate(&request)).0);
    Ok(100.0 * (median(ratios.collect()) - 1.0))
}

/// Whether the targets are met.
pub(crate) fn run() -> Result<bool> {
    let island = || Loader::new().files(&Embedded(ecotone_pipelines::FILES)).load(ecotone_pipelines::DEFAULT);
    let (world, chunk) = (island()?, Rect::new(2048.0, 2048.0, 3072.0, 3072.0));
    let ((block, added), [ground, volume], far) = pool(1)?.install(|| {
        let refreshed =
            [refreshing(&world, chunk)?, refreshing(&caves(CAVES)?, Rect::new(128.0, 256.0, 256.0, 384.0))?];
        anyhow::Ok((blending()?, refreshed, elsewhere(&world, &island()?, chunk)?))
    })?;
    println!("\n| Depth and edits | Measured | Target |\n| --- | --- | --- |");
    println!("| A 64³ block of `caves.ron`, median | {block:.0} ms | |");
    println!("| What 3D blending adds to such blocks | {added:.0}% | 25% |");
    println!("| The slowest 5 m edit, as a share of an island chunk | {ground:.3} | 0.1 |");
    println!("| The same in `caves.ron`, as a share of its 128 m chunk | {volume:.3} | |");
    println!("| What 10,000 edits elsewhere add to an island chunk | {far:.0}% | 10% |");
    Ok(added <= 25.0 && ground < 0.1 && far < 10.0)
}
