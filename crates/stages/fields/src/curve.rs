//! The `Curve` stage.

use ecotone_core::{Error, Field, Input, Job, Reach, Result, Setup, Stage, settings};

/// Maps a field's values through a curve that passes through points.
#[settings]
pub(crate) struct Curve {
    /// The field.
    input: Input<Field>,
    /// Two or more pairs of a value and what it becomes, with the values rising. Beyond the ends, the curve is level.
    #[setting(labels = ["input", "output"])]
    points: Vec<(f32, f32)>,
    /// Whether it bends smoothly through the points, never overshooting one, or runs straight between them.
    #[setting(default = true)]
    smooth: bool,
}

/// A piecewise cubic through points, as a Hermite spline.
struct Spline {
    points: Vec<(f32, f32)>,
    /// The slope at the start and the end of each piece.
    slopes: Vec<[f32; 2]>,
}

impl Spline {
    /// The slope at an inner point is Fritsch and Butland's weighted harmonic mean (1984), which keeps each piece monotone.
    fn new(points: Vec<(f32, f32)>, is_smooth: bool) -> Self {
        let widths: Vec<f32> = points.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        let secants: Vec<f32> =
            points.windows(2).zip(&widths).map(|(pair, width)| (pair[1].1 - pair[0].1) / width).collect();
        let mut slopes: Vec<[f32; 2]> = secants.iter().map(|secant| [*secant; 2]).collect();
        for after in (1..secants.len()).filter(|_| is_smooth) {
            let before = after - 1;
            let share = (1.0 + widths[after] / (widths[before] + widths[after])) / 3.0;
            let is_turning = secants[before] * secants[after] <= 0.0;
            let slope = if is_turning {
                0.0
            } else {
                1.0 / (share / secants[before] + (1.0 - share) / secants[after])
            };
            slopes[before][1] = slope;
            slopes[after][0] = slope;
        }
        Self { points, slopes }
    }

    fn at(&self, value: f32) -> f32 {
        let piece = self.points.partition_point(|point| point.0 <= value).clamp(1, self.slopes.len()) - 1;
        let [start, end] = [self.points[piece], self.points[piece + 1]];
        let width = end.0 - start.0;
        let t = (value - start.0) / width;
        if t <= 0.0 || t >= 1.0 {
            return if t <= 0.0 { start.1 } else { end.1 };
        }
        // The straight line, and a bulge that gives each end its slope.
        let rise = end.1 - start.1;
        let [leaving, arriving] = self.slopes[piece].map(|slope| slope * width - rise);
        start.1 + t * (rise + (1.0 - t) * ((1.0 - t) * leaving - t * arriving))
    }
}

impl Stage for Curve {
    type Output = Field;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
        if self.points.len() < 2 {
            return Err(Error::new("expected two or more, such as [(0, 0), (1, 100)]").at("points"));
        }
        if let Some(at) = self.points.windows(2).position(|pair| pair[1].0 - pair[0].0 < 1e-12) {
            let message =
                format!("the points' first numbers must rise, but the one before is {}", self.points[at].0);
            return Err(Error::new(message).at(format!("points[{}]", at + 1)));
        }
        let input = setup.read(&self.input, Reach::NONE);
        let spline = Spline::new(self.points, self.smooth);
        Ok(Job::area(move |context| Ok(context.get(input).map(|value| spline.at(value)))))
    }
}
