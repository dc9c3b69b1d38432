//! `--to godot`: maps for Terrain3D, and MultiMesh buffers. Godot's x, y and z are metres east, up and south.

use std::io::Cursor;
use std::ops::{Range, RangeInclusive};

use ecotone_core::{Colour, Grid};
use ecotone_engine::{Error, Result};
use exr::prelude::{Blocks, Compression, Encoding, Image, LineOrder, SpecificChannels, Vec2, WritableImage};
use glam::DVec3;
use serde::Serialize;
use serde_json::{Value, json};

use crate::gltf::{self, to_y_up};
use crate::ground::{GridPoint, Ground, is_far};
use crate::instances::{Kind, Submesh, foot};
use crate::note::{Note, code, list, numbers, tidy};
use crate::out::{INDEX, OutputFolder, cells};
use crate::records::line;
use crate::scene::Scene;

const SCRIPT: &str = "ecotone_import.gd";
/// Terrain3D has one more region than these, but refuses a map that reaches its far edge even by a rounding error.
const REGIONS: Range<i64> = -16..15;
/// Terrain3D clamps its vertex spacing to these metres.
const STEPS: RangeInclusive<f64> = 0.25..=100.0;
const MAX_TEXTURES: usize = 32;
/// The most samples along one pair of maps, which keeps a float image of Godot's under 1 GB.
const MAX_PIXELS: usize = 8192;
/// The world's steps along the square of one MultiMesh, which Godot draws or hides whole.
const BATCH: f64 = 256.0;
const HOLE: u32 = 1 << 2;

/// Where the ground lies among Terrain3D's regions. Pairs are samples toward the east and the south.
pub(crate) struct Regions {
    size: usize,
    /// The world's sample that is Godot's origin.
    origin: [i64; 2],
    /// The ground's north-west sample, from that origin.
    corner: [i64; 2],
    /// The first region's, and the samples in all of them.
    first: [i64; 2],
    samples: [usize; 2],
}

impl Regions {
    /// The smallest regions, from the usual size up, that hold an area and its rim: where it lies if it fits there,
    /// or else moved to the origin.
    pub(crate) fn new(grid: Grid, asked: Option<usize>) -> Result<Self> {
        if let Some(size) = asked.filter(|size| !size.is_power_of_two() || !(64..=2048).contains(size)) {
            return Err(Error::Request(format!(
                "--tile for Godot is a power of two from 64 to 2048, not {size}"
            )));
        }
        if !STEPS.contains(&grid.step) {
            return Err(Error::Request(format!(
                "Terrain3D takes a step from 0.25 to 100 m, not {}; use --step",
                grid.step
            )));
        }
        let (own, spans) =
            ([grid.x0, -(grid.y0 + grid.height as i64)], [grid.width as i64, grid.height as i64]);
        let fit = |size: usize, origin: [i64; 2]| {
            let (corner, side) = ([0, 1].map(|axis| own[axis] - origin[axis]), size as i64);
            let (first, last) = (
                corner.map(|at| at.div_euclid(side)),
                [0, 1].map(|axis| (corner[axis] + spans[axis]).div_euclid(side)),
            );
            let samples = [0, 1].map(|axis| (last[axis] - first[axis] + 1) as usize * size);
            let fits = first.iter().chain(&last).all(|region| REGIONS.contains(region));
            fits.then_some(Self { size, origin, corner, first: first.map(|region| region * side), samples })
        };
        let centred = |size: usize| {
            fit(size, [0, 1].map(|axis| own[axis] + (spans[axis] / size as i64 + 1) / 2 * size as i64))
        };
        let sizes = asked.map_or(vec![256, 512, 1024, 2048], |size| vec![size]);
        let in_place =
            sizes.iter().take(3).find_map(|size| fit(*size, [0; 2])).filter(|_| !is_far(grid.area()));
        in_place.or_else(|| sizes.iter().find_map(|size| centred(*size))).ok_or_else(|| {
            let (width, height, size) = (grid.width, grid.height, sizes[sizes.len() - 1]);
            Error::Request(format!(
                "{width} x {height} samples and their rim do not fit in Terrain3D's 31 x 31 regions of {size}"
            ))
        })
    }
}

#[derive(Serialize)]
struct KindIndex<'a> {
    name: &'a str,
    layer: &'a str,
    model: &'a str,
    width: f32,
    batch_side: f64,
    buffer: String,
    /// Each MultiMesh's position and count, in the buffer's order.
    batches: Vec<Value>,
    parts: Vec<Submesh>,
}

