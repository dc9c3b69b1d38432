//! Questions about a pipeline or a world folder: what is here and why, where is the nearest, and what changed.

mod census;
mod diff;
mod finding;
mod found;
mod lookup;
mod probe;
mod search;

pub use census::{Census, Conditions};
pub use diff::{Counts, Diff, Difference, Samples, Status};
pub use finding::Finding;
pub use found::Found;
pub use probe::{Probe, Reading, Stratum};
pub use search::Search;
