//! The `Painted` stage.

use std::collections::BTreeMap;

use ecotone_core::math::{floor, smoothstep};
use ecotone_core::{
    Asset, Colour, Error, Job, Legend, Mix, Result, Role, Setup, Sides, Stage, Weights, settings,
};
use ecotone_images::{Colours, Tile};
use ecotone_sampling::Warp;

/// Lays out biomes from a map painted in their colours.
///
/// A pixel of no biome's colour goes to the nearest colour, with a warning. The top row is north.
/// Alpha and colour profiles are ignored.
#[settings]
pub(crate) struct Painted {
    /// A PNG or a TIFF.
    path: Asset,
    /// Metres from one pixel to the next, east and north. Without this, a GeoTIFF's own size on the ground, or 1.
    #[setting(min = 0.000001)]
    pixel: Option<Sides>,
    /// Where the bottom-left pixel lies, in metres east and north of the origin.
    #[setting(default = (0, 0), labels = ["x", "y"])]
    origin: (f64, f64),
    /// The share of the way from one pixel to the next over which their biomes mix.
    #[setting(default = 1, min = 0, max = 1)]
    blend: f32,
    /// The most that borders are bent, in pixels. About 2 hides the pixels' corners.
    #[setting(default = 0, min = 0, max = 1000)]
    warp: f32,
}

impl Stage for Painted {
    type Output = Weights;
    type Section = ();

    const VERSION: Option<u32> = Some(2);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Biomes)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Weights>> {
        let (legend, world) = (setup.biomes(), setup.world());
        setup.depend_on_colours();
        let image = Colours::load(setup, &self.path).map_err(|error| error.at("path"))?;
        let pixel = image.pixel.unless(self.pixel)?;
        let classes = classify(&image, &legend, setup)?;
        let tile = Tile::new((image.width, classes.len() / image.width), pixel, world.wrap)
            .map_err(|error| error.at("pixel"))?;
        let warp =
            Warp::new(setup.seed(), 6.0 * pixel.shorter(), self.warp * pixel.shorter() as f32, world.wrap);
        // Finer than this, a mix between pixels is as good as interpolated.
        let (resolution, own_legend) =
            (if self.warp > 0.0 { world.fit(pixel.shorter() / 8.0) } else { 0.0 }, legend.clone());
        let job = Job::area(move |context| {
            let split = |offset: f64, side: f64| {
                let pixels = offset / side;
                let beyond = (pixels - floor(pixels) as f64) as f32;
                (floor(pixels), smoothstep(0.5 - self.blend / 2.0, 0.5 + self.blend / 2.0, beyond))
            };
            let mixes = warp.points(context.grid().undersampled(resolution), context.simd()).map(|[x, y]| {
                let ((column, u), (row, v)) =
                    (split(x - self.origin.0, pixel.east), split(y - self.origin.1, pixel.north));
                let class = |east: i64, north: i64| classes[tile.index(column + east, row + north)];
                let corners = [
                    (class(0, 0), (1.0 - u) * (1.0 - v)),
                    (class(1, 0), u * (1.0 - v)),
                    (class(0, 1), (1.0 - u) * v),
                    (class(1, 1), u * v),
                ];
                if corners.iter().all(|(class, _)| *class == corners[0].0) {
                    Mix::pure(corners[0].0)
                } else {
                    Mix::summed(corners.into_iter())
                }
            });
            Ok(Weights::new(own_legend.clone(), mixes).resample(context.grid()))
        });
        Ok(job.with_legend(legend))
    }
}

/// Each pixel's biome, in rows from the south.
fn classify(image: &Colours, biomes: &Legend, setup: &mut Setup<'_>) -> Result<Vec<u16>> {
    let mut exact: BTreeMap<[u8; 3], u16> = BTreeMap::new();
    for (class, biome) in (0..).zip(biomes.iter()) {
        if let Some(twin) = exact.insert(biome.colour.0, class) {
            let (twin, colour) = (&biomes[usize::from(twin)].name, String::from(biome.colour));
            return Err(Error::new(format!(
                "`{twin}` and `{}` are both {colour}, so a painted map cannot tell them apart",
                biome.name
            )));
        }
    }
    if exact.is_empty() {
        return Err(Error::new("there is no biome to paint; list some in the pipeline's `biomes`"));
    }
    let apart = |a: [u8; 3], b: [u8; 3]| {
        (0..3).map(|channel| u32::from(a[channel].abs_diff(b[channel])).pow(2)).sum::<u32>()
    };
    let nearest = |colour: [u8; 3]| {
        exact.iter().map(|(known, class)| (apart(*known, colour), *class)).min().map_or(0, |(_, class)| class)
    };
    let class = |Colour(colour): &Colour| exact.get(colour).copied().unwrap_or_else(|| nearest(*colour));
    let mut strays = image.pixels.iter().enumerate().filter(|(_, colour)| !exact.contains_key(&colour.0));
    if let Some((at, colour)) = strays.next() {
        let message = format!(
            "pixels of no biome's colour: {}. Each goes to the nearest; the first is {} at column {}, row {} (from 0 at the top left), taken as `{}`",
            1 + strays.count(),
            String::from(*colour),
            at % image.width,
            at / image.width,
            biomes[usize::from(class(colour))].name
        );
        setup.warn(Error::new(message).at("path"));
    }
    Ok(image.pixels.rchunks(image.width).flatten().map(class).collect())
}
