//! Small stages and random pipelines for the engine's own tests.

use std::path::Path;

use ecotone_core::{
    Colour, Field, Grid, Input, Job, Reach, Rect, Result, Setup, Stage, Tiles, Window, settings,
};
use ecotone_pipeline::{Embedded, Pipeline};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Graph, Registry};

/// A random value at each sample.
#[settings]
pub(crate) struct Source {
    /// Changes the values.
    #[setting(default = 0)]
    salt: u32,
    /// Changes nothing.
    #[expect(dead_code, reason = "it is here for the palette")]
    colour: Option<Colour>,
}

impl Stage for Source {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let key = setup.seed().key("values").with(self.salt.into());
        Ok(Job::area(move |context| {
            Ok(Field::from_fn(context.grid(), |x, y| key.at(x as i64, y as i64).unit()))
        }))
    }
}

/// Adds one field, taken from the very edge of its reach, to another.
#[settings]
pub(crate) struct Smear {
    /// The field that is moved.
    a: Input<Field>,
    /// The field that stays.
    b: Input<Field>,
    /// Metres.
    reach: f64,
    /// The finest step that `a` is read at.
    #[setting(default = 0)]
    coarse: f64,
}

impl Stage for Smear {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let a = setup.read(&self.a, Reach::metres(self.reach).coarse(self.coarse));
        let b = setup.read(&self.b, Reach::NONE);
        Ok(Job::area(move |context| {
            let moved =
                Field::from_fn(context.grid(), |x, y| context.get(a).sample(x - self.reach, y + self.reach));
            Ok(moved.zip(context.get(b), |a, b| a + b))
        }))
    }
}

/// At each level: its input, taken from the edge of its halo, on top of the coarser level.
#[settings]
pub(crate) struct Pyramid {
    /// The field.
    a: Input<Field>,
    /// A tile's samples a side.
    samples: u32,
    /// Its halo.
    halo: u32,
    /// The levels.
    levels: u32,
}

impl Pyramid {
    pub(crate) const STEP: f64 = 2.0;

    pub(crate) fn level(grid: Grid, halo: u32, input: &Field, coarser: Option<&Field>) -> Field {
        let (edge, shift) = (grid.area(), f64::from(halo) * grid.step);
        let own =
            Field::from_fn(grid, |x, y| input.sample((x + shift).min(edge.x1), (y - shift).max(edge.y0)));
        coarser.map_or(own.clone(), |coarser| coarser.resample(grid).zip(&own, |a, b| a + b))
    }
}

impl Stage for Pyramid {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.a, Reach::NONE);
        let tiles = Tiles::new(Self::STEP, self.samples as usize)
            .with_halo(self.halo as usize)
            .with_levels(self.levels);
        Ok(Job::tiled(tiles, move |context| {
            Ok(Self::level(context.grid(), self.halo, context.get(input), context.coarser(0)))
        }))
    }
}

/// A region stage with no version: the mean of a field, found in ten steps. It carries on when it is told to stop.
#[settings]
pub(crate) struct Mean {
    /// The field.
    a: Input<Field>,
}

impl Stage for Mean {
    type Output = Field;
    type Section = ();

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        let input = setup.read(&self.a, Reach::NONE);
        Ok(Job::region(8.0, move |context| {
            let steps = (1..=10).take_while(|step| context.progress(*step as f32 / 10.0).is_ok()).count();
            let mean = context.get(input).values().sum::<f32>() / context.grid().len() as f32;
            Ok(Field::from_fn(context.grid(), |_, _| mean * steps as f32 / 10.0))
        }))
    }
}

