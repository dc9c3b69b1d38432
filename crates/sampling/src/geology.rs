//! Beds of rock, which erosion, cliffs, textures and caves all go by.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{Colour, Entry, Error, Legend, Mix, Param, ParamHandle, Reach, Result, Setup, settings};

/// Beds of rock, which repeat upward and downward. Make it a constant, and give that to each stage that takes one.
#[settings]
pub struct Geology {
    /// The beds, from the lowest up. Those of one name are one class.
    beds: Vec<Bed>,
    /// The height of the first bed's bottom. A field makes them dip and fold: noise of 2000 m, remapped to 200 m each way, has dips
    /// of up to 25 degrees or so.
    #[setting(default = 0)]
    base: Param,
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
    /// How steeply it stands, and how well it resists streams, beside the others. Under 1, it is soft.
    #[setting(default = 1, min = 0.01, max = 1000)]
    hardness: f32,
}

impl Geology {
    /// Its beds, and the height of their base out to a reach.
    pub fn declare(&self, setup: &mut Setup<'_>, reach: Reach) -> Result<(Column, ParamHandle)> {
        if self.beds.is_empty() {
            return Err(Error::new("list at least one").at("geology.beds"));
        }
        let mut entries: Vec<Entry> = self.beds.iter().map(|bed| Entry::new(&bed.name, bed.colour)).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        let base = match &self.base {
            Param::Field(input) => ParamHandle::Field(setup.read(input, reach)),
            constant => setup.param(constant),
        };
        Ok((Column::new(self.beds.clone(), Legend::new(entries)?), base))
    }
}

/// One cycle of the beds. Its methods take heights above their base.
///
/// A slope crosses a bed in a distance that goes by its thickness over its hardness. So each bed gets that share of
/// the cycle's heights before ledges are cut, and is then stretched to its true thickness.
#[derive(Clone)]
pub struct Column {
    beds: Vec<Bed>,
    legend: Legend,
    classes: Vec<u16>,
    /// The bottom of each bed and the top of the last, from 0.
    contacts: Vec<f32>,
    /// The same before the ledges are cut.
    uncut: Vec<f32>,
}

impl Column {
    fn new(beds: Vec<Bed>, legend: Legend) -> Self {
        let sums = |share: fn(&Bed) -> f32| {
            let mut sums = vec![0.0];
            beds.iter().for_each(|bed| sums.push(sums[sums.len() - 1] + share(bed)));
            sums
        };
        let contacts = sums(|bed| bed.thickness);
        let runs = sums(|bed| bed.thickness / bed.hardness);
        let uncut = runs.iter().map(|run| run / runs[beds.len()] * contacts[beds.len()]).collect();
        let classes = beds.iter().map(|bed| legend.find(&bed.name).unwrap_or(0)).collect();
        Self { beds, legend, classes, contacts, uncut }
    }

    /// The beds' classes.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The bed that a height is in by some bounds, and its height within the cycle.
    #[inline(always)]
    fn locate(&self, bounds: &[f32], height: f32) -> (usize, f32) {
        let within = self.within(height);
        (bounds[1..self.beds.len()].iter().filter(|bound| **bound <= within).count(), within)
    }

    /// A height within its cycle.
    #[inline(always)]
    fn within(&self, height: f32) -> f32 {
        /// From here on, every `f32` is whole.
        const WHOLE: f32 = 8_388_608.0;
        let cycle = self.contacts[self.beds.len()];
        let cycles = height / cycle;
        let toward_zero = if cycles.abs() < WHOLE { cycles as i32 as f32 } else { cycles };
        (height - cycle * (toward_zero - f32::from(cycles < toward_zero))).clamp(0.0, cycle)
    }

    /// The hardness of the bed at a height, and the share of the way up that bed.
    #[inline]
    pub fn hardness(&self, height: f32) -> (f32, f32) {
        let (bed, within) = self.locate(&self.contacts, height);
        (self.beds[bed].hardness, (within - self.contacts[bed]) / self.beds[bed].thickness)
    }

    /// The metres that ledges add to a height.
    #[inline]
    pub fn lift(&self, height: f32) -> f32 {
        let (bed, within) = self.locate(&self.uncut, height);
        let share =
            (within - self.uncut[bed]) / (self.uncut[bed + 1] - self.uncut[bed]).max(f32::MIN_POSITIVE);
        self.contacts[bed] + share.min(1.0) * self.beds[bed].thickness - within
    }

    /// What [`Column::exposed`] gives, for heights that mostly lie in the same bed as the one before.
    #[inline]
    pub fn exposure(&self, blend: f32) -> impl FnMut(f32) -> (Mix, f32) {
        // The last bed's contacts, and what lies further from them than any blend reaches.
        let (mut bottom, mut top, mut pure) = (0.0, 0.0, (Mix::default(), 0.0));
        move |height| {
            let within = self.within(height);
            if within - bottom > blend / 2.0 && top - within > blend / 2.0 {
                return pure;
            }
            let (bed, _) = self.locate(&self.contacts, height);
            (bottom, top) = (self.contacts[bed], self.contacts[bed + 1]);
            pure = (Mix::pure(self.classes[bed]), self.beds[bed].hardness);
            self.exposed(height, blend)
        }
    }

    /// The classes and the hardness at a height, where each bed fades into the next over `blend` metres.
    #[inline(always)]
    pub fn exposed(&self, height: f32, blend: f32) -> (Mix, f32) {
        let ((bed, within), count) = (self.locate(&self.contacts, height), self.beds.len());
        let [below, above] = [within - self.contacts[bed], self.contacts[bed + 1] - within];
        let under = if bed == 0 { count - 1 } else { bed - 1 };
        let over = if bed + 1 == count { 0 } else { bed + 1 };
        let (other, gap) = if below < above { (under, below) } else { (over, above) };
        let half = blend.min(self.beds[bed].thickness).min(self.beds[other].thickness) / 2.0;
        let (own, hardness) = (Mix::pure(self.classes[bed]), self.beds[bed].hardness);
        if gap >= half {
            return (own, hardness);
        }
        let share = smoothstep(half, -half, gap);
        (own.lerp(Mix::pure(self.classes[other]), share), lerp(hardness, self.beds[other].hardness, share))
    }
}
