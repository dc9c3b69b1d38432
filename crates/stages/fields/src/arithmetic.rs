//! Stages whose value at a spot follows from their inputs at that spot.

use ecotone_core::math::{lerp, libm};
use ecotone_core::{Error, Field, Input, Job, Param, Reach, Result, Setup, Stage, Weights, settings};

/// Maps one range of a field's values onto another.
#[settings]
pub(crate) struct Remap {
    /// The field.
    input: Input<Field>,
    /// Two of its values.
    from: (f32, f32),
    /// What those two become. The greater may come first.
    to: (f32, f32),
    /// Whether values beyond `from` stop at the ends of `to`.
    #[setting(default = true)]
    clamp: bool,
    /// How it moves between the ends.
    #[setting(default = Linear)]
    curve: Curve,
}

/// The way from one end of a range to the other.
#[settings]
#[derive(Copy)]
enum Curve {
    /// Evenly.
    Linear,
    /// Slowly at both ends, and never beyond them.
    Smooth,
    /// The share of the way, to this power. Above 1, it makes wide lowlands and sharp peaks.
    Power(#[setting(min = 0.01, max = 100)] f32),
}

impl Stage for Remap {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let Self { from, to, clamp, curve, .. } = self;
        if from.0 == from.1 {
            return Err(Error::new("its two values must differ").at("from"));
        }
        let input = setup.read(&self.input, Reach::NONE);
        let (least, most) =
            if clamp || matches!(curve, Curve::Smooth) { (0.0, 1.0) } else { (f32::MIN, f32::MAX) };
        let share = move |value: f32| ((value - from.0) / (from.1 - from.0)).clamp(least, most);
        Ok(Job::area(move |context| {
            let input = context.get(input);
            Ok(match curve {
                Curve::Linear => input.map(|value| lerp(to.0, to.1, share(value))),
                Curve::Smooth => input.map(share).map(|t| lerp(to.0, to.1, t * t * (3.0 - 2.0 * t))),
                Curve::Power(power) => {
                    input.map(share).map(|t| lerp(to.0, to.1, libm::powf(t.abs(), power).copysign(t)))
                }
            })
        }))
    }
}

/// Combines two fields, or a field and a number.
#[settings]
pub(crate) struct Math {
    /// The first.
    a: Param,
    /// What to do.
    op: Operation,
    /// The second.
    b: Param,
}

/// Arithmetic on two values.
#[settings]
enum Operation {
    /// a + b.
    Add,
    /// a - b.
    Subtract,
    /// a times b.
    Multiply,
    /// a over b, and 0 where b is 0.
    Divide,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// How far apart they are.
    Difference,
}

impl Stage for Math {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let (a, b) = (setup.param(&self.a), setup.param(&self.b));
        Ok(Job::area(move |context| {
            let (a, b) = (context.field(a), context.field(b));
            Ok(match self.op {
                Operation::Add => a.zip(&b, |a, b| a + b),
                Operation::Subtract => a.zip(&b, |a, b| a - b),
                Operation::Multiply => a.zip(&b, |a, b| a * b),
                Operation::Divide => a.zip(&b, |a, b| if b == 0.0 { 0.0 } else { a / b }),
                // `f32::min` may give either of 0 and -0, by platform.
                Operation::Min => a.zip(&b, |a, b| if b < a { b } else { a }),
                Operation::Max => a.zip(&b, |a, b| if b > a { b } else { a }),
                Operation::Difference => a.zip(&b, |a, b| (a - b).abs()),
            })
        }))
    }
}

/// Fades from one field to another.
#[settings]
pub(crate) struct Blend {
    /// The value where `by` is 0 or less.
    a: Param,
    /// The value where `by` is 1 or more.
    b: Param,
    /// The share of `b`.
    by: Param,
}

impl Stage for Blend {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let params = [&self.a, &self.b, &self.by].map(|param| setup.param(param));
        Ok(Job::area(move |context| {
            let [a, b, by] = params.map(|param| context.field(param));
            Ok(a.zip(&b, |a, b| (a, b))
                .zip(&by, |(a, b), by| if by >= 1.0 { b } else { lerp(a, b, by.clamp(0.0, 1.0)) }))
        }))
    }
}

/// A field with a value for each biome, mixed where biomes blend. It makes biome masks, and lets any
/// parameter that takes a field differ by biome.
#[settings]
pub(crate) struct PerBiome {
    /// The biomes.
    biomes: Input<Weights>,
    /// The value of a biome that has no section.
    #[setting(default = 0)]
    otherwise: f32,
}

impl Stage for PerBiome {
    type Output = Field;
    type Section = f32;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let sections = setup.sections::<Self>(&setup.legend(&self.biomes))?;
        let values: Vec<f32> = sections.into_iter().map(|value| value.unwrap_or(self.otherwise)).collect();
        let biomes = setup.read(&self.biomes, Reach::NONE);
        Ok(Job::area(move |context| Ok(context.get(biomes).mean(|class| values[usize::from(class)]))))
    }
}
