//! Reads Ecotone's files, and writes values back to them. It knows nothing of running.
//!
//! A pipeline is read in five steps:
//!
//! 1. `syntax` parses RON into a tree that remembers where each value was written.
//! 2. `include` merges the pipeline with those that it includes into `parts`.
//! 3. `written_out` puts in its `constants` and what it has `set`, turns its `groups` into plain stages, and gives each its
//!    `identity` and its `sections` of the biomes.
//! 4. `settings` checks each value against the shape that `#[settings]` recorded, and fills in its defaults.
//! 5. `pipeline` gathers the result, and all its faults, in a [`Pipeline`].
//!
//! The same shapes give the stage [`reference`](mod@reference), the viewer's controls in [`tuning`], and an editor's help in
//! [`assist`].

mod assertion;
pub mod assist;
mod constants;
mod error;
mod files;
mod format;
mod gltf;
mod groups;
mod identity;
mod include;
mod link;
mod model;
mod parts;
mod pipeline;
pub mod reference;
mod rename;
mod sections;
mod set;
mod settings;
mod slips;
mod span;
mod syntax;
mod text;
mod texture;
pub mod tuning;
mod vacancy;
mod world;
mod written_out;

pub use assertion::{Assertion, Measure};
pub use error::{Error, Result};
pub use files::{Disk, Embedded, Files, Overlaid, path_identity, plain as plain_path, read_asset};
pub use format::{VERSION, read_edits};
pub use link::Link;
pub use model::{Model, ModelFile, model_keys};
pub use pipeline::{Pipeline, StageSpec};
pub use rename::Renaming;
pub use set::Set;
pub use settings::Settings;
pub use span::{Problem, Span};
pub use texture::{TextureArt, TexturePaths};
pub use vacancy::Vacancy;
pub use world::{CHUNK_SAMPLES, StartNeed, WRAP_MULTIPLE, whole_steps};
