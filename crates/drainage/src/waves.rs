//! An order for work that goes upstream, in which neighbours in the list do not wait for one another.
//!
//! [`Drainage::downstream`] follows each stream, so a cell's result is needed by the very next, and the processor idles.
//! Here a stretch of that order is sorted by the steps to a cell that an earlier stretch has. The stretch keeps it in the cache.

use crate::Drainage;

/// The cells in a stretch.
const STRETCH: usize = 8192;

/// The cells that are no outlets, in waves. Each one's receiver is an outlet, or in an earlier wave.
#[derive(Clone, Debug)]
pub struct Waves {
    cells: Vec<u32>,
    /// Where each wave starts, and the last ends.
    starts: Vec<u32>,
}

impl Waves {
    /// Each wave's cells, from the outlets upstream.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.cells[ends[0] as usize..ends[1] as usize])
    }
}

impl Drainage {
    /// Its cells from the outlets upstream, in waves whose cells can be worked out together.
    pub fn waves(&self) -> Waves {
        let mut waves = Waves { cells: vec![0; self.order.len()], starts: vec![0] };
        // Each cell's wave, counted from 1.
        let mut numbers = vec![0_u32; self.receivers.len()];
        let (mut next, mut done) = (vec![0_u32; STRETCH], 0);
        for stretch in self.order.rchunks(STRETCH) {
            let earlier = waves.starts.len() as u32 - 1;
            next.fill(0);
            for cell in stretch.iter().rev().map(|cell| *cell as usize) {
                let before = numbers[self.receiver(cell)].max(earlier);
                numbers[cell] = before + 1;
                next[(before - earlier) as usize] += 1;
            }
            // Each wave's count becomes the place for its next cell.
            for count in next.iter_mut().take_while(|count| **count > 0) {
                done += std::mem::replace(count, done);
                waves.starts.push(done);
            }
            for cell in stretch {
                let place = &mut next[(numbers[*cell as usize] - earlier - 1) as usize];
                waves.cells[*place as usize] = *cell;
                *place += 1;
            }
        }
        waves
    }
}
