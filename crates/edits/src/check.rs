//! From an edit to a stroke: looks up its names, and refuses what the world cannot do.

use ecotone_core::{Error, Instances, Legend, Result, WorldInfo, Wrap};
use ecotone_engine::{Graph, MAX_DISTANCE, MAX_HEIGHT, Port, Role};

use crate::edit::Edit;
use crate::list::EditList;
use crate::stroke::{Action, Addition, Stroke};
use crate::targets::Targets;

/// The metres from `at` within which an instance to remove is looked for.
const SEARCH_RADIUS: f64 = 2.0;
/// The least and the most radius, in metres.
const MIN_RADIUS: f64 = 0.001;
const MAX_RADIUS: f64 = 1e5;

/// The stroke of an edit that is to come after those in `earlier`.
pub(crate) fn check(edit: &Edit, targets: &Targets<'_>, earlier: &EditList) -> Result<Stroke> {
    let graph = targets.graph;
    let on_ground = |action: Action| {
        required(graph, Role::Ground)?;
        [Role::Water, Role::Holes].into_iter().try_for_each(|role| holder(graph, role).map(drop))?;
        Ok::<_, Error>(action)
    };
    let ((x, y), radius, action) = match edit {
        Edit::Raise { at, radius, by } => (*at, *radius, on_ground(Action::Shift(height("by", *by)?))?),
        Edit::Lower { at, radius, by } => (*at, *radius, on_ground(Action::Shift(-height("by", *by)?))?),
        Edit::Flatten { at, radius, height: z } => {
            (*at, *radius, on_ground(Action::Flatten(height("height", *z)?))?)
        }
        Edit::Dig { at, z, radius } if targets.volume.is_some() => {
            (*at, *radius, Action::Hollow(height("z", *z)?))
        }
        Edit::Dig { at, z, radius } => (*at, *radius, on_ground(Action::Crater(height("z", *z)?))?),
        Edit::Paint { at, radius, biome } => (*at, *radius, Action::Paint(biome_class(graph, biome)?)),
        Edit::Remove { layer, id, at } => {
            (*at, SEARCH_RADIUS, Action::Remove(instance_layer(graph, layer)?, *id))
        }
        Edit::Add { layer, id, kind, variant, at, z, yaw, scale } => {
            let port = instance_layer(graph, layer)?;
            check_id(earlier.is_added(port, *id), *id, layer)?;
            if z.is_none()
                && (holder(graph, Role::Ground)?.is_none() || graph.node(port.stage).depth().is_some())
            {
                return Err(Error::new("there is no ground for it to stand on, so it needs a `z`"));
            }
            let addition = Addition {
                id: *id,
                class: kind_class(&graph.legend(port), kind, variant.as_deref())?,
                has_height: z.is_some(),
                z: height("z", z.unwrap_or(0.0))?,
                yaw: bounded("yaw", *yaw, -1e5, 1e5)?.rem_euclid(360.0) as f32,
                scale: bounded("scale", *scale, 0.001, 1000.0)? as f32,
            };
            (*at, SEARCH_RADIUS, Action::Add(port, addition))
        }
    };
    let stroke = Stroke {
        number: earlier.len(),
        x: bounded("at", x, -MAX_DISTANCE, MAX_DISTANCE)?,
        y: bounded("at", y, -MAX_DISTANCE, MAX_DISTANCE)?,
        radius: bounded("radius", radius, MIN_RADIUS, max_radius(graph.world().wrap))?,
        action,
    };
    check_within(graph.world(), &stroke).map(|()| stroke)
}

/// Refuses a stroke that reaches none of the world, and an addition that would stand outside it.
fn check_within(world: &WorldInfo, stroke @ &Stroke { x, y, .. }: &Stroke) -> Result<()> {
    let extent = world.extent();
    let is_within = match stroke.action {
        Action::Add(..) => extent.contains(x, y),
        _ => stroke.share(x.clamp(extent.x0, extent.x1), y.clamp(extent.y0, extent.y1)) < 1.0,
    };
    match world.bounds.filter(|_| !is_within) {
        Some(bounds) => Err(Error::new(format!("it lies outside the world, which is {bounds}")).at("at")),
        None => Ok(()),
    }
}

fn holder(graph: &Graph, role: Role) -> Result<Option<Port>> {
    graph.holder(role).map_err(Error::new)
}

fn required(graph: &Graph, role: Role) -> Result<Port> {
    let missing = || Error::new(format!("the pipeline has no {}; name one in its `roles`", role.name()));
    holder(graph, role)?.ok_or_else(missing)
}

fn bounded(field: &str, value: f64, least: f64, most: f64) -> Result<f64> {
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    Err(Error::new(format!("expected a number from {least} to {most}, found {value}")).at(field))
}

fn height(field: &str, value: f64) -> Result<f32> {
    bounded(field, value, -MAX_HEIGHT, MAX_HEIGHT).map(|value| value as f32)
}

/// A wider stroke would overlap its own copies.
fn max_radius(wrap: Wrap) -> f64 {
    wrap.x.into_iter().chain(wrap.y).fold(MAX_RADIUS, |most, period| most.min(period / 2.0))
}

fn biome_class(graph: &Graph, biome: &str) -> Result<u16> {
    // Paint must know the ground, to leave it alone.
    holder(graph, Role::Ground)?;
    let legend = graph.legend(required(graph, Role::Biomes)?);
    legend.find(biome).ok_or_else(|| Error::unknown("biome", biome, legend.names()).at("biome"))
}

fn instance_layer(graph: &Graph, name: &str) -> Result<Port> {
    let layers = || graph.outputs().iter().filter(|(_, port)| graph.layer(**port).is::<Instances>());
    let unknown =
        || Error::unknown("output of instances", name, layers().map(|(name, _)| name.as_str())).at("layer");
    layers().find(|(own, _)| *own == name).map(|(_, port)| *port).ok_or_else(unknown)
}

/// Refuses an id that an instance may have already. `is_added` is what earlier edits last did with it.
fn check_id(is_added: Option<bool>, id: u64, layer: &str) -> Result<()> {
    let fault = match is_added {
        Some(true) => format!("an earlier edit adds {id} to `{layer}`"),
        None if id > u32::MAX.into() => {
            "a generated instance could have it; use one under 4294967296, or remove that one first"
                .to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::new(fault).at("id"))
}

/// The legend's entry for a kind's variant, or for its first.
fn kind_class(legend: &Legend, kind: &str, variant: Option<&str>) -> Result<u16> {
    let first = legend.find(kind).ok_or_else(|| Error::unknown("kind", kind, legend.names()).at("kind"))?;
    let Some(variant) = variant else { return Ok(first) };
    let variants = || (0..).zip(legend.iter()).filter(|(_, entry)| entry.name == kind);
    let unknown = || {
        Error::unknown("variant", variant, variants().map(|(_, entry)| entry.variant.as_str())).at("variant")
    };
    variants().find(|(_, entry)| entry.variant == variant).map(|(class, _)| class).ok_or_else(unknown)
}
