//! Probes a world in the background.

use ecotone::{Probe, Source};

use super::errand::{Errand, Wake};
use super::kept::Kept;

/// A spot to probe.
#[derive(Clone, PartialEq)]
pub struct Question {
    /// The world.
    pub world: Kept,
    /// The spot's x and y.
    pub spot: [f64; 2],
    /// Its height, for outputs with depth.
    pub height: Option<f64>,
    /// A stage's output to read as well as the pipeline's.
    pub subject: Option<String>,
}

/// Answers questions, each with its spot.
pub fn prober(wake: Wake) -> Errand<Question, ([f64; 2], Probe)> {
    Errand::start(wake, |Question { world, spot, height, subject }, line| {
        line.say("Probing");
        let mut outputs = world.about().outputs.clone();
        let is_new =
            |name: &String| outputs.iter().all(|it| world.fingerprint_of(it) != world.fingerprint_of(name));
        outputs.extend(subject.filter(is_new));
        line.send((spot, Probe::at(world.world(), spot, height, &outputs)?));
        Ok(())
    })
}
