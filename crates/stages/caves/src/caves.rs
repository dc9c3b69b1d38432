//! The `Caves` stage.

use ecotone_core::math::{length, smoothstep};
use ecotone_core::{
    Colour, Context, Entry, Field, Grid, Handle, Input, Job, Key, Legend, Levels, Mix, Param, ParamHandle,
    Paths, Range, Raster, Reach, Result, Setup, Simd, Stack, Stage, Volume, Weights, Wrap, settings,
};
use ecotone_sampling::{Noise, Noise3};

use crate::bore::{Bore, MARGIN, bores};
use crate::forms::{Form, SOLID, Site};
use crate::rock::{CavesSection, Geology, Material, geologies};
use crate::strata::{Beds, Borders, FOLD};

/// The metres of soil on level ground, and of what lies on a cave's floor.
const SOIL: f32 = 1.6;

/// Makes the ground a volume, with each biome's caves and rock, tunnels, and overhangs on its cliffs.
///
/// `holes` is 1 where the volume's top may differ from the ground, at entrances and overhangs, and 0 elsewhere.
/// Give it to the scatter stages as `clear_of: (holes: ..)`. Natural caves never break the surface, and some are sealed.
#[settings]
pub(crate) struct Caves {
    /// The heights.
    ground: Input<Field>,
    /// The bottom and the top of what is made when a request names no heights, in metres. Natural caves end above the bottom.
    heights: Range,
    /// The biomes underground, whose sections give their caves and materials.
    biomes: Option<Input<Stack<Weights>>>,
    /// The shapes of the caves, where there are no `biomes`.
    #[setting(default = [Halls(), Tubes()])]
    forms: Vec<Form>,
    /// The rock of biomes that name none.
    #[setting(default = "(name: \"rock\", colour: \"#8a867f\")")]
    rock: Material,
    /// The tunnels to bore. Any paths will do: `z` is the floor.
    #[setting(default = [])]
    tunnels: Vec<Input<Paths>>,
    /// The metres of rock that nothing cuts into, from the ground down, such as `Cover` gives.
    #[setting(default = 0, min = 0)]
    cover: Param,
    /// The metres of rock that natural caves leave under the surface.
    #[setting(default = 6, min = 4, max = 1000)]
    roof: f32,
    /// How far soft beds are cut back into slopes of over 40 degrees, in metres.
    #[setting(default = 4, min = 0, max = 30)]
    overhang: f32,
    /// How uneven the walls are, in metres.
    #[setting(default = 0.7, min = 0, max = 1)]
    roughness: f32,
    /// Metres between the spots at which natural caves are worked out. Finer samples are interpolated.
    #[setting(default = 4, min = 0.001, max = 1000)]
    resolution: f64,
}

struct Carver {
    settings: Caves,
    legend: Legend,
    geologies: Vec<Geology>,
    /// Each biome's own, so that adding one moves no other's caves.
    keys: Vec<Key>,
    key: Key,
    wrap: Wrap,
    ground: Handle<Field>,
    biomes: Option<Handle<Stack<Weights>>>,
    tunnels: Vec<Handle<Paths>>,
    cover: ParamHandle,
}

impl Stage for Caves {
    type Output = (Volume, Field);
    type Section = CavesSection;

    const VERSION: Option<u32> = Some(1);
    const OUTPUTS: &'static [&'static str] = &["volume", "holes"];

    fn build(mut self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let (biomes, sections) = match self.biomes.as_ref().map(|biomes| setup.legend(biomes)) {
            Some(biomes) => (biomes.to_vec(), setup.sections::<Self>(&biomes)?),
            None => {
                let soil = Entry::new("soil", Colour([0x8f, 0x9a, 0x5e]));
                (vec![soil], vec![Some(CavesSection::plain(self.forms.clone()))])
            }
        };
        let (legend, geologies) = geologies(&biomes, sections, &self.rock)?;
        self.resolution = setup.world().fit(self.resolution);
        let heights = [self.heights.min, self.heights.max];
        let near = Reach::metres(MARGIN.into()).plus_samples(1);
        let carver = Carver {
            keys: biomes.iter().map(|biome| setup.seed().child("forms").key(&biome.name)).collect(),
            key: setup.seed().key("rock"),
            wrap: setup.world().wrap,
            ground: setup.read(&self.ground, Reach::samples(2)),
            biomes: self
                .biomes
                .as_ref()
                .map(|input| setup.read(input, Reach::samples(2).coarse(self.resolution))),
            tunnels: self.tunnels.iter().map(|input| setup.read(input, near)).collect(),
            cover: setup.param(&self.cover),
            legend: legend.clone(),
            settings: self,
            geologies,
        };
        Ok(Job::area(move |context| Ok(carver.make(context))).with_legend(legend).with_heights(heights))
    }
}

