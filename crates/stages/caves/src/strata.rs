//! Which rock lies where: folded beds, hard and soft, and the biomes' borders through them.

use ecotone_core::math::{floor, lerp};
use ecotone_core::{Field, Grid, Key, Mix, Raster, Stack, Weights};

/// The metres from one bed to the next.
const BED: f32 = 7.0;
/// The metres from one of a biome's tongues to the next.
const TONGUE: f32 = 2.5;
/// The most metres that the beds are folded up or down.
pub(crate) const FOLD: f32 = 13.0;

/// A random number for each layer of some thickness, through the heights that one level can be folded to.
struct Draws {
    first: f32,
    values: [f32; 16],
}

impl Draws {
    fn new(key: Key, z: f32, thickness: f32) -> Self {
        let first = floor(f64::from((z - FOLD) / thickness)) - 1;
        let values = std::array::from_fn(|at| key.with((first + at as i64) as u64).unit());
        Self { first: z / thickness - first as f32, values }
    }

    /// The layer that lies so many layers under the level, and the share of the way up it.
    #[inline(always)]
    fn locate(&self, under: f32) -> (usize, f32) {
        let place = self.first - under;
        (place as i32 as usize & 15, place - place as i32 as f32)
    }
}

/// The beds that one level cuts.
pub(crate) struct Beds(Draws);

impl Beds {
    pub(crate) fn new(key: Key, z: f32) -> Self {
        Self(Draws::new(key, z, BED))
    }

    /// Where the beds are lifted by `fold` metres: the share of the way up a soft one. It is 1 or more in a hard one.
    #[inline(always)]
    pub(crate) fn softness(&self, fold: f32) -> f32 {
        let (bed, up) = self.0.locate(fold * (1.0 / BED));
        let share = self.0.values[bed] - 0.2;
        // A thinner one would fall between samples.
        if share > 0.25 { up / share } else { 1.0 }
    }
}

/// The biomes' borders over one grid. They are worked out at the weights' own step, and only refined where they pass.
pub(crate) struct Borders<'a> {
    weights: &'a Stack<Weights>,
    keys: &'a [Key],
    /// The beds' lift at the weights' samples around the grid.
    fold: Field,
    /// For each column and for each row of the grid: the samples on each side, and the share of the way between.
    taps: [Vec<([usize; 2], f32)>; 2],
}

impl<'a> Borders<'a> {
    pub(crate) fn new(
        weights: &'a Stack<Weights>,
        keys: &'a [Key],
        grid: Grid,
        fold: impl Fn(Grid) -> Field,
    ) -> Self {
        let coarse = Grid::cover(grid.area(), weights.levels().step).grow(1);
        Self { weights, keys, fold: fold(coarse), taps: grid.among(coarse) }
    }

    /// The biome whose rock is at each sample of a level, a row at a time. Each is favoured in some beds, so across
    /// a border two rocks interleave in tongues.
    pub(crate) fn fill(&self, z: f64, biomes: &mut [u16]) {
        let (coarse, (slices, w)) = (self.fold.grid(), self.weights.around(z));
        let [under, over] = slices.map(|slice| slice.mixes().view(coarse));
        let mut draws: Vec<Option<Draws>> = self.keys.iter().map(|_| None).collect();
        let mixes = Raster::from_rows(coarse, |row, mixes: &mut [Mix]| {
            let spots = under.row(row).iter().zip(over.row(row)).zip(self.fold.row(row));
            for (mix, ((under, over), fold)) in mixes.iter_mut().zip(spots) {
                let is_sure =
                    |mix: &Mix| mix.dominant() == under.dominant() && mix.iter().take(1).all(|it| it.1 > 0.8);
                if is_sure(under) && is_sure(over) {
                    *mix = Mix::pure(under.dominant());
                    continue;
                }
                *mix = Mix::new(under.lerp(*over, w).iter().map(|(class, share)| {
                    let own = usize::from(class);
                    let draws =
                        draws[own].get_or_insert_with(|| Draws::new(self.keys[own], z as f32, TONGUE));
                    let (tongue, up) = draws.locate(fold / TONGUE);
                    (class, share * (0.35 + lerp(draws.values[tongue], draws.values[(tongue + 1) & 15], up)))
                }));
            }
        });
        let (width, mut first) = (self.taps[0].len(), 0);
        for rows in self.taps[1].chunk_by(|a, b| a.0 == b.0) {
            let mut start = 0;
            let [south, north] = rows[0].0.map(|row| mixes.row(row));
            for columns in self.taps[0].chunk_by(|a, b| a.0 == b.0) {
                let [west, east] = columns[0].0;
                let corners = [south[west], south[east], north[west], north[east]];
                let parts =
                    biomes[first * width + start..].chunks_mut(width).map(|row| &mut row[..columns.len()]);
                start += columns.len();
                if corners.iter().all(|mix| mix.dominant() == corners[0].dominant()) {
                    parts.take(rows.len()).for_each(|part| part.fill(corners[0].dominant()));
                    continue;
                }
                // Where a border passes, the corners' biomes contend, each with its share at every corner.
                let rivals = corners.map(|own| corners.map(|mix| mix.share(own.dominant())));
                for (part, (_, v)) in parts.zip(rows) {
                    let ends = rivals.map(|[a, b, c, d]| [lerp(a, c, *v), lerp(b, d, *v)]);
                    for (biome, (_, u)) in part.iter_mut().zip(columns) {
                        let shares = ends.map(|[west, east]| lerp(west, east, *u));
                        let best =
                            (1..4).fold(0, |best, at| if shares[at] > shares[best] { at } else { best });
                        *biome = corners[best].dominant();
                    }
                }
            }
            first += rows.len();
        }
    }
}
