//! Runs a graph.
//!
//! `state` is what an executor keeps, and how it calls one stage. `run` carries out a schedule in the `order` that holds
//! least, and hands the cached stages in it to `regions` and `tiles`, whose results `finish` touches up. `density` refuses too many instances.
//! `chunks` serves whole requests with that, and `explain` serves probes.
//!
//! No lock is held while a stage runs, because a waiting rayon worker may steal a task that wants the same lock. Two
//! threads that both find a region or a tile missing both make it, and they agree. So a request first makes what all its
//! chunks share.

mod chunks;
mod density;
mod explain;
mod finish;
mod order;
mod overlap;
mod regions;
mod run;
mod state;
#[cfg(test)]
mod tests;
mod tiles;

pub use run::ReadHook;
pub use state::Executor;
