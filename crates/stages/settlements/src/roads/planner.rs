//! Which places are joined, and in what order.
//!
//! Each way is laid in two steps. First a tree grows as in Prim's algorithm: the place nearest to those that are served
//! takes the cheapest route to any road, so roads share trunks. Then loops are added: of the places that are Voronoi
//! neighbours, the pair with the worst detour (its distance by road over that in a straight line) gets a short cut.

use std::collections::BTreeMap;

use ecotone_core::{Error, Instance, Key, Path, Result, Site, Vertex};
use ecotone_sampling::{Extent, cells};
use petgraph::graph::NodeIndex;

use crate::roads::cost_surface::CostSurface;
use crate::roads::heuristic::Blocks;
use crate::roads::network::{Link, Network};
use crate::roads::profile;
use crate::roads::search::{Access, Query, Search, Start};
use crate::roads::way::Way;

const MAX_PLACES: usize = 5000;
/// The shares of a way's grade that routes are searched with, in turn. Smoothing shortens a route, and so steepens it.
const GRADE_SHARES: [f32; 2] = [0.85, 0.65];
/// A place that cannot join the nearest road tries again for the roads at least this many cells away.
const RETRY_CELLS: f64 = 12.0;
/// A short cut must make the way between two places this many times shorter.
const MIN_DETOUR: f64 = 1.35;
/// The pairs of places that are tried for each loop that is wanted.
const TRIES_PER_LOOP: u32 = 4;
/// A short cut may leave and join the roads within this share of the long way round from its two places.
const SHORT_CUT_REACH: f64 = 0.12;
/// What each metre of road before the start of a short cut costs, in metres of level road.
const APPROACH_COST: f32 = 1.5;
/// More metres than any two places are apart.
const FAR: f64 = 1e12;

/// A point of the network from which a new road may start.
#[derive(Clone, Copy)]
struct Origin {
    node: NodeIndex,
    start: Start,
}

pub(crate) struct Planner<'a> {
    surface: &'a CostSurface<'a>,
    network: Network<'a>,
    search: Search<'a>,
    blocks: Blocks,
    /// The places that a way has been laid to, or tried for.
    served: Vec<usize>,
    progress: &'a dyn Fn(f32) -> Result<()>,
    /// The places and the short cuts that have been tried, and the most that there can be.
    tries: usize,
    max_tries: usize,
}

impl<'a> Planner<'a> {
    /// Lays each of the `ways` in turn, and tells `progress` the share that is done.
    pub(crate) fn run(
        surface: &'a CostSurface<'a>,
        ways: &[Way],
        progress: &'a dyn Fn(f32) -> Result<()>,
    ) -> Result<Self> {
        let places = surface.places;
        if places.len() > MAX_PLACES {
            return Err(Error::new(format!("{} places are over the limit of {MAX_PLACES}", places.len())));
        }
        let short_cuts: usize = ways.iter().map(|way| (TRIES_PER_LOOP * way.loops) as usize).sum();
        let mut planner = Self {
            surface,
            network: Network::new(surface),
            search: Search::new(surface),
            blocks: Blocks::new(surface),
            served: Vec::new(),
            progress,
            tries: 0,
            max_tries: (places.len() + short_cuts).max(1),
        };
        for (kind, way) in ways.iter().enumerate() {
            let own: Vec<usize> = (0..places.len())
                .filter(|at| way.serves(&places.kind(&places[*at]).name) && !planner.served.contains(at))
                .collect();
            planner.grow_tree(&own, kind as u16, way)?;
            planner.add_loops(&own, kind as u16, way)?;
        }
        Ok(planner)
    }

    /// The served places that are not on the network that joins the most.
    pub(crate) fn unreached(&self) -> Vec<Instance> {
        self.network.unreached(&self.served)
    }

    /// See [`Network::paths`].
    pub(crate) fn paths(&self, bridge: u16, key: Key) -> Vec<Path> {
        self.network.paths(bridge, key)
    }

