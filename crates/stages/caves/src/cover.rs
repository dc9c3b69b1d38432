//! The `Cover` stage.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{Field, Input, Instances, Job, Paths, Reach, Result, Setup, Stage, settings};
use ecotone_sampling::beside;

/// Gives the metres of rock that `Tunnels` and `Caves` must leave under rivers, lakes, roads and places.
///
/// It is `thickness` on those and out to `margin`, and falls to 0 over as far again. No entrance or overhang
/// is made where it is above 0. Any other field can serve as a cover too.
#[settings]
pub(crate) struct Cover {
    /// Rivers, lakes and roads, such as `["rivers", "rivers.lakes", "roads"]`.
    #[setting(default = [])]
    paths: Vec<Input<Paths>>,
    /// Things that are covered out to their collision radius, such as places.
    #[setting(default = [])]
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

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let (thickness, margin) = (self.thickness, self.margin);
        let reach = Reach::metres((2.0 * margin).into()).plus_samples(1);
        let paths: Vec<_> = self.paths.iter().map(|input| setup.read(input, reach)).collect();
        let places: Vec<_> = (self.places.iter())
            .map(|input| {
                let radius = setup.legend(input).largest_collision();
                setup.read(input, reach.plus_metres(radius.into()))
            })
            .collect();
        Ok(Job::area(move |context| {
            let (grid, all) = (context.grid(), paths.iter().flat_map(|paths| context.get(*paths).iter()));
            let mut outside = beside(all, grid, 2.0 * margin, context.simd()).distances().to_vec();
            for place in places.iter().flat_map(|places| context.get(*places).iter()) {
                for (at, [east, north]) in
                    grid.around(place.x, place.y, (place.collision + 2.0 * margin).into())
                {
                    outside[at] = outside[at].min(length(east, north) - place.collision);
                }
            }
            Ok(Field::new(grid, outside).map(|outside| thickness * smoothstep(2.0 * margin, margin, outside)))
        }))
    }
}
