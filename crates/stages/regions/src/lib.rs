//! Biomes from a lookup table at scattered points, and the named instances that they form.

mod blend;
mod grouping;
mod identity;
mod instances;
mod points;
mod table;

use blend::PointBlend;
use instances::BiomeInstances;
use points::RegionPoints;
use table::LookupTable;

ecotone_core::register_stage!(BiomeInstances, LookupTable, PointBlend, RegionPoints);
