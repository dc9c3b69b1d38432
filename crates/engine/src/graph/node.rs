//! One built stage.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use ecotone_core::host::{AnyJob, Domain, LayerType, StageKind};
use ecotone_core::{Georeference, Instances, Legend, Reach, Shapes};
use ecotone_pipeline::Problem;

use crate::error::Error;
use crate::limits::{MAX_INSTANCES, MAX_OTHER_POINTS};

/// One output of one stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Port {
    /// The stage's number. Stages are numbered in order of the names that they are known as.
    pub stage: usize,
    /// The output's number within the stage.
    pub output: usize,
}

/// One built stage.
#[non_exhaustive]
pub struct Node {
    /// Its name in the pipeline.
    pub name: String,
    /// Its kind.
    pub kind: &'static StageKind,
    /// The type of each output.
    pub layers: Vec<LayerType>,
    /// What it reads and how far, in the order of its handles.
    pub reads: Vec<(Port, Reach)>,
    /// What its settings name, which it may read or only ask the legend of.
    pub links: Vec<Port>,
    /// Those of them that were left out, and are the defaults for their roles.
    pub defaults: Vec<Port>,
    /// The files that its settings name.
    pub files: Vec<PathBuf>,
    /// A hash of all that its results follow from, but for their colours.
    pub key: u128,
    /// A hash of the colours that it, and all before it, were given.
    pub palette: u128,
    pub(crate) job: AnyJob,
    /// Where it puts the world on the Earth.
    pub(crate) georeference: Option<Georeference>,
    /// The kinds of shape that it takes from drawings.
    pub shape_kinds: Vec<String>,
    /// What it has taken of them.
    pub(crate) shapes: Vec<Shapes>,
    /// The kinds of instance that it names without reading them, and where.
    pub(crate) mentions: Vec<(String, Problem)>,
    /// About how many instances it makes on a square metre at most, and the setting that decides that.
    pub(crate) density: Option<(f64, Problem)>,
}

impl Node {
    /// What it runs on.
    pub fn domain(&self) -> Domain {
        self.job.domain
    }

    /// Whether it runs on regions or tiles of its own, whose results are cached, and not on the area that is asked for.
    pub fn is_cached(&self) -> bool {
        self.job.domain != Domain::Area
    }

    /// The bottom and the top of a stage with depth.
    pub fn depth(&self) -> Option<[f64; 2]> {
        self.job.heights
    }

    /// The bottom and the top of an output with depth. A flat raster has none, even from a stage that has.
    pub fn heights(&self, output: usize) -> Option<[f64; 2]> {
        self.depth().filter(|_| self.layers[output].stacked || !self.layers[output].raster)
    }

    /// The classes or kinds that an output can hold.
    pub fn legend(&self, output: usize) -> Legend {
        self.job.legend(output)
    }

    /// All of its drawing, if it is one.
    pub(crate) fn drawing(&self) -> Option<&Shapes> {
        self.job.drawing.as_ref()
    }

    pub(crate) fn error(&self, message: impl ToString) -> Error {
        Error::Stage { stage: self.name.clone(), message: message.to_string() }
    }

    /// The problem, if it would fill an area of this width and height with too many instances, at so many to a square metre.
    pub(crate) fn overcrowding(&self, density: f64, [width, height]: [f64; 2]) -> Option<Problem> {
        let (_, cause) = self.density.as_ref()?;
        let count = density * width * height;
        let layer = self.layers[0];
        let limit = if layer.is::<Instances>() { MAX_INSTANCES } else { MAX_OTHER_POINTS };
        (count > limit).then(|| {
            let mut problem = cause.clone();
            problem.message += &format!(
                " would put about {:.0} million {} in {width:.0} x {height:.0} m at once, over the limit of {} million; widen it, or ask for a smaller area or chunk",
                count / 1e6,
                layer.name,
                limit / 1e6
            );
            problem
        })
    }
}

/// Runs a stage's code, and turns a panic into an error.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> ecotone_core::Result<T>) -> ecotone_core::Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(ecotone_core::Error::new(format!("it panicked: {}", message.unwrap_or("no message"))))
    })
}
