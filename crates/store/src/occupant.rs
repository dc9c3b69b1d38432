//! What a folder holds before a world is written to it.

use std::fs;
use std::path::Path;

use ecotone_engine::{Error, Result};
use serde_json::{Value, json};

use crate::PREVIEW;
use crate::layout::{self, CHUNK, Layout};
use crate::manifest::{self, FORMAT, Manifest};
use crate::packing::may_be_whole;

pub(crate) enum Occupant {
    /// The names that a world needs are free.
    Nothing,
    World(Box<Manifest>),
    /// A world whose manifest is lost, altered or from a later release.
    Unknown,
}

impl Occupant {
    /// Refuses a folder in which something else has one of a world's names.
    pub(crate) fn of(path: &Path, layout: &Layout) -> Result<Self> {
        let taken =
            [manifest::FILE, layout::FOLDER, PREVIEW].into_iter().find(|name| path.join(name).exists());
        let Some(name) = taken else { return Ok(Self::Nothing) };
        match Manifest::read(path) {
            Ok(manifest) => Ok(Self::World(manifest.into())),
            Err(_) if was_a_world(path, layout) => Ok(Self::Unknown),
            Err(_) => Err(Error::file(
                path,
                format!(
                    "it holds `{name}` but no Ecotone world, so nothing was written; choose another folder"
                ),
            )),
        }
    }
}

/// Whether a folder with no sound manifest shows that it had one.
fn was_a_world(path: &Path, layout: &Layout) -> bool {
    let has_chunks = || {
        let files = layout.files(&[CHUNK]).unwrap_or_default();
        files.iter().any(|file| fs::read(file).is_ok_and(|bytes| may_be_whole(&bytes)))
    };
    let Ok(bytes) = fs::read(path.join(manifest::FILE)) else { return has_chunks() };
    match serde_json::from_slice::<Value>(&bytes) {
        Ok(fields) if fields["format"] == FORMAT => true,
        Ok(fields) => (fields == json!({}) || fields.get("fingerprint").is_some()) && has_chunks(),
        // A power cut leaves nothing, or zeros.
        Err(_) => bytes.iter().all(|byte| *byte == 0) || has_chunks(),
    }
}
