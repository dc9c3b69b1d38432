//! The `Cover` stage, and the cover that tunnels and caves leave where they are given none.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    Context, Field, Grid, Handle, Input, Instances, Job, Paths, Reach, Result, Role, Setup, Stage, settings,
};
use ecotone_sampling::beside;

/// The stage's own defaults, in metres.
const THICKNESS: f32 = 14.0;
const MARGIN: f32 = 6.0;

/// Gives the metres of rock that `Tunnels` and `Caves` must leave under rivers, lakes, roads and places.
///
/// It is `thickness` on those and out to `margin`, and falls to 0 over as far again. No entrance or overhang
/// is made where it is above 0. Those stages leave the default cover by themselves; name this as their `cover` for another.
#[settings]
pub(crate) struct Cover {
    /// Rivers, lakes and roads.
    #[setting(default = [], default_to = [Rivers, Roads])]
    paths: Vec<Input<Paths>>,
    /// Things that are covered out to their collision radius.
    #[setting(default = [], default_to = [Places])]
    places: Vec<Input<Instances>>,
    /// The metres of rock, from the ground down.
    #[setting(default = 14, min = 0.1, max = 1000)]
    thickness: f32,
    /// How far beyond their edges it is whole, in metres.
    #[setting(default = 6, min = 0.1, max = 100)]
    margin: f32,
}

impl Stage for Cover {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let covering = self.declare(setup, Reach::NONE);
        Ok(Job::area(move |context| Ok(covering.over(context, context.grid()))))
    }
}

impl Cover {
    /// The default cover of some paths and places, if there are any.
    pub(crate) fn usual(paths: &[Input<Paths>], places: &[Input<Instances>]) -> Option<Self> {
        let cover =
            Self { paths: paths.to_vec(), places: places.to_vec(), thickness: THICKNESS, margin: MARGIN };
        (!paths.is_empty() || !places.is_empty()).then_some(cover)
    }

    /// Declares its inputs, for a cover that is wanted out to `reach`.
    pub(crate) fn declare(&self, setup: &mut Setup<'_>, reach: Reach) -> Covering {
        // The grid that it is wanted on may itself end a sample beyond that.
        let reach = reach.plus_metres((2.0 * self.margin).into()).plus_samples(2);
        let places = self.places.iter().map(|input| {
            let radius = setup.legend(input).largest_collision();
            setup.read(input, reach.plus_metres(radius.into()))
        });
        Covering {
            places: places.collect(),
            paths: self.paths.iter().map(|input| setup.read(input, reach)).collect(),
            thickness: self.thickness,
            margin: self.margin,
        }
    }
}

/// A [`Cover`] with its inputs declared.
pub(crate) struct Covering {
    paths: Vec<Handle<Paths>>,
    places: Vec<Handle<Instances>>,
    thickness: f32,
    margin: f32,
}

impl Covering {
    /// The metres of rock at each sample of a grid.
    pub(crate) fn over(&self, context: &Context<'_>, grid: Grid) -> Field {
        let reach = 2.0 * self.margin;
        let paths = self.paths.iter().flat_map(|paths| context.get(*paths).iter());
        let mut outside = beside(paths, grid, reach, context.simd()).distances().to_vec();
        for place in self.places.iter().flat_map(|places| context.get(*places).iter()) {
            for (at, [east, north]) in grid.around(place.x, place.y, (place.collision + reach).into()) {
                outside[at] = outside[at].min(length(east, north) - place.collision);
            }
        }
        Field::new(grid, outside).map(|outside| self.thickness * smoothstep(reach, self.margin, outside))
    }
}
