//! The `Formula` stage.
//!
//! `tokens` splits the text, and `parser` turns those straight into a `program` of `operations` on registers. Each register
//! holds a stretch of a row, so one instruction is one short loop that the compiler vectorises. `seam` looks for a step
//! where a wrapping world's edges join.

mod operations;
mod parser;
mod program;
mod seam;
mod tokens;

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use ecotone_core::shape::{Setting, Shape};
use ecotone_core::{Error, Expression, Field, Input, Job, Reach, Result, Setup, Stage, WorldInfo, settings};
use parser::Meaning;
use program::Source;

/// A field from a line of arithmetic, such as `h * 40 + 200 * smoothstep(900, 1200, hypot(x, y))`.
///
/// - **Names:** its `inputs`; `x` and `y` in metres; the pipeline's `constants`; `pi` and `tau`; and where the world has
///   them, `world_width`, `world_height` and `sea_level`.
/// - **Operators,** from the tightest: `^`; a sign or `!`; `*`, `/` and `%`; `+` and `-`; `<`, `<=`, `>`, `>=`, `==` and `!=`,
///   which give 1 or 0; `&&`; `||`.
/// - **Functions of one value:** `abs`, `sign`, `floor`, `ceil`, `round`, `fract`, `sqrt`, `exp`, `ln`, `log2`, `log10`, `tanh`,
///   and in radians `sin`, `cos`, `tan`, `asin`, `acos` and `atan`, with `radians` and `degrees` to convert.
/// - **Of more:** `min(a, b)`, `max(a, b)`, `pow(a, b)`, `mod(a, b)`, `hypot(a, b)`, `atan2(y, x)`, `clamp(v, low, high)`,
///   `lerp(a, b, t)`, `smoothstep(low, high, v)` and `if(test, a, b)`. `%` and `mod` have the sign of `b`.
///
/// It works in doubles, so `x` and `y` are exact far from the origin. What has no value, such as `1 / 0` or `sqrt(-1)`, is 0,
/// and the result stops at 10^12 either way. In a wrapping world, it must be the same on both sides of the join.
#[settings]
pub(crate) struct Formula {
    /// The fields and numbers that it names, such as `{"h": "hills"}`.
    #[setting(default = "{}")]
    inputs: BTreeMap<String, Operand>,
    /// The arithmetic, of up to 16,384 bytes and 64 brackets deep.
    formula: Expression,
}

/// A [`Param`](ecotone_core::Param) that keeps all of a number's digits.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(untagged)]
enum Operand {
    Number(f64),
    Field(Input<Field>),
}

impl Setting for Operand {
    fn shape() -> Shape {
        Shape::Param
    }
}

impl Formula {
    /// What each name stands for. An input hides a constant, and a constant one of the stage's own numbers.
    fn meanings(&self, world: WorldInfo) -> Result<BTreeMap<&str, Meaning>> {
        let own = [
            ("pi", Some(PI)),
            ("tau", Some(TAU)),
            ("world_width", world.bounds.map(|bounds| bounds.width())),
            ("world_height", world.bounds.map(|bounds| bounds.height())),
            ("sea_level", world.sea_level.map(f64::from)),
        ];
        let mut meanings =
            BTreeMap::from(own.map(|(name, value)| (name, value.map_or(Meaning::Lacking, Meaning::Number))));
        meanings.extend(
            self.formula
                .constants
                .iter()
                .map(|(name, value)| (name.as_str(), value.map_or(Meaning::Other, Meaning::Number))),
        );
        for (number, (name, input)) in self.inputs.iter().enumerate() {
            if !tokens::is_name(name) {
                let message = "a formula's names start with a letter, and have only letters, digits and `_`";
                return Err(Error::new(message).at(format!("inputs.{name}")));
            }
            meanings.insert(
                name,
                match input {
                    Operand::Number(value) => Meaning::Number(*value),
                    Operand::Field(_) => Meaning::Source(Source::Input(number)),
                },
            );
        }
        for (name, axis) in [("x", Source::X), ("y", Source::Y)] {
            if meanings.insert(name, Meaning::Source(axis)).is_some() {
                let message = format!(
                    "`{name}` is the position in a formula, so call the input or the constant something else"
                );
                return Err(Error::new(message).at(if self.inputs.contains_key(name) {
                    "inputs"
                } else {
                    "formula"
                }));
            }
        }
        Ok(meanings)
    }
}

impl Stage for Formula {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let world = setup.world();
        let (program, used) = parser::compile(&self.formula.text, &self.meanings(world)?)
            .map_err(|error| error.at("formula"))?;
        for name in self.inputs.keys().filter(|name| !used.contains(name.as_str())) {
            setup.warn(Error::new("the formula does not use it").at(format!("inputs.{name}")));
        }
        seam::check(&program, world).map_err(|error| error.at("formula"))?;
        let read = |(name, input): (&String, &Operand)| match input {
            Operand::Field(field) if used.contains(name.as_str()) => Some(setup.read(field, Reach::NONE)),
            _ => None,
        };
        let inputs: Vec<_> = self.inputs.iter().map(read).collect();
        Ok(Job::area(move |context| {
            let grid = context.grid();
            let fields: Vec<Field> = inputs
                .iter()
                .map(|input| input.map(|it| context.get(it).view(grid)).unwrap_or_default())
                .collect();
            Ok(program.field(grid, &fields, world.wrap, context.simd()))
        }))
    }
}
