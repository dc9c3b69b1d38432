//! `manifest.json`.

use std::collections::BTreeMap;
use std::path::Path;

use ecotone_core::Seed;
use ecotone_engine::{About, Chunk, Error, Result};
use serde::{Deserialize, Serialize};

use crate::write_whole;

pub(crate) const FILE: &str = "manifest.json";
const FORMAT: &str = "ecotone world";
const VERSION: u32 = 1;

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
    #[serde(flatten)]
    pub(crate) about: About,
    /// Each output's layer type.
    pub(crate) layers: BTreeMap<String, String>,
    /// The bottom and the top of each output with depth.
    #[serde(default)]
    pub(crate) heights: BTreeMap<String, [f64; 2]>,
}

impl Manifest {
    pub(crate) fn new(about: About, layers: BTreeMap<String, String>) -> Self {
        Self {
            header: Header { format: FORMAT.to_owned(), version: VERSION },
            complete: false,
            about,
            layers,
            heights: BTreeMap::new(),
        }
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

    pub(crate) fn write(&self, world: &Path) -> Result<()> {
        let path = world.join(FILE);
        let text = serde_json::to_string_pretty(self).map_err(|error| Error::file(&path, error))?;
        write_whole(&path, (text + "\n").as_bytes()).map(drop)
    }

    /// Ties a chunk file to its seed, output, place and step.
    pub(crate) fn stamp(&self, output: &str, chunk: &Chunk) -> u64 {
        let grid = chunk.window.grid;
        let key = Seed::new(&self.about.seed).key(output).at(grid.x0, grid.y0);
        key.at(grid.width as i64, grid.height as i64).with(grid.step.to_bits()).bits()
    }
}
