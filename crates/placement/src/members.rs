//! What follows from a stage's items when it is built: their faults, needs, legend and density.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use ecotone_core::{Entry, Error, Legend, Range, Rect, Result, Setup};

use crate::item::{Habit, Item, Member};
use crate::kinds::{LegendBuilder, check_kind_name, footprint_sides};
use crate::need::Need;
use crate::terrain::{Spacing, Terrain};

/// About how many discs of spacing 1 the sampler lays on a square metre.
const PACKING: f64 = 0.6;
/// The share of the ground that a mask is taken to leave, since its field is not known yet.
const MASKED_SHARE: f64 = 0.5;

/// The most discs that may have to be laid to choose a square's only instance. That takes a few seconds.
const MAX_DISCS_IN_SQUARE: f64 = 8e6;

/// Refuses a `single` patch whose square holds too many discs of the `group` that share its ground.
pub(crate) fn check_singles(
    members: &[Member],
    group: &[usize],
    biomes: &Legend,
    extent: Rect,
) -> Result<()> {
    let group = || group.iter().map(|at| &members[*at]).filter(|it| it.item.weight > 0.0);
    let closest = group().map(|it| it.item.spacing.at(0.5)).fold(f64::MAX, f64::min);
    let largest = closest * (MAX_DISCS_IN_SQUARE / PACKING).sqrt();
    match group().find(|it| {
        it.single_square()
            .is_some_and(|side| side.min(extent.width()) * side.min(extent.height()) > largest * largest)
    }) {
        Some(member) => {
            let message = format!(
                "among things {closest} m apart, a `single` square is at most {} m; give this kind a wider spacing, in a stage of its own",
                largest.floor()
            );
            Err(member.blame(Error::new(message).at("patch.size"), biomes))
        }
        None => Ok(()),
    }
}

/// Refuses an item that could never be placed as it was meant.
pub(crate) fn check(item: &Item, setup: &Setup<'_>) -> Result<()> {
    Need::check_all(&item.needs, setup)?;
    for (field, range) in
        [("slope", Some(item.slope).filter(|slope| slope.max > 0.0)), ("height", item.height)]
    {
        if let Some(Range { min, .. }) = range.filter(|range| range.min == range.max) {
            return Err(Error::new(format!(
                "no ground is at exactly {min}; give a range, such as `(0, {min})`"
            ))
            .at(field));
        }
    }
    check_kind_name(&item.kind)?;
    item.facing.as_ref().map_or(Ok(()), |facing| facing.check(setup)).map_err(|error| error.at("facing"))?;
    if !item.variants.is_empty() && item.variants.values().all(|weight| *weight == 0.0) {
        return Err(Error::new("at least one variant needs a weight above 0").at("variants"));
    }
    match &item.cluster {
        Some(cluster) if cluster.radius.max > 4.0 * cluster.spacing.min => {
            Err(Error::new("clusters over four times as wide in radius as their spacing merge into one")
                .at("cluster.radius"))
        }
        _ => Ok(()),
    }
}

/// What decides where each member takes part in the draw.
pub(crate) struct MemberNeeds(Vec<Vec<Need>>);

impl MemberNeeds {
    pub(crate) fn new(members: &[Member], terrain: Terrain<'_>, spacing: Spacing) -> Self {
        let lists = members.iter().map(|member| {
            let mut needs = member.item.needs.clone();
            needs.extend(side_of_mask(member, members, terrain, spacing));
            needs.extend(member.item.height.map(|within| Need::Height { within, soft: 0.0 }));
            needs
        });
        Self(lists.collect())
    }

    /// Whether a numbered member has any besides its `height`, for which the plain rules are enough.
    pub(crate) fn has_any(&self, number: usize, members: &[Member]) -> bool {
        self.0[number].len() > usize::from(members[number].item.height.is_some())
    }

    /// Each member's list. `None` unless one [has any](Self::has_any), so that no habitat is read in vain.
    pub(crate) fn lists(&self, members: &[Member]) -> Option<&[Vec<Need>]> {
        (0..members.len()).any(|number| self.has_any(number, members)).then_some(&self.0)
    }
}

