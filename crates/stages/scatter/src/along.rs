//! The `Along` stage.
//!
//! A chunk is given each line that is near it whole, so it divides the line just as every other chunk does, and keeps the
//! spots that fall in it.

use ecotone_core::math::libm;
use ecotone_core::{
    Context, Error, Field, Geometry, Handle, Input, Instance, Instances, Job, Key, Location, Look, Paths,
    Placing, Range, Reach, Rect, Result, Selection, Setup, Shapes, Sides, Stage, Vertex, settings,
};
use ecotone_placement::{ClearOf, Clearance, Clearances, Prop, Props};
use ecotone_sampling::PathsOfKinds;
use glam::DVec2;

/// The cosine of the sharpest bend that a piece may cut across: 25 degrees. A sharper one is a corner, where pieces end.
const CORNER: f64 = 0.906;
/// At a corner, a line beside a path stays within this many times its offset.
const MITRE_LIMIT: f64 = 2.0;
/// The most that a piece is lengthened to span a slope: enough for 48 degrees.
const MAX_STRETCH: f32 = 1.5;
/// A piece's thickness in metres, unless its item has a footprint.
const THICKNESS: f64 = 0.4;

/// Puts things along drawn lines, the outlines of polygons, or paths: fences, walls, lamps, avenues.
///
/// Each has its +X along the line. What would stand in water, on a road or in something that it avoids is left out, so a
/// fence has a gap where a road goes through it.
#[settings]
pub(crate) struct Along {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The drawn lines and polygons.
    shapes: Option<Selection>,
    /// The paths. Bridges get nothing.
    #[setting(default = [])]
    paths: Vec<Input<Paths>>,
    /// The kinds of those paths that count. Without any, all.
    #[setting(default = [])]
    kinds: Vec<String>,
    /// What to put there. Each spot draws one by weight.
    items: Vec<Prop>,
    /// Metres from one to the next.
    #[setting(default = 4, min = 0.05, max = 10000)]
    interval: f64,
    /// Whether they are pieces that meet end to end. A model is then `interval` long, about its origin. Pieces are scaled to
    /// fit between corners, and tilt with the ground.
    #[setting(default = false)]
    joined: bool,
    /// Which side of the line they are on, looking along it. A polygon's inside is on the left.
    #[setting(default = Middle)]
    side: Side,
    /// On a side, the metres from the path's edge, or from the drawn line.
    #[setting(default = 1.5, min = 0, max = 1000)]
    offset: f64,
    /// The degrees that each is turned toward the line, so that 90 faces it.
    #[setting(default = 0, min = -360, max = 360)]
    turn: Range,
    /// The share of the spots that are used.
    #[setting(default = 1, min = 0, max = 1)]
    chance: f32,
    /// A field that is under 0.5 where nothing may stand.
    mask: Option<Input<Field>>,
    /// Instances to keep clear of.
    #[setting(default = [])]
    avoid: Vec<Input<Instances>>,
    /// The water, the holes and the roads to keep clear of. Without this, the world's, with no verge.
    #[setting(default = "(verge: 0)")]
    clear_of: ClearOf,
}

/// A side of a line.
#[settings]
#[derive(Copy, PartialEq)]
enum Side {
    /// On the line itself.
    Middle,
    /// To its left.
    Left,
    /// To its right.
    Right,
    /// On each side.
    Both,
}

impl Stage for Along {
    type Output = Instances;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        setup.refuse_wrapping()?;
        if self.shapes.is_none() && self.paths.is_empty() {
            return Err(Error::new("give it `shapes` or `paths` to follow"));
        }
        let shapes = setup.optional_shapes(self.shapes.as_ref(), "shapes")?;
        shapes
            .iter()
            .try_for_each(|it| it.expect(&[Geometry::Line, Geometry::Polygon]))
            .map_err(|error| error.at("shapes"))?;
        let mut items = self.items.clone();
        for item in items.iter_mut().filter(|_| self.joined) {
            item.footprint.get_or_insert(Sides {
                east: self.interval,
                north: THICKNESS.max(2.0 * f64::from(item.collision)),
            });
        }
        let props = if self.joined {
            Props::of_items(items, Look::Fence, MAX_STRETCH)
        } else {
            Props::of_items(items, Look::Lamp, 1.0)
        }?;

