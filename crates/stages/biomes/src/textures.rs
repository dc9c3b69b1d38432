//! The `Textures` stage.

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    Colour, Entry, Error, Field, Input, Job, Legend, Mix, Raster, Reach, Result, Role, Setup, Stage, Weights,
    settings,
};
use ecotone_placement::{Habitats, Need};
use ecotone_sampling::Noise;

/// Splat weights for the ground. Among the textures that a spot suits, one is drawn by weight, in coherent patches.
///
/// Where none suits, the ground is `land` or `seabed`, so no sample is bare.
#[settings]
pub(crate) struct Textures {
    /// The heights.
    ground: Input<Field>,
    /// What dry ground has by default.
    #[setting(default = r##"(name: "soil", colour: "#8f8664")"##)]
    land: BaseTexture,
    /// Classes that dry ground has in place of `land`, at full detail, such as the `beds` of `Strata`.
    bedrock: Option<Input<Weights>>,
    /// A mask of where the `bedrock` shows through all the textures, such as `Outcrops` gives.
    bare: Option<Input<Field>>,
    /// What ground under the sea has by default.
    #[setting(default = r##"(name: "seabed", colour: "#b5aa86")"##)]
    seabed: BaseTexture,
    /// The textures that may lie anywhere. Two entries with one name are one texture with two habitats.
    #[setting(default = [])]
    textures: Vec<Texture>,
    /// With this, each biome's section adds textures of its own.
    biomes: Option<Input<Weights>>,
    /// The water's depth, for textures that have the need `Water`.
    #[setting(default_to = [Water])]
    water: Option<Input<Field>>,
    /// Textures that are laid over the others, in order and at full detail, such as roads.
    #[setting(default = [])]
    paint: Vec<Paint>,
    /// The width of a patch, in metres.
    #[setting(default = 70, min = 0.1)]
    patch: f64,
    /// How widely patches mix at their edges; 0 is not at all.
    #[setting(default = 0.5, min = 0, max = 10)]
    blend: f32,
    /// Metres between the spots at which it is worked out. Finer samples are interpolated.
    #[setting(default = 2, min = 0, max = 100000)]
    resolution: f64,
}

/// A texture with no needs.
#[settings]
struct BaseTexture {
    /// Its name in the output.
    name: String,
    /// Its colour in pictures.
    colour: Colour,
}

/// A ground texture and its habitat.
#[settings]
pub(crate) struct Texture {
    /// Its name in the output.
    name: String,
    /// Its colour in pictures.
    colour: Colour,
    /// How much ground it takes, beside the others that suit the same spots.
    #[setting(default = 1, min = 0, max = 1000000)]
    weight: f32,
    /// What it needs of a spot.
    #[setting(default = [])]
    needs: Vec<Need>,
}

/// A texture that a field lays on.
#[settings]
struct Paint {
    /// Its name in the output.
    name: String,
    /// Its colour in pictures.
    colour: Colour,
    /// Its share of each spot, from 0 to 1.
    by: Input<Field>,
}

struct Contender {
    class: u16,
    biome: Option<u16>,
    weight: f32,
    luck: Noise,
}

impl Stage for Textures {
    type Output = Weights;
    type Section = Vec<Texture>;

