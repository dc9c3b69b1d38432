//! Fills voids with the smoothest surface that meets their rims, as a soap film would: each filled pixel is the mean of
//! its neighbours. A hole in a plane becomes that plane, and nothing rises above or sinks below its rim.
//!
//! That is Laplace's equation. Averaging alone would take passes by the square of a void's width, so this is multigrid:
//! averaging removes the fine error, and what is left is smooth enough to solve for on a grid of half the size.

/// A solution needs about ten cycles; a long, narrow void along an edge can need more.
const MAX_CYCLES: usize = 40;
/// Voids of millions of pixels get fewer: this many for all their pixels together, but never under the second. What is
/// left of the error is a gentle swell far from the rim, where any height is a guess.
const PIXEL_CYCLES: usize = 1 << 24;
const MIN_CYCLES: usize = 3;
/// It is done when no pixel moves by this share of the heights' range, or by more than rounding does.
const TOLERANCE: f32 = 1e-5;
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// Passes of averaging before and after each visit to the coarser grid.
const SWEEPS: usize = 2;

/// Gives each NaN a value. At least one pixel must have one already.
pub(crate) fn fill(values: &mut [f32], width: usize) {
    let known = || values.iter().copied().filter(|value| !value.is_nan());
    let (least, most) = (known().fold(f32::MAX, f32::min), known().fold(f32::MIN, f32::max));
    let tolerance = TOLERANCE * (most - least) + ROUNDING * least.abs().max(most.abs());

    let levels = Level::pyramid(width, values.iter().map(|value| value.is_nan()).collect());
    let voids = || levels[0].unknown.iter().map(|pixel| levels[0].index(*pixel));
    voids().for_each(|at| values[at] = least.midpoint(most));
    for _ in 0..(PIXEL_CYCLES / levels[0].unknown.len()).clamp(MIN_CYCLES, MAX_CYCLES) {
        let before: Vec<f32> = voids().map(|at| values[at]).collect();
        cycle(&levels, values, &[]);
        if voids().zip(before).all(|(at, before)| (values[at] - before).abs() <= tolerance) {
            break;
        }
    }
    voids().for_each(|at| values[at] = values[at].clamp(least, most));
}

/// One W-cycle on the first level. `sources` is the equation's right side, or empty for zeros.
fn cycle(levels: &[Level], values: &mut [f32], sources: &[f32]) {
    let [level, coarser @ ..] = levels else { return };
    level.relax(values, sources);
    if let [next, ..] = coarser {
        let mut residuals = vec![0.0; next.width * next.height];
        for pixel in &level.unknown {
            let (residual, _) = level.residual(*pixel, values, sources);
            next.around(*pixel).into_iter().for_each(|at| residuals[at] += residual / 4.0);
        }
        let mut errors = vec![0.0; residuals.len()];
        cycle(coarser, &mut errors, &residuals);
        cycle(coarser, &mut errors, &residuals);
        for pixel in &level.unknown {
            values[level.index(*pixel)] += next.around(*pixel).map(|at| errors[at]).iter().sum::<f32>() / 4.0;
        }
    }
    level.relax(values, sources);
}

/// A grid, whose pixels lie on every other pixel of the finer one.
struct Level {
    width: usize,
    height: usize,
    /// The columns and rows of the pixels to solve for: a chessboard's white squares and then its black ones, so that
    /// none waits for the one before it.
    unknown: Vec<[u32; 2]>,
}

impl Level {
    /// Ever coarser grids, until no void is left. A coarse pixel is unknown only if all the fine ones that it bears on
    /// are, so a correction never reaches past a rim.
    fn pyramid(mut width: usize, mut is_unknown: Vec<bool>) -> Vec<Self> {
        let mut levels = Vec::new();
        while is_unknown.contains(&true) {
            let height = is_unknown.len() / width;
            let squares = |colour: usize| {
                (0..height).flat_map(move |row| {
                    ((row + colour) % 2..width).step_by(2).map(move |column| [column, row])
                })
            };
            let unknown =
                squares(0).chain(squares(1)).filter(|[column, row]| is_unknown[row * width + column]);
            let unknown = unknown.map(|pixel| pixel.map(|place| place as u32)).collect();
            levels.push(Self { width, height, unknown });

            let half = width.div_ceil(2);
            let near =
                |coarse: usize, count: usize| (2 * coarse).saturating_sub(1)..count.min(2 * coarse + 2);
            let is_inside = |at: usize| {
                near(at / half, height)
                    .all(|row| near(at % half, width).all(|column| is_unknown[row * width + column]))
            };
            is_unknown = (0..half * height.div_ceil(2)).map(is_inside).collect();
            width = half;
        }
        levels
    }

