//! What a thing must keep out of: other instances, water, holes, roads and masked ground.

use ecotone_core::math::libm;
use ecotone_core::{
    Context, Field, Footprint, Grid, Handle, Input, Instances, Judge, Legend, Location, Paths, Reach, Rect,
    Setup, Vertex, settings,
};
use ecotone_sampling::beside;

use crate::obstacles::{Circle, Obstacles};

/// The steps from an outline of water out to which the distance from it is known.
const SHORE_STEPS: usize = 2;

/// The water, the holes and the paths that a stage's things keep clear of. `None`, or `[]`, turns one off.
#[settings]
#[derive(Default)]
pub struct ClearOf {
    /// The water's depth. Only what has the need `Water` stands in a river or a lake.
    #[setting(default_to = [Water])]
    pub(crate) water: Option<Input<Field>>,
    /// The outlines of rivers and lakes, for where there is no depth to go by.
    #[setting(default = [], default_to = [Rivers], unless = "water")]
    waters: Vec<Input<Paths>>,
    /// A mask, such as `Caves` gives of its entrances. Nothing stands where it is above 0.
    #[setting(default_to = [Holes])]
    holes: Option<Input<Field>>,
    /// A mask of other ground that stays bare, such as fields or an arena. Nothing stands where it is above a half.
    mask: Option<Input<Field>>,
    /// Roads, or any other lines.
    #[setting(default = [], default_to = [Roads])]
    paths: Vec<Input<Paths>>,
    /// The metres left clear beside each path, beyond a thing's collision radius.
    #[setting(default = 1, min = 0, max = 1000)]
    verge: f64,
}

impl ClearOf {
    /// The water's depth, if that is given.
    pub fn water(&self) -> Option<&Input<Field>> {
        self.water.as_ref()
    }

    /// The same, but for some paths.
    #[must_use]
    pub fn but_for(&self, paths: &[Input<Paths>]) -> Self {
        let others = self.paths.iter().filter(|own| paths.iter().all(|path| path.name() != own.name()));
        Self { paths: others.cloned().collect(), ..self.clone() }
    }
}

/// A [`ClearOf`] and some layers to avoid, with their inputs declared.
pub struct Clearances {
    avoid: Vec<Handle<Instances>>,
    paths: Vec<Handle<Paths>>,
    water: Option<Handle<Field>>,
    waters: Vec<Handle<Paths>>,
    /// The world's step.
    step: f64,
    holes: Option<Handle<Field>>,
    mask: Option<Handle<Field>>,
    verge: f64,
    /// The largest collision radius that will be asked about, in metres.
    radius: f64,
    sea: f32,
}

impl Clearances {
    /// For things of the kinds in `legend`, which will be asked about out to `reach`.
    pub fn new(
        setup: &mut Setup<'_>,
        avoid: &[Input<Instances>],
        clear_of: &ClearOf,
        legend: &Legend,
        reach: Reach,
    ) -> Self {
        let radius = f64::from(legend.largest_collision());
        let further = |metres: f64| reach.plus_metres(radius + metres).plus_samples(1);
        Self {
            avoid: avoid
                .iter()
                .map(|input| setup.read(input, further(setup.legend(input).largest_collision().into())))
                .collect(),
            // A path's circles bulge a little beyond its edge.
            paths: clear_of
                .paths
                .iter()
                .map(|input| setup.read(input, further(1.1 * clear_of.verge + 1.0)))
                .collect(),
            water: clear_of.water.as_ref().map(|input| setup.read(input, reach)),
            waters: clear_of
                .waters
                .iter()
                .map(|input| setup.read(input, reach.plus_samples(2 * SHORE_STEPS)))
                .collect(),
            step: setup.world().step,
            holes: clear_of.holes.as_ref().map(|input| setup.read(input, reach)),
            mask: clear_of.mask.as_ref().map(|input| setup.read(input, reach)),
            verge: clear_of.verge,
            radius,
            sea: setup.world().sea_level.unwrap_or(f32::MIN),
        }
    }

    /// Readies them for questions about points in `area`.
    pub fn over<'a>(&self, context: &'a Context<'_>, area: Rect) -> Clearance<'a> {
        let mut circles = Vec::new();
        for path in self.paths.iter().flat_map(|paths| context.get(*paths).iter()) {
            for pair in path.vertices.windows(2) {
                self.cover_segment(pair[0], pair[1], area, &mut circles);
            }
        }
        let layers = || self.avoid.iter().map(|layer| context.get(*layer));
        let avoided = || layers().flat_map(|layer| layer.iter().map(move |it| (layer, it)));
        let round = avoided().filter(|(layer, it)| layer.kind(it).footprint.is_none());
        let all = round.map(|(_, it)| [it.x, it.y, f64::from(it.collision)]).chain(circles.iter().copied());
        let has_footprints = layers().any(|layer| layer.legend().iter().any(|kind| kind.footprint.is_some()));
        let footprints = has_footprints
            .then(|| avoided().filter_map(|(layer, it)| layer.footprint(it)).collect::<Vec<_>>());
        Clearance {
            obstacles: Obstacles::new(all, area, self.radius),
            footprints: footprints.map(|all| Obstacles::new(all.into_iter(), area, self.radius)),
            avoided: self.avoid.iter().map(|layer| context.get(*layer)).collect(),
            paths: self.paths.iter().map(|layer| context.get(*layer)).collect(),
            water: self.water.map(|water| context.get(water)),
            outlined: self.outlined(context, area),
            holes: self.holes.map(|holes| context.get(holes)),
            mask: self.mask.map(|mask| context.get(mask)),
            sea: self.sea,
        }
    }

