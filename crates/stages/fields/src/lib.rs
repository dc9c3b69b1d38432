//! The stages that make and reshape fields.
//!
//! - **Sources:** `noise` and `heightmap`.
//! - **From the values at a spot:** `arithmetic`, `formula`, `curve` and `terraces`.
//! - **From the values around it:** `filters`, `morphology`, `distance`, the `derivatives` of a ground, and its `horizon`.

mod arithmetic;
mod curve;
mod derivatives;
mod distance;
mod filters;
mod formula;
mod heightmap;
mod horizon;
mod morphology;
mod noise;
mod terraces;

use arithmetic::{Blend, Math, PerBiome, Remap};
use curve::Curve;
use derivatives::{Aspect, Curvature, Slope};
use distance::{Distance, HeightAbove};
use filters::{Blur, Warp};
use formula::Formula;
use heightmap::Heightmap;
use horizon::{SkyView, Sunlight};
use morphology::{Grow, LocalRelief, Shrink};
use noise::Noise;
use terraces::{Strata, Terraces};

ecotone_core::register_stage!(
    replaceable: Aspect, Blend, Blur, Curvature, Curve, Distance, Formula, Grow, HeightAbove, Heightmap, LocalRelief, Math,
    Noise, PerBiome, Remap, Shrink, SkyView, Slope, Strata, Sunlight, Terraces, Warp
);
