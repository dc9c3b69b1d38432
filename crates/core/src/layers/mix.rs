//! The classes at one spot.

const WHOLE: f32 = u16::MAX as f32;

/// Up to four classes and their shares of one spot, the largest first. The shares sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mix {
    pub(super) classes: [u16; 4],
    pub(super) shares: [u16; 4],
}

impl Default for Mix {
    fn default() -> Self {
        Self::pure(0)
    }
}

impl Mix {
    /// One class alone.
    pub const fn pure(class: u16) -> Self {
        Self { classes: [class, 0, 0, 0], shares: [u16::MAX, 0, 0, 0] }
    }

    /// The four heaviest of some distinct classes, scaled to sum to 1. With no weight above 0, class 0.
    #[inline]
    pub fn new(weights: impl IntoIterator<Item = (u16, f32)>) -> Self {
        let mut top = [(0, 0.0); 4];
        for mut entry in weights.into_iter().filter(|(_, weight)| *weight > 0.0) {
            for held in &mut top {
                if entry.1 > held.1 || (entry.1 == held.1 && entry.0 < held.0) {
                    std::mem::swap(held, &mut entry);
                }
            }
        }
        let total: f32 = top.iter().map(|(_, weight)| weight).sum();
        let mut mix = Self::pure(top[0].0);
        for (slot, (class, weight)) in top.into_iter().enumerate().skip(1) {
            // Rounding down leaves the remainder with the largest.
            let share = (weight / total * WHOLE) as u16;
            if share > 0 {
                (mix.classes[slot], mix.shares[slot]) = (class, share);
                mix.shares[0] -= share;
            }
        }
        mix
    }

    /// As [`Mix::new`], adding up the weights of a class that comes more than once.
    pub fn summed(weights: impl Iterator<Item = (u16, f32)> + Clone) -> Self {
        let present = weights.filter(|(_, weight)| *weight > 0.0);
        let firsts = present
            .clone()
            .enumerate()
            .filter(|(at, (class, _))| present.clone().take(*at).all(|(earlier, _)| earlier != *class));
        Self::new(firsts.map(|(_, (class, _))| {
            (class, present.clone().filter(|(other, _)| *other == class).map(|(_, weight)| weight).sum())
        }))
    }

    /// The mix in 256ths.
    #[inline]
    pub(super) fn rounded(self) -> Self {
        let mut mix = Self::pure(self.classes[0]);
        for slot in (1..4).filter(|slot| self.shares[*slot] > 0xff) {
            (mix.classes[slot], mix.shares[slot]) = (self.classes[slot], self.shares[slot] & 0xff00);
            mix.shares[0] -= mix.shares[slot];
        }
        mix
    }

    /// Each class that is present, with its share.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (u16, f32)> + Clone {
        let present = self.classes.into_iter().zip(self.shares).take_while(|(_, share)| *share > 0);
        present.map(|(class, share)| (class, f32::from(share) / WHOLE))
    }

    /// The class with the largest share.
    #[inline]
    pub fn dominant(self) -> u16 {
        self.classes[0]
    }

    /// The share of one class.
    #[inline]
    pub fn share(self, class: u16) -> f32 {
        self.iter().find(|(held, _)| *held == class).map_or(0.0, |(_, share)| share)
    }

    /// The mean of a value that each class has, weighted by share.
    #[inline]
    pub fn mean(self, value: impl Fn(u16) -> f32) -> f32 {
        if self.shares[1] == 0 {
            return value(self.classes[0]);
        }
        self.iter().map(|(class, share)| value(class) * share).sum()
    }

    /// Draws a class with a chance equal to its share, given 16 random bits.
    #[inline(always)]
    pub fn draw(self, random: u16) -> u16 {
        let mut left = random;
        for slot in 1..4 {
            match left.checked_sub(self.shares[slot]) {
                Some(rest) => left = rest,
                None => return self.classes[slot],
            }
        }
        self.classes[0]
    }

    /// This mix at `t` = 0, moving to `other` at `t` = 1.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, t: f32) -> Self {
        if t == 0.0 || self == other {
            return self;
        }
        if self.classes == other.classes {
            // The order by share holds between two mixes that have the same order.
            let mut mix = Self::pure(self.classes[0]);
            for slot in 1..4 {
                let (from, to) = (f32::from(self.shares[slot]), f32::from(other.shares[slot]));
                mix.shares[slot] = (from + (to - from) * t) as u16;
                mix.classes[slot] = if mix.shares[slot] > 0 { self.classes[slot] } else { 0 };
                mix.shares[0] -= mix.shares[slot];
            }
            return mix;
        }
        let own = self.iter().map(|(class, share)| (class, share * (1.0 - t) + other.share(class) * t));
        let new = other.iter().filter(|(class, _)| self.share(*class) == 0.0);
        Self::new(own.chain(new.map(|(class, share)| (class, share * t))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mix_keeps_the_four_heaviest_in_any_order() {
        let weights = [(7, 1.0), (2, 4.0), (9, 0.5), (3, 1.0), (5, 2.0), (1, 0.0)];
        let mix = Mix::new(weights);
        assert_eq!(mix, Mix::new(weights.into_iter().rev()));
        assert_eq!(mix.iter().map(|(class, _)| class).collect::<Vec<_>>(), [2, 5, 3, 7]);
        assert!((mix.share(2) - 0.5).abs() < 1e-4);
        assert_eq!(mix.shares.iter().sum::<u16>(), u16::MAX);
    }

    #[test]
    fn draws_follow_the_shares() {
        let mix = Mix::new([(4, 3.0), (6, 1.0)]);
        assert_eq!((0..=u16::MAX).filter(|random| mix.draw(*random) == 6).count(), 16_383);
    }

    #[test]
    fn mixes_of_different_classes_interpolate() {
        let mix = Mix::pure(1).lerp(Mix::new([(2, 1.0), (1, 1.0)]), 0.5);
        assert!((mix.share(1) - 0.75).abs() < 1e-4 && (mix.share(2) - 0.25).abs() < 1e-4);
    }
}
