//! The weighted draw by which the sampler's cells are offered members that have no clusters.
//!
//! A cell draws a biome by its share of the ground, and then a member from that biome's list in a **table**. A table
//! turns weights into the chances that fill the ground in those proportions, so it depends on who takes part. Where
//! needs keep some members out, the rest get a table of their own and fill the room.

use std::collections::BTreeMap;
use std::ops::Range;

use ecotone_core::math::floor;
use ecotone_core::{Key, Mix};
use ecotone_sampling::{Portion, Row, SizeClass, portions};

use crate::coarse::{Admission, CoarseMap, Sample, nearest};
use crate::item::Member;
use crate::rules::{Population, UNCHECKED};

/// The portions with which some members fill the ground, tagged with their numbers in `members`.
pub(crate) fn portions_of(members: &[Member], chosen: &[usize]) -> Vec<Portion> {
    let sizes: Vec<_> =
        chosen.iter().map(|at| (members[*at].item.spacing, members[*at].item.weight)).collect();
    let mut portions = portions(&sizes);
    portions.iter_mut().for_each(|portion| portion.member = chosen[portion.member]);
    portions
}

/// The members that take part in the draw at a sample.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entrants {
    members: Vec<usize>,
    /// Whether their discs are tagged [`UNCHECKED`].
    unchecked: bool,
}

/// For each size class, each biome's portions. Without biomes, there is one list.
#[derive(Clone)]
struct Table(BTreeMap<SizeClass, Vec<Vec<Portion>>>);

impl Table {
    fn new(members: &[Member], entrants: &Entrants, biome_count: usize) -> Self {
        let mut classes = BTreeMap::new();
        for biome in 0..biome_count {
            let here: Vec<usize> =
                entrants.members.iter().copied().filter(|at| members[*at].grows_in(biome)).collect();
            for mut portion in portions_of(members, &here) {
                if entrants.unchecked {
                    portion.member |= UNCHECKED as usize;
                }
                classes.entry(portion.class).or_insert_with(|| vec![Vec::new(); biome_count])[biome]
                    .push(portion);
            }
        }
        Self(classes)
    }

    /// Each biome's portions of a class, if any has one.
    fn lists(&self, class: SizeClass) -> Option<&[Vec<Portion>]> {
        self.0.get(&class).map(Vec::as_slice)
    }
}

/// Members that share the ground by weight.
pub(crate) struct Draw {
    everyone: Entrants,
    /// The table for where all take part.
    table: Table,
    biome_count: usize,
}

impl Draw {
    /// `chosen` are numbers in `members`.
    pub(crate) fn new(members: &[Member], chosen: Vec<usize>, biome_count: usize) -> Self {
        let everyone = Entrants { members: chosen, unchecked: false };
        Self { table: Table::new(members, &everyone, biome_count), everyone, biome_count }
    }

    /// Each size class, with each biome that has a portion of it.
    pub(crate) fn classes(&self) -> impl Iterator<Item = (SizeClass, usize)> {
        self.table.0.iter().flat_map(|(class, lists)| {
            (0..lists.len()).filter(|biome| !lists[*biome].is_empty()).map(|biome| (*class, biome))
        })
    }
}

/// Neighbouring cells of a row that draw alike.
struct Run {
    columns: Range<i64>,
    mix: Mix,
    /// A number in [`RowDraw::tables`].
    table: usize,
}

/// The number of the table in which all take part.
const FULL_TABLE: usize = 0;

/// Makes a [`Draw`] row by row, through one sampling.
pub(crate) struct RowDraw<'a> {
    draw: &'a Draw,
    population: &'a Population,
    /// If a member has needs: the key by which each is admitted.
    admission_keys: Option<&'a [Key]>,
    /// A table for each set of entrants that has been met. There are few, and each is costly to make.
    tables: Vec<Table>,
    table_of: BTreeMap<Entrants, usize>,
    /// Work space, so that a sample allocates nothing.
    entrants: Entrants,
    runs: Vec<Run>,
    /// The class and the row of the map that `runs` are for. All rows of cells that are nearest to it share them.
    runs_for: Option<(SizeClass, i64)>,
}

