//! A perspective picture, drawn without a GPU.
//!
//! Triangles go into a depth buffer, once for the camera and once for each of the sun's shadow maps.
//! Each pixel then is lit from what it shows.

mod camera;
mod geometry;
mod light;
mod outputs;
mod raster;
mod scene;

pub use camera::Camera;
pub use scene::Scene;
