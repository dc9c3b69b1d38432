//! The ground as Terrain3D's maps.

use std::io::Cursor;
use std::ops::{Range, RangeInclusive};

use ecotone_core::{Grid, Mix};
use ecotone_engine::{Error, Result};
use ecotone_runtime::scenery::paint::{Layers, Shares, commonest};
use exr::prelude::{Blocks, Compression, Encoding, Image, LineOrder, SpecificChannels, Vec2, WritableImage};
use serde::Serialize;

use crate::ground::is_far;
use crate::note::{Note, code, list, numbers, tidy};
use crate::out::{OutputFolder, cells};
use crate::terrain::Terrain;

/// Terrain3D has one more region than these, but refuses a map that reaches its far edge even by a rounding error.
const REGIONS: Range<i64> = -16..15;
/// Terrain3D clamps its vertex spacing to these metres.
const STEPS: RangeInclusive<f64> = 0.25..=100.0;
const MAX_TEXTURES: usize = 32;
/// The most samples along one pair of maps, which is the largest region.
const MAX_PIXELS: usize = 2048;
/// The most rows of those that are read at once.
const BAND: usize = 256;
const HOLE: u32 = 1 << 2;

/// A pair of maps, as the script reads it.
#[derive(Serialize)]
pub(super) struct MapIndex {
    height: String,
    control: String,
    position: [f64; 3],
}

/// Where the ground lies among Terrain3D's regions. Pairs are samples toward the east and the south.
pub(super) struct Regions {
    pub(super) size: usize,
    /// The world's sample that is Godot's origin.
    pub(super) origin: [i64; 2],
    /// The ground's north-west sample, from that origin.
    corner: [i64; 2],
    /// The first region's, and the samples in all of them.
    first: [i64; 2],
    samples: [usize; 2],
}

impl Regions {
    /// The smallest regions, from the usual size up, that hold an area and its rim: where it lies if it fits there,
    /// or else moved to the origin. The error says why Terrain3D cannot hold it.
    pub(super) fn new(grid: Grid, asked: Option<usize>) -> Result<Self> {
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

    /// Writes the maps. Returns them, and the paint of each of Terrain3D's texture ids.
    pub(super) fn write(
        &self,
        terrain: &Terrain,
        out: &OutputFolder,
        note: &mut Note,
    ) -> Result<(Vec<MapIndex>, Vec<usize>)> {
        let (palette, step) = (&terrain.palette, terrain.grid.step);
        let mut kept = commonest(&palette.covers, usize::MAX);
        if kept.len() > MAX_TEXTURES {
            let rarest = list(kept.drain(MAX_TEXTURES..).map(|paint| &palette.entries[paint].name));
            note.warnings.push(format!(
                "Terrain3D holds {MAX_TEXTURES} textures, so the nearest in colour paint for {rarest}"
            ));
        }
        kept.sort_unstable();
        let layers = palette.keeping(kept);

        let (mut maps, mut rows) = (Vec::new(), Vec::new());
        for square @ [column, row] in
            cells(self.samples[0].div_ceil(MAX_PIXELS), self.samples[1].div_ceil(MAX_PIXELS))
        {
            let first = [0, 1].map(|axis| self.first[axis] + (square[axis] * MAX_PIXELS) as i64);
            let size = [0, 1].map(|axis| MAX_PIXELS.min(self.samples[axis] - square[axis] * MAX_PIXELS));
            let [height, control] =
                ["height", "control"].map(|map| format!("terrain/{map}_{column}_{row}.exr"));
            let [heights, controls] = self.maps(terrain, &layers, first, size)?;
            out.write(&height, &heights)?;
            out.write(&control, &controls)?;
            let [x, z] = first.map(|steps| tidy(steps as f64 * step));
            rows.push([code(&height), code(&control), format!("{} x {}", size[0], size[1]), numbers([x, z])]);
            maps.push(MapIndex { height, control, position: [x, 0.0, z] });
        }
        note.say(format!(
            "## By hand\n\nIn Terrain3D's importer, set the region size to {} and the vertex spacing to {step}. Heights are metres, so leave the scale at 1 and the offset at 0. It takes only a position in whole metres within 8192 of 0; any other needs the script.",
            self.size
        ));
        note.table(["Height file", "Control file", "Pixels", "Import position"], rows);
        note.say(format!(
            "The ground's {} x {} samples are padded to whole regions; the padding repeats the edge, and is cut away as holes. The textures, from id 0, are {}.",
            terrain.grid.width,
            terrain.grid.height,
            list(layers.paints.iter().map(|paint| &palette.entries[*paint].name))
        ));
        Ok((maps, layers.paints))
    }

    /// The files of heights and of control words, from a first sample.
    fn maps(
        &self,
        terrain: &Terrain,
        layers: &Layers,
        first: [i64; 2],
        [width, height]: [usize; 2],
    ) -> Result<[Vec<u8>; 2]> {
        // The nearest sample, and whether the pixel is padding on a side that the ground does not know of.
        let point = |x: usize, y: usize| {
            let east = first[0] + x as i64 - self.corner[0];
            let north = terrain.cells()[1] as i64 - (first[1] + y as i64 - self.corner[1]);
            ([east, north].map(|at| at.max(0) as usize), east.min(north) < 0)
        };
        let rows = self.size.min(BAND);
        let mut pixels = Vec::with_capacity(width * height);
        for top in (0..height).step_by(rows) {
            let ground = terrain.read(point(0, top + rows - 1).0, [width, rows])?;
            pixels.extend(cells(width, rows).map(|[x, y]| {
                let (point, is_padding) = point(x, top + y);
                let hole = if is_padding || ground.is_hole(point) { HOLE } else { 0 };
                [ground.height(point), f32::from_bits(control(layers, ground.mix(point)) | hole)]
            }));
        }
        let map = |which: usize| exr([width, height], |Vec2(x, y)| pixels[y * width + x][which]);
        Ok(rayon::join(|| map(0), || map(1)).into())
    }
}

/// The two largest paints of a sample, as Terrain3D's base texture, its overlay, and the overlay's share.
fn control(layers: &Layers, mix: Mix) -> u32 {
    let Shares([(base, first), (overlay, second), ..]) = layers.shares(mix);
    let overlay = if second > 0 { overlay } else { base };
    let blend = (255.0 * f32::from(second) / (f32::from(first) + f32::from(second))).round() as u32;
    u32::from(base) << 27 | u32::from(overlay) << 22 | blend << 14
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
