//! What every format decodes to.

use ecotone_core::CoordinateSystem;

use crate::Samples;
use crate::georeference::{Projection, Transform};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The most pixels in an image: 16384 a side.
pub(crate) const MAX_PIXELS: usize = 1 << 28;

pub(crate) fn check_size(width: usize, height: usize) -> Result<()> {
    match width.saturating_mul(height) {
        1..=MAX_PIXELS => Ok(()),
        _ => Err(format!("it has {width} x {height} pixels; the limit is 1 to {MAX_PIXELS}").into()),
    }
}

/// Whether a file has a value for a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Given,
    Void,
    /// It lies in a block that a sparse file leaves out, which stands for either zeros or nothing.
    Unwritten,
}

/// A file's samples as it stores them, and what it says of them.
pub(crate) struct Pixels {
    pub(crate) width: usize,
    pub(crate) channels: usize,
    /// Whether the first three channels are red, green and blue. If not, only the first matters.
    pub(crate) is_colour: bool,
    pub(crate) samples: Samples,
    /// Interleaved channels, in rows from the top.
    pub(crate) values: Vec<f32>,
    /// One for each pixel, or none if all are given.
    pub(crate) presence: Vec<Presence>,
    /// The colours that the values stand for, if they are indices.
    pub(crate) palette: Option<Vec<[u8; 3]>>,
    /// Whether a viewer shows 0 as white.
    pub(crate) is_inverted: bool,
    /// The scale and the offset that make heights of the values. A survey's file has them, and a picture does not.
    pub(crate) scaling: Option<[f64; 2]>,
    /// Metres in the unit of those heights.
    pub(crate) height_unit: Option<f64>,
    pub(crate) transform: Option<Transform>,
    pub(crate) projection: Option<Projection>,
    pub(crate) system: Option<CoordinateSystem>,
    /// Why the values may not be what was meant.
    pub(crate) doubt: Option<&'static str>,
}

impl Pixels {
    /// One or two channels are grey; more start with red, green and blue.
    pub(crate) fn new(width: usize, channels: usize, samples: Samples, values: Vec<f32>) -> Self {
        Self {
            width,
            channels,
            is_colour: channels >= 3,
            samples,
            values,
            presence: Vec::new(),
            palette: None,
            is_inverted: false,
            scaling: None,
            height_unit: None,
            transform: None,
            projection: None,
            system: None,
            doubt: None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.channels
    }

    pub(crate) fn height(&self) -> usize {
        self.len() / self.width
    }

    /// Each pixel's channels.
    pub(crate) fn each(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.channels)
    }

    /// Marks pixels as void, by a test of their number and their channels.
    pub(crate) fn void_where(&mut self, is_void: impl Fn(usize, &[f32]) -> bool) {
        self.presence.resize(self.len(), Presence::Given);
        for (at, pixel) in self.values.chunks_exact(self.channels).enumerate() {
            if is_void(at, pixel) {
                self.presence[at] = Presence::Void;
            }
        }
    }

    /// Marks as void the pixels that have a file's no-data value, and those that it leaves out.
    pub(crate) fn void_value(&mut self, no_data: f64) {
        let channels = if self.is_colour { 3 } else { 1 };
        self.void_where(|_, pixel| pixel[..channels].iter().all(|value| *value == no_data as f32));
        let unwritten = self.presence.iter_mut().filter(|presence| **presence == Presence::Unwritten);
        unwritten.for_each(|presence| *presence = Presence::Void);
    }

    /// Puts colours in place of indices.
    pub(crate) fn expand_palette(&mut self) {
        let Some(palette) = self.palette.take() else { return };
        let colour =
            |pixel: &[f32]| palette.get(pixel[0] as usize).copied().unwrap_or_default().map(f32::from);
        self.values = self.each().flat_map(colour).collect();
        (self.channels, self.is_colour, self.samples) = (3, true, Samples::Unsigned(8));
    }

    /// Swaps the top and the bottom.
    pub(crate) fn flip(&mut self) {
        reverse_runs(&mut self.values, self.width * self.channels);
        reverse_runs(&mut self.presence, self.width);
    }

    /// Swaps the left and the right.
    pub(crate) fn mirror(&mut self) {
        let channels = self.channels;
        self.values.chunks_exact_mut(self.width * channels).for_each(|row| reverse_runs(row, channels));
        self.presence.chunks_exact_mut(self.width).for_each(<[_]>::reverse);
    }
}

/// Reverses the order of runs of some length, but not of the items within each.
pub(crate) fn reverse_runs<T>(items: &mut [T], length: usize) {
    items.reverse();
    items.chunks_exact_mut(length).for_each(<[_]>::reverse);
}
