//! Fields from blobs.

use ecotone::{Field, Request};

use crate::{make, pipeline, square, values};

#[test]
fn blobs_overlap_and_add_and_smoothing_keeps_their_mean() {
    for (shape, brush) in [("Square", "Spread()"), ("Hex", "Spread()"), ("Hex", "Walk(steps: 150)")] {
        let run = |smooth: u32| {
            let stage = format!(
                r#""out": Ooze(cell: 6, shape: {shape}, smooth: {smooth}, blobs: [(brush: {brush}, every: 9, altitude: 1, temperature: -2)])"#
            );
            make(
                &pipeline("size: Endless", "", &stage),
                Request::area(square(200.0)).only(["out.altitude", "out.temperature", "out.wetness"]),
            )
        };
        let (raw, smooth) = (run(0), run(2));
        let altitude = values(&raw, "out.altitude");
        assert!(
            altitude.iter().all(|sum| sum.fract() == 0.0)
                && altitude.contains(&1.0)
                && altitude.contains(&3.0)
        );
        assert!(
            altitude
                .iter()
                .zip(values(&raw, "out.temperature"))
                .all(|(altitude, temperature)| temperature == -2.0 * altitude)
        );
        assert!(values(&raw, "out.wetness").iter().all(|wetness| *wetness == 0.0));

        let smooth: &Field = smooth.get("out.altitude").unwrap();
        assert!((smooth.values().sum::<f32>() / altitude.iter().sum::<f32>() - 1.0).abs() < 0.02);
        assert!(
            (0..400).flat_map(|row| smooth.row(row).windows(2)).all(|pair| (pair[0] - pair[1]).abs() < 0.45),
            "{shape} {brush}"
        );
    }
}
