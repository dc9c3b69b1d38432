//! Biomes from a lookup table: [`table`] gives each climate a biome, [`points`] reads that at scattered points, and
//! [`blend`] turns the points into weights.

pub(crate) mod blend;
pub(crate) mod points;
pub(crate) mod table;
