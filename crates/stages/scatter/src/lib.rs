//! Scattering for anything that is not a rock, a tree or ground cover.
//!
//! - `Scatter` hands items of any kind to the shared placer, as `Rocks` and `Trees` do.
//! - `Fauna` places herds. It finds each herd's centre, arranges the animals around that, and keeps those that
//!   have footing and room. `herd` holds a herd's settings and its arrangement.
//! - `Along`, `Singles` and `Structures` are told where things go: along lines, at drawn points, and on sites.

mod along;
mod fauna;
mod herd;
mod scatter;
mod singles;
mod structures;

ecotone_core::register_stage!(replaceable: along::Along, fauna::Fauna, scatter::Scatter, singles::Singles, structures::Structures);
