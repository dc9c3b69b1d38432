//! Finds the pixels that have no height.
//!
//! Files often mark them with a number that they never declare. Such a number can also be a true height, as -999 is at
//! sea. It is a marker only if it makes a cliff higher than any in the rest of the ground.

use crate::pixels::Presence;

/// Numbers that programs write for missing data. -10,000 is black in Terrain-RGB.
const MARKERS: [f32; 10] =
    [-999.0, -9999.0, -10_000.0, -32_767.0, -32_768.0, -99_999.0, -999_999.0, 9999.0, 32_767.0, 65_535.0];
/// Beyond this, a value is its type's limit, or near it.
const MAX_HEIGHT: f32 = 2e9;
/// How many times the ground's highest step a marker's cliff must be.
const MIN_CLIFF: f32 = 1.25;
/// A marker that was resampled has a slope down to it instead. That shows if it has this many steps around it, and their
/// mean is this many times the ground's.
const MIN_RIM: usize = 8;
const MIN_SLOPE: f64 = 20.0;

/// The suspects are each of the markers, and then the zeros of unwritten blocks.
const UNWRITTEN: usize = MARKERS.len();

/// Makes each void NaN, and returns how many there are. Only heights have markers; a picture's levels do not.
pub(crate) fn mark(
    values: &mut [f32],
    width: usize,
    presence: &[Presence],
    are_heights: bool,
) -> Result<usize, String> {
    for (at, value) in values.iter_mut().enumerate() {
        let is_absurd = value.is_infinite() || (are_heights && value.abs() > MAX_HEIGHT);
        if is_absurd || presence.get(at) == Some(&Presence::Void) {
            *value = f32::NAN;
        }
    }
    let suspect = |at: usize, value: f32| match presence.get(at) {
        Some(Presence::Unwritten) => Some(UNWRITTEN),
        _ => MARKERS.iter().position(|marker| are_heights && *marker == value),
    };
    if values.iter().enumerate().any(|(at, value)| suspect(at, *value).is_some()) {
        let is_void = judge(values, width, suspect)?;
        for (at, value) in values.iter_mut().enumerate() {
            if suspect(at, *value).is_some_and(|suspect| is_void[suspect]) {
                *value = f32::NAN;
            }
        }
    }
    Ok(values.iter().filter(|value| value.is_nan()).count())
}

/// Differences between neighbours.
#[derive(Clone, Copy, Default)]
struct Steps {
    highest: f32,
    sum: f64,
    count: usize,
}

impl Steps {
    fn add(&mut self, step: f32) {
        *self =
            Self { highest: self.highest.max(step), sum: self.sum + f64::from(step), count: self.count + 1 };
    }

    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }
}

/// For each suspect, whether it stands for a void.
fn judge(
    values: &[f32],
    width: usize,
    suspect: impl Fn(usize, f32) -> Option<usize>,
) -> Result<[bool; UNWRITTEN + 1], String> {
    let mut ground = Steps::default();
    let mut rims = [Steps::default(); UNWRITTEN + 1];
    for (at, value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        let before = [(at % width > 0).then(|| at - 1), at.checked_sub(width)];
        for other in before.into_iter().flatten().filter(|other| !values[*other].is_nan()) {
            let step = (value - values[other]).abs();
            match (suspect(at, *value), suspect(other, values[other])) {
                (None, None) => ground.add(step),
                (Some(one), None) | (None, Some(one)) => rims[one].add(step),
                (Some(_), Some(_)) => {}
            }
        }
    }

    let is_blank = values[0] != 0.0 && values.iter().all(|value| *value == values[0]);
    let is_cut_off = |rim: Steps| rim.count == 0 && ground.count > 0;
    let is_void = rims.map(|rim| is_blank || is_cut_off(rim) || rim.highest > MIN_CLIFF * ground.highest);
    let is_smeared = |rim: Steps| rim.count >= MIN_RIM && rim.mean() > MIN_SLOPE * ground.mean();
    match (0..UNWRITTEN).find(|one| !is_void[*one] && is_smeared(rims[*one])) {
        Some(one) => Err(format!(
            "{} seems to mark missing data, but has been blended into the heights around it; resample the original again with that as its no-data value",
            MARKERS[one]
        )),
        None => Ok(is_void),
    }
}
