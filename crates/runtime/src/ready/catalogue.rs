//! What a world's tiles can hold, which is known before any is made.

use ecotone_core::{Entry, Instances, Layer, Paths, Rect, Volume, Window};
use ecotone_engine::{Error, Model, Plan, Result, Role, Source, TextureArt};

use super::{Axes, Surface};
use crate::scenery::Shape;
use crate::scenery::ground::TerrainOutputs;
use crate::scenery::paint::Palette;

/// The kinds and the paints of a world. Tiles name them by their places here.
pub struct Catalogue {
    /// Every kind of instance that is drawn.
    pub kinds: Vec<Kind>,
    /// The textures, or else the biomes.
    pub paints: Vec<Paint>,
    pub(super) palette: Palette,
    pub(super) terrain: TerrainOutputs,
    pub(super) sea: Option<f32>,
    pub(super) biomes: Option<String>,
    pub(super) volumes: Vec<String>,
    pub(super) roads: Vec<String>,
    pub(super) layers: Vec<InstanceLayer>,
}

/// One output of instances.
pub(super) struct InstanceLayer {
    pub(super) name: String,
    pub(super) is_undergrowth: bool,
    /// A place's radius is that of its level ground.
    pub(super) is_places: bool,
    pub(super) is_deep: bool,
    /// For each in its legend, its place among the catalogue's kinds.
    pub(super) kinds: Vec<Option<usize>>,
}

/// One kind of instance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kind {
    /// Its output.
    pub layer: String,
    /// Its name, variant, colour and width.
    pub entry: Entry,
    /// What the pipeline's `models` names for it.
    pub model: Model,
    /// Its stand-in from near, and from far.
    pub stand_ins: [Surface; 2],
}

/// One of the ground's paints.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Paint {
    /// Its name and colour.
    pub entry: Entry,
    /// What the pipeline's `textures` names for it.
    pub art: Option<TextureArt>,
}

impl Catalogue {
    /// It fails unless one output is plainly the ground.
    pub fn new(source: &dyn Source, axes: Axes) -> Result<Self> {
        let (about, roles) = (source.about(), source.roles());
        let one_sample = Window::new(Rect::new(0.0, 0.0, about.step, about.step), about.step);
        let terrain = TerrainOutputs::new(source, &Plan::new(one_sample, about.outputs.clone(), 1), true)?;
        if !terrain.has_ground() {
            return Err(Error::Request(
                "a level needs a ground among the outputs, such as a field called `height`".to_owned(),
            ));
        }
        let legend = terrain.paint.as_ref().and_then(|name| source.legend_of(name));
        let everywhere = vec![1; legend.as_ref().map_or(0, |legend| legend.len())];
        let palette = Palette::new(legend, everywhere);
        let paint =
            |entry: &Entry| Paint { entry: entry.clone(), art: about.textures.get(&entry.name).cloned() };
        let of_type = |wanted: &'static str| {
            about
                .outputs
                .iter()
                .filter(move |name| source.layer_type(name).is_ok_and(|layer| layer.name == wanted))
                .cloned()
        };
        let mut catalogue = Self {
            kinds: Vec::new(),
            paints: palette.entries.iter().map(paint).collect(),
            palette,
            sea: about.world.sea_level,
            biomes: roles.output(Role::Biomes),
            volumes: of_type(Volume::NAME).collect(),
            roads: of_type(Paths::NAME).filter(|name| roles.of(name) == Some(Role::Roads)).collect(),
            layers: Vec::new(),
            terrain,
        };
        of_type(Instances::NAME).for_each(|name| catalogue.add_layer(source, name, axes));
        Ok(catalogue)
    }

    fn add_layer(&mut self, source: &dyn Source, name: String, axes: Axes) {
        let is_places = self.terrain.plays(&name, Role::Places);
        let mut kinds = Vec::new();
        for entry in source.legend_of(&name).unwrap_or_default().iter() {
            let model = source.about().model(entry);
            // A place is no object, unless the pipeline gives it a model.
            kinds.push((!is_places || model != Model::default()).then(|| {
                let stand_ins = [true, false].map(|fine| {
                    let mut surface = Surface::default();
                    surface.add_shape(axes, &Shape::of_kind(entry, fine), entry.colour);
                    surface
                });
                self.kinds.push(Kind { layer: name.clone(), entry: entry.clone(), model, stand_ins });
                self.kinds.len() - 1
            }));
        }
        let is_undergrowth = self.terrain.plays(&name, Role::Undergrowth);
        self.layers.push(InstanceLayer {
            is_deep: source.heights(&name).is_some(),
            name,
            is_undergrowth,
            is_places,
            kinds,
        });
    }

    /// The output that is the ground.
    pub fn ground(&self) -> &str {
        self.terrain.heights.as_deref().unwrap_or_default()
    }

    /// Whether an output is grass and the like.
    pub fn is_undergrowth(&self, output: &str) -> bool {
        self.terrain.plays(output, Role::Undergrowth)
    }
}
