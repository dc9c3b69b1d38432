//! Looks through some outputs in ever wider squares.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use ecotone_core::host::AnyLayer;
use ecotone_core::{BiomeInstances, Field, Grid, Instances, Rect, Slice, Stack, Weights};
use ecotone_engine::{Chunk, Error, Layers, Request, Result, Source};

use crate::questions::found::Found;
use crate::questions::lookup::{is, square};

/// The steps from the start to the first square's side, and to each later one's in the samples that it is searched at.
const SAMPLES: f64 = 128.0;
/// The most samples in which instances are looked for: 1074 km² at 1 m.
const MOST_SAMPLES: usize = 1 << 30;
/// The most coarse finds in one square that are checked at full detail.
const MOST_CHECKED: usize = 32;

/// What is looked for, in outputs that are all rasters or all instances.
pub(super) struct Scan<'a> {
    pub(super) source: &'a dyn Source,
    /// In lower case.
    pub(super) name: &'a str,
    pub(super) from: [f64; 2],
    pub(super) outputs: &'a [String],
    /// Whether `name` is in the outputs' legends, and not something's own.
    pub(super) is_class: bool,
    /// The ground and the sea's level, if only land counts.
    pub(super) shore: Option<&'a (String, f32)>,
}

/// A stack's slices from the top, with their heights.
fn slices<S: Slice>(layer: &AnyLayer) -> Option<Vec<(Option<f64>, AnyLayer)>> {
    let stack = layer.get::<Stack<S>>()?;
    let one = |(level, slice): (usize, &S)| (Some(stack.levels().z(level)), AnyLayer::new(slice.clone()));
    Some(stack.slices().iter().enumerate().rev().map(one).collect())
}

impl Scan<'_> {
    /// Rasters that can be made at any step are searched at twice the last in each square.
    pub(super) fn widen(&self, within: f64) -> Result<Option<Found>> {
        let Some(first) = self.outputs.first() else { return Ok(None) };
        let coarsens = self.source.has_any_step() && !is::<Instances>(self.source, first);
        let (own, mut done) = (self.source.about().step, Rect::new(0.0, 0.0, 0.0, 0.0));
        let (mut reach, mut best): (f64, Option<Found>) = (SAMPLES * own, None);
        loop {
            // A step more, so that a sample at the very limit is inside.
            let area = square(self.source, self.from, reach.min(within) + own);
            let step = if coarsens { reach / SAMPLES } else { own };
            if Grid::within(area, step).len() > MOST_SAMPLES {
                let looked = format!("none is within {} m", reach / 2.0);
                return Err(Error::Request(format!(
                    "{looked}, and looking further would take over {MOST_SAMPLES} samples"
                )));
            }
            let mut finds = self.scan(area, step, done, if step > own { MOST_CHECKED } else { 1 })?;
            if step > own {
                let around = |it: &Found| square(self.source, [it.x, it.y], step.min(SAMPLES * own));
                let mut checked =
                    finds.iter().take(MOST_CHECKED).map(|it| self.scan(around(it), own, done, 1));
                finds = checked.find(|it| !it.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))?;
            }
            best = best.into_iter().chain(finds).filter(|it| it.distance <= within).min_by(Found::order);
            if reach >= within || best.as_ref().is_some_and(|found| found.distance <= reach) {
                return Ok(best);
            }
            (reach, done) = (2.0 * reach, if coarsens { done } else { area });
        }
    }

    /// The `most` nearest matches of each chunk of an area that is not `done`, nearest first.
    fn scan(&self, area: Rect, step: f64, done: Rect, most: usize) -> Result<Vec<Found>> {
        if area.is_empty() {
            return Ok(Vec::new());
        }
        let outputs = self.outputs.iter().chain(self.shore.map(|(ground, _)| ground));
        let (plan, finds) =
            (self.source.plan(&Request::area(area).step(step).only(outputs))?, Mutex::new(Vec::new()));
        let is_new = |chunk: &Chunk| !done.covers(chunk.window.area);
        self.source.stream_where(&plan, &is_new, &|_, layers| {
            let mut found = Vec::new();
            for (output, layer) in layers.iter() {
                let flat = || vec![(None, layer.clone())];
                for (z, slice) in
                    slices::<Weights>(layer).or(slices::<BiomeInstances>(layer)).unwrap_or_else(flat)
                {
                    found.extend(
                        self.matches(output, &slice, &layers, most)
                            .into_iter()
                            .map(|it| Found { z: it.z.or(z), ..it }),
                    );
                }
            }
            found.sort_by(Found::order);
            found.dedup_by_key(|it| [it.x, it.y]);
            finds.lock().unwrap_or_else(PoisonError::into_inner).extend(found.into_iter().take(most));
            Ok(())
        })?;
        let mut finds = finds.into_inner().unwrap_or_else(PoisonError::into_inner);
        finds.sort_by(Found::order);
        Ok(finds)
    }

    fn fits(&self, class: &str, own: Option<&str>) -> bool {
        let words = |text: &str| format!(" {} ", text.to_lowercase());
        match self.is_class {
            true => class.to_lowercase() == self.name,
            false => own.is_some_and(|own| words(own).contains(&words(self.name))),
        }
    }

    /// The nearest matches in a flat layer, which is one of `layers` or a slice of one.
    fn matches(&self, output: &str, layer: &AnyLayer, layers: &Layers, most: usize) -> Vec<Found> {
        let (grid, mut finds) = (layers.window().grid, Vec::new());
        let ground = self.shore.and_then(|(ground, sea)| Some((layers.get::<Field>(ground).ok()?, *sea)));
        let nearest = |test: &dyn Fn(f64, f64) -> bool| {
            let dry = |[x, y]: &[f64; 2]| ground.is_none_or(|(ground, sea)| ground.nearest(*x, *y) > sea);
            let mut spots: Vec<_> =
                (0..grid.len()).map(|at| grid.point(at)).filter(|it| test(it[0], it[1]) && dry(it)).collect();
            let square = |[x, y]: &[f64; 2]| {
                (x - self.from[0]) * (x - self.from[0]) + (y - self.from[1]) * (y - self.from[1])
            };
            spots.sort_by(|a, b| square(a).total_cmp(&square(b)));
            spots.into_iter().take(most)
        };
        if let Some(weights) = layer.get::<Weights>() {
            let class = weights.legend().names().position(|class| self.fits(class, None));
            let spots = nearest(&|x, y| Some(usize::from(weights.mixes().nearest(x, y).dominant())) == class);
            let name = class.map_or("", |class| &weights.legend()[class].name);
            finds.extend(spots.map(|spot| Found::new(output, name, spot, self.from)));
        } else if let Some(named) = layer.get::<BiomeInstances>() {
            let biome = |class: u16| &named.legend()[usize::from(class)].name;
            let fitting = named.present().into_iter().filter(|it| self.fits(biome(it.class), Some(&it.name)));
            let ids: BTreeSet<u64> = fitting.map(|it| it.id).collect();
            finds.extend(nearest(&|x, y| ids.contains(&named.ids().nearest(x, y))).filter_map(|spot| {
                let it = named.at(spot[0], spot[1])?;
                let title = format!("{} {}", biome(it.class), it.name);
                Some(Found::new(output, biome(it.class), spot, self.from).known_as(it.id, title))
            }));
        } else if let Some(things) = layer.get::<Instances>() {
            let kinds: Vec<bool> = things.legend().names().map(|kind| self.fits(kind, None)).collect();
            finds.extend(Found::instance(output, things, self.from, |it| {
                kinds[usize::from(it.kind)] || !self.is_class && self.fits("", things.name(it))
            }));
        }
        finds
    }
}
