//! Makes one tile of one level from the tiles of the next coarser.

use ecotone_core::math::{lerp, smoothstep};
use ecotone_core::{Field, Grid, Simd};

use super::course::Redrawing;
use super::frame::{Frame, signed};
use super::lakes::{Damming, Lake};
use super::link::{Channel, Link};
use super::runoff::{Runoff, fill};
use super::streams::{Birth, Outlet};
use super::valleys::{REACH, Valleys};
use super::{coast, outlets};

/// The steps in which rain must reach water that is already there, and the same at the coarsest level, where that is the sea.
const SWEEPS: usize = 6;
const FIRST_SWEEPS: usize = 14;
/// The cells that a tile depends on. Links are redrawn from what is within 5, build land within 3 and shape the ground
/// within [`REACH`] and 1 more. Then come the sweeps, 2 for the ways down, and twice the sweeps for the way to an outlet and
/// all that drains to that.
pub(super) const HALO: usize = 5 + 3 + REACH + 1 + 3 * SWEEPS + 1;
/// At the coarsest level, a block of sinks and its margin take the place of the links.
pub(super) const FIRST_HALO: usize = 20 + 3 * FIRST_SWEEPS + 2;
/// The height of the bumps that each level adds, as a share of the rise from one cell to the next.
const BUMPS: f32 = 0.33;
/// They steer the finer level's streams. At their own level they would only show as a grain, so readers get them less this share.
const HIDDEN_BUMPS: f32 = 0.55;
/// The share of the given ground's detail that the finest levels keep on land. Valleys of that size take the place of the rest.
const KEPT_DETAIL: [f32; 4] = [0.2, 0.3, 0.5, 0.8];
/// The cells from its shore at which a lake is at its deepest.
const SHELF: f32 = 4.0;

/// The settings that every level works by.
pub(super) struct Rules {
    pub(super) channel: Channel,
    /// The most rise per metre of a hillside.
    pub(super) steepest: f32,
    pub(super) lakes: f32,
    pub(super) evaporation: f32,
}

/// A tile's inputs, for each cell.
pub(super) struct Given {
    pub(super) ground: Vec<f32>,
    pub(super) rain: Vec<f32>,
    /// The stage's `strength` over the hardness.
    pub(super) softness: Vec<f32>,
}

impl Given {
    /// Whether the tile and its halo have no land and no river, so that there is nothing to work out.
    pub(super) fn is_open_sea(&self, frame: &Frame, coarser: &[&Legacy]) -> bool {
        let is_untouched = |it: &&Legacy| {
            it.links.is_empty() && it.lakes.is_empty() && it.fields[2].values().all(|built| built == 0.0)
        };
        self.ground.iter().all(|height| *height < frame.sea()) && coarser.iter().all(is_untouched)
    }
}

/// What a tile hands on to the finer level.
pub(super) struct Legacy {
    /// The drained ground, with lakes as level ground; the given ground; the metres of land that rivers have built on that;
    /// how far within a flood plain each cell is; the metres that its valleys were cut by; and the metres that the land between them has yet to rise by.
    fields: [Field; 6],
    /// The links that start in the tile, and the lakes that touch it.
    links: Vec<Link>,
    lakes: Vec<Lake>,
}

impl Legacy {
    pub(super) fn of_open_sea(frame: &Frame, given: &Given) -> Self {
        let (ground, none) = (frame.field(0, |cell| given.ground[cell]), frame.field(0, |_| 0.0));
        Self {
            fields: [ground.clone(), ground, none.clone(), none.clone(), none.clone(), none],
            links: Vec::new(),
            lakes: Vec::new(),
        }
    }
}

impl ecotone_core::Legacy for Legacy {
    fn bytes(&self) -> usize {
        let shores: usize = self.lakes.iter().map(|lake| size_of_val(&*lake.shore)).sum();
        self.fields.len() * size_of::<f32>() * self.fields[0].grid().len()
            + size_of_val(&*self.links)
            + shores
    }
}

