//! Things that are put at given spots, and not scattered: fence panels, statues, the parts of a camp, houses.

use std::collections::BTreeMap;

use ecotone_core::{Colour, Entry, Error, Instance, Key, Legend, Look, Range, Result, Sides, settings};

use crate::facing::yaw_of;
use crate::kinds::{LegendBuilder, check_kind_name, footprint_sides, half_diagonal, instance_id};

/// One kind of thing to put at given spots.
#[settings]
#[non_exhaustive]
pub struct Prop {
    /// Its name in the output.
    pub kind: String,
    /// How common it is beside the others in its list.
    #[setting(default = 1, min = 0, max = 1000000)]
    pub weight: f32,
    /// The radius, in metres at scale 1, that layers which avoid it keep clear.
    #[setting(default = 0, min = 0, max = 1000)]
    pub collision: f32,
    /// In place of that, the sides of a rectangle along its own x and y, in metres at scale 1.
    #[setting(min = 0.01, max = 1000, labels = ["along x", "along y"])]
    pub footprint: Option<Sides>,
    /// Its size, as a multiple of its model's.
    #[setting(default = 1, min = 0.001, max = 100)]
    pub scale: Range,
    /// Models to choose from, with their weights, such as `{"brick": 3, "timber": 1}`.
    #[setting(default = "{}", min = 0, max = 1000000)]
    pub variants: BTreeMap<String, f32>,
    /// Its colour in pictures.
    #[setting(default = r##""#8a7458""##)]
    pub colour: Colour,
    /// Its width in pictures, in metres at scale 1. Without this, it goes by its footprint or collision.
    #[setting(min = 0, max = 1000)]
    pub width: Option<f32>,
    /// Its shape in pictures. The stage has a default.
    pub look: Option<Look>,
}

impl Prop {
    /// The radius that holds it, at scale 1.
    pub fn radius(&self) -> f32 {
        self.footprint.map_or(self.collision, half_diagonal)
    }

    /// Its variants and their weights. One that names none has a single nameless one.
    fn variants(&self) -> impl Iterator<Item = (&str, f32)> + Clone {
        let named = self.variants.iter().map(|(name, weight)| (name.as_str(), *weight));
        named.chain(self.variants.is_empty().then_some(("", 1.0)))
    }
}

/// A stage's props, and their legend.
#[derive(Clone, Debug)]
pub struct Props {
    props: Vec<Prop>,
    legend: Legend,
    /// For each prop, the number in the legend of each of its variants.
    kinds: Vec<Vec<u16>>,
}

impl Props {
    /// Each comes with the path of its field, for messages. None is made larger than `stretch` times its own scale.
    pub fn new(listed: impl IntoIterator<Item = (String, Prop)>, look: Look, stretch: f32) -> Result<Self> {
        let mut entries = LegendBuilder::default();
        let mut props = Vec::new();
        for (field, prop) in listed {
            check_kind_name(&prop.kind).map_err(|error| error.at(&field))?;
            if prop.variants().all(|(_, weight)| weight == 0.0) {
                return Err(Error::new("at least one variant needs a weight above 0")
                    .at("variants")
                    .at(field));
            }
            for (variant, _) in prop.variants() {
                let mut entry = Entry::new(&prop.kind, prop.colour);
                entry.variant = variant.to_owned();
                entry.footprint = footprint_sides(prop.footprint);
                let longer_side = entry.footprint.map(|[forward, across]| forward.max(across));
                entry.width = prop.width.or(longer_side).unwrap_or((2.0 * prop.collision).max(1.0));
                entry.look = prop.look.unwrap_or(look);
                entries.add(entry, stretch * prop.radius() * prop.scale.max as f32);
            }
            props.push(prop);
        }
        let legend = entries.build()?;
        let numbers: BTreeMap<(&str, &str), u16> = legend
            .iter()
            .map(|entry| (entry.name.as_str(), entry.variant.as_str()))
            .zip(0..=u16::MAX)
            .collect();
        let kinds = props.iter().map(|prop| {
            prop.variants().map(|(variant, _)| numbers[&(prop.kind.as_str(), variant)]).collect()
        });
        Ok(Self { kinds: kinds.collect(), props, legend })
    }

    /// Those of a stage's setting `items`, of which one at least must have a weight.
    pub fn of_items(items: Vec<Prop>, look: Look, stretch: f32) -> Result<Self> {
        if items.iter().all(|item| item.weight == 0.0) {
            return Err(Error::new("list an item with a weight above 0").at("items"));
        }
        Self::new(
            items.into_iter().enumerate().map(|(index, item)| (format!("items[{index}]"), item)),
            look,
            stretch,
        )
    }

    /// The kinds that they make.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    /// The props, in the order that they were listed.
    pub fn all(&self) -> &[Prop] {
        &self.props
    }

    /// The number of one, drawn by weight.
    pub fn draw(&self, key: Key) -> usize {
        key.with(0).pick(self.props.iter().map(|prop| prop.weight)).unwrap_or(0)
    }

    /// An upright instance of a numbered prop at a height of 0, with its id, its variant and its scale drawn by `key`.
    pub fn instance(&self, number: usize, key: Key, [x, y]: [f64; 2], yaw: f32) -> Instance {
        let prop = &self.props[number];
        let variant = key.with(1).pick(prop.variants().map(|(_, weight)| weight)).unwrap_or(0);
        let mut instance = Instance::new(instance_id(key), self.kinds[number][variant], x, y, 0.0);
        instance.yaw = yaw_of(yaw);
        self.resize(&mut instance, number, prop.scale.at(key.with(2).unit()) as f32);
        instance
    }

    /// Gives an instance of a numbered prop another scale.
    pub fn resize(&self, instance: &mut Instance, number: usize, scale: f32) {
        instance.scale = scale;
        instance.collision = scale * self.props[number].radius();
    }
}
