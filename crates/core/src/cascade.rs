//! What the levels of a [cascade](crate::Job::cascade) hand on to one another.

use std::any::Any;
use std::sync::Arc;

use crate::bytes::{Reader, Writer};
use crate::{Error, Layer, Result, Window};

/// What one tile of a [cascade](crate::Job::cascade) leaves to the finer level. No other stage sees it, and it is never stored.
pub trait Legacy: Any + Send + Sync {
    /// About how much memory it keeps alive.
    fn bytes(&self) -> usize;
}

/// A legacy as the engine caches it. It is only ever passed whole.
#[derive(Clone)]
pub(crate) struct Handed(pub(crate) Arc<dyn Legacy>);

impl Handed {
    pub(crate) fn get<S: Legacy>(&self) -> Option<&S> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl Layer for Handed {
    const NAME: &'static str = "legacy";

    fn cut(&self, _: Window) -> Self {
        self.clone()
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        parts[0].clone()
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn encode(&self, _: &mut Writer) {}

    fn decode(_: &mut Reader<'_>) -> Result<Self> {
        Err(Error::new("a legacy is never stored"))
    }
}
