//! Lines over the ground: rivers, lake shores, roads.

use std::ops::{Deref, Not};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bytes::{Reader, Writer};
use crate::math::signed_area;
use crate::{Entry, Error, Grid, Layer, Legend, Rect, Result, Window};

/// One point of a path. Lengths are in metres.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// East of the origin.
    pub x: f64,
    /// North of the origin.
    pub y: f64,
    /// The height of the road's or the water's surface.
    pub z: f32,
    /// The path's width here.
    pub width: f32,
    /// The water's depth in the middle of a river, or at the deepest of a lake; 0 for a road.
    pub depth: f32,
}

impl Vertex {
    /// A point with no depth.
    pub fn new(x: f64, y: f64, z: f32, width: f32) -> Self {
        Self { x, y, z, width, depth: 0.0 }
    }

    /// Its x and y.
    #[inline]
    pub fn point(&self) -> [f64; 2] {
        [self.x, self.y]
    }

    /// The distance to another point, seen from above.
    pub fn distance(&self, other: &Self) -> f64 {
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        (dx * dx + dy * dy).sqrt()
    }
}

/// A line of two or more points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// Unique in its layer, and the same in every run that holds the path.
    pub id: u64,
    /// Its number in the layer's legend.
    pub kind: u16,
    /// Its points. Rivers run downstream.
    pub vertices: Arc<[Vertex]>,
    /// What it starts and ends at, such as `spring` and `sea`, or a place's name. Either may be empty.
    pub ends: [String; 2],
    /// Whether it is the outline of an area, as a lake's is. Its last point is then its first again.
    pub encloses: bool,
    /// Whether it spans the ground and leaves it untouched, as a bridge does.
    pub spans: bool,
    /// Whether it is the shore of a lake that was drawn, whose bed is yet to be dug. An island's runs clockwise.
    pub dug: bool,
}

impl Path {
    /// A line on the ground, with unnamed ends.
    pub fn new(id: u64, kind: u16, vertices: Vec<Vertex>) -> Self {
        Self {
            id,
            kind,
            vertices: vertices.into(),
            ends: Default::default(),
            encloses: false,
            spans: false,
            dug: false,
        }
    }

    /// Its length in metres, seen from above.
    pub fn length(&self) -> f64 {
        self.vertices.windows(2).map(|pair| pair[0].distance(&pair[1])).sum()
    }

    /// Whether it has a depth of water, as a river and a lake's shore do.
    pub fn is_water(&self) -> bool {
        self.vertices.iter().any(|it| it.depth > 0.0)
    }

    /// Whether it is the shore of an island in a lake that was drawn.
    pub fn is_island(&self) -> bool {
        self.dug && signed_area(&self.points()) < 0.0
    }

    /// The x and y of each of its points.
    pub fn points(&self) -> Vec<[f64; 2]> {
        self.vertices.iter().map(Vertex::point).collect()
    }

    /// The box around it, with its width.
    pub fn bounds(&self) -> Rect {
        let boxes =
            self.vertices.iter().map(|it| Rect::new(it.x, it.y, it.x, it.y).grow(f64::from(it.width) / 2.0));
        boxes.reduce(|a, b| a.union(b)).unwrap_or(Rect::new(0.0, 0.0, 0.0, 0.0))
    }

    /// The point of its middle line that is nearest to a point, seen from above.
    pub fn nearest(&self, x: f64, y: f64) -> [f64; 2] {
        let on_segment = |pair: &[Vertex]| {
            let (from, run_x, run_y) = (pair[0], pair[1].x - pair[0].x, pair[1].y - pair[0].y);
            let along =
                ((x - from.x) * run_x + (y - from.y) * run_y) / (run_x * run_x + run_y * run_y).max(1e-12);
            [from.x + along.clamp(0.0, 1.0) * run_x, from.y + along.clamp(0.0, 1.0) * run_y]
        };
        let square = |[east, north]: &[f64; 2]| (east - x) * (east - x) + (north - y) * (north - y);
        self.vertices
            .windows(2)
            .map(on_segment)
            .min_by(|a, b| square(a).total_cmp(&square(b)))
            .unwrap_or([x, y])
    }

