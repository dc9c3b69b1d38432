//! A kind of herd, and how its animals stand around its centre.

use std::f32::consts::TAU;

use ecotone_core::math::libm;
use ecotone_core::{Colour, Input, Instance, Instances, Key, Range, Result, Setup, settings};
use ecotone_placement::{Need, check_kind_in, check_kind_name, instance_id};

/// A turn that spreads points evenly over a disc, as a sunflower's seeds are: 2 - φ of a circle.
const GOLDEN_TURN: f32 = 0.381_966;
/// The share of its own ring of the spiral in which an animal may stand. Under 1, it stays within the herd's spread.
const RING_JITTER: f32 = 0.99;
/// The share of a circle by which an animal may stray from its arm of the spiral.
const TURN_JITTER: f32 = 0.2;
/// The share of a circle over which a herd's animals face.
const YAW_SPREAD: f32 = 0.4;
/// The smallest animal's scale, and how much larger the largest is.
const MIN_SCALE: f32 = 0.8;
const SCALE_SPREAD: f32 = 0.2;

/// One kind of herd.
#[settings]
pub(crate) struct Herd {
    /// The animal's name in the output.
    pub(crate) kind: String,
    /// Where the herds are.
    pub(crate) home: Home,
    /// The share of those spots that have a herd.
    #[setting(default = 1, min = 0, max = 1)]
    pub(crate) chance: f32,
    /// How many animals a herd has, less those that find no room. With 1, it is a spawn point.
    #[setting(default = 1, min = 1, max = 500)]
    pub(crate) count: Range,
    /// How far from the herd's middle they stand, in metres, as the nearest and the farthest.
    #[setting(default = (0, 12), min = 0, max = 500)]
    pub(crate) spread: Range,
    /// What the herd's middle needs. Only a herd that needs `Water` stands in it.
    #[setting(default = [])]
    pub(crate) needs: Vec<Need>,
    /// The steepest ground that an animal stands on, in degrees.
    #[setting(default = 35, min = 0, max = 90)]
    pub(crate) slope: f32,
    /// An animal's length, in metres. That is its spacing, and twice its collision radius.
    #[setting(default = 1.5, min = 0.05, max = 50)]
    pub(crate) size: f32,
    /// Its colour in pictures.
    #[setting(default = r##""#8a6844""##)]
    pub(crate) colour: Colour,
}

/// Where herds are.
#[settings]
pub(crate) enum Home {
    /// All over their habitat, about this many metres apart.
    Every(#[setting(min = 4, max = 10000, labels = ["metres"])] f64),
    /// Around the instances of another layer, such as dens.
    Around {
        /// The layer.
        layer: Input<Instances>,
        /// Its kind. Without this, any.
        kind: Option<String>,
    },
}

/// Where one herd has gathered.
pub(crate) struct Centre {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) key: Key,
    /// The herd's name, which its animals carry.
    pub(crate) name: String,
}

impl Herd {
    pub(crate) fn check(&self, setup: &Setup<'_>) -> Result<()> {
        check_kind_name(&self.kind)?;
        if let Home::Around { layer, kind: Some(kind) } = &self.home {
            check_kind_in(setup, layer, kind).map_err(|error| error.at("home.kind"))?;
        }
        Need::check_all(&self.needs, setup)
    }

    /// An animal's collision radius, in metres.
    pub(crate) fn collision(&self) -> f32 {
        self.size / 2.0
    }

    /// Whether its animals stand in water, and only there.
    pub(crate) fn swims(&self) -> bool {
        Need::any_water(&self.needs) || self.needs.iter().any(|need| matches!(need, Need::Undersea))
    }

    /// The name of a herd that is around no named place: its kind, and six hexadecimal digits of its key.
    pub(crate) fn default_name(&self, key: Key) -> String {
        format!("{} {:06x}", self.kind, key.bits() >> 40)
    }

    /// The animals of one herd, at a height of 0. `kind` is their number in the legend.
    ///
    /// They stand on a jittered sunflower spiral: each has a ring of equal area to itself, and is a golden turn on
    /// from the last. That spreads any number of them evenly. They mostly face one way.
    pub(crate) fn animals(&self, kind: u16, centre: &Centre) -> impl Iterator<Item = Instance> {
        let counts = Range::new(self.count.min.round(), self.count.max.round() + 1.0);
        let count = counts.at(centre.key.with(1).unit()) as u32;
        let facing = centre.key.with(2).unit();
        let near = self.spread.min as f32;
        let far = self.spread.max as f32;
        (0..count).map(move |number| {
            let key = centre.key.with(3).with(number.into());
            let [ring, turn, yaw, scale] = [0, 1, 2, 3].map(|draw| key.with(draw).unit());
            let area_within =
                if count == 1 { 0.0 } else { (number as f32 + RING_JITTER * ring) / count as f32 };
            let away = (near * near + area_within * (far * far - near * near)).sqrt();
            let (sin, cos) = libm::sincosf(TAU * (facing + number as f32 * GOLDEN_TURN + TURN_JITTER * turn));
            let x = centre.x + f64::from(away * cos);
            let y = centre.y + f64::from(away * sin);

            let mut animal = Instance::new(instance_id(key), kind, x, y, 0.0);
            animal.spacing = self.size;
            animal.collision = self.collision();
            animal.scale = MIN_SCALE + SCALE_SPREAD * scale;
            animal.yaw = (360.0 * (facing + YAW_SPREAD * yaw)) % 360.0;
            animal
        })
    }
}
