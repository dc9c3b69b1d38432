//! Biomes from a lookup table at scattered points, and the named instances that they form.

mod blend;
mod deep;
mod grouping;
mod identity;
mod instances;
mod lattice;
mod points;
mod table;

use blend::PointBlend;
use deep::DeepBiomes;
use instances::BiomeInstances;
use points::RegionPoints;
use table::LookupTable;

ecotone_core::register_stage!(replaceable: BiomeInstances, DeepBiomes, LookupTable, PointBlend, RegionPoints);
