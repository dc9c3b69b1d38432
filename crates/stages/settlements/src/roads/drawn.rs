//! Drawn roads: routed from each drawn point to the next, or kept to their lines.
//!
//! Either way the line is then graded as a found road's is, so it gets the same earthworks and bridges. Where it meets a
//! place or an earlier road, it takes that one's height and makes a junction.

use ecotone_core::{Context, Error, Feature, Geometry, Grid, Rect, Result, Selection, Setup, Shapes, Vertex};
use ecotone_sampling::{clipped, resampled};
use petgraph::graph::NodeIndex;

use crate::roads::cost_surface::CostSurface;
use crate::roads::network::Link;
use crate::roads::planner::{GRADE_SHARES, Planner, WINDOW_CELLS};
use crate::roads::profile::{self, Road};
use crate::roads::way::Way;

/// Points that are no more than this many cells apart are joined straight, with no search.
const SHORT_LEG_CELLS: f64 = 2.5;
/// A leg that finds no route tries again with this many times the earthworks.
const MORE_EARTHWORKS: f32 = 2.5;
/// A road that cannot keep its grade is made this many times steeper, until it can be laid.
const STEEPENING: f32 = 1.15;
const MAX_STEEPENINGS: usize = 60;
/// A road that is this many times its way's earthworks from the ground is worth a word.
const HIGH_EARTHWORKS: f32 = 3.0;

/// The drawn roads of a stage.
pub(crate) struct Routes {
    shapes: Shapes,
    /// For each: its way's number, and whether it keeps to its line.
    manners: Vec<(usize, bool)>,
}

impl Routes {
    pub(crate) fn new(setup: &mut Setup<'_>, drawn: Option<&Selection>, ways: &[Way]) -> Result<Self> {
        let selection = drawn.map(|drawn| drawn.or_of(ways.iter().map(|way| way.kind.as_str())));
        let shapes = setup.optional_shapes(selection.as_ref(), "drawn")?;
        let manners = shapes.iter().map(|feature| {
            feature.expect(&[Geometry::Line])?;
            let unknown = |name: &str| {
                feature.error(format!(
                    "has an {}",
                    Error::unknown("way", name, ways.iter().map(|way| way.kind.as_str()))
                ))
            };
            let way = match feature.property("way") {
                Some(name) => ways
                    .iter()
                    .position(|way| name.is(&way.kind))
                    .ok_or_else(|| unknown(&name.to_string()))?,
                None if ways.is_empty() => return Err(feature.error("has no way to be; list one in `ways`")),
                None => ways.iter().position(|way| feature.is(&way.kind)).unwrap_or(0),
            };
            Ok((way, feature.truth("exact")?.unwrap_or(false)))
        });
        Ok(Self { manners: manners.collect::<Result<_>>().map_err(|error| error.at("drawn"))?, shapes })
    }

    /// Lays those of a region, in the order that they were drawn, and reports what cannot be met.
    pub(crate) fn lay(&self, planner: &mut Planner<'_>, ways: &[Way], context: &Context<'_>) -> Result<()> {
        let grid = planner.surface.grid;
        for (place, feature) in self.shapes.near(grid.area()) {
            context.progress(0.0)?;
            let (kind, is_exact) = self.manners[place];
            let mut builder = Builder { planner, feature, kind: kind as u16, way: &ways[kind], context };
            if is_exact {
                clipped(&feature.outlines()[0], grid.area())
                    .iter()
                    .for_each(|part| builder.lay_exactly(part));
            } else {
                // No route runs on the grid's rim.
                clipped(&feature.points()[0], grid.area().grow(-grid.step))
                    .iter()
                    .try_for_each(|part| builder.lay_through(part))?;
            }
        }
        Ok(())
    }
}

/// One drawn road, while it is laid.
struct Builder<'a, 'b> {
    planner: &'a mut Planner<'b>,
    feature: &'a Feature,
    kind: u16,
    way: &'a Way,
    context: &'a Context<'a>,
}

/// Two drawn points in a row.
type Leg = [Vertex; 2];

/// A line, and what it meets.
struct Alignment {
    line: Vec<Vertex>,
    /// The height that each point must have, if any.
    pins: Vec<Option<f32>>,
    /// The numbers of the points that meet a place or a road, each with the node there.
    junctions: Vec<(usize, NodeIndex)>,
}

impl Builder<'_, '_> {
    fn report(&self, predicate: String) {
        self.context.report(self.feature.error(predicate));
    }