/// The same cases on every run, and no file of failures.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Some stages in an endless world with regions. The output is the stage `out`.
pub(crate) fn try_compile(stages: &str) -> crate::Result<Graph> {
    let text = format!(
        r#"Pipeline(version: 1, seed: 1, world: (size: Endless, regions: 256), stages: {{{stages}}}, outputs: {{"out": "out"}})"#
    );
    let registry = Registry::empty().with::<Source>().with::<Smear>().with::<Pyramid>().with::<Mean>();
    let files = Embedded(&[("test.ron", text.as_bytes())]);
    Graph::compile(Pipeline::read(&files, Path::new("test.ron"), registry.kinds(), &[])?, &files)
}

pub(crate) fn compile(stages: &str) -> Graph {
    try_compile(stages).unwrap()
}

/// One stage of a random pipeline. Its inputs are places in the list, before its own.
#[derive(Clone, Debug)]
pub(crate) enum Spec {
    Source { salt: u32 },
    Smear { inputs: [usize; 2], reach: u32, coarse: u32 },
    Pyramid { input: usize, samples: u32, halo: u32, levels: u32 },
    Mean { input: usize },
}

impl Spec {
    pub(crate) fn inputs(&self) -> &[usize] {
        match self {
            Self::Source { .. } => &[],
            Self::Smear { inputs, .. } => inputs,
            Self::Pyramid { input, .. } | Self::Mean { input } => std::slice::from_ref(input),
        }
    }
}

/// A random DAG of stages of every domain.
pub(crate) fn stages() -> impl Strategy<Value = Vec<Spec>> {
    prop::collection::vec((0..8_u32, [0..64_usize, 0..64], 0..9_u32, 0..4_u32), 1..8).prop_map(|draws| {
        let spec = |(place, (kind, picks, size, small)): (usize, (u32, [usize; 2], u32, u32))| {
            let inputs @ [input, _] = picks.map(|pick| place.saturating_sub(1 + pick % place.max(1)));
            match kind {
                _ if place == 0 || kind == 0 => Spec::Source { salt: size },
                6 => Spec::Pyramid { input, samples: 8 + size, halo: small, levels: 1 + size % 3 },
                7 => Spec::Mean { input },
                _ => Spec::Smear { inputs, reach: size, coarse: 3 * small },
            }
        };
        draws.into_iter().enumerate().map(spec).collect()
    })
}

/// A stage's name. The order of names is not that of the list.
pub(crate) fn name(stages: &[Spec], place: usize) -> String {
    if place + 1 == stages.len() {
        "out".to_owned()
    } else {
        format!("{}{place}", ["p", "a", "z"][place % 3])
    }
}

/// Each stage as it is written.
pub(crate) fn lines(stages: &[Spec]) -> Vec<String> {
    let name = |place: &usize| name(stages, *place);
    let line = |(place, spec): (usize, &Spec)| {
        let value = match spec {
            Spec::Source { salt } => format!("Source(salt: {salt})"),
            Spec::Smear { inputs: [a, b], reach, coarse } => {
                format!("Smear(a: {:?}, b: {:?}, reach: {reach}, coarse: {coarse})", name(a), name(b))
            }
            Spec::Pyramid { input, samples, halo, levels } => {
                format!("Pyramid(a: {:?}, samples: {samples}, halo: {halo}, levels: {levels})", name(input))
            }
            Spec::Mean { input } => format!("Mean(a: {:?})", name(input)),
        };
        format!("{:?}: {value},", name(&place))
    };
    stages.iter().enumerate().map(line).collect()
}

pub(crate) fn text(stages: &[Spec]) -> String {
    lines(stages).concat()
}

/// Small windows on both sides of the origin, off the lattice, at several steps.
pub(crate) fn windows() -> impl Strategy<Value = Window> {
    ([-200..200, -200..200], [1..120, 1..120], prop::sample::select(vec![1.0, 2.0, 3.0, 5.0])).prop_map(
        |(corner, size, step): ([i32; 2], [i32; 2], f64)| {
            let [[x, y], [width, height]] =
                [corner, size].map(|pair| pair.map(|quarters| f64::from(quarters) / 4.0));
            Window::new(Rect::new(x, y, x + width + step, y + height + step), step)
        },
    )
}
