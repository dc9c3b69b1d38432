//! The kernels that stages share: a Poisson-disc sampler, fractal noise, blur, Voronoi cells and paths.
//!
//! Each depends on a bounded neighbourhood, so any area is a crop of the same endless result.
//!
//! - **Points.** `poisson` places discs of mixed sizes. `diagram` makes Voronoi cells, and `nearby` finds the sites
//!   near a sample.
//! - **Fields.** `noise` and `noise3` make them in two and three dimensions, `blur` smooths them, and `distances`
//!   measures from a mask.
//! - **Paths.** `curves` smooths and resamples them, and `beside` measures them from each sample of a grid.
//! - **Drawn shapes.** `outlines` fills and measures them. `geology`, `keep_out` and `paths_of_kinds` are settings that several stages have.

mod beside;
mod blur;
mod curves;
mod diagram;
mod distances;
mod geology;
mod keep_out;
mod nearby;
mod noise;
mod noise3;
mod outlines;
mod paths_of_kinds;
mod poisson;

pub use beside::{Beside, Corridor, beside};
pub use blur::{blur, blur_part, blur_whole};
pub use curves::{resampled, smoothed};
pub use diagram::{Extent, cells};
pub use distances::signed_distances;
pub use geology::{Column, Geology};
pub use keep_out::KeepOut;
pub use nearby::{Nearby, Warp};
pub use noise::{Fractal, Noise, Octave};
pub use noise3::Noise3;
pub use outlines::{clipped, distances_to, distances_to_any, placed};
pub use paths_of_kinds::PathsOfKinds;
pub use poisson::{Carpet, Disc, Mixture, Portion, Row, Sampler, SizeClass, SizeClasses, portions};