    fn lay_exactly(&mut self, points: &[[f64; 2]]) {
        let surface = self.planner.surface;
        let corners: Vec<Vertex> = points.iter().map(|[x, y]| Vertex::new(*x, *y, 0.0, 0.0)).collect();
        let mut line: Vec<Vertex> =
            corners.windows(2).flat_map(|pair| resampled(pair, profile::spacing(surface))).collect();
        line.dedup();
        let is_closed = |it: &&Vertex| {
            surface.tolls[surface.cell(it.x, it.y)].is_infinite() && surface.place_at(it).is_none()
        };
        let inner = surface.grid.area().grow(-surface.grid.step);
        if let Some(Vertex { x, y, .. }) = line.iter().filter(|it| inner.contains(it.x, it.y)).find(is_closed)
        {
            self.report(format!(
                "runs through or right beside still water, or what roads keep out of, at {x:.0},{y:.0}"
            ));
        }
        self.finish(self.aligned(line));
    }

    /// Where no route joins two points, the road has a gap.
    fn lay_through(&mut self, points: &[[f64; 2]]) -> Result<()> {
        let mut waypoints: Vec<Vertex> = points.iter().map(|point| self.waypoint(*point)).collect();
        waypoints.dedup_by(|a, b| a.point() == b.point());
        let mut best = None;
        // Rounding shortens a route, and so steepens it.
        for share in GRADE_SHARES {
            let (routes, gaps) = self.routes(&waypoints, share * self.way.grade)?;
            let alignments: Vec<Alignment> = routes
                .iter()
                .map(|route| self.aligned(profile::rounded(route, self.planner.surface)))
                .collect();
            let keeps_grade = alignments.iter().all(|it| {
                profile::graded(it.line.clone(), &it.pins, self.way, self.planner.surface).is_some()
            });
            if best
                .as_ref()
                .is_none_or(|(_, first_gaps): &(_, Vec<_>)| keeps_grade && gaps.len() <= first_gaps.len())
            {
                best = Some((alignments, gaps));
            }
            if keeps_grade {
                break;
            }
        }
        let (alignments, gaps) = best.unwrap_or_default();
        for [from, to] in gaps {
            let surface = self.planner.surface;
            let reason =
                match [from, to].iter().any(|it| surface.tolls[surface.cell(it.x, it.y)].is_infinite()) {
                    true => "one of those lies in still water, or in what roads keep out of".to_owned(),
                    false => format!("no route between those keeps a grade of {}", self.way.grade),
                };
            self.report(format!(
                "has a gap from {:.0},{:.0} to {:.0},{:.0}: {reason}; move a point, or make it `exact`",
                from.x, from.y, to.x, to.y
            ));
        }
        alignments.into_iter().for_each(|alignment| self.finish(alignment));
        Ok(())
    }

    /// A drawn point with its height. One in a place is moved to where that place's roads end, and one on a road onto that.
    fn waypoint(&self, [x, y]: [f64; 2]) -> Vertex {
        let Planner { surface, network, .. } = &*self.planner;
        let point = Vertex::new(x, y, surface.heights[surface.cell(x, y)], 0.0);
        let node = surface.place_at(&point).map(NodeIndex::new).or_else(|| network.nearest(&point));
        node.map_or(point, |node| network.point(node))
    }

    /// The unbroken routes through some points, and the two ends of each gap between them.
    fn routes(&mut self, waypoints: &[Vertex], grade: f32) -> Result<(Vec<Vec<Vertex>>, Vec<Leg>)> {
        let mut routes = Vec::new();
        let mut gaps = Vec::new();
        let mut route = vec![waypoints[0]];
        for leg in waypoints.windows(2).map(|pair| [pair[0], pair[1]]) {
            match self.between(leg, &route, grade)? {
                Some(points) => route.extend(points),
                None => {
                    gaps.push(leg);
                    routes.push(std::mem::take(&mut route));
                }
            }
            route.push(leg[1]);
        }
        routes.push(route);
        routes.retain(|route| route.len() > 1);
        Ok((routes, gaps))
    }

