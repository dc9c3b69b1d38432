//! Lights the map.

use ecotone_core::math::smoothstep;
use ecotone_core::{Field, Grid, Simd};
use ecotone_runtime::scenery::colour::{Rgb, SEA, mix, ramp, weathered};
use ecotone_sampling::blur_part;
use glam::{Vec2, Vec3};

use crate::map::Settings;

/// Toward the sun, which stands in the north-west as on most maps, 37 degrees up.
const SUN: Vec3 = Vec3::new(-0.565, 0.565, 0.602);
const SUNLIGHT: Rgb = [1.04, 0.98, 0.88];
const SKYLIGHT: Rgb = [0.37, 0.42, 0.52];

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

/// What the ground and the instances on it do to the light.
pub(crate) struct Light<'a> {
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
}

/// One row of a [`Light`]'s fields.
pub(crate) struct Row<'a> {
    light: &'a Light<'a>,
    /// The row to the south, this one, and that to the north.
    ground: [&'a [f32]; 3],
    surface: [&'a [f32]; 3],
    depths: Option<&'a [f32]>,
    shadow: &'a [f32],
    /// See [`Light::around`].
    around: [&'a [f32]; 2],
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
    pub(crate) fn new(
        settings: &Settings<'_>,
        ground: &'a Field,
        depths: Option<Field>,
        sea: Option<f32>,
        instance_tops: &[u64],
    ) -> Self {
        let (frame, textured) = (settings.frame, settings.is_textured);
        // Seen from far up, all ground is gentle, so a wide map is lit as if it were narrower.
        let (grid, pixel) = (ground.grid(), frame.pixel.min((frame.pixel * 16.0).sqrt()) as f32);
        let surface = Field::from_rows(grid, |number, row| {
            let below = ground.row(number).iter().zip(&instance_tops[number * grid.width..]);
            for (top, (ground, instance)) in row.iter_mut().zip(below) {
                *top = (ground + f32::from_bits((instance >> 32) as u32)).max(sea.unwrap_or(f32::MIN));
            }
        });
        let fall = pixel * SUN.z / SUN.y;
        let mut shadow = vec![f32::MIN; grid.len()];
        for row in (1..grid.height).rev() {
            let (south, north) = shadow[(row - 1) * grid.width..].split_at_mut(grid.width);
            for (shadow, (sunward, top)) in south[1..].iter_mut().zip(north.iter().zip(surface.row(row))) {
                *shadow = sunward.max(*top) - fall;
            }
        }
        Self { pixel, sea, ground, depths, textured, surface, shadow }
    }

    /// The mean surface close by and the mean ground further around, in a band. Points below them see less sky.
    pub(crate) fn around(&self, band: Grid) -> [Field; 2] {
        [(&self.surface, NEAR_OCCLUSION), (self.ground, FAR_OCCLUSION)]
            .map(|(field, occlusion)| blur_part(field, band, occlusion.radius, Simd::best()))
    }

    pub(crate) fn row(&'a self, number: usize, around: [&'a [f32]; 2]) -> Row<'a> {
        let Grid { width, height, .. } = self.ground.grid();
        let rows = [number.saturating_sub(1), number, (number + 1).min(height - 1)];
        Row {
            light: self,
            ground: rows.map(|row| self.ground.row(row)),
            surface: rows.map(|row| self.surface.row(row)),
            depths: self.depths.as_ref().map(|depths| depths.row(number)),
            shadow: &self.shadow[number * width..][..width],
            around,
        }
    }
}

