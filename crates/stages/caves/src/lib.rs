//! The underground: a volume with caves and overhangs, the tunnels through it, and what grows on its walls.
//!
//! Every hollow is described by its **opening**: a signed distance, about the metres to the nearest wall, positive in
//! air. The union of two hollows is then the greater of their openings.
//!
//! The stages, in the order that data flows:
//!
//! 1. `Cover` (`cover`) says how much rock must stay whole under rivers, roads and places.
//! 2. `Tunnels` (`tunnels`) lays out paths: `maze` says which junctions are joined, and `digger` fits each way to
//!    the ground.
//! 3. `Caves` (`caves`, `carver`) makes the volume. `columns` holds what is the same at every height, `natural` blends each
//!    biome's `forms` on a coarse grid, and `bore` opens the tunnels. `slices` combines those a level at a time, and
//!    takes materials from `rock` and `strata`. All draw on the fields in `noises`. `loose` finds what would float.
//! 4. `CaveScatter` (`scatter`) places things on the floors and ceilings that `surfaces` finds.

mod bore;
mod carver;
mod caves;
mod columns;
mod cover;
mod digger;
mod forms;
mod loose;
mod maze;
mod natural;
mod noises;
mod rock;
mod scatter;
mod slices;
mod strata;
mod surfaces;
mod tunnels;

ecotone_core::register_stage!(replaceable: caves::Caves, cover::Cover, scatter::CaveScatter, tunnels::Tunnels);
