//! Colours and lights the map.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Grid, Layer, Legend, Mix, Raster, Simd};
use ecotone_runtime::scenery::colour::{self, LAND, Rgb, SEA, VALUES, hex, linear, mix, ramp, weathered};
use ecotone_runtime::scenery::roles::TEXTURES;
use ecotone_sampling::blur_whole;
use rayon::prelude::*;

use crate::frame::Frame;
use crate::margin::Key;
use crate::picture::Picture;

/// Toward the sun, which stands in the north-west as on most maps, 37 degrees up.
const SUN: [f32; 3] = [-0.565, 0.565, 0.602];
const SUNLIGHT: Rgb = [1.04, 0.98, 0.88];
const SKYLIGHT: Rgb = [0.37, 0.42, 0.52];
const PAPER: u32 = 0xe9e4d8;

/// What a map shows, and on which pixels.
pub(crate) struct Settings<'a> {
    pub(crate) frame: Frame,
    /// The samples that are kept of each raster.
    pub(crate) grid: Grid,
    /// The outputs that give the ground's values and the colours.
    pub(crate) field: Option<&'a str>,
    pub(crate) weights: Option<&'a str>,
    /// Whether it shows only one output.
    pub(crate) is_alone: bool,
    pub(crate) sea_level: Option<f32>,
    /// Values that the colours must span.
    pub(crate) span: Option<[f32; 2]>,
}

/// What is coloured and lit, under the paths and the names. A raster that the map lacks is empty.
#[derive(Default)]
pub(crate) struct BaseLayers {
    pub(crate) values: Vec<f32>,
    pub(crate) depths: Vec<f32>,
    pub(crate) mixes: Vec<Mix>,
    pub(crate) classes: Legend,
    /// The kinds of a layer that is drawn alone.
    pub(crate) kinds: Legend,
    /// For each pixel, the height above the ground of the tallest thing there, then its colour.
    /// Keeping the greatest makes the order of chunks irrelevant.
    pub(crate) things: Vec<u64>,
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
    // A lone field is a picture of values, unless it is the ground.
    let is_ground = settings
        .field
        .is_some_and(|name| !settings.is_alone || name == "height" || name.ends_with(".height"));
    let sea = settings.sea_level.filter(|sea| is_ground && least < *sea);
    let floor = sea.unwrap_or(least);

    let mut totals = vec![0.0_f64; layers.classes.len()];
    for (_, mix) in layers
        .mixes
        .iter()
        .enumerate()
        .filter(|(at, _)| layers.values.get(*at).is_none_or(|height| *height >= floor))
    {
        mix.iter().for_each(|(class, share)| totals[usize::from(class)] += f64::from(share));
    }
    let mut key = Key::new(&layers.classes, &totals, &layers.kinds);
    if settings.field.is_some() && layers.mixes.is_empty() {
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

    let values = settings.field.map(|_| on_pixels(settings, layers.values));
    let tints = (!layers.mixes.is_empty())
        .then(|| tints(settings, Raster::new(settings.grid, layers.mixes), &layers.classes));

    let depths =
        Some(layers.depths).filter(|depths| !depths.is_empty()).map(|depths| on_pixels(settings, depths));
    let light = values
        .as_ref()
        .filter(|_| is_ground)
        .map(|ground| Light::new(settings, ground, depths, sea, &layers.things));
    let mut picture = Picture::new(frame.width, frame.height, [0; 3]);
    picture.pixels.par_chunks_mut(frame.width).rev().enumerate().for_each(|(row, pixels)| {
        for (column, pixel) in pixels.iter_mut().enumerate() {
            let value = values.as_ref().map(|values| values.row(row)[column]);
            let share = value.map(|value| if most > floor { (value - floor) / (most - floor) } else { 0.5 });
            let base = match (&tints, share) {
                (Some(tints), _) => tints.each_ref().map(|tint| tint.row(row)[column]),
                (None, Some(share)) => ramp(if is_ground { &LAND } else { &VALUES }, share),
                (None, None) => hex(PAPER),
            };
            let thing = Some(layers.things[row * frame.width + column])
                .filter(|thing| *thing != 0)
                .map(|thing| hex(thing as u32));
            *pixel = colour::encoded(match &light {
                Some(light) => light.shade(column, row, base, thing, least),
                None => thing.unwrap_or(base),
            });
        }
    });
    (picture, key)
}

/// The kept samples, interpolated to one for each pixel, on a grid that counts pixels.
fn on_pixels(settings: &Settings<'_>, values: Vec<f32>) -> Field {
    let (frame, kept) = (settings.frame, settings.grid);
    let pixels = Grid { step: 1.0, x0: 0, y0: 0, width: frame.width, height: frame.height };
    let local = Field::new(Grid { step: kept.step / frame.pixel, x0: 0, y0: 0, ..kept }, values);
    let [x0, y0] = [frame.area.x0 - kept.x(0), frame.area.y0 - kept.y(0)]
        .map(|offset| (offset / frame.pixel).round() as i64);
    Field::new(pixels, local.cut(Grid { x0, y0, ..pixels }.into()).values().collect())
}

fn tints(settings: &Settings<'_>, mixes: Raster<Mix>, classes: &Legend) -> [Field; 3] {
    let colours: Vec<Rgb> = classes.iter().map(|entry| linear(entry.colour)).collect();
    [0, 1, 2].map(|channel| {
        on_pixels(
            settings,
            mixes.values().map(|mix| mix.mean(|class| colours[usize::from(class)][channel])).collect(),
        )
    })
}

/// What the ground and the things on it do to the light.
struct Light<'a> {
    pixel: f32,
    sea: Option<f32>,
    ground: &'a Field,
    /// The depth of all water, if the world gives that.
    depths: Option<Field>,
    /// Whether the colours already show rock and sand.
    textured: bool,
    /// The top of the water, the ground, or what stands on it.
    surface: Field,
    /// The height under which a spot is in shadow.
    shadow: Vec<f32>,
    /// The mean surface close by and the mean ground further around. Spots below them see less sky.
    around: [Field; 2],
}

