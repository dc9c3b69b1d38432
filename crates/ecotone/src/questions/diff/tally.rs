//! Adds up one output's changes, from chunks in any order.

use std::collections::BTreeMap;

use ecotone_core::host::AnyLayer;
use ecotone_core::math::floor;
use ecotone_core::{
    BiomeInstances, Field, Grid, Instance, Instances, Legend, Path, Paths, Rect, Slice, Stack, Volume,
    Weights, Window,
};

use super::{Counts, Difference, Samples, Status};

/// Changes are summed as whole numbers of parts, so that their order cannot change the sum.
const PARTS: f64 = 1e9;

pub(super) struct Tally {
    area: Rect,
    cells: Grid,
    map: Vec<f32>,
    bounds: Option<Rect>,
    samples: Samples,
    sum: u128,
    kinds: BTreeMap<String, Counts>,
    /// Each world's, by id, with their kinds. A path is in every chunk that it touches.
    paths: [BTreeMap<u64, (String, Path)>; 2],
    is_restyled: bool,
}

/// For each entry of one legend, the number of its namesake in another.
fn namesakes(legend: &Legend, other: &Legend) -> Vec<Option<u16>> {
    let find = |title: String| other.iter().position(|entry| entry.title() == title).map(|at| at as u16);
    legend.iter().map(|entry| find(entry.title())).collect()
}

impl Tally {
    pub(super) fn new(area: Rect, cells: Grid) -> Self {
        let (bounds, samples, sum, kinds, paths, is_restyled) = Default::default();
        Self { area, cells, map: vec![0.0; cells.len()], bounds, samples, sum, kinds, paths, is_restyled }
    }

    pub(super) fn add(&mut self, window: Window, old: &AnyLayer, new: &AnyLayer) {
        let (grid, shown) = (window.grid, [old.shown(), new.shown()]);
        fn both<L: ecotone_core::Layer>([old, new]: &[AnyLayer; 2]) -> Option<(&L, &L)> {
            old.get().zip(new.get())
        }
        if let Some((old, new)) = both::<Field>(&shown) {
            self.raster(&old.view(grid).zip(new, |old, new| (new - old).abs()));
        } else if let Some((old, new)) = both::<Weights>(&shown) {
            let same = self.legends(old.legend(), new.legend());
            self.raster(&old.mixes().view(grid).zip(new.mixes(), |old, new| {
                let now = |class: u16| same[usize::from(class)].map_or(0.0, |class| new.share(class));
                old.iter().map(|(class, share)| (share - now(class)).max(0.0)).sum()
            }));
        } else if let Some((old, new)) = both::<BiomeInstances>(&shown) {
            self.legends(old.legend(), new.legend());
            let known = new.present();
            let kept: Vec<u64> =
                old.present().into_iter().filter(|it| known.contains(it)).map(|it| it.id).collect();
            self.raster(
                &old.ids()
                    .zip(new.ids(), |old, new| f32::from(old != new || old != 0 && !kept.contains(&old))),
            );
        } else if let Some((old, new)) = both::<Volume>(&shown) {
            let same = self.legends(old.legend(), new.legend());
            for level in (old.levels().first..).take(old.levels().count) {
                let materials = old.materials().at(level).view(grid);
                let swapped =
                    materials.zip(new.materials().at(level), |old, new| same[usize::from(old)] != Some(new));
                let moved = old
                    .density()
                    .at(level)
                    .view(grid)
                    .zip(new.density().at(level), |old, new| (new - old).abs());
                // Another material counts as a step.
                self.raster(
                    &moved.zip(&swapped, |moved, swapped| moved.max(f32::from(swapped) * grid.step as f32)),
                );
            }
        } else if let Some((old, new)) = both::<Instances>(&shown) {
            self.instances(old, new);
        } else if let Some((old, new)) = both::<Paths>(&shown) {
            self.legends(old.legend(), new.legend());
            for (held, layer) in self.paths.iter_mut().zip([old, new]) {
                held.extend(
                    layer.iter().map(|path| (path.id, (layer.kind(path).name.clone(), path.clone()))),
                );
            }
        } else if let Some((old, new)) = both::<Stack<Field>>(&shown) {
            self.stack(window, old, new);
        } else if let Some((old, new)) = both::<Stack<Weights>>(&shown) {
            self.stack(window, old, new);
        } else if let Some((old, new)) = both::<Stack<BiomeInstances>>(&shown) {
            self.stack(window, old, new);
        } else if old.encode() != new.encode() {
            self.bounds = Some(self.bounds.map_or(window.area, |bounds| bounds.union(window.area)));
        }
        // A stand-in may not show all that its layer holds.
        self.is_restyled |=
            shown[0].layer_type().name != old.layer_type().name && old.encode() != new.encode();
    }

    fn legends(&mut self, old: &Legend, new: &Legend) -> Vec<Option<u16>> {
        self.is_restyled |= old != new;
        namesakes(old, new)
    }