/// What is the same at every height, for each sample of the grid in turn.
struct Columns {
    ground: Vec<f32>,
    /// The cosine of the slope, which turns depth into distance.
    level: Vec<f32>,
    cover: Vec<f32>,
    /// The metres that soft beds are cut back.
    notch: Vec<f32>,
    /// The metres that the beds are lifted.
    fold: Vec<f32>,
}

impl Carver {
    fn make(&self, context: &Context<'_>) -> (Volume, Field) {
        let (grid, columns) = (context.grid(), self.columns(context));
        let bores = bores(self.tunnels.iter().flat_map(|paths| context.get(*paths).iter()), grid);
        let mut holes = vec![SOLID; grid.len()];
        bores.iter().for_each(|bore| bore.open(grid, &mut holes, |at| columns.ground[at]));
        for (hole, notch) in holes.iter_mut().zip(&columns.notch) {
            // A wall that comes within two metres moves the surface a little.
            *hole = f32::from(*hole > -2.0 - self.settings.roughness || *notch > 0.0);
        }
        if context.wants(0)
            && columns.ground.iter().any(|ground| f64::from(*ground) >= self.settings.heights.max)
        {
            context.report(
                "the ground rises above `heights`, so the volume lacks its top unless a request names others",
            );
        }
        (self.volume(context, &columns, &bores), Field::new(grid, holes))
    }

    fn columns(&self, context: &Context<'_>) -> Columns {
        let (grid, ground, cover) = (context.grid(), context.get(self.ground), context.field(self.cover));
        let patches = Noise::fbm(self.key.with(0), 45.0, 3).wrapping(self.wrap).field(grid, context.simd());
        let slopes = Field::from_rows(grid, |row, slopes| {
            for (column, slope) in slopes.iter_mut().enumerate() {
                let at = |east: i64, north: i64| {
                    ground.at(grid.x0 + column as i64 + east, grid.y0 + row as i64 + north)
                };
                *slope = length(at(2, 0) - at(-2, 0), at(0, 2) - at(0, -2)) / (4.0 * grid.step as f32);
            }
        });
        let soft = slopes.zip(&patches, |slope, patch| {
            self.settings.overhang * smoothstep(0.84, 1.25, slope) * smoothstep(-0.45, -0.05, patch)
        });
        Columns {
            ground: ground.view(grid).to_vec(),
            level: slopes.map(|slope| 1.0 / (1.0 + slope * slope).sqrt()).to_vec(),
            notch: soft.zip(&cover, |notch, cover| if cover > 0.0 { 0.0 } else { notch }).to_vec(),
            cover: cover.to_vec(),
            fold: self.fold(grid, context.simd()).to_vec(),
        }
    }

