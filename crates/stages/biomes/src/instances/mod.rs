//! The `BiomeInstances` stage.
//!
//! The sites' Voronoi neighbours give the instances, by [`grouping`]. Each sample then takes the instance of the
//! nearest site of its own biome. That search is slow, so the samples of one small square share it. It starts from a
//! warped position, so that two instances of one biome meet along an irregular line. [`borders`] finds which meet.

mod borders;
mod grouping;

use std::collections::BTreeMap;

use borders::{Pairs, Survey};
use ecotone_core::math::floor;
use ecotone_core::{
    BiomeInstance, Border, Context, Error, Grid, Handle, Input, Job, Legend, Raster, Reach, Result, Setup,
    Site, Sites, Stage, Weights, Wrap, settings,
};
use ecotone_sampling::{Extent, Nearby, Warp, cells};
use grouping::{Splitter, groups, neighbours};

use crate::identity::{Character, Identity};

/// The largest `extent`, in spacings of the sites. Each chunk reads the sites within twice that.
const MAX_EXTENT: f64 = 60.0;
/// The squares that share a search, along one spacing of the sites.
const SQUARES_PER_SPACING: f64 = 64.0;
/// The rows of samples between two reports of progress.
const ROWS_PER_REPORT: usize = 64;

/// Makes each contiguous stretch of a biome an instance, with an id, a name and choices of its own.
///
/// Neighbouring sites of one biome form an instance. A spot belongs to the instance of the nearest
/// site of its heaviest biome, or to none if there is no such site within three spacings.
#[settings]
pub(crate) struct BiomeInstances {
    /// Region points, or the sites of Voronoi cells.
    sites: Input<Sites>,
    /// The biome weights that were made from those sites, by any stages.
    biomes: Input<Weights>,
    /// The most that an instance's sites span, in metres east or north. A larger stretch is split
    /// along irregular borders. Only a finite world laid out by `PoissonSites` can do without this.
    #[setting(min = 1)]
    extent: Option<f64>,
}

/// The stage, ready to run.
struct Labeller {
    legend: Legend,
    identities: Vec<Identity>,
    splitter: Option<Splitter>,
    sites: Handle<Sites>,
    extent: Extent,
    biomes: Handle<Weights>,
    survey: Option<Survey>,
    /// For each biome of the weights, its number among the sites'.
    classes: Vec<Option<u16>>,
    warp: Warp,
    /// Metres across the squares that share a search for the nearest site.
    square: f64,
    /// The most metres from a sample to its site.
    radius: f64,
    wrap: Wrap,
}

impl Stage for BiomeInstances {
    type Output = ecotone_core::BiomeInstances;
    type Section = Character;

    const VERSION: Option<u32> = Some(2);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = setup.legend(&self.sites);
        let world = setup.world();
        let spacing = Extent::spacing(&legend);
        let radius = Extent::radius_for(&legend);
        let largest = self.checked_extent(spacing, setup).map_err(|error| error.at("extent"))?;
        // A spot's site, that site's instance, the edge of that, the site beyond it, its instance, and the proof that it ends.
        let stray = radius + spacing / 2.0;
        let reach = Reach::metres(3.0 * stray + 2.0 * largest + 2.0 * radius + spacing);
        let widest = self
            .extent
            .or(world.bounds.map(|bounds| bounds.width().max(bounds.height())))
            .unwrap_or_default();
        let survey = Survey::new(setup, &self.biomes, spacing, widest, stray);
        if survey.is_none() {
            setup.warn(Error::new(
                "instances may be too wide to survey, so some will not list a neighbour; give an `extent`",
            ));
        }
        let (sites, extent) = Extent::read(setup, &self.sites, reach);
        let mut identities = Vec::new();
        for (name, character) in legend.names().zip(setup.sections::<Self>(&legend)?) {
            identities.push(Identity::new(name, character).map_err(|error| error.in_biome(name))?);
        }
        let offered = with_options(&legend, &identities)?;
        let labeller = Labeller {
            splitter: self
                .extent
                .map(|extent| Splitter::new(extent, setup.seed().child("splits"), world.wrap)),
            biomes: setup.read(&self.biomes, Reach::NONE),
            classes: setup.legend(&self.biomes).names().map(|name| legend.find(name)).collect(),
            warp: Warp::new(setup.seed(), spacing, spacing as f32 / 2.0, world.wrap),
            square: world.fit(spacing / SQUARES_PER_SPACING),
            survey,
            legend,
            identities,
            sites,
            extent,
            radius,
            wrap: world.wrap,
        };
        Ok(Job::area(move |context| labeller.label(context)).with_legend(offered))
    }
}

