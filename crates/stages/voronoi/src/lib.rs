//! The `Voronoi` stage.

use std::num::NonZero;

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Cells, Error, Grid, Input, Job, Mix, Raster, Reach, Rect, Result, Setup, Simd, Sites, Stage, Weights,
    register_stage, settings,
};
use ecotone_sampling::{Extent, Noise, cells};
use kiddo::{ImmutableKdTree, SquaredEuclidean};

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

/// More sites than ever meet at a corner of Poisson cells.
const NEAREST: NonZero<usize> = NonZero::new(6).unwrap();

impl Stage for Voronoi {
    type Output = (Weights, Cells);
    type Section = ();
    const OUTPUTS: &'static [&'static str] = &["biomes", "cells"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = setup.legend(&self.sites);
        let (extent, reach) = match setup.world().bounds {
            Some(bounds) if setup.is_region(&self.sites) => (Extent::Within(bounds), Reach::WHOLE),
            _ => {
                let radius = Extent::radius_for(&legend);
                (
                    Extent::Radius(radius),
                    Reach::metres(2.0 * radius + f64::from(self.warp) + 3.0 * self.resolution),
                )
            }
        };
        let sites = setup.read(&self.sites, reach);
        let warps = ["east", "north"].map(|axis| Noise::fbm(setup.seed().key(axis), self.wavelength, 5));
        let job = Job::area(move |context| {
            let sites = context.get(sites);
            let coarse = self.weights(
                sites,
                &warps,
                extent,
                context.grid().undersampled(self.resolution),
                context.simd(),
            )?;
            Ok((coarse.resample(context.grid()), Cells::new(sites.legend().clone(), cells(sites, extent)?)))
        });
        Ok(job.with_legend(legend))
    }
}

impl Voronoi {
    fn weights(
        &self,
        sites: &Sites,
        warps: &[Noise; 2],
        extent: Extent,
        grid: Grid,
        simd: Simd,
    ) -> Result<Weights> {
        let points: Vec<[f64; 2]> = sites.iter().map(|site| [site.x, site.y]).collect();
        let tree = ImmutableKdTree::<f64, 2>::new_from_slice(&points)
            .map_err(|error| Error::new(format!("{error:?}")))?;
        let (inside, farthest) = match extent {
            // Outside the world, cells meet that are not neighbours within it.
            Extent::Within(bounds) => (bounds, f64::MAX),
            Extent::Radius(radius) => (Rect::new(f64::MIN, f64::MIN, f64::MAX, f64::MAX), radius * radius),
        };
        let [east, north] = warps.each_ref().map(|noise| noise.field(grid, simd));
        let mut near: Vec<(u16, f32)> = Vec::new();
        let mixes = Raster::from_rows(grid, |number, row| {
            for (column, mix) in row.iter_mut().enumerate().filter(|_| !sites.is_empty()) {
                let x = (grid.x(column) + f64::from(east.row(number)[column] * self.warp))
                    .clamp(inside.x0, inside.x1);
                let y = (grid.y(number) + f64::from(north.row(number)[column] * self.warp))
                    .clamp(inside.y0, inside.y1);
                near.clear();
                let found = tree.query(&[x, y]).nearest_n::<SquaredEuclidean<f64>>(NEAREST).execute();
                for site in found.iter().filter(|site| site.distance < farthest) {
                    let class = sites[site.item as usize].class;
                    if near.iter().all(|(held, _)| *held != class) {
                        near.push((class, (site.distance.sqrt() - found[0].distance.sqrt()) as f32));
                    }
                }
                // A step across a border changes the difference of two distances by two steps.
                let weight = |further: f32| {
                    if further > 0.0 { 1.0 - smoothstep(0.0, self.blend, further) } else { 1.0 }
                };
                *mix = Mix::new(near.iter().map(|(class, further)| (*class, weight(*further))));
            }
        });
        Ok(Weights::new(sites.legend().clone(), mixes))
    }
}

register_stage!(Voronoi);
