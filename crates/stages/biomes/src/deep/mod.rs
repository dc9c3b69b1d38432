//! The `DeepBiomes` stage.
//!
//! The biomes are a warped Voronoi diagram of the points of a [`lattice`]. Their [`blend`] is worked out at the nodes
//! of a coarse grid, interpolated to the samples, and faded into the surface's biomes near the ground. Neighbouring
//! points of one biome form [`components`], which are the instances, and the nodes [`vote`] on each sample's.

mod blend;
mod components;
mod lattice;
mod vote;

use std::cell::RefCell;

use blend::{Blended, Blender};
use components::Components;
use ecotone_core::math::smoothstep;
use ecotone_core::{
    BiomeInstances, Context, Error, Field, Grid, Handle, Input, Job, Legend, Levels, Range, Raster, Reach,
    Result, Setup, Stack, Stage, Weights, settings,
};
use ecotone_sampling::Noise3;
use lattice::{Biome, Lattice};
use vote::NodeIds;

use crate::identity::{Character, Identity};

/// The most that noise moves a border, in cells of the lattice. Tuned by eye.
const WARP: f32 = 0.4;
/// The height of that noise's bends, in cells. They are one cell wide.
const WARP_HEIGHT: f64 = 1.5;
/// The number of the output `instances`.
const INSTANCES: usize = 1;
/// The sweeps over the levels that one run makes: blending, fading and voting.
const SWEEPS: usize = 3;

/// Lays out biomes underground, on scattered points in three dimensions, and names each stretch of one.
///
/// The deep biomes are those with a section for this stage. Near the ground, `biomes` holds the surface's
/// instead. An instance is a run of neighbouring points of one biome, at most six long.
#[settings]
pub(crate) struct DeepBiomes {
    /// The heights that depth is measured from.
    ground: Input<Field>,
    /// The biomes that rule near the ground. Without this, the deep ones reach the top.
    surface: Option<Input<Weights>>,
    /// The bottom and the top of what is made when a request names no heights, in metres.
    heights: Range,
    /// The metres between points, east and north.
    #[setting(default = 150, min = 4, max = 1000000)]
    spacing: f64,
    /// The metres between points, up and down.
    #[setting(default = 60, min = 4, max = 1000000)]
    thickness: f64,
    /// How wide the borders are, as a share of the distance between points; 0 is not at all.
    #[setting(default = 0.2, min = 0, max = 0.5)]
    blend: f32,
    /// The depths, in metres, between which the surface's biomes give way to the deep ones.
    #[setting(default = (6, 22), min = 0, max = 100000)]
    fade: Range,
    /// Metres between the spots at which the deep weights are worked out. Finer samples are trilinear.
    #[setting(default = 8, min = 0.001, max = 100000)]
    resolution: f64,
}

/// A biome that lies underground.
#[settings]
pub(crate) struct DeepBiome {
    /// How common it is beside the others at its height.
    #[setting(default = 1, min = 0.000001, max = 1000000)]
    weight: f32,
    /// The heights of its points, in metres. Without this, any. A point at no biome's heights takes the nearest's.
    heights: Option<Range>,
    /// Its instances' names and choices.
    character: Option<Character>,
}

/// The stage, ready to run.
struct Underground {
    legend: Legend,
    lattice: Lattice,
    blend: f32,
    /// East, north and up.
    warp: [Noise3; 3],
    ground: Handle<Field>,
    surface: Option<Handle<Weights>>,
    fade: Range,
    resolution: f64,
}

impl Stage for DeepBiomes {
    type Output = (Stack<Weights>, Stack<BiomeInstances>);
    type Section = DeepBiome;

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["biomes", "instances"];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let world = setup.world();
        let seed = setup.seed();
        let (legend, biomes) = self.legend_and_biomes(setup)?;
        let warp = [0, 1, 2].map(|axis| {
            Noise3::new(
                seed.key("warp").with(axis),
                self.spacing,
                WARP_HEIGHT * self.thickness,
                3,
                world.wrap,
            )
        });
        let underground = Underground {
            lattice: Lattice::new(seed.key("points"), world.wrap, self.spacing, self.thickness, biomes),
            blend: self.blend,
            warp,
            ground: setup.read(&self.ground, Reach::NONE),
            surface: self.surface.map(|surface| setup.read(&surface, Reach::NONE)),
            legend: legend.clone(),
            fade: self.fade,
            resolution: world.fit(self.resolution),
        };
        let job = Job::area(move |context| underground.make(context));
        Ok(job.with_legend(legend).with_heights([self.heights.min, self.heights.max]))
    }
}

impl DeepBiomes {
    /// The legend, in which the surface's biomes keep their numbers, and the biomes that have a section.
    fn legend_and_biomes(&self, setup: &mut Setup<'_>) -> Result<(Legend, Vec<Biome>)> {
        let all = setup.biomes();
        let mut entries =
            self.surface.as_ref().map(|surface| setup.legend(surface).to_vec()).unwrap_or_default();
        let mut biomes = Vec::new();
        for (entry, section) in all.iter().zip(setup.sections::<Self>(&all)?) {
            let Some(DeepBiome { weight, heights, character }) = section else { continue };
            let identity = Identity::new(&entry.name, character)
                .map_err(|error| error.at("character").in_biome(&entry.name))?;
            let class = entries.iter().position(|held| held.name == entry.name).unwrap_or_else(|| {
                entries.push(entry.clone());
                entries.len() - 1
            });
            let heights = heights.unwrap_or(Range::new(f64::MIN, f64::MAX));
            biomes.push(Biome { class: class as u16, weight, heights, identity });
        }
        if biomes.is_empty() {
            return Err(Error::new("no biome has a section for it, so there is nothing to lay out"));
        }
        Ok((Legend::new(entries)?, biomes))
    }
}

