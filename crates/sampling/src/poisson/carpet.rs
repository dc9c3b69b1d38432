//! Discs of one spacing, cut from ready-made tiles: what ground cover is made of.
//!
//! All tiles have the same discs along their edges, which fit across a join, and each has its own within. So any
//! tile can lie beside any other, and a disc depends on nothing around it.

use std::sync::OnceLock;

use ecotone_core::math::floor;
use ecotone_core::{Key, Range, Rect, Simd, Tiling, Wrap};

use super::class::SizeClass;
use super::disc::Disc;
use super::portions::portions;
use super::sampler::Sampler;

const TILES: usize = 16;
/// A tile's side, in spacings.
const SIDE: f64 = 64.0;
/// Positions are whole numbers of this many to a side.
const UNITS: f64 = 65_536.0;
/// The spacing that tiles are made with, in sides of 64. It allows for rounding their positions.
const MADE_WITH: f64 = 1.0015;
/// The most that a wrapping world may thin a carpet by stretching its tiles.
const MAX_STRETCH: f64 = 1.02;

/// A tile's discs, as units east and north, from the south.
fn tile(number: usize) -> &'static [[u16; 2]] {
    static MADE: [OnceLock<Vec<[u16; 2]>>; TILES] = [const { OnceLock::new() }; TILES];
    static EDGES: OnceLock<Vec<Disc>> = OnceLock::new();
    let (spacing, whole) = (Range::new(MADE_WITH, MADE_WITH), Rect::new(0.0, 0.0, SIDE, SIDE));
    // Discs within this are a spacing from those within the next tile's.
    let inner = whole.grow(-MADE_WITH / 2.0);
    let edges = || {
        let mut sampler = Sampler::new(Simd::best(), Wrap { x: Some(SIDE), y: Some(SIDE) });
        let mut discs = sampler.fill(Key::default(), spacing, whole.grow(MADE_WITH));
        discs.retain(|disc| !inner.contains(disc.x, disc.y));
        discs
    };
    MADE[number].get_or_init(|| {
        let (mut sampler, mut discs) =
            (Sampler::new(Simd::best(), Wrap::default()), EDGES.get_or_init(edges).clone());
        let (class, mut portions) = (SizeClass::of(MADE_WITH), portions(&[(spacing, 1.0)]));
        // The second sampling fills gaps in the first, which makes up for the spacing that a carpet rounds up.
        for (sampling, share) in [(0, 1.0), (1, 0.25)] {
            let key = Key::default().with(number as u64).with(sampling);
            portions[0].chance = share;
            sampler.lattice.lay(sampler.simd, class, class.tiling(Wrap::default()), key, inner, &mut |row| {
                row.offer_among(row.columns(), share, |_| &portions);
            });
            sampler.lattice.settle(sampler.simd, inner, &mut discs);
        }
        discs.retain(|disc| whole.contains(disc.x, disc.y));
        let units = |position: f64| (position * (UNITS / SIDE)) as u16;
        let mut points: Vec<[u16; 2]> = discs.iter().map(|disc| [units(disc.x), units(disc.y)]).collect();
        points.sort_by_key(|[east, north]| (*north, *east));
        points
    })
}

/// Poisson discs of one spacing over a whole world, many times quicker than a [`Sampler`]'s. It has 16 patterns, each
/// 64 spacings wide, so it suits things that are small and many.
#[derive(Clone, Copy, Debug)]
pub struct Carpet {
    key: Key,
    spacing: f32,
    tiling: Tiling,
    /// Where tile 0 starts, in units, so that two carpets do not share their tiles' edges.
    shift: [f64; 2],
}

impl Carpet {
    /// A carpet with this spacing in metres. `None` if the world wraps too soon for whole tiles to fit it closely.
    pub fn new(key: Key, spacing: f64, wrap: Wrap) -> Option<Self> {
        // With nine bits, positions are exact and compress well.
        let rounded = f32::from_bits((spacing as f32).to_bits().next_multiple_of(1 << 15));
        let side = SIDE * f64::from(rounded);
        let tiling = wrap.tiling_of_at_least([side; 2]);
        let shift = [1, 2].map(|axis| f64::from(key.with(axis).bits() as u16));
        let fits = tiling.width.min(tiling.height) >= side
            && tiling.width * tiling.height <= MAX_STRETCH * side * side;
        fits.then(|| Self { key: key.with(0), spacing: spacing as f32, tiling, shift })
    }

    /// A tile's width in metres. An area that is narrower costs as much.
    pub fn tile_width(&self) -> f64 {
        self.tiling.width
    }

    /// Visits each disc whose centre lies in `area`. Their tags are 0, and copies of a disc share its key.
    #[inline(always)]
    pub fn each(&self, area: Rect, mut visit: impl FnMut(Disc)) {
        let (Tiling { width, height, .. }, [east, north]) = (self.tiling, self.shift);
        // A unit to spare on each side outweighs any rounding.
        let tiles = |from: f64, to: f64, side: f64, shift: f64| {
            floor(from / side - (shift + 1.0) / UNITS)..=floor(to / side - (shift - 1.0) / UNITS)
        };
        for row in tiles(area.y0, area.y1, height, north) {
            let y = |units: u16| (row as f64 * UNITS + north + f64::from(units)) * (height / UNITS);
            for column in tiles(area.x0, area.x1, width, east) {
                let (key, west) = (self.tiling.key(self.key, column, row), column as f64 * UNITS + east);
                let points = tile(key.bits() as usize % TILES);
                let [first, end] =
                    [area.y0, area.y1].map(|edge| points.partition_point(|it| y(it[1]) < edge));
                for (number, point) in (first as u64..).zip(&points[first..end.max(first)]) {
                    let x = (west + f64::from(point[0])) * (width / UNITS);
                    if (area.x0 <= x) & (x < area.x1) {
                        visit(Disc {
                            x,
                            y: y(point[1]),
                            spacing: self.spacing,
                            tag: 0,
                            key: key.with(number),
                        });
                    }
                }
            }
        }
    }
}
