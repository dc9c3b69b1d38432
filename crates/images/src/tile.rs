//! How an image meets its edges.

use ecotone_core::{Error, Result, Sides, Wrap};

/// Finds pixels beyond an image: it repeats along an axis that wraps, and otherwise its edge continues.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    size: [i64; 2],
    wraps: [bool; 2],
}

impl Tile {
    /// For an image of `pixel` metres a pixel. It must fit a wrapping world a whole number of times.
    pub fn new((width, height): (usize, usize), pixel: impl Into<Sides>, wrap: Wrap) -> Result<Self> {
        let Sides { east, north } = pixel.into();
        for (period, pixels, pixel) in [(wrap.x, width, east), (wrap.y, height, north)] {
            let copies = period.map_or(1.0, |period| period / (pixels as f64 * pixel));
            if copies < 0.5 || (copies - copies.round()).abs() > 1e-6 {
                let fitting = copies * pixel;
                return Err(Error::new(format!(
                    "{pixels} pixels of {pixel} m would leave a seam where the world wraps; {fitting} m would fit"
                )));
            }
        }
        Ok(Self { size: [width as i64, height as i64], wraps: [wrap.x.is_some(), wrap.y.is_some()] })
    }

    pub(crate) fn repeats(&self) -> bool {
        self.wraps != [false; 2]
    }

    /// Where a pixel is, in rows from the south.
    #[inline]
    pub fn index(&self, column: i64, row: i64) -> usize {
        let inside = |at: i64, axis: usize| {
            if self.wraps[axis] { at.rem_euclid(self.size[axis]) } else { at.clamp(0, self.size[axis] - 1) }
        };
        (inside(row, 1) * self.size[0] + inside(column, 0)) as usize
    }
}
