//! Which sites make up one instance.
//!
//! Neighbouring sites of one biome join. A group wider than the largest extent is split among the
//! points of a coarse lattice, by warped distance, and its parts join only within one point's share.
//! Both tests need no more than that extent around a site, so they agree from every side.

use std::collections::BTreeMap;

use ecotone_core::{Cell, Key, Rect, Seed, Site, Tiling, Wrap};
use ecotone_sampling::Warp;

/// A point's share of the ground is at most 2.5 of the lattice's cells across, and the warp adds 0.5.
const CELLS_IN_EXTENT: f64 = 3.0;

pub(crate) struct Splitter {
    pub(crate) extent: f64,
    lattice: Tiling,
    key: Key,
    warp: Warp,
}

impl Splitter {
    pub(crate) fn new(extent: f64, seed: Seed, wrap: Wrap) -> Self {
        let cell = extent / CELLS_IN_EXTENT;
        // Rounding to fit a wrapping world must not widen a cell.
        let fitted = [wrap.x, wrap.y]
            .map(|period| period.map_or(cell, |period| period / (period / cell).ceil() * (1.0 - 1e-9)));
        Self {
            extent,
            lattice: wrap.tiling_of_at_least(fitted),
            key: seed.key("lattice"),
            warp: Warp::new(seed, cell, cell as f32 / 4.0, wrap),
        }
    }

    /// The lattice point whose share a site is in, as the bits of its position.
    fn share(&self, site: &Site) -> (u64, u64) {
        let [x, y] = self.warp.at(site.x, site.y);
        let points = self.lattice.points(self.key, Rect::new(x, y, x, y).grow(self.extent / 2.0), 0.6);
        let nearest = points.min_by_key(|(_, px, py)| ((px - x) * (px - x) + (py - y) * (py - y)).to_bits());
        nearest.map_or((0, 0), |(_, x, y)| (x.to_bits(), y.to_bits()))
    }
}

/// For each cell, the numbers of its neighbours.
pub(crate) fn neighbours(cells: &[Cell]) -> Vec<Vec<usize>> {
    let mut copies: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
    cells.iter().enumerate().for_each(|(number, cell)| copies.entry(cell.site.id).or_default().push(number));
    // In a wrapping world, the neighbour is the nearest copy with that id.
    let apart = |a: &Site, b: &Site| ((a.x - b.x).abs() + (a.y - b.y).abs()).to_bits();
    let nearest = |cell: &Cell, id: &u64| {
        copies[id].iter().copied().min_by_key(|copy| apart(&cell.site, &cells[*copy].site))
    };
    cells.iter().map(|cell| cell.neighbours.iter().filter_map(|id| nearest(cell, id)).collect()).collect()
}

/// The groups, each as the numbers of its sites in order of id.
pub(crate) fn groups(
    sites: &[Site],
    neighbours: &[Vec<usize>],
    splitter: Option<&Splitter>,
) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    for group in joined(0..sites.len(), neighbours, |site| sites[site].class) {
        let span = |along: fn(&Site) -> f64| {
            let positions = group.iter().map(|site| along(&sites[*site]));
            positions.clone().fold(f64::MIN, f64::max) - positions.fold(f64::MAX, f64::min)
        };
        match splitter.filter(|splitter| span(|site| site.x).max(span(|site| site.y)) > splitter.extent) {
            Some(splitter) => {
                groups.extend(joined(group.iter().copied(), neighbours, |site| splitter.share(&sites[site])))
            }
            None => groups.push(group),
        }
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(|site| sites[*site].id));
    groups
}

/// The connected sets of some sites, where neighbours with the same label are connected.
fn joined<L: PartialEq>(
    sites: impl Iterator<Item = usize>,
    neighbours: &[Vec<usize>],
    label: impl Fn(usize) -> L,
) -> Vec<Vec<usize>> {
    let mut left: BTreeMap<usize, L> = sites.map(|site| (site, label(site))).collect();
    let mut groups = Vec::new();
    while let Some((first, label)) = left.pop_first() {
        let (mut group, mut next) = (vec![first], 0);
        while let Some(site) = group.get(next).copied() {
            for other in &neighbours[site] {
                if left.get(other) == Some(&label) {
                    left.remove(other);
                    group.push(*other);
                }
            }
            next += 1;
        }
        groups.push(group);
    }
    groups
}