    /// The natural caves' openings.
    fn natural(&self, context: &Context<'_>, levels: Levels) -> Stack<Field> {
        let (simd, step) = (context.simd(), self.settings.resolution.max(levels.step));
        let grid = context.grid().undersampled(step);
        let sparse = levels.undersampled(step);
        let lumps = Noise3::new(self.key.with(2), 17.0, 13.0, 1, self.wrap).stack(grid, sparse, simd);
        let lumps = lumps.map(sparse, |lumps| lumps.map(|lump| 2.6 * lump));
        let site = Site { grid, levels: sparse, simd, wrap: self.wrap, lumps: &lumps };
        let mixes: Vec<Mix> = match self.biomes.map(|biomes| context.get(biomes)) {
            Some(biomes) => {
                let slices = biomes.map(sparse, |slice| slice.mixes().view(grid).to_vec());
                slices.slices().concat()
            }
            None => vec![Mix::pure(0); grid.len() * sparse.count],
        };
        // The levels at which each biome is present.
        let mut spans = vec![(usize::MAX, 0); self.geologies.len()];
        for (level, mixes) in mixes.chunks(grid.len()).enumerate() {
            for (class, _) in mixes.chunk_by(|a, b| a == b).flat_map(|run| run[0].iter()) {
                let span = &mut spans[usize::from(class)];
                *span = (span.0.min(level), level + 1);
            }
        }
        let mut widest = vec![SOLID; mixes.len()];
        for (class, (geology, (first, end))) in self.geologies.iter().zip(spans).enumerate() {
            if first >= end || geology.forms.is_empty() {
                continue;
            }
            let levels = Levels { first: sparse.first + first as i64, count: end - first, ..sparse };
            let (lumps, mut own) = (lumps.map(levels, Field::clone), vec![SOLID; levels.count * grid.len()]);
            for (number, form) in (0..).zip(&geology.forms) {
                form.open(self.keys[class].with(number), &Site { levels, lumps: &lumps, ..site }, &mut own);
            }
            let part = first * grid.len()..end * grid.len();
            for ((widest, mix), own) in widest[part.clone()].iter_mut().zip(&mixes[part]).zip(own) {
                if own > *widest {
                    // A biome's caves are whole where it is the heaviest, and run on a little into the next.
                    let strength = mix.share(class as u16) / mix.share(mix.dominant());
                    *widest = widest.max(SOLID + (own - SOLID) * strength * (2.0 - strength));
                }
            }
        }
        let coarse = Stack::from_fn(Legend::default(), sparse, |level| {
            let above_bottom = (sparse.z(level) - self.settings.heights.min) as f32;
            let opening = |widest: &f32| widest.min(above_bottom - 4.0).max(SOLID);
            Field::new(grid, widest[level * grid.len()..][..grid.len()].iter().map(opening).collect())
        });
        coarse.resample(context.grid(), levels, simd)
    }

    fn volume(&self, context: &Context<'_>, columns: &Columns, bores: &[Bore]) -> Volume {
        let (grid, levels, simd) = (context.grid(), context.levels(), context.simd());
        // Three steps above the ground, every density is the same.
        let air_above = |at: usize| columns.ground[at] + 3.1 * grid.step as f32 / columns.level[at];
        let top = (0..grid.len()).map(air_above).fold(f32::MIN, f32::max);
        let low = levels.intersect(Levels::within([levels.z(0), f64::from(top)], grid.step));
        let with_next = Levels { count: low.count + usize::from(!low.is_empty()), ..low };
        let natural = self.natural(context, with_next);
        let rough = Noise3::new(self.key.with(3), 6.0, 5.0, 2, self.wrap).stack(grid, with_next, simd);
        let openings = Stack::from_fn(Legend::default(), with_next, |level| {
            let [natural, rough] = [&natural, &rough].map(|stack| stack.slices()[level].to_vec());
            simd.run(
                #[inline(always)]
                || self.openings(grid, with_next.z(level) as f32, columns, bores, natural, &rough),
            )
        });
        let biomes = self.biomes.map(|biomes| context.get(biomes));

        let sky = Field::new(grid, vec![Volume::quantise(f32::MIN, grid.step as f32); grid.len()]);
        let density = Stack::from_fn(Legend::default(), levels, |level| match level < low.count {
            true => simd.run(
                #[inline(always)]
                || self.density(grid, low.z(level) as f32, columns, &openings.slices()[level]),
            ),
            false => sky.clone(),
        });
        let air = Raster::new(grid, vec![Volume::AIR; grid.len()]);
        let fold = |grid: Grid| self.fold(grid, simd);
        let borders =
            biomes.filter(|_| !low.is_empty()).map(|biomes| Borders::new(biomes, &self.keys, grid, fold));
        let mut biomes = vec![0; grid.len()];
        let materials = Stack::from_fn(self.legend.clone(), levels, |level| {
            if level >= low.count {
                return air.clone();
            }
            borders.iter().for_each(|borders| borders.fill(low.z(level), &mut biomes));
            let openings = [level, level + 1].map(|level| &openings.slices()[level][..]);
            simd.run(
                #[inline(always)]
                || self.materials(low.z(level) as f32, columns, &biomes, openings, &density.slices()[level]),
            )
        });
        Volume::new(grid, density, materials)
    }

