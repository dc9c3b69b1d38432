//! How each biome changes through the year.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, Writer};
use crate::math::{lerp, libm, smoothstep};
use crate::{Colour, Key, Layer, Result, Window, settings};

/// A biome's year. A time of year runs from 0 at midwinter, through 0.5 at midsummer, to 1.
#[settings]
#[derive(PartialEq, Serialize)]
#[non_exhaustive]
pub struct Calendar {
    /// The times at which leaves are out, and at which half have fallen. Without this, it is evergreen.
    #[setting(min = 0, max = 1, labels = ["out", "fallen"])]
    leaves: Option<(f64, f64)>,
    /// The colour of young leaves.
    #[setting(default = "\"#a3c45a\"")]
    spring: Colour,
    /// The colours that leaves turn. Each instance of the biome has its own, between the two.
    #[setting(default = "(\"#d2a02c\", \"#b4481f\")", labels = ["from", "to"])]
    autumn: (Colour, Colour),
    /// The height above which snow lies, at midwinter and at midsummer, in metres. Without this, none does.
    #[setting(labels = ["midwinter", "midsummer"])]
    snow: Option<(f32, f32)>,
    /// The kinds that show only for a time, such as `{"poppy": (0.4, 0.6)}`. A time may run over midwinter.
    #[setting(default = "{}", min = 0, max = 1, labels = ["from", "until"])]
    flowers: BTreeMap<String, (f64, f64)>,
}

impl Calendar {
    /// The kinds that show only for a time.
    pub fn flowers(&self) -> impl Iterator<Item = &str> {
        self.flowers.keys().map(String::as_str)
    }
}

/// The state of one instance of a biome at a time of year.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Season {
    /// The colour that leaves are turning.
    pub foliage: Colour,
    /// How far they have turned from their own colour to that, from 0 to 1.
    pub turned: f32,
    /// The share of leaves that have fallen, from 0 to 1.
    pub leaf_fall: f32,
    /// The height in metres above which snow lies, if any does.
    pub snow_line: Option<f32>,
    /// Each kind that shows only for a time, and whether it does now.
    pub flowers: BTreeMap<String, bool>,
}

impl Season {
    /// Whether a kind shows. One that is not among the flowers always does.
    pub fn shows(&self, kind: &str) -> bool {
        self.flowers.get(kind).copied().unwrap_or(true)
    }

    /// What leaves of this colour in summer look like now.
    pub fn tint(&self, summer: Colour) -> Colour {
        between(summer, self.foliage, self.turned)
    }
}

fn between(Colour(a): Colour, Colour(b): Colour, t: f32) -> Colour {
    Colour([0, 1, 2].map(|channel| lerp(a[channel].into(), b[channel].into(), t).round() as u8))
}

/// Every biome's calendar. It is the same in any area, so one copy serves a whole game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seasons {
    calendars: Arc<BTreeMap<String, Calendar>>,
    usual: Calendar,
    spread: f64,
}

impl Seasons {
    /// Calendars by biome, and one for the rest. Each instance runs up to `spread` of a year early or late.
    pub fn new(calendars: BTreeMap<String, Calendar>, usual: Calendar, spread: f64) -> Self {
        Self { calendars: Arc::new(calendars), usual, spread }
    }

    /// The state of the [instance](crate::BiomeInstance) of a biome with this id, or with 0, of the biome at
    /// large. `time` is in years from a midwinter.
    pub fn state(&self, biome: &str, instance: u64, time: f64) -> Season {
        let calendar = self.calendars.get(biome).unwrap_or(&self.usual);
        let draw =
            |number: u64| if instance == 0 { 0.5 } else { Key::default().with(instance).with(number).unit() };
        let time = time + self.spread * (2.0 * f64::from(draw(0)) - 1.0);
        let since = |then: f64| (time - then).rem_euclid(1.0);
        let warmth = 0.5 - 0.5 * libm::cos(TAU * time) as f32;
        let mut season = Season {
            foliage: between(calendar.autumn.0, calendar.autumn.1, draw(1)),
            turned: 0.0,
            leaf_fall: 0.0,
            snow_line: calendar.snow.map(|(winter, summer)| lerp(winter, summer, warmth)),
            flowers: (calendar.flowers.iter())
                .map(|(kind, (from, to))| (kind.clone(), since(*from) < to - from + f64::from(to < from)))
                .collect(),
        };
        if let Some((out, fall)) = calendar.leaves {
            // The share of the way from one to the other. The rest of the year is split between over 1 and under 0.
            let span = (fall - out + f64::from(fall < out)).max(1e-6);
            let age = ((since(out - (1.0 - span) / 2.0) - (1.0 - span) / 2.0) / span) as f32;
            season.leaf_fall = smoothstep(0.0, -0.12, age).max(smoothstep(0.9, 1.1, age));
            season.turned = smoothstep(0.3, 0.0, age).max(smoothstep(0.65, 0.9, age));
            season.foliage = if age < 0.5 { calendar.spring } else { season.foliage };
        }
        season
    }
}

impl Layer for Seasons {
    const NAME: &'static str = "seasons";
    const JSON: bool = true;

    fn cut(&self, _: Window) -> Self {
        self.clone()
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        parts[0].clone()
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(self);
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        reader.value()
    }
}