impl Row<'_> {
    /// The rise per metre toward the east and the north.
    #[inline(always)]
    fn slope(&self, [south, own, north]: [&[f32]; 3], at: usize) -> Vec2 {
        let east = own[(at + 1).min(own.len() - 1)] - own[at.saturating_sub(1)];
        Vec2::new(east, north[at] - south[at]) / (2.0 * self.light.pixel)
    }

    /// A pixel's colour, by hillshading: its albedo times the light of the sun and of the sky, with any water over that.
    ///
    /// The sun's light is Lambert's cosine, dimmed in cast shadows. The sky's is dimmed on slopes and in hollows.
    /// `instance` is the colour of what stands there, and `deepest` the lowest ground on the map.
    #[inline(always)]
    pub(crate) fn shade(&self, at: usize, base: Rgb, instance: Option<Rgb>, deepest: f32) -> Rgb {
        let slope = self.slope(self.ground, at);
        let steepness = slope.length();
        let above_sea = self.light.sea.map_or(f32::MAX, |sea| self.ground[1][at] - sea);
        let water = self.water(at, steepness, deepest);

        // The normal is (-tilt.x, -tilt.y, 1) times `upward`.
        let tilt = self.shading_slope(at, slope, instance.is_some());
        let upward = 1.0 / (1.0 + tilt.x * tilt.x + tilt.y * tilt.y).sqrt();
        let unshadowed = self.unshadowed(at);
        let sun = ((SUN.z - tilt.x * SUN.x - tilt.y * SUN.y) * upward).max(0.0) * unshadowed;
        let on_water = WATER_AMBIENT + WATER_UNSHADOWED * unshadowed + WATER_RELIEF * sun;
        let water = water.map(|([red, green, blue], opacity)| {
            ([red * on_water, green * on_water, blue * on_water], opacity)
        });
        if let Some((water, 1.0)) = water {
            return water;
        }

        let earth = || if self.light.textured { base } else { weathered(base, steepness, above_sea) };
        let albedo = instance.unwrap_or_else(earth);
        let sky = (SKY_ON_WALLS + SKY_FROM_ABOVE * upward) * self.openness(at);
        let lit = |channel: usize| albedo[channel] * (SUNLIGHT[channel] * sun + SKYLIGHT[channel] * sky);
        let land = [lit(0), lit(1), lit(2)];
        water.map_or(land, |(water, opacity)| mix(land, water, opacity))
    }

    /// The slope that a pixel is lit by: the ground's, exaggerated, and some of that of an instance on it.
    #[inline(always)]
    fn shading_slope(&self, at: usize, ground: Vec2, has_instance: bool) -> Vec2 {
        let exaggerated = ground * (1.0 + EXAGGERATION / (1.0 + EXAGGERATION_FALLOFF * ground.length()));
        if !has_instance {
            return exaggerated;
        }
        let own = self.slope(self.surface, at) - ground;
        exaggerated + INSTANCE_RELIEF * own.map(|rise| rise.clamp(-MAX_INSTANCE_SLOPE, MAX_INSTANCE_SLOPE))
    }

    /// The share of the sun's light that cast shadows leave.
    #[inline(always)]
    fn unshadowed(&self, at: usize) -> f32 {
        let below = self.shadow[at] - self.surface[1][at];
        1.0 - SHADOW_STRENGTH * smoothstep(0.0, PENUMBRA * self.light.pixel, below)
    }

    /// Ambient occlusion, as a factor of the sky's light: under 1 in hollows, and over 1 on ridges.
    #[inline(always)]
    fn openness(&self, at: usize) -> f32 {
        let near = self.surface[1][at] - self.around[0][at];
        let far = self.ground[1][at] - self.around[1][at];
        1.0 + NEAR_OCCLUSION.term(near, self.light.pixel) + FAR_OCCLUSION.term(far, self.light.pixel)
    }

    /// The unlit colour and the opacity of the water at a pixel, unless it is dry or something stands out of it.
    #[inline(always)]
    fn water(&self, at: usize, steepness: f32, deepest: f32) -> Option<(Rgb, f32)> {
        let ground = self.ground[1][at];
        let top = self.surface[1][at];
        let depth = self.depths.map(|depths| depths[at]);
        if let Some(sea) = self.light.sea {
            // A lake's bed may lie under sea level.
            let is_lake = depth.is_some_and(|depth| ground + depth > sea + MIN_LAKE_LEVEL);
            if top <= sea && !is_lake {
                let depth = sea - ground;
                // The shoreline is smoothed over the depth that half a pixel spans.
                let opacity = smoothstep(0.0, MIN_SHORE_DEPTH + 0.5 * steepness * self.light.pixel, depth);
                return Some((ramp(&SEA, (depth / (sea - deepest)).sqrt()), opacity));
            }
        }
        let depth = depth.filter(|depth| top - ground <= depth.max(0.0))?;
        let colour = ramp(&SEA, INLAND_TINT + INLAND_TINT_PER_ROOT_DEPTH * depth.max(0.0).sqrt());
        Some((colour, smoothstep(INLAND_FADE[0], INLAND_FADE[1], depth)))
    }
}
