//! Ground cover: kinds of one spacing, which are cut from a [`Carpet`] and need no sampler.
//!
//! A kind has one carpet of discs over the whole world, whatever the biome, so its spacing holds across borders. Each
//! disc then goes to the kind's member in one of the biomes there, or to none.

use std::ops::Range;

use ecotone_core::math::floor;
use ecotone_core::{Key, Mix, Rect, Result, Wrap};
use ecotone_sampling::{Carpet, Disc, Sampler};

use crate::cluster::Ellipse;
use crate::coarse::{CoarseMap, HALF, Sample, nearest};
use crate::item::{Cluster, Member};
use crate::rules::{Population, UNCHECKED, unit};

/// One member's share of its kind's carpet.
pub(crate) struct Cover {
    pub(crate) member: usize,
    carpet: Carpet,
    /// What its discs are tagged with.
    tag: u32,
    /// The key of its clusters.
    key: Key,
    biome: u16,
    /// For each biome, whether it has this kind.
    has_kind: Vec<bool>,
}

impl Cover {
    /// A cover for each of a kind's members, given as numbers in `members`. `keys` holds each member's own key.
    /// `None` unless all have one fixed spacing, and each a biome to itself.
    pub(crate) fn all(
        key: Key,
        members: &[Member],
        keys: &[Key],
        chosen: &[usize],
        biome_count: usize,
        wrap: Wrap,
    ) -> Option<Vec<Self>> {
        let used: Vec<usize> = chosen.iter().copied().filter(|at| members[*at].item.weight > 0.0).collect();
        let spacing = members[*used.first()?].item.spacing;
        if spacing.min != spacing.max || used.iter().any(|at| members[*at].item.spacing != spacing) {
            return None;
        }
        let biomes: Vec<u16> = used.iter().map(|at| members[*at].biome).collect::<Option<_>>()?;
        let mut has_kind = vec![false; biome_count];
        for biome in &biomes {
            if std::mem::replace(&mut has_kind[usize::from(*biome)], true) {
                return None;
            }
        }
        let carpet = Carpet::new(key, spacing.min, wrap)?;
        let covers = used.into_iter().zip(biomes).map(|(member, biome)| {
            // Needs are judged at each disc, since no draw among members hangs on them.
            let tag = member as u32 | if members[member].item.needs.is_empty() { 0 } else { UNCHECKED };
            Self { member, carpet, tag, key: keys[member], biome, has_kind: has_kind.clone() }
        });
        Some(covers.collect())
    }

    /// How strongly its clusters offer it a point, from 0 to 1, if it has any.
    pub(crate) fn cluster_strength(
        &self,
        member: &Member,
        point: [f64; 2],
        sampler: &mut Sampler,
    ) -> Option<f32> {
        Some(Ellipse::max_strength(member.item.cluster.as_ref()?, self.key, point, sampler))
    }

    /// Whether a disc is this member's, where its clusters have some strength. Without clusters, that is 1.
    #[inline(always)]
    fn takes(&self, disc: &Disc, mix: Mix, strength: f32) -> bool {
        let is_pure = mix == Mix::pure(self.biome);
        if is_pure && strength == 1.0 {
            return true;
        }
        let key = disc.key.with(u64::MAX);
        let total: f32 = if is_pure { 1.0 } else { self.shares(mix).map(|(_, share)| share).sum() };
        // A sampler that is offered a share `s` of its cells fills about `1 - (1 - s)³`. So both thin alike.
        let empty = 1.0 - total * strength;
        key.unit() >= empty * empty * empty
            && (is_pure || self.biome_at(mix, unit(key.bits() as u16) * total) == Some(self.biome))
    }

    /// The biomes of a mix that have this kind, with their shares.
    #[inline(always)]
    fn shares(&self, mix: Mix) -> impl Iterator<Item = (u16, f32)> {
        mix.iter().filter(|(biome, _)| self.has_kind[usize::from(*biome)])
    }

    /// The biome that lies so far along those shares, laid end to end.
    #[inline(always)]
    fn biome_at(&self, mix: Mix, mut along: f32) -> Option<u16> {
        for (biome, share) in self.shares(mix) {
            along -= share;
            if along < 0.0 {
                return Some(biome);
            }
        }
        None
    }
}

/// Cuts covers for one area, by the fine map of it.
pub(crate) struct CoverPass<'a> {
    pub(crate) covers: &'a [Cover],
    pub(crate) population: &'a Population,
    pub(crate) map: &'a CoarseMap<'a>,
    pub(crate) area: Rect,
}

