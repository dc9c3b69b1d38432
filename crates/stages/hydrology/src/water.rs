//! The `Water` stage.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{
    Field, Input, Job, Param, ParamHandle, Paths, Reach, Result, Role, Setup, Stage, settings,
};
use ecotone_sampling::{Beside, Noise, beside};

use crate::beds::{Beds, Form};

/// The ground stands this many metres above the water that it holds in.
const LIP: f32 = 0.12;
/// Rivers that are this many metres wide have their beds cut again alone, or a brook would leave a shoal where it runs into one.
const GREAT_WIDTHS: [f32; 2] = [30.0, 120.0];
/// That leaves this many metres within their edges, which may wander so far.
const BRINK: f32 = 3.0;

/// Carves rivers into the ground, with beds and banks, digs the lakes that were drawn, and gives the depth of all water.
///
/// `depth` is 0 on dry ground, and includes the sea. It comes last among the stages that change the
/// ground, so that `height` plus `depth` is the water's surface. A river's bed has pools, bars and cut banks, and `gravel` is 1 on it.
#[settings]
pub(crate) struct Water {
    /// The heights.
    ground: Input<Field>,
    /// The rivers and the lakes.
    #[setting(default = [], default_to = [Rivers], confers = Rivers)]
    waters: Vec<Input<Paths>>,
    /// How far from the water the ground may change, in metres.
    #[setting(default = 14, min = 1, max = 100)]
    banks: f32,
    /// From 0 to 1: how much of a river's bed is gravel, between which it braids. `Erosion`'s `sediment` suits it.
    #[setting(default = 0, min = 0)]
    braids: Param,
    /// Where this is over a half, rivers sink into their beds and leave dry washes, as they do among dunes.
    #[setting(default = 0, min = 0, max = 1)]
    dry: Param,
}

impl Stage for Water {
    type Output = (Field, Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(3);
    const OUTPUTS: &'static [&'static str] = &["height", "depth", "gravel"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), Some(Role::Water), None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let ground = setup.read(&self.ground, Reach::NONE);
        let reach = Reach::metres(self.banks.into()).plus_samples(1);
        let waters: Vec<_> = self.waters.iter().map(|input| setup.read(input, reach)).collect();
        let (sea, banks) = (setup.world().sea_level.unwrap_or(f32::MIN), self.banks);
        let fray = Noise::fbm(setup.seed().key("banks"), 13.0, 2).wrapping(setup.world().wrap);
        let beds = Beds::new(setup.seed(), setup.world().wrap);
        let [braids, dry] = [&self.braids, &self.dry].map(|param| setup.param(param));
        Ok(Job::area(move |context| {
            let (grid, ground) = (context.grid(), context.get(ground));
            let [rivers, lakes] = [false, true].map(|encloses| {
                let all = waters.iter().flat_map(|paths| context.get(*paths).iter());
                beside(all.filter(|path| path.encloses == encloses), grid, banks, context.simd())
            });
            let (mut heights, mut surfaces) = (ground.to_vec(), vec![sea; grid.len()]);
            let dug = waters.iter().flat_map(|paths| context.get(*paths).iter()).filter(|path| path.dug);
            for (at, lake) in beside(dug, grid, banks, context.simd()).iter() {
                let [x, y] = grid.point(at);
                heights[at] = heights[at].min(basin(lake, banks, fray.at(x, y)));
            }
            for (at, lake) in lakes.iter() {
                heights[at] = heights[at].max(rim(lake, banks));
                surfaces[at] = if lake.outside < 0.0 { lake.z.max(sea) } else { sea };
            }
            let mut flowing = vec![false; grid.len()];
            let (mut frays, mut gravel) = (None, vec![0.0; grid.len()]);
            let value = |param: ParamHandle, at: usize| match param {
                ParamHandle::Constant(value) => value,
                ParamHandle::Field(field) => context.get(field).row(at / grid.width)[at % grid.width],
            };
            let form = |river: Beside, at: usize| {
                beds.at(grid.point(at), river.width, value(braids, at), value(dry, at))
            };
            let rivers_from = |width: f32| {
                let all = waters.iter().flat_map(|paths| context.get(*paths).iter());
                all.filter(move |path| !path.encloses && path.vertices.iter().any(|it| it.width >= width))
            };
            let still = rivers_from(GREAT_WIDTHS[0]).next().map(|_| surfaces.clone());
            for (at, river) in rivers.iter() {
                let fray = frays.get_or_insert_with(|| fray.field(grid, context.simd())).row(at / grid.width)
                    [at % grid.width];
                let (carved, surface) =
                    channel(river, heights[at], surfaces[at], banks, fray, form(river, at));
                // A sample stands for its whole cell. Cut to its full depth, a far narrower river would be a row of pits.
                let missed = (1.0 - (river.width + banks) / grid.step as f32).max(0.0);
                let spared = if surfaces[at] > heights[at] { 0.0 } else { missed * (heights[at] - carved) };
                (heights[at], surfaces[at]) = (carved + spared, surface + spared);
                gravel[at] =
                    smoothstep(0.6, -0.4, river.outside + 0.2 * (river.width / 2.0).min(6.0) * (1.0 + fray));
                flowing[at] = river.outside < 0.0;
            }
            for (width, still) in GREAT_WIDTHS.into_iter().zip(still.iter().cycle()) {
                let great = beside(rivers_from(width), grid, 1.0, context.simd());
                for (at, river) in great.iter().filter(|(_, river)| river.outside < -BRINK) {
                    let (bed, surface) = channel(river, heights[at], still[at], banks, 0.0, form(river, at));
                    (heights[at], surfaces[at]) = (heights[at].min(bed), surface);
                }
            }
            // An outlet's banks must not cut the rim away.
            for (at, lake) in lakes.iter().filter(|(at, lake)| lake.outside >= 0.0 && !flowing[*at]) {
                heights[at] = heights[at].max(rim(lake, banks));
            }
            for (surface, height) in surfaces.iter_mut().zip(&heights) {
                *surface = if *surface > *height { *surface - *height } else { 0.0 };
            }
            Ok((Field::new(grid, heights), Field::new(grid, surfaces), Field::new(grid, gravel)))
        }))
    }
}

