//! Leads water over level ground, such as the terraces of a map in whole metres.
//!
//! A flat is given a slope of its own, toward lower ground and away from higher (Barnes, Lehman and Mulla, 2014). With
//! `t` the steps to its nearest way out and `a` those to the nearest higher ground, water runs down `2t - a`. A step
//! toward the way out loses 2 and gains at most 1, so no cell is left without a way down.

use crate::{AROUND, Surface, favour};

const UNSEEN: u32 = u32::MAX;

/// The cells of flats, among those from the `first` on.
pub(crate) fn find(surface: Surface<'_>, first: usize, receivers: &[u32]) -> Vec<usize> {
    // Neighbours that both lack a way down are equally high, so these cells fall into flats.
    let mut cells = surface.pits(first, receivers);
    cells.retain(|&cell| {
        surface.around(cell).iter().any(|other| surface.heights[*other] == surface.heights[cell])
    });
    cells
}

/// Gives a receiver to each of the `cells` of flats, but for one pit in each that has no way out.
pub(crate) fn drain(
    surface: Surface<'_>,
    mut cells: Vec<usize>,
    receivers: &mut [u32],
    leanings: impl Fn(u32) -> u32,
) {
    let heights = surface.heights;
    let around = |cell: usize| surface.around(cell);
    if cells.is_empty() {
        return;
    }
    let mut is_flat = vec![false; heights.len()];
    cells.iter().for_each(|cell| is_flat[*cell] = true);
    let spread = |steps: &mut [u32], mut front: Vec<usize>| {
        front.iter().for_each(|cell| steps[*cell] = 0);
        let mut next = 0;
        while let Some(cell) = front.get(next).copied() {
            for other in around(cell) {
                if is_flat[other] && steps[other] == UNSEEN {
                    steps[other] = steps[cell] + 1;
                    front.push(other);
                }
            }
            next += 1;
        }
    };
    let is_way_out = |cell: usize, other: usize| !is_flat[other] && heights[other] == heights[cell];
    let beside = |test: &dyn Fn(usize, usize) -> bool| -> Vec<usize> {
        cells
            .iter()
            .copied()
            .filter(|&cell| around(cell).into_iter().any(|other| test(cell, other)))
            .collect()
    };

    let mut away = vec![UNSEEN; heights.len()];
    spread(&mut away, beside(&|cell, other| heights[other] > heights[cell]));
    let mut toward = vec![UNSEEN; heights.len()];
    spread(&mut toward, beside(&is_way_out));
    // The floor of a hollow drains to its middle.
    cells.sort_by_key(|cell| std::cmp::Reverse(if toward[*cell] == UNSEEN { away[*cell] } else { 0 }));
    for &cell in &cells {
        if toward[cell] == UNSEEN {
            spread(&mut toward, vec![cell]);
        }
    }

    // A flat with no higher ground around it has the same `a` everywhere.
    let potential = |cell: usize| 2 * i64::from(toward[cell]) - i64::from(away[cell]);
    for cell in cells {
        let bits = leanings(cell as u32);
        let mut strongest = 0.0;
        for (way, other) in around(cell).into_iter().enumerate() {
            let fall = match toward[cell] {
                0 => f32::from(is_way_out(cell, other)),
                _ if is_flat[other] => (potential(cell) - potential(other)) as f32,
                _ => 0.0,
            };
            let pull = fall * AROUND[way].2 * favour(bits, way);
            if pull > strongest {
                strongest = pull;
                receivers[cell] = other as u32;
            }
        }
    }
}