    const VERSION: Option<u32> = Some(1);
    const ROLES: &'static [Option<Role>] = &[Some(Role::Textures)];

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Weights>> {
        let (world, biomes) =
            (setup.world(), self.biomes.as_ref().map(|biomes| setup.legend(biomes)).unwrap_or_default());
        let sections = (0..)
            .zip(setup.sections::<Self>(&biomes)?)
            .filter_map(|(biome, textures)| Some((Some(biome), textures?)));
        let lists: Vec<(Option<u16>, Vec<Texture>)> =
            [(None, self.textures)].into_iter().chain(sections).collect();
        let all = || {
            lists.iter().flat_map(|(biome, list)| {
                list.iter().enumerate().map(move |(index, texture)| (*biome, index, texture))
            })
        };
        for (biome, index, texture) in all() {
            let blame = |error: Error| match biome {
                Some(biome) => error.at(format!("[{index}]")).in_biome(&biomes[usize::from(biome)].name),
                None => error.at(format!("textures[{index}]")),
            };
            Need::check_all(&texture.needs, setup).map_err(blame)?;
        }
        let bases = [&self.land, &self.seabed].map(|base| Entry::new(&base.name, base.colour));
        let beds = self.bedrock.as_ref().map(|bedrock| setup.legend(bedrock)).unwrap_or_default();
        let mut entries: Vec<Entry> = (beds.iter().cloned())
            .chain(bases)
            .chain(all().map(|(.., texture)| Entry::new(&texture.name, texture.colour)))
            .chain(self.paint.iter().map(|paint| Entry::new(&paint.name, paint.colour)))
            .collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        let legend = Legend::new(entries)?;
        let class = |name: &str| legend.find(name).unwrap_or(0);
        let contenders: Vec<Contender> = all()
            .map(|(biome, _, texture)| Contender {
                class: class(&texture.name),
                biome,
                weight: texture.weight,
                luck: Noise::fbm(setup.seed().key(&texture.name), self.patch, 4).wrapping(world.wrap),
            })
            .collect();

        let (land, seabed, sea) =
            (class(&self.land.name), class(&self.seabed.name), world.sea_level.unwrap_or(f32::MIN));
        let (resolution, own_legend) = (world.fit(self.resolution), legend.clone());
        let reach = Reach::samples(2).coarse(resolution);
        let habitats = Habitats::new(
            setup,
            &self.ground,
            self.water.as_ref(),
            &all().map(|(.., texture)| texture.needs.clone()).collect::<Vec<_>>(),
            reach,
            true,
        );
        let (ground, biomes) =
            (setup.read(&self.ground, reach), self.biomes.as_ref().map(|biomes| setup.read(biomes, reach)));
        let coats: Vec<_> =
            self.paint.iter().map(|it| (class(&it.name), setup.read(&it.by, Reach::NONE))).collect();
        let bedrock = self.bedrock.as_ref().map(|bedrock| setup.read(bedrock, Reach::NONE));
        if self.bare.is_some() && self.bedrock.is_none() {
            return Err(Error::new("give it the `bedrock` that is to show there").at("bare"));
        }
        let bare = self.bare.as_ref().map(|bare| setup.read(bare, Reach::NONE));
        let bed_classes: Vec<u16> = beds.names().map(class).collect();
        let job = Job::area(move |context| {
            let grid = context.grid().undersampled(resolution);
            let (habitat, biomes) =
                (habitats.over(context, grid.area()), biomes.map(|biomes| context.get(biomes)));
            let present = biomes.map(Weights::present).unwrap_or_default();
            let here = contenders
                .iter()
                .enumerate()
                .filter(|(_, it)| it.biome.is_none_or(|biome| present[usize::from(biome)]));
            let here: Vec<_> =
                here.map(|(number, it)| (number, it, it.luck.field(grid, context.simd()))).collect();
            let (ground, biomes) =
                (context.get(ground).view(grid), biomes.map(|biomes| biomes.mixes().view(grid)));
            let mut scores = Vec::new();
            let mixes = Raster::from_rows(grid, |number, row| {
                for (column, mix) in row.iter_mut().enumerate() {
                    let biomes = biomes.as_ref().map(|biomes| biomes.row(number)[column]);
                    let (mut cover, fit) = (0.0_f32, habitat.fits(grid.x(column), grid.y(number)));
                    scores.clear();
                    for (thing, contender, luck) in &here {
                        let share = match contender.biome.zip(biomes) {
                            Some((biome, mix)) if !mix.has(biome) => continue,
                            own => own.map_or(1.0, |(biome, mix)| mix.share(biome)),
                        };
                        let fit = fit(*thing);
                        let fit = share * fit.suits * fit.keeps;
                        if fit * contender.weight > 0.0 {
                            // With a biome's share left out, so that no base shows where two biomes' textures meet.
                            cover = cover.max(fit / share * smoothstep(0.0, 0.3, share));
                            scores.push((contender.class, fit * contender.weight, luck.row(number)[column]));
                        }
                    }
                    let base = if ground.row(number)[column] < sea { seabed } else { land };
                    *mix = draw(&mut scores, self.blend, cover, base);
                }
            });
            let mut mixes = Weights::new(own_legend.clone(), mixes)
                .resample_rounded(context.grid())
                .into_mixes()
                .into_vec();
            // A row gets all its coats while it is in the cache.
            for (number, row) in mixes.chunks_exact_mut(context.grid().width.max(1)).enumerate() {
                if let Some(bare) = bare {
                    coat(row, land, context.get(bare).row(number));
                }
                if let Some(bedrock) = bedrock {
                    let beds = context.get(bedrock).mixes().row(number);
                    for (mix, beds) in row.iter_mut().zip(beds).filter(|(mix, _)| mix.has(land)) {
                        *mix = bared(*mix, land, *beds, &bed_classes);
                    }
                }
                coats.iter().for_each(|(class, by)| coat(row, *class, context.get(*by).row(number)));
            }
            Ok(Weights::new(own_legend.clone(), Raster::new(context.grid(), mixes)))
        });
        Ok(job.with_legend(legend))
    }
}

