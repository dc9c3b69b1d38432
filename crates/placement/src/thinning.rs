//! Spacing among candidates that no sampler has kept apart.

use ecotone_core::Instance;
use ecotone_core::math::floor;

/// How the distance between two instances is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// As seen from above.
    Plan,
    /// In three dimensions.
    Space,
}

/// The level, row and column of a cell of a spatial hash. Sorted, the cells of a row are side by side.
type Cell = [i64; 3];

impl Metric {
    fn cell(self, instance: &Instance, side: f64) -> Cell {
        let level = if self == Self::Space { floor(f64::from(instance.z) / side) } else { 0 };
        [level, floor(instance.y / side), floor(instance.x / side)]
    }

    /// Whether two instances are nearer than the mean of their spacings.
    #[inline]
    fn too_close(self, a: &Instance, b: &Instance) -> bool {
        let dx = a.x - b.x;
        let dy = a.y - b.y;
        let dz = if self == Self::Space { f64::from(a.z - b.z) } else { 0.0 };
        let needed = f64::from(a.spacing + b.spacing) / 2.0;
        dx * dx + dy * dy + dz * dz < needed * needed
    }
}

/// The candidates, in their order, less each that is nearer than the mean of their spacings to one that outranks it.
///
/// This is Matérn's second hard-core process. A candidate goes whether or not its rival stays, so the result depends
/// only on those within `max_spacing` metres, which no spacing may exceed. Gather candidates that far beyond an area.
/// `outranks(a, b)` says whether `a` has the right to the room; none may outrank itself.
pub fn thin(
    candidates: &[Instance],
    max_spacing: f64,
    metric: Metric,
    outranks: impl Fn(&Instance, &Instance) -> bool,
) -> Vec<Instance> {
    // Cells are as wide as the largest spacing, so every rival is in a candidate's own cell or the next.
    let mut by_cell: Vec<(Cell, usize)> =
        candidates.iter().map(|it| metric.cell(it, max_spacing)).zip(0..).collect();
    by_cell.sort_unstable();

    let levels_around = i64::from(metric == Metric::Space);
    let mut stays = vec![false; candidates.len()];
    let mut rivals: Vec<&Instance> = Vec::new();
    for own in by_cell.chunk_by(|a, b| a.0 == b.0) {
        let [level, row, column] = own[0].0;
        rivals.clear();
        for level in level - levels_around..=level + levels_around {
            for row in row - 1..=row + 1 {
                let first = by_cell.partition_point(|(cell, _)| *cell < [level, row, column - 1]);
                let near = by_cell[first..].iter().take_while(|(cell, _)| *cell <= [level, row, column + 1]);
                rivals.extend(near.map(|(_, number)| &candidates[*number]));
            }
        }
        for (_, number) in own {
            let candidate = &candidates[*number];
            stays[*number] =
                !rivals.iter().any(|rival| metric.too_close(candidate, rival) && outranks(rival, candidate));
        }
    }
    candidates.iter().zip(stays).filter(|(_, stays)| *stays).map(|(it, _)| *it).collect()
}

#[cfg(test)]
mod tests {
    use ecotone_core::Key;

    use super::*;

    #[test]
    fn it_keeps_what_comparing_every_pair_keeps() {
        let candidates: Vec<Instance> = (0..600)
            .map(|id| {
                let [x, y, z, size] = [0, 1, 2, 3].map(|draw| Key::default().with(id).with(draw).unit());
                let [x, y] = [x, y].map(|unit| f64::from(unit) * 40.0 - 20.0);
                let mut instance = Instance::new(id, 0, x, y, z * 12.0 - 6.0);
                instance.spacing = 0.5 + 2.5 * size;
                instance
            })
            .collect();
        for metric in [Metric::Plan, Metric::Space] {
            let mut plain = candidates.clone();
            plain
                .retain(|it| !candidates.iter().any(|other| other.id < it.id && metric.too_close(it, other)));
            assert!((50..550).contains(&plain.len()));
            assert_eq!(thin(&candidates, 3.0, metric, |a, b| a.id < b.id), plain);
        }
    }
}
