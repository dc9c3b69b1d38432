//! Chooses the outputs of the fly-through, and the rings that show them.

use ecotone::{About, Error, Grid, Instances, Layer, Paths, Result, Role, Source};

use super::shared_world::SharedWorld;

/// The first rings' radii in the world's steps, and the metres that an instance must be wide to be in each. Each further ring has twice the radius.
const RINGS: [(f64, f32); 4] = [(140.0, 0.0), (560.0, 1.1), (1500.0, 3.5), (4000.0, 3.5)];
/// The most samples in a world whose fourth ring has instances.
const SMALL: usize = 1 << 25;

/// Which outputs make the scenery, and how far each is seen.
#[derive(Clone, PartialEq)]
pub(super) struct SceneryPlan {
    pub(super) about: About,
    pub(super) ground: String,
    pub(super) water: Option<String>,
    pub(super) colours: Option<String>,
    /// Whether the colours are the ground's own paint.
    pub(super) is_textured: bool,
    /// Each ring's radius in metres, the least width of its instances, and its outputs.
    pub(super) rings: Vec<(f64, f32, Vec<String>)>,
}

impl SceneryPlan {
    pub(super) fn of(world: &SharedWorld) -> Result<Self> {
        let (about, step) = (world.about(), world.about().step);
        let roles = world.roles();
        let ground = roles
            .relief()
            .ok_or_else(|| Error::Request("a view needs an output that is a field".to_owned()))?;
        let water = roles.water_over_relief().map(str::to_owned);
        let colours = roles.colours().map(str::to_owned);
        let is_small = about.area.is_some_and(|area| Grid::within(area, step).len() <= SMALL);
        let farthest = match (about.area, about.world.regions) {
            (Some(area), _) => 2.0 * area.width().max(area.height()).min(32_000.0 * step),
            (None, Some(_)) => 0.0,
            (None, None) => 16_000.0 * step,
        };
        let mut rings = RINGS.map(|(radius, least)| (radius * step, least)).to_vec();
        rings[3].1 = if is_small { rings[3].1 } else { f32::MAX };
        while let Some((radius, _)) = rings.last().filter(|ring| ring.0 < farthest) {
            rings.push((2.0 * radius, f32::MAX));
        }
        let ring = |(radius, least): (f64, f32)| {
            let shows = |name: &&String| match world.layer_type(name).map(|layer| layer.name) {
                Ok(Instances::NAME) if world.heights(name).is_none() => {
                    world.legend_of(name).is_some_and(|legend| {
                        legend.iter().any(|entry| entry.width >= least && entry.look != ecotone::Look::Label)
                    })
                }
                layer => layer.is_ok_and(|layer| layer == Paths::NAME) && least < f32::MAX,
            };
            let outputs = about.outputs.iter().filter(shows).chain([&ground]).chain(&water).chain(&colours);
            (radius, least, outputs.cloned().collect())
        };
        Ok(Self {
            rings: rings.into_iter().map(ring).collect(),
            about: about.clone(),
            ground,
            water,
            colours,
            is_textured: roles.has(Role::Textures),
        })
    }
}