/// A tile of one level. Its lists have a value for each cell of the grid, which is right within a cell or two of the tile.
pub(super) struct Level {
    pub(super) frame: Frame,
    given: Given,
    /// With the sea and the lakes as level ground.
    ground: Vec<f32>,
    /// The given ground with the land that rivers have `built` on it. The sea is where that is under its level.
    coast: Vec<f32>,
    built: Vec<f32>,
    cuts: Vec<f32>,
    /// The metres that the finer levels will raise it by, between their valleys.
    owed: Vec<f32>,
    /// The metres by which readers get it higher: what is `owed`, less the bumps that are hidden.
    shown: Vec<f32>,
    /// The metres from the ground down to the beds of lakes.
    depths: Vec<f32>,
    /// How far within a flood plain it is, from 0 to 1.
    pub(super) plains: Vec<f32>,
    /// The metres by which hollows were filled.
    pub(super) filled: Vec<f32>,
    /// The greatest discharge that passes by, and the rain that runs off this level's own slopes.
    discharges: Vec<f32>,
    runoff: Runoff,
    outlets: Vec<Outlet>,
    /// The streams that the ground has valleys for, which are those of the coarser levels, and then the lakes' banks.
    strokes: Vec<(Link, [f32; 2])>,
    pub(super) lakes: Vec<Lake>,
    sweeps: usize,
}

impl Level {
    pub(super) fn new(frame: &Frame, rules: &Rules, given: Given, coarser: &[&Legacy], simd: Simd) -> Self {
        let Start { mut ground, detail, mut built, mut plains, mut cuts, mut owed } =
            Start::new(frame, &given.ground, coarser);
        let coast_of = |built: &[f32]| {
            given.ground.iter().zip(built).map(|(given, built)| given + built).collect::<Vec<f32>>()
        };

        // The coarser level's water, redrawn.
        let (mut coarse_links, mut lakes) = inherited(frame, coarser);
        let (channel, rain) = (&rules.channel, &given.rain[..]);
        Damming { frame, channel, abundance: rules.lakes, rain, detail: &detail }
            .dam(&mut coarse_links, &mut lakes);
        let links =
            Redrawing { frame, channel, ground: &ground, coast: &coast_of(&built) }.redraw(coarse_links);
        coast::mend(frame, &links, &given.ground, &mut built, &mut ground);
        let coast = coast_of(&built);

        // Its valleys.
        let strokes = lower(frame, links, &mut lakes);
        let bumps = roughen(frame, &mut ground, &plains);
        let valleys = Valleys::new(frame, &strokes, &ground, channel, simd);
        valleys.cut(frame, &mut ground, &mut cuts, &mut owed, rules.steepest, simd);
        let [squares, own_plains, discharges] = valleys.measures();
        plains.iter_mut().zip(own_plains).for_each(|(plain, own)| *plain = plain.max(own).clamp(0.0, 1.0));
        coast::keep(frame.sea(), &coast, &mut ground);

        // Where the rain ends.
        let mut outlets = outlets::find(frame, &coast, &valleys, &squares);
        let depths = flood(frame, &lakes, &squares, &mut ground, &mut outlets);
        if coarser.is_empty() {
            outlets::add_inland_seas(frame, &ground, &mut outlets);
        }
        outlets::add_dry_sinks(frame, [&ground, rain, &squares], rules.lakes, &mut outlets);

        // How it gets there.
        let sweeps = if coarser.is_empty() { FIRST_SWEEPS } else { SWEEPS };
        let is_outlet: Vec<bool> = outlets.iter().map(|outlet| *outlet != Outlet::None).collect();
        let mut filled = ground.clone();
        let steps = fill(frame, &mut ground, &is_outlet, sweeps, 2 * sweeps + 1, simd);
        filled.iter_mut().zip(&ground).for_each(|(before, after)| *before = after - *before);
        let runoff = Runoff::new(frame, [&ground, &steps, rain], &is_outlet, sweeps, 2 * sweeps - 1);
        let shown = (0..ground.len()).map(|cell| {
            let is_land = coast[cell] >= frame.sea() && depths[cell] == 0.0;
            let due = if frame.level > 0 && is_land {
                owed[cell].min(ground[cell] - frame.sea()).max(0.0)
            } else {
                0.0
            };
            let hidden =
                if filled[cell] == 0.0 && !is_outlet[cell] { HIDDEN_BUMPS * bumps[cell] } else { 0.0 };
            (due - hidden) * (1.0 - plains[cell])
        });
        let (shown, frame) = (shown.collect(), *frame);
        Self {
            frame,
            given,
            ground,
            coast,
            built,
            shown,
            cuts,
            owed,
            depths,
            plains,
            filled,
            discharges,
            runoff,
            outlets,
            strokes,
            lakes,
            sweeps,
        }
    }

