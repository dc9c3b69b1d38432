//! Draws one part of a section from one box of the world.

use std::collections::BTreeMap;
use std::ops::Range;

use ecotone_core::math::{libm, smoothstep};
use ecotone_core::{
    BiomeInstances, Colour, Entry, Field, Instances, Key, Rect, Stack, Volume, Weights, Window,
};
use ecotone_engine::{Result, Source};
use ecotone_runtime::scenery::Shape;
use ecotone_runtime::scenery::colour::{Rgb, encoded, hex, linear, mix};
use glam::{DVec3, Mat3, Vec3, vec3};

/// The steps that are seen behind the cut.
const VIEW_DEPTH: f64 = 28.0;
/// The metres by which instances outside a part can reach into it.
const OVERLAP: f64 = 12.0;
const SKY: u32 = 0xc4d8e6;
const DARK: u32 = 0x15131b;

/// The outputs that a section draws.
pub(super) struct SectionOutputs {
    pub(super) volume: Option<String>,
    pub(super) weights: Option<String>,
    pub(super) biome_instances: Option<String>,
    pub(super) ground: Option<String>,
    pub(super) water: Option<String>,
    pub(super) instances: Vec<String>,
    /// The area and the heights that there are, if not all.
    pub(super) limits: Option<(Rect, [f64; 2])>,
}

impl SectionOutputs {
    pub(super) fn all(&self) -> Vec<String> {
        let single = [&self.volume, &self.weights, &self.biome_instances, &self.ground, &self.water];
        single.into_iter().flatten().chain(&self.instances).cloned().collect()
    }
}

/// The picture's top-left corner in the world, and the directions to the right, down and into it.
pub(super) struct Plane {
    corner: DVec3,
    right: DVec3,
    down: DVec3,
    into: DVec3,
}

impl Plane {
    pub(super) fn upright([x0, y0, x1, y1]: [f64; 4], top: f64) -> Self {
        let right = DVec3::new(x1 - x0, y1 - y0, 0.0) / libm::hypot(x1 - x0, y1 - y0);
        Self {
            corner: DVec3::new(x0, y0, top),
            right,
            down: DVec3::NEG_Z,
            into: right.truncate().perp().extend(0.0),
        }
    }

    pub(super) fn level(corner: [f64; 3]) -> Self {
        Self { corner: corner.into(), right: DVec3::X, down: DVec3::NEG_Y, into: DVec3::NEG_Z }
    }

    /// The world's point so many metres right of, under and behind the corner.
    fn point(&self, [right, down, into]: [f64; 3]) -> [f64; 3] {
        (self.corner + right * self.right + down * self.down + into * self.into).into()
    }

    /// The inverse of [`Plane::point`].
    fn place(&self, point: DVec3) -> [f64; 3] {
        [self.right, self.down, self.into].map(|axis| (point - self.corner).dot(axis))
    }

    /// How brightly a face is lit, by a lamp above and to the left of the viewer.
    fn light(&self, normal: Vec3) -> f32 {
        let [right, down, into] = [self.right, self.down, self.into].map(|axis| normal.dot(axis.as_vec3()));
        0.3 + 0.75 * (-0.4 * right - 0.55 * down - 0.73 * into).max(0.0)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pixel {
    pub(super) colour: [u8; 3],
    /// The biome instance at the cut.
    pub(super) id: u64,
    /// The metres behind the cut at which it shows something.
    depth: f32,
}

pub(super) struct Tile {
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) pixels: Vec<Pixel>,
    pub(super) names: BTreeMap<u64, (String, Colour)>,
    /// The biomes at the cut, with their pixels, and the materials.
    pub(super) biomes: Vec<(Entry, f64)>,
    pub(super) materials: Vec<Entry>,
}

/// One box of the world.
struct Slab<'a> {
    plane: &'a Plane,
    step: f64,
    /// The least and the most on each axis that can be sampled.
    inside: [[f64; 2]; 3],
    ground: Option<&'a Field>,
    water: Option<&'a Field>,
    colours: Vec<Rgb>,
}