    fn index(&self, [column, row]: [u32; 2]) -> usize {
        row as usize * self.width + column as usize
    }

    /// The pixels whose mean is the bilinear value at a pixel of the finer grid.
    fn around(&self, [column, row]: [u32; 2]) -> [usize; 4] {
        let pair = |fine: u32, count: usize| [fine / 2, fine.div_ceil(2).min(count as u32 - 1)];
        let ([west, east], [top, bottom]) = (pair(column, self.width), pair(row, self.height));
        [[west, top], [east, top], [west, bottom], [east, bottom]].map(|pixel| self.index(pixel))
    }

    /// How far a pixel is from satisfying the equation, and how many neighbours it has.
    #[inline(always)]
    fn residual(&self, pixel: [u32; 2], values: &[f32], sources: &[f32]) -> (f32, f32) {
        let (at, [column, row]) = (self.index(pixel), pixel.map(|place| place as usize));
        // Beyond an edge, a pixel stands in for its own neighbour, and adds nothing.
        let [west, east] = [column > 0, column + 1 < self.width].map(usize::from);
        let [north, south] = [row > 0, row + 1 < self.height].map(usize::from);
        let rise = |other: usize| values[other] - values[at];
        let rises = (rise(at - west) + rise(at + east))
            + (rise(at - north * self.width) + rise(at + south * self.width));
        (rises + sources.get(at).copied().unwrap_or_default(), (west + east + north + south) as u8 as f32)
    }

    /// Gauss-Seidel passes.
    fn relax(&self, values: &mut [f32], sources: &[f32]) {
        for _ in 0..SWEEPS {
            for pixel in &self.unknown {
                let (residual, neighbours) = self.residual(*pixel, values, sources);
                values[self.index(*pixel)] += residual / neighbours;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::fill;

    const WIDTH: usize = 301;

    /// The largest error after filling the pixels of a surface that pass a test.
    fn error(surface: fn(f32, f32) -> f32, is_void: fn(f32, f32) -> bool) -> f32 {
        let places = || (0..WIDTH * 200).map(|at| ((at % WIDTH) as f32, (at / WIDTH) as f32));
        let mut values: Vec<f32> =
            places().map(|(x, y)| if is_void(x, y) { f32::NAN } else { surface(x, y) }).collect();
        fill(&mut values, WIDTH);
        assert!(values.iter().all(|value| value.is_finite()));
        places().zip(values).map(|((x, y), value)| (value - surface(x, y)).abs()).fold(0.0, f32::max)
    }

    #[test]
    fn planes_and_saddles_come_back_through_voids_of_any_shape() {
        let voids: [fn(f32, f32) -> bool; 3] = [
            |x, y| (1.0..300.0).contains(&x) && (1.0..199.0).contains(&y),
            |x, y| (x - 150.0).abs() + (y - 100.0).abs() < 90.0 && x != 151.0,
            |x, y| (x * 7.0 + y * 3.0) % 11.0 < 9.0 && (5.0..290.0).contains(&x) && (5.0..190.0).contains(&y),
        ];
        for is_void in voids {
            assert!(error(|x, y| 500.0 + 3.0 * x + 8.0 * y, is_void) < 0.1);
            assert!(error(|x, y| (x - 99.0) * (y - 70.0) / 50.0, is_void) < 0.1);
        }
    }

    #[test]
    fn a_void_that_reaches_the_edges_lies_level_with_them() {
        assert!(error(|_, y| 2.0 * y, |_, y| (9.0..180.0).contains(&y)) < 0.1);
        assert!(error(|x, _| x.min(20.0), |x, _| x > 20.0) < 0.01);
    }
}
