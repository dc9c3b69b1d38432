//! The `Singles` stage.

use std::collections::BTreeMap;

use ecotone_core::{
    Error, Feature, Field, Geometry, Input, Instance, Instances, Job, Key, Look, Range, Reach, Result,
    Selection, Setup, Stage, settings,
};
use ecotone_placement::{Prop, Props};

/// Puts one instance at each drawn point, whatever is there. Scatter that lists this stage in `avoid` leaves it room.
///
/// A point gets the item of its own kind, or else one by weight. Its properties `yaw` (degrees counter-clockwise from the
/// east), `scale`, `variant` and `name` are the instance's.
#[settings]
pub(crate) struct Singles {
    /// The heights to stand on.
    ground: Input<Field>,
    /// The points. If this names no kind, those that have the kind of an item.
    #[setting(default = ())]
    shapes: Selection,
    /// What may stand there.
    items: Vec<Prop>,
    /// The yaw of a point that has none, in degrees.
    #[setting(default = 0, min = -360, max = 360)]
    turn: Range,
}

impl Stage for Singles {
    type Output = Instances;
    type Section = ();

    const VERSION: Option<u32> = Some(1);

    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Instances>> {
        let at_shapes = |error: Error| error.at("shapes");
        let shapes = setup
            .shapes(&self.shapes.or_of(self.items.iter().map(|item| item.kind.as_str())))
            .map_err(at_shapes)?;
        let scales = shapes
            .iter()
            .map(|feature| feature.number("scale", Range::new(0.001, 100.0)))
            .collect::<Result<Vec<_>>>()
            .map_err(at_shapes)?;
        // Readers reach as far as the legend's radii, so those must allow for the largest.
        let least = self.items.iter().map(|item| item.scale.max).fold(f64::MAX, f64::min);
        let stretch = scales.iter().flatten().map(|scale| scale / least).fold(1.0, f64::max);
        let props = Props::of_items(self.items, Look::Rock, stretch as f32)?;

        let key = setup.seed().key("points");
        let instances = shapes
            .iter()
            .zip(scales)
            .map(|(feature, scale)| instance(feature, scale, &props, self.turn, key));
        let instances = instances.collect::<Result<Vec<_>>>().map_err(at_shapes)?;
        let world = setup.world();
        let ground = setup.read(&self.ground, Reach::NONE.at_step(world.step));

        let legend = props.legend().clone();
        let job = Job::area(move |context| {
            let area = context.area().intersect(world.extent());
            let mut placed = Vec::new();
            let mut names = BTreeMap::new();
            for (place, feature) in shapes.near(context.area()) {
                let mut instance = instances[place];
                if area.contains(instance.x, instance.y) {
                    instance.z = context.get(ground).sample(instance.x, instance.y);
                    names.extend(feature.text("name").map(|name| (instance.id, name)));
                    placed.push(instance);
                }
            }
            Ok(Instances::new(props.legend().clone(), placed).with_names(names))
        });
        Ok(job.with_legend(legend))
    }
}

/// A point's instance, but for its height.
fn instance(feature: &Feature, scale: Option<f64>, props: &Props, turn: Range, key: Key) -> Result<Instance> {
    feature.expect(&[Geometry::Point])?;
    let key = key.with(feature.id());
    let number =
        props.all().iter().position(|item| feature.is(&item.kind)).unwrap_or_else(|| props.draw(key));
    let yaw =
        feature.number("yaw", Range::new(-360.0, 360.0))?.unwrap_or_else(|| turn.at(key.with(3).unit()));
    let mut instance = props.instance(number, key, feature.start(), yaw as f32);
    if let Some(scale) = scale {
        props.resize(&mut instance, number, scale as f32);
    }
    if let Some(variant) = feature.text("variant") {
        let item = &props.all()[number];
        let kind =
            props.legend().iter().position(|entry| entry.name == item.kind && entry.variant == variant);
        let unknown = || {
            feature.error(format!(
                "has an {}",
                Error::unknown("variant", &variant, item.variants.keys().map(String::as_str))
            ))
        };
        instance.kind = kind.ok_or_else(unknown)? as u16;
    }
    Ok(instance)
}