    /// The points of a route between the two ends of a leg. It keeps off the road `before` it, if it can.
    fn between(
        &mut self,
        leg @ [from, to]: Leg,
        before: &[Vertex],
        grade: f32,
    ) -> Result<Option<Vec<Vertex>>> {
        let grid = self.planner.surface.grid;
        let near = SHORT_LEG_CELLS * grid.step;
        if from.distance(&to) <= near {
            return Ok(Some(Vec::new()));
        }
        let taken = if before.len() > 1 { resampled(before, grid.step / 2.0) } else { Vec::new() };
        let taken = taken.iter().filter(|it| it.distance(&from) > near / 2.0 && it.distance(&to) > near);
        let closed: Vec<usize> =
            taken.flat_map(|it| grid.around(it.x, it.y, grid.step)).map(|(cell, _)| cell).collect();
        let around =
            Rect::between(from.point(), to.point()).grow(from.distance(&to) + WINDOW_CELLS * grid.step);
        let window = Grid::cover(around, grid.step).intersect(grid);

        let earthworks = self.way.earthworks;
        let tries = [
            (window, &closed[..], earthworks),
            (window, &closed, MORE_EARTHWORKS * earthworks),
            (grid, &[], MORE_EARTHWORKS * earthworks),
        ];
        for (window, closed, earthworks) in tries {
            if let Some(cells) = self.planner.route_between(leg, window, closed, grade, earthworks)? {
                let inner = cells[1..cells.len() - 1].iter().map(|cell| grid.point(*cell));
                return Ok(Some(inner.map(|[x, y]| Vertex::new(x, y, 0.0, 0.0)).collect()));
            }
        }
        Ok(None)
    }

    fn aligned(&self, line: Vec<Vertex>) -> Alignment {
        let Planner { surface, network, .. } = &*self.planner;
        let mut pins = profile::pins_in_places(&line, surface);
        let met = |point: &Vertex| {
            let road = || {
                network
                    .nearest(point)
                    .filter(|node| network.point(*node).distance(point) < profile::spacing(surface))
            };
            surface.place_at(point).map(NodeIndex::new).or_else(road)
        };
        let meetings: Vec<(usize, NodeIndex)> =
            line.iter().enumerate().filter_map(|(at, point)| Some((at, met(point)?))).collect();
        // Of each stretch along which it meets something, the point that is nearest to that.
        let away = |(at, node): &(usize, NodeIndex)| network.point(*node).distance(&line[*at]);
        let stretches = meetings.chunk_by(|a, b| b.0 == a.0 + 1);
        let junctions: Vec<_> = stretches
            .filter_map(|stretch| stretch.iter().copied().min_by(|a, b| away(a).total_cmp(&away(b))))
            .collect();
        junctions.iter().for_each(|(at, node)| pins[*at] = Some(network.point(*node).z));
        Alignment { line, pins, junctions }
    }

    /// Grades a line, more steeply than its way if it must be, and adds it to the network.
    fn finish(&mut self, Alignment { line, pins, junctions }: Alignment) {
        let surface = self.planner.surface;
        let grades = std::iter::successors(Some(self.way.grade), |grade| Some(grade * STEEPENING))
            .take(MAX_STEEPENINGS);
        let mut roads = grades.filter_map(|grade| {
            Some((grade, profile::graded(line.clone(), &pins, &Way { grade, ..self.way.clone() }, surface)?))
        });
        let Some((grade, road)) = roads.next().filter(|_| line.len() > 1) else {
            return self
                .report("is left out: it meets two things at one spot that differ in height".to_owned());
        };
        if grade > self.way.grade {
            self.report(format!("needs a grade of {grade:.2} to join the places and roads that it meets, over its way's {}; make it longer", self.way.grade));
        }
        if let Some((gap, Vertex { x, y, .. })) = furthest_from_ground(&road, surface)
            .filter(|(gap, _)| gap.abs() > HIGH_EARTHWORKS * self.way.earthworks)
        {
            let side = if gap > 0.0 { "above" } else { "under" };
            self.report(format!(
                "runs {:.0} m {side} the ground at {x:.0},{y:.0} to keep its grade",
                gap.abs()
            ));
        }

        let network = &mut self.planner.network;
        let ends = [0, road.line.len() - 1].map(|end| {
            let junction = junctions.iter().find(|(at, _)| *at == end);
            junction.map_or_else(|| network.add_point(road.line[end]), |(_, node)| *node)
        });
        let nodes = network.add(Link { road, kind: self.kind, ends });
        junctions
            .iter()
            .filter(|(at, node)| nodes[*at] != *node)
            .for_each(|(at, node)| network.connect(nodes[*at], *node));
    }
}

/// The point of a road that is furthest above or under the ground, and by how many metres.
fn furthest_from_ground(road: &Road, surface: &CostSurface<'_>) -> Option<(f32, Vertex)> {
    let gaps = road.line.iter().map(|it| (it.z - surface.heights[surface.cell(it.x, it.y)], *it));
    gaps.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))
}
