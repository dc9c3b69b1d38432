//! Stages and layers with their types erased, for the engine and for tools. Stages do not need this.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
#[doc(hidden)]
pub use {inventory, serde};

pub use crate::layers::any::{AnyLayer, LayerType};
use crate::shape::{Setting, Shape};
use crate::{
    Context, Error, Grid, Legend, Levels, Outputs, Reach, Result, Seed, Setup, Simd, Stage, Verdict,
    WorldInfo,
};

/// What the engine tells a stage that it builds. The methods back those of [`Setup`].
#[doc(hidden)]
pub trait Host {
    fn world(&self) -> WorldInfo;
    fn seed(&self) -> Seed;
    fn legend(&self, input: &str) -> Legend;
    fn is_region(&self, input: &str) -> bool;
    fn heights(&self, input: &str) -> Option<[f64; 2]>;
    fn biomes(&self) -> Legend;
    fn section(&self, biome: &str) -> Option<&Value>;
    fn empty_section(&self) -> Result<Value>;
    fn load(&self, path: &Path) -> Result<Vec<u8>>;
}

/// One call of [`Setup::read`].
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Read {
    pub input: String,
    pub reach: Reach,
}

type Run = dyn Fn(&Context<'_>) -> Result<Vec<AnyLayer>> + Send + Sync;

/// What a stage said while it ran.
#[doc(hidden)]
#[derive(Default)]
pub struct Said {
    pub reports: Vec<String>,
    pub verdicts: Vec<Verdict>,
}

/// A [`Job`](crate::Job) with its output type erased.
#[doc(hidden)]
pub struct Work {
    pub(crate) run: Box<Run>,
    pub prepare: Option<Box<dyn Fn() -> Result<()> + Send + Sync>>,
    /// A region stage's step.
    pub region: Option<f64>,
    /// The bottom and the top of a stage with depth.
    pub heights: Option<[f64; 2]>,
    /// The metres around a probed spot that it wants to make.
    pub sight: f64,
    pub(crate) legends: Vec<Legend>,
}

impl Work {
    pub fn legend(&self, output: usize) -> Legend {
        self.legends.get(output).or(self.legends.last()).cloned().unwrap_or_default()
    }

    pub fn run(
        &self,
        grid: Grid,
        levels: Levels,
        simd: Simd,
        inputs: &[AnyLayer],
        wanted: u8,
        asked: Option<[f64; 2]>,
    ) -> Result<(Vec<AnyLayer>, Said)> {
        let said = Mutex::default();
        let layers = (self.run)(&Context { grid, levels, simd, inputs, wanted, asked, said: &said })?;
        Ok((layers, said.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// All that building a stage yields.
#[doc(hidden)]
pub struct Built {
    pub work: Work,
    pub reads: Vec<Read>,
    pub warnings: Vec<Error>,
    pub crowd: Option<(f64, Error)>,
}

/// A registered kind of stage.
#[derive(Debug)]
pub struct StageKind {
    settings: fn() -> Shape,
    section: fn() -> Shape,
    names: &'static [&'static str],
    types: fn() -> Vec<LayerType>,
    build: fn(&Value, &mut Setup<'_>) -> Result<Work>,
}

inventory::collect!(StageKind);

impl StageKind {
    #[doc(hidden)]
    pub const fn of<S: Stage>() -> Self {
        Self {
            settings: S::shape,
            section: S::Section::shape,
            names: S::OUTPUTS,
            types: S::Output::types,
            build: |settings, setup| Ok(S::deserialize(settings).map_err(Error::new)?.build(setup)?.work),
        }
    }

    /// Every kind that this program links, in order of name.
    pub fn all() -> Vec<&'static Self> {
        let mut kinds: Vec<_> = inventory::iter::<Self>().collect();
        kinds.sort_by_cached_key(|kind| kind.name());
        kinds
    }

    /// The name that pipelines use.
    pub fn name(&self) -> &'static str {
        match self.settings() {
            Shape::Record(record) => record.name,
            Shape::Choice { name, .. } => name,
            _ => "",
        }
    }

    /// How its settings are written.
    pub fn settings(&self) -> Shape {
        (self.settings)()
    }

    /// How its section of a biome file is written.
    pub fn section(&self) -> Shape {
        (self.section)()
    }

    /// Each output's name and type. A lone output's name is empty.
    pub fn outputs(&self) -> Vec<(&'static str, LayerType)> {
        self.names.iter().copied().chain(std::iter::repeat("")).zip((self.types)()).collect()
    }

    #[doc(hidden)]
    pub fn build(&self, settings: &Value, host: &dyn Host) -> Result<Built> {
        let mut setup = Setup { host, reads: Vec::new(), warnings: Vec::new(), crowd: None };
        let work = (self.build)(settings, &mut setup)?;
        if let Some(read) = setup.reads.iter().find(|read| !read.reach.is_sound()) {
            return Err(Error::new(format!("it would read `{}` out to {:?}", read.input, read.reach)));
        }
        Ok(Built { work, reads: setup.reads, warnings: setup.warnings, crowd: setup.crowd })
    }
}
