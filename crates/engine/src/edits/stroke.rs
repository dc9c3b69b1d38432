//! Edits with their names looked up, and what each does to the ground and the biomes.

use ecotone_core::math::{floor, length, lerp, smoothstep};
use ecotone_core::{Error, Field, Grid, Instance, Instances, Mix, Raster, Rect, Result, Weights, Wrap};

use super::{Edit, List, Roles};
use crate::World;
use crate::request::{FARTHEST, HIGHEST};
use crate::world::Port;

/// The metres from `at` within which an instance to remove is looked for.
const NEAR: f64 = 2.0;
/// The share of a painted radius within which the new biome is the heavier.
pub(super) const PAINTED: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Shift(f32),
    Flatten(f32),
    /// At a height, in a world with no volume.
    Crater(f32),
    /// At a height, in the volume.
    Hollow(f32),
    Paint(u16),
    /// An instance, and whether its height was given.
    Add(Port, Instance, bool),
    Remove(Port, u64),
}

/// A checked edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stroke {
    /// Its place in the world's list.
    pub(super) number: usize,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) radius: f64,
    pub(super) action: Action,
}

fn bounded(field: &str, value: f64, least: f64, most: f64) -> Result<f64> {
    match (least..=most).contains(&value) {
        true => Ok(value),
        false => {
            Err(Error::new(format!("expected a number from {least} to {most}, found {value}")).at(field))
        }
    }
}

impl Stroke {
    /// The stroke of an edit that is to come after those that are `made`.
    pub(super) fn new(edit: &Edit, world: &World, made: &List) -> Result<Self> {
        let roles = Roles::of(world);
        let height =
            |field: &str, value: f64| bounded(field, value, -HIGHEST, HIGHEST).map(|value| value as f32);
        let ground = |action: Action| {
            roles
                .ground
                .map(|_| action)
                .ok_or_else(|| Error::new("it needs an output `height` that is a field"))
        };
        let instances = |name: &str| {
            let all = world.outputs.iter().filter(|(_, port)| world.layer(**port).is::<Instances>());
            let unknown =
                || Error::unknown("output of instances", name, all.clone().map(|(name, _)| name.as_str()));
            all.clone()
                .find(|(own, _)| *own == name)
                .map(|(_, port)| *port)
                .ok_or_else(|| unknown().at("layer"))
        };
        let ((x, y), radius, action) = match edit {
            Edit::Raise { at, radius, by } => (*at, *radius, ground(Action::Shift(height("by", *by)?))?),
            Edit::Lower { at, radius, by } => (*at, *radius, ground(Action::Shift(-height("by", *by)?))?),
            Edit::Flatten { at, radius, height: z } => {
                (*at, *radius, ground(Action::Flatten(height("height", *z)?))?)
            }
            Edit::Dig { at, z, radius } if roles.volume.is_some() => {
                (*at, *radius, Action::Hollow(height("z", *z)?))
            }
            Edit::Dig { at, z, radius } => (*at, *radius, ground(Action::Crater(height("z", *z)?))?),
            Edit::Paint { at, radius, biome } => {
                let port = roles
                    .biomes
                    .ok_or_else(|| Error::new("it needs an output `biomes` that is class weights"))?;
                let legend = world.legend(port);
                let class = legend
                    .find(biome)
                    .ok_or_else(|| Error::unknown("biome", biome, legend.names()).at("biome"))?;
                (*at, *radius, Action::Paint(class))
            }
            Edit::Remove { layer, id, at } => (*at, NEAR, Action::Remove(instances(layer)?, *id)),
            Edit::Add { layer, id, kind, variant, at, z, yaw, scale } => {
                let (port, legend) = instances(layer).map(|port| (port, world.legend(port)))?;
                match made.is_added(port, *id) {
                    Some(true) => {
                        return Err(Error::new(format!("an earlier edit adds {id} to `{layer}`")).at("id"));
                    }
                    None if *id > u32::MAX.into() => {
                        let message = "a generated instance could have it; use one under 4294967296, or remove that one first";
                        return Err(Error::new(message).at("id"));
                    }
                    _ => {}
                }
                if z.is_none() && (roles.ground.is_none() || world.nodes[port.stage].work.heights.is_some()) {
                    return Err(Error::new("there is no ground for it to stand on, so it needs a `z`"));
                }
                let first = legend
                    .find(kind)
                    .ok_or_else(|| Error::unknown("kind", kind, legend.names()).at("kind"))?;
                let variants = || (0..).zip(legend.iter()).filter(|(_, entry)| entry.name == *kind);
                let number = variant.as_ref().map_or(Ok(first), |name| {
                    let unknown =
                        || Error::unknown("variant", name, variants().map(|(_, it)| it.variant.as_str()));
                    variants()
                        .find(|(_, it)| it.variant == *name)
                        .map(|(at, _)| at)
                        .ok_or_else(|| unknown().at("variant"))
                })?;
                let mut instance = Instance::new(*id, number, at.0, at.1, height("z", z.unwrap_or(0.0))?);
                instance.yaw = bounded("yaw", *yaw, -1e5, 1e5)?.rem_euclid(360.0) as f32;
                instance.scale = bounded("scale", *scale, 0.001, 1000.0)? as f32;
                instance.collision = legend[usize::from(number)].collision;
                (*at, NEAR, Action::Add(port, instance, z.is_some()))
            }
        };
        let (x, y) = (bounded("at", x, -FARTHEST, FARTHEST)?, bounded("at", y, -FARTHEST, FARTHEST)?);
        // A wider one would overlap its own copies.
        let Wrap { x: across, y: along } = world.about.world.wrap;
        let widest = across.into_iter().chain(along).fold(1e5, |widest: f64, side| widest.min(side / 2.0));
        Ok(Self { number: made.edits.len(), x, y, radius: bounded("radius", radius, 0.001, widest)?, action })
    }

