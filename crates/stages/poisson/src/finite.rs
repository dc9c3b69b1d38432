//! Lays out a finite world's sites so that every biome appears and every rule holds.

use std::collections::{BTreeMap, BTreeSet};

use ecotone_core::{Error, Key, Rect, Result, Simd, Site};
use ecotone_sampling::{Extent, cells};

use crate::Patches;
use crate::rules::Rules;

const MAX_SITES: f64 = 500_000.0;
/// The search gives up after about this many sites, summed over its fresh starts.
const PATIENCE: usize = 4000;
/// Changes of biome that one start may make, for each site.
const CHANGES: usize = 60;

/// Sites in `inner`, for a world of `bounds`.
pub(crate) fn lay_out(
    patches: &Patches,
    rules: &Rules,
    key: Key,
    bounds: Rect,
    inner: Rect,
) -> Result<Vec<Site>> {
    let smallest = patches.sizes.iter().map(|(size, _)| size.min).fold(f64::MAX, f64::min);
    if 0.6 * inner.width() * inner.height() / (smallest * smallest) > MAX_SITES {
        return Err(Error::new(format!(
            "patches {smallest} m wide could need over {MAX_SITES} sites; make them wider, or the world endless"
        )));
    }
    let (mut spent, mut start) = (0, 0);
    while spent < PATIENCE {
        let key = key.with(start);
        let mut sites = patches.scatter(key, inner, Simd::best());
        if sites.is_empty() {
            let class = key.pick(patches.sizes.iter().map(|(_, weight)| *weight)).unwrap_or(0);
            let [x, y] = inner.middle();
            sites.push(Site::new(key.bits() >> 1, class as u16, x, y, patches.sizes[class].0.min));
        }
        sites.sort_by_key(|site| site.id);
        if Search::new(&mut sites, patches, rules, bounds)?.run(key) {
            return Ok(sites);
        }
        (spent, start) = (spent + sites.len().max(40), start + 1);
    }
    Err(rules.impossible(&format!("{start} tries found no layout of this world that holds each biome; loosen a rule or a limit, or add a biome that may border all")))
}

/// A min-conflicts search over the sites' biomes.
struct Search<'a> {
    sites: &'a mut [Site],
    neighbours: Vec<Vec<usize>>,
    /// The sites of each biome.
    counts: Vec<usize>,
    patches: &'a Patches,
    rules: &'a Rules,
    bounds: Rect,
}

impl<'a> Search<'a> {
    fn new(sites: &'a mut [Site], patches: &'a Patches, rules: &'a Rules, bounds: Rect) -> Result<Self> {
        let mut neighbours = vec![Vec::new(); sites.len()];
        if !rules.is_empty() {
            let numbers: BTreeMap<u64, usize> = sites.iter().map(|site| site.id).zip(0..).collect();
            let cells = cells(sites, Extent::Within(bounds))?;
            neighbours =
                cells.iter().map(|cell| cell.neighbours.iter().map(|id| numbers[id]).collect()).collect();
        }
        let mut counts = vec![0; patches.sizes.len()];
        sites.iter().for_each(|site| counts[usize::from(site.class)] += 1);
        Ok(Self { sites, neighbours, counts, patches, rules, bounds })
    }

    fn clashes(&self, site: usize, class: u16) -> usize {
        let (limit, Site { x, y, class: own, .. }) =
            (self.patches.limits[usize::from(class)], self.sites[site]);
        let others = self.counts[usize::from(class)] - usize::from(own == class);
        let beyond_limit = limit.most.is_some_and(|most| others >= most as usize)
            || !self.bounds.grow(-limit.margin).contains(x, y);
        let forbidden =
            self.neighbours[site].iter().filter(|other| self.rules.forbids(class, self.sites[**other].class));
        forbidden.count() + 2 * usize::from(beyond_limit)
    }

    /// How well a biome suits a site: far less for each clash, and less the more its size differs.
    fn fit(&self, site: usize, class: u16) -> f32 {
        let (size, weight) = self.patches.sizes[usize::from(class)];
        let own = self.sites[site].size;
        let alike = (size.max / own).min(own / size.min).min(1.0) as f32;
        (0..self.clashes(site, class).min(4)).fold(weight * alike * alike, |fit, _| fit * 0.002)
    }

    /// Whether it found a layout.
    fn run(&mut self, key: Key) -> bool {
        let wanted = self.counts.len().min(self.sites.len());
        let mut suspects: BTreeSet<usize> = (0..self.sites.len()).collect();
        for change in 0..CHANGES * self.sites.len() {
            let (which, what) = (key.at(change as i64, 0), key.at(change as i64, 1));
            let start = (which.bits() % self.sites.len() as u64) as usize;
            let choice = if let Some(site) = suspects.range(start..).chain(&suspects).next().copied() {
                suspects.remove(&site);
                if self.clashes(site, self.sites[site].class) == 0 {
                    continue;
                }
                what.pick(self.rules.classes().map(|class| self.fit(site, class)))
                    .map(|class| (site, class as u16))
            } else if self.counts.iter().filter(|count| **count > 0).count() < wanted {
                let missing =
                    which.pick(self.counts.iter().map(|count| f32::from(*count == 0))).unwrap_or(0) as u16;
                let spare = |site: usize| f32::from(self.counts[usize::from(self.sites[site].class)] > 1);
                what.pick((0..self.sites.len()).map(|site| spare(site) * self.fit(site, missing)))
                    .map(|site| (site, missing))
            } else {
                return true;
            };
            if let Some((site, class)) = choice {
                self.counts[usize::from(self.sites[site].class)] -= 1;
                self.counts[usize::from(class)] += 1;
                self.sites[site].class = class;
                suspects.extend(self.neighbours[site].iter().chain([&site]));
            }
        }
        false
    }
}
