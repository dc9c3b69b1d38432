//! Climate as fields, biomes from bands of those, and ground from the biomes.

mod bands;
mod moisture;
mod profiles;
mod seasons;
mod temperature;
mod wind;

use bands::{Bands, Whittaker};
use moisture::Moisture;
use profiles::Profiles;
use seasons::Seasons;
use temperature::Temperature;
use wind::Wind;

ecotone_core::register_stage!(replaceable: Bands, Moisture, Profiles, Seasons, Temperature, Whittaker, Wind);
