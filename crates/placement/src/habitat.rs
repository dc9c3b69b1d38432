//! Habitat suitability: how well a point meets a thing's needs.
//!
//! Each need is compiled to a test that gives 1 within its range, and falls smoothly to 0 over its soft edge.
//! A point's fit is the product of its tests.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    BiomeInstances, Context, Field, Handle, Input, Instances, Judge, Location, Placing, Range, Reach, Rect,
    Setup, Site,
};
use ecotone_sampling::Nearby;

use crate::need::Need;
use crate::obstacles::Obstacles;
use crate::reasons::{NEEDS_WATER, degrees, wrong_height, wrong_slope};

/// The most things to be near that are looked through one by one.
const MAX_CROWDING: usize = 256;

/// How well a spot suits a thing, from 0 to 1 in both parts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// By the ground, the fields and the instance's options. This decides what takes part in a draw.
    pub suits: f32,
    /// By nearness and the instance's density. This thins what was drawn.
    pub keeps: f32,
}

/// The values that a thing tolerates.
#[derive(Clone, Copy)]
struct Tolerance {
    within: Range,
    /// How far beyond each end the fit fades out.
    soft: f32,
}

impl Tolerance {
    fn hard(min: f64, max: f64) -> Self {
        Self { within: Range::new(min, max), soft: 0.0 }
    }

    /// A value's fit, from 0 to 1. `why` words a miss of the range that it is given.
    #[inline]
    fn weigh(self, value: f32, judge: &mut impl Judge, why: impl FnOnce(Range) -> String) -> f32 {
        let beyond = (self.within.min as f32 - value).max(value - self.within.max as f32);
        let fit = if beyond <= 0.0 { 1.0 } else { 1.0 - smoothstep(0.0, self.soft, beyond) };
        judge.hear(fit, || why(self.within));
        fit
    }
}

/// A [`Need`] with its inputs declared. Each `field` is a number in [`Habitats::fields`].
enum Test {
    Height(Tolerance),
    Slope(Tolerance),
    /// Without a field of depths, the depth is that under `sea`.
    Water {
        field: Option<usize>,
        sea: f32,
        depths: Tolerance,
    },
    Field {
        field: usize,
        name: String,
        values: Tolerance,
    },
    /// `targets` is a number in [`Habitats::targets`], and `name` what to call those.
    Near {
        targets: usize,
        name: String,
        distances: Tolerance,
    },
    Instance {
        of: Handle<BiomeInstances>,
        chose: Option<String>,
    },
}

/// The instances that something must be near.
struct Targets {
    layer: Handle<Instances>,
    /// For each kind in the layer's legend, whether it counts.
    counts: Vec<bool>,
    /// The metres beyond which none has any effect.
    max_distance: f64,
}

impl Targets {
    /// Those that count, ready to be searched from points in `area`.
    fn index(&self, context: &Context<'_>, area: Rect) -> TargetIndex {
        let counted = context.get(self.layer).iter().filter(|it| self.counts[usize::from(it.kind)]);
        let buckets = Obstacles::new(counted.clone().map(|it| [it.x, it.y, 0.0]), area, self.max_distance);
        if buckets.crowding() <= MAX_CROWDING {
            return TargetIndex::Buckets(buckets);
        }
        let sites = counted.map(|it| Site::new(it.id, it.kind, it.x, it.y, 0.0)).collect();
        TargetIndex::Tree(Nearby::new(sites).expect("a layer's instances have finite positions"))
    }
}

/// Buckets are quickest while few targets are in range of a point. Both give the same distances.
enum TargetIndex {
    Buckets(Obstacles),
    Tree(Nearby),
}

impl TargetIndex {
    /// See [`Obstacles::distance`].
    fn distance(&self, x: f64, y: f64, enough: f64) -> f64 {
        match self {
            Self::Buckets(buckets) => buckets.distance(x, y, enough),
            Self::Tree(tree) => {
                let nearest = tree.nearest([x, y], f64::MAX).map(|(site, _)| [site.x - x, site.y - y]);
                let square = nearest.map_or(f64::MAX, |[east, north]| east * east + north * north);
                if square > enough * enough { square.sqrt() } else { 0.0 }
            }
        }
    }
}

/// Turns needs into tests, and gathers the inputs that those read.
struct Compiler<'a> {
    sea: Option<f64>,
    water: Option<&'a Input<Field>>,
    reach: Reach,
    /// Whether to test [`Need::Near`].
    nearness: bool,
    fields: Vec<Handle<Field>>,
    targets: Vec<Targets>,
}