    /// The square around it.
    pub(super) fn area(&self) -> Rect {
        Rect::new(self.x, self.y, self.x, self.y).grow(self.radius)
    }

    /// The share of its radius at which a point lies, seen from above.
    pub(super) fn share(&self, x: f64, y: f64) -> f64 {
        ((x - self.x) * (x - self.x) + (y - self.y) * (y - self.y)).sqrt() / self.radius
    }

    /// It and its copies in a wrapping world, where they reach into an area.
    pub(super) fn copies(self, area: Rect, wrap: Wrap) -> impl Iterator<Item = Self> {
        let places = move |at: f64, from: f64, to: f64, period: Option<f64>| {
            let (from, to) = (from - self.radius - at, to + self.radius - at);
            let turns = match period {
                Some(period) => -floor(-from / period)..floor(to / period) + 1,
                None => 0..i64::from(from <= 0.0 && 0.0 <= to),
            };
            turns.map(move |turn| at + turn as f64 * period.unwrap_or(0.0))
        };
        let row = move |y| places(self.x, area.x0, area.x1, wrap.x).map(move |x| Self { x, y, ..self });
        places(self.y, area.y0, area.y1, wrap.y).flat_map(row)
    }

    pub(super) fn moves_ground(&self) -> bool {
        matches!(self.action, Action::Shift(_) | Action::Flatten(_) | Action::Crater(_))
    }

    /// Each sample that it covers: its place in the grid's list, and the share of the radius at which it lies.
    pub(super) fn samples(&self, grid: Grid) -> impl Iterator<Item = (usize, f32)> + use<> {
        let radius = self.radius as f32;
        grid.around(self.x, self.y, self.radius)
            .map(move |(at, [east, north])| (at, (length(east, north) / radius).min(1.0)))
    }

    /// What is left of a height at a share of the radius, when a ball is dug with its middle at `z`.
    pub(super) fn cut(&self, z: f32, height: f32, share: f32) -> f32 {
        let half = self.radius as f32 * (1.0 - share * share).sqrt();
        if (height - z).abs() < half { z - half } else { height }
    }

    /// What becomes of a height at a share of the radius.
    pub(super) fn moved(&self, height: f32, share: f32) -> f32 {
        let inside = 1.0 - share * share;
        match self.action {
            Action::Shift(by) => height + by * inside * inside,
            Action::Flatten(level) => lerp(level, height, smoothstep(0.6, 1.0, share)),
            Action::Crater(z) => self.cut(z, height, share),
            _ => height,
        }
    }
}

pub(super) fn ground(before: &Field, strokes: &[Stroke]) -> Field {
    let (grid, mut heights) = (before.grid(), before.to_vec());
    for stroke in strokes.iter().filter(|stroke| stroke.moves_ground()) {
        stroke.samples(grid).for_each(|(at, share)| heights[at] = stroke.moved(heights[at], share));
    }
    Field::new(grid, heights)
}

pub(super) fn biomes(before: &Weights, strokes: &[Stroke]) -> Weights {
    let (grid, mut mixes) = (before.mixes().grid(), before.mixes().to_vec());
    for stroke in strokes {
        let Action::Paint(class) = stroke.action else { continue };
        for (at, share) in stroke.samples(grid) {
            mixes[at] = Mix::pure(class).lerp(mixes[at], smoothstep(2.0 * PAINTED as f32 - 1.0, 1.0, share));
        }
    }
    Weights::new(before.legend().clone(), Raster::new(grid, mixes))
}
