//! The fields around a settlement, and the hedges between them.
//!
//! They are the Voronoi cells of a lattice that lies along the main road, bent and shaken a little, so most have about
//! four sides. Each cell is then cut back by straight lines from the roads, the plots, the water and the steep ground in it.

use std::collections::BTreeMap;

use ecotone_core::math::signed_area;
use ecotone_core::{Instance, Key};
use ecotone_sampling::Noise;
use glam::DVec2;

use super::land::{Buckets, Land, middle};
use super::town::Town;

/// A field's length over its width.
const ELONGATION: f64 = 1.45;
/// The most that a site strays, as a share of a field's width: with its whole column, and on its own.
const COLUMN_STRAY: f64 = 0.22;
const OWN_STRAY: f64 = 0.09;
/// The lattice is bent by up to this many widths, over this many.
const BEND: f64 = 0.9;
const BEND_LENGTH: f64 = 7.0;
/// The metres from a field to a road's edge, to a plot, and to water.
const VERGE: f64 = 3.0;
const PLOT_MARGIN: f64 = 4.0;
const WATER_MARGIN: f32 = 9.0;
/// The steepest that a field is, as a rise per metre.
const STEEPEST: f64 = 0.27;
/// The ground in a cell is tried this many times across a field's width.
const PROBES: f64 = 10.0;
/// A cell that is left with under this share of a field's area is none.
const LEAST_SHARE: f64 = 0.22;
/// A hedge shorter than this many metres is left out.
const MIN_HEDGE: f64 = 2.0;

/// A convex polygon, counter-clockwise. Each corner has the site that lies beyond the side that starts there, if that side
/// is one of the Voronoi diagram's.
#[derive(Clone)]
struct Cell(Vec<(DVec2, Option<[i64; 2]>)>);

impl Cell {
    /// Cuts away what lies beyond a line, by the method of Sutherland and Hodgman.
    fn cut(&mut self, through: DVec2, outward: DVec2, beyond: Option<[i64; 2]>) {
        let mut kept = Vec::new();
        for (&(from, side), &(to, _)) in self.0.iter().zip(self.0.iter().cycle().skip(1)) {
            let [out_from, out_to] = [from, to].map(|corner| (corner - through).dot(outward));
            if out_from <= 0.0 {
                kept.push((from, side));
            }
            if (out_from <= 0.0) != (out_to <= 0.0) {
                kept.push((
                    from.lerp(to, out_from / (out_from - out_to)),
                    if out_from <= 0.0 { beyond } else { side },
                ));
            }
        }
        self.0 = kept;
    }

    /// Each side's two ends, and the site beyond it.
    fn sides(&self) -> impl Iterator<Item = ([DVec2; 2], Option<[i64; 2]>)> {
        self.0
            .iter()
            .zip(self.0.iter().cycle().skip(1))
            .map(|((from, beyond), (to, _))| ([*from, *to], *beyond))
    }

    /// Whether a spot is in it, or under about `margin` metres outside.
    fn reaches(&self, spot: DVec2, margin: f64) -> bool {
        !self.0.is_empty()
            && self
                .sides()
                .all(|([from, to], _)| (to - from).normalize_or_zero().perp_dot(spot - from) > -margin)
    }

    fn ring(&self) -> Vec<[f64; 2]> {
        self.0.iter().chain(self.0.first()).map(|(corner, _)| corner.to_array()).collect()
    }
}

/// One field.
pub(super) struct Farmland {
    pub(super) ring: Vec<[f64; 2]>,
    /// Its number among its settlement's crops.
    pub(super) crop: usize,
}

pub(super) struct Fields<'a, 'b> {
    pub(super) land: &'a Land<'b>,
    pub(super) town: &'a Town,
    pub(super) place: &'a Instance,
    /// The middles of all settlements. A field belongs to the nearest.
    pub(super) rivals: &'a Buckets<DVec2>,
    /// The settlement's, in metres.
    pub(super) radius: f64,
    pub(super) key: Key,
}

