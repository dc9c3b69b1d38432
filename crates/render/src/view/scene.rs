//! Collects what a camera can see from chunks in any order, and draws it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use ecotone_core::math::length;
use ecotone_core::{Colour, Field, Grid, Instances, Key, Layer, Look, Path, Paths, Raster, Weights};
use ecotone_engine::{Layers, Plan, Request, Source};
use ecotone_runtime::scenery::colour::{encoded, hex, linear};
use ecotone_runtime::scenery::roles::{TEXTURES, colours_of, output};
use ecotone_runtime::scenery::{Shape, UP, V3, v3};
use rayon::prelude::*;

use super::raster::Film;
use super::{Camera, light};
use crate::Picture;
use crate::canvas::keep;

/// The samples along a side of a patch of ground that is drawn at one level of detail.
const PATCH: usize = 64;
/// How many of each shape are made.
const VARIANTS: u64 = 6;
/// The paint of the ground, which is lit from where it is.
pub(crate) const GROUND: u32 = 0;

/// Which outputs are what.
pub(crate) struct Roles {
    pub(crate) ground: Option<String>,
    water: Option<String>,
    colours: Option<String>,
    textured: bool,
}

impl Roles {
    pub(crate) fn new(source: &dyn Source, plan: &Plan) -> Self {
        let ground = output(source, plan, Field::NAME, "height", true);
        let water =
            output(source, plan, Field::NAME, "water", false).filter(|water| Some(water) != ground.as_ref());
        let colours = colours_of(source, plan);
        Self { ground, water, textured: colours.as_deref() == Some(TEXTURES), colours }
    }

    pub(crate) fn uses(&self, name: &str) -> bool {
        [&self.ground, &self.water, &self.colours].iter().any(|role| role.as_deref() == Some(name))
    }
}

struct Thing {
    foot: V3,
    axes: [V3; 3],
    width: f32,
    colour: Colour,
    look: Look,
    variant: u8,
}

#[derive(Default)]
struct Held {
    heights: Vec<f32>,
    depths: Vec<f32>,
    colours: Vec<[u8; 3]>,
    things: Vec<Thing>,
    bridges: BTreeMap<u64, (Path, Colour)>,
}

/// A perspective picture in the making.
pub struct Scene {
    camera: Camera,
    roles: Roles,
    grid: Grid,
    sea: Option<f32>,
    sight: Option<f32>,
    held: Mutex<Held>,
}

impl Scene {
    /// An empty picture of the first of [`Camera::plans`] for a request. It takes the outputs that a map
    /// would, and stands a simple shape on each instance.
    pub fn new(source: &dyn Source, request: &Request, plan: &Plan, camera: &Camera) -> Self {
        let (roles, grid) = (Roles::new(source, plan), plan.window.grid);
        let count = |role: &Option<String>| if role.is_some() { grid.len() } else { 0 };
        let held = Held {
            heights: vec![0.0; grid.len()],
            depths: vec![0.0; count(&roles.water)],
            colours: vec![[0; 3]; count(&roles.colours)],
            ..Held::default()
        };
        let (sea, sight) = (source.about().world.sea_level, camera.area(source, request).1);
        Self { camera: camera.clone(), roles, grid, sea, sight, held: Mutex::new(held) }
    }

