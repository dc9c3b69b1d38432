//! One tile, ready to draw.

use std::collections::BTreeMap;

use ecotone_core::{Entry, Field, Rect, Weights};
use ecotone_engine::Layers;

use super::batches::batches;
use super::meshes::Samples;
use super::{Batch, Catalogue, Detail, Surface};
use crate::scenery::ground::Ground;
use crate::scenery::paint::{USUAL_LAYERS, commonest};

/// A square of a world in an engine's [`Axes`](super::Axes). Its samples come a row at a time from its corner, along the engine's two
/// level axes, and those on its edges are also its neighbours'.
#[non_exhaustive]
pub struct ReadyTile {
    /// The world's point that its buffers are measured from, in metres east and north. Their heights are the world's own.
    pub corner: [f64; 2],
    /// The metres between its samples.
    pub step: f64,
    /// Its samples along x, and along the other level axis. There are 65 of each, except at the edge of a finite world.
    pub samples: [usize; 2],
    /// Each sample's height, to collide with. It is NaN in a hole.
    pub heights: Vec<f32>,
    /// Its first vertices are the samples. The rest are a skirt, which hides the crack beside a tile of another step.
    pub ground: Surface,
    /// The surface of the sea, lakes and rivers.
    pub water: Surface,
    /// Caves and bridges, which a player collides with as they are.
    pub solids: Surface,
    /// Up to eight places among the catalogue's paints, the commonest first.
    pub paints: Vec<usize>,
    /// For each four of those, their shares of each sample. All of them sum to 255.
    pub splats: Vec<Vec<[u8; 4]>>,
    /// Its instances.
    pub batches: Vec<Batch>,
    /// What it was made from. Flat rasters reach a sample beyond it.
    pub layers: Layers,
    sea: Option<f32>,
    water_output: Option<String>,
    biomes_output: Option<String>,
}

impl ReadyTile {
    /// `distance` is the least at which it is seen.
    pub(super) fn new(layers: Layers, catalogue: &Catalogue, detail: &Detail, distance: f64) -> Self {
        let by_name: BTreeMap<_, _> =
            layers.iter().map(|(name, layer)| (name.to_owned(), layer.clone())).collect();
        let held = layers.get::<Field>(catalogue.ground()).expect("every ring has the ground").grid();
        let ground = Ground::new(&catalogue.terrain, catalogue.sea, held, &by_name)
            .expect("every ring has the ground");
        let own = layers.window().closed().grid;
        let first = [own.x0 - held.x0, own.y0 - held.y0].map(|at| at as usize);
        let samples = Samples { ground: &ground, axes: detail.axes, first, counts: [own.width, own.height] };

        let mut solids = Surface::default();
        let volumes = || catalogue.volumes.iter().filter_map(|name| layers.get(name).ok());
        volumes().for_each(|volume| samples.add_caves(volume, &mut solids));
        let roads = catalogue.roads.iter().filter_map(|name| layers.get(name).ok());
        roads.for_each(|paths| samples.add_bridges(paths, layers.window().area, &mut solids));

        let covers = catalogue.palette.covers_of(samples.points().map(|point| ground.mix(point)));
        let kept = catalogue.palette.keeping(commonest(&covers, USUAL_LAYERS));
        let shares: Vec<_> = samples.points().map(|point| kept.shares(ground.mix(point))).collect();
        let splat = |number: usize| {
            shares.iter().map(|shares| [0, 1, 2, 3].map(|at| shares.of(4 * number + at))).collect()
        };
        let corner = samples.corner();
        Self {
            corner: [corner.x, corner.y],
            step: own.step,
            samples: samples.counts,
            heights: samples
                .points()
                .map(|point| if ground.is_hole(point) { f32::NAN } else { ground.height(point) })
                .collect(),
            ground: samples.ground(volumes().next().is_some()),
            water: samples.water(),
            solids,
            splats: (0..kept.paints.len().div_ceil(4)).map(splat).collect(),
            paints: kept.paints,
            batches: batches(&layers, catalogue, detail, corner, distance),
            layers,
            sea: catalogue.sea,
            water_output: catalogue.terrain.water.clone(),
            biomes_output: catalogue.biomes.clone(),
        }
    }

    /// The ground that it covers, in the world's metres.
    pub fn area(&self) -> Rect {
        self.layers.window().area
    }

    /// The depth of the water at a point in it, where the ground has some height.
    pub fn depth(&self, x: f64, y: f64, height: f32) -> f32 {
        let field = self.water_output.as_ref().and_then(|name| self.layers.get::<Field>(name).ok());
        field.map(|field| field.sample(x, y)).or(self.sea.map(|sea| sea - height)).unwrap_or(0.0).max(0.0)
    }

    /// The main biome at a point in it, if the world has biomes.
    pub fn biome(&self, x: f64, y: f64) -> Option<&Entry> {
        let weights: &Weights = self.layers.get(self.biomes_output.as_ref()?).ok()?;
        Some(&weights.legend()[usize::from(weights.sample(x, y).dominant())])
    }

    pub(super) fn bytes(&self) -> usize {
        let meshes = [&self.ground, &self.water, &self.solids].map(Surface::bytes).iter().sum::<usize>();
        let instances = self.batches.iter().map(|batch| 56 * batch.ids.len()).sum::<usize>();
        self.layers.bytes() + meshes + instances + 4 * self.heights.len() * (1 + self.splats.len())
    }
}

impl std::fmt::Debug for ReadyTile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ReadyTile")
            .field("area", &self.area())
            .field("step", &self.step)
            .finish_non_exhaustive()
    }
}
