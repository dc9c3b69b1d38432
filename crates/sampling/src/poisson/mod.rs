//! A Poisson-disc sampler that can be cropped.
//!
//! Discs fall into fixed size classes, placed from the largest down. Each class has a world-aligned
//! lattice with at most one disc in a cell. In each of a fixed number of rounds, every empty cell that was
//! offered a disc throws a dart, which becomes a claim if it touches no claim or disc. A round later, a claim
//! becomes a disc if it outranks all that it touches. A round looks two cells away, so what happens in a cell
//! depends on a bounded neighbourhood.
//!
//! `portions` splits the caller's kinds among the size classes of `class`. For each class, `sampler` has `lattice` take
//! the offers, drawn with `hashes`, and take away the darts that larger discs bar. The kernels in `rounds` do the rest.
//! Two things are built on that: `mixture` remembers its last area, and `carpet` repeats ready-made tiles.

mod carpet;
mod class;
mod disc;
mod hashes;
mod lattice;
mod mixture;
mod portions;
mod rounds;
mod sampler;
#[cfg(test)]
mod tests;

pub use carpet::Carpet;
pub use class::{SizeClass, SizeClasses};
pub use disc::Disc;
pub use lattice::Row;
pub use mixture::Mixture;
pub use portions::{Portion, portions};
pub use sampler::Sampler;
