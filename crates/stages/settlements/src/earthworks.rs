//! The `Earthworks` stage.

use ecotone_core::math::{length, lerp, smoothstep};
use ecotone_core::{
    Field, Footprint, Grid, Input, Instance, Instances, Job, Paths, Reach, Result, Role, Setup, Stage,
    settings,
};
use ecotone_sampling::{Beside, Noise, beside};

/// The ground is level this many metres beyond a road's edge.
const SHOULDER: f32 = 0.7;
/// The rise per metre of cuttings and embankments, before they steepen to meet the ground.
const SIDE_SLOPE: f32 = 0.55;
/// The paving fades in from the shoulder's edge to this many metres inside the road's.
const PAVING_INSET: f32 = 0.5;
/// The share of a place's skirt that is used on average, and how much noise varies that.
const MEAN_SKIRT: f32 = 0.72;
const SKIRT_NOISE: f32 = 0.28;
/// Trodden ground fades out between these shares of a place's radius, which noise shifts by up to the third.
const TRODDEN_INNER: f32 = 0.3;
const TRODDEN_OUTER: f32 = 0.8;
const TRODDEN_NOISE: f32 = 0.55;
/// No road changes the ground within this share of a place's radius.
const CORE: f32 = 0.8;
/// The ground is level this many metres beyond a footprint, so that it is so at the very edge, between two samples.
const APRON: f32 = 0.8;
/// Trodden ground fades out over up to this many metres beyond a footprint.
const YARD: f32 = 3.0;

/// Grades the ground under roads, with cuttings and embankments, and levels it under places.
///
/// `roads` and `places` are 1 on those and fade to 0 at their edges, for `Textures` to paint with.
/// Nothing is filled in under a bridge.
#[settings]
pub(crate) struct Earthworks {
    /// The heights.
    ground: Input<Field>,
    /// The roads.
    #[setting(default = [], default_to = [Roads], confers = Roads)]
    roads: Vec<Input<Paths>>,
    /// The places and the buildings. The ground is level, at an instance's own height, within its footprint or else its
    /// collision radius. A road that passes close by may cut into the outer fifth of a radius.
    #[setting(default = [], default_to = [Places, Buildings])]
    places: Vec<Input<Instances>>,
    /// How far from a road's edge the ground may change, in metres.
    #[setting(default = 12, min = 1, max = 60)]
    slopes: f32,
    /// How far beyond a place the ground eases back to its own height, as a share of the place's radius, or of
    /// half its footprint's shorter side.
    #[setting(default = 0.9, min = 0.05, max = 4)]
    skirt: f32,
}

impl Stage for Earthworks {
    type Output = (Field, Field, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "roads", "places"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let Self { slopes, skirt, .. } = self;
        let ground = setup.read(&self.ground, Reach::NONE);
        let reach = Reach::metres(slopes.into()).plus_samples(1);
        let roads: Vec<_> = self.roads.iter().map(|input| setup.read(input, reach)).collect();
        let places: Vec<_> = (self.places.iter())
            .map(|input| {
                let radius = setup.legend(input).largest_collision();
                setup.read(
                    input,
                    Reach::metres(f64::from(radius * (1.0 + skirt) + APRON + YARD)).plus_samples(1),
                )
            })
            .collect();
        let fray = Noise::fbm(setup.seed().key("places"), 45.0, 4).wrapping(setup.world().wrap);
        Ok(Job::area(move |context| {
            let grid = context.grid();
            let mut works = Works {
                grid,
                heights: context.get(ground).to_vec(),
                paved: vec![0.0; grid.len()],
                trodden: vec![0.0; grid.len()],
            };
            let layers = || places.iter().map(|places| context.get(*places));
            let places =
                || layers().flat_map(|layer| layer.iter().map(|place| (place, layer.footprint(place))));
            let round = || places().filter_map(|(place, footprint)| footprint.is_none().then_some(place));
            let square = || places().filter_map(|(place, footprint)| Some((place, footprint?)));
            round().for_each(|place| works.level_place(place, skirt, &fray));
            square().for_each(|(place, footprint)| works.level_footprint(place, footprint, skirt, &fray));
            // Bridges come first, so that the embankments that lead to them are not cut away.
            for is_bridge in [true, false] {
                let all = roads.iter().flat_map(|paths| context.get(*paths).iter());
                let near = beside(all.filter(|path| path.spans == is_bridge), grid, slopes, context.simd());
                near.iter().for_each(|(at, road)| works.grade_road(at, road, is_bridge, slopes));
            }
            round().for_each(|place| works.restore_core(place));
            square().for_each(|(place, footprint)| works.restore_footprint(place, footprint));
            Ok((
                Field::new(grid, works.heights),
                Field::new(grid, works.paved),
                Field::new(grid, works.trodden),
            ))
        }))
    }
}

