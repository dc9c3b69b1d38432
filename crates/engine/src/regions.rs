//! Runs region stages, once for each region, and gives their results to readers.

use std::sync::Arc;

use ecotone_core::host::AnyLayer;
use ecotone_core::{Grid, Rect, Window};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::Made;
use crate::world::{Node, Port};
use crate::{Result, World};

/// A plan's regions are made ahead of its chunks up to this many. The rest are made as chunks reach them.
const MOST_AHEAD: usize = 64;
/// The most regions that one chunk may read.
const MOST_IN_CHUNK: usize = 1024;

impl Node {
    fn key_in(&self, region: Rect) -> u128 {
        xxh3_128(format!("{} {region}", self.key).as_bytes())
    }
}

impl World {
    /// The region stages that some outputs still wait for in a region, in the order that they run. Each is named as
    /// a request would name it.
    pub fn unmade(&self, outputs: &[String], region: Rect) -> Result<Vec<String>> {
        let (mut needed, mut unmade) = (vec![false; self.nodes.len()], Vec::new());
        self.ports(outputs)?.into_iter().for_each(|port| needed[port.stage] = true);
        for (stage, node) in self.order.iter().rev().map(|stage| (*stage, &self.nodes[*stage])) {
            let is_region = node.work.region().is_some();
            if needed[stage]
                && !(is_region && (node.result.get().is_some() || self.cache.has(node.key_in(region))))
            {
                node.reads.iter().for_each(|(port, _)| needed[port.stage] = true);
                unmade.extend(is_region.then(|| format!("{}.", node.name)));
            }
        }
        unmade.reverse();
        Ok(unmade)
    }

    /// Makes what region stages among `stages` give over `area`, so that no two chunks both start on it.
    pub(crate) fn make_ahead(&self, stages: &[usize], area: Rect) -> Result<()> {
        let regions: Vec<Rect> = self.about.world.regions_over(area).take(MOST_AHEAD + 1).collect();
        regions.into_par_iter().take(MOST_AHEAD).try_for_each(|region| self.make_in(stages, region))
    }

    /// Makes what region stages among `stages` give in one region.
    pub(crate) fn make_in(&self, stages: &[usize], region: Rect) -> Result<()> {
        let mut stages = stages.iter().filter(|stage| self.nodes[**stage].work.region().is_some());
        stages.try_for_each(|stage| self.made(*stage, region).map(drop))
    }

    /// A region stage's output in a window, or whole.
    ///
    /// Work `within` a region sees that region's results alone, their edges continuing outward.
    /// Otherwise each region would need its neighbours, and they theirs.
    pub(crate) fn of_regions(
        &self,
        port: Port,
        window: Option<Window>,
        within: Option<Rect>,
    ) -> Result<AnyLayer> {
        let node = &self.nodes[port.stage];
        let part = |region: Rect, window: Option<Window>| {
            let layer = self.made(port.stage, region)?.layers[port.output].clone();
            node.timed(|| Ok(window.map_or_else(|| layer.clone(), |window| layer.cut(window))))
        };
        if let Some(region) = within.or(self.about.world.bounds) {
            return part(region, window);
        }
        let window = window.ok_or_else(|| node.fault("an endless world cannot be read whole"))?;
        // A sample can lie a rounding error outside the window's area.
        let area = window.area.grow(window.grid.step * 1e-3);
        let regions: Vec<Rect> = self.about.world.regions_over(area).take(MOST_IN_CHUNK + 1).collect();
        if regions.len() > MOST_IN_CHUNK {
            return Err(node.fault(format!(
                "over {MOST_IN_CHUNK} regions of it are needed at once; use a smaller area, chunk or step"
            )));
        }
        let mut shares: Vec<(Rect, Window)> = regions.iter().map(|it| (*it, window.intersect(*it))).collect();
        shares.retain(|(_, share)| !share.area.is_empty() || !share.grid.is_empty());
        let parts = shares.into_iter().map(|(region, share)| part(region, Some(share)));
        match AnyLayer::stitch(&parts.collect::<Result<Vec<_>>>()?, window) {
            Some(layer) => Ok(layer),
            None => part(regions[0], Some(window)),
        }
    }

    fn made(&self, stage: usize, region: Rect) -> Result<Arc<Made>> {
        let node = &self.nodes[stage];
        if let Some(made) = node.result.get() {
            return Ok(Arc::clone(made));
        }
        let made = self.cache.fetch(
            node.key_in(region),
            node.kind.outputs().into_iter().map(|(_, layer)| layer),
            || self.run_region(stage, Grid::cover(region, node.work.region().unwrap_or(1.0)), region),
            |warning| self.report(node, [warning]),
        )?;
        self.report(node, made.reports.iter().cloned());
        if self.about.world.bounds.is_some() {
            node.result.set(Arc::clone(&made)).ok();
        }
        Ok(made)
    }
}
