//! Decides what is asked for, kept and shown.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use ecotone_core::{Rect, Wrap};
use ecotone_engine::{Error, Layers, Request};

use crate::stream::rings::{Focus, Rings, Tile};
use crate::stream::workers::Workers;

/// A coarse tile reads this many of its samples around it, so a change that near may show in it.
const REDO_MARGIN: f64 = 8.0;
/// At the world's own step, it holds no more than this many beyond its area.
const OWN_MARGIN: f64 = 3.0;

/// What a game should do to its scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<T = Layers> {
    /// Add a tile. Its flat fields and class weights have one more column and row than its window, so that its
    /// mesh reaches the next tile's.
    Show(Tile, Arc<T>),
    /// Remove a tile that was shown.
    Hide(Tile),
    /// A tile could not be made. It is not tried again while it stays wanted.
    Failed(Tile, Error),
}

struct CachedTile<T> {
    layers: Arc<T>,
    bytes: usize,
}

/// Follows a focus through a world. [`Streaming`](crate::stream::Streaming) starts one.
///
/// Shown tiles never overlap, and while the budget allows, one stays until all that replaces it is there.
pub struct Streamer<T = Layers> {
    rings: Arc<Rings>,
    workers: Workers<T>,
    budget: usize,
    /// The world's own.
    step: f64,
    wrap: Wrap,
    cached: BTreeMap<Tile, CachedTile<T>>,
    shown: BTreeMap<Tile, Arc<T>>,
    /// The bytes of each wanted tile that has been made, even if it did not fit; `None` if it failed.
    tried: BTreeMap<Tile, Option<usize>>,
    /// Cached, but made before a change.
    outdated: BTreeSet<Tile>,
    /// Begun, and then no longer wanted.
    cancelled: BTreeSet<Tile>,
    /// Begun before a change.
    stale_in_flight: BTreeSet<Tile>,
    pending: usize,
    unaffordable: usize,
}