impl Fields<'_, '_> {
    /// The fields, and the two ends of each hedge. Two fields share the hedge between them.
    pub(super) fn enclose(&self) -> (Vec<Farmland>, Vec<[DVec2; 2]>) {
        let centre = middle(self.place);
        let width = self.town.field;
        let reach = self.radius + self.town.fields;
        let road =
            self.land.nearest_station(centre, self.radius, |it| it.at.distance(centre) > 0.6 * self.radius);
        let axis = road.map_or(DVec2::X, |road| (road.at - centre).normalize_or(DVec2::X));
        let bends = [0, 1].map(|axis| Noise::fbm(self.key.with(9).with(axis), BEND_LENGTH, 1));
        let site = |[column, row]: [i64; 2]| {
            let stray = |key: Key, share: f64| share * f64::from(2.0 * key.unit() - 1.0);
            let key = self.key.with(10);
            let own = DVec2::from([0, 1].map(|axis| stray(key.at(column, row).with(axis), OWN_STRAY)));
            let lattice = DVec2::new(
                column as f64 + stray(key.with(column as u64), COLUMN_STRAY),
                ELONGATION * row as f64,
            );
            let bend =
                DVec2::from(bends.each_ref().map(|bend| BEND * f64::from(bend.at(lattice.x, lattice.y))));
            centre + axis.rotate(lattice + own + bend) * width
        };

        let most = (reach / width) as i64 + 1;
        let mut cells = BTreeMap::new();
        for index in (-most..=most).flat_map(|column| (-most..=most).map(move |row| [column, row])) {
            let at = site(index);
            let distance = at.distance(centre);
            // The outer edge is ragged.
            let is_near = distance
                < self.radius
                    + self.town.fields
                        * f64::from(0.55 + 0.45 * self.key.with(11).at(index[0], index[1]).unit());
            let is_own = || self.rivals.near(at, distance).all(|other| other.distance(at) >= distance);
            if self.town.fields > 0.0
                && is_near
                && distance > 0.45 * self.radius
                && self.is_arable(at)
                && is_own()
            {
                let mut cell = voronoi_cell(index, width, site);
                self.cut_back(&mut cell, at);
                if cell.0.len() > 2 && signed_area(&cell.ring()) > LEAST_SHARE * ELONGATION * width * width {
                    cells.insert(index, cell);
                }
            }
        }

        let mut hedges = Vec::new();
        for (index, cell) in &cells {
            for (side, beyond) in cell.sides() {
                let twin = beyond
                    .filter(|beyond| beyond < index)
                    .and_then(|beyond| cells.get(&beyond)?.sides().find(|(_, it)| *it == Some(*index)));
                hedges.extend(twin.map_or_else(|| vec![side], |(twin, _)| uncovered(side, twin)));
            }
        }
        hedges.retain(|[from, to]| from.distance(*to) >= MIN_HEDGE);
        let crop = |[column, row]: [i64; 2]| {
            (self.key.with(12).at(column, row).bits() % self.town.crops.len() as u64) as usize
        };
        (
            cells.iter().map(|(index, cell)| Farmland { ring: cell.ring(), crop: crop(*index) }).collect(),
            hedges,
        )
    }

    fn is_arable(&self, at: DVec2) -> bool {
        self.land.is_free(at, WATER_MARGIN) && self.land.rise(at, self.town.field / 4.0).length() < STEEPEST
    }

    /// Cuts a cell back from each thing in it, the nearest to its site first.
    fn cut_back(&self, cell: &mut Cell, site: DVec2) {
        let reach = ELONGATION * self.town.field;
        // Each thing's spot, the unit vector from the field toward it, and the metres to leave.
        let mut things: Vec<(DVec2, DVec2, f64)> = Vec::new();
        let toward = |spot: DVec2| (spot - site).normalize_or(DVec2::X);
        for road in self.land.stations.near(site, reach) {
            let across = road.heading.perp() * road.heading.perp().dot(road.at - site).signum();
            // Beyond the end of a street, the field need not keep to one side of it.
            let outward = if across.dot(toward(road.at)) > 0.25 { across } else { toward(road.at) };
            things.push((road.at, outward, road.half_width + VERGE));
        }
        for plot in self.land.plots.near(site, reach) {
            let corners = plot.corners().map(DVec2::from);
            let spots =
                (0..4).flat_map(|side| [corners[side], corners[side].lerp(corners[(side + 1) % 4], 0.5)]);
            things.extend(spots.map(|spot| (spot, toward(spot), PLOT_MARGIN)));
        }
        let spacing = self.town.field / PROBES;
        let count = (reach / spacing) as i64;
        let probes = (-count..=count).flat_map(|east| {
            (-count..=count).map(move |north| site + DVec2::new(east as f64, north as f64) * spacing)
        });
        things.extend(
            probes
                .filter(|spot| cell.reaches(*spot, spacing) && !self.is_arable(*spot))
                .map(|spot| (spot, toward(spot), spacing / 2.0)),
        );

        things.sort_by(|a, b| a.0.distance_squared(site).total_cmp(&b.0.distance_squared(site)));
        for (spot, outward, margin) in things {
            // Some of the margin is slack, so that a gentle bend does not get a side for each of its points.
            if cell.reaches(spot, 0.6 * margin) {
                cell.cut(spot - outward * margin, outward, None);
            }
        }
    }
}

/// What is nearer to one site of a lattice than to any other.
fn voronoi_cell(index: [i64; 2], width: f64, site: impl Fn([i64; 2]) -> DVec2) -> Cell {
    let own = site(index);
    let square = [DVec2::ONE, DVec2::new(-1.0, 1.0), -DVec2::ONE, DVec2::new(1.0, -1.0)];
    let mut cell = Cell(square.map(|corner| (own + corner * (ELONGATION * width), None)).to_vec());
    for other in (-2..=2)
        .flat_map(|east| (-2..=2).map(move |north| [index[0] + east, index[1] + north]))
        .filter(|other| *other != index)
    {
        cell.cut(own.lerp(site(other), 0.5), site(other) - own, Some(other));
    }
    cell
}

/// The parts of a side that another on the same line, which runs the other way, does not cover.
fn uncovered([from, to]: [DVec2; 2], [twin_to, twin_from]: [DVec2; 2]) -> Vec<[DVec2; 2]> {
    let on_side = |spot: DVec2| {
        from.lerp(to, ((spot - from).dot(to - from) / from.distance_squared(to).max(1e-9)).clamp(0.0, 1.0))
    };
    vec![[from, on_side(twin_from)], [on_side(twin_to), to]]
}