/// 0 at 0, and without limit toward `banks`, so that what it is added to leaves no step there.
fn flare(outside: f32, banks: f32) -> f32 {
    outside * outside / (banks - outside).max(1e-3)
}

/// The lowest that the ground can be near a lake's shore, or fine relief would let the water out.
fn rim(lake: Beside, banks: f32) -> f32 {
    let away = lake.outside.abs();
    lake.z + LIP
        - if lake.outside < 0.0 { 0.2 * away + 4.0 * flare(away, banks) } else { 0.15 * flare(away, banks) }
}

/// The highest that the ground can be in and around a drawn lake: its bed, and a bank like a river's.
fn basin(lake: Beside, banks: f32, fray: f32) -> f32 {
    let out = (-lake.outside / banks).min(1.0);
    match lake.outside < 0.0 {
        true => lake.z - lake.depth * (1.0 + 0.1 * fray) * out * (2.0 - out),
        false => lake.z + LIP + (0.2 + 0.12 * fray) * lake.outside + 1.1 * flare(lake.outside, banks),
    }
}

/// The ground and the water's surface near a river. `still` is the level of the sea or lake there.
fn channel(river: Beside, ground: f32, still: f32, banks: f32, fray: f32, form: Form) -> (f32, f32) {
    let half = (river.width / 2.0).max(0.01);
    // The edge wanders within the width, and that fades out up the bank.
    let narrowing = 0.2 * half.min(6.0) * (1.0 + fray) * smoothstep(0.5 * banks, 0.0, river.outside);
    let outside = river.outside + narrowing;
    // No bed or bank is raised out into still water, unless the river runs above that.
    let built = smoothstep(0.0, 0.4, (ground.max(river.z) - still).min(1.0));
    if outside < 0.0 {
        let across = (1.0 + outside / (half - narrowing)).max(0.0);
        let bed = river.z + form.bed(across, river.depth);
        let surface = if form.is_dry() { still } else { river.z.max(still) };
        return (lerp(ground.min(bed), bed, built), surface);
    }
    let highest = river.z + form.bank(outside, fray) + 1.1 * flare(outside, banks);
    let lowest = river.z + LIP * smoothstep(0.0, 0.8, outside) - 0.3 * flare(outside, banks);

    let raised = lerp(ground, ground.max(lowest), built);
    (raised.min(highest), still)
}
