//! What water does to the ground: erosion, gullies, rivers and lakes.

mod erosion;
mod rivers;