    /// Takes one chunk of any of the plans. Any thread may call this.
    pub fn add(&self, layers: &Layers) {
        let (held, [x, y, above]) =
            (|| self.held.lock().unwrap_or_else(PoisonError::into_inner), self.camera.eye);
        for (name, layer) in layers.iter() {
            let is = |role: &Option<String>| role.as_deref() == Some(name);
            if let Some(field) = layer.get::<Field>() {
                let held = &mut *held();
                keep(
                    field,
                    1,
                    self.grid,
                    if is(&self.roles.ground) { &mut held.heights } else { &mut held.depths },
                );
            } else if let Some(weights) = layer.get::<Weights>() {
                let own: Vec<_> = weights.legend().iter().map(|entry| linear(entry.colour)).collect();
                let mixed = weights
                    .mixes()
                    .map(|mix| encoded([0, 1, 2].map(|at| mix.mean(|class| own[usize::from(class)][at]))));
                keep(&mixed, 1, self.grid, &mut held().colours);
            } else if let Some(paths) = layer.get::<Paths>() {
                let spans = paths.iter().filter(|path| path.spans);
                held().bridges.extend(spans.map(|path| (path.id, (path.clone(), paths.kind(path).colour))));
            } else if let Some(instances) = layer.get::<Instances>() {
                let things = instances.iter().filter_map(|it| {
                    let (entry, key) = (instances.kind(it), Key::default().with(it.id));
                    let foot = v3((it.x - x) as f32, (it.y - y) as f32, it.z - it.sink);
                    // They thin out toward the limit, so that no line shows.
                    let sight = self.camera.sight_of(entry.width) * (0.5 + 0.5 * key.unit());
                    (entry.look != Look::Label && length(length(foot.x, foot.y), above as f32) < sight).then(
                        || {
                            let tone = |channel: u64| {
                                0.84 + 0.26 * key.with(0).unit() + 0.09 * key.with(channel + 1).unit()
                            };
                            let colour =
                                [0, 1, 2].map(|at| (f32::from(entry.colour.0[at]) * tone(at as u64)) as u8);
                            let (width, variant) = (entry.width * it.scale, (key.bits() % VARIANTS) as u8);
                            Thing {
                                foot,
                                axes: it.axes().map(V3::from),
                                width,
                                colour: Colour(colour),
                                look: entry.look,
                                variant,
                            }
                        },
                    )
                });
                let things: Vec<Thing> = things.collect();
                held().things.extend(things);
            }
        }
    }

    /// The finished picture.
    pub fn finish(self) -> Picture {
        let held = self.held.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (grid, [x, y, _]) = (self.grid, self.camera.eye);
        let mut shapes: Vec<(Look, Vec<[Shape; 2]>)> = Vec::new();
        for Thing { look, .. } in &held.things {
            if shapes.iter().all(|(known, _)| known != look) {
                let both =
                    |variant| [false, true].map(|fine| Shape::new(*look, fine, Key::default().with(variant)));
                shapes.push((*look, (0..VARIANTS).map(both).collect()));
            }
        }
        let stage = Stage {
            heights: Field::new(grid, held.heights),
            depths: Some(held.depths).filter(|all| !all.is_empty()).map(|all| Field::new(grid, all)),
            colours: Some(held.colours).filter(|all| !all.is_empty()).map(|all| Raster::new(grid, all)),
            bridges: held
                .bridges
                .values()
                .map(|(path, colour)| (Shape::bridge(path, x, y), *colour))
                .collect(),
            things: held.things,
            textured: self.roles.textured,
            shapes,
            origin: [x, y],
            sea: self.sea,
            sun: self.camera.sun(),
        };
        light::develop(&stage, &self.camera, self.sight)
    }
}

/// All that there is to draw. Points are in metres from `origin`.
pub(crate) struct Stage {
    pub(crate) heights: Field,
    depths: Option<Field>,
    pub(crate) colours: Option<Raster<[u8; 3]>>,
    /// Whether the colours already show rock and sand.
    pub(crate) textured: bool,
    things: Vec<Thing>,
    bridges: Vec<(Shape, Colour)>,
    /// For each look, each variant, coarse and fine.
    shapes: Vec<(Look, Vec<[Shape; 2]>)>,
    pub(crate) origin: [f64; 2],
    pub(crate) sea: Option<f32>,
    pub(crate) sun: V3,
}

impl Stage {
    /// The ground's height and the water's depth at a point of the world, or at the nearest that is held.
    pub(crate) fn under(&self, x: f64, y: f64) -> (f32, f32) {
        let (x, y) = self.heights.clamp(x, y);
        let height = self.heights.sample(x, y);
        let sea = || self.sea.map_or(0.0, |sea| (sea - height).max(0.0));
        (height, self.depths.as_ref().map_or_else(sea, |depths| depths.sample(x, y)))
    }

