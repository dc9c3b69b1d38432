//! The `Stamps` stage: it joins the biomes' reliefs into one ground, and decides which biome wins where.
//!
//! The ground is `base + relief + bumps`. The base is the mean of the biomes' own over their blurred areas, and the
//! relief is the smooth maximum of their stamps. A biome's score is its stamps' height plus `claim` times its share of
//! the area, and the biomes that score within `softness` of the best are mixed.

use ecotone_core::math::smoothstep;
use ecotone_core::{
    Context, Error, Field, Grid, Handle, Input, Job, Mix, Raster, Reach, Result, Role, Setup, Simd, Stage,
    Weights, settings,
};
use ecotone_sampling::{Noise, blur};

use crate::coast::{Coast, Islands};
use crate::relief::Relief;
use crate::section::StampsSection;
use crate::shapes::Library;
use crate::smooth_max::{fourth_power, fourth_root};

/// The areas are read at this multiple of the resolution. They only place centres and are then blurred.
const AREA_STEPS: f64 = 8.0;
/// The share by which noise varies a biome's claim. Under 1, the claim never vanishes.
const FRINGE: f32 = 0.9;
/// The metres of the longest bends in borders, in stamps, and between bumps. Tuned by eye.
const FRINGE_WAVELENGTH: f64 = 240.0;
const WARP_WAVELENGTH: f64 = 420.0;
const BUMP_WAVELENGTH: f64 = 48.0;
/// A biome's largest stamp may be this many times the spacing of its smallest.
const MAX_SIZE_RATIO: f64 = 500.0;
/// A stamp with fewer samples than this across it loses its shape.
const MIN_SAMPLES_ACROSS: f64 = 12.0;
/// The numbers of the outputs.
const HEIGHT: usize = 0;
const BIOMES: usize = 1;

/// Raises the ground with each biome's heightmap stamps, and redraws the biomes to follow it.
///
/// A stamp's centre lies in its biome's area, and the stamp overflows it. Each spot then goes to the
/// biome whose stamps stand highest there, counting `claim` for the biome whose area it is.
#[settings]
pub(crate) struct Stamps {
    /// The biomes' areas, from any layout.
    biomes: Input<Weights>,
    /// The metres of height that another biome's stamps need, to take ground from a biome's own area.
    #[setting(default = 30, min = 0.01, max = 100000)]
    claim: f32,
    /// Biomes mix where they come within this many metres of height of winning.
    #[setting(default = 12, min = 0.01, max = 100000)]
    softness: f32,
    /// How far to each side of a border one biome's `base` turns into the next one's, in metres.
    #[setting(default = 240, min = 0, max = 4000)]
    transition: f64,
    /// Makes a finite world an island, and an endless one with `regions` an archipelago.
    coast: Option<Coast>,
    /// Metres between the spots at which stamps are read. Finer samples are interpolated, then roughened.
    #[setting(default = 4, min = 0.01, max = 1000)]
    resolution: f64,
}

impl Stage for Stamps {
    type Output = (Field, Weights);
    type Section = StampsSection;

    const VERSION: Option<u32> = Some(2);
    const OUTPUTS: &'static [&'static str] = &["height", "biomes"];
    const ROLES: &'static [Option<Role>] = &[Some(Role::Ground), Some(Role::Biomes)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>> {
        let legend = setup.legend(&self.biomes);
        let mut library = Library::new(setup.seed().child("shapes"));
        let stamper = Stamper::new(self, &mut library, setup)?;
        Ok(Job::area(move |context| Ok(stamper.make(&library, context))).with_legend(legend))
    }
}

struct Biome {
    base: f32,
    roughness: f32,
    relief: Relief,
    /// Varies the claim, so that borders wander on level ground too.
    fringe: Noise,
}

impl Biome {
    /// Adds its shapes to the library.
    fn new(name: &str, section: StampsSection, library: &mut Library, setup: &mut Setup<'_>) -> Result<Self> {
        let seed = setup.seed().child("biomes").child(name);
        let wrap = setup.world().wrap;
        let mut shapes = Vec::new();
        for (index, stamp) in section.stamps.iter().enumerate() {
            let blame = |error: Error| error.at(format!("stamps[{index}].shape")).in_biome(name);
            shapes.push(library.add(&stamp.shape, setup, blame)?);
        }
        Ok(Self {
            base: section.base,
            roughness: section.roughness,
            fringe: Noise::fbm(seed.key("fringe"), FRINGE_WAVELENGTH, 5).wrapping(wrap),
            relief: Relief::new(seed.key("stamps"), wrap, section, shapes),
        })
    }
}

