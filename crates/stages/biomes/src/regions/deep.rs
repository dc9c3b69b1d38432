//! The `DeepBiomes` stage.

use std::cell::RefCell;

use ecotone_core::math::smoothstep;
use ecotone_core::{
    BiomeInstances, Context, Error, Field, Grid, Handle, Input, Job, Legend, Levels, Mix, Range, Raster,
    Reach, Result, Setup, Stack, Stage, Weights, settings,
};
use ecotone_sampling::Noise3;

use crate::regions::identity::{Character, Identity};
use crate::regions::lattice::{Cell, Instancer, Kind, Lattice};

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

struct Depths {
    legend: Legend,
    lattice: Lattice,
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
        let (all, world, seed) = (setup.biomes(), setup.world(), setup.seed());
        // The surface's biomes keep their numbers.
        let mut entries =
            self.surface.as_ref().map(|surface| setup.legend(surface).to_vec()).unwrap_or_default();
        let mut kinds = Vec::new();
        for (biome, section) in all.iter().zip(setup.sections::<Self>(&all)?) {
            let Some(DeepBiome { weight, heights, character }) = section else { continue };
            let identity = Identity::new(&biome.name, character);
            let identity = identity.map_err(|error| error.at("character").in_biome(&biome.name))?;
            let class = entries.iter().position(|entry| entry.name == biome.name).unwrap_or(entries.len());
            entries.extend((class == entries.len()).then(|| biome.clone()));
            let heights = heights.unwrap_or(Range::new(f64::MIN, f64::MAX));
            kinds.push(Kind { class: class as u16, weight, heights, identity });
        }
        if kinds.is_empty() {
            return Err(Error::new("no biome has a section for it, so there is nothing to lay out"));
        }
        let legend = Legend::new(entries)?;
        let warp = |axis| {
            Noise3::new(seed.key("warp").with(axis), self.spacing, 1.5 * self.thickness, 3, world.wrap)
        };
        let depths = Depths {
            lattice: Lattice::new(
                seed.key("points"),
                world.wrap,
                [self.spacing, self.thickness],
                self.blend,
                kinds,
            ),
            warp: [0, 1, 2].map(warp),
            ground: setup.read(&self.ground, Reach::NONE),
            surface: self.surface.map(|surface| setup.read(&surface, Reach::NONE)),
            legend: legend.clone(),
            fade: self.fade,
            resolution: world.fit(self.resolution),
        };
        let job = Job::area(move |context| Ok(depths.make(context)));
        Ok(job.with_legend(legend).with_heights([self.heights.min, self.heights.max]))
    }
}

/// A mix, and for each of its biomes in turn, the nearest point's cell.
type Spot = (Mix, [Cell; 4]);

impl Depths {
    fn make(&self, context: &Context<'_>) -> (Stack<Weights>, Stack<BiomeInstances>) {
        let (grid, levels, step) =
            (context.grid(), context.levels(), self.resolution.max(context.grid().step));
        let (coarse, sparse) =
            (Grid::cover(grid.area(), step).grow(usize::from(context.wants(1))), levels.around(0.0, step));
        let [east, north, up] = self.warp.each_ref().map(|noise| noise.stack(coarse, sparse, context.simd()));
        let mut blender = self.lattice.blender();
        let spots = Stack::from_fn(self.legend.clone(), sparse, |level| {
            Raster::<Spot>::from_rows(coarse, |row, spots| {
                let shifts = [&east, &north, &up].map(|shift| shift.slices()[level].row(row));
                for (column, spot) in spots.iter_mut().enumerate() {
                    let point = [coarse.x(column), coarse.y(row), sparse.z(level)];
                    *spot = blender.at(point, shifts.map(|shift| 0.4 * shift[column]));
                }
            })
        });
        let deep = spots.map(sparse, |spots| Weights::new(self.legend.clone(), spots.map(|(mix, _)| mix)));
        let weights = self.under_surface(deep.resample(grid, levels), context);
        let named = if context.wants(1) { levels } else { Levels::none(levels.step) };
        let instancer = RefCell::new(Instancer::new(&self.lattice));
        let owners = spots.map(named.around(0.0, step), |spots| {
            spots.map(|(mix, cells): Spot| {
                let mut owners = Owners::default();
                for ((owner, cell), (class, _)) in owners.iter_mut().zip(cells).zip(mix.iter()) {
                    *owner = (class, instancer.borrow_mut().owner(cell));
                }
                owners
            })
        });
        let known = instancer.into_inner().finish();
        let instances = Stack::from_fn(self.legend.clone(), named, |level| {
            let ids = ids(&owners, weights.slices()[level].mixes(), levels.z(level));
            BiomeInstances::new(self.legend.clone(), ids, known.iter().cloned())
        });
        (weights, instances)
    }

