//! Why each member can or cannot stand at a spot that is probed.

use ecotone_core::{Instance, Instances, Judge, Verdict};
use ecotone_sampling::{Disc, Sampler};

use crate::rules::Surroundings;
use crate::{Member, Placer, Spacing};

impl Placer {
    /// A verdict for each member. One whose biome is absent gets only that reason, and none if its kind has another here.
    pub(crate) fn explain(
        &self,
        spot @ [x, y]: [f64; 2],
        around: &Surroundings<'_>,
        placed: &Instances,
        sampler: &mut Sampler,
    ) -> Vec<Verdict> {
        let (mut verdicts, at) = (Vec::new(), around.locate(x, y));
        for (number, member @ Member { item, .. }) in self.members.iter().enumerate() {
            let kin = self.members.iter().filter(|other| other.item.kind == item.kind);
            let mut verdict = Verdict::of(&item.kind, |_| ());
            if around.has_biome(member, at) {
                verdict.hear(f32::from(item.weight > 0.0), || "its weight is 0".to_owned());
                let clusters = match self.covers.iter().find(|cover| cover.member == number) {
                    Some(cover) => cover.cluster_strength(member, spot, sampler),
                    None => {
                        self.passes.iter().find_map(|it| it.cluster_strength(number, member, spot, sampler))
                    }
                };
                if let Some(strength) = clusters.filter(|_| item.weight > 0.0) {
                    let place =
                        if strength > 0.0 { "off the middle of its cluster" } else { "outside its clusters" };
                    verdict.hear(strength, || place.to_owned());
                }
                let disc = Disc::new(x, y, item.spacing.min as f32, number as u32);
                self.rules[number].judge(member, &disc, around, &mut verdict);
                verdict.notes.extend(self.rival(member, spot, placed));
            } else if kin.clone().any(|other| around.has_biome(other, at)) {
                continue;
            } else {
                let name = |(biome, weights): (u16, &ecotone_core::Weights)| {
                    weights.legend()[usize::from(biome)].name.clone()
                };
                let mut homes: Vec<String> =
                    kin.filter_map(|it| it.biome.zip(around.biomes)).map(name).collect();
                homes.dedup();
                verdict.hear(0.0, || format!("it is only in {}", homes.join(", ")));
                verdict.is_foreign = true;
            }
            verdicts.push(verdict);
        }
        verdicts
    }

    /// Names the nearest instance that leaves a member no room at a spot.
    fn rival(&self, Member { item, .. }: &Member, [x, y]: [f64; 2], placed: &Instances) -> Option<String> {
        let crowds = |it: &&Instance| {
            (self.spacing == Spacing::Shared || placed.kind(it).name == item.kind)
                && it.distance(x, y) < (f64::from(it.spacing) + item.spacing.min) / 2.0
        };
        let nearest =
            placed.iter().filter(crowds).min_by(|a, b| a.distance(x, y).total_cmp(&b.distance(x, y)))?;
        Some(format!("{}, {:.1} m away, has taken the room", placed.title(nearest), nearest.distance(x, y)))
    }
}
