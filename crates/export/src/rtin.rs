//! A height field as few triangles: a right-triangulated irregular network (RTIN).
//!
//! A square is two right triangles, and a triangle is halved at the middle of its long side for as long as
//! that point's error is over the tolerance. Neighbours share that point, and a point's error includes those of the
//! finer ones around it, so the mesh has no cracks.

use std::collections::HashMap;

use ecotone_runtime::scenery::ground::{GridPoint, corners};

use crate::out::cells;

pub(crate) struct Rtin<K> {
    /// The cells along the square.
    side: usize,
    /// Those of them that the tile has, across and along.
    count: [usize; 2],
    /// For each sample, a bound on how far the ground is from the triangles that it would halve.
    errors: Vec<f32>,
    /// Whether the cell north-east of a sample is part of the mesh.
    keeps: K,
}

impl<K: Fn(GridPoint) -> bool> Rtin<K> {
    /// Of a tile of `count` cells. The outline of what it keeps has every sample, so neighbouring tiles meet at any two
    /// tolerances.
    ///
    /// Errors are found from the finest level up. Each is a midpoint's own plus the largest of its children's: by the
    /// triangle inequality that bounds the error of every sample under it, and it makes a child need its parents.
    pub(crate) fn new(count: [usize; 2], height: impl Fn(GridPoint) -> f32, keeps: K) -> Self {
        let side = count[0].max(count[1]).next_power_of_two();
        let size @ [width, rows] = [side + 1; 2];
        let kept_cells = count_kept_cells(count, size, &keeps);
        let mut errors = vec![0.0; width * rows];
        for level in 0..side.ilog2() {
            for midpoint in midpoints(size, 1 << level) {
                let [x, y] = midpoint.point;
                let at = y * width + x;
                errors[at] =
                    midpoint.own_error(kept_cells[at], &height) + midpoint.largest_child_error(&errors, size);
            }
        }
        Self { side, count, errors, keeps }
    }

    /// About how many vertices the mesh has at a tolerance, besides those that its outline forces.
    pub(crate) fn vertices(&self, tolerance: f32) -> usize {
        self.errors.iter().filter(|error| **error > tolerance && error.is_finite()).count()
    }

    /// Its vertices, and its triangles, counter-clockwise seen from above. A larger tolerance has some of the same vertices.
    pub(crate) fn mesh(&self, tolerance: f32) -> (Vec<GridPoint>, Vec<[u32; 3]>) {
        let width = self.side + 1;
        let [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|corner| corner.map(|at| at * self.side));
        let is_kept = |cell @ [x, y]: GridPoint| x < self.count[0] && y < self.count[1] && (self.keeps)(cell);
        // The long side's ends come first.
        let mut open = vec![[c, a, b], [a, c, d]];
        let (mut vertices, mut numbers, mut triangles) = (Vec::new(), HashMap::new(), Vec::new());
        while let Some(corners @ [a, b, c]) = open.pop() {
            let middle @ [x, y] = [0, 1].map(|axis| (a[axis] + b[axis]) / 2);
            if (a[0] + b[0]) % 2 == 0 && self.errors[y * width + x] > tolerance {
                open.extend([[c, a, middle], [b, c, middle]]);
            } else if is_kept([0, 1].map(|axis| (a[axis] + b[axis] + c[axis]) / 3)) {
                triangles.push(corners.map(|corner| {
                    *numbers.entry(corner).or_insert_with(|| {
                        vertices.push(corner);
                        vertices.len() as u32 - 1
                    })
                }));
            }
        }
        (vertices, triangles)
    }
}

/// A sample at the middle of the hypotenuse that two triangles share. Adding it to the mesh halves both.
struct Midpoint {
    point: GridPoint,
    /// The hypotenuse's ends.
    ends: [GridPoint; 2],
    /// The offsets to the midpoints that would halve those four halves in turn.
    children: [[isize; 2]; 4],
}

/// The midpoints among `size` samples of the squares that are `2 * half` cells wide, each after its children.
fn midpoints([width, rows]: [usize; 2], half: usize) -> impl Iterator<Item = Midpoint> {
    // In steps of `half`, a square's corner has no odd index, the middle of its side has one, and its centre two.
    let columns = width.div_ceil(half);
    let rows = rows.div_ceil(half);
    let sides = cells(columns, rows).filter(|[i, j]| i % 2 + j % 2 == 1);
    let centres = cells(columns, rows).filter(|[i, j]| i % 2 + j % 2 == 2);
    sides
        .map(move |index| Midpoint::of_side(index, half))
        .chain(centres.map(move |index| Midpoint::of_diagonal(index, half)))
}

impl Midpoint {
    /// Its children are the centres of the four smaller squares around it. At the finest level there are none, and the
    /// offsets are 0.
    fn of_side([i, j]: [usize; 2], half: usize) -> Self {
        let point @ [x, y] = [i * half, j * half];
        let runs_east = i % 2 == 1;
        let ends = if runs_east { [[x - half, y], [x + half, y]] } else { [[x, y - half], [x, y + half]] };
        let by = half as isize / 2;
        Self { point, ends, children: [[by, by], [-by, by], [by, -by], [-by, -by]] }
    }

