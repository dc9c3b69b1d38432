//! The classes at one spot.

const WHOLE: f32 = u16::MAX as f32;

/// Up to four classes and their shares of one spot, the largest first. The shares sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(16))]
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
        // A weight's bits sort as it does. Under them, the lower class wins a tie.
        let mut top = [u64::from(u16::MAX); 4];
        for (class, weight) in weights.into_iter().filter(|(_, weight)| *weight > 0.0) {
            let mut entry = u64::from(weight.to_bits()) << 16 | u64::from(!class);
            for held in &mut top {
                (*held, entry) = (entry.max(*held), entry.min(*held));
            }
        }
        let top = top.map(|entry| (!(entry as u16), f32::from_bits((entry >> 16) as u32)));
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
    #[inline]
    pub fn summed(weights: impl Iterator<Item = (u16, f32)> + Clone) -> Self {
        // There are seldom more classes than fit on the stack.
        let (mut sums, mut count, mut more) = ([(0, 0.0); 8], 0, Vec::<(u16, f32)>::new());
        weights.filter(|(_, weight)| *weight > 0.0).for_each(|(class, weight)| {
            if let Some((_, sum)) = sums[..count].iter_mut().chain(&mut more).find(|(own, _)| *own == class) {
                *sum += weight;
            } else if count < sums.len() {
                sums[count] = (class, weight);
                count += 1;
            } else {
                more.push((class, weight));
            }
        });
        if count == 1 { Self::pure(sums[0].0) } else { Self::new(sums[..count].iter().chain(&more).copied()) }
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

    /// Whether a class has a share.
    #[inline(always)]
    pub fn has(self, class: u16) -> bool {
        (0..4).fold(false, |has, slot| has | ((self.classes[slot] == class) & (self.shares[slot] > 0)))
    }

    /// The share of one class.
    #[inline]
    pub fn share(self, class: u16) -> f32 {
        let own = |slot: usize| if self.classes[slot] == class { self.shares[slot] } else { 0 };
        f32::from(own(0) | own(1) | own(2) | own(3)) / WHOLE
    }

    /// The mean of a value that each class has, weighted by share.
    #[inline]
    pub fn mean(self, value: impl Fn(u16) -> f32) -> f32 {
        if self.shares[1] == 0 {
            return value(self.classes[0]);
        }
        // A slot that is not in use counts the first class, by a share of 0.
        let part = |slot: usize| {
            value(self.classes[if self.shares[slot] > 0 { slot } else { 0 }]) * f32::from(self.shares[slot])
        };
        (part(0) + part(1) + part(2) + part(3)) / WHOLE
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
            return self.lerp_alike(other, t);
        }
        if self.shares[1] == 0 && other.shares[1] == 0 {
            return Self::new([(self.classes[0], WHOLE * (1.0 - t)), (other.classes[0], WHOLE * t)]);
        }
        self.fade(other)(t)
    }

    /// What [`Mix::lerp`] gives for any `t`, for two mixes whose classes differ.
    #[inline]
    pub(super) fn fade(self, other: Self) -> impl Fn(f32) -> Self {
        // Each class of either, with its share of both.
        let (mut ends, mut count) = ([(0, [0.0; 2]); 8], 0);
        for (side, mix) in [self, other].into_iter().enumerate() {
            for slot in (0..4).take_while(|slot| mix.shares[*slot] > 0) {
                let at =
                    ends[..count].iter().position(|(class, _)| *class == mix.classes[slot]).unwrap_or(count);
                (ends[at].0, ends[at].1[side], count) =
                    (mix.classes[slot], f32::from(mix.shares[slot]), count.max(at + 1));
            }
        }
        move |t| match t == 0.0 {
            true => self,
            false => {
                Self::new(ends[..count].iter().map(|(class, [from, to])| (*class, from * (1.0 - t) + to * t)))
            }
        }
    }

    /// As [`Mix::lerp`], for two mixes that have the same classes in the same order, which then holds between them.
    #[inline(always)]
    pub(super) fn lerp_alike(self, other: Self, t: f32) -> Self {
        let (mut mix, t) = (Self::pure(self.classes[0]), (t * 32_768.0) as i32);
        for slot in 1..4 {
            let (from, to) = (i32::from(self.shares[slot]), i32::from(other.shares[slot]));
            // In 15 bits, so that the product fits.
            mix.shares[slot] = (from + (((to - from) * t) >> 15)) as u16;
            mix.classes[slot] = if mix.shares[slot] > 0 { self.classes[slot] } else { 0 };
            mix.shares[0] -= mix.shares[slot];
        }
        mix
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