        let world = setup.world();
        // A piece is judged at both its ends.
        let margin = if self.joined { self.interval / 2.0 } else { 0.0 } + world.step;
        let reach = Reach::metres(margin).at_step(world.step);
        let sight = margin + MITRE_LIMIT * self.offset;
        let clear_of = if self.side == Side::Middle {
            self.clear_of.but_for(&self.paths)
        } else {
            self.clear_of.clone()
        };
        let legend = props.legend().clone();
        let follower = Follower {
            paths: PathsOfKinds::new(setup, &self.paths, &self.kinds, Reach::metres(sight))?,
            ground: setup.read(&self.ground, reach),
            mask: self.mask.as_ref().map(|mask| setup.read(mask, reach)),
            clearances: Clearances::new(setup, &self.avoid, &clear_of, &legend, reach),
            key: setup.seed().key("spots"),
            extent: world.extent(),
            sea: world.sea_level.unwrap_or(f32::MIN),
            settings: self,
            shapes,
            props,
            margin,
            sight,
        };
        Ok(Job::area(move |context| Ok(follower.place(context))).with_legend(legend))
    }
}

/// The stage, ready to run.
struct Follower {
    settings: Along,
    shapes: Shapes,
    paths: PathsOfKinds,
    props: Props,
    ground: Handle<Field>,
    mask: Option<Handle<Field>>,
    clearances: Clearances,
    /// The metres beyond an area at which the ground is asked about, and at which a line can matter.
    margin: f64,
    sight: f64,
    key: Key,
    extent: Rect,
    sea: f32,
}

impl Follower {
    fn place(&self, context: &Context<'_>) -> Instances {
        let area = context.area().intersect(self.extent);
        let clearance = self.clearances.over(context, context.area().grow(self.margin));
        let drawn = self.shapes.near(context.area().grow(self.sight)).flat_map(|(_, feature)| {
            (0..).zip(feature.outlines()).map(|(ring, outline)| {
                (
                    self.key.with(feature.id()).with(ring),
                    outline.iter().map(|[x, y]| Vertex::new(*x, *y, 0.0, 0.0)).collect(),
                )
            })
        });
        let paths = self.paths.get(context).filter(|(_, path)| !path.spans);
        let lines =
            drawn
                .chain(paths.map(|(layer, path)| {
                    (self.key.with(path.id).with(layer as u64), path.vertices.to_vec())
                }));
        // 1 is the left.
        let sides: &[f64] = match self.settings.side {
            Side::Middle => &[0.0],
            Side::Left => &[1.0],
            Side::Right => &[-1.0],
            Side::Both => &[1.0, -1.0],
        };

        let mut instances = Vec::new();
        for (key, line) in lines {
            for side in sides {
                let line = shifted(&line, *side, self.settings.offset);
                let spans = if self.settings.joined {
                    pieces(&line, self.settings.interval)
                } else {
                    stations(&line, self.settings.interval)
                };
                for (number, span) in
                    (0..).zip(spans).filter(|(_, span)| area.contains(span.middle.x, span.middle.y))
                {
                    instances.extend(self.stand(
                        span,
                        *side,
                        key.at(number, *side as i64),
                        context,
                        &clearance,
                    ));
                }
            }
        }
        Instances::new(self.props.legend().clone(), instances)
    }

    /// What stands at a span, unless something is in its way.
    fn stand(
        &self,
        span: Span,
        side: f64,
        key: Key,
        context: &Context<'_>,
        clearance: &Clearance<'_>,
    ) -> Option<Instance> {
        let Along { joined, interval, turn, chance, .. } = self.settings;
        let ground = context.get(self.ground);
        let is_masked =
            self.mask.is_some_and(|mask| context.get(mask).sample(span.middle.x, span.middle.y) < 0.5);
        if is_masked || key.with(3).unit() >= chance {
            return None;
        }
        let number = self.props.draw(key);
        let turn = turn.at(key.with(4).unit()) * if side > 0.0 { -1.0 } else { 1.0 };
        let yaw = libm::atan2(span.heading.y, span.heading.x).to_degrees() + turn;
        let mut instance = self.props.instance(number, key, span.middle.into(), yaw as f32);

        let half_thickness =
            self.props.all()[number].footprint.map_or(0.0, |sides| sides.shorter() as f32 / 2.0);
        let radius = if joined { half_thickness } else { instance.collision };
        let height_at = |along: f64| {
            let DVec2 { x, y } = span.middle + span.heading * (along * span.length);
            let at = Location::new(x, y, ground.grid().step);
            let z = ground.sample_at(at);
            clearance.keep_clear(x, y, radius, &mut Placing)?;
            (z >= self.sea && !clearance.is_flooded(at, z)).then_some(z)
        };
        instance.z = height_at(0.0)?;
        if joined {
            // It runs from the ground at one end to the ground at the other.
            let [from, to] = [height_at(-0.5)?, height_at(0.5)?];
            let rise = f64::from(to - from);
            let length = libm::hypot(span.length, rise);
            instance.sink = instance.z - (from + to) / 2.0;
            instance.tilt = (-span.heading * rise / length).to_array().map(|part| part as f32 + 0.0);
            self.props.resize(
                &mut instance,
                number,
                Some((length / interval) as f32).filter(|scale| *scale <= MAX_STRETCH)?,
            );
        }
        Some(instance)
    }
}

