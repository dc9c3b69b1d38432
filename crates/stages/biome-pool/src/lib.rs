//! The `BiomePool` stage.

use ecotone_core::math::libm;
use ecotone_core::{Error, Job, Legend, Pool, Result, Setup, Stage, register_stage, settings};

/// Picks the biomes that this seed's world uses, by weight, from those that the pipeline lists.
#[settings]
pub(crate) struct BiomePool {
    /// How many to pick. Without this, all that have a weight above 0.
    #[setting(min = 1)]
    count: Option<u32>,
    /// Biomes that are always picked. They count toward `count`.
    #[setting(default = [])]
    required: Vec<String>,
    /// Biomes of which exactly one is picked, by weight, such as the kinds of an island's highlands. It counts toward `count`.
    #[setting(default = [])]
    one_of: Vec<String>,
}

/// A biome's part in the draw.
#[settings]
pub(crate) struct PoolSection {
    /// How likely it is to be picked, beside the others.
    #[setting(default = 1, min = 0)]
    weight: f32,
}

impl Stage for BiomePool {
    type Output = Pool;
    type Section = PoolSection;

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Pool>> {
        let biomes = setup.biomes();
        for (field, names) in [("required", &self.required), ("one_of", &self.one_of)] {
            if let Some((index, name)) =
                names.iter().enumerate().find(|(_, name)| biomes.find(name).is_none())
            {
                return Err(Error::unknown("biome", name, biomes.names()).at(format!("{field}[{index}]")));
            }
        }
        // Each biome draws a waiting time of its own, shorter for a greater weight, and the first to
        // arrive are picked. That is a weighted draw in which a new biome displaces at most one other.
        let mut arrivals: Vec<(f32, usize)> = Vec::new();
        for (number, (name, section)) in biomes.names().zip(setup.sections::<Self>(&biomes)?).enumerate() {
            let weight = section.map_or(1.0, |section| section.weight);
            if self.required.iter().any(|required| required == name) {
                arrivals.push((-1.0, number));
            } else if weight > 0.0 {
                arrivals.push((-libm::logf(1.0 - setup.seed().key(name).unit()) / weight, number));
            }
        }
        arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_rival = |number: usize| self.one_of.contains(&biomes[number].name);
        if let Some(first) = arrivals.iter().position(|(_, number)| is_rival(*number)) {
            let (_, winner) = arrivals[first];
            arrivals.retain(|(_, number)| !is_rival(*number));
            arrivals.insert(0, (-1.0, winner));
        }
        let (offered, required) = (arrivals.len(), arrivals.iter().filter(|(time, _)| *time == -1.0).count());
        let count = self.count.map_or(offered, |count| count as usize);
        if offered == 0 {
            return Err(Error::new(
                "there is no biome to pick; list some, with a weight above 0, in the pipeline's `biomes`",
            ));
        }
        if count > offered {
            return Err(Error::new(format!(
                "cannot pick {count} of the {offered} biomes that have a weight above 0"
            ))
            .at("count"));
        }
        if count < required {
            return Err(
                Error::new(format!("{count} is fewer than the {required} required biomes")).at("count")
            );
        }
        arrivals.truncate(count);
        arrivals.sort_by_key(|(_, number)| *number);
        let picked = Legend::new(arrivals.iter().map(|(_, number)| biomes[*number].clone()).collect())?;
        let pool = Pool(picked.clone());
        Ok(Job::area(move |_| Ok(pool.clone())).with_legend(picked))
    }
}

register_stage!(replaceable: BiomePool);
