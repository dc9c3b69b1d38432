//! The `BiomeInstances` stage.

use std::collections::BTreeMap;

use ecotone_core::math::floor;
use ecotone_core::{
    BiomeInstance, Border, Context, Entry, Error, Grid, Handle, Input, Job, Legend, Raster, Reach, Result,
    Setup, Site, Sites, Stage, Weights, Wrap, settings,
};
use ecotone_sampling::{Extent, Nearby, Warp, cells};

use crate::regions::grouping::{Splitter, groups, neighbours};
use crate::regions::identity::{Character, Identity};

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

struct Namer {
    legend: Legend,
    identities: Vec<Identity>,
    splitter: Option<Splitter>,
    sites: Handle<Sites>,
    extent: Extent,
    biomes: Handle<Weights>,
    /// For each biome of the weights, its number among the sites'.
    classes: Vec<Option<u16>>,
    warp: Warp,
    /// Metres across the squares that share a search for the nearest site.
    square: f64,
    radius: f64,
    wrap: Wrap,
}

impl Stage for BiomeInstances {
    type Output = ecotone_core::BiomeInstances;
    type Section = Character;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (legend, world) = (setup.legend(&self.sites), setup.world());
        let (spacing, radius) = (Extent::spacing(&legend), Extent::radius_for(&legend));
        let largest = match self.extent {
            None if !setup.is_region(&self.sites) => {
                return Err(Error::new(
                    "say how far an instance may extend, such as twenty times the sites' spacing",
                )
                .at("extent"));
            }
            Some(extent) if extent > 60.0 * spacing => {
                return Err(Error::new(format!(
                    "it may be at most 60 times the sites' spacing of {spacing} m"
                ))
                .at("extent"));
            }
            Some(extent)
                if [world.wrap.x, world.wrap.y].into_iter().flatten().any(|period| extent >= period) =>
            {
                return Err(Error::new("it must be under the size of a world that wraps").at("extent"));
            }
            extent => extent.unwrap_or(0.0),
        };
        // A spot's site, that site's instance, a neighbour, its instance, and the proof that this one ends.
        let reach = Reach::metres(spacing + radius + 2.0 * largest + 4.0 * radius);
        let (sites, extent) = Extent::read(setup, &self.sites, reach);
        let identity = |(name, character): (&str, _)| {
            Identity::new(name, character).map_err(|error| error.in_biome(name))
        };
        let identities: Vec<Identity> =
            legend.names().zip(setup.sections::<Self>(&legend)?).map(identity).collect::<Result<_>>()?;
        // Later stages check the options that they ask for against these entries.
        let option = |biome: &Entry, option: &String| {
            let mut entry = biome.clone();
            entry.variant.clone_from(option);
            entry
        };
        let options = legend.iter().zip(&identities).flat_map(|(biome, identity)| {
            identity.options().into_iter().map(move |name| option(biome, name))
        });
        let offered = Legend::new(legend.iter().cloned().chain(options).collect())?;
        let namer = Namer {
            splitter: self
                .extent
                .map(|extent| Splitter::new(extent, setup.seed().child("splits"), world.wrap)),
            biomes: setup.read(&self.biomes, Reach::NONE),
            classes: setup.legend(&self.biomes).names().map(|name| legend.find(name)).collect(),
            warp: Warp::new(setup.seed(), spacing, spacing as f32 / 2.0, world.wrap),
            square: world.fit(spacing / 64.0),
            legend,
            identities,
            sites,
            extent,
            radius,
            wrap: world.wrap,
        };
        Ok(Job::area(move |context| namer.make(context)).with_legend(offered))
    }
}

impl Namer {
    /// Each site's instance, by its number, and the instances.
    fn instances(&self, sites: &[Site]) -> Result<(Vec<usize>, Vec<BiomeInstance>)> {
        let neighbours = neighbours(&cells(sites, self.extent)?);
        let groups = groups(sites, &neighbours, self.splitter.as_ref());
        let mut owners = vec![0; sites.len()];
        let mut instances: Vec<BiomeInstance> = Vec::new();
        for (number, group) in groups.iter().enumerate() {
            group.iter().for_each(|site| owners[*site] = number);
            let Site { id, class, .. } = sites[group[0]];
            let mut instance = self.identities[usize::from(class)].instance(id.max(1), class);
            let mean = |along: fn(&Site) -> f64| {
                group.iter().map(|site| along(&sites[*site])).sum::<f64>() / group.len() as f64
            };
            // To the centimetre, and within the world, so that its copies agree if the world wraps.
            let home = |position: f64, period: Option<f64>| {
                (period.map_or(position, |period| position.rem_euclid(period)) * 100.0).round() / 100.0
            };
            instance.centroid =
                [home(mean(|site| site.x), self.wrap.x), home(mean(|site| site.y), self.wrap.y)];
            instances.push(instance);
        }
        for (number, group) in groups.iter().enumerate() {
            let others =
                group.iter().flat_map(|site| &neighbours[*site]).map(|other| &instances[owners[*other]]);
            let borders: BTreeMap<u64, &BiomeInstance> = others
                .filter(|other| other.id != instances[number].id)
                .map(|other| (other.id, other))
                .collect();
            instances[number].borders = borders.into_values().map(Border::from).collect();
        }
        Ok((owners, instances))
    }

    fn make(&self, context: &Context<'_>) -> Result<ecotone_core::BiomeInstances> {
        let (sites, biomes, grid) = (context.get(self.sites), context.get(self.biomes), context.grid());
        let (owners, instances) = self.instances(sites)?;
        let mut by_class: BTreeMap<u16, Vec<Site>> = BTreeMap::new();
        // Each site stands in for its instance, whose number it carries as its id.
        let stand_ins = sites
            .iter()
            .zip(&owners)
            .map(|(site, owner)| Site::new(*owner as u64, site.class, site.x, site.y, 0.0));
        stand_ins.for_each(|site| by_class.entry(site.class).or_default().push(site));
        let nearby = by_class
            .into_iter()
            .map(|(class, sites)| Ok((class, Nearby::new(sites)?)))
            .collect::<Result<BTreeMap<_, _>>>()?;

        let points =
            self.warp.points(Grid::cover(grid.area(), self.square.max(grid.step)).grow(1), context.simd());
        let (squares, mut used) = (points.grid(), vec![false; instances.len()]);
        let square = |position: f64| floor(position / squares.step + 0.5);
        // For each column of squares, the last row and biome that were looked up, and the answer.
        let mut found = vec![(i64::MIN, 0, 0); squares.width];
        let columns: Vec<i64> = (0..grid.width).map(|column| square(grid.x(column))).collect();
        let ids = Raster::from_rows(grid, |number, ids| {
            let row = square(grid.y(number));
            for ((id, mix), column) in ids.iter_mut().zip(biomes.mixes().row(number)).zip(&columns) {
                let last = &mut found[(column - squares.x0) as usize];
                if (last.0, last.1) != (row, mix.dominant()) {
                    let own = self.classes[usize::from(mix.dominant())].and_then(|class| nearby.get(&class));
                    let owner = own
                        .and_then(|own| own.nearest(points.at(*column, row), self.radius))
                        .map(|(site, _)| site.id as usize);
                    owner.inspect(|owner| used[*owner] = true);
                    *last = (row, mix.dominant(), owner.map_or(0, |owner| instances[owner].id));
                }
                *id = last.2;
            }
        });

        let used = instances.into_iter().zip(used).filter_map(|(instance, used)| used.then_some(instance));
        Ok(ecotone_core::BiomeInstances::new(self.legend.clone(), ids, used))
    }
}