/// Where one thing goes.
#[derive(Clone, Copy)]
struct Span {
    middle: DVec2,
    /// The unit vector along the line.
    heading: DVec2,
    /// In metres, for a piece.
    length: f64,
}

/// The line that runs `offset` metres from a path's edge on one `side`, or along its middle for a side of 0.
fn shifted(line: &[Vertex], side: f64, offset: f64) -> Vec<DVec2> {
    let mut line = line.to_vec();
    line.dedup_by_key(|vertex| vertex.point());
    let points: Vec<DVec2> = line.iter().map(|vertex| vertex.point().into()).collect();
    let last = points.len() - 1;
    if side == 0.0 || last == 0 {
        return points;
    }
    let normal = |stretch: usize| (points[stretch + 1] - points[stretch]).normalize().perp();
    let is_ring = points[0] == points[last];
    let moved = (0..=last).map(|at| {
        let before = normal(if at > 0 {
            at - 1
        } else if is_ring {
            last - 1
        } else {
            0
        });
        let after = normal(if at < last {
            at
        } else if is_ring {
            0
        } else {
            last - 1
        });
        let mitre = ((before + after) / (1.0 + before.dot(after)).max(1e-6)).clamp_length_max(MITRE_LIMIT);
        points[at] + side * (mitre * offset + mitre.normalize_or_zero() * f64::from(line[at].width) / 2.0)
    });
    let mut moved: Vec<DVec2> = moved.collect();
    moved.dedup();
    moved
}

fn length_of(line: &[DVec2]) -> f64 {
    line.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

/// The point and the heading at each of some rising distances along a line.
fn walk(line: &[DVec2], distances: impl Iterator<Item = f64>) -> impl Iterator<Item = (DVec2, DVec2)> {
    let mut stretch = 0;
    let mut passed = 0.0;
    distances.map(move |distance| {
        while stretch + 2 < line.len() && passed + line[stretch].distance(line[stretch + 1]) < distance {
            passed += line[stretch].distance(line[stretch + 1]);
            stretch += 1;
        }
        let heading = (line[stretch + 1] - line[stretch]).normalize();
        (line[stretch] + heading * (distance - passed), heading)
    })
}

/// A spot each `interval` metres, with as much left over at one end as at the other.
fn stations(line: &[DVec2], interval: f64) -> Vec<Span> {
    let length = length_of(line);
    let count = (length / interval).round();
    let first = (length - (count - 1.0) * interval) / 2.0;
    let distances = (0..count as u64).map(|number| first + number as f64 * interval);
    walk(line, distances).map(|(middle, heading)| Span { middle, heading, length: 0.0 }).collect()
}

/// Chords that meet end to end, as few as will do between each corner and the next, and none over `longest` metres.
fn pieces(line: &[DVec2], longest: f64) -> Vec<Span> {
    let is_corner = |at: &usize| {
        (line[*at] - line[at - 1]).normalize().dot((line[at + 1] - line[*at]).normalize()) < CORNER
    };
    let last = line.len() - 1;
    let ends: Vec<usize> = [0].into_iter().chain((1..last).filter(is_corner)).chain([last]).collect();
    let mut spans = Vec::new();
    for run in ends.windows(2).map(|ends| &line[ends[0]..=ends[1]]).filter(|run| run.len() > 1) {
        let length = length_of(run);
        // A hair less, so that a run of a whole number of pieces does not get one more.
        let count = (length / longest - 1e-9).ceil().max(1.0);
        let joints: Vec<DVec2> = walk(run, (0..=count as u64).map(|joint| length * joint as f64 / count))
            .map(|(at, _)| at)
            .collect();
        spans.extend(joints.windows(2).filter_map(|pair| {
            let chord = pair[1] - pair[0];
            Some(Span {
                middle: pair[0] + chord / 2.0,
                heading: chord.try_normalize()?,
                length: chord.length(),
            })
        }));
    }
    spans
}
