//! The `DrawnBiomes` stage.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Error, Geometry, Grid, Input, Job, Legend, Mix, Raster, Reach, Result, Role, Selection, Setup, Stage,
    Weights, settings,
};
use ecotone_sampling::{Warp, distances_to};

use crate::for_each;
use crate::mask::BEND_LENGTH;

/// Lays out biomes by drawn polygons, over other biomes or over one.
///
/// A polygon's property `biome` names its biome, or else its `kind` does. Later polygons lie over earlier ones.
#[settings]
pub(crate) struct DrawnBiomes {
    /// The polygons. If this names no kind, those whose kinds are the pipeline's biomes.
    #[setting(default = ())]
    shapes: Selection,
    /// The biomes where nothing is drawn.
    over: Option<Input<Weights>>,
    /// In place of those, the name of one biome.
    otherwise: Option<String>,
    /// The metres across a border over which biomes mix.
    #[setting(default = 20, min = 0, max = 10000)]
    blend: f32,
    /// The most metres by which borders wander to each side.
    #[setting(default = 10, min = 0, max = 10000)]
    ragged: f32,
}

impl Stage for DrawnBiomes {
    type Output = Weights;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Biomes)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Weights>> {
        // The classes underneath keep their numbers, and the other biomes follow.
        let mut entries = self.over.as_ref().map(|over| setup.legend(over).to_vec()).unwrap_or_default();
        let biomes = setup.biomes();
        let more: Vec<_> =
            biomes.iter().filter(|biome| entries.iter().all(|it| it.name != biome.name)).cloned().collect();
        entries.extend(more);
        let legend = Legend::new(entries)?;
        let class_of = |name: &str| {
            let class = legend.find(name).or_else(|| {
                Some(legend.names().position(|it| it.to_lowercase() == name.to_lowercase())? as u16)
            });
            class.ok_or_else(|| Error::unknown("biome", name, legend.names()))
        };
        let over = self.over.as_ref().map(|over| setup.read(over, Reach::NONE));
        let otherwise = match (&self.otherwise, over) {
            (Some(name), None) => class_of(name).map_err(|error| error.at("otherwise"))?,
            (None, Some(_)) => 0,
            _ => {
                return Err(Error::new(
                    "say what lies where nothing is drawn, with one of `over` and `otherwise`",
                ));
            }
        };
        let shapes = setup.shapes(&self.shapes.or_of(legend.names())).map_err(|error| error.at("shapes"))?;
        let classes = for_each(&shapes, |feature| {
            feature.expect(&[Geometry::Polygon])?;
            let name = feature.text("biome").or(feature.text("kind")).unwrap_or_default();
            class_of(&name).map_err(|error| feature.error(format!("has an {error}")))
        })?;
        let warp = Warp::new(
            setup.seed(),
            BEND_LENGTH * f64::from(self.ragged.max(1.0)),
            self.ragged,
            setup.world().wrap,
        );
        let reach = f64::from(self.blend) / 2.0;

        let own_legend = legend.clone();
        let job = Job::area(move |context| {
            let grid = context.grid();
            let mut mixes = vec![Mix::default(); grid.len()];
            // The polygons' shares so far. Where two meet they add up to 1, so nothing from underneath shows between them.
            let mut drawn = vec![0.0_f32; grid.len()];
            let warped = warp.points(grid, context.simd()).into_vec();
            let wider = grid.grow((f64::from(self.ragged) / grid.step) as usize + 2);
            for (place, feature) in shapes.near(wider.area().grow(reach)) {
                let distances = distances_to(feature, wider, reach + 2.0 * grid.step);
                let near = Grid::cover(feature.bounds().grow(reach + f64::from(self.ragged)), grid.step)
                    .intersect(grid);
                if near.is_empty() || distances.grid().is_empty() {
                    continue;
                }
                for at in (0..near.height as i64)
                    .flat_map(|row| (grid.index(near.x0, near.y0 + row)..).take(near.width))
                {
                    let (x, y) = distances.clamp(warped[at][0], warped[at][1]);
                    let share = 1.0 - smoothstep(-self.blend / 2.0, self.blend / 2.0, distances.sample(x, y));
                    if share > 0.0 {
                        drawn[at] = (drawn[at] + share).min(1.0);
                        mixes[at] = blended(mixes[at], Mix::pure(classes[place]), share / drawn[at]);
                    }
                }
            }
            let under = over.map_or_else(
                || vec![Mix::pure(otherwise); grid.len()],
                |over| context.get(over).mixes().to_vec(),
            );
            let mixes = under
                .into_iter()
                .zip(mixes)
                .zip(drawn)
                .map(|((under, mix), drawn)| blended(under, mix, drawn))
                .collect();
            Ok(Weights::new(own_legend.clone(), Raster::new(grid, mixes)))
        });
        Ok(job.with_legend(legend))
    }
}

/// One mix at a share of 0, and the other at 1.
fn blended(one: Mix, other: Mix, share: f32) -> Mix {
    match share {
        ..=0.0 => one,
        1.0.. => other,
        _ => one.lerp(other, share),
    }
}