/// The three outputs, while they are made.
struct Works {
    grid: Grid,
    heights: Vec<f32>,
    paved: Vec<f32>,
    trodden: Vec<f32>,
}

impl Works {
    /// Levels the ground under a place, and eases it back over the skirt. Both edges wander, so that no circle shows.
    fn level_place(&mut self, place: &Instance, skirt: f32, fray: &Noise) {
        let radius = place.collision;
        let outer = radius * (1.0 + skirt);
        for (at, [east, north]) in self.grid.around(place.x, place.y, outer.into()) {
            let [x, y] = self.grid.point(at);
            let distance = length(east, north);
            let fray = fray.at(x, y);
            let eased = smoothstep(radius, lerp(radius, outer, MEAN_SKIRT + SKIRT_NOISE * fray), distance);
            self.heights[at] = lerp(place.z, self.heights[at], eased);
            let trodden = smoothstep(TRODDEN_OUTER, TRODDEN_INNER, distance / radius + TRODDEN_NOISE * fray);
            self.trodden[at] = trodden.max(self.trodden[at]);
        }
    }

    /// The same for a rectangle.
    fn level_footprint(&mut self, place: &Instance, footprint: Footprint, skirt: f32, fray: &Noise) {
        let [forward, across] = footprint.half_sides();
        let skirt = skirt * forward.min(across) as f32;
        for (at, _) in self.grid.around(place.x, place.y, (place.collision + skirt + APRON + YARD).into()) {
            let [x, y] = self.grid.point(at);
            let outside = footprint.outside([x, y]) as f32;
            let fray = fray.at(x, y).clamp(-1.0, 1.0);
            let kept = smoothstep(skirt * (MEAN_SKIRT + SKIRT_NOISE * fray), 0.0, (outside - APRON).max(0.0));
            self.heights[at] += kept * (place.z - self.heights[at]);
            self.trodden[at] =
                smoothstep(YARD * (MEAN_SKIRT + SKIRT_NOISE * fray), 0.0, outside).max(self.trodden[at]);
        }
    }

    /// Levels a rectangle again, after its neighbours and the roads.
    fn restore_footprint(&mut self, place: &Instance, footprint: Footprint) {
        for (at, _) in self.grid.around(place.x, place.y, (place.collision + APRON).into()) {
            if footprint.outside(self.grid.point(at)) <= APRON.into() {
                self.heights[at] = place.z;
            }
        }
    }

    /// Cuts one sample down toward a road within `reach` metres and, unless that is a bridge, fills it up.
    #[inline]
    fn grade_road(&mut self, at: usize, road: Beside, is_bridge: bool, reach: f32) {
        let beyond = (road.outside - SHOULDER).max(0.0);
        // The room to differ from the road grows without limit, so the works end without a step.
        let room = SIDE_SLOPE * beyond * beyond / (beyond + 1.0) * reach / (reach - road.outside).max(1e-3);
        self.heights[at] = self.heights[at].min(road.z + room);
        if !is_bridge {
            self.heights[at] = self.heights[at].max(road.z - room);
            self.paved[at] = smoothstep(SHOULDER, -PAVING_INSET, road.outside);
        }
    }

    /// Levels the middle of a place again, after the roads.
    fn restore_core(&mut self, place: &Instance) {
        for (at, [east, north]) in self.grid.around(place.x, place.y, place.collision.into()) {
            let kept = smoothstep(CORE, 1.0, length(east, north) / place.collision);
            self.heights[at] = lerp(place.z, self.heights[at], kept);
        }
    }
}
