//! Stages and layers with their types erased, for the engine and for tools. Stages do not need this.

use std::any::Any;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
#[doc(hidden)]
pub use {inventory, serde};

use crate::bytes::{Reader, Writer};
use crate::shape::{Setting, Shape};
use crate::{
    Context, Error, Grid, Layer, Legend, Levels, Outputs, Reach, Result, Seed, Setup, Simd, Stage, Verdict,
    Window, WorldInfo,
};

/// A layer of any type. Clones share it.
#[derive(Clone)]
pub struct AnyLayer(Arc<dyn Erased>);

trait Erased: Any + Send + Sync {
    fn layer_type(&self) -> LayerType;
    fn cut(&self, window: Window) -> AnyLayer;
    fn stitch(&self, parts: &[AnyLayer], window: Window) -> AnyLayer;
    fn copy(&self) -> AnyLayer;
    fn patch(&mut self, window: Window, part: &AnyLayer, hole: Window);
    fn verify(&self, grid: Grid) -> Result<()>;
    fn stand_in(&self) -> Option<AnyLayer>;
    fn bytes(&self) -> usize;
    fn encode(&self, writer: &mut Writer);
}

impl<L: Layer> Erased for L {
    fn layer_type(&self) -> LayerType {
        LayerType::of::<L>()
    }

    fn cut(&self, window: Window) -> AnyLayer {
        AnyLayer::new(Layer::cut(self, window))
    }

    fn stitch(&self, parts: &[AnyLayer], window: Window) -> AnyLayer {
        AnyLayer::new(L::stitch(&parts.iter().filter_map(AnyLayer::get).collect::<Vec<_>>(), window))
    }

    fn copy(&self) -> AnyLayer {
        AnyLayer::new(self.clone())
    }

    fn patch(&mut self, window: Window, part: &AnyLayer, hole: Window) {
        part.get().into_iter().for_each(|part| Layer::patch(self, window, part, hole));
    }

    fn verify(&self, grid: Grid) -> Result<()> {
        Layer::verify(self, grid)
    }

    fn stand_in(&self) -> Option<AnyLayer> {
        Layer::stand_in(self)
    }

    fn bytes(&self) -> usize {
        Layer::bytes(self)
    }

    fn encode(&self, writer: &mut Writer) {
        Layer::encode(self, writer);
    }
}

impl AnyLayer {
    /// Erases a layer's type.
    pub fn new(layer: impl Layer) -> Self {
        Self(Arc::new(layer))
    }

    /// The layer, if it is an `L`.
    pub fn get<L: Layer>(&self) -> Option<&L> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// Its type.
    pub fn layer_type(&self) -> LayerType {
        self.0.layer_type()
    }

    /// See [`Layer::cut`].
    #[must_use]
    pub fn cut(&self, window: Window) -> Self {
        self.0.cut(window)
    }

    /// See [`Layer::stitch`]. `None` when there are no parts.
    pub fn stitch(parts: &[Self], window: Window) -> Option<Self> {
        match parts {
            [whole] => Some(whole.clone()),
            _ => parts.first().map(|first| first.0.stitch(parts, window)),
        }
    }

    /// See [`Layer::patch`]. Clones of this layer stay as they are.
    pub fn patch(&mut self, window: Window, part: &Self, hole: Window) {
        *self = self.0.copy();
        Arc::get_mut(&mut self.0).into_iter().for_each(|own| own.patch(window, part, hole));
    }

    /// See [`Layer::verify`].
    pub fn verify(&self, grid: Grid) -> Result<()> {
        self.0.verify(grid)
    }

    /// Its [stand-in](Layer::stand_in), or else itself.
    #[must_use]
    pub fn shown(&self) -> Self {
        self.0.stand_in().unwrap_or_else(|| self.clone())
    }

    /// See [`Layer::bytes`].
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// See [`Layer::encode`].
    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        self.0.encode(&mut writer);
        writer.finish()
    }

    /// Its text, if its type is [JSON](Layer::JSON).
    pub fn json(&self) -> Option<String> {
        let bytes = self.layer_type().json.then(|| self.encode())?;
        String::from_utf8(Reader::new(&bytes).json().ok()?.to_vec()).ok()
    }
}

impl fmt::Debug for AnyLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.layer_type().name)
    }
}

/// A type of layer.
#[derive(Clone, Copy, Debug)]
pub struct LayerType {
    /// See [`Layer::NAME`].
    pub name: &'static str,
    /// See [`Layer::RASTER`].
    pub raster: bool,
    /// See [`Layer::STACKED`].
    pub stacked: bool,
    /// See [`Layer::JSON`].
    pub json: bool,
    /// See [`Layer::APRON`].
    pub apron: usize,
    decode: fn(&[u8]) -> Result<AnyLayer>,
}

inventory::collect!(LayerType);

impl LayerType {
    /// The type of `L`.
    pub const fn of<L: Layer>() -> Self {
        Self {
            name: L::NAME,
            raster: L::RASTER,
            stacked: L::STACKED,
            json: L::JSON,
            apron: L::APRON,
            decode: |bytes| L::decode(&mut Reader::new(bytes)).map(AnyLayer::new),
        }
    }

    /// Whether it is that of `L`.
    pub fn is<L: Layer>(&self) -> bool {
        self.name == L::NAME
    }

    /// The registered type with this name.
    pub fn find(name: &str) -> Option<Self> {
        inventory::iter::<Self>().find(|known| known.name == name).copied()
    }

    /// See [`Layer::decode`].
    pub fn decode(&self, bytes: &[u8]) -> Result<AnyLayer> {
        (self.decode)(bytes)
    }
}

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
