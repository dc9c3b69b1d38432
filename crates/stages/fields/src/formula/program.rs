//! A compiled formula: a list of instructions on registers, and the loop that runs it.

use std::convert::identity;
use std::ops::Range;

use ecotone_core::{Field, Grid, Simd, Wrap};

use super::operations::Operation;

/// The samples of a row that a register holds. A few dozen registers then fit the fastest cache.
pub(super) const LANES: usize = 128;
/// No result is further from 0, as no setting is, so that later stages' sums and products stay finite.
const MAX_RESULT: f32 = 1e12;

/// What differs from spot to spot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    X,
    Y,
    /// By its number among the stage's inputs.
    Input(usize),
}

/// What a part of a formula comes to while that is compiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Number(f64),
    Register(usize),
}

struct Instruction {
    operation: Operation,
    /// It is none of the operands.
    result: usize,
    /// The first stands in for those that the operation does not take.
    operands: [usize; 3],
}

#[derive(Default)]
pub(super) struct Program {
    /// The number that each register starts with. That of a constant never changes.
    starts: Vec<f64>,
    constants: Vec<usize>,
    /// Each source with its register, and the bytes of the formula that first name it.
    pub(super) sources: Vec<(Source, usize, Range<usize>)>,
    /// The registers for partial results that hold one now, and those that are free again.
    busy: Vec<usize>,
    free: Vec<usize>,
    instructions: Vec<Instruction>,
    result: usize,
}

/// Compiling.
impl Program {
    pub(super) fn source(&mut self, source: Source, bytes: Range<usize>) -> Value {
        let known = self.sources.iter().find(|(own, ..)| *own == source).map(|(_, register, _)| *register);
        Value::Register(known.unwrap_or_else(|| {
            let register = self.new_register(0.0);
            self.sources.push((source, register, bytes));
            register
        }))
    }

    /// Adds an operation, unless it is of numbers alone and can be done at once. Its operands cannot be used again.
    pub(super) fn push(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let padded = [0, 1, 2].map(|at| *operands.get(at).unwrap_or(&operands[0]));
        match (operation, padded) {
            (_, [Value::Number(a), Value::Number(b), Value::Number(c)]) => {
                let mut result = [0.0];
                operation.apply(&mut result, [&[a], &[b], &[c]], identity);
                return Value::Number(result[0]);
            }
            // The commonest powers, which are then on the vector path.
            (Operation::Power, [base, Value::Number(2.0), _]) => {
                return self.push(Operation::Multiply, &[base, base]);
            }
            (Operation::Power, [base, Value::Number(0.5), _]) => return self.push(Operation::Sqrt, &[base]),
            _ => {}
        }
        let operands = padded.map(|value| self.register(value));
        let result = self.free.pop().unwrap_or_else(|| self.new_register(0.0));
        self.free.extend(self.busy.extract_if(.., |register| operands.contains(register)));
        self.busy.push(result);
        self.instructions.push(Instruction { operation, result, operands });
        Value::Register(result)
    }

    pub(super) fn finish(mut self, result: Value) -> Self {
        self.result = self.register(result);
        self
    }

    fn register(&mut self, value: Value) -> usize {
        let number = match value {
            Value::Register(register) => return register,
            Value::Number(number) => number,
        };
        let known =
            self.constants.iter().find(|register| self.starts[**register].to_bits() == number.to_bits());
        known.copied().unwrap_or_else(|| {
            self.constants.push(self.starts.len());
            self.new_register(number)
        })
    }

    fn new_register(&mut self, start: f64) -> usize {
        self.starts.push(start);
        self.starts.len() - 1
    }
}

/// Running.
impl Program {
    pub(super) fn registers(&self) -> Vec<Vec<f64>> {
        self.starts.iter().map(|start| vec![*start; LANES]).collect()
    }

