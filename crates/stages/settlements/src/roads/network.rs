//! Which places are joined, and in what order.

use std::collections::BTreeMap;

use ecotone_core::{Error, Instance, Key, Path, Result, Site, Vertex};
use ecotone_sampling::{Extent, cells};
use petgraph::algo::dijkstra;
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

use crate::roads::Way;
use crate::roads::country::Country;
use crate::roads::outlook::Blocks;
use crate::roads::profile::{self, Crossing, Road};
use crate::roads::search::{Search, Spot};

const MOST_PLACES: usize = 5000;
/// The shares of a way's grade that routes are searched with, in turn. Smoothing shortens a route, and so steepens it.
const GRADES: [f32; 2] = [0.85, 0.65];
/// A short cut must make the way between two places this many times shorter.
const DETOUR: f64 = 1.35;

pub(crate) struct Network<'a> {
    country: &'a Country<'a>,
    search: Search<'a>,
    blocks: Blocks,
    /// Every point of every road, joined by the metres between them. The places come first.
    graph: UnGraph<Vertex, f64>,
    /// For each cell that a road is in, its nearest point. No road joins a crossing, so that has none.
    taken: BTreeMap<usize, Option<NodeIndex>>,
    /// Each road, with its way's number and its ends.
    roads: Vec<(Road, u16, [NodeIndex; 2])>,
    /// The places that a way has been laid to, or tried for.
    served: Vec<usize>,
}

impl<'a> Network<'a> {
    pub(crate) fn new(country: &'a Country<'a>) -> Result<Self> {
        if country.places.len() > MOST_PLACES {
            return Err(Error::new(format!(
                "{} places are over the limit of {MOST_PLACES}",
                country.places.len()
            )));
        }
        let mut graph = UnGraph::default();
        country.places.iter().for_each(|it| _ = graph.add_node(Vertex::new(it.x, it.y, it.z, 0.0)));
        Ok(Self {
            country,
            search: Search::new(country),
            blocks: Blocks::new(country),
            graph,
            taken: BTreeMap::new(),
            roads: Vec::new(),
            served: Vec::new(),
        })
    }

    fn apart(&self, a: usize, b: usize) -> f64 {
        self.graph[NodeIndex::new(a)].distance(&self.graph[NodeIndex::new(b)])
    }

    /// Joins a way's places, and adds its loops.
    pub(crate) fn lay(&mut self, number: u16, way: &Way) -> Result<()> {
        let places = self.country.places;
        let joins = |at: &usize| way.joins.is_empty() || way.joins.contains(&places.kind(&places[*at]).name);
        let own: Vec<usize> = (0..places.len()).filter(|at| joins(at) && !self.served.contains(at)).collect();
        // The nearest to those already served goes next, as in Prim's tree. The first is the largest place.
        let nearest = |at: usize| {
            self.served
                .iter()
                .map(|other| self.apart(at, *other))
                .fold(1e12 - f64::from(places[at].collision), f64::min)
        };
        let mut waiting: Vec<(f64, usize)> = own.iter().map(|at| (nearest(*at), *at)).collect();
        while let Some(next) = (0..waiting.len()).min_by(|a, b| waiting[*a].0.total_cmp(&waiting[*b].0)) {
            let (_, place) = waiting.remove(next);
            waiting.iter_mut().for_each(|(away, other)| *away = away.min(self.apart(place, *other)));
            self.reach(NodeIndex::new(place), number, way);
            self.served.push(place);
        }

        let sites: Vec<Site> =
            own.iter().map(|at| Site::new(*at as u64, 0, places[*at].x, places[*at].y, 0.0)).collect();
        let mut pairs: Vec<[usize; 2]> = (cells(&sites, Extent::Within(self.country.grid.area()))?.iter())
            .flat_map(|cell| cell.neighbours.iter().map(|other| [cell.site.id as usize, *other as usize]))
            .filter(|[a, b]| a < b)
            .collect();
        let mut loops = 0;
        for _ in 0..4 * way.loops {
            let mut ways = BTreeMap::new();
            let mut detour = |[a, b]: [usize; 2]| {
                ways.entry(a).or_insert_with(|| self.distances(a))[b]
                    .map_or(0.0, |around| around / self.apart(a, b))
            };
            let detours: Vec<f64> = pairs.iter().copied().map(&mut detour).collect();
            let worst = (0..pairs.len()).max_by(|a, b| detours[*a].total_cmp(&detours[*b]));
            let Some(worst) = worst.filter(|worst| loops < way.loops && detours[*worst] > DETOUR) else {
                break;
            };
            loops += u32::from(self.cut_short(pairs.remove(worst), number, way).is_some());
        }
        Ok(())
    }

