//! The buildings along a settlement's streets, and the gardens behind them.
//!
//! Each side of each point of a street is a frontage. They are tried from the square outward, so buildings close up
//! shoulder to shoulder there. Further out the gaps widen, and more plots are left empty.

use ecotone_core::{Footprint, Instance, Key};
use ecotone_placement::Props;
use glam::DVec2;

use super::land::{Land, Station, angle_of, middle};
use super::town::Town;

/// The metres from a street's edge to a building, on the square and at most at the settlement's edge.
const SETBACK: [f64; 2] = [1.7, 5.0];
/// The least metres from a building to any road, and to water, whose banks are cut after it is levelled.
const VERGE: f64 = 1.2;
const WATER_MARGIN: f32 = 15.0;
/// The metres that a floor may lie under and above its street.
const FLOOR: [f32; 2] = [-0.4, 0.9];
/// The most metres between a floor and the ground at a corner.
const MAX_EARTHWORKS: f32 = 2.8;
/// The chance that a plot at the very edge is left empty.
const EMPTY_AT_EDGE: f32 = 0.55;
/// The most degrees that a building at the very edge is out of line.
const SKEW: f32 = 7.0;
/// A garden is tried at these shares of its full depth, and is never under this many metres deep.
const GARDEN_SHARES: [f64; 5] = [1.0, 0.8, 0.6, 0.45, 0.3];
const MIN_GARDEN: f64 = 5.0;

/// One side of a point of a street.
#[derive(Clone, Copy)]
struct Frontage {
    station: Station,
    /// The unit vector away from the street.
    outward: DVec2,
    /// From 0 on the square to 1 at the edge.
    zone: f64,
    key: Key,
}

/// A building, and the width of its plot in metres.
pub(super) struct Built {
    pub(super) instance: Instance,
    footprint: Footprint,
    width: f64,
}

pub(super) struct Plots<'a, 'b> {
    pub(super) land: &'a mut Land<'b>,
    pub(super) town: &'a Town,
    pub(super) place: &'a Instance,
    pub(super) props: &'a Props,
    /// The number among those of the town's first building.
    pub(super) first: usize,
    /// The settlement's, in metres.
    pub(super) radius: f64,
    pub(super) key: Key,
}

impl Plots<'_, '_> {
    /// Puts up the buildings.
    pub(super) fn build(&mut self) -> Vec<Built> {
        let frontages = self.frontages();
        let kinds = &self.town.buildings;
        let mut built = Vec::new();
        for (number, kind) in kinds.iter().enumerate() {
            let fitting = frontages.iter().filter(|it| kind.zone.contains(it.zone));
            let landmarks = fitting
                .filter_map(|frontage| self.try_at(frontage, number))
                .take(kind.most.unwrap_or(0) as usize);
            built.extend(landmarks);
        }
        // The spots of the plots that are left empty.
        let mut empty: Vec<DVec2> = Vec::new();
        for frontage in &frontages {
            let spot = frontage.station.at + frontage.outward * (frontage.station.half_width + SETBACK[1]);
            let weights = kinds.iter().map(|kind| {
                if kind.most.is_none() && kind.zone.contains(frontage.zone) { kind.item.weight } else { 0.0 }
            });
            // By the count so far, so that a large kind keeps its turn until it fits, and small ones do not take every plot.
            let Some(number) = self
                .key
                .with(6)
                .with((built.len() + empty.len()) as u64)
                .with(frontage.station.road as u64)
                .pick(weights)
            else {
                continue;
            };
            let width = kinds[number].item.footprint.map_or(0.0, |sides| sides.north)
                + self.town.gaps.at(frontage.zone as f32);
            if empty.iter().rev().any(|other| other.distance(spot) < width) {
                continue;
            }
            match self.fit(frontage, number) {
                Some(_)
                    if frontage.key.with(7).unit()
                        < EMPTY_AT_EDGE * (frontage.zone * frontage.zone) as f32 =>
                {
                    empty.push(spot)
                }
                Some(building) => built.push(self.claim(building)),
                None => {}
            }
        }
        built
    }

