//! Compiles a pipeline to a graph, and makes any area of its world.
//!
//! - A [`Registry`] says which kinds of stage there are.
//! - A [`Graph`] is a pipeline with every stage built and joined. It never changes.
//! - An [`Executor`] plans a request backward through the graph, runs it forward, and keeps what is costly in a [`Cache`].
//!   A [`Monitor`] watches and cancels it.
//! - [`Source`] is what the rest of Ecotone sees: something that answers a [`Request`] with [`Layers`].
//!
//! The engine knows no stage by name, and no RON. Games use it through the `ecotone` crate, which links the built-in stages.

mod about;
mod batch;
mod cache;
mod error;
mod executor;
mod graph;
mod layers;
mod limits;
mod monitor;
mod registry;
mod request;
mod roles;
mod schedule;
mod source;
#[cfg(test)]
mod testing;

pub use about::About;
pub use batch::Batch;
pub use cache::{Archive, Cache};
pub use ecotone_core::Role;
pub use ecotone_pipeline::{Model, ModelFile, TextureArt, TexturePaths};
pub use error::{Error, Result};
pub use executor::{Executor, ReadHook};
pub use graph::{Graph, Hasher, Node, Port};
pub use layers::Layers;
pub use limits::{DEEP_CHUNK_SAMPLES, MAX_DISTANCE, MAX_HEIGHT};
pub use monitor::{Monitor, Progress};
pub use registry::Registry;
pub use request::{Chunk, Plan, Request};
pub use roles::{Claim, Roles};
pub use source::Source;
