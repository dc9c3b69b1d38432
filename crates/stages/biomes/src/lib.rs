//! Which class is where: climate, the ways to lay out biomes other than Voronoi cells, and the ground's textures.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `climate` | temperature, wind, moisture and seasons; biomes from bands of those; ground from the biomes |
//! | `lookup` | biomes from a table of climates, read at scattered points |
//! | `ooze` | a climate from overlapping blobs |
//! | `painted` | biomes from a picture |
//! | `instances` | each contiguous stretch of a biome, as an instance |
//! | `deep` | biomes and their instances underground |
//! | `identity` | an instance's name and choices, for both of those |
//! | `textures` | the splat map |

mod climate;
mod deep;
mod identity;
mod instances;
mod lookup;
mod ooze;
mod painted;
mod textures;

ecotone_core::register_stage!(
    replaceable: climate::bands::Bands,
    climate::bands::Whittaker,
    climate::moisture::Moisture,
    climate::profiles::Profiles,
    climate::seasons::Seasons,
    climate::temperature::Temperature,
    climate::wind::Wind,
    deep::DeepBiomes,
    instances::BiomeInstances,
    lookup::blend::PointBlend,
    lookup::points::RegionPoints,
    lookup::table::LookupTable,
    ooze::Ooze,
    painted::Painted,
    textures::Textures,
);
