//! Layers with their types erased.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::bytes::{Reader, Writer};
use crate::{Field, Grid, Layer, Legend, Result, Window};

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
    fn recoloured(&self, legend: &Legend) -> Option<AnyLayer>;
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

    fn recoloured(&self, legend: &Legend) -> Option<AnyLayer> {
        let mut layer = self.clone();
        let copies = layer.legends_mut();
        // With no legend, it may hold colours in some way of its own, unless it is a plain field.
        if copies.is_empty() && !LayerType::of::<L>().is::<Field>() {
            return None;
        }
        for own in copies {
            *own = own.differs_only_in_colour(legend).then(|| legend.clone())?;
        }
        Some(AnyLayer::new(layer))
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

    /// The layer with the colours of `legend`. `None` unless that is sure to be all that other colours would change.
    pub fn recoloured(&self, legend: &Legend) -> Option<Self> {
        self.0.recoloured(legend)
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

    /// Every registered type, in no fixed order.
    pub fn all() -> impl Iterator<Item = Self> {
        inventory::iter::<Self>().copied()
    }

    /// The registered type with this name.
    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|known| known.name == name)
    }

    /// See [`Layer::decode`].
    pub fn decode(&self, bytes: &[u8]) -> Result<AnyLayer> {
        (self.decode)(bytes)
    }
}