    fn share_done(&self) -> f32 {
        self.tries as f32 / self.max_tries as f32
    }

    /// Joins each of some places, the nearest to those already served first.
    fn grow_tree(&mut self, places: &[usize], kind: u16, way: &Way) -> Result<()> {
        let mut waiting: Vec<(f64, usize)> =
            places.iter().map(|place| (self.distance_to_served(*place), *place)).collect();
        while let Some(next) = (0..waiting.len()).min_by(|a, b| waiting[*a].0.total_cmp(&waiting[*b].0)) {
            (self.progress)(self.share_done())?;
            let (_, place) = waiting.remove(next);
            for (distance, other) in &mut waiting {
                *distance = distance.min(self.network.straight_distance(place, *other));
            }
            self.join_place(NodeIndex::new(place), kind, way)?;
            self.served.push(place);
            self.tries += 1;
        }
        Ok(())
    }

    /// The metres to the nearest served place. While there is none, the largest place counts as the nearest.
    fn distance_to_served(&self, place: usize) -> f64 {
        let distances = self.served.iter().map(|other| self.network.straight_distance(place, *other));
        distances.fold(FAR - f64::from(self.surface.places[place].collision), f64::min)
    }

    /// Lays a road from a place to any other road or served place. Failing that, others may yet come to it.
    fn join_place(&mut self, place: NodeIndex, kind: u16, way: &Way) -> Result<()> {
        let point = self.network.point(place);
        let cell = self.surface.cell(point.x, point.y);
        if !self.served.is_empty() {
            let origin = Origin { node: place, start: Start { cell, z: point.z, cost: 0.0 } };
            // A road that passes close by may be too far above or below to join there.
            for min_distance in [0.0, RETRY_CELLS * self.surface.grid.step] {
                let access = self.access(|node| self.network.point(node).distance(&point) >= min_distance);
                if let Some(link) = self.cheapest_link(&[origin], &access, kind, way)? {
                    self.network.add(link);
                    return Ok(());
                }
            }
        }
        self.network.occupied.entry(cell).or_insert(Some(place));
        Ok(())
    }

    /// Adds short cuts between neighbours among some places, the worst detour first.
    fn add_loops(&mut self, places: &[usize], kind: u16, way: &Way) -> Result<()> {
        let mut pairs = self.neighbours(places)?;
        let mut loops = 0;
        for _ in 0..TRIES_PER_LOOP * way.loops {
            if loops == way.loops {
                break;
            }
            let detours = self.detours(&pairs)?;
            let worst = (0..pairs.len()).max_by(|a, b| detours[*a].total_cmp(&detours[*b]));
            let Some(worst) = worst.filter(|worst| detours[*worst] > MIN_DETOUR) else { break };
            if let Some(link) = self.short_cut(pairs.remove(worst), kind, way)? {
                self.network.add(link);
                loops += 1;
            }
            self.tries += 1;
        }
        Ok(())
    }

    /// The pairs of some places whose Voronoi cells touch.
    fn neighbours(&self, places: &[usize]) -> Result<Vec<[usize; 2]>> {
        let all = self.surface.places;
        let sites: Vec<Site> =
            places.iter().map(|at| Site::new(*at as u64, 0, all[*at].x, all[*at].y, 0.0)).collect();
        let mut pairs = Vec::new();
        for cell in cells(&sites, Extent::Within(self.surface.grid.area()))? {
            let later = cell.neighbours.iter().filter(|other| cell.site.id < **other);
            pairs.extend(later.map(|other| [cell.site.id as usize, *other as usize]));
        }
        Ok(pairs)
    }

