//! Puts a field on another grid by Catmull-Rom splines: along each source row, and then between four of those.

use crate::geometry::split;
use crate::math::{cubic_at, cubic_terms};
use crate::{Field, Grid, Simd};

/// The columns that are worked out together.
const LANES: usize = 8;

/// The four source samples around a position along one axis, and its share of the way from the second to the third.
fn taps(position: f64, step: f64, first: i64, count: usize) -> ([usize; 4], f32) {
    let (index, beyond) = split(position, step);
    ([-1, 0, 1, 2].map(|offset| (index + offset - first).clamp(0, count as i64 - 1) as usize), beyond)
}

/// Up to [`LANES`] columns that lie between the same source samples, and so share a curve.
struct Span {
    taps: [usize; 4],
    first: usize,
    shares: [f32; LANES],
}

fn spans(own: Grid, grid: Grid) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for column in 0..grid.width {
        let (taps, share) = taps(grid.x(column), own.step, own.x0, own.width);
        match spans.last_mut().filter(|last| last.taps == taps && column < last.first + LANES) {
            Some(last) => last.shares[column - last.first] = share,
            None => spans.push(Span { taps, first: column, shares: [share; LANES] }),
        }
    }
    spans
}

/// Each span writes all its lanes, and the next writes over the spare ones.
#[inline(always)]
fn widen(row: &[f32], spans: &[Span], wide: &mut [f32]) {
    for Span { taps: [a, b, c, d], first, shares } in spans {
        let terms = cubic_terms([row[*a], row[*b], row[*c], row[*d]]);
        let mut values = *shares;
        for value in &mut values {
            *value = cubic_at(row[*b], terms, *value);
        }
        wide[*first..][..LANES].copy_from_slice(&values);
    }
}

/// The field's edge samples continue outward.
pub(super) fn stretch(field: &Field, grid: Grid) -> Field {
    let (own, width) = (field.grid(), grid.width);
    let spans = spans(own, grid);
    // The last four source rows, each in the slot of its number.
    let mut widened = [(); 4].map(|()| (None, vec![0.0; width + LANES]));
    // Rows between the same source rows share their curves.
    let mut between = None;
    let [mut linear, mut square, mut cube, mut row] = [(); 4].map(|()| vec![0.0; width]);
    let mut values = Vec::with_capacity(grid.len());
    Simd::best().run(
        #[inline(always)]
        || {
            for number in 0..grid.height {
                let (sources, share) = taps(grid.y(number), own.step, own.y0, own.height);
                for source in sources {
                    let (held, wide) = &mut widened[source % 4];
                    if held.replace(source) != Some(source) {
                        widen(field.row(source), &spans, wide);
                    }
                }
                let wide = |tap: usize| &widened[sources[tap] % 4].1[..width];
                let (linear, square, cube) = (&mut linear[..width], &mut square[..width], &mut cube[..width]);
                let (a, b, c, d, row) = (wide(0), wide(1), wide(2), wide(3), &mut row[..width]);
                if between.replace(sources) != Some(sources) {
                    for at in 0..width {
                        [linear[at], square[at], cube[at]] = cubic_terms([a[at], b[at], c[at], d[at]]);
                    }
                }
                for at in 0..width {
                    row[at] = cubic_at(b[at], [linear[at], square[at], cube[at]], share);
                }
                values.extend_from_slice(row);
            }
        },
    );
    Field::new(grid, values)
}
