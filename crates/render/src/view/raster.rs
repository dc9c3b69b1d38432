//! Triangles into a depth buffer, from any number of threads.

use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Vec3, vec3};

/// Nothing nearer to the camera than this many metres is drawn.
const NEAR_PLANE: f32 = 0.2;

/// How points come to be pixels.
#[derive(Clone, Copy)]
pub(crate) struct Projection {
    pub(crate) origin: Vec3,
    right: Vec3,
    down: Vec3,
    ahead: Vec3,
    /// Pixels to a metre: everywhere for the sun, and at 1 m for the camera.
    pub(crate) scale: f32,
    /// For the sun, whose rays are parallel, the metres beyond `origin` that it sees to.
    depth: Option<f32>,
    pub(crate) size: [usize; 2],
}

impl Projection {
    pub(crate) fn new(origin: Vec3, ahead: Vec3, scale: f32, depth: Option<f32>, size: [usize; 2]) -> Self {
        let ahead = ahead.normalize_or_zero();
        // Straight down, north is at the top.
        let right = (ahead.cross(Vec3::Z) + vec3(1e-6, 0.0, 0.0)).normalize_or_zero();
        Self { origin, right, down: ahead.cross(right), ahead, scale, depth, size }
    }

    /// A point to the right of, under and ahead of the viewpoint.
    #[inline]
    pub(crate) fn local(&self, point: Vec3) -> Vec3 {
        let offset = point - self.origin;
        vec3(offset.dot(self.right), offset.dot(self.down), offset.dot(self.ahead))
    }

    /// A local point's column and row, and a nearness that is above 0 and changes evenly across the picture.
    #[inline]
    pub(crate) fn pixel(&self, local: Vec3) -> Vec3 {
        let (scale, nearness) =
            self.depth.map_or((self.scale / local.z, 1.0 / local.z), |depth| (self.scale, depth - local.z));
        vec3(
            self.size[0] as f32 / 2.0 + local.x * scale,
            self.size[1] as f32 / 2.0 + local.y * scale,
            nearness,
        )
    }

    /// The camera's ray through a pixel, as long as takes it 1 m ahead.
    pub(crate) fn ray(&self, column: usize, row: usize) -> Vec3 {
        let [x, y] = [(column, 0), (row, 1)]
            .map(|(at, axis)| (at as f32 + 0.5 - self.size[axis] as f32 / 2.0) / self.scale);
        self.ahead + self.right * x + self.down * y
    }

    /// The metres across a pixel at the near side of a ball. `None` if the ball is out of the picture.
    pub(crate) fn pixel_size(&self, centre: Vec3, radius: f32) -> Option<f32> {
        let local = self.local(centre);
        let (near, far) = if self.depth.is_some() {
            (1.0, 1.0)
        } else {
            ((local.length() - radius).max(0.0), local.z + radius)
        };
        let within =
            |offset: f32, pixels: usize| offset.abs() - radius <= far * pixels as f32 / 2.0 / self.scale;
        (far > 0.0 && within(local.x, self.size[0]) && within(local.y, self.size[1]))
            .then_some(near / self.scale)
    }
}

/// For each pixel, the nearness of the nearest surface and then its 32 bits of paint. Keeping the
/// greatest makes the order of drawing irrelevant.
pub(crate) struct Framebuffer {
    pub(crate) projection: Projection,
    pixels: Vec<AtomicU64>,
}

impl Framebuffer {
    pub(crate) fn new(projection: Projection) -> Self {
        Self {
            projection,
            pixels: (0..projection.size[0] * projection.size[1]).map(|_| AtomicU64::new(0)).collect(),
        }
    }

    /// The nearness, which is 0 where nothing was drawn, and the paint.
    #[inline]
    pub(crate) fn at(&self, column: usize, row: usize) -> (f32, u32) {
        let bits = self.pixels[row * self.projection.size[0] + column].load(Ordering::Relaxed);
        (f32::from_bits((bits >> 32) as u32), bits as u32)
    }

    /// Draws a triangle of local points.
    #[inline]
    pub(crate) fn draw(&self, corners: [Vec3; 3], paint: u32) {
        let pixel = |corner: Vec3| self.projection.pixel(corner);
        if self.projection.depth.is_some() || corners.iter().all(|corner| corner.z >= NEAR_PLANE) {
            return self.fill(pixel(corners[0]), pixel(corners[1]), pixel(corners[2]), paint);
        }
        let mut kept = Vec::new();
        for (a, b) in (0..3).map(|at| (corners[at], corners[(at + 1) % 3])) {
            kept.extend((a.z >= NEAR_PLANE).then(|| pixel(a)));
            kept.extend(
                ((a.z >= NEAR_PLANE) != (b.z >= NEAR_PLANE))
                    .then(|| pixel(a + (b - a) * ((NEAR_PLANE - a.z) / (b.z - a.z)))),
            );
        }
        (2..kept.len()).for_each(|at| self.fill(kept[0], kept[at - 1], kept[at], paint));
    }

    #[inline]
    fn fill(&self, a: Vec3, b: Vec3, c: Vec3, paint: u32) {
        // The pixels whose middles lie between two bounds.
        let span =
            |least: f32, most: f32, count: usize| (least + 0.5) as usize..((most + 0.5) as usize).min(count);
        let columns = span(a.x.min(b.x).min(c.x), a.x.max(b.x).max(c.x), self.projection.size[0]);
        let rows = span(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y), self.projection.size[1]);
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let (ab, ac) = (b - a, c - a);
        let per_area = 1.0 / (ab.x * ac.y - ab.y * ac.x);
        for row in rows {
            for column in columns.clone() {
                let (x, y) = (column as f32 + 0.5 - a.x, row as f32 + 0.5 - a.y);
                let (u, v) = ((x * ac.y - y * ac.x) * per_area, (y * ab.x - x * ab.y) * per_area);
                // The slack closes the cracks that rounding would leave between triangles.
                if u >= -1e-4 && v >= -1e-4 && u + v <= 1.0001 {
                    let bits =
                        u64::from((a.z + u * ab.z + v * ac.z).max(0.0).to_bits()) << 32 | u64::from(paint);
                    let pixel = &self.pixels[row * self.projection.size[0] + column];
                    if bits > pixel.load(Ordering::Relaxed) {
                        pixel.fetch_max(bits, Ordering::Relaxed);
                    }
                }
            }
        }
    }
}