    fn stack<S: Slice>(&mut self, window: Window, old: &Stack<S>, new: &Stack<S>) {
        for (old, new) in old.slices().iter().zip(new.slices()) {
            self.add(window, &AnyLayer::new(old.clone()), &AnyLayer::new(new.clone()));
        }
    }

    /// Notes a change at a point, and returns its cell.
    fn cell(&mut self, x: f64, y: f64) -> &mut f32 {
        let (point, cells) = (Rect::new(x, y, x, y), self.cells);
        self.bounds = Some(self.bounds.map_or(point, |bounds| bounds.union(point)));
        let within =
            |at: f64, first: i64, count: usize| floor(at / cells.step).clamp(first, first + count as i64 - 1);
        &mut self.map[cells.index(within(x, cells.x0, cells.width), within(y, cells.y0, cells.height))]
    }

    fn raster(&mut self, changes: &Field) {
        self.samples.all += changes.grid().len() as u64;
        for (at, change) in changes.values().enumerate().filter(|(_, change)| *change > 0.0) {
            let [x, y] = changes.grid().point(at);
            let cell = self.cell(x, y);
            *cell = cell.max(change);
            self.samples.changed += 1;
            self.sum += (f64::from(change) * PARTS) as u128;
            if (change, [x, y]) > (self.samples.largest, self.samples.at) {
                (self.samples.largest, self.samples.at) = (change, [x, y]);
            }
        }
    }

    fn instances(&mut self, old: &Instances, new: &Instances) {
        let same = self.legends(old.legend(), new.legend());
        let mut counts = [old, new].map(|layer| vec![Counts::default(); layer.legend().len()]);
        let namesake = |it: &Instance, layer: &Instances| {
            layer.binary_search_by(|other| other.order(it)).ok().map(|at| layer[at])
        };
        let is_kin = |was: &Instance, is: &Instance| old.kind(was).name == new.kind(is).name;
        for was in old.iter() {
            let (own, mut renumbered) = (&mut counts[0][usize::from(was.kind)], *was);
            own.before += 1;
            renumbered.kind = same[usize::from(was.kind)].unwrap_or(u16::MAX);
            match namesake(was, new).filter(|is| is_kin(was, is)) {
                Some(is) if is == renumbered && new.name(&is) == old.name(was) => continue,
                Some(_) => own.altered += 1,
                None => own.removed += 1,
            }
            *self.cell(was.x, was.y) += 1.0;
        }
        for is in new.iter().filter(|is| !namesake(is, old).is_some_and(|was| is_kin(&was, is))) {
            counts[1][usize::from(is.kind)].added += 1;
            *self.cell(is.x, is.y) += 1.0;
        }
        for (name, counts) in old.legend().names().chain(new.legend().names()).zip(counts.concat()) {
            self.count(name, counts);
        }
    }

    fn count(&mut self, kind: &str, more: Counts) {
        let own = self.kinds.entry(kind.to_owned()).or_default();
        *own = own.plus(more);
    }

    fn finish_paths(&mut self) {
        let [old, new] = std::mem::take(&mut self.paths);
        let is_alike = |(kind, path): &(String, Path), (other_kind, other): &(String, Path)| {
            (kind, &path.vertices, &path.ends) == (other_kind, &other.vertices, &other.ends)
        };
        for (is_old, own, others) in [(true, &old, &new), (false, &new, &old)] {
            for (id, it @ (kind, path)) in own {
                let (other, one) = (others.get(id), u64::from(is_old));
                let has_changed = other.is_none_or(|other| !is_alike(it, other));
                self.count(
                    kind,
                    match other {
                        None => Counts { before: one, removed: one, added: 1 - one, altered: 0 },
                        Some(_) => {
                            Counts { before: one, altered: one * u64::from(has_changed), ..Counts::default() }
                        }
                    },
                );
                for pair in path.vertices.windows(2).filter(|_| has_changed) {
                    let parts =
                        (2.0 * pair[0].distance(&pair[1]) / self.cells.step).ceil().clamp(1.0, 4096.0);
                    for t in (0..=parts as u32).map(|part| f64::from(part) / parts) {
                        let (x, y) = (
                            pair[0].x + t * (pair[1].x - pair[0].x),
                            pair[0].y + t * (pair[1].y - pair[0].y),
                        );
                        if self.area.contains(x, y) {
                            *self.cell(x, y) = 1.0;
                        }
                    }
                }
            }
        }
    }

    pub(super) fn finish(mut self) -> Difference {
        self.finish_paths();
        self.kinds.retain(|_, counts| counts.added + counts.removed + counts.altered > 0);
        self.samples.mean = (self.sum as f64 / PARTS / self.samples.changed.max(1) as f64) as f32;
        let status = match self.bounds.is_some() || !self.kinds.is_empty() {
            true => Status::Changed,
            false if self.is_restyled => Status::Restyled,
            false => Status::Same,
        };
        let map = self.map.iter().any(|cell| *cell > 0.0).then(|| Field::new(self.cells, self.map));
        let samples = (self.samples.changed > 0).then_some(self.samples);
        Difference { status, bounds: self.bounds, samples, kinds: self.kinds, map }
    }
}
