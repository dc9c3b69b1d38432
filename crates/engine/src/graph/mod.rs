//! A pipeline with every stage built and joined.
//!
//! `compile` leads the way: `wiring` joins the stages by the names that they mention and orders them, `casting` finds
//! their outputs' roles, and `defaults` joins what was left out by those. `builder` builds each into a `node` with its
//! `key`, and `reach` and `judge` check what only the whole can show. `dag` is the result.

mod builder;
mod casting;
mod compile;
mod dag;
mod defaults;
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
