//! Draws small maps of many seeds in the background.

use ecotone::{Census, Error, Rect, Request, Source};
use ecotone_render::{Picture, thumbnail};

use super::errand::{Errand, Wake};
use super::mapper::MOST_REGIONS;
use super::project::{Draft, Project};
use super::sketch::sketch;

/// Pixels along the longer side of a seed's map.
const THUMBNAIL: usize = 256;

/// A wish for the small maps of some seeds.
pub struct Contact {
    draft: Draft,
    seeds: Vec<String>,
    area: Rect,
}

impl Contact {
    /// With the project's unsaved values. `area` is what is drawn of an endless world.
    pub fn new(project: &Project, seeds: Vec<String>, area: Rect) -> Self {
        Self { draft: project.draft.clone(), seeds, area }
    }
}

/// Gives each seed in turn, with its map and its census. Those that wait for region stages all get a sketch first.
pub fn contact_sheet(wake: Wake) -> Errand<Contact, (String, Picture, Option<Census>)> {
    Errand::start(wake, |Contact { draft, seeds, area }, line| {
        let (shelf, mut worlds) = (draft.shelf(), Vec::new());
        for seed in seeds {
            line.check()?;
            line.say(format!("Sketching seed {seed}"));
            let world = draft.load(&shelf, Some(&seed))?;
            let (about, area) = (world.about(), world.about().area.unwrap_or(area));
            let regions: Vec<Rect> = about.world.regions_over(area).take(MOST_REGIONS + 1).collect();
            let waits =
                |region: &Rect| world.unmade(&about.outputs, *region).is_ok_and(|stages| !stages.is_empty());
            let outputs = if regions.iter().any(waits) { sketch(&world, area)? } else { None };
            if let Some(outputs) = &outputs {
                line.send((
                    seed.clone(),
                    thumbnail(&world, &Request::area(area).only(outputs), THUMBNAIL)?.picture,
                    None,
                ));
            }
            match regions.len() > MOST_REGIONS {
                true if outputs.is_none() => {
                    return Err(Error::Request(format!(
                        "zoom the map in to {MOST_REGIONS} regions or fewer"
                    )));
                }
                true => {}
                false => worlds.push((seed, world, area)),
            }
        }
        for (seed, world, area) in worlds {
            line.check()?;
            line.say(format!("Drawing seed {seed}"));
            let picture = thumbnail(&world, &Request::area(area), THUMBNAIL)?.picture;
            line.send((seed, picture, Census::of(&world, Some(area)).ok()));
        }
        Ok(())
    })
}