#[derive(Serialize)]
struct Index<'a> {
    #[serde(flatten)]
    head: Value,
    kinds: Vec<KindIndex<'a>>,
}

pub(crate) fn write(scene: &Scene, out: &OutputFolder, note: &mut Note) -> Result<()> {
    let (ground, regions) = (scene.ground(), Regions::new(scene.window.grid, scene.options.tile)?);
    let (step, (textures, ids)) = (ground.grid().step, textures(ground, note));
    let origin = [regions.origin[0], -regions.origin[1]].map(|steps| tidy(steps as f64 * step));
    let (mut maps, mut rows) = (Vec::new(), Vec::new());
    for square @ [column, row] in
        cells(regions.samples[0].div_ceil(MAX_PIXELS), regions.samples[1].div_ceil(MAX_PIXELS))
    {
        let first = [0, 1].map(|axis| regions.first[axis] + (square[axis] * MAX_PIXELS) as i64);
        let size = [0, 1].map(|axis| MAX_PIXELS.min(regions.samples[axis] - square[axis] * MAX_PIXELS));
        // The nearest sample, and whether the pixel is padding on a side that the ground does not know of.
        let point = |Vec2(x, y): Vec2<usize>| {
            let east = first[0] + x as i64 - regions.corner[0];
            let north = ground.cells()[1] as i64 - (first[1] + y as i64 - regions.corner[1]);
            ([east, north].map(|at| at.max(0) as usize), east.min(north) < 0)
        };
        let control = |pixel| {
            let (point, is_padding) = point(pixel);
            f32::from_bits(
                control(ground, &ids, point) | if is_padding || ground.is_hole(point) { HOLE } else { 0 },
            )
        };
        let [heights, controls] =
            ["height", "control"].map(|map| format!("terrain/{map}_{column}_{row}.exr"));
        let written = rayon::join(
            || out.write(&heights, &exr(size, |pixel| ground.height(point(pixel).0))),
            || out.write(&controls, &exr(size, control)),
        );
        written.0.and(written.1)?;
        let [x, z] = first.map(|steps| tidy(steps as f64 * step));
        rows.push([code(&heights), code(&controls), format!("{} x {}", size[0], size[1]), numbers([x, z])]);
        maps.push(json!({"height": heights, "control": controls, "position": [x, 0.0, z]}));
    }

    let (mut kinds, batch_side) = (Vec::new(), BATCH * scene.about.world.step);
    for (layer, kind) in
        scene.instance_layers.iter().flat_map(|layer| layer.kinds.iter().map(move |kind| (layer, kind)))
    {
        let (buffer, (bytes, batches)) =
            (format!("instances/{}.bin", kind.identifier), buffer(kind, batch_side, origin));
        out.write(&buffer, &bytes)?;
        let (name, model) = (&kind.identifier, kind.model.godot.as_deref().unwrap_or_default());
        kinds.push(KindIndex {
            name,
            layer: &layer.name,
            model,
            width: kind.entry.width,
            batch_side,
            buffer,
            batches,
            parts: kind.parts(to_y_up),
        });
    }

    note.say(format!(
        "## Import\n\n1. Install Terrain3D 1.0 or later. Keep this folder outside the project, and copy `{SCRIPT}` into the project.\n\
         2. Attach the script to an empty `Node3D`, and save and reload the scene.\n\
         3. Set its **Folder** to this folder, and tick **Run**.\n\n\
         Godot's x, y and z are metres east, up and south. Its origin is the world's {}.",
        numbers(origin)
    ));
    note.say(format!(
        "## By hand\n\nIn Terrain3D's importer, set the region size to {} and the vertex spacing to {step}. Heights are metres, so leave the scale at 1 and the offset at 0. It takes only a position in whole metres within 8192 of 0; any other needs the script.",
        regions.size
    ));
    note.table(["Height file", "Control file", "Pixels", "Import position"], rows);
    let samples = [ground.grid().width, ground.grid().height];
    note.say(format!(
        "The ground's {} x {} samples are padded to whole regions; the padding repeats the edge, and is cut away as holes. The textures, from id 0, are {}.",
        samples[0], samples[1], list(textures.iter().map(|it| &it.0))
    ));
    note.stand_ins(
        "godot",
        scene.instance_layers.iter().flat_map(|it| &it.kinds).filter(|kind| kind.model.godot.is_none()),
    );
    gltf::write_beside(
        scene,
        out,
        note,
        origin,
        "Copy each into the project, and add it to the scene at the origin.",
    )?;

    let textures: Vec<Value> =
        textures.iter().map(|(name, colour)| json!({"name": name, "colour": colour})).collect();
    let head = json!({"format": "ecotone godot", "version": 1, "origin": origin, "region_size": regions.size, "vertex_spacing": step, "maps": maps, "textures": textures});
    out.write(SCRIPT, include_bytes!("../scripts/ecotone_import.gd"))?;
    out.write(INDEX, line(&Index { head, kinds }).as_bytes())
}