impl Compiler<'_> {
    /// The tests of one thing. In a world with a sea, the first keeps it out of that.
    fn tests(&mut self, setup: &mut Setup<'_>, needs: &[Need]) -> Vec<Test> {
        let lowest = self.sea.map(|sea| Test::Height(Tolerance::hard(min_height(needs, sea), f64::MAX)));
        lowest.into_iter().chain(needs.iter().filter_map(|need| self.test(setup, need))).collect()
    }

    fn test(&mut self, setup: &mut Setup<'_>, need: &Need) -> Option<Test> {
        Some(match *need {
            Need::Undersea => Test::Height(Tolerance::hard(f64::MIN, self.sea.unwrap_or(f64::MIN))),
            Need::Water { depth, soft } => Test::Water {
                field: self.water.map(|water| self.read(setup, water)),
                sea: self.sea.map_or(f32::MIN, |sea| sea as f32),
                depths: Tolerance { within: depth, soft },
            },
            Need::Height { within, soft } => Test::Height(Tolerance { within, soft }),
            Need::Slope { within, soft } => Test::Slope(Tolerance { within, soft }),
            Need::Field { ref of, within, soft } => Test::Field {
                field: self.read(setup, of),
                name: of.name().to_owned(),
                values: Tolerance { within, soft },
            },
            Need::Instance { ref of, ref chose } => {
                Test::Instance { of: setup.read(of, self.reach), chose: chose.clone() }
            }
            Need::Near { .. } if !self.nearness => return None,
            Need::Near { ref layer, ref kind, ref or, distance, soft } => {
                // If none is named, any will do.
                let kinds = Some(Vec::from_iter(kind.iter().chain(or).map(String::as_str)))
                    .filter(|it| !it.is_empty());
                Test::Near {
                    targets: self.read_targets(setup, layer, kinds.as_deref(), f64::from(distance + soft)),
                    name: kinds.map_or_else(|| format!("`{}`", layer.name()), |kinds| kinds.join(" or ")),
                    distances: Tolerance { within: Range::new(0.0, distance.into()), soft },
                }
            }
        })
    }

    /// Declares a field, and returns its number.
    fn read(&mut self, setup: &mut Setup<'_>, field: &Input<Field>) -> usize {
        self.fields.push(setup.read(field, self.reach));
        self.fields.len() - 1
    }

    /// Declares some kinds of a layer, or all, as things to be near, and returns their number.
    fn read_targets(
        &mut self,
        setup: &mut Setup<'_>,
        layer: &Input<Instances>,
        kinds: Option<&[&str]>,
        max_distance: f64,
    ) -> usize {
        let legend = setup.legend(layer);
        self.targets.push(Targets {
            counts: legend.names().map(|name| kinds.is_none_or(|kinds| kinds.contains(&name))).collect(),
            layer: setup.read(layer, self.reach.plus_metres(max_distance).plus_samples(1)),
            max_distance,
        });
        self.targets.len() - 1
    }
}

/// The lowest ground that a thing lives on. Unless it needs water, only a stated height takes it under the sea, and
/// a soft edge no deeper.
pub(crate) fn min_height(needs: &[Need], sea: f64) -> f64 {
    needs.iter().fold(sea, |lowest, need| match need {
        Need::Height { within, .. } => lowest.min(within.min),
        Need::Undersea | Need::Water { .. } => f64::MIN,
        _ => lowest,
    })
}

/// The needs of several things, with their inputs declared at one reach.
pub struct Habitats {
    ground: Handle<Field>,
    sea: Option<f64>,
    /// For each thing.
    tests: Vec<Vec<Test>>,
    fields: Vec<Handle<Field>>,
    targets: Vec<Targets>,
}

impl Habitats {
    /// `reach` is where they will be asked about. Without `nearness`, such needs count as met.
    pub fn new(
        setup: &mut Setup<'_>,
        ground: &Input<Field>,
        water: Option<&Input<Field>>,
        lists: &[Vec<Need>],
        reach: Reach,
        nearness: bool,
    ) -> Self {
        let sea = setup.world().sea_level.map(f64::from);
        let mut compiler = Compiler { sea, water, reach, nearness, fields: Vec::new(), targets: Vec::new() };
        let tests = lists.iter().map(|needs| compiler.tests(setup, needs)).collect();
        // A slope reads the next sample.
        let ground = setup.read(ground, reach.plus_samples(1));
        Self { ground, sea, tests, fields: compiler.fields, targets: compiler.targets }
    }

    /// Readies them for questions about points in `area`.
    pub fn over<'a>(&'a self, context: &'a Context<'_>, area: Rect) -> Habitat<'a> {
        Habitat {
            tests: &self.tests,
            sea: self.sea,
            ground: context.get(self.ground),
            fields: self.fields.iter().map(|field| context.get(*field)).collect(),
            targets: self.targets.iter().map(|targets| targets.index(context, area)).collect(),
            context,
        }
    }
}

