//! Stages that cut slopes into steps: even `Terraces`, and the ledges that `Strata` of hard and soft rock make.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{
    Colour, Entry, Error, Field, Input, Job, Legend, Mix, Param, Reach, Result, Role, Setup, Stage, Weights,
    settings,
};

/// Cuts slopes into level treads with risers between them.
#[settings]
pub(crate) struct Terraces {
    /// The heights.
    input: Input<Field>,
    /// The metres from one tread to the next. Where a field makes it 0 or less, there are none.
    #[setting(min = 0.001)]
    height: Param,
    /// The share of each step's width that its riser takes. Near 0 it is a wall.
    #[setting(default = 0.3, min = 0, max = 1)]
    riser: Param,
    /// The height of one of the treads. Noise makes them waver.
    #[setting(default = 0)]
    offset: Param,
    /// The share of the change that is made: none where it is 0, and all where it is 1.
    #[setting(default = 1, min = 0, max = 1)]
    mask: Param,
}

impl Stage for Terraces {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.input, Reach::NONE);
        let params = [&self.height, &self.riser, &self.offset, &self.mask].map(|param| setup.param(param));
        Ok(Job::area(move |context| {
            let [height, riser, offset, mask] = params.map(|param| context.field(param));
            let fields = [context.get(input), &height, &riser, &offset, &mask];
            Ok(Field::combine(fields, context.simd(), terraced))
        }))
    }
}

/// Each riser stands halfway between two treads, so that as much is filled as is cut.
#[inline(always)]
fn terraced([ground, height, riser, offset, mask]: [f32; 5]) -> f32 {
    let steps = (ground - offset) / height;
    let half = riser.clamp(0.0, 1.0) / 2.0;
    let stepped =
        offset + height * (steps.floor() + smoothstep(0.5 - half, 0.5 + half, steps - steps.floor()));
    if height > 1e-6 { fade(ground, stepped, mask) } else { ground }
}

/// Exactly `after` where the mask is full, so that a tread is level.
#[inline(always)]
fn fade(before: f32, after: f32, mask: f32) -> f32 {
    if mask >= 1.0 { after } else { lerp(before, after, mask.clamp(0.0, 1.0)) }
}

/// Level beds of rock, which repeat upward and downward. Hard ones stand as cliffs, and soft ones wear back to benches.
///
/// `height` is the ground with those ledges, `beds` says which bed is at its surface, and `hardness` suits `Erosion`.
/// To colour a finished ground, give it to a second `Strata` with `ledges: 0`, and that one's `beds` to `Textures` as its `bedrock`.
#[settings]
pub(crate) struct Strata {
    /// The heights.
    input: Input<Field>,
    /// The beds, from the lowest up. Those of one name are one class.
    beds: Vec<Bed>,
    /// The height of the first bed's bottom. A field tilts or folds them.
    #[setting(default = 0)]
    base: Param,
    /// How far slopes are cut into ledges, from 0 to 1.
    #[setting(default = 1, min = 0, max = 1)]
    ledges: Param,
    /// The metres of height over which one bed's colour fades into the next's.
    #[setting(default = 1, min = 0)]
    blend: f32,
}

/// One layer of rock.
#[settings]
struct Bed {
    /// Its name in the output.
    name: String,
    /// Its colour in pictures.
    colour: Colour,
    /// In metres.
    #[setting(min = 0.01, max = 100000)]
    thickness: f32,
    /// How steeply it stands, beside the others.
    #[setting(default = 1, min = 0.01, max = 1000)]
    hardness: f32,
}

/// One cycle of the beds.
///
/// A slope crosses a bed in a distance that goes by its thickness over its hardness. So each bed gets that share of
/// the cycle's heights before the ledges are cut, and is then stretched to its true thickness.
struct Column {
    beds: Vec<Bed>,
    classes: Vec<u16>,
    /// The bottom of each bed and the top of the last, from 0.
    contacts: Vec<f32>,
    /// The same before the ledges are cut.
    uncut: Vec<f32>,
    blend: f32,
}