/// Pixels over which `Light::around` is averaged.
const AROUND: [f64; 2] = [5.0, 40.0];

impl<'a> Light<'a> {
    fn new(
        settings: &Settings<'_>,
        ground: &'a Field,
        depths: Option<Field>,
        sea: Option<f32>,
        things: &[u64],
    ) -> Self {
        let (frame, textured) = (settings.frame, settings.weights == Some(TEXTURES));
        // Seen from far up, all ground is gentle, so a wide map is lit as if it were narrower.
        let (grid, pixel) = (ground.grid(), frame.pixel.min((frame.pixel * 16.0).sqrt()) as f32);
        let tops = ground.values().zip(things).map(|(ground, thing)| {
            (ground + f32::from_bits((thing >> 32) as u32)).max(sea.unwrap_or(f32::MIN))
        });
        let surface = Field::new(grid, tops.collect());
        let fall = pixel * SUN[2] / SUN[1];
        let mut shadow = vec![f32::MIN; grid.len()];
        for row in (0..grid.height - 1).rev() {
            for column in 1..grid.width {
                let sunward =
                    shadow[(row + 1) * grid.width + column - 1].max(surface.row(row + 1)[column - 1]);
                shadow[row * grid.width + column] = sunward - fall;
            }
        }
        let mean = |field: &Field, radius: f64| blur_whole(field, radius, Simd::best());
        let (near, far) = rayon::join(|| mean(&surface, AROUND[0]), || mean(ground, AROUND[1]));
        Self { pixel, sea, ground, depths, textured, surface, shadow, around: [near, far] }
    }

    /// The rise per metre toward the east and the north.
    fn slope(&self, field: &Field, column: usize, row: usize) -> [f32; 2] {
        let Grid { width, height, .. } = field.grid();
        let east = field.row(row)[(column + 1).min(width - 1)] - field.row(row)[column.saturating_sub(1)];
        let north = field.row((row + 1).min(height - 1))[column] - field.row(row.saturating_sub(1))[column];
        [east, north].map(|rise| rise / (2.0 * self.pixel))
    }

    fn shade(&self, column: usize, row: usize, base: Rgb, thing: Option<Rgb>, deepest: f32) -> Rgb {
        let at = |field: &Field| field.row(row)[column];
        let (ground, top, slope) = (at(self.ground), at(&self.surface), self.slope(self.ground, column, row));
        let steepness = (slope[0] * slope[0] + slope[1] * slope[1]).sqrt();
        let above_sea = self.sea.map_or(f32::MAX, |sea| ground - sea);

        let earth = if self.textured { base } else { weathered(base, steepness, above_sea) };
        // Gentle slopes are shaded as if steeper, or lowlands would look flat.
        let mut facing = slope.map(|rise| rise * (1.0 + 1.3 / (1.0 + 4.0 * steepness)));
        if thing.is_some() {
            let own = self.slope(&self.surface, column, row);
            facing = [0, 1].map(|axis| facing[axis] + 0.35 * (own[axis] - slope[axis]).clamp(-1.2, 1.2));
        }
        let upward = 1.0 / (1.0 + facing[0] * facing[0] + facing[1] * facing[1]).sqrt();
        let lit = 1.0
            - 0.8
                * smoothstep(
                    0.0,
                    2.5 * self.pixel,
                    self.shadow[row * self.ground.grid().width + column] - top,
                );
        let sun = ((SUN[2] - facing[0] * SUN[0] - facing[1] * SUN[1]) * upward).max(0.0) * lit;
        let [near, far] = [(top, 0), (ground, 1)]
            .map(|(own, scale)| (own - at(&self.around[scale])) / (AROUND[scale] as f32 * self.pixel));
        let sky =
            (0.7 + 0.3 * upward) * (1.0 + (0.9 * near).clamp(-0.4, 0.15) + (2.2 * far).clamp(-0.35, 0.25));
        let albedo = thing.unwrap_or(earth);
        let land =
            [0, 1, 2].map(|channel| albedo[channel] * (SUNLIGHT[channel] * sun + SKYLIGHT[channel] * sky));

        let on_water = |tint: Rgb| tint.map(|channel| channel * (0.66 + 0.2 * lit + 0.23 * sun));
        // A lake's bed may lie under sea level.
        let in_lake = |sea: f32| self.depths.as_ref().is_some_and(|depths| ground + at(depths) > sea + 0.9);
        match (self.sea.filter(|sea| top <= *sea && !in_lake(*sea)), &self.depths) {
            (Some(sea), _) => {
                let water = on_water(ramp(&SEA, (-above_sea / (sea - deepest)).sqrt()));
                // The shoreline is smoothed over the depth that half a pixel spans.
                mix(land, water, smoothstep(0.0, 0.15 + 0.5 * steepness * self.pixel, -above_sea))
            }
            (None, Some(depths)) if top - ground <= at(depths).max(0.0) => mix(
                land,
                on_water(ramp(&SEA, 0.3 + 0.12 * at(depths).max(0.0).sqrt())),
                smoothstep(0.02, 0.3, at(depths)),
            ),
            _ => land,
        }
    }
}
