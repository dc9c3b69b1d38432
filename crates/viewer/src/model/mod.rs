//! All that the viewer does apart from its window: it watches and tunes a pipeline's files, and makes maps, scenery,
//! probes and contact sheets on threads of their own. No call here waits for generation.

mod cast;
mod contact_sheet;
mod errand;
mod flight;
mod kept;
mod mapper;
mod patch;
mod probe;
mod project;
mod shelf;
mod sketch;

pub use contact_sheet::{Contact, contact_sheet};
pub use errand::{Errand, Wake};
pub use flight::{Flight, Sight};
pub use kept::Kept;
pub use mapper::{Framing, Painted, mapper};
pub use patch::{Batch, Corner, Patch, Thing, corners};
pub use probe::{Question, prober};
pub use project::{Project, StageRow};
