//! The stages that make and reshape fields.

mod arithmetic;
mod filters;
mod heightmap;
mod noise;

use arithmetic::{Blend, Math, PerBiome, Remap};
use filters::{Blur, Distance, Slope, Warp};
use heightmap::Heightmap;
use noise::Noise;

ecotone_core::register_stage!(replaceable: Blend, Blur, Distance, Heightmap, Math, Noise, PerBiome, Remap, Slope, Warp);
