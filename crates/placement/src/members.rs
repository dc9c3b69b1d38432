//! What follows from a stage's items when it is built: their faults, needs, legend and density.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use ecotone_core::{Entry, Error, Legend, Range, Result, Setup};

use crate::{Cluster, Habit, Member, Need, Spacing, Terrain};

/// What decides where a member takes part in the draw.
pub(crate) fn needs(member: &Member, all: &[Member], terrain: Terrain<'_>, spacing: Spacing) -> Vec<Need> {
    let side = |member: &Member| member.mask.map(|mask| mask.half_on());
    let shares_ground = |other: &&Member| {
        other.biome == member.biome && (spacing == Spacing::Shared || other.item.kind == member.item.kind)
    };
    // Members on opposite sides of a mask would take one another's spots, only to be refused there.
    let opposed = all.iter().filter(shares_ground).any(|other| side(other) != side(member));
    let own_side = side(member).zip(terrain.mask).filter(|_| opposed).map(|(within, mask)| Need::Field {
        of: mask.clone(),
        within,
        soft: 0.0,
    });
    member
        .item
        .needs
        .iter()
        .cloned()
        .chain(own_side)
        .chain(member.item.height.map(|within| Need::Height { within, soft: 0.0 }))
        .collect()
}

pub(crate) fn check(member: &Member, setup: &Setup<'_>) -> Result<()> {
    let item = &member.item;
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
    if item.kind.trim().is_empty() {
        return Err(Error::new("a kind needs a name").at("kind"));
    }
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

/// Each variant's number in a legend, and its weight.
pub(crate) type Variants = Vec<(u16, f32)>;

/// An entry for each kind and variant, in order of name, and each member's variants.
pub(crate) fn legend(members: &[Member], habit: &Habit) -> Result<(Legend, Vec<Variants>)> {
    fn variants(member: &Member) -> Vec<((&str, &str), f32)> {
        let kind = member.item.kind.as_str();
        let named: Vec<_> =
            member.item.variants.iter().map(|(name, weight)| ((kind, name.as_str()), *weight)).collect();
        if named.is_empty() { vec![((kind, ""), 1.0)] } else { named }
    }
    let mut entries: BTreeMap<(&str, &str), Entry> = BTreeMap::new();
    for member @ Member { item, .. } in members {
        for (name, _) in variants(member) {
            let entry = entries.entry(name).or_insert_with(|| {
                let mut entry = Entry::new(name.0, item.colour.unwrap_or(habit.colour));
                (entry.variant, entry.width) = (name.1.to_owned(), item.width.unwrap_or((habit.width)(item)));
                entry.look = item.look.unwrap_or(habit.look);
                entry
            });
            entry.collision = entry.collision.max(item.collision * item.scale.max as f32);
        }
    }
    let numbers: BTreeMap<(&str, &str), u16> = entries.keys().copied().zip(0..=u16::MAX).collect();
    let legend = Legend::new(entries.into_values().collect())?;
    let numbered =
        |member| variants(member).into_iter().map(|(name, weight)| (numbers[&name], weight)).collect();
    Ok((legend, members.iter().map(numbered).collect()))
}

/// About how many instances stand on a square metre of the densest biome, and the member that adds most to that.
/// Each of `groups` shares the ground by weight.
pub(crate) fn densest<'a>(
    members: &'a [Member],
    groups: impl Iterator<Item = &'a Vec<usize>>,
    terrain: Terrain<'_>,
) -> Option<(f64, &'a Member)> {
    /// Discs of spacing 1 on a square metre.
    const PACKING: f64 = 0.6;
    let square = |range: Range| range.at(0.5) * range.at(0.5);
    let mut shares: BTreeMap<Option<u16>, Vec<(f64, &Member)>> = BTreeMap::new();
    for group in groups {
        let used = || group.iter().map(|at| &members[*at]).filter(|it| it.item.weight > 0.0);
        let mut ground: BTreeMap<Option<u16>, f64> = BTreeMap::new();
        for Member { item, biome, .. } in used() {
            *ground.entry(*biome).or_default() += f64::from(item.weight) * square(item.spacing);
        }
        for member @ Member { item, biome, mask, .. } in used() {
            let covered = |it: &Cluster| (PACKING * PI * square(it.radius) / square(it.spacing)).min(1.0);
            let kept = f64::from(item.chance)
                * item.cluster.as_ref().map_or(1.0, covered)
                * mask.and(terrain.mask).map_or(1.0, |_| 0.5);
            shares
                .entry(*biome)
                .or_default()
                .push((kept * PACKING * f64::from(item.weight) / ground[biome], member));
        }
    }
    let most = |a: &(f64, &Member), b: &(f64, &Member)| a.0.total_cmp(&b.0);
    let whole = |shares: Vec<(f64, &'a Member)>| {
        Some((shares.iter().map(|it| it.0).sum(), shares.into_iter().max_by(most)?.1))
    };
    shares.into_values().filter_map(whole).max_by(most)
}
