//! Draws small maps of many seeds in the background.

use ecotone::{Census, Error, Rect, Request, Source};
use ecotone_render::{Picture, thumbnail};

use super::mapper::MAX_REGIONS;
use super::project::{LoadRequest, Project};
use super::sketch::sketch;
use super::worker::{Wake, Worker};

/// Pixels along the longer side of a seed's map.
const THUMBNAIL: usize = 256;

/// A request for the small maps of some seeds.
pub struct ContactSheetRequest {
    request: LoadRequest,
    seeds: Vec<String>,
    area: Rect,
}

impl ContactSheetRequest {
    /// With the project's unsaved values. `area` is what is drawn of an endless world.
    pub fn new(project: &Project, seeds: Vec<String>, area: Rect) -> Self {
        Self { request: project.request.clone(), seeds, area }
    }
}

/// Gives each seed in turn, with its map and its census. Those that wait for region stages all get a sketch first.
pub fn contact_sheet(wake: Wake) -> Worker<ContactSheetRequest, (String, Picture, Option<Census>)> {
    Worker::start(wake, |ContactSheetRequest { request, seeds, area }, context| {
        let (overlay, mut worlds) = (request.overlay(), Vec::new());
        for seed in seeds {
            context.check()?;
            let monitor = context.monitor(format!("Sketching seed {seed}"));
            let world = request.load(&overlay, Some(&seed))?;
            let (about, area) = (world.about(), world.about().area.unwrap_or(area));
            let regions: Vec<Rect> = about.world.regions_over(area).take(MAX_REGIONS + 1).collect();
            let waits =
                |region: &Rect| world.unmade(&about.outputs, *region).is_ok_and(|stages| !stages.is_empty());
            let outputs = if regions.iter().any(waits) { sketch(&world) } else { None };
            if let Some(outputs) = &outputs {
                context.send((
                    seed.clone(),
                    thumbnail(&world.monitored(&monitor), &Request::area(area).only(outputs), THUMBNAIL)?
                        .picture,
                    None,
                ));
            }
            match regions.len() > MAX_REGIONS {
                true if outputs.is_none() => {
                    return Err(Error::Request(format!("zoom the map in to {MAX_REGIONS} regions or fewer")));
                }
                true => {}
                false => worlds.push((seed, world, area)),
            }
        }
        for (seed, world, area) in worlds {
            context.check()?;
            let world = world.monitored(&context.monitor(format!("Drawing seed {seed}")));
            let picture = thumbnail(&world, &Request::area(area), THUMBNAIL)?.picture;
            context.send((seed, picture, Census::of(&world, Some(area)).ok()));
        }
        Ok(())
    })
}
