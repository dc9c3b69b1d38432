//! The first step: which member each cell of the sampler is offered.
//!
//! Biomes are mixed within one sampling, because separate ones would overlap where biomes blend.

use std::collections::BTreeMap;
use std::ops::Range;

use ecotone_core::math::floor;
use ecotone_core::{Key, Mix, Rect, Wrap};
use ecotone_sampling::{Disc, Portion, Row, Sampler, SizeClass, SizeClasses, portions};

use crate::Member;
use crate::cluster::Oval;
use crate::rules::Rules;
use crate::survey::{Spot, Survey};

/// Added to the tag of a disc whose spot did not suit it. Where nothing is admitted, such discs are
/// offered anyway, because a beach or a cliff may run between spots.
pub(crate) const UNSUITED: u32 = 1 << 31;

/// Members that keep their spacing from one another.
pub(crate) struct Pass {
    key: Key,
    wrap: Wrap,
    /// The unclustered members.
    spread: Vec<usize>,
    /// Their portions where all take part.
    menu: Menu,
    clustered: Vec<Clustered>,
    /// If a member has needs: the key by which each is admitted to the draw at a spot.
    admission: Option<Vec<Key>>,
    biome_count: usize,
}

/// For each class, each biome's portions. Without biomes, there is one list.
type Menu = BTreeMap<SizeClass, Vec<Vec<Portion>>>;

/// The portions of some members, tagged with their numbers.
fn split(members: &[Member], chosen: &[usize]) -> Vec<Portion> {
    let sizes: Vec<_> =
        chosen.iter().map(|at| (members[*at].item.spacing, members[*at].item.weight)).collect();
    let mut portions = portions(&sizes);
    portions.iter_mut().for_each(|portion| portion.member = chosen[portion.member]);
    portions
}

fn menu(members: &[Member], chosen: &[usize], biome_count: usize) -> Menu {
    let mut menu = Menu::new();
    for biome in 0..biome_count {
        let here = |at: &usize| members[*at].biome.is_none_or(|own| usize::from(own) == biome);
        for portion in split(members, &chosen.iter().copied().filter(here).collect::<Vec<_>>()) {
            menu.entry(portion.class).or_insert_with(|| vec![Vec::new(); biome_count])[biome].push(portion);
        }
    }
    menu
}

struct Clustered {
    key: Key,
    member: usize,
    portions: Vec<Portion>,
}

impl Pass {
    /// `chosen` are numbers in `members`. `keys` holds each member's own key.
    pub(crate) fn new(
        key: Key,
        members: &[Member],
        keys: &[Key],
        chosen: &[usize],
        needy: bool,
        biome_count: usize,
        wrap: Wrap,
    ) -> Self {
        let (clustered, spread): (Vec<usize>, Vec<usize>) =
            chosen.iter().partition(|at| members[**at].item.cluster.is_some());
        let clustered = clustered.into_iter().map(|member| Clustered {
            key: keys[member],
            member,
            portions: split(members, &[member]),
        });

        let admission = needy.then(|| keys.iter().map(|key| key.with(0)).collect());
        Self {
            key,
            wrap,
            menu: menu(members, &spread, biome_count),
            spread,
            clustered: clustered.collect(),
            admission,
            biome_count,
        }
    }

    /// The classes of every member that `uses` accepts a biome of.
    pub(crate) fn classes(&self, members: &[Member], uses: impl Fn(SizeClass, usize) -> bool) -> SizeClasses {
        let any = |class, has: &dyn Fn(usize) -> bool| {
            (0..self.biome_count).any(|biome| has(biome) && uses(class, biome))
        };
        let spread =
            self.menu.iter().filter(|(class, lists)| any(**class, &|biome| !lists[biome].is_empty()));
        let clustered = self.clustered.iter().flat_map(|clustered| &clustered.portions).filter(|portion| {
            any(portion.class, &|biome| {
                members[portion.member].biome.is_none_or(|own| usize::from(own) == biome)
            })
        });
        SizeClasses::new(spread.map(|(class, _)| *class).chain(clustered.map(|portion| portion.class)))
    }

