//! Turns chains of grid cells into smooth, evenly divided lines.

use ecotone_core::Vertex;
use ecotone_core::math::lerp;

/// The line with its ends kept and its points evenly spread, about `spacing` metres apart.
///
/// # Panics
/// If there are fewer than two points.
pub fn resampled(line: &[Vertex], spacing: f64) -> Vec<Vertex> {
    let total: f64 = line.windows(2).map(|pair| pair[0].distance(&pair[1])).sum();
    let parts = (total / spacing).round().max(1.0) as usize;
    let (mut segment, mut passed) = (0, 0.0);
    let point = |part: usize| {
        let wanted = total * part as f64 / parts as f64;
        while segment + 2 < line.len() && passed + line[segment].distance(&line[segment + 1]) < wanted {
            passed += line[segment].distance(&line[segment + 1]);
            segment += 1;
        }
        let (mut a, b) = (line[segment], line[segment + 1]);
        let t = (wanted - passed) / a.distance(&b).max(1e-9);
        (a.x, a.y) = (a.x + (b.x - a.x) * t, a.y + (b.y - a.y) * t);
        [a.z, a.width, a.depth] =
            [(a.z, b.z), (a.width, b.width), (a.depth, b.depth)].map(|(a, b)| lerp(a, b, t as f32));
        a
    };
    (0..parts).map(point).chain(line.last().copied()).collect()
}

/// The line with each point but the ends moved halfway to the middle of its neighbours, `passes` times.
/// That spreads a corner over about the square root of `2 * passes` points to each side.
pub fn smoothed(mut line: Vec<Vertex>, passes: usize) -> Vec<Vertex> {
    for _ in 0..passes {
        let before = line.clone();
        for (point, three) in line.iter_mut().skip(1).zip(before.windows(3)) {
            let mean =
                |part: fn(&Vertex) -> f64| (part(&three[0]) + 2.0 * part(&three[1]) + part(&three[2])) / 4.0;
            (point.x, point.y) = (mean(|it| it.x), mean(|it| it.y));
            (point.z, point.width) = (mean(|it| it.z.into()) as f32, mean(|it| it.width.into()) as f32);
        }
    }
    line
}
