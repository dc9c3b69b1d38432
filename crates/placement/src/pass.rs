//! One run of the Poisson-disc sampler, for members that keep their spacing from one another.
//!
//! The sampler asks what each cell of each size class is offered, a row at a time, and then settles which offers become
//! discs. A cell is first offered the result of a weighted draw. If it lies in a cluster, it may be offered that
//! cluster's member instead. Biomes are mixed within one sampling, because separate ones would overlap where they blend.

use ecotone_core::math::floor;
use ecotone_core::{Key, Rect, Wrap};
use ecotone_sampling::{Disc, Portion, Row, Sampler, SizeClass, SizeClasses};

use crate::cluster::Ellipse;
use crate::coarse::{Admission, CoarseMap, CoarseMaps, nearest};
use crate::draw::{Draw, RowDraw, portions_of};
use crate::item::{Cluster, Member};
use crate::rules::Population;

/// Members that keep their spacing from one another.
pub(crate) struct Pass {
    key: Key,
    wrap: Wrap,
    /// Among the members that have no clusters.
    draw: Draw,
    clustered: Vec<Clustered>,
    /// If one of these has needs: the key by which each of the stage's members is admitted at a sample.
    admission_keys: Option<Vec<Key>>,
    biome_count: usize,
}

/// A member that grows in clusters.
struct Clustered {
    member: usize,
    /// The key of its clusters.
    key: Key,
    cluster: Cluster,
    /// Those with which it would fill the ground alone, as it does in the middle of a cluster.
    portions: Vec<Portion>,
}

impl Clustered {
    fn portion(&self, class: SizeClass) -> Option<&Portion> {
        self.portions.iter().find(|portion| portion.class == class)
    }
}

impl Pass {
    /// `chosen` are numbers in `members`. `keys` holds each member's own key.
    pub(crate) fn new(
        key: Key,
        members: &[Member],
        keys: &[Key],
        chosen: &[usize],
        has_needs: bool,
        biome_count: usize,
        wrap: Wrap,
    ) -> Self {
        let mut unclustered = Vec::new();
        let mut clustered = Vec::new();
        for &member in chosen {
            match members[member].item.cluster.clone() {
                Some(cluster) => {
                    let portions = portions_of(members, &[member]);
                    clustered.push(Clustered { member, key: keys[member], cluster, portions });
                }
                None => unclustered.push(member),
            }
        }
        Self {
            key,
            wrap,
            draw: Draw::new(members, unclustered, biome_count),
            clustered,
            admission_keys: has_needs.then(|| keys.iter().map(|key| key.with(0)).collect()),
            biome_count,
        }
    }

    /// The discs in `area`, each tagged with its member's number.
    pub(crate) fn sample(
        &self,
        population: &Population,
        maps: &CoarseMaps<'_>,
        area: Rect,
        sampler: &mut Sampler,
    ) -> Vec<Disc> {
        // Each class widens the margins of the larger ones, so those of absent biomes are left out.
        let classes = self.classes(&population.members, |class, biome| maps.has_biome(class, biome));
        let clusters: Vec<RowClusters<'_>> = (self.clustered.iter())
            .filter_map(|clustered| self.find_clusters(clustered, population, maps, &classes, area, sampler))
            .collect();
        let mut draw = RowDraw::new(&self.draw, population, self.admission_keys.as_deref());

        sampler.sample(self.key, &classes, area, |row| {
            let map = maps.of(row.class());
            draw.offer(row, map);
            // A later offer replaces an earlier one, so clusters win over the draw.
            for clusters in &clusters {
                clusters.offer(row, map);
            }
        })
    }

    /// Each class that it can use, the largest first, with how many metres beyond an area its cells extend.
    pub(crate) fn reaches(&self, members: &[Member]) -> Vec<(SizeClass, f64)> {
        self.classes(members, |_, _| true).reaches(self.wrap).collect()
    }

    /// The classes in use, given whether a class can draw a numbered biome.
    fn classes(&self, members: &[Member], has_biome: impl Fn(SizeClass, usize) -> bool) -> SizeClasses {
        let drawn = self.draw.classes().filter(|(class, biome)| has_biome(*class, *biome));
        let clustered = self.clustered.iter().flat_map(|it| &it.portions).filter(|portion| {
            (0..self.biome_count)
                .any(|biome| members[portion.member].grows_in(biome) && has_biome(portion.class, biome))
        });
        SizeClasses::new(drawn.map(|(class, _)| class).chain(clustered.map(|portion| portion.class)))
    }