/// The need that keeps a member to its own side of the mask, if it shares the ground with one that answers the mask
/// otherwise. Those would take one another's spots, only to be refused there.
fn side_of_mask(member: &Member, all: &[Member], terrain: Terrain<'_>, spacing: Spacing) -> Option<Need> {
    let side = member.mask?.half_on();
    let field = terrain.mask?;
    let is_opposed = all.iter().any(|other| {
        other.biome == member.biome
            && (spacing == Spacing::Shared || other.item.kind == member.item.kind)
            && other.mask.map(|mask| mask.half_on()) != Some(side)
    });
    is_opposed.then(|| Need::Field { of: field.clone(), within: side, soft: 0.0 })
}

/// Each variant's number in a legend, and its weight.
pub(crate) type Variants = Vec<(u16, f32)>;

/// An item's variants and their weights. One that names none has a single nameless one.
fn variants(item: &Item) -> impl Iterator<Item = (&str, f32)> {
    let named = item.variants.iter().map(|(name, weight)| (name.as_str(), *weight));
    named.chain(item.variants.is_empty().then_some(("", 1.0)))
}

/// An entry for each kind and variant, in order of name, and each member's variants.
pub(crate) fn legend(members: &[Member], habit: &Habit) -> Result<(Legend, Vec<Variants>)> {
    let mut kinds = LegendBuilder::default();
    for Member { item, .. } in members {
        for (variant, _) in variants(item) {
            let mut entry = Entry::new(&item.kind, item.colour.unwrap_or(habit.colour));
            entry.variant = variant.to_owned();
            entry.width = item.width.unwrap_or((habit.width)(item));
            entry.look = item.look.unwrap_or(habit.look);
            entry.footprint = footprint_sides(item.footprint);
            kinds.add(entry, item.collision * item.scale.max as f32);
        }
    }
    let legend = kinds.build()?;
    let numbers: BTreeMap<(&str, &str), u16> =
        legend.iter().map(|entry| (entry.name.as_str(), entry.variant.as_str())).zip(0..=u16::MAX).collect();
    let numbered = members.iter().map(|Member { item, .. }| {
        variants(item).map(|(variant, weight)| (numbers[&(item.kind.as_str(), variant)], weight)).collect()
    });
    let numbered = numbered.collect();
    Ok((legend, numbered))
}

/// Instances per square metre, and the member that adds most to them.
type Density<'a> = (f64, &'a Member);

/// The estimated density of the densest biome. Each of `groups` shares the ground by weight.
pub(crate) fn densest<'a>(
    members: &'a [Member],
    groups: impl Iterator<Item = &'a Vec<usize>>,
    terrain: Terrain<'_>,
) -> Option<Density<'a>> {
    let mut by_biome: BTreeMap<Option<u16>, Vec<Density<'a>>> = BTreeMap::new();
    for group in groups {
        let used = group.iter().map(|at| &members[*at]).filter(|it| it.item.weight > 0.0);
        // Counts go by weight, so a member's density is its weight over the weighted sum of the squared spacings.
        let mut room: BTreeMap<Option<u16>, f64> = BTreeMap::new();
        for Member { item, biome, .. } in used.clone() {
            *room.entry(*biome).or_default() += f64::from(item.weight) * square_of_middle(item.spacing);
        }
        for member @ Member { item, biome, .. } in used {
            let density = share_kept(member, terrain) * PACKING * f64::from(item.weight) / room[biome];
            by_biome.entry(*biome).or_default().push((density, member));
        }
    }
    let totals = by_biome.into_values().filter_map(|parts| {
        let total: f64 = parts.iter().map(|(density, _)| density).sum();
        let (_, largest) = parts.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((total, largest))
    });
    totals.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// About what share of a member's discs its chance, its clusters and the mask leave.
fn share_kept(Member { item, mask, .. }: &Member, terrain: Terrain<'_>) -> f64 {
    let in_clusters = item.cluster.as_ref().map_or(1.0, |cluster| {
        (PACKING * PI * square_of_middle(cluster.radius) / square_of_middle(cluster.spacing)).min(1.0)
    });
    let unmasked = if mask.is_some() && terrain.mask.is_some() { MASKED_SHARE } else { 1.0 };
    f64::from(item.chance) * in_clusters * unmasked
}

fn square_of_middle(range: Range) -> f64 {
    range.at(0.5) * range.at(0.5)
}
