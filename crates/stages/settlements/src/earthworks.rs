//! The `Earthworks` stage.

use ecotone_core::math::{length, lerp, smoothstep};
use ecotone_core::{
    Field, Input, Instances, Job, Paths, Reach, Result, Setup, Stage, register_stage, settings,
};
use ecotone_sampling::{Noise, beside};

/// The ground is level this many metres beyond a road's edge.
const SHOULDER: f32 = 0.7;

/// Grades the ground under roads, with cuttings and embankments, and levels it under places.
///
/// `roads` and `places` are 1 on those and fade to 0 at their edges, for `Textures` to paint with.
/// Nothing is filled in under a bridge.
#[settings]
pub(crate) struct Earthworks {
    /// The heights.
    ground: Input<Field>,
    /// The roads.
    #[setting(default = [])]
    roads: Vec<Input<Paths>>,
    /// The places. The ground is level, at an instance's own height, within its collision radius.
    /// A road that passes close by may cut into the outer fifth of that.
    #[setting(default = [])]
    places: Vec<Input<Instances>>,
    /// How far from a road's edge the ground may change, in metres.
    #[setting(default = 12, min = 1, max = 60)]
    slopes: f32,
    /// How far beyond a place the ground eases back to its own height, as a share of the place's radius.
    #[setting(default = 0.9, min = 0.05, max = 4)]
    skirt: f32,
}

impl Stage for Earthworks {
    type Output = (Field, Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "roads", "places"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (slopes, skirt, ground) = (self.slopes, self.skirt, setup.read(&self.ground, Reach::NONE));
        let reach = Reach::metres(slopes.into()).plus_samples(1);
        let roads: Vec<_> = self.roads.iter().map(|input| setup.read(input, reach)).collect();
        let places: Vec<_> = (self.places.iter())
            .map(|input| {
                let radius = setup.legend(input).largest_collision();
                setup.read(input, Reach::metres(f64::from(radius * (1.0 + skirt))).plus_samples(1))
            })
            .collect();
        let fray = Noise::fbm(setup.seed().key("places"), 45.0, 4).wrapping(setup.world().wrap);
        Ok(Job::area(move |context| {
            let (grid, mut heights) = (context.grid(), context.get(ground).to_vec());
            let (mut paved, mut trodden) = (vec![0.0; grid.len()], vec![0.0; grid.len()]);
            let places = || places.iter().flat_map(|places| context.get(*places).iter());
            for place in places() {
                let (radius, outer) = (place.collision, place.collision * (1.0 + skirt));
                for (at, [east, north]) in grid.around(place.x, place.y, outer.into()) {
                    let ([x, y], away) = (grid.point(at), length(east, north));
                    // Both edges wander, so that no circle shows.
                    let fray = fray.at(x, y);
                    let eased = smoothstep(radius, lerp(radius, outer, 0.72 + 0.28 * fray), away);
                    heights[at] = lerp(place.z, heights[at], eased);
                    trodden[at] = smoothstep(0.8, 0.3, away / radius + 0.55 * fray).max(trodden[at]);
                }
            }
            for spans in [true, false] {
                let all = roads.iter().flat_map(|paths| context.get(*paths).iter());
                for (at, road) in
                    beside(all.filter(|path| path.spans == spans), grid, slopes, context.simd()).iter()
                {
                    let beyond = (road.outside - SHOULDER).max(0.0);
                    // The room to differ from the road grows without limit, so the works end without a step.
                    let room =
                        0.55 * beyond * beyond / (beyond + 1.0) * slopes / (slopes - road.outside).max(1e-3);
                    heights[at] = heights[at].min(road.z + room);
                    if !spans {
                        (heights[at], paved[at]) =
                            (heights[at].max(road.z - room), smoothstep(0.7, -0.5, road.outside));
                    }
                }
            }
            for place in places() {
                for (at, [east, north]) in grid.around(place.x, place.y, place.collision.into()) {
                    heights[at] = lerp(
                        place.z,
                        heights[at],
                        smoothstep(0.8, 1.0, length(east, north) / place.collision),
                    );
                }
            }
            Ok((Field::new(grid, heights), Field::new(grid, paved), Field::new(grid, trodden)))
        }))
    }
}

register_stage!(replaceable: Earthworks);
