//! Ground cover: kinds of one spacing, which are cut from a carpet and need no sampler.

use ecotone_core::math::floor;
use ecotone_core::{Key, Mix, Rect, Wrap};
use ecotone_sampling::{Carpet, Disc, Sampler};

use crate::cluster::Oval;
use crate::offers::{UNSUITED, nearest};
use crate::rules::Rules;
use crate::survey::{Spot, Survey};
use crate::{Cluster, Member};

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
    kin: Vec<bool>,
}

impl Cover {
    /// A cover for each of a kind's members, given as numbers in `members`. `keys` holds each member's own key.
    /// `None` unless all have one spacing, and no two a biome.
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
        let mut kin = vec![false; biome_count];
        for at in &used {
            if std::mem::replace(&mut kin[usize::from(members[*at].biome?)], true) {
                return None;
            }
        }
        let is_even =
            spacing.min == spacing.max && used.iter().all(|at| members[*at].item.spacing == spacing);
        let carpet = Carpet::new(key, spacing.min, wrap).filter(|_| is_even)?;
        let cover = |member: usize| {
            // Needs are judged at each disc, since no draw among members hangs on them.
            let tag = member as u32 | if members[member].item.needs.is_empty() { 0 } else { UNSUITED };
            Some(Self {
                member,
                carpet,
                tag,
                key: keys[member],
                biome: members[member].biome?,
                kin: kin.clone(),
            })
        };
        used.iter().copied().map(cover).collect()
    }

    /// How strongly its clusters offer it a spot, from 0 to 1, if it has any.
    pub(crate) fn cluster_strength(
        &self,
        member: &Member,
        [x, y]: [f64; 2],
        sampler: &mut Sampler,
    ) -> Option<f32> {
        let ovals = Oval::all(member.item.cluster.as_ref()?, self.key, Rect::new(x, y, x, y), sampler);
        Some(ovals.iter().map(|oval| oval.strength(x, y)).fold(0.0, f32::max))
    }

    /// Whether a disc is this member's, where its clusters have some strength.
    #[inline(always)]
    fn takes(&self, disc: &Disc, mix: Mix, strength: f32) -> bool {
        let is_pure = mix == Mix::pure(self.biome);
        if is_pure && strength == 1.0 {
            return true;
        }
        let (key, shares) =
            (disc.key.with(u64::MAX), || mix.iter().filter(|(biome, _)| self.kin[usize::from(*biome)]));
        let total: f32 = if is_pure { 1.0 } else { shares().map(|(_, share)| share).sum() };
        // A sampler fills about this much when it is offered that share of its cells, so both thin alike.
        let (empty, mut left) = (1.0 - total * strength, f32::from(key.bits() as u16) / 65_536.0 * total);
        let mut spends = |(_, share): &(u16, f32)| {
            left -= share;
            left < 0.0
        };
        key.unit() >= empty * empty * empty
            && (is_pure || shares().find(&mut spends).is_some_and(|it| it.0 == self.biome))
    }
}

/// Lays covers over an area, by a close survey of it.
pub(crate) struct Laying<'a> {
    pub(crate) covers: &'a [Cover],
    pub(crate) members: &'a [Member],
    pub(crate) rules: &'a [Rules],
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) area: Rect,
}