    /// Fills up to [`LANES`] results. `load` gives a source's value for each.
    #[inline(always)]
    pub(super) fn run(
        &self,
        registers: &mut [Vec<f64>],
        results: &mut [f32],
        load: impl Fn(Source, &mut [f64]),
    ) {
        let count = results.len();
        for (source, register, _) in &self.sources {
            load(*source, &mut registers[*register][..count]);
        }
        for Instruction { operation, result, operands: [a, b, c] } in &self.instructions {
            let mut values = std::mem::take(&mut registers[*result]);
            operation.apply(&mut values[..count], [&registers[*a], &registers[*b], &registers[*c]], identity);
            registers[*result] = values;
        }
        for (result, value) in results.iter_mut().zip(&registers[self.result]) {
            *result = finished(*value);
        }
    }

    /// Its value at each sample of a grid, given each input that it uses on that grid.
    pub(super) fn field(&self, grid: Grid, inputs: &[Field], wrap: Wrap, simd: Simd) -> Field {
        let eastings: Vec<f64> =
            (0..grid.width).map(|column| wrapped(grid.x(column), wrap.x, grid.step)).collect();
        let lone_operation = self.lone_operation();
        let mut registers = self.registers();
        let mut values = Vec::with_capacity(grid.len());
        for number in (0..grid.height).filter(|_| grid.width > 0) {
            let northing = wrapped(grid.y(number), wrap.y, grid.step);
            // The kernels fill a slice: `Vec::extend` may not be inlined, and its loop would miss the instruction set.
            values.resize((number + 1) * grid.width, 0.0);
            let row = &mut values[number * grid.width..];
            simd.run(
                #[inline(always)]
                || match lone_operation {
                    Some((operation, operands)) => {
                        operation.apply(row, operands.map(|it| inputs[it].row(number)), finished)
                    }
                    None => self
                        .run_row(&mut registers, row, &eastings, northing, |input| inputs[input].row(number)),
                },
            );
        }
        Field::new(grid, values)
    }

    /// The operation and its inputs, if it is one on fields alone. That needs no registers, which would cost more than it does.
    fn lone_operation(&self) -> Option<(Operation, [usize; 3])> {
        let [Instruction { operation, operands, .. }] = &self.instructions[..] else { return None };
        let input = |register: usize| match self.sources.iter().find(|(_, own, _)| *own == register)? {
            (Source::Input(input), ..) => Some(*input),
            _ => None,
        };
        Some((*operation, [input(operands[0])?, input(operands[1])?, input(operands[2])?]))
    }

    #[inline(always)]
    fn run_row<'a>(
        &self,
        registers: &mut [Vec<f64>],
        row: &mut [f32],
        eastings: &[f64],
        northing: f64,
        row_of: impl Fn(usize) -> &'a [f32],
    ) {
        for (first, results) in (0..).step_by(LANES).zip(row.chunks_mut(LANES)) {
            self.run(
                registers,
                results,
                #[inline(always)]
                |source, values| match source {
                    Source::X => values.copy_from_slice(&eastings[first..first + values.len()]),
                    Source::Y => values.fill(northing),
                    Source::Input(input) => {
                        for (value, sample) in values.iter_mut().zip(&row_of(input)[first..]) {
                            *value = f64::from(*sample);
                        }
                    }
                },
            );
        }
    }
}

/// A result as a finite sample. Adding 0 leaves no -0.
#[inline(always)]
fn finished(value: f64) -> f32 {
    let value = (value as f32).clamp(-MAX_RESULT, MAX_RESULT) + 0.0;
    if value.is_nan() { 0.0 } else { value }
}

/// A position within the world's first copy. It is counted in samples where those divide the period, so that it is exact.
fn wrapped(position: f64, period: Option<f64>, step: f64) -> f64 {
    let Some(period) = period else { return position };
    let samples = (period / step).round();
    match samples >= 1.0 && (period / step - samples).abs() < 1e-6 {
        true => ((position / step).round().rem_euclid(samples) + 0.0) * step,
        false => position.rem_euclid(period),
    }
}
