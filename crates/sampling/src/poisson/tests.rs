use std::f64::consts::FRAC_PI_4;

use ecotone_core::{Key, Range, Rect, Seed, Simd, Wrap};

use super::hashes::{cell_hash, draws, line_hash};
use super::rounds::{DARTS, REACH, UNITS, dart};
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

/// The rounds of one class as the module's docs tell them, for the cells that are `offered`, among some larger discs.
fn plain_rounds(spacing: f32, cells: i64, offered: impl Fn(i64, i64) -> bool, larger: &[Disc]) -> Vec<Disc> {
    type Dart = (i64, i64, i16);
    let (class, units) = (SizeClass::of(f64::from(spacing)), i64::from(UNITS));
    let sum = 2 * ((f64::from(spacing) / class.cell() * f64::from(UNITS / 2)).round() as i64 + 1);
    let cell = |dart: &Dart| [dart.0, dart.1].map(|position| position.div_euclid(units));
    let touch = |a: &Dart, b: &Dart| {
        [a.0 - b.0, a.1 - b.1].iter().map(|apart| (apart * apart) >> 16).sum::<i64>() <= (sum * sum) >> 16
    };
    let metres = |position: i64| position as f64 * class.cell() / f64::from(UNITS);
    let disc = |dart: &Dart| Disc::new(metres(dart.0), metres(dart.1), spacing, 0);
    let is_barred = |dart: &Dart| {
        larger.iter().any(|it| {
            let (dx, dy) = (metres(dart.0) - it.x, metres(dart.1) - it.y);
            (dx * dx + dy * dy).sqrt() < f64::from(it.spacing + spacing) / 2.0 + 0.001 * class.cell()
        })
    };
    let line = |axis: u64, number: i64| line_hash(class.key(key(0)).with(axis).with(number as u64));
    let (mut accepted, mut claims): (Vec<Dart>, Vec<Dart>) = Default::default();
    for round in 0..=DARTS {
        let held = [&accepted[..], &claims].concat();
        let wins = |own: &&Dart| !claims.iter().any(|it| it != *own && it.2 >= own.2 && touch(own, it));
        accepted.extend(claims.iter().filter(wins));
        claims = (-cells..cells)
            .flat_map(|y| (-cells..cells).map(move |x| (x, y)))
            .filter(|(x, y)| offered(*x, *y))
            .map(|(x, y)| {
                let [east, north, ..] = draws(cell_hash(line(0, x), line(1, y)));
                let (east, north, priority) = dart([east, north], round);
                (x * units + i64::from(east), y * units + i64::from(north), priority)
            })
            .filter(|own| !is_barred(own) && !held.iter().any(|it| cell(own) == cell(it) || touch(own, it)))
            .collect();
    }
    accepted.iter().map(disc).collect()
}

#[test]
fn the_kernel_matches_a_plain_reference() {
    let (small, large, area) = (2.5, 7.0, square(14.0));
    let places = |discs: &[Disc]| {
        let mut places: Vec<_> =
            discs.iter().filter(|it| area.contains(it.x, it.y)).map(|it| (it.x, it.y, it.spacing)).collect();
        places.sort_by(|a, b| a.partial_cmp(b).unwrap());
        places
    };
    // Full rows are worked on in vectors, and sparse ones cell by cell.
    for (small_share, large_share) in [(1.0, 0.0), (0.1, 0.0), (1.0, 0.15), (0.2, 0.1)] {
        let offered = |share: f32, x: i64, y: i64| key(9).at(x, y).unit() < share;
        let mut expected = plain_rounds(large, 14 + REACH as i64, |x, y| offered(large_share, x, y), &[]);
        expected.extend(plain_rounds(small, 12 + REACH as i64, |x, y| offered(small_share, x, y), &expected));
        assert!(places(&expected).len() > 20);
        assert_eq!(places(&expected).iter().any(|it| it.2 == large), large_share > 0.0);
        let classes = SizeClasses::new([small, large].map(|spacing| SizeClass::of(f64::from(spacing))));
        for simd in Simd::available() {
            let found = Sampler::new(simd, Wrap::default()).sample(key(0), &classes, area, |row| {
                let is_small = row.class() == SizeClass::of(f64::from(small));
                let (spacing, share) = if is_small { (small, small_share) } else { (large, large_share) };
                let y = (row.y() / row.class().cell()).floor() as i64;
                row.columns().filter(|x| offered(share, *x, y)).for_each(|x| row.offer(x, spacing, 0));
            });
            assert_eq!(places(&found), places(&expected), "{}", simd.name());
        }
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

fn cut(carpet: Carpet, area: Rect) -> Vec<Disc> {
    let mut discs = Vec::new();
    carpet.each(area, |disc| discs.push(disc));
    sorted(discs)
}

/// As [`assert_apart`], for many discs of one spacing.
fn assert_evenly_apart(mut discs: Vec<Disc>) {
    discs.sort_by(|a, b| a.y.total_cmp(&b.y));
    for (index, a) in discs.iter().enumerate() {
        for b in discs[index + 1..].iter().take_while(|b| b.y - a.y < f64::from(a.spacing)) {
            assert_apart(&[*a, *b]);
        }
    }
}

#[test]
fn a_carpet_is_dense_can_be_cropped_and_keeps_apart_across_its_tiles() {
    for (seed, spacing, centre) in [(0, 0.3, 0.0), (1, 1.42, -1e7), (2, 2.0, 12_345.6), (3, 37.1, 0.0)] {
        let carpet = Carpet::new(key(seed), spacing, Wrap::default()).unwrap();
        let half = 150.0 * spacing;
        let area = Rect::new(centre - half, centre - half, centre + half, centre + half);
        let halves = [[centre - half, centre], [centre, centre + half]];
        let quarters = halves.map(|[x0, x1]| halves.map(|[y0, y1]| cut(carpet, Rect::new(x0, y0, x1, y1))));
        let whole = cut(carpet, area);
        assert_eq!(sorted(quarters.concat().concat()), whole);
        assert!((0.46..0.5).contains(&coverage(&whole, area)), "{spacing}: {}", coverage(&whole, area));
        assert!(whole.windows(2).all(|pair| pair[0].key != pair[1].key));
        assert_evenly_apart(whole);
    }
}

#[test]
fn a_carpet_repeats_with_a_wrapping_world_that_is_wide_enough() {
    let wrap = |side: f64| Wrap { x: Some(side), y: Some(side) };
    let discs = cut(Carpet::new(key(4), 0.995, wrap(128.0)).unwrap(), square(128.0));
    assert!(discs.len() > 30_000 && discs.chunk_by(|a, b| a.key == b.key).all(|copies| copies.len() == 4));
    assert_evenly_apart(discs);
    assert!([40.0, 100.0].iter().all(|side| Carpet::new(key(4), 0.995, wrap(*side)).is_none()));
}

#[test]
fn a_mixture_gives_the_same_discs_whatever_it_was_asked_before() {
    let mixture = Mixture::new(key(6), portions(&[(Range::new(2.0, 5.0), 1.0)]), Wrap::default());
    for (x, side) in [(0.0, 20.0), (5.0, 20.0), (30.0, 20.0), (-40.0, 300.0), (-40.0, 90.0), (0.0, 20.0)] {
        let area = Rect::new(x, 0.0, x + side, side);
        assert_eq!(sorted(mixture.discs(area, Simd::best())), fill(6, 2.0, 5.0, area));
    }
}
