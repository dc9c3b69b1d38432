//! `manifest.json`.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::Seed;
use ecotone_engine::{About, Chunk, Error, Plan, Request, Result, Source};
use serde::{Deserialize, Serialize};

use crate::files::Pending;

pub(crate) const FILE: &str = "manifest.json";
const FORMAT: &str = "ecotone world";
const VERSION: u32 = 1;

/// What a folder is made from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The world.
    pub source: &'a dyn Source,
    /// A hash of all that its bits follow from, but for colours.
    pub fingerprint: u128,
    /// A hash of its colours, which chunks hold in their legends.
    pub colours: u128,
}

/// What every version of the manifest starts with.
#[derive(Debug, Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    #[serde(flatten)]
    header: Header,
    /// False until every chunk is written.
    pub(crate) complete: bool,
    /// [`Origin::fingerprint`], in hexadecimal.
    pub(crate) fingerprint: String,
    /// [`Origin::colours`], likewise. The first release wrote none.
    colours: Option<String>,
    #[serde(flatten)]
    pub(crate) about: About,
    /// Each output's layer type.
    pub(crate) layers: BTreeMap<String, String>,
    /// The bottom and the top of each output with depth.
    #[serde(default)]
    pub(crate) heights: BTreeMap<String, [f64; 2]>,
}

impl Manifest {
    pub(crate) fn new(origin: Origin<'_>, plan: &Plan) -> Result<Self> {
        let world = origin.source;
        let layer = |name: &String| Ok((name.clone(), world.layer_type(name)?.name.to_owned()));
        let heights = |name: &String| Some((name.clone(), plan.window.heights_for(world.heights(name))?));
        let mut about = world.about().clone();
        (about.area, about.step) = (Some(plan.window.area), plan.window.grid.step);
        (about.chunk, about.outputs) = (plan.chunk, plan.outputs.clone());
        Ok(Self {
            header: Header { format: FORMAT.to_owned(), version: VERSION },
            complete: false,
            fingerprint: format!("{:032x}", origin.fingerprint),
            colours: Some(format!("{:032x}", origin.colours)),
            about,
            layers: plan.outputs.iter().map(layer).collect::<Result<_>>()?,
            heights: plan.outputs.iter().filter_map(heights).collect(),
        })
    }

    /// How this stored world differs from one that is wanted, if it does.
    pub(crate) fn difference(&self, wanted: &Self) -> Option<String> {
        let (own, other) = (&self.about, &wanted.about);
        let area = own.area.map(|area| area.to_string()).unwrap_or_default();
        let differences = [
            (own.seed != other.seed, format!("the seed `{}`", own.seed)),
            (
                self.fingerprint != wanted.fingerprint,
                "another pipeline, other edits or another version of a stage".to_owned(),
            ),
            (own.area != other.area, format!("the area {area}")),
            (own.step != other.step, format!("a step of {} m", own.step)),
            (own.chunk != other.chunk, format!("chunks of {} m", own.chunk as f64 * own.step)),
            (own.outputs != other.outputs, format!("the outputs {}", own.outputs.join(","))),
            (self.heights != wanted.heights, "other heights".to_owned()),
            (own != other, "another pipeline".to_owned()),
            (self.colours != wanted.colours, "other colours".to_owned()),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    pub(crate) fn read(world: &Path) -> Result<Self> {
        let path = world.join(FILE);
        let text = std::fs::read_to_string(&path)
            .map_err(|error| Error::file(&path, format!("{error}; is this a world folder?")))?;
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Header>(text).ok().filter(|header| header.format == FORMAT) {
            Some(Header { version: VERSION, .. }) => {
                serde_json::from_str(text).map_err(|error| Error::file(&path, error))
            }
            Some(Header { version, .. }) => Err(Error::file(
                &path,
                format!("this Ecotone reads version {VERSION}, not version {version}"),
            )),
            None => Err(Error::file(&path, "this is not the manifest of an Ecotone world, or it is damaged")),
        }
    }

    /// The plan that was stored. It refuses numbers that no world could have had.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.heights.values().try_for_each(|heights| Request::check_heights(*heights))?;
        Plan::whole(&self.about)
    }

    pub(crate) fn pending(&self, world: &Path) -> Result<Pending> {
        let path = world.join(FILE);
        let text = serde_json::to_string_pretty(self).map_err(|error| Error::file(&path, error))?;
        Pending::shared(&path, (text + "\n").as_bytes())
    }

    /// Ties a chunk file to its world, output, place and step.
    pub(crate) fn stamp(&self, output: &str, chunk: &Chunk) -> u64 {
        let grid = chunk.window.grid;
        let key = Seed::new(&self.fingerprint).key(output).at(grid.x0, grid.y0);
        let key = key.at(grid.width as i64, grid.height as i64).with(grid.step.to_bits());
        let area = chunk.window.area;
        let edges = [area.x0, area.y0, area.x1, area.y1]
            .into_iter()
            .chain(self.heights.get(output).into_iter().flatten().copied());
        edges.fold(key, |key, edge| key.with((edge + 0.0).to_bits())).bits()
    }
}