impl Laying<'_> {
    fn present(&self) -> impl Iterator<Item = (&Cover, Option<&Cluster>)> {
        let present = self.covers.iter().filter(|cover| self.survey.present[usize::from(cover.biome)]);
        present.map(|cover| (cover, self.members[cover.member].item.cluster.as_ref()))
    }

    #[inline(always)]
    fn is_wanted(&self, cover: &Cover, spot: &Spot) -> bool {
        spot.mix.has(cover.biome)
            && self.rules[cover.member].may_pass(&self.members[cover.member], &spot.span)
    }

    /// Hands `take` each strip of the area, from the south, with the discs there of the covers that have no clusters.
    pub(crate) fn spread(&self, mut take: impl FnMut(Rect, &[Disc])) {
        let (grid, mut discs) = (self.survey.spots.grid(), Vec::new());
        let (per_metre, mut wanted) = (1.0 / grid.step, vec![false; grid.width]);
        let covers: Vec<&Cover> =
            self.present().filter(|(_, cluster)| cluster.is_none()).map(|it| it.0).collect();
        // Where the ground that is nearest to a column or a row of spots starts, as `nearest` has it.
        let edge = |spot: i64| (spot as f64 - 0.500_001) * grid.step;
        for (number, row) in (grid.y0..).take(grid.height).enumerate() {
            let strip = Rect { y0: edge(row), y1: edge(row + 1), ..self.area }.intersect(self.area);
            let spots = self.survey.spots.row(number);
            for cover in covers.iter().filter(|_| !strip.is_empty()) {
                wanted.iter_mut().zip(spots).for_each(|(wanted, spot)| *wanted = self.is_wanted(cover, spot));
                for run in runs(&wanted, floor(cover.carpet.tile_width() * per_metre) as usize) {
                    let [x0, x1] = [run.start, run.end].map(|column| edge(grid.x0 + column as i64));
                    cover.carpet.each(
                        Rect { x0, x1, ..strip }.intersect(strip),
                        #[inline(always)]
                        |disc| {
                            let column =
                                ((nearest(disc.x * per_metre) - grid.x0) as usize).min(grid.width - 1);
                            if wanted[column] && cover.takes(&disc, spots[column].mix, 1.0) {
                                discs.push(disc.tagged(cover.tag));
                            }
                        },
                    );
                }
            }
            take(strip, &discs);
            discs.clear();
        }
    }

    /// The discs of the covers that have clusters.
    pub(crate) fn clustered(&self, sampler: &mut Sampler) -> Vec<Disc> {
        let (spots, mut discs) = (&self.survey.spots, Vec::new());
        let per_metre = 1.0 / spots.grid().step;
        for (cover, cluster) in self.present().filter_map(|(cover, cluster)| Some((cover, cluster?))) {
            let ovals = Oval::all(cluster, cover.key, self.area, sampler);
            for (number, oval) in ovals.iter().enumerate() {
                let bounds = oval.bounds().intersect(self.area);
                let [columns, mut rows] = [[bounds.x0, bounds.x1], [bounds.y0, bounds.y1]]
                    .map(|[from, to]| nearest(from * per_metre)..=nearest(to * per_metre));
                let wants =
                    |row: i64| columns.clone().any(|column| self.is_wanted(cover, &spots.at(column, row)));
                if bounds.is_empty() || !rows.any(wants) {
                    continue;
                }
                let near = |other: &&Oval| oval.y - other.y < 2.0 * Oval::most_extent(cluster);
                let earlier = ovals[..number].iter().rev().take_while(near);
                let earlier: Vec<&Oval> =
                    earlier.filter(|other| !other.bounds().intersect(bounds).is_empty()).collect();
                cover.carpet.each(bounds, |disc| {
                    let strength = oval.strength(disc.x, disc.y);
                    if strength > 0.0 {
                        let spot = spots.at(nearest(disc.x * per_metre), nearest(disc.y * per_metre));
                        let takes = |strength: f32| cover.takes(&disc, spot.mix, strength);
                        // Where clusters overlap, a disc goes to the first that takes it.
                        if self.is_wanted(cover, &spot)
                            && takes(strength)
                            && !earlier.iter().any(|other| takes(other.strength(disc.x, disc.y)))
                        {
                            discs.push(disc.tagged(cover.tag));
                        }
                    }
                });
            }
        }
        discs
    }
}

/// The stretches that hold every wanted place, joined across fewer than `gap` others.
fn runs(wanted: &[bool], gap: usize) -> Vec<std::ops::Range<usize>> {
    let mut runs: Vec<std::ops::Range<usize>> = Vec::new();
    for at in (0..wanted.len()).filter(|at| wanted[*at]) {
        match runs.last_mut() {
            Some(run) if at <= run.end + gap => run.end = at + 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
