//! Tests for stages, built-in or yours: a check of the promise, and snapshots for insta.
//!
//! ```
//! use ecotone::{Rect, Request, Source};
//! use ecotone_testkit::{conformance, describe, from_text};
//!
//! let pipeline = r#"Pipeline(version: 1, seed: 1, world: (size: Endless),
//!     stages: {"hills": Noise(wavelength: 40)}, outputs: {"height": "hills"})"#;
//! let area = Rect::new(-50.0, -50.0, 50.0, 50.0);
//! conformance(|| from_text(pipeline), area).unwrap();
//!
//! let layers = from_text(pipeline)?.generate(&Request::area(area))?;
//! assert!(describe(&layers).contains("100 x 100 samples"));
//! # Ok::<(), ecotone::Error>(())
//! ```

mod conformance;
mod snapshot;
mod wrapping;

pub use conformance::{Fault, Trial, conformance};
use ecotone::{Embedded, Loader, Result, World};
#[doc(hidden)]
pub use insta;
pub use snapshot::{describe, digest};

/// Loads a pipeline from its text. It can name no other file; write biomes in place.
pub fn from_text(pipeline: &str) -> Result<World> {
    Loader::new().files(&Embedded(&[("pipeline.ron", pipeline.as_bytes())])).load("pipeline.ron")
}

/// Compares [`describe`] of some layers with a stored snapshot. Review a change with `cargo insta review`.
#[macro_export]
macro_rules! assert_layers_snapshot {
    ($name:expr, $layers:expr $(,)?) => {
        $crate::insta::assert_snapshot!($name, $crate::describe($layers), "")
    };
}
