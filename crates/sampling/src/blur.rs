//! A separable blur.

use ecotone_core::{Field, Grid, Layer, Simd};

/// `field` on `grid`, averaged with a bell curve that reaches 0 at `radius` metres.
///
/// Each sum is made afresh, because a running sum's rounding would depend on where it started.
///
/// # Panics
/// If `field` has another step, or does not extend `radius` beyond `grid`.
pub fn blur(field: &Field, grid: Grid, radius: f64, simd: Simd) -> Field {
    let taps = ((radius / grid.step).ceil() as usize).saturating_sub(1);
    let bell = |tap: usize| {
        let away = if taps == 0 { 0.0 } else { ((tap as f64 - taps as f64) * grid.step / radius) as f32 };
        (1.0 - away * away) * (1.0 - away * away) * (1.0 - away * away)
    };
    let total: f32 = (0..=2 * taps).map(bell).sum();
    let weights: Vec<f32> = (0..=2 * taps).map(|tap| bell(tap) / total).collect();
    let source = field.view(grid.grow(taps));
    let mut column_sums = vec![0.0; source.grid().width];
    simd.run(
        #[inline(always)]
        || {
            Field::from_rows(
                grid,
                #[inline(always)]
                |number, row| {
                    column_sums.fill(0.0);
                    for (tap, weight) in weights.iter().enumerate() {
                        add(&mut column_sums, source.row(number + tap), *weight);
                    }
                    for (tap, weight) in weights.iter().enumerate() {
                        add(row, &column_sums[tap..], *weight);
                    }
                },
            )
        },
    )
}

/// As [`blur`] on the field's own grid, with its edges continuing outward. That cannot be cropped, so
/// it is for region stages and pictures.
pub fn blur_whole(field: &Field, radius: f64, simd: Simd) -> Field {
    blur_part(field, field.grid(), radius, simd)
}

/// What [`blur_whole`] gives on a part of the field's grid.
pub fn blur_part(field: &Field, part: Grid, radius: f64, simd: Simd) -> Field {
    blur(&field.cut(part.grow((radius / part.step) as usize).into()), part, radius, simd)
}

#[inline(always)]
fn add(sums: &mut [f32], values: &[f32], weight: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * weight;
    }
}
