//! How cost grows with the area, the biomes, the kinds and the stages, in a forest that is much alike everywhere.

use anyhow::{Result, ensure};
use ecotone::{Embedded, Instances, Loader, Rect, Request, Simd, Source, World};

use crate::measure::{repeated, timed, write_only};

const CHUNK: Rect = Rect::new(0.0, 0.0, 1024.0, 1024.0);

/// An endless pinewood, whose biomes differ only in name.
#[derive(Clone, Copy)]
struct Forest {
    /// The biomes that have files, and those that have ground.
    listed: usize,
    used: usize,
    /// Each biome's kinds of tree, and of detail.
    kinds: usize,
    /// How many times the stages after the ground are repeated.
    copies: usize,
    /// Whether things go by a mask, which is on everywhere, and avoid one another.
    filtered: bool,
}

const USUAL: Forest = Forest { listed: 4, used: 4, kinds: 2, copies: 1, filtered: true };

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

impl Forest {
    fn biome(self, number: usize) -> String {
        let items = |name: &str, rest: &str| {
            list(self.kinds, |kind| format!(r#"(kind: "{name} {number}-{kind}", {rest})"#))
        };
        let trees = items("tree", "spacing: (2, 2.8), collision: 0.25, scale: (0.8, 1.3), slope: (0, 42)");
        let details = items("detail", "spacing: 1.42, collision: 0.2, scale: (0.7, 1.2)");
        let under = if self.filtered { "forest" } else { "items" };
        let placed = list(self.copies, |copy| {
            format!(
                r#""rocks{copy}": (items: [(kind: "rock", spacing: (16, 40), collision: 0.8)]),
                "trees{copy}": (items: [{trees}]), "details{copy}": ({under}: [{details}])"#
            )
        });
        format!(
            r##"Biome(name: "b{number:03}", colour: "#6c8a55", sections: {{"sites": (size: (120, 160)),
            "land": (base: 26, roughness: 0.5, stamps: [(shape: Hills, size: (300, 500), height: (5, 10))]), {placed}}})"##
        )
    }

    fn pipeline(self) -> String {
        let stages = list(self.copies, |copy| {
            let ground = r#"ground: "land.height", biomes: "land.biomes""#;
            let filters = |avoid: String| match self.filtered {
                true => format!(r#", forest: "forest{copy}", avoid: [{avoid}]"#),
                false => String::new(),
            };
            format!(
                r#""glades{copy}": Noise(wavelength: 330, octaves: 5), "forest{copy}": Math(a: "glades{copy}", op: Add, b: 2),
                "rocks{copy}": Rocks({ground}), "trees{copy}": Trees({ground}{}), "details{copy}": Details({ground}{})"#,
                filters(format!(r#""rocks{copy}""#)),
                filters(format!(r#""rocks{copy}", "trees{copy}""#)),
            )
        });
        let outputs = list(self.copies, |copy| {
            ["forest", "rocks", "trees", "details"]
                .map(|name| format!(r#""{name}{copy}": "{name}{copy}""#))
                .join(", ")
        });
        format!(
            r#"Pipeline(version: 1, seed: "1", world: (size: Endless), biomes: [{}], stages: {{
            "pool": BiomePool(count: {}, required: [{}]), "sites": PoissonSites(pool: "pool"),
            "cells": Voronoi(sites: "sites", warp: 60, blend: 20), "land": Stamps(biomes: "cells.biomes", transition: 60), {stages}}},
            outputs: {{"height": "land.height", "biomes": "land.biomes", {outputs}}})"#,
            list(self.listed, |number| format!(r#""{number}.ron""#)),
            self.used,
            list(self.used, |number| format!(r#""b{number:03}""#)),
        )
    }

    /// The world, with its stamps made.
    fn load(self, simd: Simd) -> Result<World> {
        let biomes = (0..self.listed).map(|number| (format!("{number}.ron"), self.biome(number)));
        let texts: Vec<(String, String)> =
            biomes.chain([("forest.ron".to_owned(), self.pipeline())]).collect();
        let files: Vec<(&str, &[u8])> =
            texts.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
        let world = Loader::new().files(&Embedded(&files)).load("forest.ron")?.with_simd(simd);
        world.prepare(&world.plan(&Request::area(CHUNK))?)?;
        Ok(world)
    }

    /// The time to make a chunk over that of [`USUAL`], and the same of its instances.
    fn against_usual(self, simd: Simd) -> Result<[f64; 2]> {
        let (worlds, mut counts) = ([self.load(simd)?, USUAL.load(simd)?], [0; 2]);
        let mut time = |which: usize| -> Result<f64> {
            let (seconds, layers) = timed(|| worlds[which].generate(&Request::area(CHUNK)));
            counts[which] =
                layers?.iter().filter_map(|(_, layer)| layer.get::<Instances>()).map(|it| it.len()).sum();
            Ok(seconds)
        };
        let ratio = repeated(|| Ok(time(0)? / time(1)?))?;
        Ok([ratio, counts[0] as f64 / counts[1] as f64])
    }
}

/// The seconds that it takes to write a row of chunks.
pub(crate) fn write_chunks(count: u32, simd: Simd) -> Result<f64> {
    let (world, folder) = (USUAL.load(simd)?, tempfile::tempdir()?);
    let plan = world.plan(&Request::area(Rect { x1: CHUNK.x1 * f64::from(count), ..CHUNK }))?;
    write_only(&world, &plan, folder.path())
}

pub(crate) fn area(simd: Simd) -> Result<f64> {
    let few = || Ok::<f64, anyhow::Error>(write_chunks(4, simd)? + write_chunks(4, simd)?);
    let (before, many) = (few()?, write_chunks(40, simd)?);
    Ok(4.0 * many / (before + few()?))
}

pub(crate) fn biomes(simd: Simd) -> Result<f64> {
    Ok(Forest { listed: 40, used: 40, ..USUAL }.against_usual(simd)?[0])
}

pub(crate) fn absent_biomes(simd: Simd) -> Result<f64> {
    let [time, instances] = Forest { listed: 40, ..USUAL }.against_usual(simd)?;
    ensure!(instances == 1.0, "the absent biomes changed the world");
    Ok(time)
}

pub(crate) fn kinds(simd: Simd) -> Result<f64> {
    Ok(Forest { kinds: 20, ..USUAL }.against_usual(simd)?[0])
}

pub(crate) fn stages(simd: Simd) -> Result<f64> {
    Ok(Forest { copies: 10, ..USUAL }.against_usual(simd)?[0])
}

/// The percentage of the time for each instance that is saved when nothing reads the mask or avoids anything.
pub(crate) fn filtering(simd: Simd) -> Result<f64> {
    let [time, instances] = Forest { filtered: false, ..USUAL }.against_usual(simd)?;
    Ok(100.0 * (1.0 - time / instances))
}
