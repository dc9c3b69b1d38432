//! Why each member can or cannot stand at a spot that is probed.

use ecotone_core::{Instance, Instances, Judge, Verdict};
use ecotone_sampling::{Disc, Sampler};

use crate::item::{Item, Member};
use crate::plan::Plan;
use crate::reasons::{foreign_verdict, hear_weight};
use crate::rules::{Environment, Population};
use crate::terrain::Spacing;

/// A spot that is asked about, and the run that has placed things around it.
pub(crate) struct Probe<'a> {
    pub(crate) point: [f64; 2],
    pub(crate) population: &'a Population,
    pub(crate) plan: &'a Plan,
    pub(crate) spacing: Spacing,
    pub(crate) around: &'a Environment<'a>,
    pub(crate) placed: &'a Instances,
}

impl Probe<'_> {
    /// A verdict for each member. One whose biome is absent gets only that reason, and none if its kind has another here.
    pub(crate) fn verdicts(&self, sampler: &mut Sampler) -> Vec<Verdict> {
        let at = self.around.locate(self.point[0], self.point[1]);
        let mut verdicts = Vec::new();
        for (number, member) in self.population.members.iter().enumerate() {
            let kind = &member.item.kind;
            if self.around.has_biome(member, at) {
                verdicts.push(Verdict::of(kind, |verdict| self.hear_rules(number, sampler, verdict)));
            } else if !self.of_kind(kind).any(|other| self.around.has_biome(other, at)) {
                verdicts
                    .push(foreign_verdict(kind, format!("it is only in {}", self.homes(kind).join(", "))));
            }
        }
        verdicts
    }

    fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Member> {
        self.population.members.iter().filter(move |member| member.item.kind == kind)
    }

    /// The names of the biomes that list a kind.
    fn homes(&self, kind: &str) -> Vec<&str> {
        let mut homes: Vec<&str> = (self.of_kind(kind))
            .filter_map(|member| Some(self.around.biomes?.legend()[usize::from(member.biome?)].name.as_str()))
            .collect();
        homes.dedup();
        homes
    }

    /// Tries a numbered member's smallest disc at the spot.
    fn hear_rules(&self, number: usize, sampler: &mut Sampler, verdict: &mut Verdict) {
        let item = &self.population.members[number].item;
        hear_weight(item.weight, verdict);
        if let Some(strength) = self.cluster_strength(number, sampler).filter(|_| item.weight > 0.0) {
            let place = if strength > 0.0 { "off the middle of its cluster" } else { "outside its clusters" };
            verdict.hear(strength, || place.to_owned());
        }
        let [x, y] = self.point;
        self.population.judge(&Disc::new(x, y, item.spacing.min as f32, number as u32), self.around, verdict);
        verdict.notes.extend(self.rival(item));
    }

    /// `None` for a member that has no clusters.
    fn cluster_strength(&self, number: usize, sampler: &mut Sampler) -> Option<f32> {
        match self.plan.covers.iter().find(|cover| cover.member == number) {
            Some(cover) => cover.cluster_strength(&self.population.members[number], self.point, sampler),
            None => {
                self.plan.passes.iter().find_map(|pass| pass.cluster_strength(number, self.point, sampler))
            }
        }
    }

    /// Names the nearest instance that leaves an item no room at the spot.
    fn rival(&self, item: &Item) -> Option<String> {
        let distance = |it: &Instance| it.distance(self.point[0], self.point[1]);
        let nearest = (self.placed.iter())
            .filter(|it| self.spacing == Spacing::Shared || self.placed.kind(it).name == item.kind)
            .filter(|it| distance(it) < (f64::from(it.spacing) + item.spacing.min) / 2.0)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(format!("{}, {:.1} m away, has taken the room", self.placed.title(nearest), distance(nearest)))
    }
}
