//! The `Noise` stage.

use ::noise::core::worley::{ReturnType, distance_functions, worley_2d};
use ::noise::permutationtable::PermutationTable;
use ::noise::{NoiseFn, OpenSimplex, Perlin, Simplex, SuperSimplex, Value};
use ecotone_core::{Error, Field, Job, Result, Setup, Stage, settings};
use ecotone_sampling::Fractal;

/// Fractal noise between -1 and 1. Two thirds of it lies within 0.4 of 0.
#[settings]
pub(crate) struct Noise {
    /// The size of the largest features, in metres.
    #[setting(min = 0.001)]
    wavelength: f64,
    /// How many ever finer layers are added.
    #[setting(default = 4, min = 1, max = 24)]
    octaves: u32,
    /// How many times finer each octave is than the last.
    #[setting(default = 2.03, min = 1, max = 8)]
    lacunarity: f64,
    /// How strong each octave is beside the last.
    #[setting(default = 0.5, min = 0, max = 2)]
    gain: f32,
    /// How the octaves are shaped.
    #[setting(default = Fbm)]
    fractal: Fractal,
    /// What each octave is made of.
    #[setting(default = Gradient)]
    kind: NoiseKind,
    /// Metres between the spots at which it is worked out, to save time. Finer samples are interpolated.
    #[setting(default = 0, min = 0, max = 1000000)]
    resolution: f64,
}

/// What an octave is made of.
#[settings]
#[derive(Copy)]
enum NoiseKind {
    /// Ecotone's gradient noise, which never repeats. The other kinds are the noise crate's: many times
    /// slower, and each octave repeats after 256 of its wavelengths.
    Gradient,
    /// Perlin's gradient noise.
    Perlin,
    /// Simplex noise.
    Simplex,
    /// OpenSimplex noise.
    OpenSimplex,
    /// SuperSimplex noise.
    SuperSimplex,
    /// Smoothed random values.
    Value,
    /// The distance to the nearest of scattered points.
    Worley,
    /// One random value for each cell around scattered points.
    Cells,
}

type Basis = Box<dyn Fn([f64; 2]) -> f64 + Send + Sync>;

impl NoiseKind {
    /// One octave from the noise crate, scaled to a spread of about 0.5. Its own ranges differ by kind.
    fn basis(self, seed: u32) -> Option<Basis> {
        fn scaled(noise: impl NoiseFn<f64, 2> + Send + Sync + 'static, scale: f64) -> Basis {
            Box::new(move |point| noise.get(point) * scale)
        }
        // The crate's `Worley` type cannot be shared between threads, but the function behind it can.
        let worley = |returns: ReturnType, shift: f64, scale: f64| -> Basis {
            let table = PermutationTable::new(seed);
            Box::new(move |point| {
                (worley_2d(&table, distance_functions::euclidean, returns, point.into()) + shift) * scale
            })
        };
        Some(match self {
            Self::Gradient => return None,
            Self::Perlin => scaled(Perlin::new(seed), 1.1),
            Self::Simplex => scaled(Simplex::new(seed), 1.3),
            Self::OpenSimplex => scaled(OpenSimplex::new(seed), 2.2),
            Self::SuperSimplex => scaled(SuperSimplex::new(seed), 1.1),
            Self::Value => scaled(Value::new(seed), 1.0),
            Self::Worley => worley(ReturnType::Distance, 0.185, 1.3),
            Self::Cells => worley(ReturnType::Value, 0.0, 0.85),
        })
    }
}

impl Stage for Noise {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let finest = (1..self.octaves).fold(self.wavelength, |wavelength, _| wavelength / self.lacunarity);
        if finest < 1e-6 {
            return Err(
                Error::new("the finest octave would be under a micrometre across; use fewer").at("octaves")
            );
        }
        let world = setup.world();
        if world.wrap.any() && !matches!(self.kind, NoiseKind::Gradient) {
            return Err(Error::new("only `Gradient` noise can repeat with a wrapping world").at("kind"));
        }
        let noise = ecotone_sampling::Noise::new(
            setup.seed().key("noise"),
            self.wavelength,
            self.octaves,
            self.lacunarity,
            self.gain,
            self.fractal,
        )
        .wrapping(world.wrap);
        let bases: Option<Vec<Basis>> =
            noise.octaves().iter().map(|octave| self.kind.basis(octave.key.bits() as u32)).collect();
        Ok(Job::area(move |context| {
            let grid = context.grid().undersampled(world.fit(self.resolution));
            let field = match &bases {
                None => noise.field(grid, context.simd()),
                Some(bases) => Field::from_fn(grid, |x, y| {
                    noise.sum(|number, octave| bases[number](octave.place(x, y)) as f32)
                }),
            };
            Ok(field.resample(context.grid()))
        }))
    }
}
