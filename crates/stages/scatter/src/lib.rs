//! Scattering for anything that is not a rock, a tree or ground cover.
//!
//! - `Scatter` hands items of any kind to the shared placer, as `Rocks` and `Trees` do.
//! - `Fauna` places herds. It finds each herd's centre, arranges the animals around that, and keeps those that
//!   have footing and room. `herd` holds a herd's settings and its arrangement.

mod fauna;
mod herd;
mod scatter;

ecotone_core::register_stage!(replaceable: fauna::Fauna, scatter::Scatter);