impl Underground {
    fn make(&self, context: &Context<'_>) -> Result<(Stack<Weights>, Stack<BiomeInstances>)> {
        let grid = context.grid();
        let levels = context.levels();
        let step = self.resolution.max(grid.step);
        // A sample that lies on a node votes with the next one too, so that must be there in any area.
        let coarse = Grid::cover(grid.area(), step).grow(usize::from(context.wants(INSTANCES)));
        let nodes = self.blend_nodes(coarse, levels.around(0.0, step), context)?;

        let deep =
            nodes.map(nodes.levels(), |slice| Weights::new(self.legend.clone(), slice.map(|node| node.mix)));
        let weights = self.under_surface(deep.resample(grid, levels), context)?;

        let instance_levels = if context.wants(INSTANCES) { levels } else { Levels::none(levels.step) };
        let instances = self.instances(&nodes, &weights, instance_levels, context)?;
        Ok((weights, instances))
    }

    /// As [`Stack::from_fn`], with progress through the sweep that has this number reported before each slice.
    fn stack<S>(
        &self,
        levels: Levels,
        sweep: usize,
        context: &Context<'_>,
        mut slice: impl FnMut(usize) -> S,
    ) -> Result<Stack<S>> {
        let mut slices = Vec::with_capacity(levels.count);
        for level in 0..levels.count {
            context.progress((sweep * levels.count + level) as f32 / (SWEEPS * levels.count) as f32)?;
            slices.push(slice(level));
        }
        let mut slices = slices.into_iter();
        Ok(Stack::from_fn(self.legend.clone(), levels, |_| slices.next().expect("each level has a slice")))
    }

    /// The deep biomes at each node of the coarse grid.
    fn blend_nodes(
        &self,
        grid: Grid,
        levels: Levels,
        context: &Context<'_>,
    ) -> Result<Stack<Raster<Blended>>> {
        let warps = self.warp.each_ref().map(|noise| noise.stack(grid, levels, context.simd()));
        let mut blender = Blender::new(&self.lattice, self.blend);
        self.stack(levels, 0, context, |level| {
            Raster::from_rows(grid, |row, nodes| {
                let warps = warps.each_ref().map(|warp| warp.slices()[level].row(row));
                for (column, node) in nodes.iter_mut().enumerate() {
                    let position = [grid.x(column), grid.y(row), levels.z(level)];
                    *node = blender.at(position, warps.map(|warp| WARP * warp[column]));
                }
            })
        })
    }

    /// Fades the deep biomes into the surface's toward the ground.
    fn under_surface(&self, deep: Stack<Weights>, context: &Context<'_>) -> Result<Stack<Weights>> {
        let Some(surface) = self.surface.map(|surface| context.get(surface).mixes()) else { return Ok(deep) };
        let ground = context.get(self.ground);
        let levels = deep.levels();
        let fade_start = self.fade.min as f32;
        let fade_end = self.fade.max as f32;
        let lowest_ground = ground.values().fold(f32::MAX, f32::min);
        self.stack(levels, 1, context, |level| {
            let z = levels.z(level) as f32;
            let deep = &deep.slices()[level];
            if lowest_ground - z >= fade_end {
                return deep.clone();
            }
            let mixes = Raster::from_rows(context.grid(), |row, mixes| {
                for (column, (mix, deep)) in mixes.iter_mut().zip(deep.mixes().row(row)).enumerate() {
                    *mix = match ground.row(row)[column] - z {
                        depth if depth >= fade_end => *deep,
                        depth => {
                            surface.row(row)[column].lerp(*deep, smoothstep(fade_start, fade_end, depth))
                        }
                    };
                }
            });
            Weights::new(self.legend.clone(), mixes)
        })
    }

    /// The instance at each sample of `levels`, which are those of `weights` or none.
    fn instances(
        &self,
        nodes: &Stack<Raster<Blended>>,
        weights: &Stack<Weights>,
        levels: Levels,
        context: &Context<'_>,
    ) -> Result<Stack<BiomeInstances>> {
        // In a cell, because `map` takes a function that changes nothing.
        let components = RefCell::new(Components::new(&self.lattice));
        let node_ids = nodes.map(levels.around(0.0, nodes.levels().step), |slice| {
            slice.map(|node| node_ids(node, &mut components.borrow_mut()))
        });
        let instances = components.into_inner().into_instances();
        self.stack(levels, 2, context, |level| {
            let ids = vote::ids(&node_ids, weights.slices()[level].mixes(), levels.z(level));
            BiomeInstances::new(self.legend.clone(), ids, instances.iter().cloned())
        })
    }
}

/// The instance that each of a node's biomes has there: that of the biome's nearest point.
fn node_ids(node: Blended, components: &mut Components<'_>) -> NodeIds {
    let mut ids = NodeIds::default();
    for ((id, cell), (class, _)) in ids.iter_mut().zip(node.cells).zip(node.mix.iter()) {
        *id = (class, components.id_of(cell));
    }
    ids
}