    /// The metres by road from a place to each point.
    fn distances(&self, place: usize) -> Vec<Option<f64>> {
        let found = dijkstra(&self.graph, NodeIndex::new(place), None, |edge| *edge.weight());
        self.graph.node_indices().map(|node| found.get(&node).copied()).collect()
    }

    /// Lays a road from a place to any other road or served place. Failing that, others may yet come to it.
    fn reach(&mut self, place: NodeIndex, number: u16, way: &Way) {
        let start = self.graph[place];
        let starts = [(self.country.cell(start.x, start.y), place, 0.0)];
        // A road that passes close by may be too far above or below to join there.
        let joined = [0.0, 12.0 * self.country.grid.step].into_iter().any(|least| {
            let is_goal = |_, point: &Vertex| point.distance(&start) >= least;
            !self.served.is_empty() && self.connect(&starts, is_goal, |_, _, _| true, number, way).is_some()
        });
        if !joined {
            self.taken.entry(starts[0].0).or_insert(Some(place));
        }
    }

    /// Lays a road between those near one place and those near another, if it saves enough.
    fn cut_short(&mut self, [a, b]: [usize; 2], number: u16, way: &Way) -> Option<()> {
        let [from_a, from_b] = [a, b].map(|place| self.distances(place));
        let around = from_a[b]?;
        let near = |distances: &[Option<f64>], node: NodeIndex| {
            distances[node.index()].filter(|away| *away < 0.12 * around)
        };
        let starts: Vec<_> = (self.taken.iter())
            .filter_map(|(cell, node)| Some((*cell, (*node)?, 1.5 * near(&from_a, (*node)?)? as f32)))
            .collect();
        let saves = |from: NodeIndex, to: NodeIndex, length: f64| {
            near(&from_a, from)
                .zip(near(&from_b, to))
                .is_some_and(|(a, b)| DETOUR * (a + length + b) < around)
        };
        self.connect(&starts, |node, _| near(&from_b, node).is_some(), saves, number, way)
    }

    /// Lays the cheapest road from one of `starts`, each a cell, its point and a cost so far, to a point
    /// that `is_goal`, if it `is_worth` its length.
    fn connect(
        &mut self,
        starts: &[(usize, NodeIndex, f32)],
        is_goal: impl Fn(NodeIndex, &Vertex) -> bool,
        is_worth: impl Fn(NodeIndex, NodeIndex, f64) -> bool,
        number: u16,
        way: &Way,
    ) -> Option<()> {
        let mut spots = vec![Spot::Open; self.country.grid.len()];
        for (cell, node) in &self.taken {
            spots[*cell] = node
                .filter(|node| is_goal(*node, &self.graph[*node]))
                .map_or(Spot::Barred, |node| Spot::Goal(self.graph[node].z));
        }
        let goals = self.taken.keys().copied().filter(|cell| matches!(spots[*cell], Spot::Goal(_)));
        let outlook = self.blocks.toward(goals, GRADES[0] * way.grade);
        let heights: Vec<_> =
            starts.iter().map(|(cell, node, cost)| (*cell, self.graph[*node].z, *cost)).collect();
        let (road, ends) = GRADES.into_iter().find_map(|share| {
            let Some(cells) =
                self.search.route(&heights, |cell| spots[cell], &outlook, share * way.grade, way.earthworks)
            else {
                return Some(None);
            };
            let ends =
                [starts.iter().find(|start| start.0 == cells[0])?.1, self.taken[&cells[cells.len() - 1]]?];
            let between = cells[..cells.len() - 1].iter().skip(1).map(|cell| self.country.grid.point(*cell));
            let route: Vec<Vertex> = [self.graph[ends[0]]]
                .into_iter()
                .chain(between.map(|[x, y]| Vertex::new(x, y, 0.0, 0.0)))
                .chain([self.graph[ends[1]]])
                .collect();
            Some(Some((profile::build(&route, way, self.country)?, ends)))
        })??;
        let length = road.line.windows(2).map(|pair| pair[0].distance(&pair[1])).sum();
        is_worth(ends[0], ends[1], length).then(|| self.add(road, number, ends))
    }

