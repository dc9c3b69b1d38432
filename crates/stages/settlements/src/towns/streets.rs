//! A settlement's streets.
//!
//! A street rings the square. Others lead out of it in the widest gaps between the roads that come in. Side streets then
//! leave all those at right angles, and leave one another, in order of their distance from the square, as in Parish and
//! Müller (2001). Each goes ahead a step at a time, leaning toward the contour, until it meets another or can go no further.

use std::f64::consts::{PI, TAU};

use ecotone_core::{Instance, Key, Vertex};
use ecotone_sampling::{resampled, smoothed};
use glam::DVec2;

use super::land::{Land, Station, angle_of, middle, unit};
use super::town::Town;

/// The metres between a street's points.
pub(super) const STEP: f64 = 2.0;
/// Streets are added until no two ways out of the square are further apart than this, in radians.
const WIDEST_GAP: f64 = 0.8 * PI;
/// The most that a street turns in a step, in radians, to keep level and at random.
const MAX_TURN: f64 = 0.07;
const WANDER: f64 = 0.022;
/// The steps for which it keeps turning one way at random.
const WANDER_STEPS: u64 = 12;
/// It starts to lean toward the contour when it would use this share of its grade.
const EASY_GRADE: f64 = 0.5;
/// The share of the grade that is used: a hair under the limit, since smoothing shortens a street.
const GRADE_SHARE: f32 = 0.97;
/// It ends where it would be this many metres above or under the ground, or this near to water.
const MAX_EARTHWORKS: f32 = 2.0;
const WATER_MARGIN: f32 = 12.0;
/// It joins another street that lies this many metres ahead, within this cosine of its heading.
const SNAP: f64 = 26.0;
const SNAP_COSINE: f64 = 0.6;
/// It ends where it runs this near beside another, which would leave no room for buildings between them.
const CROWDED: f64 = 17.0;
/// A street that is shorter than this many metres is not laid.
const MIN_LENGTH: f64 = 26.0;
/// The chance of a side street on each side of a spot that is due one.
const SIDE_CHANCE: f32 = 0.75;
/// No side street starts beyond this share of the radius.
const LAST_BRANCH: f64 = 0.75;

pub(super) struct Streets<'a, 'b> {
    pub(super) land: &'a mut Land<'b>,
    pub(super) town: &'a Town,
    pub(super) place: &'a Instance,
    /// The settlement's, in metres.
    pub(super) radius: f64,
    pub(super) key: Key,
}

impl Streets<'_, '_> {
    /// Lays them, and returns their lines. The first is the ring.
    pub(super) fn grow(mut self) -> Vec<Vec<Vertex>> {
        let centre = middle(self.place);
        let exits = self.exits();
        let ring = self.ring(exits.first().copied().unwrap_or(f64::from(self.place.yaw).to_radians()));
        let around = self.land.add_road(&ring, true);
        let mut lines = vec![ring];

        for (number, angle) in (0..).zip(self.missing_exits(exits)) {
            let start = around.iter().max_by(|a, b| {
                let lean = |station: &Station| (station.at - centre).normalize().dot(unit(angle));
                lean(a).total_cmp(&lean(b))
            });
            lines.extend(start.and_then(|start| {
                self.lay(*start, unit(angle), 1.05 * self.radius, self.key.with(1).with(number))
            }));
        }

        // The spots at which side streets have been tried.
        let mut tried: Vec<DVec2> = Vec::new();
        while let Some(start) = self.next_branch(&tried, around[0].road) {
            let key = self.key.with(2).with(tried.len() as u64);
            tried.push(start.at);
            for (number, side) in [1.0, -1.0].into_iter().enumerate() {
                let key = key.with(number as u64);
                let reach = self.radius * f64::from(0.75 + 0.3 * key.with(1).unit());
                if key.unit() < SIDE_CHANCE {
                    lines.extend(self.lay(start, start.heading.perp() * side, reach, key));
                }
            }
        }
        lines
    }

    /// The angles at which roads leave the square.
    fn exits(&self) -> Vec<f64> {
        let (centre, rim) = (middle(self.place), f64::from(self.place.collision));
        let crossing = self
            .land
            .stations
            .near(centre, rim + STEP)
            .filter(|it| (it.at.distance(centre) - rim).abs() < STEP);
        crossing.map(|station| angle_of(station.at - centre)).collect()
    }

