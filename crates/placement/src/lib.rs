//! The one way that rocks, trees, details and everything else are scattered.
//!
//! A stage turns its settings into [`Member`]s and hands them to a [`Placer`], which works in two
//! steps. First the sampler lays discs, each of which has drawn a biome by weight and then a member.
//! Then each disc must pass its member's rules, at the world's step, to become an instance.

mod clearance;
mod cluster;
mod cover;
mod explain;
mod habitat;
mod item;
mod members;
mod names;
mod need;
mod obstacles;
mod offers;
mod patch;
mod placer;
mod rules;
mod survey;
mod words;

pub use clearance::{ClearOf, Clearance, Clearances};
pub use habitat::{Fit, Habitat, Habitats};
pub use item::{Cluster, Habit, Item, Mask, Member};
pub use names::invent_name;
pub use need::Need;
pub use patch::Patch;
pub use placer::{Placer, Spacing, Terrain};
pub use words::{degrees, wrong_slope};