    /// Its children are the middles of its square's sides. Diagonals alternate like a chessboard's colours.
    fn of_diagonal([i, j]: [usize; 2], half: usize) -> Self {
        let point @ [x, y] = [i * half, j * half];
        let runs_north_east = (i / 2 + j / 2) % 2 == 0;
        let ends = if runs_north_east {
            [[x - half, y - half], [x + half, y + half]]
        } else {
            [[x - half, y + half], [x + half, y - half]]
        };
        let by = half as isize;
        Self { point, ends, children: [[by, 0], [-by, 0], [0, by], [0, -by]] }
    }

    /// How far the ground here is from the hypotenuse, given how many kept cells touch it.
    fn own_error(&self, kept_cells: u8, height: impl Fn(GridPoint) -> f32) -> f32 {
        match kept_cells {
            0 => 0.0,
            4 => (height(self.point) - (height(self.ends[0]) + height(self.ends[1])) / 2.0).abs(),
            // It is on the outline, which no tolerance may simplify.
            _ => f32::INFINITY,
        }
    }

    fn largest_child_error(&self, errors: &[f32], [width, rows]: [usize; 2]) -> f32 {
        let [x, y] = self.point;
        let inside = self.children.into_iter().filter_map(|[east, north]| {
            let x = x.checked_add_signed(east).filter(|x| *x < width)?;
            let y = y.checked_add_signed(north).filter(|y| *y < rows)?;
            Some(errors[y * width + x])
        });
        inside.fold(0.0, f32::max)
    }
}

/// For each of `size` samples, how many of the four cells around it are kept.
fn count_kept_cells(
    [across, along]: [usize; 2],
    [width, rows]: [usize; 2],
    keeps: impl Fn(GridPoint) -> bool,
) -> Vec<u8> {
    let mut counts = vec![0; width * rows];
    for [x, y] in cells(across, along).filter(|cell| keeps(*cell)).flat_map(corners) {
        counts[y * width + x] += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use ecotone_core::Key;
    use ecotone_core::math::libm::sinf;

    use super::*;

    #[test]
    fn the_mesh_covers_the_kept_cells_once_with_no_crack_and_within_its_tolerance() {
        let rough = |[x, y]: GridPoint| 0.05 * Key::default().at(x as i64, y as i64).unit();
        let height =
            |point @ [x, y]: GridPoint| 9.0 * sinf(x as f32 / 40.0) * sinf(y as f32 / 31.0) + rough(point);
        for (count, tolerance) in [([1, 1], 0.0), ([37, 90], 0.0), ([300, 70], 0.5), ([64, 64], 2.0)] {
            let keeps =
                |[x, y]: GridPoint| x < count[0] && y < count[1] && x.abs_diff(20) + y.abs_diff(30) > 6;
            let rtin = Rtin::new(count, height, keeps);
            let (mut area, mut edges, mut triangles) = (0, BTreeSet::new(), 0);
            let (vertices, own) = rtin.mesh(tolerance);
            for corners @ [a, b, c] in own.iter().map(|it| it.map(|at| vertices[at as usize])) {
                let twice = |[a, b, c]: [GridPoint; 3]| {
                    let [a, b, c] = [a, b, c].map(|it| it.map(|at| at as i64));
                    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
                };
                (area, triangles) = (area + twice(corners), triangles + 1);
                assert!([(a, b), (b, c), (c, a)].into_iter().all(|edge| edges.insert(edge)));
                let [low, high] =
                    [usize::min, usize::max].map(|pick| [0, 1].map(|at| pick(a[at], pick(b[at], c[at]))));
                for point in
                    cells(high[0] - low[0] + 1, high[1] - low[1] + 1).map(|[x, y]| [low[0] + x, low[1] + y])
                {
                    let shares = [[point, b, c], [a, point, c], [a, b, point]]
                        .map(|it| twice(it) as f32 / twice(corners) as f32);
                    let mesh: f32 =
                        shares.iter().zip(corners).map(|(share, corner)| share * height(corner)).sum();
                    assert!(
                        shares.iter().any(|share| *share < 0.0)
                            || (mesh - height(point)).abs() <= tolerance + 1e-5
                    );
                }
            }
            let kept = cells(count[0], count[1]).filter(|cell| keeps(*cell)).count();
            assert_eq!(area, 2 * kept as i64);
            assert!(tolerance == 0.0 || triangles < kept / 3, "{triangles} for {kept}");
            for (from, to) in edges.iter().filter(|(from, to)| !edges.contains(&(*to, *from))) {
                assert_eq!(from[0].abs_diff(to[0]) + from[1].abs_diff(to[1]), 1, "a crack");
            }
        }
    }
}
