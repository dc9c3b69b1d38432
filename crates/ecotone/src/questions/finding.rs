//! Judges a pipeline's assertions.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use ecotone_core::{Field, Instances, Layer, Paths, Rect};
use ecotone_engine::{Error, Request, Result, Source};
use ecotone_pipeline::{Assertion, Measure};
use serde::Serialize;

use super::census::Census;
use crate::world::World;

/// How one of a pipeline's assertions came out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The assertion's name.
    pub name: String,
    /// The world's seed.
    pub seed: String,
    /// What was measured.
    pub value: f64,
    /// The least that it may be.
    pub least: Option<f64>,
    /// The most that it may be.
    pub most: Option<f64>,
    /// Whether it is within those.
    pub holds: bool,
    /// The kind that it measures, if this seed's biomes have none such. It may be misspelt, or another seed's.
    pub unknown_kind: Option<String>,
}

impl Finding {
    /// Judges each of a world's assertions, in order of name.
    pub fn all(world: &World) -> Result<Vec<Self>> {
        let mut last = None;
        let judge = |(name, assertion): (&String, &Assertion)| {
            let (value, least, most) =
                (measure(world, assertion, &mut last)?, assertion.least, assertion.most);
            let holds = least.is_none_or(|least| value >= least) && most.is_none_or(|most| value <= most);
            let (seed, unknown_kind) = (world.about().seed.clone(), unknown_kind(world, &assertion.measure));
            Ok(Self { name: name.clone(), seed, value, least, most, holds, unknown_kind })
        };
        world.assertions().iter().map(judge).collect()
    }
}

/// The name and the value, and the bound that it misses.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.value)?;
        match (self.least.filter(|least| self.value < *least), self.most.filter(|_| !self.holds)) {
            (Some(least), _) => write!(f, " is under {least}"),
            (_, Some(most)) => write!(f, " is over {most}"),
            _ => Ok(()),
        }
    }
}

fn unknown_kind(world: &World, measure: &Measure) -> Option<String> {
    let (Measure::Count { of, kind, .. } | Measure::Length { of, kind, .. }) = measure else { return None };
    kind.clone().filter(|kind| world.legend_of(of).unwrap_or_default().find(kind).is_none())
}

/// `last` is the last census that was taken, with its area.
fn measure(world: &World, assertion: &Assertion, last: &mut Option<(Option<Rect>, Census)>) -> Result<f64> {
    let area = assertion.area().map(|area| area.intersect(world.extent()));
    let mut census = || -> Result<Census> {
        let known = last.take().filter(|(own, _)| *own == area).map(|(_, census)| Ok(census));
        Ok(last.insert((area, known.unwrap_or_else(|| Census::of(world, area))?)).1.clone())
    };
    let is_wanted = |kind: &Option<String>, name: &str| kind.as_ref().is_none_or(|kind| kind == name);
    let ends = |of: &str, pick: fn(f32, f32) -> f32| -> Result<f64> {
        let each = each_chunk(world, of, area, |field: &Field| field.values().reduce(pick))?;
        let end = each.into_iter().flatten().reduce(pick);
        end.map(as_written).ok_or_else(|| Error::Request(format!("the area holds no sample of `{of}`")))
    };
    match &assertion.measure {
        Measure::Land => Ok(as_written(census()?.land)),
        Measure::Share { biome, .. } => Ok(census()?.biomes.get(biome).copied().map_or(0.0, as_written)),
        Measure::Count { of, kind, .. } => {
            let count = |all: &Instances| all.iter().filter(|it| is_wanted(kind, &all.kind(it).name)).count();
            Ok(each_chunk(world, of, area, count)?.into_iter().sum::<usize>() as f64)
        }
        Measure::Length { of, kind, .. } => {
            let lengths = |all: &Paths| -> Vec<(u64, f64)> {
                let wanted = all.iter().filter(|it| is_wanted(kind, &all.kind(it).name));
                wanted.map(|it| (it.id, it.length())).collect()
            };
            // Each chunk that a path reaches into has all of it.
            let lengths: BTreeMap<u64, f64> =
                each_chunk(world, of, area, lengths)?.into_iter().flatten().collect();
            Ok(lengths.values().sum::<f64>().round() + 0.0)
        }
        Measure::Lowest { of, .. } => ends(of, f32::min),
        Measure::Highest { of, .. } => ends(of, f32::max),
        other => Err(Error::Request(format!("{other:?} cannot be measured"))),
    }
}

/// The number that its shortest digits stand for, so that a field of 0.1 is not over 0.1.
fn as_written(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}

/// Something of each chunk of an output, in no fixed order.
fn each_chunk<L: Layer, T: Send>(
    world: &World,
    output: &str,
    area: Option<Rect>,
    read: impl Fn(&L) -> T + Sync,
) -> Result<Vec<T>> {
    let (mut request, all) = (Request::default().only([output]), Mutex::new(Vec::new()));
    request.area = area;
    world.stream(&world.plan(&request)?, &|_, layers| {
        let own = read(layers.get(output)?);
        all.lock().unwrap_or_else(PoisonError::into_inner).push(own);
        Ok(())
    })?;
    Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
}
