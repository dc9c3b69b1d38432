//! The underground: a volume with caves and overhangs, the tunnels through it, and what grows on its walls.

mod bore;
mod caves;
mod cover;
mod forms;
mod rock;
mod scatter;
mod strata;
mod tunnels;

ecotone_core::register_stage!(replaceable: caves::Caves, cover::Cover, scatter::CaveScatter, tunnels::Tunnels);
