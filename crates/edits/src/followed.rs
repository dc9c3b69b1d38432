//! The paths that were last moved with the ground. A long road is in many chunks, and each would make all its footing again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ecotone_core::{Path, Vertex};
use ecotone_engine::{Port, Result};

/// The most vertices that are kept: about 32 MB.
const MAX_VERTICES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Followed(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// That of the list of edits which they follow.
    revision: u64,
    /// By layer and id: a path's vertices before the edits, and after them.
    paths: BTreeMap<(Port, u64), [Arc<[Vertex]>; 2]>,
    vertices: usize,
}

impl Followed {
    /// A path's vertices after one revision of the edits. No lock is held while they are made.
    pub(crate) fn get_or_make(
        &self,
        revision: u64,
        port: Port,
        path: &Path,
        make: impl FnOnce() -> Result<Arc<[Vertex]>>,
    ) -> Result<Arc<[Vertex]>> {
        let kept = self.kept();
        if let Some([before, after]) = kept.paths.get(&(port, path.id))
            && kept.revision == revision
            && *before == path.vertices
        {
            return Ok(Arc::clone(after));
        }
        drop(kept);

        let after = make()?;
        let mut kept = self.kept();
        if kept.revision != revision || kept.vertices > MAX_VERTICES {
            *kept = Kept { revision, ..Kept::default() };
        }
        kept.vertices += path.vertices.len() + after.len();
        kept.paths.insert((port, path.id), [Arc::clone(&path.vertices), Arc::clone(&after)]);
        Ok(after)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
