//! A layer of a stage author's own records.

use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bytes::{Reader, Writer};
use crate::host::AnyLayer;
use crate::{Colour, Entry, Error, Grid, Instance, Instances, Key, Layer, Legend, Result, Window};

/// Something of your own that lies at a spot, such as a chest with its loot. [`Points`] makes a layer of them.
pub trait Point: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The layer type's name in messages and in world folders.
    const NAME: &'static str;

    /// Its x, y and height in metres. An area holds it if it holds the x and y.
    fn position(&self) -> [f64; 3];
}

/// The points in an area, from south to north. It derefs to a slice of them.
///
/// They are stored and exported as JSON, which suits thousands to a chunk; [`Instances`] suit millions. Register
/// each type with `register_layer!(Points<Chest>)`.
#[derive(Clone, Debug)]
pub struct Points<T>(Arc<[T]>);

impl<T: Point> FromIterator<T> for Points<T> {
    fn from_iter<I: IntoIterator<Item = T>>(points: I) -> Self {
        let mut points = Vec::from_iter(points);
        points.sort_by(|a, b| {
            let ([ax, ay, az], [bx, by, bz]) = (a.position(), b.position());
            ay.total_cmp(&by).then(ax.total_cmp(&bx)).then(az.total_cmp(&bz))
        });
        Self(points.into())
    }
}

impl<T> Deref for Points<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Point> Layer for Points<T> {
    const NAME: &'static str = T::NAME;
    const JSON: bool = true;

    fn cut(&self, window: Window) -> Self {
        self.iter().filter(|it| window.area.contains(it.position()[0], it.position()[1])).cloned().collect()
    }

    fn stitch(parts: &[&Self], _: Window) -> Self {
        parts.iter().flat_map(|part| part.iter().cloned()).collect()
    }

    fn verify(&self, _: Grid) -> Result<()> {
        let unsound = self.iter().map(T::position).find(|position| !position.iter().all(|it| it.is_finite()));
        unsound.map_or(Ok(()), |position| Err(Error::new(format!("the position {position:?} is not finite"))))
    }

    /// Each is an instance, named by its JSON.
    fn stand_in(&self) -> Option<AnyLayer> {
        let shown = |point: &T| {
            let position @ [x, y, z] = point.position();
            let id = position.iter().fold(Key::default(), |key, it| key.with(it.to_bits())).bits() >> 1;
            Some((Instance::new(id, 0, x, y, z as f32), (id, serde_json::to_string(point).ok()?)))
        };
        let (instances, names) = self.iter().filter_map(shown).unzip();
        let mut entry = Entry::new(T::NAME, Colour([0xe0, 0x40, 0xa0]));
        entry.width = 4.0;
        Some(AnyLayer::new(Instances::new(Legend::new(vec![entry]).ok()?, instances).with_names(names)))
    }

    fn encode(&self, writer: &mut Writer) {
        writer.value(&&self[..]);
    }

    fn decode(reader: &mut Reader<'_>) -> Result<Self> {
        reader.value::<Vec<T>>().map(Self::from_iter)
    }
}
