//! How a world makes areas: from the cache if that keeps outputs, and otherwise through its edits and its executor.

use ecotone_core::host::{AnyLayer, LayerType};
use ecotone_core::{Legend, Verdict, Window};
use ecotone_engine::{About, Claim, Hasher, Layers, Monitor, Plan, Port, Result, Roles, Source};

use super::facade::World;

impl World {
    /// Whether a plan needs nothing made, because its [cache keeps outputs](crate::Cache::with_outputs) and has them all.
    pub fn is_cached(&self, plan: &Plan) -> bool {
        self.executor.cache().keeps_outputs()
            && plan
                .chunks()
                .all(|chunk| plan.outputs.iter().all(|name| self.cached(name, chunk.window).is_some()))
    }

    /// Where it keeps costly results.
    pub fn cache(&self) -> &crate::Cache {
        self.executor.cache()
    }

    fn cached(&self, name: &str, window: Window) -> Option<AnyLayer> {
        self.executor.cache().output(self.kept_as(self.graph().port(name).ok()?, window), window)
    }

    /// What a port's layer of a window is cached under.
    fn kept_as(&self, port: Port, window: Window) -> u128 {
        let step = self.graph().goes_by_step(port).then_some(window.grid.step);
        Hasher::default().number(self.port_fingerprint(port)).value(&step).finish()
    }

    /// Whether an output is made at the step that is asked for, as rasters are, and the paths of a stage with levels.
    pub fn goes_by_step(&self, name: &str) -> Result<bool> {
        Ok(self.graph().goes_by_step(self.graph().port(name)?))
    }

    fn port_fingerprint(&self, port: Port) -> u128 {
        let unedited = self.graph().fingerprint_of(port);
        // Edits act by roles, so with any, an output also follows from what the other outputs are.
        let edited = |_| Hasher::default().number(unedited).number(self.fingerprint()).finish();
        self.history.fingerprint().map_or(unedited, edited)
    }

    fn piece_through_cache(&self, outputs: &[String], window: Window) -> Result<Layers> {
        let revision = self.history.revision();
        let mut layers = Vec::new();
        let mut missing = Vec::new();
        for name in outputs {
            match self.cached(name, window) {
                Some(layer) => layers.push((name.clone(), layer.cut(window))),
                None => missing.push(name.clone()),
            }
        }
        for (name, layer) in self.history.piece(&self.executor, &missing, window)?.iter() {
            let fingerprint = self.kept_as(self.graph().port(name)?, window);
            // If an edit came in between, the layer may belong to neither list.
            if self.history.revision() == revision {
                self.executor.cache().keep_output(fingerprint, window, layer);
            }
            layers.push((name.to_owned(), layer.clone()));
        }
        Ok(Layers::new(window, layers))
    }
}

impl Source for World {
    fn about(&self) -> &About {
        self.graph().about()
    }

    fn layer_type(&self, name: &str) -> Result<LayerType> {
        self.graph().port(name).map(|port| self.graph().layer(port))
    }

    fn heights(&self, name: &str) -> Option<[f64; 2]> {
        self.graph().heights(self.graph().port(name).ok()?)
    }

    fn has_any_step(&self) -> bool {
        true
    }

    fn batch_samples(&self, outputs: &[String]) -> usize {
        self.graph().ports(outputs).map_or(0, |ports| self.executor.batch_samples(&ports))
    }

    fn legend_of(&self, name: &str) -> Option<Legend> {
        Some(self.graph().legend(self.graph().port(name).ok()?)).filter(|legend| !legend.is_empty())
    }

    fn fingerprint_of(&self, name: &str) -> Option<u128> {
        self.graph().port(name).ok().map(|port| self.port_fingerprint(port))
    }

    fn explain(&self, name: &str, spot: [f64; 2], heights: Option<[f64; 2]>) -> Result<Vec<Verdict>> {
        self.executor.explain(self.graph().port(name)?, spot, heights)
    }

    fn claim(&self, name: &str) -> Option<Claim> {
        self.graph().claim(name)
    }

    fn roles(&self) -> Roles {
        self.graph().roles().clone()
    }

    fn monitor(&self) -> Option<&Monitor> {
        self.executor.monitor()
    }

    fn watched(&self, monitor: &Monitor) -> Option<Box<dyn Source + Send>> {
        Some(Box::new(self.monitored(monitor)))
    }

    fn prepare(&self, plan: &Plan) -> Result<()> {
        if self.is_cached(plan) { Ok(()) } else { self.executor.prepare(plan) }
    }

    fn piece(&self, outputs: &[String], window: Window) -> Result<Layers> {
        if self.executor.cache().keeps_outputs() {
            self.piece_through_cache(outputs, window)
        } else {
            self.history.piece(&self.executor, outputs, window)
        }
    }
}
