//! Probes a world in the background.

use ecotone::{Probe, Source};

use super::shared_world::SharedWorld;
use super::worker::{Wake, Worker};

/// A point to probe.
#[derive(Clone, PartialEq)]
pub struct ProbeRequest {
    /// The world.
    pub world: SharedWorld,
    /// The point's x and y.
    pub position: [f64; 2],
    /// Its height, for outputs with depth.
    pub height: Option<f64>,
    /// A stage's output to read as well as the pipeline's.
    pub subject: Option<String>,
}

/// Gives each probe with its position.
pub fn prober(wake: Wake) -> Worker<ProbeRequest, ([f64; 2], Probe)> {
    Worker::start(wake, |ProbeRequest { world, position, height, subject }, context| {
        let world = world.monitored(&context.monitor("Probing"));
        let mut outputs = world.about().outputs.clone();
        let is_new =
            |name: &String| outputs.iter().all(|it| world.fingerprint_of(it) != world.fingerprint_of(name));
        outputs.extend(subject.filter(is_new));
        context.send((position, Probe::at(&world, position, height, &outputs)?));
        Ok(())
    })
}
