//! The kernels that stages share: a Poisson-disc sampler, fractal noise, blur and Voronoi cells.
//!
//! Each depends on a bounded neighbourhood, so any area is a crop of the same endless result.

mod blur;
mod diagram;
mod nearby;
mod noise;
mod poisson;

pub use blur::blur;
pub use diagram::{Extent, cells};
pub use nearby::{Nearby, Warp};
pub use noise::{Fractal, Noise, Octave};
pub use poisson::{Disc, Portion, Row, Sampler, SizeClass, SizeClasses, portions};
