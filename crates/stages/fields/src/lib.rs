//! The stages that make and reshape fields.
//!
//! - **Sources:** `noise` and `heightmap`.
//! - **From the values at a spot:** `arithmetic`, `formula`, `curve` and `terraces`.
//! - **From the values around it:** `filters`, `morphology`, `distance`, the `derivatives` of a ground, and its `horizon`.

mod arithmetic;
mod coarse;
mod curve;
mod derivatives;
mod distance;
mod filters;
mod formula;
mod heightmap;
mod horizon;
mod morphology;
mod noise;
mod outcrops;
mod shore;
mod strata;
mod terraces;

use arithmetic::{Blend, Math, PerBiome, Remap};
use coarse::Coarse;
use curve::Curve;
use derivatives::{Aspect, Curvature, Slope};
use distance::{Distance, HeightAbove};
use filters::{Blur, Warp};
use formula::Formula;
use heightmap::Heightmap;
use horizon::{SkyView, Sunlight};
use morphology::{Grow, LocalRelief, Shrink};
use noise::Noise;
use outcrops::Outcrops;
use shore::Shore;
use strata::Strata;
use terraces::Terraces;

ecotone_core::register_stage!(
    replaceable: Aspect, Blend, Blur, Coarse, Curvature, Curve, Distance, Formula, Grow, HeightAbove, Heightmap, LocalRelief, Math,
    Noise, Outcrops, PerBiome, Remap, Shore, Shrink, SkyView, Slope, Strata, Sunlight, Terraces, Warp
);