impl BiomeInstances {
    /// The metres of `extent`, or 0 where there need be none.
    fn checked_extent(&self, spacing: f64, setup: &mut Setup<'_>) -> Result<f64> {
        let wrap = setup.world().wrap;
        match self.extent {
            None if setup.is_region(&self.sites) => Ok(0.0),
            None => {
                Err(Error::new("say how far an instance may extend, such as twenty times the sites' spacing"))
            }
            Some(extent) if extent > MAX_EXTENT * spacing => Err(Error::new(format!(
                "it may be at most {MAX_EXTENT} times the sites' spacing of {spacing} m"
            ))),
            Some(extent) if [wrap.x, wrap.y].into_iter().flatten().any(|period| extent >= period) => {
                Err(Error::new("it must be under the size of a world that wraps"))
            }
            Some(extent) => Ok(extent),
        }
    }
}

/// The legend with a further entry for each option of each biome. Later stages check what they ask for against these.
fn with_options(legend: &Legend, identities: &[Identity]) -> Result<Legend> {
    let mut entries = legend.to_vec();
    for (biome, identity) in legend.iter().zip(identities) {
        for option in identity.options() {
            let mut entry = biome.clone();
            entry.variant.clone_from(option);
            entries.push(entry);
        }
    }
    Legend::new(entries)
}

/// The last search that was made for one column of squares.
#[derive(Clone, Copy)]
struct LastSearch {
    row: i64,
    class: u16,
    /// The instance that it found, or 0.
    id: u64,
}

impl Labeller {
    fn label(&self, context: &Context<'_>) -> Result<ecotone_core::BiomeInstances> {
        let grid = context.grid();
        let sites = context.get(self.sites);
        let mixes = context.get(self.biomes).mixes();
        let (owners, instances, mut touching) = self.instances(sites)?;
        let by_biome = index_by_biome(sites, &owners)?;

        let squares = Grid::cover(grid.area(), self.square.max(grid.step)).grow(1);
        let warped = self.warp.points(squares, context.simd());
        let columns: Vec<i64> = (0..grid.width).map(|column| square_at(grid.x(column), squares)).collect();
        let mut searches = vec![LastSearch { row: i64::MIN, class: 0, id: 0 }; squares.width];
        let mut is_used = vec![false; instances.len()];
        let mut ids = vec![0; grid.len()];
        for number in 0..grid.height {
            if number % ROWS_PER_REPORT == 0 {
                context.progress(number as f32 / grid.height as f32)?;
            }
            let row = square_at(grid.y(number), squares);
            let ids = &mut ids[number * grid.width..][..grid.width];
            for ((id, mix), &column) in ids.iter_mut().zip(mixes.row(number)).zip(&columns) {
                let class = mix.dominant();
                let last = &mut searches[(column - squares.x0) as usize];
                if last.row != row || last.class != class {
                    *last = LastSearch { row, class, id: 0 };
                    if let Some(owner) = self.nearest_instance(&by_biome, class, warped.at(column, row)) {
                        is_used[owner] = true;
                        last.id = instances[owner].id;
                    }
                }
                *id = last.id;
            }
        }

        if let Some(survey) = &self.survey {
            let own = sites.iter().zip(&owners).filter(|(_, owner)| is_used[**owner]).map(|(site, _)| site);
            touching.extend(survey.touching(context, own, &self.warp, |class, point| {
                self.nearest_instance(&by_biome, class, point)
            })?);
        }
        let used = (0..instances.len()).filter(|number| is_used[*number]).map(|number| {
            let others = touching.range([number, 0]..[number + 1, 0]).map(|[_, other]| &instances[*other]);
            let mut instance = instances[number].clone();
            let by_id: BTreeMap<u64, _> =
                others.filter(|it| it.id != instance.id).map(|it| (it.id, it)).collect();
            instance.borders = by_id.into_values().map(Border::from).collect();
            instance
        });
        Ok(ecotone_core::BiomeInstances::new(self.legend.clone(), Raster::new(grid, ids), used))
    }

