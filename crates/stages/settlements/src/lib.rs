//! What people build. A pipeline uses the four stages in this order:
//!
//! | Module | Stage | Works on | Does |
//! | --- | --- | --- | --- |
//! | `places` | `Places` | a region | chooses the sites of settlements, ruins and dens |
//! | `roads` | `Roads` | a region | joins them with roads, as paths |
//! | `towns` | `Settlements` | a region | gives some of them streets, buildings, gardens and fields |
//! | `earthworks` | `Earthworks` | any area | grades the ground under all those |
//!
//! A constant that gives no source or reason was tuned by eye.

mod earthworks;
mod places;
mod roads;
mod towns;

ecotone_core::register_stage!(replaceable: earthworks::Earthworks, places::Places, roads::Roads, towns::Settlements);