    fn under_surface(&self, deep: Stack<Weights>, context: &Context<'_>) -> Stack<Weights> {
        let Some(surface) = self.surface.map(|surface| context.get(surface).mixes()) else { return deep };
        let (ground, levels) = (context.get(self.ground), deep.levels());
        let (shallow, far) = (self.fade.min as f32, self.fade.max as f32);
        let lowest = ground.values().fold(f32::MAX, f32::min);
        Stack::from_fn(self.legend.clone(), levels, |level| {
            let (z, deep) = (levels.z(level) as f32, &deep.slices()[level]);
            if lowest - z >= far {
                return deep.clone();
            }
            let mixes = Raster::from_rows(context.grid(), |row, mixes| {
                for (column, (mix, deep)) in mixes.iter_mut().zip(deep.mixes().row(row)).enumerate() {
                    *mix = match ground.row(row)[column] - z {
                        depth if depth >= far => *deep,
                        depth => surface.row(row)[column].lerp(*deep, smoothstep(shallow, far, depth)),
                    };
                }
            });
            Weights::new(self.legend.clone(), mixes)
        })
    }
}

/// Each biome of a spot, with the id of its instance there; then ids of 0.
type Owners = [(u16, u64); 4];

/// A biome, two columns of spots, its id at each spot around, and that id if there is only one.
type Vote = (u16, [usize; 2], [u64; 8], Option<u64>);

/// Each sample's instance: of those that its heaviest biome has at the eight spots around it, the heaviest.
fn ids(owners: &Stack<Raster<Owners>>, mixes: &Raster<Mix>, z: f64) -> Raster<u64> {
    let (grid, (slices, w)) = (mixes.grid(), owners.around(z));
    let [columns, rows] = grid.among(slices[0].grid());
    Raster::from_rows(grid, |row, ids| {
        let (rows, v) = rows[row];
        let rows: [&[Owners]; 4] = std::array::from_fn(|at| slices[at / 2].row(rows[at % 2]));
        let mut last: Option<Vote> = None;
        for ((id, mix), (columns, u)) in ids.iter_mut().zip(mixes.row(row)).zip(&columns) {
            let class = mix.dominant();
            let (.., around, sole) = match last {
                Some(held @ (own, between, ..)) if (own, between) == (class, *columns) => held,
                _ => {
                    let owner = |at: usize| {
                        rows[at / 2][columns[at % 2]].iter().find(|it| it.0 == class).map_or(0, |it| it.1)
                    };
                    let around: [u64; 8] = std::array::from_fn(owner);
                    let most = around.into_iter().fold(0, u64::max);
                    *last.insert((
                        class,
                        *columns,
                        around,
                        around.iter().all(|id| [0, most].contains(id)).then_some(most),
                    ))
                }
            };
            *id = sole.unwrap_or_else(|| {
                let weight = |at: usize| {
                    (0..3)
                        .map(|axis| ((1 - (at >> axis & 1)) as f32 - [*u, v, w][axis]).abs())
                        .product::<f32>()
                };
                let total = |id: &u64| (0..8).filter(|at| around[*at] == *id).map(weight).sum::<f32>();
                around
                    .into_iter()
                    .filter(|id| *id != 0)
                    .max_by(|a, b| total(a).total_cmp(&total(b)))
                    .unwrap_or(0)
            });
        }
    })
}
