//! Voronoi cells, from spade's Delaunay triangulation.

use ecotone_core::{Cell, Error, Handle, Input, Legend, Reach, Rect, Result, Setup, Site, Sites};
use spade::{DelaunayTriangulation, Point2, Triangulation};

type Point = [f64; 2];

/// What bounds the cells.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// The sites are all that there are, and cells end at this rectangle.
    Within(Rect),
    /// There are more sites than were given. A corner counts only within this many metres of its
    /// site, so a cell is right wherever all sites within twice that were given.
    Radius(f64),
}

impl Extent {
    /// Declares a read of sites whose cells are right out to `reach`, and says what bounds those cells.
    pub fn read(setup: &mut Setup<'_>, sites: &Input<Sites>, reach: Reach) -> (Handle<Sites>, Self) {
        match setup.world().bounds.filter(|_| setup.is_region(sites)) {
            Some(bounds) => (setup.read(sites, Reach::WHOLE), Self::Within(bounds)),
            None => {
                let radius = Self::radius_for(&setup.legend(sites));
                (
                    setup.read(sites, reach.plus_metres(2.0 * radius).coarse(radius / 8.0)),
                    Self::Radius(radius),
                )
            }
        }
    }

    /// How far a spot's nearest site can be trusted, in metres.
    pub fn radius(self) -> f64 {
        if let Self::Radius(radius) = self { radius } else { f64::MAX }
    }

    /// The nearest point within the bounds. Outside them, cells meet that are not neighbours.
    pub fn clamp(self, [x, y]: Point) -> Point {
        if let Self::Within(bounds) = self {
            [x.clamp(bounds.x0, bounds.x1), y.clamp(bounds.y0, bounds.y1)]
        } else {
            [x, y]
        }
    }

    /// The largest size of sites with this legend, in metres.
    pub fn spacing(sites: &Legend) -> f64 {
        sites.iter().map(|entry| f64::from(entry.width)).fold(0.0, f64::max)
    }

    /// A radius that no cell of sites with this legend reaches, in practice: gaps between discs stay
    /// narrower than the largest disc.
    pub fn radius_for(sites: &Legend) -> f64 {
        3.0 * Self::spacing(sites)
    }
}

/// The cell of each site, in the same order. Of two sites at one spot, the second has an empty cell.
pub fn cells(sites: &[Site], extent: Extent) -> Result<Vec<Cell>> {
    let mut cells: Vec<Cell> = sites.iter().map(|site| Cell::new(*site, Vec::new(), Vec::new())).collect();
    let Some(first) = sites.first() else { return Ok(cells) };
    // Four far ghosts close every real cell, and make triangles where the sites are few or in line.
    let span =
        sites.iter().map(|site| (site.x - first.x).abs().max((site.y - first.y).abs())).fold(0.0, f64::max);
    let far = 16.0
        * (span
            + match extent {
                Extent::Within(bounds) => bounds.width() + bounds.height(),
                Extent::Radius(radius) => radius,
            });
    let ghosts =
        [[-far, -far], [far, -far], [far, far], [-far, far]].map(|[x, y]| [first.x + x, first.y + y]);
    let mut triangulation = DelaunayTriangulation::<Point2<f64>>::new();
    // For each vertex, its number among the sites and ghosts. Inserting to and fro along strips keeps spade's walks short.
    let mut points: Vec<(usize, Point)> =
        sites.iter().map(|site| [site.x, site.y]).chain(ghosts).enumerate().collect();
    let strip_height = (4.0 * span / (sites.len() as f64).sqrt()).max(f64::MIN_POSITIVE);
    let turn = |[x, y]: Point| {
        let strip = ((y - first.y) / strip_height).floor();
        (strip, if strip % 2.0 == 0.0 { x } else { -x })
    };
    points[..sites.len()]
        .sort_by(|a, b| turn(a.1).partial_cmp(&turn(b.1)).unwrap_or(std::cmp::Ordering::Equal));
    // With the ghosts first, no site is ever outside the hull.
    points.rotate_right(ghosts.len());
    let mut numbers = Vec::new();
    for (number, [x, y]) in points {
        let vertex =
            triangulation.insert(spade::mitigate_underflow(Point2::new(x, y))).map_err(Error::new)?;
        if vertex.index() == numbers.len() {
            numbers.push(number);
        }
    }
    for vertex in triangulation.vertices() {
        let Some(cell) = cells.get_mut(numbers[vertex.index()]) else { continue };
        let centre = [cell.site.x, cell.site.y];
        // Each neighbour, counter-clockwise, with the corner that follows their shared border.
        let mut ring: Vec<(Option<u64>, Point)> = vertex
            .out_edges()
            .filter_map(|edge| {
                let corner =
                    circumcentre(edge.face().as_inner()?.positions().map(|point| [point.x, point.y]));
                Some((sites.get(numbers[edge.to().index()]).map(|site| site.id), corner))
            })
            .collect();
        let borders =
            (0..ring.len()).map(|at| (ring[at].0, ring[(at + ring.len() - 1) % ring.len()].1, ring[at].1));
        match extent {
            Extent::Within(bounds) => {
                let inside = borders.filter(|(_, from, to)| !clip(vec![*from, *to], bounds).is_empty());
                cell.neighbours = inside.filter_map(|border| border.0).collect();
                cell.outline = clip(ring.iter().map(|(_, corner)| *corner).collect(), bounds);
            }
            Extent::Radius(radius) => {
                let near = |[x, y]: Point| {
                    (x - centre[0]) * (x - centre[0]) + (y - centre[1]) * (y - centre[1]) < radius * radius
                };
                cell.neighbours = borders
                    .filter(|(_, from, to)| near(*from) || near(*to))
                    .filter_map(|border| border.0)
                    .collect();
                ring.retain(|(_, corner)| near(*corner));
                let start = (0..ring.len()).min_by_key(|at| ring[*at].0).unwrap_or(0);
                ring.rotate_left(start);
                cell.outline = ring.into_iter().map(|(_, corner)| corner).collect();
            }
        }
        cell.neighbours.sort_unstable();
    }
    Ok(cells)
}

