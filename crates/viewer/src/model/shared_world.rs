//! One load of a pipeline, shared by the window and the workers.

use std::ops::Deref;
use std::sync::Arc;

use ecotone::{Cache, World};

/// The bytes of region results and finished outputs that the viewer keeps.
const CACHE_BUDGET: usize = 1792 << 20;

/// The cache for a [`Project`](super::Project). It keeps each output under all that it follows from, so after a change
/// or a pan, only what is new is made.
pub fn viewer_cache() -> Cache {
    Cache::new(CACHE_BUDGET).with_outputs()
}

/// A handle on a world. Two are equal if they are one load.
#[derive(Clone)]
pub struct SharedWorld(Arc<World>);

impl SharedWorld {
    /// The first handle.
    pub fn new(world: World) -> Self {
        Self(Arc::new(world))
    }
}

impl Deref for SharedWorld {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl PartialEq for SharedWorld {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
