//! The stages that make and reshape fields.

mod arithmetic;
mod filters;
mod heightmap;
mod noise;

use arithmetic::{Blend, Math, PerBiome, Remap};
use filters::{Blur, Slope, Warp};
use heightmap::Heightmap;
use noise::Noise;

ecotone_core::register_stage!(Blend, Blur, Heightmap, Math, Noise, PerBiome, Remap, Slope, Warp);
