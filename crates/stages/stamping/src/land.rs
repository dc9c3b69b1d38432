//! Joins the biomes' reliefs into one ground, and decides which biome wins where.

use ecotone_core::math::smoothstep;
use ecotone_core::{Context, Error, Field, Grid, Handle, Mix, Raster, Reach, Result, Setup, Weights};
use ecotone_sampling::{Noise, blur};

use crate::coast::Islands;
use crate::relief::{Relief, fourth_power, fourth_root};
use crate::shapes::{Images, Library};
use crate::{Stamps, StampsSection};

/// The areas are read at this multiple of the resolution. They only place centres and are then blurred.
const AREA_STEPS: f64 = 8.0;

struct Biome {
    base: f32,
    roughness: f32,
    relief: Relief,
    /// Varies the claim, so that borders wander on level ground too.
    fringe: Noise,
}

pub(crate) struct Land {
    settings: Stamps,
    areas: Handle<Weights>,
    biomes: Vec<Biome>,
    island: Option<Islands>,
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

impl Land {
    pub(crate) fn new(mut settings: Stamps, setup: &mut Setup<'_>) -> Result<(Self, Library)> {
        let (legend, seed) = (setup.legend(&settings.biomes), setup.seed());
        let world = setup.world();
        settings.resolution = world.fit(settings.resolution);
        let sections = setup.sections::<Stamps>(&legend)?;
        if sections.iter().all(Option::is_none) {
            setup.warn(Error::new("no biome has a section under this stage's name, so the ground is flat"));
        }
        let mut library = Library::new(seed.child("shapes"));
        let mut biomes = Vec::new();
        for (name, section) in legend.names().zip(sections) {
            let (section, seed) = (section.unwrap_or_default(), seed.child("biomes").child(name));
            check(&section, settings.resolution, setup, name)?;
            let shapes = section.stamps.iter().enumerate().map(|(index, stamp)| {
                library.add(&stamp.shape, setup, |error| {
                    error.at(format!("stamps[{index}].shape")).in_biome(name)
                })
            });
            let shapes = shapes.collect::<Result<_>>()?;
            let (base, roughness, fringe) = (
                section.base,
                section.roughness,
                Noise::fbm(seed.key("fringe"), 240.0, 5).wrapping(world.wrap),
            );
            biomes.push(Biome {
                base,
                roughness,
                fringe,
                relief: Relief::new(seed.key("stamps"), world.wrap, section, shapes),
            });
        }
        let island =
            settings.coast.as_ref().map(|coast| Islands::new(coast, setup.world(), seed.child("coast")));
        let reach = biomes.iter().map(|biome| biome.relief.reach()).fold(settings.transition, f64::max);
        let land = Self {
            areas: setup.read(
                &settings.biomes,
                Reach::metres(reach).plus_samples(6).coarse(world.fit(AREA_STEPS * settings.resolution)),
            ),
            island: island.transpose().map_err(|error| error.at("coast"))?,
            warps: ["east", "north"].map(|axis| Noise::fbm(seed.key(axis), 420.0, 3).wrapping(world.wrap)),
            bumps: Noise::fbm(seed.key("bumps"), 48.0, 4).wrapping(world.wrap),
            settings,
            biomes,
        };
        Ok((land, library))
    }

