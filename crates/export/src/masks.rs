//! Fields as pictures for shaders. Each is one picture of the whole area, so that one material serves every tile.

use ecotone_core::{Field, Grid};
use ecotone_engine::Result;
use serde::Serialize;

use crate::instances::Identifiers;
use crate::note::{Note, code, numbers, tidy};
use crate::out::OutputFolder;
use crate::picture::PngStream;
use crate::scene::Scene;

/// The most pixels along a mask, which every desktop GPU and most phones can hold. A larger area skips samples.
const MAX_PIXELS: usize = 8192;
/// About so many samples a side are read at once.
const PIECE: usize = 256;

/// A mask as the import scripts read it.
#[derive(Serialize)]
pub(crate) struct MaskIndex {
    name: String,
    file: String,
    /// The values of black and of white.
    range: [f64; 2],
    /// The picture's outer edges: its west and its north one, in metres east and north of the engine's origin, and then its
    /// width and its height.
    area: [f64; 4],
}

/// The values of black and white. A field that lies from 0 to 1 keeps its own, and any other is stretched.
pub(crate) fn grey_range(extremes: [f32; 2]) -> [f64; 2] {
    let [least, most] = extremes.map(f64::from);
    if least >= 0.0 && most <= 1.0 {
        [0.0, 1.0]
    } else {
        [least, if most > least { most } else { least + 1.0 }]
    }
}

pub(crate) fn write(
    scene: &Scene,
    out: &OutputFolder,
    note: &mut Note,
    origin: [f64; 2],
) -> Result<Vec<MaskIndex>> {
    let grid = scene.window.closed().grid;
    let stride = grid.width.max(grid.height).div_ceil(MAX_PIXELS);
    let size = [grid.width, grid.height].map(|samples| samples.div_ceil(stride));
    let pixel = stride as f64 * grid.step;
    let [west, north] =
        [grid.x(0) - pixel / 2.0 - origin[0], grid.y(grid.height - 1) + pixel / 2.0 - origin[1]];
    let area = [west, north, size[0] as f64 * pixel, size[1] as f64 * pixel].map(tidy);

    let (mut identifiers, mut masks) = (Identifiers::default(), Vec::new());
    for output in &scene.masks {
        let name = identifiers.of(output);
        let range = grey_range(scene.spill.census(output).extremes);
        let mask = MaskIndex { file: format!("masks/{name}.png"), name, range, area };
        let mut picture = PngStream::new(out, &mask.file, size)?;
        for top in (0..size[1]).step_by(PIECE.div_ceil(stride)) {
            let rows = top..size[1].min(top + PIECE.div_ceil(stride));
            picture.add(&band(scene, output, range, stride, rows)?)?;
        }
        picture.finish()?;
        masks.push(mask);
    }
    if !masks.is_empty() {
        note.say(format!(
            "## Masks\n\nEach is a 16-bit picture of the whole area with north at the top, at {} m a pixel.",
            tidy(pixel)
        ));
        note.table(["File", "Black and white"], masks.iter().map(|it| [code(&it.file), numbers(it.range)]));
    }
    Ok(masks)
}

/// Some rows of a picture that has every `stride`th sample.
fn band(
    scene: &Scene,
    output: &str,
    [black, white]: [f64; 2],
    stride: usize,
    rows: std::ops::Range<usize>,
) -> Result<Vec<[u8; 2]>> {
    let grid = scene.window.closed().grid;
    let width = grid.width.div_ceil(stride);
    let sample =
        |x: usize, y: usize| [grid.x0 + (x * stride) as i64, grid.y0 + (grid.height - 1 - y * stride) as i64];
    let mut pixels = vec![[0; 2]; width * rows.len()];
    for left in (0..width).step_by(PIECE) {
        let columns = left..width.min(left + PIECE);
        let [x0, y0] = sample(left, rows.end - 1);
        let held = Grid { x0, y0, width: columns.len() * stride, height: rows.len() * stride, ..grid };
        let layer = scene.spill.read(output, held.intersect(grid))?;
        let field: &Field = layer.get().expect("a mask is a field");
        for (x, y) in rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let [column, row] = sample(x, y);
            let share = (f64::from(field.at(column, row)) - black) / (white - black);
            pixels[(y - rows.start) * width + x] =
                ((share * f64::from(u16::MAX)).round() as u16).to_be_bytes();
        }
    }
    Ok(pixels)
}
