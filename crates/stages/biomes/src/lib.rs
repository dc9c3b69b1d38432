//! Which class is where: climate, the ways to lay out biomes other than Voronoi cells, and the ground's textures.

mod climate;
mod ooze;
mod painted;
mod regions;
mod textures;
