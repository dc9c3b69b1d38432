//! What differs between two worlds, where, and by how much.

mod report;
mod tally;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use ecotone_core::{Field, Grid, Rect};
use ecotone_engine::{Error, Plan, Request, Result, Source};
use serde::Serialize;
use tally::Tally;

/// The most cells along a side of a map of changes.
const CELLS: f64 = 640.0;

/// Two worlds, compared output by output. It displays as a Markdown table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The area that was compared.
    pub area: Rect,
    /// The rasters' step.
    pub step: f64,
    /// What differs in the worlds themselves, such as the seed or the size.
    pub remarks: Vec<String>,
    /// Each output of either.
    pub outputs: BTreeMap<String, Difference>,
}

/// What became of an output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It holds the same.
    #[default]
    Same,
    /// It holds the same, but its legend's colours, sizes or unused entries differ.
    Restyled,
    /// It holds something else.
    Changed,
    /// Only the second world has it.
    Added,
    /// Only the first has it.
    Removed,
    /// Its layer type or its heights differ, so it was not compared.
    Reshaped,
}

/// How one output differs.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What became of it.
    pub status: Status,
    /// The smallest area around its changes.
    pub bounds: Option<Rect>,
    /// How a raster's samples changed.
    pub samples: Option<Samples>,
    /// How each kind of instance or path that changed did.
    pub kinds: BTreeMap<String, Counts>,
    /// Where it changed: the largest change to a sample, or the count of changed things, in each cell east and north of a
    /// sample of this field.
    #[serde(skip)]
    pub map: Option<Field>,
}

/// The changes to a raster. A change is in a field's own unit, or for classes, the share that went to others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Samples {
    /// How many were compared.
    pub all: u64,
    /// How many changed.
    pub changed: u64,
    /// The mean change of those.
    pub mean: f32,
    /// The largest.
    pub largest: f32,
    /// The x and y of that.
    pub at: [f64; 2],
}

/// The changes to one kind. An instance that has moved counts as removed and added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// How many the first world has.
    pub before: u64,
    /// How many only the second has.
    pub added: u64,
    /// How many only the first has.
    pub removed: u64,
    /// How many both have, but not alike.
    pub altered: u64,
}

impl Counts {
    fn plus(self, more: Self) -> Self {
        Self {
            before: self.before + more.before,
            added: self.added + more.added,
            removed: self.removed + more.removed,
            altered: self.altered + more.altered,
        }
    }
}

impl Diff {
    /// Compares a request's part of two worlds: by default, every output over the area that both hold. Outputs that
    /// follow from the same settings are not made at all.
    pub fn between(before: &dyn Source, after: &dyn Source, request: &Request) -> Result<Self> {
        let (both, [first, second]) = ([before, after], [before.about(), after.about()]);
        let mut request = request.clone();
        request.area =
            request.area.or([first.area, second.area].into_iter().flatten().reduce(|a, b| a.intersect(b)));
        if request.area.is_some_and(|area| area.is_empty()) {
            return Err(Error::Request("the two worlds share no area".to_owned()));
        }
        let stored = both.into_iter().find(|source| !source.has_any_step());
        request.step = request.step.or(Some(stored.unwrap_or(before).about().step));
        let asked = std::mem::take(&mut request.only);
        let names: BTreeSet<&String> = if asked.is_empty() {
            first.outputs.iter().chain(&second.outputs).collect()
        } else {
            asked.iter().collect()
        };
        let (mut outputs, mut open) = (BTreeMap::new(), Vec::new());
        for name in names {
            let types = both.map(|source| {
                let is_offered = !asked.is_empty() || source.about().outputs.contains(name);
                source.layer_type(name).ok().filter(|_| is_offered).map(|layer| layer.name)
            });
            let heights = both.map(|source| source.heights(name).map(|own| request.heights.unwrap_or(own)));
            let fingerprint = before.fingerprint_of(name);
            let status = match types {
                [None, None] => before.layer_type(name).map(|_| Status::Same)?,
                [None, _] => Status::Added,
                [_, None] => Status::Removed,
                [old, new] if old != new || heights[0] != heights[1] => Status::Reshaped,
                _ if fingerprint.is_some() && fingerprint == after.fingerprint_of(name) => Status::Same,
                _ => {
                    open.push(name.clone());
                    continue;
                }
            };
            outputs.insert(name.clone(), Difference { status, ..Difference::default() });
        }
        let plan = before.plan(&request.only(&open))?;
        if !open.is_empty() {
            outputs.extend(compare(before, after, &plan)?);
        }
        Ok(Self {
            area: plan.window.area,
            step: plan.window.grid.step,
            remarks: report::remarks(first, second),
            outputs,
        })
    }

    /// Whether no output differs in any way.
    pub fn is_same(&self) -> bool {
        self.outputs.values().all(|output| output.status == Status::Same)
    }
}

fn compare(before: &dyn Source, after: &dyn Source, plan: &Plan) -> Result<BTreeMap<String, Difference>> {
    let (area, step) = (plan.window.area, plan.window.grid.step);
    let cells = Grid::cover(area, step * (area.width().max(area.height()) / CELLS / step).ceil());
    let tallies: BTreeMap<&String, Mutex<Tally>> =
        plan.outputs.iter().map(|name| (name, Mutex::new(Tally::new(area, cells)))).collect();
    after.prepare(plan)?;
    before.stream(plan, &|chunk, old| {
        let new = after.piece(&plan.outputs, chunk.window)?;
        for (((_, old), (_, new)), tally) in old.iter().zip(new.iter()).zip(tallies.values()) {
            tally.lock().unwrap_or_else(PoisonError::into_inner).add(chunk.window, old, new);
        }
        Ok(())
    })?;
    let finish = |tally: Mutex<Tally>| tally.into_inner().unwrap_or_else(PoisonError::into_inner).finish();
    Ok(tallies.into_iter().map(|(name, tally)| (name.clone(), finish(tally))).collect())
}
