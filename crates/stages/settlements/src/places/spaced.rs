//! Places by spacing and habitat, with no count, and so with no need of a region.
//!
//! The land is first surveyed coarsely. Each block of a kind's lattice stakes one claim, on a sample that is likelier the
//! better it suits. A claim holds unless an earlier one of its kind is too near, or one of an earlier kind that holds: Matérn's second
//! hard-core process, which sees no further than that. The place then takes the best spot near its claim, on the fine ground.

use std::collections::BTreeMap;

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Context, Field, Grid, Handle, Instances, Key, Paths, Placing, Reach, Rect, Result, Setup, Tiles, Verdict,
    Wrap,
};
use ecotone_placement::{Habitats, Need};
use ecotone_sampling::beside;

use super::place::Place;
use super::suitability::IDEAL_SLOPE_SHARE;
use super::{Candidate, Chooser, DRY_MARGIN, MIN_ALTITUDE, Places, candidates};

/// The samples along a tile's side.
const TILE: usize = 128;
/// The samples of the survey to the least spacing.
const SURVEY_SAMPLES: f64 = 8.0;
/// A place stands within this share of its spacing from its claim, and within this many metres.
const STRAY_SHARE: f64 = 0.125;
const MAX_STRAY: f64 = 300.0;
/// Places are too small to show in a raster whose step is over this many metres.
pub(crate) const SEEN_UP_TO: f64 = 40.0;

/// The metres that one kind needs.
struct Measures {
    /// The side of its blocks.
    spacing: f64,
    /// How far it may stand from its claim, and how far from that its ground is read.
    stray: f64,
    sight: f64,
}

impl Measures {
    fn new(place: &Place, resolution: f64) -> Self {
        let radius = place.radii().max;
        let spacing = f64::from(place.spacing).max(4.0 * radius).max(2.0 * resolution);
        let stray = (STRAY_SHARE * spacing).clamp(resolution.min(MAX_STRAY), MAX_STRAY);
        Self { spacing, stray, sight: stray + f64::from(place.room(radius as f32)) + 3.0 * resolution }
    }

    /// Two claims are at least the sum of these apart.
    fn clearance(&self) -> f64 {
        self.spacing / 2.0 + self.stray
    }
}

/// How far beyond an area the claims of a numbered kind must be judged, for the places in that area to be known.
fn judged_within(measures: &[Measures], kind: usize) -> f64 {
    let mut reaches = vec![0.0; measures.len()];
    for (number, own) in measures.iter().enumerate().rev() {
        let later = (number + 1..measures.len())
            .map(|other| reaches[other] + measures[other].clearance() + own.clearance());
        reaches[number] = later.fold(own.stray, f64::max);
    }
    reaches[kind]
}

/// How far beyond it they must be known, which takes in their rivals.
fn sway(measures: &[Measures], kind: usize) -> f64 {
    judged_within(measures, kind) + 2.0 * measures[kind].clearance()
}

#[derive(Clone, Copy)]
struct Claim {
    kind: usize,
    point: [f64; 2],
    /// The lowest goes first.
    wait: f32,
    key: Key,
}

pub(super) struct Survey {
    pub(super) tiles: Tiles,
    measures: Vec<Measures>,
    ground: Handle<Field>,
    waters: Vec<Handle<Paths>>,
    habitats: Habitats,
}

impl Survey {
    pub(super) fn new(setup: &mut Setup<'_>, places: &Places, needs: &[Vec<Need>]) -> Result<Self> {
        setup.refuse_wrapping()?;
        let resolution = places.resolution;
        let measures: Vec<Measures> =
            places.kinds.iter().map(|place| Measures::new(place, resolution)).collect();
        let most = |measure: fn(&Measures) -> f64| measures.iter().map(measure).fold(0.0, f64::max);
        let least = measures.iter().map(|it| it.spacing).fold(most(|it| it.spacing), f64::min);
        let step = (least / SURVEY_SAMPLES).max(resolution);
        let reach = Reach::metres(
            (0..measures.len())
                .map(|kind| sway(&measures, kind) + measures[kind].spacing)
                .fold(0.0, f64::max),
        )
        .plus_samples(2)
        .coarse(step);
        let halo = (most(|it| it.stray + it.sight) / resolution).ceil() as usize + 1;
        Ok(Self {
            tiles: Tiles::new(resolution, TILE).with_halo(halo).seen_up_to(SEEN_UP_TO.max(resolution)),
            ground: setup.read(&places.ground, reach),
            waters: places.waters.iter().map(|input| setup.read(input, reach)).collect(),
            habitats: Habitats::new(setup, &places.ground, None, needs, reach, false),
            measures,
        })
    }

