//! The `ecotone-viewer` program as a library, so that a program can be the whole viewer plus stages of its own.
//!
//! [`model`] does the work, and needs no window, so it is tested and timed without one. The window and `main` come
//! with the feature `window`, which is on by default.

pub mod model;
#[cfg(feature = "window")]
mod window;

#[cfg(feature = "window")]
pub use window::main;
