//! Sun, shadow, sky, water and haze.

use ecotone_core::math::{length, lerp, libm, smoothstep};
use ecotone_core::{Field, Grid, Key, Layer, Simd};
use ecotone_runtime::scenery::colour::{LAND, Rgb, SEA, encoded, hex, mix, ramp, weathered};
use ecotone_sampling::{Fractal, Noise, blur_whole};
use glam::{Vec3, vec3};
use rayon::prelude::*;

use super::camera::Camera;
use super::geometry::{GROUND, Geometry};
use super::raster::{Framebuffer, Projection};
use crate::picture::Picture;

/// Ground starts to look like rock where its normal's upward part is the first of these, and does fully at the second.
const ROCK_NORMALS: [f32; 2] = [0.78, 0.6];
/// How far its facets turn that normal, and the share by which its colour varies.
const FACETS: f32 = 0.75;
const STAINS: f32 = 0.3;

/// Each pixel is the mean of this many a side.
const SAMPLES: usize = 2;
const SHADOW_SIDE: usize = 3000;
const SUNLIGHT: Rgb = [1.3, 1.15, 0.93];
const SKYLIGHT: Rgb = [0.26, 0.32, 0.45];
const HORIZON: Rgb = [0.62, 0.74, 0.9];
const ZENITH: Rgb = [0.15, 0.33, 0.72];
/// The metres of air that hide two thirds of what is behind them, in a view of a few kilometres.
const HAZE: f32 = 34_000.0;
/// In a longer view, those metres are this many times the distance to the target, so that it stays clear.
const HAZE_PER_TARGET_DISTANCE: f32 = 7.0;
/// The metres by which the view is tipped down, so that a camera that stands on its target has a direction.
const NUDGE: f32 = 1e-6;
/// The gain of the tone curve, which lets sunlit snow reach white.
const EXPOSURE: f32 = 1.08;

/// The finest shadow map's radius grows with the eye's height, as the nearest ground in view recedes.
const CASCADE_RADIUS_PER_ALTITUDE: f32 = 2.0;
/// The least of that radius, in metres.
const MIN_CASCADE_RADIUS: f32 = 70.0;
/// The radii of the near shadow maps, as multiples of the finest's.
const CASCADE_SCALES: [f32; 2] = [1.0, 7.0];
/// A near shadow map wider than this share of the whole one would be little sharper, and is left out.
const MAX_CASCADE_SHARE: f32 = 0.6;
/// The share of its radius by which a near shadow map lies ahead of the eye, which is then just inside it.
const CASCADE_LEAD: f32 = 0.85;
/// The metres that the whole shadow map reaches beyond the ground, for what stands on it.
const SHADOW_HEADROOM: f32 = 50.0;
/// How far beyond its centre a shadow map sees, in radii of the whole one. Two would cross all the ground.
const SHADOW_DEPTH: f32 = 2.5;

/// The steps over which the ground is averaged for ambient occlusion, and the steps between the samples of that.
const OCCLUSION_RADIUS: f32 = 64.0;
const OCCLUSION_STRIDE: f64 = 8.0;

struct Light<'a> {
    geometry: &'a Geometry,
    framebuffer: Framebuffer,
    /// The sun's views, from the smallest.
    shadows: Vec<Framebuffer>,
    /// The mean ground around each point. What lies below it sees less sky.
    around: Field,
    /// The lowest land and the highest.
    range: (f32, f32),
    haze: f32,
    view_distance: Option<f32>,
    /// Mottles the ground and ripples the water.
    detail: Noise,
    clouds: Noise,
}

/// Draws and lights the picture. Haze hides all beyond `view_distance` metres.
///
/// Shading is deferred. The geometry is drawn once from the camera and once into each shadow map, and then each
/// sample is lit from its depth and its paint, so that what is hidden costs no lighting.
pub(crate) fn render(geometry: &Geometry, camera: &Camera, view_distance: Option<f32>) -> Picture {
    let eye = local_point(geometry, camera.eye);
    let ahead = local_point(geometry, camera.target) - eye - Vec3::Z * NUDGE;
    let size = camera.size.map(|side| side * SAMPLES);
    let framebuffer =
        Framebuffer::new(Projection::new(eye, ahead, camera.focal_length() * SAMPLES as f32, None, size));
    let range = land_range(geometry);
    let shadows = shadow_cascades(geometry, range, eye, ahead, camera.eye[2] as f32);
    for target in shadows.iter().chain([&framebuffer]) {
        geometry.draw(target);
    }
    let light = Light {
        geometry,
        framebuffer,
        shadows,
        around: mean_ground(&geometry.heights),
        range,
        haze: HAZE.max(HAZE_PER_TARGET_DISTANCE * ahead.length()),
        view_distance,
        detail: Noise::new(Key::default(), 5.0, 5, 2.6, 0.85, Fractal::Fbm),
        clouds: Noise::fbm(Key::default().with(1), 0.9, 6),
    };
    light.picture(camera.size)
}

