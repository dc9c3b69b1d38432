//! The first step: which member each cell of the sampler is offered.
//!
//! Biomes are mixed within one sampling, because separate ones would overlap where biomes blend.

use std::collections::BTreeMap;
use std::ops::Range;

use ecotone_core::math::floor;
use ecotone_core::{Key, Mix, Rect};
use ecotone_sampling::{Disc, Portion, Row, Sampler, SizeClass, SizeClasses, portions};

use crate::Member;
use crate::cluster::Patch;
use crate::rules::Rules;
use crate::survey::{Spot, Survey};

/// Members that keep their spacing from one another.
pub(crate) struct Pass {
    key: Key,
    /// For each class, each biome's portions of unclustered members. Without biomes, there is one list.
    spread: BTreeMap<SizeClass, Vec<Vec<Portion>>>,
    clustered: Vec<Clustered>,
    biome_count: usize,
}

struct Clustered {
    key: Key,
    member: usize,
    portions: Vec<Portion>,
}

impl Pass {
    /// `chosen` are numbers in `members`. `patch_key` gives a clustered member's own key.
    pub(crate) fn new(
        key: Key,
        members: &[Member],
        chosen: &[usize],
        biome_count: usize,
        patch_key: impl Fn(usize) -> Key,
    ) -> Self {
        let split = |chosen: &[usize]| {
            let sizes: Vec<_> =
                chosen.iter().map(|at| (members[*at].item.spacing, members[*at].item.weight)).collect();
            let mut portions = portions(&sizes);
            portions.iter_mut().for_each(|portion| portion.member = chosen[portion.member]);
            portions
        };
        let (clustered, spread): (Vec<usize>, Vec<usize>) =
            chosen.iter().partition(|at| members[**at].item.cluster.is_some());
        let clustered = clustered.into_iter().map(|member| Clustered {
            key: patch_key(member),
            member,
            portions: split(&[member]),
        });
        let mut pass = Self { key, spread: BTreeMap::new(), clustered: clustered.collect(), biome_count };
        for biome in 0..biome_count {
            let here = |at: &usize| members[*at].biome.is_none_or(|own| usize::from(own) == biome);
            for portion in split(&spread.iter().copied().filter(here).collect::<Vec<_>>()) {
                pass.spread.entry(portion.class).or_insert_with(|| vec![Vec::new(); biome_count])[biome]
                    .push(portion);
            }
        }
        pass
    }

    /// The classes of every member that `uses` accepts a biome of.
    pub(crate) fn classes(&self, members: &[Member], uses: impl Fn(SizeClass, usize) -> bool) -> SizeClasses {
        let any = |class, has: &dyn Fn(usize) -> bool| {
            (0..self.biome_count).any(|biome| has(biome) && uses(class, biome))
        };
        let spread =
            self.spread.iter().filter(|(class, lists)| any(**class, &|biome| !lists[biome].is_empty()));
        let clustered = self.clustered.iter().flat_map(|clustered| &clustered.portions).filter(|portion| {
            any(portion.class, &|biome| {
                members[portion.member].biome.is_none_or(|own| usize::from(own) == biome)
            })
        });
        SizeClasses::new(spread.map(|(class, _)| *class).chain(clustered.map(|portion| portion.class)))
    }