    /// Each pair's distance by road over that in a straight line; 0 if no road joins them.
    fn detours(&self, pairs: &[[usize; 2]]) -> Result<Vec<f64>> {
        let mut distances = BTreeMap::new();
        let mut detours = Vec::new();
        for &[a, b] in pairs {
            (self.progress)(self.share_done())?;
            let by_road = distances.entry(a).or_insert_with(|| self.network.road_distances(a))[b];
            detours.push(by_road.map_or(0.0, |by_road| by_road / self.network.straight_distance(a, b)));
        }
        Ok(detours)
    }

    /// A road from those near one place to those near another, if it saves enough.
    fn short_cut(&mut self, [a, b]: [usize; 2], kind: u16, way: &Way) -> Result<Option<Link>> {
        let [mut from_a, mut from_b] = [a, b].map(|place| self.network.road_distances(place));
        let Some(long_way) = from_a[b] else { return Ok(None) };
        // From here on, only the points near each place have a distance.
        for distance in from_a.iter_mut().chain(&mut from_b) {
            *distance = distance.filter(|distance| *distance < SHORT_CUT_REACH * long_way);
        }
        let origins = self.network.occupied.iter().filter_map(|(&cell, &node)| {
            let node = node?;
            let cost = APPROACH_COST * from_a[node.index()]? as f32;
            Some(Origin { node, start: Start { cell, z: self.network.point(node).z, cost } })
        });
        let origins: Vec<Origin> = origins.collect();
        let access = self.access(|node| from_b[node.index()].is_some());

        Ok(self.cheapest_link(&origins, &access, kind, way)?.filter(|link| {
            let approaches = from_a[link.ends[0].index()].zip(from_b[link.ends[1].index()]);
            approaches
                .is_some_and(|(before, after)| MIN_DETOUR * (before + link.road.length() + after) < long_way)
        }))
    }

    /// What each cell is to a route that may end at the points that pass a test. It may cross no other road.
    fn access(&self, is_goal: impl Fn(NodeIndex) -> bool) -> Vec<Access> {
        let mut access = vec![Access::Open; self.surface.grid.len()];
        for (&cell, &node) in &self.network.occupied {
            access[cell] = match node {
                Some(node) if is_goal(node) => Access::Goal(self.network.point(node).z),
                _ => Access::Blocked,
            };
        }
        access
    }

    /// The cheapest road from one of `origins` to a goal, if one keeps to the way's grade.
    fn cheapest_link(
        &mut self,
        origins: &[Origin],
        access: &[Access],
        kind: u16,
        way: &Way,
    ) -> Result<Option<Link>> {
        let goals =
            self.network.occupied.keys().copied().filter(|cell| matches!(access[*cell], Access::Goal(_)));
        let heuristic = &self.blocks.toward(goals, GRADE_SHARES[0] * way.grade);
        let starts: Vec<Start> = origins.iter().map(|origin| origin.start).collect();
        let done = self.share_done();
        for share in GRADE_SHARES {
            let query = Query {
                starts: &starts,
                access,
                heuristic,
                grade: share * way.grade,
                earthworks: way.earthworks,
            };
            // Where there is no route, a gentler grade will find none either.
            let Some(cells) = self.search.route(query, &|| (self.progress)(done))? else { break };
            if let Some(link) = self.link_through(&cells, origins, kind, way) {
                return Ok(Some(link));
            }
        }
        Ok(None)
    }

    /// The road along a route's cells, from and to the very points of the network. `None` if it cannot be graded.
    fn link_through(&self, cells: &[usize], origins: &[Origin], kind: u16, way: &Way) -> Option<Link> {
        let (last, before_last) = cells.split_last()?;
        let from = origins.iter().find(|origin| origin.start.cell == cells[0])?.node;
        let to = self.network.occupied[last]?;
        let mut route = vec![self.network.point(from)];
        for cell in before_last.iter().skip(1) {
            let [x, y] = self.surface.grid.point(*cell);
            route.push(Vertex::new(x, y, 0.0, 0.0));
        }
        route.push(self.network.point(to));
        Some(Link { road: profile::build(&route, way, self.surface)?, kind, ends: [from, to] })
    }
}