/// The stage, ready to run.
struct Stamper {
    settings: Stamps,
    areas: Handle<Weights>,
    biomes: Vec<Biome>,
    islands: Option<Islands>,
    /// Bends every stamp a little, so that no two are alike.
    warps: [Noise; 2],
    bumps: Noise,
}

/// A biome that has a part in one request.
struct Contender<'a> {
    class: u16,
    biome: &'a Biome,
    /// Its blurred share of the areas.
    share: Field,
    relief: Field,
    score: Field,
}

impl Stamper {
    fn new(mut settings: Stamps, library: &mut Library, setup: &mut Setup<'_>) -> Result<Self> {
        let legend = setup.legend(&settings.biomes);
        let seed = setup.seed();
        let world = setup.world();
        settings.resolution = world.fit(settings.resolution);
        let sections = setup.sections::<Stamps>(&legend)?;
        if sections.iter().all(Option::is_none) {
            setup.warn(Error::new("no biome has a section under this stage's name, so the ground is flat"));
        }
        let mut biomes = Vec::new();
        for (name, section) in legend.names().zip(sections) {
            let section = section.unwrap_or_default();
            check(&section, settings.resolution, setup, name)?;
            biomes.push(Biome::new(name, section, library, setup)?);
        }
        let islands = settings.coast.as_ref().map(|coast| Islands::new(coast, world, seed.child("coast")));
        let reach = biomes.iter().map(|biome| biome.relief.reach()).fold(settings.transition, f64::max);
        let reach = Reach::metres(reach).plus_samples(6).coarse(world.fit(AREA_STEPS * settings.resolution));
        Ok(Self {
            areas: setup.read(&settings.biomes, reach),
            islands: islands.transpose().map_err(|error| error.at("coast"))?,
            warps: ["east", "north"]
                .map(|axis| Noise::fbm(seed.key(axis), WARP_WAVELENGTH, 3).wrapping(world.wrap)),
            bumps: Noise::fbm(seed.key("bumps"), BUMP_WAVELENGTH, 4).wrapping(world.wrap),
            settings,
            biomes,
        })
    }

    fn make(&self, library: &Library, context: &Context<'_>) -> (Field, Weights) {
        let fine = context.grid();
        let grid = fine.undersampled(self.settings.resolution);
        let simd = context.simd();
        let areas = context.get(self.areas);
        let contenders = self.contenders(areas, library, grid, simd);
        let mixes =
            Raster::from_rows(grid, |number, row| mix_row(&contenders, number, self.settings.softness, row));
        let winners = Weights::new(areas.legend().clone(), mixes);

        let weights = if context.wants(BIOMES) { winners.resample(fine) } else { Weights::default() };
        if !context.wants(HEIGHT) {
            return (Field::default(), weights);
        }
        let smooth = self.smooth_ground(&contenders, winners.mixes(), simd);
        let roughness = winners.mean(|class| self.biomes[usize::from(class)].roughness);
        let parts = [&smooth.resample(fine), &self.bumps.field(fine, simd), &roughness.resample(fine)];
        (Field::combine(parts, simd, |[height, bump, roughness]| height + bump * roughness), weights)
    }

    /// The biomes that have some area or some stamp on a grid.
    fn contenders(&self, areas: &Weights, library: &Library, grid: Grid, simd: Simd) -> Vec<Contender<'_>> {
        let transition = self.settings.transition;
        let warps = self.warps.each_ref().map(|warp| warp.field(grid, simd));
        let coarse = grid.undersampled(areas.mixes().grid().step);
        // Stamps reach much further than the blur does.
        let near = areas.mixes().view(coarse.grow((transition / coarse.step) as usize));

        let present = self.biomes.iter().zip(0..).zip(areas.present()).filter(|(_, present)| *present);
        let stamps: Vec<_> = present
            .map(|((biome, class), _)| (biome, class, biome.relief.discs(class, areas, grid, simd)))
            .collect();
        library.prepare(
            stamps.iter().flat_map(|(biome, _, discs)| discs.iter().map(|it| biome.relief.pick(it))),
        );

