//! What comes before generating: the threads and the plan.

use anyhow::Result;
use ecotone::{Plan, Source};

use crate::console::say;
use crate::flags::RequestFlags;

pub(crate) fn start_threads(threads: Option<u16>) -> Result<()> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build_global()?)
}

/// Starts the threads, and plans what was chosen.
pub(crate) fn begin(source: &dyn Source, flags: &RequestFlags) -> Result<Plan> {
    start_threads(flags.threads)?;
    let plan = source.plan(&flags.request())?;
    let area = plan.window.area;
    if let Some(bounds) = source.about().world.bounds.filter(|_| !source.about().world.extent().covers(area))
    {
        say(format!(
            "warning: the area {area} reaches outside the world, {bounds}; rasters continue there, but nothing is placed"
        ));
    }
    Ok(plan)
}