/// Terrain3D's textures, and the id of each paint. If there are too many, the rarest take the nearest colour's.
fn textures(ground: &Ground, note: &mut Note) -> (Vec<(String, Colour)>, Vec<u32>) {
    let (paints, mut kept) = (&ground.paints, Vec::from_iter(0..ground.paints.len()));
    if kept.len() > MAX_TEXTURES {
        let mut counts = vec![0_usize; paints.len()];
        cells(ground.grid().width, ground.grid().height)
            .for_each(|point| counts[ground.paint(ground.mix(point).dominant())] += 1);
        kept.sort_by_key(|paint| std::cmp::Reverse(counts[*paint]));
        let rarest = list(kept.drain(MAX_TEXTURES..).map(|paint| &paints[paint].name));
        note.warnings.push(format!(
            "Terrain3D holds {MAX_TEXTURES} textures, so the nearest in colour paint for {rarest}"
        ));
        kept.sort_unstable();
    }
    let apart = |a: usize, b: usize| {
        let channels = paints[a].colour.0.into_iter().zip(paints[b].colour.0);
        (channels.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>(), a != b)
    };
    let id = |paint: usize| {
        (0..).zip(&kept).min_by_key(|(_, other)| apart(paint, **other)).map_or(0, |(id, _)| id)
    };
    (
        kept.iter().map(|paint| (paints[*paint].name.clone(), paints[*paint].colour)).collect(),
        (0..paints.len()).map(id).collect(),
    )
}

/// The two largest paints of a sample, as Terrain3D's base texture, its overlay, and the overlay's share.
fn control(ground: &Ground, ids: &[u32], point: GridPoint) -> u32 {
    let mut largest = ground.mix(point).iter().map(|(class, share)| (ids[ground.paint(class)], share));
    let (base, first) = largest.next().unwrap_or((0, 1.0));
    let (overlay, second) = largest.next().unwrap_or((base, 0.0));
    base << 27 | overlay << 22 | ((255.0 * second / (first + second)).round() as u32) << 14
}

/// Terrain3D wants an RGB image, and reads its red.
fn exr([width, height]: [usize; 2], red: impl Fn(Vec2<usize>) -> f32 + Sync) -> Vec<u8> {
    let encoding = Encoding {
        compression: Compression::ZIP16,
        blocks: Blocks::ScanLines,
        line_order: LineOrder::Increasing,
    };
    let (channels, mut bytes) =
        (SpecificChannels::rgb(|pixel| (red(pixel), 0.0_f32, 0.0_f32)), Cursor::new(Vec::new()));
    let image = Image::from_encoded_channels((width, height), encoding, channels);
    image.write().non_parallel().to_buffered(&mut bytes).expect("the image has pixels, and goes to memory");
    bytes.into_inner()
}

/// Twelve floats for each instance: the three rows of its matrix, from its batch's position.
fn buffer(kind: &Kind, side: f64, origin: [f64; 2]) -> (Vec<u8>, Vec<Value>) {
    let (mut bytes, mut batches) = (Vec::new(), Vec::new());
    for ([row, column], batch) in kind.squares(side) {
        let middle = DVec3::new(column as f64 + 0.5, row as f64 + 0.5, 0.0) * side;
        for it in &batch {
            let [east, north, up] = it.axes().map(|axis| to_y_up(axis).map(|part| part * it.scale));
            let place = to_y_up((foot(it) - middle).as_vec3().to_array());
            let rows = (0..3).flat_map(|row| [east[row], up[row], -north[row], place[row]]);
            bytes.extend(rows.flat_map(f32::to_le_bytes));
        }
        let position = to_y_up([middle.x - origin[0], middle.y - origin[1], 0.0]).map(tidy);
        batches.push(json!({"position": position, "count": batch.len()}));
    }
    (bytes, batches)
}