impl Tile {
    pub(super) fn draw(
        source: &dyn Source,
        outputs: &SectionOutputs,
        plane: &Plane,
        [pixel, step]: [f64; 2],
        columns: Range<usize>,
        rows: Range<usize>,
    ) -> Result<Self> {
        let blank = Pixel { colour: encoded(hex(DARK)), ..Pixel::default() };
        let pixels = vec![blank; columns.len() * rows.len()];
        let mut tile =
            Self { columns, rows, pixels, names: BTreeMap::new(), biomes: Vec::new(), materials: Vec::new() };
        let Some(window) = tile.window(outputs, plane, [pixel, step]) else { return Ok(tile) };
        let layers = source.piece(&outputs.all(), window)?;
        let (area, levels) =
            (window.grid.area(), ecotone_core::Levels::within(window.heights.unwrap_or_default(), step));
        let volume: Option<&Volume> = layers.get_optional(outputs.volume.as_deref())?;
        let slab = Slab {
            plane,
            step,
            inside: [[area.x0, area.x1], [area.y0, area.y1], levels.span()],
            ground: layers.get_optional(outputs.ground.as_deref())?,
            water: layers.get_optional(outputs.water.as_deref())?,
            colours: volume
                .iter()
                .flat_map(|it| it.legend().iter())
                .map(|entry| linear(entry.colour))
                .collect(),
        };
        let weights: Option<&Stack<Weights>> = layers.get_optional(outputs.weights.as_deref())?;
        let biome_instances: Option<&Stack<BiomeInstances>> =
            layers.get_optional(outputs.biome_instances.as_deref())?;
        let legend =
            weights.map(Stack::legend).or(biome_instances.map(Stack::legend)).cloned().unwrap_or_default();
        let (mut cover, mut seen) = (vec![0.0; legend.len()], vec![false; slab.colours.len()]);
        let indices = tile.rows.clone().flat_map(|row| tile.columns.clone().map(move |column| [column, row]));
        for (index, shown) in indices.zip(&mut tile.pixels) {
            let [right, down] = index.map(|index| (index as f64 + 0.5) * pixel);
            let Some([x, y, z]) = slab.clamped(plane.point([right, down, 0.0])) else { continue };
            let instance = biome_instances.and_then(|biome_instances| {
                Some((biome_instances.nearest(z).at(x, y)?, biome_instances.legend()))
            });
            let mut flat = hex(SKY);
            if let Some((instance, biomes)) = instance {
                let biome = &biomes[usize::from(instance.class)];
                tile.names.entry(instance.id).or_insert_with(|| (instance.name.clone(), biome.colour));
                (shown.id, flat) = (instance.id, linear(biome.colour));
            }
            let blend = weights.map(|weights| weights.nearest(z).sample(x, y));
            if let Some(blend) = blend {
                flat = [0, 1, 2]
                    .map(|channel| blend.mean(|class| linear(legend[usize::from(class)].colour)[channel]));
            }
            if let Some(class) = blend.map(|it| it.dominant()).or(instance.map(|(it, _)| it.class)) {
                cover[usize::from(class)] += 1.0;
            }
            let (colour, depth) =
                volume.map_or((flat, 0.0), |volume| slab.ray_march(volume, right, down, &mut seen));
            (shown.colour, shown.depth) = (encoded(colour), depth);
        }
        tile.biomes = legend.iter().cloned().zip(cover).collect();
        let materials = volume.iter().flat_map(|it| it.legend().iter()).zip(seen);
        tile.materials = materials.filter(|(_, seen)| *seen).map(|(entry, _)| entry.clone()).collect();
        for name in &outputs.instances {
            tile.draw_instances(&slab, layers.get(name)?, pixel);
        }
        Ok(tile)
    }