impl<T: Send + 'static> Streamer<T> {
    pub(crate) fn new(rings: Arc<Rings>, workers: Workers<T>, budget: usize, step: f64, wrap: Wrap) -> Self {
        let (cached, shown, tried, outdated, cancelled, stale_in_flight) = Default::default();
        Self {
            rings,
            workers,
            budget,
            step,
            wrap,
            cached,
            shown,
            tried,
            outdated,
            cancelled,
            stale_in_flight,
            pending: 0,
            unaffordable: 0,
        }
    }

    /// Moves the focus, and returns what has changed since the last call: first what to hide, then what to show.
    /// Call it each frame; it never waits for a tile.
    pub fn update(&mut self, x: f64, y: f64) -> Vec<Event<T>> {
        self.follow(&[[x, y]])
    }

    /// As [`Streamer::update`], for any number of foci, each as metres east and north.
    pub fn follow(&mut self, foci: &[[f64; 2]]) -> Vec<Event<T>> {
        let sound = |at: f64| if at.is_nan() { 0.0 } else { at.clamp(-Request::FARTHEST, Request::FARTHEST) };
        let foci = &Vec::from_iter(foci.iter().map(|focus| focus.map(sound)));
        let (wanted, failures) = (self.rings.wanted(foci), self.collect());
        let ranks: BTreeMap<Tile, usize> = wanted.iter().copied().zip(0..).collect();
        self.tried.retain(|tile, _| ranks.contains_key(tile));
        self.evict(&ranks, foci);
        self.ask(&wanted);

        let roots = self.rings.roots(foci).into_iter();
        let tiles = roots.flat_map(|root| self.cover(root, foci).0);
        let shown: BTreeMap<_, _> =
            tiles.map(|tile| (tile, Arc::clone(&self.cached[&tile].layers))).collect();
        let lacks = |all: &BTreeMap<Tile, Arc<T>>, (tile, layers): &(&Tile, &Arc<T>)| {
            all.get(tile).is_none_or(|own| !Arc::ptr_eq(own, layers))
        };
        let hidden = self.shown.iter().filter(|it| lacks(&shown, it)).map(|(tile, _)| Event::Hide(*tile));
        let mut new: Vec<_> = shown.iter().filter(|it| lacks(&self.shown, it)).collect();
        new.sort_by_key(|(tile, _)| ranks.get(tile));
        let new = new.into_iter().map(|(tile, layers)| Event::Show(*tile, Arc::clone(layers)));
        let events = hidden.chain(new).chain(failures).collect();
        self.shown = shown;
        events
    }

    /// Makes the tiles over an area again, as after `World::apply`. The old ones
    /// show until then.
    pub fn redo(&mut self, area: Rect) {
        let touches = |tile: &Tile| {
            let window = self.rings.plan(*tile).window;
            let margin = if window.grid.step > self.step { REDO_MARGIN } else { OWN_MARGIN };
            let own = window.area.grow(margin * window.grid.step);
            overlaps([own.x0, own.x1], [area.x0, area.x1], self.wrap.x)
                && overlaps([own.y0, own.y1], [area.y0, area.y1], self.wrap.y)
        };
        self.outdated.extend(self.cached.keys().copied().filter(touches));
        self.stale_in_flight.extend(self.workers.busy().into_iter().filter(touches));
        self.tried.retain(|tile, bytes| bytes.is_some() || !touches(tile));
    }

    /// The tiles that are shown.
    pub fn shown(&self) -> impl Iterator<Item = (Tile, &Arc<T>)> {
        self.shown.iter().map(|(tile, layers)| (*tile, layers))
    }

    /// The tile that is shown at a spot.
    pub fn at(&self, x: f64, y: f64) -> Option<(Tile, &Arc<T>)> {
        self.rings.under([x, y]).find_map(|tile| Some((tile, self.shown.get(&tile)?)))
    }

    /// How many tiles the last update was still waiting for. A loading screen ends at 0.
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// How many of the furthest tiles the last update left out, because the budget has no room for them.
    pub fn unaffordable(&self) -> usize {
        self.unaffordable
    }

    /// The bytes of the tiles that it holds, which are never over the budget.
    pub fn bytes(&self) -> usize {
        self.cached.values().map(|cached| cached.bytes).sum()
    }

    /// Takes what the workers have made, and returns their failures.
    fn collect(&mut self) -> Vec<Event<T>> {
        let mut failures = Vec::new();
        for (tile, result) in self.workers.collect() {
            if matches!(result, Err(Error::Cancelled)) && self.cancelled.remove(&tile) {
                self.stale_in_flight.remove(&tile);
                continue;
            }
            self.cancelled.remove(&tile);
            self.outdated.remove(&tile);
            self.outdated.extend(self.stale_in_flight.take(&tile));
            self.tried.insert(tile, result.as_ref().ok().map(|(_, bytes)| *bytes));
            match result {
                Ok((layers, bytes)) => {
                    drop(self.cached.insert(tile, CachedTile { layers: Arc::new(layers), bytes }))
                }
                Err(error) => failures.push(Event::Failed(tile, error)),
            }
        }
        failures
    }

    /// First go the tiles that are only kept in case the focus comes back, then those that stand in for wanted
    /// ones, then the wanted; in each group, the furthest.
    fn evict(&mut self, ranks: &BTreeMap<Tile, usize>, foci: &[Focus]) {
        let mut bytes = self.bytes();
        if bytes > self.budget {
            let mut order: Vec<Tile> = self.cached.keys().copied().collect();
            order.sort_by_cached_key(|tile| match ranks.get(tile) {
                Some(rank) => (0, *rank as u64),
                None => {
                    (2 - u8::from(self.shown.contains_key(tile)), self.rings.distance(*tile, foci) as u64)
                }
            });
            while let Some(tile) = order.pop().filter(|_| bytes > self.budget) {
                bytes -= self.cached.remove(&tile).map_or(0, |cached| cached.bytes);
            }
        }
        self.outdated.retain(|tile| self.cached.contains_key(tile));
    }

    /// Asks for the nearest wanted tiles that fit in the budget, as far as their sizes are known.
    fn ask(&mut self, wanted: &[Tile]) {
        let size =
            |tile: &Tile| self.cached.get(tile).map(|cached| cached.bytes).or(*self.tried.get(tile)?);
        let mut total = 0;
        let fitting = wanted.iter().take_while(|tile| {
            total += size(tile).unwrap_or(0);
            total <= self.budget
        });
        let (fitting, rest) = wanted.split_at(fitting.count());
        let is_needed = |tile: &&Tile| {
            (!self.cached.contains_key(tile) || self.outdated.contains(tile))
                && self.tried.get(tile) != Some(&None)
        };
        let needed: Vec<Tile> = fitting.iter().filter(is_needed).copied().collect();
        self.unaffordable = rest.iter().filter(|tile| !self.cached.contains_key(tile)).count();
        self.pending = needed.len();
        self.cancelled.extend(self.workers.ask(needed));
    }

    /// What to show in a tile's square, and whether that fills it.
    fn cover(&self, tile: Tile, foci: &[Focus]) -> (Vec<Tile>, bool) {
        let (quarters, is_cached) = (self.rings.divide(tile, foci), self.cached.contains_key(&tile));
        if quarters.is_empty() && is_cached {
            return (vec![tile], true);
        }
        if quarters.is_empty() {
            let within = |(span, rows): (_, Range<i64>)| {
                self.shown.range(span).map(|(own, _)| *own).filter(move |own| rows.contains(&own.row))
            };
            return (
                tile.finer().flat_map(within).filter(|own| self.cached.contains_key(own)).collect(),
                false,
            );
        }
        let (parts, full): (Vec<_>, Vec<_>) = quarters.into_iter().map(|it| self.cover(it, foci)).unzip();
        match full.contains(&false) {
            true if is_cached && self.shown.contains_key(&tile) => (vec![tile], true),
            has_gaps => (parts.concat(), !has_gaps),
        }
    }
}

/// Whether a span meets another, or one of its copies where the world repeats.
fn overlaps([start, end]: [f64; 2], [from, to]: [f64; 2], period: Option<f64>) -> bool {
    // The first copy that ends after the span starts.
    let shift = period.map_or(0.0, |period| (((start - to) / period).floor() + 1.0) * period);
    from < to && from + shift < end && to + shift > start
}
