//! Collects what a camera can see from chunks in any order, and draws it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use ecotone_core::math::length;
use ecotone_core::{Colour, Field, Grid, Instances, Key, Look, Path, Paths, Raster, Weights};
use ecotone_engine::{Layers, Plan, Request, Source};
use ecotone_runtime::scenery::Shape;
use ecotone_runtime::scenery::colour::{encoded, linear};
use glam::{Mat3, vec3};

use super::camera::Camera;
use super::geometry::{Geometry, StandIn};
use super::light;
use super::outputs::ViewOutputs;
use crate::canvas::keep;
use crate::picture::Picture;

/// How many of each shape are made.
const VARIANTS: u64 = 6;

#[derive(Default)]
struct Collected {
    heights: Vec<f32>,
    depths: Vec<f32>,
    colours: Vec<[u8; 3]>,
    stand_ins: Vec<StandIn>,
    bridges: BTreeMap<u64, (Path, Colour)>,
}

/// A perspective picture in the making.
pub struct Scene {
    camera: Camera,
    outputs: ViewOutputs,
    grid: Grid,
    sea: Option<f32>,
    view_distance: Option<f32>,
    collected: Mutex<Collected>,
}

impl Scene {
    /// An empty picture of the first of [`Camera::plans`] for a request. It takes the outputs that a map
    /// would, and stands a simple shape on each instance.
    pub fn new(source: &dyn Source, request: &Request, plan: &Plan, camera: &Camera) -> Self {
        let (outputs, grid) = (ViewOutputs::new(source, plan), plan.window.grid);
        let count = |role: &Option<String>| if role.is_some() { grid.len() } else { 0 };
        let collected = Collected {
            heights: vec![0.0; grid.len()],
            depths: vec![0.0; count(&outputs.water)],
            colours: vec![[0; 3]; count(&outputs.colours)],
            ..Collected::default()
        };
        let (sea, view_distance) = (source.about().world.sea_level, camera.area(source, request).1);
        Self { camera: camera.clone(), outputs, grid, sea, view_distance, collected: Mutex::new(collected) }
    }

    /// Takes one chunk of any of the plans. Any thread may call this.
    pub fn add(&self, layers: &Layers) {
        let (collected, [x, y, above]) =
            (|| self.collected.lock().unwrap_or_else(PoisonError::into_inner), self.camera.eye);
        for (name, layer) in layers.iter() {
            let is = |role: &Option<String>| role.as_deref() == Some(name);
            if let Some(field) = layer.get::<Field>() {
                let collected = &mut *collected();
                keep(
                    field,
                    1,
                    self.grid,
                    if is(&self.outputs.ground) { &mut collected.heights } else { &mut collected.depths },
                );
            } else if let Some(weights) = layer.get::<Weights>() {
                let own: Vec<_> = weights.legend().iter().map(|entry| linear(entry.colour)).collect();
                let mixed = weights
                    .mixes()
                    .map(|mix| encoded([0, 1, 2].map(|at| mix.mean(|class| own[usize::from(class)][at]))));
                keep(&mixed, 1, self.grid, &mut collected().colours);
            } else if let Some(paths) = layer.get::<Paths>() {
                let spans = paths.iter().filter(|path| path.spans);
                collected()
                    .bridges
                    .extend(spans.map(|path| (path.id, (path.clone(), paths.kind(path).colour))));
            } else if let Some(instances) = layer.get::<Instances>() {
                let stand_ins = instances.iter().filter_map(|it| {
                    let (entry, key) = (instances.kind(it), Key::default().with(it.id));
                    let foot = vec3((it.x - x) as f32, (it.y - y) as f32, it.z - it.sink);
                    // They thin out toward the limit, so that no line shows.
                    let view_distance = self.camera.draw_distance(entry.width) * (0.5 + 0.5 * key.unit());
                    (entry.look != Look::Label
                        && length(length(foot.x, foot.y), above as f32) < view_distance)
                        .then(|| {
                            let tone = |channel: u64| {
                                0.84 + 0.26 * key.with(0).unit() + 0.09 * key.with(channel + 1).unit()
                            };
                            let colour =
                                [0, 1, 2].map(|at| (f32::from(entry.colour.0[at]) * tone(at as u64)) as u8);
                            let (width, variant) = (entry.width * it.scale, (key.bits() % VARIANTS) as u8);
                            StandIn {
                                foot,
                                axes: Mat3::from_cols_array_2d(&it.axes()),
                                width,
                                colour: Colour(colour),
                                look: entry.look,
                                variant,
                            }
                        })
                });
                let stand_ins: Vec<StandIn> = stand_ins.collect();
                collected().stand_ins.extend(stand_ins);
            }
        }
    }

    /// The finished picture.
    pub fn finish(self) -> Picture {
        let collected = self.collected.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (grid, [x, y, _]) = (self.grid, self.camera.eye);
        let mut shapes: Vec<(Look, Vec<[Shape; 2]>)> = Vec::new();
        for StandIn { look, .. } in &collected.stand_ins {
            if shapes.iter().all(|(known, _)| known != look) {
                let both =
                    |variant| [false, true].map(|fine| Shape::new(*look, fine, Key::default().with(variant)));
                shapes.push((*look, (0..VARIANTS).map(both).collect()));
            }
        }
        let geometry = Geometry {
            heights: Field::new(grid, collected.heights),
            depths: Some(collected.depths).filter(|all| !all.is_empty()).map(|all| Field::new(grid, all)),
            colours: Some(collected.colours).filter(|all| !all.is_empty()).map(|all| Raster::new(grid, all)),
            bridges: collected
                .bridges
                .values()
                .map(|(path, colour)| (Shape::bridge(path, x, y), *colour))
                .collect(),
            stand_ins: collected.stand_ins,
            textured: self.outputs.textured,
            shapes,
            origin: [x, y],
            sea: self.sea,
            sun: self.camera.sun(),
        };
        light::render(&geometry, &self.camera, self.view_distance)
    }
}
