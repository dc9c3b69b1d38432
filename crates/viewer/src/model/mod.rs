//! All that the viewer does apart from its window: it watches and tunes a pipeline's files, and makes maps, scenery,
//! probes and contact sheets on threads of their own. No call here waits for generation.

mod changes;
mod contact_sheet;
mod drawing;
mod mapper;
mod overlay;
mod patch;
mod probe;
mod project;
mod scenery;
mod scenery_plan;
mod shared_world;
mod sketch;
mod structure;
mod worker;

pub use contact_sheet::{ContactSheetRequest, contact_sheet};
pub use drawing::{DrawnShape, OpenDrawing};
pub use mapper::{MapPass, MapRequest, mapper};
pub use patch::{Batch, GpuInstance, Patch, Vertex, vertices};
pub use probe::{ProbeRequest, prober};
pub use project::{Project, StageRow};
pub use scenery::{SceneryStream, SceneryUpdate};
pub use shared_world::{SharedWorld, viewer_cache};
pub use structure::layer_of;
pub use worker::{Wake, Worker};
