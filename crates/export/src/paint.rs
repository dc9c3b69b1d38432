//! The ground's paints, and which of them a tile keeps where an engine can blend only a few.

use std::cmp::Reverse;

use ecotone_core::{Colour, Entry, Mix};
use ecotone_engine::{About, Error, Result, TextureArt, TexturePaths};
use serde::Serialize;

use crate::census::{Census, cover};
use crate::ground::UNPAINTED;
use crate::instances::Identifiers;
use crate::note::Note;

/// The layers that Unity's HDRP draws on a terrain, and that two splat maps hold.
pub(crate) const USUAL_LAYERS: usize = 8;

/// The most paints on one tile.
pub(crate) fn layer_limit(asked: Option<usize>) -> Result<usize> {
    match asked.unwrap_or(USUAL_LAYERS) {
        0 => Err(Error::Request("--layers is 1 or more".to_owned())),
        limit => Ok(limit),
    }
}

/// The classes that paint some of the terrain. A paint is a place in this list.
pub(crate) struct Palette {
    pub(crate) entries: Vec<Entry>,
    /// How much of the terrain each covers.
    pub(crate) covers: Vec<u64>,
    /// Each class's paint.
    paints: Vec<usize>,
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

impl Palette {
    pub(crate) fn new(Census { legend, covers, .. }: Census) -> Self {
        let Some(legend) = legend else {
            return Self { entries: vec![Entry::new("ground", UNPAINTED)], covers: vec![1], paints: vec![0] };
        };
        let mut palette = Self { entries: Vec::new(), covers: Vec::new(), paints: Vec::new() };
        for (entry, cover) in legend.iter().zip(covers) {
            palette.paints.push(palette.entries.len());
            if cover > 0 {
                palette.entries.push(entry.clone());
                palette.covers.push(cover);
            }
        }
        palette
    }

    /// How much each paint covers of some samples.
    pub(crate) fn covers_of(&self, mixes: impl Iterator<Item = Mix>) -> Vec<u64> {
        let mut covers = vec![0; self.entries.len()];
        for (class, share) in mixes.flat_map(Mix::iter) {
            covers[self.paints[usize::from(class)]] += cover(share);
        }
        covers
    }

    /// Keeps some paints, of which there is at least one. Each other one becomes the nearest of those in colour.
    pub(crate) fn keeping(&self, kept: Vec<usize>) -> Layers {
        let apart = |a: usize, b: usize| {
            let channels = self.entries[a].colour.0.into_iter().zip(self.entries[b].colour.0);
            (channels.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>(), a != b)
        };
        let nearest = |paint: &usize| match *paint < self.entries.len() {
            true => (0..kept.len()).min_by_key(|layer| apart(*paint, kept[*layer])).unwrap_or(0) as u16,
            false => 0,
        };
        Layers { of_class: self.paints.iter().map(nearest).collect(), paints: kept }
    }

    /// Each paint with the art that `engine` picks, under a name that can be a file's.
    pub(crate) fn index(
        &self,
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
        self.entries.iter().map(describe).collect()
    }
}

/// Up to `limit` of the paints that cover anything, those that cover most first.
pub(crate) fn commonest(covers: &[u64], limit: usize) -> Vec<usize> {
    let mut paints: Vec<usize> = (0..covers.len()).filter(|paint| covers[*paint] > 0).collect();
    paints.sort_by_key(|paint| Reverse(covers[*paint]));
    paints.truncate(limit);
    paints
}

/// The paints that a tile keeps. A layer is a place in this list.
pub(crate) struct Layers {
    pub(crate) paints: Vec<usize>,
    of_class: Vec<u16>,
}

/// Layers with shares that sum to 255. One may come twice, and unused ones have a share of 0.
#[derive(Clone, Copy)]
pub(crate) struct Shares(pub(crate) [(u16, u8); 4]);

impl Layers {
    pub(crate) fn shares(&self, mix: Mix) -> Shares {
        let (mut shares, mut sum, mut given) = ([(0, 0); 4], 0.0, 0);
        // Rounding the running sum keeps each within 1 of its own, and the total whole.
        for (slot, (class, share)) in shares.iter_mut().zip(mix.iter()) {
            sum += share;
            let so_far = (sum * 255.0).round() as u8;
            *slot = (self.of_class[usize::from(class)], so_far - given);
            given = so_far;
        }
        Shares(shares)
    }
}

impl Shares {
    pub(crate) fn of(&self, layer: usize) -> u8 {
        self.0.iter().filter(|(own, _)| usize::from(*own) == layer).map(|(_, share)| share).sum()
    }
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