    /// The number of the instance of the nearest site in range that has a biome. `class` is the weights' number for it.
    fn nearest_instance(
        &self,
        by_biome: &BTreeMap<u16, Nearby>,
        class: u16,
        point: [f64; 2],
    ) -> Option<usize> {
        let sites = by_biome.get(&self.classes[usize::from(class)]?)?;
        sites.nearest(point, self.radius).map(|(site, _)| site.id as usize)
    }

    /// Each site's instance, by its number; the instances; and the pairs of those whose sites are neighbours.
    fn instances(&self, sites: &[Site]) -> Result<(Vec<usize>, Vec<BiomeInstance>, Pairs)> {
        let neighbours = neighbours(&cells(sites, self.extent)?);
        let groups = groups(sites, &neighbours, self.splitter.as_ref());
        let mut owners = vec![0; sites.len()];
        for (number, group) in groups.iter().enumerate() {
            group.iter().for_each(|site| owners[*site] = number);
        }
        let instances = groups.iter().map(|group| self.instance(sites, group)).collect();
        let pairs = neighbours
            .iter()
            .zip(&owners)
            .flat_map(|(others, owner)| others.iter().map(|other| [*owner, owners[*other]]));
        let touching = pairs.filter(|[a, b]| a != b).collect();
        Ok((owners, instances, touching))
    }

    /// The instance that a group of sites forms, without its borders. It takes the lowest id among them.
    fn instance(&self, sites: &[Site], group: &[usize]) -> BiomeInstance {
        let Site { id, class, .. } = sites[group[0]];
        let mut instance = self.identities[usize::from(class)].instance(id.max(1), class);
        let x = group.iter().map(|site| sites[*site].x).sum::<f64>() / group.len() as f64;
        let y = group.iter().map(|site| sites[*site].y).sum::<f64>() / group.len() as f64;
        instance.centroid = [canonical(x, self.wrap.x), canonical(y, self.wrap.y)];
        instance
    }
}

/// A coordinate within the world and to the centimetre, so that an instance's copies agree if the world wraps.
fn canonical(metres: f64, period: Option<f64>) -> f64 {
    (period.map_or(metres, |period| metres.rem_euclid(period)) * 100.0).round() / 100.0
}

/// The column or the row of the square that a coordinate is in.
fn square_at(metres: f64, squares: Grid) -> i64 {
    floor(metres / squares.step + 0.5)
}

/// Each biome's sites. Each stands in for its instance, whose number it carries as its id.
fn index_by_biome(sites: &[Site], owners: &[usize]) -> Result<BTreeMap<u16, Nearby>> {
    let mut by_biome: BTreeMap<u16, Vec<Site>> = BTreeMap::new();
    for (site, owner) in sites.iter().zip(owners) {
        by_biome.entry(site.class).or_default().push(Site::new(
            *owner as u64,
            site.class,
            site.x,
            site.y,
            0.0,
        ));
    }
    by_biome.into_iter().map(|(class, sites)| Ok((class, Nearby::new(sites)?))).collect()
}