impl CoverPass<'_> {
    /// The covers whose biomes are on the map, with their clusters.
    fn present(&self) -> impl Iterator<Item = (&Cover, Option<&Cluster>)> {
        let present = self.covers.iter().filter(|cover| self.map.has_biome[usize::from(cover.biome)]);
        present.map(|cover| (cover, self.population.members[cover.member].item.cluster.as_ref()))
    }

    /// Whether a cover could stand near a sample.
    #[inline(always)]
    fn is_wanted(&self, cover: &Cover, sample: &Sample) -> bool {
        sample.mix.has(cover.biome) && self.population.may_pass(cover.member, &sample.bounds)
    }

    /// The height of a strip, in metres.
    pub(crate) fn strip_height(&self) -> f64 {
        self.map.samples.grid().step
    }

    /// Where the ground that is [`nearest`] to a column or a row of samples starts, in metres.
    fn edge(&self, sample: i64) -> f64 {
        (sample as f64 - HALF) * self.map.samples.grid().step
    }

    /// Hands `take` each strip of the area, from the south, with the discs there of the covers that have no clusters.
    /// A strip is the ground nearest to one row of the map.
    pub(crate) fn each_strip(&self, mut take: impl FnMut(Rect, &[Disc]) -> Result<()>) -> Result<()> {
        let grid = self.map.samples.grid();
        let covers: Vec<&Cover> =
            self.present().filter(|(_, cluster)| cluster.is_none()).map(|(cover, _)| cover).collect();
        let mut discs = Vec::new();
        let mut wanted = vec![false; grid.width];
        for (number, row) in (grid.y0..).take(grid.height).enumerate() {
            let strip = Rect { y0: self.edge(row), y1: self.edge(row + 1), ..self.area }.intersect(self.area);
            if !strip.is_empty() {
                for cover in &covers {
                    self.cut_strip(cover, strip, self.map.samples.row(number), &mut wanted, &mut discs);
                }
            }
            take(strip, &discs)?;
            discs.clear();
        }
        Ok(())
    }

    /// Adds a cover's discs in the strip around a row of samples. `wanted` is work space, as long as the row.
    #[inline(always)]
    fn cut_strip(
        &self,
        cover: &Cover,
        strip: Rect,
        samples: &[Sample],
        wanted: &mut [bool],
        discs: &mut Vec<Disc>,
    ) {
        let grid = self.map.samples.grid();
        let per_metre = 1.0 / grid.step;
        wanted.iter_mut().zip(samples).for_each(|(wanted, sample)| *wanted = self.is_wanted(cover, sample));
        // Part of a tile's width costs as much as all of it, so narrower gaps are not worth skipping.
        let max_gap = floor(cover.carpet.tile_width() * per_metre) as usize;
        for run in runs(wanted, max_gap) {
            let [x0, x1] = [run.start, run.end].map(|column| self.edge(grid.x0 + column as i64));
            cover.carpet.each(
                Rect { x0, x1, ..strip }.intersect(strip),
                #[inline(always)]
                |disc| {
                    let column = ((nearest(disc.x * per_metre) - grid.x0) as usize).min(grid.width - 1);
                    if wanted[column] && cover.takes(&disc, samples[column].mix, 1.0) {
                        discs.push(disc.tagged(cover.tag));
                    }
                },
            );
        }
    }

    /// The discs of the covers that have clusters.
    pub(crate) fn clustered(&self, sampler: &mut Sampler) -> Vec<Disc> {
        let mut discs = Vec::new();
        for (cover, cluster) in self.present() {
            let Some(cluster) = cluster else { continue };
            let ellipses = Ellipse::all(cluster, cover.key, self.area, sampler);
            let max_apart = 2.0 * Ellipse::max_extent(cluster);
            for (number, ellipse) in ellipses.iter().enumerate() {
                let bounds = ellipse.bounds().intersect(self.area);
                if bounds.is_empty() || !self.is_wanted_in(cover, bounds) {
                    continue;
                }
                // Ellipses are in order from the south, so those that can overlap this one are the last before it.
                let earlier: Vec<&Ellipse> = (ellipses[..number].iter().rev())
                    .take_while(|other| ellipse.y - other.y < max_apart)
                    .filter(|other| !other.bounds().intersect(bounds).is_empty())
                    .collect();
                self.cut_cluster(cover, ellipse, bounds, &earlier, &mut discs);
            }
        }
        discs
    }

    /// Whether a cover could stand anywhere in some bounds.
    fn is_wanted_in(&self, cover: &Cover, bounds: Rect) -> bool {
        let per_metre = 1.0 / self.map.samples.grid().step;
        let [columns, mut rows] = [[bounds.x0, bounds.x1], [bounds.y0, bounds.y1]]
            .map(|[from, to]| nearest(from * per_metre)..=nearest(to * per_metre));
        rows.any(|row| columns.clone().any(|column| self.is_wanted(cover, &self.map.samples.at(column, row))))
    }

    /// Adds the discs of one cluster that lie in `bounds`, less those that an `earlier` one has taken.
    fn cut_cluster(
        &self,
        cover: &Cover,
        ellipse: &Ellipse,
        bounds: Rect,
        earlier: &[&Ellipse],
        discs: &mut Vec<Disc>,
    ) {
        let samples = &self.map.samples;
        let per_metre = 1.0 / samples.grid().step;
        cover.carpet.each(bounds, |disc| {
            let strength = ellipse.strength(disc.x, disc.y);
            if strength > 0.0 {
                let sample = samples.at(nearest(disc.x * per_metre), nearest(disc.y * per_metre));
                if self.is_wanted(cover, &sample)
                    && cover.takes(&disc, sample.mix, strength)
                    && !earlier
                        .iter()
                        .any(|other| cover.takes(&disc, sample.mix, other.strength(disc.x, disc.y)))
                {
                    discs.push(disc.tagged(cover.tag));
                }
            }
        });
    }
}

/// The stretches that hold every wanted place, joined across up to `max_gap` others.
fn runs(wanted: &[bool], max_gap: usize) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in (0..wanted.len()).filter(|at| wanted[*at]) {
        match runs.last_mut() {
            Some(run) if at <= run.end + max_gap => run.end = at + 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
