//! The exact Euclidean distance transform of Meijster, Roerdink and Hesselink (2000).
//!
//! A sweep up and down finds each sample's distance within its column. Along a row, each column then stands for a
//! parabola, and the lowest of those at a sample is its squared distance. It is all whole numbers, so a crop is exact.

use ecotone_core::{Field, Grid, Raster};

/// The metres from each sample of a grid to the edge of a mask, up to `reach`, and under 0 inside it. The edge lies halfway
/// between a sample inside and one outside.
///
/// # Panics
/// If the mask has another step, or does not extend a sample more than `reach` beyond the grid.
pub fn signed_distances(is_inside: &Raster<bool>, grid: Grid, reach: f32) -> Field {
    let margin = (f64::from(reach) / grid.step) as usize + 1;
    let around = is_inside.view(grid.grow(margin));
    let [to_outside, to_inside] =
        [false, true].map(|wanted| squared_distances(&around, grid, margin, wanted));
    // One of the two is 0.
    to_outside.zip(&to_inside, |to_outside, to_inside| {
        let metres = (((to_outside + to_inside) as f32).sqrt() - 0.5) * grid.step as f32;
        if to_outside > 0 { -metres.min(reach) } else { metres.min(reach) }
    })
}

/// In samples, to the nearest that is `wanted`. None counts as further than one beyond the margin.
fn squared_distances(around: &Raster<bool>, grid: Grid, margin: usize, wanted: bool) -> Raster<u32> {
    let Grid { width, height, .. } = around.grid();
    let far = margin as u32 + 1;
    let mut in_column = vec![far; width * grid.height];
    for is_upward in [true, false] {
        let mut running = vec![far; width];
        for number in (0..height).map(|count| if is_upward { count } else { height - 1 - count }) {
            for (rows, own) in running.iter_mut().zip(around.row(number)) {
                *rows = if *own == wanted { 0 } else { far.min(*rows + 1) };
            }
            if let Some(row) = number.checked_sub(margin).filter(|row| *row < grid.height) {
                in_column[row * width..]
                    .iter_mut()
                    .zip(&running)
                    .for_each(|(least, rows)| *least = (*least).min(*rows));
            }
        }
    }

    // The lowest parabolas from west to east: each one's column, and the first column at which it is the lowest.
    let mut envelope: Vec<(i64, i64)> = Vec::new();
    Raster::from_rows(grid, |number, row| {
        let rows = &in_column[number * width..][..width];
        let parabola = |column: i64, at: i64| (at - column).pow(2) + i64::from(rows[column as usize]).pow(2);
        envelope.clear();
        for column in (0..width as i64).filter(|column| rows[*column as usize] < far) {
            while envelope.pop_if(|(last, from)| parabola(column, *from) < parabola(*last, *from)).is_some() {
            }
            let crossing = |(last, _): &(i64, i64)| {
                (parabola(column, 0) - parabola(*last, 0)).div_euclid(2 * (column - last))
            };
            envelope.push((column, envelope.last().map_or(0, |last| crossing(last) + 1)));
        }
        let mut lowest = 0;
        for (at, square) in (margin as i64..).zip(row) {
            while envelope.get(lowest + 1).is_some_and(|(_, from)| *from <= at) {
                lowest += 1;
            }
            let found = envelope.get(lowest).map_or(i64::MAX, |(column, _)| parabola(*column, at));
            *square = found.min(i64::from(far * far)) as u32;
        }
    })
}
