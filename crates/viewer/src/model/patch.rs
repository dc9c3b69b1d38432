//! One tile of scenery, laid out as a GPU takes it.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ecotone::{Colour, Field, Grid, Instances, Layers, Look, Paths, Result, Weights};
use ecotone_core::Key;
use ecotone_core::math::{length, smoothstep};
use ecotone_runtime::scenery::Shape;
use ecotone_runtime::scenery::colour::{LAND, Rgb, encoded, hex, linear, mix, ramp, weathered};
use glam::{Vec3, vec3};

use super::scenery_plan::SceneryPlan;

/// The cells along a patch's side by which its instances are culled.
const CELLS: f32 = 4.0;
/// The depth of water that a texel's alpha ends at.
const MAX_DEPTH: f32 = 64.0;
/// The steps above the sea at which ground with no colours of its own is palest.
const HIGHEST: f32 = 300.0;

/// One instance's stand-in.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GpuInstance {
    /// Metres east and north of the patch's first sample, and its height.
    pub foot: [f32; 3],
    /// Its width.
    pub width: f32,
    /// As [`Instance::rotation`](ecotone::Instance::rotation).
    pub rotation: [f32; 4],
    /// Its colour, and a random byte.
    pub colour: [u8; 4],
    /// The metres out to which its ring is sure to be made.
    pub draw_distance: f32,
}

/// A corner of one of a shape's triangles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// East, north and up.
    pub position: [f32; 3],
    /// The unit vector that it is lit by.
    pub normal: [f32; 3],
    /// Its colour. With an alpha of 0, the instance's own.
    pub colour: [u8; 4],
    /// The share of the light that gets to it.
    pub exposure: f32,
}

/// A shape's triangles. Faces with no colour take `own`, or else the instance's.
pub fn vertices(shape: &Shape, own: Option<Colour>) -> impl Iterator<Item = Vertex> {
    shape.faces.iter().flat_map(move |face| {
        let colour = face.colour.map(|colour| encoded(hex(colour))).or(own.map(|own| own.0));
        let colour = colour.map_or([0; 4], |[red, green, blue]| [red, green, blue, 255]);
        face.corners.map(|at| Vertex {
            position: at.into(),
            normal: face.normal.into(),
            colour,
            exposure: face.exposure,
        })
    })
}

/// Instances of one look that stand near one another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// Their look.
    pub look: Look,
    /// Their places in the patch's list.
    pub instances: Range<u32>,
    /// The lowest and the highest corner of a box around them.
    pub bounds: [Vec3; 2],
    /// The widest one's width.
    pub width: f32,
    /// The longest of their draw distances.
    pub draw_distance: f32,
}

/// The ground, water and instances of one tile.
#[non_exhaustive]
pub struct Patch {
    /// Its samples.
    pub grid: Grid,
    /// The height of the ground, or of the water over it.
    pub tops: Field,
    /// The least and the most of those.
    pub span: [f32; 2],
    /// The ground's colour at each sample.
    pub colours: Vec<[u8; 4]>,
    /// At each, the ground's normal from -1 to 1, and the square root of the water's depth as a share of 64 m.
    pub normals: Vec<[u8; 4]>,
    /// Its instances, batch by batch.
    pub instances: Vec<GpuInstance>,
    /// The batches.
    pub batches: Vec<Batch>,
    /// The triangles of the bridges that touch it, from its first sample.
    pub bridges: Vec<Vertex>,
}

impl Patch {
    /// The most steps along a side.
    pub const SIDE: usize = 256;

    pub(super) fn new(plan: &SceneryPlan, ring: usize, layers: &Layers) -> Result<Self> {
        let (ground, sea): (&Field, _) = (layers.get(&plan.ground)?, plan.about.world.sea_level);
        let (grid, under_sea) = (ground.grid(), |height: f32| sea.map_or(0.0, |sea| (sea - height).max(0.0)));
        let depths = layers
            .get_optional::<Field>(plan.water.as_deref())?
            .cloned()
            .unwrap_or_else(|| ground.map(under_sea));
        let tops = ground.zip(&depths, |height, depth| (height + depth).max(sea.unwrap_or(f32::MIN)));
        let span =
            tops.values().fold([f32::MAX, f32::MIN], |[least, most], top| [least.min(top), most.max(top)]);
        let normals: Vec<Vec3> =
            (0..grid.len()).map(|at| normal(ground, at % grid.width, at / grid.width)).collect();
        let all_paths = || layers.iter().filter_map(|(_, layer)| layer.get::<Paths>());

        let mut colours = earth(plan, layers, ground, &normals)?;
        let mut bridges = Vec::new();
        for (path, own) in
            all_paths().flat_map(|paths| paths.iter().map(|path| (path, paths.kind(path).colour)))
        {
            let is_unseen = if path.is_water() { plan.water.is_none() } else { !plan.is_textured };
            if path.spans {
                bridges.extend(vertices(&Shape::bridge(path, grid.x(0), grid.y(0)), Some(own)));
            } else if is_unseen {
                paint(path, linear(own), grid, &mut colours);
            }
        }
        let texel = |(normal, depth): (&Vec3, f32)| {
            let [east, north, up] = normal.to_array().map(|part| (127.5 + 127.5 * part).round() as u8);
            [east, north, up, (255.0 * (depth.max(0.0) / MAX_DEPTH).sqrt()).round() as u8]
        };
        let (instances, batches) = batched_instances(plan, ring, layers, grid);
        Ok(Self {
            colours: colours
                .into_iter()
                .map(encoded)
                .map(|[red, green, blue]| [red, green, blue, 255])
                .collect(),
            normals: normals.iter().zip(depths.values()).map(texel).collect(),
            grid,
            tops,
            span,
            instances,
            batches,
            bridges,
        })
    }
}

