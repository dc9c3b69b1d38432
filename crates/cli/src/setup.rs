//! What comes before generating: the threads and the plan.

use anyhow::Result;
use clap::ArgMatches;
use ecotone::{Plan, Source};

use crate::console::say;
use crate::flags::RequestFlags;

/// Starts as many threads as the subcommand asks for. That comes before loading, which may have to find a world's start.
pub(crate) fn start_threads(arguments: &ArgMatches) -> Result<()> {
    let threads = arguments.subcommand().and_then(|(_, own)| own.try_get_one::<u16>("threads").ok()?);
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, |count| usize::from(*count)))
        .build_global()?)
}

/// Plans what was chosen.
pub(crate) fn begin(source: &dyn Source, flags: &RequestFlags) -> Result<Plan> {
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
