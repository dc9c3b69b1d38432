//! The ground's paints, and which of them a tile keeps where an engine can blend only a few.

use std::cmp::Reverse;

use ecotone_core::{Entry, Legend, Mix};

use super::ground::UNPAINTED;

/// The layers that Unity's HDRP draws on a terrain, and that two splat maps hold.
pub const USUAL_LAYERS: usize = 8;

/// A share of one sample as a whole number, so that sums are the same in any order. Any share counts for something.
pub fn cover(share: f32) -> u64 {
    (share * 255.0) as u64 + 1
}

/// The classes that paint some of the terrain. A paint is a place in this list.
pub struct Palette {
    /// Their names and colours.
    pub entries: Vec<Entry>,
    /// How much of the terrain each covers.
    pub covers: Vec<u64>,
    /// Each class's paint.
    paints: Vec<usize>,
}

impl Palette {
    /// Of the classes that have any cover. Without a legend, it has one plain paint.
    pub fn new(legend: Option<Legend>, covers: Vec<u64>) -> Self {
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
    pub fn covers_of(&self, mixes: impl Iterator<Item = Mix>) -> Vec<u64> {
        let mut covers = vec![0; self.entries.len()];
        for (class, share) in mixes.flat_map(Mix::iter) {
            covers[self.paints[usize::from(class)]] += cover(share);
        }
        covers
    }

    /// Keeps some paints, of which there is at least one. Each other one becomes the nearest of those in colour.
    pub fn keeping(&self, kept: Vec<usize>) -> Layers {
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
}

/// Up to `limit` of the paints that cover anything, those that cover most first.
pub fn commonest(covers: &[u64], limit: usize) -> Vec<usize> {
    let mut paints: Vec<usize> = (0..covers.len()).filter(|paint| covers[*paint] > 0).collect();
    paints.sort_by_key(|paint| Reverse(covers[*paint]));
    paints.truncate(limit);
    paints
}

/// The paints that a tile keeps. A layer is a place in this list.
pub struct Layers {
    /// The paint of each.
    pub paints: Vec<usize>,
    of_class: Vec<u16>,
}

/// Layers with shares that sum to 255. One may come twice, and unused ones have a share of 0.
#[derive(Clone, Copy)]
pub struct Shares(pub [(u16, u8); 4]);

impl Layers {
    /// What it makes of a mix.
    pub fn shares(&self, mix: Mix) -> Shares {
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
    /// One layer's.
    pub fn of(&self, layer: usize) -> u8 {
        self.0.iter().filter(|(own, _)| usize::from(*own) == layer).map(|(_, share)| share).sum()
    }
}
