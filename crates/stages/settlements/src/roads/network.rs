//! The roads that have been laid, as a graph of their points, and the paths that they make.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use ecotone_core::{Grid, Instance, Key, Path, Vertex};
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::unionfind::UnionFind;
use petgraph::visit::{EdgeRef, VisitMap, Visitable};

use crate::roads::cost_surface::{CostSurface, gate};
use crate::roads::profile::{Crossing, Road};

/// A road occupies the cells within this many steps of its points: a band too thick for a route to slip through.
const BAND_RADIUS: f64 = 0.8;

/// A road between two points of the graph.
pub(crate) struct Link {
    pub(crate) road: Road,
    /// Its way's number in the legend.
    pub(crate) kind: u16,
    pub(crate) ends: [NodeIndex; 2],
}

pub(crate) struct Network<'a> {
    surface: &'a CostSurface<'a>,
    /// Every point of every road, joined by the metres between them. The places come first, in their order.
    graph: UnGraph<Vertex, f64>,
    /// For each cell that a road is in, its nearest point. No road joins a crossing, so that has none.
    pub(crate) occupied: BTreeMap<usize, Option<NodeIndex>>,
    links: Vec<Link>,
}

impl<'a> Network<'a> {
    /// The places, with no roads yet.
    pub(crate) fn new(surface: &'a CostSurface<'a>) -> Self {
        let mut graph = UnGraph::default();
        for place in surface.places.iter() {
            graph.add_node(gate(surface.places, place));
        }
        Self { surface, graph, occupied: BTreeMap::new(), links: Vec::new() }
    }

    pub(crate) fn point(&self, node: NodeIndex) -> Vertex {
        self.graph[node]
    }

    /// The metres between two places in a straight line.
    pub(crate) fn straight_distance(&self, a: usize, b: usize) -> f64 {
        self.graph[NodeIndex::new(a)].distance(&self.graph[NodeIndex::new(b)])
    }

    /// The metres by road from a place to each point, the nearest first, for as long as they are asked for.
    pub(crate) fn by_road(&self, place: usize) -> impl Iterator<Item = (NodeIndex, f64)> {
        nearest_first(&self.graph, place)
    }

    /// The metres by road between two places, if any joins them.
    pub(crate) fn road_distance(&self, a: usize, b: usize) -> Option<f64> {
        distance(&self.graph, a, b)
    }

    /// The same for many pairs. It first reduces the roads to their junctions, which are some forty times fewer than their points.
    pub(crate) fn road_distances(&self, pairs: &[[usize; 2]]) -> impl Iterator<Item = Option<f64>> {
        let graph = &self.graph;
        let is_junction =
            |node: &NodeIndex| node.index() < self.surface.places.len() || graph.edges(*node).count() != 2;
        // The places come first, so they keep their numbers.
        let mut junctions = UnGraph::<(), f64>::default();
        let numbers: BTreeMap<NodeIndex, NodeIndex> =
            graph.node_indices().filter(is_junction).map(|node| (node, junctions.add_node(()))).collect();
        for (start, first) in
            numbers.keys().flat_map(|start| graph.edges(*start).map(move |edge| (start, edge)))
        {
            let (mut edge, mut metres) = (first, *first.weight());
            while let Some(next) =
                graph.edges(edge.target()).find(|next| next.id() != edge.id() && !is_junction(&edge.target()))
            {
                edge = next;
                metres += next.weight();
            }
            if *start < edge.target() {
                junctions.add_edge(numbers[start], numbers[&edge.target()], metres);
            }
        }
        pairs.iter().map(move |[a, b]| distance(&junctions, *a, *b))
    }

    /// The cells of a window that a road is in, as [`Network::occupied`] has them.
    pub(crate) fn occupied_in(&self, window: Grid) -> impl Iterator<Item = (usize, Option<NodeIndex>)> {
        let firsts =
            (0..window.height).map(move |row| self.surface.grid.index(window.x0, window.y0 + row as i64));
        firsts
            .flat_map(move |first| self.occupied.range(first..first + window.width))
            .map(|(cell, node)| (*cell, *node))
    }

    /// A point that no road leads to yet.
    pub(crate) fn add_point(&mut self, point: Vertex) -> NodeIndex {
        self.graph.add_node(point)
    }

    /// Makes a junction of two points that lie together.
    pub(crate) fn connect(&mut self, a: NodeIndex, b: NodeIndex) {
        self.graph.add_edge(a, b, self.graph[a].distance(&self.graph[b]));
    }

    /// The point of a road that is nearest to a spot, if a road is in that spot's cell.
    pub(crate) fn nearest(&self, spot: &Vertex) -> Option<NodeIndex> {
        let first = (*self.occupied.get(&self.surface.cell(spot.x, spot.y))?)?;
        let away = |node: &NodeIndex| self.graph[*node].distance(spot);
        std::iter::successors(Some(first), |node| {
            self.graph.neighbors(*node).find(|other| away(other) < away(node))
        })
        .last()
    }

