//! The default pipeline and its biome files, so that the `ecotone` command works in any folder.

/// The path in [`FILES`] of the pipeline that `ecotone generate` runs when given none.
pub const DEFAULT: &str = "island.ron";

macro_rules! embed {
    ($($path:literal),+ $(,)?) => {
        &[$(($path, include_bytes!($path))),+]
    };
}

/// Each file's path and bytes.
pub const FILES: &[(&str, &[u8])] = embed![
    "island.ron",
    "stamped.ron",
    "biomes/badlands.ron",
    "biomes/cinder-fields.ron",
    "biomes/dunes.ron",
    "biomes/marsh.ron",
    "biomes/meadow.ron",
    "biomes/oakwood.ron",
    "biomes/peaks.ron",
    "biomes/pinewood.ron",
];
