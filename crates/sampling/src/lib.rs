//! The vectorised kernels: a Poisson-disc sampler and fractal noise.
//!
//! Both are pure functions of a key and a position, so any area is a crop of the same endless result.

mod noise;
mod poisson;

pub use noise::{Fractal, Noise, Octave};
pub use poisson::{Disc, Portion, Row, Sampler, SizeClass, SizeClasses, portions};
