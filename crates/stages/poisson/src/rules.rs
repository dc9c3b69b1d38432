//! Which biomes may not be neighbours.

use std::collections::BTreeSet;

use ecotone_core::{Error, Legend, Result, Setup, nearest_name};

use crate::SitesSection;

/// Pairs of biomes, by their numbers in the pool, whose cells must not touch.
pub(crate) struct Rules {
    pool: Legend,
    apart: BTreeSet<(u16, u16)>,
}

impl Rules {
    pub(crate) fn new(
        pool: &Legend,
        sections: &[Option<SitesSection>],
        setup: &mut Setup<'_>,
    ) -> Result<Self> {
        let (listed, mut apart) = (setup.biomes(), BTreeSet::new());
        for (own, section) in (0..).zip(sections) {
            for (index, name) in section.iter().flat_map(|section| &section.never_beside).enumerate() {
                apart.extend(pool.find(name).into_iter().flat_map(|other| [(own, other), (other, own)]));
                // A shared biome file may name biomes that this pipeline does not list.
                if listed.find(name).is_none() && nearest_name(name, listed.names()).is_some() {
                    let warning =
                        Error::unknown("biome", name, listed.names()).at(format!("never_beside[{index}]"));
                    setup.warn(warning.in_biome(&pool[usize::from(own)].name));
                }
            }
        }
        let rules = Self { pool: pool.clone(), apart };
        // All cells are joined through their neighbours, so all biomes must be joined through allowed pairs.
        let (mut joined, mut left): (Vec<u16>, Vec<u16>) = rules.classes().partition(|class| *class == 0);
        while let Some(next) =
            left.iter().position(|class| joined.iter().any(|other| !rules.forbids(*class, *other)))
        {
            joined.push(left.remove(next));
        }
        match left.is_empty() {
            true => Ok(rules),
            false => Err(rules.impossible(&format!(
                "nothing may stand between {} and {}",
                rules.list(&joined),
                rules.list(&left)
            ))),
        }
    }

    pub(crate) fn classes(&self) -> std::ops::Range<u16> {
        0..self.pool.len() as u16
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.apart.is_empty()
    }

    pub(crate) fn forbids(&self, a: u16, b: u16) -> bool {
        self.apart.contains(&(a, b))
    }

    /// The biomes that may border every biome. An endless world needs one.
    pub(crate) fn neutral(&self) -> Result<Vec<u16>> {
        let neutral: Vec<u16> =
            self.classes().filter(|a| self.classes().all(|b| !self.forbids(*a, b))).collect();
        match neutral.is_empty() {
            true => Err(self.impossible(
                "an endless or wrapping world needs one biome in the pool that may border all, itself included",
            )),
            false => Ok(neutral),
        }
    }

    pub(crate) fn impossible(&self, reason: &str) -> Error {
        let pairs: Vec<String> = self
            .apart
            .iter()
            .filter(|(a, b)| a <= b)
            .take(12)
            .map(|(a, b)| format!("{} beside {}", self.list(&[*a]), self.list(&[*b])))
            .collect();
        Error::new(format!(
            "the `never_beside` rules are impossible to keep: {reason}. They forbid {}",
            pairs.join(", ")
        ))
    }

    fn list(&self, classes: &[u16]) -> String {
        classes
            .iter()
            .map(|class| format!("`{}`", self.pool[usize::from(*class)].name))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