    fn add(&mut self, road: Road, number: u16, ends: [NodeIndex; 2]) {
        let (grid, last) = (self.country.grid, road.line.len() - 1);
        let mut nodes: Vec<NodeIndex> =
            road.line[1..last].iter().map(|it| self.graph.add_node(*it)).collect();
        nodes.insert(0, ends[0]);
        nodes.push(ends[1]);
        for (pair, points) in nodes.windows(2).zip(road.line.windows(2)) {
            self.graph.add_edge(pair[0], pair[1], points[0].distance(&points[1]));
        }
        // Its cells are a band too thick for a route to slip through.
        let mut nearest: BTreeMap<usize, (f32, usize)> = BTreeMap::new();
        for (at, vertex) in road.line.iter().enumerate() {
            for (cell, [east, north]) in grid.around(vertex.x, vertex.y, 0.8 * grid.step) {
                let own = (east * east + north * north, at);
                nearest
                    .entry(cell)
                    .and_modify(|held| *held = if own.0 < held.0 { own } else { *held })
                    .or_insert(own);
            }
        }
        for (cell, (_, at)) in nearest {
            let crosses = road.crossings.iter().any(|(span, _)| (span.start..=span.end).contains(&at));
            self.taken.entry(cell).or_insert((!crosses).then_some(nodes[at]));
        }
        self.roads.push((road, number, ends));
    }

    /// The served places that are not on the network that joins the most.
    pub(crate) fn unreached(&self) -> Vec<Instance> {
        let mut joined = UnionFind::new(self.graph.node_count());
        self.graph
            .edge_references()
            .for_each(|edge| _ = joined.union(edge.source().index(), edge.target().index()));
        let (networks, mut sizes) = (joined.into_labeling(), BTreeMap::<usize, usize>::new());
        self.served.iter().for_each(|place| *sizes.entry(networks[*place]).or_default() += 1);
        let main =
            self.served.iter().rev().map(|place| networks[*place]).max_by_key(|network| sizes[network]);
        self.served
            .iter()
            .filter(|place| Some(networks[**place]) != main)
            .map(|at| self.country.places[*at])
            .collect()
    }

    /// Each road, in pieces between its crossings. `bridge` is that kind's number in the legend.
    pub(crate) fn paths(&self, bridge: u16, key: Key) -> Vec<Path> {
        let (places, mut paths) = (self.country.places, Vec::new());
        for (Road { line, crossings }, way, ends) in &self.roads {
            let name = |at: usize| {
                let end = [0, line.len() - 1]
                    .iter()
                    .position(|end| *end == at)
                    .map(|end| places.get(ends[end].index()));
                match end {
                    Some(Some(place)) => places.name(place).unwrap_or(&places.kind(place).name).to_owned(),
                    Some(None) => "junction".to_owned(),
                    None => "crossing".to_owned(),
                }
            };
            let mut cuts = vec![(0, None)];
            cuts.extend(
                crossings.iter().flat_map(|(span, kind)| [(span.start, Some(*kind)), (span.end, None)]),
            );
            cuts.push((line.len() - 1, None));
            for pair in cuts.windows(2).filter(|pair| line[pair[0].0] != line[pair[1].0]) {
                let ((from, crossing), (to, _)) = (pair[0], pair[1]);
                let kind = crossing.map_or(*way, |crossing| bridge + crossing as u16);
                let mut path =
                    Path::new(key.with(paths.len() as u64).bits() >> 1, kind, line[from..=to].to_vec());
                (path.ends, path.spans) = ([from, to].map(name), crossing == Some(Crossing::Bridge));
                paths.push(path);
            }
        }
        paths
    }
}
