//! The `Strata` stage.

use ecotone_core::{
    Field, Input, Job, Legend, Mix, Param, Raster, Reach, Result, Role, Setup, Stage, Weights, settings,
};
use ecotone_sampling::{Column, Geology};

/// Beds of rock at the surface. Hard ones stand as cliffs, and soft ones wear back to benches, on every slope alike.
///
/// `height` is the ground with those ledges, `beds` says which bed is at its surface, and `hardness` is that bed's.
/// To colour a finished ground, give it to a `Strata` with `ledges: 0`, and that one's `beds` to `Textures` as its `bedrock`.
/// For ledges on steep ground alone, with scree, use `Outcrops`.
#[settings]
pub(crate) struct Strata {
    /// The heights.
    input: Input<Field>,
    /// The beds.
    geology: Geology,
    /// How far slopes are cut into ledges, from 0 to 1.
    #[setting(default = 1, min = 0, max = 1)]
    ledges: Param,
    /// The metres of height over which one bed's colour fades into the next's.
    #[setting(default = 1, min = 0)]
    blend: f32,
}

impl Stage for Strata {
    type Output = (Field, Weights, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "beds", "hardness"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (column, base) = self.geology.declare(setup, Reach::NONE)?;
        let (input, ledges) = (setup.read(&self.input, Reach::NONE), setup.param(&self.ledges));
        let legends = [Legend::default(), column.legend().clone(), Legend::default()];
        let job = Job::area(move |context| {
            let [base, ledges] = [base, ledges].map(|param| context.field(param));
            let heights = Field::combine(
                [context.get(input), &base, &ledges],
                context.simd(),
                |[ground, base, ledges]| {
                    if ledges > 0.0 { ground + ledges.min(1.0) * column.lift(ground - base) } else { ground }
                },
            );
            let above_base = heights.zip(&base, |height, base| height - base);
            let mixes = context.wants(1).then(|| exposed(&column, &above_base, self.blend, |(mix, _)| mix));
            let hardness =
                context.wants(2).then(|| exposed(&column, &above_base, self.blend, |(_, hardness)| hardness));
            Ok((
                heights,
                Weights::new(column.legend().clone(), mixes.unwrap_or_default()),
                hardness.unwrap_or_default(),
            ))
        });
        Ok(job.with_legends(legends))
    }
}

/// A part of what is exposed at each of some heights.
fn exposed<T: Copy + Default>(
    column: &Column,
    heights: &Field,
    blend: f32,
    part: impl Fn((Mix, f32)) -> T,
) -> Raster<T> {
    let (mut exposure, mut values) = (column.exposure(blend), Vec::with_capacity(heights.grid().len()));
    for row in 0..heights.grid().height {
        values.extend(heights.row(row).iter().map(|height| part(exposure(*height))));
    }
    Raster::new(heights.grid(), values)
}
