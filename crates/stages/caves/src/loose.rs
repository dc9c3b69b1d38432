//! Finds the rocks that would float: where caves meet, their noise leaves crumbs that touch no wall.
//!
//! A crumb is a body of solid samples, joined by their faces, that fits in a small box. Each has a sample with air under it,
//! so the search starts from ceilings, and gives up on a body as soon as that outgrows the box.

use ecotone_core::{Field, Grid, Levels, Stack};

/// The world's steps along each side of the largest crumb.
pub(crate) const MAX_STEPS: usize = 16;

/// A column, a row and a level, counted from the world's origin.
pub(crate) type Sample = [i64; 3];

/// A small body of rock, as far as a box of densities shows it.
pub(crate) struct Body {
    pub(crate) samples: Vec<Sample>,
    /// Whether it reaches a face of the box, so that it may go on beyond.
    pub(crate) is_cut: bool,
}

impl Body {
    /// The box that would hold all of it and the air around, if it is a crumb of at most `size` samples a side.
    pub(crate) fn surroundings(&self, size: usize, step: f64) -> (Grid, Levels) {
        let [(x0, width), (y0, height), (first, count)] = [0, 1, 2].map(|axis| {
            let along = || self.samples.iter().map(|sample| sample[axis]);
            let first = along().max().unwrap_or(0) - size as i64;
            (first, (along().min().unwrap_or(0) + size as i64 + 1 - first) as usize)
        });
        (Grid { step, x0, y0, width, height }, Levels { step, first, count })
    }
}

/// A box of densities being searched.
pub(crate) struct Search<'a> {
    density: &'a Stack<Field>,
    grid: Grid,
    levels: Levels,
    /// The most samples along a crumb's side.
    size: usize,
    /// For each sample, the number of the search that came to it, or 0.
    searches: Vec<u32>,
    count: u32,
}

impl<'a> Search<'a> {
    pub(crate) fn new(density: &'a Stack<Field>, grid: Grid, size: usize) -> Self {
        let levels = density.levels();
        Self { density, grid, levels, size, searches: vec![0; grid.len() * levels.count], count: 0 }
    }

    /// Every small body.
    pub(crate) fn bodies(&mut self) -> Vec<Body> {
        let slices = self.density.slices();
        let mut bodies = Vec::new();
        for (level, slice) in slices.iter().enumerate() {
            for row in 0..self.grid.height {
                let below = level.checked_sub(1).map(|below| slices[below].row(row));
                let here = slice.row(row);
                // Most rows have no ceiling, which is quick to see.
                if below.is_some_and(|below| {
                    !here.iter().zip(below).fold(false, |any, (a, b)| any | ((*a > 0.0) & (*b <= 0.0)))
                }) {
                    continue;
                }
                // Most ceilings have more rock right over them than a crumb is high.
                let over: Vec<&[f32]> =
                    slices[level + 1..].iter().take(self.size).map(|slice| slice.row(row)).collect();
                for column in (0..here.len())
                    .filter(|at| here[*at] > 0.0 && below.is_none_or(|below| below[*at] <= 0.0))
                {
                    if over.len() < self.size || over.iter().any(|row| row[column] <= 0.0) {
                        bodies.extend(self.body_of([
                            self.grid.x0 + column as i64,
                            self.grid.y0 + row as i64,
                            self.levels.first + level as i64,
                        ]));
                    }
                }
            }
        }
        bodies
    }

    /// The body that a solid sample is part of, if that is small and has not been met before.
    pub(crate) fn body_of(&mut self, first: Sample) -> Option<Body> {
        self.count += 1;
        let mut body = Body { samples: Vec::new(), is_cut: false };
        let (mut least, mut most) = (first, first);
        let mut waiting = vec![first];
        while let Some(sample @ [x, y, z]) = waiting.pop() {
            let Some(at) = self.index(sample) else {
                body.is_cut = true;
                continue;
            };
            if self.searches[at] == self.count || self.density.at(z).at(x, y) <= 0.0 {
                continue;
            }
            // An earlier search that stopped short of this sample found a large body.
            (self.searches[at] == 0).then_some(())?;
            self.searches[at] = self.count;
            least = [0, 1, 2].map(|axis| least[axis].min(sample[axis]));
            most = [0, 1, 2].map(|axis| most[axis].max(sample[axis]));
            (0..3).all(|axis| most[axis] - least[axis] < self.size as i64).then_some(())?;
            body.samples.push(sample);
            // The sample beside the last start is tried first, and then upward, where a ceiling's rock is.
            waiting.extend([[x, y, z - 1], [x + 1, y, z], [x, y + 1, z], [x, y - 1, z], [x, y, z + 1]]);
            let behind = [x - 1, y, z];
            let is_known = self.index(behind).is_some_and(|at| self.searches[at] != 0);
            waiting.insert(if is_known { waiting.len() } else { waiting.len() - 1 }, behind);
        }
        Some(body)
    }

    fn index(&self, [x, y, z]: Sample) -> Option<usize> {
        let [column, row, level] =
            [x - self.grid.x0, y - self.grid.y0, z - self.levels.first].map(|at| at as usize);
        let is_within = column < self.grid.width && row < self.grid.height && level < self.levels.count;
        is_within.then(|| (level * self.grid.height + row) * self.grid.width + column)
    }
}

/// The densities with some solid samples turned to air.
pub(crate) fn without(density: Stack<Field>, crumbs: &[Sample]) -> Stack<Field> {
    let levels = density.levels();
    Stack::from_fn(density.legend().clone(), levels, |level| {
        let slice = &density.slices()[level];
        let mut own = crumbs.iter().filter(|[.., z]| *z == levels.first + level as i64).peekable();
        if own.peek().is_none() {
            return slice.clone();
        }
        let mut values = slice.to_vec();
        own.for_each(|[x, y, _]| values[slice.grid().index(*x, *y)] = -slice.at(*x, *y));
        Field::new(slice.grid(), values)
    })
}