    /// Lays a road, and returns the node of each of its points.
    pub(crate) fn add(&mut self, link: Link) -> Vec<NodeIndex> {
        let Road { line, crossings } = &link.road;
        let mut nodes = vec![link.ends[0]];
        nodes.extend(line[1..line.len() - 1].iter().map(|point| self.graph.add_node(*point)));
        nodes.push(link.ends[1]);
        for (pair, points) in nodes.windows(2).zip(line.windows(2)) {
            self.graph.add_edge(pair[0], pair[1], points[0].distance(&points[1]));
        }
        for (cell, (_, at)) in self.band(line) {
            let crosses = crossings.iter().any(|(span, _)| (span.start..=span.end).contains(&at));
            self.occupied.entry(cell).or_insert((!crosses).then_some(nodes[at]));
        }
        self.links.push(link);
        nodes
    }

    /// The cells that a line occupies, each with the squared distance and the number of its nearest point.
    fn band(&self, line: &[Vertex]) -> BTreeMap<usize, (f32, usize)> {
        let grid = self.surface.grid;
        let mut band = BTreeMap::new();
        for (at, vertex) in line.iter().enumerate() {
            for (cell, [east, north]) in grid.around(vertex.x, vertex.y, BAND_RADIUS * grid.step) {
                let squared = east * east + north * north;
                let nearest = band.entry(cell).or_insert((squared, at));
                if squared < nearest.0 {
                    *nearest = (squared, at);
                }
            }
        }
        band
    }

    /// Those of some places that are not in the connected component that holds the most of them.
    pub(crate) fn unreached(&self, places: &[usize]) -> Vec<Instance> {
        let mut joined = UnionFind::new(self.graph.node_count());
        for edge in self.graph.edge_references() {
            joined.union(edge.source().index(), edge.target().index());
        }
        let components = joined.into_labeling();
        let mut sizes = BTreeMap::<usize, usize>::new();
        for place in places {
            *sizes.entry(components[*place]).or_default() += 1;
        }
        // Reversed, so that of equals the one with the earliest place wins.
        let main =
            places.iter().rev().map(|place| components[*place]).max_by_key(|component| sizes[component]);
        let outside = places.iter().filter(|place| Some(components[**place]) != main);
        outside.map(|place| self.surface.places[*place]).collect()
    }

    /// Each road, in pieces between its crossings. `bridge` is that kind's number in the legend.
    pub(crate) fn paths(&self, bridge: u16, key: Key) -> Vec<Path> {
        let mut paths = Vec::new();
        for link in &self.links {
            let Road { line, crossings } = &link.road;
            // The point at which each piece starts, and the crossing that it is.
            let mut cuts = vec![(0, None)];
            for (span, crossing) in crossings {
                cuts.extend([(span.start, Some(*crossing)), (span.end, None)]);
            }
            cuts.push((line.len() - 1, None));
            for (&(from, crossing), &(to, _)) in cuts.iter().zip(&cuts[1..]) {
                if line[from] != line[to] {
                    let kind = crossing.map_or(link.kind, |crossing| bridge + crossing as u16);
                    let id = key.with(paths.len() as u64).bits() >> 1;
                    let mut path = Path::new(id, kind, line[from..=to].to_vec());
                    path.ends = [from, to].map(|at| self.name_of_end(link, at).to_owned());
                    path.spans = crossing == Some(Crossing::Bridge);
                    paths.push(path);
                }
            }
        }
        paths
    }

    /// What a piece of road meets at the point with this number.
    fn name_of_end(&self, link: &Link, at: usize) -> &str {
        let node = match at {
            0 => link.ends[0],
            _ if at == link.road.line.len() - 1 => link.ends[1],
            _ => return "crossing",
        };
        let places = self.surface.places;
        match places.get(node.index()) {
            Some(place) => places.name(place).unwrap_or(&places.kind(place).name),
            None if self.graph.edges(node).count() == 1 => "",
            None => "junction",
        }
    }
}

/// The metres from a numbered node to each that it is joined to, the nearest first. This is Dijkstra's algorithm.
fn nearest_first<N>(graph: &UnGraph<N, f64>, start: usize) -> impl Iterator<Item = (NodeIndex, f64)> {
    // Distances are never negative, so their bits sort as they do.
    let mut front = BinaryHeap::from([Reverse((0_u64, NodeIndex::new(start)))]);
    let mut settled = graph.visit_map();
    std::iter::from_fn(move || {
        let Reverse((bits, node)) =
            std::iter::from_fn(|| front.pop()).find(|Reverse((_, node))| settled.visit(*node))?;
        let metres = f64::from_bits(bits);
        let onward = graph.edges(node).filter(|edge| !settled.is_visited(&edge.target()));
        front.extend(onward.map(|edge| Reverse(((metres + edge.weight()).to_bits(), edge.target()))));
        Some((node, metres))
    })
}

fn distance<N>(graph: &UnGraph<N, f64>, a: usize, b: usize) -> Option<f64> {
    nearest_first(graph, a).find(|(node, _)| node.index() == b).map(|(_, metres)| metres)
}
