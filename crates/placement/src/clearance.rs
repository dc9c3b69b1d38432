//! What a thing must keep out of: other instances, water, holes and roads.

use ecotone_core::{Context, Field, Handle, Input, Instances, Legend, Paths, Reach, Rect, Setup, settings};

use crate::obstacles::Obstacles;

/// The water, the holes and the paths that a stage's things keep clear of.
#[settings]
#[derive(Default)]
pub struct ClearOf {
    /// The water's depth. Only what has the need `Water` stands in a river or a lake.
    pub(crate) water: Option<Input<Field>>,
    /// A mask, such as `Caves` gives of its entrances. Nothing stands where it is above 0.
    holes: Option<Input<Field>>,
    /// Roads, or any other lines.
    #[setting(default = [])]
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
}

/// A [`ClearOf`] and some layers to avoid, with their inputs declared.
pub struct Clearances {
    avoid: Vec<Handle<Instances>>,
    paths: Vec<Handle<Paths>>,
    water: Option<Handle<Field>>,
    holes: Option<Handle<Field>>,
    verge: f64,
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
            holes: clear_of.holes.as_ref().map(|input| setup.read(input, reach)),
            verge: clear_of.verge,
            radius,
            sea: setup.world().sea_level.unwrap_or(f32::MIN),
        }
    }

    /// Readies them for questions about points in `area`.
    pub fn over<'a>(&self, context: &'a Context<'_>, area: Rect) -> Clearance<'a> {
        let mut circles: Vec<[f64; 3]> = Vec::new();
        for pair in self
            .paths
            .iter()
            .flat_map(|paths| context.get(*paths).iter())
            .flat_map(|path| path.vertices.windows(2))
        {
            // Circles a metre apart, this much wider, cover the strip between them.
            let (a, b, half) =
                (pair[0], pair[1], f64::from(pair[0].width.max(pair[1].width)) / 2.0 + self.verge);
            let (radius, parts) = ((half * half + 0.25).sqrt(), a.distance(&b).ceil().max(1.0));
            let along = (0..=parts as u32).map(|part| f64::from(part) / parts);
            let along = along.map(|t| [a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t, radius]);
            circles.extend(along.filter(|[x, y, _]| area.grow(radius + self.radius).contains(*x, *y)));
        }
        let avoided = self.avoid.iter().flat_map(|layer| context.get(*layer).iter());
        let all = avoided.map(|it| [it.x, it.y, f64::from(it.collision)]).chain(circles.iter().copied());
        Clearance {
            obstacles: Obstacles::new(all, area, self.radius),
            water: self.water.map(|water| context.get(water)),
            holes: self.holes.map(|holes| context.get(holes)),
            sea: self.sea,
        }
    }
}

/// [`Clearances`] over one area.
pub struct Clearance<'a> {
    obstacles: Obstacles,
    water: Option<&'a Field>,
    holes: Option<&'a Field>,
    sea: f32,
}

impl Clearance<'_> {
    /// Whether a circle overlaps an avoided instance, a path or its verge, or has its middle on a hole.
    #[inline]
    pub fn collides(&self, x: f64, y: f64, radius: f32) -> bool {
        self.obstacles.hit(x, y, radius.into()) || self.holes.is_some_and(|holes| holes.sample(x, y) > 0.0)
    }

    /// Whether ground at the height `z` is in a river or a lake. What is under the sea goes by its height instead.
    #[inline]
    pub fn is_flooded(&self, x: f64, y: f64, z: f32) -> bool {
        z >= self.sea && self.water.is_some_and(|water| water.sample(x, y) > 0.0)
    }
}