    /// The streams that the ground has valleys for.
    pub(super) fn links(&self) -> impl Iterator<Item = &Link> {
        self.strokes.iter().map(|(link, _)| link).filter(|link| !link.is_bank())
    }

    /// A cell's height, on the bed of any water.
    pub(super) fn height(&self, cell: usize) -> f32 {
        self.level_height(cell) - self.depths[cell] + self.shown[cell]
    }

    /// The same, but with lakes as level ground.
    fn level_height(&self, cell: usize) -> f32 {
        if self.coast[cell] < self.frame.sea() { self.coast[cell] } else { self.ground[cell] }
    }

    /// The rise per metre of a cell's surface.
    pub(super) fn slope(&self, cell: usize) -> f32 {
        self.frame.slope(&self.ground, cell)
    }

    /// The m² of usual rain that drain by a cell.
    pub(super) fn drained(&self, cell: usize) -> f32 {
        (1e6 * self.discharges[cell]).max(self.runoff.rain[cell] * self.frame.step * self.frame.step)
    }

    /// Adds the streams that this level's slopes give rise to, and keeps what the finer level needs.
    pub(super) fn hand_on(&self, rules: &Rules) -> Legacy {
        let Self { frame, ground, coast, runoff, outlets, strokes, given, .. } = self;
        let (steepest, evaporation, softness) = (rules.steepest, rules.evaporation, &given.softness[..]);
        let birth = Birth {
            frame,
            heights: ground,
            coast,
            runoff,
            outlets,
            links: strokes,
            softness,
            steepest,
            evaporation,
        };
        let (born, sinks) = birth.streams(self.sweeps);
        let [given, built, plains, cuts, owed] =
            [&given.ground, &self.built, &self.plains, &self.cuts, &self.owed]
                .map(|values| frame.field(0, |cell| values[cell]));
        let area = frame.own.grow(1).area();
        Legacy {
            fields: [frame.field(0, |cell| self.level_height(cell)), given, built, plains, cuts, owed],
            links: self
                .links()
                .chain(&born)
                .filter(|link| frame.holds(frame.own, link.from.spot))
                .copied()
                .collect(),
            lakes: self
                .lakes
                .iter()
                .chain(&sinks)
                .filter(|lake| !lake.bounds.intersect(area).is_empty())
                .cloned()
                .collect(),
        }
    }
}

/// Makes the lakes level ground, and returns the metres from that down to their beds. `squares` are the squared cells to a shore.
fn flood(
    frame: &Frame,
    lakes: &[Lake],
    squares: &[f32],
    ground: &mut [f32],
    outlets: &mut [Outlet],
) -> Vec<f32> {
    let mut depths = vec![0.0; ground.len()];
    for lake in lakes {
        lake.each_cell(frame, |cell| {
            ground[cell] = lake.floor;
            depths[cell] =
                lake.floor - lake.water + lake.depth * smoothstep(-1.0, SHELF, squares[cell].sqrt());
            outlets[cell] = if outlets[cell] == Outlet::None { Outlet::OpenWater } else { outlets[cell] };
        });
    }
    depths
}

/// What a level starts from, for each cell.
struct Start {
    /// The coarser level's ground, and the `detail` of the given ground that it was too coarse for. A flood plain buries that.
    ground: Vec<f32>,
    detail: Vec<f32>,
    built: Vec<f32>,
    plains: Vec<f32>,
    cuts: Vec<f32>,
    owed: Vec<f32>,
}