    /// How strongly its clusters offer a member a spot, from 0 to 1. `None` unless it is one of this pass's clustered.
    pub(crate) fn cluster_strength(
        &self,
        number: usize,
        member: &Member,
        [x, y]: [f64; 2],
        sampler: &mut Sampler,
    ) -> Option<f32> {
        let clustered = self.clustered.iter().find(|it| it.member == number)?;
        let in_class = |portion: &Portion| {
            // Offers go by the middles of the sampler's cells.
            let tiling = portion.class.tiling(self.wrap);
            let (column, row) = tiling.cell(x, y);
            let (x, y) = ((column as f64 + 0.5) * tiling.width, (row as f64 + 0.5) * tiling.height);
            let ovals =
                Oval::all(member.item.cluster.as_ref()?, clustered.key, Rect::new(x, y, x, y), sampler);
            ovals.iter().map(|oval| oval.strength(x, y)).reduce(f32::max)
        };
        Some(clustered.portions.iter().filter_map(in_class).fold(0.0, f32::max))
    }

    /// The discs in `area`, each tagged with its member's number.
    pub(crate) fn sample<'a>(
        &self,
        members: &[Member],
        rules: &[Rules],
        area: Rect,
        sampler: &mut Sampler,
        survey: impl Fn(SizeClass) -> Option<&'a Survey<'a>>,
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
            let reach = classes.reaches(self.wrap).find(|(class, _)| used(*class));
            if let (Some((_, reach)), Some(cluster)) = (reach, &member.item.cluster) {
                let all = Oval::all(cluster, clustered.key, area.grow(reach), sampler);
                patches.push((clustered, all, Oval::most_extent(cluster)));
            }
        }
        let mut runs = Runs::default();
        // A menu for each set of members that some spot offers, and whether they are unsuited.
        let (mut menus, mut menu_of) =
            (vec![self.menu.clone()], BTreeMap::from([((self.spread.clone(), false), 0)]));
        let mut admitted = (Vec::new(), false);
        sampler.sample(self.key, &classes, area, |row| {
            let (class, y) = (row.class(), row.y());
            let survey = survey(class);
            let suits = |portion: &Portion, spot: &Spot| {
                rules[portion.member].may_pass(&members[portion.member], &spot.span)
            };
            let admits = |member: usize, column: i64, row: i64| {
                self.admission
                    .as_ref()
                    .zip(survey)
                    .map_or(Some(true), |(keys, survey)| survey.admits(member, keys[member], column, row))
            };
            if let Some(lists) = self.menu.get(&class) {
                let choose = |spot: &Spot, column: i64, row: i64| {
                    let wanted = spot.mix.iter().any(|(biome, _)| {
                        lists[usize::from(biome)].iter().any(|portion| suits(portion, spot))
                    });
                    if !wanted || self.admission.is_none() {
                        return wanted.then_some(0);
                    }
                    let here = self
                        .spread
                        .iter()
                        .copied()
                        .filter(|at| members[*at].biome.is_none_or(|biome| spot.mix.share(biome) > 0.0));
                    admitted.0.clear();
                    admitted.0.extend(here.clone().filter(|at| admits(*at, column, row) == Some(true)));
                    admitted.1 = admitted.0.is_empty();
                    if admitted.1 {
                        admitted.0.extend(here.filter(|at| admits(*at, column, row).is_none()));
                    }
                    if !menu_of.contains_key(&admitted) {
                        menu_of.insert(admitted.clone(), menus.len());
                        let mut menu = menu(members, &admitted.0, self.biome_count);
                        menu.values_mut()
                            .flatten()
                            .flatten()
                            .filter(|_| admitted.1)
                            .for_each(|portion| portion.member |= UNSUITED as usize);
                        menus.push(menu);
                    }
                    Some(menu_of[&admitted])
                };
                for (columns, mix, menu) in runs.along(row, survey, choose) {
                    let Some(lists) = menus[*menu].get(&class) else { continue };
                    let chance =
                        |biome: u16| lists[usize::from(biome)].iter().map(|it| it.chance).sum::<f32>();
                    let most = mix.iter().map(|(biome, _)| chance(biome)).fold(0.0, f32::max);
                    row.offer_among(columns.clone(), most, |random| &lists[usize::from(mix.draw(random))]);
                }
            }
            for (clustered, patches, extent) in &patches {
                let Some(portion) = clustered.portions.iter().find(|portion| portion.class == class) else {
                    continue;
                };
                let near = &patches[patches.partition_point(|patch| patch.y < y - extent)..];
                for patch in near.iter().take_while(|patch| patch.y < y + extent) {
                    offer_patch(row, patch, portion, clustered.key, |x, random| {
                        survey.is_none_or(|Survey { spots, .. }| {
                            let (column, row) =
                                (nearest(x / spots.grid().step), nearest(y / spots.grid().step));
                            let spot = spots.at(column, row);
                            suits(portion, &spot)
                                && members[portion.member]
                                    .biome
                                    .is_none_or(|biome| spot.mix.draw(random) == biome)
                                && admits(portion.member, column, row) == Some(true)
                        })
                    });
                }
            }
        })
    }
}