    /// The places of one tile.
    pub(super) fn choose(&self, chooser: &Chooser, context: &Context<'_>) -> Result<Instances> {
        let own = context.tile().map_or(context.area(), |tile| tile.area);
        let claims = self.claims(chooser, context, own)?;
        let (mut places, mut names) = (Vec::new(), BTreeMap::new());
        for claim in &claims {
            let [x, y] = claim.point;
            if !own.grow(self.measures[claim.kind].stray).contains(x, y) {
                continue;
            }
            let (place, measures) = (&chooser.settings.kinds[claim.kind], &self.measures[claim.kind]);
            let grid = Grid::cover(Rect::new(x, y, x, y).grow(measures.sight), context.grid().step);
            let heights = context.get(chooser.ground).view(grid).into_vec();
            let suitability = chooser.suitability(context, grid, &heights, false);
            let is_fit = |Candidate { at, radius, .. }: &Candidate| {
                let [east, north] = grid.point(*at);
                libm::hypot(east - x, north - y) < measures.stray
                    && chooser.extent.grow(-f64::from(*radius)).contains(east, north)
                    && suitability.has_room(place, *at, *radius, std::iter::empty(), &mut Placing).is_some()
            };
            let tried =
                candidates(&suitability, claim.kind, place, claim.key, &|share| context.progress(share))?;
            let found = tried.into_iter().find(is_fit);
            if let Some(instance) =
                found.map(|it| suitability.instance(claim.kind, place, it.at, it.radius, claim.key))
            {
                names.insert(instance.id, place.draw_name(claim.key.with(3), &BTreeMap::new()));
                places.push(instance);
            }
        }
        context.asked().into_iter().for_each(|point| self.explain(point, chooser, context));
        Ok(Instances::new(chooser.legend.clone(), places).with_names(names))
    }

    /// The claims that hold, of all that can bear on the places in an area.
    fn claims(&self, chooser: &Chooser, context: &Context<'_>, area: Rect) -> Result<Vec<Claim>> {
        let ground = context.get(self.ground);
        let grid = ground.grid();
        let waters = self.waters.iter().flat_map(|paths| context.get(*paths).iter());
        let to_water = beside(waters, grid, DRY_MARGIN, context.simd()).distances();
        let habitat = self.habitats.over(context, grid.area());

        let mut claims = Vec::<Claim>::new();
        for (kind, (place, measures)) in chooser.settings.kinds.iter().zip(&self.measures).enumerate() {
            let steepest = libm::tanf(place.slope.to_radians());
            let stake = |[x, y]: [f64; 2]| {
                let (height, [east, north]) = ground.surface(x, y);
                let level = smoothstep(steepest, IDEAL_SLOPE_SHARE * steepest, libm::hypotf(east, north));
                let is_dry = height > chooser.sea + MIN_ALTITUDE && to_water.nearest(x, y) >= DRY_MARGIN;
                let fit = (level > 0.0 && is_dry && chooser.extent.contains(x, y))
                    .then(|| habitat.fit(kind, x, y))?;
                let weight = Some(fit.suits * fit.keeps * level).filter(|weight| *weight > 0.0)?;
                let key =
                    chooser.keys[kind].at((x / grid.step).round() as i64, (y / grid.step).round() as i64);
                Some(Claim {
                    kind,
                    point: [x, y],
                    wait: -libm::logf(1.0 - key.unit()) / (weight * weight),
                    key: key.with(1),
                })
            };
            let (side, near) = (measures.spacing, area.grow(sway(&self.measures, kind)));
            let mut rivals = Vec::<Claim>::new();
            let (columns, rows) = Wrap::default().tiling(side).cells(near);
            for (column, row) in rows.flat_map(|row| columns.clone().map(move |column| (column, row))) {
                context.progress(0.0)?;
                let [x0, y0, x1, y1] = [column, row, column + 1, row + 1].map(|edge| edge as f64 * side);
                let block = Grid::within(Rect::new(x0, y0, x1, y1), grid.step);
                let staked = (0..block.len()).filter_map(|at| stake(block.point(at)));
                rivals.extend(staked.min_by(|a, b| a.wait.total_cmp(&b.wait)));
            }
            let judged = area.grow(judged_within(&self.measures, kind));
            let holds = |claim: &&Claim| {
                let earlier = rivals.iter().filter(|other| (other.wait, other.key) < (claim.wait, claim.key));
                judged.contains(claim.point[0], claim.point[1])
                    && earlier.chain(&claims).all(|other| self.are_apart(claim, other))
            };
            let held: Vec<Claim> = rivals.iter().filter(holds).copied().collect();
            claims.extend(held);
        }
        Ok(claims)
    }

    fn are_apart(&self, a: &Claim, b: &Claim) -> bool {
        let needed = self.measures[a.kind].clearance() + self.measures[b.kind].clearance();
        libm::hypot(b.point[0] - a.point[0], b.point[1] - a.point[1]) >= needed
    }

    /// Answers for the sample nearest to a spot.
    fn explain(&self, [x, y]: [f64; 2], chooser: &Chooser, context: &Context<'_>) {
        let (grid, heights) = (context.grid(), context.get(chooser.ground).to_vec());
        let suitability = chooser.suitability(context, grid, &heights, false);
        let at = grid.index((x / grid.step).round() as i64, (y / grid.step).round() as i64);
        for (number, place) in chooser.settings.kinds.iter().enumerate() {
            let radius = place.radii().min as f32;
            context.answer(Verdict::of(&place.kind, |verdict| {
                suitability.has_room(place, at, radius, std::iter::empty(), verdict);
                suitability.weight(number, place, at, radius, verdict);
                verdict.notes.push(format!(
                    "one is chosen among all such spots for each {:.0} m or so",
                    2.0 * place.spacing
                ));
            }));
        }
    }
}