/// A point that is so many metres above the ground or the water, from the geometry's origin.
fn local_point(geometry: &Geometry, [x, y, above]: [f64; 3]) -> Vec3 {
    let (height, depth) = geometry.under(x, y);
    vec3((x - geometry.origin[0]) as f32, (y - geometry.origin[1]) as f32, height + depth + above as f32)
}

/// The heights of the lowest land and the highest.
fn land_range(geometry: &Geometry) -> (f32, f32) {
    let lowest = geometry.heights.values().fold(f32::MAX, f32::min);
    let highest = geometry.heights.values().fold(f32::MIN, f32::max);
    (geometry.sea.map_or(lowest, |sea| sea.max(lowest)), highest)
}

/// Empty cascaded shadow maps, from the finest. Each covers a sphere: small ones just ahead of the eye, where shadows
/// must be sharp, and last one around all the ground.
fn shadow_cascades(
    geometry: &Geometry,
    (lowest, highest): (f32, f32),
    eye: Vec3,
    ahead: Vec3,
    altitude: f32,
) -> Vec<Framebuffer> {
    let area = geometry.heights.grid().area();
    let [x, y] = area.middle();
    let middle =
        vec3((x - geometry.origin[0]) as f32, (y - geometry.origin[1]) as f32, (lowest + highest) / 2.0);
    let diagonal = length(length(area.width() as f32, area.height() as f32), highest - lowest);
    let whole_radius = 0.5 * diagonal + SHADOW_HEADROOM;

    let finest_radius = (CASCADE_RADIUS_PER_ALTITUDE * altitude).max(MIN_CASCADE_RADIUS);
    let near_spheres = CASCADE_SCALES
        .into_iter()
        .map(|scale| scale * finest_radius)
        .filter(|radius| *radius < MAX_CASCADE_SHARE * whole_radius)
        .map(|radius| (eye + ahead.normalize_or_zero() * (CASCADE_LEAD * radius), radius));

    let depth = Some(SHADOW_DEPTH * whole_radius);
    let mut cascades = Vec::new();
    for (centre, radius) in near_spheres.chain([(middle, whole_radius)]) {
        let texels_per_metre = SHADOW_SIDE as f32 / 2.0 / radius;
        cascades.push(Framebuffer::new(Projection::new(
            centre,
            -geometry.sun,
            texels_per_metre,
            depth,
            [SHADOW_SIDE; 2],
        )));
    }
    cascades
}

/// The ground, blurred. How far a point lies below that stands in for its ambient occlusion.
fn mean_ground(heights: &Field) -> Field {
    let grid = heights.grid();
    let coarse = Grid::cover(grid.area(), OCCLUSION_STRIDE * grid.step);
    blur_whole(&heights.cut(coarse.into()), f64::from(OCCLUSION_RADIUS) * grid.step, Simd::best())
}

/// Bright colours roll off toward white, where a clamp would flatten them.
fn tone_mapped(colour: Rgb) -> Rgb {
    colour.map(|channel| EXPOSURE * channel / libm::cbrtf(1.0 + channel * channel * channel))
}

fn lit(albedo: Rgb, sun: f32, sky: f32) -> Rgb {
    [0, 1, 2].map(|at| albedo[at] * (SUNLIGHT[at] * sun + SKYLIGHT[at] * sky))
}