    /// The box that this part shows. `None` if none of it is held.
    fn window(&self, outputs: &SectionOutputs, plane: &Plane, [pixel, step]: [f64; 2]) -> Option<Window> {
        let ends =
            |span: &Range<usize>| [span.start as f64 * pixel - OVERLAP, span.end as f64 * pixel + OVERLAP];
        let ends = [ends(&self.columns), ends(&self.rows), [0.0, VIEW_DEPTH * step]];
        let corners = (0..8).map(|at| plane.point([0, 1, 2].map(|axis| ends[axis][at >> axis & 1])));
        let [[x0, x1], [y0, y1], [z0, z1]] = [0, 1, 2].map(|axis| {
            let all = corners.clone().map(|corner| corner[axis]);
            [all.clone().fold(f64::MAX, f64::min) - 2.0 * step, all.fold(f64::MIN, f64::max) + 2.0 * step]
        });
        let area = Rect::new(x0, y0, x1, y1);
        let (bounds, [bottom, top]) = outputs.limits.unwrap_or((area, [z0, z1]));
        let heights = [z0.max(bottom), z1.min(top)];
        let window = Window::new(area.intersect(bounds), step).with_heights(Some(heights));
        (!window.grid.is_empty() && heights[0] + step <= heights[1]).then_some(window)
    }

    /// Draws the instances that stand behind the cut.
    fn draw_instances(&mut self, slab: &Slab<'_>, instances: &Instances, pixel: f64) {
        let mut shapes: BTreeMap<(u16, u64), Shape> = BTreeMap::new();
        for instance in instances.iter() {
            let entry = instances.kind(instance);
            let foot = DVec3::new(instance.x, instance.y, f64::from(instance.z - instance.sink));
            let (width, behind) = (entry.width * instance.scale, slab.plane.place(foot)[2]);
            if !(0.0..VIEW_DEPTH * slab.step).contains(&behind) || f64::from(width) < 0.7 * pixel {
                continue;
            }
            let variant = instance.id % 4;
            let shape = shapes
                .entry((instance.kind, variant))
                .or_insert_with(|| Shape::new(entry.look, true, Key::default().with(variant)));
            let rotation = Mat3::from_cols_array_2d(&instance.axes());
            for face in &shape.faces {
                let corners = face.corners.map(|corner| {
                    let offset = rotation * corner * width;
                    let [right, down, into] = slab.plane.place(foot + offset.as_dvec3());
                    vec3((right / pixel) as f32, (down / pixel) as f32, into.max(1e-3) as f32)
                });
                let lit = 1.25 * face.exposure * slab.plane.light(rotation * face.normal);
                let colour = face.colour.map_or(linear(entry.colour), hex).map(|channel| channel * lit);
                self.fill(
                    corners,
                    encoded(slab.faded(colour, 0.7 * behind, f32::from(!instances.is_in_volume()))),
                );
            }
        }
    }

    /// A triangle whose corners are a column, a row and a depth.
    fn fill(&mut self, [a, b, c]: [Vec3; 3], colour: [u8; 3]) {
        let within = |span: &Range<usize>, [a, b, c]: [f32; 3]| {
            (a.min(b).min(c) as usize).max(span.start)..(a.max(b).max(c) as usize + 1).min(span.end)
        };
        let area = |a: Vec3, b: Vec3, c: Vec3| (b - a).cross(c - a).z;
        for row in within(&self.rows, [a.y, b.y, c.y]) {
            for column in within(&self.columns, [a.x, b.x, c.x]) {
                let at = vec3(column as f32 + 0.5, row as f32 + 0.5, 0.0);
                let shares =
                    [area(at, b, c), area(a, at, c), area(a, b, at)].map(|part| part / area(a, b, c));
                let depth = shares[0] * a.z + shares[1] * b.z + shares[2] * c.z;
                let pixel = &mut self.pixels
                    [(row - self.rows.start) * self.columns.len() + column - self.columns.start];
                if shares.iter().all(|share| *share >= 0.0) && depth < pixel.depth {
                    (pixel.colour, pixel.depth) = (colour, depth);
                }
            }
        }
    }
}

