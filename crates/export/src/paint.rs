//! What exports say of the ground's paints.

use ecotone_core::{Colour, Entry};
use ecotone_engine::{About, Error, Result, TextureArt, TexturePaths};
use ecotone_runtime::scenery::paint::{Palette, USUAL_LAYERS};
use serde::Serialize;

use crate::instances::Identifiers;
use crate::note::Note;

/// The most paints on one tile.
pub(crate) fn layer_limit(asked: Option<usize>) -> Result<usize> {
    match asked.unwrap_or(USUAL_LAYERS) {
        0 => Err(Error::Request("--layers is 1 or more".to_owned())),
        limit => Ok(limit),
    }
}

/// A paint as the import scripts read it. A path is empty where the pipeline names no art.
#[derive(Serialize)]
pub(crate) struct PaintIndex {
    pub(crate) name: String,
    colour: Colour,
    albedo: String,
    normal: String,
    size: f32,
}

/// Each paint with the art that `engine` picks, under a name that can be a file's.
pub(crate) fn index(
    palette: &Palette,
    about: &About,
    identifiers: &mut Identifiers,
    engine: fn(&TextureArt) -> &Option<TexturePaths>,
) -> Vec<PaintIndex> {
    let describe = |entry: &Entry| {
        let art = about.textures.get(&entry.name);
        let paths = art.and_then(|art| engine(art).as_ref());
        PaintIndex {
            name: identifiers.of(&entry.name),
            colour: entry.colour,
            albedo: paths.map(|it| it.albedo.clone()).unwrap_or_default(),
            normal: paths.and_then(|it| it.normal.clone()).unwrap_or_default(),
            size: art.map_or(4.0, |art| art.size),
        }
    };
    palette.entries.iter().map(describe).collect()
}

/// How much paint the limit on layers has changed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Merged {
    changed: u64,
    all: u64,
}

impl Merged {
    pub(crate) fn of(covers: &[u64], kept: &[usize]) -> Self {
        let all = covers.iter().sum();
        Self { changed: all - kept.iter().map(|paint| covers[*paint]).sum::<u64>(), all }
    }

    /// Says so, if any has. `limit` is the rule, as a sentence's start.
    pub(crate) fn report(tiles: impl Iterator<Item = Self>, limit: &str, note: &mut Note) {
        let [changed, all] =
            tiles.fold([0; 2], |[changed, all], tile| [changed + tile.changed, all + tile.all]);
        if changed > 0 {
            let percent = (100.0 * changed as f64 / all as f64).max(0.1);
            note.changes
                .push(format!("{limit}, so {percent:.1}% of the paint has become the nearest in colour"));
        }
    }
}