    /// A member's clusters that bear on `area`. `None` if its biome is absent.
    fn find_clusters<'a>(
        &'a self,
        clustered: &'a Clustered,
        population: &'a Population,
        maps: &CoarseMaps<'_>,
        classes: &SizeClasses,
        area: Rect,
        sampler: &mut Sampler,
    ) -> Option<RowClusters<'a>> {
        let biome = population.members[clustered.member].biome;
        // Its largest class comes first, and reaches furthest.
        let (_, reach) = classes.reaches(self.wrap).find(|(class, _)| {
            clustered.portion(*class).is_some() && biome.is_none_or(|own| maps.has_biome(*class, own.into()))
        })?;
        Some(RowClusters {
            clustered,
            population,
            admission_key: self.admission_keys.as_ref().map(|keys| keys[clustered.member]),
            ellipses: Ellipse::all(&clustered.cluster, clustered.key, area.grow(reach), sampler),
            max_extent: Ellipse::max_extent(&clustered.cluster),
        })
    }

    /// How strongly its clusters offer a member a point, from 0 to 1. `None` unless it is one of this pass's clustered.
    pub(crate) fn cluster_strength(
        &self,
        member: usize,
        [x, y]: [f64; 2],
        sampler: &mut Sampler,
    ) -> Option<f32> {
        let clustered = self.clustered.iter().find(|it| it.member == member)?;
        let strengths = clustered.portions.iter().map(|portion| {
            // Offers go by the middles of the sampler's cells.
            let tiling = portion.class.tiling(self.wrap);
            let (column, row) = tiling.cell(x, y);
            let middle = [(column as f64 + 0.5) * tiling.width, (row as f64 + 0.5) * tiling.height];
            Ellipse::max_strength(&clustered.cluster, clustered.key, middle, sampler)
        });
        Some(strengths.fold(0.0, f32::max))
    }
}

/// Offers one member's clusters row by row, through one sampling.
struct RowClusters<'a> {
    clustered: &'a Clustered,
    population: &'a Population,
    admission_key: Option<Key>,
    /// From the south.
    ellipses: Vec<Ellipse>,
    /// The metres from its centre that any of them reaches.
    max_extent: f64,
}

impl RowClusters<'_> {
    /// `map` is that of the row's class.
    fn offer(&self, row: &mut Row<'_>, map: Option<&CoarseMap<'_>>) {
        let Some(portion) = self.clustered.portion(row.class()) else { return };
        let y = row.y();
        let first = self.ellipses.partition_point(|it| it.y < y - self.max_extent);
        for ellipse in self.ellipses[first..].iter().take_while(|it| it.y < y + self.max_extent) {
            if (ellipse.y - y).abs() <= ellipse.extent {
                self.offer_within(ellipse, portion, row, map);
            }
        }
    }

    /// Offers the member to a row's cells in one cluster, ever fewer toward its rim.
    fn offer_within(
        &self,
        ellipse: &Ellipse,
        portion: &Portion,
        row: &mut Row<'_>,
        map: Option<&CoarseMap<'_>>,
    ) {
        let y = row.y();
        let cell = row.cell_width();
        let west = floor((ellipse.x - ellipse.extent) / cell).max(row.columns().start);
        let east = (floor((ellipse.x + ellipse.extent) / cell) + 1).min(row.columns().end);
        for column in west..east {
            let x = (column as f64 + 0.5) * cell;
            // One key serves three draws: its high bits the offer, its low 16 the biome, and the next 16 the spacing.
            let key = row.key(column).with(self.clustered.key.bits());
            if key.unit() < portion.chance * ellipse.strength(x, y)
                && map.is_none_or(|map| self.belongs(map, x, y, key.bits() as u16))
            {
                row.offer(column, portion.spacing((key.bits() >> 16) as u16), portion.member as u32);
            }
        }
    }

    /// Whether the sample nearest to a cell has ground for the member, draws its biome with `random`, and admits it.
    #[inline]
    fn belongs(&self, map: &CoarseMap<'_>, x: f64, y: f64, random: u16) -> bool {
        let member = self.clustered.member;
        let column = nearest(x / map.samples.grid().step);
        let row = nearest(y / map.samples.grid().step);
        let sample = map.samples.at(column, row);
        self.population.may_pass(member, &sample.bounds)
            && self.population.members[member].biome.is_none_or(|own| sample.mix.draw(random) == own)
            && self
                .admission_key
                .is_none_or(|key| map.admission(column, row)(member, key) == Admission::Admitted)
    }
}
