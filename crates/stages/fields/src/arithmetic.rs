//! Stages whose value at a spot follows from their inputs at that spot.

use ecotone_core::math::{lerp, libm};
use ecotone_core::{
    Context, Error, Field, Input, Job, Param, ParamHandle, Reach, Result, Setup, Stage, Weights, settings,
};

/// Maps one range of a field's values onto another.
#[settings]
pub(crate) struct Remap {
    /// The field.
    input: Input<Field>,
    /// Two of its values.
    from: (Param, Param),
    /// What those two become. The greater may come first.
    to: (Param, Param),
    /// Whether values beyond `from` stop at the ends of `to`.
    #[setting(default = true)]
    clamp: bool,
    /// How it moves between the ends.
    #[setting(default = Linear)]
    curve: Easing,
}

/// The way from one end of a range to the other.
#[settings]
#[derive(Copy)]
enum Easing {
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
        if let (Param::Constant(start), Param::Constant(end)) = self.from
            && start == end
        {
            return Err(Error::new("its two values must differ").at("from"));
        }
        let input = setup.read(&self.input, Reach::NONE);
        let [from, to] = [&self.from, &self.to].map(|ends| [setup.param(&ends.0), setup.param(&ends.1)]);
        let is_bounded = self.clamp || matches!(self.curve, Easing::Smooth);
        let [least, most] = if is_bounded { [0.0, 1.0] } else { [f32::MIN, f32::MAX] };
        Ok(Job::area(move |context| {
            let shares = with_ends(context, context.get(input), from, |value, start, end| {
                // Where two fields meet, the range is a step.
                if start == end {
                    f32::from(value >= end)
                } else {
                    ((value - start) / (end - start)).clamp(least, most)
                }
            });
            let eased = match self.curve {
                Easing::Linear => shares,
                Easing::Smooth => shares.map(|t| t * t * (3.0 - 2.0 * t)),
                Easing::Power(power) => shares.map(|t| libm::powf(t.abs(), power).copysign(t)),
            };
            Ok(with_ends(context, &eased, to, |t, start, end| lerp(start, end, t)))
        }))
    }
}

/// Each value combined with the two ends of a range. Ends that are numbers, as most are, need no fields made of them.
fn with_ends(
    context: &Context<'_>,
    field: &Field,
    ends: [ParamHandle; 2],
    combine: impl Fn(f32, f32, f32) -> f32,
) -> Field {
    if let [ParamHandle::Constant(start), ParamHandle::Constant(end)] = ends {
        return field.map(|value| combine(value, start, end));
    }
    let [start, end] = ends.map(|end| context.field(end));
    Field::combine([field, &start, &end], context.simd(), |[value, start, end]| combine(value, start, end))
}

/// Combines two fields, or a field and a number. `Formula` does this and more.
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
