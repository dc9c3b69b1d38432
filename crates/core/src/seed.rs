//! Randomness by name and position.
//!
//! Nothing is drawn in sequence, so adding a stage or a species moves nothing unrelated.

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

/// The root of a family of random streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed([u8; 32]);

impl Seed {
    /// The seed for a text of any length. A number is taken as its digits.
    pub fn new(text: &str) -> Self {
        Self([0; 32]).child(text)
    }

    /// An independent seed for a name.
    #[must_use]
    pub fn child(&self, name: &str) -> Self {
        let length = (name.len() as u64).to_le_bytes();
        let mut state = self.0;
        for block in [&length[..]].into_iter().chain(name.as_bytes().chunks(32)) {
            state.iter_mut().zip(block).for_each(|(byte, input)| *byte ^= input);
            ChaCha20Rng::from_seed(state).fill_bytes(&mut state);
        }
        Self(state)
    }

    /// An independent hash key for a purpose.
    pub fn key(&self, purpose: &str) -> Key {
        Key(ChaCha20Rng::from_seed(self.child(purpose).0).next_u64())
    }
}

/// 64 random bits, from which others are derived cheaply by number or position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    /// An independent key for a number.
    #[inline(always)]
    #[must_use]
    pub fn with(self, number: u64) -> Self {
        // A Weyl step, then Stafford's "mix 13" finaliser.
        let z = self.0.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    /// An independent key for a lattice position.
    #[inline(always)]
    #[must_use]
    pub fn at(self, x: i64, y: i64) -> Self {
        self.with(y as u64).with(x as u64)
    }

    /// The key's bits.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// The key as a number from 0 up to, but not including, 1.
    #[inline(always)]
    pub fn unit(self) -> f32 {
        (self.0 >> 40) as i32 as f32 / 16_777_216.0
    }

    /// Picks an index with a chance in proportion to its weight. `None` when no weight is above 0.
    pub fn pick(self, weights: impl Iterator<Item = f32> + Clone) -> Option<usize> {
        let mut left = self.unit() * weights.clone().sum::<f32>();
        let mut picked = None;
        for (index, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
            picked = Some(index);
            left -= weight;
            if left < 0.0 {
                break;
            }
        }
        picked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_a_long_seed_counts() {
        let long = "a".repeat(5000);
        let texts =
            [long.clone(), format!("{long}\0"), format!("b{}", &long[1..]), format!("{}b", &long[1..])];
        let mut keys = texts.map(|text| Seed::new(&text).key("test")).to_vec();
        keys.sort();
        keys.dedup();
        assert_eq!(keys.len(), 4);
        assert_ne!(Seed::new("ab").child("c"), Seed::new("a").child("bc"));
    }

    #[test]
    fn picks_follow_the_weights() {
        let key = Seed::new("1").key("test");
        let mut counts = [0_i32; 3];
        for draw in 0..40_000 {
            counts[key.with(draw).pick([1.0, 0.0, 3.0].into_iter()).unwrap()] += 1;
        }
        assert!(counts[1] == 0 && (counts[0] - 10_000).abs() < 300, "{counts:?}");
        assert_eq!(key.pick([0.0].into_iter()), None);
    }
}