impl Column {
    fn new(beds: Vec<Bed>, legend: &Legend, blend: f32) -> Self {
        let sums = |share: fn(&Bed) -> f32| {
            let mut sums = vec![0.0];
            beds.iter().for_each(|bed| sums.push(sums[sums.len() - 1] + share(bed)));
            sums
        };
        let contacts = sums(|bed| bed.thickness);
        let runs = sums(|bed| bed.thickness / bed.hardness);
        let uncut = runs.iter().map(|run| run / runs[beds.len()] * contacts[beds.len()]).collect();
        let classes = beds.iter().map(|bed| legend.find(&bed.name).unwrap_or(0)).collect();
        Self { beds, classes, contacts, uncut, blend }
    }

    /// For a height above the base: the bed that it is in by some bounds, and its height within the cycle.
    fn locate(&self, bounds: &[f32], height: f32) -> (usize, f32) {
        let within = height.rem_euclid(self.contacts[self.beds.len()]);
        (bounds.partition_point(|bound| *bound <= within).clamp(1, self.beds.len()) - 1, within)
    }

    /// The metres that the ledges add to a height above the base.
    fn lift(&self, height: f32) -> f32 {
        let (bed, within) = self.locate(&self.uncut, height);
        let share =
            (within - self.uncut[bed]) / (self.uncut[bed + 1] - self.uncut[bed]).max(f32::MIN_POSITIVE);
        self.contacts[bed] + share.min(1.0) * self.beds[bed].thickness - within
    }

    /// The bed at a height above the base, its neighbour across the nearer contact, and that one's share.
    fn exposed(&self, height: f32) -> ([usize; 2], f32) {
        let (bed, within) = self.locate(&self.contacts, height);
        let [below, above] = [within - self.contacts[bed], self.contacts[bed + 1] - within];
        let count = self.beds.len();
        let (other, gap) =
            if below < above { ((bed + count - 1) % count, below) } else { ((bed + 1) % count, above) };
        let half = self.blend.min(self.beds[bed].thickness).min(self.beds[other].thickness) / 2.0;
        ([bed, other], if gap < half { smoothstep(half, -half, gap) } else { 0.0 })
    }
}

impl Stage for Strata {
    type Output = (Field, Weights, Field);
    type Section = ();

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["height", "beds", "hardness"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), None, None];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        if self.beds.is_empty() {
            return Err(Error::new("list at least one").at("beds"));
        }
        let mut entries: Vec<Entry> = self.beds.iter().map(|bed| Entry::new(&bed.name, bed.colour)).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        let legend = Legend::new(entries)?;
        let column = Column::new(self.beds, &legend, self.blend);
        let input = setup.read(&self.input, Reach::NONE);
        let params = [&self.base, &self.ledges].map(|param| setup.param(param));
        let own_legend = legend.clone();
        let job = Job::area(move |context| {
            let [base, ledges] = params.map(|param| context.field(param));
            let heights = Field::combine(
                [context.get(input), &base, &ledges],
                context.simd(),
                |[ground, base, ledges]| ground + ledges.clamp(0.0, 1.0) * column.lift(ground - base),
            );
            if !context.wants(1) && !context.wants(2) {
                return Ok((heights, Weights::new(own_legend.clone(), Default::default()), Field::default()));
            }
            let exposed = heights.zip(&base, |height, base| column.exposed(height - base));
            let mixes = exposed.map(|(beds, share)| {
                let [own, other] = beds.map(|bed| Mix::pure(column.classes[bed]));
                own.lerp(other, share)
            });
            let hardness = exposed.map(|([own, other], share)| {
                lerp(column.beds[own].hardness, column.beds[other].hardness, share)
            });
            Ok((heights, Weights::new(own_legend.clone(), mixes), hardness))
        });
        Ok(job.with_legends([Legend::default(), legend, Legend::default()]))
    }
}