    pub(crate) fn draw(&self, film: &Film) {
        let grid = self.heights.grid();
        let [across, along] = [grid.width, grid.height].map(|count| (count - 1).div_ceil(PATCH));
        (0..across * along)
            .into_par_iter()
            .for_each(|at| self.draw_patch(film, at % across * PATCH, at / across * PATCH));
        self.things.par_iter().for_each(|thing| {
            let Some(grain) = film.lens.grain(thing.foot + UP * thing.width, 2.1 * thing.width) else {
                return;
            };
            if let Some((_, variants)) = self.shapes.iter().find(|(look, _)| *look == thing.look) {
                let shape = &variants[usize::from(thing.variant)][usize::from(thing.width > 26.0 * grain)];
                self.draw_shape(film, shape, thing.foot, thing.axes, thing.width, thing.colour);
            }
        });
        for (shape, colour) in &self.bridges {
            self.draw_shape(
                film,
                shape,
                V3::default(),
                [v3(1.0, 0.0, 0.0), v3(0.0, 1.0, 0.0), UP],
                1.0,
                *colour,
            );
        }
    }

    /// A face's paint is its colour, and in the lowest byte, from 1 up, how squarely it faces the sun.
    fn draw_shape(&self, film: &Film, shape: &Shape, foot: V3, axes: [V3; 3], scale: f32, colour: Colour) {
        let (origin, own) = (film.lens.local(foot), linear(colour));
        let [x, y, z] =
            axes.map(|axis| (film.lens.local(film.lens.origin + axis * 1024.0)) * (scale / 1024.0));
        let sun = v3(axes[0].dot(self.sun), axes[1].dot(self.sun), axes[2].dot(self.sun));
        for face in &shape.faces {
            let [red, green, blue] =
                encoded(face.colour.map_or(own, hex).map(|channel| channel * face.exposure));
            let facing = 1 + (254.0 * face.normal.dot(sun).max(0.0)) as u8;
            let corner =
                |at: usize| origin + x * face.corners[at].x + y * face.corners[at].y + z * face.corners[at].z;
            film.draw([corner(0), corner(1), corner(2)], u32::from_be_bytes([red, green, blue, facing]));
        }
    }

    /// Draws the top of the ground and the water, with as many samples as show.
    fn draw_patch(&self, film: &Film, column: usize, row: usize) {
        let grid = self.heights.grid();
        let point = |column: usize, row: usize| {
            let (column, row) = (column.min(grid.width - 1), row.min(grid.height - 1));
            let top = self.heights.row(row)[column]
                + self.depths.as_ref().map_or(0.0, |depths| depths.row(row)[column]);
            v3(
                (grid.x(column) - self.origin[0]) as f32,
                (grid.y(row) - self.origin[1]) as f32,
                top.max(self.sea.unwrap_or(top)),
            )
        };
        let centre = point(column + PATCH / 2, row + PATCH / 2);
        let radius = (0..81)
            .map(|at| (point(column + at % 9 * 8, row + at / 9 * 8) - centre).length())
            .fold(0.0, f32::max);
        let Some(grain) = film.lens.grain(centre, 1.3 * radius) else { return };
        let stride = 1 << ((2.5 * grain / grid.step as f32) as usize).clamp(1, PATCH).ilog2();
        // A skirt around the patch hides the gaps beside a coarser one.
        let side = PATCH / stride + 3;
        let corner = |at: usize| {
            let inner = [at % side, at / side].map(|index| index.clamp(1, side - 2));
            let drop =
                if inner == [at % side, at / side] { 0.0 } else { 2.0 * stride as f32 * grid.step as f32 };
            film.lens
                .local(point(column + (inner[0] - 1) * stride, row + (inner[1] - 1) * stride) - UP * drop)
        };
        let corners: Vec<V3> = (0..side * side).map(corner).collect();
        for at in (0..side * (side - 1)).filter(|at| at % side != side - 1) {
            film.draw([corners[at], corners[at + 1], corners[at + side + 1]], GROUND);
            film.draw([corners[at], corners[at + side + 1], corners[at + side]], GROUND);
        }
    }
}
