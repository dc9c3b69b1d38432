//! A region as its settlements see it: the ground, and all that has been built on it so far.

use std::collections::BTreeMap;

use ecotone_core::math::{floor, lerp, libm, smoothstep};
use ecotone_core::{Field, Footprint, Instance, Instances, Rect, Vertex};
use glam::DVec2;

/// The side of the squares by which things are looked up, in metres.
const BUCKET: f64 = 24.0;
/// `Earthworks` eases a place's level back to the ground by about this many radii from its middle.
const SKIRT_RADII: f32 = 1.65;

/// Things that are looked up by the squares that they touch.
pub(super) struct Buckets<T> {
    all: Vec<T>,
    squares: BTreeMap<[i64; 2], Vec<usize>>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { all: Vec::new(), squares: BTreeMap::new() }
    }
}

impl<T> Buckets<T> {
    fn squares(at: DVec2, radius: f64) -> impl Iterator<Item = [i64; 2]> {
        let span = move |middle: f64| floor((middle - radius) / BUCKET)..=floor((middle + radius) / BUCKET);
        span(at.y).flat_map(move |row| span(at.x).map(move |column| [row, column]))
    }

    /// Adds something that lies within `radius` metres of a spot.
    pub(super) fn add(&mut self, at: DVec2, radius: f64, item: T) {
        Self::squares(at, radius)
            .for_each(|square| self.squares.entry(square).or_default().push(self.all.len()));
        self.all.push(item);
    }

    /// All that come within `radius` metres of a spot, and some more. One that was added with a radius may come twice.
    pub(super) fn near(&self, at: DVec2, radius: f64) -> impl Iterator<Item = &T> {
        Self::squares(at, radius)
            .filter_map(|square| self.squares.get(&square))
            .flatten()
            .map(|number| &self.all[*number])
    }
}

/// A point of a road or a street.
#[derive(Clone, Copy)]
pub(super) struct Station {
    pub(super) at: DVec2,
    pub(super) z: f32,
    /// The unit vector along the road.
    pub(super) heading: DVec2,
    pub(super) half_width: f64,
    /// The number of its road.
    pub(super) road: usize,
    /// Whether streets and buildings may start from it, as they may not from a bridge.
    pub(super) is_open: bool,
}

pub(super) struct Land<'a> {
    ground: &'a Field,
    /// The metres to the nearest water, or to what settlements keep out of.
    room: Field,
    area: Rect,
    sea: f32,
    places: Buckets<(Instance, Option<Footprint>)>,
    pub(super) stations: Buckets<Station>,
    /// The number that the next road gets.
    pub(super) roads: usize,
    /// Buildings and gardens.
    pub(super) plots: Buckets<Footprint>,
}

impl<'a> Land<'a> {
    /// Nothing is built outside `area`.
    pub(super) fn new(ground: &'a Field, room: Field, places: &Instances, area: Rect, sea: f32) -> Self {
        let mut land = Self {
            ground,
            room,
            area,
            sea,
            places: Buckets::default(),
            stations: Buckets::default(),
            roads: 0,
            plots: Buckets::default(),
        };
        for place in places.iter() {
            land.places.add(
                middle(place),
                f64::from(SKIRT_RADII * place.collision),
                (*place, places.footprint(place)),
            );
        }
        land
    }

    /// The ground's height, about as it will be when the places are levelled.
    pub(super) fn height(&self, at: DVec2) -> f32 {
        let (x, y) = self.ground.clamp(at.x, at.y);
        let round = self.places.near(at, 0.0).filter(|(_, footprint)| footprint.is_none());
        round.fold(self.ground.sample(x, y), |height, (place, _)| {
            lerp(place.z, height, smoothstep(1.0, SKIRT_RADII, place.distance(x, y) as f32 / place.collision))
        })
    }

    /// The rise per metre toward the east and the north, over some metres to each side.
    pub(super) fn rise(&self, at: DVec2, over: f64) -> DVec2 {
        let along = |axis: DVec2| {
            f64::from(self.height(at + axis * over) - self.height(at - axis * over)) / (2.0 * over)
        };
        DVec2::new(along(DVec2::X), along(DVec2::Y))
    }

    /// Whether a spot is in the region, in no place, and `margin` metres from water and from what is to be kept out of.
    pub(super) fn is_free(&self, at: DVec2, margin: f32) -> bool {
        let is_in = |(place, footprint): &(Instance, Option<Footprint>)| match footprint {
            Some(footprint) => footprint.outside(at.into()) < margin.into(),
            None => place.distance(at.x, at.y) < place.collision.into(),
        };
        self.area.contains(at.x, at.y)
            && self.room.sample(at.x, at.y) >= margin
            && self.ground.sample(at.x, at.y) - 1.0 > self.sea
            && !self.places.near(at, margin.into()).any(is_in)
    }

    /// Adds a road or a street, and returns its points.
    pub(super) fn add_road(&mut self, line: &[Vertex], is_open: bool) -> Vec<Station> {
        let at = |number: usize| DVec2::from(line[number.min(line.len() - 1)].point());
        let stations: Vec<Station> = (line.iter().enumerate())
            .map(|(number, vertex)| Station {
                at: at(number),
                z: vertex.z,
                heading: (at(number + 2) - at(number.saturating_sub(2))).normalize_or(DVec2::X),
                half_width: f64::from(vertex.width) / 2.0,
                road: self.roads,
                is_open,
            })
            .collect();
        stations.iter().for_each(|station| self.stations.add(station.at, 0.0, *station));
        self.roads += 1;
        stations
    }

    /// The nearest point of a road within some metres of a spot, of those that pass a test.
    pub(super) fn nearest_station(
        &self,
        at: DVec2,
        within: f64,
        test: impl Fn(&Station) -> bool,
    ) -> Option<Station> {
        let near = self
            .stations
            .near(at, within)
            .filter(|station| station.at.distance(at) < within && test(station));
        near.min_by(|a, b| a.at.distance_squared(at).total_cmp(&b.at.distance_squared(at))).copied()
    }

    /// Whether a rectangle overlaps no plot, and is at least `verge` metres from every road.
    pub(super) fn has_room(&self, plot: &Footprint, verge: f64) -> bool {
        /// More metres than half of any usual road and its verge.
        const ROAD_REACH: f64 = 12.0;
        let at = DVec2::from(plot.at([0.0; 2]));
        self.plots.near(at, plot.radius()).all(|other| !plot.overlaps(other))
            && self
                .stations
                .near(at, plot.radius() + ROAD_REACH)
                .all(|road| plot.outside(road.at.into()) >= road.half_width + verge)
    }

    pub(super) fn add_plot(&mut self, plot: Footprint) {
        self.plots.add(plot.at([0.0; 2]).into(), plot.radius(), plot);
    }
}

pub(super) fn middle(place: &Instance) -> DVec2 {
    DVec2::new(place.x, place.y)
}

/// The unit vector at an angle in radians, counter-clockwise from the east.
pub(super) fn unit(angle: f64) -> DVec2 {
    let (sine, cosine) = libm::sincos(angle);
    DVec2::new(cosine, sine)
}

/// The reverse.
pub(super) fn angle_of(vector: DVec2) -> f64 {
    libm::atan2(vector.y, vector.x)
}
