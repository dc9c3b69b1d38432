//! A cut through the underground, seen square on, with a little of what lies behind it.

mod tile;

use std::collections::BTreeMap;

use ecotone_core::math::libm;
use ecotone_core::{Entry, Instances, Legend, Rect, Window};
use ecotone_engine::{Error, Plan, Request, Result, Role, Source};
use rayon::prelude::*;
use tile::{Plane, SectionOutputs, Tile};

use crate::frame::Frame;
use crate::labels::{self, Labels};
use crate::margin::{Caption, Key, Map, distance, rounded};
use crate::picture::Picture;

/// Pixels along the picture's longer side.
const LONG_SIDE: usize = 2048;
/// The samples along a side of a part that is made at once.
const TILE: f64 = 96.0;

/// Where the ground is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cut {
    /// Down along a line from an x and y at the picture's left to those at its right.
    Upright([f64; 4]),
    /// Across the area at a height, seen from above.
    Level(f64),
}

/// A picture of a cut through a volume, or through 3D biomes.
pub struct Section {
    plan: Plan,
    cut: Cut,
    plane: Plane,
    frame: Frame,
    outputs: SectionOutputs,
}

impl Section {
    /// Plans the picture. A long one is made from coarser samples, if the source can.
    pub fn new(source: &dyn Source, request: &Request, cut: Cut) -> Result<Self> {
        Self::sized(source, request, cut, LONG_SIDE)
    }

    /// The same, with so many pixels along its longer side.
    pub fn sized(source: &dyn Source, request: &Request, cut: Cut, pixels: usize) -> Result<Self> {
        let (mut request, any_step) = (request.clone(), source.has_any_step());
        if let Cut::Upright([x0, y0, x1, y1]) = cut {
            let line = Rect::between([x0, y0], [x1, y1]).grow(source.about().step);
            request.area =
                Some(source.about().area.filter(|_| !any_step).map_or(line, |bounds| bounds.intersect(line)));
        }
        let mut plan = source.plan(&request)?;
        let roles = source.roles_in(&plan);
        let volume = roles.output(Role::Volume);
        let weights = roles.output(Role::DeepBiomes).filter(|_| volume.is_none());
        let biome_instances = roles.output(Role::DeepBiomeInstances);
        let Some(own) =
            volume.iter().chain(&weights).chain(&biome_instances).find_map(|name| source.heights(name))
        else {
            return Err(Error::Request(
                "a section needs an output that is a volume, or 3D biomes".to_owned(),
            ));
        };
        let (area, [bottom, top]) = (plan.window.area, plan.window.heights.unwrap_or(own));
        let (plane, width, height) = match cut {
            Cut::Upright(line) => {
                (Plane::upright(line, top), libm::hypot(line[2] - line[0], line[3] - line[1]), top - bottom)
            }
            Cut::Level(z) => (Plane::level([area.x0, area.y1, z]), area.width(), area.height()),
        };
        let pixel = width.max(height) / pixels as f64;
        let mut frame = Frame::of_pixels(Rect::new(0.0, 0.0, width, height), pixel);
        frame.text = frame.text.max(frame.width / 60);
        if any_step && request.step.is_none() {
            let step = plan.window.grid.step;
            plan.window = Window::new(area, step * (pixel / step).floor().max(1.0));
        }
        let fine = plan.window.grid.step <= 2.0 * source.about().world.step;
        let is_instances =
            |name: &&String| fine && source.layer_type(name).is_ok_and(|it| it.is::<Instances>());
        let outputs = SectionOutputs {
            ground: roles.certain(Role::Ground).map(str::to_owned),
            water: roles.output(Role::Water),
            instances: plan.outputs.iter().filter(is_instances).cloned().collect(),
            // A stored world has nothing beyond its box.
            limits: (!any_step).then(|| (source.about().area.unwrap_or(area), own)),
            volume,
            weights,
            biome_instances,
        };
        plan.outputs = outputs.all();
        plan.window.heights = Some(if let Cut::Level(z) = cut { [z, z + 1e-3] } else { [bottom, top] });
        Ok(Self { plan, cut, plane, frame, outputs })
    }

    /// The area that it cuts, its step, and the outputs that it shows.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Makes and draws it.
    pub fn draw(&self, source: &dyn Source) -> Result<Map> {
        source.prepare(&self.plan)?;
        let (frame, step) = (self.frame, self.plan.window.grid.step);
        let side = ((TILE * step / frame.pixel) as usize).clamp(1, 1024);
        let spans =
            |count: usize| (0..count).step_by(side).map(move |first| first..(first + side).min(count));
        let parts: Vec<_> = spans(frame.height)
            .flat_map(|rows| spans(frame.width).map(move |it| (it, rows.clone())))
            .collect();
        let draw = |(columns, rows)| {
            Tile::draw(source, &self.outputs, &self.plane, [frame.pixel, step], columns, rows)
        };
        let tiles = parts.into_par_iter().map(draw).collect::<Result<Vec<Tile>>>()?;

        let (mut picture, mut ids) =
            (Picture::new(frame.width, frame.height, [0; 3]), vec![0; frame.width * frame.height]);
        let (mut names, mut biomes, mut materials) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for tile in tiles {
            let places = tile
                .rows
                .clone()
                .flat_map(|row| tile.columns.clone().map(move |column| row * frame.width + column));
            places
                .zip(&tile.pixels)
                .for_each(|(at, pixel)| (picture.pixels[at], ids[at]) = (pixel.colour, pixel.id));
            names.extend(tile.names);
            materials.extend(tile.materials.into_iter().map(|entry| (entry.name.clone(), entry)));
            for (entry, count) in tile.biomes {
                biomes.entry(entry.name.clone()).or_insert((entry, 0.0)).1 += count;
            }
        }
        let id_at = |column: usize, row: usize| {
            ids[row.min(frame.height - 1) * frame.width + column.min(frame.width - 1)]
        };
        labels::draw(frame, false, &mut picture, id_at, &names, &mut Labels::new(frame));
        let legend = |entries: Vec<Entry>| Legend::new(entries).unwrap_or_default();
        let (biomes, cover): (Vec<Entry>, Vec<f64>) = biomes.into_values().unzip();
        let key = Key::new(&legend(biomes), &cover, &legend(materials.into_values().collect()));
        let number = |value: f64| rounded(value as f32);
        let details = match (self.cut, self.plan.window.heights.unwrap_or_default()) {
            (Cut::Upright([x0, y0, x1, y1]), [bottom, top]) => {
                format!("from {x0},{y0} to {x1},{y1}  ·  heights {} to {} m", number(bottom), number(top))
            }
            (Cut::Level(z), _) => {
                let (width, height) = (distance(frame.area.width()), distance(frame.area.height()));
                format!("{width} × {height} at a height of {} m  ·  north is up", number(z))
            }
        };
        let caption =
            Caption { subject: Some("section".to_owned()), seed: source.about().seed.clone(), details };
        Ok(Map { picture, key, margin: Some((caption, frame)) })
    }
}