        let mut contenders = Vec::new();
        for (biome, class, discs) in stamps {
            let area = near.map(|mix| mix.share(class));
            let share = blur(&area, coarse, transition, simd);
            let relief = biome.relief.raise(&discs, library, &warps, simd);
            if share.bounds_of(|share| share != 0.0).is_some() {
                let relief = relief.unwrap_or_else(|| zeros(grid));
                let claim =
                    self.claim(biome, &blur(&area, coarse, transition / 2.0, simd).resample(grid), simd);
                let score = claim.zip(&relief, |claim, relief| claim + relief.max(0.0));
                contenders.push(Contender { class, biome, share: share.resample(grid), relief, score });
            } else if let Some(relief) = relief {
                // Only its stamps reach this far.
                let score = relief.map(|relief| relief.max(0.0));
                contenders.push(Contender { class, biome, share: zeros(grid), relief, score });
            }
        }
        contenders
    }

    /// The metres that a biome scores for its `share` of the area.
    fn claim(&self, biome: &Biome, share: &Field, simd: Simd) -> Field {
        let grid = share.grid();
        let fringe = biome.fringe.down_to(2.0 * grid.step).field(grid, simd);
        share.zip(&fringe, |share, fringe| share.max(0.0) * self.settings.claim * (1.0 + FRINGE * fringe))
    }

    /// The ground without its bumps, given the biomes that have won each sample.
    fn smooth_ground(&self, contenders: &[Contender<'_>], winners: &Raster<Mix>, simd: Simd) -> Field {
        // Absent biomes would add only zeros to these sums, so it does not matter which are left out.
        let mut base = zeros(winners.grid());
        let mut raised = base.clone();
        let mut lowered = base.clone();
        for Contender { class, biome, share, relief, .. } in contenders {
            base = base.zip(share, |sum, share| sum + share * biome.base);
            raised = raised.zip(relief, |sum, relief| sum + fourth_power(relief.max(0.0)));
            // Hollows end with their biome, so that marsh pools do not pit the meadow next door.
            if relief.bounds_of(|relief| relief < 0.0).is_some() {
                let hollows = relief
                    .zip(winners, |relief, mix| if relief < 0.0 { relief * mix.share(*class) } else { 0.0 });
                lowered = lowered.zip(&hollows, |sum, hollow| sum + hollow);
            }
        }
        let relief = raised.zip(&lowered, |raised, lowered| fourth_root(raised) + lowered);
        match &self.islands {
            Some(islands) => islands.ground(&base, &relief, simd),
            None => base.zip(&relief, |base, relief| base + relief),
        }
    }
}

fn zeros(grid: Grid) -> Field {
    Field::new(grid, vec![0.0; grid.len()])
}

/// The biomes that score over a sample's threshold.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    count: u32,
    /// The sum of their numbers: where there is just one, its number.
    class_sum: u32,
}

/// Mixes the biomes of the row with this number. A biome's weight rises from 0 at a threshold, `softness` under the
/// best score, to 1 at the best. All but the last sweep have no branches, so that they are vectorised.
fn mix_row(contenders: &[Contender<'_>], number: usize, softness: f32, row: &mut [Mix]) {
    let scores: Vec<(u16, &[f32])> = contenders.iter().map(|it| (it.class, it.score.row(number))).collect();
    let mut best = vec![0.0; row.len()];
    for (_, scores) in &scores {
        for (best, score) in best.iter_mut().zip(*scores) {
            *best = if score > best { *score } else { *best };
        }
    }
    // It is no lower than 0, so a biome with no area and no stamp here has no share.
    let thresholds: Vec<f32> = best.iter().map(|best| (best - softness).max(0.0)).collect();

    let mut qualifiers = vec![Qualifiers::default(); row.len()];
    for (class, scores) in &scores {
        for ((qualifiers, score), threshold) in qualifiers.iter_mut().zip(*scores).zip(&thresholds) {
            let qualifies = u32::from(score > threshold);
            qualifiers.count += qualifies;
            qualifiers.class_sum += qualifies * u32::from(*class);
        }
    }
    for (column, mix) in row.iter_mut().enumerate() {
        *mix = match qualifiers[column] {
            Qualifiers { count: 1, class_sum } => Mix::pure(class_sum as u16),
            _ => {
                let threshold = thresholds[column];
                let rivals = scores.iter().filter(|(_, scores)| scores[column] >= threshold);
                Mix::new(
                    rivals
                        .map(|(class, scores)| (*class, smoothstep(threshold, best[column], scores[column]))),
                )
            }
        };
    }
}

/// Refuses stamps that are too small beside the others, and warns of those too small for the resolution.
fn check(section: &StampsSection, resolution: f64, setup: &mut Setup<'_>, biome: &str) -> Result<()> {
    let largest = section.stamps.iter().map(|stamp| stamp.size.max).fold(0.0, f64::max);
    for (index, stamp) in section.stamps.iter().enumerate() {
        let blame = |message: String| Error::new(message).at(format!("stamps[{index}].size")).in_biome(biome);
        // Every size is scattered as far out as the largest stamp reaches.
        if largest > MAX_SIZE_RATIO * stamp.size.min * section.spacing {
            return Err(blame(format!(
                "these are too small beside stamps of {largest} m; put them in a `Stamps` stage of their own, and add the two"
            )));
        }
        if stamp.size.min < MIN_SAMPLES_ACROSS * resolution {
            setup.warn(blame(format!("stamps this small lose their shape at the stage's `resolution` of {resolution} m; make that finer")));
        }
    }
    Ok(())
}
