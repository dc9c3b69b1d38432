//! Reads Ecotone's files, and writes values back to them. It knows nothing of running.
//!
//! A pipeline is read in four steps:
//!
//! 1. `syntax` parses RON into a tree that remembers where each value was written.
//! 2. `include` merges the pipeline with those that it includes into `parts`, and `set` puts other values in.
//! 3. `settings` checks each value against the shape that `#[settings]` recorded, and fills in its defaults.
//! 4. `pipeline` gathers the result, and all its faults, in a [`Pipeline`].
//!
//! The same shapes give the stage [`reference`](mod@reference), and the viewer's controls in [`tuning`].

mod assertion;
mod error;
mod files;
mod format;
mod gltf;
mod include;
mod model;
mod parts;
mod pipeline;
pub mod reference;
mod set;
mod settings;
mod slips;
mod span;
mod syntax;
mod text;
pub mod tuning;
mod vacancy;
mod world;

pub use assertion::{Assertion, Measure};
pub use error::{Error, Result};
pub use files::{Disk, Embedded, Files, read_asset};
pub use format::{VERSION, read_edits};
pub use model::{Model, ModelFile, model_keys};
pub use pipeline::{Pipeline, StageSpec};
pub use set::Set;
pub use settings::{Link, Settings};
pub use span::{Problem, Span};
pub use vacancy::Vacancy;
pub use world::{CHUNK_SAMPLES, WRAP_MULTIPLE, whole_steps};
