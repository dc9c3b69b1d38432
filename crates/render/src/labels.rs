//! Names over a map, and the borders of biome instances.

use std::collections::BTreeMap;

use ecotone_core::{Colour, Key};
use ecotone_runtime::scenery::colour::{encoded, linear, mix};

use crate::frame::Frame;
use crate::margin::shortened;
use crate::picture::{BACKGROUND, Picture, measure};

/// `id_at` gives the instance at a column and a row from the top. Drawn `alone`, each is filled with a shade
/// of its biome's colour.
pub(crate) fn draw(
    frame: Frame,
    alone: bool,
    map: &mut Picture,
    id_at: impl Fn(usize, usize) -> u64,
    names: &BTreeMap<u64, (String, Colour)>,
    labels: &mut Labels,
) {
    // Each instance's pixels, and the sums of their columns and rows.
    let mut sums: BTreeMap<u64, [usize; 3]> = BTreeMap::new();
    for (at, pixel) in map.pixels.iter_mut().enumerate() {
        let (column, row) = (at % frame.width, at / frame.width);
        let id = id_at(column, row);
        if let Some((_, colour)) = names.get(&id).filter(|_| alone) {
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
    for (id, [count, columns, rows]) in largest {
        let (column, row) = (columns / count, rows / count);
        if let Some((name, _)) = names.get(&id).filter(|_| id_at(column, row) == id) {
            // A name goes only where its instance has room for it.
            labels.write(map, column, row + labels.height / 2, name, |width, height| {
                16 * count > 3 * width * height
            });
        }
    }
}

/// The names on a map, which keep clear of one another.
pub(crate) struct Labels {
    /// The map's width and a line of text's height, in pixels.
    width: usize,
    height: usize,
    /// Each name's left, right and top.
    taken: Vec<[usize; 3]>,
}

impl Labels {
    pub(crate) fn new(frame: Frame) -> Self {
        Self { width: frame.width, height: frame.text, taken: Vec::new() }
    }

    /// Writes a name above a pixel, if there is room and its width and height pass a test.
    pub(crate) fn write(
        &mut self,
        map: &mut Picture,
        column: usize,
        row: usize,
        name: &str,
        fits: impl Fn(usize, usize) -> bool,
    ) {
        let (name, height) = (shortened(name, 32), self.height);
        let width = measure(height, &name);
        let (x, y) = (column.saturating_sub(width / 2).max(2), row.saturating_sub(height).max(2));
        let is_clear = |[left, right, top]: &[usize; 3]| {
            x > right + height || x + width + height < *left || y.abs_diff(*top) > 3 * height / 2
        };
        if height > 0 && self.taken.iter().all(is_clear) && fits(width, height) && x + width < self.width {
            for (dx, dy) in (0..25).map(|at| (at % 5, at / 5)) {
                map.text_in(BACKGROUND, x + dx - 2, y + dy - 2, height, &name);
            }
            map.text(x, y, height, &name);
            self.taken.push([x, x + width, y]);
        }
    }
}
