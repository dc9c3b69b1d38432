//! Judges spots by their needs.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    BiomeInstances, Context, Field, Handle, Input, Instances, Judge, Location, Placing, Range, Reach, Rect,
    Setup,
};

use crate::Need;
use crate::obstacles::Obstacles;
use crate::words::{degrees, wrong_height, wrong_slope};

/// How well a spot suits a thing, from 0 to 1 in both parts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// By the ground, the fields and the instance's options. This decides what takes part in a draw.
    pub suits: f32,
    /// By nearness and the instance's density. This thins what was drawn.
    pub keeps: f32,
}

#[derive(Clone, Copy)]
struct Band(Range, f32);

impl Band {
    #[inline]
    fn weigh(self, value: f32, judge: &mut impl Judge, why: impl FnOnce(Range) -> String) -> f32 {
        let beyond = (self.0.min as f32 - value).max(value - self.0.max as f32);
        let fit = if beyond <= 0.0 { 1.0 } else { 1.0 - smoothstep(0.0, self.1, beyond) };
        judge.hear(fit, || why(self.0));
        fit
    }
}

enum Test {
    Height(Band),
    Slope(Band),
    /// Without a field of depths, that under this sea level.
    Water(Option<usize>, f32, Band),
    /// A number in `Habitats::fields`, and the field's name.
    Field(usize, String, Band),
    /// A number in `Habitats::near`, and what to call those.
    Near(usize, String, Band),
    Instance(Handle<BiomeInstances>, Option<String>),
}

/// The needs of several things, with their inputs declared at one reach.
pub struct Habitats {
    ground: Handle<Field>,
    sea: Option<f64>,
    tests: Vec<Vec<Test>>,
    fields: Vec<Handle<Field>>,
    /// Each layer that something must be near, which of its kinds count, and the farthest distance.
    near: Vec<(Handle<Instances>, Vec<bool>, f64)>,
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
        let (sea, mut near) = (setup.world().sea_level.map(f64::from), Vec::new());
        let mut fields = Vec::new();
        let mut read = |setup: &mut Setup<'_>, field: &Input<Field>| {
            fields.push(setup.read(field, reach));
            fields.len() - 1
        };
        let mut compile = |needs: &Vec<Need>| {
            // Without `Undersea`, only a stated height takes a thing under the sea, and a soft edge no deeper.
            let lowest = |floor: f64, need: &Need| match need {
                Need::Height { within, .. } => floor.min(within.min),
                Need::Undersea | Need::Water { .. } => f64::MIN,
                _ => floor,
            };
            let floor = sea.map(|sea| needs.iter().fold(sea, lowest));
            let mut tests =
                Vec::from_iter(floor.map(|floor| Test::Height(Band(Range::new(floor, f64::MAX), 0.0))));
            for need in needs {
                tests.push(match need {
                    Need::Undersea => Test::Height(Band(Range::new(f64::MIN, sea.unwrap_or(f64::MIN)), 0.0)),
                    Need::Water { depth, soft } => {
                        let sea = sea.map_or(f32::MIN, |sea| sea as f32);
                        Test::Water(water.map(|water| read(setup, water)), sea, Band(*depth, *soft))
                    }
                    Need::Height { within, soft } => Test::Height(Band(*within, *soft)),
                    Need::Slope { within, soft } => Test::Slope(Band(*within, *soft)),
                    Need::Field { of, within, soft } => {
                        Test::Field(read(setup, of), of.name().to_owned(), Band(*within, *soft))
                    }
                    Need::Instance { of, chose } => Test::Instance(setup.read(of, reach), chose.clone()),
                    Need::Near { .. } if !nearness => continue,
                    Need::Near { layer, kind, or, distance, soft } => {
                        let kinds = setup
                            .legend(layer)
                            .names()
                            .map(|name| {
                                kind.as_ref()
                                    .is_none_or(|kind| kind == name || or.iter().any(|kind| kind == name))
                            })
                            .collect();
                        let farthest = f64::from(distance + soft);
                        near.push((
                            setup.read(layer, reach.plus_metres(farthest).plus_samples(1)),
                            kinds,
                            farthest,
                        ));
                        let named: Vec<&str> = kind.iter().chain(or).map(String::as_str).collect();
                        let what =
                            kind.as_ref().map_or(format!("`{}`", layer.name()), |_| named.join(" or "));
                        Test::Near(near.len() - 1, what, Band(Range::new(0.0, f64::from(*distance)), *soft))
                    }
                });
            }
            tests
        };
        let tests = lists.iter().map(&mut compile).collect();
        Self { ground: setup.read(ground, reach.plus_samples(1)), sea, tests, fields, near }
    }

    /// Readies them for questions about points in `area`.
    pub fn over<'a>(&'a self, context: &'a Context<'_>, area: Rect) -> Habitat<'a> {
        let index = |(layer, kinds, farthest): &(Handle<Instances>, Vec<bool>, f64)| {
            let wanted = context.get(*layer).iter().filter(|instance| kinds[usize::from(instance.kind)]);
            Obstacles::new(wanted.map(|instance| [instance.x, instance.y, 0.0]), area, *farthest)
        };
        Habitat {
            tests: &self.tests,
            sea: self.sea,
            ground: context.get(self.ground),
            fields: self.fields.iter().map(|field| context.get(*field)).collect(),
            near: self.near.iter().map(index).collect(),
            context,
        }
    }
}

