//! The one way that rocks, trees, details and everything else are scattered.
//!
//! A stage turns its settings into [`Member`]s and hands them to a [`Placer`], which works in two steps. First it lays
//! Poisson discs, each of which has drawn a biome by weight and then a member. Then each disc must pass its member's
//! rules, at the world's step, to become an instance. A refused disc leaves a gap: nothing moves up to fill it, so no
//! rule can change what stands further away.
//!
//! The modules, in the order that data flows:
//!
//! 1. **Settings.** `item`, `need`, `facing` and `patch` hold what users write, and `terrain` the layers that a stage reads.
//! 2. **Building.** `members` checks the items and derives their legend and needs. `plan` groups those that keep their
//!    spacing from one another, and decides how each group's discs are laid.
//! 3. **Candidates.** `coarse` maps the biomes and the ground at a wide step. By that map a `pass` runs the sampler,
//!    whose cells are offered members by a weighted `draw` or within the ellipses of a `cluster`. Ground `cover` is cut
//!    from ready-made tiles instead.
//! 4. **Rules.** `rules` accepts or refuses each disc, and poses the instance. It asks `habitat` about needs and
//!    `clearance` about what is in the way; both search the spatial hash in `obstacles`.
//! 5. **Output.** `placer` runs those steps for an area. For a probe, `explain` runs the same rules on one point.
//!
//! A stage that finds candidates in its own way, as `Fauna` and `CaveScatter` do, can use the parts: [`Habitats`] and
//! [`Clearances`]; from `kinds`, the [`LegendBuilder`], ids and checks; from `thinning`, [`thin`] to keep spacing; and
//! from `reasons`, the wording of verdicts. `names` invents names for places. A stage that is told where
//! things go, as `Along` is, lists [`Prop`]s.

mod clearance;
mod cluster;
mod coarse;
mod cover;
mod draw;
mod explain;
mod facing;
mod habitat;
mod item;
mod kinds;
mod members;
mod names;
mod need;
mod obstacles;
mod pass;
mod patch;
mod placer;
mod plan;
mod prop;
mod reasons;
mod rules;
mod terrain;
mod thinning;

pub use clearance::{ClearOf, Clearance, Clearances};
pub use facing::{Facing, yaw_of};
pub use habitat::{Fit, Habitat, Habitats};
pub use item::{Cluster, Habit, Item, Mask, Member};
pub use kinds::{
    LegendBuilder, biome_sections, check_kind_in, check_kind_name, footprint_sides, half_diagonal,
    instance_id, warn_of_no_items,
};
pub use names::invent_name;
pub use need::Need;
pub use patch::Patch;
pub use placer::Placer;
pub use prop::{Prop, Props};
pub use reasons::{NEEDS_WATER, degrees, foreign_verdict, hear_chance, hear_weight, wrong_slope};
pub use terrain::{Spacing, Terrain};
pub use thinning::{Metric, thin};
