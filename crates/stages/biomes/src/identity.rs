//! What makes one instance of a biome differ from the next: its name and its choices.

use std::collections::BTreeMap;

use ecotone_core::{BiomeInstance, Error, Range, Result, settings};
use ecotone_placement::invent_name;

/// The most combinations of options that a biome may have.
const MAX_COMBINATIONS: usize = 100_000;

/// How a biome's instances differ from one another.
#[settings]
pub(crate) struct Character {
    /// Patterns for names, in which `{}` stands for an invented word, such as `"Forest of {}"`.
    /// Without any, the word and the biome's name.
    #[setting(default = [])]
    names: Vec<String>,
    /// Groups of weighted options, such as `{"tree": {"oak": 3, "pine": 1}}`. Each instance picks one
    /// of each group. An item asks for one with the need `Instance(of: .., chose: "oak")`.
    #[setting(default = "{}", min = 0, max = 1000000)]
    options: BTreeMap<String, BTreeMap<String, f32>>,
    /// Pairs of options that no instance picks together.
    #[setting(default = [], labels = ["option", "with option"])]
    never: Vec<(String, String)>,
    /// Each instance draws its density from this.
    #[setting(default = 1, min = 0, max = 1)]
    density: Range,
}

/// A [`Character`], ready to draw from.
pub(crate) struct Identity {
    patterns: Vec<String>,
    /// Each allowed combination of options, by group, with its weight.
    combinations: Vec<(BTreeMap<String, String>, f32)>,
    density: Range,
}

impl Identity {
    pub(crate) fn new(biome: &str, character: Option<Character>) -> Result<Self> {
        let plain = Character {
            names: Vec::new(),
            options: BTreeMap::new(),
            never: Vec::new(),
            density: Range::new(1.0, 1.0),
        };
        let Character { mut names, options, never, density } = character.unwrap_or(plain);
        let known = || options.values().flat_map(BTreeMap::keys).map(String::as_str);
        if let Some(stranger) =
            never.iter().flat_map(|(a, b)| [a, b]).find(|option| known().all(|known| known != *option))
        {
            return Err(Error::unknown("option", stranger, known()).at("never"));
        }
        if options.values().fold(1, |count, group| group.len().saturating_mul(count)) > MAX_COMBINATIONS {
            return Err(Error::new(format!("they make over {MAX_COMBINATIONS} combinations")).at("options"));
        }
        let mut combinations = vec![(BTreeMap::new(), 1.0)];
        for (group, weights) in &options {
            let total: f32 = weights.values().sum();
            let extend = |(chosen, weight): &(BTreeMap<String, String>, f32),
                          (option, own): (&String, &f32)| {
                let clash = |held: &String| {
                    never.iter().any(|(a, b)| (a, b) == (held, option) || (b, a) == (held, option))
                };
                let longer = chosen.clone().into_iter().chain([(group.clone(), option.clone())]).collect();
                (*own > 0.0 && !chosen.values().any(clash)).then_some((longer, weight * own / total))
            };
            combinations = combinations
                .iter()
                .flat_map(|held| weights.iter().filter_map(|option| extend(held, option)))
                .collect();
        }
        if combinations.is_empty() {
            return Err(Error::new(
                "it is impossible to pick one of each group, given their weights and `never`",
            )
            .at("options"));
        }
        names.extend(names.is_empty().then(|| format!("{{}} {biome}")));
        Ok(Self { patterns: names, combinations, density })
    }

    pub(crate) fn options(&self) -> std::collections::BTreeSet<&String> {
        self.combinations.iter().flat_map(|(chosen, _)| chosen.values()).collect()
    }

    /// The instance with an id: its name, its choices and its density.
    pub(crate) fn instance(&self, id: u64, class: u16) -> BiomeInstance {
        let mut instance = BiomeInstance::default();
        (instance.id, instance.class) = (id, class);
        let (seed, weights) = (instance.seed(), self.combinations.iter().map(|(_, weight)| *weight));
        instance.name = invent_name(seed.key("name"), &self.patterns);
        instance.choices = self.combinations[seed.key("choices").pick(weights).unwrap_or(0)].0.clone();
        instance.density = self.density.at(seed.key("density").unit()) as f32;
        instance
    }
}