    /// The discs in `area`, each tagged with its member's number.
    pub(crate) fn sample<'a>(
        &self,
        members: &[Member],
        rules: &[Rules],
        area: Rect,
        sampler: &mut Sampler,
        survey: impl Fn(SizeClass) -> Option<&'a Survey>,
    ) -> Vec<Disc> {
        let present = |class, biome: usize| survey(class).is_none_or(|survey| survey.present[biome]);
        let classes = self.classes(members, present);
        let mut patches = Vec::new();
        for clustered in &self.clustered {
            let member = &members[clustered.member];
            let used = |class| {
                clustered.portions.iter().any(|portion| portion.class == class)
                    && member.biome.is_none_or(|biome| present(class, usize::from(biome)))
            };
            let reach = classes.reaches().find(|(class, _)| used(*class));
            if let (Some((_, reach)), Some(cluster)) = (reach, &member.item.cluster) {
                let all = Patch::all(cluster, clustered.key, area.grow(reach), sampler);
                patches.push((clustered, all, Patch::most_extent(cluster)));
            }
        }
        let mut runs = Runs::default();
        sampler.sample(self.key, &classes, area, |row| {
            let (class, y) = (row.class(), row.y());
            let survey = survey(class);
            let suits = |portion: &Portion, spot: &Spot| {
                rules[portion.member].may_pass(&members[portion.member], &spot.span)
            };
            if let Some(lists) = self.spread.get(&class) {
                let wanted = |spot: &Spot| {
                    spot.mix.iter().any(|(biome, _)| {
                        lists[usize::from(biome)].iter().any(|portion| suits(portion, spot))
                    })
                };
                for (columns, mix) in runs.along(row, survey, wanted) {
                    for column in columns.clone() {
                        row.offer_one(column, &lists[usize::from(mix.draw(row.key(column).bits() as u16))]);
                    }
                }
            }
            for (clustered, patches, extent) in &patches {
                let Some(portion) = clustered.portions.iter().find(|portion| portion.class == class) else {
                    continue;
                };
                let near = &patches[patches.partition_point(|patch| patch.y < y - extent)..];
                for patch in near.iter().take_while(|patch| patch.y < y + extent) {
                    offer_patch(row, patch, portion, clustered.key, |x, random| {
                        survey.map(|survey| survey.spots.nearest(x, y)).is_none_or(|spot| {
                            suits(portion, &spot)
                                && members[portion.member]
                                    .biome
                                    .is_none_or(|biome| spot.mix.draw(random) == biome)
                        })
                    });
                }
            }
        })
    }
}

/// `belongs` is asked about a cell's x, with 16 random bits.
fn offer_patch(
    row: &mut Row<'_>,
    patch: &Patch,
    portion: &Portion,
    own: Key,
    belongs: impl Fn(f64, u16) -> bool,
) {
    let (cell, y, columns) = (row.class().cell(), row.y(), row.columns());
    if (patch.y - y).abs() > patch.extent {
        return;
    }
    let (west, east) = (floor((patch.x - patch.extent) / cell), floor((patch.x + patch.extent) / cell));
    for column in west.max(columns.start)..(east + 1).min(columns.end) {
        let (x, key) = ((column as f64 + 0.5) * cell, row.key(column).with(own.bits()));
        if key.unit() < portion.chance * patch.strength(x, y) && belongs(x, key.bits() as u16) {
            row.offer(column, portion.spacing((key.bits() >> 16) as u16), portion.member as u32);
        }
    }
}

/// The stretches of a row that are wanted and share a mix. Rows nearest to the same spots share these.
#[derive(Default)]
struct Runs {
    made_for: Option<(SizeClass, i64)>,
    runs: Vec<(Range<i64>, Mix)>,
}

impl Runs {
    fn along(
        &mut self,
        row: &Row<'_>,
        survey: Option<&Survey>,
        wanted: impl Fn(&Spot) -> bool,
    ) -> &[(Range<i64>, Mix)] {
        let Some(Survey { spots, .. }) = survey else {
            self.runs = vec![(row.columns(), Mix::pure(0))];
            return &self.runs;
        };
        let (step, cell, columns) = (spots.grid().step, row.class().cell(), row.columns());
        let nearest_row = floor(row.y() / step + 0.5);
        if self.made_for.replace((row.class(), nearest_row)) != Some((row.class(), nearest_row)) {
            self.runs.clear();
            // The first cell whose middle is nearer to a sample than to the one before.
            let first_cell = |sample: i64| {
                floor((sample as f64 - 0.5) * step / cell + 0.5).clamp(columns.start, columns.end)
            };
            let samples = (spots.grid().x0..).zip(spots.row((nearest_row - spots.grid().y0) as usize));
            for (sample, spot) in samples.filter(|(_, spot)| wanted(spot)) {
                let cells = first_cell(sample)..first_cell(sample + 1);
                match self.runs.last_mut() {
                    Some((run, last)) if run.end == cells.start && *last == spot.mix => run.end = cells.end,
                    _ => self.runs.push((cells, spot.mix)),
                }
            }
        }
        &self.runs
    }
}
