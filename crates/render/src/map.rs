//! Colours and lights the map.

use ecotone_core::math::smoothstep;
use ecotone_core::{Colour, Field, Grid, Layer, Legend, Simd};
use ecotone_runtime::scenery::colour::{self, LAND, Rgb, SEA, VALUES, hex, linear, mix, ramp, weathered};
use ecotone_sampling::blur_whole;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::margin::Key;
use crate::picture::Picture;

/// Toward the sun, which stands in the north-west as on most maps, 37 degrees up.
const SUN: Vec3 = Vec3::new(-0.565, 0.565, 0.602);
const SUNLIGHT: Rgb = [1.04, 0.98, 0.88];
const SKYLIGHT: Rgb = [0.37, 0.42, 0.52];
const PAPER: u32 = 0xe9e4d8;

// The numbers of the shading are chosen for their look, and are not physical.

/// Level ground is shaded as if this much steeper again, or lowlands would look flat.
const EXAGGERATION: f32 = 1.3;
/// The exaggeration is halved at a slope of 1 in this many.
const EXAGGERATION_FALLOFF: f32 = 4.0;
/// The share of an instance's own slope that shades it, and the most of that slope, since its edge is a cliff.
const INSTANCE_RELIEF: f32 = 0.35;
const MAX_INSTANCE_SLOPE: f32 = 1.2;
/// The share of the sun's light that a cast shadow takes.
const SHADOW_STRENGTH: f32 = 0.8;
/// A shadow is full where its top is this many pixels' widths overhead.
const PENUMBRA: f32 = 2.5;
/// The share of the sky's light that reaches an upright face, and what a level one gets besides.
const SKY_ON_WALLS: f32 = 0.7;
const SKY_FROM_ABOVE: f32 = 0.3;
/// Darkens gullies and the gaps between trees.
const NEAR_OCCLUSION: Occlusion = Occlusion { radius: 5.0, gain: 0.9, limits: [-0.4, 0.15] };
/// Darkens valleys.
const FAR_OCCLUSION: Occlusion = Occlusion { radius: 40.0, gain: 2.2, limits: [-0.35, 0.25] };
/// The light on water: what it always has, what shadows can take, and what shows the relief of its bed.
const WATER_AMBIENT: f32 = 0.66;
const WATER_UNSHADOWED: f32 = 0.2;
const WATER_RELIEF: f32 = 0.23;
/// Water whose surface is more than this many metres above the sea's is a lake or a river.
const MIN_LAKE_LEVEL: f32 = 0.9;
/// The metres of depth over which the sea fades in on a level shore.
const MIN_SHORE_DEPTH: f32 = 0.15;
/// The metres of depth at which inland water starts to show, and at which it hides its bed.
const INLAND_FADE: [f32; 2] = [0.02, 0.3];
/// Where inland water starts on the sea's ramp of colours, and how far it moves with the square root of its depth.
const INLAND_TINT: f32 = 0.3;
const INLAND_TINT_PER_ROOT_DEPTH: f32 = 0.12;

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
    let values = settings.field.map(|_| on_pixels(settings, values));
    let light = || {
        let depths = (!depths.is_empty()).then(|| on_pixels(settings, depths));
        let ground = values.as_ref().filter(|_| is_ground);
        ground.map(|ground| Light::new(settings, ground, depths, sea, &instance_tops))
    };
    let tint =
        |channel: usize| on_pixels(settings, tints.iter().map(|it| linear(Colour(*it))[channel]).collect());
    let (light, tints) = rayon::join(light, || (!tints.is_empty()).then(|| [0, 1, 2].map(tint)));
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
            let instance = Some(instance_tops[row * frame.width + column])
                .filter(|instance| *instance != 0)
                .map(|instance| hex(instance as u32));
            *pixel = colour::encoded(match &light {
                Some(light) => light.shade([column, row], base, instance, least),
                None => instance.unwrap_or(base),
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
    Field::new(pixels, local.cut(Grid { x0, y0, ..pixels }.into()).into_vec())
}

/// What the ground and the instances on it do to the light.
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
    /// The height under which a point is in shadow.
    shadow: Vec<f32>,
    /// The mean surface close by and the mean ground further around. Points below them see less sky.
    around: [Field; 2],
}

/// Ambient occlusion at one scale, from how far a point lies above or below the mean around it.
struct Occlusion {
    /// The pixels over which the mean is taken.
    radius: f64,
    /// The change in the sky's light for a height of one radius, and the limits of that change.
    gain: f32,
    limits: [f32; 2],
}

impl Occlusion {
    fn term(&self, above_mean: f32, pixel: f32) -> f32 {
        (self.gain * (above_mean / (self.radius as f32 * pixel))).clamp(self.limits[0], self.limits[1])
    }
}

impl<'a> Light<'a> {
    fn new(
        settings: &Settings<'_>,
        ground: &'a Field,
        depths: Option<Field>,
        sea: Option<f32>,
        instance_tops: &[u64],
    ) -> Self {
        let (frame, textured) = (settings.frame, settings.is_textured);
        // Seen from far up, all ground is gentle, so a wide map is lit as if it were narrower.
        let (grid, pixel) = (ground.grid(), frame.pixel.min((frame.pixel * 16.0).sqrt()) as f32);
        let tops = ground.values().zip(instance_tops).map(|(ground, instance)| {
            (ground + f32::from_bits((instance >> 32) as u32)).max(sea.unwrap_or(f32::MIN))
        });
        let surface = Field::new(grid, tops.collect());
        let fall = pixel * SUN.z / SUN.y;
        let mut shadow = vec![f32::MIN; grid.len()];
        for row in (0..grid.height - 1).rev() {
            for column in 1..grid.width {
                let sunward =
                    shadow[(row + 1) * grid.width + column - 1].max(surface.row(row + 1)[column - 1]);
                shadow[row * grid.width + column] = sunward - fall;
            }
        }
        let mean = |field: &Field, radius: f64| blur_whole(field, radius, Simd::best());
        let (near, far) =
            rayon::join(|| mean(&surface, NEAR_OCCLUSION.radius), || mean(ground, FAR_OCCLUSION.radius));
        Self { pixel, sea, ground, depths, textured, surface, shadow, around: [near, far] }
    }