impl Light<'_> {
    fn picture(&self, [width, height]: [usize; 2]) -> Picture {
        let mut picture = Picture::new(width, height, [0; 3]);
        picture.pixels.par_chunks_mut(width).enumerate().for_each(|(row, pixels)| {
            for (column, pixel) in pixels.iter_mut().enumerate() {
                *pixel = encoded(tone_mapped(self.supersampled(column, row)));
            }
        });
        picture
    }

    /// The running mean of a pixel's samples.
    fn supersampled(&self, column: usize, row: usize) -> Rgb {
        let mut mean = [0.0; 3];
        for at in 0..SAMPLES * SAMPLES {
            let sample = self.sample(column * SAMPLES + at % SAMPLES, row * SAMPLES + at / SAMPLES);
            mean = mix(mean, sample, 1.0 / (at + 1) as f32);
        }
        mean
    }

    fn sample(&self, column: usize, row: usize) -> Rgb {
        let (projection, (nearness, paint)) =
            (&self.framebuffer.projection, self.framebuffer.at(column, row));
        let ray = projection.ray(column, row);
        // The sea goes on beyond what was made.
        let to_sea = self
            .geometry
            .sea
            .map(|sea| (sea - projection.origin.z) / ray.z)
            .filter(|ahead| *ahead > 0.0 && ray.z < 0.0);
        let Some(ahead) = (nearness > 0.0).then(|| 1.0 / nearness).or(to_sea) else {
            return self.sky(ray.normalize());
        };
        let (point, distance) = (projection.origin + ray * ahead, ahead * ray.length());
        let colour = match paint {
            _ if nearness == 0.0 => self.water(point, ray.normalize(), distance, [0.0; 3], 1e3, 1.0),
            GROUND => self.ground(point, ray.normalize(), distance),
            _ => {
                let facing = (paint & 0xff) as f32 / 255.0;
                // Leaves and walls in shade still catch light from the sunlit ground.
                lit(hex(paint >> 8), 0.06 + (0.1 + 0.9 * facing) * self.sunlit(point, self.geometry.sun), 1.0)
            }
        };
        let edge = self.view_distance.map_or(0.0, |view_distance| {
            smoothstep(0.55 * view_distance, view_distance, length(point.x, point.y))
        });
        let clear = libm::expf(-distance / self.haze) * (1.0 - edge);
        // Blue scatters first.
        [0, 1, 2].map(|at| lerp(HORIZON[at], colour[at], clear * lerp(1.0, clear, [0.0, 0.2, 0.6][at])))
    }

    fn sky(&self, toward: Vec3) -> Rgb {
        let clear = mix(HORIZON, ZENITH, 1.0 - libm::expf(-3.5 * toward.z.max(0.0)));
        let [x, y] = [toward.x, toward.y].map(|part| f64::from(part / (toward.z.max(0.0) + 0.16)));
        let cloud = smoothstep(0.12, 0.65, self.clouds.at(x, y)) * smoothstep(0.0, 0.14, toward.z);
        mix(clear, [1.15; 3], 0.8 * cloud + 0.5 * smoothstep(0.9, 1.0, toward.dot(self.geometry.sun)))
    }

    /// The share of the sun that reaches a point. It is tested a little way `out`, so that a surface does not shade itself.
    fn sunlit(&self, point: Vec3, out: Vec3) -> f32 {
        let share = |framebuffer: &Framebuffer| {
            let texel = 1.0 / framebuffer.projection.scale;
            let at = framebuffer
                .projection
                .pixel(framebuffer.projection.local(point + out * (1.6 * texel + 0.05)));
            [at.x, at.y].iter().all(|part| (2.0..SHADOW_SIDE as f32 - 2.0).contains(part)).then(|| {
                let (column, row) = ((at.x - 0.5) as usize, (at.y - 0.5) as usize);
                let (u, v) = (at.x - 0.5 - column as f32, at.y - 0.5 - row as f32);
                let open = |dx: usize, dy: usize| {
                    smoothstep(2.5 * texel, 0.5 * texel, framebuffer.at(column + dx, row + dy).0 - at.z)
                };
                lerp(lerp(open(0, 0), open(1, 0), u), lerp(open(0, 1), open(1, 1), u), v)
            })
        };
        self.shadows.iter().find_map(share).unwrap_or(1.0)
    }

    fn ground(&self, point: Vec3, toward: Vec3, distance: f32) -> Rgb {
        let (geometry, step) = (self.geometry, self.geometry.heights.grid().step);
        let (x, y) = geometry
            .heights
            .clamp(geometry.origin[0] + f64::from(point.x), geometry.origin[1] + f64::from(point.y));
        let (height, depth) = geometry.under(x, y);
        let pixel_size = distance / self.framebuffer.projection.scale;
        let run = step.max(pixel_size.into());
        let at = |x: f64, y: f64| {
            let (x, y) = geometry.heights.clamp(x, y);
            geometry.heights.sample(x, y)
        };
        let normal = vec3(at(x - run, y) - at(x + run, y), at(x, y - run) - at(x, y + run), 2.0 * run as f32)
            .normalize();
        let (normal, stain) = self.weathering(point, normal, pixel_size);
        let albedo = match &geometry.colours {
            Some(colours) => {
                let (corners, u, v) = colours.corners(x, y);
                let [a, b, c, d] =
                    corners.map(|[red, green, blue]| hex(u32::from_be_bytes([0, red, green, blue])));
                mix(mix(a, b, u), mix(c, d, u), v)
            }
            None => ramp(&LAND, (height - self.range.0) / (self.range.1 - self.range.0).max(1e-3)),
        };
        let above_sea = geometry.sea.map_or(f32::MAX, |sea| height - sea);
        let albedo = if geometry.textured {
            albedo
        } else {
            weathered(albedo, length(normal.x, normal.y) / normal.z, above_sea)
        };
        let mottle = if pixel_size < 1.0 {
            0.22 * (1.0 - pixel_size) * self.detail.at(x, y + f64::from(height))
        } else {
            0.0
        };
        let sunlit = self.sunlit(vec3(point.x, point.y, point.z.max(height + depth)), normal);
        let hollow = (height - self.around.sample(x, y)) / (OCCLUSION_RADIUS * step as f32);
        let sky = (0.55 + 0.45 * normal.z) * (1.0 + (2.5 * hollow).clamp(-0.35, 0.15));
        let land = lit(
            albedo.map(|channel| channel * (1.0 + mottle + stain)),
            normal.dot(geometry.sun).max(0.0) * sunlit + 0.03,
            sky,
        );
        if depth > 0.0 {
            mix(land, self.water(point, toward, distance, land, depth, sunlit), smoothstep(0.02, 0.16, depth))
        } else {
            land
        }
    }

    /// The normal of steep ground once it is broken into facets finer than its samples, and the share by which seams and
    /// streaks change its colour. A height field is stretched there, and would look like clay without them.
    fn weathering(&self, point: Vec3, normal: Vec3, pixel_size: f32) -> (Vec3, f32) {
        let share = smoothstep(ROCK_NORMALS[0], ROCK_NORMALS[1], normal.z);
        if share == 0.0 {
            return (normal, 0.0);
        }
        // The noise is flat, so it is laid along both axes, each as far as the face looks that way.
        let across = normal.y * normal.y / (normal.x * normal.x + normal.y * normal.y);
        let on_face = |wide: f32, tall: f32, shift: f32| {
            let [east, north] = [point.x, point.y]
                .map(|along| self.detail.at(f64::from(along / wide + shift), f64::from(point.z / tall)));
            lerp(north, east, across)
        };
        let sharp = share * smoothstep(4.0, 0.5, pixel_size);
        let [sideways, upward] = [0.0, 71.0].map(|shift| on_face(2.2, 1.1, shift));
        let faceted = normal + FACETS * sharp * (sideways * Vec3::Z.cross(normal) + upward * Vec3::Z);
        (faceted.normalize(), STAINS * share * (on_face(14.0, 0.6, 23.0) + 0.6 * on_face(0.8, 9.0, 47.0)))
    }

    fn water(&self, point: Vec3, toward: Vec3, distance: f32, bed: Rgb, depth: f32, sunlit: f32) -> Rgb {
        let (x, y, chop) = (f64::from(point.x), f64::from(point.y), 0.07 * smoothstep(900.0, 0.0, distance));
        let normal = if chop > 0.0 {
            vec3(chop * self.detail.at(x, 2.0 * y), chop * self.detail.at(2.0 * y, x + 99.0), 1.0).normalize()
        } else {
            Vec3::Z
        };
        let body = lit(ramp(&SEA, 0.25 + 0.75 * (depth / 45.0).sqrt()), 0.45 * sunlit, 0.9);
        let cosine = -toward.dot(normal);
        let mirrored = toward.reflect(normal);
        // Schlick's form of the Fresnel term, held down as waves do.
        let grazing = (1.0 - cosine).clamp(0.0, 1.0);
        let shine = 0.02 + 0.55 * grazing * grazing * grazing * grazing * grazing;
        let sky = mix(HORIZON, ZENITH, 0.3 + mirrored.z.clamp(0.0, 0.7));
        let glint = sunlit * smoothstep(0.99, 1.0, mirrored.dot(self.geometry.sun));
        mix(mix(mix(bed, body, 0.35 + 0.65 * depth / (depth + 0.9)), sky, shine), SUNLIGHT, 0.6 * glint)
    }
}