    /// A field that is above 0 within the outlines of rivers and lakes, if any comes near an area.
    fn outlined(&self, context: &Context<'_>, area: Rect) -> Option<Field> {
        let mut paths = self.waters.iter().flat_map(|paths| context.get(*paths).iter()).peekable();
        paths.peek()?;
        let grid = Grid::cover(area, self.step).grow(1);
        let outside =
            beside(paths, grid, (SHORE_STEPS as f64 * self.step) as f32, context.simd()).distances();
        // Half a step more, so that a stream cannot slip between two samples.
        Some(outside.map(|outside| self.step as f32 / 2.0 - outside))
    }

    /// Adds a chain of circles that covers one segment of a path and its verges, as far as they bear on `area`.
    /// Paths can then be looked up as instances are.
    fn cover_segment(&self, a: Vertex, b: Vertex, area: Rect, circles: &mut Vec<Circle>) {
        let half_width = f64::from(a.width.max(b.width)) / 2.0 + self.verge;
        // Circles are at most a metre apart, so each must reach the strip's edge half a metre along.
        let radius = (half_width * half_width + 0.5 * 0.5).sqrt();
        let parts = a.distance(&b).ceil().max(1.0);
        let near = area.grow(radius + self.radius);
        for part in 0..=parts as u32 {
            let t = f64::from(part) / parts;
            let x = a.x + (b.x - a.x) * t;
            let y = a.y + (b.y - a.y) * t;
            if near.contains(x, y) {
                circles.push([x, y, radius]);
            }
        }
    }
}

/// [`Clearances`] over one area.
pub struct Clearance<'a> {
    obstacles: Obstacles,
    footprints: Option<Obstacles<Footprint>>,
    /// What the obstacles came from, to name them by.
    avoided: Vec<&'a Instances>,
    paths: Vec<&'a Paths>,
    water: Option<&'a Field>,
    outlined: Option<Field>,
    holes: Option<&'a Field>,
    mask: Option<&'a Field>,
    sea: f32,
}

impl Clearance<'_> {
    /// Refuses a circle that overlaps an avoided instance, a path or its verge, or has its middle on a hole or the mask.
    #[inline]
    pub fn keep_clear(&self, x: f64, y: f64, radius: f32, judge: &mut impl Judge) -> Option<()> {
        let is_hit = self.obstacles.hit(x, y, radius.into())
            || self.footprints.as_ref().is_some_and(|footprints| footprints.hit(x, y, radius.into()));
        judge.require(!is_hit, || self.obstacle(x, y, radius.into()))?;
        let is_open = self.holes.is_some_and(|holes| holes.sample(x, y) > 0.0);
        judge.require(!is_open, || "the ground has a hole here".to_owned())?;
        let is_masked = self.mask.is_some_and(|mask| mask.sample(x, y) > 0.5);
        judge.require(!is_masked, || "`clear_of.mask` keeps this ground bare".to_owned())
    }

    /// Names what a circle has hit.
    fn obstacle(&self, x: f64, y: f64, radius: f64) -> String {
        let things = self.avoided.iter().flat_map(|layer| layer.iter().map(move |it| (*layer, it)));
        let gaps = things.map(|(layer, it)| match layer.footprint(it) {
            Some(footprint) => (footprint.outside([x, y]), layer, it, "footprint"),
            None => (it.distance(x, y) - f64::from(it.collision), layer, it, "collision radius"),
        });
        match gaps.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((..0.0, layer, it, part)) => format!("inside {}'s {part}", layer.title(it)),
            Some((gap, layer, it, part)) if gap < radius => {
                format!("{gap:.2} m from {}'s {part}, and it needs {radius:.2} m", layer.title(it))
            }
            _ => {
                let paths = self.paths.iter().flat_map(|layer| layer.iter().map(move |it| (*layer, it)));
                let away = |[east, north]: [f64; 2]| libm::hypot(east - x, north - y);
                let gaps = paths.map(|(layer, it)| (away(it.nearest(x, y)), layer.kind(it).name.as_str()));
                let kind = gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or("path", |(_, kind)| kind);
                format!("too near the {kind} or its verge")
            }
        }
    }

    /// Whether ground at the height `z` is in a river or a lake. What is under the sea goes by its height instead.
    /// `at` is of the step that these were declared with.
    #[inline(always)]
    pub fn is_flooded(&self, at: Location, z: f32) -> bool {
        let is_wet = |water: &Field| water.sample_at(at) > 0.0;
        z >= self.sea && (self.water.is_some_and(is_wet) || self.outlined.as_ref().is_some_and(is_wet))
    }
}
