//! A pipeline with every stage built and joined.
//!
//! `compile` leads the way: `wiring` joins the stages by the names that they mention and orders them, `builder` builds
//! each into a `node` with its `key`, and `reach` and `judge` check what only the whole can show. `dag` is the result.

mod builder;
mod compile;
mod dag;
mod diagram;
mod judge;
mod key;
mod node;
mod reach;
#[cfg(test)]
mod tests;
mod wiring;

pub use dag::Graph;
pub use key::Hasher;
pub(crate) use node::catch_panic;
pub use node::{Node, Port};
