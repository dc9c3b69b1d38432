//! Climate as fields, biomes from bands of those, and ground from the biomes.

pub(crate) mod bands;
pub(crate) mod moisture;
pub(crate) mod profiles;
pub(crate) mod seasons;
pub(crate) mod temperature;
pub(crate) mod wind;
