//! Loads a RON pipeline, orders its stages, and makes any area of its world.
//!
//! The engine knows no stage by name. Games use it through the `ecotone` crate, which links the
//! built-in stages.

mod assertion;
mod cache;
mod diagram;
mod edits;
mod error;
mod explain;
mod files;
mod layers;
mod load;
mod models;
pub mod reference;
mod regions;
mod request;
mod run;
mod source;
pub mod tuning;
mod world;

pub use assertion::{Assertion, Measure};
pub use cache::{Archive, Cache};
pub use edits::{Changes, Edit};
pub use error::{Error, Problem, Result};
pub use files::{Disk, Embedded, Files};
pub use layers::Layers;
pub use load::Loader;
pub use models::{Model, ModelFile};
pub use request::{Chunk, Plan, Request};
pub use source::{About, Source};
pub use world::{StageInfo, World};
