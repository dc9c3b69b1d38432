//! How kinds of different sizes share the ground.

use std::f64::consts::FRAC_PI_4;

use ecotone_core::Range;
use ecotone_core::math::libm;

use super::class::SizeClass;

/// The share of the ground that discs of one size cover when every cell is offered one.
const FULL: f64 = 0.48;

/// The part of one member's spacing range that falls in one size class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Portion {
    /// Which member it is part of.
    pub member: usize,
    /// Its size class.
    pub class: SizeClass,
    /// The share of the class's cells to offer it. A class's chances sum to 1 at most.
    pub chance: f32,
    least: f32,
    spread: f32,
}

impl Portion {
    /// A spacing within the portion, given 16 random bits.
    #[inline(always)]
    pub fn spacing(&self, random: u16) -> f32 {
        self.least + self.spread * (f32::from(random) / 65_536.0)
    }

    fn mean_spacing(&self) -> f64 {
        f64::from(self.spacing(1 << 15))
    }

    fn disc_area(&self) -> f64 {
        FRAC_PI_4 * self.mean_spacing() * self.mean_spacing()
    }
}

/// Splits members, each a spacing range and a weight, into portions that together fill the ground,
/// with counts in about the proportion of the weights.
///
/// Large classes are placed first. Offered every cell, they would leave the small ones only gaps.
pub fn portions(members: &[(Range, f32)]) -> Vec<Portion> {
    // Until the end, `chance` holds a portion's relative count.
    let mut portions = Vec::new();
    for (member, (range, weight)) in members.iter().enumerate().filter(|(_, (_, weight))| *weight > 0.0) {
        let (mut class, last) = (SizeClass::of(range.min), SizeClass::of(range.max));
        while class <= last {
            let (least, most) = (range.min.max(class.spacings().min), range.max.min(class.spacings().max));
            let share = if range.min < range.max { (most - least) / (range.max - range.min) } else { 1.0 };
            if share > 0.0 {
                let (least, spread) = (least as f32, (most - least) as f32);
                portions.push(Portion { member, class, chance: weight * share as f32, least, spread });
            }
            class = class.larger();
        }
    }
    portions.sort_by_key(|portion| std::cmp::Reverse(portion.class));

    let count = |portions: &[Portion]| portions.iter().map(|portion| f64::from(portion.chance)).sum::<f64>();
    let area =
        |portions: &[Portion]| portions.iter().map(|p| f64::from(p.chance) * p.disc_area()).sum::<f64>();
    let one_class = portions.iter().all(|portion| portion.class == portions[0].class);
    let per_square_metre = FULL / area(&portions);
    let mut placed: Vec<(f64, f64)> = Vec::new();
    for group in portions.chunk_by_mut(|a, b| a.class == b.class) {
        let (count, covered) = (count(group), area(group) * per_square_metre);
        let disc = area(group) / count;
        let size = (disc / FRAC_PI_4).sqrt();
        // A larger disc bars its own area and a rim as wide as these discs' radius. Rims overlap.
        let barred: f64 = placed.iter().map(|(larger, covered)| covered * (1.0 + size / larger)).sum();
        let free = (1.0 - barred).max(0.02);
        // Coverage nears its limit exponentially with the share of cells offered; this is the inverse.
        let limit = FULL * free;
        let cells = group[0].class.cell() * group[0].class.cell() / disc;
        let offered = match covered < limit && !one_class {
            true => (-limit * libm::log(1.0 - covered / limit) * cells / free).min(1.0),
            false => 1.0,
        };
        group
            .iter_mut()
            .for_each(|portion| portion.chance = (offered * f64::from(portion.chance) / count) as f32);
        placed.push((size, covered));
    }
    portions
}
