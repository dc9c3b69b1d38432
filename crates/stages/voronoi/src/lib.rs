//! The `Voronoi` stage.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Cells, Input, Job, Mix, Reach, Result, Setup, Sites, Stage, Weights, register_stage, settings,
};
use ecotone_sampling::{Extent, Nearby, Warp, cells};

/// Gives each spot to the biome of its nearest site, along warped borders.
///
/// `cells` has each site's neighbours and its outline before warping.
#[settings]
pub struct Voronoi {
    /// The sites.
    sites: Input<Sites>,
    /// The most that a border moves from its straight line, in metres.
    #[setting(default = 360, min = 0, max = 100000)]
    warp: f32,
    /// The length of a border's largest bends, in metres.
    #[setting(default = 650, min = 1)]
    wavelength: f64,
    /// The width of the band in which two biomes mix, in metres.
    #[setting(default = 60, min = 0, max = 100000)]
    blend: f32,
    /// Metres between the spots at which borders are worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0.001, max = 10000)]
    resolution: f64,
}

impl Stage for Voronoi {
    type Output = (Weights, Cells);
    type Section = ();
    const OUTPUTS: &'static [&'static str] = &["biomes", "cells"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (legend, world) = (setup.legend(&self.sites), setup.world());
        let (sites, extent) = Extent::read(
            setup,
            &self.sites,
            Reach::metres(f64::from(self.warp + self.blend) + 3.0 * self.resolution),
        );
        let warp = Warp::new(setup.seed(), self.wavelength, self.warp, world.wrap);
        let job = Job::area(move |context| {
            let sites = context.get(sites);
            let cells = Cells::new(
                sites.legend().clone(),
                if context.wants(1) { cells(sites, extent)? } else { Vec::new() },
            );
            if !context.wants(0) {
                return Ok((Weights::default(), cells));
            }
            let nearby = Nearby::new(sites.to_vec())?;
            let points = warp.points(context.grid().undersampled(world.fit(self.resolution)), context.simd());
            let mixes = points.map(|point| self.mix(&nearby, extent, point));
            Ok((Weights::new(sites.legend().clone(), mixes).resample(context.grid()), cells))
        });
        Ok(job.with_legend(legend))
    }
}

impl Voronoi {
    fn mix(&self, nearby: &Nearby, extent: Extent, point: [f64; 2]) -> Mix {
        let point = extent.clamp(point);
        let Some((nearest, distance)) = nearby.nearest(point, extent.radius()) else { return Mix::default() };
        if self.blend == 0.0 {
            return Mix::pure(nearest.class);
        }
        let near = nearby.within(point, distance + f64::from(self.blend));
        let firsts = near
            .iter()
            .enumerate()
            .filter(|(at, (site, _))| near[..*at].iter().all(|(nearer, _)| nearer.class != site.class));
        // A step across a border changes the difference of two distances by two steps.
        Mix::new(firsts.map(|(_, (site, square))| {
            (site.class, 1.0 - smoothstep(0.0, self.blend, (square.sqrt() - distance) as f32))
        }))
    }
}

register_stage!(Voronoi);
