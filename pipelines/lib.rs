//! The shipped pipelines and the files that they name, so that the `ecotone` command works in any folder.

/// The path in [`FILES`] of the pipeline that `ecotone generate` runs when given none.
pub const DEFAULT: &str = "island.ron";

macro_rules! embed {
    ($($path:literal),+ $(,)?) => {
        &[$(($path, include_bytes!($path))),+]
    };
}

/// Each file's path and bytes.
pub const FILES: &[(&str, &[u8])] = embed![
    "archipelago.ron",
    "biomes/badlands.ron",
    "biomes/cinder-fields.ron",
    "biomes/dunes.ron",
    "biomes/downs.ron",
    "biomes/geology.ron",
    "biomes/plateau.ron",
    "biomes/range.ron",
    "biomes/sounds.ron",
    "biomes/volcano.ron",
    "biomes/marsh.ron",
    "biomes/meadow.ron",
    "biomes/oakwood.ron",
    "biomes/peaks.ron",
    "biomes/pinewood.ron",
    "canyon.ron",
    "caves.ron",
    "climates/bog.ron",
    "climates/desert.ron",
    "climates/hundred.ron",
    "climates/ice.ron",
    "climates/rainforest.ron",
    "climates/savanna.ron",
    "climates/steppe.ron",
    "climates/taiga.ron",
    "climates/tundra.ron",
    "climates/woodland.ron",
    "continent.ron",
    "endless.ron",
    "habitats.ron",
    "hills.ron",
    "island.ron",
    "maps/biomes.png",
    "maps/heights.png",
    "maps/valley.geojson",
    "ooze.ron",
    "painted.ron",
    "regions.ron",
    "stamped.ron",
    "two-biomes.ron",
    "underground/crystal.ron",
    "underground/grotto.ron",
    "underground/ice.ron",
    "underground/karst.ron",
    "underground/lava.ron",
    "valley.ron",
    "wrapping.ron",
];

/// The pipelines' names, without `.ron`.
pub fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().filter(|(path, _)| !path.contains('/')).filter_map(|(path, _)| path.strip_suffix(".ron"))
}
