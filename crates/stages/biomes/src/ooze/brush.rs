//! The cells that one blob covers.

use std::collections::BTreeSet;

use ecotone_core::{Key, settings};

use crate::ooze::cells::Lattice;

/// No blob goes further from its start than this many cells, which is what lets a world be endless.
const FARTHEST: usize = 128;

/// How a blob spreads.
#[settings]
pub(crate) enum Brush {
    /// Each new cell may spread to each empty neighbour, less likely with every step, until none does.
    Spread {
        /// The chance at the first step.
        #[setting(default = 1, min = 0.2, max = 1)]
        chance: f32,
        /// What the chance is multiplied by at each step. At 0.9 a blob is about 20 cells across; at 0.97, about 60.
        #[setting(default = 0.9, min = 0, max = 0.99)]
        decay: f32,
    },
    /// The drunken walk: one step at a time, to any neighbour.
    Walk {
        /// How many steps it takes.
        #[setting(min = 1, max = 10000)]
        steps: u32,
    },
}

impl Brush {
    /// The most cells that a blob can be from its start, along either axis.
    pub(crate) fn reach(&self) -> usize {
        match *self {
            // Under a chance of a tenth, a blob has as good as stopped.
            Self::Spread { chance, decay } => {
                let chances = std::iter::successors(Some(chance), |chance| Some(chance * decay));
                chances.take(FARTHEST).take_while(|chance| *chance > 0.1).count()
            }
            // A walk seldom strays three times the root of its length.
            Self::Walk { steps } => (3 * steps.isqrt() as usize).min(FARTHEST),
        }
    }

    /// Each cell of the blob, once.
    pub(crate) fn cover(&self, lattice: &Lattice, key: Key, start: (i64, i64)) -> Vec<(i64, i64)> {
        let reach = self.reach() as i64;
        match *self {
            Self::Spread { mut chance, decay } => {
                let side = 2 * reach + 1;
                let mut taken = vec![false; (side * side) as usize];
                let mut take = |(column, row): (i64, i64)| {
                    !std::mem::replace(
                        &mut taken[((row - start.1 + reach) * side + column - start.0 + reach) as usize],
                        true,
                    )
                };
                take(start);
                let (mut covered, mut spread) = (vec![start], 0);
                for _ in 0..reach {
                    for at in std::mem::replace(&mut spread, covered.len())..covered.len() {
                        let (column, row) = covered[at];
                        for (way, (east, north)) in (0..).zip(lattice.steps(row)) {
                            if key.at(column - start.0, row - start.1).with(way).unit() < chance
                                && take((column + east, row + north))
                            {
                                covered.push((column + east, row + north));
                            }
                        }
                    }
                    chance *= decay;
                }
                covered
            }
            Self::Walk { steps } => {
                let (mut here, mut covered) = (start, BTreeSet::from([start]));
                for step in 0..u64::from(steps) {
                    let ways = lattice.steps(here.1);
                    let (east, north) = ways[(key.with(step).bits() % ways.len() as u64) as usize];
                    if (here.0 + east - start.0).abs().max((here.1 + north - start.1).abs()) <= reach {
                        here = (here.0 + east, here.1 + north);
                        covered.insert(here);
                    }
                }
                covered.into_iter().collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ecotone_core::Wrap;

    use super::*;
    use crate::ooze::cells::CellShape;

    #[test]
    fn a_blob_is_joined_within_reach_and_larger_for_a_slower_decay() {
        for shape in [CellShape::Square, CellShape::Hex] {
            let lattice = Lattice::new(shape, 1.0, Wrap::default());
            let size = |brush: Brush| {
                let blobs = (0..30).map(|seed| brush.cover(&lattice, Key::default().with(seed), (-7, 3)));
                let check = |blob: &Vec<(i64, i64)>| {
                    let cells: BTreeSet<_> = blob.iter().copied().collect();
                    assert_eq!(cells.len(), blob.len());
                    for (column, row) in &cells {
                        assert!((column + 7).abs().max((row - 3).abs()) <= brush.reach() as i64);
                        assert!(
                            lattice
                                .steps(*row)
                                .iter()
                                .any(|(east, north)| cells.contains(&(column + east, row + north)))
                        );
                    }
                };
                blobs.inspect(check).map(|blob| blob.len()).sum::<usize>() / 30
            };
            let [quick, slow] = [0.8, 0.95].map(|decay| size(Brush::Spread { chance: 1.0, decay }));
            assert!(quick > 15 && slow > 5 * quick, "{quick} {slow}");
            assert!((50..200).contains(&size(Brush::Walk { steps: 200 })));
        }
    }

    #[test]
    fn hexagons_neighbour_the_cells_that_they_touch() {
        let lattice = Lattice::new(CellShape::Hex, 10.0, Wrap::default());
        for at in 0..4000 {
            let (x, y) = (f64::from(at % 63) * 0.7 - 22.0, f64::from(at / 63) * 0.7 - 22.0);
            let (here, next) = (lattice.cell_at(x, y), lattice.cell_at(x + 0.3, y + 0.3));
            assert!(here == next || lattice.steps(here.1).contains(&(next.0 - here.0, next.1 - here.1)));
        }
    }
}
