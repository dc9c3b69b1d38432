//! Chooses the outputs of the fly-through, and the rings that show them.

use ecotone::{About, Error, Field, Grid, Instances, Layer, Paths, Rect, Request, Result, Source};
use ecotone_runtime::scenery::roles::{colours_of, output};

use super::kept::Kept;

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
    /// Each ring's radius in metres, the least width of its instances, and its outputs.
    pub(super) rings: Vec<(f64, f32, Vec<String>)>,
}

impl SceneryPlan {
    pub(super) fn of(world: &Kept) -> Result<Self> {
        let (about, step) = (world.about(), world.about().step);
        let all = world.plan(&Request::area(Rect::new(0.0, 0.0, step, step)))?;
        let ground = output(world, &all, Field::NAME, "height", true)
            .ok_or_else(|| Error::Request("a view needs an output that is a field".to_owned()))?;
        let water = output(world, &all, Field::NAME, "water", false).filter(|water| *water != ground);
        let colours = colours_of(world, &all);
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
            let outputs = all.outputs.iter().filter(shows).chain([&ground]).chain(&water).chain(&colours);
            (radius, least, outputs.cloned().collect())
        };
        Ok(Self {
            rings: rings.into_iter().map(ring).collect(),
            about: about.clone(),
            ground,
            water,
            colours,
        })
    }
}
