//! Ecotone's C interface. `include/ecotone.h` is written from this crate, and `docs/running/c.md` is its manual.
//!
//! # Safety
//!
//! Every function takes a null pointer for a bad argument. Any other pointer must be what the header says it is, and live.

// This is the C border, and the rules of safety are the same for all of it.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod border;
mod level;
mod queries;
mod recipe;
mod views;
mod world;

pub use border::*;
pub use level::*;
pub use queries::*;
pub use recipe::*;
pub use views::*;
pub use world::*;
