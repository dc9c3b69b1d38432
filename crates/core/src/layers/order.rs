//! Sorts instances by position, which a comparison sort would spend as long on as placing them takes.

use crate::Instance;

/// Under this many, comparing is quicker than counting.
const FEW: usize = 64;

impl Instance {
    /// Adds `items` to the end of `sorted`, in [their order](Instance::order). A stage that makes very many saves time by
    /// sorting each strip while it is in the cache.
    pub fn extend_sorted(sorted: &mut Vec<Self>, items: &[Self]) {
        let start = sorted.len();
        if !(FEW..=u32::MAX as usize).contains(&items.len()) {
            sorted.extend_from_slice(items);
            return sorted[start..].sort_unstable_by(Self::order);
        }
        // Only instances that share a key can still be out of order.
        let keys = sorted_keys(items);
        sorted.extend(keys.iter().map(|key| items[*key as u32 as usize]));
        let (new, mut at) = (&mut sorted[start..], 0);
        while let Some(skipped) = new[at..].windows(2).position(|pair| !pair[0].is_plainly_before(&pair[1])) {
            let shares = |key: &&u64| *key >> 32 == keys[at + skipped] >> 32;
            let first = at + skipped - keys[..at + skipped].iter().rev().take_while(shares).count();
            let end = at + skipped + keys[at + skipped..].iter().take_while(shares).count();
            new[first..end].sort_unstable_by(Self::order);
            at = end;
        }
    }

    /// True only if it comes before another, and then unless they share a spot. Unlike [`Instance::order`], it has no branch.
    #[inline(always)]
    pub(super) fn is_plainly_before(&self, other: &Self) -> bool {
        (self.y < other.y) | ((self.y.to_bits() == other.y.to_bits()) & (self.x < other.x))
    }
}

/// Each instance's number, under its y as a whole number, sorted by that in two passes of a radix sort.
fn sorted_keys(items: &[Instance]) -> Vec<u64> {
    let ys: Vec<f64> = items.iter().map(|item| item.y).collect();
    let widen = |[least, most]: [f64; 2], y: &f64| {
        [if *y < least { *y } else { least }, if *y > most { *y } else { most }]
    };
    let ([least, most], bits) =
        (ys.iter().fold([f64::MAX, f64::MIN], widen), (items.len().ilog2() / 2 + 3).min(13));
    let scale = f64::from((1 << (2 * bits)) - 1) / (most - least);
    let key = |(y, number): (f64, u64)| u64::from(((y - least) * scale) as u32) << 32 | number;
    let mut keys: Vec<u64> = ys.into_iter().zip(0..).map(key).collect();
    let mut moved = vec![0; keys.len()];
    for shift in [32, 32 + bits] {
        let (digit, mut starts) =
            (|key: u64| (key >> shift) as usize & ((1 << bits) - 1), vec![0_u32; 1 << bits]);
        keys.iter().for_each(|key| starts[digit(*key)] += 1);
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        for key in &keys {
            let start = &mut starts[digit(*key)];
            moved[*start as usize] = *key;
            *start += 1;
        }
        std::mem::swap(&mut keys, &mut moved);
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn it_agrees_with_a_comparison_sort() {
        let spreads: [fn(f64) -> f64; 5] = [
            |unit| 1e8 + 1000.0 * unit,
            |unit| (40.0 * unit).floor() - 20.0,
            |unit| if unit < 0.001 { -1e8 } else { unit },
            |unit| if unit < 0.5 { 0.0 } else { -0.0 },
            |_| 3.0,
        ];
        for spread in spreads {
            let draw = |id: u64, axis: u64| f64::from(Key::default().with(id).with(axis).unit());
            let mut items: Vec<Instance> = (0..5000)
                .rev()
                .map(|id| Instance::new(id, 0, (9.0 * draw(id, 0)).floor(), spread(draw(id, 1)), 0.0))
                .collect();
            let mut found = vec![Instance::default()];
            Instance::extend_sorted(&mut found, &items);
            items.sort_by(Instance::order);
            assert_eq!(found[1..], items);
        }
    }
}