/// A point on the ground, with what the tests of all things share there.
struct GroundPoint {
    x: f64,
    y: f64,
    /// Among the samples of every field, since all are read at one step.
    at: Location,
    z: f32,
}

/// [`Habitats`] over one area.
pub struct Habitat<'a> {
    tests: &'a [Vec<Test>],
    ground: &'a Field,
    sea: Option<f64>,
    fields: Vec<&'a Field>,
    targets: Vec<TargetIndex>,
    context: &'a Context<'a>,
}

impl Habitat<'_> {
    /// How well a point suits the thing with this number.
    pub fn fit(&self, thing: usize, x: f64, y: f64) -> Fit {
        self.weigh(thing, x, y, &mut Placing)
    }

    /// As [`Habitat::fit`], telling `judge` of each need.
    pub fn weigh<J: Judge>(&self, thing: usize, x: f64, y: f64, judge: &mut J) -> Fit {
        self.weigh_at(thing, &self.locate(x, y), judge)
    }

    /// What [`Habitat::fit`] gives at one point, for any thing. That is quicker than asking it of each.
    #[inline]
    pub fn fits(&self, x: f64, y: f64) -> impl Fn(usize) -> Fit {
        let point = self.locate(x, y);
        move |thing| self.weigh_at(thing, &point, &mut Placing)
    }

    #[inline(always)]
    fn locate(&self, x: f64, y: f64) -> GroundPoint {
        let at = Location::new(x, y, self.ground.grid().step);
        GroundPoint { x, y, at, z: self.ground.sample_at(at) }
    }

    #[inline(always)]
    fn weigh_at<J: Judge>(
        &self,
        thing: usize,
        &GroundPoint { x, y, at, z }: &GroundPoint,
        judge: &mut J,
    ) -> Fit {
        let mut fit = Fit { suits: 1.0, keeps: 1.0 };
        for test in &self.tests[thing] {
            match test {
                Test::Height(heights) => {
                    fit.suits *= heights.weigh(z, judge, |within| wrong_height(z, within, self.sea));
                }
                Test::Slope(slopes) => {
                    let (_, [east, north]) = self.ground.surface_at(at);
                    let slope = degrees(east * east + north * north);
                    fit.suits *= slopes.weigh(slope, judge, |within| wrong_slope(slope, within));
                }
                Test::Water { field, sea, depths } => {
                    let depth = match field {
                        Some(field) => self.fields[*field].sample_at(at),
                        None => sea - z,
                    };
                    fit.suits *= weigh_water(depth, *depths, judge);
                }
                Test::Field { field, name, values } => {
                    let value = self.fields[*field].sample_at(at);
                    fit.suits *= values.weigh(value, judge, |within| {
                        format!("`{name}` at {}", within.missed_by(value.into(), ""))
                    });
                }
                Test::Near { targets, name, distances } => {
                    let distance = self.targets[*targets].distance(x, y, distances.within.max) as f32;
                    fit.keeps *= distances
                        .weigh(distance, judge, |within| format!("no {name} within {} m", within.max as f32));
                }
                Test::Instance { of, chose } => {
                    let density = instance_density(self.context.get(*of), chose.as_ref(), x, y, judge);
                    fit.suits *= f32::from(density.is_some());
                    fit.keeps *= density.unwrap_or(0.0);
                }
            }
            if fit.suits == 0.0 && !J::ASKS {
                break;
            }
        }
        fit
    }
}

/// The fit of a depth of water. No soft edge reaches onto dry ground.
#[inline(always)]
fn weigh_water(depth: f32, depths: Tolerance, judge: &mut impl Judge) -> f32 {
    judge.hear(f32::from(depth > 0.0), || NEEDS_WATER.to_owned());
    if depth > 0.0 {
        depths.weigh(depth, judge, |within| {
            format!("the water's depth {}", within.missed_by(depth.into(), " m"))
        })
    } else {
        0.0
    }
}

/// The density of the biome instance at a point. `None` if there is none, or it did not choose `option`.
#[inline(always)]
fn instance_density(
    instances: &BiomeInstances,
    option: Option<&String>,
    x: f64,
    y: f64,
    judge: &mut impl Judge,
) -> Option<f32> {
    let here = instances
        .at(x, y)
        .filter(|here| option.is_none_or(|option| here.choices.values().any(|chosen| chosen == option)));
    let density = here.map(|here| here.density);
    judge.hear(density.unwrap_or(0.0), || match (here, option) {
        (Some(here), _) => format!("the density of {}", here.name),
        (None, Some(option)) => format!("no biome instance that chose `{option}` is here"),
        (None, None) => "no biome instance is here".to_owned(),
    });
    density
}
