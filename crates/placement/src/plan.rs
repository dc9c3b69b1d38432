//! How a stage's discs are laid: which members are sampled together, and which are cut from carpets.

use std::collections::BTreeMap;

use ecotone_core::{Key, Seed, WorldInfo};
use ecotone_sampling::SizeClass;

use crate::coarse::fine_class;
use crate::cover::Cover;
use crate::item::Member;
use crate::members::MemberNeeds;
use crate::pass::Pass;
use crate::terrain::Spacing;

/// The numbers of the members that keep their spacing from one another, under the name that seeds their discs.
pub(crate) type Groups<'a> = BTreeMap<&'a str, Vec<usize>>;

pub(crate) fn groups(members: &[Member], spacing: Spacing) -> Groups<'_> {
    let mut groups = Groups::new();
    for (number, member) in members.iter().enumerate() {
        let name = match spacing {
            Spacing::Shared => "",
            Spacing::WithinKind => &member.item.kind,
        };
        groups.entry(name).or_default().push(number);
    }
    groups
}

/// Each group of members, as one pass or as some covers.
#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) passes: Vec<Pass>,
    pub(crate) covers: Vec<Cover>,
    /// For each pass, whether it has a member of which a square holds only one.
    pub(crate) has_singles: Vec<bool>,
}

impl Plan {
    /// `biome_count` is 0 for a terrain with no biomes.
    pub(crate) fn new(
        members: &[Member],
        needs: &MemberNeeds,
        spacing: Spacing,
        biome_count: usize,
        world: WorldInfo,
        seed: Seed,
    ) -> Self {
        // A kind's clusters are the same in every biome that gives them the same size, so they cross borders.
        let keys: Vec<Key> = members.iter().map(|it| seed.child("clusters").key(&it.item.kind)).collect();
        let mut plan = Self::default();
        for (name, chosen) in groups(members, spacing) {
            let key = seed.child("discs").key(name);
            if spacing == Spacing::WithinKind
                && let Some(covers) = Cover::all(key, members, &keys, &chosen, biome_count, world.wrap)
            {
                plan.covers.extend(covers);
            } else {
                let has_needs = chosen.iter().any(|number| needs.has_any(*number, members));
                plan.has_singles.push(chosen.iter().any(|number| members[*number].single_square().is_some()));
                plan.passes.push(Pass::new(
                    key,
                    members,
                    &keys,
                    &chosen,
                    has_needs,
                    biome_count.max(1),
                    world.wrap,
                ));
            }
        }
        plan
    }

    /// Each size class that needs a coarse map, with how many metres beyond an area that must extend.
    pub(crate) fn reaches(&self, members: &[Member], world: WorldInfo) -> BTreeMap<SizeClass, f64> {
        let mut reaches = BTreeMap::new();
        if !self.covers.is_empty() {
            // Covers go by the fine map, and depend on nothing around them.
            reaches.insert(fine_class(world), 0.0);
        }
        for (class, reach) in self.passes.iter().flat_map(|pass| pass.reaches(members)) {
            let furthest = reaches.entry(class).or_insert(reach);
            *furthest = reach.max(*furthest);
        }
        reaches
    }

    /// The width in metres of the smallest cell that any pass samples.
    pub(crate) fn min_cell(&self, members: &[Member]) -> f64 {
        let classes = self.passes.iter().flat_map(|pass| pass.reaches(members));
        classes.map(|(class, _)| class.cell()).fold(f64::MAX, f64::min)
    }
}
