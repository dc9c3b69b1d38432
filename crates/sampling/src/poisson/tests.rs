use std::f64::consts::FRAC_PI_4;

use ecotone_core::Seed;

use super::rounds::{REACH, ROUNDS, UNITS, candidate, cell_hash};
use super::*;

fn key(seed: u64) -> Key {
    Seed::new("sampler").key("test").with(seed)
}

fn square(half: f64) -> Rect {
    Rect::new(-half, -half, half, half)
}

fn fill(seed: u64, least: f64, most: f64, area: Rect) -> Vec<Disc> {
    sorted(Sampler::new(Simd::best(), Wrap::default()).fill(key(seed), Range::new(least, most), area))
}

fn sorted(mut discs: Vec<Disc>) -> Vec<Disc> {
    discs.sort_by_key(|disc| disc.key);
    discs
}

fn coverage(discs: &[Disc], area: Rect) -> f64 {
    let covered: f64 = discs.iter().map(|disc| FRAC_PI_4 * f64::from(disc.spacing * disc.spacing)).sum();
    covered / area.width() / area.height()
}

fn assert_apart(discs: &[Disc]) {
    for (index, a) in discs.iter().enumerate() {
        for b in &discs[..index] {
            let needed = (f64::from(a.spacing) + f64::from(b.spacing)) / 2.0;
            assert!((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) >= needed * needed, "{a:?} {b:?}");
        }
    }
}

/// Samples where `spacing` gives one for a cell's middle.
fn masked(area: Rect, spacings: &[f32], spacing: impl Fn(f64, f64) -> Option<f32>) -> Vec<Disc> {
    let classes = SizeClasses::new(spacings.iter().map(|spacing| SizeClass::of(f64::from(*spacing))));
    Sampler::new(Simd::best(), Wrap::default()).sample(key(0), &classes, area, |row| {
        for column in row.columns() {
            match spacing((column as f64 + 0.5) * row.class().cell(), row.y()) {
                Some(spacing) if SizeClass::of(f64::from(spacing)) == row.class() => {
                    row.offer(column, spacing, 0)
                }
                _ => {}
            }
        }
    })
}

#[test]
fn the_kernel_matches_a_plain_reference() {
    let (spacing, area) = (2.5, square(10.0));
    let class = SizeClass::of(spacing);
    let cells = 6 + REACH as i64;
    let sum = 2 * ((spacing / class.cell() * f64::from(UNITS / 2)) as i64 + 1);
    let touch = |a: (i64, i64, i16), b: (i64, i64, i16)| {
        [a.0 - b.0, a.1 - b.1].iter().map(|apart| (apart * apart) >> 16).sum::<i64>() <= (sum * sum) >> 16
    };
    let cell = |disc: (i64, i64, i16)| [disc.0, disc.1].map(|units| units.div_euclid(i64::from(UNITS)));
    let mut accepted: Vec<(i64, i64, i16)> = Vec::new();
    for round in 0..ROUNDS {
        let live: Vec<_> = (-cells..cells)
            .flat_map(|y| (-cells..cells).map(move |x| (x, y)))
            .map(|(x, y)| {
                let (east, north, priority) = candidate(cell_hash(class.key(key(3)).at(x, y)), round);
                (x * i64::from(UNITS) + i64::from(east), y * i64::from(UNITS) + i64::from(north), priority)
            })
            .filter(|disc| !accepted.iter().any(|other| cell(*disc) == cell(*other) || touch(*disc, *other)))
            .collect();
        let wins =
            |disc: &&(i64, i64, i16)| !live.iter().any(|o| o != *disc && o.2 >= disc.2 && touch(**disc, *o));
        accepted.extend(live.iter().filter(wins));
    }
    let metres = |units: i64| units as f64 * class.cell() / f64::from(UNITS);
    let mut expected: Vec<_> = accepted.iter().map(|disc| (metres(disc.0), metres(disc.1))).collect();
    expected.retain(|(x, y)| area.contains(*x, *y));
    expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert!(expected.len() > 30);
    for simd in Simd::available() {
        let discs = Sampler::new(simd, Wrap::default()).fill(key(3), Range::new(spacing, spacing), area);
        let mut found: Vec<_> = discs.iter().map(|disc| (disc.x, disc.y)).collect();
        found.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert_eq!(found, expected, "{}", simd.name());
    }
}

