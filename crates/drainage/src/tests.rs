use ecotone_core::Seed;

use super::*;

/// Lowers water from infinity until nothing changes.
fn plain_fill(Surface { heights, width, sea }: Surface<'_>) -> Vec<f32> {
    let rows = heights.len() / width;
    let outlet = |at: usize| {
        heights[at] < sea || [0, width - 1].contains(&(at % width)) || [0, rows - 1].contains(&(at / width))
    };
    let mut water: Vec<f32> =
        (0..heights.len()).map(|at| if outlet(at) { heights[at] } else { f32::MAX }).collect();
    loop {
        let before = water.clone();
        for at in (0..heights.len()).filter(|at| !outlet(*at)) {
            let around =
                AROUND.map(|(east, north, _)| water[at.wrapping_add_signed(north * width as isize + east)]);
            water[at] = around.into_iter().fold(water[at], f32::min).max(heights[at]);
        }
        if water == before {
            return water;
        }
    }
}

#[test]
fn any_surface_fills_as_the_plain_way_does_and_loses_no_water() {
    for case in 0..300 {
        let key = Seed::new("drainage").key("test").with(case);
        let [width, rows] = [0, 1].map(|axis| 1 + key.with(axis).bits() as usize % 30);
        // Few levels make flats and ties.
        let levels = [1, 3, 1000][case as usize % 3];
        let heights: Vec<f32> =
            (0..width * rows).map(|at| (key.at(at as i64, 0).bits() % levels) as f32 - 40.0).collect();
        let surface = Surface { heights: &heights, width, sea: if case % 2 == 0 { 0.0 } else { f32::MIN } };
        let leaning = (case % 4 < 2).then_some(key);
        let drainage = Drainage::new(surface, leaning, Simd::BASELINE);
        assert_eq!(drainage.fill(heights.clone()), plain_fill(surface), "case {case}");

        let flow = drainage.accumulate(vec![1.0; heights.len()]);
        let arrived: f32 =
            (0..heights.len()).filter(|at| drainage.receiver(*at) == *at).map(|at| flow[at]).sum();
        assert_eq!(arrived, heights.len() as f32);
        assert!(
            drainage
                .downstream()
                .all(|(a, b)| (a % width).abs_diff(b % width) <= 1 && (a / width).abs_diff(b / width) <= 1)
        );
        for simd in Simd::available() {
            assert_eq!(Drainage::new(surface, leaning, simd).receivers, drainage.receivers);
        }
        for band in [1, 7, 32, 100] {
            assert_eq!(
                Drainage::in_bands(surface, leaning, Simd::BASELINE, band).receivers,
                drainage.receivers
            );
        }
    }
}

#[test]
fn each_cell_drains_by_its_steepest_way_down() {
    let (width, key) = (37, Seed::new("drainage").key("steepest"));
    let heights: Vec<f32> = (0..width * 20).map(|at| key.with(at as u64).unit()).collect();
    let mut found = vec![0; heights.len()];
    steepest(Surface { heights: &heights, width, sea: 0.1 }, 0, &mut found, |_| 0);
    for at in 0..heights.len() {
        let mut best = (0.0, at);
        if (1..width - 1).contains(&(at % width)) && (1..19).contains(&(at / width)) && heights[at] >= 0.1 {
            for (east, north, nearness) in AROUND {
                let other = at.wrapping_add_signed(north * width as isize + east);
                if (heights[at] - heights[other]) * nearness > best.0 {
                    best = ((heights[at] - heights[other]) * nearness, other);
                }
            }
        }
        assert_eq!(found[at] as usize, best.1);
    }
}

#[test]
fn a_level_valley_gathers_its_water_in_the_middle_whichever_way_it_opens() {
    let side = 41;
    for turn in 0..4 {
        // Along the valley from its head, and across it.
        let place = |at: usize| {
            let [x, y] = [at % side, at / side];
            [[x, y], [y, x], [side - 1 - x, y], [side - 1 - y, x]][turn]
        };
        let height = |[along, across]: [usize; 2]| f32::from(along == 0 || across.abs_diff(20) > 8);
        let heights: Vec<f32> = (0..side * side).map(|at| height(place(at))).collect();
        let drainage =
            Drainage::new(Surface { heights: &heights, width: side, sea: -1.0 }, None, Simd::BASELINE);
        let flow = drainage.accumulate(heights.iter().map(|height| 1.0 - height).collect());
        let trunk = (0..heights.len()).find(|at| place(*at) == [side - 1, 20]).unwrap();
        assert!(flow[trunk] > 0.75 * 17.0 * 40.0, "{turn}: {}", flow[trunk]);
    }
}

#[test]
fn waves_hold_each_cell_once_and_after_its_receiver() {
    let key = Seed::new("waves").key("test");
    // A slope with bumps, large enough for several stretches.
    let heights: Vec<f32> = (0..40_000).map(|at| (at % 200) as f32 + 9.0 * key.with(at).unit()).collect();
    let drainage =
        Drainage::new(Surface { heights: &heights, width: 200, sea: 20.0 }, Some(key), Simd::BASELINE);
    let mut is_done: Vec<bool> = (0..heights.len()).map(|cell| drainage.receiver(cell) == cell).collect();
    for wave in drainage.waves().iter() {
        assert!(wave.iter().all(|cell| is_done[drainage.receiver(*cell as usize)]));
        assert!(wave.iter().all(|cell| !std::mem::replace(&mut is_done[*cell as usize], true)));
    }
    assert!(!is_done.contains(&false) && drainage.waves().iter().count() < heights.len() / 20);
}