fn normal(ground: &Field, column: usize, row: usize) -> Vec3 {
    let Grid { width, height, step, .. } = ground.grid();
    let beside = |at: usize, count: usize| [at.saturating_sub(1), (at + 1).min(count - 1)];
    let ([west, east], [south, north]) = (beside(column, width), beside(row, height));
    let rise = |change: f32, samples: usize| change / (samples.max(1) as f32 * step as f32);
    let eastward = rise(ground.row(row)[east] - ground.row(row)[west], east - west);
    vec3(-eastward, -rise(ground.row(north)[column] - ground.row(south)[column], north - south), 1.0)
        .normalize()
}

fn earth(plan: &SceneryPlan, layers: &Layers, ground: &Field, normals: &[Vec3]) -> Result<Vec<Rgb>> {
    let sea = plan.about.world.sea_level;
    let base: Vec<Rgb> = match layers.get_optional::<Weights>(plan.colours.as_deref())? {
        Some(weights) => {
            let own: Vec<Rgb> = weights.legend().iter().map(|entry| linear(entry.colour)).collect();
            weights
                .mixes()
                .values()
                .map(|mix| [0, 1, 2].map(|at| mix.mean(|class| own[usize::from(class)][at])))
                .collect()
        }
        None => ground
            .values()
            .map(|it| ramp(&LAND, (it - sea.unwrap_or(0.0)) / (HIGHEST * plan.about.step as f32)))
            .collect(),
    };
    if plan.is_textured {
        return Ok(base);
    }
    let worn = |((base, normal), height): ((Rgb, &Vec3), f32)| {
        weathered(base, length(normal.x, normal.y) / normal.z, sea.map_or(f32::MAX, |sea| height - sea))
    };
    Ok(base.into_iter().zip(normals).zip(ground.values()).map(worn).collect())
}

/// Colours the samples under a path that the ground's own outputs do not show.
fn paint(path: &ecotone::Path, colour: Rgb, grid: Grid, colours: &mut [Rgb]) {
    for pair in path.vertices.windows(2) {
        let (half, step) = (pair[0].width / 2.0, grid.step as f32);
        let parts = (pair[0].distance(&pair[1]) / grid.step).ceil().clamp(1.0, 1e5);
        for t in (0..parts as u32).map(|part| f64::from(part) / parts) {
            let (x, y) = (pair[0].x + t * (pair[1].x - pair[0].x), pair[0].y + t * (pair[1].y - pair[0].y));
            for (at, [east, north]) in grid.around(x, y, f64::from(half + step / 2.0)) {
                colours[at] = mix(
                    colours[at],
                    colour,
                    smoothstep(half + step / 2.0, half - step / 2.0, length(east, north)),
                );
            }
        }
    }
}

fn batched_instances(
    plan: &SceneryPlan,
    ring: usize,
    layers: &Layers,
    grid: Grid,
) -> (Vec<GpuInstance>, Vec<Batch>) {
    let (cell, own) = (Patch::SIDE as f32 * grid.step as f32 / CELLS, layers.window().area);
    let mut groups: BTreeMap<_, (Look, Vec<GpuInstance>)> = BTreeMap::new();
    for layer in layers.iter().filter_map(|(_, layer)| layer.get::<Instances>()) {
        let last_ring =
            |width: f32| plan.rings.iter().rposition(|(_, least, _)| width >= *least).unwrap_or(0);
        for (it, entry) in layer.iter().filter(|it| own.contains(it.x, it.y)).map(|it| (it, layer.kind(it))) {
            let (last, key) = (last_ring(entry.width), Key::default().with(it.id));
            if last < ring || entry.look == Look::Label {
                continue;
            }
            let tone = |at: usize| 0.84 + 0.26 * key.with(0).unit() + 0.09 * key.with(at as u64 + 1).unit();
            let [red, green, blue] = [0, 1, 2].map(|at| (f32::from(entry.colour.0[at]) * tone(at)) as u8);
            let foot = [(it.x - grid.x(0)) as f32, (it.y - grid.y(0)) as f32, it.z - it.sink];
            let (colour, draw_distance) = ([red, green, blue, key.bits() as u8], plan.rings[last].0 as f32);
            let group = ((foot[1] / cell) as u8, (foot[0] / cell) as u8, entry.look as u8, last);
            let instance = GpuInstance {
                foot,
                width: entry.width * it.scale,
                rotation: it.rotation(),
                colour,
                draw_distance,
            };
            groups.entry(group).or_insert((entry.look, Vec::new())).1.push(instance);
        }
    }
    let (mut instances, mut batches) = (Vec::new(), Vec::new());
    for (look, group) in groups.into_values() {
        let width = group.iter().map(|it| it.width).fold(f32::MIN, f32::max);
        let feet = group.iter().map(|it| Vec3::from(it.foot));
        // No shape is over four times as tall as it is wide.
        let low = feet.clone().fold(Vec3::MAX, Vec3::min) - width;
        let high = feet.fold(Vec3::MIN, Vec3::max) + vec3(1.0, 1.0, 4.0) * width;
        let places = instances.len() as u32..(instances.len() + group.len()) as u32;
        batches.push(Batch {
            look,
            instances: places,
            bounds: [low, high],
            width,
            draw_distance: group[0].draw_distance,
        });
        instances.extend(group);
    }
    (instances, batches)
}