impl<'a> RowDraw<'a> {
    pub(crate) fn new(draw: &'a Draw, population: &'a Population, admission_keys: Option<&'a [Key]>) -> Self {
        Self {
            draw,
            population,
            admission_keys,
            tables: vec![draw.table.clone()],
            table_of: BTreeMap::from([(draw.everyone.clone(), FULL_TABLE)]),
            entrants: Entrants::default(),
            runs: Vec::new(),
            runs_for: None,
        }
    }

    /// Offers a row's cells what they draw. `map` is that of the row's class.
    pub(crate) fn offer(&mut self, row: &mut Row<'_>, map: Option<&CoarseMap<'_>>) {
        let class = row.class();
        let Some(full_lists) = self.draw.table.lists(class) else { return };
        match map {
            Some(map) => self.find_runs(row, map, full_lists),
            None => self.runs = vec![Run { columns: row.columns(), mix: Mix::pure(0), table: FULL_TABLE }],
        }
        for Run { columns, mix, table } in &self.runs {
            let Some(lists) = self.tables[*table].lists(class) else { continue };
            let max_chance = mix
                .iter()
                .map(|(biome, _)| lists[usize::from(biome)].iter().map(|it| it.chance).sum::<f32>())
                .fold(0.0, f32::max);
            row.offer_among(columns.clone(), max_chance, |random| &lists[usize::from(mix.draw(random))]);
        }
    }

    /// Splits a row into runs, each cell going by its nearest sample. Cells where nothing could stand are left out.
    fn find_runs(&mut self, row: &Row<'_>, map: &CoarseMap<'_>, full_lists: &[Vec<Portion>]) {
        let grid = map.samples.grid();
        let map_row = nearest(row.y() / grid.step);
        if self.runs_for == Some((row.class(), map_row)) {
            return;
        }
        self.runs_for = Some((row.class(), map_row));
        self.runs.clear();

        let cell = row.cell_width();
        let cells = row.columns();
        let under_row =
            floor(cells.start as f64 * cell / grid.step)..=floor(cells.end as f64 * cell / grid.step) + 1;
        for (column, sample) in (grid.x0..).zip(map.samples.row((map_row - grid.y0) as usize)) {
            if !under_row.contains(&column) || !self.any_may_pass(full_lists, sample) {
                continue;
            }
            let table = self.table_at(map, sample.mix, column, map_row);
            // The cells whose middles lie between the points halfway to the samples on each side.
            let [start, end] = [column, column + 1].map(|column| {
                nearest((column as f64 - 0.5) * grid.step / cell).clamp(cells.start, cells.end)
            });
            match self.runs.last_mut() {
                Some(run) if run.columns.end == start && run.mix == sample.mix && run.table == table => {
                    run.columns.end = end;
                }
                _ => self.runs.push(Run { columns: start..end, mix: sample.mix, table }),
            }
        }
    }

    /// Whether anything that a sample's biomes list could stand near it.
    #[inline]
    fn any_may_pass(&self, lists: &[Vec<Portion>], sample: &Sample) -> bool {
        sample.mix.iter().any(|(biome, _)| {
            lists[usize::from(biome)].iter().any(|it| self.population.may_pass(it.member, &sample.bounds))
        })
    }

    /// The number of the table of those who take part at a sample.
    #[inline]
    fn table_at(&mut self, map: &CoarseMap<'_>, mix: Mix, column: i64, row: i64) -> usize {
        let Some(keys) = self.admission_keys else { return FULL_TABLE };
        let members = &self.population.members;
        let at_home = (self.draw.everyone.members.iter().copied())
            .filter(|at| members[*at].biome.is_none_or(|biome| mix.has(biome)));
        let judge = map.admission(column, row);
        let admission = |member: usize| judge(member, keys[member]);

        let entrants = &mut self.entrants;
        entrants.members.clear();
        entrants.members.extend(at_home.clone().filter(|at| admission(*at) == Admission::Admitted));
        // Where none is admitted, those that the sample does not suit are offered anyway, because a beach or a cliff
        // may run between samples. Each of their discs is then judged where it lies.
        entrants.unchecked = entrants.members.is_empty();
        if entrants.unchecked {
            entrants.members.extend(at_home.filter(|at| admission(*at) == Admission::Unsuited));
        }

        if let Some(known) = self.table_of.get(entrants) {
            return *known;
        }
        self.table_of.insert(entrants.clone(), self.tables.len());
        self.tables.push(Table::new(members, entrants, self.draw.biome_count));
        self.tables.len() - 1
    }
}
