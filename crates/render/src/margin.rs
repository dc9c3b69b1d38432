//! The strip under the map: a title, a scale and a legend.

use ecotone_core::{Colour, Legend};
use ecotone_runtime::scenery::colour::{encoded, ramp};

use crate::frame::{Frame, MIN_WIDTH};
use crate::picture::{BACKGROUND, INK, Picture};

const MAX_SWATCHES: usize = 40;
const COLUMNS: usize = 4;

/// What the legend shows.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Key {
    /// Each class's or kind's label and colour.
    pub swatches: Vec<(String, Colour)>,
    /// Colours, the values at their two ends, and the unit.
    pub ramps: Vec<(&'static [u32; 5], f32, f32, &'static str)>,
    pub(crate) peak: Option<f32>,
    /// The least and the most of the field that is drawn.
    pub span: Option<[f32; 2]>,
}

impl Key {
    /// The classes that cover any land, the widest first, and then the kinds.
    pub(crate) fn new(classes: &Legend, cover: &[f64], kinds: &Legend) -> Self {
        let mut present: Vec<_> = classes.iter().zip(cover).filter(|(_, cover)| **cover > 0.0).collect();
        present.sort_by(|a, b| b.1.total_cmp(a.1));
        let total: f64 = cover.iter().sum();
        let classes = present.into_iter().map(|(entry, cover)| {
            (
                format!(
                    "{}  {:.*}%",
                    shortened(&entry.name, 22),
                    usize::from(*cover < 0.01 * total),
                    100.0 * cover / total
                ),
                entry.colour,
            )
        });
        let mut swatches: Vec<_> =
            classes.chain(kinds.iter().map(|entry| (shortened(&entry.name, 26), entry.colour))).collect();
        swatches.dedup_by(|a, b| a.0 == b.0);
        if swatches.len() > MAX_SWATCHES {
            let more = swatches.split_off(MAX_SWATCHES - 1).len();
            swatches.push((format!("and {more} more"), Colour(BACKGROUND)));
        }
        Self { swatches, ..Self::default() }
    }
}

pub(crate) fn shortened(text: &str, letters: usize) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() > letters {
        text.chars().take(letters - 1).chain(['…']).collect()
    } else {
        text
    }
}

/// About four significant digits.
pub fn rounded(value: f32) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().filter(|limit| value.abs() < **limit).count();
    format!("{value:.decimals$}")
        .trim_end_matches(|c| decimals > 0 && c == '0')
        .trim_end_matches('.')
        .to_owned()
}

pub(crate) fn distance(metres: f64) -> String {
    if metres >= 1000.0 {
        format!("{} km", rounded(metres as f32 / 1000.0))
    } else {
        format!("{} m", rounded(metres as f32))
    }
}

/// The longest round length that is at most so many metres, and how it is written.
pub fn scale_bar(room: f64) -> (f64, String) {
    let lengths = (-3..10).flat_map(|power| {
        [1.0, 2.0, 5.0].map(|digit| digit * ecotone_core::math::libm::exp10(f64::from(power)))
    });
    let length = lengths.take_while(|length| *length <= room).last().unwrap_or(room);
    (length, distance(length))
}

/// What is written under a picture.
pub(crate) struct Caption {
    pub(crate) subject: Option<String>,
    pub(crate) seed: String,
    pub(crate) details: String,
}

/// A map or a section, and its legend.
#[non_exhaustive]
pub struct Map {
    /// The map alone.
    pub picture: Picture,
    /// What its colours mean.
    pub key: Key,
    /// `None` for a picture that is no map, and explains itself.
    pub(crate) margin: Option<(Caption, Frame)>,
}

impl Map {
    /// The map over a strip with its title, scale and legend.
    pub fn framed(self) -> Picture {
        match &self.margin {
            Some((caption, frame)) => framed(caption, *frame, &self.picture, &self.key),
            None => self.picture,
        }
    }

    /// The area that it shows, unless it is a lookup table's slices.
    pub fn area(&self) -> Option<ecotone_core::Rect> {
        self.margin.as_ref().map(|(_, frame)| frame.area)
    }
}

fn framed(caption: &Caption, frame: Frame, map: &Picture, key: &Key) -> Picture {
    let width = map.width.max(MIN_WIDTH);
    // The height of a line of text, which everything else is measured in.
    let line = width.min(2 * MIN_WIDTH) / 50;
    let rows = key.swatches.len().div_ceil(COLUMNS) + key.ramps.len().div_ceil(2);
    let mut picture = Picture::new(width, frame.height + (9 + 3 * rows) * line / 2, BACKGROUND);
    picture.paste((width - map.width) / 2, 0, map);

    let subject =
        caption.subject.as_ref().map(|name| format!("{}  ·  ", shortened(name, 24))).unwrap_or_default();
    let top = frame.height + line / 2;
    picture.text(line, top, line * 5 / 4, &format!("{subject}seed {}", shortened(&caption.seed, 32)));
    picture.text(line, top + 3 * line / 2, line * 4 / 5, &caption.details);

    let (length, words) = scale_bar(frame.pixel * width as f64 / 3.5);
    let bar = (length / frame.pixel).round() as usize;
    let left = width - line - bar;
    picture.fill(left, top + 3 * line / 2, bar, line / 3, |along| {
        if (along * 4 / bar).is_multiple_of(2) { INK } else { [0x6b, 0x76, 0x82] }
    });
    picture.text(left, top + line / 3, line, &words);

    let column = (width - 2 * line) / COLUMNS;
    let place = |slot: usize| {
        (line + slot % COLUMNS * column, top + (7 + 3 * (slot / COLUMNS)) * line / 2 - line / 4)
    };
    for (slot, (label, colour)) in key.swatches.iter().enumerate() {
        let (x, y) = place(slot);
        picture.fill(x, y, line, line, |_| colour.0);
        picture.text(x + 3 * line / 2, y, line * 9 / 10, label);
    }
    for (number, (stops, least, most, unit)) in key.ramps.iter().enumerate() {
        let (x, y) = place(key.swatches.len().next_multiple_of(COLUMNS) + 2 * number);
        picture.fill(x, y, column - line, line, |along| {
            encoded(ramp(*stops, along as f32 / (column - line) as f32))
        });
        picture.text(
            x + column - line / 2,
            y,
            line * 9 / 10,
            &format!("{} to {}{unit}", rounded(*least), rounded(*most)),
        );
    }
    picture
}