    /// The rise per metre toward the east and the north.
    fn slope(&self, field: &Field, [column, row]: [usize; 2]) -> Vec2 {
        let Grid { width, height, .. } = field.grid();
        let east = field.row(row)[(column + 1).min(width - 1)] - field.row(row)[column.saturating_sub(1)];
        let north = field.row((row + 1).min(height - 1))[column] - field.row(row.saturating_sub(1))[column];
        Vec2::new(east, north) / (2.0 * self.pixel)
    }

    /// A pixel's colour, by hillshading: its albedo times the light of the sun and of the sky, with any water over that.
    ///
    /// The sun's light is Lambert's cosine, dimmed in cast shadows. The sky's is dimmed on slopes and in hollows.
    /// `instance` is the colour of what stands there, and `deepest` the lowest ground on the map.
    fn shade(&self, at: [usize; 2], base: Rgb, instance: Option<Rgb>, deepest: f32) -> Rgb {
        let slope = self.slope(self.ground, at);
        let steepness = slope.length();
        let above_sea = self.sea.map_or(f32::MAX, |sea| value_at(self.ground, at) - sea);
        let water = self.water(at, steepness, deepest);

        // The normal is (-tilt.x, -tilt.y, 1) times `upward`.
        let tilt = self.shading_slope(at, slope, instance.is_some());
        let upward = 1.0 / (1.0 + tilt.x * tilt.x + tilt.y * tilt.y).sqrt();
        let unshadowed = self.unshadowed(at);
        let sun = ((SUN.z - tilt.x * SUN.x - tilt.y * SUN.y) * upward).max(0.0) * unshadowed;
        let land = || {
            let earth = || if self.textured { base } else { weathered(base, steepness, above_sea) };
            let (albedo, sky) = (
                instance.unwrap_or_else(earth),
                (SKY_ON_WALLS + SKY_FROM_ABOVE * upward) * self.openness(at),
            );
            [0, 1, 2].map(|channel| albedo[channel] * (SUNLIGHT[channel] * sun + SKYLIGHT[channel] * sky))
        };

        let Some((water, opacity)) = water else { return land() };
        let on_water = WATER_AMBIENT + WATER_UNSHADOWED * unshadowed + WATER_RELIEF * sun;
        let water = water.map(|channel| channel * on_water);
        if opacity < 1.0 { mix(land(), water, opacity) } else { water }
    }

    /// The slope that a pixel is lit by: the ground's, exaggerated, and some of that of an instance on it.
    fn shading_slope(&self, at: [usize; 2], ground: Vec2, has_instance: bool) -> Vec2 {
        let exaggerated = ground * (1.0 + EXAGGERATION / (1.0 + EXAGGERATION_FALLOFF * ground.length()));
        if !has_instance {
            return exaggerated;
        }
        let own = self.slope(&self.surface, at) - ground;
        exaggerated + INSTANCE_RELIEF * own.map(|rise| rise.clamp(-MAX_INSTANCE_SLOPE, MAX_INSTANCE_SLOPE))
    }

    /// The share of the sun's light that cast shadows leave.
    fn unshadowed(&self, at @ [column, row]: [usize; 2]) -> f32 {
        let below = self.shadow[row * self.ground.grid().width + column] - value_at(&self.surface, at);
        1.0 - SHADOW_STRENGTH * smoothstep(0.0, PENUMBRA * self.pixel, below)
    }

    /// Ambient occlusion, as a factor of the sky's light: under 1 in hollows, and over 1 on ridges.
    fn openness(&self, at: [usize; 2]) -> f32 {
        let near = value_at(&self.surface, at) - value_at(&self.around[0], at);
        let far = value_at(self.ground, at) - value_at(&self.around[1], at);
        1.0 + NEAR_OCCLUSION.term(near, self.pixel) + FAR_OCCLUSION.term(far, self.pixel)
    }

    /// The unlit colour and the opacity of the water at a pixel, unless it is dry or something stands out of it.
    fn water(&self, at: [usize; 2], steepness: f32, deepest: f32) -> Option<(Rgb, f32)> {
        let ground = value_at(self.ground, at);
        let top = value_at(&self.surface, at);
        let depth = self.depths.as_ref().map(|depths| value_at(depths, at));
        if let Some(sea) = self.sea {
            // A lake's bed may lie under sea level.
            let is_lake = depth.is_some_and(|depth| ground + depth > sea + MIN_LAKE_LEVEL);
            if top <= sea && !is_lake {
                let depth = sea - ground;
                // The shoreline is smoothed over the depth that half a pixel spans.
                let opacity = smoothstep(0.0, MIN_SHORE_DEPTH + 0.5 * steepness * self.pixel, depth);
                return Some((ramp(&SEA, (depth / (sea - deepest)).sqrt()), opacity));
            }
        }
        let depth = depth.filter(|depth| top - ground <= depth.max(0.0))?;
        let colour = ramp(&SEA, INLAND_TINT + INLAND_TINT_PER_ROOT_DEPTH * depth.max(0.0).sqrt());
        Some((colour, smoothstep(INLAND_FADE[0], INLAND_FADE[1], depth)))
    }
}

fn value_at(field: &Field, [column, row]: [usize; 2]) -> f32 {
    field.row(row)[column]
}