impl Start {
    fn new(frame: &Frame, given: &[f32], coarser: &[&Legacy]) -> Self {
        let none = || vec![0.0; given.len()];
        if coarser.is_empty() {
            return Self {
                ground: given.to_vec(),
                detail: none(),
                built: none(),
                plains: none(),
                cuts: none(),
                owed: none(),
            };
        }
        let source = source_grid(frame);
        let [mut ground, mut detail, built, mut plains, cuts, owed] = [0, 1, 2, 3, 4, 5].map(|number| {
            let parts: Vec<Field> = coarser
                .iter()
                .map(|it| &it.fields[number])
                .map(|it| it.view(it.grid().intersect(source)))
                .collect();
            Field::join(parts.iter(), source).resample(frame.grid).into_vec()
        });
        let kept = KEPT_DETAIL.get(frame.level as usize).unwrap_or(&1.0);
        for cell in 0..given.len() {
            // Each level sharpens a plain's edge, which interpolation would leave as wide as the level that laid it out.
            plains[cell] = smoothstep(0.1, 0.9, plains[cell]);
            detail[cell] = given[cell] - detail[cell];
            ground[cell] += kept * detail[cell] * (1.0 - plains[cell]);
        }
        Self { ground, detail, built, plains, cuts, owed }
    }
}

/// The coarser level's cells from which the grid is interpolated.
fn source_grid(frame: &Frame) -> Grid {
    Grid::cover(frame.grid.area(), 2.0 * frame.grid.step).grow(2)
}

/// The coarser level's links and lakes that are in the grid, in an order that every tile shares.
fn inherited(frame: &Frame, coarser: &[&Legacy]) -> (Vec<Link>, Vec<Lake>) {
    let all = coarser.iter().flat_map(|legacy| &legacy.links);
    let mut links: Vec<&Link> = all.filter(|link| frame.holds(frame.grid, link.from.spot)).collect();
    links.sort_unstable_by_key(|link| (link.key, link.from.spot.to_array()));
    let all = coarser.iter().flat_map(|legacy| &legacy.lakes);
    let mut lakes: Vec<Lake> =
        all.filter(|lake| !lake.bounds.intersect(frame.grid.area()).is_empty()).cloned().collect();
    lakes.sort_by_key(|lake| (lake.key, lake.shore[0].to_array()));
    lakes.dedup_by_key(|lake| (lake.key, lake.shore[0]));
    (links.into_iter().copied().collect(), lakes)
}

/// The share of what is still due that a level cuts. Little is cut while cells are wide, since valleys are narrower than
/// the land that they drain.
fn cut_share(frame: &Frame) -> f32 {
    let by_step = 0.5 / (1.0 + frame.step / 6000.0);
    by_step.max(1.0 / (frame.level + 1) as f32)
}

/// Lowers each floor toward its water. Returns the links and the lakes' banks, each with how far its two ends sank.
fn lower(frame: &Frame, links: Vec<Link>, lakes: &mut [Lake]) -> Vec<(Link, [f32; 2])> {
    let share = cut_share(frame);
    let sink = |floor: &mut f32, water: f32| {
        let before = std::mem::replace(floor, lerp(water, *floor, 1.0 - share));
        before - *floor
    };
    let mut strokes = Vec::with_capacity(links.len());
    for mut link in links {
        let cuts = [&mut link.from, &mut link.to].map(|node| sink(&mut node.floor, node.water));
        strokes.push((link, cuts));
    }
    for lake in lakes {
        let cut = sink(&mut lake.floor, lake.water);
        strokes.extend(lake.banks(frame).into_iter().map(|bank| (bank, [cut; 2])));
    }
    strokes
}

/// Adds bumps that go with the slope, so that no hillside is a plane, and returns them.
fn roughen(frame: &Frame, ground: &mut [f32], plains: &[f32]) -> Vec<f32> {
    let mut bumps = vec![0.0; ground.len()];
    let (smooth, [columns, rows]) = (ground.to_vec(), frame.zone(usize::MAX));
    for (row, column) in rows.flat_map(|row| columns.clone().map(move |column| (row, column))) {
        let cell = row * frame.grid.width + column;
        let rise = frame.slope(&smooth, cell).min(0.6) * frame.step;
        bumps[cell] = BUMPS * rise * (1.0 - plains[cell]) * signed(frame.key(column, row).with(0));
        ground[cell] += bumps[cell];
    }
    bumps
}