#[test]
fn four_chunks_at_the_origin_are_the_whole_with_no_pair_too_close() {
    for seed in 0..24 {
        let least = 0.3 + 3.0 * f64::from(key(seed).with(1).unit());
        let most = least * [1.0, 1.3, 2.0, 10.0][seed as usize % 4];
        let half = 12.0 * (least + most);
        let quarters = [(-half, -half), (0.0, -half), (-half, 0.0), (0.0, 0.0)]
            .map(|(x, y)| fill(seed, least, most, Rect::new(x, y, x + half, y + half)));
        let whole = fill(seed, least, most, square(half));
        assert_eq!(sorted(quarters.concat()), whole);
        assert!(whole.len() > 500);
        assert_apart(&whole);
    }
}

#[test]
fn coverage_holds_at_every_scale_and_far_from_the_origin() {
    for spacing in [0.05, 0.3, 1.0, 2.0, 2.8, 2.8125, 5.0, 700.0] {
        let near = square(60.0 * spacing);
        let far = Rect::new(1e8, -1e8, 1e8 + near.width(), near.height() - 1e8);
        for area in [near, far] {
            let discs = fill(1, spacing, spacing, area);
            assert!((0.455..0.51).contains(&coverage(&discs, area)), "{spacing}: {}", coverage(&discs, area));
            assert_apart(&discs[..discs.len().min(4000)]);
        }
    }
}

#[test]
fn spacings_spread_over_their_range() {
    for (least, most) in [(1.0, 2.0), (3.0, 9.0), (1.0, 10.0), (2.2, 3.6)] {
        let area = square(50.0 * most);
        let discs = fill(2, least, most, area);
        let large = discs.iter().filter(|disc| f64::from(disc.spacing) > (least + most) / 2.0).count();
        let share = large as f64 / discs.len() as f64;
        assert!((0.35..0.6).contains(&share), "{least} to {most}: {share}");
        assert!(coverage(&discs, area) > 0.44, "{least} to {most}: {}", coverage(&discs, area));
    }
}

#[test]
fn far_islands_and_a_thin_strip_fill_and_an_empty_mask_is_empty() {
    let patches = [
        Rect::new(-200.0, -200.0, -180.0, -180.0),
        Rect::new(180.0, 180.0, 200.0, 200.0),
        Rect::new(-200.0, 0.0, 200.0, 1.5),
    ];
    let discs =
        masked(square(200.0), &[2.0], |x, y| patches.iter().any(|patch| patch.contains(x, y)).then_some(2.0));
    for patch in patches {
        let count = discs.iter().filter(|disc| patch.grow(1.0).contains(disc.x, disc.y)).count();
        assert!(count > 50, "{patch}: {count}");
    }
    assert_eq!(masked(square(50.0), &[2.0], |_, _| None), []);
}

#[test]
fn each_half_keeps_its_own_density() {
    for side in [1.0, -1.0] {
        let discs = masked(square(200.0), &[1.0, 8.0], |x, _| Some(if x * side < 0.0 { 1.0 } else { 8.0 }));
        let (small, large): (Vec<Disc>, Vec<Disc>) = discs.iter().partition(|disc| disc.spacing == 1.0);
        for half in [small, large] {
            assert!((0.44..0.51).contains(&(2.0 * coverage(&half, square(200.0)))));
        }
    }
}

#[test]
fn a_class_that_is_offered_nothing_moves_nothing() {
    assert_eq!(
        masked(square(40.0), &[4.0], |_, _| Some(4.0)),
        masked(square(40.0), &[0.5, 4.0, 30.0], |_, _| Some(4.0))
    );
}

#[test]
fn discs_repeat_with_a_wrapping_world_and_keep_apart_across_its_joins() {
    for (width, height, least, most) in
        [(64.0, 128.0, 2.0, 2.0), (192.0, 64.0, 1.7, 23.0), (64.0, 64.0, 30.0, 200.0)]
    {
        let mut sampler = Sampler::new(Simd::best(), Wrap { x: Some(width), y: Some(height) });
        let discs =
            sorted(sampler.fill(key(5), Range::new(least, most), Rect::new(-width, -height, width, height)));
        assert_apart(&discs);
        assert!(discs.chunk_by(|a, b| a.key == b.key).all(|copies| copies.len() == 4));
        assert!(most > width || coverage(&discs, Rect::new(-width, -height, width, height)) > 0.4);
    }
}
