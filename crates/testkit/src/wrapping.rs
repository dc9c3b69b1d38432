//! Checks that every stage repeats in a world whose edges join.
//!
//! An area and its copy have other coordinates, so they round differently, and a threshold may fall the other way for
//! one. They are therefore compared within a tolerance, which a stage that forgets to wrap misses by far.

use std::collections::BTreeSet;
use std::error::Error;

use ecotone::{
    BiomeInstances, Cells, Field, Instances, Paths, Rect, Sites, Source, Stack, Volume, Weights, Window,
    World, Wrap,
};
use ecotone_core::Slice;
use ecotone_core::host::AnyLayer;

/// Two values are alike within this share of the largest.
const VALUE_TOLERANCE: f32 = 2e-3;
/// Points are compared on a lattice of this many cells to a step. Two are alike in the same cell or in touching ones.
const POSITIONS_PER_STEP: f64 = 64.0;
/// The share of samples or points that may differ, and the number that may however few there are.
const STRAY_SHARE: f64 = 0.01;
const MIN_STRAYS: usize = 2;

/// Points by kind and cell.
type Snapped = BTreeSet<(u16, [i64; 2])>;

/// Compares an area of this size around the world's corner with its copy. A world that does not wrap is made to.
pub(crate) fn check(world: &World, area: Rect) -> Result<(), Box<dyn Error + Send + Sync>> {
    let variant = (world.about().world.wrap == Wrap::default()).then(|| world.wrapped()).transpose()?;
    let world = variant.as_ref().unwrap_or(world);
    let step = world.about().step;
    let wrap = world.about().world.wrap;
    let period = [wrap.x, wrap.y].map(|period| period.unwrap_or(0.0));

    let names: Vec<String> = world.stages().flat_map(|stage| stage.outputs).collect();
    let [east, north] = [area.width(), area.height()].map(|side| (side / step / 2.0).ceil() * step);
    // Edges between the samples leave no doubt which are inside.
    let around = |[x, y]: [f64; 2]| Rect::new(x - east, y - north, x + east, y + north).grow(-step / 2.0);
    let here = world.piece(&names, Window::new(around([0.0; 2]), step))?;
    let copy = world.piece(&names, Window::new(around(period), step))?;

    for name in &names {
        let pair = here.iter().zip(copy.iter()).find(|((own, _), _)| own == name);
        if pair.is_some_and(|((_, a), (_, b))| !repeats(&a.shown(), &b.shown(), period, step)) {
            return Err(format!(
                "`{}` does not repeat in a world that wraps; make it follow `setup.world().wrap`, or call `setup.refuse_wrapping`",
                name.trim_end_matches('.')
            )
            .into());
        }
    }
    Ok(())
}

/// A layer of another type, which shows as none of the built-in ones, cannot be compared, and passes.
fn repeats(here: &AnyLayer, copy: &AnyLayer, period: [f64; 2], step: f64) -> bool {
    if let Some((a, b)) = values(here).zip(values(copy)) {
        let tolerance = VALUE_TOLERANCE * a.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
        let strays = a.iter().zip(&b).filter(|(a, b)| (*a - *b).abs() > tolerance).count();
        return a.len() == b.len() && are_few(strays, a.len());
    }
    let snapped = |points: Vec<(u16, [f64; 2])>, origin: [f64; 2]| -> Snapped {
        let snap = |point: [f64; 2]| {
            [0, 1].map(|axis| ((point[axis] - origin[axis]) / step * POSITIONS_PER_STEP).round() as i64)
        };
        points.into_iter().map(|(kind, point)| (kind, snap(point))).collect()
    };
    let a = snapped(points(here), [0.0; 2]);
    let b = snapped(points(copy), period);
    are_few(unmatched(&a, &b) + unmatched(&b, &a), a.len() + b.len())
}

/// How many of `points` have none of their kind among `others`, in their cell or beside it.
fn unmatched(points: &Snapped, others: &Snapped) -> usize {
    let has_match = |&(kind, [x, y]): &(u16, [i64; 2])| {
        (x - 1..=x + 1).any(|x| others.range((kind, [x, y - 1])..=(kind, [x, y + 1])).next().is_some())
    };
    points.iter().filter(|point| !has_match(point)).count()
}

fn are_few(strays: usize, count: usize) -> bool {
    strays <= MIN_STRAYS.max((STRAY_SHARE * count as f64) as usize)
}

/// A raster's samples as numbers.
fn values(layer: &AnyLayer) -> Option<Vec<f32>> {
    let of_volume = |volume: &Volume| volume.density().slices().iter().flat_map(Field::values).collect();
    flat_or_stacked(layer, |field: &Field| field.to_vec())
        // The mean of the class numbers moves when any share does.
        .or_else(|| {
            flat_or_stacked(layer, |weights: &Weights| {
                weights.mixes().values().map(|mix| mix.mean(f32::from)).collect()
            })
        })
        .or_else(|| {
            flat_or_stacked(layer, |named: &BiomeInstances| {
                named.ids().values().map(|id| f32::from(id as u8)).collect()
            })
        })
        .or_else(|| layer.get().map(of_volume))
}

fn flat_or_stacked<S: Slice>(layer: &AnyLayer, values: impl Fn(&S) -> Vec<f32>) -> Option<Vec<f32>> {
    let stacked = || layer.get::<Stack<S>>().map(|stack| stack.slices().iter().flat_map(&values).collect());
    layer.get().map(&values).or_else(stacked)
}

/// The kinds and positions of a layer's instances, sites or vertices.
fn points(layer: &AnyLayer) -> Vec<(u16, [f64; 2])> {
    let mut points = Vec::new();
    if let Some(instances) = layer.get::<Instances>() {
        points.extend(instances.iter().map(|it| (it.kind, [it.x, it.y])));
    } else if let Some(sites) = layer.get::<Sites>() {
        points.extend(sites.iter().map(|site| (site.class, [site.x, site.y])));
    } else if let Some(cells) = layer.get::<Cells>() {
        points.extend(cells.iter().map(|cell| (cell.site.class, [cell.site.x, cell.site.y])));
    } else if let Some(paths) = layer.get::<Paths>() {
        points.extend(
            paths
                .iter()
                .flat_map(|path| path.vertices.iter().map(|vertex| (path.kind, [vertex.x, vertex.y]))),
        );
    }
    points
}
