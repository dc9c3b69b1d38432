//! Which places are joined, and in what order.
//!
//! Each way is laid in two steps. First a tree grows as in Prim's algorithm: the place nearest to those that are served
//! takes the cheapest route to any road, so roads share trunks. Then loops are added: of the places that are Voronoi
//! neighbours, the pair with the worst detour (its distance by road over that in a straight line) gets a short cut.
//!
//! A route is looked for in a window around its place, which widens if it holds none. So the work goes with the roads' length,
//! and not with the places times the size of the world.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use ecotone_core::{Error, Grid, Instance, Key, Path, Rect, Result, Site, Vertex};
use ecotone_sampling::{Extent, cells};
use petgraph::graph::NodeIndex;

use crate::roads::cost_surface::CostSurface;
use crate::roads::heuristic::{BLOCK, Blocks, Heuristic};
use crate::roads::network::{Link, Network};
use crate::roads::profile;
use crate::roads::search::{Access, Query, Search, Start};
use crate::roads::way::Way;

const MAX_PLACES: usize = 5000;
/// The shares of a way's grade that routes are searched with, in turn. Smoothing shortens a route, and so steepens it.
pub(super) const GRADE_SHARES: [f32; 2] = [0.85, 0.65];
/// A place that cannot join the nearest road tries again for the roads at least this many cells away.
const RETRY_CELLS: f64 = 12.0;
/// A place's first window reaches this many times as far as the nearest served place, and this many cells more.
const WINDOW_DISTANCES: f64 = 3.0;
pub(super) const WINDOW_CELLS: f64 = 32.0;
/// Each next window reaches this many times as far.
const WIDENING: f64 = 4.0;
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
    pub(super) surface: &'a CostSurface<'a>,
    pub(super) network: Network<'a>,
    search: Search<'a>,
    blocks: Blocks,
    /// What each cell is to the search that is running. Between searches, all are open.
    access: Vec<Access>,
    /// The places that a way has been laid to, or tried for.
    served: Vec<usize>,
    progress: &'a dyn Fn(f32) -> Result<()>,
    /// The places and the short cuts that have been tried, and the most that there can be.
    tries: usize,
    max_tries: usize,
}

impl<'a> Planner<'a> {
    /// With no roads yet. It tells `progress` the share that is done.
    pub(crate) fn new(
        surface: &'a CostSurface<'a>,
        ways: &[Way],
        progress: &'a dyn Fn(f32) -> Result<()>,
    ) -> Result<Self> {
        let places = surface.places;
        if places.len() > MAX_PLACES {
            return Err(Error::new(format!("{} places are over the limit of {MAX_PLACES}", places.len())));
        }
        let short_cuts: usize = ways.iter().map(|way| (TRIES_PER_LOOP * way.loops) as usize).sum();
        Ok(Self {
            surface,
            network: Network::new(surface),
            search: Search::new(surface),
            blocks: Blocks::new(surface),
            access: vec![Access::Open; surface.grid.len()],
            served: Vec::new(),
            progress,
            tries: 0,
            max_tries: (places.len() + short_cuts).max(1),
        })
    }

    /// Lays each of the `ways` in turn.
    pub(crate) fn join_places(&mut self, ways: &[Way]) -> Result<()> {
        let places = self.surface.places;
        let has_drawn_roads = !self.network.occupied.is_empty();
        for (kind, way) in ways.iter().enumerate() {
            let own: Vec<usize> = (0..places.len())
                .filter(|at| way.serves(&places.kind(&places[*at]).name) && !self.served.contains(at))
                .collect();
            self.grow_tree(&own, has_drawn_roads, kind as u16, way)?;
            self.add_loops(&own, kind as u16, way)?;
        }
        Ok(())
    }