impl Slab<'_> {
    /// The nearest point that can be sampled, if that is within a step.
    fn clamped(&self, point: [f64; 3]) -> Option<[f64; 3]> {
        let near = [0, 1, 2].map(|axis| point[axis].clamp(self.inside[axis][0], self.inside[axis][1]));
        (0..3).all(|axis| (near[axis] - point[axis]).abs() <= self.step).then_some(near)
    }

    /// A colour seen some metres behind the cut: through haze in full daylight, and into the dark in none.
    fn faded(&self, colour: Rgb, depth: f64, daylight: f32) -> Rgb {
        let far = ((depth / (VIEW_DEPTH * self.step)) as f32).min(1.0);
        mix(mix(colour, hex(DARK), far * (1.6 - 0.6 * far)), mix(colour, hex(SKY), 0.3 * far), daylight)
    }

    /// The colour of the rock around a point, each of whose materials goes to `see`.
    fn rock(&self, volume: &Volume, [x, y, z]: [f64; 3], mut see: impl FnMut(usize)) -> Rgb {
        let (levels, mut colour, mut total) = (volume.materials().levels(), [0.0; 3], 0.0);
        let (under, w) = levels.locate(z);
        for (level, tall) in [(under, 1.0 - w), (under + 1, w)] {
            let (corners, u, v) = volume.materials().at(levels.first + level).corners(x, y);
            let shares = [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v];
            for (material, share) in corners.into_iter().zip(shares).filter(|(it, _)| *it != Volume::AIR) {
                let weight = share * tall + 1e-6;
                total += weight;
                see(material.into());
                colour = mix(colour, self.colours[usize::from(material)], weight / total);
            }
        }
        colour
    }

    /// What shows at a point of the picture, and how far behind the cut: the rock at the cut, or else the first that a
    /// ray meets behind it.
    fn ray_march(&self, volume: &Volume, right: f64, down: f64, seen: &mut [bool]) -> (Rgb, f32) {
        let point = |depth: f64| self.clamped(self.plane.point([right, down, depth]));
        let density = |[x, y, z]: [f64; 3]| volume.sample(x, y, z);
        let (mut depth, mut last) = (0.0, point(0.0).unwrap_or_default());
        let (start @ [x, y, z], mut gap) = (last, -density(last));
        if gap < 0.0 {
            let rim = 0.55 + 0.45 * smoothstep(0.0, 0.5, -gap / self.step as f32);
            return (
                self.rock(volume, start, |material| seen[material] = true).map(|channel| channel * rim),
                0.0,
            );
        }
        let ground = self.ground.map(|ground| f64::from(ground.sample(x, y)));
        let outdoors = ground.is_some_and(|ground| z > ground);
        let daylight = ground.map_or(0.0, |ground| smoothstep(9.0, 0.0, (ground - z) as f32));
        let mut shown = (mix(hex(DARK), hex(SKY), daylight), f32::MAX);
        while depth < VIEW_DEPTH * self.step {
            let stride = f64::from(0.6 * gap).max(0.3 * self.step);
            let Some(next) = point(depth + stride) else { break };
            if density(next) > 0.0 {
                depth += stride * f64::from(gap / (gap + density(next)));
                let fall = |axis: usize| {
                    let moved =
                        |by: f64| density(std::array::from_fn(|at| last[at] + by * f64::from(at == axis)));
                    moved(-0.7 * self.step) - moved(0.7 * self.step)
                };
                let lit = self.plane.light(vec3(fall(0), fall(1), fall(2)).normalize_or_zero())
                    * (0.55 + 0.55 * daylight);
                let colour = self.rock(volume, next, drop).map(|channel| channel * lit);
                shown = (self.faded(colour, depth, daylight), depth as f32);
                break;
            }
            (depth, last, gap) = (depth + stride, next, -density(next));
        }
        let surface = ground.zip(self.water).map(|(ground, water)| ground + f64::from(water.sample(x, y)));
        if outdoors && surface.is_some_and(|surface| z < surface) {
            (mix(shown.0, hex(0x3787a8), 0.8), 0.0)
        } else {
            shown
        }
    }
}
