//! The `Stamps` stage, which builds the ground from small heightmaps that are scattered over each biome.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `ground` | the stage: it joins the biomes' reliefs, and decides which biome wins where |
//! | `section` | each biome's settings |
//! | `relief` | one biome's stamps, scattered and joined by `smooth_max` |
//! | `shapes` | the stamps' heightmaps: users' images, and the built-in `landforms`, grown by `erosion` |
//! | `picture` | a heightmap, laid out to be read fast |
//! | `placed` | the `StampsAt` stage, which puts the same stamps at drawn points |
//! | `coast` | the sea floor and the shore around each `island` |

mod coast;
mod erosion;
mod ground;
mod island;
mod landforms;
mod picture;
mod placed;
mod relief;
mod section;
mod shapes;
mod smooth_max;

ecotone_core::register_stage!(replaceable: ground::Stamps, placed::StampsAt);