    /// The street around the square: a rectangle with round corners, which is turned by an angle and fits in the place.
    fn ring(&self, angle: f64) -> Vec<Vertex> {
        let inner = (f64::from(self.place.collision) - f64::from(self.town.street) / 2.0).max(STEP);
        let narrowing = f64::from(0.72 + 0.2 * self.key.with(3).unit());
        let corners = [(1.0, 0.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (1.0, 0.0)].map(
            |(forward, left)| {
                let at = middle(self.place)
                    + unit(angle).rotate(DVec2::new(forward, left * narrowing) * (0.92 * inner));
                Vertex::new(at.x, at.y, self.place.z, self.town.street)
            },
        );
        smoothed(resampled(&corners, STEP), 3)
    }

    /// The angles of the streets that fill the widest gaps between some exits.
    fn missing_exits(&self, mut exits: Vec<f64>) -> Vec<f64> {
        let mut added = Vec::new();
        if exits.is_empty() {
            added.push(f64::from(self.place.yaw).to_radians() - PI);
            exits.clone_from(&added);
        }
        loop {
            exits.sort_by(f64::total_cmp);
            let ends = exits.iter().copied().skip(1).chain([exits[0] + TAU]);
            let gaps = exits.iter().zip(ends).map(|(from, to)| (to - from, *from));
            let Some((gap, from)) =
                gaps.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(gap, _)| *gap > WIDEST_GAP)
            else {
                return added;
            };
            let angle =
                from + gap * f64::from(0.42 + 0.16 * self.key.with(4).with(added.len() as u64).unit());
            exits.push(angle);
            added.push(angle);
        }
    }

    /// The point of a road that is nearest to the square, of those that are a block away from it and from each spot `tried`.
    fn next_branch(&self, tried: &[DVec2], ring: usize) -> Option<Station> {
        let centre = middle(self.place);
        let block = self.town.blocks.at(self.key.with(5).with(tried.len() as u64).unit());
        let distances = f64::from(self.place.collision) + 0.6 * block..LAST_BRANCH * self.radius;
        let is_due = |station: &Station| {
            station.is_open
                && station.road != ring
                && distances.contains(&station.at.distance(centre))
                && tried.iter().rev().all(|spot| spot.distance(station.at) > 0.8 * block)
        };
        self.land.nearest_station(centre, self.radius, is_due)
    }

    /// Lays one street from a point of another, no further than `reach` metres from the square, unless it comes out too short.
    fn lay(&mut self, start: Station, mut heading: DVec2, reach: f64, key: Key) -> Option<Vec<Vertex>> {
        let rise = GRADE_SHARE * self.town.grade;
        let vertex = |at: DVec2, z: f32| Vertex::new(at.x, at.y, z, self.town.street);
        let mut line = vec![vertex(start.at, start.z)];
        let (mut at, mut z) = (start.at, start.z);
        for step in 0..(2.0 * reach / STEP) as u64 {
            let from_start = at.distance(start.at);
            let is_other =
                |station: &Station| station.road != start.road || station.at.distance(start.at) > SNAP;
            let is_ahead =
                |station: &Station| (station.at - at).normalize_or_zero().dot(heading) > SNAP_COSINE;
            if let Some(other) = self.land.nearest_station(at, SNAP, |it| is_other(it) && is_ahead(it)) {
                let metres = at.distance(other.at);
                if other.is_open
                    && (other.z - z).abs() <= rise * metres as f32
                    && self.land.is_free(at.lerp(other.at, 0.5), WATER_MARGIN)
                {
                    line.extend(
                        resampled(&[vertex(at, z), vertex(other.at, other.z)], STEP).into_iter().skip(1),
                    );
                }
                break;
            }
            if from_start > CROWDED && self.land.nearest_station(at, CROWDED, |_| true).is_some() {
                break;
            }
            // It is level across the road that it leaves.
            let is_leaving = from_start < start.half_width + 1.0;
            if !is_leaving {
                let wander = WANDER * f64::from(2.0 * key.with(2).with(step / WANDER_STEPS).unit() - 1.0);
                heading = unit(self.turn_to_contour(at, heading) + wander).rotate(heading);
            }
            at += heading * STEP;
            let ground = self.land.height(at);
            let most = if is_leaving { 0.0 } else { rise * STEP as f32 };
            z = ground.clamp(z - most, z + most);
            let is_on_square =
                self.place.distance(at.x, at.y) < self.place.collision.into() && from_start < CROWDED;
            let is_free = is_on_square
                || (self.land.is_free(at, WATER_MARGIN)
                    && self.land.plots.near(at, STEP).all(|plot| plot.outside(at.into()) > STEP));
            if !is_free || (z - ground).abs() > MAX_EARTHWORKS || at.distance(middle(self.place)) > reach {
                break;
            }
            line.push(vertex(at, z));
        }
        ((line.len() - 1) as f64 * STEP >= MIN_LENGTH).then(|| {
            let line = smoothed(line, 2);
            self.land.add_road(&line, true);
            line
        })
    }

    /// The radians that a street turns in one step, to climb or fall less.
    fn turn_to_contour(&self, at: DVec2, heading: DVec2) -> f64 {
        let rise = self.land.rise(at + heading * (3.0 * STEP), 3.0 * STEP);
        let climb = rise.dot(heading);
        let excess = (climb.abs() / f64::from(self.town.grade) - EASY_GRADE).clamp(0.0, 1.0);
        -MAX_TURN * excess * (climb * rise.dot(heading.perp())).signum()
    }
}
