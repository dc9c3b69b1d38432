//! Colours the map, a band of rows at a time.

use ecotone_core::{Colour, Field, Grid, Layer, Legend, Raster};
use ecotone_runtime::scenery::colour::{self, LAND, SEA, VALUES, hex, linear, ramp};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::hillshade::Light;
use crate::margin::Key;
use crate::picture::Picture;

const PAPER: u32 = 0xe9e4d8;
/// The rows that one thread colours at a time.
const BAND_ROWS: usize = 64;

/// What a map shows, and on which pixels.
pub(crate) struct Settings<'a> {
    pub(crate) frame: Frame,
    /// The samples that are kept of each raster.
    pub(crate) grid: Grid,
    /// The output that gives the values.
    pub(crate) field: Option<&'a str>,
    /// Whether the field is drawn as ground, and not as plain values.
    pub(crate) is_ground: bool,
    /// Whether the colours are the ground's own paint.
    pub(crate) is_textured: bool,
    pub(crate) sea_level: Option<f32>,
    /// Values that the colours must span.
    pub(crate) span: Option<[f32; 2]>,
}

/// What is coloured and lit, under the paths and the names. A raster that the map lacks is empty.
#[derive(Default)]
pub(crate) struct BaseLayers {
    pub(crate) values: Vec<f32>,
    pub(crate) depths: Vec<f32>,
    /// The mean colour of the classes at each sample, and each class's whole shares of the land, in 65535ths.
    pub(crate) tints: Vec<[u8; 3]>,
    pub(crate) cover: Vec<u64>,
    pub(crate) classes: Legend,
    /// The kinds of a layer that is drawn alone.
    pub(crate) kinds: Legend,
    /// For each pixel, the height above the ground of the tallest instance there, then its colour.
    /// Keeping the greatest makes the order of chunks irrelevant.
    pub(crate) instance_tops: Vec<u64>,
}

/// The map, and what its legend must explain.
pub(crate) fn draw(settings: &Settings<'_>, layers: BaseLayers) -> (Picture, Key) {
    let frame = settings.frame;
    let (least, most) = layers
        .values
        .iter()
        .fold(settings.span.map_or((f32::MAX, f32::MIN), Into::into), |(least, most), value| {
            (least.min(*value), most.max(*value))
        });
    let is_ground = settings.is_ground;
    let sea = settings.sea_level.filter(|sea| is_ground && least < *sea);
    let floor = sea.unwrap_or(least);

    let totals: Vec<f64> = layers.cover.iter().map(|shares| *shares as f64).collect();
    let mut key = Key::new(&layers.classes, &totals, &layers.kinds);
    if settings.field.is_some() && layers.tints.is_empty() {
        key.ramps.push((
            if is_ground { &LAND } else { &VALUES },
            floor.min(most),
            most,
            if is_ground { " m" } else { "" },
        ));
    }
    let is_seen = |sea: &f32| layers.values.iter().any(|height| height < sea);
    key.ramps.extend(sea.filter(is_seen).map(|sea| (&SEA, 0.0, sea - least, " m deep")));
    key.peak = is_ground.then_some(most);
    key.span = (least <= most).then_some([least, most]);

    let BaseLayers { values, depths, tints, instance_tops, .. } = layers;
    let pixels = Grid { step: 1.0, x0: 0, y0: 0, width: frame.width, height: frame.height };
    let whole = |values: Vec<f32>| on_pixels(settings, Field::new(kept_in_pixels(settings), values), pixels);
    let values = settings.field.map(|_| whole(values));
    let depths = (!depths.is_empty()).then(|| whole(depths));
    let ground = values.as_ref().filter(|_| is_ground);
    let light = ground.map(|ground| Light::new(settings, ground, depths, sea, &instance_tops));
    let tints = (!tints.is_empty()).then(|| Raster::new(kept_in_pixels(settings), tints));

    let mut picture = Picture::new(frame.width, frame.height, [0; 3]);
    picture.pixels.par_rchunks_mut(BAND_ROWS * frame.width).enumerate().for_each(|(number, rows)| {
        let band = Grid { y0: (number * BAND_ROWS) as i64, height: rows.len() / frame.width, ..pixels };
        let tints = tints.as_ref().map(|tints| tints_on(settings, tints, band));
        let light = light.as_ref().map(|light| (light, light.around(band)));
        for (in_band, pixels) in rows.chunks_mut(frame.width).rev().enumerate() {
            let row = number * BAND_ROWS + in_band;
            let values = values.as_ref().map(|values| values.row(row));
            let tints = tints.as_ref().map(|tints| tints.each_ref().map(|tint| tint.row(in_band)));
            let light = light
                .as_ref()
                .map(|(light, around)| light.row(row, around.each_ref().map(|it| it.row(in_band))));
            let instance_tops = &instance_tops[row * frame.width..][..frame.width];
            for (column, pixel) in pixels.iter_mut().enumerate() {
                let base = match (tints, values) {
                    (Some([red, green, blue]), _) => [red[column], green[column], blue[column]],
                    (None, Some(values)) => {
                        let share =
                            if most > floor { (values[column] - floor) / (most - floor) } else { 0.5 };
                        ramp(if is_ground { &LAND } else { &VALUES }, share)
                    }
                    (None, None) => hex(PAPER),
                };
                let instance = Some(instance_tops[column]).filter(|top| *top != 0).map(|top| hex(top as u32));
                *pixel = colour::encoded(match &light {
                    Some(light) => light.shade(column, base, instance, least),
                    None => instance.unwrap_or(base),
                });
            }
        }
    });
    (picture, key)
}

/// The grid of the kept samples, measured in pixels from the first of them.
fn kept_in_pixels(Settings { frame, grid, .. }: &Settings<'_>) -> Grid {
    Grid { step: grid.step / frame.pixel, x0: 0, y0: 0, ..*grid }
}

/// Some of the map's pixels, counted from the first kept sample.
fn among_kept(Settings { frame, grid, .. }: &Settings<'_>, pixels: Grid) -> Grid {
    let [east, north] = [frame.area.x0 - grid.x(0), frame.area.y0 - grid.y(0)]
        .map(|offset| (offset / frame.pixel).round() as i64);
    Grid { x0: pixels.x0 + east, y0: pixels.y0 + north, ..pixels }
}

/// Kept samples, interpolated to some of the map's pixels.
fn on_pixels(settings: &Settings<'_>, kept: Field, pixels: Grid) -> Field {
    let cut = kept.cut(among_kept(settings, pixels).into());
    // Then a cut that is all of it needs no copy.
    drop(kept);
    Field::new(pixels, cut.into_vec())
}

/// The red, green and blue of some pixels, in linear light.
fn tints_on(settings: &Settings<'_>, tints: &Raster<[u8; 3]>, pixels: Grid) -> [Field; 3] {
    // The rows that a cubic reads, or the nearest that there is.
    let kept = tints.grid();
    let read = Grid::cover(among_kept(settings, pixels).area(), kept.step).grow(2);
    let [first, last] =
        [read.y0, read.y0 + read.height as i64 - 1].map(|row| row.clamp(0, kept.height as i64 - 1));
    let near = tints.view(Grid { y0: first, height: (last - first + 1) as usize, ..kept });
    [0, 1, 2].map(|channel| on_pixels(settings, near.map(|tint| linear(Colour(tint))[channel]), pixels))
}
