//! Stages and layers with their types erased, for the engine and for tools. Stages do not need this.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
#[doc(hidden)]
pub use {inventory, serde};

pub use crate::layers::any::{AnyLayer, LayerType};
use crate::shape::{Setting, Shape};
use crate::{
    Context, Error, Georeference, Grid, Legend, Levels, Outputs, Reach, Rect, Result, Role, Seed, Setup,
    Shapes, Simd, Stage, Tile, Tiles, Verdict, WorldInfo,
};

/// The version of all that stages share: seeds, layers and their encodings, the planner, and the kernels of the
/// `sampling`, `placement`, `drainage` and `images` crates.
///
/// It is part of every key. Raise it when a change to those moves any result, because the stages of other crates
/// cannot know to raise their own [`Stage::VERSION`].
pub const KERNEL_VERSION: u32 = 3;

/// What the engine tells a stage that it builds. The methods back those of [`Setup`].
#[doc(hidden)]
pub trait Host {
    fn world(&self) -> WorldInfo;
    fn seed(&self) -> Seed;
    fn legend(&self, input: &str) -> Legend;
    fn is_region(&self, input: &str) -> bool;
    fn heights(&self, input: &str) -> Option<[f64; 2]>;
    fn drawing(&self, input: &str) -> Option<Shapes>;
    fn georeferences(&self) -> Vec<Georeference>;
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

/// What a stage runs on.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    /// Whatever rectangle is asked for.
    Area,
    /// Its own tiles, which are cached.
    Tiles(Tiles),
    /// A whole finite world, or each region of an endless one, at this step. The result is cached.
    Region(f64),
}

/// All that one run of a stage is given. [`Context`] is the stage's view of it.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub grid: Grid,
    pub levels: Levels,
    pub simd: Simd,
    /// One for each [`Read`], in order.
    pub inputs: &'a [AnyLayer],
    /// A bit for each output that will be read. With none, a cascade makes its legacy.
    pub wanted: u8,
    /// The spot that is being probed.
    pub asked: Option<[f64; 2]>,
    pub tile: Option<Tile>,
    pub overlapped: Option<Rect>,
    /// The stage's own outputs at the next coarser level, if there is one; or a cascade's legacies.
    pub coarser: &'a [AnyLayer],
    /// Takes the share of the run that is done, and returns whether to go on.
    pub progress: &'a (dyn Fn(f32) -> bool + Sync),
}

/// What a stage tells the user while it runs.
#[doc(hidden)]
#[derive(Default)]
pub struct Messages {
    pub reports: Vec<String>,
    pub verdicts: Vec<Verdict>,
}

type RunFn = dyn Fn(&Context<'_>) -> Result<Vec<AnyLayer>> + Send + Sync;

/// A [`Job`](crate::Job) with its output type erased.
#[doc(hidden)]
pub struct AnyJob {
    pub(crate) run: Box<RunFn>,
    pub prepare: Option<Box<dyn Fn() -> Result<()> + Send + Sync>>,
    pub domain: Domain,
    pub is_cascade: bool,
    pub overlap: Option<Overlap>,
    /// The bottom and the top of a stage with depth.
    pub heights: Option<[f64; 2]>,
    /// The metres around a probed spot that it wants to make.
    pub sight: f64,
    pub(crate) legends: Vec<Legend>,
    /// The least and the most of some fields, by their outputs' numbers.
    pub ranges: Vec<(usize, [f32; 2])>,
    pub detail: Option<Detail>,
    /// See [`Job::drawing`](crate::Job::drawing).
    pub drawing: Option<Shapes>,
}

/// See [`Job::with_overlap`](crate::Job::with_overlap).
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Overlap {
    /// The number of a [`Read`].
    pub ground: usize,
    pub margin: f64,
    pub band: f64,
}

/// See [`Job::with_detail`](crate::Job::with_detail).
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Detail {
    pub output: usize,
    /// The number of a [`Read`].
    pub input: usize,
    pub lost: Share,
}

/// A number, or that of the [`Read`] of a field.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Share {
    Constant(f32),
    Read(usize),
}

impl AnyJob {
    pub fn legend(&self, output: usize) -> Legend {
        self.legends.get(output).or(self.legends.last()).cloned().unwrap_or_default()
    }

    pub fn run(&self, call: Call<'_>) -> Result<(Vec<AnyLayer>, Messages)> {
        let messages = Mutex::default();
        let layers = (self.run)(&Context { call, messages: &messages })?;
        Ok((layers, messages.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// What a stage declares through [`Setup`] while it is built.
#[doc(hidden)]
#[derive(Default)]
pub struct Declarations {
    pub reads: Vec<Read>,
    pub warnings: Vec<Error>,
    /// Its instances on a square metre where they are densest, and the setting that decides that.
    pub density: Option<(f64, Error)>,
    /// See [`Setup::mention_kind`].
    pub kinds: Vec<(String, Error)>,
    /// What it has taken of each drawing. See [`Setup::shapes`].
    pub shapes: Vec<(String, Shapes)>,
    /// The kinds of shape that it asked for.
    pub shape_kinds: Vec<String>,
    /// See [`Setup::place_on_earth`].
    pub georeference: Option<Georeference>,
    /// See [`Setup::depend_on_colours`].
    pub depends_on_colours: bool,
}

/// A registered kind of stage.
#[derive(Debug)]
pub struct StageKind {
    settings: fn() -> Shape,
    section: fn() -> Shape,
    names: &'static [&'static str],
    roles: &'static [Option<Role>],
    types: fn() -> Vec<LayerType>,
    build: fn(&Value, &mut Setup<'_>) -> Result<AnyJob>,
    version: Option<u32>,
    package: fn() -> &'static str,
    is_replaceable: bool,
}

inventory::collect!(StageKind);

impl StageKind {
    #[doc(hidden)]
    pub const fn of<S: Stage>(is_replaceable: bool) -> Self {
        Self {
            settings: S::shape,
            section: S::Section::shape,
            names: S::OUTPUTS,
            roles: S::ROLES,
            types: S::Output::types,
            build: |settings, setup| Ok(S::deserialize(settings).map_err(Error::new)?.build(setup)?.erased),
            version: S::VERSION,
            package: || std::any::type_name::<S>().split("::").next().unwrap_or_default(),
            is_replaceable,
        }
    }

    /// Every kind that this program links, in order of name. A `Registry` says which of them pipelines get.
    pub fn all() -> Vec<&'static Self> {
        let mut kinds: Vec<_> = inventory::iter::<Self>().collect();
        kinds.sort_by_cached_key(|kind| (kind.name(), kind.package()));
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

    /// See [`Stage::VERSION`].
    pub fn version(&self) -> Option<u32> {
        self.version
    }

    /// The name of the crate that defines it, as Rust code spells that.
    pub fn package(&self) -> &'static str {
        (self.package)()
    }

    /// Whether it gives way to another kind of the same name, as the built-in ones do.
    pub fn is_replaceable(&self) -> bool {
        self.is_replaceable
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

    /// See [`Stage::ROLES`].
    pub fn roles(&self) -> &'static [Option<Role>] {
        self.roles
    }

    #[doc(hidden)]
    pub fn build(&self, settings: &Value, host: &dyn Host) -> Result<(AnyJob, Declarations)> {
        let mut setup = Setup { host, declared: Declarations::default() };
        let job = (self.build)(settings, &mut setup)?;
        if let Some(read) = setup.declared.reads.iter().find(|read| !read.reach.is_sound()) {
            return Err(Error::new(format!("it would read `{}` out to {:?}", read.input, read.reach)));
        }
        Ok((job, setup.declared))
    }
}