struct Spot {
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
    near: Vec<Obstacles>,
    context: &'a Context<'a>,
}

impl Habitat<'_> {
    /// How well a point suits the thing with this number.
    pub fn fit(&self, thing: usize, x: f64, y: f64) -> Fit {
        self.weigh(thing, x, y, &mut Placing)
    }

    /// As [`Habitat::fit`], telling `judge` of each need.
    pub fn weigh<J: Judge>(&self, thing: usize, x: f64, y: f64, judge: &mut J) -> Fit {
        self.weigh_at(thing, &self.spot(x, y), judge)
    }

    /// What [`Habitat::fit`] gives at one point, for any thing. That is quicker than asking it of each.
    #[inline]
    pub fn fits(&self, x: f64, y: f64) -> impl Fn(usize) -> Fit {
        let spot = self.spot(x, y);
        move |thing| self.weigh_at(thing, &spot, &mut Placing)
    }

    #[inline(always)]
    fn spot(&self, x: f64, y: f64) -> Spot {
        let at = Location::new(x, y, self.ground.grid().step);
        Spot { x, y, at, z: self.ground.sample_at(at) }
    }

    #[inline(always)]
    fn weigh_at<J: Judge>(&self, thing: usize, &Spot { x, y, at, z }: &Spot, judge: &mut J) -> Fit {
        let mut fit = Fit { suits: 1.0, keeps: 1.0 };
        for test in &self.tests[thing] {
            match test {
                Test::Height(band) => {
                    fit.suits *= band.weigh(z, judge, |within| wrong_height(z, within, self.sea));
                }
                Test::Slope(band) => {
                    let (_, [east, north]) = self.ground.surface_at(at);
                    let slope = degrees(east * east + north * north);
                    fit.suits *= band.weigh(slope, judge, |within| wrong_slope(slope, within));
                }
                Test::Water(water, sea, band) => {
                    let depth = match water {
                        Some(water) => self.fields[*water].sample_at(at),
                        None => sea - z,
                    };
                    judge.hear(f32::from(depth > 0.0), || "it needs water".to_owned());
                    let why =
                        |within: Range| format!("the water's depth {}", within.missed_by(depth.into(), " m"));
                    fit.suits *= if depth > 0.0 { band.weigh(depth, judge, why) } else { 0.0 };
                }
                Test::Field(field, name, band) => {
                    let value = self.fields[*field].sample_at(at);
                    let why = |within: Range| format!("`{name}` at {}", within.missed_by(value.into(), ""));
                    fit.suits *= band.weigh(value, judge, why);
                }
                Test::Near(index, what, band) => {
                    let distance = self.near[*index].distance(x, y, band.0.max) as f32;
                    fit.keeps *=
                        band.weigh(distance, judge, |near| format!("no {what} within {} m", near.max as f32));
                }
                Test::Instance(instances, option) => {
                    let here = self.context.get(*instances).at(x, y);
                    let here = here.filter(|here| {
                        option
                            .as_ref()
                            .is_none_or(|option| here.choices.values().any(|chosen| chosen == option))
                    });
                    let density = here.map_or(0.0, |here| here.density);
                    judge.hear(density, || match (here, option) {
                        (Some(here), _) => format!("the density of {}", here.name),
                        (None, Some(option)) => format!("no biome instance that chose `{option}` is here"),
                        (None, None) => "no biome instance is here".to_owned(),
                    });
                    fit.suits *= f32::from(here.is_some());
                    fit.keeps *= density;
                }
            }
            if fit.suits == 0.0 && !J::ASKS {
                break;
            }
        }
        fit
    }
}