    /// Those within the radius, the nearest to the square first.
    fn frontages(&self) -> Vec<Frontage> {
        let centre = middle(self.place);
        let rim = f64::from(self.place.collision);
        let stations = self
            .land
            .stations
            .near(centre, self.radius)
            .filter(|it| it.is_open && it.at.distance(centre) < self.radius);
        let mut frontages = Vec::new();
        for station in stations {
            for side in [1.0, -1.0] {
                let zone =
                    ((station.at.distance(centre) - rim) / (self.radius - rim).max(1.0)).clamp(0.0, 1.0);
                let key = self.key.with(8).with(frontages.len() as u64);
                frontages.push(Frontage {
                    station: *station,
                    outward: station.heading.perp() * side,
                    zone,
                    key,
                });
            }
        }
        frontages.sort_by(|a, b| a.station.at.distance(centre).total_cmp(&b.station.at.distance(centre)));
        frontages
    }

    fn try_at(&mut self, frontage: &Frontage, number: usize) -> Option<Built> {
        self.fit(frontage, number).map(|building| self.claim(building))
    }

    fn claim(&mut self, building: Built) -> Built {
        self.land.add_plot(building.footprint);
        building
    }

    /// The building of a numbered kind at a frontage, if it fits there.
    fn fit(&self, &Frontage { station, outward, zone, key }: &Frontage, number: usize) -> Option<Built> {
        let yaw =
            angle_of(-outward).to_degrees() as f32 + SKEW * zone as f32 * (2.0 * key.with(3).unit() - 1.0);
        let mut instance = self.props.instance(self.first + number, key, [0.0; 2], yaw);
        let sides = self.town.buildings[number].item.footprint?;
        let [depth, width] = [sides.east, sides.north].map(|side| side * f64::from(instance.scale));
        let setback = SETBACK[0] + (SETBACK[1] - SETBACK[0]) * zone * f64::from(key.with(4).unit());
        let at = station.at + outward * (station.half_width + setback + depth / 2.0);
        let gap = self.town.gaps.at(zone as f32);

        let footprint = Footprint::new(at.into(), instance.yaw, [depth, width]);
        let with_gaps = Footprint::new(at.into(), instance.yaw, [depth + 2.0 * VERGE, width + 2.0 * gap]);
        let is_crowded = self.land.plots.near(at, with_gaps.radius()).any(|other| with_gaps.overlaps(other));
        if is_crowded || !self.land.has_room(&footprint, VERGE) {
            return None;
        }
        // On a corner, it fronts the nearer street.
        let nearest = self.land.nearest_station(at, at.distance(station.at) + 1.0, |_| true)?;
        if (at - nearest.at).normalize_or_zero().dot(outward) < 0.94 {
            return None;
        }
        let corners = footprint.corners().map(DVec2::from);
        let heights = corners.map(|corner| self.land.height(corner));
        let z = (heights.iter().sum::<f32>() / 4.0).clamp(station.z + FLOOR[0], station.z + FLOOR[1]);
        let is_sound = self.land.is_free(at, WATER_MARGIN)
            && corners[1..3].iter().all(|corner| self.land.is_free(*corner, WATER_MARGIN))
            && heights.iter().all(|height| (height - z).abs() <= MAX_EARTHWORKS);
        (instance.x, instance.y, instance.z) = (at.x, at.y, z);
        is_sound.then_some(Built { instance, footprint, width: width + gap })
    }

    /// The garden behind each building that has room for one.
    pub(super) fn gardens(&mut self, built: &[Built]) -> Vec<Footprint> {
        let mut gardens = Vec::new();
        for Built { instance, footprint, width } in built {
            let full = self.town.gardens * f64::from(0.7 + 0.3 * self.key.with(instance.id).unit());
            let depths =
                GARDEN_SHARES.into_iter().map(|share| share * full).filter(|depth| *depth >= MIN_GARDEN);
            let sizes =
                depths.flat_map(|depth| [[depth, 0.97 * width], [depth, 2.0 * footprint.half_sides()[1]]]);
            let mut tries = sizes.map(|sides| {
                Footprint::new(
                    footprint.at([-(footprint.half_sides()[0] + sides[0] / 2.0 + 0.05), 0.0]),
                    instance.yaw,
                    sides,
                )
            });
            let is_dry = |garden: &Footprint| {
                garden
                    .corners()
                    .into_iter()
                    .all(|corner| self.land.is_free(corner.into(), WATER_MARGIN / 3.0))
            };
            if let Some(garden) = tries.find(|garden| self.land.has_room(garden, VERGE) && is_dry(garden)) {
                self.land.add_plot(garden);
                gardens.push(garden);
            }
        }
        gardens
    }
}