    /// Whether the box around one of its segments, or around all of an outline, reaches into `area`.
    fn touches(&self, area: Rect) -> bool {
        let reaches = |part: &[Vertex]| {
            let any = |test: &dyn Fn(&Vertex, f64) -> bool| {
                part.iter().any(|vertex| test(vertex, f64::from(vertex.width) / 2.0))
            };
            any(&|it, half| it.x + half >= area.x0)
                && any(&|it, half| it.x - half < area.x1)
                && any(&|it, half| it.y + half >= area.y0)
                && any(&|it, half| it.y - half < area.y1)
        };
        !area.is_empty()
            && reaches(&self.vertices)
            && (self.encloses || self.vertices.windows(2).any(reaches))
    }
}

/// The paths that touch an area, each whole, by id. It derefs to a slice of them.
#[derive(Clone, Debug)]
pub struct Paths {
    legend: Legend,
    items: Vec<Path>,
}

impl Paths {
    /// Paths, in any order, whose kinds are numbers in `legend`.
    pub fn new(legend: Legend, mut items: Vec<Path>) -> Self {
        items.sort_by_key(|path| path.id);
        Self { legend, items }
    }

    /// The kinds that the layer can hold.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The name and colour of one of this layer's paths.
    pub fn kind(&self, path: &Path) -> &Entry {
        &self.legend[usize::from(path.kind)]
    }
}

impl Deref for Paths {
    type Target = [Path];

    fn deref(&self) -> &[Path] {
        &self.items
    }
}

/// A path's id, kind, count of points, ends, and whether it encloses, spans and is dug. The last is written only if it is true.
#[derive(Serialize, Deserialize)]
struct Heading(
    u64,
    u16,
    usize,
    [String; 2],
    bool,
    bool,
    #[serde(default, skip_serializing_if = "Not::not")] bool,
);

impl Layer for Paths {
    const NAME: &'static str = "paths";

    fn cut(&self, Window { area, .. }: Window) -> Self {
        Self::new(self.legend.clone(), self.iter().filter(|path| path.touches(area)).cloned().collect())
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        let mut whole =
            Self::new(parts[0].legend.clone(), parts.iter().flat_map(|part| part.iter().cloned()).collect());
        whole.items.dedup_by_key(|path| path.id);
        whole
    }

    fn verify(&self, _: Grid) -> Result<()> {
        self.legend.verify(self.iter().map(|path| path.kind))?;
        let sound = |it: &Vertex| (it.x + it.y).is_finite() && (it.z + it.width + it.depth).is_finite();
        if let Some(path) =
            self.iter().find(|path| path.vertices.len() < 2 || !path.vertices.iter().all(sound))
        {
            return Err(Error::new(format!("path {} needs two or more points, all finite", path.id)));
        }
        match self.windows(2).find(|pair| pair[0].id == pair[1].id) {
            Some(pair) => Err(Error::new(format!("two paths have the id {}", pair[0].id))),
            None => Ok(()),
        }
    }

    fn legends_mut(&mut self) -> Vec<&mut Legend> {
        vec![&mut self.legend]
    }

    fn encode(&self, writer: &mut Writer) {
        let headings: Vec<Heading> = self
            .iter()
            .map(|it| {
                Heading(it.id, it.kind, it.vertices.len(), it.ends.clone(), it.encloses, it.spans, it.dug)
            })
            .collect();
        writer.value(&(&self.legend, headings));
        let all: Vec<Vertex> = self.iter().flat_map(|path| path.vertices.iter().copied()).collect();
        writer.column(&all, |it| it.x.to_le_bytes());
        writer.column(&all, |it| it.y.to_le_bytes());
        writer.column(&all, |it| it.z.to_le_bytes());
        writer.column(&all, |it| it.width.to_le_bytes());
        writer.column(&all, |it| it.depth.to_le_bytes());
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        let (legend, headings): (Legend, Vec<Heading>) = reader.value()?;
        let count = headings.iter().fold(0, |sum, heading| heading.2.saturating_add(sum));
        let (xs, ys) = (reader.column(count, f64::from_le_bytes)?, reader.column(count, f64::from_le_bytes)?);
        let mut measure = || reader.column(count, f32::from_le_bytes);
        let (zs, widths, depths) = (measure()?, measure()?, measure()?);
        let mut all = (0..count).map(|at| Vertex {
            x: xs[at],
            y: ys[at],
            z: zs[at],
            width: widths[at],
            depth: depths[at],
        });
        let paths = headings.into_iter().map(|Heading(id, kind, count, ends, encloses, spans, dug)| Path {
            id,
            kind,
            vertices: all.by_ref().take(count).collect(),
            ends,
            encloses,
            spans,
            dug,
        });
        Ok(Self::new(legend, paths.collect()))
    }
}