/// Lays a class over a row by some shares.
fn coat(row: &mut [Mix], class: u16, shares: &[f32]) {
    // Most runs have none, which a vector tells at once.
    for (mixes, shares) in row.chunks_mut(32).zip(shares.chunks(32)) {
        if shares.iter().fold(false, |any, share| any | (*share > 0.0)) {
            for (mix, share) in mixes.iter_mut().zip(shares).filter(|(_, share)| **share > 0.0) {
                *mix = mix.lerp(Mix::pure(class), share.min(1.0));
            }
        }
    }
}

/// A mix with its share of `land` given to some beds. `classes` has each bed's among the textures.
fn bared(mix: Mix, land: u16, beds: Mix, classes: &[u16]) -> Mix {
    if mix == Mix::pure(land) && beds == Mix::pure(beds.dominant()) {
        return Mix::pure(classes[usize::from(beds.dominant())]);
    }
    let beds = beds.iter().map(|(bed, share)| (classes[usize::from(bed)], share * mix.share(land)));
    Mix::summed(mix.iter().filter(|(class, _)| *class != land).chain(beds))
}

/// Shares `cover` among textures, each a class, a weight and its noise, and leaves the rest to `base`.
fn draw(textures: &mut [(u16, f32, f32)], blend: f32, cover: f32, base: u16) -> Mix {
    match textures {
        [] => return Mix::pure(base),
        [(class, ..)] if cover == 1.0 => return Mix::pure(*class),
        _ => textures.iter_mut().for_each(|(_, weight, noise)| *weight = score(*weight, *noise)),
    }
    let best = textures.iter().fold(f32::MIN, |best, (_, score, _)| score.max(best));
    textures.iter_mut().for_each(|(_, score, _)| *score = smoothstep(best - blend, best, *score));
    let total: f32 = textures.iter().map(|(_, share, _)| share).sum();
    Mix::summed(
        textures.iter().map(|(class, share, _)| (*class, cover * share / total)).chain([(base, 1.0 - cover)]),
    )
}

/// The logarithm of a weight plus Gumbel noise. The highest such score wins in proportion to its
/// weight, and as the noise is smooth, the winner holds a patch.
fn score(weight: f32, noise: f32) -> f32 {
    // A logistic curve of this steepness spreads the noise about evenly from 0 to 1.
    let waiting = libm::log1pf(libm::expf(-4.3 * noise));
    libm::logf(weight / waiting)
}