/// The nearest whole number. A tie goes up even after a rounding error, so a wrapping world's copies agree.
#[inline(always)]
pub(crate) fn nearest(value: f64) -> i64 {
    floor(value + 0.500_001)
}

/// `belongs` is asked about a cell's x, with 16 random bits.
fn offer_patch(
    row: &mut Row<'_>,
    patch: &Oval,
    portion: &Portion,
    own: Key,
    belongs: impl Fn(f64, u16) -> bool,
) {
    let (cell, y, columns) = (row.cell_width(), row.y(), row.columns());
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

/// The stretches of a row that share a mix and a menu. Rows nearest to the same spots share these.
#[derive(Default)]
struct Runs {
    made_for: Option<(SizeClass, i64)>,
    runs: Vec<(Range<i64>, Mix, usize)>,
}

impl Runs {
    /// `choose` gives the number of a spot's menu, if anything is to be offered there.
    fn along(
        &mut self,
        row: &Row<'_>,
        survey: Option<&Survey<'_>>,
        mut choose: impl FnMut(&Spot, i64, i64) -> Option<usize>,
    ) -> &[(Range<i64>, Mix, usize)] {
        let Some(Survey { spots, .. }) = survey else {
            self.runs = vec![(row.columns(), Mix::pure(0), 0)];
            return &self.runs;
        };
        let (step, cell, columns) = (spots.grid().step, row.cell_width(), row.columns());
        let nearest_row = nearest(row.y() / step);
        if self.made_for.replace((row.class(), nearest_row)) != Some((row.class(), nearest_row)) {
            self.runs.clear();
            // The first cell whose middle is nearer to a sample than to the one before.
            let first_cell =
                |sample: i64| nearest((sample as f64 - 0.5) * step / cell).clamp(columns.start, columns.end);
            let samples = (spots.grid().x0..).zip(spots.row((nearest_row - spots.grid().y0) as usize));
            let near =
                floor(columns.start as f64 * cell / step)..=floor(columns.end as f64 * cell / step) + 1;
            for (sample, spot) in samples.filter(|(sample, _)| near.contains(sample)) {
                let Some(menu) = choose(spot, sample, nearest_row) else { continue };
                let cells = first_cell(sample)..first_cell(sample + 1);
                match self.runs.last_mut() {
                    Some((run, mix, last)) if (run.end, *mix, *last) == (cells.start, spot.mix, menu) => {
                        run.end = cells.end
                    }
                    _ => self.runs.push((cells, spot.mix, menu)),
                }
            }
        }
        &self.runs
    }
}
