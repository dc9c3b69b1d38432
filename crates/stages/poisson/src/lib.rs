//! The `PoissonSites` stage.

mod finite;
mod rules;

use std::collections::BTreeMap;

use ecotone_core::{
    Error, Input, Job, Key, Legend, Pool, Range, Rect, Result, Setup, Simd, Site, Sites, Stage, Wrap,
    register_stage, settings,
};
use ecotone_sampling::{Extent, Portion, Sampler, cells, portions};
use rules::Rules;

/// Scatters a site for each patch of biome, as discs sized and weighted by biome.
///
/// A finite world is laid out at once, and holds every biome of the pool if it has room. In an
/// endless or wrapping world, a site that breaks a rule turns into a biome that may border all others.
#[settings]
pub(crate) struct PoissonSites {
    /// The biomes to place.
    pool: Input<Pool>,
    /// In a finite world, the metres along each edge that hold no site, such as those under the sea.
    #[setting(default = 0, min = 0)]
    margin: f64,
    /// In a finite world, limits for named biomes, such as `{"peaks": (most: 1, margin: 1500)}`.
    #[setting(default = "{}")]
    limits: BTreeMap<String, Limit>,
}

/// How many patches a biome may have, and where.
#[settings]
#[derive(Copy, Default)]
struct Limit {
    /// The most patches.
    #[setting(min = 1)]
    most: Option<u32>,
    /// The metres along each edge that hold none of its sites.
    #[setting(default = 0, min = 0)]
    margin: f64,
}

/// How a biome's patches are laid out.
#[settings]
pub(crate) struct SitesSection {
    /// The width of a patch, in metres. Without this, 600 to 900.
    #[setting(min = 4, max = 1000000)]
    size: Option<Range>,
    /// How many patches it has, beside the other biomes.
    #[setting(default = 1, min = 0.000001, max = 1000000)]
    weight: f32,
    /// Biomes whose cells it never touches. It may name itself.
    #[setting(default = [])]
    never_beside: Vec<String>,
}

const MAX_RATIO: f64 = 200.0;
const USUAL_SIZE: Range = Range::new(600.0, 900.0);

/// Each biome's patch size and weight, and the discs that follow from them.
struct Patches {
    sizes: Vec<(Range, f32)>,
    limits: Vec<Limit>,
    portions: Vec<Portion>,
    wrap: Wrap,
}

impl Patches {
    fn scatter(&self, key: Key, area: Rect, simd: Simd) -> Vec<Site> {
        let discs = Sampler::new(simd, self.wrap).mix(key, &self.portions, area);
        discs
            .iter()
            .map(|disc| Site::new(disc.key.bits() >> 1, disc.tag as u16, disc.x, disc.y, disc.spacing.into()))
            .collect()
    }
}

impl Stage for PoissonSites {
    type Output = Sites;
    type Section = SitesSection;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Sites>> {
        let pool = setup.legend(&self.pool);
        let sections = setup.sections::<Self>(&pool)?;
        let rules = Rules::new(&pool, &sections, setup)?;
        let size = |section: &Option<SitesSection>| match section {
            Some(section) => (section.size.unwrap_or(USUAL_SIZE), section.weight),
            None => (USUAL_SIZE, 1.0),
        };
        let sizes: Vec<(Range, f32)> = sections.iter().map(size).collect();
        let largest = sizes.iter().map(|(size, _)| size.max).fold(0.0, f64::max);
        let mut entries = pool.to_vec();
        entries.iter_mut().for_each(|entry| entry.width = largest as f32);
        let (legend, key) = (Legend::new(entries)?, setup.seed().key("sites"));
        for (name, limit) in &self.limits {
            let fault = match setup.world().bounds.filter(|_| !setup.world().wrap.any()) {
                _ if setup.biomes().find(name).is_none() => {
                    Error::unknown("biome", name, setup.biomes().names())
                }
                None => Error::new("an endless or wrapping world can have no limits"),
                Some(bounds) if bounds.grow(-limit.margin).is_empty() => {
                    Error::new("its `margin` leaves no room")
                }
                Some(_) => continue,
            };
            return Err(fault.at(format!("limits.{name}")));
        }
        let limits = pool.names().map(|name| self.limits.get(name).copied().unwrap_or_default()).collect();
        let patches = Patches { limits, portions: portions(&sizes), sizes, wrap: setup.world().wrap };

        if let Some(bounds) = setup.world().bounds.filter(|_| !patches.wrap.any()) {
            let inner = bounds.grow(-self.margin);
            if inner.is_empty() {
                return Err(Error::new(format!(
                    "it leaves no room in a world of {} x {} m",
                    bounds.width(),
                    bounds.height()
                ))
                .at("margin"));
            }
            // Laid out now, so that `ecotone check` finds rules that cannot be kept.
            let sites = Sites::new(legend.clone(), finite::lay_out(&patches, &rules, key, bounds, inner)?);
            let absent: Vec<&str> = (0..)
                .zip(legend.names())
                .filter(|(class, _)| sites.iter().all(|site| site.class != *class))
                .map(|(_, name)| name)
                .collect();
            if !absent.is_empty() {
                setup.warn(Error::new(format!("the world has room for too few patches, so it lacks `{}`; make their `size` or the `margin` smaller", absent.join("`, `"))));
            }
            return Ok(Job::region(bounds.width().max(bounds.height()), move |_| Ok(sites.clone()))
                .with_legend(legend));
        }
        let used = || pool.names().zip(&patches.sizes).filter(|(_, (_, weight))| *weight > 0.0);
        if let Some((name, (size, _))) = used().min_by(|a, b| a.1.0.min.total_cmp(&b.1.0.min)) {
            let blame = |message: String| Error::new(message).at("size").in_biome(name);
            // Every size is scattered as far out as the largest site's cell reaches.
            if largest > MAX_RATIO * size.min {
                return Err(blame(format!(
                    "this is under 1/{MAX_RATIO} of the largest size, {largest} m, which only a finite world allows"
                )));
            }
            let weights: f64 = used().map(|(_, (_, weight))| f64::from(*weight)).sum();
            let ground: f64 =
                used().map(|(_, (size, weight))| f64::from(*weight) * size.at(0.5) * size.at(0.5)).sum();
            setup.estimate(0.6 * weights / ground, blame(format!("a size of {} m", size.min)));
        }
        let neutral = rules.neutral()?;
        let (radius, own_legend) = (Extent::radius_for(&legend), legend.clone());
        let job = Job::area(move |context| {
            let sites = patches.scatter(key, context.area().grow(2.0 * radius), context.simd());
            let class_of: BTreeMap<u64, u16> = sites.iter().map(|site| (site.id, site.class)).collect();
            let inside = cells(&sites, Extent::Radius(radius))?
                .into_iter()
                .filter(|cell| context.area().contains(cell.site.x, cell.site.y));
            let settled = inside.map(|mut cell| {
                // Of two that clash, the lower id gives way.
                if cell
                    .neighbours
                    .iter()
                    .any(|other| *other > cell.site.id && rules.forbids(cell.site.class, class_of[other]))
                {
                    let weights = neutral.iter().map(|class| patches.sizes[usize::from(*class)].1);
                    cell.site.class = neutral[key.with(cell.site.id).pick(weights).unwrap_or(0)];
                }
                cell.site
            });
            Ok(Sites::new(own_legend.clone(), settled.collect()))
        });
        Ok(job.with_legend(legend))
    }
}

register_stage!(replaceable: PoissonSites);
