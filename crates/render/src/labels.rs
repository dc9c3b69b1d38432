//! The borders and names of biome instances, over a map.

use std::collections::BTreeMap;

use ecotone_core::{Colour, Key, Raster};

use crate::canvas::Canvas;
use crate::colour::{encoded, linear, mix};
use crate::margin::{BACKGROUND, Picture, measure, shortened};

/// Drawn alone, each instance is filled with a shade of its biome's colour.
pub(crate) fn draw(
    canvas: &Canvas,
    map: &mut Picture,
    ids: &Raster<u64>,
    names: &BTreeMap<u64, (String, Colour)>,
) {
    let (frame, inside) = (canvas.frame, ids.grid().area());
    let id_at = |column: usize, row: usize| {
        let (x, y) =
            (frame.area.x0 + column as f64 * frame.pixel, frame.area.y1 - (row + 1) as f64 * frame.pixel);
        ids.nearest(x.clamp(inside.x0, inside.x1), y.clamp(inside.y0, inside.y1))
    };
    // Each instance's pixels, and the sums of their columns and rows.
    let mut sums: BTreeMap<u64, [usize; 3]> = BTreeMap::new();
    for (at, pixel) in map.pixels.iter_mut().enumerate() {
        let (column, row) = (at % frame.width, at / frame.width);
        let id = id_at(column, row);
        if let Some((_, colour)) = names.get(&id).filter(|_| canvas.alone.is_some()) {
            *pixel = encoded(
                linear(*colour).map(|channel| channel * (0.65 + 0.7 * Key::default().with(id).unit())),
            );
        }
        if id != id_at(column + 1, row) || id != id_at(column, row + 1) {
            *pixel = encoded(mix(linear(Colour(*pixel)), linear(Colour(BACKGROUND)), 0.5));
        }
        if column % 4 == 0 && row % 4 == 0 {
            sums.entry(id)
                .or_default()
                .iter_mut()
                .zip([1, column, row])
                .for_each(|(sum, value)| *sum += value);
        }
    }

    let mut largest: Vec<_> = sums.into_iter().collect();
    largest.sort_by_key(|(_, [count, ..])| std::cmp::Reverse(*count));
    let (height, mut taken) = (frame.width.max(1024) / 56, Vec::<[usize; 3]>::new());
    for (id, [count, columns, rows]) in largest {
        let Some(name) = names.get(&id).map(|(name, _)| shortened(name, 32)) else { continue };
        let (width, column, row) = (measure(height, &name), columns / count, rows / count);
        let (x, y) = (column.saturating_sub(width / 2).max(2), row.saturating_sub(height / 2).max(2));
        let clear = taken.iter().all(|[left, right, top]| {
            x > right + height || x + width + height < *left || y.abs_diff(*top) > 2 * height
        });
        // A name goes only where its instance has room for it.
        if clear && id_at(column, row) == id && 16 * count > 3 * width * height && x + width < frame.width {
            for (dx, dy) in (0..25).map(|at| (at % 5, at / 5)) {
                map.text_in(BACKGROUND, x + dx - 2, y + dy - 2, height, &name);
            }
            map.text(x, y, height, &name);
            taken.push([x, x + width, y]);
        }
    }
}