    pub(crate) fn make(&self, images: &Images, context: &Context<'_>) -> (Field, Weights) {
        let grid = context.grid().undersampled(self.settings.resolution);
        let contenders = self.contenders(images, grid, context);
        let softness = self.settings.softness;
        let mixes = Raster::from_rows(grid, |number, row| {
            let scores: Vec<(u16, &[f32])> =
                contenders.iter().map(|it| (it.class, it.score.row(number))).collect();
            let mut best = vec![0.0; row.len()];
            for (_, scores) in &scores {
                best.iter_mut()
                    .zip(*scores)
                    .for_each(|(best, score)| *best = if score > best { *score } else { *best });
            }
            // The edge starts no lower than 0, so a biome with no area and no stamp here has no share.
            let edges: Vec<f32> = best.iter().map(|best| (best - softness).max(0.0)).collect();
            // How many biomes are over the edge, and the sum of their numbers.
            let mut rivals = vec![[0_u32; 2]; row.len()];
            for (class, scores) in &scores {
                for (([count, sum], score), edge) in rivals.iter_mut().zip(*scores).zip(&edges) {
                    (*count, *sum) = (
                        *count + u32::from(score > edge),
                        *sum + u32::from(score > edge) * u32::from(*class),
                    );
                }
            }
            for (column, mix) in row.iter_mut().enumerate() {
                let share = |(class, scores): &(u16, &[f32])| {
                    (*class, smoothstep(edges[column], best[column], scores[column]))
                };
                *mix = match rivals[column] {
                    [1, class] => Mix::pure(class as u16),
                    _ => Mix::new(
                        scores.iter().filter(|(_, scores)| scores[column] >= edges[column]).map(share),
                    ),
                };
            }
        });

        let fine = context.grid();
        let coarse = Weights::new(context.get(self.areas).legend().clone(), mixes.clone());
        let weights = if context.wants(1) { coarse.resample(fine) } else { Weights::default() };
        if !context.wants(0) {
            return (Field::default(), weights);
        }

        // Absent biomes would add only zeros to these sums, so it does not matter which are left out.
        let zero = Field::new(grid, vec![0.0; grid.len()]);
        let (mut base, mut raised, mut lowered) = (zero.clone(), zero.clone(), zero);
        for Contender { class, biome, share, relief, .. } in &contenders {
            base = base.zip(share, |sum, share| sum + share * biome.base);
            raised = raised.zip(relief, |sum, relief| sum + fourth_power(relief.max(0.0)));
            // Hollows end with their biome, so that marsh pools do not pit the meadow next door.
            if relief.bounds_of(|relief| relief < 0.0).is_some() {
                let hollows = relief
                    .zip(&mixes, |relief, mix| if relief < 0.0 { relief * mix.share(*class) } else { 0.0 });
                lowered = lowered.zip(&hollows, |sum, hollow| sum + hollow);
            }
        }
        let relief = raised.zip(&lowered, |raised, lowered| fourth_root(raised) + lowered);
        let height = match &self.island {
            Some(island) => island.ground(&base, &relief, context.simd()),
            None => base.zip(&relief, |base, relief| base + relief),
        };

        let roughness = coarse.mean(|class| self.biomes[usize::from(class)].roughness);
        let parts =
            [&height.resample(fine), &self.bumps.field(fine, context.simd()), &roughness.resample(fine)];
        (
            Field::combine(parts, context.simd(), |[height, bump, roughness]| height + bump * roughness),
            weights,
        )
    }

    fn contenders(&self, images: &Images, grid: Grid, context: &Context<'_>) -> Vec<Contender<'_>> {
        let (areas, simd) = (context.get(self.areas), context.simd());
        let warps = self.warps.each_ref().map(|warp| warp.field(grid, simd));
        let coarse = grid.undersampled(areas.mixes().grid().step);
        // Stamps reach much further than the blur does.
        let near = areas.mixes().view(coarse.grow((self.settings.transition / coarse.step) as usize));
        let present = self.biomes.iter().zip(0..).zip(areas.present()).filter(|(_, present)| *present);
        let contenders = present.filter_map(|((biome, class), _)| {
            let area = near.map(|mix| mix.share(class));
            let blurred = |radius: f64| blur(&area, coarse, radius, simd);
            let share = blurred(self.settings.transition);
            let relief = biome.relief.raise(class, areas, images, &warps, simd);
            let zero = || Field::new(grid, vec![0.0; grid.len()]);
            if share.bounds_of(|share| share != 0.0).is_none() {
                let score = relief.as_ref()?.map(|relief| relief.max(0.0));
                return Some(Contender { class, biome, score, share: zero(), relief: relief? });
            }
            let (share, relief) = (share.resample(grid), relief.unwrap_or_else(zero));
            let claim = blurred(self.settings.transition / 2.0)
                .resample(grid)
                .zip(&biome.fringe.down_to(2.0 * grid.step).field(grid, simd), |share, fringe| {
                    share.max(0.0) * self.settings.claim * (1.0 + 0.9 * fringe)
                });
            Some(Contender {
                class,
                biome,
                score: claim.zip(&relief, |claim, relief| claim + relief.max(0.0)),
                share,
                relief,
            })
        });
        contenders.collect()
    }
}

fn check(section: &StampsSection, resolution: f64, setup: &mut Setup<'_>, biome: &str) -> Result<()> {
    let largest = section.stamps.iter().map(|stamp| stamp.size.max).fold(0.0, f64::max);
    for (index, stamp) in section.stamps.iter().enumerate() {
        let blame = |message: String| Error::new(message).at(format!("stamps[{index}].size")).in_biome(biome);
        // Every size is scattered as far out as the largest stamp reaches.
        if largest > 500.0 * stamp.size.min * section.spacing {
            return Err(blame(format!(
                "these are too small beside stamps of {largest} m; put them in a `Stamps` stage of their own, and add the two"
            )));
        }
        if stamp.size.min < 12.0 * resolution {
            setup.warn(blame(format!("stamps this small lose their shape at the stage's `resolution` of {resolution} m; make that finer")));
        }
    }
    Ok(())
}