    /// Lays one road between two places, if there is a route.
    pub(crate) fn join_pair(&mut self, [from, to]: [usize; 2], kind: u16, way: &Way) -> Result<()> {
        let [from, to] = [from, to].map(NodeIndex::new);
        let [start, goal] = [from, to].map(|place| self.network.point(place));
        self.network.occupied.insert(self.surface.cell(goal.x, goal.y), Some(to));
        let origin = Origin {
            node: from,
            start: Start { cell: self.surface.cell(start.x, start.y), z: start.z, cost: 0.0 },
        };
        if let Some(link) = self.cheapest_link(&[origin], self.surface.grid, |_, _| true, kind, way)? {
            self.network.add(link);
        }
        Ok(())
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
    fn grow_tree(&mut self, places: &[usize], has_drawn_roads: bool, kind: u16, way: &Way) -> Result<()> {
        let mut waiting: Vec<(f64, usize)> =
            places.iter().map(|place| (self.distance_to_served(*place), *place)).collect();
        while let Some(next) = (0..waiting.len()).min_by(|a, b| waiting[*a].0.total_cmp(&waiting[*b].0)) {
            (self.progress)(self.share_done())?;
            let (distance, place) = waiting.remove(next);
            for (distance, other) in &mut waiting {
                *distance = distance.min(self.network.straight_distance(place, *other));
            }
            match has_drawn_roads {
                true => self.join_past_drawn_roads(place, distance, kind, way)?,
                false => _ = self.join(NodeIndex::new(place), &BTreeSet::new(), distance, kind, way)?,
            }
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

    /// A drawn road may serve the place already, or may lead nowhere. So roads are laid from all that the place is joined
    /// to, until a served place is among that.
    fn join_past_drawn_roads(&mut self, place: usize, distance: f64, kind: u16, way: &Way) -> Result<()> {
        let served: BTreeSet<usize> = self.served.iter().copied().collect();
        loop {
            let mut own = BTreeSet::new();
            for (node, _) in self.network.by_road(place) {
                if served.contains(&node.index()) {
                    return Ok(());
                }
                own.insert(node);
            }
            if !self.join(NodeIndex::new(place), &own, distance, kind, way)? {
                return Ok(());
            }
        }
    }

    /// Lays a road from a place, or from the points that are its `own`, to any other road or served place, the nearest of
    /// which is `distance` metres away. Failing that it returns false, and others may yet come to it.
    fn join(
        &mut self,
        place: NodeIndex,
        own: &BTreeSet<NodeIndex>,
        distance: f64,
        kind: u16,
        way: &Way,
    ) -> Result<bool> {
        let grid = self.surface.grid;
        let point = self.network.point(place);
        let cell = self.surface.cell(point.x, point.y);
        let mut reach = WINDOW_DISTANCES * distance + WINDOW_CELLS * grid.step;
        while !self.served.is_empty() {
            let window = Grid::cover(Rect::new(point.x, point.y, point.x, point.y).grow(reach), grid.step)
                .intersect(grid);
            let starts = self
                .network
                .occupied_in(window)
                .filter_map(|(cell, node)| Some((cell, node.filter(|node| own.contains(node))?)));
            let mut origins: Vec<Origin> = starts
                .map(|(cell, node)| Origin {
                    node,
                    start: Start { cell, z: self.network.point(node).z, cost: 0.0 },
                })
                .collect();
            if origins.is_empty() {
                origins.push(Origin { node: place, start: Start { cell, z: point.z, cost: 0.0 } });
            }
            // A road that passes close by may be too far above or below to join there.
            for min_distance in [0.0, RETRY_CELLS * grid.step] {
                let is_goal =
                    |node, other: Vertex| !own.contains(&node) && other.distance(&point) >= min_distance;
                if let Some(link) = self.cheapest_link(&origins, window, is_goal, kind, way)? {
                    self.network.add(link);
                    return Ok(true);
                }
            }
            if window == grid {
                break;
            }
            reach *= WIDENING;
        }
        self.network.occupied.entry(cell).or_insert(Some(place));
        Ok(false)
    }

    /// Adds short cuts between neighbours among some places, the worst detour first.
    fn add_loops(&mut self, places: &[usize], kind: u16, way: &Way) -> Result<()> {
        if way.loops == 0 {
            return Ok(());
        }
        // Detours are never negative, so their bits sort as they do.
        let mut worst = BinaryHeap::new();
        let pairs = self.neighbours(places)?;
        for (pair, by_road) in pairs.iter().zip(self.network.road_distances(&pairs)) {
            (self.progress)(self.share_done())?;
            worst.push((self.detour(*pair, by_road).to_bits(), *pair));
        }
        let mut loops = 0;
        let mut tries = 0;
        while loops < way.loops && tries < TRIES_PER_LOOP * way.loops {
            let Some((known, pair)) = worst.pop().filter(|(bits, _)| f64::from_bits(*bits) > MIN_DETOUR)
            else {
                break;
            };
            // A short cut only ever lessens a detour, so one that is as bad as it was is still the worst.
            let detour = self.detour(pair, self.network.road_distance(pair[0], pair[1])).to_bits();
            (self.progress)(self.share_done())?;
            if detour < known {
                worst.push((detour, pair));
                continue;
            }
            if let Some(link) = self.short_cut(pair, kind, way)? {
                self.network.add(link);
                loops += 1;
            }
            tries += 1;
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

    /// A pair's distance by road over that in a straight line; 0 if no road joins them.
    fn detour(&self, [a, b]: [usize; 2], by_road: Option<f64>) -> f64 {
        by_road.map_or(0.0, |by_road| by_road / self.network.straight_distance(a, b))
    }

    /// A road from those near one place to those near another, if it saves enough.
    fn short_cut(&mut self, [a, b]: [usize; 2], kind: u16, way: &Way) -> Result<Option<Link>> {
        let Some(long_way) = self.network.road_distance(a, b) else { return Ok(None) };
        let [from_a, from_b]: [BTreeMap<NodeIndex, f64>; 2] = [a, b].map(|place| {
            self.network
                .by_road(place)
                .take_while(|(_, metres)| *metres < SHORT_CUT_REACH * long_way)
                .collect()
        });
        // No road that saves enough can stray further than this.
        let [start, end] = [a, b].map(|place| self.network.point(NodeIndex::new(place)));
        let around = Rect::between([start.x, start.y], [end.x, end.y]).grow(long_way / MIN_DETOUR / 2.0);
        let window = Grid::cover(around, self.surface.grid.step).grow(1).intersect(self.surface.grid);

        let origins = self.network.occupied_in(window).filter_map(|(cell, node)| {
            let node = node?;
            let cost = APPROACH_COST * *from_a.get(&node)? as f32;
            Some(Origin { node, start: Start { cell, z: self.network.point(node).z, cost } })
        });
        let origins: Vec<Origin> = origins.collect();
        let link = self.cheapest_link(&origins, window, |node, _| from_b.contains_key(&node), kind, way)?;
        Ok(link.filter(|link| {
            let approaches = from_a.get(&link.ends[0]).zip(from_b.get(&link.ends[1]));
            approaches
                .is_some_and(|(before, after)| MIN_DETOUR * (before + link.road.length() + after) < long_way)
        }))
    }

    /// The cheapest road within a window from one of `origins` to a point of the network that `is_goal`, if one keeps to the
    /// way's grade. It may cross no other road.
    fn cheapest_link(
        &mut self,
        origins: &[Origin],
        window: Grid,
        is_goal: impl Fn(NodeIndex, Vertex) -> bool,
        kind: u16,
        way: &Way,
    ) -> Result<Option<Link>> {
        // The heuristic's blocks reach a little beyond the window.
        let occupied: Vec<_> =
            self.network.occupied_in(window.grow(2 * BLOCK).intersect(self.surface.grid)).collect();
        occupied.iter().for_each(|(cell, _)| self.access[*cell] = Access::Blocked);
        let mut goals = Vec::new();
        for (cell, node) in self.network.occupied_in(window) {
            if let Some(node) = node.filter(|node| is_goal(*node, self.network.point(*node))) {
                self.access[cell] = Access::Goal(self.network.point(node).z);
                goals.push(cell);
            }
        }
        let heuristic = self.blocks.toward(goals.into_iter(), GRADE_SHARES[0] * way.grade, window);
        let link = self.graded_link(origins, &heuristic, kind, way);
        occupied.iter().for_each(|(cell, _)| self.access[*cell] = Access::Open);
        link
    }

    /// The cells of the cheapest route between two points that have their heights, within a window and through no
    /// `closed` cell. It takes no notice of other roads.
    pub(super) fn route_between(
        &mut self,
        [from, to]: [Vertex; 2],
        window: Grid,
        closed: &[usize],
        grade: f32,
        earthworks: f32,
    ) -> Result<Option<Vec<usize>>> {
        let [start, goal] = [from, to].map(|point| self.surface.cell(point.x, point.y));
        closed.iter().for_each(|cell| self.access[*cell] = Access::Blocked);
        self.access[goal] = Access::Goal(to.z);
        let heuristic = self.blocks.toward([goal].into_iter(), grade, window);
        let query = Query {
            starts: &[Start { cell: start, z: from.z, cost: 0.0 }],
            access: &self.access,
            heuristic: &heuristic,
            grade,
            earthworks,
        };
        let route = self.search.route(query, &|| (self.progress)(0.0));
        closed.iter().chain([&goal]).for_each(|cell| self.access[*cell] = Access::Open);
        route
    }

    /// Searches at ever gentler grades, until a route can be graded.
    fn graded_link(
        &mut self,
        origins: &[Origin],
        heuristic: &Heuristic,
        kind: u16,
        way: &Way,
    ) -> Result<Option<Link>> {
        let starts: Vec<Start> = origins.iter().map(|origin| origin.start).collect();
        let done = self.share_done();
        for share in GRADE_SHARES {
            let query = Query {
                starts: &starts,
                access: &self.access,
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