    fn fold(&self, grid: Grid, simd: Simd) -> Field {
        Noise::fbm(self.key.with(1), 260.0, 3).wrapping(self.wrap).field(grid, simd).map(|fold| FOLD * fold)
    }

    /// The materials at one height, given the openings there and a level higher.
    #[inline(always)]
    fn materials(
        &self,
        z: f32,
        columns: &Columns,
        biomes: &[u16],
        openings: [&[f32]; 2],
        density: &Field,
    ) -> Raster<u16> {
        let (grid, beds) = (density.grid(), Beds::new(self.key, z));
        let (step, mut parts) = (grid.step as f32, vec![0_u32; grid.width]);
        Raster::from_rows(
            grid,
            #[inline(always)]
            |row, materials| {
                let [ground, level, fold, here, above] =
                    [&columns.ground, &columns.level, &columns.fold, openings[0], openings[1]]
                        .map(|all| &all[row * grid.width..][..grid.width]);
                let (parts, density) = (&mut parts[..grid.width], &density.row(row)[..grid.width]);
                for at in 0..grid.width {
                    let is_floor = (here[at] > -SOIL) & (above[at] - here[at] > 0.6 * step);
                    let is_soil = ((ground[at] - z) * level[at] < SOIL.max(step)) & (level[at] > 0.77);
                    let rock = if is_soil {
                        Geology::SOIL
                    } else {
                        Geology::ROCK + u32::from(beds.softness(fold[at]) < 1.0)
                    };
                    parts[at] = if density[at] > 0.0 {
                        rock + Geology::FLOOR * u32::from(is_floor)
                    } else {
                        Geology::AIR
                    };
                }
                for ((material, biome), part) in
                    materials.iter_mut().zip(&biomes[row * grid.width..]).zip(parts)
                {
                    *material = self.geologies[usize::from(*biome)].materials[*part as usize & 7];
                }
            },
        )
    }

    /// The openings of caves and tunnels together, at one height.
    #[inline(always)]
    fn openings(
        &self,
        grid: Grid,
        z: f32,
        columns: &Columns,
        bores: &[Bore],
        mut all: Vec<f32>,
        rough: &[f32],
    ) -> Vec<f32> {
        let count = all.len();
        let (ground, level, cover) =
            (&columns.ground[..count], &columns.level[..count], &columns.cover[..count]);
        let (rough, roughness, roof) = (&rough[..count], self.settings.roughness, self.settings.roof);
        for at in 0..count {
            // Caves dwindle toward the roof, which would otherwise cut them flat.
            let room = (ground[at] - z - cover[at]) * level[at] - roof;
            all[at] = (all[at] - (3.0 - 0.3 * room).clamp(0.0, 3.0)).min(room - roughness);
        }
        for bore in bores.iter().filter(|bore| bore.reaches(z)) {
            bore.open(grid, &mut all, |_| z);
        }
        for at in 0..count {
            let most = if cover[at] > 0.0 { ground[at] - z - cover[at] } else { f32::MAX };
            all[at] = (all[at] + roughness * rough[at].clamp(-1.0, 1.0)).min(most);
        }
        all
    }

    #[inline(always)]
    fn density(&self, grid: Grid, z: f32, columns: &Columns, openings: &[f32]) -> Field {
        let count = openings.len();
        let (ground, level) = (&columns.ground[..count], &columns.level[..count]);
        let mut depths: Vec<f32> =
            ground.iter().zip(level).map(|(ground, level)| (ground - z) * level).collect();
        let beds = Beds::new(self.key, z);
        for (at, notch) in columns.notch.iter().enumerate().filter(|(_, notch)| **notch > 0.0) {
            // A notch deepens toward the hard bed over it.
            let up = beds.softness(columns.fold[at]).min(1.0);
            depths[at] -= notch * 1.87 * up * (1.0 - up * up * up * up);
        }
        for (depth, opening) in depths.iter_mut().zip(openings) {
            // Far walls count for nothing, or at a coarse step they would move the ground's surface.
            let wall = -opening + 100.0 * (-opening - 3.0).max(0.0);
            *depth = Volume::quantise(depth.min(wall), grid.step as f32);
        }
        Field::new(grid, depths)
    }
}
