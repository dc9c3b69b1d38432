//! The blocks of water that were settled last. Every chunk under a wide stroke needs the same one.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ecotone_core::{Field, Grid};
use ecotone_engine::Result;

use crate::stroke::Stroke;

/// The most blocks that are kept, and the most samples in them: 32 MB.
const MAX_BLOCKS: usize = 64;
const MAX_SAMPLES: usize = 1 << 23;

/// All that a block's depths follow from, in one world.
#[derive(PartialEq)]
pub(crate) struct Block {
    pub(crate) grid: Grid,
    /// In samples.
    pub(crate) reach: usize,
    pub(crate) strokes: Vec<Stroke>,
}

/// The newest first.
#[derive(Default)]
pub(crate) struct Settled(Mutex<VecDeque<(Block, Field)>>);

impl Settled {
    /// A block's depths. No lock is held while they are made.
    pub(crate) fn get_or_make(
        &self,
        block: Block,
        make: impl FnOnce(&Block) -> Result<Field>,
    ) -> Result<Field> {
        if let Some((_, depths)) = self.blocks().iter().find(|(own, _)| *own == block) {
            return Ok(depths.clone());
        }
        let depths = make(&block)?;
        let mut blocks = self.blocks();
        blocks.push_front((block, depths.clone()));
        while blocks.len() > MAX_BLOCKS
            || blocks.iter().skip(1).map(|(it, _)| it.grid.len()).sum::<usize>() > MAX_SAMPLES
        {
            blocks.pop_back();
        }
        Ok(depths)
    }

    fn blocks(&self) -> MutexGuard<'_, VecDeque<(Block, Field)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
