//! The `PointBlend` stage.

use ecotone_core::{Input, Job, Mix, Reach, Result, Role, Setup, Sites, Stage, Weights, settings};
use ecotone_sampling::{Extent, Nearby, Warp};

/// Biome weights from all the points in range, the nearer ones counting more, in 256ths.
///
/// Its lengths are in spacings of the points.
#[settings]
pub(crate) struct PointBlend {
    /// The points.
    sites: Input<Sites>,
    /// How far a point counts. A spot with none in range takes the nearest one's biome, so 0 gives no blending.
    #[setting(default = 1.4, min = 0, max = 6)]
    range: f64,
    /// Raises the weights to this power, which narrows the blends.
    #[setting(default = 2, min = 1, max = 16)]
    sharpness: u32,
    /// The most that borders are bent.
    #[setting(default = 1, min = 0, max = 10)]
    warp: f32,
    /// The distance between the spots at which it is worked out. Finer samples are interpolated.
    #[setting(default = 0.08, min = 0, max = 1)]
    resolution: f64,
}

impl Stage for PointBlend {
    type Output = Weights;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Biomes)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Weights>> {
        let (legend, world) = (setup.legend(&self.sites), setup.world());
        let spacing = Extent::spacing(&legend);
        let (range, resolution) = (self.range * spacing, world.fit(self.resolution * spacing));
        let (sites, extent) = Extent::read(
            setup,
            &self.sites,
            Reach::metres(range + f64::from(self.warp) * spacing + 3.0 * resolution),
        );
        let warp = Warp::new(setup.seed(), 2.0 * spacing, self.warp * spacing as f32, world.wrap);
        let job = Job::area(move |context| {
            let sites = context.get(sites);
            let nearby = Nearby::new(sites.to_vec())?;
            let mixes = warp.points(context.grid().undersampled(resolution), context.simd()).map(|point| {
                let near = nearby.within(point, range);
                // The square of one less the square of the distance is level at the point and at the range.
                let weight = |square: f64| (1.0 - square / (range * range)) as f32;
                match near.first().filter(|(_, square)| weight(*square) > 0.0) {
                    Some((first, _)) if near.iter().all(|(site, _)| site.class == first.class) => {
                        Mix::pure(first.class)
                    }
                    Some(_) => {
                        let mix = Mix::summed(
                            near.iter().map(|(site, square)| (site.class, weight(*square) * weight(*square))),
                        );
                        Mix::new(mix.iter().map(|(class, share)| {
                            (class, (0..self.sharpness).fold(1.0, |power, _| power * share))
                        }))
                    }
                    None => {
                        Mix::pure(nearby.nearest(point, extent.radius()).map_or(0, |(site, _)| site.class))
                    }
                }
            });
            Ok(Weights::new(sites.legend().clone(), mixes).resample_rounded(context.grid()))
        });
        Ok(job.with_legend(legend))
    }
}