/// The corners are sorted first, so that the rounding does not depend on how spade holds them.
fn circumcentre(mut corners: [Point; 3]) -> Point {
    corners.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let [x, y] = corners[0];
    let [[bx, by], [cx, cy]] = [corners[1], corners[2]].map(|corner| [corner[0] - x, corner[1] - y]);
    let (b, c, twice_area) = (bx * bx + by * by, cx * cx + cy * cy, 2.0 * (bx * cy - by * cx));
    [x + (cy * b - by * c) / twice_area, y + (bx * c - cx * b) / twice_area]
}

/// The part of a convex polygon inside a rectangle (Sutherland and Hodgman).
fn clip(mut polygon: Vec<Point>, bounds: Rect) -> Vec<Point> {
    for (axis, edge, inward) in
        [(0, bounds.x0, 1.0), (0, bounds.x1, -1.0), (1, bounds.y0, 1.0), (1, bounds.y1, -1.0)]
    {
        let mut kept = Vec::new();
        for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let [a, b] = [from, to].map(|point| (point[axis] - edge) * inward);
            if a >= 0.0 {
                kept.push(*from);
            }
            if (a >= 0.0) != (b >= 0.0) {
                kept.push([0, 1].map(|along| {
                    if along == axis { edge } else { from[along] + (to[along] - from[along]) * a / (a - b) }
                }));
            }
        }
        polygon = kept;
    }
    polygon
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(points: &[Point]) -> Vec<Cell> {
        let sites: Vec<Site> =
            points.iter().zip(0..).map(|([x, y], id)| Site::new(id, 0, *x, *y, 1.0)).collect();
        cells(&sites, Extent::Within(Rect::new(0.0, 0.0, 10.0, 10.0))).unwrap()
    }

    fn area(cell: &Cell) -> f64 {
        let edges = cell.outline.iter().zip(cell.outline.iter().cycle().skip(1));
        edges.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0
    }

    #[test]
    fn one_site_sites_in_line_and_twins_still_tile_the_world() {
        for points in [
            &[[5.0, 5.0]][..],
            &[[1.0, 5.0], [5.0, 5.0], [9.0, 5.0]],
            &[[1e-50, 2.0], [7.0, 7.0], [7.0, 7.0]],
        ] {
            assert!((within(points).iter().map(area).sum::<f64>() - 100.0).abs() < 1e-6, "{points:?}");
        }
    }

    #[test]
    fn cells_that_meet_only_outside_the_world_are_not_neighbours() {
        let cells = within(&[[1.0, 5.0], [5.0, 5.1], [9.0, 5.0]]);
        assert_eq!(
            cells.iter().map(|cell| cell.neighbours.clone()).collect::<Vec<_>>(),
            [vec![1], vec![0, 2], vec![1]]
        );
    }
}
